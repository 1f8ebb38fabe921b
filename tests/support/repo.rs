//! A real git repository whose commits have fixed dates, and so fixed ids.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::Sandbox;

/// 2020-01-01T12:00:00Z
const FIRST_COMMIT: i64 = 1_577_880_000;
const DAY: i64 = 86_400;

pub struct TestRepo {
    pub sandbox: Sandbox,
    pub path: PathBuf,
    clock: Cell<i64>,
}

impl TestRepo {
    pub fn at(sandbox: &Sandbox, path: PathBuf) -> Self {
        Self {
            sandbox: sandbox.clone(),
            path,
            clock: Cell::new(FIRST_COMMIT),
        }
    }

    /// Dates the next commit (RFC 3339). Each commit moves the clock on by a day.
    pub fn on(&self, date: &str) -> &Self {
        self.clock
            .set(date.parse::<jiff::Timestamp>().unwrap().as_second());
        self
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        self.sandbox.write(self.path.join(path), content);
        self
    }

    /// Commits everything in the work tree, and returns the full id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&[
            "commit",
            "-q",
            "--allow-empty",
            "--allow-empty-message",
            "-m",
            message,
        ]);
        self.clock.set(self.clock.get() + DAY);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Trimmed standard output of a git command that must succeed.
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.try_git(args);
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn try_git(&self, args: &[&str]) -> Output {
        let date = format!("{} +0000", self.clock.get());
        let mut git = self.sandbox.command("git", &self.path);
        git.env("GIT_AUTHOR_DATE", &date)
            .env("GIT_COMMITTER_DATE", &date);
        git.args(args).output().unwrap()
    }

    /// A clone beside this one; `options` are those of `git clone`.
    pub fn clone_as(&self, name: &str, options: &[&str]) -> Self {
        let (url, path) = (
            format!("file://{}", self.path.display()),
            self.sandbox.path(name),
        );
        self.git(&[&["clone", "-q"], options, &[&url, path.to_str().unwrap()]].concat());
        Self {
            sandbox: self.sandbox.clone(),
            path,
            clock: self.clock.clone(),
        }
    }
}
