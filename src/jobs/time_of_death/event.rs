//! What a job tells while it works. Warnings and hints go to the context's notices instead.

use std::time::Duration;

use serde::Serialize;

use super::autopsy::Autopsy;
use super::receipt::Receipt;
use super::replay::Replay;
use super::report::Report;
use super::search::Phase;
use super::wording::duration;
use crate::base::text::count;
use crate::outside::git::Oid;

/// In the order in which they can come.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The case with this id is saved, and this job alone adds to it.
    Opened(&'a str),
    /// Checks have started.
    Progress(Progress),
    /// A check of the search has ended, and is saved.
    Receipt(&'a Receipt),
    /// The search is over, and narrowing may follow.
    Concluded,
    /// The verdict and the cause. They stand even if the job then ends in an error.
    Found(&'a Report),
    /// A replay that had been cut short is finished.
    Replayed(&'a Replay),
    /// The part of an autopsy that needs no model.
    Observed(&'a Autopsy),
    /// The whole autopsy.
    Examined(&'a Autopsy),
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Progress {
    pub testing: Vec<Testing>,
    /// Finished so far.
    pub checks: usize,
    pub suspects: usize,
    pub remaining_ms: Option<u128>,
    /// `37 suspects · about 40 s left · testing 5d1c0aa Add an exports map`
    pub summary: String,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Testing {
    pub commit: Oid,
    pub subject: String,
    pub phase: Phase,
}

impl Progress {
    pub(super) fn new(
        testing: Vec<Testing>,
        checks: usize,
        suspects: usize,
        time_left: Option<Duration>,
    ) -> Self {
        let remaining_ms = time_left.map(|time| time.as_millis());
        let mut parts = vec![count(suspects, "suspect")];
        parts.extend(remaining_ms.map(|ms| format!("about {} left", duration(ms.max(1000)))));
        if let Some(first) = testing.first() {
            let verb = match first.phase {
                Phase::Ends => "testing the end",
                Phase::Confirm => "confirming",
                _ => "testing",
            };
            let others = match testing.len() - 1 {
                0 => first.subject.clone(),
                others => format!("and {}", count(others, "other")),
            };
            parts.push(format!("{verb} {} {others}", first.commit.short()));
        }
        Self {
            testing,
            checks,
            suspects,
            remaining_ms,
            summary: parts.join(" · "),
        }
    }
}
