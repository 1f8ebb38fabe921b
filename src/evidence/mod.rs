//! Text from a repository, made fit to rank, quote and show to a model.

pub mod bm25;
pub mod chunks;
pub mod comments;
pub mod grammar;
pub mod history;
pub mod manifests;
pub mod names;
pub mod pick;
pub mod readme;
pub mod reasons;
pub mod record;
pub mod sentences;
pub mod topic;
pub mod verify;
pub mod words;
