//! Everything that differs between Linux, macOS and Windows.

mod background;
mod browser;
mod file_facts;
mod folders;
#[cfg(feature = "temporal")]
mod hang_up;
mod keyboard;
mod paths;
mod process;
mod shell;

pub use background::*;
pub use browser::*;
pub use file_facts::*;
pub use folders::*;
#[cfg(feature = "temporal")]
pub use hang_up::*;
pub use keyboard::*;
pub use paths::*;
pub use process::*;
pub use shell::*;
