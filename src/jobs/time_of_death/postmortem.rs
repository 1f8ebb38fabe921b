//! Everything that follows a confirmed culprit, as it appears in the case's report.

use serde::Serialize;

use super::autopsy::{self, Autopsy};
use super::case::Case;
use super::cause::{self, Cause, Hunk};
use super::replay::{self, Replay, UnfinishedReplay};
use super::submodule::{self, Inside};
use crate::base::error::Result;

#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Postmortem {
    /// The fatal ones.
    pub hunks: Vec<Hunk>,
    pub cause: Option<Cause>,
    /// If a fatal hunk bumps a submodule.
    pub inside: Option<Inside>,
    /// Oldest first.
    pub replays: Vec<Replay>,
    pub unfinished_replay: Option<UnfinishedReplay>,
    pub autopsy: Option<Autopsy>,
    /// Narrowing or a replay was cut short, and `resume` would go on with it.
    #[serde(skip)]
    pub is_unfinished: bool,
}

impl Postmortem {
    pub(crate) fn of(case: &Case) -> Result<Self> {
        let (hunks, cause) = cause::saved(case)?
            .map(|found| (found.hunks, found.cause))
            .unzip();
        let inside = submodule::saved(case)?;
        let is_due_inside = inside
            .as_ref()
            .is_some_and(|inside| inside.report.resumable);
        let unfinished_replay = replay::pending(case)?;
        Ok(Self {
            inside,
            hunks: hunks.unwrap_or_default(),
            cause,
            replays: replay::saved(case)?,
            autopsy: autopsy::saved(case)?,
            is_unfinished: is_due_inside || cause::is_due(case)? || unfinished_replay.is_some(),
            unfinished_replay,
        })
    }

    /// Beyond those in the receipts.
    pub(crate) fn secrets_hidden(&self) -> usize {
        let in_hunks = self.hunks.iter().map(|hunk| hunk.secrets_hidden);
        let inside = self
            .inside
            .as_ref()
            .map_or(0, |inside| inside.report.secrets_hidden);
        in_hunks.fold(inside, usize::saturating_add)
    }
}
