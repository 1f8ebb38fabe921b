//! One logistic model, from an excerpt's signals to the chance that it gives the reason.
//!
//! A signal means more in some settings than in others: a cue in a comment on the line, or a word
//! of the question in a small commit. So `weights.txt` has a column for each of a few signals, and
//! a row's weights count as far as those are present. `scripts/why-bench/fit.py` writes it.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Signals;

struct Model<'a> {
    columns: Vec<&'a str>,
    rows: HashMap<&'a str, Vec<f64>>,
}

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::parse(include_str!("weights.txt")));

pub fn chance(signals: &Signals) -> f64 {
    MODEL.chance(signals)
}

impl<'a> Model<'a> {
    fn parse(table: &'a str) -> Self {
        let mut lines = table.lines().map(str::split_whitespace);
        let columns = lines.next().into_iter().flatten().skip(1).collect();
        let rows = lines.filter_map(|mut cells| {
            Some((
                cells.next()?,
                cells.filter_map(|cell| cell.parse().ok()).collect(),
            ))
        });
        Self {
            columns,
            rows: rows.collect(),
        }
    }

    /// A signal with no row counts for nothing, so that a new one can be measured and then fitted.
    fn chance(&self, signals: &Signals) -> f64 {
        let value = |wanted: &&str| {
            signals
                .iter()
                .find(|(name, _)| name == wanted)
                .map_or(0.0, |it| it.1)
        };
        let setting: Vec<f64> = self.columns.iter().map(value).collect();
        let worth = |(name, value): &(&str, f64)| {
            let weights = self.rows.get(name)?.iter().zip(&setting);
            Some(
                value
                    * weights
                        .map(|(weight, present)| weight * present)
                        .sum::<f64>(),
            )
        };
        let log_odds: f64 = signals.iter().filter_map(worth).sum();
        1.0 / (1.0 + (-log_odds).exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_counts_as_far_as_its_signal_is_present() {
        let model = Model::parse("signal bias bare\nbias -2 0\ncause 1 2\n");
        let chance = |bare| model.chance(&vec![("bias", 1.0), ("cause", 1.0), ("bare", bare)]);
        assert_eq!(chance(0.5), 0.5);
        assert!((chance(0.0) + chance(1.0) - 1.0).abs() < 1e-9 && chance(1.0) > 0.73);
    }

    #[test]
    fn every_row_of_the_fitted_table_is_whole() {
        assert_eq!(MODEL.columns[0], "bias");
        assert!(MODEL.rows.len() > 40);
        assert!(
            MODEL
                .rows
                .values()
                .all(|row| row.len() == MODEL.columns.len())
        );
    }
}
