//! Everything that differs between Linux, macOS and Windows.

mod browser;
#[cfg(feature = "temporal")]
mod dismissal;
mod folders;
mod paths;
mod process;
mod shell;

pub use browser::*;
#[cfg(feature = "temporal")]
pub use dismissal::*;
pub use folders::*;
pub use paths::*;
pub use process::*;
pub use shell::*;
