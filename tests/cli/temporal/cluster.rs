//! A real Temporal server, and the processes round it. Each ends when it is dropped.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::run::Ran;
use crate::support::{Sandbox, TestRepo};
use crate::time_of_death::{CHECK, lines_of, wait_until};

pub struct Process {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    pub fn start(sandbox: &Sandbox, command: &mut Command) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        let [stdout, stderr] = ["out", "err"].map(|end| sandbox.path(format!("{number}.{end}")));
        command.stdout(File::create(&stdout).unwrap());
        command.stderr(File::create(&stderr).unwrap());
        let child = command.spawn().unwrap_or_else(|cause| {
            panic!("{command:?}: {cause}; run this test under 'scripts/with temporal COMMAND'")
        });
        Self {
            child,
            stdout,
            stderr,
        }
    }

    /// `git ARGS`, without git in between, so that a signal reaches it.
    pub fn ours(repo: &TestRepo, args: &[&str]) -> Self {
        let program = env!("CARGO_BIN_EXE_git-time-of-death");
        let mut command = repo.sandbox.command(program, &repo.path);
        Self::start(&repo.sandbox, command.args(&args[1..]))
    }

    pub fn said(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    #[track_caller]
    pub fn wait_to_hear(&self, text: &str) {
        wait_until(|| self.said().contains(text));
    }

    pub fn send(&self, signal: &str) {
        let pid = self.child.id().to_string();
        let sent = Command::new("kill").args(["-s", signal, &pid]).status();
        assert!(sent.unwrap().success());
    }

    #[track_caller]
    pub fn end_with(self, signal: &str) -> Ran {
        self.send(signal);
        self.finish()
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        let child = std::cell::RefCell::new(&mut self.child);
        wait_until(|| child.borrow_mut().try_wait().unwrap().is_some());
        Ran {
            code: self.child.wait().unwrap().code().unwrap_or(-1),
            stdout: fs::read_to_string(&self.stdout).unwrap(),
            stderr: self.said(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- process {} said:\n{}", self.child.id(), self.said());
        }
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

pub struct Temporal {
    sandbox: Sandbox,
    port: u16,
    pub address: String,
    process: Option<Process>,
}

impl Temporal {
    pub fn start(sandbox: &Sandbox) -> Self {
        let port = free_port();
        let mut server = Self {
            sandbox: sandbox.clone(),
            port,
            address: format!("127.0.0.1:{port}"),
            process: None,
        };
        server.restart();
        server
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// From the same file, at the same address.
    pub fn restart(&mut self) {
        self.kill();
        // It chooses its ports well before it binds them, and a test beside it may take one.
        self.process = (0..10).find_map(|_| self.listen());
        assert!(self.process.is_some(), "its ports were taken every time");
        wait_until(|| {
            self.ask(&["operator", "namespace", "describe", "-n", "default"])
                .is_some()
        });
    }

    /// The running server, or `None` if one of its ports was taken.
    fn listen(&self) -> Option<Process> {
        let mut command = self.sandbox.command("temporal", self.sandbox.root());
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1"]);
        command.args([
            "--port",
            &self.port.to_string(),
            "--db-filename",
            "temporal.db",
        ]);
        let process = Process::start(&self.sandbox, &mut command);
        let lost_a_port = || process.said().contains("address already in use");
        // It prints its address once it listens there.
        wait_until(|| lines_of(&process.stdout) > 2 || lost_a_port());
        (!lost_a_port()).then_some(process)
    }

    /// What the `temporal` command prints, if it succeeds.
    pub fn ask(&self, args: &[&str]) -> Option<Value> {
        let mut command = self.sandbox.command("temporal", self.sandbox.root());
        command.args(args);
        command.args(["--address", &self.address, "--output", "json"]);
        let output = command.output().unwrap();
        serde_json::from_slice(&output.stdout)
            .ok()
            .filter(|_| output.status.success())
    }

    /// Whether the workflow has a status such as `RUNNING`.
    pub fn is(&self, workflow: &str, status: &str) -> bool {
        let description = self.ask(&["workflow", "describe", "-w", workflow]);
        let status = format!("WORKFLOW_EXECUTION_STATUS_{status}");
        description.is_some_and(|found| found["workflowExecutionInfo"]["status"] == status)
    }

    pub fn worker(&self, repo: &TestRepo, name: &str) -> Process {
        worker(repo, &self.address, name, ".")
    }
}

/// Its checks see its name in `WORKER`.
pub fn worker(repo: &TestRepo, address: &str, name: &str, source: &str) -> Process {
    let repo = with_var(repo, "WORKER", name);
    let args = ["time-of-death", "worker", "--temporal", address];
    let worker = Process::ours(
        &repo,
        &[&args[..], &["--repo", source, "--name", name]].concat(),
    );
    worker.wait_to_hear("runs whatever is sent");
    worker
}

pub fn with_var(repo: &TestRepo, name: &str, value: impl AsRef<std::ffi::OsStr>) -> TestRepo {
    TestRepo::at(&repo.sandbox.with_var(name, &value), repo.path.clone())
}

/// The id of the first workflow that a client started.
pub fn workflow_in(said: &str) -> String {
    let (_, rest) = said.split_once("started workflow ").unwrap();
    rest.split(';').next().unwrap().to_owned()
}

/// A check that counts its runs, and holds back all but the first few until it is opened.
pub struct Gate {
    folder: PathBuf,
    pub check: String,
}

impl Gate {
    pub fn after(repo: &TestRepo, free_runs: usize) -> Self {
        let folder = repo.sandbox.path("gate");
        fs::create_dir(&folder).unwrap();
        let check = format!(
            r#"g='{}'; echo >> "$g/started"; free=
            for n in $(seq {free_runs}); do mkdir "$g/$n" 2>/dev/null && free=1 && break; done
            [ "$free" ] || [ -e "$g/open" ] || echo $$ >> "$g/held"
            until [ "$free" ] || [ -e "$g/open" ]; do sleep 0.1; done
            echo >> "$g/finished"; {CHECK}"#,
            folder.display()
        );
        Self { folder, check }
    }

    /// The ids of their processes.
    #[track_caller]
    pub fn wait_until_it_holds(&self, checks: usize) -> Vec<String> {
        wait_until(|| self.count("held") >= checks);
        let held = fs::read_to_string(self.folder.join("held")).unwrap();
        held.lines().map(str::to_owned).collect()
    }

    pub fn open(&self) {
        fs::write(self.folder.join("open"), "").unwrap();
    }

    /// The runs that have `started`, been `held` or `finished`.
    pub fn count(&self, what: &str) -> usize {
        lines_of(&self.folder.join(what))
    }
}
