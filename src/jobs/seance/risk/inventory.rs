//! Meets everything in one work tree, and says what each thing is. The risk verdict and the
//! archive share this walk, so that an archive leaves out exactly what the verdict passes over.

use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

use super::regenerable::{is_regenerable_file, is_regenerable_folder};
use crate::base::error::Result;
use crate::base::platform;

pub enum MetKind {
    Folder,
    Tracked,
    /// Ignored or not.
    Untracked,
    /// A file or folder that a tool would make again.
    Regenerable,
    /// Something in such a folder.
    InRegenerable,
    /// Another repository, with a work tree or bare. It is not entered.
    Repository,
    Unreadable(io::Error),
}

pub struct Met<'a> {
    pub entry: &'a DirEntry,
    /// From the top, as git spells it.
    pub name: &'a BStr,
    pub kind: MetKind,
}

/// `visit` says whether to enter a folder. The top's own `.git` is left to the caller.
pub struct InventoryWalk<'a, T> {
    /// Sorted by path.
    pub tracked: &'a [T],
    pub path_of: fn(&T) -> &[u8],
    /// Whether git ignores every file in a folder, whose name ends in a slash.
    pub is_ignored: &'a dyn Fn(&[u8]) -> bool,
    pub visit: &'a mut dyn FnMut(Met<'_>) -> Result<bool>,
}

impl<T> InventoryWalk<'_, T> {
    pub fn through(&mut self, mut top: Vec<DirEntry>) -> Result<()> {
        top.retain(|entry| entry.file_name() != ".git");
        self.folder(&top, &mut BString::default(), false)
    }

    fn folder(&mut self, entries: &[DirEntry], name: &mut BString, is_made: bool) -> Result<()> {
        let start = name.len();
        for entry in entries {
            name.truncate(start);
            name.extend(platform::path_to_git(entry.file_name().as_ref()).iter());
            let (kind, inside) = self
                .kind(entry, name, is_made)
                .unwrap_or_else(|cause| (MetKind::Unreadable(cause), Vec::new()));
            let is_made = matches!(kind, MetKind::Regenerable | MetKind::InRegenerable);
            let met = Met {
                entry,
                name: name.as_bstr(),
                kind,
            };
            if (self.visit)(met)? && !inside.is_empty() {
                name.push(b'/');
                self.folder(&inside, name, is_made)?;
            }
        }
        Ok(())
    }

    fn kind(
        &self,
        entry: &DirEntry,
        name: &[u8],
        is_made: bool,
    ) -> io::Result<(MetKind, Vec<DirEntry>)> {
        if !entry.file_type()?.is_dir() {
            let kind = match () {
                () if is_made => MetKind::InRegenerable,
                () if self.first_from(name) == Some(name) => MetKind::Tracked,
                () if is_regenerable_file(&entry.path()) => MetKind::Regenerable,
                () => MetKind::Untracked,
            };
            return Ok((kind, Vec::new()));
        }
        let (path, prefix) = (entry.path(), [name, b"/"].concat());
        let inside = list(&path)?;
        let has_tracked = (self.first_from(&prefix)).is_some_and(|it| it.starts_with(&prefix));
        let is_submodule = self.first_from(name) == Some(name);
        let kind = match () {
            // A bare repository that is tracked is a test's fixture.
            () if has_work_tree(&inside) || !has_tracked && is_git_folder(&inside) => {
                return Ok((MetKind::Repository, Vec::new()));
            }
            () if is_made => MetKind::InRegenerable,
            () if has_tracked || is_submodule => MetKind::Folder,
            () if is_regenerable_folder(&path, &inside, || (self.is_ignored)(&prefix)) => {
                MetKind::Regenerable
            }
            () => MetKind::Folder,
        };
        Ok((kind, inside))
    }

    fn first_from(&self, name: &[u8]) -> Option<&[u8]> {
        let place = self.tracked.partition_point(|it| (self.path_of)(it) < name);
        self.tracked.get(place).map(self.path_of)
    }
}

/// Sorted by name.
pub fn list(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries: Vec<_> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

/// Some caches hold an empty `.git` file, only to stop git from looking further up.
fn has_work_tree(entries: &[DirEntry]) -> bool {
    let is_marker = |it: &DirEntry| it.metadata().is_ok_and(|it| !it.is_file() || it.len() > 0);
    named(entries, ".git").is_some_and(is_marker)
}

pub fn is_git_folder(entries: &[DirEntry]) -> bool {
    (["HEAD", "objects", "refs"].iter()).all(|name| named(entries, name).is_some())
}

pub(super) fn named<'a>(sorted: &'a [DirEntry], name: &str) -> Option<&'a DirEntry> {
    let place = sorted.binary_search_by(|it| it.file_name().as_os_str().cmp(name.as_ref()));
    sorted.get(place.ok()?)
}

/// The size of a file, or of all the files in a folder that can be read.
pub fn weigh(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => weigh_folder(path),
        Ok(found) if found.is_file() => found.len(),
        _ => 0,
    }
}

fn weigh_folder(folder: &Path) -> u64 {
    let (mut bytes, mut folders) = (0, Vec::new());
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type().is_ok_and(|it| it.is_dir()) {
            true => folders.push(entry.path()),
            false => bytes += length(&entry),
        }
    }
    bytes + folders.iter().map(|it| weigh_folder(it)).sum::<u64>()
}

/// Zero for anything but a plain file. The system finds it from its open folder, not by its path.
pub fn length(entry: &DirEntry) -> u64 {
    let is_file = entry.file_type().is_ok_and(|it| it.is_file());
    let found = is_file.then(|| entry.metadata().ok()).flatten();
    found.map_or(0, |it| it.len())
}
