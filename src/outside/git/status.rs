//! What differs between HEAD, the index and the files on disk, whatever config would hide.
//!
//! Submodules and nested repositories are left to the caller, who opens each on its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use git2::{IndexEntryExtendedFlag, IndexEntryFlag, StatusOptions};
use serde::Serialize;

use super::{FileMode, Oid, Repo, TreeEntry};
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::redact::is_secret_file;

/// A larger file that git was told not to watch is compared by its size alone.
const LARGEST_COMPARED: u64 = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum FileStatus {
    Modified,
    Added,
    Deleted,
    Conflicted,
    Untracked,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Work {
    /// False in a bare repository, and in a clone that was never checked out.
    pub is_checked_out: bool,
    /// The index, else HEAD's files; sorted by path.
    pub tracked: Vec<TreeEntry>,
    pub changes: BTreeMap<BString, FileStatus>,
    /// Files that git does not watch, and that we could not compare.
    pub unverified: Vec<BString>,
}

impl Work {
    pub fn entry(&self, path: &[u8]) -> Option<&TreeEntry> {
        let place = self
            .tracked
            .binary_search_by(|entry| entry.path.as_slice().cmp(path));
        self.tracked.get(place.ok()?)
    }
}

/// Why git does not look at a tracked file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unwatched {
    AssumedUnchanged,
    /// Such a file need not be on disk at all.
    SkipWorktree,
}

#[derive(Default)]
struct IndexAndChanges {
    index: Vec<(TreeEntry, Option<Unwatched>)>,
    changes: BTreeMap<BString, FileStatus>,
}

impl Repo {
    pub fn work(&self) -> Result<Work> {
        if !self.is_checked_out()? {
            let files = self.head()?.map(|head| self.files_at(head)).transpose()?;
            return Ok(Work {
                tracked: files.unwrap_or_default(),
                ..Work::default()
            });
        }
        let IndexAndChanges { index, changes } = self
            .with_git2_index(read)
            .map_or_else(|| self.ask_for_status(), Ok)?;
        let mut work = Work {
            is_checked_out: true,
            changes,
            ..Work::default()
        };
        work.changes.retain(|path, _| !path.ends_with(b"/"));
        for (entry, unwatched) in index {
            if let Some(unwatched) = unwatched.filter(|_| entry.mode != FileMode::Submodule) {
                self.compare_unwatched(&entry, unwatched, &mut work)?;
            }
            work.tracked.push(entry);
        }
        work.tracked.sort_by(|a, b| a.path.cmp(&b.path));
        // A conflict has an entry for each side.
        work.tracked.dedup_by(|a, b| a.path == b.path);
        Ok(work)
    }

    fn is_checked_out(&self) -> Result<bool> {
        let Some(top) = self.work_tree() else {
            return Ok(false);
        };
        Ok(self.git_dir().join("index").exists()
            || fs::read_dir(top).cannot("read", top)?.count() > 1)
    }

    fn compare_unwatched(&self, entry: &TreeEntry, why: Unwatched, work: &mut Work) -> Result<()> {
        let path = self.root().join(platform::path_from_git(&entry.path));
        let differs = match path.symlink_metadata() {
            Err(_) if why == Unwatched::SkipWorktree => {
                if work.changes.get(&entry.path) == Some(&FileStatus::Deleted) {
                    work.changes.remove(&entry.path);
                }
                return Ok(());
            }
            Err(_) => {
                work.changes.insert(entry.path.clone(), FileStatus::Deleted);
                return Ok(());
            }
            Ok(file) if file.is_symlink() && entry.mode == FileMode::Symlink => {
                let both = fs::read_link(&path).ok().zip(self.blob(entry.id).ok());
                both.map(|(target, stored)| platform::path_to_git(&target) != stored)
            }
            Ok(file) if !file.is_file() => Some(true),
            Ok(file) if is_secret_file(&entry.path) || file.len() > LARGEST_COMPARED => self
                .blob_size(entry.id)
                .is_ok_and(|size| size != file.len())
                .then_some(true),
            Ok(_) => {
                let both = fs::read(&path).ok().zip(self.blob(entry.id).ok());
                both.map(|(disk, stored)| {
                    disk.replace("\r\n", "\n") != stored.replace("\r\n", "\n")
                })
            }
        };
        match differs {
            Some(true) => drop(
                work.changes
                    .entry(entry.path.clone())
                    .or_insert(FileStatus::Modified),
            ),
            Some(false) => {}
            None => work.unverified.push(entry.path.clone()),
        }
        Ok(())
    }

