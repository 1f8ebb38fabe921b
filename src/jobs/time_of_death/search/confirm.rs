//! The last phase: what must be seen with one's own eyes before the leader is named.

use super::evidence::Evidence;
use super::posterior::{Leader, Posterior};
use super::{
    Conclusion, Effect, Need, Node, RunCounts, Search, Side, WhyInconclusive, inconclusive,
};

/// A leader this likely is worth confirming.
const PROMISING: f64 = 0.6;
/// The doubt that a verdict may leave, if the check goes from always passing to always failing.
/// Where the two rates lie closer, each run removes less of it, so more is left.
const DOUBT: f64 = 0.0025;
/// However close the rates, no more doubt is left than for this gap between them.
const LEAST_GAP: f64 = 0.3;
/// A check that fails everywhere at random has many chances to seem guilty somewhere.
const DOUBT_OF_ANY_CHANGE: f64 = 0.001;

/// Of the culprit and of each parent, whatever the model says.
const CLEAN_RUNS: usize = 2;
/// However many runs that takes, and one of them after the commit came under suspicion.
const FAILURES_TO_CONVICT: usize = 3;
/// A result that shows one time in five hides for this many runs about once in a thousand.
const RUNS_TO_REPRODUCE: usize = 30;
/// How long a parent may behave like the leader before the model is deemed wrong.
const RUNS_TO_GIVE_UP: usize = 12;
/// Up to this many untestable suspects get a second try, in case that was a passing fault.
const SHORT_STRETCH: usize = 2;

pub enum Confirmation {
    /// The leader is not likely enough, or can still be split.
    TooEarly,
    /// These runs are wanted, counting those in flight. With none, the model picks.
    Wanted(Vec<Node>),
    Stop(Conclusion),
}

impl Search {
    /// The commit where the check's only failure, or its only pass, has not come back, and how
    /// many more runs it gets. Until it does, there is nothing to search for.
    pub(super) fn unreproduced(evidence: &Evidence) -> Option<(Node, usize)> {
        let total = evidence
            .counts
            .values()
            .fold(RunCounts::default(), |sum, &runs| sum + runs);
        let (&commit, runs) = evidence.counts.iter().find(|(_, runs)| runs.is_mixed())?;
        let is_alone = total.failures == 1 || total.passes == 1;
        is_alone.then(|| (commit, RUNS_TO_REPRODUCE.saturating_sub(runs.runs())))
    }

    pub(super) fn confirmation(&self, evidence: &Evidence, leader: &Leader) -> Confirmation {
        let tried = |&commit: &Node| evidence.of(commit).runs() > 0;
        let settled = leader.commits.len() == 1 || leader.commits.iter().all(tried);
        if leader.probability < PROMISING || !settled {
            return Confirmation::TooEarly;
        }
        let parents = self.parents_outside(&leader.commits);
        let sole = match leader.commits[..] {
            [commit] if !evidence.of(commit).is_untestable() => Some(commit),
            _ => None,
        };
        let (mut judges, bystanders): (Vec<Node>, Vec<Node>) =
            parents.iter().partition(|&&n| evidence.scope.contains(n));
        judges.retain(|&parent| !evidence.of(parent).is_untestable());

        let mut owed = Vec::new();
        match sole.filter(|_| !judges.is_empty()) {
            Some(commit) => {
                let owed_by = |n: Node, runs| (n, self.runs_owed(evidence, n, runs));
                owed.push(owed_by(commit, FAILURES_TO_CONVICT));
                owed.extend(judges.iter().map(|&n| owed_by(n, CLEAN_RUNS)));
            }
            None => owed.extend(self.owed_round_a_stretch(evidence, leader, &parents)),
        }
        for parent in bystanders {
            owed.extend(self.owed_out_of_scope(evidence, parent).map(|n| (n, 1)));
        }
        let wanted = take_turns(evidence, &owed);
        let doubt_allowed = DOUBT / leader.gap.max(LEAST_GAP).powf(1.5);
        let is_likely_enough = 1.0 - leader.confidence <= doubt_allowed
            && self.weighed().1.no_change.probability <= DOUBT_OF_ANY_CHANGE;
        if !wanted.is_empty() || !is_likely_enough {
            return Confirmation::Wanted(wanted);
        }

        let inconclusive = |doubt| {
            Confirmation::Stop(Conclusion::Inconclusive {
                doubt,
                suspects: leader.commits.clone(),
                confidence: Some(leader.confidence),
            })
        };
        if leader
            .commits
            .iter()
            .any(|n| self.graph.cut_off.contains(n))
        {
            return inconclusive(WhyInconclusive::HistoryEnds);
        }
        let Some(commit) = sole.filter(|_| !judges.is_empty()) else {
            return inconclusive(WhyInconclusive::Untestable);
        };
        // The model pools runs from many commits. The claim is about these, so they must bear it out.
        let share = |n| evidence.of(n).after(leader.change) as f64 / evidence.of(n).tested() as f64;
        if let Some(&parent) = judges.iter().find(|&&n| share(n) >= share(commit)) {
            let owed = [commit, parent]
                .map(|n| (n, RUNS_TO_GIVE_UP.saturating_sub(evidence.of(n).runs())));
            let wanted = take_turns(evidence, &owed);
            if wanted.is_empty() {
                return Confirmation::Stop(Conclusion::Inconclusive {
                    doubt: WhyInconclusive::Contradictory,
                    suspects: Vec::new(),
                    confidence: None,
                });
            }
            return Confirmation::Wanted(wanted);
        }
        let failing = match leader.change {
            Effect::Broke => commit,
            Effect::Fixed => judges
                .into_iter()
                .max_by_key(|&n| evidence.of(n).failures)
                .unwrap_or(commit),
        };
        // The run that raised the suspicion cannot also prove it.
        if evidence.of(failing).failures < FAILURES_TO_CONVICT
            || self.tallies.confirmations(failing).failures == 0
        {
            return Confirmation::Wanted(vec![failing]);
        }
        Confirmation::Stop(Conclusion::Confirmed {
            commit,
            change: leader.change,
            confidence: Some(leader.confidence),
        })
    }

