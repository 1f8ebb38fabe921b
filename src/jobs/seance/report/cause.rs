//! Why a project ended, and the signs of it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Written in JSON as its phrase, such as "abandoned mid-thought".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
#[non_exhaustive]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "CauseOfDeath", type = "string")
)]
pub enum WhyAbandoned {
    Stillborn,
    AbandonedMidThought,
    FinishedThenForgotten,
    BlockedByABug,
    HackathonEnded,
    SwallowedByScope,
    NeverGotPastSetup,
    ReplacedByANewerIdea,
    SlowFade,
    QuietlyForgotten,
}

impl WhyAbandoned {
    pub(crate) const ALL: [Self; 10] = [
        Self::Stillborn,
        Self::AbandonedMidThought,
        Self::FinishedThenForgotten,
        Self::BlockedByABug,
        Self::HackathonEnded,
        Self::SwallowedByScope,
        Self::NeverGotPastSetup,
        Self::ReplacedByANewerIdea,
        Self::SlowFade,
        Self::QuietlyForgotten,
    ];

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Stillborn => "stillborn",
            Self::AbandonedMidThought => "abandoned mid-thought",
            Self::FinishedThenForgotten => "finished then forgotten",
            Self::BlockedByABug => "blocked by a bug",
            Self::HackathonEnded => "the hackathon ended",
            Self::SwallowedByScope => "swallowed by scope",
            Self::NeverGotPastSetup => "never got past setup",
            Self::ReplacedByANewerIdea => "replaced by a newer idea",
            Self::SlowFade => "slow fade",
            Self::QuietlyForgotten => "quietly forgotten",
        }
    }
}

impl fmt::Display for WhyAbandoned {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.phrase())
    }
}

impl From<WhyAbandoned> for &'static str {
    fn from(cause: WhyAbandoned) -> Self {
        cause.phrase()
    }
}

impl TryFrom<String> for WhyAbandoned {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|cause| cause.phrase().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("'{text}' is not a cause of death"))
    }
}

/// One rule-found sign of how a project ended.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Omen {
    pub kind: OmenKind,
    /// A phrase that holds its own evidence: `its last words were "wip"`.
    pub text: String,
    /// The commits that show it, newest first.
    pub commits: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum OmenKind {
    UnfinishedWords,
    UnfinishedOperation,
    UncommittedWork,
    StashedWork,
    StuckWords,
    FixRun,
    Released,
    Superseded,
    Sprint,
    Hackathon,
    SetupOnly,
    Rewrite,
    OpenPlans,
    TodoPile,
    WideningGaps,
    Successor,
}
