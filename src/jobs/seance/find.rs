//! Finds the repositories under some folders, by names alone: no file of a project is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::context::Context;
use crate::base::error::{Error, IoContext, Result, describe_io};
use crate::evidence::names;
use crate::outside::git::Checkout;

#[derive(Debug, Default)]
pub struct FoundRepos {
    /// One folder for each repository. Linked worktrees and submodules go with their repository.
    pub repos: Vec<PathBuf>,
    /// Folders that could not be searched, each with its reason.
    pub unsearched: Vec<String>,
    pub(super) unlisted: BTreeMap<PathBuf, UnlistedFiles>,
}

/// What lies in one work tree that `git status` would not mention.
#[derive(Debug, Default, Clone)]
pub(super) struct UnlistedFiles {
    /// Repositories directly inside it, relative to its top.
    pub nested: Vec<String>,
    /// Files that would be missed, were they ignored; relative to its top.
    pub precious: Vec<String>,
    pub unsearched: Vec<String>,
}

/// Every repository under the roots, to any depth.
pub fn repositories(context: &Context, roots: &[PathBuf]) -> Result<FoundRepos> {
    let mut level = Vec::new();
    for root in roots
        .iter()
        .map(|root| folder(root))
        .collect::<Result<BTreeSet<_>>>()?
    {
        level.push(Visit {
            folder: root,
            inside: None,
        });
    }
    let mut found = FoundRepos::default();
    let mut seen_roots = BTreeSet::new();
    let roots: BTreeSet<_> = level.iter().map(|visit| visit.folder.clone()).collect();
    while !level.is_empty() {
        context.cancel.check()?;
        let listings: Vec<_> = level.into_par_iter().map(Visit::list).collect();
        level = Vec::new();
        for listing in listings {
            // One root may lie inside another.
            let again = roots.contains(&listing.visit.folder)
                && !seen_roots.insert(listing.visit.folder.clone());
            found.take(listing, again, &mut level);
        }
        let count = found.unlisted.len();
        context
            .notices
            .progress(&format!("looking for repositories: {count} so far"));
    }
    found.repos = one_for_each_repository(&found.unlisted);
    Ok(found)
}

/// The repositories directly inside a folder.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .filter(|path| path.join(".git").is_dir())
        .collect()
}

/// The unlisted files of one work tree, without going into the repositories inside it.
pub(super) fn unlisted_files(top: &Path) -> UnlistedFiles {
    let mut found = FoundRepos::default();
    let mut pending = vec![Visit {
        folder: top.to_owned(),
        inside: None,
    }];
    while let Some(visit) = pending.pop() {
        let listing = visit.list();
        let is_other = listing.kind != Kind::Folder && listing.visit.folder != top;
        found.take(listing, is_other, &mut pending);
    }
    found.unlisted.remove(top).unwrap_or_default()
}

fn folder(root: &Path) -> Result<PathBuf> {
    let next_step = "name a folder that holds repositories, or set SEANCE_ROOT";
    let path = fs::canonicalize(root)
        .cannot("search", root)
        .map_err(|error| error.hint(next_step))?;
    if !path.is_dir() {
        return Err(Error::usage(format!("'{}' is not a folder", root.display())).hint(next_step));
    }
    Ok(path)
}

struct Visit {
    folder: PathBuf,
    /// The top of the work tree that holds the folder.
    inside: Option<PathBuf>,
}

#[derive(PartialEq, Eq)]
enum Kind {
    Folder,
    WorkTree,
    Bare,
}

struct Listing {
    visit: Visit,
    kind: Kind,
    folders: Vec<PathBuf>,
    precious: Vec<PathBuf>,
    failure: Option<io::Error>,
}

impl Visit {
    fn list(self) -> Listing {
        let mut listing = Listing {
            visit: self,
            kind: Kind::Folder,
            folders: Vec::new(),
            precious: Vec::new(),
            failure: None,
        };
        listing.failure = listing.read().err();
        listing
    }
}

