//! The cause of death: which of the culprit's hunks are enough, found by running the check on
//! the parent with some of them.

pub mod packages;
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

pub use report::{CAVEAT, Cause, Narrowing, NarrowingStatus, Undo, UndoOutcome};
pub use shown::{Hunk, HunkLine, LineKind};

use super::case::{Case, OpenCase};
use super::measure::report::runs_in_words;
use super::receipt::Receipt;
use super::search::Effect;
use super::trial::{Behaviour, Boundary, Trial, TrialRunner};
use super::{LocalRunner, Phase};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::text::count;
use crate::evidence::reasons::{Reason, reasons_for_hunk};
use crate::outside::git::Repo;
use reduce::{Reduction, ReductionEnd, Run, Set};
use split::Split;

const ATTACHMENT: &str = "cause";
const LEAST_TIME: Duration = Duration::from_secs(30);
/// How many hunks the whole diff shows, the fatal ones aside.
const MOST_HUNKS_SHOWN: usize = 500;
const MOST_REASONS: usize = 2;
/// How many separate sets of hunks are looked for, each of which breaks the check by itself.
const MOST_CAUSES: usize = 3;

/// How far this run may go. None of it is saved, so a later `resume` goes further.
#[derive(Debug, Clone, Copy, Default)]
pub struct NarrowingBudget {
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
    budget: NarrowingBudget,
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
    budget: NarrowingBudget,
) -> Result<()> {
    let boundary = trials.boundary;
    let split = Split::of(repo, boundary.parent, boundary.culprit)?;
    let time = time_allowed(trials.case, budget);
    trials.allowance.checks = budget.max_checks;
    let mut narrower = Narrower {
        context,
        repo,
        trials,
        split: &split,
        time,
    };
    let mut reduction = narrower.reduce(&split.hunks_by_file());
    let (status, mut trouble) = match &reduction.ending {
        ReductionEnd::Minimal => (NarrowingStatus::Minimal, None),
        ReductionEnd::Unsettled => (NarrowingStatus::Unsettled, None),
        ReductionEnd::NotReproduced => (NarrowingStatus::NotReproduced, None),
        ReductionEnd::Stopped(why) if why.kind == ErrorKind::TimedOut => {
            (NarrowingStatus::OutOfTime, None)
        }
        ReductionEnd::Stopped(why) if why.kind == ErrorKind::Limit => {
            (NarrowingStatus::OutOfChecks, None)
        }
        ReductionEnd::Stopped(why) => (NarrowingStatus::Interrupted, Some(why.clone())),
    };
    // Inside a submodule, the undo that is offered is that of the bump.
    let is_outermost = narrower.trials.case.header.submodule.is_none();
    let (mut undo, first_cause) = (None, reduction.hunks.len());
    if trouble.is_none() && is_outermost && boundary.change == Effect::Broke && first_cause > 0 {
        match narrower.undo(&mut reduction) {
            Ok(tried) => undo = Some(tried),
            Err(error) => trouble = Some(error),
        }
    }
    let mut found = Narrowing::new(repo, &split, &reduction, status, boundary.change)?;
    let cause = &mut found.cause;
    if cause.fatal_hunks > first_cause {
        let all = count(split.total(), "hunk");
        cause.summary = format!(
            "{} of its {all}, which break the check in more than one way",
            cause.fatal_hunks
        );
    }
    let (case, words) = (&narrower.trials.case, narrower.words(&reduction.hunks));
    let is_of_the_fatal = |run: &&Receipt| run.altered.as_ref() == Some(&words);
    cause.value = runs_in_words(case.receipts.iter().filter(is_of_the_fatal));
    let (fatal, total) = (cause.fatal_hunks, split.total());
    if cause.value.is_some() && status == NarrowingStatus::Minimal && (1..total).contains(&fatal) {
        let verb = if fatal == 1 { "carries" } else { "carry" };
        cause.summary = format!(
            "{fatal} of its {} {verb} most of the shift",
            count(total, "hunk")
        );
    }
    cause.undo = undo;
    cause.resumable |= trouble.is_some();
    let trouble = trouble.filter(|error| error.kind != ErrorKind::Limit);
    if trouble.is_none() {
        cause.reasons = reasons(context, repo, boundary, &split, &reduction.hunks);
    }
    found.save(trials.case)?;
    trouble.map_or(Ok(()), Err)
}

fn time_allowed(case: &Case, budget: NarrowingBudget) -> Duration {
    let searched = case.search_receipts();
    let in_checks = searched
        .map(|run| run.execution.duration())
        .fold(Duration::ZERO, Duration::saturating_add);
    let at_once = u32::try_from(case.header.jobs).unwrap_or(1).max(1);
    (in_checks / at_once)
        .max(budget.search_took)
        .max(LEAST_TIME)
}

/// Runs the check on the parent with some of the culprit's hunks.
struct Narrower<'a, 'b, 'r> {
    context: &'a Context,
    repo: &'a Repo,
    trials: &'a mut TrialRunner<'b, 'r>,
    split: &'a Split,
    /// For one reduction.
    time: Duration,
}

