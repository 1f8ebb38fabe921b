//! Investigations: beginning, watching, cancelling and resuming them, and what follows a verdict.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use serde::{Deserialize, Serialize};

use super::searches::Activity;
use super::{Console, Shared};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::front::web::input::{Params, Posted};
use crate::front::web::job::Job;
use crate::front::web::refusal::{Refusal, Served};
use crate::jobs::time_of_death::{self, Case, Check, Limits, OpenCase, Report, Request, Store};
use crate::outside::git::Repo;

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/cases", get(list).post(begin))
        .route("/case", get(show))
        .route("/case/resume", post(resume))
        .route("/case/cancel", post(cancel))
}

#[derive(Deserialize)]
pub struct Filed {
    pub case: String,
}

#[derive(Serialize)]
struct Watched {
    #[serde(flatten)]
    report: Report,
    activity: Option<Activity>,
}

impl Console {
    /// Cases are kept for every repository, but shown only for those in the chosen folders.
    pub(super) fn load_case(&self, context: &Context, id: &str) -> Served<Case> {
        let case = Store::new(&context.env)?.load(id)?;
        self.folders.admit(&case.header.repository)?;
        Ok(case)
    }

    pub(super) fn open_case(&self, context: &Context, id: &str) -> Served<(OpenCase, Repo)> {
        let repo = self
            .folders
            .repo(&self.load_case(context, id)?.header.repository)?;
        Ok((Store::new(&context.env)?.open(id)?, repo))
    }

    fn watch(&self, context: &Context, id: &str) -> Served<Watched> {
        // Read first: if it says that the search has ended, the report is then the last one.
        let activity = self.searches.activity(id);
        let report = Report::of(&self.load_case(context, id)?)?;
        Ok(Watched { report, activity })
    }
}

#[derive(Deserialize)]
struct Scope {
    repo: Option<String>,
}

async fn list(State(console): Shared, job: Job, Params(it): Params<Scope>) -> Response {
    job.run(move |task| {
        let repo = it.repo.map(|path| console.folders.repo(path)).transpose()?;
        let mut list = time_of_death::list(&task.context, repo.as_ref())?;
        list.cases
            .retain(|case| console.folders.admit(&case.repository).is_ok());
        Ok(list)
    })
    .await
}

async fn show(State(console): Shared, job: Job, Params(it): Params<Filed>) -> Response {
    job.run(move |task| console.watch(&task.context, &it.case))
        .await
}

/// The flags of `git time-of-death`. Paths start from the top of the repository.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Plan {
    repo: String,
    good: String,
    bad: String,
    command: Option<String>,
    check: Option<PathBuf>,
    setup: Option<String>,
    expect: Option<String>,
    keep: Vec<PathBuf>,
    carry: Vec<PathBuf>,
    jobs: Option<usize>,
    repeat: Option<usize>,
    timeout_seconds: Option<std::num::NonZeroU32>,
    first_parent: bool,
    no_narrow: bool,
    ready: bool,
}

impl Plan {
    fn into_request(self) -> Result<Request> {
        let check = match (self.command, self.check) {
            (Some(line), None) => Check::Command(split_command(&line)?),
            (None, Some(script)) => Check::Script(script),
            _ => return Err(Error::usage("give either a command or a check script")),
        };
        Ok(Request {
            setup: self.setup,
            expect: self.expect,
            keep: self.keep,
            carry: self.carry,
            jobs: self.jobs.unwrap_or(1),
            repeat: self.repeat.unwrap_or(1),
            timeout: self
                .timeout_seconds
                .map(|it| Duration::from_secs(it.get().into())),
            first_parent: self.first_parent,
            narrow: !self.no_narrow,
            ..Request::new(self.good.trim(), self.bad.trim(), check)
        })
    }
}

/// Split as a shell would, though none runs it: `a && b` would quietly run only `a`.
fn split_command(line: &str) -> Result<Vec<String>> {
    let words = shell_words::split(line).map_err(|_| {
        Error::usage("the command has a quote that is never closed").hint("close it")
    })?;
    let is_operator =
        |word: &&String| ["&&", "||", "|", ";", ">", "<", "2>&1"].contains(&word.as_str());
    let mut unquoted = words
        .iter()
        .filter(|word| line.split_whitespace().any(|it| it == *word));
    if let Some(operator) = unquoted.find(is_operator) {
        return Err(Error::usage(format!(
            "'{operator}' needs a shell, and none runs the command"
        ))
        .hint(format!("write it as: sh -c {}", shell_words::quote(line))));
    }
    if words.is_empty() {
        return Err(Error::usage("there is no command").hint("give one, such as 'npm test'"));
    }
    Ok(words)
}

async fn begin(State(console): Shared, job: Job, Posted(plan): Posted<Plan>) -> Response {
    job.run(move |task| {
        let repo = console.folders.repo(&plan.repo)?;
        for path in plan.check.iter().chain(&plan.carry) {
            console.folders.admit(repo.root().join(path))?;
        }
        let context = Context {
            env: task.context.env.within(repo.root()),
            ..task.context.clone()
        };
        let limits = Limits {
            ready_only: plan.ready,
            ..Limits::default()
        };
        let case = time_of_death::begin(&context, &repo, &plan.into_request()?)?;
        let id = case.header.id.clone();
        console.searches.start(&context, repo, case, limits)?;
        console.watch(&context, &id)
    })
    .await
}

async fn resume(State(console): Shared, job: Job, Posted(it): Posted<Filed>) -> Response {
    job.run(move |task| {
        let (case, repo) = console.open_case(&task.context, &it.case)?;
        console
            .searches
            .start(&task.context, repo, case, Limits::default())?;
        console.watch(&task.context, &it.case)
    })
    .await
}

async fn cancel(State(console): Shared, job: Job, Posted(it): Posted<Filed>) -> Response {
    job.run(move |task| {
        if !console.searches.stop(&it.case) && console.load_case(&task.context, &it.case)?.in_use {
            return Err(Refusal::new(
                StatusCode::CONFLICT,
                "this console is not running that case",
            )
            .hint("press Ctrl-C in the terminal that is"));
        }
        console.watch(&task.context, &it.case)
    })
    .await
}
