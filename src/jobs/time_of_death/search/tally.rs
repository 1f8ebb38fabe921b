//! The receipts, counted by commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Add;

use fixedbitset::FixedBitSet;
use serde::Serialize;

use super::graph::{Graph, Node};
use super::{Effect, Observation, Outcome, Phase};

/// The runs of one commit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct RunCounts {
    pub passes: usize,
    pub failures: usize,
    pub untestable: usize,
}

impl RunCounts {
    pub(crate) fn record(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Good => self.passes += 1,
            Outcome::Bad => self.failures += 1,
            Outcome::Untestable => self.untestable += 1,
        }
    }

    pub(crate) fn tested(self) -> usize {
        self.passes + self.failures
    }

    pub(crate) fn runs(self) -> usize {
        self.tested() + self.untestable
    }

    pub(crate) fn is_mixed(self) -> bool {
        self.passes > 0 && self.failures > 0
    }

    pub(crate) fn is_untestable(self) -> bool {
        self.untestable > 0 && self.tested() == 0
    }

    /// The runs that behaved as they would after this change.
    pub(crate) fn after(self, change: Effect) -> usize {
        match change {
            Effect::Broke => self.failures,
            Effect::Fixed => self.passes,
        }
    }

    pub(crate) fn before(self, change: Effect) -> usize {
        self.tested() - self.after(change)
    }
}

impl FromIterator<Outcome> for RunCounts {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        let mut counts = Self::default();
        outcomes
            .into_iter()
            .for_each(|outcome| counts.record(outcome));
        counts
    }
}

impl Add for RunCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            passes: self.passes + other.passes,
            failures: self.failures + other.failures,
            untestable: self.untestable + other.untestable,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub clean: RunCounts,
    /// Runs beside the build output of another commit.
    pub warm: RunCounts,
    pub confirmations: RunCounts,
    pub last_phase: Phase,
    /// Filled in once the commit has passed or failed.
    pub ancestors: FixedBitSet,
}

impl Tally {
    pub fn all(&self) -> RunCounts {
        self.clean + self.warm
    }
}

#[derive(Debug, Clone, Default)]
pub struct Tallies {
    pub by_commit: BTreeMap<Node, Tally>,
    /// Commits that have had fewer runs than `--repeat` asks for.
    pub short_of_runs: BTreeSet<Node>,
    pub runs: usize,
    /// Runs of a commit beyond what `--repeat` asks for.
    pub reruns: usize,
    pub last_outcome: Option<Outcome>,
}

impl Tallies {
    pub fn record(&mut self, graph: &Graph, repeat: usize, seen: Observation) {
        let tally = self.by_commit.entry(seen.commit).or_default();
        if seen.outcome != Outcome::Untestable && tally.all().tested() == 0 {
            tally.ancestors = graph.ancestors(seen.commit);
        }
        let counts = if seen.clean {
            &mut tally.clean
        } else {
            &mut tally.warm
        };
        counts.record(seen.outcome);
        if seen.phase == Phase::Confirm {
            tally.confirmations.record(seen.outcome);
        }
        tally.last_phase = seen.phase;
        if tally.all().runs() < repeat {
            self.short_of_runs.insert(seen.commit);
        } else {
            self.short_of_runs.remove(&seen.commit);
        }
        self.runs += 1;
        self.reruns += usize::from(tally.all().runs() > repeat);
        self.last_outcome = Some(seen.outcome);
    }

    pub fn all(&self, commit: Node) -> RunCounts {
        let tally = self.by_commit.get(&commit);
        tally.map(Tally::all).unwrap_or_default()
    }

    pub fn clean(&self, commit: Node) -> RunCounts {
        let tally = self.by_commit.get(&commit);
        tally.map(|tally| tally.clean).unwrap_or_default()
    }

    pub fn confirmations(&self, commit: Node) -> RunCounts {
        let tally = self.by_commit.get(&commit);
        tally.map(|tally| tally.confirmations).unwrap_or_default()
    }
}
