//! What a replay found. Saved cases keep it, so a field may be added but never renamed.

use serde::{Deserialize, Serialize};

use crate::jobs::time_of_death::Outcome;
use crate::jobs::time_of_death::receipt::Receipt;
use crate::outside::git::Oid;

/// All of its text is redacted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Replay {
    pub case: String,
    pub verdict: ReplayVerdict,
    pub summary: String,
    /// What was replayed, in words.
    pub proposal: String,
    pub culprit: Oid,
    /// BAD, or the culprit if the proposal only applies there.
    pub applied_to: Oid,
    /// Only the files that cannot be part of the check were admitted.
    pub restricted: bool,
    pub files: Vec<ProposedFile>,
    /// The paths of the files that were not applied whole.
    pub left_out: Vec<String>,
    /// As given to `--allow`.
    pub allowed: Vec<String>,
    pub steps: Vec<ReplayStep>,
    /// Those of the steps. They are saved with the case's others, and not again here.
    #[serde(default)]
    pub receipts: Vec<Receipt>,
    pub notes: Vec<String>,
    /// It passes, but prints too little of what a passing run prints: the check may not have run.
    #[serde(default)]
    pub suspicious: bool,
    #[serde(default)]
    pub secrets_hidden: usize,
}

/// A replay that has begun, and has no verdict yet.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct UnfinishedReplay {
    /// Otherwise it was cut off, and resuming the case goes on with it.
    pub running: bool,
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum ReplayVerdict {
    Fixed,
    NotFixed,
    /// It passes only with changes that could be weakening the check.
    Refused,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct ProposedFile {
    pub path: String,
    pub role: Role,
    pub applied: Applied,
    /// Why it was left out, or let in against the rule.
    pub why: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Role {
    /// The culprit changed it.
    Source,
    Check,
    /// The culprit changed it harmlessly, and the check names it.
    Helper,
    Test,
    TestConfiguration,
    Outside,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Applied {
    Whole,
    Partly,
    No,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct ReplayStep {
    pub step: Stage,
    pub commit: Oid,
    pub outcome: Outcome,
    /// Such as `passes 1 of 1`.
    pub summary: String,
    /// The line that best says how it fails.
    pub failure: Option<String>,
    pub runs: usize,
    /// Where its receipts are among the case's, from 0.
    pub receipt_indices: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Stage {
    Parent,
    Broken,
    /// The files that the proposal adds, without the rest of it.
    NewFiles,
    Proposal,
    /// The proposal with the files that were left out.
    Unrestricted,
}

impl ReplayVerdict {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Fixed => "Fixed",
            Self::NotFixed => "Not fixed",
            Self::Refused => "Refused",
        }
    }
}

impl Role {
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Source => "the culprit changed it",
            Self::Check => "it is the check",
            Self::Helper => "the check uses it, and it holds no fatal hunk",
            Self::Test => "it is a test",
            Self::TestConfiguration => "it configures the tests",
            Self::Outside => "the culprit did not change it",
        }
    }
}

impl Stage {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Parent => "the parent",
            Self::Broken => "the broken revision",
            Self::NewFiles => "its new files alone",
            Self::Proposal => "the proposal",
            Self::Unrestricted => "with the rest",
        }
    }
}

impl Replay {
    /// `Fixed (restricted)`
    pub(crate) fn heading(&self) -> String {
        let label = match (self.verdict, self.restricted) {
            _ if self.suspicious => " (with a caution)",
            (ReplayVerdict::Fixed, true) => " (restricted)",
            _ => "",
        };
        format!("{}{label}", self.verdict.word())
    }
}
