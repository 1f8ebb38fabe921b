//! Where a number changed. The posterior and the chooser look for one change at a time, within an
//! interval of history whose ends are known to differ.
//!
//! A commit that lies at neither end's level cuts its interval in two, and a confirmed shift is
//! subtracted from every value after it. The largest rise still unexplained is searched next.

mod intervals;

use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::ends::TRIES_OF_AN_UNTESTABLE_END;
use super::numbers::{Numbers, Pairs, Rise, median, spread};
use super::{Conclusion, Effect, Need, Node, Phase, Search, Side, WhyInconclusive, inconclusive};

/// In standard errors: a difference that is claimed, and one that is only looked into.
const SURE: f64 = 3.3;
const LIKELY: f64 = 2.2;
/// The least share of the pairs that must point the same way.
const AGREEMENT: f64 = 0.7;
const EXACT_PAIRS: usize = 2;
const NOISY_PAIRS: usize = 4;
const MOST_PAIRS: usize = 20;
/// After this long, ends that have had half their pairs and do not differ are left at that.
const TIME_AT_AN_END: Duration = Duration::from_secs(180);

/// Shares of the value: a difference between the ends that noise may hide, and the least at which
/// the search for a GOOD stops.
const NEGLIGIBLE: f64 = 0.02;
pub const WORTH_A_SEARCH: f64 = 0.05;
/// Shares of the largest rise. An interval with more than the first is always searched (for a noisy
/// number, the second), and one with more than the third if few others are left.
const LARGE_IF_EXACT: f64 = 0.105;
const LARGE_IF_NOISY: f64 = 0.35;
const SMALL: f64 = 0.02;
const FEW: usize = 3;

const MOST_SHIFTS: usize = 8;
const MOST_RERUNS: usize = 200;

/// The values of one commit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plateau {
    pub median: f64,
    pub spread: f64,
    pub runs: usize,
}

/// The back-to-back runs of two commits, summed up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Contrast {
    pub from: Node,
    pub to: Node,
    pub before: Plateau,
    pub after: Plateau,
}

/// Where the search of a number stands.
#[derive(Debug, Clone)]
pub struct Appraisal {
    pub(super) need: Need,
    pub ends: Option<Contrast>,
    pub(super) ends_differ: bool,
    /// Each from a commit's parent to the commit, largest first.
    pub shifts: Vec<Contrast>,
    /// Why some of the change has no shift.
    pub rest: Option<WhyInconclusive>,
    pub is_exact: bool,
    /// For the shift that is being looked for.
    pub(super) suspects: Vec<Node>,
}

#[derive(Clone)]
struct Interval {
    /// An ancestor of `to`.
    from: Node,
    to: Node,
    /// Without what is `known`.
    rise: Rise,
    candidates: FixedBitSet,
    /// What each of these commits adds to the value of every commit that contains it.
    known: Vec<(Node, Rise)>,
}

/// Its error is what must happen before it can go on.
type Pending<T> = Result<T, Need>;

struct Appraiser<'a> {
    search: &'a Search,
    numbers: Numbers<'a>,
    /// Each confirmed shift's commit and rise, oldest first.
    known: Vec<(Node, Rise)>,
    contrasts: Vec<Contrast>,
    false_leads: Vec<Node>,
    suspects: Vec<Node>,
    /// The largest rise seen, which says what is small.
    scale: f64,
    /// The rises that were given up on, why, and the suspects.
    unexplained: Vec<(f64, WhyInconclusive, Vec<Node>)>,
}

impl Search {
    pub(super) fn appraise(&self) -> Appraisal {
        let mut appraiser = Appraiser {
            search: self,
            numbers: Numbers::new(&self.measured),
            known: Vec::new(),
            contrasts: Vec::new(),
            false_leads: Vec::new(),
            suspects: Vec::from_iter(
                self.graph
                    .nodes()
                    .filter(|&n| self.graph.side(n) != Side::Shared),
            ),
            scale: 0.0,
            unexplained: Vec::new(),
        };
        let need = appraiser.conclude().map_or_else(|need| need, Need::Done);
        let (good, bad) = (self.graph.good, self.graph.bad);
        Appraisal {
            need,
            ends: Contrast::of(good, bad, &appraiser.numbers.paired(good, bad, Phase::Ends)),
            ends_differ: matches!(appraiser.ends(), Ok(Some(_))),
            shifts: appraiser.shifts(),
            rest: appraiser.rest().map(|(reason, _)| reason),
            is_exact: appraiser.numbers.is_exact(),
            suspects: appraiser.suspects,
        }
    }
}

