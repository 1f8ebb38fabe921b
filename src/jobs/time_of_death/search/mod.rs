//! What to run next, as a pure function of the graph, the options and the receipts.
//!
//! There is no clock, randomness or I/O here, so a search can be simulated, resumed from its
//! receipts, or replayed by a workflow engine. [`Search::record`] only keeps a running count.

mod choose;
mod confirm;
mod ends;
mod evidence;
mod graph;
mod numbers;
mod posterior;
mod shifts;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod simulation_of_numbers;
mod tally;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use confirm::Confirmation;
use ends::Ends;
use evidence::Evidence;
pub use graph::{Graph, Node, Side};
use numbers::Measured;
pub use numbers::median;
use posterior::Posterior;
pub use shifts::{Appraisal, Contrast, WORTH_A_SEARCH};
pub use tally::RunCounts;
use tally::Tallies;

/// How sure the search must be that the failure rate never changed before it says so.
const SURE_OF_NO_CHANGE: f64 = 0.95;
/// A check this quick in a clean tree has no build worth keeping.
const WORTH_KEEPING_WARM: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Phase {
    #[default]
    Ends,
    Search,
    Confirm,
    Narrow,
    Replay,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Outcome {
    Good,
    Bad,
    Untestable,
}

/// What a commit did to the check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Effect {
    Broke,
    Fixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// The most probes in flight at once; at least 1.
    pub jobs: usize,
    /// The least runs of each tested commit; at least 1.
    pub repeat: usize,
    /// Stop once the ends are known to differ.
    pub ready_only: bool,
    /// Stop at this many receipts.
    pub max_checks: Option<usize>,
    /// Give up on a flaky check after this many repeated runs.
    pub max_reruns: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: 1,
            repeat: 1,
            ready_only: false,
            max_checks: None,
            max_reruns: 300,
        }
    }
}

/// What a run tells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Observing {
    #[default]
    PassOrFail,
    /// A person's good or bad.
    Answer,
    Number {
        /// A check that runs beside it could change it, if it varies at all.
        is_delicate: bool,
    },
}

