//! Fix replay: does a proposal make the broken revision pass, without weakening the check?

mod check_files;
mod hearing;
mod mixed_files;
mod plain_diff;
mod proposal;
mod report;
mod saved_patch;
mod sort;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use report::{Applied, Replay, Stage, Verdict};

use super::case::{Case, OpenCase};
use super::search::Change;
use super::trial::{Bench, Boundary};
use super::{LocalRunner, Phase, cause};
use crate::base::context::Context;
use crate::base::error::{Error, IoContext, Result};
use crate::base::redact::redact;
use crate::base::text::{decode_file, sha256_hex};
use crate::outside::git::{Oid, Patcher, Repo, Sides};
use check_files::CheckFiles;
use proposal::{Fitted, Fitter, Source};
use sort::Rules;

const BEGUN: &str = "replay_begun";
const FINISHED: &str = "replay";

#[derive(Debug, Clone)]
pub enum Proposal {
    /// As it was saved, in any encoding.
    Patch {
        name: String,
        bytes: Vec<u8>,
    },
    /// A commit, or `A..B`.
    Rev(String),
    Uncommitted,
}

/// Paths are from the top of the repository.
#[derive(Debug, Clone)]
pub struct Request {
    pub proposal: Proposal,
    /// Files and folders to admit whatever they are.
    pub allow: Vec<String>,
    /// Where the user stands, which the paths of a plain diff may start from.
    pub folder: String,
}