impl Contrast {
    fn of(from: Node, to: Node, pairs: &Pairs) -> Option<Self> {
        let plateau = |side: usize| {
            let values = Vec::from_iter(pairs.values.iter().map(|pair| pair[side]));
            let median = median(&values)?;
            Some(Plateau {
                median,
                spread: spread(&values, median),
                runs: values.len(),
            })
        };
        Some(Self {
            from,
            to,
            before: plateau(0)?,
            after: plateau(1)?,
        })
    }

    pub fn size(&self) -> f64 {
        self.after.median - self.before.median
    }
}

impl Appraiser<'_> {
    fn conclude(&mut self) -> Pending<Conclusion> {
        let Search { graph, options, .. } = self.search;
        let (good, bad) = (graph.good, graph.bad);
        let Some(total) = self.ends()? else {
            return Ok(Conclusion::NotReady(WhyInconclusive::NoChange));
        };
        if options.ready_only {
            return Ok(Conclusion::Ready);
        }
        self.scale = total.size.abs();
        self.gather_shifts();

        // If neither end contains the other, each is compared with the commit that they fork from.
        let (of_good, of_bad) = (self.ancestors(good), self.ancestors(bad));
        let shared = || of_bad.ones().rfind(|&n| graph.side(n) == Side::Shared);
        let Some(fork) = of_bad.intersection(&of_good).max().or_else(shared) else {
            return Ok(inconclusive(
                WhyInconclusive::HistoryEnds,
                graph.cut_off.clone(),
            ));
        };
        let mut open = Vec::new();
        for end in [good, bad].into_iter().filter(|&end| end != fork) {
            let rise = match fork {
                _ if fork == good => Some(self.net(total, good, bad, &self.known)),
                _ if fork == bad => Some(self.net(total.reversed(), bad, good, &self.known)),
                _ => self.differ(fork, end, &self.known, self.large())?,
            };
            open.extend(rise.map(|rise| self.interval(fork, end, rise, &self.known)));
        }
        self.explain(open)?;
        self.suspects = Vec::from_iter(self.shifts().iter().map(|shift| shift.to));

        Ok(match (self.shifts().first(), self.rest()) {
            (Some(shift), _) => Conclusion::Confirmed {
                commit: shift.to,
                change: match shift.size() * total.size > 0.0 {
                    true => Effect::Broke,
                    false => Effect::Fixed,
                },
                confidence: None,
            },
            (None, Some((doubt, suspects))) => inconclusive(doubt, suspects),
            (None, None) => inconclusive(WhyInconclusive::Untestable, Vec::new()),
        })
    }

    fn ends(&self) -> Pending<Option<Rise>> {
        let search = self.search;
        let (good, bad) = (search.graph.good, search.graph.bad);
        let runs = |end| search.tallies.all(end).runs();
        if search.is_finding_good && runs(bad) == 0 {
            return Err(Need::Runs(vec![bad], Phase::Ends));
        }
        if let Some(end) = [good, bad].into_iter().find(|&end| self.is_untestable(end)) {
            return Err(
                match search.is_finding_good || runs(end) >= TRIES_OF_AN_UNTESTABLE_END {
                    true => Need::Done(Conclusion::NotReady(WhyInconclusive::UntestableEnd)),
                    false => Need::Runs(vec![end], Phase::Ends),
                },
            );
        }
        let pairs = self.numbers.paired(good, bad, Phase::Ends);
        let level = match self.numbers.by_ratio {
            true => 1.0,
            false => pairs.values.first().map_or(0.0, |pair| pair[0].abs()),
        };
        let (least, negligible) = match search.is_finding_good {
            true => (WORTH_A_SEARCH * level, 2.0 * WORTH_A_SEARCH * level),
            false => (0.0, NEGLIGIBLE * level),
        };
        let is_late = search.time_at_ends[1] > TIME_AT_AN_END
            && pairs.values.len() >= search.options.repeat.max(MOST_PAIRS / 2);
        match self.decide(&pairs, pairs.rise, negligible) {
            Some(rise) => Ok(rise.filter(|rise| rise.size.abs() >= least)),
            None if is_late => Ok(None),
            None => Err(Need::Runs(pairs.next, Phase::Ends)),
        }
    }

    /// Every commit that has had enough fresh runs beside a parent is a shift or a false lead.
    fn gather_shifts(&mut self) {
        let Search { graph, tallies, .. } = self.search;
        for &commit in tallies.by_commit.keys() {
            for &parent in graph.parents(commit) {
                let pairs = self.numbers.paired(parent, commit, Phase::Confirm);
                if pairs.values.len() < self.least_pairs() {
                    continue;
                }
                let rise = self.net(pairs.rise, parent, commit, &self.known);
                if let Some(Some(rise)) = self.decide(&pairs, rise, 0.0) {
                    self.scale = self.scale.max(rise.size.abs());
                    self.known.push((commit, rise));
                    self.contrasts.extend(Contrast::of(parent, commit, &pairs));
                    break;
                }
                self.false_leads.push(commit);
            }
        }
    }

    fn explain(&mut self, mut open: Vec<Interval>) -> Pending<()> {
        let is_exact = self.numbers.is_exact();
        let size = |interval: &Interval| interval.rise.size.abs();
        loop {
            open.sort_by(|a, b| size(a).total_cmp(&size(b)));
            let Some(interval) = open.pop() else {
                return Ok(());
            };
            self.scale = self.scale.max(size(&interval));
            if let Some(sides) = self.beside_a_shift(&interval)? {
                open.extend(sides);
                continue;
            }
            let small = SMALL * self.scale;
            let is_real = size(&interval) > small && interval.rise.exceeds(LIKELY);
            let others = open.iter().filter(|other| size(other) > small).count();
            let is_worth_runs = is_real
                && (size(&interval) > self.large() || others + self.unexplained.len() < FEW)
                && self.known.len() < MOST_SHIFTS;
            // Exact values cut an interval for free, and may show two shifts that cancel out.
            if (is_exact || is_worth_runs)
                && let Some(halves) = self.cut(&interval)?
            {
                open.extend(halves);
            } else if is_worth_runs {
                open.extend(self.locate(interval)?);
            } else if is_real || (is_exact && size(&interval) > 0.0) {
                self.give_up(&interval, WhyInconclusive::Gradual, Vec::new());
            }
        }
    }

    fn large(&self) -> f64 {
        match self.numbers.is_exact() {
            true => LARGE_IF_EXACT * self.scale,
            false => LARGE_IF_NOISY * self.scale,
        }
    }

    /// The rise from one commit to another. `None` if it is under `negligible`, or cannot be told.
    fn differ(
        &self,
        from: Node,
        to: Node,
        known: &[(Node, Rise)],
        negligible: f64,
    ) -> Pending<Option<Rise>> {
        if !self.numbers.is_exact() {
            return self.differ_in_pairs(from, to, known, negligible);
        }
        let is_owed = |&n: &Node| self.search.tallies.all(n).runs() == 0;
        match [from, to].into_iter().find(is_owed) {
            Some(commit) => Err(Need::Runs(vec![commit], Phase::Search)),
            None => Ok((self.numbers.unpaired(from, to)).map(|it| self.net(it, from, to, known))),
        }
    }

    fn differ_in_pairs(
        &self,
        from: Node,
        to: Node,
        known: &[(Node, Rise)],
        negligible: f64,
    ) -> Pending<Option<Rise>> {
        if from == to || self.is_untestable(from) || self.is_untestable(to) {
            return Ok(None);
        }
        let pairs = self.numbers.paired(from, to, Phase::Confirm);
        self.decide(&pairs, self.net(pairs.rise, from, to, known), negligible)
            .or((self.search.tallies.reruns >= MOST_RERUNS).then_some(None))
            .ok_or(Need::Runs(pairs.next, Phase::Confirm))
    }

    /// `None` asks for another pair.
    fn decide(&self, pairs: &Pairs, rise: Rise, negligible: f64) -> Option<Option<Rise>> {
        let count = pairs.values.len();
        if count < self.least_pairs() {
            return None;
        } else if rise.exceeds(SURE) && pairs.agreement >= AGREEMENT {
            return Some(Some(rise));
        }
        let is_settled = self.numbers.is_exact()
            || rise.size.abs() + rise.error * LIKELY < negligible
            || count >= MOST_PAIRS;
        is_settled.then_some(None)
    }

    fn least_pairs(&self) -> usize {
        let least = match self.numbers.is_exact() {
            true => EXACT_PAIRS,
            false => NOISY_PAIRS,
        };
        least.max(self.search.options.repeat)
    }

    /// A rise without the known shifts that only one of its two commits contains.
    fn net(&self, rise: Rise, from: Node, to: Node, known: &[(Node, Rise)]) -> Rise {
        known.iter().fold(rise, |rise, &(commit, shift)| {
            match (self.contains(from, commit), self.contains(to, commit)) {
                (false, true) => rise.less(shift),
                (true, false) => rise.less(shift.reversed()),
                _ => rise,
            }
        })
    }

    fn interval(&self, from: Node, to: Node, rise: Rise, known: &[(Node, Rise)]) -> Interval {
        let mut candidates = self.ancestors(to);
        candidates.difference_with(&self.ancestors(from));
        known.iter().for_each(|known| candidates.remove(known.0));
        Interval {
            from,
            to,
            rise,
            candidates,
            known: known.to_vec(),
        }
    }

    fn give_up(&mut self, interval: &Interval, why: WhyInconclusive, suspects: Vec<Node>) {
        let size = interval.rise.size.abs();
        self.unexplained.push((size, why, suspects));
    }

    /// Why the largest part of what is unexplained stays so, unless all of it is small.
    fn rest(&self) -> Option<(WhyInconclusive, Vec<Node>)> {
        let parts = self.unexplained.iter();
        let all: f64 = parts.clone().map(|part| part.0).sum();
        let (size, why, suspects) = parts.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (all > SMALL * self.scale).then(|| match why {
            // It was seen to rise in several places, even if noise hides the commits.
            WhyInconclusive::LostInNoise if *size < 0.8 * all => {
                (WhyInconclusive::Gradual, Vec::new())
            }
            _ => (*why, suspects.clone()),
        })
    }

    fn shifts(&self) -> Vec<Contrast> {
        let sizes = self.known.iter().map(|known| known.1.size.abs());
        let mut shifts = Vec::from_iter(self.contrasts.iter().copied().zip(sizes));
        shifts.retain(|shift| shift.1 > SMALL * self.scale);
        // A merge's own part is less than its contrast, if a shift in its branch is known.
        let size = |&(shift, own): &(Contrast, f64)| match self.numbers.is_exact() {
            true => own,
            false => shift.size().abs(),
        };
        shifts.sort_by(|a, b| size(b).total_cmp(&size(a)));
        shifts.into_iter().map(|shift| shift.0).collect()
    }

    /// Always so far, or far more often than not.
    fn is_untestable(&self, commit: Node) -> bool {
        let runs = self.search.tallies.all(commit);
        runs.untestable > 3 * runs.tested()
    }

    /// False for a commit that has no value.
    fn contains(&self, commit: Node, ancestor: Node) -> bool {
        let tally = self.search.tallies.by_commit.get(&commit);
        tally.is_some_and(|tally| tally.ancestors.contains(ancestor))
    }

    fn ancestors(&self, commit: Node) -> FixedBitSet {
        match self.search.tallies.by_commit.get(&commit) {
            Some(tally) if tally.all().tested() > 0 => tally.ancestors.clone(),
            _ => self.search.graph.ancestors(commit),
        }
    }
}
