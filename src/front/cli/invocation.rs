//! One run of a command, from its arguments to its exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use serde::Serialize;

use super::CommonFlags;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::front::render::{Screen, StatusLine, Terminal, to_json};

/// The arguments of one of the three commands.
pub trait Command: clap::Parser {
    /// What follows `git`.
    const NAME: &'static str;
    /// The hint for an argument that fits nowhere and resembles no flag.
    const ON_STRAY_ARGUMENT: &'static str = "a value that starts with a dash goes after '--'";

    fn common(&self) -> &CommonFlags;

    fn run(self, invocation: &Invocation) -> Result<Exit>;

    fn parse_arguments(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        Self::try_parse_from(arguments)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Answered = 0,
    /// An honest "no", such as silence or an inconclusive search.
    No = 1,
}

impl Exit {
    pub fn answered_if(is_answered: bool) -> Self {
        if is_answered {
            Self::Answered
        } else {
            Self::No
        }
    }
}

pub struct Invocation {
    pub context: Context,
    pub terminal: Terminal,
    pub flags: CommonFlags,
}

impl Invocation {
    fn new(name: &str, flags: CommonFlags) -> Result<Self> {
        let mut context = Context::from_process()?;
        let terminal = Terminal::new(name, flags.colour, &context.env, &context.settings);
        (context.notices, context.use_cache) = (terminal.status_line(), !flags.no_cache);
        let pamyo = format!("git-pamyo{}", std::env::consts::EXE_SUFFIX);
        context.pamyo_program = std::env::current_exe()
            .ok()
            .map(|own| own.with_file_name(pamyo));
        Ok(Self {
            context,
            terminal,
            flags,
        })
    }

    /// Prints a report as JSON under `--json`, else as `draw` draws it, through the pager.
    pub fn show<R: Serialize>(&self, report: &R, draw: impl FnOnce(&mut Screen, &R)) -> Result<()> {
        if self.flags.json {
            return self.terminal.print_document(&to_json(report)?);
        }
        let mut screen = self.terminal.screen();
        draw(&mut screen, report);
        self.terminal.page(&screen)
    }

    /// From now on Ctrl-C, a hang-up and SIGTERM set `context.cancel` and do not end the process.
    pub fn catch_interrupts(&self) -> Result<()> {
        let cancel = self.context.cancel.clone();
        match ctrlc::set_handler(move || cancel.cancel()) {
            Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
            Err(cause) => Err(Error::new(
                ErrorKind::Io,
                format!("cannot catch Ctrl-C: {cause}"),
            )),
        }
    }
}

pub fn main<C: Command>() -> ExitCode {
    let command = match C::parse_arguments(std::env::args_os().collect()) {
        Ok(command) => command,
        Err(refusal) => return explain_usage::<C>(&refusal),
    };
    let invocation = match Invocation::new(C::NAME, command.common().clone()) {
        Ok(invocation) => invocation,
        Err(error) => return fail(&StatusLine::new(false, false), &error),
    };
    let outcome = command.run(&invocation);
    let status_line = invocation.terminal.status_line();
    status_line.clear();
    match outcome {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => fail(&status_line, &error),
    }
}

fn fail(status_line: &StatusLine, error: &Error) -> ExitCode {
    // What a shell reports for a process that Ctrl-C ended.
    const INTERRUPTED: u8 = 130;
    if error.kind == ErrorKind::ClosedPipe {
        return ExitCode::SUCCESS;
    }
    status_line.error(error);
    ExitCode::from(if error.kind == ErrorKind::Interrupted {
        INTERRUPTED
    } else {
        2
    })
}

/// clap points to `--help`, which git turns into a manual page that may not be installed.
fn explain_usage<C: Command>(refusal: &clap::Error) -> ExitCode {
    let text = refusal.render().to_string();
    let Some(complaint) = text.strip_prefix("error: ") else {
        // Help or the version. If nobody is reading, there is nobody to tell.
        refusal.print().ok();
        return ExitCode::from(if refusal.use_stderr() { 2 } else { 0 });
    };
    let mut paragraphs = complaint.split("\n\n").map(str::trim);
    let first = paragraphs.next().unwrap_or_default();
    let message = first.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    // clap's own advice on dashes would have `-notes.py:4` typed as `-- -n`.
    let mut tips: Vec<&str> = paragraphs
        .flat_map(str::lines)
        .filter_map(|line| line.trim().strip_prefix("tip: "))
        .filter(|tip| !tip.starts_with("to pass "))
        .collect();
    if tips.is_empty() && refusal.kind() == clap::error::ErrorKind::UnknownArgument {
        tips.push(C::ON_STRAY_ARGUMENT);
    }
    let error = tips.into_iter().fold(Error::usage(message), Error::hint);
    let error = error.hint(format!("'git {} -h' shows the usage", C::NAME));
    fail(&StatusLine::new(false, false), &error)
}
