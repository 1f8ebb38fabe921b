//! Quotes and citations in, verdicts out. No I/O.
