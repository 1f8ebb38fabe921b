//! What `git pamyo` answers. Every string in it is redacted.

use serde::Serialize;

use crate::base::date::Date;
pub use crate::base::outcome::AnswerOutcome;
use crate::evidence::history::Change;
use crate::evidence::reasons::{Credit, Reason};
use crate::evidence::verify::quotes::WordChange;
use crate::outside::git::Oid;
use crate::outside::model::{Reply, Speaker};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "LineAnswer")
)]
pub struct Answer {
    pub about: About,
    pub path: String,
    /// The folder of the submodule that the path lies in. Commits and other paths are then its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submodule: Option<String>,
    pub line: usize,
    pub end_line: usize,
    /// The commit whose history was read; `None` before the first commit.
    pub rev: Option<Oid>,
    /// The first of the lines asked about.
    pub code: Vec<String>,
    pub question: String,
    pub uncommitted: Option<Uncommitted>,
    /// Where the code was found, if not plainly at HEAD.
    pub remarks: Vec<String>,
    pub outcome: AnswerOutcome,
    /// The outcome in words, when the quotes do not speak for themselves.
    pub summary: Option<String>,
    /// Best first.
    pub quotes: Vec<Quote>,
    /// In the order shown.
    pub leads: Vec<Lead>,
    /// What the built-in engine found, when none of a model's quotes survived.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub built_in: Vec<Quote>,
    /// Newest first.
    pub history: Vec<HistoryStep>,
    /// The history in a few phrases.
    pub trail: Vec<String>,
    /// What could not be read.
    pub gaps: Vec<Unread>,
    /// What the line's chief commits and comments refer to.
    pub tickets: Vec<Ticket>,
    /// Given when no reason was found.
    pub next: Option<NextStep>,
    /// `None` when the quotes were the user's own.
    pub speaker: Option<Speaker>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exchange: Option<Exchange>,
    pub secrets_hidden: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum About {
    Lines,
    File,
    /// Why they are gone. They are numbered as just before their removal.
    RemovedLines,
    RemovedFile,
}

impl About {
    pub(crate) fn is_file(self) -> bool {
        matches!(self, Self::File | Self::RemovedFile)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Uncommitted {
    /// The answer is about the committed line that this one replaces.
    Edited {
        replaces: String,
    },
    New,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Quote {
    /// Git's own text, unless the quote was struck.
    pub text: String,
    pub verdict: Verdict,
    /// Why it was not kept.
    pub reason: Option<&'static str>,
    /// Absent for a struck quote, which nobody wrote.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    pub credit: Option<Credit>,
    /// It was offered as coming from some other source.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub corrected: bool,
    /// For a struck quote, the real sentence that is most like it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<NearestSentence>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Verdict {
    Kept,
    Struck,
    SetAside,
}

/// The record's own words, offered as context and not vouched for as the reason.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Lead {
    pub text: String,
    /// Where it comes from, such as "Comment above" or "Written in 4be1c07".
    pub label: String,
    /// It follows on from the lead before, in the same message or comment.
    pub continues: bool,
    /// `PATH:LINE` of a comment that stands there today.
    pub place: Option<String>,
    /// A reason to read it with care.
    pub caveat: Option<&'static str>,
    #[serde(flatten)]
    pub credit: Credit,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct NearestSentence {
    pub text: String,
    pub diff: Vec<WordChange>,
    #[serde(flatten)]
    pub credit: Credit,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct HistoryStep {
    pub commit: Oid,
    /// Where the line stood after the commit.
    pub path: String,
    pub line: usize,
    /// Which of the lines asked about this is a step of.
    pub asked_line: usize,
    pub change: Change,
    /// The line after the commit.
    pub text: String,
    pub author: String,
    pub date: Date,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Unread {
    pub cause: String,
    pub remedy: String,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct NextStep {
    /// Such as "3 commit messages".
    pub searched: Vec<String>,
    pub ask: Vec<Witness>,
    /// Such as "--forge reads #88".
    pub suggestions: Vec<String>,
    pub tickets: Vec<Ticket>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Witness {
    pub name: String,
    pub email: String,
    pub change: Change,
    pub commit: Oid,
    pub date: Date,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Ticket {
    /// As the record writes it, such as `#123`.
    pub id: String,
    /// `None` if no remote's address leads to it.
    pub url: Option<String>,
}

/// What a model was asked, and exactly what it replied.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Exchange {
    /// An estimate that leans high; each reply has the server's own count.
    pub prompt_tokens: usize,
    pub replies: Vec<Reply>,
}

impl Quote {
    /// Real words: kept, unless there is a reason to set them aside.
    pub(super) fn real(Reason { text, credit }: Reason, reason: Option<&'static str>) -> Self {
        Self {
            text,
            verdict: reason.map_or(Verdict::Kept, |_| Verdict::SetAside),
            reason,
            credit: Some(credit),
            corrected: false,
            nearest: None,
        }
    }

    pub fn is_kept(&self) -> bool {
        self.verdict == Verdict::Kept
    }
}
