//! Fix replay: does a proposal make the broken revision pass, without weakening the check?

mod admission;
mod check_files;
mod mixed_files;
mod plain_diff;
mod proposal;
pub mod report;
mod runs;
mod saved_patch;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use report::{Applied, Replay, ReplayVerdict, Stage, UnfinishedReplay};

use super::case::{Case, OpenCase};
use super::saved::{CaseRequest, standing_in};
use super::search::Effect;
use super::trial::{Boundary, TrialRunner};
use super::workspace::tidy;
use super::{LocalRunner, Phase, cause};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::base::redact::redact;
use crate::base::text::{decode_file, sha256_hex};
use crate::outside::git::{Alterations, Oid, Patcher, Repo, Sides};
use admission::Rules;
use check_files::CheckFiles;
use proposal::{Fitted, Fitter, ProposedContent, SAVED_BY_GIT};

const BEGUN: &str = "replay_begun";
const FINISHED: &str = "replay";

/// A fix to test.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Proposal {
    #[default]
    Uncommitted,
    /// As it was saved.
    Patch { name: String, bytes: Vec<u8> },
    /// A commit, a branch, or `A..B`.
    Rev(String),
    /// The case's own patch, which undoes the fatal hunks.
    Undo,
}

/// The default replays the uncommitted changes on the current repository's latest case.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReplayRequest {
    pub case: CaseRequest,
    pub proposal: Proposal,
    /// Files and folders to admit, though they could weaken the check.
    pub allow: Vec<PathBuf>,
}

/// A request in a form that can be taken up again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct SavedRequest {
    words: String,
    origin: Origin,
    /// From the top of the repository.
    allow: Vec<String>,
    /// Where the user stands, which the paths of a plain diff may start from.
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
    plan: SavedRequest,
}

/// Oldest first.
pub fn saved(case: &Case) -> Result<Vec<Replay>> {
    let replays = case.attachments(FINISHED)?.into_iter();
    Ok(replays.map(|replay| with_receipts(replay, case)).collect())
}

/// The replay that is running, or that was cut short so that [`resume`] has something to do.
pub fn pending(case: &Case) -> Result<Option<UnfinishedReplay>> {
    let running = case.in_use;
    let state = if running { "is running" } else { "was cut off" };
    Ok(unfinished(case)?.map(|begun| UnfinishedReplay {
        running,
        summary: format!("A replay {state}: {}", begun.plan.words),
    }))
}

/// Tests a fix: the parent must pass, the broken revision fail, and the proposal pass. The result
/// is saved in the case. If the same replay was cut short, its runs are reused.
pub fn replay(context: &Context, request: &ReplayRequest) -> Result<Replay> {
    let (mut case, repo) = request.case.open(context)?;
    // Linked worktrees share their cases, but each has its own HEAD and uncommitted changes.
    let named = request.case.named_repo(context).ok();
    let repo = named
        .filter(|named| named.storage_key() == repo.storage_key())
        .unwrap_or(repo);
    let context = standing_in(context, request.case.repository.as_deref());
    replay_on(&context, &repo, &mut case, request)
}

fn replay_on(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    request: &ReplayRequest,
) -> Result<Replay> {
    let of_patch = |name: &str, bytes: Vec<u8>| {
        let sha256 = sha256_hex(&bytes);
        ((name.to_owned(), Origin::Patch { sha256 }), bytes)
    };
    let ((words, origin), patch) = match &request.proposal {
        Proposal::Patch { name, bytes } => of_patch(name, bytes.clone()),
        Proposal::Undo => of_patch("undo", cause::undo_patch(case)?),
        Proposal::Rev(revision) => (commits(repo, revision, case.header.bad.commit)?, Vec::new()),
        Proposal::Uncommitted => (
            ("the uncommitted changes".to_owned(), Origin::Uncommitted),
            Vec::new(),
        ),
    };
    let top = platform::real_path(repo.root());
    let here = platform::real_path(&context.env.absolute(""));
    // From outside the repository, a relative path can only mean one from its top.
    let here = if here.starts_with(&top) { &here } else { &top };
    let from_the_top = |path: &PathBuf| {
        let whole = tidy(&here.join(path));
        let inside = whole.strip_prefix(&top).or(whole.strip_prefix(repo.root()));
        inside
            .map(|inside| platform::path_to_git(inside).to_string())
            .map_err(|_| {
                Error::usage(format!("'{}' is outside the repository", path.display()))
                    .hint("--allow takes a file or folder that the proposal changes")
            })
    };
    let plan = SavedRequest {
        words: redact(&words).into_string(),
        origin,
        allow: request
            .allow
            .iter()
            .map(from_the_top)
            .collect::<Result<_>>()?,
        folder: from_the_top(&PathBuf::new())?,
    };
    carry_out(context, repo, case, plan, &patch)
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
    if matches!(&plan.origin, Origin::Patch { sha256 } if *sha256 != sha256_hex(&patch)) {
        return Err(case
            .damaged("saved patch")
            .hint("or run 'git time-of-death replay --patch FILE' again"));
    }
    carry_out(context, repo, case, plan, &patch).map(Some)
}

