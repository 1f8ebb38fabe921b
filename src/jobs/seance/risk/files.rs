//! Accounts for every file in a repository's work trees, and for the repositories inside them.

use std::path::{Path, PathBuf};
use std::time::Instant;

use bstr::{BString, ByteSlice};

use super::inventory::{self, PathKind, WalkedPath};
use super::regenerable::{is_editor_litter, is_harmless_if_ignored};
use super::{Audit, Exposure, large_files};
use crate::base::error::{Error, ErrorKind, IoContext, Result, describe_io};
use crate::base::platform::{self, real_path};
use crate::base::text::{count, listed};
use crate::evidence::names;
use crate::jobs::seance::report::{OnlyHere, OnlyHereKind};
use crate::jobs::seance::survey::{Survey, or_doubt};
use crate::outside::git::{Checkout, FileMode, FileStatus, Repo, TreeEntry, Work};

/// More ignored files than this in one folder are named by the folder.
const MOST_NAMED: usize = 3;

/// What the walk of one work tree found.
#[derive(Default)]
struct TreeFindings {
    untracked: Vec<String>,
    ignored: Vec<IgnoredFolder>,
    repositories: Vec<BString>,
    has_unreadable: bool,
}

struct IgnoredFolder {
    /// The topmost folder above these files in which nothing is tracked, else the one file.
    name: String,
    first: Vec<String>,
    files: usize,
}

