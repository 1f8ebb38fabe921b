//! One run of the check: what was asked for, what happened, and what that was taken to mean.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::measure::ValueUnit;
use super::search::{Outcome, Phase};
use crate::outside::git::Oid;

/// A run that is still to be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedRun {
    pub commit: Oid,
    pub phase: Phase,
    /// Remove ignored build output first.
    pub clean: bool,
    /// `--setup` failed at this commit, so what it installed for another must not stand in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub set_up_again: bool,
}

/// The facts of a run, before they are judged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Execution {
    pub ending: Ending,
    /// `None` if it never started, or a signal ended it.
    pub exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    pub duration_ms: u64,
    /// Nothing was left in the tree from an earlier run, whether or not that was asked for.
    pub clean: bool,
    /// The head and tail of both streams: redacted, free of colour codes, at most about 25 kB.
    pub output: String,
    /// The size of all that it printed.
    pub output_bytes: u64,
    #[serde(default)]
    pub secrets_hidden: usize,
    /// Whether all that it printed holds a match for `--expect`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<bool>,
    /// Under `--measure`. With a unit, it is in seconds or bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<ValueUnit>,
    /// The pattern of `--measure` found different numbers, so there is no value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ambiguous: bool,
    /// Under `--manual`, what the person said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Outcome>,
    /// Where it ran, if not here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Ending {
    /// By itself, or by a signal that was not ours.
    #[default]
    Exited,
    TimedOut,
    /// Its program, its folder or a submodule is missing. The output says which.
    NotStarted,
    /// The exit code and output are those of `--setup`.
    SetupFailed,
}

/// Why a run says nothing about its commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum WhyUntestable {
    /// It exited with 125.
    Skipped,
    TimedOut,
    NotStarted,
    SetupFailed,
    DifferentFault,
    /// It failed without a match for `--expect`.
    Unexpected,
    /// A person said so.
    SkippedByEye,
    /// A check that stops early is quick and small, so its value would mislead.
    Failed,
    NoNumber,
    SeveralNumbers,
}

impl WhyUntestable {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Skipped => "exits with 125",
            Self::TimedOut => "times out",
            Self::NotStarted => "cannot start the check",
            Self::SetupFailed => "fails in --setup",
            Self::DifferentFault => "fails in a different way",
            Self::Unexpected => "fails without a match for --expect",
            Self::SkippedByEye => "was skipped",
            Self::Failed => "fails the check that is measured",
            Self::NoNumber => "prints no number that --measure matches",
            Self::SeveralNumbers => "prints different numbers that --measure matches",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Receipt {
    pub commit: Oid,
    pub phase: Phase,
    pub outcome: Outcome,
    /// Set when the outcome is untestable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<WhyUntestable>,
    /// What was done to the commit's files first, in words. Such a run is no test of the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub altered: Option<String>,
    /// The tree that was run, if it was altered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<Oid>,
    /// How many commits were still suspected after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspects_left: Option<usize>,
    #[serde(flatten)]
    pub execution: Execution,
}

impl Receipt {
    /// Its number, if that counts.
    pub(crate) fn value(&self) -> Option<f64> {
        self.execution.value.filter(|_| self.reason.is_none())
    }

    /// Whether it belongs to the search for the commit, rather than to narrowing or a replay.
    pub(crate) fn is_of_search(&self) -> bool {
        matches!(self.phase, Phase::Ends | Phase::Search | Phase::Confirm)
    }
}

impl Execution {
    pub(crate) fn duration(&self) -> Duration {
        Duration::from_millis(self.duration_ms)
    }

    /// The last lines that hold anything.
    pub(crate) fn last_lines(&self, count: usize) -> Vec<&str> {
        let lines = self.output.lines().rev().map(str::trim_end);
        let mut lines: Vec<&str> = lines.filter(|l| !l.is_empty()).take(count).collect();
        lines.reverse();
        lines
    }
}
