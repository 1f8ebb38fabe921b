//! Everything that differs between Linux, macOS and Windows.

mod paths;

pub use paths::*;
