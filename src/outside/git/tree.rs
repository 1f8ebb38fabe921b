//! Trees: which files a commit holds.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::objects::unreadable;
use super::{FileDiff, FileSide, Oid, Repo, Sides};
use crate::base::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileMode {
    File,
    Executable,
    Symlink,
    Submodule,
    Folder,
}

impl FileMode {
    pub(super) fn from_octal(digits: &[u8]) -> Option<Self> {
        Self::from_bits(u32::from_str_radix(digits.to_str().ok()?, 8).ok()?)
    }

    pub(super) fn from_bits(mode: u32) -> Option<Self> {
        match mode & 0o170_000 {
            0o100_000 if mode & 0o100 != 0 => Some(Self::Executable),
            0o100_000 => Some(Self::File),
            0o120_000 => Some(Self::Symlink),
            0o160_000 => Some(Self::Submodule),
            0o040_000 => Some(Self::Folder),
            _ => None,
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeEntry {
    /// From the top of the repository.
    pub path: BString,
    pub mode: FileMode,
    pub id: Oid,
}

impl Repo {
    /// What a commit holds at a path, which may be a folder.
    pub fn entry_at(&self, commit: Oid, path: &[u8]) -> Result<Option<TreeEntry>> {
        let mut found = (FileMode::Folder, self.tree_and_parents(commit)?.0);
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            let (FileMode::Folder, tree) = found else {
                return Ok(None);
            };
            match self.tree_child(tree, name)? {
                Some(child) => found = child,
                None => return Ok(None),
            }
        }
        let (path, (mode, id)) = (path.into(), found);
        Ok(Some(TreeEntry { path, mode, id }))
    }

    /// A regular file's content in a commit.
    pub fn blob_at(&self, commit: Oid, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let file = self
            .entry_at(commit, path)?
            .filter(|entry| entry.mode.is_file());
        file.map(|file| self.blob(file.id)).transpose()
    }

    /// Every file, symlink and submodule of a commit, sorted by path.
    pub fn files_at(&self, commit: Oid) -> Result<Vec<TreeEntry>> {
        let mut files = Vec::new();
        let mut folders = vec![(BString::default(), self.tree_and_parents(commit)?.0)];
        while let Some((prefix, tree)) = folders.pop() {
            self.each_entry(tree, |name, mode, id| {
                let mut path = prefix.clone();
                path.extend_from_slice(name);
                if mode == FileMode::Folder {
                    path.push(b'/');
                    folders.push((path, id));
                } else {
                    files.push(TreeEntry { path, mode, id });
                }
            })?;
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// The regular files directly in a folder of a commit.
    pub fn files_in(&self, commit: Oid, folder: &[u8]) -> Result<Vec<TreeEntry>> {
        let mut files = Vec::new();
        let entry = self.entry_at(commit, folder)?;
        if let Some(tree) = entry.filter(|entry| entry.mode == FileMode::Folder) {
            let slash: &[u8] = if folder.is_empty() { b"" } else { b"/" };
            self.each_entry(tree.id, |name, mode, id| {
                let path = [folder, slash, name].concat().into();
                files.extend(mode.is_file().then_some(TreeEntry { path, mode, id }));
            })?;
        }
        Ok(files)
    }

    /// As [`Self::changed_files`] between two commits. Tracing a line asks this of many, and
    /// starting git takes longer than comparing the trees here.
    pub fn files_changed_by(&self, parent: Option<Oid>, commit: Oid) -> Result<Vec<FileDiff>> {
        if !self.git2_can_read() || self.is_partial() {
            return self.changed_files(Sides::Commits(parent, commit));
        }
        let tree = |commit| self.tree_and_parents(commit).map(|it| it.0);
        let tops = [parent.map(tree).transpose()?, Some(tree(commit)?)];
        let (mut folders, mut files) = (vec![(BString::default(), tops)], Vec::new());
        while let Some((prefix, trees)) = folders.pop() {
            // A folder's name ends in a slash, so that a file of that name is another entry.
            let mut entries: BTreeMap<Vec<u8>, [Option<(FileMode, Oid)>; 2]> = BTreeMap::new();
            for (side, tree) in trees.iter().enumerate() {
                let Some(tree) = tree else { continue };
                self.each_entry(*tree, |name, mode, id| {
                    let slash: &[u8] = if mode == FileMode::Folder { b"/" } else { b"" };
                    entries.entry([name, slash].concat()).or_default()[side] = Some((mode, id));
                })?;
            }
            for (name, sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
                let path = BString::from([&prefix[..], &name].concat());
                if name.ends_with(b"/") {
                    folders.push((path, sides.map(|side| side.map(|(_, id)| id))));
                    continue;
                }
                let [old, new] = sides.map(|side| {
                    let (path, (mode, id)) = (path.clone(), side.unzip());
                    side.map(|_| FileSide { path, mode, id })
                });
                files.push(FileDiff {
                    old,
                    new,
                    binary: false,
                    hunks: Vec::new(),
                });
            }
        }
        files.sort_unstable_by(|a, b| a.path().cmp(b.path()));
        Ok(files)
    }

    pub(super) fn tree_child(&self, tree: Oid, wanted: &[u8]) -> Result<Option<(FileMode, Oid)>> {
        let found = self.with_object(tree, |mut rest| {
            while !rest.is_empty() {
                let (name, mode, id) = next_entry(&mut rest, tree)?;
                if name == wanted {
                    return Some(Some((FileMode::from_octal(mode)?, Oid::from_bytes(id)?)));
                }
            }
            Some(None)
        });
        found?.ok_or_else(|| unreadable(tree, "tree"))
    }

    fn each_entry(&self, tree: Oid, mut visit: impl FnMut(&[u8], FileMode, Oid)) -> Result<()> {
        let read = self.with_object(tree, |mut rest| {
            while !rest.is_empty() {
                let (name, mode, id) = next_entry(&mut rest, tree)?;
                visit(name, FileMode::from_octal(mode)?, Oid::from_bytes(id)?);
            }
            Some(())
        });
        read?.ok_or_else(|| unreadable(tree, "tree"))
    }
}

/// Takes an entry's name, mode and id off the start of a tree, or of what is left of it.
fn next_entry<'t>(rest: &mut &'t [u8], tree: Oid) -> Option<(&'t [u8], &'t [u8], &'t [u8])> {
    let space = rest.iter().position(|&byte| byte == b' ')?;
    let mode = rest.split_off(..=space)?;
    let name = rest.split_off(..=rest.find_byte(0)?)?;
    let id = rest.split_off(..tree.as_bytes().len())?;
    Some((name.split_last()?.1, mode.split_last()?.1, id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn comparing_trees_here_agrees_with_git() {
        let repo = Sandbox::new().repo("r");
        for path in ["a", "a.b", "kept/x", "dir/deep/x", "dir/y", "run"] {
            repo.write(path, path);
        }
        let first = repo.commit("first");
        repo.git(&["rm", "-rq", "a", "dir/deep"]);
        repo.write("a/z", "z")
            .write("a.b", "")
            .write("dir/deep", "");
        repo.git(&["add", "-A"]);
        repo.git(&["update-index", "--chmod=+x", "run"]);
        repo.git(&[
            "update-index",
            "--add",
            "--cacheinfo",
            "160000",
            &first,
            "sub",
        ]);
        repo.git(&["commit", "-qm", "second"]);
        let opened = repo.open();
        let [first, second] = ["HEAD~", "HEAD"].map(|name| opened.resolve(name).unwrap());
        for (parent, commit) in [(None, first), (Some(first), second), (Some(second), first)] {
            let by_git = opened.changed_files(Sides::Commits(parent, commit));
            assert_eq!(
                opened.files_changed_by(parent, commit).unwrap(),
                by_git.unwrap()
            );
        }
    }
}
