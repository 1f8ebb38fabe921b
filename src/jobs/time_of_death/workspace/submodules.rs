//! Checks out submodules from the source's own stores, as disposable clones of their own.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::lfs;
use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::platform::{self, path_from_git};
use crate::outside::git::{DisposableClone, Gitlink, Oid, Repo};

/// A repository and its clone, with the paths in it that cleaning leaves alone.
pub struct Place<'a> {
    pub context: &'a Context,
    pub source: &'a Repo,
    pub clone: &'a DisposableClone,
    pub spared: &'a [PathBuf],
}

#[derive(Default)]
pub struct Submodules(BTreeMap<PathBuf, Submodule>);

struct Submodule {
    name: Option<bstr::BString>,
    source: Repo,
    clone: DisposableClone,
    nested: Submodules,
}

/// What the source could not supply.
#[derive(Default)]
pub struct Gaps {
    /// It makes the commit untestable.
    pub obstacle: Option<String>,
    /// The user's own checkout lacks these too, so the check may well do without.
    pub warnings: Vec<String>,
}

impl Submodules {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Call it once `commit` is checked out.
    pub fn update(
        &mut self,
        place: &Place,
        commit: Oid,
        clean: bool,
        gaps: &mut Gaps,
    ) -> Result<()> {
        let links = place.clone.gitlinks()?;
        let count = self.0.len();
        for (path, submodule) in std::mem::take(&mut self.0) {
            let is_same =
                |link: &Gitlink| path_from_git(&link.path) == path && link.name == submodule.name;
            let root = submodule.clone.root();
            if links.iter().any(is_same) && root.join(".git").is_dir() {
                self.0.insert(path, submodule);
            } else {
                platform::remove_tree(root).cannot("remove", root)?;
            }
        }
        if self.0.len() < count {
            // Ordinary files may have taken a submodule's place.
            place.clone.check_out(place.source, commit)?;
        }
        for link in links {
            let path = path_from_git(&link.path);
            if !self.0.contains_key(&path) {
                let Some(source) = find_store(place, &link) else {
                    gaps.warnings.push(format!(
                        "the submodule '{}' stays empty, as it was never initialised here",
                        link.path
                    ));
                    continue;
                };
                let clone = DisposableClone::create(&source, &place.clone.root().join(&path))?;
                let (name, nested) = (link.name.clone(), Self::default());
                let submodule = Submodule {
                    name,
                    source,
                    clone,
                    nested,
                };
                self.0.insert(path.clone(), submodule);
            }
            if let Some(submodule) = self.0.get_mut(&path) {
                let spared = place
                    .spared
                    .iter()
                    .filter_map(|p| p.strip_prefix(&path).ok());
                let spared: Vec<PathBuf> = spared.map(Path::to_owned).collect();
                submodule.check_out(place.context, &link, &spared, clean, gaps)?;
            }
        }
        Ok(())
    }

    /// Fills in the LFS files among `paths`, each from the store of the repository that tracks it.
    /// Returns whether one is missing.
    pub fn fill_in_lfs(&self, source: &Repo, root: &Path, paths: &[&Path]) -> Result<bool> {
        let is_own = |path: &&Path| !self.0.keys().any(|folder| path.starts_with(folder));
        let mut lacks_one = lfs::fill_in(source, root, paths.iter().copied().filter(is_own))?;
        for (folder, submodule) in &self.0 {
            let inside = paths.iter().filter_map(|p| p.strip_prefix(folder).ok());
            let (source, root) = (&submodule.source, submodule.clone.root());
            lacks_one |= submodule
                .nested
                .fill_in_lfs(source, root, &inside.collect::<Vec<_>>())?;
        }
        Ok(lacks_one)
    }
}

impl Submodule {
    fn check_out(
        &mut self,
        context: &Context,
        link: &Gitlink,
        spared: &[PathBuf],
        clean: bool,
        gaps: &mut Gaps,
    ) -> Result<()> {
        let (source, clone) = (&self.source, &self.clone);
        if source.commit(link.commit).is_err() {
            let (path, commit) = (&link.path, link.commit.short());
            gaps.obstacle = Some(format!(
                "the submodule '{path}' lacks commit {commit}; 'git -C {path} fetch' may get it"
            ));
            return Ok(());
        }
        clone.check_out(source, link.commit)?;
        clone.clean(clean, spared.iter().map(PathBuf::as_path))?;
        let place = Place {
            context,
            source,
            clone,
            spared,
        };
        self.nested.update(&place, link.commit, clean, gaps)
    }
}

/// Under `.git/modules`, where it stays after the submodule is removed; else in the work tree.
fn find_store(place: &Place, link: &Gitlink) -> Option<Repo> {
    let source = place.source;
    let name = path_from_git(link.name.as_ref().unwrap_or(&link.path));
    // The name comes from a file in the history.
    if !name
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
    {
        return None;
    }
    let stores = [source.git_dir(), source.common_dir()].map(|dir| dir.join("modules").join(&name));
    let env = &place.context.env;
    let mut stores = stores.iter().filter(|store| store.join("objects").is_dir());
    stores
        .find_map(|store| Repo::open_store(env, store).ok())
        .or_else(|| {
            let checkout = source.work_tree()?.join(path_from_git(&link.path));
            checkout
                .join(".git")
                .exists()
                .then(|| Repo::open(env, &checkout).ok())?
        })
}