fn carry_out(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    plan: SavedRequest,
    patch: &[u8],
) -> Result<Replay> {
    let boundary = Boundary::needed(case, "fix")?;
    if boundary.change == Effect::Fixed {
        let message = format!("case '{}' found a fix, not a fault", case.header.id);
        return Err(Error::usage(message).hint("replay needs a case whose BAD fails the check"));
    }
    if case.header.recipe.manual {
        let message = format!(
            "case '{}' has no check that could judge a fix",
            case.header.id
        );
        return Err(Error::usage(message).hint("it was judged by eye, so look at the fix yourself"));
    }
    case.verify_snapshots()?;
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
    let resume = case.resume_hint();
    let runner = LocalRunner::for_case(context, repo, case);
    let mut trials = TrialRunner::new(context, &runner, case, Phase::Replay, first_receipt)?;
    let replay = runs::run(context, &mut trials, &rules, &fitted, &plan.words);
    let mut replay = replay.map_err(|error| error.hint(resume))?;
    let bad = case.header.bad.commit;
    if let Origin::Commits { from, to } = plan.origin
        && replay.verdict == ReplayVerdict::NotFixed
        && from != bad
        && repo.merge_base(bad, from)? == Some(bad)
    {
        let (bad, to) = (bad.short(), to.short());
        replay.notes.push(format!(
            "The commits before it were not tried: --rev {bad}..{to} tries them all."
        ));
    }
    case.attach(FINISHED, &replay)?;
    platform::remove_tree(&patch_copy(case)).cannot("remove", patch_copy(case))?;
    Ok(with_receipts(replay, case))
}

/// What the work tree changes in BAD. `None` if that is nothing, or BAD is not checked out.
pub fn uncommitted(context: &Context, repo: &Repo, case: &Case) -> Result<Option<Alterations>> {
    let fitter = Fitter {
        context,
        repo,
        patcher: Patcher::new(repo, &case.folder().join("patching"))?,
        folder: "",
    };
    match fitter.read_uncommitted(&case.header.recipe) {
        Ok(ProposedContent::Changes(head, changes)) if head == case.header.bad.commit => Ok(Some(
            changes.into_iter().map(|it| (it.path, it.new)).collect(),
        )),
        Err(error) if error.kind != ErrorKind::Usage => Err(error),
        _ => Ok(None),
    }
}

/// A range, all that a branch has and BAD lacks, or else one commit.
fn commits(repo: &Repo, revision: &str, bad: Oid) -> Result<(String, Origin)> {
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
    let refs = repo.refs()?;
    let is_branch = ["", "refs/heads/", "refs/remotes/"].iter().any(|prefix| {
        let name = format!("{prefix}{revision}");
        !name.starts_with("refs/tags/") && refs.get(&name).is_some()
    });
    let fork = repo.merge_base(bad, commit.id)?;
    if let Some(fork) = fork.filter(|&fork| is_branch && fork != commit.id && fork != from) {
        let words = format!("{revision} ({}..{})", fork.short(), commit.id.short());
        return Ok((
            words,
            Origin::Commits {
                from: fork,
                to: commit.id,
            },
        ));
    }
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
    plan: &SavedRequest,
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
        Origin::Commits { from, to } => {
            ProposedContent::Changes(from, repo.changes_between(from, to)?)
        }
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
        let reason = redact(&rejection.reason);
        let mut error = Error::usage(format!("the proposal does not apply to {places}: {reason}"));
        if !patch.is_ascii() {
            error = error.hint(format!(
                "if saving it changed its letters outside ASCII: {SAVED_BY_GIT}"
            ));
        }
        error.hint(format!(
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
fn begin(case: &mut OpenCase, plan: &SavedRequest, patch: &[u8]) -> Result<usize> {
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
