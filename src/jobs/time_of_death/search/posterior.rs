//! The probability model: which commit changed the failure rate, and from what to what.
//!
//! A hypothesis is a commit and two rates: the check fails at one rate in the commits that
//! contain it, and at the other everywhere else. One more hypothesis says that the rate never
//! changed. Commits that no run so far can tell apart form a class and are weighed together.

use std::sync::LazyLock;

use super::Effect;
use super::evidence::Evidence;
use super::graph::{Graph, Node, Side};
use super::tally::{RunCounts, Tallies};

/// Most checks are steady, and this prior is what keeps their search as short as a bisection.
const STEADY: f64 = 0.85;
const STEADY_AFTER_A_DISAGREEMENT: f64 = 0.2;
/// A user may well come with a check that is flakier than most, so a verdict assumes less.
const STEADY_WHEN_STATING: f64 = 0.5;
const NO_CHANGE: f64 = 0.05;
/// That it is GOOD which fails and BAD which passes.
const ENDS_SWAPPED: f64 = 0.05;

/// Failure rates with their prior weights, without and with the fault.
const LOW_RATES: [(f64, f64); 5] = [(0.0, 8.0), (0.03, 1.0), (0.1, 2.0), (0.2, 1.0), (0.4, 0.5)];
const HIGH_RATES: [(f64, f64); 7] = [
    (0.05, 0.3),
    (0.15, 0.7),
    (0.3, 1.0),
    (0.5, 1.0),
    (0.7, 1.0),
    (0.9, 0.7),
    (1.0, 2.0),
];
const UNCHANGED_RATES: [f64; 11] = [0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99];

#[derive(Debug, Clone, Copy)]
struct Rate {
    value: f64,
    ln_fail: f64,
    ln_pass: f64,
}

impl Rate {
    fn new(value: f64) -> Self {
        Self {
            value,
            ln_fail: value.ln(),
            ln_pass: (1.0 - value).ln(),
        }
    }

    fn ln_likelihood(self, counts: RunCounts) -> f64 {
        // Zero runs of an impossible outcome are certain, where 0 × −∞ would be undefined.
        let times = |runs: usize, ln: f64| if runs == 0 { 0.0 } else { runs as f64 * ln };
        times(counts.failures, self.ln_fail) + times(counts.passes, self.ln_pass)
    }
}

/// Every unsteady pair of a low and a high rate, with the logarithm of its share of their prior.
static FLAKY_PAIRS: LazyLock<Vec<(Rate, Rate, f64)>> = LazyLock::new(|| {
    let mut pairs = Vec::new();
    for (low, low_weight) in LOW_RATES {
        for (high, high_weight) in HIGH_RATES {
            // Closer rates would take more runs to tell apart than anybody would wait for.
            if high >= 2.0 * low + 0.05 && (low, high) != (0.0, 1.0) {
                pairs.push((Rate::new(low), Rate::new(high), low_weight * high_weight));
            }
        }
    }
    let total: f64 = pairs.iter().map(|pair| pair.2).sum();
    for pair in &mut pairs {
        pair.2 = (pair.2 / total).ln();
    }
    pairs
});

/// The belief in one commit of a class, or in no change at all.
#[derive(Debug, Clone, Copy, Default)]
pub struct Belief {
    pub probability: f64,
    /// The expected failure rates, given this belief, with the commit and without it.
    pub rate_with: f64,
    pub rate_without: f64,
    /// How likely it is, given this belief, that the check is steady.
    steady: f64,
}

impl Belief {
    pub fn change(self) -> Effect {
        if self.rate_with >= self.rate_without {
            Effect::Broke
        } else {
            Effect::Fixed
        }
    }
}

#[derive(Debug, Clone)]
pub struct Posterior {
    class_of: Vec<Option<u32>>,
    classes: Vec<Class>,
    pub no_change: Belief,
}

#[derive(Debug, Clone, Copy)]
struct Class {
    side: Side,
    size: usize,
    /// The runs at commits that contain this class, and the others.
    with: RunCounts,
    without: RunCounts,
    belief: Belief,
}

/// The likeliest class.
#[derive(Debug, Clone)]
pub struct Leader {
    pub commits: Vec<Node>,
    pub probability: f64,
    /// The probability to state, which leans less on the check being steady.
    pub confidence: f64,
    pub change: Effect,
    /// How far apart its two failure rates are.
    pub gap: f64,
}

/// One hypothesis's log weight, its two rates, and whether it is the steady one.
type Term = (f64, f64, f64, bool);

