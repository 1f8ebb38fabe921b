//! Asking git what changed between two states.

use bstr::BString;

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

#[derive(Debug, Clone, Default)]
pub struct DiffOptions {
    /// Unchanged lines round each hunk.
    pub context: u32,
    pub find_renames: bool,
    /// Empty means all.
    pub paths: Vec<BString>,
}

impl Repo {
    /// The changed files and their hunks. It opens every changed file: to keep secret files
    /// shut, choose `paths` from [`Self::changed_files`].
    pub fn diff(&self, sides: Sides, options: &DiffOptions) -> Result<Vec<FileDiff>> {
        let renames = if options.find_renames {
            "--find-renames"
        } else {
            "--no-renames"
        };
        self.diff_command(sides)?
            .args([
                "--patch",
                "--full-index",
                "--src-prefix=a/",
                "--dst-prefix=b/",
                renames,
            ])
            .arg(format!("--unified={}", options.context))
            .paths(&options.paths)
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
