//! The first phase: do the two ends really behave differently?

use std::time::Duration;

use super::tally::RunCounts;
use super::{
    Conclusion, Node, Observation, Observing, Outcome, Phase, Search, Side, WhyInconclusive,
};

/// A failure that shows three times in ten hides for this many runs once in a hundred.
const RETRIES: usize = 13;
const RETRY_TIME: Duration = Duration::from_secs(180);
pub const TRIES_OF_AN_UNTESTABLE_END: usize = 2;

pub enum Ends {
    /// These runs are wanted, counting those in flight.
    Wanted(Vec<Node>),
    Stop(Conclusion),
    Differ,
}

impl Search {
    /// What is wrong with the ends so far. More runs may yet clear it.
    pub fn ends_fault(&self) -> Option<WhyInconclusive> {
        let [good, bad] = self.runs_at_the_ends();
        if good.is_untestable() || bad.is_untestable() {
            Some(WhyInconclusive::UntestableEnd)
        } else if good.runs() == 0 || bad.runs() == 0 || self.observing != Observing::PassOrFail {
            None
        } else if (good + bad).failures == 0 {
            Some(WhyInconclusive::BothPass)
        } else if (good + bad).passes == 0 {
            Some(WhyInconclusive::BothFail)
        } else {
            None
        }
    }

    /// For a person, who has said which end is which and need not look again.
    pub fn take_the_ends_on_trust(&mut self) {
        self.observing = Observing::Answer;
        for (commit, outcome) in [
            (self.graph.good, Outcome::Good),
            (self.graph.bad, Outcome::Bad),
        ] {
            self.record(Observation {
                commit,
                phase: Phase::Ends,
                outcome,
                value: None,
                clean: true,
                duration: Duration::ZERO,
            });
        }
    }

    /// Whether there is a change to search for.
    pub fn ends_differ(&self) -> bool {
        match self.appraisal() {
            Some(appraisal) => appraisal.ends_differ,
            None => matches!(self.ends(), Ends::Differ),
        }
    }

    /// At GOOD and at BAD.
    pub fn runs_at_the_ends(&self) -> [RunCounts; 2] {
        [self.graph.good, self.graph.bad].map(|end| self.tallies.all(end))
    }

    pub(super) fn ends(&self) -> Ends {
        let ends = [self.graph.good, self.graph.bad];
        let runs = |end| self.tallies.all(end).runs();
        let repeat = self.options.repeat;
        // Until BAD has failed, there is no fault to look back from.
        let at_bad = self.tallies.all(self.graph.bad);
        if self.is_finding_good && at_bad.failures == 0 {
            return match at_bad {
                _ if at_bad.runs() == 0 => Ends::Wanted(vec![self.graph.bad]),
                _ if at_bad.is_untestable() => {
                    Ends::Stop(Conclusion::NotReady(WhyInconclusive::UntestableEnd))
                }
                _ => match self.retries(self.graph.bad) {
                    runs if runs.is_empty() => {
                        Ends::Stop(Conclusion::NotReady(WhyInconclusive::BadPasses))
                    }
                    runs => Ends::Wanted(runs),
                },
            };
        }
        if ends.iter().any(|&end| runs(end) < repeat) {
            // Slots that would idle repeat the ends, which the confirmation profits from.
            let rounds = repeat.max(self.options.jobs / 2).min(repeat + 1);
            let still_owed = |round| ends.into_iter().filter(move |&end| runs(end) <= round);
            let first = ends.map(runs).into_iter().min().unwrap_or(0);
            let wanted = (first..rounds).flat_map(still_owed);
            return Ends::Wanted(wanted.take(2 * self.options.jobs).collect());
        }
        let Some(fault) = self.ends_fault() else {
            return Ends::Differ;
        };
        let wanted: Vec<Node> = match fault {
            // An older GOOD is a better use of the next run.
            _ if self.is_finding_good => Vec::new(),
            WhyInconclusive::BothPass => self.retries(self.graph.bad),
            WhyInconclusive::BothFail => self.retries(self.graph.good),
            _ => {
                let doubtful = |&end: &Node| {
                    self.tallies.all(end).is_untestable() && runs(end) < TRIES_OF_AN_UNTESTABLE_END
                };
                ends.into_iter().filter(doubtful).collect()
            }
        };
        if wanted.is_empty() {
            return Ends::Stop(Conclusion::NotReady(fault));
        }
        Ends::Wanted(wanted)
    }

    /// More runs of the end that did not do as the user said, while time allows.
    fn retries(&self, end: Node) -> Vec<Node> {
        let runs = self.tallies.all(end).runs();
        let spent = self.time_at_ends[usize::from(end == self.graph.bad)];
        if spent > RETRY_TIME {
            return Vec::new();
        }
        vec![end; RETRIES.saturating_sub(runs)]
    }

    /// The one end that contains a candidate.
    pub fn end_containing(&self, commit: Node) -> Node {
        match self.graph.side(commit) {
            Side::Good => self.graph.good,
            Side::Bad | Side::Shared => self.graph.bad,
        }
    }
}
