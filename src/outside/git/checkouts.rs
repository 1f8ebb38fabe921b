//! How folders on disk belong to a repository, and what git was in the middle of in one.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;

use super::shape::read_optional;
use super::{Oid, Repo};
use crate::base::error::{IoContext, Result};
use crate::base::platform;

/// What a repository's folder is, and the `store` that holds its objects and refs.
pub enum Checkout {
    Main { store: PathBuf },
    Linked { store: PathBuf },
    Submodule { store: PathBuf },
}

impl Checkout {
    /// Without opening the repository. One that is broken stands alone.
    pub fn at(top: &Path) -> Self {
        let marker = top.join(".git");
        let Some(git_dir) = pointed_to(&marker, "gitdir: ") else {
            let store = if marker.exists() {
                marker
            } else {
                top.to_owned()
            };
            return Self::Main { store };
        };
        if let Some(store) = pointed_to(&git_dir.join("commondir"), "") {
            return Self::Linked { store };
        }
        let mut parts = git_dir.iter().map(|part| part.to_string_lossy());
        if parts.any(|part| part.ends_with(".git")) && parts.any(|part| part == "modules") {
            return Self::Submodule { store: git_dir };
        }
        Self::Main { store: git_dir }
    }

    /// The folder whose `.git` is this store, or leads to it from beside it.
    pub fn folder_of(store: &Path) -> Option<PathBuf> {
        let store = platform::real_path(store);
        let folder = store.parent()?;
        (platform::real_path(&Self::at(folder).store()) == store).then(|| folder.to_owned())
    }

    pub fn store(self) -> PathBuf {
        let (Self::Main { store } | Self::Linked { store } | Self::Submodule { store }) = self;
        store
    }
}

/// The path written in one of git's one-line files, if it exists.
fn pointed_to(file: &Path, prefix: &str) -> Option<PathBuf> {
    let is_small_file = file
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() < 8192);
    let line = is_small_file.then(|| fs::read(file))?.ok()?;
    let path = platform::path_from_git(line.strip_prefix(prefix.as_bytes())?.trim_end());
    platform::canonicalize(file.parent()?.join(path)).ok()
}

pub struct Worktree {
    /// It may have been deleted, or be on a disk that is not mounted.
    pub path: PathBuf,
    pub git_dir: PathBuf,
    /// A detached HEAD, which outlives the folder.
    pub detached_at: Option<Oid>,
    pub is_locked: bool,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Operation {
    /// The git command that was running: rebase, merge, cherry-pick, revert, am or bisect.
    pub kind: &'static str,
    /// "a rebase of feature, at step 2 of 5".
    pub text: String,
    /// It set uncommitted changes aside, where `git stash list` does not show them.
    pub has_autostash: bool,
}

impl Repo {
    /// The git folders of its linked worktrees, wherever those now are.
    pub fn linked_git_dirs(&self) -> Result<Vec<PathBuf>> {
        let folder = self.common_dir().join("worktrees");
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == NotFound => return Ok(Vec::new()),
            entries => entries.cannot("read", &folder)?,
        };
        let paths = entries.map(|entry| Ok(entry.cannot("read", &folder)?.path()));
        let mut git_dirs: Vec<_> = paths.collect::<Result<_>>()?;
        git_dirs.retain(|path| path.is_dir());
        Ok(git_dirs)
    }

    /// Every work tree of this repository but this one.
    pub fn other_worktrees(&self) -> Result<Vec<Worktree>> {
        let mut markers = Vec::new();
        for git_dir in self.linked_git_dirs()? {
            let marker = read_optional(&git_dir.join("gitdir"))?;
            let marker = git_dir.join(platform::path_from_git(marker.trim_end()));
            markers.push((marker, git_dir));
        }
        if self.common_dir().ends_with(".git") {
            markers.push((self.common_dir().to_owned(), self.common_dir().to_owned()));
        }
        let real = platform::real_path;
        markers.retain(|(_, git_dir)| real(git_dir) != real(self.git_dir()));
        markers.sort();
        let worktree = |(marker, git_dir): &(PathBuf, PathBuf)| {
            Ok(Worktree {
                path: real(marker.parent().unwrap_or(marker)),
                git_dir: git_dir.clone(),
                detached_at: Oid::from_hex(read_optional(&git_dir.join("HEAD"))?.trim()),
                is_locked: git_dir.join("locked").exists(),
            })
        };
        markers.iter().map(worktree).collect()
    }

    /// The commits whose lines an unfinished operation is bringing in, each with the commit that
    /// it is compared with.
    pub fn incoming_commits(&self) -> Result<Vec<(Oid, Option<Oid>)>> {
        let mut incoming = Vec::new();
        // An octopus has several, of which git resolves only the first.
        let merging = read_optional(&self.git_dir().join("MERGE_HEAD"))?;
        for commit in merging.lines().filter_map(Oid::from_hex) {
            let base = self.head()?.map(|head| self.merge_base(head, commit));
            incoming.push((commit, base.transpose()?.flatten()));
        }
        for name in ["CHERRY_PICK_HEAD", "REBASE_HEAD"] {
            if let Some(commit) = self.try_resolve(name)? {
                incoming.push((commit, self.commit(commit)?.parents.first().copied()));
            }
        }
        if let Some(reverted) = self.try_resolve("REVERT_HEAD")? {
            let parents = self.commit(reverted)?.parents.into_iter();
            incoming.extend(parents.map(|parent| (parent, Some(reverted))));
        }
        Ok(incoming)
    }

    /// What was begun in this work tree, and neither finished nor aborted.
    pub fn operation(&self) -> Result<Option<Operation>> {
        let exists = |name: &str| self.git_dir().join(name).exists();
        let first_line = |name: &str| -> Result<String> {
            let text = read_optional(&self.git_dir().join(name))?;
            Ok(text
                .lines()
                .next()
                .unwrap_or_default()
                .to_str_lossy()
                .into_owned())
        };
        let found = |kind, text| {
            let has_autostash = [
                "rebase-merge/autostash",
                "rebase-apply/autostash",
                "MERGE_AUTOSTASH",
            ]
            .into_iter()
            .any(exists);
            Ok(Some(Operation {
                kind,
                text,
                has_autostash,
            }))
        };
        if exists("rebase-apply/applying") {
            return found("am", "applying patches with git am".to_owned());
        }
        for (folder, step, last) in [
            ("rebase-merge", "msgnum", "end"),
            ("rebase-apply", "next", "last"),
        ] {
            if !exists(folder) {
                continue;
            }
            let read = |name| first_line(&format!("{folder}/{name}"));
            let mut text = "a rebase".to_owned();
            if let Some(branch) = read("head-name")?.strip_prefix("refs/heads/") {
                text += &format!(" of {branch}");
            }
            if let (Ok(step), Ok(last)) = (read(step)?.parse::<u32>(), read(last)?.parse::<u32>()) {
                text += &format!(", at step {step} of {last}");
            }
            return found("rebase", text);
        }
        for (name, kind) in [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ] {
            let in_reftable = self.shape.reftable && exists("MERGE_MSG");
            if exists(name) || in_reftable && self.try_resolve(name)?.is_some() {
                return match first_line("MERGE_MSG")?.as_str() {
                    "" => found(kind, format!("a {kind}")),
                    subject => found(kind, format!("a {kind} (\"{subject}\")")),
                };
            }
        }
        if exists("BISECT_LOG") {
            return found("bisect", "a bisection".to_owned());
        }
        Ok(None)
    }
}
