//! Runs one command to its end or its time limit, and leaves none of its processes behind.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use regex::bytes::Regex;

use super::capture::{Capture, expectation};
use crate::base::context::{Cancel, Context, Notices};
use crate::base::error::{IoContext, Result, describe_io};
use crate::base::platform::{self, ProcessTree, Watchdog};
use crate::base::sync::lock;
use crate::jobs::time_of_death::measure::{Measure, NumberReader, ValueUnit};
use crate::jobs::time_of_death::receipt::{Ending, Execution};
use crate::jobs::time_of_death::recipe::Recipe;
use crate::jobs::time_of_death::wording;

pub const POLL: Duration = Duration::from_millis(10);
/// Between asking a check to stop and killing it.
pub const GRACE: Duration = Duration::from_secs(2);
/// For a process that the check left behind, such as a `tee`, to finish writing.
const LAST_WORDS: Duration = Duration::from_millis(100);
/// An installation takes as long as it takes, however quick the check.
const LEAST_SETUP_LIMIT: Duration = Duration::from_secs(3600);
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
const SETUP_PATIENCE: Duration = Duration::from_secs(60);
/// Times the longest check so far, and between one such note and the next.
const PATIENCE_FACTOR: u32 = 3;

/// How long a check may take. It can be changed, or the check called off, while it runs.
#[derive(Debug, Clone)]
pub struct TimeLimit {
    milliseconds: Arc<AtomicU64>,
    called_off: Cancel,
}

impl TimeLimit {
    pub fn new(limit: Duration) -> Self {
        let new = Self {
            milliseconds: Arc::default(),
            called_off: Cancel::default(),
        };
        new.set(limit);
        new
    }

    pub fn set(&self, limit: Duration) {
        self.milliseconds
            .store(milliseconds(limit), Ordering::SeqCst);
    }

    pub fn get(&self) -> Duration {
        Duration::from_millis(self.milliseconds.load(Ordering::SeqCst))
    }

    /// Ends the runs under this limit with an `Interrupted` error.
    pub fn call_off(&self) {
        self.called_off.cancel();
    }
}

pub fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Setup,
}

pub struct Supervisor {
    pub(super) cancel: Cancel,
    expect: Option<Regex>,
    measure: Option<Measure>,
    reader: Option<NumberReader>,
    root: PathBuf,
    pub(super) watchdog: Watchdog,
    pub(super) notices: Arc<dyn Notices>,
    /// How long a check runs before the user hears that it may hang.
    patience: Duration,
    has_hinted: Cell<bool>,
}

impl Supervisor {
    pub fn new(context: &Context, recipe: &Recipe, root: &Path) -> Result<Self> {
        Ok(Self {
            cancel: context.cancel.clone(),
            expect: recipe.expect.as_deref().map(expectation).transpose()?,
            measure: recipe.measure.clone(),
            reader: recipe
                .measure
                .as_ref()
                .map(Measure::reader)
                .transpose()?
                .flatten(),
            root: root.to_owned(),
            notices: context.notices.clone(),
            patience: FIRST_PATIENCE,
            has_hinted: Cell::new(false),
            watchdog: Watchdog::start().cannot("start a shell in", root)?,
        })
    }

    pub fn not_started(&self, obstacle: &str) -> Execution {
        let mut capture = Capture::default();
        capture.push(format!("{obstacle}\n").as_bytes());
        Execution {
            ending: Ending::NotStarted,
            ..self.execution(capture)
        }
    }

