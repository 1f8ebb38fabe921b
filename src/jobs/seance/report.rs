//! What the graveyard and the record say: the values behind every screen and the JSON.
//!
//! Text that came from a repository is already redacted here, but may still hold control
//! characters and markup.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use crate::base::date::Date;
use crate::base::text::{count, size};
pub use crate::outside::git::{FileStatus, Operation};

/// Every repository under some folders.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Graveyard {
    pub roots: Vec<String>,
    pub dead_after_days: u32,
    /// The most recently active first, and the unreadable last.
    pub repos: Vec<Tombstone>,
    /// Folders that could not be searched, each with its reason.
    pub unsearched: Vec<String>,
    /// Otherwise what is known of each remote is as old as its last fetch.
    pub remotes_asked: bool,
    /// Only when sizes were asked for.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    pub clearance: Option<Clearance>,
    pub secrets_hidden: usize,
}

/// What clearing a graveyard would gain, and what it would overlook.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Clearance {
    /// What deleting every repository whose risk is none would free.
    pub safe_bytes: u64,
    /// "deleting 3 safe repositories would lose nothing, and free 1.20 GB".
    pub safe_text: String,
    /// What lies under the folders searched and is in no repository, the largest first.
    pub unversioned: Vec<Unversioned>,
}

/// A folder or file of which git keeps no copy.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Unversioned {
    pub path: String,
    pub is_folder: bool,
    pub bytes: u64,
    pub size_text: String,
}

/// The lengths of a repository's files, its git folder and linked worktrees included.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Sizes {
    pub bytes: u64,
    pub regenerable_bytes: u64,
    pub only_here_bytes: u64,
    /// "38.20 MB: 30.00 MB regenerable, 2.10 kB only here".
    pub size_text: String,
}

impl Sizes {
    pub(super) fn new(bytes: u64, regenerable_bytes: u64, only_here_bytes: u64) -> Self {
        // An object that a stash and a branch share is counted for each.
        let only_here_bytes = only_here_bytes.min(bytes.saturating_sub(regenerable_bytes));
        let parts = [
            (regenerable_bytes, "regenerable"),
            (only_here_bytes, "only here"),
        ];
        let parts = parts.iter().filter(|(bytes, _)| *bytes > 0);
        let parts: Vec<_> = parts
            .map(|&(part, what)| {
                if part == bytes {
                    format!("all {what}")
                } else {
                    format!("{} {what}", size(part))
                }
            })
            .collect();
        Self {
            size_text: match &parts[..] {
                [] => size(bytes),
                _ => format!("{}: {}", size(bytes), parts.join(", ")),
            },
            bytes,
            regenerable_bytes,
            only_here_bytes,
        }
    }
}

/// One repository at a glance. The living have one too.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Tombstone {
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// Only for a path that is not UTF-8: the same, with each odd byte written like `\xE9`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escaped_path: Option<String>,
    pub name: String,
    pub status: GraveStatus,
    /// Why it is unreadable.
    pub reason: Option<String>,
    pub owner: Owner,
    /// Who wrote most of its recent commits.
    pub author: Option<String>,
    pub born: Option<Date>,
    /// A shallow clone does not hold its birth: `born` is then its oldest commit.
    pub shallow: bool,
    /// The last sign of life, once it is dead.
    pub died: Option<Date>,
    pub last_sign: Option<SignOfLife>,
    /// From birth to the last sign of life, in words: "3 days".
    pub lived: Option<String>,
    /// Whole days since the last sign of life.
    pub silent_days: Option<i64>,
    pub last_words: Option<String>,
    pub last_commit: Option<String>,
    /// The coroner's guess. The living have none.
    pub cause: Option<WhyAbandoned>,
    pub cause_evidence: Vec<String>,
    /// The name of `successor`.
    pub survived_by: Option<String>,
    pub successor: Option<Successor>,
    pub risk: Risk,
    pub only_here: Vec<OnlyHere>,
    /// What could not be checked. With nothing in `only_here`, any doubt makes the risk unknown.
    pub doubts: Vec<String>,
    /// When the risk is none: "a remote holds everything that cannot be rebuilt".
    pub safe_because: Option<String>,
    /// How old the knowledge of its remotes is, in words. None if no remote is a backup.
    pub as_of: Option<String>,
    /// In a record, and in a graveyard whose sizes were asked for.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    pub sizes: Option<Sizes>,
    /// Commits that only a reflog holds, which raise no alarm. Counted when `sizes` are.
    pub reflog_only: Option<usize>,
    /// What is known of the remotes is as old as this.
    pub last_fetch: Option<Date>,
    /// Its linked worktrees, which get no tombstone of their own.
    pub worktrees: Vec<String>,
}

impl Tombstone {
    pub(crate) fn has_same_verdict(&self, other: &Self) -> bool {
        (
            &self.only_here,
            &self.doubts,
            &self.safe_because,
            &self.as_of,
        ) == (
            &other.only_here,
            &other.doubts,
            &other.safe_because,
            &other.as_of,
        )
    }

