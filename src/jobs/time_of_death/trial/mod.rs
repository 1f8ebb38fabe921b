//! Running the check on altered commits, once the culprit is known.
//!
//! Each run is saved as a receipt that names its exact tree. Work that was cut short simply starts
//! again, and is handed those receipts in place of new runs.

mod calibration;
pub mod edits;
#[cfg(test)]
pub mod fixture;
mod transplant;

use std::time::Instant;

pub use calibration::{Behaviour, Calibration, CalibrationRuns, Proof};
pub use transplant::{Transplanted, transplant};

use super::case::{Case, LogEntry, OpenCase};
use super::judge::Judge;
use super::measure::Gauge;
use super::measure::report::runs_in_words;
use super::receipt::{PlannedRun, Receipt};
use super::remote::{self, RemoteSearch};
use super::search::Effect;
use super::workspace::TimeLimit;
use super::{LocalRunner, Outcome, Phase, advice};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::outside::git::{Alterations, Oid};

/// Where the check changed.
#[derive(Debug, Clone, Copy)]
pub struct Boundary {
    /// A merge's first, unless that one behaves like the merge already.
    pub parent: Oid,
    pub culprit: Oid,
    pub change: Effect,
}

impl Boundary {
    pub fn of(case: &Case) -> Option<Self> {
        let finding = case.finding.as_ref()?;
        let first = Self {
            parent: *finding.parents.first()?,
            culprit: finding.culprit?,
            change: finding.change?,
        };
        let rate = |commit| {
            let tally: CalibrationRuns = case
                .runs_of(commit)
                .map(|run| first.sign(run.outcome))
                .collect();
            (tally.tested() > 0).then(|| tally.shows as f64 / tally.tested() as f64)
        };
        let differs = |&parent: &Oid| {
            rate(parent)
                .zip(rate(first.culprit))
                .is_some_and(|(its, culprits)| 2.0 * its < culprits)
        };
        let compared = finding.shifts.first().map(|shift| shift.parent);
        let parent = compared.or_else(|| finding.parents.iter().copied().find(differs));
        let parent = parent.unwrap_or(first.parent);
        Some(Self { parent, ..first })
    }

    /// `purpose` completes "so there is nothing to …".
    pub fn needed(case: &Case, purpose: &str) -> Result<Self> {
        let id = &case.header.id;
        Self::of(case).ok_or_else(|| {
            let message =
                format!("case '{id}' has no confirmed culprit, so there is nothing to {purpose}");
            Error::usage(message).hint(match &case.finding {
                Some(finding) if !finding.is_resumable() => {
                    format!("'git time-of-death show {id}' says why")
                }
                _ => format!("'git time-of-death resume {id}' goes on with the search"),
            })
        })
    }

    pub fn sign(&self, outcome: Outcome) -> Behaviour {
        match (outcome, self.change) {
            (Outcome::Untestable, _) => Behaviour::Unknown,
            (Outcome::Bad, Effect::Broke) | (Outcome::Good, Effect::Fixed) => {
                Behaviour::LikeCulprit
            }
            _ => Behaviour::LikeParent,
        }
    }

    /// What the search learnt of the check, from its runs on each side of the culprit.
    fn calibration(&self, case: &Case, gauge: Option<&Gauge>) -> Result<Calibration> {
        let history = case.history()?;
        let later = history.graph.descendants(history.ids.node(self.culprit));
        let is_after = |commit| {
            commit == self.culprit
                || history
                    .ids
                    .node(commit)
                    .is_some_and(|node| later.contains(node))
        };
        let side = |after: bool| {
            let runs = case.search_receipts().filter(|run| run.execution.clean);
            // Further off, a number may have other shifts.
            let is_near = |commit| gauge.is_none() || [self.parent, self.culprit].contains(&commit);
            let runs = runs.filter(|run| is_near(run.commit));
            let runs = runs.filter(|run| is_after(run.commit) == after);
            runs.map(|run| self.sign(run.outcome)).collect()
        };
        Ok(Calibration {
            before: side(false),
            after: side(true),
            flaky: case.finding.as_ref().is_some_and(|finding| finding.flaky)
                || gauge.is_some_and(Gauge::may_mislead),
            by_eye: case.header.recipe.manual,
            least_runs: case.header.repeat,
        })
    }
}

