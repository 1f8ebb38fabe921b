//! `git seance search`, and what the conversation offers too: `ask`, `autopsy`, `resurrect`, `rest`.

use std::io;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{ErrorKind, IoContext, Result};
use crate::base::outcome::Outcome;
use crate::front::cli::{Invocation, Status};
use crate::front::render::{Flow, Line, Screen, Tone, citations, seance::ghost as draw};
use crate::jobs::seance::ghost::{Answer, Conversation, Event, Ghost, OBITUARY, Testimony};
use crate::jobs::seance::{self, Neighbours};
use crate::outside::git::Repo;
use crate::outside::model::{self, Model, ModelChoice, Speaker};

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct RestFlags {
    /// Save it as OBITUARY.md, at the top of the work tree
    #[arg(long)]
    pub write: bool,

    /// With --write, replace an OBITUARY.md that is already there
    #[arg(long, requires = "write")]
    pub force: bool,
}

/// A ghost, and whoever lends it a voice.
pub struct GhostTerminal<'a> {
    pub invocation: &'a Invocation,
    pub ghost: Ghost,
    pub model: Option<Model>,
}

pub fn search(invocation: &Invocation, words: &str, folders: &[PathBuf]) -> Result<Status> {
    let context = &invocation.context;
    let search =
        seance::search(context, words, &seance::roots(context, folders)).map_err(|error| {
            match error.kind {
                ErrorKind::Io => {
                    error.hint("several words to search for go in quotes, as one argument")
                }
                _ => error,
            }
        })?;
    invocation.show(&search, draw::search)?;
    Ok(Status::answered_if(search.outcome == Outcome::Answered))
}

impl<'a> GhostTerminal<'a> {
    pub fn open(invocation: &'a Invocation, repo: Repo, choice: &ModelChoice) -> Result<Self> {
        let record = seance::record(&invocation.context, &repo, Neighbours::Beside)?;
        Ok(Self {
            invocation,
            ghost: Ghost::summon(repo, record)?,
            model: model::choose(&invocation.context, choice)?,
        })
    }

    pub fn ask(&self, conversation: &mut Conversation, question: &str) -> Result<Status> {
        let Invocation { context, flags, .. } = self.invocation;
        let model = self.model.as_ref();
        let answer = if flags.json {
            let answer = self
                .ghost
                .ask(context, model, conversation, question, &mut |_| {})?;
            self.invocation.show(&answer, |_, _| {})?;
            answer
        } else {
            if self.previews() {
                self.stream(None, &mut conversation.clone(), question)?;
                self.announce_model()?;
            }
            self.stream(model, conversation, question)?
        };
        Ok(Status::answered_if(answer.outcome == Outcome::Answered))
    }

    fn stream(
        &self,
        model: Option<&Model>,
        conversation: &mut Conversation,
        question: &str,
    ) -> Result<Answer> {
        let Invocation {
            context, terminal, ..
        } = self.invocation;
        let mut flow = Flow::new(terminal, 0);
        let (mut written, mut has_spoken, mut is_repeat) = (Ok(()), false, false);
        let mut write = |event| match event {
            Event::Restart => {
                is_repeat = self.previews();
                flow.push(
                    Tone::Warn,
                    if has_spoken {
                        " [broken off, and not checked]\n\n"
                    } else {
                        ""
                    },
                )
            }
            Event::Piece(_) if is_repeat => Ok(()),
            Event::Piece(piece) => {
                has_spoken = true;
                let (tone, text) = citations::styled(&piece);
                flow.push(tone, &text)
            }
        };
        let answer = self
            .ghost
            .ask(context, model, conversation, question, &mut |event| {
                if written.is_ok() {
                    written = write(event);
                } else {
                    // Nobody is reading, so the model need not go on.
                    context.cancel.cancel();
                }
            });
        written.and(flow.finish())?;
        let answer = answer?;
        if !is_repeat {
            let mut screen = terminal.screen();
            screen.verbatim("");
            draw::after_answer(&mut screen, &answer);
            terminal.print(&screen)?;
        }
        Ok(answer)
    }

    pub fn autopsy(&self) -> Result<Status> {
        let is_alive = self.ghost.record().grave.cause.is_none();
        if is_alive {
            self.invocation.show(
                &self.ghost.autopsy(&self.invocation.context, None)?,
                draw::autopsy,
            )?;
        } else {
            let autopsy = self.perform(Ghost::autopsy, draw::autopsy)?;
            self.conclude(&autopsy, &autopsy.testimony, draw::autopsy)?;
        }
        Ok(Status::Answered)
    }

    pub fn resurrect(&self) -> Result<Status> {
        let rite = self.perform(Ghost::resurrect, draw::resurrection)?;
        self.conclude(&rite, &rite.testimony, draw::resurrection)?;
        Ok(Status::Answered)
    }

    pub fn rest(&self, flags: RestFlags) -> Result<Status> {
        let (context, ghost) = (&self.invocation.context, &self.ghost);
        let can_ask = self.invocation.terminal.is_interactive() && !self.invocation.flags.json;
        if flags.write {
            ghost.check_obituary_path(flags.force || can_ask)?;
        }
        let mut obituary = self.perform(Ghost::rest, draw::obituary)?;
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
        Ok(Status::Answered)
    }

    /// A model on a CPU takes minutes, so whoever is watching gets the built-in answer first.
    fn previews(&self) -> bool {
        self.model.is_some() && !self.invocation.flags.json && self.invocation.terminal.is_watched()
    }

    fn perform<R>(
        &self,
        rite: impl Fn(&Ghost, &Context, Option<&Model>) -> Result<R>,
        draw: impl Fn(&mut Screen, &R),
    ) -> Result<R> {
        let Invocation {
            context, terminal, ..
        } = self.invocation;
        if self.previews() {
            let mut screen = terminal.screen();
            draw(&mut screen, &rite(&self.ghost, context, None)?);
            terminal.print(&screen)?;
            self.announce_model()?;
        }
        rite(&self.ghost, context, self.model.as_ref())
    }

    fn conclude<R: Serialize>(
        &self,
        report: &R,
        testimony: &Testimony,
        draw: impl FnOnce(&mut Screen, &R),
    ) -> Result<()> {
        let is_repeat = self.previews() && testimony.speaker == Speaker::BuiltIn;
        if is_repeat {
            Ok(())
        } else {
            self.invocation.show(report, draw)
        }
    }

    fn announce_model(&self) -> Result<()> {
        let name = self.model.as_ref().map_or("", Model::name);
        let mut screen = self.invocation.terminal.screen();
        screen.verbatim("");
        screen.line(Line::of(
            Tone::Dim,
            format!("In the voice of {name} (Ctrl-C stops it):"),
        ));
        self.invocation.terminal.print(&screen)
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
