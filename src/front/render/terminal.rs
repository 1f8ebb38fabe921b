//! Standard output: its colour, its width, and git's pager.

use std::io::{self, IsTerminal, Write};
use std::process::Stdio;
use std::sync::Arc;

use termcolor::{ColorChoice, StandardStream};

use super::screen::write_line;
use super::{Line, Screen, StatusLine};
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::base::settings::{Settings, parse_git_bool};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ColourWhen {
    Auto,
    Always,
    Never,
}

pub struct Terminal {
    colour: bool,
    columns: Option<usize>,
    /// The pager's command, and the rows that fit without it.
    pager: Option<(String, usize)>,
    env: Env,
    status: Arc<StatusLine>,
}

impl Terminal {
    /// `name` is the subcommand's, as in `pager.<name>`.
    pub fn new(name: &str, flag: Option<ColourWhen>, env: &Env, settings: &Settings) -> Self {
        let is_dumb = env.var("TERM") == Some("dumb");
        let colour_for = |is_watched: bool| match colour_setting(flag, env, settings) {
            ColourWhen::Auto => is_watched && !is_dumb,
            when => when == ColourWhen::Always,
        };
        let size = terminal_size::terminal_size_of(io::stdout());
        let named_columns = env.var("COLUMNS").and_then(|text| text.parse().ok());
        let columns = named_columns.filter(|&columns| columns > 0);
        let in_pager = env.var("GIT_PAGER_IN_USE").and_then(parse_git_bool) == Some(true);
        let stderr_is_watched = io::stderr().is_terminal();
        Self {
            colour: colour_for(io::stdout().is_terminal() || in_pager),
            columns: columns.or(size.map(|(width, _)| width.0.into())),
            pager: pager_command(name, env, &settings.without_repository())
                .zip(size.map(|(_, height)| height.0.into()))
                .filter(|_| !is_dumb),
            env: env.clone(),
            status: StatusLine::new(colour_for(stderr_is_watched), stderr_is_watched && !is_dumb),
        }
    }

    pub fn status_line(&self) -> Arc<StatusLine> {
        Arc::clone(&self.status)
    }

    pub fn screen(&self) -> Screen {
        Screen::new(self.columns)
    }

    pub(super) fn columns(&self) -> Option<usize> {
        self.columns
    }

    /// A person is reading as it is written.
    pub fn is_watched(&self) -> bool {
        io::stdout().is_terminal()
    }

    /// A person can be asked something.
    pub fn is_interactive(&self) -> bool {
        self.is_watched() && io::stdin().is_terminal()
    }

    /// Writes at once, for output that more will follow.
    pub fn print(&self, screen: &Screen) -> Result<()> {
        unless_unread(self.write(|out| screen.write(out, self.colour)))
    }

    /// Writes through git's pager if it is taller than the terminal.
    pub fn page(&self, screen: &Screen) -> Result<()> {
        match &self.pager {
            Some((pager, rows)) if screen.height() >= *rows => self.run_pager(pager, screen),
            _ => self.print(screen),
        }
    }

    /// Writes a finished document, such as JSON or Markdown, which must already be safe to show.
    pub fn print_document(&self, text: &str) -> Result<()> {
        unless_unread(self.write(|out| out.write_all(text.as_bytes())))
    }

    /// Writes part of a line. A closed pipe is an error here, so that a model stops talking.
    pub(super) fn print_fragment(&self, line: &Line) -> Result<()> {
        self.write(|out| {
            let mut bytes = Vec::new();
            write_line(&mut bytes, line, self.colour)?;
            out.write_all(&bytes)
        })
    }

    fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.status.clear();
        // On Windows, asking for colour is what switches the console to ANSI.
        let choice = if self.colour {
            ColorChoice::Always
        } else {
            ColorChoice::Never
        };
        let stream = StandardStream::stdout(choice);
        let mut out = stream.lock();
        write(&mut out)
            .and_then(|()| out.flush())
            .map_err(output_error)
    }

    fn run_pager(&self, pager: &str, screen: &Screen) -> Result<()> {
        self.status.clear();
        let mut command = platform::shell_command(pager);
        for (name, default) in [("LESS", "FRX"), ("LV", "-c")] {
            if self.env.var_os(name).is_none() {
                command.env(name, default);
            }
        }
        let Ok(mut child) = command.stdin(Stdio::piped()).spawn() else {
            return self.print(screen);
        };
        let written = child
            .stdin
            .take()
            .map(|mut input| screen.write(&mut input, self.colour));
        // The shell's statuses for a program that it cannot find or run.
        if matches!(child.wait().map_err(output_error)?.code(), Some(126 | 127)) {
            return self.print(screen);
        }
        match written {
            Some(Err(cause)) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(output_error(cause))
            }
            _ => Ok(()),
        }
    }
}

fn colour_setting(flag: Option<ColourWhen>, env: &Env, settings: &Settings) -> ColourWhen {
    let from_env = env.var_os("NO_COLOR").map(|_| ColourWhen::Never);
    flag.or(from_env)
        .unwrap_or_else(|| match settings.config("color.ui") {
            Some("always") => ColourWhen::Always,
            Some(value) if value == "never" || parse_git_bool(value) == Some(false) => {
                ColourWhen::Never
            }
            _ => ColourWhen::Auto,
        })
}

/// In git's order of preference.
fn pager_command(name: &str, env: &Env, settings: &Settings) -> Option<String> {
    let own = settings.config(&format!("pager.{name}"));
    if own.and_then(parse_git_bool) == Some(false) {
        return None;
    }
    // Here an empty variable counts: it switches paging off.
    let variable = |wanted: &str| env.vars().find(|(name, _)| *name == wanted)?.1.to_str();
    let pager = variable("GIT_PAGER")
        .or(own.filter(|value| parse_git_bool(value).is_none()))
        .or_else(|| settings.config("core.pager"))
        .or_else(|| variable("PAGER"))
        .or_else(|| platform::find_program("less", env.var_os("PATH")).map(|_| "less"))?;
    (!matches!(pager, "" | "cat")).then(|| pager.to_owned())
}

/// A reader that has left, as `head` does, must not turn a "no" into exit status 0.
fn unless_unread(written: Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind == ErrorKind::ClosedPipe => Ok(()),
        written => written,
    }
}

fn output_error(cause: io::Error) -> Error {
    let mut error = Error::system("write the output", &cause);
    if cause.kind() == io::ErrorKind::BrokenPipe {
        error.kind = ErrorKind::ClosedPipe;
    }
    error
}
