//! Asking git what changed between two states.

use super::patch::{self, FileDiff};
use super::program::GitCommand;
use super::{Oid, Repo};
use crate::base::error::Result;

/// The old side is a commit, or `None` for nothing at all.
#[derive(Debug, Clone, Copy)]
pub enum Sides {
    Commits(Option<Oid>, Oid),
    /// To the index.
    Staged(Option<Oid>),
    /// To the tracked files on disk, staged or not.
    WorkTree(Option<Oid>),
}

impl Repo {
    /// The changed and renamed files, with the place of each run of changed lines.
    pub fn diff(&self, from: Option<Oid>, to: Oid) -> Result<Vec<FileDiff>> {
        self.diff_command(Sides::Commits(from, to))?
            .args(["--patch", "--unified=0", "--find-renames"])
            .args(["--src-prefix=a/", "--dst-prefix=b/", "--"])
            .stream(patch::read)
    }

    /// The changed files, with no hunks and no renames; no content is read. Against the work
    /// tree it may also list a file that was only touched.
    pub fn changed_files(&self, sides: Sides) -> Result<Vec<FileDiff>> {
        let git = self.diff_command(sides)?;
        patch::read_raw(
            &git.args(["--raw", "-z", "--no-abbrev", "--no-renames", "--"])
                .run()?,
        )
    }

    /// Plumbing, which the user's diff settings do not reach.
    fn diff_command(&self, sides: Sides) -> Result<GitCommand> {
        let old = |side: Option<Oid>| side.map_or_else(|| self.empty_tree(), |id| id.to_string());
        match sides {
            Sides::Commits(from, to) => self.git(["diff-tree", "-r", &old(from), &to.to_string()]),
            Sides::Staged(from) => self.git(["diff-index", "--cached", &old(from)]),
            Sides::WorkTree(from) => {
                self.git(["diff-index", "--ignore-submodules=dirty", &old(from)])
            }
        }
    }

    /// git knows this tree without storing it.
    pub(super) fn empty_tree(&self) -> String {
        if self.shape.sha256 {
            "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321".to_owned()
        } else {
            "4b825dc642cb6eb9a060e54bf8d69288fbee4904".to_owned()
        }
    }
}
