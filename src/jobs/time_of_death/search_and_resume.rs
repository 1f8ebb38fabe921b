//! The jobs `search` and `resume`: find the commit, narrow it to its hunks, try undoing those, and
//! finish whatever else the case was asked for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::case::{Case, ELAPSED, LogEntry, OpenCase};
use super::cause::{self, NarrowingBudget};
use super::check_loop::{self, Limits};
use super::event::Event;
use super::manual::{Onlooker, OnlookerQuestion, OnlookerReply, Sitting};
use super::remote::{RemoteSearch, TemporalServer, Workers};
use super::request::{SearchRequest, begin};
use super::saved::{CaseRequest, open_repo, standing_in};
use super::trial::Boundary;
use super::{LocalRunner, Report, autopsy, replay, submodule};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::outside::git::Repo;
use crate::outside::model::ModelChoice;

/// After a search this long, the commit is worth hearing of before its hunks are known.
const WORTH_AN_EARLY_NOTE: Duration = Duration::from_secs(5);

/// A case to go on with. The default is the current repository's latest, where it ran before.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ResumeRequest {
    pub case: CaseRequest,
    pub limits: Limits,
    /// Run the remaining checks on these workers.
    pub workers: Option<Workers>,
    /// Run them on this machine, and no longer on workers.
    pub run_here: bool,
    /// For the autopsy. `Auto` asks only a model that the search was given.
    pub model: ModelChoice,
    /// Who judges each revision, if the case is a manual one.
    pub onlooker: Option<Arc<dyn Onlooker>>,
}

/// Finds the commit and the hunks that changed a check's result, and saves the case as it goes.
pub fn search(
    context: &Context,
    request: &SearchRequest,
    on_event: &mut dyn FnMut(Event),
) -> Result<Report> {
    let began = Instant::now();
    let server = TemporalServer::of(context, request.workers.as_ref())?;
    let repo = open_repo(context, request.repository.as_deref(), request.fetch)?;
    let context = &standing_in(context, request.repository.as_deref());
    let mut case = begin(context, &repo, request)?;
    RemoteSearch::change(context, &mut case, server)?;
    let runner = runner_for(context, &repo, &case, request.onlooker.as_ref())?;
    find(
        context,
        &repo,
        &mut case,
        runner,
        request.limits,
        began,
        on_event,
    )?;
    finish(context, &repo, &mut case, &request.model, on_event)
}

/// Goes on with a case that was stopped, reusing every finished check.
pub fn resume(
    context: &Context,
    request: &ResumeRequest,
    on_event: &mut dyn FnMut(Event),
) -> Result<Report> {
    let began = Instant::now();
    let server = TemporalServer::of(context, request.workers.as_ref())?;
    let (mut case, repo) = request.case.open(context)?;
    case.verify_snapshots()?;
    let onlooker = request.onlooker.as_ref().filter(|_| server.is_none());
    let runner = runner_for(context, &repo, &case, onlooker)?;
    if server.is_some() || request.run_here {
        RemoteSearch::change(context, &mut case, server)?;
    }
    find(
        context,
        &repo,
        &mut case,
        runner,
        request.limits,
        began,
        on_event,
    )?;
    finish(context, &repo, &mut case, &request.model, on_event)
}

fn runner_for<'a>(
    context: &'a Context,
    repo: &'a Repo,
    case: &Case,
    onlooker: Option<&Arc<dyn Onlooker>>,
) -> Result<LocalRunner<'a>> {
    let mut runner = LocalRunner::for_case(context, repo, case);
    if case.header.recipe.manual {
        let id = &case.header.id;
        let onlooker = onlooker.ok_or_else(|| {
            Error::usage(format!("case '{id}' is judged by a person at a terminal"))
                .hint(format!("run 'git time-of-death resume {id}' in one"))
        })?;
        runner.sitting = Some(Arc::new(Sitting::new(Arc::clone(onlooker))));
    }
    Ok(runner)
}

