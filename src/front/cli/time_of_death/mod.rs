//! `git time-of-death`: requests from the command line, and events and reports onto the screen.

mod args;
mod postmortem;
mod prompt;
mod temporal;

use std::ffi::OsString;
use std::sync::Arc;

use args::Action;
pub use args::TimeOfDeathArgs;

use super::{Command, CommonFlags, Exit, Invocation};
use crate::base::error::Result;
use crate::front::render::{Screen, postmortem as draw_later, time_of_death as draw, to_json};
use crate::jobs::time_of_death::{
    self as jobs, AutopsyRequest, CaseRequest, Event, ListRequest, Report, ResumeRequest,
};
use crate::outside::model::ModelChoice;

impl Command for TimeOfDeathArgs {
    const NAME: &'static str = "time-of-death";
    const ON_STRAY_ARGUMENT: &'static str = "the check and its own flags go after '--'";

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn parse_arguments(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        Self::from_arguments(arguments)
    }

    fn run(self, invocation: &Invocation) -> Result<Exit> {
        let (context, fetch) = (&invocation.context, invocation.flags.fetch);
        let model = ModelChoice::from_flags(self.model.model, self.model.no_model);
        let named = |case| CaseRequest {
            case,
            repository: None,
            fetch,
        };
        let onlooker = Arc::new(prompt::KeyboardOnlooker(invocation.terminal.status_line()));
        match self.action {
            None => {
                let request = self.search.into_request(model, fetch, onlooker)?;
                follow(invocation, |on_event| {
                    jobs::search(context, &request, on_event)
                })
            }
            Some(Action::Resume {
                case,
                pace,
                temporal,
                no_temporal,
            }) => {
                let request = ResumeRequest {
                    case: named(case),
                    limits: pace.limits(),
                    workers: temporal.workers(),
                    run_here: no_temporal,
                    onlooker: Some(onlooker),
                    model,
                };
                follow(invocation, |on_event| {
                    jobs::resume(context, &request, on_event)
                })
            }
            Some(Action::List { all }) => {
                let cases = jobs::list(
                    context,
                    &ListRequest {
                        repository: None,
                        all,
                    },
                )?;
                invocation.show(&cases, |screen, cases| draw::list(screen, cases, all))?;
                Ok(Exit::Answered)
            }
            Some(Action::Show(args)) => {
                postmortem::show(invocation, &named(args.case.clone()), &args)
            }
            Some(Action::Replay(args)) => {
                postmortem::replay(invocation, named(args.case.clone()), args)
            }
            Some(Action::Autopsy { case }) => autopsy(
                invocation,
                &AutopsyRequest {
                    case: named(case),
                    model,
                },
            ),
            Some(Action::Forget { case }) => {
                invocation.show(&jobs::forget(context, &named(Some(case)))?, |screen, it| {
                    screen.line(format!("Forgot case {}.", it.forgotten));
                })?;
                Ok(Exit::Answered)
            }
            Some(Action::Worker(args)) => {
                invocation.catch_interrupts()?;
                jobs::worker(context, &args.into_request()?).map(|()| Exit::Answered)
            }
        }
    }
}

fn follow(
    invocation: &Invocation,
    job: impl FnOnce(&mut dyn FnMut(Event)) -> Result<Report>,
) -> Result<Exit> {
    invocation.catch_interrupts()?;
    let (mut sections, mut found) = (Sections::new(invocation), None);
    let ended = job(&mut |event| {
        if let Event::Found(report) = event {
            found = Some(report.clone());
        }
        sections.show(event);
    });
    // The verdict is worth having even if a later step failed or was stopped.
    if let Some(report) = ended.as_ref().ok().or(found.as_ref()) {
        sections.finish(report, |screen| draw::footer(screen, report))?;
    }
    ended.map(|report| Exit::answered_if(report.is_answered()))
}

fn autopsy(invocation: &Invocation, request: &AutopsyRequest) -> Result<Exit> {
    invocation.catch_interrupts()?;
    let mut sections = Sections::new(invocation);
    let autopsy = jobs::autopsy(&invocation.context, request, &mut |event| {
        sections.show(event)
    })?;
    sections.finish(&autopsy, |screen| {
        draw_later::secrets(screen, autopsy.secrets_hidden)
    })?;
    Ok(Exit::Answered)
}

/// Prints each part of an answer as it comes, or under `--json` the whole at the end.
struct Sections<'a> {
    invocation: &'a Invocation,
    is_first: bool,
    /// The first failure to print, which is no reason to stop the checks.
    printed: Result<()>,
}

impl<'a> Sections<'a> {
    fn new(invocation: &'a Invocation) -> Self {
        Self {
            invocation,
            is_first: true,
            printed: Ok(()),
        }
    }

    fn show(&mut self, event: Event) {
        match event {
            Event::Progress(progress) => {
                self.invocation.context.notices.progress(&progress.summary)
            }
            Event::Found(report) => self.print(|screen| draw::verdict(screen, report)),
            Event::Replayed(replay) => self.print(|screen| draw_later::replay(screen, replay)),
            Event::Observed(autopsy) => self.print(|screen| draw_later::observed(screen, autopsy)),
            Event::Examined(autopsy) => {
                self.print(|screen| draw_later::hypothesis(screen, autopsy))
            }
            _ => {}
        }
    }

    fn finish(
        mut self,
        report: &impl serde::Serialize,
        footer: impl FnOnce(&mut Screen),
    ) -> Result<()> {
        if self.invocation.flags.json {
            return self.invocation.terminal.print_document(&to_json(report)?);
        }
        self.print(footer);
        self.printed
    }

    fn print(&mut self, draw: impl FnOnce(&mut Screen)) {
        let terminal = &self.invocation.terminal;
        let mut screen = terminal.screen();
        draw(&mut screen);
        if self.invocation.flags.json || screen.is_empty() || self.printed.is_err() {
            return;
        }
        let gap = if std::mem::take(&mut self.is_first) {
            ""
        } else {
            "\n"
        };
        self.printed = terminal
            .print_document(gap)
            .and_then(|()| terminal.print(&screen));
    }
}
