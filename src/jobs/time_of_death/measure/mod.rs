//! `--measure`: which number a run gives, and how to say it. The search for its shifts is in
//! `search`.

mod gauge;
mod reading;
pub mod report;
mod suggestion;

use serde::{Deserialize, Serialize};

pub use gauge::Gauge;
pub use reading::{Amount, NumberReader};
pub use suggestion::suggest;

use crate::base::error::{Error, Result};

/// The number to follow through history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Measure {
    /// How long the check takes.
    Time,
    /// The peak resident memory of the check's largest process.
    Memory,
    /// The first group of this regular expression, in the check's output.
    Pattern(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum ValueUnit {
    Seconds,
    Bytes,
}

impl Measure {
    /// `time`, `memory`, or else a regular expression.
    pub fn named(word: &str) -> Self {
        match word {
            "time" => Self::Time,
            "memory" => Self::Memory,
            pattern => Self::Pattern(pattern.to_owned()),
        }
    }

    /// As it is typed after `--measure`.
    pub(crate) fn word(&self) -> &str {
        match self {
            Self::Time => "time",
            Self::Memory => "memory",
            Self::Pattern(pattern) => pattern,
        }
    }

    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Memory => "peak memory",
            Self::Pattern(_) => "number",
        }
    }

    /// `None` if the number is not in the output. It fails if this cannot be measured at all.
    pub(crate) fn reader(&self) -> Result<Option<NumberReader>> {
        match self {
            Self::Pattern(pattern) => NumberReader::new(pattern).map(Some),
            Self::Memory if cfg!(windows) => {
                let error = Error::usage("peak memory cannot be measured on Windows");
                Err(error.hint("have the check print it, and pass --measure REGEX"))
            }
            Self::Time | Self::Memory => Ok(None),
        }
    }
}

/// `1.23 s`, `54.1 kB` or `54,050`
pub fn value_in_words(value: f64, unit: Option<ValueUnit>) -> String {
    with_digits(value, unit, 3)
}

/// With as many digits as it takes to tell two values apart.
pub fn both_in_words(values: [f64; 2], unit: Option<ValueUnit>) -> [String; 2] {
    let mut tries = (3..=12).map(|digits| values.map(|value| with_digits(value, unit, digits)));
    let distinct = tries.find(|[one, other]| one != other);
    distinct.unwrap_or_else(|| values.map(|value| value_in_words(value, unit)))
}

fn with_digits(value: f64, unit: Option<ValueUnit>, digits: i32) -> String {
    let steps: &[(f64, &str)] = match unit {
        Some(ValueUnit::Seconds) => &[(1.0, " s"), (1e-3, " ms"), (1e-6, " µs"), (1e-9, " ns")],
        Some(ValueUnit::Bytes) => &[(1e9, " GB"), (1e6, " MB"), (1e3, " kB"), (1.0, " B")],
        None => &[(1.0, "")],
    };
    let fitting = steps.iter().find(|step| value.abs() >= step.0);
    let (scale, name) = fitting.copied().unwrap_or(steps[steps.len() - 1]);
    let size = value.abs() / scale;
    let decimals = (digits - 1 - size.log10().floor().clamp(-12.0, 20.0) as i32).max(0) as usize;
    let text = format!("{size:.decimals$}");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let mut words = if value < 0.0 { "-" } else { "" }.to_owned();
    for (at, digit) in whole.chars().enumerate() {
        words.extend((at > 0 && (whole.len() - at) % 3 == 0).then_some(','));
        words.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => words + name,
        fraction => format!("{words}.{fraction}{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_short_unless_that_would_hide_a_change() {
        let (seconds, bytes) = (Some(ValueUnit::Seconds), Some(ValueUnit::Bytes));
        assert_eq!(value_in_words(0.98, seconds), "980 ms");
        assert_eq!(value_in_words(-1_234_567.0, None), "-1,234,567");
        assert_eq!(value_in_words(0.0, bytes), "0 B");
        assert_eq!(
            both_in_words([54_010.0, 54_020.0], bytes),
            ["54.01 kB", "54.02 kB"]
        );
    }
}
