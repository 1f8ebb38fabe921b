//! The ghost of one repository: its conversation, autopsy, resurrection and obituary.
//!
//! `memory` gives every fact an id. `built_in` answers from those facts with no model, and so also
//! decides what a model is shown. Whoever speaks, the citation checker has the last word.

mod autopsy;
mod built_in;
mod conversation;
mod memory;
mod obituary;
mod obituary_file;
mod question;
mod resurrection;
mod speech;
#[cfg(test)]
mod tests;
mod voice;

pub use autopsy::Autopsy;
pub use conversation::{Answer, Conversation, Event};
pub use memory::{Evidence, EvidenceKind};
pub(super) use memory::{chunks, commit_prior, prior};
pub use obituary::{OBITUARY, Obituary};
pub(super) use question::topic_of;
pub use resurrection::Resurrection;
pub use speech::Testimony;

use super::report::RepoRecord;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::outside::git::Repo;
use memory::{Corpus, Dossier};

/// Questions that every ghost can answer.
pub const SUGGESTIONS: [&str; 5] = [
    "Where was I?",
    "What exists only on this disk?",
    "Why did you die?",
    "What were you meant to be?",
    "Who wrote you?",
];

/// One ghost can hold several conversations at once. An id means the same in all of them.
pub struct Ghost {
    repo: Repo,
    record: RepoRecord,
    dossier: Dossier,
    corpus: Corpus,
}

impl Ghost {
    pub fn summon(repo: Repo, record: RepoRecord) -> Result<Self> {
        Ok(Self {
            dossier: Dossier::new(&repo, &record)?,
            corpus: Corpus::default(),
            repo,
            record,
        })
    }

    pub fn record(&self) -> &RepoRecord {
        &self.record
    }

    /// Opens a receipt. The id may be written as it is shown, such as `[C3†]`.
    pub fn evidence(&self, context: &Context, id: &str) -> Result<Evidence> {
        let id = id
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_uppercase();
        self.evidence_with_id(context, &id)?.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("there is no evidence '{id}'"))
                .hint("use an id from an answer, such as C1")
        })
    }
}
