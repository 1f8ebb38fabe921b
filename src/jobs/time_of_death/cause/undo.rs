//! Undoing the fatal hunks on BAD, and keeping the patch if the check then passes.

use std::fs;
use std::path::PathBuf;

use bstr::BString;

use super::reduce::Set;
use super::report::{Undo, UndoOutcome, numbered};
use super::split::Split;
use crate::base::error::{IoContext, Result};
use crate::jobs::time_of_death::Case;
use crate::jobs::time_of_death::trial::{Behaviour, Trial, TrialRunner, transplant};
use crate::outside::git::{Alterations, Content, FileChange, Oid, Repo};

const MOST_TRIED_ALONE: usize = 4;

pub fn patch_path(case: &Case) -> PathBuf {
    case.folder().join("undo.patch")
}

pub fn attempt(
    repo: &Repo,
    trials: &mut TrialRunner,
    split: &Split,
    fatal: &[usize],
) -> Result<Undo> {
    let mut plain = undo(repo, trials, split, fatal, fatal)?;
    if matches!(
        plain.outcome,
        UndoOutcome::Untestable | UndoOutcome::Conflicts
    ) {
        for hunks in alternatives(split, fatal) {
            let other = undo(repo, trials, split, &hunks, fatal)?;
            if other.outcome == UndoOutcome::Passes {
                let summary = format!("{} {}", plain.summary, other.summary);
                plain = Undo { summary, ..other };
                break;
            }
        }
    }
    Ok(plain)
}

/// The rest of the commit may rely on a fatal hunk, such as a declaration. Hunks that only fail
/// together are cured by undoing any one of them, and whole files are undone most safely.
fn alternatives(split: &Split, fatal: &[usize]) -> Vec<Set> {
    let alone = fatal
        .iter()
        .rev()
        .take(MOST_TRIED_ALONE)
        .map(|&hunk| vec![hunk]);
    let whole_files = split
        .files_of(fatal)
        .flat_map(|file| file.hunks())
        .collect();
    alone
        .chain([whole_files])
        .filter(|hunks| hunks != fatal)
        .collect()
}

fn undo(
    repo: &Repo,
    trials: &mut TrialRunner,
    split: &Split,
    hunks: &[usize],
    fatal: &[usize],
) -> Result<Undo> {
    let (culprit, bad) = (trials.boundary.culprit, trials.case.header.bad.clone());
    let what = match hunks.len() {
        _ if hunks != fatal => format!("{} instead", numbered(hunks)),
        1 => "it".to_owned(),
        _ => "them".to_owned(),
    };
    let report = |outcome, result: String, patch| Undo {
        outcome,
        summary: format!("Undoing {what} on {} {result}.", bad.commit.short()),
        commit: bad.commit,
        hunks: hunks.iter().map(|hunk| hunk + 1).collect(),
        patch,
    };
    let alterations = match alterations(repo, split, hunks, culprit, bad.commit)? {
        Ok(alterations) => alterations,
        Err(path) => {
            let result = format!("conflicts with a later change to {path}");
            return Ok(report(UndoOutcome::Conflicts, result, None));
        }
    };
    if alterations.is_empty() {
        let result = "changes nothing, so something else makes that commit fail".to_owned();
        return Ok(report(UndoOutcome::Fails, result, None));
    }
    let words = Some(format!(
        "with {} of {} undone",
        numbered(hunks),
        culprit.short()
    ));
    let trial = Trial {
        base: bad.commit,
        alterations,
        words,
    };
    let settled = trials.settle(&trial, Some(Behaviour::LikeParent))?;
    Ok(match settled.sign {
        Behaviour::LikeParent => {
            let path = patch_path(trials.case);
            fs::write(&path, trials.patch(&trial)?).cannot("write", &path)?;
            let result = format!("passes {} of {}", settled.tally.lacks, settled.tally.runs());
            report(
                UndoOutcome::Passes,
                result,
                Some(path.to_string_lossy().into_owned()),
            )
        }
        Behaviour::LikeCulprit => {
            let result = "still fails, so another change also breaks the check".to_owned();
            report(UndoOutcome::Fails, result, None)
        }
        Behaviour::Unknown => {
            let last = settled
                .receipts
                .last()
                .and_then(|&at| trials.case.receipts[at].reason);
            let result = last.map_or("gives no clear result", |excuse| excuse.phrase());
            report(UndoOutcome::Untestable, result.to_owned(), None)
        }
    })
}

/// What undoing these hunks does to BAD, or a file where that conflicts.
fn alterations(
    repo: &Repo,
    split: &Split,
    hunks: &[usize],
    culprit: Oid,
    bad: Oid,
) -> Result<Result<Alterations, BString>> {
    let (mut changes, mut moves) = (Vec::new(), Vec::new());
    for file in split.files_of(hunks) {
        let path = file.path();
        let mut new = None;
        if let Some((undone_path, state)) =
            file.with(repo, |hunk| hunks.binary_search(&hunk).is_err())?
        {
            moves.extend((undone_path != path).then(|| (path.clone(), undone_path)));
            new = Some(match state.content {
                Content::Stored(id) => repo.read_state(state.mode, id)?,
                Content::Bytes(_) => state,
            });
        }
        changes.push(FileChange {
            old: repo.file_state(culprit, &path)?,
            new,
            path,
        });
    }
    let carried = transplant(repo, &changes, culprit, bad)?;
    if let Some(path) = carried.conflicts.into_iter().next() {
        return Ok(Err(path));
    }
    let carried = carried.changes.into_iter();
    let mut alterations: Alterations = carried.map(|change| (change.path, change.new)).collect();
    for (from, to) in moves {
        let state = match alterations.insert(from.clone(), None) {
            Some(edited) => edited,
            None => repo.file_state(bad, &from)?,
        };
        if state.is_none() || repo.file_state(bad, &to)?.is_some() {
            return Ok(Err(from));
        }
        alterations.insert(to, state);
    }
    Ok(Ok(alterations))
}
