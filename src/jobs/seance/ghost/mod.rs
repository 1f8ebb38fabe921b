//! The ghost of one repository: its conversation, its autopsy and its rites.
//!
//! `memory` gives every fact an id. `plain` answers from those facts with no model, and so also
//! decides what a model is shown. Whoever speaks, the citation checker has the last word.

mod conversation;
mod memory;
mod plain;
mod question;
mod rites;
mod speech;
#[cfg(test)]
mod tests;
mod voice;

pub use conversation::{Answer, Conversation, Event};
pub use memory::{Evidence, EvidenceKind};
pub(super) use memory::{chunks, commit_prior, prior};
pub(super) use question::topic_of;
pub use rites::{Autopsy, OBITUARY, Obituary, Resurrection};
pub use speech::Testimony;

use super::report::Record;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::outside::git::Repo;
use memory::{Archive, Dossier};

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
    record: Record,
    dossier: Dossier,
    archive: Archive,
}

impl Ghost {
    pub fn summon(repo: Repo, record: Record) -> Result<Self> {
        Ok(Self {
            dossier: Dossier::new(&repo, &record)?,
            archive: Archive::default(),
            repo,
            record,
        })
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Opens a receipt. The id may be written as it is shown, such as `[C3†]`.
    pub fn evidence(&self, context: &Context, id: &str) -> Result<Evidence> {
        let id = id
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_uppercase();
        self.recollect(context, &id)?.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("there is no evidence '{id}'"))
                .hint("use an id from an answer, such as C1")
        })
    }
}
