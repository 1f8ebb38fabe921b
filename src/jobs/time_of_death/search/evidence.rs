//! Decides which runs the model may weigh, and over which commits.
//!
//! The model assumes one change. Two things break that assumption without any flakiness: stale
//! build output, and histories in which the check changed more than once.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::Effect;
use super::graph::{Graph, Node, Side};
use super::tally::{RunCounts, Tallies};

#[derive(Debug, Clone)]
pub struct Evidence {
    /// The admitted runs of every commit that has any, in or out of scope.
    pub counts: BTreeMap<Node, RunCounts>,
    /// The commits whose results are weighed, and which may be probed.
    pub scope: FixedBitSet,
    /// The commits that could be the change.
    pub candidates: FixedBitSet,
    /// Set when the scope was narrowed to one change out of several.
    pub only: Option<Effect>,
    /// The candidates that explain every weighed run, were the check steady.
    pub survivors: FixedBitSet,
    /// Results disagreed, so warm runs were thrown out and no more are made.
    pub distrusts_warm: bool,
}

impl Evidence {
    pub fn gather(graph: &Graph, tallies: &Tallies) -> Self {
        let mut evidence = Self::over_everything(graph, tallies, false);
        let mut runs = tallies.by_commit.values();
        let any_warm = runs.clone().any(|tally| tally.warm.runs() > 0);
        let spoilt = runs.any(|tally| tally.warm.untestable > 0 && tally.clean.tested() > 0);
        if any_warm && (spoilt || evidence.survivors.is_clear()) {
            let clean = Self::over_everything(graph, tallies, true);
            // If clean runs show the check to be flaky, that explains the warm ones too.
            if spoilt || !clean.is_flaky() {
                evidence = clean;
            }
        }
        if evidence.survivors.is_clear() && !evidence.is_flaky() {
            evidence.narrow_to_one_change(graph, tallies);
        }
        evidence
    }

    /// Every run counts, and the caller says where the change may be.
    pub fn within(
        graph: &Graph,
        tallies: &Tallies,
        scope: FixedBitSet,
        candidates: FixedBitSet,
    ) -> Self {
        let runs = tallies.by_commit.iter();
        Self {
            counts: runs.map(|(&commit, tally)| (commit, tally.all())).collect(),
            scope,
            candidates,
            only: None,
            survivors: graph.empty_set(),
            distrusts_warm: false,
        }
    }

    pub fn of(&self, commit: Node) -> RunCounts {
        self.counts.get(&commit).copied().unwrap_or_default()
    }

    /// Whether some commit has both passed and failed.
    pub fn is_flaky(&self) -> bool {
        self.counts.values().any(|counts| counts.is_mixed())
    }

    /// Whether runs were set aside that flakiness could also explain.
    pub fn set_runs_aside(&self) -> bool {
        self.distrusts_warm || self.only.is_some()
    }

    /// The commits in scope that passed or failed, with their ancestors.
    pub fn weighed<'a>(
        &'a self,
        tallies: &'a Tallies,
    ) -> impl Iterator<Item = (Node, RunCounts, &'a FixedBitSet)> {
        let tested = self.counts.iter();
        tested
            .filter(|&(&commit, counts)| counts.tested() > 0 && self.scope.contains(commit))
            .map(|(&commit, &counts)| (commit, counts, &tallies.by_commit[&commit].ancestors))
    }

    fn over_everything(graph: &Graph, tallies: &Tallies, distrusts_warm: bool) -> Self {
        let admitted = tallies.by_commit.iter().map(|(&commit, tally)| {
            let warm = Some(tally.warm).filter(|_| !distrusts_warm);
            (commit, tally.clean + warm.unwrap_or_default())
        });
        let mut scope = graph.empty_set();
        scope.insert_range(..);
        let mut candidates = graph.empty_set();
        candidates.extend(graph.nodes().filter(|&n| !graph.parents(n).is_empty()));
        candidates.extend(graph.cut_off.iter().copied());
        let mut evidence = Self {
            counts: admitted.collect(),
            scope,
            candidates,
            only: None,
            survivors: graph.empty_set(),
            distrusts_warm,
        };
        evidence.survivors = &evidence.explaining(Effect::Broke, tallies)
            | &evidence.explaining(Effect::Fixed, tallies);
        evidence
    }

    fn explaining(&self, change: Effect, tallies: &Tallies) -> FixedBitSet {
        let mut left = self.candidates.clone();
        for (_, counts, ancestors) in self.weighed(tallies) {
            if counts.after(change) > 0 {
                left.intersect_with(ancestors);
            }
            if counts.before(change) > 0 {
                left.difference_with(ancestors);
            }
        }
        left
    }

    /// Every commit agrees with itself, yet no single change explains them all: say, a branch that
    /// was forked while an older bug was alive. A path from a passing commit to a failing one must
    /// still cross a real change, so keep to such paths.
    fn narrow_to_one_change(&mut self, graph: &Graph, tallies: &Tallies) {
        let found = [Effect::Broke, Effect::Fixed]
            .into_iter()
            .find_map(|change| Some((change, self.first_crossing(change, graph, tallies)?)));
        let Some((change, scope)) = found else {
            return;
        };
        let has_parent_in_scope = |&n: &Node| graph.parents(n).iter().any(|&p| scope.contains(p));
        self.candidates.clear();
        self.candidates
            .extend(scope.ones().filter(has_parent_in_scope));
        self.scope = scope;
        self.only = Some(change);
        self.survivors = self.explaining(change, tallies);
    }

    /// The paths that lead from unchanged commits to the earliest changed one that has any.
    fn first_crossing(
        &self,
        change: Effect,
        graph: &Graph,
        tallies: &Tallies,
    ) -> Option<FixedBitSet> {
        let unchanged = self.weighed(tallies);
        let unchanged = unchanged.filter(|(_, counts, _)| counts.before(change) > 0);
        let reached = graph.descendants(unchanged.map(|(commit, ..)| commit));
        let side = if self.of(graph.bad).after(change) > 0 {
            Side::Bad
        } else {
            Side::Good
        };
        self.weighed(tallies)
            .find(|&(commit, counts, _)| {
                counts.after(change) > 0 && graph.side(commit) == side && reached.contains(commit)
            })
            .map(|(_, _, ancestors)| ancestors & &reached)
    }
}