    fn ask_for_status(&self) -> Result<IndexAndChanges> {
        let mut reading = IndexAndChanges::default();
        let index = self.git(["ls-files", "-z", "--stage", "-v"])?.run()?;
        reading
            .index
            .extend(index.split_str("\0").filter_map(index_entry));
        let options = [
            "-z",
            "--porcelain",
            "--untracked-files=all",
            "--ignore-submodules=all",
            "--no-renames",
        ];
        for line in self.git(["status"])?.args(options).run()?.split_str("\0") {
            let [staged, on_disk, b' ', path @ ..] = line else {
                continue;
            };
            let change = match (staged, on_disk) {
                (b'?', _) => FileStatus::Untracked,
                (b'U', _) | (_, b'U') | (b'A', b'A') | (b'D', b'D') => FileStatus::Conflicted,
                (b'A', _) | (_, b'A') => FileStatus::Added,
                (b'D', _) | (_, b'D') => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            // After `git rm --cached` a file is listed twice, and last as untracked.
            reading.changes.insert(path.into(), change);
        }
        Ok(reading)
    }
}

/// `H 100644 ID 0<tab>path`
fn index_entry(line: &[u8]) -> Option<(TreeEntry, Option<Unwatched>)> {
    let (fields, path) = line.split_once_str("\t")?;
    let mut fields = fields.split_str(" ");
    let unwatched = match fields.next()? {
        b"S" | b"s" => Some(Unwatched::SkipWorktree),
        b"h" => Some(Unwatched::AssumedUnchanged),
        _ => None,
    };
    let (mode, id) = (
        FileMode::from_octal(fields.next()?)?,
        Oid::from_hex(fields.next()?)?,
    );
    Some((
        TreeEntry {
            path: path.into(),
            mode,
            id,
        },
        unwatched,
    ))
}

fn read(repository: &mut git2::Repository) -> Result<IndexAndChanges, git2::Error> {
    let mut reading = IndexAndChanges::default();
    let mut options = StatusOptions::new();
    options
        .include_ignored(true)
        .include_untracked(true)
        .recurse_untracked_dirs(true)
        .exclude_submodules(true);
    options
        .include_unreadable(true)
        .include_unreadable_as_untracked(true);
    let mut ignored = Vec::new();
    for entry in repository.statuses(Some(&mut options))?.iter() {
        let change = match entry.status() {
            git2::Status::IGNORED => {
                ignored.push(BString::from(entry.path_bytes()));
                continue;
            }
            status if status.is_conflicted() => FileStatus::Conflicted,
            status if status.is_wt_new() => FileStatus::Untracked,
            status if status.is_index_new() => FileStatus::Added,
            status if status.is_index_deleted() || status.is_wt_deleted() => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        reading.changes.insert(entry.path_bytes().into(), change);
    }
    for entry in repository.index()?.iter() {
        let unwatched = if IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended)
            .is_skip_worktree()
        {
            Some(Unwatched::SkipWorktree)
        } else {
            IndexEntryFlag::from_bits_truncate(entry.flags)
                .is_valid()
                .then_some(Unwatched::AssumedUnchanged)
        };
        if let Some(mode) = FileMode::from_bits(entry.mode) {
            let (path, id) = (entry.path.into(), entry.id.into());
            reading
                .index
                .push((TreeEntry { path, mode, id }, unwatched));
        }
    }
    if repository
        .workdir()
        .is_some_and(|top| may_be_let_back_in(top, &ignored))
    {
        return Err(git2::Error::from_str("git2 may have misread a .gitignore"));
    }
    Ok(reading)
}

/// git2 drops a rule such as `!answers.csv` unless it sees an earlier rule in the same file that
/// it undoes, and then takes an untracked file for an ignored one.
fn may_be_let_back_in(top: &Path, ignored: &[BString]) -> bool {
    let last_part = |path: &[u8]| {
        BString::from(
            path.rsplit_str("/")
                .find(|part| !part.is_empty())
                .unwrap_or_default(),
        )
    };
    let mut exceptions = HashMap::<PathBuf, HashSet<BString>>::new();
    ignored.iter().any(|path| {
        let name = last_part(path);
        platform::path_from_git(path)
            .ancestors()
            .skip(1)
            .any(|folder| {
                let names = exceptions.entry(folder.to_owned()).or_insert_with(|| {
                    let file = top.join(folder).join(".gitignore");
                    let is_plain = file.symlink_metadata().is_ok_and(|file| file.is_file());
                    let rules = is_plain
                        .then(|| fs::read(file).ok())
                        .flatten()
                        .unwrap_or_default();
                    let negated = rules.lines().filter_map(|rule| rule.strip_prefix(b"!"));
                    negated.map(|rule| last_part(rule.trim_end())).collect()
                });
                names.contains(&name)
            })
    })
}