impl Audit<'_> {
    pub(super) fn work_trees(
        &self,
        repo: &Repo,
        survey: &Survey,
        around: Option<PathBuf>,
        exposure: &mut Exposure,
    ) {
        self.work_tree(repo, survey, &survey.work, exposure);
        if let Some(folder) = around.filter(|it| self.tops.borrow_mut().insert(it.clone())) {
            self.folder(repo, &folder, survey, &Work::default(), exposure);
        }
        let mut dirty = Vec::new();
        for (top, work) in &survey.worktrees {
            let inner = Repo::open(&self.context.env, top).map(|other| {
                let mut inner = Exposure::default();
                self.work_tree(&other, survey, work, &mut inner);
                inner
            });
            dirty.extend(exposure.absorb(&top.to_string_lossy(), inner));
        }
        exposure.add(OnlyHereKind::Worktree, "dirty worktree", dirty);
    }

    fn work_tree(&self, repo: &Repo, survey: &Survey, work: &Work, exposure: &mut Exposure) {
        // Bare, empty, or already a doubt because its index could not be read.
        if work.is_checked_out {
            self.folder(repo, repo.root(), survey, work, exposure);
            if survey.has_own_filter {
                let altered = altered_by_a_filter(repo, work);
                let doubt = or_doubt(altered, "its filters", &mut exposure.doubts);
                exposure.doubts.extend(doubt);
            }
        }
    }

    fn folder(
        &self,
        repo: &Repo,
        top: &Path,
        survey: &Survey,
        work: &Work,
        exposure: &mut Exposure,
    ) {
        let mut found = TreeFindings::default();
        let is_edit = |it: &FileStatus| *it != FileStatus::Untracked;
        let is_edited = work.changes.values().any(is_edit);
        let is_settled = is_edited || !exposure.only_here.is_empty() || !survey.stashes.is_empty();
        if let Err(error) = self.walk(top, work, is_settled, &mut found, exposure) {
            exposure.doubts.push(error.message);
        }

        let mut modified = Vec::new();
        for (name, &change) in work.changes.iter().filter(|(_, it)| is_edit(it)) {
            let path = top.join(platform::path_from_git(name));
            // git2 takes the files of a folder that it may not enter for deleted.
            if !(change == FileStatus::Deleted
                && found.has_unreadable
                && path.try_exists().is_err())
            {
                exposure.only_here_bytes += self.weigh(&path);
                modified.push(name.to_string());
            }
        }
        let (mut submodules, mut nested) = (Vec::new(), Vec::new());
        let is_submodule = |entry: &&TreeEntry| entry.mode == FileMode::Submodule;
        for entry in work.tracked.iter().filter(is_submodule) {
            let is_there = found.repositories.contains(&entry.path);
            let found = top
                .join(platform::path_from_git(&entry.path))
                .symlink_metadata();
            let is_replaced = found.is_ok_and(|it| !it.is_dir());
            if !work.changes.contains_key(&entry.path)
                && (is_replaced || self.has_moved(repo, entry, is_there))
            {
                modified.push(entry.path.to_string());
            }
        }
        for name in &found.repositories {
            let top = top.join(platform::path_from_git(name));
            let list = match work.entry(name).filter(is_submodule) {
                Some(_) => &mut submodules,
                None => &mut nested,
            };
            list.extend(exposure.absorb(&name.to_str_lossy(), self.nested(survey, &top)));
        }
        exposure.add(OnlyHereKind::Modified, "modified file", modified);
        exposure.add(OnlyHereKind::Untracked, "untracked file", found.untracked);
        exposure.only_here.extend(ignored(found.ignored));
        exposure.add(OnlyHereKind::Submodule, "dirty submodule", submodules);
        exposure.add(OnlyHereKind::NestedRepository, "nested repository", nested);
        let unverified =
            |path| format!("git was told not to watch '{path}', and it was not opened");
        exposure
            .doubts
            .extend(work.unverified.iter().map(unverified));
    }

    fn walk(
        &self,
        top: &Path,
        work: &Work,
        is_settled: bool,
        found: &mut TreeFindings,
        exposure: &mut Exposure,
    ) -> Result<()> {
        let is_jj_beside_git = top.join(".jj/repo/store/git_target").is_file();
        let mut bytes = 0;
        let mut visit = |WalkedPath { entry, name, kind }: WalkedPath<'_>| {
            let size = match self.scope.is_thorough {
                true => inventory::length(entry),
                false => 0,
            };
            bytes += size;
            match kind {
                PathKind::Tracked => return Ok(true),
                PathKind::Folder => {}
                PathKind::Regenerable | PathKind::InRegenerable => {
                    exposure.regenerable_bytes += size;
                    // Nothing in there would change the verdict.
                    let has_found = !found.untracked.is_empty() || !found.ignored.is_empty();
                    if !self.scope.is_thorough && (is_settled || has_found) {
                        return Ok(false);
                    }
                }
                PathKind::Repository => found.repositories.push(name.to_owned()),
                PathKind::Unreadable(cause) => {
                    found.has_unreadable = true;
                    let doubt = format!("cannot look into '{name}': {}", describe_io(&cause));
                    exposure.doubts.push(doubt);
                }
                PathKind::Untracked => {
                    let text = name.to_string();
                    let is_ignored = work.is_checked_out && !work.changes.contains_key(name);
                    // A socket or a pipe holds no data. jj keeps its commits in git's refs.
                    let is_harmless = is_editor_litter(&text)
                        || entry
                            .file_type()
                            .is_ok_and(|it| !it.is_file() && !it.is_symlink())
                        || is_jj_beside_git && text.starts_with(".jj/")
                        || is_ignored && is_harmless_if_ignored(&entry.path());
                    if !is_harmless {
                        exposure.only_here_bytes += size;
                        match is_ignored {
                            true => found.ignore(work, text),
                            false => found.untracked.push(text),
                        }
                    }
                }
            }
            self.has_time().map(|()| true)
        };
        let is_ignored = |folder: &[u8]| {
            let next = work.changes.range(BString::from(folder)..).next();
            work.is_checked_out && !next.is_some_and(|(name, _)| name.starts_with(folder))
        };
        let entries = inventory::list(top).cannot("look into", top)?;
        inventory::walk(
            entries,
            &work.tracked,
            |it| &it.path,
            &is_ignored,
            &mut visit,
        )?;
        if !self.scope.is_thorough {
            return Ok(());
        }
        let top = real_path(top);
        let inner = found
            .repositories
            .iter()
            .map(|it| platform::path_from_git(it));
        let rest = inner
            .chain([".git".into()])
            .map(|it| top.join(it))
            .collect();
        self.weighed.borrow_mut().insert(top, (bytes, rest));
        Ok(())
    }

    fn has_time(&self) -> Result<()> {
        if self.scope.deadline.is_some_and(|it| Instant::now() > it) {
            let message = "it has too many files to look through in time (SEANCE_SCAN_TIMEOUT)";
            return Err(Error::new(ErrorKind::TimedOut, message));
        }
        self.context.cancel.check()
    }

    pub(super) fn weigh(&self, path: &Path) -> u64 {
        match self.scope.is_thorough {
            true => inventory::weigh(path),
            false => 0,
        }
    }

    /// Whether a submodule is at another commit than the one last committed.
    fn has_moved(&self, outer: &Repo, entry: &TreeEntry, is_there: bool) -> bool {
        let is_as_committed = || -> Result<bool> {
            let committed = outer.head()?.map(|head| outer.entry_at(head, &entry.path));
            let committed = committed.transpose()?.flatten().map(|entry| entry.id);
            let top = outer.root().join(platform::path_from_git(&entry.path));
            Ok(committed == Some(entry.id)
                && (!is_there || Repo::open(&self.context.env, &top)?.head()? == committed))
        };
        // One that cannot be read becomes a doubt when it is entered.
        !is_as_committed().unwrap_or(true)
    }

    fn nested(&self, survey: &Survey, top: &Path) -> Result<Exposure> {
        self.has_time()?;
        if self.tops.borrow().contains(&real_path(top)) {
            return Ok(Exposure::default());
        }
        let store = real_path(&Checkout::at(top).store());
        let is_known = self.stores.borrow().contains(&store);
        let repo = Repo::open(&self.context.env, top)?;
        let mut exposure = Exposure::default();
        if repo
            .work_tree()
            .is_some_and(|it| real_path(it) != real_path(top))
        {
            let doubt = "its work tree is somewhere else".to_owned();
            exposure.doubts.push(doubt);
        } else if is_known && repo.work_tree().is_some() {
            // A work tree that was moved or copied here behind git's back.
            self.work_tree(
                &repo,
                survey,
                &large_files::true_work(&repo)?,
                &mut exposure,
            );
        } else if is_known {
            self.folder(&repo, top, survey, &Work::default(), &mut exposure);
        } else {
            exposure = self.inner(&repo, survey)?;
        }
        Ok(exposure)
    }
}

