//! Starting the git program so that it changes nothing, fetches nothing, runs nothing that a
//! repository configures, and prints the same whatever the user's config says.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::hooks;
use crate::base::context::Cancel;
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, IoContext, Result, describe_io};
use crate::base::platform;
use crate::base::redact::redact;
use crate::base::settings::Settings;
use crate::base::sync::lock;

/// The first with `--path-format` and `--config-env`.
const OLDEST_GIT: (u32, u32) = (2, 31);
const WATCH_EVERY: Duration = Duration::from_millis(20);

/// What `git rev-parse --local-env-vars` lists, less the variables that carry `git -c`, which
/// git too passes on to other repositories. An inherited `GIT_DIR` would beat `-C`.
pub const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const OUTPUT_VARIABLES: [&str; 5] = [
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

const FIXED_CONFIG: [&str; 16] = [
    "color.ui=never",
    "core.fsmonitor=",
    "core.quotePath=false",
    "diff.autoRefreshIndex=false",
    "diff.relative=false",
    "diff.suppressBlankEmpty=false",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "grep.column=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "maintenance.auto=false",
    "status.submoduleSummary=false",
    "submodule.recurse=false",
];

/// One run of git. Paths are literal, never globs.
#[must_use]
pub(super) struct GitCommand {
    /// Holds the options that go before the subcommand.
    command: Command,
    args: Vec<OsString>,
    input: Option<Vec<u8>>,
    deadline: Option<Instant>,
    cancel: Option<Cancel>,
    may_fetch: bool,
    may_lack_objects: bool,
}

pub(super) type Explainer = Box<dyn Fn(&str) -> Error + Send + Sync>;

/// How a run ended, for callers to whom a failure is an answer.
pub(super) struct Finished {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl GitCommand {
    /// Runs in `folder`, free of any repository that the environment names. `args` starts with
    /// the subcommand. For the user's repository use [`super::Repo::git`].
    pub fn new(
        env: &Env,
        folder: &Path,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Self> {
        let mut command = unguarded_git(env)?;
        for name in REPOSITORY_VARIABLES.iter().chain(&OUTPUT_VARIABLES) {
            command.env_remove(name);
        }
        command.current_dir(folder).arg("--no-pager").envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_LITERAL_PATHSPECS", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            // Stops lazy fetches in versions that do not know the variable above.
            ("GIT_ALLOW_PROTOCOL", "none"),
        ]);
        for setting in FIXED_CONFIG {
            command.args(["-c", setting]);
        }
        if cfg!(windows) {
            command.args(["-c", "core.longpaths=true"]);
        }
        let git = Self::around(command).args(args);
        Ok(git.config("core.hooksPath", platform::NULL_DEVICE))
    }

    fn around(command: Command) -> Self {
        Self {
            command,
            args: Vec::new(),
            input: None,
            deadline: None,
            cancel: None,
            may_fetch: false,
            may_lack_objects: false,
        }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// Adds `--` and paths as git stores them.
    pub fn paths(self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let paths = paths.into_iter();
        self.arg("--")
            .args(paths.map(|path| platform::path_from_git(path.as_ref())))
    }

    /// An option of git itself, which goes before the subcommand.
    pub fn option(mut self, option: impl AsRef<OsStr>) -> Self {
        self.command.arg(option);
        self
    }

    pub fn config(self, key: &str, value: impl AsRef<OsStr>) -> Self {
        let mut setting = OsString::from(format!("{key}="));
        setting.push(value);
        self.option("-c").option(setting)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets git reach remotes, under the user's own protocol rules.
    pub fn allow_fetching(mut self, env: &Env) -> Self {
        self.may_fetch = true;
        self.command.env_remove("GIT_NO_LAZY_FETCH");
        match env.var_os("GIT_ALLOW_PROTOCOL") {
            Some(allowed) => self.command.env("GIT_ALLOW_PROTOCOL", allowed),
            None => self.command.env_remove("GIT_ALLOW_PROTOCOL"),
        };
        self
    }

    /// In a partial clone that may not fetch, a failure is put down to what the clone lacks.
    pub fn may_lack_objects(mut self, may: bool) -> Self {
        let reads_old_objects = matches!(
            self.subcommand(),
            "blame"
                | "cat-file"
                | "diff-index"
                | "diff-tree"
                | "grep"
                | "log"
                | "ls-tree"
                | "rev-list"
        );
        self.may_lack_objects = may && reads_old_objects;
        self
    }

    /// Makes an error of git's complaint, for after this command is gone.
    pub fn explainer(&self) -> Explainer {
        let (subcommand, may_lack_objects) = (self.subcommand().to_owned(), self.may_lack_objects);
        Box::new(move |stderr| match failure(&subcommand, stderr) {
            // Each version of git has other words for a missing object, or none that say so.
            error if may_lack_objects && !stderr.is_empty() => {
                super::fetch::not_fetched("an object that is needed").hint(error.message)
            }
            error => error,
        })
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Past the deadline git is killed, and the run is a `TimedOut` error.
    pub fn deadline(mut self, deadline: Option<Instant>) -> Self {
        self.deadline = deadline;
        self
    }

    /// For a long run: git is killed, and the run is an `Interrupted` error.
    pub fn until_cancelled(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    pub fn subcommand(&self) -> &str {
        let first = self.args.first();
        first.and_then(|arg| arg.to_str()).unwrap_or_default()
    }

    /// Standard output. Any exit status but 0 is an error in git's own words.
    pub fn run(self) -> Result<Vec<u8>> {
        self.stream(read_all)
    }

    /// As [`Self::run`], but exit status 1 is git's "no".
    pub fn run_or_no(self) -> Result<Option<Vec<u8>>> {
        let explain = self.explainer();
        let finished = self.finish()?;
        match finished.code {
            Some(0) => Ok(Some(finished.stdout)),
            Some(1) => Ok(None),
            _ => Err(explain(&finished.stderr)),
        }
    }

    /// Leaves the exit status for the caller to judge.
    pub fn finish(self) -> Result<Finished> {
        let (stdout, code, stderr) = self.supervise(read_all)?;
        Ok(Finished {
            code,
            stdout: stdout?,
            stderr,
        })
    }

    /// Hands the output to `read` as it comes. If `read` returns before the end, git is stopped.
    pub fn stream<T>(self, read: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        let explain = self.explainer();
        match self.supervise(read)? {
            (value, Some(0), _) => value,
            (_, _, stderr) => Err(explain(&stderr)),
        }
    }

    /// The command line, for a caller that starts and watches git itself.
    pub fn into_command(mut self) -> Result<Command> {
        if self.may_fetch || !hooks::is_only_reading(self.subcommand()) {
            hooks::switch_off(&mut self.command)
                .map_err(|cause| Error::system("run git", &cause))?;
        }
        let guards = guards_for(self.subcommand());
        let mut args = self.args.iter();
        self.command.args(args.next()).args(guards).args(args);
        Ok(self.command)
    }

    /// Starts git with all three streams piped, for a caller that talks to it.
    pub fn spawn(self) -> Result<Child> {
        let mut command = self.into_command()?;
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = piped.stderr(Stdio::piped()).spawn();
        let folder = command.get_current_dir().unwrap_or(Path::new("."));
        child.cannot("run git in", folder)
    }

    fn supervise<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
    ) -> Result<(Result<T>, Option<i32>, String)> {
        let (input, deadline, cancel) = (self.input.take(), self.deadline, self.cancel.take());
        let subcommand = self.subcommand().to_owned();
        let mut child = self.spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failure(&subcommand, "it has no pipes"));
        };
        let child = Mutex::new(child);
        let lock_child = || lock(&child);
        let (finished, watch) = mpsc::channel::<()>();

        thread::scope(|scope| {
            match input {
                // A failed write means that git has gone, and its exit status says why.
                Some(input) => drop(scope.spawn(move || stdin.write_all(&input))),
                None => drop(stdin),
            }
            let stderr = scope.spawn(|| read_complaints(stderr));
            let cancel = &cancel;
            let watchdog = (deadline.is_some() || cancel.is_some()).then(|| {
                scope.spawn(move || {
                    while watch.recv_timeout(WATCH_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                        let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
                        if is_late || cancel.as_ref().is_some_and(Cancel::is_cancelled) {
                            return lock_child().kill().is_ok();
                        }
                    }
                    false
                })
            });

            let mut output = BufReader::with_capacity(64 * 1024, EndWatcher::new(stdout));
            let value = read(&mut output);
            let stopped_early = !output.into_inner().reached_end;
            drop(finished);
            if watchdog.is_some_and(|watchdog| watchdog.join().unwrap_or(false)) {
                lock_child().wait().map_err(unreadable_output)?;
                cancel.iter().try_for_each(Cancel::check)?;
                let message = format!("git {subcommand} took too long");
                return Err(Error::new(ErrorKind::TimedOut, message));
            }
            if stopped_early {
                lock_child().kill().map_err(unreadable_output)?;
            }
            let status = lock_child().wait().map_err(unreadable_output)?;
            let code = if stopped_early {
                Some(0)
            } else {
                status.code()
            };
            Ok((value, code, stderr.join().unwrap_or_default()))
        })
    }
}

/// Porcelain runs textconv and external diff programs unless it is told not to.
fn guards_for(subcommand: &str) -> &'static [&'static str] {
    match subcommand {
        "diff" | "log" | "show" => &["--no-ext-diff", "--no-textconv", "--no-color"],
        "blame" => &["--no-textconv", "--no-ignore-revs-file"],
        "grep" => &["--no-textconv", "--no-color"],
        _ => &[],
    }
}

struct EndWatcher {
    output: ChildStdout,
    reached_end: bool,
}

impl EndWatcher {
    fn new(output: ChildStdout) -> Self {
        Self {
            output,
            reached_end: false,
        }
    }
}

impl Read for EndWatcher {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.output.read(buffer)?;
        self.reached_end |= count == 0 && !buffer.is_empty();
        Ok(count)
    }
}