impl Listing {
    fn read(&mut self) -> io::Result<()> {
        let mut parts_of_a_git_folder = 0;
        let holds_secrets = self.visit.folder.ends_with("secrets");
        for entry in fs::read_dir(&self.visit.folder)? {
            let entry = entry?;
            let (name, is_folder) = (entry.file_name(), entry.file_type()?.is_dir());
            let name = name.to_string_lossy();
            if matches!(
                (&*name, is_folder),
                ("HEAD", false) | ("objects" | "refs", true)
            ) {
                parts_of_a_git_folder += 1;
            }
            if name == ".git" {
                self.kind = Kind::WorkTree;
            } else if is_folder {
                self.folders.push(entry.path());
            } else if holds_secrets || names::is_precious(&name) {
                self.precious.push(entry.path());
            }
        }
        if self.kind == Kind::Folder && parts_of_a_git_folder == 3 {
            self.kind = Kind::Bare;
        }
        Ok(())
    }
}

impl FoundRepos {
    /// Files a listing away and, unless told to `stop`, queues the folders in it.
    fn take(&mut self, listing: Listing, stop: bool, queue: &mut Vec<Visit>) {
        let Visit { folder, mut inside } = listing.visit;
        if listing.kind != Kind::Folder {
            if let Some((top, outer)) = self.unlisted_in(inside.as_deref()) {
                outer.nested.push(relative(top, &folder));
            }
            // Inside a project, a bare repository is a test fixture or the project's own store.
            if listing.kind == Kind::WorkTree || inside.is_none() {
                self.unlisted.entry(folder.clone()).or_default();
            }
            inside = Some(folder.clone());
        }
        if stop || listing.kind == Kind::Bare {
            return;
        }
        let failure = listing.failure.as_ref().map(describe_io);
        if let Some(cause) = &failure {
            self.unsearched
                .push(format!("'{}': {cause}", folder.display()));
        }
        if let Some((top, unlisted)) = self.unlisted_in(inside.as_deref()) {
            let precious = listing.precious.iter().map(|path| relative(top, path));
            unlisted.precious.extend(precious);
            let failure = failure.map(|cause| format!("'{}': {cause}", relative(top, &folder)));
            unlisted.unsearched.extend(failure);
        }
        for child in listing.folders {
            if is_worth_entering(&child, inside.is_some()) {
                queue.push(Visit {
                    folder: child,
                    inside: inside.clone(),
                });
            }
        }
    }

    fn unlisted_in<'a>(&mut self, top: Option<&'a Path>) -> Option<(&'a Path, &mut UnlistedFiles)> {
        Some((top?, self.unlisted.get_mut(top?)?))
    }
}

fn is_worth_entering(folder: &Path, in_a_project: bool) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_skipped = if in_a_project {
        names::is_replaceable_folder(&name)
    } else {
        names::is_dependency_folder(&name)
    };
    // A project may itself be called "vendor" or "build".
    !is_skipped || folder.join(".git").exists()
}

/// With `/` between its parts, as git writes paths.
fn relative(top: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(top).unwrap_or(path).iter();
    let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

fn one_for_each_repository(sites: &BTreeMap<PathBuf, UnlistedFiles>) -> Vec<PathBuf> {
    let mut by_store = BTreeMap::new();
    for path in sites.keys() {
        let has_outer = || {
            path.ancestors()
                .skip(1)
                .any(|outer| sites.contains_key(outer))
        };
        match Checkout::at(path) {
            Checkout::Submodule { .. } if has_outer() => {}
            // A linked worktree stands for its repository only when that was not found.
            Checkout::Linked { store } => {
                by_store.entry(store).or_insert(path);
            }
            Checkout::Main { store } | Checkout::Submodule { store } => {
                by_store.insert(store, path);
            }
        }
    }
    by_store.into_values().cloned().collect()
}
