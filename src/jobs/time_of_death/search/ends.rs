//! The first phase: do the two ends really behave differently?

use std::time::Duration;

use super::tally::RunCounts;
use super::{Conclusion, Node, Search, Side, WhyInconclusive};

/// A failure that shows three times in ten hides for this many runs once in a hundred.
const RETRIES: usize = 13;
const RETRY_TIME: Duration = Duration::from_secs(180);
const TRIES_OF_AN_UNTESTABLE_END: usize = 2;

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
        if good.runs() == 0 || bad.runs() == 0 {
            None
        } else if good.is_untestable() || bad.is_untestable() {
            Some(WhyInconclusive::UntestableEnd)
        } else if (good + bad).failures == 0 {
            Some(WhyInconclusive::BothPass)
        } else if (good + bad).passes == 0 {
            Some(WhyInconclusive::BothFail)
        } else {
            None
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
