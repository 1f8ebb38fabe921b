//! A run of git that is read from, or talked to, a piece at a time.

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout};
use std::thread::{self, JoinHandle};

use super::program::{Explainer, GitCommand, failure, read_complaints, unreadable_output};
use crate::base::error::{Error, Result};

/// For a run that only reads: dropping it kills git.
pub(super) struct RunningGit {
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
    child: Child,
    explain: Explainer,
    complaints: Option<JoinHandle<String>>,
}

impl RunningGit {
    pub fn start(git: GitCommand) -> Result<Self> {
        let subcommand = git.subcommand().to_owned();
        let (explain, mut child) = (git.explainer(), git.spawn()?);
        match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
            (Some(input), Some(output), Some(stderr)) => Ok(Self {
                input,
                output: BufReader::new(output),
                child,
                explain,
                complaints: Some(thread::spawn(|| read_complaints(stderr))),
            }),
            _ => Err(failure(&subcommand, "it has no pipes")),
        }
    }

    /// Once all of its output is read.
    pub fn finish(mut self) -> Result<()> {
        match self.child.wait().map_err(unreadable_output)?.success() {
            true => Ok(()),
            false => Err(self.into_error()),
        }
    }

    pub fn into_error(mut self) -> Error {
        self.stop();
        let stderr = self.complaints.take().and_then(|reader| reader.join().ok());
        (self.explain)(&stderr.unwrap_or_default())
    }

    fn stop(&mut self) {
        // It may already have gone.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Drop for RunningGit {
    fn drop(&mut self) {
        self.stop();
    }
}
