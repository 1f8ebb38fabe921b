//! From what the user asked for to a saved case that no longer depends on their work tree's files.

mod planner;
mod settings;
mod typed_line;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::case::{End, Header, OpenCase, Store};
use super::check_loop::Limits;
use super::history::History;
use super::manual::Onlooker;
use super::measure::Measure;
use super::remote::Workers;
use super::{advice, look_back, workspace};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, Result};
use crate::outside::git::Repo;
use crate::outside::model::ModelChoice;
use planner::Planner;
use settings::configured;
pub use settings::{parse_jobs, parse_time};

/// Each job is a clone of its own.
pub const MOST_JOBS: usize = 64;
/// A range this short has every commit's subject saved, tested or not.
const SHOWN_ONE_BY_ONE: usize = 32;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Check {
    /// A program and its arguments.
    Command(Vec<String>),
    /// A script as it is today, which is carried into every revision.
    Script(PathBuf),
}

/// Relative paths start from `repository`, or without one from the context's current folder.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SearchRequest {
    /// Any folder of the repository. `None` is the current one.
    pub repository: Option<PathBuf>,
    /// In a partial clone, download what is missing (never into the repository).
    pub fetch: bool,
    /// A revision where the check passes. If it is empty, one is looked for.
    pub good: String,
    /// A revision where it fails. Empty is `HEAD`.
    pub bad: String,
    pub check: Check,
    /// A shell command that installs a revision's dependencies.
    pub setup: Option<String>,
    /// Caches to keep in the clone from one check to the next.
    pub keep: Vec<PathBuf>,
    /// Files and folders of today's to put into every revision.
    pub carry: Vec<PathBuf>,
    /// Copy `node_modules` and its like into the clone.
    pub copy_dependencies: bool,
    /// A failure counts only if its output matches this regular expression.
    pub expect: Option<String>,
    /// Find where this number changed, in place of where the check broke.
    pub measure: Option<Measure>,
    /// Who judges each revision, in place of the check, whose command may then be empty.
    pub onlooker: Option<Arc<dyn Onlooker>>,
    /// The least runs of each tested commit.
    pub repeat: usize,
    /// For each check. `None` is `timeOfDeath.timeout`, else a generous multiple of GOOD's time.
    pub timeout: Option<Duration>,
    /// Treat each merged branch as one step.
    pub first_parent: bool,
    /// Go on from the commit to its hunks, unless `timeOfDeath.narrow` is false.
    pub narrow: bool,
    pub limits: Limits,
    /// Run the checks on these workers, and not on this machine.
    pub workers: Option<Workers>,
    /// An autopsy follows only if a model is named.
    pub model: ModelChoice,
}

impl SearchRequest {
    pub fn new(good: impl Into<String>, bad: impl Into<String>, check: Check) -> Self {
        Self {
            repository: None,
            fetch: false,
            good: good.into(),
            bad: bad.into(),
            check,
            setup: None,
            keep: Vec::new(),
            carry: Vec::new(),
            copy_dependencies: true,
            expect: None,
            measure: None,
            onlooker: None,
            repeat: 1,
            timeout: None,
            first_parent: false,
            narrow: true,
            limits: Limits::default(),
            workers: None,
            model: ModelChoice::Auto,
        }
    }
}

