//! How a question to a repository's record ended.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum AnswerOutcome {
    Answered,
    /// Nothing was found, and everything was read.
    Silent,
    /// Nothing was found, but not everything could be read.
    Incomplete,
}

impl AnswerOutcome {
    /// Silence is claimed only when the whole record was read.
    pub(crate) fn of<T>(is_answered: bool, unread: &[T]) -> Self {
        match (is_answered, unread) {
            (true, _) => Self::Answered,
            (false, []) => Self::Silent,
            (false, _) => Self::Incomplete,
        }
    }
}
