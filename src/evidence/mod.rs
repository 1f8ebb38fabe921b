//! Text from a repository, made fit to rank, quote and show to a model.

pub mod bm25;
pub mod comments;
pub mod history;
pub mod names;
pub mod pick;
pub mod reasons;
pub mod record;
pub mod sentences;
pub mod topic;
pub mod verify;
pub mod words;
