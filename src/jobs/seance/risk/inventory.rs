//! Meets everything in one work tree, and says what each thing is. The risk verdict and the
//! archive share this walk, so that an archive leaves out exactly what the verdict passes over.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

use super::regenerable::{is_regenerable_file, is_regenerable_folder, looks_like_work};
use crate::base::error::Result;
use crate::base::platform;

pub enum PathKind {
    Folder,
    Tracked,
    /// Ignored or not. It may be a stray in a regenerable folder.
    Untracked,
    /// A file or folder that a tool would make again.
    Regenerable,
    /// Something in such a folder.
    InRegenerable,
    /// Another repository, with a work tree or bare. It is not entered.
    Repository,
    Unreadable(io::Error),
}

pub struct WalkedPath<'a> {
    pub entry: &'a DirEntry,
    /// From the top, as git spells it.
    pub name: &'a BStr,
    pub kind: PathKind,
}

/// Shows `visit` all that is under a work tree's top but its `.git`, and enters a folder if told to.
///
/// `tracked` is sorted by path. `is_ignored` says whether git ignores every file in a folder,
/// whose name ends in a slash.
pub fn walk<T>(
    mut top: Vec<DirEntry>,
    tracked: &[T],
    path_of: fn(&T) -> &[u8],
    is_ignored: &dyn Fn(&[u8]) -> bool,
    visit: &mut dyn FnMut(WalkedPath<'_>) -> Result<bool>,
) -> Result<()> {
    top.retain(|entry| entry.file_name() != ".git");
    let mut walk = Walk {
        tracked,
        path_of,
        is_ignored,
        visit,
        by_file_name: OnceCell::new(),
    };
    walk.folder(&top, &mut BString::default(), None)
}

struct Walk<'a, T> {
    tracked: &'a [T],
    path_of: fn(&T) -> &[u8],
    is_ignored: &'a dyn Fn(&[u8]) -> bool,
    visit: &'a mut dyn FnMut(WalkedPath<'_>) -> Result<bool>,
    /// The tracked paths.
    by_file_name: OnceCell<HashMap<&'a [u8], Vec<&'a [u8]>>>,
}

impl<T> Walk<'_, T> {
    /// `made` is the regenerable folder that this one is, or is in.
    fn folder(
        &mut self,
        entries: &[DirEntry],
        name: &mut BString,
        made: Option<&Path>,
    ) -> Result<()> {
        let start = name.len();
        for entry in entries {
            name.truncate(start);
            name.extend(platform::path_to_git(entry.file_name().as_ref()).iter());
            let (kind, inside) = self
                .kind(entry, name, made)
                .unwrap_or_else(|cause| (PathKind::Unreadable(cause), Vec::new()));
            let newly_made = matches!(kind, PathKind::Regenerable).then(|| entry.path());
            let walked = WalkedPath {
                entry,
                name: name.as_bstr(),
                kind,
            };
            if (self.visit)(walked)? && !inside.is_empty() {
                name.push(b'/');
                self.folder(&inside, name, made.or(newly_made.as_deref()))?;
            }
        }
        Ok(())
    }

    fn kind(
        &self,
        entry: &DirEntry,
        name: &[u8],
        made: Option<&Path>,
    ) -> io::Result<(PathKind, Vec<DirEntry>)> {
        if !entry.file_type()?.is_dir() {
            let kind = match () {
                () if made.is_some_and(|it| self.is_stray(entry, name, it)) => PathKind::Untracked,
                () if made.is_some() => PathKind::InRegenerable,
                () if self.first_from(name) == Some(name) => PathKind::Tracked,
                () if is_regenerable_file(&entry.path()) => PathKind::Regenerable,
                () => PathKind::Untracked,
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
                return Ok((PathKind::Repository, Vec::new()));
            }
            () if made.is_some() => PathKind::InRegenerable,
            () if has_tracked || is_submodule => PathKind::Folder,
            () if is_regenerable_folder(&path, &inside, || (self.is_ignored)(&prefix)) => {
                PathKind::Regenerable
            }
            () => PathKind::Folder,
        };
        Ok((kind, inside))
    }

    /// Whether a file in a regenerable folder looks like work, and is no copy of a tracked one.
    fn is_stray(&self, entry: &DirEntry, name: &[u8], made: &Path) -> bool {
        fn file_name(path: &[u8]) -> &[u8] {
            path.rsplit_str("/").next().unwrap_or(path)
        }
        if !looks_like_work(&name.to_str_lossy(), made, entry) {
            return false;
        }
        let by_file_name = self.by_file_name.get_or_init(|| {
            let mut known = HashMap::<_, Vec<_>>::new();
            for path in self.tracked.iter().map(self.path_of) {
                known.entry(file_name(path)).or_default().push(path);
            }
            known
        });
        let path = entry.path();
        let top = path.ancestors().nth(name.split_str("/").count());
        let is_its_original = |tracked: &&[u8]| {
            let original = top.unwrap_or(made).join(platform::path_from_git(tracked));
            weigh(&original) == length(entry)
                && hash(&original).is_ok_and(|it| hash(&path).ok() == Some(it))
        };
        let mut namesakes = by_file_name.get(file_name(name)).into_iter().flatten();
        !namesakes.any(is_its_original)
    }

    fn first_from(&self, name: &[u8]) -> Option<&[u8]> {
        let place = self.tracked.partition_point(|it| (self.path_of)(it) < name);
        self.tracked.get(place).map(self.path_of)
    }
}

fn hash(file: &Path) -> io::Result<blake3::Hash> {
    // A pipe would never end.
    if !file.symlink_metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut hasher = blake3::Hasher::new();
    Ok(hasher.update_reader(fs::File::open(file)?)?.finalize())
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
