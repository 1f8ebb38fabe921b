//! A saved case: a header that never changes, and a log that only grows. See docs/formats.md.

mod log;
mod store;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::history::History;
use super::look_back::Stride;
use super::receipt::Receipt;
use super::recipe::Recipe;
use super::search::{Outcome, Phase};
use super::search_state::SearchState;
use crate::base::date::Date;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::redact::redact;
use crate::outside::git::{Commit, Oid};
pub use log::OpenCase;
pub use store::Store;

/// The latest. A case that needs nothing of it is saved as version 1.
const VERSION: u32 = 2;
const LOG: &str = "case.jsonl";
const HISTORY: &str = "history.txt";
const SNAPSHOTS: &str = "files";
const LOCK: &str = "lock";
/// The attachment that holds the milliseconds of one `search` or `resume`.
pub const ELAPSED: &str = "elapsed_ms";

/// New fields need a default, so that older cases still load.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub created: Date,
    /// The work tree, or the folder of a bare repository.
    pub repository: String,
    /// `Repo::storage_key`.
    pub repository_key: String,
    pub good: End,
    pub bad: End,
    pub first_parent: bool,
    pub recipe: Recipe,
    pub repeat: usize,
    pub jobs: usize,
    pub timeout_ms: Option<u64>,
    /// Whether to go on from the commit to its hunks.
    pub narrow: bool,
    /// The model that the search was given, for the autopsy.
    pub model: Option<String>,
    /// Set for a search inside a submodule: its path in the repository around it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submodule: Option<String>,
    /// The user named no GOOD. It is then the latest [`LogEntry::Stride`], if there is one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub finds_good: bool,
}

