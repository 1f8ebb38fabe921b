//! The front ends, which only parse a request and show events and a report.

pub mod cli;
pub mod lsp;
pub mod mcp;
pub mod render;
pub mod web;