    /// A person's answers are believed at once, so each only has to halve the suspects.
    pub(super) fn need_by_eye(&self) -> Need {
        let Evidence {
            scope, survivors, ..
        } = self.weighed().0.clone();
        let suspects = Vec::from_iter(survivors.ones());
        if suspects.iter().any(|&n| self.tallies.all(n).runs() == 0) {
            let evidence = Evidence::within(&self.graph, &self.tallies, scope, survivors);
            let posterior = Posterior::of_fit(&self.graph, &self.tallies, &evidence, 0.0, |_| 0.0);
            return Need::Probes(Box::new((evidence, posterior)));
        }
        Need::Done(match suspects[..] {
            [] => inconclusive(WhyInconclusive::Contradictory, suspects),
            _ if suspects.iter().any(|n| self.graph.cut_off.contains(n)) => {
                inconclusive(WhyInconclusive::HistoryEnds, suspects)
            }
            [commit] if self.tallies.all(commit).tested() > 0 => Conclusion::Confirmed {
                commit,
                change: match self.graph.side(commit) {
                    Side::Good => Effect::Fixed,
                    Side::Bad | Side::Shared => Effect::Broke,
                },
                confidence: None,
            },
            _ => inconclusive(WhyInconclusive::Untestable, suspects),
        })
    }

    /// `commits` is sorted.
    fn parents_outside(&self, commits: &[Node]) -> Vec<Node> {
        let parents = commits.iter().flat_map(|&n| self.graph.parents(n));
        let outside = parents.filter(|parent| commits.binary_search(parent).is_err());
        let mut outside: Vec<Node> = outside.copied().collect();
        outside.sort_unstable();
        outside.dedup();
        outside
    }

    fn runs_owed(&self, evidence: &Evidence, commit: Node, runs: usize) -> usize {
        let counts = evidence.of(commit);
        if counts.untestable >= RUNS_TO_GIVE_UP {
            return 0;
        }
        let clean = CLEAN_RUNS.saturating_sub(self.tallies.clean(commit).tested());
        let last_look = usize::from(self.tallies.confirmations(commit).runs() == 0);
        runs.saturating_sub(counts.tested())
            .max(clean)
            .max(last_look)
    }

    /// A list of suspects rests on a clean run of each of them and of the commits just before.
    fn owed_round_a_stretch(
        &self,
        evidence: &Evidence,
        leader: &Leader,
        parents: &[Node],
    ) -> Vec<(Node, usize)> {
        let commits = || leader.commits.iter().chain(parents).copied();
        let untestable = |commit| evidence.of(commit).is_untestable();
        let is_short = commits().filter(|&n| untestable(n)).count() <= SHORT_STRETCH;
        let owed = |commit| {
            let runs = 1 + usize::from(is_short && untestable(commit));
            (
                commit,
                runs.saturating_sub(self.tallies.clean(commit).runs()),
            )
        };
        commits().map(owed).collect()
    }

    /// A merged parent outside a narrowed scope may lead to an earlier change: run it, and the
    /// commit that its branch was forked from.
    fn owed_out_of_scope(&self, evidence: &Evidence, parent: Node) -> Option<Node> {
        if evidence.of(parent).runs() == 0 {
            return Some(parent);
        }
        let ancestors = self.graph.ancestors(parent);
        let mut forks = ancestors
            .ones()
            .filter(|&n| self.graph.side(n) == Side::Shared);
        forks.next_back().filter(|&n| evidence.of(n).runs() == 0)
    }
}

/// Alternates between the commits, so that a machine whose mood changes cannot favour one.
fn take_turns(evidence: &Evidence, owed: &[(Node, usize)]) -> Vec<Node> {
    let mut turns: Vec<(usize, Node)> = Vec::new();
    for &(commit, runs) in owed {
        let done = evidence.of(commit).runs();
        turns.extend((done..done + runs).map(|turn| (turn, commit)));
    }
    turns.sort_unstable();
    turns.into_iter().map(|(_, commit)| commit).collect()
}
