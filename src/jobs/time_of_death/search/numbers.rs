//! What the measured values say: how noisy they are, and whether two commits differ.
//!
//! A machine's pace drifts, so two commits are compared only by runs that were made back to back.

use std::collections::BTreeMap;

use super::{Node, Phase};

/// The normal distribution's median distance from its centre, in standard deviations.
const MEDIAN_DISTANCE: f64 = 0.6745;
/// A value further out than this many standard deviations counts as if it were only this far.
const CLIP: f64 = 2.0;
/// Saving a value as text may change its last bit.
const ROUNDING: f64 = 1e-12;

#[derive(Debug, Clone, Copy)]
pub struct Measured {
    pub commit: Node,
    pub phase: Phase,
    pub value: f64,
}

/// A difference, and its standard error.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rise {
    pub size: f64,
    pub error: f64,
}

impl Rise {
    pub fn less(self, other: Self) -> Self {
        Self {
            size: difference(other.size, self.size),
            error: self.error.hypot(other.error),
        }
    }

    pub fn reversed(self) -> Self {
        Self::default().less(self)
    }

    pub fn exceeds(self, errors: f64) -> bool {
        self.size.abs() > errors * self.error
    }
}

/// The back-to-back runs of two commits.
#[derive(Debug, Clone, Default)]
pub struct Pairs {
    /// As measured.
    pub values: Vec<[f64; 2]>,
    pub rise: Rise,
    /// The share of the pairs that differ in the direction of the rise.
    pub agreement: f64,
    /// The runs that make one more pair.
    pub next: Vec<Node>,
}

#[derive(Debug, Clone)]
pub struct Numbers<'a> {
    /// Oldest first.
    pub runs: &'a [Measured],
    /// The standard deviation of one scaled value. It is 0 while every commit agrees with itself.
    pub noise: f64,
    /// How many repeated runs the noise was taken from.
    repeats: usize,
    /// Noise grows with the value, so noisy values that are all positive are compared by ratio.
    pub by_ratio: bool,
}

impl<'a> Numbers<'a> {
    pub fn new(runs: &'a [Measured]) -> Self {
        let mut latest = BTreeMap::new();
        let repeats = runs
            .iter()
            .filter_map(|run| Some([latest.insert(run.commit, run.value)?, run.value]));
        let repeats = Vec::from_iter(repeats);
        let is_noisy = repeats.iter().any(|&[a, b]| difference(a, b) != 0.0);
        let mut numbers = Self {
            runs,
            noise: 0.0,
            repeats: repeats.len(),
            by_ratio: is_noisy && runs.iter().all(|run| run.value > 0.0),
        };
        let steps = Vec::from_iter(repeats.into_iter().map(|pair| numbers.step(pair)));
        numbers.noise = spread(&steps, 0.0) / 2_f64.sqrt();
        numbers
    }

    pub fn is_exact(&self) -> bool {
        self.noise == 0.0
    }

    pub fn scaled(&self, value: f64) -> f64 {
        if self.by_ratio { value.ln() } else { value }
    }

    pub fn step(&self, [from, to]: [f64; 2]) -> f64 {
        difference(self.scaled(from), self.scaled(to))
    }

    pub fn of(&self, commit: Node) -> Vec<f64> {
        let runs = self.runs.iter().filter(|run| run.commit == commit);
        runs.map(|run| run.value).collect()
    }

    /// From all the runs of two commits, whenever they were made.
    pub fn unpaired(&self, from: Node, to: Node) -> Option<Rise> {
        let (from, to) = (self.of(from), self.of(to));
        Some(Rise {
            size: self.step([median(&from)?, median(&to)?]),
            error: self.noise * (1.0 / from.len() as f64 + 1.0 / to.len() as f64).sqrt(),
        })
    }

