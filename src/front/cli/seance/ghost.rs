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
    AskRequest, Attribution, Conversation, Ghost, GhostRequest, OBITUARY, Preview, SpeechEvent,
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
            SpeechEvent::Preview { answer, model } => self.preview(&*answer, &model, draw::answer),
            SpeechEvent::Restart => {
                is_repeat = self.has_previewed.get();
                let retraction = " [broken off, and not checked]\n\n";
                flow.push(Tone::Warn, if has_spoken { retraction } else { "" })
            }
            SpeechEvent::Piece(_) if is_repeat || flags.json => Ok(()),
            SpeechEvent::Piece(piece) => {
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
        let mut request = AskRequest::new(question, self.request.clone());
        request.preview = self.expect_preview();
        let answer = self
            .ghost
            .ask(context, &request, conversation, &mut on_event);
        written.and(flow.finish())?;
        let answer = answer?;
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
        self.conclude(&autopsy, &autopsy.attribution, draw::autopsy)
    }

    pub fn resurrect(&self) -> Result<Exit> {
        let plan = self.with_preview(draw::resurrection, Ghost::resurrect)?;
        self.conclude(&plan, &plan.attribution, draw::resurrection)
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
        self.conclude(&obituary, &obituary.attribution, draw::obituary)?;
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

    fn with_preview<R>(
        &self,
        draw: fn(&mut Screen, &R),
        job: impl FnOnce(&Ghost, &Context, &GhostRequest, Preview<'_, R>) -> Result<R>,
    ) -> Result<R> {
        let mut printed = Ok(());
        let mut show = |report: &R, model: &str| printed = self.preview(report, model, draw);
        let preview: Preview<'_, R> = self.expect_preview().then_some(&mut show);
        let report = job(
            &self.ghost,
            &self.invocation.context,
            &self.request,
            preview,
        );
        printed.and(report)
    }

    /// Whoever is watching gets the built-in engine's report ahead of a model's.
    fn expect_preview(&self) -> bool {
        self.has_previewed.set(false);
        self.invocation.terminal.is_watched() && !self.invocation.flags.json
    }

    fn preview<R>(&self, report: &R, model: &str, draw: fn(&mut Screen, &R)) -> Result<()> {
        let mut screen = self.invocation.terminal.screen();
        draw(&mut screen, report);
        screen.gap();
        let notice = format!("In the voice of {model} (Ctrl-C stops it):");
        screen.line(Line::of(Tone::Dim, notice));
        self.has_previewed.set(true);
        self.invocation.terminal.print(&screen)
    }

    fn conclude<R: Serialize>(
        &self,
        report: &R,
        attribution: &Attribution,
        draw: fn(&mut Screen, &R),
    ) -> Result<Exit> {
        if !self.has_previewed.get() || attribution.speaker != Speaker::BuiltIn {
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
