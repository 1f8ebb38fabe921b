//! What goes into an archive, and from where. It keeps a name and a few numbers for each file.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};

use super::format::LeftOut;
use super::meter::WORK_OF_A_FILE;
use crate::base::context::Context;
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform::{self, real_path};
use crate::base::redact::is_secret_file;
use crate::base::text::listed;
use crate::jobs::seance::risk::inventory::{self, PathKind, WalkedPath};
use crate::outside::git::Repo;

/// The folder in which a restored project has what lay outside the original.
const BROUGHT_IN: &str = ".seance-outside";

#[derive(Default)]
pub struct ArchivePlan {
    /// A folder comes before what is in it.
    pub items: Vec<PlannedItem>,
    /// The project's own folder, and then whatever is brought in.
    pub folders: Vec<SourceFolder>,
    pub checkouts: Vec<PlannedCheckout>,
    /// Each git folder that has objects, with its name.
    pub stores: Vec<(PathBuf, BString)>,
    pub has_borrowed: bool,
    /// Content that is stored in place of what the disk has.
    pub rewritten: BTreeMap<BString, Vec<u8>>,
    pub worktree_links: BTreeSet<BString>,
    pub left_out: BTreeMap<BString, LeftOut>,
    /// Where a place lay inside another, and is stored apart from it.
    pub moved_out: BTreeSet<BString>,
    pub warnings: Vec<String>,
    links_out: Vec<String>,
}

/// A folder on disk, and its name in the archive.
pub struct SourceFolder {
    pub source: PathBuf,
    pub name: BString,
}

/// A work tree or bare repository that git can open.
pub struct PlannedCheckout {
    pub top: PathBuf,
    pub name: BString,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    /// The other work trees of its repository.
    others: Vec<PathBuf>,
}

#[derive(PartialEq, Eq)]
pub struct PlannedItem {
    /// From the project's top, as git spells paths. The top's own is empty.
    pub name: BString,
    pub place: usize,
    pub kind: ItemKind,
    pub mode: u32,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    /// It moves on any write, even one that puts the size and time back.
    pub changed: (i64, i64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Folder,
    File,
    Link,
}

pub fn join(folder: &[u8], name: &[u8]) -> BString {
    let slash: &[u8] = if folder.is_empty() || name.is_empty() {
        b""
    } else {
        b"/"
    };
    [folder, slash, name].concat().into()
}

/// A name's path under a folder.
pub fn under(folder: &Path, name: &[u8]) -> PathBuf {
    match name {
        [] => folder.to_owned(),
        _ => folder.join(platform::path_from_git(name)),
    }
}

impl ArchivePlan {
    pub fn of(context: &Context, top: &Path) -> Result<Self> {
        let mut plan = Self::default();
        plan.bring(context, top, BString::default())?;
        let mut outside = None;
        while let Some(source) = plan.next_outside() {
            let folder = match &outside {
                Some(folder) => folder,
                None => outside.insert(plan.add_outside_folder()),
            };
            let own = platform::path_to_git(source.file_name().unwrap_or_default().as_ref());
            let own = own.trim_start_with(|it| it == '.');
            let name = plan.unused(join(folder, own));
            plan.bring(context, &source, name)?;
        }
        plan.relink()?;
        if !plan.links_out.is_empty() {
            plan.warnings.push(format!(
                "what these links lead to is outside the project, and not in the archive: {}",
                listed(plan.links_out.iter().map(String::as_str))
            ));
        }
        Ok(plan)
    }

    pub fn files(&self) -> impl Iterator<Item = &PlannedItem> {
        self.items.iter().filter(|it| it.kind != ItemKind::Folder)
    }

    pub fn bytes(&self) -> u64 {
        self.items.iter().map(|it| it.bytes).sum()
    }

    pub fn work(&self) -> u64 {
        self.bytes() + self.items.len() as u64 * WORK_OF_A_FILE
    }

    pub fn secret_files(&self) -> Vec<String> {
        let is_secret =
            |name: &&BString| is_secret_file(name) || name.contains_str("git-crypt/keys/");
        let names = self.files().map(|it| &it.name).filter(is_secret);
        names.map(BString::to_string).collect()
    }

    pub fn source(&self, item: &PlannedItem) -> PathBuf {
        let SourceFolder { source, name } = &self.folders[item.place];
        let rest = &item.name[name.len()..];
        under(source, rest.strip_prefix(b"/").unwrap_or(rest))
    }

