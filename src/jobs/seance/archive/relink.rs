//! Makes a plan stand alone: borrowed objects become its own, and the paths that git has written
//! down lead to the copy, wherever that is unpacked, and never back to the original.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::plan::{ArchivePlan, SourceFolder, join};
use crate::base::error::{IoContext, Result};
use crate::base::platform::{self, real_path};
use crate::jobs::seance::risk::inventory::list;
use crate::outside::git;

impl ArchivePlan {
    pub fn relink(&mut self) -> Result<()> {
        for at in 0..self.checkouts.len() {
            self.redirect(at)?;
        }
        for (store, name) in self.stores.clone() {
            self.own_the_borrowed(&store.join("objects"), &join(&name, b"objects"))?;
        }
        self.warnings.sort();
        self.warnings.dedup();
        Ok(())
    }

    fn redirect(&mut self, at: usize) -> Result<()> {
        let checkout = &self.checkouts[at];
        let names = (self.name_of(&checkout.git_dir)).zip(self.name_of(&checkout.common_dir));
        let Some((git_dir, common_dir)) = names else {
            return Ok(());
        };
        let (top, marker) = (&checkout.name, join(&checkout.name, b".git"));
        let line = |start: &str, from: &[u8], to: &[u8]| {
            [start.as_bytes(), &relative(from, to), b"\n"].concat()
        };
        if checkout.top.join(".git").is_file() {
            (self.rewritten).insert(marker.clone(), line("gitdir: ", top, &git_dir));
        }
        if git_dir != common_dir {
            let link = join(&git_dir, b"gitdir");
            (self.rewritten).insert(
                join(&git_dir, b"commondir"),
                line("", &git_dir, &common_dir),
            );
            (self.rewritten).insert(link.clone(), line("", &git_dir, &marker));
            self.worktree_links.insert(link);
        }
        for file in ["config", "config.worktree"] {
            let config = checkout.git_dir.join(file);
            let Some(written) = git::configured_work_tree(&config) else {
                continue;
            };
            let wanted = relative(&git_dir, top);
            let is_ours = real_path(&checkout.git_dir.join(&written)) == checkout.top;
            if is_ours && platform::path_to_git(&written) != wanted {
                let content = git::with_work_tree(&config, &wanted)?;
                (self.rewritten).insert(join(&git_dir, file.as_bytes()), content);
            }
        }
        Ok(())
    }

    /// Objects and packs are named by their content, so those of several folders can share one.
    fn own_the_borrowed(&mut self, objects: &Path, name: &BString) -> Result<()> {
        let lenders = git::lenders(objects)?;
        if let Some(gone) = lenders.iter().find(|lender| !lender.is_dir()) {
            let (objects, gone) = (objects.display(), gone.display());
            (self.warnings).push(format!("'{objects}' borrows from '{gone}', which is gone"));
        }
        let lenders: Vec<_> = lenders.into_iter().filter(|it| it.is_dir()).collect();
        if lenders.is_empty() {
            return Ok(());
        }
        self.has_borrowed = true;
        let alternates = join(name, b"info/alternates");
        self.items.retain(|it| it.name != alternates);
        let own = self.items.iter().filter(|it| it.name.starts_with(name));
        let mut taken: HashSet<_> = own.map(|it| it.name.clone()).collect();
        for source in lenders {
            let place = self.folders.len();
            for folder in list(&source).cannot("read", &source)? {
                let (path, own) = (folder.path(), folder.file_name());
                if own != "pack" && own.len() != 2 || !path.is_dir() {
                    continue;
                }
                let files = list(&path)
                    .cannot("read", &path)?
                    .into_iter()
                    .map(|it| it.path());
                let is_wanted = |file: &Path| match file.extension() {
                    Some(end) => ["pack", "idx", "rev", "promisor", "mtimes"]
                        .iter()
                        .any(|it| end == *it),
                    None => own != "pack",
                };
                let files: Vec<_> = files.filter(|it| is_wanted(it)).collect();
                for path in [path].into_iter().chain(files) {
                    let rest = path.strip_prefix(&source).unwrap_or(&path);
                    let name = join(name, &platform::path_to_git(rest));
                    if taken.insert(name.clone()) {
                        self.add(place, name, &fs::metadata(&path).cannot("read", &path)?);
                    }
                }
            }
            let name = name.clone();
            self.folders.push(SourceFolder { source, name });
        }
        Ok(())
    }
}

/// The way from a folder in the archive to anything else in it.
fn relative(from: &[u8], to: &[u8]) -> Vec<u8> {
    fn parts(name: &[u8]) -> Vec<&[u8]> {
        name.split_str("/").filter(|it| !it.is_empty()).collect()
    }
    let (from, to) = (parts(from), parts(to));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = from[shared..].iter().map(|_| &b".."[..]);
    let way = bstr::join("/", up.chain(to[shared..].iter().copied()));
    if way.is_empty() { b".".to_vec() } else { way }
}
