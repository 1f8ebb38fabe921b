//! What a ghost knows: the dossier, which is always at hand, and the corpus, which is searched.

mod corpus;
mod dossier;
mod fact;
mod readme;
mod recall;

pub(super) use corpus::Corpus;
pub use corpus::chunks;
pub(super) use dossier::Dossier;
pub use fact::{Memory, MemoryKind};
pub(super) use recall::Recalled;
pub use recall::{commit_prior, prior};
