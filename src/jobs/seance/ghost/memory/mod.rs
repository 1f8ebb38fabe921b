//! What a ghost knows: the dossier, which is always at hand, and the archive, which is searched.

mod archive;
mod dossier;
mod evidence;
mod readme;
mod recall;

pub(super) use archive::Archive;
pub use archive::chunks;
pub(super) use dossier::Dossier;
pub use evidence::{Evidence, EvidenceKind};
pub(super) use recall::Recalled;
pub use recall::{commit_prior, prior};
