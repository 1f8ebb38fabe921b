//! From what the user asked for to a saved case that no longer depends on their work tree's files.

mod planner;

use std::path::PathBuf;
use std::time::Duration;

use super::case::{End, Header, OpenCase, Store};
use super::history::History;
use super::{advice, workspace};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, Result};
use crate::outside::git::{Oid, Repo};
use planner::Planner;

/// Each job is a clone of its own.
pub const MOST_JOBS: usize = 64;
/// A range this short has every commit's subject saved, tested or not.
const SHOWN_ONE_BY_ONE: usize = 32;

#[derive(Debug, Clone)]
pub enum Check {
    Command(Vec<String>),
    Script(PathBuf),
}

/// Relative paths start from the context's current folder.
#[derive(Debug, Clone)]
pub struct Request {
    pub good: String,
    pub bad: String,
    pub check: Check,
    pub setup: Option<String>,
    pub keep: Vec<PathBuf>,
    pub carry: Vec<PathBuf>,
    pub copy_dependencies: bool,
    pub expect: Option<String>,
    pub jobs: usize,
    pub repeat: usize,
    pub timeout: Option<Duration>,
    pub first_parent: bool,
    pub narrow: bool,
    pub model: Option<String>,
}

impl Request {
    pub fn new(good: impl Into<String>, bad: impl Into<String>, check: Check) -> Self {
        Self {
            good: good.into(),
            bad: bad.into(),
            check,
            setup: None,
            keep: Vec::new(),
            carry: Vec::new(),
            copy_dependencies: true,
            expect: None,
            jobs: 1,
            repeat: 1,
            timeout: None,
            first_parent: false,
            narrow: true,
            model: None,
        }
    }
}

/// Opens a new case, with no check run yet.
pub fn begin(context: &Context, repo: &Repo, request: &Request) -> Result<OpenCase> {
    request
        .expect
        .as_deref()
        .map(workspace::expectation)
        .transpose()?;
    context.notices.progress("reading the history");
    let (range, untracked) = rayon::join(|| read_range(repo, request), || repo.untracked_paths());
    let (good, bad, history) = range?;
    let untracked = untracked?;
    let mut case = Store::new(&context.env)?.create(&history, |id, snapshots| {
        let planner = Planner::new(context, repo, snapshots, &untracked);
        let end = |name: &String, commit| End {
            name: name.clone(),
            commit,
        };
        let timeout_ms = request.timeout.map(|limit| limit.as_millis());
        Ok(Header {
            id,
            created: Date::local(context.env.now()),
            repository: repo.root().to_string_lossy().into_owned(),
            repository_key: repo.storage_key(),
            good: end(&request.good, good),
            bad: end(&request.bad, bad),
            first_parent: request.first_parent,
            recipe: planner.plan(request)?,
            repeat: request.repeat.max(1),
            jobs: request.jobs.clamp(1, MOST_JOBS),
            timeout_ms: timeout_ms.map(|limit| u64::try_from(limit).unwrap_or(u64::MAX)),
            narrow: request.narrow,
            model: request.model.clone(),
        })
    })?;
    for notice in advice::before_the_search(repo, &case.header, &history)? {
        case.tell(context, notice)?;
    }
    let nodes = history.graph.nodes();
    let short_range = nodes.clone().filter(|_| nodes.len() <= SHOWN_ONE_BY_ONE);
    for commit in short_range
        .map(|node| history.ids.of(node))
        .chain([good, bad])
    {
        case.remember(repo, commit)?;
    }
    Ok(case)
}

fn read_range(repo: &Repo, request: &Request) -> Result<(Oid, Oid, History)> {
    let (good, bad) = rayon::join(
        || repo.resolve(&request.good),
        || repo.resolve(&request.bad),
    );
    let (good, bad) = (good?, bad?);
    if good == bad {
        let message = format!(
            "'{}' and '{}' are the same commit",
            request.good, request.bad
        );
        return Err(Error::usage(message)
            .hint("name a commit where the check passes, then one where it fails"));
    }
    Ok((
        good,
        bad,
        History::read(repo, good, bad, request.first_parent)?,
    ))
}
