//! Finds a GOOD when the user names none, by stepping back along first parents in widening strides.
//!
//! Each stride becomes the case's GOOD in turn, so its runs are saved, resumed, sent to workers
//! and reused like any others.

use serde::{Deserialize, Serialize};

use super::case::{Case, End, LogEntry, Notice, OpenCase};
use super::history::History;
use super::receipt::{PlannedRun, Receipt};
use super::request::remember_the_range;
use super::search::{Outcome, Phase, WORTH_A_SEARCH, WhyInconclusive};
use super::workspace::TimeLimit;
use super::{LocalRunner, advice, replay};
use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::outside::git::{Oid, Repo};

/// Each stride ends this many times as far back as the last, or at a tag up to twice as near or far.
const WIDENING: usize = 4;
/// After this many untestable strides in a row, the check is taken not to exist that far back.
const MOST_UNTESTABLE: usize = 3;

/// A guess at GOOD.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stride {
    #[serde(flatten)]
    pub end: End,
    /// From BAD, in first parents.
    pub distance: usize,
}

/// BAD's parent.
pub fn first_guess(repo: &Repo, bad: &End) -> Result<End> {
    let line = repo.first_parent_line(bad.commit, 2)?;
    let Some(parent) = line.get(1) else {
        let error = Error::usage(format!("there is no commit before '{}'", bad.name));
        return Err(match repo.is_shallow() {
            true => error.hint("this clone is shallow; 'git fetch --unshallow' gets the rest"),
            false => error.hint("a search needs at least two commits"),
        });
    };
    Ok(end_at(bad, parent, 1))
}

fn end_at(bad: &End, (commit, tag): &(Oid, Option<String>), distance: usize) -> End {
    End {
        name: (tag.clone()).unwrap_or_else(|| format!("{}~{distance}", bad.name)),
        commit: *commit,
    }
}

/// The furthest stride that behaves like BAD, and the untestable ones beyond it, nearest first.
fn reach(case: &Case) -> (Option<&Stride>, Vec<&Stride>) {
    let mut strides = Vec::from_iter(&case.strides);
    strides.sort_by_key(|stride| stride.distance);
    strides.dedup();
    let alike = strides
        .iter()
        .rposition(|it| is_testable(case, it.end.commit));
    let beyond = strides.split_off(alike.map_or(0, |at| at + 1));
    (strides.pop(), beyond)
}

fn is_testable(case: &Case, commit: Oid) -> bool {
    (case.runs_of(commit)).any(|run| run.outcome != Outcome::Untestable)
}

/// Replaces a GOOD that did not differ from BAD. False if there is nowhere left to look.
pub fn step_back(repo: &Repo, case: &mut OpenCase) -> Result<bool> {
    let header = &case.header;
    // If GOOD has not run, the trouble is with BAD.
    if !header.finds_good || case.runs_of(header.good.commit).next().is_none() {
        return Ok(false);
    }
    let (alike, beyond) = reach(case);
    let near = alike.map_or(0, |stride| stride.distance);
    let far = beyond.last().map_or(near, |stride| stride.distance);
    let line = repo.first_parent_line(header.bad.commit, 2 * WIDENING * far + 1)?;
    let oldest = line.len() - 1;
    let distance = match beyond.first() {
        _ if far < oldest && beyond.len() < MOST_UNTESTABLE => {
            let aim = (WIDENING * far).min(oldest);
            let tagged = (WIDENING * far / 2..=oldest).filter(|&at| line[at].1.is_some());
            tagged.min_by_key(|at| at.abs_diff(aim)).unwrap_or(aim)
        }
        // The check may have passed when it was new. If not, that end says why it cannot run.
        Some(untestable) => (near + untestable.distance).div_ceil(2),
        None => near,
    };
    let Some(found) = line.get(distance).filter(|it| it.0 != header.good.commit) else {
        return Ok(false);
    };
    let end = end_at(&header.bad, found, distance);
    let history = History::read(repo, end.commit, header.bad.commit, header.first_parent)?;
    case.move_good(Stride { end, distance }, &history)?;
    remember_the_range(repo, case, &history)?;
    Ok(true)
}

