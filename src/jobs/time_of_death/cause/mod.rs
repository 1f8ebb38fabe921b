//! The cause of death: which of the culprit's hunks are enough, found by running the check on
//! the parent with some of them.

mod reduce;
pub mod report;
pub mod shown;
mod split;
#[cfg(test)]
mod tests;
mod undo;

use std::fs;
use std::time::{Duration, Instant};

use serde::Serialize;

pub use report::{CAVEAT, Cause, Narrowing, Status, UndoOutcome};
pub use shown::{Hunk, HunkLine, LineKind};

use super::case::{Case, OpenCase};
use super::search::Effect;
use super::trial::{Allowance, Behaviour, Boundary, Trial, TrialRunner};
use super::{LocalRunner, Phase};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::text::count;
use crate::evidence::reasons::{Reason, reasons_for_hunk};
use crate::outside::git::Repo;
use reduce::{Ending, Reduction, Run};
use split::Split;

const ATTACHMENT: &str = "cause";
const LEAST_TIME: Duration = Duration::from_secs(30);
/// How many hunks the whole diff shows, the fatal ones aside.
const MOST_HUNKS_SHOWN: usize = 500;
const MOST_REASONS: usize = 2;

/// How far this run may go. None of it is saved, so a later `resume` goes further.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    /// By the clock, if the search ran just now. Otherwise its receipts tell.
    pub search_took: Duration,
    pub max_checks: Option<usize>,
}

/// What narrowing has found so far.
pub fn saved(case: &Case) -> Result<Option<Narrowing>> {
    Ok(case.attachments(ATTACHMENT)?.pop())
}

/// Whether [`narrow`] has anything to do.
pub fn is_due(case: &Case) -> Result<bool> {
    let is_wanted = case.header.narrow && Boundary::of(case).is_some();
    Ok(is_wanted && saved(case)?.is_none_or(|found| found.cause.resumable))
}

/// Finds the fatal hunks, tries undoing them on BAD, and saves what it found, even if it is
/// stopped. It reuses the saved receipts, so it also resumes.
pub fn narrow(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: &LocalRunner,
    budget: Budget,
) -> Result<()> {
    if !is_due(case)? {
        return Ok(());
    }
    let resume = case.resume_hint();
    let narrowed = TrialRunner::new(context, runner, case, Phase::Narrow, 0)
        .and_then(|mut trials| narrow_on(context, repo, &mut trials, budget));
    narrowed.map_err(|error| error.hint(resume))
}

fn narrow_on(
    context: &Context,
    repo: &Repo,
    trials: &mut TrialRunner,
    budget: Budget,
) -> Result<()> {
    let Boundary {
        parent,
        culprit,
        change,
    } = trials.boundary;
    let split = Split::of(repo, parent, culprit)?;
    trials.allowance = Allowance {
        until: Instant::now().checked_add(time_allowed(trials.case, budget)),
        checks: budget.max_checks,
    };
    let reduction = reduce_by_running(context, repo, trials, &split);
    let (status, trouble) = match &reduction.ending {
        Ending::Minimal => (Status::Minimal, None),
        Ending::Unsettled => (Status::Unsettled, None),
        Ending::Stopped(why) if why.kind == ErrorKind::TimedOut => (Status::OutOfTime, None),
        Ending::Stopped(why) if why.kind == ErrorKind::Limit => (Status::OutOfChecks, None),
        Ending::Stopped(why) => (Status::Interrupted, Some(why.clone())),
    };
    let mut found = Narrowing::new(repo, &split, &reduction, status, change)?;
    if let Some(error) = trouble {
        found.save(trials.case)?;
        return Err(error);
    }
    found.cause.reasons = reasons(context, repo, trials.boundary, &split, &reduction.hunks);
    if change == Effect::Broke && !reduction.hunks.is_empty() {
        // Whoever has waited this long wants to know whether the result is of use.
        trials.allowance.until = None;
        trials.calibration.flaky = reduction.flaky;
        context.notices.progress("undoing the fatal hunks");
        match undo::attempt(repo, trials, &split, &reduction.hunks) {
            Ok(undo) => found.cause.undo = Some(undo),
            Err(error) => {
                found.cause.resumable = true;
                found.save(trials.case)?;
                return if error.kind == ErrorKind::Limit {
                    Ok(())
                } else {
                    Err(error)
                };
            }
        }
    }
    found.save(trials.case)
}

fn time_allowed(case: &Case, budget: Budget) -> Duration {
    let searched = case.search_receipts();
    let in_checks = searched
        .map(|run| run.execution.duration())
        .fold(Duration::ZERO, Duration::saturating_add);
    let at_once = u32::try_from(case.header.jobs).unwrap_or(1).max(1);
    (in_checks / at_once)
        .max(budget.search_took)
        .max(LEAST_TIME)
}

