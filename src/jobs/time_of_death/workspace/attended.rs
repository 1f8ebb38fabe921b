//! Runs a manual search's command on the user's terminal, while they are asked about it.
//!
//! A server runs on beside the question. A command that reads the keyboard is stopped by the
//! system when it first tries, and then has the terminal to itself until it ends.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::process::{GRACE, POLL, Supervisor, milliseconds};
use crate::base::error::{Error, Result, describe_io};
use crate::base::platform::{ProcessTree, TerminalLoan};
use crate::jobs::time_of_death::manual::{OnlookerQuestion, OnlookerReply, Sitting};
use crate::jobs::time_of_death::receipt::Execution;
use crate::jobs::time_of_death::search::Outcome;

/// A command that ends within this time is done printing before the question comes.
const HEAD_START: Duration = Duration::from_secs(2);

impl Supervisor {
    pub fn attend(&mut self, command: Option<Command>, sitting: &Sitting) -> Result<Execution> {
        let started = Instant::now();
        let mut tree = command.and_then(|mut command| {
            // Answers from a pipe are ours, and standard output is for the result.
            let is_typed = io::stdin().is_terminal();
            command.stdin(if is_typed {
                Stdio::inherit()
            } else {
                Stdio::null()
            });
            command.stdout(io::stderr());
            let complain = |cause: &io::Error| {
                let cause = describe_io(cause);
                (self.notices).warning(&format!("cannot run the command: {cause}"));
            };
            self.watchdog
                .spawn(command, false)
                .inspect_err(complain)
                .ok()
        });
        let answer = self.hear(tree.as_mut(), sitting);
        let mut exit_code = None;
        if let Some(mut tree) = tree {
            exit_code = tree.try_wait().ok().flatten().and_then(|it| it.code());
            tree.ask_to_stop();
            let asked = Instant::now();
            while is_running(&mut tree) && asked.elapsed() < GRACE {
                thread::sleep(POLL);
            }
            self.watchdog.end(tree);
        }
        Ok(Execution {
            answer: Some(answer?),
            exit_code,
            duration_ms: milliseconds(started.elapsed()),
            ..Execution::default()
        })
    }

    fn hear(&self, mut tree: Option<&mut ProcessTree>, sitting: &Sitting) -> Result<Outcome> {
        let started = Instant::now();
        loop {
            self.cancel.check()?;
            tree = tree.and_then(|tree| is_running(tree).then_some(tree));
            match &mut tree {
                Some(tree) if tree.is_waiting_for_the_terminal() => self.lend_terminal(tree)?,
                Some(_) if started.elapsed() < HEAD_START => thread::sleep(POLL),
                _ => {
                    let mut is_overtaken = || {
                        let has_news = |tree: &mut &mut ProcessTree| {
                            !is_running(tree) || tree.is_waiting_for_the_terminal()
                        };
                        self.cancel.is_cancelled() || tree.as_mut().is_some_and(has_news)
                    };
                    let response = sitting.ask(OnlookerQuestion::Verdict, &mut is_overtaken)?;
                    if let Some(OnlookerReply::Is(outcome)) = response {
                        return Ok(outcome);
                    }
                }
            }
        }
    }

    fn lend_terminal(&self, tree: &mut ProcessTree) -> Result<()> {
        self.notices
            .note("the command has the keyboard: end it, as with Ctrl-C, to answer");
        let _loan = TerminalLoan::to(tree)
            .map_err(|cause| Error::system("give the command the terminal", &cause))?;
        while is_running(tree) && !tree.is_stopped() {
            self.cancel.check()?;
            thread::sleep(POLL);
        }
        Ok(())
    }
}

fn is_running(tree: &mut ProcessTree) -> bool {
    matches!(tree.try_wait(), Ok(None))
}