impl Narrower<'_, '_, '_> {
    fn trial(&self, hunks: &[usize]) -> Result<Trial> {
        let total = count(self.split.total(), "hunk");
        let doing = format!("cause of death: trying {} of {total}", hunks.len());
        self.context.notices.progress(&doing);
        Ok(Trial {
            base: self.trials.boundary.parent,
            alterations: self.split.alterations(self.repo, hunks)?,
            words: Some(self.words(hunks)),
        })
    }

    fn words(&self, hunks: &[usize]) -> String {
        let culprit = self.trials.boundary.culprit.short();
        format!("with {} of {culprit}", report::numbered(hunks))
    }

    fn behaviour_with(&mut self, hunks: &[usize]) -> Result<Behaviour> {
        let trial = self.trial(hunks)?;
        Ok(self
            .trials
            .settle(&trial, Some(Behaviour::LikeParent))?
            .sign)
    }

    /// The hunks of `files` are known to fail together.
    fn reduce(&mut self, files: &[Set]) -> Reduction<Error> {
        let is_by_eye = self.trials.calibration.by_eye;
        self.trials.allowance.until = Instant::now().checked_add(self.time).filter(|_| !is_by_eye);
        // The search ends in clean trees if it found that it had to, or if nothing is ever left over.
        let last_probe = self
            .trials
            .case
            .receipts
            .iter()
            .rfind(|run| run.phase == Phase::Search);
        let always_clean = last_probe.is_none_or(|run| run.execution.clean);
        let mut reduction = reduce::reduce(
            files,
            self.trials.calibration,
            always_clean,
            |hunks, clean| {
                let trial = self.trial(hunks)?;
                let at = self.trials.run(&trial, clean)?;
                let receipt = &self.trials.case.receipts[at];
                Ok(Run {
                    sign: self.trials.boundary.sign(receipt.outcome),
                    clean: receipt.execution.clean,
                })
            },
        );
        // No hunk is named unless a trial has failed: the check may be reading the commit's message
        // or tags, or the failure may have been a stray.
        let is_untried = reduction.tally.runs() == 0 && !reduction.hunks.is_empty();
        if is_untried && !is_by_eye && matches!(reduction.ending, ReductionEnd::Minimal) {
            match self.behaviour_with(&reduction.hunks) {
                Ok(Behaviour::LikeCulprit) => {}
                Ok(Behaviour::LikeParent) => reduction.hunks.clear(),
                Ok(Behaviour::Unknown) => {
                    (reduction.hunks, reduction.ending) = (Set::new(), ReductionEnd::NotReproduced)
                }
                Err(why) => reduction.ending = ReductionEnd::Stopped(why),
            }
        }
        // Whoever has waited this long wants to know whether the result is of use.
        self.trials.allowance.until = None;
        self.trials.calibration.flaky = reduction.flaky;
        reduction
    }

    /// Undoes the fatal hunks on BAD. If that is no cure, it doubts them before it blames a later
    /// change, and adds to them whatever else in the culprit breaks the check.
    fn undo(&mut self, fatal: &mut Reduction<Error>) -> Result<Undo> {
        let mut causes = 1;
        loop {
            self.context.notices.progress("undoing the fatal hunks");
            let mut undo = undo::attempt(
                self.context,
                self.repo,
                self.trials,
                self.split,
                &fatal.hunks,
            )?;
            if undo.outcome != UndoOutcome::Fails {
                return Ok(undo);
            }
            let mut others = self.split.hunks_by_file();
            others
                .iter_mut()
                .for_each(|file| file.retain(|hunk| !fatal.hunks.contains(hunk)));
            others.retain(|file| !file.is_empty());
            let behaviour = match others.is_empty() {
                true => Behaviour::LikeParent,
                false => self.behaviour_with(&others.concat())?,
            };
            let may_go_on = causes < MOST_CAUSES && matches!(fatal.ending, ReductionEnd::Minimal);
            if behaviour == Behaviour::LikeCulprit && may_go_on {
                let more = self.reduce(&others);
                match more.ending {
                    ReductionEnd::Stopped(why) if why.kind != ErrorKind::TimedOut => {
                        return Err(why);
                    }
                    ReductionEnd::Minimal if !more.hunks.is_empty() => {
                        fatal.hunks.extend(more.hunks);
                        fatal.hunks.sort_unstable();
                        (fatal.tally, causes) = (Default::default(), causes + 1);
                        continue;
                    }
                    _ => {}
                }
            }
            undo.summary += match behaviour {
                Behaviour::LikeParent => {
                    " Nothing else in the culprit fails, so another change also breaks the check."
                }
                Behaviour::LikeCulprit => " The culprit's other hunks also break the check.",
                Behaviour::Unknown => {
                    " The culprit's other hunks cannot be tested alone, so they may matter too."
                }
            };
            return Ok(undo);
        }
    }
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
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "CulpritDiff")
)]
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