/// A commit, and what is done to it first.
pub struct Trial {
    pub base: Oid,
    pub alterations: Alterations,
    /// For its receipts. `None` runs the base itself, and not a new commit on top of it.
    pub words: Option<String>,
}

/// No new run starts beyond these.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allowance {
    /// Then a run is a `TimedOut` error.
    pub until: Option<Instant>,
    /// Then a run is a `Limit` error.
    pub checks: Option<usize>,
}

/// The runs of one trial, and what they come to.
pub struct Settled {
    pub sign: Behaviour,
    pub tally: CalibrationRuns,
    /// Indices among the case's receipts.
    pub receipts: Vec<usize>,
}

pub struct TrialRunner<'a, 'r> {
    context: &'a Context,
    runner: &'a LocalRunner<'r>,
    pub case: &'a mut OpenCase,
    pub boundary: Boundary,
    pub calibration: Calibration,
    pub allowance: Allowance,
    pub judge: Judge,
    gauge: Option<Gauge>,
    phase: Phase,
    time_limit: TimeLimit,
    /// The receipts of an earlier attempt that have not been used yet.
    saved: Vec<usize>,
}

impl<'a, 'r> TrialRunner<'a, 'r> {
    /// It reuses this phase's receipts from `first_receipt` on.
    pub fn new(
        context: &'a Context,
        runner: &'a LocalRunner<'r>,
        case: &'a mut OpenCase,
        phase: Phase,
        first_receipt: usize,
    ) -> Result<Self> {
        case.start_trace(context);
        let boundary = Boundary::needed(case, "test")?;
        let mut search_state = case.search_state()?;
        if phase == Phase::Narrow && case.header.recipe.measure.is_none() {
            let failures = |commit| {
                let runs = case
                    .runs_of(commit)
                    .rev()
                    .filter(|run| run.outcome == Outcome::Bad);
                runs.map(|run| &run.execution)
            };
            let failing = match boundary.change {
                Effect::Broke => boundary.culprit,
                Effect::Fixed => boundary.parent,
            };
            search_state
                .judge
                .insist_on(failures(failing), failures(case.header.bad.commit).next());
        }
        let receipts = case.receipts.iter().enumerate().skip(first_receipt);
        let gauge = Gauge::of(case, phase);
        Ok(Self {
            saved: receipts
                .filter(|(_, run)| run.phase == phase)
                .map(|(at, _)| at)
                .collect(),
            calibration: boundary.calibration(case, gauge.as_ref())?,
            gauge,
            time_limit: TimeLimit::new(search_state.time_limit()),
            judge: search_state.judge,
            allowance: Allowance::default(),
            context,
            runner,
            case,
            boundary,
            phase,
        })
    }

    /// Runs a trial in a clean tree until it is clear how it behaves. The result that would be
    /// `claimed` takes more proof than the others.
    pub fn settle(&mut self, trial: &Trial, claimed: Option<Behaviour>) -> Result<Settled> {
        let (mut signs, mut receipts) = (Vec::new(), Vec::new());
        loop {
            let tally = signs.iter().copied().collect();
            let sign = match self.calibration.verdict(tally, Proof::Quick) {
                quick @ Some(_) if quick == claimed => self.calibration.verdict(tally, Proof::Sure),
                quick => quick,
            };
            if let Some(sign) = sign {
                return Ok(Settled {
                    sign,
                    tally,
                    receipts,
                });
            }
            let at = self.run(trial, true)?;
            signs.push(self.boundary.sign(self.case.receipts[at].outcome));
            receipts.push(at);
        }
    }

    /// One run. It returns the index of its receipt in the case.
    pub fn run(&mut self, trial: &Trial, clean: bool) -> Result<usize> {
        let reference = match trial.alterations.is_empty() {
            true => self.boundary.parent,
            false => trial.base,
        };
        if self.gauge.as_ref().is_some_and(Gauge::is_noisy) {
            let unaltered = Trial {
                base: reference,
                alterations: Alterations::new(),
                words: None,
            };
            let at = self.run_beside(reference, &unaltered, clean)?;
            let value = self.case.receipts[at].value();
            self.gauge
                .iter_mut()
                .for_each(|it| it.note(reference, value));
        }
        self.run_beside(reference, trial, clean)
    }

