//! Running the built commands through git, as a user does.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::support::{Sandbox, TestRepo};

#[derive(Debug)]
pub struct Ran {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    /// Asserts that standard output holds this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    /// Asserts that standard error holds this text.
    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause} in {self:?}"))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// Those of this build, unless `SEANCE_TEST_BIN` names another's folder.
pub fn binaries() -> PathBuf {
    let built = Path::new(env!("CARGO_BIN_EXE_git-seance"))
        .parent()
        .unwrap();
    std::env::var_os("SEANCE_TEST_BIN").map_or(built.to_owned(), PathBuf::from)
}

impl Sandbox {
    /// `git ARGS`, with our commands on PATH, ready to adjust or spawn.
    pub fn git_command(&self, folder: &Path, args: &[&str]) -> Command {
        let path = self.vars().remove(std::ffi::OsStr::new("PATH")).unwrap();
        let path = std::iter::once(binaries()).chain(std::env::split_paths(&path));
        let mut git = self.command("git", folder);
        git.env("PATH", std::env::join_paths(path).unwrap())
            .args(args);
        git
    }

    /// Runs `git ARGS`, as in `["pamyo", "a.py:1"]`.
    pub fn run(&self, folder: &Path, args: &[&str]) -> Ran {
        self.git_command(folder, args).output().unwrap().into()
    }
}

impl TestRepo {
    pub fn run(&self, args: &[&str]) -> Ran {
        self.sandbox.run(&self.path, args)
    }
}
