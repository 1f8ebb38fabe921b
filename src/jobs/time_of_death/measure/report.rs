//! What a measured search found. Saved cases keep it, so a field may be added but never renamed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ValueUnit, both_in_words, value_in_words};
use crate::base::text::count;
use crate::jobs::time_of_death::case::Case;
use crate::jobs::time_of_death::finding::Finding;
use crate::jobs::time_of_death::history::{History, Ids};
use crate::jobs::time_of_death::receipt::{Ending, Receipt};
use crate::jobs::time_of_death::search::{Contrast, Side, median};
use crate::outside::git::Oid;

/// A change of the number from one commit to another, from runs that took turns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Shift {
    pub commit: Oid,
    /// What it is compared with. For the change between the ends, GOOD.
    pub parent: Oid,
    /// Medians.
    pub before: f64,
    pub after: f64,
    /// Standard deviations, with outliers clipped.
    pub before_spread: f64,
    pub after_spread: f64,
    /// `None` from 0.
    pub percent: Option<f64>,
    /// Of each of the two commits.
    pub runs: usize,
    /// `980 ms ± 12 ms → 1.2 s ± 20 ms (+22%)`
    pub summary: String,
}

/// The value along history.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Plot {
    /// One for each commit that has a value, from GOOD to BAD.
    pub points: Vec<PlotPoint>,
    /// The lowest and the highest of them, in words.
    pub bottom: String,
    pub top: String,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct PlotPoint {
    pub commit: Oid,
    /// The median of its runs.
    pub value: f64,
    /// From 0 to 1: along the range, and from the bottom to the top.
    pub x: f64,
    pub y: f64,
    pub is_shift: bool,
}

impl Shift {
    pub(crate) fn of(contrast: &Contrast, ids: &Ids, case: &Case) -> Self {
        let Contrast { before, after, .. } = *contrast;
        let (parent, commit) = (ids.of(contrast.from), ids.of(contrast.to));
        let unit = unit_of(case);
        let percent = 100.0 * contrast.size() / before.median.abs();
        let percent = Some(percent).filter(|percent| percent.is_finite());
        let [from, to] = both_in_words([before.median, after.median], unit);
        let side = |words: String, spread: f64, commit| match spread {
            _ if mostly_time_out(case.runs_of(commit)) => format!("over {words}"),
            0.0 => words,
            _ => format!("{words} ± {}", super::with_digits(spread, unit, 2)),
        };
        let (from, to) = (
            side(from, before.spread, parent),
            side(to, after.spread, commit),
        );
        let change = percent.map(|percent| {
            let sign = if percent < 0.0 { "" } else { "+" };
            format!(" ({sign}{}%)", super::with_digits(percent, None, 2))
        });
        Self {
            commit,
            parent,
            before: before.median,
            after: after.median,
            before_spread: before.spread,
            after_spread: after.spread,
            percent,
            runs: after.runs,
            summary: format!("{from} → {to}{}", change.unwrap_or_default()),
        }
    }

    pub(crate) fn noise(&self) -> f64 {
        self.before_spread.max(self.after_spread)
    }

    pub(crate) fn is_nearer_after(&self, value: f64) -> bool {
        (value - self.after).abs() < (value - self.before).abs()
    }
}

impl Plot {
    /// `None` until two commits have a value.
    pub(crate) fn of(case: &Case, history: &History, finding: &Finding) -> Option<Self> {
        let History { graph, ids } = history;
        // From GOOD back to where the ends fork, and on to BAD.
        let on_side = |side| graph.nodes().filter(move |&n| graph.side(n) == side);
        let shared = on_side(Side::Shared).filter(|&n| n != graph.good && n != graph.bad);
        let first = Some(graph.good).filter(|&good| graph.side(good) == Side::Shared);
        let is_reversed = graph.side(graph.bad) == Side::Shared;
        let order = (first.into_iter().chain(on_side(Side::Good).rev()))
            .chain(shared)
            .chain(on_side(Side::Bad))
            .chain(is_reversed.then_some(graph.bad));
        let mut places = vec![0; graph.nodes().len()];
        order.enumerate().for_each(|(at, node)| places[node] = at);

        let mut by_place = BTreeMap::<_, Vec<f64>>::new();
        for run in case.search_receipts() {
            if let (Some(node), Some(value)) = (ids.node(run.commit), run.value()) {
                by_place
                    .entry((places[node], node))
                    .or_default()
                    .push(value);
            }
        }
        let medians = by_place
            .iter()
            .filter_map(|(&at, all)| Some((at, median(all)?)));
        let medians = Some(Vec::from_iter(medians)).filter(|medians| medians.len() > 1)?;
        let values = || medians.iter().map(|point| point.1);
        let (low, high) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        let points = medians.iter().map(|&((place, node), value)| PlotPoint {
            commit: ids.of(node),
            value,
            x: place as f64 / (graph.nodes().len() - 1) as f64,
            y: if high > low {
                (value - low) / (high - low)
            } else {
                0.0
            },
            is_shift: finding.shifts.iter().any(|it| it.commit == ids.of(node)),
        });
        let [bottom, top] = both_in_words([low, high], unit_of(case));
        Some(Self {
            points: points.collect(),
            bottom,
            top,
        })
    }
}

pub fn unit_of(case: &Case) -> Option<ValueUnit> {
    let mut valued = case.receipts.iter().filter(|run| run.value().is_some());
    valued.find_map(|run| run.execution.unit)
}

/// `1.2 s (5 runs)`, by their median. `None` if none has a value.
pub fn runs_in_words<'a>(runs: impl Iterator<Item = &'a Receipt>) -> Option<String> {
    let runs = Vec::from_iter(runs.filter(|run| run.value().is_some()));
    let values = Vec::from_iter(runs.iter().filter_map(|run| run.value()));
    let words = value_in_words(median(&values)?, runs[0].execution.unit);
    let over = if mostly_time_out(runs.iter().copied()) {
        "over "
    } else {
        ""
    };
    Some(format!("{over}{words} ({})", count(runs.len(), "run")))
}

fn mostly_time_out<'a>(runs: impl Iterator<Item = &'a Receipt>) -> bool {
    let (late, others): (Vec<_>, Vec<_>) =
        runs.partition(|run| run.execution.ending == Ending::TimedOut);
    late.len() > others.len()
}
