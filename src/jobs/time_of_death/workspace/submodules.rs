//! Checks out submodules from the source's own stores, as disposable clones of their own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::lfs;
use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::platform::{self, path_from_git};
use crate::outside::git::{CloneState, DisposableClone, Gitlink, Oid, Repo};

/// A repository and its clone, with the paths in it that cleaning leaves alone.
pub struct RepoAndClone<'a> {
    pub context: &'a Context,
    pub source: &'a Repo,
    pub clone: &'a DisposableClone,
    pub spared: &'a [PathBuf],
    /// Submodules to put at these commits, whatever the checkout records for them.
    pub pins: &'a [(PathBuf, Oid)],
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
    /// The check or `--setup` may fetch these. If neither does, the commit is untestable.
    pub lacking: Vec<Lacking>,
    /// Those that the user's own checkout lacks too, so that the check may well do without.
    pub empty: Vec<(PathBuf, Oid)>,
}

/// A submodule whose store does not have the commit that is wanted.
pub struct Lacking {
    pub folder: PathBuf,
    pub commit: Oid,
    pub complaint: String,
}

impl Submodules {
    /// The source and the clone of the submodule at this path, however deeply it is nested.
    pub fn at(&self, path: &Path) -> Option<(&Repo, &DisposableClone)> {
        let (folder, submodule) = self.0.iter().find(|(folder, _)| path.starts_with(folder))?;
        match path.strip_prefix(folder).ok()? {
            rest if rest.as_os_str().is_empty() => Some((&submodule.source, &submodule.clone)),
            rest => submodule.nested.at(rest),
        }
    }

    pub fn states(&self) -> Result<Vec<CloneState>> {
        let mut states = Vec::new();
        for submodule in self.0.values() {
            states.push(submodule.clone.state()?);
            states.extend(submodule.nested.states()?);
        }
        Ok(states)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Call it once `commit` is checked out.
    pub fn update(
        &mut self,
        place: &RepoAndClone,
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
            self.check_out(place, &link, clean, gaps)?;
        }
        Ok(())
    }

    fn check_out(
        &mut self,
        place: &RepoAndClone,
        link: &Gitlink,
        clean: bool,
        gaps: &mut Gaps,
    ) -> Result<()> {
        let path = path_from_git(&link.path);
        let folder = place.clone.root().join(&path);
        let pin = place.pins.iter().find(|pin| pin.0 == path).map(|pin| pin.1);
        let commit = pin.unwrap_or(link.commit);
        let known = self.0.remove(&path);
        let was_cloned = known.is_some();
        let (source, known) = match known {
            Some(known) => (Some(known.source), Some((known.clone, known.nested))),
            None => (find_store(place, link), None),
        };
        let Some(source) = source else {
            gaps.empty.push((folder, commit));
            return Ok(());
        };
        let make_empty = || {
            platform::remove_tree(&folder)
                .and_then(|()| fs::create_dir_all(&folder))
                .cannot("empty", &folder)
        };
        // A pinned commit may exist only in the clone.
        if pin.is_none() && source.commit(commit).is_err() {
            let store = source.git_dir().to_string_lossy();
            let complaint = format!(
                "the submodule '{}' lacks commit {}; 'git --git-dir={} --work-tree=. fetch' may get it",
                link.path,
                commit.short(),
                shell_words::quote(&store)
            );
            let emptied = if was_cloned { make_empty() } else { Ok(()) };
            gaps.lacking.push(Lacking {
                folder,
                commit,
                complaint,
            });
            return emptied;
        }
        let (clone, mut nested) = match known {
            Some(known) => known,
            None => make_empty()
                .and_then(|()| Ok((DisposableClone::create(&source, &folder)?, Self::default())))?,
        };
        let inside = |whole: &PathBuf| whole.strip_prefix(&path).ok().map(Path::to_owned);
        let spared = Vec::from_iter(place.spared.iter().filter_map(inside));
        let pins = Vec::from_iter(
            place
                .pins
                .iter()
                .filter_map(|(at, commit)| Some((inside(at)?, *commit))),
        );
        clone.check_out(&source, commit)?;
        clone.clean(clean, spared.iter().map(PathBuf::as_path))?;
        let place = RepoAndClone {
            context: place.context,
            source: &source,
            clone: &clone,
            spared: &spared,
            pins: &pins,
        };
        nested.update(&place, commit, clean, gaps)?;
        let name = link.name.clone();
        self.0.insert(
            path,
            Submodule {
                name,
                source,
                clone,
                nested,
            },
        );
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

/// Under `.git/modules`, where it stays after the submodule is removed; else in the work tree.
fn find_store(place: &RepoAndClone, link: &Gitlink) -> Option<Repo> {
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