    /// "2 commits that only the reflog holds", if there are any.
    pub(crate) fn reflog_text(&self) -> Option<String> {
        let commits = self.reflog_only.filter(|&commits| commits > 0)?;
        Some(format!(
            "{} that only the reflog holds",
            count(commits, "commit")
        ))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum GraveStatus {
    Alive,
    Dead,
    /// It never had a commit.
    Stillborn,
    #[default]
    Unreadable,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Owner {
    You,
    /// A clone of somebody else's project.
    Other,
    /// git has not been told who the user is.
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct SignOfLife {
    pub kind: SignKind,
    pub date: Date,
    /// "a commit", "a stash", "an uncommitted edit to src/app.py".
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum SignKind {
    Commit,
    Stash,
    Edit,
    /// `git init`, in a repository where nothing else ever happened.
    Init,
}

/// The project that the same author began soonest after this one fell silent.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Successor {
    pub name: String,
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    pub born: Date,
    pub days_after: i64,
    /// The subject of its first commit.
    pub first_words: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Risk {
    None,
    AtRisk,
    #[default]
    Unknown,
}

/// One kind of thing that would be lost with this disk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct OnlyHere {
    pub kind: OnlyHereKind,
    /// "3 unpushed commits", "no remote".
    pub text: String,
    /// Of commits, stashes, files or folders.
    pub count: usize,
    /// The branches, stashes, files or folders concerned.
    pub items: Vec<String>,
    /// True even when `items` is cut.
    pub item_count: usize,
}

/// In the order in which they are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum OnlyHereKind {
    NoRemote,
    RemoteGone,
    /// A remote that would go with this repository, or that relies on it.
    NoBackup,
    Commits,
    /// Annotated tags, and refs to files or trees.
    Refs,
    Notes,
    Stashes,
    Modified,
    Untracked,
    Ignored,
    /// Objects of Git LFS or git-annex.
    LargeFiles,
    Keys,
    Hooks,
    /// What an unfinished `git am` has yet to apply.
    Patches,
    Worktree,
    Submodule,
    NestedRepository,
}

/// Written in JSON as its phrase, such as "abandoned mid-thought".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
#[non_exhaustive]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "CauseOfDeath", type = "string")
)]
pub enum WhyAbandoned {
    Stillborn,
    AbandonedMidThought,
    FinishedThenForgotten,
    BlockedByABug,
    HackathonEnded,
    SwallowedByScope,
    NeverGotPastSetup,
    ReplacedByANewerIdea,
    SlowFade,
    QuietlyForgotten,
}

impl WhyAbandoned {
    pub(crate) const ALL: [Self; 10] = [
        Self::Stillborn,
        Self::AbandonedMidThought,
        Self::FinishedThenForgotten,
        Self::BlockedByABug,
        Self::HackathonEnded,
        Self::SwallowedByScope,
        Self::NeverGotPastSetup,
        Self::ReplacedByANewerIdea,
        Self::SlowFade,
        Self::QuietlyForgotten,
    ];

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Stillborn => "stillborn",
            Self::AbandonedMidThought => "abandoned mid-thought",
            Self::FinishedThenForgotten => "finished then forgotten",
            Self::BlockedByABug => "blocked by a bug",
            Self::HackathonEnded => "the hackathon ended",
            Self::SwallowedByScope => "swallowed by scope",
            Self::NeverGotPastSetup => "never got past setup",
            Self::ReplacedByANewerIdea => "replaced by a newer idea",
            Self::SlowFade => "slow fade",
            Self::QuietlyForgotten => "quietly forgotten",
        }
    }
}

impl fmt::Display for WhyAbandoned {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.phrase())
    }
}

impl From<WhyAbandoned> for &'static str {
    fn from(cause: WhyAbandoned) -> Self {
        cause.phrase()
    }
}

impl TryFrom<String> for WhyAbandoned {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|cause| cause.phrase().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("'{text}' is not a cause of death"))
    }
}

/// One rule-found sign of how a project ended.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Omen {
    pub kind: OmenKind,
    /// A phrase that holds its own evidence: `its last words were "wip"`.
    pub text: String,
    /// The commits that show it, newest first.
    pub commits: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum OmenKind {
    UnfinishedWords,
    UnfinishedOperation,
    UncommittedWork,
    StashedWork,
    StuckWords,
    FixRun,
    Released,
    Superseded,
    Sprint,
    Hackathon,
    SetupOnly,
    Rewrite,
    OpenPlans,
    TodoPile,
    WideningGaps,
    Successor,
}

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

fn lossy_path<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::Sizes;

    #[test]
    fn a_size_is_not_said_twice() {
        let text = |regenerable, only_here| Sizes::new(9030, regenerable, only_here).size_text;
        assert_eq!(text(0, 0), "9.03 kB");
        assert_eq!(text(0, 9030), "9.03 kB: all only here");
        assert_eq!(
            text(2000, 7030),
            "9.03 kB: 2.00 kB regenerable, 7.03 kB only here"
        );
    }
}
