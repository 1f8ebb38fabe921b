//! Where a check runs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::case::Case;
use super::manual::Sitting;
use super::receipt::{Execution, PlannedRun};
use super::recipe::Recipe;
use super::workspace::{self, Superproject, TimeLimit, Workspace};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::outside::git::{Oid, Repo};

/// Runs checks on this machine, making a clone whenever none is free. Dropping it removes them.
#[derive(Clone)]
pub struct LocalRunner<'a> {
    context: &'a Context,
    repo: &'a Repo,
    recipe: Recipe,
    snapshots: PathBuf,
    idle: Arc<Mutex<Vec<Workspace<'a>>>>,
    surroundings: Option<Superproject>,
    /// Set for a manual search.
    pub sitting: Option<Arc<Sitting>>,
}

impl<'a> LocalRunner<'a> {
    /// It also clears away the clones of runs that were killed.
    pub fn new(context: &'a Context, repo: &'a Repo, recipe: Recipe, snapshots: PathBuf) -> Self {
        workspace::clear_abandoned(&context.env);
        Self {
            context,
            repo,
            recipe,
            snapshots,
            idle: Arc::default(),
            surroundings: None,
            sitting: None,
        }
    }

    pub fn for_case(context: &'a Context, repo: &'a Repo, case: &Case) -> Self {
        Self::new(context, repo, case.header.recipe.clone(), case.snapshots())
    }

    /// The same clones, for the commits of the submodule that `commit` has at `path`.
    pub fn inside(&self, commit: Oid, path: &Path) -> Self {
        let surroundings = match self.surroundings.clone() {
            None => Superproject {
                commit,
                pins: Vec::new(),
                submodule: path.to_owned(),
            },
            Some(outer) => Superproject {
                commit: outer.commit,
                submodule: outer.submodule.join(path),
                pins: [outer.pins, vec![(outer.submodule, commit)]].concat(),
            },
        };
        Self {
            surroundings: Some(surroundings),
            ..self.clone()
        }
    }

    pub fn with_workspace<T>(&self, work: impl FnOnce(&mut Workspace) -> Result<T>) -> Result<T> {
        let idle = || lock(&self.idle);
        let free = idle().pop();
        let mut workspace = match free.filter(Workspace::is_intact) {
            Some(workspace) => workspace,
            None => Workspace::new(
                self.context,
                self.repo,
                self.recipe.clone(),
                &self.snapshots,
            )?,
        };
        workspace.surroundings.clone_from(&self.surroundings);
        workspace.sitting.clone_from(&self.sitting);
        let result = work(&mut workspace);
        idle().push(workspace);
        result
    }

    /// A check that fails is a result. An error stops the search, which can be resumed.
    pub fn run(&self, planned: &PlannedRun, limit: &TimeLimit) -> Result<Execution> {
        self.with_workspace(|workspace| workspace.run(planned, limit))
    }
}