/// Once a stride differs from BAD, says which, and what else there is to know of the range.
pub fn announce(context: &Context, repo: &Repo, case: &mut OpenCase) -> Result<()> {
    let Some(Stride { end, distance }) = case.strides.last() else {
        return Ok(());
    };
    let note = Notice::note(format!(
        "taking '{}' as GOOD, {} before '{}'",
        end.name,
        count(*distance, "commit"),
        case.header.bad.name
    ));
    if !case.notices.contains(&note) {
        let needs_setup = !case.header.recipe.dependencies.is_empty();
        let hint = advice::setup_hint(repo, &case.header)?.filter(|_| needs_setup);
        for notice in [note].into_iter().chain(hint) {
            case.tell(context, notice)?;
        }
    }
    Ok(())
}

/// If the check has passed at HEAD, runs it with the work tree's changes. True if it then fails.
pub fn fails_only_uncommitted(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: &LocalRunner,
) -> Result<bool> {
    let bad = case.header.bad.clone();
    if case.last_run(bad.commit, Outcome::Good).is_none() {
        return Ok(false);
    }
    if let Some(changes) = replay::uncommitted(context, repo, case)? {
        context.notices.progress("trying the uncommitted changes");
        let search_state = case.search_state()?;
        let limit = TimeLimit::new(search_state.time_limit());
        let planned = PlannedRun {
            commit: bad.commit,
            phase: Phase::Ends,
            clean: true,
            set_up_again: false,
        };
        let (tree, execution) = runner.with_workspace(|workspace| {
            let altered = workspace.repository()?.alter(bad.commit, &changes)?;
            let commit = altered.commit;
            Ok((
                altered.tree,
                workspace.run(&PlannedRun { commit, ..planned }, &limit)?,
            ))
        })?;
        let receipt = Receipt {
            phase: Phase::Replay,
            altered: Some("with the uncommitted changes".to_owned()),
            tree: Some(tree),
            ..search_state.judge.judge(&planned, execution)
        };
        let fails = receipt.outcome == Outcome::Bad;
        case.append(LogEntry::Receipt(receipt))?;
        if fails {
            return Ok(true);
        }
    }
    context.notices.note(&format!(
        "the check passes at '{}'; trying again, in case the failure is only occasional",
        bad.name
    ));
    Ok(false)
}

/// How far it looked, if it found no GOOD.
pub fn summary(case: &Case, reason: WhyInconclusive) -> Option<String> {
    use WhyInconclusive::{BothFail, NoChange, UntestableEnd};
    let header = &case.header;
    let has_looked = header.finds_good && is_testable(case, header.bad.commit);
    if !has_looked || ![BothFail, NoChange, UntestableEnd].contains(&reason) {
        return None;
    }
    let (alike, beyond) = reach(case);
    let same = match &header.recipe.measure {
        Some(measure) => format!(
            "the {} shows no change of {}% or more",
            measure.noun(),
            100.0 * WORTH_A_SEARCH
        ),
        None => "the check fails".to_owned(),
    };
    let back = |it: &Stride| format!("'{}', {} back", it.end.name, count(it.distance, "commit"));
    let span = match alike {
        Some(stride) => format!("{same} as far as {}", back(stride)),
        None if header.recipe.measure.is_some() => {
            format!("only '{}' has a value", header.bad.name)
        }
        None => format!("{same} at '{}'", header.bad.name),
    };
    let excuse = |it: &&Stride| case.runs_of(it.end.commit).next_back()?.reason;
    let limit = match (beyond.first().and_then(excuse), beyond.last()) {
        (Some(excuse), Some(&last)) => format!(
            ". The commit before that {}, and none that was tried is testable, as far as {}",
            excuse.phrase(),
            back(last)
        ),
        _ => ", where history ends".to_owned(),
    };
    Some(format!("Found no GOOD: {span}{limit}."))
}