/// The search and narrowing, which share their clones.
fn find(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: LocalRunner,
    limits: Limits,
    began: Instant,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    on_event(Event::Opened(&case.header.id));
    let sitting = runner.sitting.clone();
    let mut ended = pursue_and_undo(context, repo, case, runner, limits, began, on_event);
    let has_quit = sitting.is_some_and(|sitting| sitting.take_interruption(OnlookerReply::Quit));
    if has_quit {
        ended = Ok(());
    }
    // Even after Ctrl-C in narrowing there is a verdict, and a smallest set of hunks so far.
    if case.finding.is_some() || has_quit {
        on_event(Event::Found(&Report::of(case)?));
    }
    ended?;
    if case.finding.is_none() {
        context.notices.hint(&case.resume_hint());
    }
    if cause::is_due(case)? {
        let id = &case.header.id;
        context.notices.hint(&format!(
            "'git time-of-death resume {id}' narrows it further"
        ));
    }
    Ok(())
}

/// Starts again from the saved receipts each time that a person takes one back.
fn pursue_and_undo(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: LocalRunner,
    limits: Limits,
    began: Instant,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    loop {
        let ended = pursue(context, repo, case, &runner, limits, began, on_event);
        if !(runner.sitting.as_ref()).is_some_and(|it| it.take_interruption(OnlookerReply::Undo)) {
            return ended;
        }
        // A revision whose --setup failed was never shown.
        match case
            .receipts
            .iter()
            .rposition(|run| run.execution.answer.is_some())
        {
            Some(at) => {
                (at..case.receipts.len()).try_for_each(|_| case.append(LogEntry::Undone))?
            }
            None => context.notices.warning("there is no answer to take back"),
        }
    }
}

/// The commit, then its hunks, then the same inside a submodule that they bump.
fn pursue(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: &LocalRunner,
    limits: Limits,
    began: Instant,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    let saved_checks = case.receipts.len();
    let checks_left = |case: &OpenCase| {
        limits
            .max_checks
            .map(|most| most.saturating_sub(case.receipts.len() - saved_checks))
    };
    check_loop::find_the_commit(context, repo, case, runner, limits, on_event)?;
    on_event(Event::Concluded);

    let budget = NarrowingBudget {
        search_took: began.elapsed(),
        max_checks: checks_left(case),
    };
    if let Some(sitting) = &runner.sitting
        && cause::is_due(case)?
    {
        let finding = Report::of(case)?.summary;
        let has_agreed = case.receipts.iter().any(|run| !run.is_of_search());
        if !has_agreed {
            sitting.ask(OnlookerQuestion::Narrow(&finding), &mut || {
                context.cancel.is_cancelled()
            })?;
        }
        context.cancel.check()?;
    } else if budget.search_took > WORTH_AN_EARLY_NOTE && cause::is_due(case)? {
        let summary = Report::of(case)?.summary;
        context
            .notices
            .note(&format!("{summary}; looking for the hunk"));
    }
    let ended = cause::narrow(context, repo, case, runner, budget).and_then(|()| {
        let Some(mut inner) = submodule::open(context, repo, case, runner)? else {
            return Ok(());
        };
        let limits = Limits {
            max_checks: checks_left(case),
            ..limits
        };
        pursue_and_undo(
            context,
            &inner.repo,
            &mut inner.case,
            inner.runner,
            limits,
            Instant::now(),
            on_event,
        )
    });
    if case.receipts.len() > saved_checks {
        case.attach(
            ELAPSED,
            &u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX),
        )?;
    }
    ended
}

/// A replay that was cut short, then the autopsy, which waits until every check has ended.
fn finish(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    model: &ModelChoice,
    on_event: &mut dyn FnMut(Event),
) -> Result<Report> {
    if let Some(replay) = replay::resume(context, repo, case)? {
        on_event(Event::Replayed(&replay));
    }
    let is_wanted = match model {
        ModelChoice::Named(_) => true,
        ModelChoice::Auto => case.header.model.is_some() && autopsy::saved(case)?.is_none(),
        ModelChoice::None => false,
    };
    if is_wanted && Boundary::of(case).is_some() {
        autopsy::examine(context, repo, case, model, on_event)?;
    }
    Report::of(case)
}