fn read_all(output: &mut dyn BufRead) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes).map_err(unreadable_output)?;
    Ok(bytes)
}

/// The start of git's stderr; the rest is drained so that git never blocks on it.
pub(super) fn read_complaints(mut stderr: impl Read) -> String {
    let mut bytes = Vec::new();
    let kept = stderr.by_ref().take(64 * 1024).read_to_end(&mut bytes);
    match kept.and_then(|_| io::copy(&mut stderr, &mut io::sink())) {
        Ok(_) => bytes.to_str_lossy().into_owned(),
        Err(cause) => describe_io(&cause),
    }
}

pub(super) fn unreadable_output(cause: io::Error) -> Error {
    let message = format!("cannot read git's output: {}", describe_io(&cause));
    Error::new(ErrorKind::Git, message)
}

/// A failed run as an error: git's fatal line, with its own advice as hints.
pub(super) fn failure(subcommand: &str, stderr: &str) -> Error {
    // git may repeat a remote's address, token and all.
    let stderr = redact(stderr);
    let lines: Vec<&str> = stderr.lines().map(str::trim).collect();
    let find = |prefix| lines.iter().position(|line| line.starts_with(prefix));
    let start = find("fatal: ").or_else(|| find("error: ")).unwrap_or(0);
    let mut lines = lines.iter().skip(start).filter(|line| !line.is_empty());
    let first = lines.next().map_or("it gave no reason", |line| {
        line.trim_start_matches("fatal: ")
            .trim_start_matches("error: ")
    });
    let error = if first.contains("dubious ownership") {
        Error::new(ErrorKind::Git, first)
    } else {
        Error::new(ErrorKind::Git, format!("git {subcommand} failed: {first}"))
    };
    lines.take(6).fold(error, |error, line| {
        error.hint(line.trim_start_matches("hint: "))
    })
}