    pub fn run(
        &mut self,
        mut command: Command,
        purpose: Purpose,
        limit: &TimeLimit,
    ) -> Result<Execution> {
        let program = PathBuf::from(command.get_program());
        // One pipe for both streams keeps their lines in order.
        let (output, writer) = io::pipe().cannot("run", &program)?;
        command.stdin(Stdio::null());
        command.stdout(writer.try_clone().cannot("run", &program)?);
        command.stderr(writer);
        let measure = self.measure.as_ref().filter(|_| purpose == Purpose::Check);
        if measure == Some(&Measure::Memory) {
            platform::start_without_our_memory(&mut command);
        }
        let reader = measure.and(self.reader.clone());
        let started = Instant::now();
        let mut tree = match self.watchdog.spawn(command, purpose == Purpose::Setup) {
            Ok(tree) => tree,
            Err(cause) => {
                let (program, cause) = (program.display(), describe_io(&cause));
                return Ok(self.not_started(&format!("cannot run '{program}': {cause}")));
            }
        };
        let capture = Arc::new(Mutex::new(Capture::expecting(self.expect.clone(), reader)));
        let drained = drain(output, Arc::clone(&capture));

        let is_stopped = || self.cancel.is_cancelled() || limit.called_off.is_cancelled();
        let is_late = || match purpose {
            Purpose::Check => started.elapsed() > limit.get(),
            Purpose::Setup => started.elapsed() > limit.get().max(LEAST_SETUP_LIMIT),
        };
        let (name, mut patience) = match purpose {
            Purpose::Check => ("the check", self.patience),
            Purpose::Setup => ("--setup", SETUP_PATIENCE),
        };
        let status = wait(&mut tree, &drained, |tree| {
            if tree.is_waiting_for_the_terminal() {
                self.notices.warning(&format!(
                    "{name} waits for input from the terminal, and would wait for ever{}",
                    self.last_line(&capture)
                ));
                self.notices
                    .hint("give it a flag or a variable that keeps it from asking");
                return true;
            }
            if started.elapsed() > patience {
                let (time, last) = (
                    wording::duration(patience.as_millis()),
                    self.last_line(&capture),
                );
                self.notices
                    .note(&format!("{name} is still running after {time}{last}"));
                if purpose == Purpose::Check && !self.has_hinted.replace(true) {
                    self.notices.hint("if it hangs, or waits for input that it will never get, stop it with Ctrl-C or set --timeout");
                }
                patience = patience.saturating_mul(PATIENCE_FACTOR);
            }
            is_stopped() || is_late()
        });
        let duration = started.elapsed();
        let own = match measure {
            Some(Measure::Time) => Some((duration.as_secs_f64(), ValueUnit::Seconds)),
            Some(Measure::Memory) => tree.peak_memory().map(|it| (it as f64, ValueUnit::Bytes)),
            _ => None,
        };
        if purpose == Purpose::Check && matches!(status, Ok(Some(_))) {
            self.patience = self.patience.max(duration.saturating_mul(PATIENCE_FACTOR));
        }
        if matches!(status, Ok(None)) {
            tree.ask_to_stop();
            let asked = Instant::now();
            // However that goes, it is killed next.
            wait(&mut tree, &drained, |_| asked.elapsed() > GRACE).ok();
        }
        drained.recv_timeout(LAST_WORDS).ok();
        self.watchdog.end(tree);
        // A daemon that could not be found, or one of --setup, may hold the pipe open for ever.
        drained.recv_timeout(GRACE).ok();

        let status = status.cannot("wait for", &program)?;
        // Whatever told us to stop may have struck the check too.
        if !status.is_some_and(|status| status.success()) {
            self.cancel.check()?;
            limit.called_off.check()?;
        }
        let capture = std::mem::take(&mut *lock(&capture));
        let printed = self.execution(capture);
        Ok(Execution {
            value: own.map(|own| own.0).or(printed.value),
            unit: own.map(|own| own.1).or(printed.unit),
            ending: status.map_or(Ending::TimedOut, |_| Ending::Exited),
            exit_code: status.and_then(|status| status.code()),
            signal: status.and_then(platform::signal_of),
            duration_ms: milliseconds(duration),
            ..printed
        })
    }

    /// Completes a sentence about a command that is running.
    fn last_line(&self, capture: &Mutex<Capture>) -> String {
        let output = lock(capture).clone().finish(&self.root).text;
        match output.lines().map(str::trim).rfind(|line| !line.is_empty()) {
            Some(line) => format!("; it last printed: {line:.200}"),
            None => "; it has printed nothing".to_owned(),
        }
    }

    fn execution(&self, capture: Capture) -> Execution {
        let captured = capture.finish(&self.root);
        let is_ambiguous = captured.amounts.len() > 1;
        let amount = captured.amounts.first().filter(|_| !is_ambiguous);
        Execution {
            value: amount.map(|amount| amount.value),
            unit: amount.and_then(|amount| amount.unit),
            is_ambiguous,
            clean: true,
            secrets_hidden: captured.text.hidden(),
            output: captured.text.into_string(),
            output_bytes: captured.bytes,
            expected: captured.expected,
            ..Execution::default()
        }
    }
}

/// Reads on a thread of its own. The channel closes when the pipe does.
fn drain(mut output: io::PipeReader, capture: Arc<Mutex<Capture>>) -> Receiver<()> {
    let (open, closed) = mpsc::channel();
    thread::spawn(move || {
        let _open = open;
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match output.read(&mut buffer) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return,
                Ok(count) => {
                    let mut capture = lock(&capture);
                    capture.push(&buffer[..count]);
                }
            }
        }
    });
    closed
}

/// `None` if `give_up` said so first.
fn wait(
    tree: &mut ProcessTree,
    drained: &Receiver<()>,
    mut give_up: impl FnMut(&ProcessTree) -> bool,
) -> io::Result<Option<ExitStatus>> {
    let mut pause = Duration::from_micros(20);
    loop {
        if let Some(status) = tree.try_wait()? {
            return Ok(Some(status));
        }
        if give_up(tree) {
            return Ok(None);
        }
        // The pipe nearly always closes an instant before the exit, so that is the alarm clock.
        if drained.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(pause);
            pause = POLL.min(pause * 2);
        }
    }
}
