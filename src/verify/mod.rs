//! Quotes and citations in, verdicts out. No I/O.

mod negation;
pub mod quotes;
