//! Standard error: progress, and warnings, hints and errors worded as git words them.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::screen::write_line;
use super::{Line, Screen, Tone};
use crate::base::context::Notices;
use crate::base::error::Error;
use crate::base::sync::lock;
use crate::base::text::neutralise;

/// Quicker work shows no progress, so that it does not flicker.
const SPINNER_DELAY: Duration = Duration::from_millis(250);
/// In a log, progress is a plain line now and then.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

pub struct StatusLine {
    colour: bool,
    animated: bool,
    progress: Mutex<Progress>,
}

struct Progress {
    spinner: Option<ProgressBar>,
    last_logged: Instant,
}

impl StatusLine {
    pub fn new(colour: bool, animated: bool) -> Arc<Self> {
        let progress = Mutex::new(Progress {
            spinner: None,
            last_logged: Instant::now(),
        });
        Arc::new(Self {
            colour,
            animated,
            progress,
        })
    }

    /// Removes the progress line.
    pub fn clear(&self) {
        if let Some(spinner) = self.lock().spinner.take() {
            spinner.finish_and_clear();
        }
    }

    /// Shows what is known so far under the progress line, until that is removed.
    pub fn show_meanwhile(&self, screen: &Screen) {
        let mut bytes = Vec::new();
        if self.animated && screen.write(&mut bytes, self.colour).is_ok() {
            let text = String::from_utf8_lossy(&bytes).trim_end().to_owned();
            (self.lock().spinner.get_or_insert_with(spinner)).set_prefix(text);
        }
    }

    pub fn error(&self, error: &Error) {
        self.clear();
        self.say(Tone::Bad, "error: ", &error.message);
        for hint in &error.hints {
            self.hint(hint);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    fn say(&self, tone: Tone, label: &str, message: &str) {
        let write = || {
            let mut bytes = Vec::new();
            for line in message.lines() {
                write_line(&mut bytes, &Line::of(tone, label).plain(line), self.colour)?;
                bytes.push(b'\n');
            }
            io::stderr().write_all(&bytes)
        };
        // With stderr gone there is nowhere left to complain.
        match &self.lock().spinner {
            Some(spinner) => spinner.suspend(write).ok(),
            None => write().ok(),
        };
    }
}

impl Notices for StatusLine {
    fn warning(&self, message: &str) {
        self.say(Tone::Warn, "warning: ", message);
    }

    fn hint(&self, message: &str) {
        self.say(Tone::Warn, "hint: ", message);
    }

    fn note(&self, message: &str) {
        self.say(Tone::Plain, "", message);
    }

    fn share_done(&self, doing: &str, percent: u8) {
        let done = usize::from(percent.min(100) / 4);
        let bar = match self.animated {
            true => format!(" {}{}", "█".repeat(done), "░".repeat(25 - done)),
            false => ":".to_owned(),
        };
        self.progress(&format!("{doing}{bar} {percent}%"));
    }

    fn progress(&self, message: &str) {
        let mut progress = self.lock();
        if self.animated {
            let spinner = progress.spinner.get_or_insert_with(spinner);
            spinner.set_message(neutralise(message).into_owned());
        } else if progress.last_logged.elapsed() >= LOG_INTERVAL {
            progress.last_logged = Instant::now();
            drop(progress);
            self.note(message);
        }
    }
}

fn spinner() -> ProgressBar {
    let style = |template| {
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
    };
    let waited = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let seconds = state.elapsed().as_secs();
        if seconds >= 3 {
            write!(out, "{seconds} s  ").ok();
        }
    };
    let spinner = ProgressBar::new_spinner().with_style(style(""));
    let shown = style("{spinner} {waited}{wide_msg}\n{prefix}").with_key("waited", waited);
    let later = spinner.downgrade();
    std::thread::spawn(move || {
        std::thread::sleep(SPINNER_DELAY);
        if let Some(spinner) = later.upgrade().filter(|spinner| !spinner.is_finished()) {
            spinner.set_style(shown);
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
    });
    spinner
}
