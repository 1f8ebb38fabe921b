//! The only doors to other programs and servers.

mod context;
pub mod forge;
pub mod git;
pub mod http;
pub mod model;
pub mod trace;