/// Opens a new case, with no check run yet.
pub fn begin(context: &Context, repo: &Repo, request: &SearchRequest) -> Result<OpenCase> {
    request
        .expect
        .as_deref()
        .map(workspace::expectation)
        .transpose()?;
    request.measure.as_ref().map(Measure::reader).transpose()?;
    refuse_contradictions(request)?;
    let settings = &context.settings;
    let jobs = request
        .limits
        .jobs
        .or(configured(settings, "timeOfDeath.jobs", parse_jobs)?);
    let timeout = request
        .timeout
        .or(configured(settings, "timeOfDeath.timeout", parse_time)?);
    let narrow = request.narrow && settings.config_bool("timeOfDeath.narrow")?.unwrap_or(true);
    context.notices.progress("reading the history");
    let (range, untracked) = rayon::join(
        || read_range(context, repo, request),
        || repo.untracked_paths(),
    );
    let (good, bad, history) = range?;
    let untracked = untracked?;
    let mut case = Store::new(&context.env)?.create(&history, |id, snapshots| {
        let planner = Planner::new(context, repo, snapshots, &untracked);
        let timeout_ms = timeout.map(|limit| limit.as_millis());
        Ok(Header {
            id,
            created: Date::local(context.env.now()),
            repository: repo.root().to_string_lossy().into_owned(),
            repository_key: repo.storage_key(),
            good,
            bad,
            first_parent: request.first_parent,
            recipe: planner.plan(request)?,
            repeat: request.repeat.max(1),
            jobs: jobs.unwrap_or(1).clamp(1, MOST_JOBS),
            timeout_ms: timeout_ms.map(|limit| u64::try_from(limit).unwrap_or(u64::MAX)),
            narrow,
            model: match &request.model {
                ModelChoice::Named(name) => Some(name.clone()),
                _ => None,
            },
            submodule: None,
            finds_good: request.good.is_empty(),
        })
    })?;
    for notice in advice::before_the_search(repo, &case.header, &history)? {
        case.tell(context, notice)?;
    }
    remember_the_range(repo, &mut case, &history)?;
    Ok(case)
}

/// Saves the subjects of the ends, and in a short range of every commit.
pub fn remember_the_range(repo: &Repo, case: &mut OpenCase, history: &History) -> Result<()> {
    let (good, bad) = (case.header.good.commit, case.header.bad.commit);
    let nodes = history.graph.nodes();
    let short_range = nodes.clone().filter(|_| nodes.len() <= SHOWN_ONE_BY_ONE);
    for commit in short_range
        .map(|node| history.ids.of(node))
        .chain([good, bad])
    {
        case.remember(repo, commit)?;
    }
    Ok(())
}

fn refuse_contradictions(request: &SearchRequest) -> Result<()> {
    let is_manual = request.onlooker.is_some();
    if is_manual && request.good.is_empty() {
        return Err(Error::usage("--manual needs GOOD")
            .hint("name a commit that was fine, as in 'git time-of-death v1.0 --manual'"));
    }
    let pairs = [
        (
            "--measure",
            "--expect",
            request.measure.is_some() && request.expect.is_some(),
        ),
        (
            "--manual",
            "--measure",
            is_manual && request.measure.is_some(),
        ),
        (
            "--manual",
            "--expect",
            is_manual && request.expect.is_some(),
        ),
        ("--manual", "--repeat", is_manual && request.repeat > 1),
        (
            "--manual",
            "--ready",
            is_manual && request.limits.ready_only,
        ),
        (
            "--manual",
            "--temporal",
            is_manual && request.workers.is_some(),
        ),
    ];
    match pairs.into_iter().find(|pair| pair.2) {
        Some((one, other, _)) => Err(Error::usage(format!(
            "{one} and {other} cannot be used together"
        ))
        .hint(format!("leave out {other}"))),
        None => Ok(()),
    }
}

fn read_range(
    context: &Context,
    repo: &Repo,
    request: &SearchRequest,
) -> Result<(End, End, History)> {
    let end = |name: &str| {
        let commit = match repo.resolve_beyond_the_reflog(name)? {
            Some(commit) => {
                context.notices.note(&format!(
                    "the reflog does not reach '{name}'; by the commits' dates it is {}",
                    commit.short()
                ));
                commit
            }
            None => repo.resolve(name)?,
        };
        let name = name.to_owned();
        Ok(End { name, commit })
    };
    let (good, bad): (Result<_>, Result<_>) = rayon::join(
        || {
            (!request.good.is_empty())
                .then(|| end(&request.good))
                .transpose()
        },
        || {
            end(if request.bad.is_empty() {
                "HEAD"
            } else {
                &request.bad
            })
        },
    );
    let (good, bad) = (good?, bad?);
    let good = good.map_or_else(|| look_back::first_guess(repo, &bad), Ok)?;
    if good.commit == bad.commit {
        let message = format!("'{}' and '{}' are the same commit", good.name, bad.name);
        return Err(Error::usage(message)
            .hint("name a commit where the check passes, then one where it fails")
            .hint("with neither, an older commit that passes is looked for"));
    }
    let history = History::read(repo, good.commit, bad.commit, request.first_parent)?;
    Ok((good, bad, history))
}
