//! Everything that differs between Linux, macOS and Windows.

mod paths;
mod shell;

pub use paths::*;
pub use shell::*;
