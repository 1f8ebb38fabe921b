//! Quotes and citations in, verdicts out. No I/O.

pub mod citations;
mod negation;
pub mod quotes;