    /// The name in the archive of a real path.
    pub fn name_of(&self, path: &Path) -> Option<BString> {
        let inside =
            (self.folders.iter()).filter_map(|it| Some((it, path.strip_prefix(&it.source).ok()?)));
        let (place, rest) = inside.min_by_key(|(_, rest)| rest.as_os_str().len())?;
        Some(join(&place.name, &platform::path_to_git(rest)))
    }

    /// A worktree or a git folder that something in the plan needs, and that is not in it.
    fn next_outside(&self) -> Option<PathBuf> {
        let needs = |it: &'_ PlannedCheckout| {
            [&it.others[..], &[it.common_dir.clone(), it.git_dir.clone()]].concat()
        };
        (self.checkouts.iter().flat_map(needs)).find(|path| self.name_of(path).is_none())
    }

    /// The folder for what is brought in. It ignores itself, so that `git status` stays as it was.
    fn add_outside_folder(&mut self) -> BString {
        let folder = self.unused(BROUGHT_IN.into());
        let ignore = join(&folder, b".gitignore");
        self.rewritten.insert(ignore.clone(), b"*\n".to_vec());
        for (name, kind, mode) in [
            (folder.clone(), ItemKind::Folder, 0o755),
            (ignore, ItemKind::File, 0o644),
        ] {
            self.items.push(PlannedItem {
                name,
                place: 0,
                kind,
                mode,
                bytes: 0,
                modified: self.items.first().and_then(|top| top.modified),
                changed: (0, 0),
            });
        }
        folder
    }

    fn unused(&self, wanted: BString) -> BString {
        let numbered = (2..).map(|number| {
            [&wanted[..], format!("-{number}").as_bytes()]
                .concat()
                .into()
        });
        let mut names = std::iter::once(wanted.clone()).chain(numbered);
        (names.find(|name| self.items.iter().all(|it| it.name != *name))).unwrap_or_default()
    }

    fn bring(&mut self, context: &Context, source: &Path, name: BString) -> Result<()> {
        self.folders.push(SourceFolder {
            source: source.to_owned(),
            name: name.clone(),
        });
        self.everything(context, self.folders.len() - 1, source, name)
    }

    /// A file, or a folder with all that is in it but for what its repositories can rebuild.
    fn everything(
        &mut self,
        context: &Context,
        place: usize,
        path: &Path,
        name: BString,
    ) -> Result<()> {
        context.cancel.check()?;
        if (self.folders.iter().enumerate()).any(|(at, it)| at != place && it.source == path) {
            self.moved_out.insert(name);
            return Ok(());
        }
        let found = path.symlink_metadata().cannot("read", path)?;
        self.add(place, name.clone(), &found);
        if !found.is_dir() {
            return Ok(());
        }
        let mut entries = inventory::list(path).cannot("read", path)?;
        let is_store = inventory::is_git_folder(&entries);
        if is_store {
            self.stores.push((path.to_owned(), name.clone()));
        }
        let is_top = path.join(".git").exists() || is_store && name.is_empty();
        let tracked = is_top.then(|| self.open(context, path, &name)).flatten();
        let files = tracked.map(|tracked| {
            let (own, files) = entries.drain(..).partition(|it| it.file_name() == ".git");
            entries = own;
            (tracked, files)
        });
        for entry in entries {
            let (path, own) = (entry.path(), entry.file_name());
            let name = join(&name, &platform::path_to_git(own.as_ref()));
            // Tools such as `repo` make a git folder out of links to a shared one.
            let real = ((is_store || own == ".git") && path.is_symlink()).then(|| real_path(&path));
            match real.filter(|real| self.name_of(real).is_none()) {
                Some(real) => self.bring(context, &real, name)?,
                None => self.everything(context, place, &path, name)?,
            }
        }
        files.map_or(Ok(()), |((repo, tracked), files)| {
            self.work_tree(context, place, &name, &repo, &tracked, files)
        })
    }

