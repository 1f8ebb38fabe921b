//! Quotes and citations in, verdicts out. No I/O.

pub mod citations;
pub mod quotes;
