//! The steps that shorten one interval: cutting it, and looking for the one change in it.

use super::super::evidence::Evidence;
use super::super::numbers::{Rise, Scaled, ln_fit};
use super::super::posterior::Posterior;
use super::super::{Need, Node, Phase, Search, WhyInconclusive};
use super::{Appraiser, Contrast, Interval, LIKELY, MOST_RERUNS, Pending, SMALL};

/// A commit within this share of an interval's rise from one of its ends is at that end's level.
const SAME_LEVEL: f64 = 0.2;

/// Noise that has misled the search this often will go on doing so.
const MOST_FALSE_LEADS: usize = 5;
const PROMISING: f64 = 0.9;
/// For a step that no fresh runs will check.
const CONFIDENT: f64 = 0.99;
const OUTLIERS_IF_EXACT: f64 = 1e-4;
const OUTLIERS_IF_NOISY: f64 = 0.05;

impl Appraiser<'_> {
    /// Subtracting a noisy shift adds its error to the rest, so each side of it is compared afresh.
    pub(super) fn beside_a_shift(&self, whole: &Interval) -> Pending<Option<Vec<Interval>>> {
        let Interval { from, to, .. } = *whole;
        let is_between = |it: &&Contrast| self.contains(it.from, from) && self.contains(to, it.to);
        let shift = self.contrasts.iter().find(is_between);
        let Some(shift) = shift.filter(|_| !self.numbers.is_exact()) else {
            return Ok(None);
        };
        let mut sides = Vec::new();
        for (from, to) in [(from, shift.from), (shift.to, to)] {
            if let Some(seeming) = self.seeming(from, to, &whole.known, SMALL * self.scale) {
                let rise = self.differ(from, to, &whole.known, seeming)?;
                sides.extend(rise.map(|rise| self.interval(from, to, rise, &whole.known)));
            }
        }
        Ok(Some(sides))
    }

    /// How far apart the runs so far put two commits, if it is enough to be worth fresh ones.
    fn seeming(&self, from: Node, to: Node, known: &[(Node, Rise)], least: f64) -> Option<f64> {
        let rise = self.net(self.numbers.unpaired(from, to)?, from, to, known);
        Some(rise.size.abs()).filter(|&size| size > least && rise.exceeds(LIKELY))
    }

    /// In two, at the first commit measured that lies at neither end's level.
    pub(super) fn cut(&self, whole: &Interval) -> Pending<Option<[Interval; 2]>> {
        let Interval { from, to, .. } = *whole;
        let near = (SAME_LEVEL * whole.rise.size.abs()).max(SMALL * self.scale);
        let mut seen = vec![to];
        for commit in self.numbers.runs.iter().map(|run| run.commit) {
            let is_between = whole.candidates.contains(commit) && self.contains(commit, from);
            if !is_between || seen.contains(&commit) {
                continue;
            }
            seen.push(commit);
            let seems_apart = |(from, to)| self.seeming(from, to, &whole.known, near).is_some();
            // One noisy value may be an outlier, and several may be a drift of the machine.
            if (self.numbers.is_exact() || self.numbers.of(commit).len() > 1)
                && [(from, commit), (commit, to)].into_iter().all(seems_apart)
                && let Some(first) = self.differ(from, commit, &whole.known, 2.0 * near)?
                && let Some(second) = self.differ(commit, to, &whole.known, 2.0 * near)?
            {
                let halves = [(from, commit, first), (commit, to, second)];
                return Ok(Some(halves.map(|(from, to, rise)| {
                    let mut half = self.interval(from, to, rise, &whole.known);
                    half.candidates &= &whole.candidates;
                    half
                })));
            }
        }
        Ok(None)
    }

    /// Looks for one change that makes the whole rise. It returns what is to be searched instead.
    pub(super) fn locate(&mut self, mut interval: Interval) -> Pending<Vec<Interval>> {
        let Search { graph, tallies, .. } = self.search;
        let (evidence, posterior) = self.weigh(&interval);
        let leader = posterior.leader();
        self.suspects = posterior.likeliest(0.95);
        let leads = leader.as_ref().map_or(&[][..], |leader| &leader.commits);
        let misled = self.false_leads.iter().filter(|n| !leads.contains(n));
        let has_hope = misled.count() < MOST_FALSE_LEADS && tallies.reruns < MOST_RERUNS;
        let Some(leader) = leader.as_ref().filter(|_| has_hope) else {
            self.give_up(&interval, WhyInconclusive::LostInNoise, Vec::new());
            return Ok(Vec::new());
        };
        let is_in_scope = |commit: &Node| evidence.scope.contains(*commit);
        let is_untried = |commit: &Node| is_in_scope(commit) && tallies.all(*commit).runs() == 0;
        let is_settled = match leads {
            [_] => leader.probability >= PROMISING,
            _ => leader.probability >= CONFIDENT && !leads.iter().any(is_untried),
        };
        if !is_settled {
            return Err(Need::Probes(Box::new((evidence, posterior))));
        }
        let half = interval.rise.size.abs() / 2.0;

        // A branch that forked earlier lacks the shifts since, so it is compared with its own start.
        if let Some(&tip) = leads.iter().rfind(|commit| !is_in_scope(commit)) {
            let line = std::iter::successors(Some(tip), |&n| graph.parents(n).first().copied());
            let fork = line
                .clone()
                .find(|commit| leads.binary_search(commit).is_err());
            let fork = fork.or(line.last()).unwrap_or(tip);
            let rise = self.differ(fork, tip, &interval.known, half)?;
            let branch = self.interval(fork, tip, rise.unwrap_or_default(), &interval.known);
            interval.candidates.difference_with(&branch.candidates);
            interval.candidates.remove(tip);
            interval.rise = interval.rise.less(branch.rise);
            interval.known.extend(rise.map(|rise| (tip, rise)));
            return Ok(vec![interval, branch]);
        }

        let parents = leads.iter().flat_map(|&commit| graph.parents(commit));
        let parents = parents.filter(|n| is_in_scope(n) && !self.is_untestable(**n));
        let parents = Vec::from_iter(parents.copied());
        let (&[commit], Some(&parent)) = (leads, parents.first()) else {
            self.give_up(&interval, WhyInconclusive::Untestable, leads.to_vec());
            return Ok(Vec::new());
        };
        // A merge differs from its first parent whenever the change is in its branch.
        let is_unsure = |&&n: &&Node| self.numbers.of(n).len() < self.least_pairs();
        if let Some(&merged) = parents[1..].iter().find(is_unsure) {
            return Err(Need::Runs(vec![merged], Phase::Search));
        }
        if self.is_untestable(commit) {
            self.give_up(&interval, WhyInconclusive::Untestable, vec![commit]);
            return Ok(Vec::new());
        }
        // Were it a shift, it would be known already.
        self.differ_in_pairs(parent, commit, &interval.known, half)?;
        interval.candidates.remove(commit);
        Ok(vec![interval])
    }

    fn weigh(&self, interval: &Interval) -> (Evidence, Posterior) {
        let Search { graph, tallies, .. } = self.search;
        let Interval { from, to, rise, .. } = *interval;
        let scope = &graph.descendants([from]) & &self.ancestors(to);
        let runs = self.numbers.runs.iter().enumerate();
        let runs = Vec::from_iter(runs.filter(|(_, run)| scope.contains(run.commit)));
        let mut scaled = Vec::from_iter(runs.iter().map(|&(turn, run)| {
            let size = self.numbers.scaled(run.value);
            let value = self.net(Rise { size, error: 0.0 }, from, run.commit, &interval.known);
            Scaled {
                value: value.size / rise.size,
                turn,
                has_changed: false,
            }
        }));
        let noise = (self.numbers.noise / rise.size.abs()).max(SAME_LEVEL / 3.0);
        let (outliers, misleading) = match self.numbers.is_exact() {
            true => (OUTLIERS_IF_EXACT, 0.0),
            // A logistic curve stands in for the normal one.
            false => (
                OUTLIERS_IF_NOISY,
                0.02 + 0.96 / (1.0 + (0.85 / noise).exp()),
            ),
        };
        let evidence = Evidence::within(graph, tallies, scope, interval.candidates.clone());
        let posterior = Posterior::of_fit(graph, tallies, &evidence, misleading, |candidate| {
            for (scaled, (_, run)) in scaled.iter_mut().zip(&runs) {
                scaled.has_changed = self.contains(run.commit, candidate);
            }
            ln_fit(&scaled, rise.error / rise.size.abs(), noise, outliers)
        });
        (evidence, posterior)
    }
}
