//! A disposable clone in which the check runs. It is no sandbox: the check can do whatever its
//! user can.

mod attended;
mod capture;
mod copy;
#[cfg(test)]
mod git_tests;
mod launch;
mod lfs;
pub mod manifests;
mod process;
mod scratch;
mod submodules;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::manual::Sitting;
use super::measure::Measure;
use super::receipt::{Ending, Execution, PlannedRun};
use super::recipe::Recipe;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::outside::git::{CloneState, DisposableClone, Oid, Repo};
pub use capture::{expectation, without_colour};
pub use copy::{copy_tree, is_editable_link, tidy};
pub use launch::is_script;
pub use process::TimeLimit;
use process::{Purpose, Supervisor};
pub use scratch::{Scratch, clear_abandoned};
use submodules::{Gaps, Submodules};

/// Where build tools cache their output inside a dependency folder.
const CACHES_AMONG_DEPENDENCIES: [&str; 3] = [".cache", ".vite", ".vitest"];
const LFS_WARNING: &str =
    "some LFS files stay pointers, as they were never downloaded; 'git lfs fetch --all' gets them";

/// For a search inside a submodule: a run's commit is the submodule's, and the check still runs in
/// the repository around it.
#[derive(Debug, Clone)]
pub struct Superproject {
    /// Of the outermost repository.
    pub commit: Oid,
    /// The submodules between that and this one, from its top.
    pub pins: Vec<(PathBuf, Oid)>,
    pub submodule: PathBuf,
}

pub struct Workspace<'a> {
    pub surroundings: Option<Superproject>,
    pub sitting: Option<Arc<Sitting>>,
    context: &'a Context,
    source: &'a Repo,
    recipe: Recipe,
    snapshots: PathBuf,
    supervisor: Supervisor,
    clone: DisposableClone,
    submodules: Submodules,
    /// What `--setup` made, and a hash of the manifests that it made it from.
    installed: Vec<PathBuf>,
    installed_for: Option<String>,
    /// Every path there was when the last checkout ended; `None` if it cannot be relied on.
    pristine: Option<BTreeSet<PathBuf>>,
    /// Ignored files of an earlier run are still there.
    is_warm: bool,
    /// The commits that have had a warm-up here.
    warmed_up: BTreeSet<Oid>,
    /// Some check has left files in the tree, which cleaning takes from the next.
    has_built: bool,
    warned: BTreeSet<String>,
    /// Last, so that it is removed after everything that uses it.
    scratch: Scratch,
}

impl<'a> Workspace<'a> {
    /// Makes the clone, and copies the dependency folders into it.
    pub fn new(
        context: &'a Context,
        source: &'a Repo,
        recipe: Recipe,
        snapshots: &Path,
    ) -> Result<Self> {
        let scratch = Scratch::new(&context.env)?;
        // Some builds depend on the folder's name.
        let name = Some(source.name()).filter(|name| !name.is_empty());
        let root = scratch.path().join(name.as_deref().unwrap_or("clone"));
        let clone = DisposableClone::create(source, &root)?;
        if let Some(work_tree) = source.work_tree() {
            for folder in &recipe.dependencies {
                context.notices.progress(&format!("copying {folder}"));
                copy::copy_dependencies(work_tree, &root, Path::new(folder), &context.cancel)?;
            }
        }
        Ok(Self {
            context,
            source,
            surroundings: None,
            sitting: None,
            supervisor: Supervisor::new(context, &recipe, &root)?,
            recipe,
            snapshots: snapshots.to_owned(),
            clone,
            submodules: Submodules::default(),
            installed: Vec::new(),
            installed_for: None,
            pristine: Some(BTreeSet::new()),
            is_warm: false,
            warmed_up: BTreeSet::new(),
            has_built: false,
            warned: BTreeSet::new(),
            scratch,
        })
    }

    /// Runs the check on a commit. A check that fails is a result; an error is trouble of our own.
    pub fn run(&mut self, planned: &PlannedRun, limit: &TimeLimit) -> Result<Execution> {
        let gaps = self.prepare(planned)?;
        if let Some(setup) = self.recipe.setup.clone() {
            let mut wanted = manifests::fingerprint(self.clone.root(), &self.listing())?;
            // Submodules that only --setup can fetch are dependencies like any other.
            let unfetched = gaps.empty.iter().map(|gap| gap.1);
            wanted.extend(
                unfetched
                    .chain(gaps.lacking.iter().map(|gap| gap.commit))
                    .map(|id| id.to_string()),
            );
            if planned.set_up_again || self.installed_for.as_ref() != Some(&wanted) {
                let afresh = PlannedRun {
                    clean: true,
                    ..*planned
                };
                if let Some(failure) = self.install(&setup, &afresh, limit)? {
                    return Ok(failure);
                }
                self.installed_for = Some(wanted);
            }
        }
        let mut states = vec![self.clone.state()?];
        states.extend(self.submodules.states()?);
        let ran = self.check(planned, limit);
        states.iter().try_for_each(CloneState::restore)?;
        let execution = Execution {
            clean: !self.is_warm,
            ..ran?
        };
        self.refuse_if_disk_is_full(&execution)?;

        let env = &self.context.env;
        let is_at = |folder: &Path, commit| {
            folder.join(".git").exists()
                && Repo::open(env, folder).and_then(|repo| repo.head()).ok() == Some(Some(commit))
        };
        if let Some(gap) = gaps
            .lacking
            .iter()
            .find(|gap| !is_at(&gap.folder, gap.commit))
        {
            return Ok(self.supervisor.not_started(&gap.complaint));
        }
        for (folder, _) in gaps.empty.iter().filter(|gap| !is_at(&gap.0, gap.1)) {
            let path = folder
                .strip_prefix(self.clone.root())
                .unwrap_or(folder)
                .display();
            self.warn_once(format!(
                "the submodule '{path}' stays empty, as it was never initialised here"
            ));
        }
        Ok(execution)
    }

