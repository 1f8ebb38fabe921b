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
use crate::jobs::time_of_death::{
    self as jobs, CaseRequest, Check, Limits, ListRequest, Measure, Report, ResumeRequest,
    SearchRequest,
};
use crate::outside::model::ModelChoice;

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
    pub(super) fn report(&self, context: &Context, id: &str) -> Served<Report> {
        let report = jobs::show(context, &CaseRequest::new(id))?;
        self.folders.admit(&report.repository)?;
        Ok(report)
    }

    /// For a job that also reads the case's repository.
    pub(super) fn admit_case(&self, context: &Context, id: &str) -> Served<CaseRequest> {
        let report = self.report(context, id)?;
        let repo = self.folders.repo(&report.repository)?;
        Ok(CaseRequest {
            repository: Some(repo.root().into()),
            fetch: self.folders.fetch,
            ..CaseRequest::new(report.case)
        })
    }

    fn watch(&self, context: &Context, id: &str) -> Served<Watched> {
        // Read first: if it says that the search has ended, the report is then the last one.
        let activity = self.searches.activity(id);
        let report = self.report(context, id)?;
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
        let repository = repo.map(|repo| repo.root().into());
        let request = ListRequest {
            all: repository.is_none(),
            repository,
        };
        let mut list = jobs::list(&task.context, &request)?;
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
    measure: Option<String>,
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
    fn into_request(self, top: PathBuf, fetch: bool) -> Result<SearchRequest> {
        let check = match (self.command, self.check) {
            (Some(line), None) => Check::Command(split_command(&line)?),
            (None, Some(script)) => Check::Script(script),
            _ => return Err(Error::usage("give either a command or a check script")),
        };
        Ok(SearchRequest {
            repository: Some(top),
            fetch,
            setup: self.setup,
            expect: self.expect,
            measure: self.measure.as_deref().map(Measure::named),
            keep: self.keep,
            carry: self.carry,
            limits: Limits {
                ready_only: self.ready,
                jobs: self.jobs,
                max_checks: None,
            },
            repeat: self.repeat.unwrap_or(1),
            timeout: self
                .timeout_seconds
                .map(|it| Duration::from_secs(it.get().into())),
            first_parent: self.first_parent,
            narrow: !self.no_narrow,
            ..SearchRequest::new(self.good.trim(), self.bad.trim(), check)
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
        let request = plan.into_request(repo.root().into(), console.folders.fetch)?;
        let id = console
            .searches
            .start(&task.context, move |context, on_event| {
                jobs::search(context, &request, on_event)
            })?;
        console.watch(&task.context, &id)
    })
    .await
}

async fn resume(State(console): Shared, job: Job, Posted(it): Posted<Filed>) -> Response {
    job.run(move |task| {
        let request = ResumeRequest {
            case: console.admit_case(&task.context, &it.case)?,
            // The page has a button of its own for the autopsy.
            model: ModelChoice::None,
            ..ResumeRequest::default()
        };
        let id = console
            .searches
            .start(&task.context, move |context, on_event| {
                jobs::resume(context, &request, on_event)
            })?;
        console.watch(&task.context, &id)
    })
    .await
}

async fn cancel(State(console): Shared, job: Job, Posted(it): Posted<Filed>) -> Response {
    job.run(move |task| {
        if !console.searches.stop(&it.case) && console.report(&task.context, &it.case)?.in_use {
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