fn reduce_by_running(
    context: &Context,
    repo: &Repo,
    trials: &mut TrialRunner,
    split: &Split,
) -> Reduction<Error> {
    let Boundary {
        parent, culprit, ..
    } = trials.boundary;
    let trial = |hunks: &[usize]| {
        let total = count(split.total(), "hunk");
        context.notices.progress(&format!(
            "cause of death: trying {} of {total}",
            hunks.len()
        ));
        Ok(Trial {
            base: parent,
            alterations: split.alterations(repo, hunks)?,
            words: Some(format!(
                "with {} of {}",
                report::numbered(hunks),
                culprit.short()
            )),
        })
    };
    // The search ends in clean trees if it found that it had to, or if nothing is ever left over.
    let mut receipts = trials.case.receipts.iter();
    let last_probe = receipts.rfind(|run| run.phase == Phase::Search);
    let always_clean = last_probe.is_none_or(|run| run.execution.clean);
    let (files, calibration) = (split.hunks_by_file(), trials.calibration);
    let mut reduction = reduce::reduce(&files, calibration, always_clean, |hunks, clean| {
        let at = trials.run(&trial(hunks)?, clean)?;
        let receipt = &trials.case.receipts[at];
        Ok(Run {
            sign: trials.boundary.sign(receipt.outcome),
            clean: receipt.execution.clean,
        })
    });
    // If no trial has failed, the check may be reading the commit's message or tags.
    let is_untried = reduction.tally.runs() == 0 && !reduction.hunks.is_empty();
    if is_untried && matches!(reduction.ending, Ending::Minimal) {
        match trial(&reduction.hunks)
            .and_then(|whole| trials.settle(&whole, Some(Behaviour::LikeParent)))
        {
            Ok(control) if control.sign == Behaviour::LikeParent => reduction.hunks.clear(),
            Ok(_) => {}
            Err(why) => reduction.ending = Ending::Stopped(why),
        }
    }
    reduction
}

/// The hunks are worth showing even if the record cannot be read.
fn reasons(
    context: &Context,
    repo: &Repo,
    boundary: Boundary,
    split: &Split,
    fatal: &[usize],
) -> Vec<Reason> {
    const MOST_ASKED: usize = 3;
    let mut reasons: Vec<Reason> = Vec::new();
    let places = split.files_of(fatal).flat_map(|file| {
        let parts = file
            .hunks()
            .zip(&file.parts)
            .filter(|(hunk, _)| fatal.contains(hunk));
        parts.map(move |(_, part)| {
            (
                file.path(),
                part.edit().map_or(0..0, |edit| edit.new.clone()),
            )
        })
    });
    for (path, lines) in places.take(MOST_ASKED) {
        let lines = lines.start + 1..lines.end + 1;
        match reasons_for_hunk(context, repo, boundary.culprit, path.as_ref(), lines) {
            Ok(found) => {
                for reason in found {
                    if reasons.iter().all(|known| known.text != reason.text) {
                        reasons.push(reason);
                    }
                }
            }
            Err(error) => context
                .notices
                .warning(&format!("cannot read the author's reason: {error}")),
        }
    }
    reasons.truncate(MOST_REASONS);
    reasons
}

/// The culprit against its first parent.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CulpritDiff"))]
pub struct Diff {
    pub hunks: Vec<Hunk>,
    pub hunks_omitted: usize,
    pub secrets_hidden: usize,
}

/// The culprit's whole diff, with the fatal hunks marked. It is empty until there is a culprit.
pub fn diff(repo: &Repo, case: &Case) -> Result<Diff> {
    let Some(boundary) = Boundary::of(case) else {
        return Ok(Diff::default());
    };
    let split = Split::of(repo, boundary.parent, boundary.culprit)?;
    let found = saved(case)?.map(|found| found.hunks).unwrap_or_default();
    let fatal = Vec::from_iter(found.iter().map(|hunk| hunk.number.saturating_sub(1)));
    let mut wanted =
        Vec::from_iter((0..split.total().min(MOST_HUNKS_SHOWN)).chain(fatal.iter().copied()));
    wanted.sort_unstable();
    let hunks = shown::hunks(repo, &split, &wanted, &fatal)?;
    Ok(Diff {
        hunks_omitted: split.total() - hunks.len(),
        secrets_hidden: hunks.iter().map(|hunk| hunk.secrets_hidden).sum(),
        hunks,
    })
}

/// The patch that made BAD pass. It is not redacted, since it must apply.
pub fn undo_patch(case: &Case) -> Result<Vec<u8>> {
    if saved(case)?
        .and_then(|found| found.cause.undo?.patch)
        .is_none()
    {
        return Err(Error::usage(
            "this case has no patch that undoes its fatal hunks",
        ));
    }
    let path = undo::patch_path(case);
    fs::read(&path).cannot("read", &path)
}
