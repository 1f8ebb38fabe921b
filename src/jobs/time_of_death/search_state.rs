//! The pure half of a search, in terms of commits: which runs to start, and what their results
//! mean. Whoever drives it decides only where they take place.

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::Header;
use super::history::{History, Ids};
use super::judge::Judge;
use super::measure::Measure;
use super::receipt::{Ending, Execution, PlannedRun, Receipt};
use super::search::{
    Conclusion, NextMove, Node, Observation, Observing, Options, Outcome, Phase, Search,
};
use crate::outside::git::Oid;

/// Until an end has run, nothing says how long a check should take.
const FIRST_TIME_LIMIT: Duration = Duration::from_secs(6 * 3600);
const LEAST_TIME_LIMIT: Duration = Duration::from_secs(300);
const TIME_LIMIT_FACTOR: u32 = 10;

#[derive(Debug, Clone, PartialEq)]
pub enum Next {
    /// Start these. With none, wait for a run in flight.
    Run(Vec<PlannedRun>),
    Done(Conclusion),
}

#[derive(Debug, Clone)]
pub struct SearchState {
    pub ids: Ids,
    pub search: Search,
    pub judge: Judge,
    timeout: Option<Duration>,
    slowest_end: Option<Duration>,
    failed_setups: BTreeSet<Node>,
    checks: u32,
    time_in_checks: Duration,
}

impl SearchState {
    /// Where the search stands after these receipts. Set its limits in `search.options`.
    pub fn new(header: &Header, history: History, receipts: &[Receipt]) -> Self {
        let options = Options {
            jobs: header.jobs.max(1),
            repeat: header.repeat.max(1),
            ..Options::default()
        };
        let mut search = Search::new(history.graph, options);
        search.is_finding_good = header.finds_good;
        if let Some(measure) = &header.recipe.measure {
            let is_delicate = *measure != Measure::Memory;
            search.observing = Observing::Number { is_delicate };
        } else if header.recipe.manual {
            search.take_the_ends_on_trust();
        }
        let mut search_state = Self {
            ids: history.ids,
            search,
            judge: Judge::new(header),
            timeout: header.timeout_ms.map(Duration::from_millis),
            slowest_end: None,
            failed_setups: BTreeSet::new(),
            checks: 0,
            time_in_checks: Duration::ZERO,
        };
        for receipt in receipts {
            search_state.record(receipt);
        }
        search_state
    }

    pub fn next(&self, in_flight: &[PlannedRun]) -> Next {
        let nodes = in_flight
            .iter()
            .filter_map(|planned| self.ids.node(planned.commit));
        match self.search.next(&nodes.collect::<Vec<_>>()) {
            NextMove::Done(conclusion) => Next::Done(conclusion),
            NextMove::Run(probes) => {
                let runs = probes.into_iter().map(|probe| PlannedRun {
                    commit: self.ids.of(probe.commit),
                    phase: probe.phase,
                    clean: probe.clean,
                    set_up_again: self.failed_setups.contains(&probe.commit),
                });
                Next::Run(runs.collect())
            }
        }
    }

    /// Judges a finished run and takes it into account. The caller saves the receipt.
    pub fn finish(&mut self, planned: &PlannedRun, execution: Execution) -> Receipt {
        let mut receipt = self.judge.judge(planned, execution);
        self.record(&receipt);
        receipt.suspects_left = Some(self.search.suspects_left());
        receipt
    }

    fn record(&mut self, receipt: &Receipt) {
        let node = self.ids.node(receipt.commit);
        let Some(commit) = node.filter(|_| receipt.is_of_search()) else {
            return;
        };
        let duration = receipt.execution.duration();
        self.judge.learn(receipt);
        self.search.record(Observation {
            commit,
            phase: receipt.phase,
            outcome: receipt.outcome,
            value: receipt.value(),
            clean: receipt.execution.clean,
            duration,
        });
        if receipt.execution.ending == Ending::SetupFailed {
            self.failed_setups.insert(commit);
        }
        self.checks += 1;
        self.time_in_checks = self.time_in_checks.saturating_add(duration);
        // A failure may be quick only because it stopped early.
        let has_finished = receipt.outcome == Outcome::Good || receipt.value().is_some();
        if receipt.phase == Phase::Ends
            && has_finished
            && receipt.execution.ending == Ending::Exited
        {
            self.slowest_end = self.slowest_end.max(Some(duration));
        }
    }

    /// How long one check may take, as things stand.
    pub fn time_limit(&self) -> Duration {
        let generous = |end: Duration| end.saturating_mul(TIME_LIMIT_FACTOR).max(LEAST_TIME_LIMIT);
        self.timeout
            .or(self.slowest_end.map(generous))
            .unwrap_or(FIRST_TIME_LIMIT)
    }

    /// A rough guess, once there is a check to go by.
    pub fn time_left(&self, suspects: usize) -> Option<Duration> {
        let typical = self.time_in_checks.checked_div(self.checks)?;
        // Four probes at once do not quarter a search; they split it five ways instead of two.
        let speed_up = (self.search.jobs() as f64 + 1.0).log2();
        let rounds = (self.search.checks_left(suspects) as f64 / speed_up).ceil();
        Some(typical.saturating_mul(rounds as u32))
    }

    pub fn suspects(&self) -> Vec<Oid> {
        self.ids.of_all(&self.search.suspects())
    }
}