    fn check(&mut self, planned: &PlannedRun, limit: &TimeLimit) -> Result<Execution> {
        let folder = self.clone.root().join(&self.recipe.folder);
        if let Some(sitting) = self.sitting.clone() {
            sitting.show(&tidy(&folder));
            let has_command = !self.recipe.command.is_empty() || self.recipe.script.is_some();
            let warn = |obstacle: &String| self.context.notices.warning(obstacle);
            let command = has_command.then(|| launch::check(self, &folder).inspect_err(warn).ok());
            return self.supervisor.attend(command.flatten(), &sitting);
        }
        let run = |this: &mut Self| match launch::check(this, &folder) {
            Ok(command) => this.supervisor.run(command, Purpose::Check, limit),
            Err(obstacle) => Ok(this.supervisor.not_started(&obstacle)),
        };
        // A first run builds and fills caches. Those in the tree serve only until the next checkout.
        let is_cold = self.warmed_up.insert(planned.commit)
            || self.has_built
            || self.spared().next().is_some();
        if is_cold && matches!(self.recipe.measure, Some(Measure::Time | Measure::Memory)) {
            let warm_up = run(self)?;
            if warm_up.exit_code != Some(0) {
                return Ok(warm_up);
            }
            let pristine = self.pristine.as_ref();
            self.has_built |= pristine.is_none_or(|pristine| !self.listing().is_subset(pristine));
        }
        run(self)
    }

    fn warn_once(&mut self, warning: String) {
        if !self.warned.contains(&warning) {
            self.context.notices.warning(&warning);
            self.warned.insert(warning);
        }
    }

    /// False once a check has deleted the clone's repository, as packaging scripts do.
    pub fn is_intact(&self) -> bool {
        self.clone.root().join(".git/objects").is_dir()
    }

    /// For making commits that exist only here, which a run may then name.
    pub fn repository(&mut self) -> Result<&DisposableClone> {
        if self.surroundings.is_none() {
            return Ok(&self.clone);
        }
        let gone = || {
            Error::new(
                ErrorKind::NotFound,
                "the submodule's commits are no longer there",
            )
        };
        self.submodule()?.map(|(_, clone)| clone).ok_or_else(gone)
    }

    /// The source and the clone of the submodule that is searched, if the user has its commits.
    pub fn submodule(&mut self) -> Result<Option<(&Repo, &DisposableClone)>> {
        let Some(around) = self.surroundings.clone() else {
            return Ok(None);
        };
        if self.submodules.at(&around.submodule).is_none() {
            self.reset(around.commit, &around.pins, true)?;
        }
        Ok(self.submodules.at(&around.submodule))
    }

    /// Puts everything in place for a run, and returns what could not be.
    fn prepare(&mut self, planned: &PlannedRun) -> Result<Gaps> {
        let (commit, pins) = match self.surroundings.clone() {
            Some(around) => (
                around.commit,
                [around.pins, vec![(around.submodule, planned.commit)]].concat(),
            ),
            None => (planned.commit, Vec::new()),
        };
        let gaps = self.reset(commit, &pins, planned.clean)?;
        let root = self.clone.root();
        for carried in &self.recipe.carried {
            copy::replace(&carried.snapshot(&self.snapshots), root, &carried.path)?;
        }
        if let Some(script) = &self.recipe.script {
            let snapshot = script.snapshot(&self.snapshots);
            let (top, path) = match &script.path {
                Some(path) => (root, path.clone()),
                None => (self.scratch.path(), launch::beside(script)),
            };
            copy::replace(&snapshot, top, &path)?;
            launch::mend_script(&top.join(path))?;
        }
        Ok(gaps)
    }