impl Posterior {
    pub fn new(graph: &Graph, tallies: &Tallies, evidence: &Evidence) -> Self {
        let (class_of, mut classes) = partition(graph, tallies, evidence);
        let on_side = |side| {
            let classes = classes.iter().filter(|class| class.side == side);
            classes.map(|class| class.size).sum::<usize>() as f64
        };
        // Each side gets the same prior, so that a fork point is among the first probes.
        let (bad_side, good_side) = (on_side(Side::Bad), on_side(Side::Good));
        let sides = bad_side.min(1.0) + good_side.min(1.0);
        let mut logs = Vec::with_capacity(classes.len());
        for class in &mut classes {
            let peers = if class.side == Side::Bad {
                bad_side
            } else {
                good_side
            };
            let (ln_weight, belief) = summarise(&class.terms(evidence));
            class.belief = belief;
            logs.push(ln_weight + ((1.0 - NO_CHANGE) / (sides * peers)).ln());
        }

        let weighed = evidence.weighed(tallies);
        let total = weighed.fold(RunCounts::default(), |sum, (_, counts, _)| sum + counts);
        let ln_prior = (NO_CHANGE / UNCHANGED_RATES.len() as f64).ln();
        let (ln_no_change, no_change) = summarise(&UNCHANGED_RATES.map(|rate| {
            let ln_weight = ln_prior + Rate::new(rate).ln_likelihood(total);
            (ln_weight, rate, rate, false)
        }));

        Self::normalised(class_of, classes, &logs, (ln_no_change, no_change))
    }

    /// For observations other than a check's exit status, where a change is known to exist.
    /// `ln_fit` says how well a candidate explains them, and `misleading` how often one points the
    /// wrong way.
    pub fn of_fit(
        graph: &Graph,
        tallies: &Tallies,
        evidence: &Evidence,
        misleading: f64,
        mut ln_fit: impl FnMut(Node) -> f64,
    ) -> Self {
        let (class_of, mut classes) = partition(graph, tallies, evidence);
        let mut logs = vec![f64::NEG_INFINITY; classes.len()];
        for (commit, class) in class_of.iter().enumerate() {
            let Some(class) = class.map(|class| class as usize) else {
                continue;
            };
            if logs[class] == f64::NEG_INFINITY {
                logs[class] = ln_fit(commit);
                classes[class].belief = Belief {
                    probability: 0.0,
                    rate_with: 1.0 - misleading,
                    rate_without: misleading,
                    steady: 1.0 - 2.0 * misleading,
                };
            }
        }
        Self::normalised(class_of, classes, &logs, (f64::MIN, Belief::default()))
    }

    fn normalised(
        class_of: Vec<Option<u32>>,
        mut classes: Vec<Class>,
        logs: &[f64],
        (ln_no_change, mut no_change): (f64, Belief),
    ) -> Self {
        let peak = logs.iter().copied().fold(ln_no_change, f64::max);
        let mut sum = (ln_no_change - peak).exp();
        for (class, ln_weight) in classes.iter().zip(logs) {
            sum += class.size as f64 * (ln_weight - peak).exp();
        }
        for (class, ln_weight) in classes.iter_mut().zip(logs) {
            class.belief.probability = (ln_weight - peak).exp() / sum;
        }
        no_change.probability = (ln_no_change - peak).exp() / sum;
        Self {
            class_of,
            classes,
            no_change,
        }
    }

    pub fn belief(&self, commit: Node) -> Belief {
        let class = self.class_of[commit].map(|class| &self.classes[class as usize]);
        class.map(|class| class.belief).unwrap_or_default()
    }

    /// How likely it is that the check is steady.
    pub fn steady(&self) -> f64 {
        let classes = self.classes.iter();
        classes.map(|c| c.probability() * c.belief.steady).sum()
    }

    pub fn leader(&self) -> Option<Leader> {
        let classes = self.classes.iter().zip(0..);
        let classes = classes.filter(|(class, _)| class.size > 0);
        let (class, number) =
            classes.max_by(|a, b| a.0.probability().total_cmp(&b.0.probability()))?;
        let commits = 0..self.class_of.len();
        let odds = |share: f64| share / (1.0 - share);
        let discount = 1.0 - odds(STEADY_WHEN_STATING) / odds(STEADY);
        let discounted = class.probability() * (1.0 - discount * class.belief.steady);
        Some(Leader {
            confidence: class
                .probability()
                .min(discounted / (1.0 - discount * self.steady())),
            commits: commits
                .filter(|&commit| self.class_of[commit] == Some(number))
                .collect(),
            probability: class.probability(),
            change: class.belief.change(),
            gap: (class.belief.rate_with - class.belief.rate_without).abs(),
        })
    }

