//! What a ghost knows: the dossier, which is always at hand, and the corpus, which is searched.

mod changes;
mod corpus;
mod dossier;
mod fact;
mod recall;

pub(super) use corpus::Corpus;
pub(super) use dossier::Dossier;
pub use fact::{Memory, MemoryKind};
pub(super) use recall::Recalled;