/// git with the user's environment, in English so that its errors can be told apart.
fn unguarded_git(env: &Env) -> Result<Command> {
    let program = platform::find_program("git", env.var_os("PATH")).ok_or_else(|| {
        Error::new(ErrorKind::Git, "cannot find 'git' on PATH").hint(install_hint())
    })?;
    let mut command = Command::new(program);
    command.env_clear().envs(env.vars()).env("LC_ALL", "C");
    command.current_dir(env.cwd());
    Ok(command)
}

fn install_hint() -> String {
    let (major, minor) = OLDEST_GIT;
    format!("install git {major}.{minor} or later: https://git-scm.com/downloads")
}

/// git's version, or an error if it is missing or too old.
pub fn version(env: &Env) -> Result<String> {
    let output = GitCommand::around(unguarded_git(env)?)
        .arg("--version")
        .run()?;
    let output = output.to_str_lossy();
    let version = output.trim().trim_start_matches("git version ");
    let mut numbers = version.split('.').map(|part| part.parse().unwrap_or(0));
    if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < OLDEST_GIT {
        let message = format!("git {version} is too old");
        return Err(Error::new(ErrorKind::Git, message).hint(install_hint()));
    }
    Ok(version.to_owned())
}

pub(super) const LIST_CONFIG: [&str; 4] = ["config", "-z", "--list", "--show-scope"];

/// The config that git would use here, `git -c` included.
pub fn read_settings(env: &Env) -> Result<Settings> {
    let listing = GitCommand::around(unguarded_git(env)?)
        .args(LIST_CONFIG)
        .run();
    let listing = listing.map_err(|error| version(env).err().unwrap_or(error))?;
    Ok(Settings::parse(env, &listing))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_token_in_a_complaint_is_hidden() {
        let stderr =
            "fatal: unable to access 'https://example.com/a.git?access_token=9f8e7d6c5b4a3210/'\n";
        let message = super::failure("fetch", stderr).message;
        assert!(message.starts_with("git fetch failed: unable to access 'https://example.com"));
        assert!(!message.contains("9f8e7d6c"), "{message}");
    }
}