    /// The likeliest commits, oldest first, that together hold `share` of the belief in a change.
    pub fn likeliest(&self, share: f64) -> Vec<Node> {
        let mut classes: Vec<&Class> = self.classes.iter().collect();
        classes.sort_by(|a, b| b.belief.probability.total_cmp(&a.belief.probability));
        let mut wanted = share * classes.iter().map(|c| c.probability()).sum::<f64>();
        let last = classes.iter().find(|class| {
            wanted -= class.probability();
            wanted <= 0.0
        });
        let floor = last.map_or(0.0, |class| class.belief.probability);
        let commits = 0..self.class_of.len();
        commits
            .filter(|&n| self.class_of[n].is_some() && self.belief(n).probability >= floor)
            .collect()
    }
}

impl Class {
    fn probability(&self) -> f64 {
        self.size as f64 * self.belief.probability
    }

    fn terms(&self, evidence: &Evidence) -> Vec<Term> {
        let steady = if evidence.set_runs_aside() {
            STEADY_AFTER_A_DISAGREEMENT
        } else {
            STEADY
        };
        let (ln_steady, ln_flaky) = (steady.ln(), (1.0 - steady).ln());
        let steady_pair = (Rate::new(0.0), Rate::new(1.0), ln_steady, true);
        let mut terms = Vec::with_capacity(2 * FLAKY_PAIRS.len() + 2);
        for change in [Effect::Broke, Effect::Fixed] {
            let as_given = (change == Effect::Broke) == (self.side == Side::Bad);
            let ln_direction = match evidence.only {
                Some(only) if only == change => 0.0,
                Some(_) => continue,
                None if as_given => (1.0 - ENDS_SWAPPED).ln(),
                None => ENDS_SWAPPED.ln(),
            };
            let flaky = FLAKY_PAIRS.iter();
            let flaky = flaky.map(|&(low, high, share)| (low, high, ln_flaky + share, false));
            for (low, high, ln_prior, is_steady) in flaky.chain([steady_pair]) {
                let (with, without) = match change {
                    Effect::Broke => (high, low),
                    Effect::Fixed => (low, high),
                };
                let ln_fit = with.ln_likelihood(self.with) + without.ln_likelihood(self.without);
                if ln_fit.is_finite() {
                    let ln_weight = ln_direction + ln_prior + ln_fit;
                    terms.push((ln_weight, with.value, without.value, is_steady));
                }
            }
        }
        terms
    }
}

/// The logarithm of the terms' total weight, and their weighted means.
fn summarise(terms: &[Term]) -> (f64, Belief) {
    let peak = terms.iter().map(|term| term.0).fold(f64::MIN, f64::max);
    let (mut total, mut with, mut without, mut steady) = (0.0, 0.0, 0.0, 0.0);
    for &(ln_weight, rate_with, rate_without, is_steady) in terms {
        let weight = (ln_weight - peak).exp();
        total += weight;
        with += weight * rate_with;
        without += weight * rate_without;
        steady += if is_steady { weight } else { 0.0 };
    }
    let belief = Belief {
        probability: 0.0,
        rate_with: with / total,
        rate_without: without / total,
        steady: steady / total,
    };
    (peak + total.ln(), belief)
}

/// Splits the candidates by which of the tested commits contain them.
fn partition(
    graph: &Graph,
    tallies: &Tallies,
    evidence: &Evidence,
) -> (Vec<Option<u32>>, Vec<Class>) {
    let mut class_of = vec![None; graph.nodes().len()];
    let mut classes = [Side::Good, Side::Bad]
        .map(|side| Class {
            side,
            size: 0,
            with: RunCounts::default(),
            without: RunCounts::default(),
            belief: Belief::default(),
        })
        .to_vec();
    let candidates: Vec<Node> = evidence.candidates.ones().collect();
    let on_bad_side = |&commit: &Node| u32::from(graph.side(commit) == Side::Bad);
    let mut numbers: Vec<u32> = candidates.iter().map(on_bad_side).collect();
    for (_, counts, ancestors) in evidence.weighed(tallies) {
        let mut halves = vec![[None; 2]; classes.len()];
        let mut split = Vec::new();
        for (number, &commit) in numbers.iter_mut().zip(&candidates) {
            let contained = ancestors.contains(commit);
            let old = *number as usize;
            *number = *halves[old][usize::from(contained)].get_or_insert_with(|| {
                let mut class = classes[old];
                if contained {
                    class.with = class.with + counts;
                } else {
                    class.without = class.without + counts;
                }
                split.push(class);
                split.len() as u32 - 1
            });
        }
        classes = split;
    }
    for (number, commit) in numbers.into_iter().zip(candidates) {
        class_of[commit] = Some(number);
        classes[number as usize].size += 1;
    }
    (class_of, classes)
}
