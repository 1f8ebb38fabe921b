//! Investigations: beginning, watching, cancelling and resuming them, and what follows a verdict.

use std::path::PathBuf;
use std::time::Duration;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::Console;
use super::folders::is_gone;
use super::searches::Activity;
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::front::web::input::{Params, Posted};
use crate::front::web::refusal::{Refusal, Served};
use crate::front::web::responder::Caller;
use crate::front::web::routes::{GET, POST, Routes};
use crate::jobs::time_of_death::report::CaseList;
use crate::jobs::time_of_death::{
    self as jobs, CaseRequest, Check, Limits, ListRequest, Measure, Report, ResumeRequest,
    SearchRequest,
};
use crate::outside::model::ModelChoice;

pub fn routes(table: Routes<Console>) -> Routes<Console> {
    table
        .route(GET, "/cases", list)
        .route(POST, "/cases", begin)
        .route(GET, "/case", show)
        .route(POST, "/case/resume", resume)
        .route(POST, "/case/cancel", cancel)
}

/// Which case a request is about.
#[derive(Deserialize, Default)]
pub struct Filed {
    pub case: String,
    /// Where its repository is, if that has moved.
    pub repo: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "WatchedCase"))]
struct Watched {
    #[serde(flatten)]
    report: Report,
    #[cfg_attr(test, ts(optional = nullable))]
    activity: Option<Activity>,
    /// Another process, such as a terminal's, is adding to the case.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    in_use_elsewhere: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    out_of_reach: Option<OutOfReach>,
    /// Its repository has no work tree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    bare: bool,
}

/// Why a case's repository cannot be read where the case has it.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum OutOfReach {
    Moved,
    NotChosen,
}

impl Console {
    /// Cases are kept for every repository, but shown only for those in a folder that is or was
    /// chosen, and for those that are gone and so can be in no folder.
    fn shows_cases_of(&self, repository: &str) -> bool {
        self.folders.admit(repository).is_ok()
            || self.earlier_folders.hold(repository)
            || is_gone(repository)
    }

    pub(super) fn report(&self, context: &Context, id: &str) -> Served<Report> {
        let report = jobs::show(context, &CaseRequest::new(id))?;
        if !self.shows_cases_of(&report.repository) {
            self.folders.admit(&report.repository)?;
        }
        Ok(report)
    }

    /// For a job that also reads the case's repository.
    pub(super) fn admit_case(&self, context: &Context, filed: &Filed) -> Served<CaseRequest> {
        let report = self.report(context, &filed.case)?;
        // The job reads the case's own repository wherever there still is one.
        let moved_to = filed.repo.as_ref().filter(|_| is_gone(&report.repository));
        let repo = self.folders.repo(moved_to.unwrap_or(&report.repository))?;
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
        let repo = self.folders.repo(&report.repository);
        let activity = activity.or_else(|| self.searches.activity(&report.case));
        Ok(Watched {
            in_use_elsewhere: report.in_use && !activity.as_ref().is_some_and(|it| it.running),
            out_of_reach: match &repo {
                Ok(_) => None,
                Err(_) if is_gone(&report.repository) => Some(OutOfReach::Moved),
                Err(it) => (it.status == StatusCode::FORBIDDEN).then_some(OutOfReach::NotChosen),
            },
            bare: repo.is_ok_and(|repo| repo.work_tree().is_none()),
            report,
            activity,
        })
    }
}

#[derive(Deserialize)]
struct Scope {
    repo: Option<String>,
}

fn list(console: &Console, caller: &Caller, Params(it): Params<Scope>) -> Served<CaseList> {
    let repo = it.repo.map(|path| console.folders.repo(path)).transpose()?;
    let repository = repo.map(|repo| repo.root().into());
    let request = ListRequest {
        all: repository.is_none(),
        repository,
    };
    let mut list = jobs::list(&caller.context, &request)?;
    list.cases
        .retain(|case| console.shows_cases_of(&case.repository));
    Ok(list)
}

fn show(console: &Console, caller: &Caller, Params(it): Params<Filed>) -> Served<Watched> {
    console.watch(&caller.context, &it.case)
}

/// The flags of `git time-of-death`. Paths start from the top of the repository.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Plan {
    repo: String,
    /// If it is empty, one is looked for.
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
            (Some(line), None) => Check::typed(&line)?,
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

fn begin(console: &Console, caller: &Caller, Posted(mut plan): Posted<Plan>) -> Served<Watched> {
    let repo = console.folders.repo(&plan.repo)?;
    for path in plan
        .check
        .iter_mut()
        .chain(&mut plan.carry)
        .chain(&mut plan.keep)
    {
        *path = console.folders.expand_home(&path);
    }
    for path in plan.check.iter().chain(&plan.carry) {
        console.folders.admit(repo.root().join(path))?;
    }
    let request = plan.into_request(repo.root().into(), console.folders.fetch)?;
    let id = console
        .searches
        .start(&caller.context, move |context, on_event| {
            jobs::search(context, &request, on_event)
        })?;
    console.watch(&caller.context, &id)
}

fn resume(console: &Console, caller: &Caller, Posted(it): Posted<Filed>) -> Served<Watched> {
    let request = ResumeRequest {
        case: console.admit_case(&caller.context, &it)?,
        // The page has a button of its own for the autopsy.
        model: ModelChoice::None,
        ..ResumeRequest::default()
    };
    let id = console
        .searches
        .start(&caller.context, move |context, on_event| {
            jobs::resume(context, &request, on_event)
        })?;
    console.watch(&caller.context, &id)
}

fn cancel(console: &Console, caller: &Caller, Posted(it): Posted<Filed>) -> Served<Watched> {
    let report = console.report(&caller.context, &it.case)?;
    if !console.searches.stop(&report.case) && report.in_use {
        return Err(Refusal::new(
            StatusCode::CONFLICT,
            "this console is not running that case",
        )
        .hint("press Ctrl-C in the terminal that is"));
    }
    console.watch(&caller.context, &it.case)
}
