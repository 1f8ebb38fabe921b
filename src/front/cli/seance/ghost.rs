//! A ghost on a terminal: `ask`, `autopsy`, `resurrect` and `rest`, alone or in a conversation.

use std::cell::Cell;
use std::io;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::outcome::AnswerOutcome;
use crate::front::cli::{Exit, Invocation};
use crate::front::render::{Flow, Line, Screen, Tone, citations, seance::ghost as draw};
use crate::jobs::seance::RecordRequest;
use crate::jobs::seance::ghost::{
    Answer, Conversation, Event, Ghost, GhostRequest, OBITUARY, Preview, Testimony,
};
use crate::outside::model::{ModelChoice, Speaker};

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct RestFlags {
    /// Save it as OBITUARY.md, at the top of the work tree
    #[arg(long)]
    pub write: bool,

    /// With --write, replace an OBITUARY.md that is already there
    #[arg(long, requires = "write")]
    pub force: bool,
}

pub struct GhostTerminal<'a> {
    pub invocation: &'a Invocation,
    pub ghost: Ghost,
    request: GhostRequest,
    /// Whether the built-in engine's form of the current report is already on the screen.
    has_previewed: Cell<bool>,
}

impl<'a> GhostTerminal<'a> {
    pub fn summon(
        invocation: &'a Invocation,
        repo: &RecordRequest,
        model: &ModelChoice,
    ) -> Result<Self> {
        Ok(Self {
            invocation,
            ghost: Ghost::summon(&invocation.context, repo)?,
            request: GhostRequest::new(model.clone()),
            has_previewed: Cell::default(),
        })
    }

    pub fn ask(&self, conversation: &mut Conversation, question: &str) -> Result<Exit> {
        let Invocation {
            context,
            terminal,
            flags,
        } = self.invocation;
        let mut flow = Flow::new(terminal);
        let (mut written, mut has_spoken, mut is_repeat) = (Ok(()), false, false);
        let mut write = |event| match event {
            Event::Restart => {
                is_repeat = self.has_previewed.get();
                let retraction = " [broken off, and not checked]\n\n";
                flow.push(Tone::Warn, if has_spoken { retraction } else { "" })
            }
            Event::Piece(_) if is_repeat || flags.json => Ok(()),
            Event::Piece(piece) => {
                has_spoken = true;
                let (tone, text) = citations::styled(&piece);
                flow.push(tone, &text)
            }
        };
        let mut on_event = |event| match written {
            Ok(()) => written = write(event),
            // Nobody is reading, so the model need not go on.
            Err(_) => context.cancel.cancel(),
        };
        let answer = self.with_preview(draw::answer, |ghost, context, request, preview| {
            ghost.ask(
                context,
                request,
                conversation,
                question,
                preview,
                &mut on_event,
            )
        });
        written.and(flow.finish())?;
        let answer: Answer = answer?;
        if flags.json {
            self.invocation.show(&answer, draw::answer)?;
        } else if !is_repeat {
            let mut screen = terminal.screen();
            screen.verbatim("");
            draw::after_answer(&mut screen, &answer);
            terminal.print(&screen)?;
        }
        Ok(Exit::answered_if(answer.outcome == AnswerOutcome::Answered))
    }

    pub fn autopsy(&self) -> Result<Exit> {
        let autopsy = self.with_preview(draw::autopsy, Ghost::autopsy)?;
        self.conclude(&autopsy, &autopsy.testimony, draw::autopsy)
    }

    pub fn resurrect(&self) -> Result<Exit> {
        let plan = self.with_preview(draw::resurrection, Ghost::resurrect)?;
        self.conclude(&plan, &plan.testimony, draw::resurrection)
    }

    pub fn rest(&self, flags: RestFlags) -> Result<Exit> {
        let (context, ghost) = (&self.invocation.context, &self.ghost);
        let can_ask = self.invocation.terminal.is_interactive() && !self.invocation.flags.json;
        if flags.write {
            ghost.check_obituary_path(flags.force || can_ask)?;
        }
        let mut obituary = self.with_preview(draw::obituary, Ghost::rest)?;
        let is_decided = flags.write && (flags.force || !ghost.has_obituary());
        if is_decided {
            ghost.save_obituary(&mut obituary, flags.force)?;
        }
        self.conclude(&obituary, &obituary.testimony, draw::obituary)?;
        if !is_decided && can_ask && ghost.check_obituary_path(true).is_ok() {
            let exists = ghost.has_obituary();
            if self.confirm(&if exists {
                format!("Replace {OBITUARY} with this?")
            } else {
                format!("Save this as {OBITUARY}?")
            })? {
                ghost.save_obituary(&mut obituary, exists)?;
            }
        }
        if let Some(path) = &obituary.saved_to {
            context.notices.note(&format!("wrote '{path}'"));
        }
        Ok(Exit::Answered)
    }

    /// Runs a job. Whoever is watching gets the built-in engine's report ahead of a model's.
    fn with_preview<R>(
        &self,
        draw: fn(&mut Screen, &R),
        job: impl FnOnce(&Ghost, &Context, &GhostRequest, Preview<'_, R>) -> Result<R>,
    ) -> Result<R> {
        let Invocation {
            context,
            terminal,
            flags,
        } = self.invocation;
        let mut printed = Ok(());
        let mut show = |report: &R, model: &str| {
            let mut screen = terminal.screen();
            draw(&mut screen, report);
            screen.gap();
            screen.line(Line::of(
                Tone::Dim,
                format!("In the voice of {model} (Ctrl-C stops it):"),
            ));
            printed = terminal.print(&screen);
            self.has_previewed.set(true);
        };
        self.has_previewed.set(false);
        let is_watched = terminal.is_watched() && !flags.json;
        let report = job(
            &self.ghost,
            context,
            &self.request,
            is_watched.then_some(&mut show),
        );
        printed.and(report)
    }

    fn conclude<R: Serialize>(
        &self,
        report: &R,
        testimony: &Testimony,
        draw: fn(&mut Screen, &R),
    ) -> Result<Exit> {
        if !self.has_previewed.get() || testimony.speaker != Speaker::BuiltIn {
            self.invocation.show(report, draw)?;
        }
        Ok(Exit::Answered)
    }

    fn confirm(&self, question: &str) -> Result<bool> {
        self.invocation
            .terminal
            .print_document(&format!("\n{question} [y/N] "))?;
        let mut reply = String::new();
        io::stdin()
            .read_line(&mut reply)
            .cannot("read", "standard input")?;
        self.invocation.context.cancel.check()?;
        Ok(["y", "yes"].contains(&reply.trim().to_lowercase().as_str()))
    }
}
