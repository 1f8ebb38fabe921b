//! Finding a saved case and its repository, and the jobs that run no check.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::case::{Case, OpenCase, Store};
use super::cause::{self, Diff};
use super::remote::RemoteSearch;
use super::report::{CaseList, Report, summarise};
use super::workspace;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::outside::git::Repo;

/// Which saved case a job is about. The default is the current repository's latest.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CaseRequest {
    /// Its id, or the start of it. `None` is the repository's latest.
    pub case: Option<String>,
    /// Any folder of the repository. `None` is the current one.
    pub repository: Option<PathBuf>,
    /// In a partial clone, download what is missing (never into the repository).
    pub fetch: bool,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ListRequest {
    /// Any folder of the repository. `None` is the current one.
    pub repository: Option<PathBuf>,
    /// The cases of every repository instead.
    pub all: bool,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The case's id.
    pub forgotten: String,
}

/// A saved case as it stands, even while it runs or after its repository has gone.
pub fn show(context: &Context, request: &CaseRequest) -> Result<Report> {
    Report::of(&request.load(context)?)
}

/// The culprit's whole diff, with the fatal hunks marked. It is empty until there is a culprit.
pub fn diff(context: &Context, request: &CaseRequest) -> Result<Diff> {
    let case = request.load(context)?;
    cause::diff(&request.repo_of(context, &case)?, &case)
}

/// The saved cases, newest first.
pub fn list(context: &Context, request: &ListRequest) -> Result<CaseList> {
    let repo = (!request.all).then(|| open_repo(context, request.repository.as_deref(), false));
    let repo = repo.transpose();
    let repo = repo.map_err(|error| error.hint("--all lists the cases of every repository"))?;
    let store = Store::new(&context.env)?;
    let (mut cases, mut unreadable) = (Vec::new(), Vec::new());
    for id in store.ids(repo.as_ref())? {
        match store.load(&id).and_then(|case| summarise(&case)) {
            Ok(summary) => cases.push(summary),
            Err(error) => {
                context.notices.warning(&error.message);
                unreadable.push(id);
            }
        }
    }
    Ok(CaseList { cases, unreadable })
}

/// Deletes a saved case, even a damaged one, and stops its workflow if it has one.
pub fn forget(context: &Context, request: &CaseRequest) -> Result<Forgotten> {
    let (store, id) = request.find(context)?;
    let case = store.load(&id).ok();
    store.forget(&id)?;
    case.inspect(|case| RemoteSearch::leave(context, case));
    workspace::clear_abandoned(&context.env);
    Ok(Forgotten { forgotten: id })
}

impl CaseRequest {
    /// The case with this id, whichever repository it belongs to.
    pub fn new(case: impl Into<String>) -> Self {
        Self {
            case: Some(case.into()),
            ..Self::default()
        }
    }

    /// The case, to add to, with its repository.
    pub(super) fn open(&self, context: &Context) -> Result<(OpenCase, Repo)> {
        let (store, id) = self.find(context)?;
        let case = store.open(&id)?;
        let repo = self.repo_of(context, &case)?;
        Ok((case, repo))
    }

    pub(super) fn named_repo(&self, context: &Context) -> Result<Repo> {
        open_repo(context, self.repository.as_deref(), self.fetch)
    }

    fn find(&self, context: &Context) -> Result<(Store, String)> {
        let store = Store::new(&context.env)?;
        let id = store.find(self.case.as_deref(), || self.named_repo(context))?;
        Ok((store, id))
    }

    fn load(&self, context: &Context) -> Result<Case> {
        let (store, id) = self.find(context)?;
        store.load(&id)
    }

    /// If the case's repository has moved, the named one will do as long as it has the commits.
    fn repo_of(&self, context: &Context, case: &Case) -> Result<Repo> {
        let header = &case.header;
        let ends = [header.good.commit, header.bad.commit];
        let has_the_ends = |repo: &Repo| ends.iter().all(|&end| repo.commit(end).is_ok());
        open_repo(context, Some(Path::new(&header.repository)), self.fetch).or_else(|error| {
            let named = self.named_repo(context).ok().filter(has_the_ends);
            named.ok_or_else(|| error.hint("if the repository has moved, run this inside it"))
        })
    }
}

pub(super) fn open_repo(context: &Context, folder: Option<&Path>, fetch: bool) -> Result<Repo> {
    let mut repo = Repo::requested(&context.env, folder, fetch)?;
    if context.use_cache {
        repo.use_index();
    }
    Ok(repo)
}

/// As under `git -C`, a request's relative paths start from the folder that it names.
pub(super) fn standing_in(context: &Context, folder: Option<&Path>) -> Context {
    let mut context = context.clone();
    if let Some(folder) = folder {
        context.env = context.env.within(&context.env.absolute(folder));
    }
    context
}