/// What the search needs of a receipt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Observation {
    pub commit: Node,
    pub phase: Phase,
    pub outcome: Outcome,
    pub value: Option<f64>,
    /// Nothing was left in the tree from an earlier run, whether or not that was asked for.
    pub clean: bool,
    pub duration: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Probe {
    pub commit: Node,
    pub phase: Phase,
    pub clean: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum NextMove {
    /// Start these. With none, wait for a probe in flight.
    Run(Vec<Probe>),
    /// Only given when nothing is in flight.
    Done(Conclusion),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Conclusion {
    Ready,
    NotReady(WhyInconclusive),
    Confirmed {
        commit: Node,
        change: Effect,
        confidence: Option<f64>,
    },
    Inconclusive {
        doubt: WhyInconclusive,
        suspects: Vec<Node>,
        /// That the change is among the suspects, or with none, that there is no change.
        confidence: Option<f64>,
    },
}

fn inconclusive(doubt: WhyInconclusive, suspects: Vec<Node>) -> Conclusion {
    Conclusion::Inconclusive {
        doubt,
        suspects,
        confidence: None,
    }
}

/// What a number or a person's answers call for, whatever is in flight.
#[derive(Debug, Clone)]
enum Need {
    Runs(Vec<Node>, Phase),
    /// Those that say most about this belief.
    Probes(Box<(Evidence, Posterior)>),
    Done(Conclusion),
}

/// Why no commit is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum WhyInconclusive {
    BothPass,
    BothFail,
    UntestableEnd,
    /// There is no GOOD to look for.
    BadPasses,
    /// BAD passes, and fails with the work tree's changes.
    Uncommitted,
    /// The number is the same at both ends, as far as its noise lets one tell.
    NoChange,
    /// The number changes a little in many commits.
    Gradual,
    /// The ends differ, but no commit can be told from its parent.
    LostInNoise,
    /// The commits that would tell the suspects apart cannot be tested.
    Untestable,
    /// The change is at or beyond the oldest commit there is.
    HistoryEnds,
    /// The check fails about as often everywhere.
    NoCulprit,
    /// One run differed from all the others, and never did again.
    NotReproduced,
    /// No single commit explains the results.
    Contradictory,
    TooFlaky,
    MaxChecks,
    /// It is still running, or was stopped.
    Unfinished,
}

#[derive(Debug, Clone)]
pub struct Search {
    graph: Graph,
    pub options: Options,
    pub observing: Observing,
    /// GOOD is only a guess, which the caller replaces if the ends agree.
    pub is_finding_good: bool,
    tallies: Tallies,
    measured: Vec<Measured>,
    appraisal: OnceCell<Appraisal>,
    /// The time spent on GOOD and on BAD before the search proper.
    time_at_ends: [Duration; 2],
    slowest_end: Duration,
    weighed: OnceCell<(Evidence, Posterior)>,
}

impl Search {
    pub fn new(graph: Graph, options: Options) -> Self {
        Self {
            graph,
            options,
            observing: Observing::default(),
            is_finding_good: false,
            tallies: Tallies::default(),
            measured: Vec::new(),
            appraisal: OnceCell::new(),
            time_at_ends: [Duration::ZERO; 2],
            slowest_end: Duration::ZERO,
            weighed: OnceCell::new(),
        }
    }

    pub fn record(&mut self, seen: Observation) {
        if seen.phase == Phase::Ends {
            let spent = &mut self.time_at_ends[usize::from(seen.commit == self.graph.bad)];
            *spent = spent.saturating_add(seen.duration);
            self.slowest_end = self.slowest_end.max(seen.duration);
        }
        self.tallies.record(&self.graph, self.options.repeat, seen);
        self.measured.extend(seen.value.map(|value| Measured {
            commit: seen.commit,
            phase: seen.phase,
            value,
        }));
        self.weighed.take();
        self.appraisal.take();
    }

    /// The probes to start, given the commits whose runs have begun and not yet been recorded.
    pub fn next(&self, in_flight: &[Node]) -> NextMove {
        let unspent = self.options.max_checks.unwrap_or(usize::MAX);
        let unspent = unspent.saturating_sub(self.tallies.runs);
        let room = self.jobs().min(unspent);
        // With no checks left it still matters whether one more is wanted.
        let step = self.plan(in_flight, room.max(1).saturating_sub(in_flight.len()));
        match step {
            NextMove::Done(_) if !in_flight.is_empty() => NextMove::Run(Vec::new()),
            NextMove::Run(_) if room == 0 && in_flight.is_empty() => {
                self.give_up(WhyInconclusive::MaxChecks)
            }
            step => step,
        }
    }

    fn plan(&self, in_flight: &[Node], room: usize) -> NextMove {
        let probes = |commits: Vec<Node>, phase| {
            let commits = without(commits, in_flight).into_iter().take(room);
            NextMove::Run(commits.map(|commit| self.probe(commit, phase)).collect())
        };
        if let Some(need) = self.need() {
            let mut short = self.tallies.short_of_runs.iter();
            let short = short.find(|n| self.tallies.by_commit[n].last_phase == Phase::Search);
            return match (need.as_ref(), short) {
                (_, Some(&commit)) => probes(vec![commit], Phase::Search),
                (Need::Done(conclusion), _) => NextMove::Done(conclusion.clone()),
                (Need::Runs(commits, phase), _) => probes(commits.clone(), *phase),
                (Need::Probes(belief), _) => {
                    match self.choose(&belief.0, &belief.1, in_flight, room) {
                        Some(pending) => probes(pending, Phase::Search),
                        None => self.give_up(WhyInconclusive::Untestable),
                    }
                }
            };
        }
        match self.ends() {
            Ends::Wanted(commits) => return probes(commits, Phase::Ends),
            Ends::Stop(conclusion) => return NextMove::Done(conclusion),
            Ends::Differ if self.options.ready_only => return NextMove::Done(Conclusion::Ready),
            Ends::Differ => {}
        }
        if let Some(&commit) = self.tallies.short_of_runs.first() {
            let phase = self.tallies.by_commit[&commit].last_phase;
            return probes(self.repeats_owed(), phase);
        }

        let (evidence, posterior) = self.weighed();
        match Self::unreproduced(evidence) {
            Some((_, 0)) => {
                return NextMove::Done(inconclusive(WhyInconclusive::NotReproduced, Vec::new()));
            }
            Some((commit, runs)) => return probes(vec![commit; runs], Phase::Confirm),
            None => {}
        }
        if posterior.no_change.probability >= SURE_OF_NO_CHANGE && evidence.is_flaky() {
            return NextMove::Done(Conclusion::Inconclusive {
                doubt: WhyInconclusive::NoCulprit,
                suspects: Vec::new(),
                confidence: Some(posterior.no_change.probability),
            });
        }
        let Some(leader) = posterior.leader() else {
            return self.give_up(WhyInconclusive::Contradictory);
        };
        let (owed, phase) = match self.confirmation(evidence, &leader) {
            Confirmation::Stop(conclusion) => return NextMove::Done(conclusion),
            Confirmation::Wanted(owed) => (owed, Phase::Confirm),
            Confirmation::TooEarly => (Vec::new(), Phase::Search),
        };
        if self.tallies.reruns >= self.options.max_reruns {
            return self.give_up(WhyInconclusive::TooFlaky);
        }
        if !owed.is_empty() {
            return probes(owed, phase);
        }

        match self.choose(evidence, posterior, in_flight, room) {
            Some(pending) => probes(pending, phase),
            None => self.give_up(WhyInconclusive::Untestable),
        }
    }

    /// `None` for a check that passes or fails.
    fn need(&self) -> Option<Cow<'_, Need>> {
        match self.observing {
            Observing::PassOrFail => None,
            Observing::Answer => Some(Cow::Owned(self.need_by_eye())),
            Observing::Number { .. } => self.appraisal().map(|it| Cow::Borrowed(&it.need)),
        }
    }

    /// `None` unless a number is searched.
    pub fn appraisal(&self) -> Option<&Appraisal> {
        let is_number = matches!(self.observing, Observing::Number { .. });
        is_number.then(|| self.appraisal.get_or_init(|| self.appraise()))
    }

    /// How many checks may run at once. A delicate number must first have shown itself exact.
    pub fn jobs(&self) -> usize {
        let is_proven = |it: &Appraisal| it.is_exact && it.ends.is_some_and(|it| it.after.runs > 1);
        match self.observing {
            Observing::Number { is_delicate: true } if !self.appraisal().is_some_and(is_proven) => {
                1
            }
            Observing::Answer => 1,
            _ => self.options.jobs,
        }
    }

    fn repeats_owed(&self) -> Vec<Node> {
        let owed = self.tallies.short_of_runs.iter().flat_map(|&commit| {
            let runs = self.tallies.all(commit).runs();
            std::iter::repeat_n(commit, self.options.repeat.saturating_sub(runs))
        });
        owed.take(2 * self.options.jobs).collect()
    }

    fn probe(&self, commit: Node, phase: Phase) -> Probe {
        let warm = phase == Phase::Search
            && self.observing == Observing::PassOrFail
            && self.slowest_end >= WORTH_KEEPING_WARM
            // Stale output may be what made it untestable.
            && self.tallies.last_outcome != Some(Outcome::Untestable)
            && !self.distrusts_warm_runs()
            && !self.is_flaky();
        Probe {
            commit,
            phase,
            clean: !warm,
        }
    }

    fn give_up(&self, doubt: WhyInconclusive) -> NextMove {
        NextMove::Done(inconclusive(doubt, self.suspects()))
    }

    fn weighed(&self) -> (&Evidence, &Posterior) {
        let (evidence, posterior) = self.weighed.get_or_init(|| {
            let evidence = Evidence::gather(&self.graph, &self.tallies);
            let posterior = Posterior::new(&self.graph, &self.tallies, &evidence);
            (evidence, posterior)
        });
        (evidence, posterior)
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The commits that may still be the change, oldest first.
    pub fn suspects(&self) -> Vec<Node> {
        if let Some(appraisal) = self.appraisal() {
            return appraisal.suspects.clone();
        }
        let (evidence, posterior) = self.weighed();
        if evidence.survivors.is_clear() {
            return posterior.likeliest(0.95);
        }
        evidence.survivors.ones().collect()
    }

    pub fn suspects_left(&self) -> usize {
        match self.weighed().0.survivors.count_ones(..) {
            0 => self.suspects().len(),
            _ if self.appraisal().is_some() => self.suspects().len(),
            survivors => survivors,
        }
    }

    /// A rough count, for a progress line.
    pub fn checks_left(&self, suspects: usize) -> usize {
        let halvings = suspects.next_power_of_two().ilog2() as usize;
        let per_answer = match self.appraisal() {
            _ if self.observing == Observing::Answer => return halvings.max(1),
            Some(appraisal) if !appraisal.is_exact => 2,
            _ if self.is_flaky() => 5,
            _ => 1,
        };
        let confirmed = self.tallies.by_commit.values();
        let confirmed: usize = confirmed.map(|tally| tally.confirmations.runs()).sum();
        let confirming = 6_usize.saturating_sub(confirmed).max(1);
        ((halvings + confirming) * per_answer).max(halvings * self.options.repeat)
    }

    /// Whether some commit has both passed and failed, in runs that still count.
    pub fn is_flaky(&self) -> bool {
        self.weighed().0.is_flaky()
    }

    /// Whether runs beside old build output were thrown out.
    pub fn distrusts_warm_runs(&self) -> bool {
        self.weighed().0.distrusts_warm
    }

    /// Whether the check changes more than once between the ends.
    pub fn saw_several_changes(&self) -> bool {
        self.weighed().0.only.is_some()
    }

    /// The runs of commits in this graph.
    pub fn runs(&self) -> usize {
        self.tallies.runs
    }

    /// Runs of a commit beyond what [`Options::repeat`] asks for.
    pub fn reruns(&self) -> usize {
        self.tallies.reruns
    }
}

/// Takes one wanted run away for each that is already in flight.
fn without(mut wanted: Vec<Node>, in_flight: &[Node]) -> Vec<Node> {
    for commit in in_flight {
        if let Some(index) = wanted.iter().position(|other| other == commit) {
            wanted.remove(index);
        }
    }
    wanted
}
