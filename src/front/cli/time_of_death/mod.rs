//! `git time-of-death`.

mod args;
mod postmortem;
mod temporal;

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

pub use args::TimeOfDeathArgs;
use args::{Action, ShowArgs};

use super::{Command, CommonFlags, Invocation, ModelFlags, Status};
use crate::base::error::Result;
use crate::front::render::time_of_death as draw;
use crate::front::render::to_json;
use crate::jobs::time_of_death::cause::Budget;
use crate::jobs::time_of_death::venue::Venue;
use crate::jobs::time_of_death::{
    self, Case, Event, Limits, LocalRunner, OpenCase, Report, Store, workspace,
};
use crate::outside::git::Repo;

impl Command for TimeOfDeathArgs {
    const NAME: &'static str = "time-of-death";
    const ON_STRAY_ARGUMENT: &'static str = "the check and its own flags go after '--'";

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn parse_arguments(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        Self::from_arguments(arguments)
    }

    fn run(self, invocation: &Invocation) -> Result<Status> {
        let context = &invocation.context;
        match self.action {
            None => {
                let server = self.search.temporal.server(context)?;
                let (request, limits) = self.search.resolve(&self.model, &context.settings)?;
                let repo = invocation.repo(None)?;
                let mut case = time_of_death::begin(context, &repo, &request)?;
                Venue::change(context, &mut case, server)?;
                search(invocation, &repo, case, limits, &self.model)
            }
            Some(Action::Resume {
                case,
                pace,
                temporal,
                no_temporal,
            }) => {
                let server = temporal.server(context)?;
                let (mut case, repo) = open_case(invocation, case.as_deref())?;
                if server.is_some() || no_temporal {
                    Venue::change(context, &mut case, server)?;
                }
                search(invocation, &repo, case, pace.limits(), &self.model)
            }
            Some(Action::List { all }) => list(invocation, all),
            Some(Action::Show(args)) => show(invocation, &args),
            Some(Action::Replay(args)) => postmortem::replay(invocation, &args),
            Some(Action::Autopsy { case }) => {
                postmortem::autopsy(invocation, case.as_deref(), &self.model)
            }
            Some(Action::Forget { case }) => forget(invocation, &case),
            Some(Action::Worker(args)) => temporal::work(invocation, args),
        }
    }
}

fn search(
    invocation: &Invocation,
    repo: &Repo,
    mut case: OpenCase,
    limits: Limits,
    model: &ModelFlags,
) -> Result<Status> {
    let (context, terminal) = (&invocation.context, &invocation.terminal);
    invocation.catch_interrupts()?;
    let (began, saved_checks) = (Instant::now(), case.receipts.len());
    let runner = LocalRunner::for_case(context, repo, &case);
    time_of_death::investigate(context, repo, &mut case, &runner, limits, &mut |event| {
        if let Event::Progress(progress) = event {
            context.notices.progress(&draw::progress(&progress));
        }
    })?;
    if !invocation.flags.json {
        let mut screen = terminal.screen();
        draw::verdict(&mut screen, &Report::of(&case)?);
        terminal.print(&screen)?;
    }

    let new_checks = case.receipts.len() - saved_checks;
    let budget = Budget {
        search_took: began.elapsed(),
        max_checks: limits
            .max_checks
            .map(|most| most.saturating_sub(new_checks)),
    };
    // The verdict stands, and is worth having, even if a later step fails or is stopped.
    let later = postmortem::after_the_verdict(invocation, repo, &mut case, runner, budget, model);
    let report = Report::of(&case)?;
    postmortem::print(invocation, |screen| draw::footer(screen, &report))?;
    if invocation.flags.json {
        terminal.print_document(&to_json(&report)?)?;
    }
    later.map(|()| Status::answered_if(report.is_answered()))
}

fn list(invocation: &Invocation, all: bool) -> Result<Status> {
    let repo = (!all).then(|| invocation.repo(None)).transpose();
    let repo = repo.map_err(|error| error.hint("--all lists the cases of every repository"))?;
    let cases = time_of_death::list(&invocation.context, repo.as_ref())?;
    invocation.show(&cases, |screen, cases| draw::list(screen, cases, all))?;
    Ok(Status::Answered)
}

fn show(invocation: &Invocation, args: &ShowArgs) -> Result<Status> {
    if let Some(format) = args.format {
        return postmortem::export(invocation, args, format);
    }
    let report = Report::of(&load_case(invocation, args.case.as_deref())?)?;
    invocation.show(&report, draw::case)?;
    Ok(Status::answered_if(report.is_answered()))
}

fn forget(invocation: &Invocation, name: &str) -> Result<Status> {
    let (store, id) = find_case(invocation, Some(name))?;
    // A damaged case can be forgotten too.
    let case = store.load(&id).ok();
    store.forget(&id)?;
    case.inspect(|case| Venue::leave(&invocation.context, case));
    workspace::clear_abandoned(&invocation.context.env);
    invocation.show(&serde_json::json!({ "forgotten": id }), |screen, _| {
        screen.line(format!("Forgot case {id}."));
    })?;
    Ok(Status::Answered)
}

fn find_case(invocation: &Invocation, name: Option<&str>) -> Result<(Store, String)> {
    let store = Store::new(&invocation.context.env)?;
    let id = store.find(name, || invocation.repo(None))?;
    Ok((store, id))
}

fn load_case(invocation: &Invocation, name: Option<&str>) -> Result<Case> {
    let (store, id) = find_case(invocation, name)?;
    store.load(&id)
}

/// A case to add to, with its repository, wherever the user stands.
fn open_case(invocation: &Invocation, name: Option<&str>) -> Result<(OpenCase, Repo)> {
    let (store, id) = find_case(invocation, name)?;
    let case = store.open(&id)?;
    let header = &case.header;
    // If the repository has moved, the current one will do as long as it has the commits.
    let has_the_ends = |repo: &Repo| {
        [&header.good, &header.bad]
            .iter()
            .all(|end| repo.commit(end.commit).is_ok())
    };
    let repo = invocation
        .repo(Some(Path::new(&header.repository)))
        .or_else(|error| {
            let current = invocation.repo(None).ok().filter(has_the_ends);
            current.ok_or_else(|| error.hint("if the repository has moved, run this inside it"))
        })?;
    Ok((case, repo))
}
