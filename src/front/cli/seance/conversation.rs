//! The séance itself: a prompt with line editing and history, until the user leaves.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, process, thread};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::ghost::{GhostTerminal, RestFlags};
use crate::base::context::Cancel;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::redact;
use crate::front::cli::Exit;
use crate::front::render::{Line, Tone, seance::ghost as draw};
use crate::jobs::seance::ghost::{Conversation, SUGGESTIONS};

const COMMANDS: [(&str, &str); 6] = [
    ("/show C3", "open a receipt"),
    ("/autopsy", "the cause of death, and an epitaph"),
    ("/resurrect", "three small steps toward a second life"),
    ("/rest", "the obituary"),
    ("/help", "this list"),
    ("/quit", "leave, as Ctrl-D does; Ctrl-C stops a reply"),
];

impl GhostTerminal<'_> {
    pub fn converse(mut self) -> Result<Exit> {
        let (context, terminal) = (&self.invocation.context, &self.invocation.terminal);
        let mut editor = DefaultEditor::new().map_err(unreadable)?;
        let history = self.history_file();
        // History is a comfort: without it the conversation goes on.
        history.as_ref().map(|path| editor.load_history(path).ok());
        self.invocation.catch_interrupts()?;
        let at_prompt = end_on_signal_at_prompt(context.cancel.clone());
        self.greet()?;
        let mut conversation = Conversation::default();
        let mut was_interrupted = false;
        loop {
            terminal.print_document("\n")?;
            if context.cancel.is_cancelled() {
                // git passes Ctrl-C on to us a second time, which must not look like a `kill`.
                thread::sleep(Duration::from_millis(250));
            }
            context.cancel.reset();
            at_prompt.store(true, Ordering::SeqCst);
            let line = editor.readline("> ");
            at_prompt.store(false, Ordering::SeqCst);
            let line = match line {
                Ok(line) => line,
                Err(ReadlineError::Interrupted)
                    if !std::mem::replace(&mut was_interrupted, true) =>
                {
                    context.notices.hint("Ctrl-C again, Ctrl-D or /quit leaves");
                    continue;
                }
                Err(ReadlineError::Interrupted | ReadlineError::Eof) => {
                    return Ok(Exit::Answered);
                }
                Err(cause) => return Err(unreadable(cause)),
            };
            was_interrupted = false;
            if editor
                .add_history_entry(redact(line.trim()).as_str())
                .map_err(unreadable)?
            {
                history
                    .as_ref()
                    .map(|path| editor.append_history(path).ok());
            }
            if [
                "/quit", "/exit", "/q", "/bye", "quit", "exit", "bye", "goodbye",
            ]
            .contains(&line.trim())
            {
                return Ok(Exit::Answered);
            }
            match self.respond(&mut conversation, line.trim()) {
                Ok(()) => {}
                Err(error) if error.kind == ErrorKind::ClosedPipe => return Err(error),
                Err(error) if error.kind == ErrorKind::Interrupted => {
                    terminal.status_line().clear();
                    context.notices.note("(stopped)");
                }
                Err(error) => terminal.status_line().error(&error),
            }
        }
    }

    fn respond(&mut self, conversation: &mut Conversation, line: &str) -> Result<()> {
        let context = &self.invocation.context;
        let may_tell_the_risk = !line.is_empty() && !line.starts_with("/show");
        if may_tell_the_risk && let Some(ghost) = self.ghost.refreshed(context)? {
            context
                .notices
                .note("the repository has changed, so its ghost has read it again");
            (self.ghost, *conversation) = (ghost, Conversation::default());
        }
        let mut words = line.split_whitespace();
        match words.next() {
            None => Ok(()),
            Some("/help" | "/?") => self.help(),
            Some("/show") if line == "/show" => {
                Err(Error::usage("/show needs an id").hint("for example: /show C1"))
            }
            Some("/show") => words.try_for_each(|id| {
                self.invocation.show(
                    &self.ghost.evidence(&self.invocation.context, id)?,
                    draw::evidence,
                )
            }),
            Some("/autopsy") => self.autopsy().map(drop),
            Some("/resurrect") => self.resurrect().map(drop),
            Some("/rest") => self.rest(RestFlags::default()).map(drop),
            Some(word) if word == line && word.rfind('/') == Some(0) => {
                Err(Error::usage(format!("there is no command '{word}'")).hint("/help lists them"))
            }
            Some(_) => self.ask(conversation, line).map(drop),
        }
    }

    fn greet(&self) -> Result<()> {
        let grave = &self.ghost.record().grave;
        let presence = if grave.cause.is_some() {
            format!("The ghost of {} is listening.", grave.name)
        } else {
            format!("{} is alive, and listening.", grave.name)
        };
        let mut screen = self.invocation.terminal.screen();
        crate::front::render::seance::record(&mut screen, self.ghost.record(), false);
        screen.gap();
        let advice = format!(
            " Try \"{}\" or \"{}\"; /help lists the commands, and Ctrl-D leaves.",
            SUGGESTIONS[0], SUGGESTIONS[1]
        );
        screen.line(Line::of(Tone::Bold, presence).and(Tone::Dim, advice));
        self.invocation.terminal.print(&screen)
    }

    fn help(&self) -> Result<()> {
        let mut screen = self.invocation.terminal.screen();
        for (command, effect) in COMMANDS {
            screen.item(Line::of(Tone::Accent, format!("  {command:<12}")), effect);
        }
        screen.gap();
        screen.item(
            "  ",
            format!(
                "Ask about anything in the code or its history, or: {}",
                SUGGESTIONS.join(" ")
            ),
        );
        self.invocation.terminal.print(&screen)
    }

    fn history_file(&self) -> Option<PathBuf> {
        let folder = self.invocation.context.env.state_dir().ok()?;
        fs::create_dir_all(&folder).ok()?;
        Some(folder.join("questions"))
    }
}

/// At the prompt Ctrl-C is a key, so a signal there is `kill` or a hang-up, and must still work.
fn end_on_signal_at_prompt(cancel: Cancel) -> Arc<AtomicBool> {
    const TERMINATED: i32 = 143;
    let at_prompt = Arc::new(AtomicBool::new(false));
    let watched = Arc::clone(&at_prompt);
    thread::spawn(move || {
        while !(watched.load(Ordering::SeqCst) && cancel.is_cancelled()) {
            thread::sleep(Duration::from_millis(200));
        }
        process::exit(TERMINATED)
    });
    at_prompt
}

fn unreadable(cause: ReadlineError) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot read from the terminal: {cause}"),
    )
    .hint("'git seance ask QUESTION' needs none")
}
