//! What narrowing found. Saved cases keep it, so a field may be added but never renamed.

use serde::{Deserialize, Serialize};

use super::packages::{self, Package};
use super::reduce::Reduction;
use super::shown::{self, Hunk};
use super::split::Split;
use crate::base::error::{Error, Result};
use crate::base::text::{count, some_of};
use crate::evidence::reasons::Reason;
use crate::jobs::time_of_death::search::{Effect, RunCounts};
use crate::jobs::time_of_death::{OpenCase, Phase};
use crate::outside::git::{Oid, Repo};

/// A set that was hardly narrowed may hold thousands.
const MOST_HUNKS_SAVED: usize = 200;
pub const CAVEAT: &str =
    "A confirmed boundary is where this check changed, which is not always the root cause.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Narrowing {
    pub hunks: Vec<Hunk>,
    pub cause: Cause,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Cause {
    pub status: NarrowingStatus,
    pub summary: String,
    pub fatal_hunks: usize,
    pub total_hunks: usize,
    /// Of narrowing and undoing.
    pub checks: usize,
    /// The runs of the parent with just the fatal hunks; none if those are the whole commit.
    pub runs: usize,
    pub failures: usize,
    /// Under `--measure`, the value of those runs, in words.
    #[serde(default)]
    pub value: Option<String>,
    pub flaky: bool,
    /// `resume` would go further.
    pub resumable: bool,
    pub undo: Option<Undo>,
    /// Why the author made the change, in verified quotes.
    pub reasons: Vec<Reason>,
    /// What a fatal hunk in a lockfile or in vendored code updates.
    #[serde(default)]
    pub packages: Vec<Package>,
    pub caveat: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum NarrowingStatus {
    /// No hunk can be taken away.
    Minimal,
    OutOfTime,
    OutOfChecks,
    Interrupted,
    /// The results kept contradicting each other.
    Unsettled,
    /// The failure did not come back, so no hunk is named.
    NotReproduced,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Undo {
    pub outcome: UndoOutcome,
    pub summary: String,
    /// BAD.
    pub commit: Oid,
    /// The numbers of the hunks that were undone.
    pub hunks: Vec<usize>,
    /// The path of the patch file, if it passes.
    pub patch: Option<String>,
    /// What to type in the work tree to apply it.
    #[serde(default)]
    pub command: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum UndoOutcome {
    Passes,
    Fails,
    Untestable,
    /// BAD has changed the same lines since.
    Conflicts,
}

impl Cause {
    /// `Packages: left-pad 1.2.0 → 1.3.0`
    pub(crate) fn packages_in_words(&self) -> Option<String> {
        const MOST_NAMED: usize = 8;
        let named = Vec::from_iter(self.packages.iter().map(|package| &package.summary));
        (!named.is_empty())
            .then(|| format!("Packages: {}", some_of(&named, named.len(), MOST_NAMED)))
    }

    /// `the parent with just that fails 3 of 3 · 9 more checks`
    pub(crate) fn facts(&self) -> Option<String> {
        let those = if self.fatal_hunks == 1 {
            "that"
        } else {
            "those"
        };
        let runs = RunCounts {
            passes: self.runs.saturating_sub(self.failures),
            failures: self.failures,
            untestable: 0,
        };
        let facts = [
            match &self.value {
                Some(value) => Some(format!("the parent with just {those} measures {value}")),
                None => (self.runs > 0)
                    .then(|| format!("the parent with just {those} {}", runs.in_words())),
            },
            (self.checks > 0).then(|| count(self.checks, "more check")),
            (self.flaky && self.value.is_none()).then(|| "the check is flaky".to_owned()),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten());
        (!facts.is_empty()).then(|| facts.join(" · "))
    }
}

impl Narrowing {
    pub(super) fn new(
        repo: &Repo,
        split: &Split,
        reduction: &Reduction<Error>,
        status: NarrowingStatus,
        change: Effect,
    ) -> Result<Self> {
        let (fatal, tally) = (&reduction.hunks, reduction.tally);
        let kept = &fatal[..fatal.len().min(MOST_HUNKS_SAVED)];
        Ok(Self {
            hunks: shown::hunks(repo, split, kept, fatal)?,
            cause: Cause {
                status,
                summary: summary(status, fatal.len(), split.total()),
                fatal_hunks: fatal.len(),
                total_hunks: split.total(),
                checks: 0,
                runs: tally.tested(),
                failures: if change == Effect::Broke {
                    tally.shows
                } else {
                    tally.lacks
                },
                value: None,
                flaky: reduction.flaky,
                resumable: !matches!(
                    status,
                    NarrowingStatus::Minimal
                        | NarrowingStatus::Unsettled
                        | NarrowingStatus::NotReproduced
                ),
                undo: None,
                reasons: Vec::new(),
                packages: packages::changed_by(repo, split, fatal)?,
                caveat: CAVEAT.to_owned(),
            },
        })
    }

    pub(super) fn save(&mut self, case: &mut OpenCase) -> Result<()> {
        let receipts = case.receipts.iter();
        self.cause.checks = receipts.filter(|run| run.phase == Phase::Narrow).count();
        case.attach(super::ATTACHMENT, self)
    }
}

fn summary(status: NarrowingStatus, fatal: usize, total: usize) -> String {
    let all = count(total, "hunk");
    let so_far = match fatal {
        _ if fatal == total => format!("no smaller set than all its {all} is known"),
        1 => format!("1 of its {all} is enough so far"),
        _ => format!("{fatal} of its {all} are enough so far"),
    };
    match (status, fatal) {
        (NarrowingStatus::NotReproduced, _) => {
            "not found, as the failure did not come back on a copy of the commit".to_owned()
        }
        (_, 0) => "not in its files; the check may depend on its message, date or tags".to_owned(),
        (NarrowingStatus::Minimal, _) if total == 1 => "its only hunk".to_owned(),
        (NarrowingStatus::Minimal, 1) => format!("1 of its {all} is enough"),
        (NarrowingStatus::Minimal, _) if fatal == total => format!("it takes its {all} together"),
        (NarrowingStatus::Minimal, _) => {
            format!("{fatal} of its {all} are enough, but only together")
        }
        (NarrowingStatus::OutOfTime, _) => format!("{so_far} (out of time)"),
        (NarrowingStatus::OutOfChecks, _) => format!("{so_far} (stopped at --max-checks)"),
        (NarrowingStatus::Interrupted, _) => format!("{so_far} (interrupted)"),
        (NarrowingStatus::Unsettled, _) => {
            format!("{so_far} (the check is too erratic to be sure)")
        }
    }
}

/// `hunks 1-4, 9`, from indices.
pub(super) fn numbered(hunks: &[usize]) -> String {
    const MOST_STRETCHES: usize = 12;
    let stretches = hunks
        .chunk_by(|one, next| one + 1 == *next)
        .map(|stretch| match stretch {
            [first, .., last] => format!("{}-{}", first + 1, last + 1),
            _ => (stretch[0] + 1).to_string(),
        });
    let stretches: Vec<String> = stretches.collect();
    match hunks.len() {
        _ if stretches.len() > MOST_STRETCHES => count(hunks.len(), "hunk"),
        1 => format!("hunk {}", stretches.concat()),
        _ => format!("hunks {}", stretches.join(", ")),
    }
}
