//! The ghost of one repository: its conversation, autopsy, resurrection and obituary.
//!
//! `memory` gives every fact an id. `built_in` answers from those facts with no model, and so also
//! decides what a model is shown. Whoever speaks, the citation checker has the last word.

mod autopsy;
mod built_in;
mod conversation;
mod jobs;
mod memory;
mod obituary;
mod obituary_file;
mod question;
mod resurrection;
mod speech;
#[cfg(test)]
mod tests;
mod voice;

pub use crate::evidence::names::OBITUARY;
pub use autopsy::GhostAutopsy;
pub use conversation::{Conversation, GhostAnswer, SpeechEvent};
pub use jobs::{AskRequest, GhostRequest, Preview, RecordedSeance};
pub use memory::{Memory, MemoryKind};
pub use obituary::Obituary;
pub use resurrection::Resurrection;
pub use speech::Attribution;

use super::RecordRequest;
use super::record::{self, Neighbours};
use super::report::{RepoRecord, Risk};
use super::risk::AuditScope;
use super::texts::Texts;
use crate::base::context::Context;
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::settings::Settings;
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

/// A repository that has been read, and can answer for itself.
///
/// One ghost can hold several conversations at once. An id means the same in all of them.
pub struct Ghost {
    repo: Repo,
    /// None for a public clone, which never changes.
    request: Option<RecordRequest>,
    record: RepoRecord,
    dossier: Dossier,
    corpus: Corpus,
}

impl Ghost {
    /// Reads the repository's record. Later changes to the repository need a new ghost.
    pub fn summon(context: &Context, request: &RecordRequest) -> Result<Self> {
        let mut texts = Texts::default();
        let (mut repo, record) = request.read(context, Some(&mut texts))?;
        if context.use_cache {
            repo.use_index();
        }
        let ghost = Self::new(repo, record, texts)?;
        Ok(Self {
            request: Some(request.clone()),
            ..ghost
        })
    }

    /// A new ghost, if what would be lost with the repository has changed since this one came.
    pub fn refreshed(&self, context: &Context) -> Result<Option<Self>> {
        match &self.request {
            Some(request) if !request.still_has_verdict(context, &self.record.grave)? => {
                Self::summon(context, request).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// For our own clone of the repository at `address`. It tells nothing of this machine.
    pub(crate) fn of_public_clone(context: &Context, repo: Repo, address: &str) -> Result<Self> {
        // Under the operator's git identity, every repository would be somebody else's.
        let ours = context.env.vars();
        let ours = ours.filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SEANCE_"));
        let ours = ours.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let env = Env::new(ours, context.env.cwd().to_owned())?;
        let anonymous = Context {
            settings: Settings::parse(&env, b""),
            env,
            ..context.clone()
        };
        let (mut texts, scope) = (Texts::default(), AuditScope::default());
        let mut record =
            record::read(&anonymous, &repo, Neighbours::None, scope, Some(&mut texts))?;
        // These would describe our clone, and not the visitor's repository.
        let grave = &mut record.grave;
        (grave.path, grave.risk, grave.last_fetch) = (address.into(), Risk::None, None);
        (grave.only_here, grave.doubts) = (Vec::new(), Vec::new());
        (grave.safe_because, grave.as_of) = (Some("a remote holds everything".into()), None);
        Self::new(repo, record, texts)
    }

    fn new(repo: Repo, record: RepoRecord, texts: Texts) -> Result<Self> {
        Ok(Self {
            dossier: Dossier::new(&repo, &record)?,
            corpus: Corpus::new(texts, record.readme.as_ref().map(|it| it.path.as_str())),
            request: None,
            repo,
            record,
        })
    }

    /// As it was when the ghost was summoned.
    pub fn record(&self) -> &RepoRecord {
        &self.record
    }

    /// Opens a receipt. The id may be written as it is shown, such as `[C3†]`.
    pub fn evidence(&self, context: &Context, id: &str) -> Result<Memory> {
        context.cancel.check()?;
        let id = id
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_uppercase();
        self.evidence_with_id(&id)?.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("there is no evidence '{id}'"))
                .hint("use an id from an answer, such as C1")
        })
    }
}