    pub fn paired(&self, from: Node, to: Node, phase: Phase) -> Pairs {
        let (mut values, mut waiting) = (Vec::new(), None::<&Measured>);
        for run in self.runs.iter().filter(|run| run.phase == phase) {
            match waiting.replace(run).map(|last| (last, run)) {
                Some((a, b) | (b, a)) if (a.commit, b.commit) == (from, to) => {
                    values.push([a.value, b.value]);
                    waiting = None;
                }
                _ => {}
            }
        }
        // Each goes first in turn, so that neither drift nor a cache can favour one.
        let next = match waiting.map(|run| run.commit) {
            Some(commit) if commit == from => vec![to],
            Some(commit) if commit == to => vec![from],
            _ if values.len() % 2 == 0 => vec![from, to],
            _ => vec![to, from],
        };
        let steps = Vec::from_iter(values.iter().map(|&pair| self.step(pair)));
        let (centre, count) = (median(&steps).unwrap_or(0.0), steps.len().max(1) as f64);
        // These two commits may be noisier than the others.
        let noise = spread(&steps, centre).max(self.noise * 2_f64.sqrt());
        let reach = CLIP * noise;
        let pull = steps.iter().map(|it| (it - centre).clamp(-reach, reach));
        let size = centre + pull.sum::<f64>() / count;
        // As with Student's t, a noise that was taken from few runs may be far too low.
        let doubt = 1.0 + 4.0 / self.repeats.max(1) as f64;
        Pairs {
            rise: Rise {
                size,
                error: doubt * noise / count.sqrt(),
            },
            agreement: steps.iter().filter(|&&it| it * size > 0.0).count() as f64 / count,
            values,
            next,
        }
    }
}

fn difference(from: f64, to: f64) -> f64 {
    let is_rounding = (to - from).abs() <= ROUNDING * from.abs().max(to.abs());
    if is_rounding { 0.0 } else { to - from }
}

pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2]))
}

/// A standard deviation about `centre` that outliers hardly move.
pub fn spread(values: &[f64], centre: f64) -> f64 {
    let distances = Vec::from_iter(values.iter().map(|&it| difference(centre, it).abs()));
    // A coarse clock gives mostly equal values, and the rest are then the noise.
    let typical = median(&distances).filter(|&distance| distance > 0.0);
    let reach = typical.map_or(f64::MAX, |distance| CLIP * distance / MEDIAN_DISTANCE);
    let squares: f64 = distances.iter().map(|it| it.min(reach).powi(2)).sum();
    (squares / values.len().max(1) as f64).sqrt()
}

/// A run as the model of a change sees it.
#[derive(Debug, Clone, Copy)]
pub struct Scaled {
    /// In multiples of the change.
    pub value: f64,
    /// Its place among all runs.
    pub turn: usize,
    pub has_changed: bool,
}

/// How far the machine's pace may wander from one run to the next, in multiples of the noise, with
/// prior weights.
const WANDERING: [(f64, f64); 3] = [(0.0, 0.7), (0.25, 0.2), (1.0, 0.1)];

/// The logarithm of how likely these runs are, if the change adds 1 ± `error` to those that have it.
/// A Kalman filter follows the pace and the size of the change, and heeds each run as far as it is
/// no outlier.
pub fn ln_fit(runs: &[Scaled], error: f64, noise: f64, outliers: f64) -> f64 {
    let unchanged = |run: &Scaled| run.value - f64::from(u8::from(run.has_changed));
    let start = median(&Vec::from_iter(runs.iter().take(5).map(unchanged))).unwrap_or(0.0);
    let fits = WANDERING.map(|(wander, prior)| {
        let (mut pace, mut change, mut ln, mut turn) = (start, 1.0, prior.ln(), None);
        let (mut of_pace, mut of_both, mut of_change) = (noise * noise, 0.0, error * error);
        for run in runs {
            let turns = run.turn - turn.replace(run.turn).unwrap_or(run.turn);
            of_pace += turns as f64 * (wander * noise).powi(2);
            let has = f64::from(u8::from(run.has_changed));
            let miss = run.value - pace - has * change;
            let (to_pace, to_change) = (of_pace + has * of_both, of_both + has * of_change);
            let variance = to_pace + has * to_change + noise * noise;
            let usual = (-miss * miss / variance / 2.0).exp() / variance.sqrt();
            let width = 2.0 + 4.0 * noise;
            let odd = outliers / (width + miss * miss / width);
            ln += (usual + odd).ln();
            let gain = usual / (usual + odd) / variance;
            pace += gain * to_pace * miss;
            change += gain * to_change * miss;
            of_pace -= gain * to_pace * to_pace;
            of_both -= gain * to_pace * to_change;
            of_change -= gain * to_change * to_change;
        }
        ln
    });
    let peak = fits.into_iter().fold(f64::MIN, f64::max);
    peak + fits.iter().map(|ln| (ln - peak).exp()).sum::<f64>().ln()
}
