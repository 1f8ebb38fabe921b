//! Runs one command to its end or its time limit, and leaves none of its processes behind.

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
use crate::base::context::{Cancel, Context};
use crate::base::error::{IoContext, Result, describe_io};
use crate::base::platform::{self, ProcessTree, Watchdog};
use crate::base::sync::lock;
use crate::jobs::time_of_death::receipt::{Ending, Execution};
use crate::jobs::time_of_death::recipe::Recipe;

const POLL: Duration = Duration::from_millis(10);
/// Between asking a check to stop and killing it.
const GRACE: Duration = Duration::from_secs(2);
/// For a process that the check left behind, such as a `tee`, to finish writing.
const LAST_WORDS: Duration = Duration::from_millis(100);
/// An installation takes as long as it takes, however quick the check.
const LEAST_SETUP_LIMIT: Duration = Duration::from_secs(3600);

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

fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Setup,
}

pub struct Supervisor {
    cancel: Cancel,
    expect: Option<Regex>,
    root: PathBuf,
    watchdog: Watchdog,
}

impl Supervisor {
    pub fn new(context: &Context, recipe: &Recipe, root: &Path) -> Result<Self> {
        Ok(Self {
            cancel: context.cancel.clone(),
            expect: recipe.expect.as_deref().map(expectation).transpose()?,
            root: root.to_owned(),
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
        let started = Instant::now();
        let mut tree = match ProcessTree::spawn(command) {
            Ok(tree) => tree,
            Err(cause) => {
                let (program, cause) = (program.display(), describe_io(&cause));
                return Ok(self.not_started(&format!("cannot run '{program}': {cause}")));
            }
        };
        self.watchdog.watch(Some(&tree));
        let capture = Arc::new(Mutex::new(Capture::expecting(self.expect.clone())));
        let drained = drain(output, Arc::clone(&capture));

        let is_stopped = || self.cancel.is_cancelled() || limit.called_off.is_cancelled();
        let is_late = || match purpose {
            Purpose::Check => started.elapsed() > limit.get(),
            Purpose::Setup => started.elapsed() > limit.get().max(LEAST_SETUP_LIMIT),
        };
        let status = wait(&mut tree, &drained, || is_stopped() || is_late());
        let duration = started.elapsed();
        if matches!(status, Ok(None)) {
            tree.ask_to_stop();
            let asked = Instant::now();
            // However that goes, it is killed next.
            wait(&mut tree, &drained, || asked.elapsed() > GRACE).ok();
        }
        drained.recv_timeout(LAST_WORDS).ok();
        drop(tree);
        self.watchdog.watch(None);
        // A daemon that left the process group may hold the pipe open for ever.
        drained.recv_timeout(GRACE).ok();

        let status = status.cannot("wait for", &program)?;
        // Whatever told us to stop may have struck the check too.
        if !status.is_some_and(|status| status.success()) {
            self.cancel.check()?;
            limit.called_off.check()?;
        }
        let capture = std::mem::take(&mut *lock(&capture));
        Ok(Execution {
            ending: status.map_or(Ending::TimedOut, |_| Ending::Exited),
            exit_code: status.and_then(|status| status.code()),
            signal: status.and_then(platform::signal_of),
            duration_ms: milliseconds(duration),
            ..self.execution(capture)
        })
    }

    fn execution(&self, capture: Capture) -> Execution {
        let captured = capture.finish(&self.root);
        Execution {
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
    give_up: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let mut pause = Duration::from_micros(20);
    loop {
        if let Some(status) = tree.try_wait()? {
            return Ok(Some(status));
        }
        if give_up() {
            return Ok(None);
        }
        // The pipe nearly always closes an instant before the exit, so that is the alarm clock.
        if drained.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(pause);
            pause = POLL.min(pause * 2);
        }
    }
}