/// A clean filter, such as one that strips a notebook's output, keeps part of a file out of every
/// commit, while git calls the file unchanged.
fn altered_by_a_filter(repo: &Repo, work: &Work) -> Result<Option<String>> {
    let mut names = Vec::new();
    for name in repo.filtered(work.tracked.iter().map(|it| &it.path))? {
        let path = repo.root().join(platform::path_from_git(&name));
        if let (Some(entry), Ok(file)) = (work.entry(&name), path.symlink_metadata())
            && file.is_file()
            && !work.changes.contains_key(&name)
            && repo.blob_size(entry.id)? != file.len()
        {
            names.push(format!("'{name}'"));
        }
    }
    Ok((!names.is_empty()).then(|| {
        let names = listed(names.iter().map(String::as_str));
        format!("a filter alters {names} on the way into git, so a clone may not get all of it")
    }))
}

impl TreeFindings {
    fn ignore(&mut self, work: &Work, path: String) {
        let is_in = |it: &IgnoredFolder| it.name.ends_with('/') && path.starts_with(&it.name);
        if !self.ignored.last().is_some_and(is_in) {
            let mut folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
            let has_tracked = |folder: &&str| {
                let place = (work.tracked).partition_point(|it| it.path < *folder);
                (work.tracked.get(place)).is_some_and(|it| it.path.starts_with_str(folder))
            };
            self.ignored.push(IgnoredFolder {
                name: folders
                    .find(|it| !has_tracked(it))
                    .unwrap_or(&path)
                    .to_owned(),
                first: Vec::new(),
                files: 0,
            });
        }
        if let Some(folder) = self.ignored.last_mut() {
            folder.files += 1;
            folder
                .first
                .extend((folder.files <= MOST_NAMED).then_some(path));
        }
    }
}

fn ignored(folders: Vec<IgnoredFolder>) -> Option<OnlyHere> {
    let files: usize = folders.iter().map(|it| it.files).sum();
    let names = folders
        .into_iter()
        .flat_map(|it| match it.files > MOST_NAMED {
            true => vec![format!("{} ({})", it.name, count(it.files, "file"))],
            false => it.first,
        });
    let mut names: Vec<_> = names.collect();
    // A list that is cut should still name the keys and databases.
    if names.len() > MOST_NAMED {
        names.sort_by_cached_key(|name| !names::is_precious(name));
    }
    let text = count(files, "ignored file");
    (files > 0).then(|| OnlyHere::new(OnlyHereKind::Ignored, text, files, names))
}
