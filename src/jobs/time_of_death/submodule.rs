//! When the cause of death is a submodule bump, the search goes on among the submodule's commits.
//!
//! That search is a case of its own, kept inside the outer one's folder, so it is saved, resumed,
//! narrowed and shown by the same code.

use std::path::Path;

use serde::Serialize;

use super::case::{Case, End, Header, Notice, OpenCase, Store};
use super::cause::{self, NarrowingStatus};
use super::history::History;
use super::remote::RemoteSearch;
use super::request::remember_the_range;
use super::trial::Boundary;
use super::{LocalRunner, Report};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::outside::git::{FileMode, Oid, Repo};

/// The search inside the submodule that the culprit bumps.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Inside {
    pub path: String,
    /// Its commits and its hunks' paths are the submodule's.
    #[cfg_attr(test, ts(type = "CaseReport"))]
    pub report: Box<Report>,
}

/// An inner search that is ready to go on.
pub struct InnerSearch<'a> {
    pub repo: Repo,
    pub case: OpenCase,
    pub runner: LocalRunner<'a>,
}

struct Bump {
    path: String,
    from: Oid,
    to: Oid,
    /// The commit of the repository around it that the submodule's commits are tested in.
    within: Oid,
}

pub fn saved(case: &Case) -> Result<Option<Inside>> {
    let inside = |inner: Case| {
        let (report, path) = (
            Box::new(Report::of(&inner)?),
            inner.header.submodule.unwrap_or_default(),
        );
        Ok(Inside { path, report })
    };
    load(case)?.map(inside).transpose()
}

pub fn load(case: &Case) -> Result<Option<Case>> {
    let (store, id) = (Store::inside(case), &case.header.id);
    store.holds(id).then(|| store.load(id)).transpose()
}

/// Begins or reopens the inner search, unless there is none to make or it is over.
pub fn open<'a>(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: &LocalRunner<'a>,
) -> Result<Option<InnerSearch<'a>>> {
    let is_over = saved(case)?.is_some_and(|inside| !inside.report.resumable);
    let Some(bump) = Bump::of(repo, case)?.filter(|_| !is_over) else {
        return Ok(None);
    };
    let stop = |case: &mut OpenCase, why: &str| {
        let note = format!(
            "the search does not go on inside the submodule '{}': {why}",
            bump.path
        );
        case.tell(context, Notice::note(note)).map(|()| None)
    };
    if RemoteSearch::of(case)?.is_some() {
        return stop(
            case,
            "workers cannot do that, but 'resume --no-temporal' does it here",
        );
    }
    let runner = runner.inside(bump.within, Path::new(&bump.path));
    let store = runner.with_workspace(|workspace| {
        Ok(workspace
            .submodule()?
            .map(|(source, _)| source.git_dir().to_owned()))
    })?;
    let inner = store
        .map(|store| Repo::open_store(&context.env, &store))
        .transpose()?;
    let has_the_ends = |inner: &Repo| {
        [bump.from, bump.to]
            .iter()
            .all(|&end| inner.commit(end).is_ok())
    };
    let Some(repo) = inner.filter(has_the_ends) else {
        return stop(case, "its commits are not here; fetch them, and resume");
    };
    let (store, id) = (Store::inside(case), &case.header.id);
    if store.holds(id) {
        return Ok(Some(InnerSearch {
            case: store.open(id)?,
            repo,
            runner,
        }));
    }
    let history = History::read(&repo, bump.from, bump.to, case.header.first_parent)?;
    let end = |commit: Oid| End {
        name: commit.short(),
        commit,
    };
    let mut inner = store.create(&history, |_, _| {
        Ok(Header {
            good: end(bump.from),
            bad: end(bump.to),
            submodule: Some(bump.path.clone()),
            finds_good: false,
            ..case.header.clone()
        })
    })?;
    remember_the_range(&repo, &mut inner, &history)?;
    Ok(Some(InnerSearch {
        repo,
        case: inner,
        runner,
    }))
}

impl Bump {
    /// The one bump among the fatal hunks.
    fn of(repo: &Repo, case: &Case) -> Result<Option<Self>> {
        let found =
            cause::saved(case)?.filter(|found| found.cause.status == NarrowingStatus::Minimal);
        let (Some(boundary), Some(found)) = (Boundary::of(case), found) else {
            return Ok(None);
        };
        // If the bump fails only with other hunks, they must be there too.
        let within = if found.hunks.len() == 1 {
            boundary.parent
        } else {
            boundary.culprit
        };
        let mut bumps = Vec::new();
        for hunk in found.hunks {
            let link = |commit| {
                let entry = repo.entry_at(commit, hunk.path.as_bytes());
                entry.map(|entry| {
                    entry
                        .filter(|entry| entry.mode == FileMode::Submodule)
                        .map(|entry| entry.id)
                })
            };
            if let (Some(from), Some(to)) = (link(boundary.parent)?, link(boundary.culprit)?) {
                bumps.push(Self {
                    path: hunk.path,
                    from,
                    to,
                    within,
                });
            }
        }
        Ok(bumps
            .pop()
            .filter(|bump| bumps.is_empty() && bump.from != bump.to))
    }
}
