//! Finds the repositories under some folders, by names alone: no file of a project is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::context::Context;
use crate::base::error::{Error, IoContext, Result, describe_io};
use crate::base::platform::{self, real_path};
use crate::evidence::names;
use crate::outside::git::{Checkout, Repo};

#[derive(Debug, Default)]
pub struct FoundRepos {
    /// One folder for each repository. Linked worktrees and submodules go with their repository.
    pub repos: Vec<PathBuf>,
    /// Folders that could not be searched, each with its reason.
    pub unsearched: Vec<String>,
    /// The folders searched, free of links.
    pub(super) roots: BTreeSet<PathBuf>,
    /// Every work tree and bare repository.
    pub(super) sites: BTreeSet<PathBuf>,
}

/// Every repository under the roots, to any depth.
pub fn repositories(context: &Context, roots: &[PathBuf]) -> Result<FoundRepos> {
    let mut found = FoundRepos {
        roots: roots
            .iter()
            .map(|root| folder(root))
            .collect::<Result<_>>()?,
        ..FoundRepos::default()
    };
    let home = context.env.home().map(|home| real_path(&home));
    let start = |root: &PathBuf| PendingFolder {
        folder: root.clone(),
        is_in_a_project: false,
    };
    let mut level: Vec<_> = found.roots.iter().map(start).collect();
    let mut seen_roots = BTreeSet::new();
    while !level.is_empty() {
        context.cancel.check()?;
        let listings: Vec<_> = level.into_par_iter().map(PendingFolder::list).collect();
        level = Vec::new();
        for listing in listings {
            // One root may lie inside another.
            let folder = &listing.visit.folder;
            if !found.roots.contains(folder) || seen_roots.insert(folder.clone()) {
                found.take(listing, home.as_deref(), &mut level);
            }
        }
        let count = found.sites.len();
        context
            .notices
            .progress(&format!("looking for repositories: {count} so far"));
    }
    found.repos = one_for_each_repository(&found.sites);
    Ok(found)
}

/// Whether a folder is a graveyard although git finds a work tree around it, as it does under a
/// home folder whose dotfiles are tracked: it holds repositories, and is no part of a project.
pub fn is_above_projects(context: &Context, path: Option<&Path>) -> bool {
    let folder = real_path(&context.env.absolute(path.unwrap_or(Path::new(""))));
    let is_no_part = || -> Result<bool> {
        let repo = Repo::requested(&context.env, path, false)?;
        let top = real_path(repo.root());
        let Some(inner) = (folder.strip_prefix(&top).ok()).filter(|_| folder != top) else {
            return Ok(false);
        };
        let is_home = context
            .env
            .home()
            .is_some_and(|home| real_path(&home) == top);
        let entry = |head| repo.entry_at(head, &platform::path_to_git(inner));
        let is_untracked =
            || Ok::<_, Error>(repo.head()?.map(entry).transpose()?.flatten().is_none());
        Ok(!folder.starts_with(real_path(repo.common_dir())) && (is_home || is_untracked()?))
    };
    // Whatever goes wrong here is reported by the record or the graveyard that follows.
    !folder.join(".git").exists()
        && is_no_part().unwrap_or(false)
        && repositories(context, std::slice::from_ref(&folder)).is_ok_and(|it| !it.repos.is_empty())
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

fn folder(root: &Path) -> Result<PathBuf> {
    let next_step = "name a folder that holds repositories, or set SEANCE_ROOT";
    let path = platform::canonicalize(root)
        .cannot("search", root)
        .map_err(|error| error.hint(next_step))?;
    if !path.is_dir() {
        return Err(Error::usage(format!("'{}' is not a folder", root.display())).hint(next_step));
    }
    Ok(path)
}

struct PendingFolder {
    folder: PathBuf,
    is_in_a_project: bool,
}

#[derive(PartialEq, Eq)]
enum FolderKind {
    Folder,
    WorkTree,
    Bare,
}

struct FolderListing {
    visit: PendingFolder,
    kind: FolderKind,
    folders: Vec<PathBuf>,
    failure: Option<io::Error>,
}

impl PendingFolder {
    fn list(self) -> FolderListing {
        let mut listing = FolderListing {
            visit: self,
            kind: FolderKind::Folder,
            folders: Vec::new(),
            failure: None,
        };
        listing.failure = listing.read().err();
        listing
    }
}

impl FolderListing {
    fn read(&mut self) -> io::Result<()> {
        let mut parts_of_a_git_folder = 0;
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
                self.kind = FolderKind::WorkTree;
            } else if is_folder {
                self.folders.push(entry.path());
            }
        }
        if self.kind == FolderKind::Folder && parts_of_a_git_folder == 3 {
            self.kind = FolderKind::Bare;
        }
        Ok(())
    }
}

impl FoundRepos {
    /// Files a listing away, and queues the folders in it.
    fn take(
        &mut self,
        listing: FolderListing,
        home: Option<&Path>,
        queue: &mut Vec<PendingFolder>,
    ) {
        let PendingFolder {
            folder,
            mut is_in_a_project,
        } = listing.visit;
        // Inside a project, a bare repository is a test fixture or the project's own store.
        if listing.kind == FolderKind::WorkTree
            || listing.kind == FolderKind::Bare && !is_in_a_project
        {
            self.sites.insert(folder.clone());
            // A home folder whose dotfiles are tracked is no project.
            is_in_a_project = home != Some(&folder);
        }
        if listing.kind == FolderKind::Bare {
            return;
        }
        if let Some(cause) = listing.failure.as_ref().map(describe_io) {
            self.unsearched
                .push(format!("'{}': {cause}", folder.display()));
        }
        let children = listing.folders.into_iter();
        let children = children.filter(|child| is_worth_entering(child, is_in_a_project));
        queue.extend(children.map(|folder| PendingFolder {
            folder,
            is_in_a_project,
        }));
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

fn one_for_each_repository(sites: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut by_store = BTreeMap::new();
    for path in sites {
        let has_outer = || path.ancestors().skip(1).any(|outer| sites.contains(outer));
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