    fn reset(&mut self, commit: Oid, pins: &[(PathBuf, Oid)], clean: bool) -> Result<Gaps> {
        self.context.cancel.check()?;
        // Most checks leave nothing behind, and looking is quicker than starting `git clean`.
        let pristine = self.pristine.take();
        let has_strays = pristine.is_none_or(|pristine| !self.listing().is_subset(&pristine));
        let spared: Vec<PathBuf> = self.spared().map(Path::to_owned).collect();
        self.clone.check_out(self.source, commit)?;
        if has_strays || (clean && self.is_warm) {
            self.clone
                .clean(clean, spared.iter().map(PathBuf::as_path))?;
            self.is_warm = !clean;
        }
        let kept = |path: &Path| self.recipe.keep.iter().any(|keep| path.ends_with(keep));
        for folder in spared.iter().filter(|path| path.ends_with("node_modules")) {
            for cache in CACHES_AMONG_DEPENDENCIES.map(|name| folder.join(name)) {
                let path = self.clone.root().join(&cache);
                if kept(folder) || kept(&cache) || !path.exists() {
                    continue;
                } else if clean {
                    platform::remove_tree(&path).cannot("remove", &path)?;
                } else {
                    self.is_warm = true;
                }
            }
        }
        let place = submodules::RepoAndClone {
            context: self.context,
            source: self.source,
            clone: &self.clone,
            spared: &spared,
            pins,
        };
        let mut gaps = Gaps::default();
        self.submodules.update(&place, commit, clean, &mut gaps)?;
        self.is_warm |= !clean && !self.submodules.is_empty();
        let listing = self.listing();
        let paths: Vec<&Path> = listing.iter().map(PathBuf::as_path).collect();
        if self
            .submodules
            .fill_in_lfs(self.source, self.clone.root(), &paths)?
        {
            self.warn_once(LFS_WARNING.to_owned());
        }
        // A git that Ctrl-C ended must not pass for a gap in the repository.
        self.context.cancel.check()?;
        self.pristine = Some(listing);
        Ok(gaps)
    }

    /// Runs `--setup` in a tree with nothing of the last installation. It returns a failure.
    fn install(
        &mut self,
        setup: &str,
        planned: &PlannedRun,
        limit: &TimeLimit,
    ) -> Result<Option<Execution>> {
        self.installed.clear();
        (self.installed_for, self.pristine) = (None, None);
        self.prepare(planned)?;
        let before = self.listing();
        let folder = self.clone.root().join(&self.recipe.folder);
        let command = match launch::setup(self, setup, &folder) {
            Ok(command) => command,
            Err(obstacle) => return Ok(Some(self.supervisor.not_started(&obstacle))),
        };
        let mut execution = self.supervisor.run(command, Purpose::Setup, limit)?;
        if execution.ending != Ending::Exited || execution.exit_code != Some(0) {
            self.refuse_if_disk_is_full(&execution)?;
            (execution.ending, execution.clean) = (Ending::SetupFailed, true);
            return Ok(Some(execution));
        }
        let mut made = Vec::new();
        self.walk(|path| {
            let is_new = !before.contains(path);
            if is_new && !path.ends_with("__pycache__") {
                made.push(path.to_owned());
            }
            !is_new
        });
        self.installed = made;
        // It may have rewritten a lockfile.
        self.prepare(planned)?;
        Ok(None)
    }

    /// What cleaning leaves alone.
    fn spared(&self) -> impl Iterator<Item = &Path> {
        let named = self.recipe.keep.iter().chain(&self.recipe.dependencies);
        let installed = self.installed.iter().map(PathBuf::as_path);
        named.map(Path::new).chain(installed)
    }

    fn listing(&self) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        self.walk(|path| paths.insert(path.to_owned()));
        paths
    }

    /// Visits the clone's paths, the spared ones aside. `visit` says whether to enter a folder.
    fn walk(&self, mut visit: impl FnMut(&Path) -> bool) {
        let root = self.clone.root();
        let spared: BTreeSet<&Path> = self.spared().collect();
        let entries = WalkDir::new(root).min_depth(1).into_iter();
        let entries = entries.filter_entry(|entry| {
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            path != Path::new(".git") && !spared.contains(path) && visit(path)
        });
        // A folder that cannot be read has been visited itself, which is all that callers need.
        entries.for_each(drop);
    }

    /// A check that failed for want of space says nothing about its commit.
    fn refuse_if_disk_is_full(&self, execution: &Execution) -> Result<()> {
        if execution.exit_code == Some(0) {
            return Ok(());
        }
        let output = execution.output.to_lowercase();
        let signs = ["no space left", "enospc", "quota exceeded"];
        if !signs.iter().any(|sign| output.contains(sign)) {
            return Ok(());
        }
        let probe = self.scratch.path().join(".room");
        let written = fs::write(&probe, vec![1; 8 << 20]);
        platform::remove_tree(&probe).cannot("remove", &probe)?;
        written.map_err(|_| {
            let message = format!("the disk is full at '{}'", self.scratch.path().display());
            Error::new(ErrorKind::Io, message).hint("free some space, or point TMPDIR elsewhere")
        })
    }
}
