//! Whether a branch's work reached another branch in new commits: squashed, rebased or picked.
//!
//! The usual ways to ask (`merge-tree`, or `cherry` on a commit made for the purpose) write
//! objects, so the changes are compared here.

use bstr::{BString, ByteSlice};

use super::{DiffOptions, FileDiff, LineKind, Oid, Repo, Sides};
use crate::error::Result;
use crate::evidence::redact::is_secret_file;

/// Enough of a branch's paths to find the commits that could be its squash.
const PATHS_SEARCHED: usize = 8;
const PATHS_COMPARED: usize = 200;
const MOST_CANDIDATES: usize = 40;

impl Repo {
    /// For a `branch` that is not an ancestor of `target`.
    pub fn has_landed(&self, branch: Oid, target: Oid) -> Result<bool> {
        let Some(base) = self.merge_base(branch, target)? else {
            return Ok(false);
        };
        let whole = Sides::Commits(Some(base), branch);
        let files = self.changed_files(whole)?;
        if files.is_empty() {
            return Ok(false);
        }
        if self.holds(target, &files)? {
            return Ok(true);
        }

        let paths: Vec<BString> = files
            .iter()
            .take(PATHS_SEARCHED)
            .map(|file| file.path().into())
            .collect();
        let search = self.git(["rev-list", "--reverse", "--no-merges", "--full-history"])?;
        let listing = search
            .arg(format!("{branch}..{target}"))
            .paths(&paths)
            .run()?;
        let mut candidates = Vec::new();
        for id in listing.lines() {
            let commit = self.unmapped_commit(Oid::from_output(id)?)?;
            if self.holds(commit.id, &files)? {
                return Ok(true);
            }
            let Some(&parent) = commit.parents.first() else {
                continue;
            };
            if candidates.len() < MOST_CANDIDATES
                && self.differ_in_all(parent, commit.id, &files)?
            {
                candidates.push(Sides::Commits(Some(parent), commit.id));
            }
        }
        if listing.is_empty() {
            return Ok(false);
        }

        // The target had changed the same files elsewhere, so only the edits can be the same.
        let open = files
            .iter()
            .map(FileDiff::path)
            .filter(|path| !is_secret_file(path));
        let paths: Vec<_> = open.take(PATHS_COMPARED).map(BString::from).collect();
        if paths.is_empty() {
            return Ok(false);
        }
        let options = DiffOptions {
            paths,
            ..DiffOptions::default()
        };
        let edits = |sides| -> Result<Vec<_>> {
            Ok(self.diff(sides, &options)?.iter().map(Edit::of).collect())
        };
        let wanted = edits(whole)?;
        for candidate in candidates {
            if edits(candidate)? == wanted {
                return Ok(true);
            }
        }
        let unpicked = self.git([
            "rev-list",
            "--cherry-pick",
            "--right-only",
            "--no-merges",
            "-1",
        ])?;
        Ok(unpicked
            .arg(format!("{target}...{branch}"))
            .arg("--")
            .run()?
            .is_empty())
    }

    /// Whether a commit has every file just as the changes left it.
    fn holds(&self, commit: Oid, changes: &[FileDiff]) -> Result<bool> {
        for file in changes {
            if self.id_at(commit, file)? != file.new.as_ref().and_then(|side| side.id) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn differ_in_all(&self, one: Oid, other: Oid, files: &[FileDiff]) -> Result<bool> {
        for file in files {
            if self.id_at(one, file)? == self.id_at(other, file)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn id_at(&self, commit: Oid, file: &FileDiff) -> Result<Option<Oid>> {
        Ok(self.entry_at(commit, file.path())?.map(|entry| entry.id))
    }
}

/// A change to one file, without its line numbers.
#[derive(PartialEq)]
struct Edit {
    path: BString,
    lines: Vec<(bool, BString)>,
    binary: Option<Oid>,
}

impl Edit {
    fn of(file: &FileDiff) -> Self {
        let lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
        let mut lines: Vec<_> = lines
            .map(|line| (line.kind == LineKind::Added, line.text.clone()))
            .collect();
        lines.sort();
        let binary = file
            .new
            .as_ref()
            .and_then(|side| side.id)
            .filter(|_| file.binary);
        Self {
            path: file.path().into(),
            lines,
            binary,
        }
    }
}
