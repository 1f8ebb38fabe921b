//! The graveyard, and each repository in it at a glance.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::WhyAbandoned;
use crate::base::date::Date;
use crate::base::text::{count, size};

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
    pub(in crate::jobs::seance) fn new(
        bytes: u64,
        regenerable_bytes: u64,
        only_here_bytes: u64,
    ) -> Self {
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
