//! Text from a repository, made fit to rank, quote and show to a model.

pub mod redact;