/// A request in a form that can be taken up again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Plan {
    words: String,
    origin: Origin,
    allow: Vec<String>,
    folder: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Origin {
    /// The case's folder has a copy until the replay ends.
    Patch {
        sha256: String,
    },
    Commits {
        from: Oid,
        to: Oid,
    },
    Uncommitted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Begun {
    /// How many replays of this case had ended.
    after: usize,
    first_receipt: usize,
    #[serde(flatten)]
    plan: Plan,
}

/// Oldest first.
pub fn saved(case: &Case) -> Result<Vec<Replay>> {
    let replays = case.attachments(FINISHED)?.into_iter();
    Ok(replays.map(|replay| with_receipts(replay, case)).collect())
}

/// Whether a replay was cut short, so that [`resume`] has something to do.
pub fn is_due(case: &Case) -> Result<bool> {
    Ok(unfinished(case)?.is_some())
}

/// Replays a proposal and saves the result. If the same one was cut short, its runs are reused.
pub fn replay(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    request: &Request,
) -> Result<Replay> {
    let (words, origin, patch) = match &request.proposal {
        Proposal::Patch { name, bytes } => (
            name.clone(),
            Origin::Patch {
                sha256: sha256_hex(bytes),
            },
            &bytes[..],
        ),
        Proposal::Rev(revision) => {
            let (words, origin) = commits(repo, revision)?;
            (words, origin, &[][..])
        }
        Proposal::Uncommitted => (
            "the uncommitted changes".to_owned(),
            Origin::Uncommitted,
            &[][..],
        ),
    };
    let plan = Plan {
        words: redact(&words).into_string(),
        origin,
        allow: request.allow.clone(),
        folder: request.folder.clone(),
    };
    carry_out(context, repo, case, plan, patch)
}

/// Finishes the replay that was cut short, if there is one.
pub fn resume(context: &Context, repo: &Repo, case: &mut OpenCase) -> Result<Option<Replay>> {
    let Some(Begun { plan, .. }) = unfinished(case)? else {
        return Ok(None);
    };
    let patch = match plan.origin {
        Origin::Patch { .. } => fs::read(patch_copy(case)).cannot("read", patch_copy(case))?,
        _ => Vec::new(),
    };
    carry_out(context, repo, case, plan, &patch).map(Some)
}

fn carry_out(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    plan: Plan,
    patch: &[u8],
) -> Result<Replay> {
    let boundary = Boundary::needed(case, "fix")?;
    if boundary.change == Change::Fixed {
        let message = format!("case '{}' found a fix, not a fault", case.header.id);
        return Err(Error::usage(message).hint("replay needs a case whose BAD fails the check"));
    }
    context.notices.progress("applying the proposal");
    let fitted = fit(context, repo, case, boundary, &plan, patch)?;
    let recipe = case.header.recipe.clone();
    let (changed, fatal) = files_of_the_culprit(repo, case, boundary, fitted.base)?;
    let read = |path: &str| {
        let bytes = repo.blob_at(fitted.base, path.as_bytes())?;
        Ok(bytes.map(|bytes| decode_file(&bytes).unwrap_or_default().into_owned()))
    };
    let check = CheckFiles::of(&recipe, &read)?;
    let rules = Rules {
        recipe: &recipe,
        check,
        changed,
        fatal,
        allowed: &plan.allow,
    };

    let first_receipt = begin(case, &plan, patch)?;
    let resume = format!(
        "'git time-of-death resume {}' goes on from here",
        case.header.id
    );
    let runner = LocalRunner::for_case(context, repo, case);
    let mut bench = Bench::new(context, &runner, case, Phase::Replay, first_receipt)?;
    let replay = hearing::hear(context, &mut bench, &rules, &fitted, &plan.words);
    let replay = replay.map_err(|error| error.hint(resume))?;
    case.attach(FINISHED, &replay)?;
    crate::base::platform::remove_tree(&patch_copy(case)).cannot("remove", patch_copy(case))?;
    Ok(with_receipts(replay, case))
}

fn commits(repo: &Repo, revision: &str) -> Result<(String, Origin)> {
    if let Some((from, to)) = revision
        .split_once("..")
        .filter(|_| !revision.starts_with(":/"))
    {
        let end = |name: &str| repo.resolve(if name.is_empty() { "HEAD" } else { name });
        let (from, to) = (end(from)?, end(to)?);
        return Ok((
            format!("{}..{}", from.short(), to.short()),
            Origin::Commits { from, to },
        ));
    }
    let commit = repo.commit(repo.resolve(revision)?)?;
    let Some(&from) = commit.parents.first() else {
        let error = Error::usage(format!("'{revision}' has no parent here, and so no diff"));
        return Err(error.hint("pass the fix as a file, with --patch"));
    };
    let words = format!("{} {}", commit.id.short(), commit.subject());
    Ok((
        words,
        Origin::Commits {
            from,
            to: commit.id,
        },
    ))
}

fn fit(
    context: &Context,
    repo: &Repo,
    case: &Case,
    boundary: Boundary,
    plan: &Plan,
    patch: &[u8],
) -> Result<Fitted> {
    let patcher = Patcher::new(repo, &case.folder().join("patching"))?;
    let fitter = Fitter {
        context,
        repo,
        patcher,
        folder: &plan.folder,
    };
    let source = match plan.origin {
        Origin::Patch { .. } => fitter.read_patch(&plan.words, patch)?,
        Origin::Commits { from, to } => Source::Changes(from, repo.changes_between(from, to)?),
        Origin::Uncommitted => fitter.read_uncommitted(&case.header.recipe)?,
    };
    let (bad, culprit) = (&case.header.bad, boundary.culprit);
    let mut bases = vec![bad.commit, culprit];
    bases.dedup();
    let fitted = fitter.fit(&source, &bases)?.map_err(|rejection| {
        let places = match bases.len() {
            1 => format!("'{}'", bad.name),
            _ => format!("'{}' or to the culprit {}", bad.name, culprit.short()),
        };
        Error::usage(format!(
            "the proposal does not apply to {places}: {}",
            redact(&rejection.reason)
        ))
        .hint(format!(
            "make the fix on a checkout of {}, and replay that",
            bad.commit.short()
        ))
    })?;
    if fitted.changes.is_empty() {
        let message = format!("the proposal changes nothing in {}", fitted.base.short());
        return Err(Error::usage(message).hint("it is empty, or that commit holds it already"));
    }
    Ok(fitted)
}

/// The files that the culprit changed and, if known, those with a fatal hunk, as `base` names them.
fn files_of_the_culprit(
    repo: &Repo,
    case: &Case,
    boundary: Boundary,
    base: Oid,
) -> Result<(BTreeSet<String>, Option<BTreeSet<String>>)> {
    let renames = repo.renames_between(boundary.culprit, base)?;
    let with_later_name = |path: String| {
        let later = renames.get(path.as_bytes()).map(ToString::to_string);
        later.into_iter().chain([path])
    };
    let changed = repo.changed_files(Sides::Commits(Some(boundary.parent), boundary.culprit))?;
    let changed = changed.iter().map(|file| file.path().to_string());
    let found = cause::saved(case)?.filter(|found| found.hunks.len() == found.cause.fatal_hunks);
    let fatal = found.map(|found| {
        let paths = found
            .hunks
            .into_iter()
            .flat_map(|hunk| hunk.old_path.into_iter().chain([hunk.path]));
        paths.flat_map(with_later_name).collect()
    });
    Ok((changed.flat_map(with_later_name).collect(), fatal))
}

/// Notes the plan in the case, and returns where its receipts start.
fn begin(case: &mut OpenCase, plan: &Plan, patch: &[u8]) -> Result<usize> {
    if matches!(plan.origin, Origin::Patch { .. }) {
        fs::write(patch_copy(case), patch).cannot("write", patch_copy(case))?;
    }
    if let Some(begun) = unfinished(case)?.filter(|begun| begun.plan == *plan) {
        return Ok(begun.first_receipt);
    }
    let begun = Begun {
        after: saved(case)?.len(),
        first_receipt: case.receipts.len(),
        plan: plan.clone(),
    };
    case.attach(BEGUN, &begun)?;
    Ok(begun.first_receipt)
}

fn unfinished(case: &Case) -> Result<Option<Begun>> {
    let ended = saved(case)?.len();
    Ok(case
        .attachments::<Begun>(BEGUN)?
        .pop()
        .filter(|begun| begun.after == ended))
}

fn patch_copy(case: &Case) -> PathBuf {
    case.folder().join("proposal.patch")
}

fn with_receipts(replay: Replay, case: &Case) -> Replay {
    let indices = replay.steps.iter().flat_map(|step| &step.receipt_indices);
    let receipts = Vec::from_iter(indices.filter_map(|&at| case.receipts.get(at).cloned()));
    let secrets_hidden = receipts
        .iter()
        .map(|run| run.execution.secrets_hidden)
        .fold(0, usize::saturating_add);
    Replay {
        receipts,
        secrets_hidden,
        ..replay
    }
}
