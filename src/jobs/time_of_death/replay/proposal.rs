//! From a patch, a commit or the uncommitted work to the files that it changes on a broken commit.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::plain_diff;
use super::saved_patch::{self, Overlooked};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::platform;
use crate::evidence::comments::is_prose_file;
use crate::evidence::names::is_test;
use crate::jobs::time_of_death::recipe::Recipe;
use crate::jobs::time_of_death::trial::{Transplanted, edits, transplant};
use crate::outside::git::{
    Alterations, FileAlteration, FileState, Oid, PatchDialect, Patcher, Rejection, Repo,
};

/// A larger untracked file is data that somebody forgot to ignore.
const LARGEST_NEW_FILE: u64 = 32 << 20;

pub const SAVED_BY_GIT: &str =
    "'git diff --output=FILE' saves a patch in the encoding of its files";

pub enum ProposedContent {
    Patch(Vec<u8>),
    /// Changes that were made on a commit.
    Changes(Oid, Vec<FileAlteration>),
}

/// A proposal on the commit that takes it.
pub struct Fitted {
    pub base: Oid,
    pub changes: Vec<FileAlteration>,
    /// Tests and prose that do not apply there.
    pub unapplied: Vec<BString>,
    /// It is a patch that plain `git apply` would not take.
    pub read_loosely: bool,
}

pub struct Fitter<'a> {
    pub context: &'a Context,
    pub repo: &'a Repo,
    pub patcher: Patcher<'a>,
    /// Where the user stands, from the top of the repository.
    pub folder: &'a str,
}

