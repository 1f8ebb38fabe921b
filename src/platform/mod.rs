//! Everything that differs between Linux, macOS and Windows.

mod folders;
mod paths;
mod process;
mod shell;

pub use folders::*;
pub use paths::*;
pub use process::*;
pub use shell::*;
