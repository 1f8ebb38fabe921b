//! Where each job of the search runs. Like the search, it is a pure function of the receipts.
//!
//! Machines differ, and a commit that fails on one while its parent passes on another proves
//! nothing. So one worker, the witness, runs the confirmation, and must see the difference itself.

#[cfg(test)]
mod tests;

use super::messages::{CheckPlace, PlacedJob};
use crate::jobs::time_of_death::receipt::{PlannedRun, Receipt};
use crate::jobs::time_of_death::search::{
    Conclusion, Effect, Node, Outcome, Phase, WhyInconclusive,
};
use crate::jobs::time_of_death::search_state::{Next, SearchState};
use crate::outside::git::Oid;

/// A failure that shows three times in ten hides for this many runs once in a thousand.
const RUNS_TO_GIVE_UP: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub enum Dispatch {
    /// Start these. With none, wait for a job in flight.
    Run(Vec<PlacedJob>),
    Done(Conclusion),
}

pub struct Dispatcher<'a> {
    pub search_state: &'a SearchState,
    /// Those that the investigation has seen.
    pub receipts: &'a [Receipt],
    pub in_flight: &'a [PlacedJob],
    pub gone: &'a [String],
}

impl Dispatcher<'_> {
    pub fn next(&self) -> Dispatch {
        let in_flight: Vec<PlannedRun> = self.in_flight.iter().map(|placed| placed.job).collect();
        match self.search_state.next(&in_flight) {
            Next::Run(jobs) => Dispatch::Run(self.place(jobs)),
            // Every pair of values that it rests on was made by the witness.
            Next::Done(conclusion) if self.search_state.search.appraisal().is_some() => {
                Dispatch::Done(conclusion)
            }
            Next::Done(conclusion @ Conclusion::Confirmed { commit, change, .. }) => {
                let unwitnessed = self.unwitnessed(commit, change);
                unwitnessed.unwrap_or(Dispatch::Done(conclusion))
            }
            Next::Done(conclusion) => Dispatch::Done(conclusion),
        }
    }

    fn place(&self, jobs: Vec<PlannedRun>) -> Vec<PlacedJob> {
        let witness = self.witness();
        let mut placed_jobs = self.in_flight.to_vec();
        for mut job in jobs {
            let mut confirming = placed_jobs.iter().filter(|e| e.job.phase == Phase::Confirm);
            let is_busy = confirming.clone().next().is_some();
            let place = match witness {
                // No two machines are as fast, so only an exact number is searched on several.
                _ if let Some(appraisal) = self.search_state.search.appraisal() => match witness {
                    _ if appraisal.is_exact && job.phase == Phase::Search => CheckPlace::Anywhere,
                    Some(witness) => CheckPlace::Only(witness.to_owned()),
                    None if placed_jobs.is_empty() => CheckPlace::Anywhere,
                    None => continue,
                },
                _ if job.phase != Phase::Confirm => CheckPlace::Anywhere,
                // Whoever takes the first becomes the witness.
                None if is_busy => continue,
                None => CheckPlace::Anywhere,
                Some(witness) => {
                    let is_covered = confirming.any(|placed| placed.job.commit == job.commit)
                        || self.has_confirmed(witness, job.commit);
                    if is_busy && is_covered {
                        // Further runs are evidence like any other, and need not queue up.
                        job.phase = Phase::Search;
                        CheckPlace::RatherNot(witness.to_owned())
                    } else {
                        CheckPlace::Only(witness.to_owned())
                    }
                }
            };
            placed_jobs.push(PlacedJob { job, place });
        }
        placed_jobs.split_off(self.in_flight.len())
    }

    /// Whoever is confirming, else whoever did so last, else whoever has just become free.
    fn witness(&self) -> Option<&str> {
        let mut in_flight = self.in_flight.iter();
        if let Some(placed) = in_flight.find(|placed| placed.job.phase == Phase::Confirm) {
            return match &placed.place {
                CheckPlace::Only(worker) => Some(worker),
                CheckPlace::Anywhere | CheckPlace::RatherNot(_) => None,
            };
        }
        let latest = || self.receipts.iter().rev();
        let confirmations = latest().filter(|receipt| receipt.phase == Phase::Confirm);
        confirmations
            .chain(latest())
            .filter_map(|receipt| receipt.execution.worker.as_ref())
            .find(|worker| !self.gone.contains(worker))
            .map(String::as_str)
    }

    /// What is still to do if no one worker has told the culprit from each of its parents.
    fn unwitnessed(&self, node: Node, change: Effect) -> Option<Dispatch> {
        let SearchState { ids, search, .. } = self.search_state;
        let culprit = ids.of(node);
        let differs = |parent: Oid, worker: Option<&str>| {
            let shares = [parent, culprit].map(|id| self.share_changed(id, change, worker));
            matches!(shares, [Some(parent), Some(culprit)] if parent < culprit)
        };
        // A merged branch may be untestable, or have a fault of its own.
        let mut compared = ids.of_all(search.graph().parents(node));
        compared.retain(|&parent| differs(parent, None));
        let parents = compared.clone();
        compared.insert(0, culprit);

        let has_seen_it = |worker: &str| {
            compared.iter().all(|&id| self.has_confirmed(worker, id))
                && parents.iter().all(|&id| differs(id, Some(worker)))
        };
        let workers = self.receipts.iter().map(|r| r.execution.worker.as_deref());
        if workers.flatten().any(has_seen_it) {
            return None;
        }

        let give_up = |doubt| {
            Some(Dispatch::Done(Conclusion::Inconclusive {
                doubt,
                suspects: vec![node],
                confidence: None,
            }))
        };
        let max_checks = search.options.max_checks;
        if max_checks.is_some_and(|most| self.receipts.len() >= most) {
            return give_up(WhyInconclusive::MaxChecks);
        }
        let witness = self.witness();
        let turn = |&commit: &Oid| match witness {
            Some(witness) => self.confirmations(witness, commit),
            None => 0,
        };
        let next = compared.iter().copied().min_by_key(turn);
        let Some(commit) = next.filter(|commit| turn(commit) < RUNS_TO_GIVE_UP) else {
            return give_up(WhyInconclusive::Contradictory);
        };
        Some(Dispatch::Run(self.place(vec![PlannedRun {
            commit,
            phase: Phase::Confirm,
            clean: true,
            set_up_again: false,
        }])))
    }

    /// The commit's runs on one worker, or on all.
    fn runs(&self, commit: Oid, worker: Option<&str>) -> impl Iterator<Item = &Receipt> {
        self.receipts.iter().filter(move |receipt| {
            let is_there = worker.is_none() || receipt.execution.worker.as_deref() == worker;
            receipt.commit == commit && is_there
        })
    }

    fn confirmations(&self, worker: &str, commit: Oid) -> usize {
        let runs = self.runs(commit, Some(worker));
        runs.filter(|run| run.phase == Phase::Confirm).count()
    }

    fn has_confirmed(&self, worker: &str, commit: Oid) -> bool {
        self.confirmations(worker, commit) > 0
    }

    /// How many of the commit's clean runs behaved as the check does after the change.
    fn share_changed(&self, commit: Oid, change: Effect, worker: Option<&str>) -> Option<f64> {
        let after = match change {
            Effect::Broke => Outcome::Bad,
            Effect::Fixed => Outcome::Good,
        };
        let (mut tested, mut changed) = (0_u32, 0_u32);
        for run in self.runs(commit, worker) {
            if run.execution.clean && run.outcome != Outcome::Untestable {
                tested += 1;
                changed += u32::from(run.outcome == after);
            }
        }
        (tested > 0).then(|| f64::from(changed) / f64::from(tested))
    }
}