impl Fitter<'_> {
    pub fn read_patch(&self, name: &str, saved: &[u8]) -> Result<ProposedContent> {
        let mut patch = saved_patch::restore(saved).ok_or_else(|| {
            Error::usage(format!(
                "'{name}' is not text: it is binary, or UTF-16 with no byte-order mark"
            ))
            .hint(SAVED_BY_GIT)
        })?;
        if saved_patch::is_encoded_mail(&patch) {
            patch = self.patcher.unwrap_mail(&patch)?;
        }
        if !patch
            .lines()
            .any(|line| line.starts_with(b"@@ -") || line.starts_with(b"diff --git "))
        {
            return Err(Error::usage(format!("'{name}' holds no unified diff"))
                .hint("make one with 'git diff', 'git format-patch' or 'diff -u'"));
        }
        Ok(ProposedContent::Patch(patch))
    }

    /// Staged and unstaged changes, and new files that are not ignored.
    pub fn read_uncommitted(&self, recipe: &Recipe) -> Result<ProposedContent> {
        let alternatives = "name the fix with --patch FILE or --rev REV";
        let head = self
            .repo
            .head()?
            .filter(|_| self.repo.work_tree().is_some());
        let head = head.ok_or_else(|| {
            Error::usage("there is no checkout to take changes from").hint(alternatives)
        })?;
        let mut changes = self.patcher.uncommitted(head)?;
        for path in self.repo.new_files()? {
            let place = platform::path_from_git(&path);
            if recipe
                .dependencies
                .iter()
                .chain(&recipe.keep)
                .any(|folder| place.starts_with(Path::new(folder)))
            {
                continue;
            }
            let Some(new) = self.repo.state_on_disk(&path, LARGEST_NEW_FILE)? else {
                self.context.notices.warning(&format!(
                    "leaving out '{path}', which is untracked and very large"
                ));
                continue;
            };
            // After `git rm --cached` it is both deleted and new.
            changes.retain(|change| change.path != path);
            changes.push(FileAlteration {
                old: self.repo.file_state(head, &path)?,
                new: Some(new),
                path,
            });
        }
        changes.retain(|change| change.old != change.new);
        if changes.is_empty() {
            return Err(
                Error::usage("there are no uncommitted changes to replay").hint(alternatives)
            );
        }
        Ok(ProposedContent::Changes(head, changes))
    }

    /// On the first of `bases` that takes all of it, or else all that can matter to a fix.
    pub fn fit(
        &self,
        source: &ProposedContent,
        bases: &[Oid],
    ) -> Result<Result<Fitted, Rejection>> {
        let mut first_rejection = None;
        for leniently in [false, true] {
            for &base in bases {
                self.context.cancel.check()?;
                let fitted = match source {
                    ProposedContent::Changes(from, changes) => {
                        self.carry(changes, *from, base, leniently)?
                    }
                    ProposedContent::Patch(patch) if leniently => {
                        self.apply_leniently(patch, base)?
                    }
                    ProposedContent::Patch(patch) => self.apply(patch, base, &[])?,
                };
                match fitted {
                    Ok(fitted) => return Ok(Ok(fitted)),
                    Err(rejection) => first_rejection = first_rejection.or(Some(rejection)),
                }
            }
        }
        Ok(Err(first_rejection.unwrap_or_default()))
    }

    fn carry(
        &self,
        changes: &[FileAlteration],
        from: Oid,
        base: Oid,
        leniently: bool,
    ) -> Result<Result<Fitted, Rejection>> {
        let Transplanted { changes, conflicts } = transplant(self.repo, changes, from, base)?;
        let may_skip = |path: &BString| leniently && is_incidental(path) && !changes.is_empty();
        Ok(match conflicts.iter().find(|path| !may_skip(path)) {
            Some(path) => Err(Rejection {
                reason: format!("it conflicts in '{path}'"),
                paths: conflicts,
            }),
            None => Ok(Fitted {
                base,
                changes,
                unapplied: conflicts,
                read_loosely: false,
            }),
        })
    }

    /// A patch is usually made against HEAD, and often has a changelog line that fits nowhere else.
    fn apply_leniently(&self, patch: &[u8], base: Oid) -> Result<Result<Fitted, Rejection>> {
        if let Some(head) = self.repo.head()?.filter(|&head| head != base)
            && let Ok(on_head) = self.apply(patch, head, &[])?
        {
            let (carried, read_loosely) = (
                self.carry(&on_head.changes, head, base, true)?,
                on_head.read_loosely,
            );
            return Ok(carried.map(|fitted| Fitted {
                read_loosely,
                ..fitted
            }));
        }
        match self.apply(patch, base, &[])? {
            Err(rejection)
                if !rejection.paths.is_empty() && rejection.paths.iter().all(is_incidental) =>
            {
                let rest = self.apply(patch, base, &rejection.paths)?;
                Ok(rest
                    .ok()
                    .filter(|rest| !rest.changes.is_empty())
                    .ok_or(rejection))
            }
            applied => Ok(applied),
        }
    }

    /// Tries the patch exactly as it is, and then in each way that saving it may have spoilt it.
    fn apply(
        &self,
        patch: &[u8],
        base: Oid,
        skipping: &[BString],
    ) -> Result<Result<Fitted, Rejection>> {
        let exists = |path: &[u8]| Ok(self.repo.entry_at(base, path)?.is_some());
        let mut rejections = Vec::new();
        for (text, overlooked) in saved_patch::readings(patch) {
            let text = plain_diff::with_repository_paths(&text, self.folder.as_bytes(), exists)?;
            let without_prefix = saved_patch::lacks_prefixes(&text);
            for loosely in [false, true] {
                let dialect = PatchDialect {
                    without_prefix,
                    loosely,
                    skipping,
                };
                match self.apply_once(&text, dialect, base, overlooked)? {
                    Ok(changes) => {
                        return Ok(Ok(Fitted {
                            base,
                            changes,
                            unapplied: skipping.to_vec(),
                            read_loosely: loosely,
                        }));
                    }
                    Err(rejection) => rejections.push(rejection),
                }
            }
        }
        // The one that came closest.
        rejections.sort_by_key(|rejection| (rejection.paths.is_empty(), rejection.paths.len()));
        Ok(Err(rejections.into_iter().next().unwrap_or_default()))
    }

    fn apply_once(
        &self,
        patch: &[u8],
        dialect: PatchDialect,
        base: Oid,
        overlooked: Overlooked,
    ) -> Result<Result<Vec<FileAlteration>, Rejection>> {
        let before = match self.patcher.paths(patch, dialect)? {
            Ok(paths) => self.repo.file_states(base, paths)?,
            Err(rejection) => return Ok(Err(rejection)),
        };
        let mut given = before.clone();
        if overlooked != Overlooked::Nothing {
            for state in given.values_mut().flatten() {
                if let Some(text) = state.text() {
                    *state = state.with_bytes(overlooked.trimmed(text));
                }
            }
        }
        Ok(self
            .patcher
            .apply(patch, dialect, &given)?
            .map(|mut after| {
                if overlooked != Overlooked::Nothing {
                    restore_endings(overlooked, &before, &mut after);
                }
                FileAlteration::all(before, after)
            }))
    }
}

fn is_incidental(path: &BString) -> bool {
    let path = path.to_str_lossy();
    is_test(&path) || is_prose_file(&path)
}

/// Unchanged lines get their own endings back, and new ones those of most of their file.
fn restore_endings(overlooked: Overlooked, before: &Alterations, after: &mut Alterations) {
    for (path, state) in after {
        let old = before
            .get(path)
            .and_then(Option::as_ref)
            .and_then(FileState::text);
        let (Some(old), Some(state)) = (old, state) else {
            continue;
        };
        let Some(new) = state.text() else { continue };
        let unix = overlooked.trimmed(old);
        let changed = edits::between(&edits::lines(&unix), &edits::lines(new));
        let is_windows = 2 * old.find_iter("\r\n").count() > old.lines().count();
        let new = if is_windows {
            new.replace("\n", "\r\n")
        } else {
            new.to_vec()
        };
        *state = state.with_bytes(edits::make(
            &edits::lines(old),
            &edits::lines(&new),
            &changed,
        ));
    }
}