impl Header {
    fn version(&self) -> u32 {
        let is_plain = self.recipe.measure.is_none() && !self.recipe.manual && !self.finds_good;
        if is_plain { 1 } else { VERSION }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct End {
    /// As the user typed it.
    pub name: String,
    pub commit: Oid,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum LogEntry {
    Receipt(Receipt),
    /// Saved so that a case can be shown after its repository has gone.
    Commit(CommitSummary),
    Notice(Notice),
    Finding(Finding),
    /// The search goes on, so the last finding no longer stands.
    Resumed,
    /// GOOD moves to this commit.
    Stride(Stride),
    /// A person takes back the last receipt, and all that followed from it.
    Undone,
    /// A later step's result, such as the narrowing's or the autopsy's.
    Attachment {
        name: String,
        data: serde_json::Value,
    },
    /// Written by a later version.
    #[serde(other)]
    Unknown,
}

/// Redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct CommitSummary {
    pub commit: Oid,
    pub subject: String,
    pub author: String,
    pub date: Date,
    #[serde(default)]
    pub secrets_hidden: usize,
}

impl CommitSummary {
    fn of(commit: &Commit) -> Self {
        let (subject, author) = (redact(&commit.subject()), redact(&commit.author.name));
        Self {
            commit: commit.id,
            secrets_hidden: subject.hidden() + author.hidden(),
            subject: subject.head(500).into_string(),
            author: author.into_string(),
            date: commit.author.date,
        }
    }
}

/// Something that the user was told along the way. Redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Notice {
    pub level: Level,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Level {
    Note,
    Warning,
    Hint,
}

impl Notice {
    pub(crate) fn note(text: impl AsRef<str>) -> Self {
        Self::new(Level::Note, text.as_ref())
    }

    pub(crate) fn warning(text: impl AsRef<str>) -> Self {
        Self::new(Level::Warning, text.as_ref())
    }

    pub(crate) fn hint(text: impl AsRef<str>) -> Self {
        Self::new(Level::Hint, text.as_ref())
    }

    fn new(level: Level, text: &str) -> Self {
        let text = redact(text).into_string();
        Self { level, text }
    }
}

/// A case as it stood when it was read.
#[derive(Debug, Clone)]
pub struct Case {
    folder: PathBuf,
    pub header: Header,
    pub receipts: Vec<Receipt>,
    pub commits: BTreeMap<Oid, CommitSummary>,
    pub notices: Vec<Notice>,
    /// `None` until the search has ended.
    pub finding: Option<Finding>,
    /// Every guess at GOOD so far, the present one last.
    pub strides: Vec<Stride>,
    attachments: Vec<(String, serde_json::Value)>,
    /// Lines of the log that could not be read, a torn last one aside.
    pub damaged_lines: usize,
    /// Some process has it open.
    pub in_use: bool,
}

impl Case {
    fn new(folder: PathBuf, header: Header) -> Self {
        let first = header.finds_good.then(|| Stride {
            end: header.good.clone(),
            distance: 1,
        });
        Self {
            strides: first.into_iter().collect(),
            folder,
            header,
            receipts: Vec::new(),
            commits: BTreeMap::new(),
            notices: Vec::new(),
            finding: None,
            attachments: Vec::new(),
            damaged_lines: 0,
            in_use: false,
        }
    }

    fn take_in(&mut self, record: LogEntry) {
        match record {
            LogEntry::Receipt(receipt) => self.receipts.push(receipt),
            LogEntry::Commit(summary) => drop(self.commits.insert(summary.commit, summary)),
            LogEntry::Notice(notice) => self.notices.push(notice),
            LogEntry::Finding(finding) => {
                finding.sort_values(&mut self.receipts);
                self.finding = Some(finding);
            }
            LogEntry::Stride(stride) => {
                self.header.good = stride.end.clone();
                self.strides.push(stride);
            }
            LogEntry::Undone => {
                if self.receipts.pop().is_some_and(|run| run.is_of_search()) {
                    self.finding = None;
                }
                self.attachments.retain(|(name, _)| name == ELAPSED);
            }
            LogEntry::Resumed => self.finding = None,
            LogEntry::Attachment { name, data } => self.attachments.push((name, data)),
            LogEntry::Unknown => {}
        }
    }

    /// The case's own folder, which may also hold files such as a patch to offer.
    pub fn folder(&self) -> &std::path::Path {
        &self.folder
    }

    /// Holds the `--check` script and the carried files.
    pub fn snapshots(&self) -> PathBuf {
        self.folder.join(SNAPSHOTS)
    }

    /// Results from a script that has changed could not be compared with the saved ones.
    pub fn verify_snapshots(&self) -> Result<()> {
        let Some(name) = self.header.recipe.damaged_snapshot(&self.snapshots()) else {
            return Ok(());
        };
        Err(self
            .damaged(&format!("saved copy of '{name}'"))
            .hint("no further check can run in it; start a new search"))
    }

    /// The attachments of one name, oldest first.
    pub fn attachments<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let named = self.attachments.iter().filter(|(other, _)| other == name);
        named
            .map(|(_, data)| T::deserialize(data).map_err(|_| self.damaged(name)))
            .collect()
    }

    pub fn history(&self) -> Result<History> {
        let moved = self.strides.last().filter(|_| self.strides.len() > 1);
        let path = moved.map_or(self.folder.join(HISTORY), |stride| {
            self.history_from(stride)
        });
        let text = std::fs::read(&path).cannot("read", &path)?;
        let history = str::from_utf8(&text).ok().and_then(History::from_text);
        history.ok_or_else(|| self.damaged("list of commits"))
    }

    fn history_from(&self, stride: &Stride) -> PathBuf {
        self.folder.join(format!("history-{}.txt", stride.distance))
    }

    /// The search as the receipts leave it, with its judge and its time limit.
    pub fn search_state(&self) -> Result<SearchState> {
        let history = self.history()?;
        Ok(SearchState::new(&self.header, history, &self.receipts))
    }

    /// The search's runs of a commit that still count, oldest first.
    pub fn runs_of(&self, commit: Oid) -> impl DoubleEndedIterator<Item = &Receipt> {
        let counts = |run| {
            self.finding
                .as_ref()
                .is_none_or(|finding| finding.admits(run))
        };
        self.search_receipts()
            .filter(move |&run| run.commit == commit && counts(run))
    }

    pub fn last_run(&self, commit: Oid, outcome: Outcome) -> Option<&Receipt> {
        self.runs_of(commit).rfind(|run| run.outcome == outcome)
    }

    /// `5d1c0aa Add an exports map`
    pub fn describe(&self, commit: Oid) -> String {
        match self.commits.get(&commit) {
            Some(summary) => format!("{} {}", commit.short(), summary.subject),
            None => commit.short(),
        }
    }

    pub fn resume_hint(&self) -> String {
        format!(
            "'git time-of-death resume {}' goes on from here",
            self.header.id
        )
    }

    /// The receipts of the search for the commit, without those of narrowing and replays.
    pub fn search_receipts(&self) -> impl DoubleEndedIterator<Item = &Receipt> + Clone {
        self.receipts
            .iter()
            .filter(|receipt| receipt.is_of_search())
    }

    /// The receipts of the search and of narrowing.
    pub fn finding_receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.receipts
            .iter()
            .filter(|run| run.phase != Phase::Replay)
    }

    /// By the clock, for the search and narrowing. A run that was killed saved only its checks' times.
    pub fn time_taken(&self) -> Result<Duration> {
        let clocked = self.attachments::<u64>(ELAPSED)?.into_iter();
        let in_checks = self.finding_receipts().map(|run| run.execution.duration_ms);
        let in_checks = in_checks.fold(0, u64::saturating_add) / self.header.jobs.max(1) as u64;
        Ok(Duration::from_millis(
            clocked.fold(0, u64::saturating_add).max(in_checks),
        ))
    }

    pub(super) fn damaged(&self, part: &str) -> Error {
        damaged(&self.header.id, part)
    }
}

fn damaged(id: &str, part: &str) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("the {part} of case '{id}' is damaged"),
    )
    .hint(format!("'git time-of-death forget {id}' removes the case"))
}
