//! Putting a disposable clone's `.git` back as it was: its refs, config, index, hooks and stashes,
//! and any merge or rebase that was left half done.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::DisposableClone;
use crate::base::error::{IoContext, Result};
use crate::base::platform;

pub struct CloneState {
    root: PathBuf,
    /// A folder has no content, and sorts before what is in it.
    entries: BTreeMap<PathBuf, Option<(Vec<u8>, Metadata)>>,
}

impl DisposableClone {
    pub fn state(&self) -> Result<CloneState> {
        let (root, mut entries) = (self.root().to_owned(), BTreeMap::new());
        for entry in walk(&root).filter(|entry| !entry.path_is_symlink()) {
            let path = entry.path();
            let read = || Ok((fs::read(path)?, path.metadata()?));
            let content = entry.file_type().is_file().then(read).transpose();
            entries.insert(path.to_owned(), content.cannot("read", path)?);
        }
        Ok(CloneState { root, entries })
    }
}

impl CloneState {
    pub fn restore(&self) -> Result<()> {
        // If the clone is gone, or a link has taken its place, there is nothing of ours to mend.
        if self.root.is_symlink() || !self.root.is_dir() {
            return Ok(());
        }
        let restored = self.try_to_restore().or_else(|_| {
            platform::make_removable(&self.root);
            self.try_to_restore()
        });
        restored.cannot("reset the clone at", &self.root)
    }

    fn try_to_restore(&self) -> io::Result<()> {
        let is_as_saved = |entry: &DirEntry| match self.entries.get(entry.path()) {
            Some(None) => entry.file_type().is_dir(),
            Some(Some((saved, _))) => {
                entry.file_type().is_file() && fs::read(entry.path()).is_ok_and(|now| now == *saved)
            }
            None => false,
        };
        for entry in Vec::from_iter(walk(&self.root).filter(|entry| !is_as_saved(entry))) {
            platform::remove_tree(entry.path())?;
        }
        for (path, saved) in self.entries.iter().filter(|(path, _)| !path.exists()) {
            let Some((content, metadata)) = saved else {
                fs::create_dir(path)?;
                continue;
            };
            let mut file = File::create_new(path)?;
            file.write_all(content)?;
            file.set_permissions(metadata.permissions())?;
            // git trusts an entry of the index only if its file is older than the index.
            file.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }
}

/// All of `.git` but what was stored or downloaded, which changes no result and is dear to get.
fn walk(root: &Path) -> impl Iterator<Item = DirEntry> {
    let git = root.join(".git");
    let entries = WalkDir::new(&git).follow_root_links(false).into_iter();
    let is_state = move |entry: &DirEntry| {
        let is_in = |folder| entry.path().starts_with(git.join(folder));
        let is_object = entry.depth() > 1 && is_in("objects") && !is_in("objects/info");
        !is_object && !is_in("lfs") && !is_in("modules")
    };
    entries.filter_entry(is_state).flatten()
}
