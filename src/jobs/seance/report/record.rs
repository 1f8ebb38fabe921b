//! One repository in full.

use serde::Serialize;

use super::{FileStatus, Omen, Operation, Tombstone};
use crate::base::date::Date;

/// Everything about one repository: a death record, or for the living a briefing.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "GraveRecord")
)]
pub struct RepoRecord {
    #[serde(flatten)]
    pub grave: Tombstone,
    /// It has no work tree.
    pub bare: bool,
    /// The branch that is checked out; none when HEAD is detached.
    pub branch: Option<String>,
    pub head: Option<String>,
    pub default_branch: Option<String>,
    /// True even where a list is cut.
    pub counts: Counts,
    /// The 20 newest commits on any local branch.
    pub latest: Vec<CommitLine>,
    /// The most recently edited first.
    pub uncommitted: Vec<FileChange>,
    pub stashes: Vec<Stash>,
    /// A rebase, merge or the like that was begun and never finished.
    pub operation: Option<Operation>,
    pub unmerged: Vec<Branch>,
    /// Those in the files last worked on come first.
    pub todos: Vec<Todo>,
    pub omens: Vec<Omen>,
    /// Equal stretches of time from birth to today, oldest first.
    pub heartbeat: Vec<Beat>,
    pub heartbeat_days: i64,
    /// A finer heartbeat, from birth to death. Empty for the living.
    #[serde(rename = "lifeline")]
    pub life_beats: Vec<Beat>,
    /// What could not be read, or was left out, in sentences.
    pub unread: Vec<String>,
    pub secrets_hidden: usize,
    #[serde(skip)]
    pub(crate) readme: Option<Readme>,
    /// Changes whenever a branch, a stash or the content of an uncommitted file does.
    #[serde(skip)]
    pub(crate) fingerprint: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Counts {
    pub commits: usize,
    pub authors: usize,
    pub files: usize,
    pub uncommitted: usize,
    pub stashes: usize,
    pub unmerged: usize,
    /// Unchecked boxes included.
    pub todos: usize,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct CommitLine {
    pub commit: String,
    pub date: Date,
    pub author: String,
    pub subject: String,
}

/// A file that differs from the last commit, on disk or in a stash.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct FileChange {
    pub path: String,
    pub change: FileStatus,
    /// When it was last written. Not known for a deleted file, or in a stash.
    pub date: Option<Date>,
    pub added: usize,
    pub removed: usize,
    /// Unified hunks, without file headers. Empty when `note` says why.
    pub diff: String,
    /// Why the diff is missing or cut: "binary", "a secret file, never opened".
    pub note: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Stash {
    /// `stash@{0}`
    pub name: String,
    pub commit: String,
    pub date: Date,
    pub message: String,
    pub file_count: usize,
    pub files: Vec<FileChange>,
}

/// A branch whose work never reached the default branch.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Branch {
    pub name: String,
    pub commit: String,
    pub date: Date,
    pub subject: String,
    /// Commits that the default branch lacks.
    pub ahead: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Todo {
    pub path: String,
    pub line: usize,
    pub kind: TodoKind,
    /// The words after the marker; may be empty.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum TodoKind {
    Todo,
    Fixme,
    /// An unchecked box in a README or a to-do list.
    Box,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Beat {
    pub start: Date,
    pub commits: usize,
}

#[derive(Debug, Clone)]
pub struct Readme {
    pub path: String,
    pub text: String,
}
