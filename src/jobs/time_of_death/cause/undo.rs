//! Undoing the fatal hunks on BAD, and keeping the patch if the check then passes.

use std::fs;
use std::path::PathBuf;

use bstr::BString;

use super::reduce::Set;
use super::report::{Undo, UndoOutcome, numbered};
use super::split::Split;
use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::jobs::time_of_death::Case;
use crate::jobs::time_of_death::trial::{Behaviour, Trial, TrialRunner, transplant};
use crate::outside::git::{Alterations, Content, FileAlteration, FileMode, Oid, Repo};

const MOST_TRIED_ALONE: usize = 4;

pub fn patch_path(case: &Case) -> PathBuf {
    case.folder().join("undo.patch")
}

pub fn attempt(
    context: &Context,
    repo: &Repo,
    trials: &mut TrialRunner,
    split: &Split,
    fatal: &[usize],
) -> Result<Undo> {
    let mut plain = undo(context, repo, trials, split, fatal, fatal)?;
    if matches!(
        plain.outcome,
        UndoOutcome::Untestable | UndoOutcome::Conflicts
    ) {
        for hunks in alternatives(split, fatal) {
            let other = undo(context, repo, trials, split, &hunks, fatal)?;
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
/// together are cured by undoing any one of them, and whole files, or the whole commit, are
/// undone most safely.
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
    let whole_commit = (0..split.total()).collect();
    let mut sets = Vec::from_iter(
        alone
            .chain([whole_files, whole_commit])
            .filter(|hunks| hunks != fatal),
    );
    sets.dedup();
    sets
}

fn undo(
    context: &Context,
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
    let report = |outcome, result: String| Undo {
        outcome,
        summary: format!("Undoing {what} on {} {result}.", bad.commit.short()),
        commit: bad.commit,
        hunks: hunks.iter().map(|hunk| hunk + 1).collect(),
        patch: None,
        command: None,
    };
    let alterations = match alterations(repo, split, hunks, culprit, bad.commit)? {
        Ok(alterations) => alterations,
        Err(path) => {
            let result = format!("conflicts with a later change to {path}");
            return Ok(report(UndoOutcome::Conflicts, result));
        }
    };
    if alterations.is_empty() {
        let result = "changes nothing".to_owned();
        return Ok(report(UndoOutcome::Fails, result));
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
    let value = trials.value_in_words(&settled.receipts);
    Ok(match settled.sign {
        Behaviour::LikeParent => {
            let path = patch_path(trials.case);
            fs::write(&path, trials.patch(&trial)?).cannot("write", &path)?;
            let result = match value {
                Some(value) => format!("brings it to {value}"),
                None => format!("passes {} of {}", settled.tally.lacks, settled.tally.runs()),
            };
            let patch = path.to_string_lossy().into_owned();
            Undo {
                command: Some(command(context, repo, &patch, &trial.alterations)),
                patch: Some(patch),
                ..report(UndoOutcome::Passes, result)
            }
        }
        Behaviour::LikeCulprit => {
            let result = value.map_or("still fails".to_owned(), |it| format!("leaves it at {it}"));
            report(UndoOutcome::Fails, result)
        }
        Behaviour::Unknown => {
            let last = settled
                .receipts
                .last()
                .and_then(|&at| trials.case.receipts[at].reason);
            let result = last.map_or("gives no clear result", |excuse| excuse.phrase());
            report(UndoOutcome::Untestable, result.to_owned())
        }
    })
}

/// In a subfolder `git apply` skips the files outside it, and without `--index` it skips submodules.
fn command(context: &Context, repo: &Repo, patch: &str, alterations: &Alterations) -> String {
    let top = repo.root().to_string_lossy();
    let is_at_the_top =
        platform::real_path(&context.env.absolute("")) == platform::real_path(repo.root());
    let git = if is_at_the_top {
        "git".to_owned()
    } else {
        shell_words::join(["git", "-C", &top])
    };
    let submodules = alterations.iter().filter(|(_, state)| {
        state
            .as_ref()
            .is_some_and(|state| state.mode == FileMode::Submodule)
    });
    let submodules = shell_words::join(submodules.map(|(path, _)| path.to_string()));
    let patch = shell_words::quote(patch);
    if submodules.is_empty() {
        return format!("{git} apply {patch}");
    }
    format!(
        "{git} apply --index {patch} && {git} submodule update --init --checkout --recursive -- {submodules}"
    )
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
        changes.push(FileAlteration {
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