    /// The runs of a trial in words, if they measured a number.
    pub fn value_in_words(&self, receipts: &[usize]) -> Option<String> {
        runs_in_words(receipts.iter().map(|&at| &self.case.receipts[at]))
    }

    /// A value is judged by how far it lies from that of `reference`.
    fn run_beside(&mut self, reference: Oid, trial: &Trial, clean: bool) -> Result<usize> {
        let runner = self.runner;
        if let Some(sitting) = &runner.sitting {
            let words = trial.words.as_deref().unwrap_or_default();
            sitting.introduce(format!("{} {words}", trial.base.short()));
        }
        let ran = runner.with_workspace(|workspace| {
            let altered = trial
                .words
                .is_some()
                .then(|| {
                    workspace
                        .repository()?
                        .alter(trial.base, &trial.alterations)
                })
                .transpose()?;
            let tree = altered.map(|altered| altered.tree);
            if let Some(at) = self.take_saved(trial.base, tree, clean) {
                return Ok(at);
            }
            self.allowance.spend()?;
            let commit = altered.map_or(trial.base, |altered| altered.commit);
            let planned = PlannedRun {
                commit,
                phase: self.phase,
                clean,
                set_up_again: false,
            };
            // A replay tests the user's own proposal, and brings its own two runs to compare with.
            let execution = match RemoteSearch::of(self.case)?
                .filter(|_| self.phase == Phase::Narrow)
            {
                Some(RemoteSearch { server, .. }) => {
                    let (made, limit) = ((workspace.repository()?, trial.base), &self.time_limit);
                    remote::run_trial(self.context, &server, self.case, made, &planned, limit)?
                }
                None => workspace.run(&planned, &self.time_limit)?,
            };
            let mut receipt = self.judge.judge(&planned, execution);
            if let Some((gauge, value)) = self.gauge.as_ref().zip(receipt.value())
                && gauge.shows_in(self.case, reference, value)
                    == (self.boundary.change == Effect::Broke)
            {
                receipt.outcome = Outcome::Bad;
            }
            self.case.append(LogEntry::Receipt(Receipt {
                commit: trial.base,
                altered: trial.words.clone(),
                tree,
                ..receipt
            }))?;
            let at = self.case.receipts.len() - 1;
            for notice in advice::of_a_failed_setup(self.case, &self.judge, &self.case.receipts[at])
            {
                self.case.tell(self.context, notice)?;
            }
            Ok(at)
        });
        // Ctrl-C also reaches the git that we were waiting for, whose complaint is beside the point.
        ran.map_err(|error| self.context.cancel.check().err().unwrap_or(error))
    }

    /// A trial as a patch for its base.
    pub fn patch(&self, trial: &Trial) -> Result<Vec<u8>> {
        self.runner.with_workspace(|workspace| {
            let clone = workspace.repository()?;
            clone.patch_between(
                trial.base,
                clone.alter(trial.base, &trial.alterations)?.commit,
            )
        })
    }

    fn take_saved(&mut self, base: Oid, tree: Option<Oid>, clean: bool) -> Option<usize> {
        let fits = |&at: &usize| {
            let run = &self.case.receipts[at];
            (run.commit, run.tree) == (base, tree) && (run.execution.clean || !clean)
        };
        let position = self.saved.iter().position(fits)?;
        Some(self.saved.remove(position))
    }
}

impl Allowance {
    fn spend(&mut self) -> Result<()> {
        if self.checks == Some(0) {
            return Err(Error::new(ErrorKind::Limit, "stopped at --max-checks"));
        } else if self.until.is_some_and(|until| Instant::now() >= until) {
            return Err(Error::new(ErrorKind::TimedOut, "ran out of time"));
        }
        self.checks = self.checks.map(|checks| checks - 1);
        Ok(())
    }
}