    /// Notes a checkout, and gives its tracked paths. Without them nothing can be left out.
    fn open(
        &mut self,
        context: &Context,
        top: &Path,
        name: &BString,
    ) -> Option<(Repo, Vec<BString>)> {
        let mut read = || -> Result<_> {
            let repo = Repo::open(&context.env, top)?;
            if let Some(other) = repo.work_tree().filter(|it| real_path(it) != top) {
                let (top, other) = (top.display(), other.display());
                let warning = format!("'{top}' is only copied, without its work tree '{other}'");
                self.warnings.push(warning);
                return Ok(None);
            }
            let others = repo.other_worktrees()?.into_iter().map(|it| it.path);
            let (others, lost): (Vec<_>, Vec<_>) = others.partition(|it| it.join(".git").exists());
            for path in lost {
                let (top, path) = (top.display(), path.display());
                let warning = format!(
                    "'{top}' has a worktree that is no longer at '{path}'; \
                    unless it was moved into the project, its files are not in the archive"
                );
                self.warnings.push(warning);
            }
            if repo.is_partial() {
                let top = top.display();
                let warning = format!("'{top}' is a partial clone, and still needs its remote");
                self.warnings.push(warning);
            }
            self.checkouts.push(PlannedCheckout {
                top: top.to_owned(),
                name: name.clone(),
                git_dir: real_path(repo.git_dir()),
                common_dir: real_path(repo.common_dir()),
                others,
            });
            let tracked = repo.work_tree().map(|_| repo.tracked_paths()).transpose()?;
            Ok(tracked.map(|tracked| (repo, tracked)))
        };
        read().unwrap_or_else(|error| {
            self.checkouts.retain(|it| it.top != top);
            let top = top.display();
            let warning = format!("git cannot read '{top}', so it is only copied: {error}");
            self.warnings.push(warning);
            None
        })
    }

    fn work_tree(
        &mut self,
        context: &Context,
        place: usize,
        top: &[u8],
        repo: &Repo,
        tracked: &[BString],
        entries: Vec<DirEntry>,
    ) -> Result<()> {
        // The regenerable folder that the walk is in, and the parts of it that hold something kept.
        let (mut made, mut kept) = (BString::default(), HashSet::new());
        let mut visit = |WalkedPath { entry, name, kind }: WalkedPath<'_>| {
            context.cancel.check()?;
            let name = join(top, name);
            let found = || {
                entry
                    .metadata()
                    .map_err(|cause| Error::io("read", &entry.path(), &cause))
            };
            let rest = name.strip_prefix(&made[..]).filter(|_| !made.is_empty());
            if matches!(kind, PathKind::Untracked | PathKind::Repository)
                && rest.is_some_and(|it| it.starts_with(b"/"))
            {
                let ends = name.find_iter("/").filter(|&end| end >= made.len());
                for end in ends.filter(|&end| kept.insert(name[..end].to_vec())) {
                    let path = entry.path();
                    let above = path.ancestors().nth(name[end..].find_iter("/").count());
                    let above = above.unwrap_or(&path);
                    let found = above.metadata().cannot("read", above)?;
                    self.add(place, name[..end].into(), &found);
                }
            }
            match kind {
                PathKind::Unreadable(cause) => {
                    return Err(Error::io("read", &entry.path(), &cause));
                }
                PathKind::Folder | PathKind::Tracked | PathKind::Untracked => {
                    let found = found()?;
                    if found.is_symlink() && self.name_of(&real_path(&entry.path())).is_none() {
                        self.links_out.push(name.to_string());
                    }
                    self.add(place, name, &found);
                }
                PathKind::Regenerable => {
                    self.leave_out(name.clone(), &found()?, "regenerable");
                    made = name;
                }
                PathKind::InRegenerable => {
                    if let Some(folder) = self.left_out.get_mut(&made) {
                        folder.bytes += inventory::length(entry);
                    }
                }
                PathKind::Repository => self.everything(context, place, &entry.path(), name)?,
            }
            Ok(true)
        };
        let is_ignored = |folder: &[u8]| repo.has_untracked_in(folder).is_ok_and(|it| !it);
        inventory::walk(entries, tracked, |path| path, &is_ignored, &mut visit)
    }

    pub fn add(&mut self, place: usize, name: BString, found: &Metadata) {
        let kind = match found.file_type() {
            kind if kind.is_dir() => ItemKind::Folder,
            kind if kind.is_file() => ItemKind::File,
            kind if kind.is_symlink() => ItemKind::Link,
            _ => return self.leave_out(name, found, "not a file"),
        };
        self.items.push(PlannedItem {
            name,
            place,
            kind,
            mode: platform::mode(found),
            bytes: if found.is_file() { found.len() } else { 0 },
            modified: found.modified().ok(),
            changed: platform::change_time(found),
        });
    }

    fn leave_out(&mut self, name: BString, found: &Metadata, reason: &str) {
        let left = LeftOut {
            path: format!("{name}{}", if found.is_dir() { "/" } else { "" }),
            bytes: if found.is_file() { found.len() } else { 0 },
            reason: reason.to_owned(),
        };
        self.left_out.insert(name, left);
    }
}
