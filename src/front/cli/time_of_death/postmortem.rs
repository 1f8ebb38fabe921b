//! What follows the verdict: narrowing, `replay`, `autopsy` and the exports.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{ShowArgs, load_case, open_case};
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform;
use crate::front::cli::{Invocation, ModelFlags, Status};
use crate::front::render::postmortem::{self as draw, export};
use crate::front::render::{Screen, to_json};
use crate::jobs::time_of_death::autopsy::{self, Autopsy};
use crate::jobs::time_of_death::cause::{self, Budget};
use crate::jobs::time_of_death::postmortem::Postmortem;
use crate::jobs::time_of_death::replay::{self, Proposal, Replay, Verdict};
use crate::jobs::time_of_death::trial::Boundary;
use crate::jobs::time_of_death::workspace::tidy;
use crate::jobs::time_of_death::{LocalRunner, OpenCase, Report};
use crate::outside::git::Repo;
use crate::outside::model::{self, ModelChoice};

#[derive(Debug, clap::Args)]
pub struct ReplayArgs {
    /// A case's id, or the start of it [default: this repository's latest]
    case: Option<String>,

    /// Replay a patch from git diff, git format-patch or diff -u; '-' reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "rev")]
    patch: Option<PathBuf>,

    /// Replay a commit's diff, or that of A..B [default: the uncommitted changes]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// Admit the proposal's changes to this file or folder, though they could weaken the check
    #[arg(long, value_name = "PATH")]
    allow: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The full report in Markdown
    Md,
    /// The data
    Json,
    /// A draft of a bug report, which is never posted
    Issue,
    /// One page that opens from disk, and replays the search step by step
    Html,
}

/// Goes on from a verdict that has been printed. The autopsy waits until every check has ended.
pub fn after_the_verdict(
    invocation: &Invocation,
    repo: &Repo,
    case: &mut OpenCase,
    runner: LocalRunner,
    budget: Budget,
    model: &ModelFlags,
) -> Result<()> {
    let context = &invocation.context;
    let narrowed = cause::narrow(context, repo, case, &runner, budget);
    drop(runner);
    // Even after Ctrl-C there is a smallest set so far.
    let (postmortem, change) = (
        Postmortem::of(case)?,
        Boundary::of(case).map(|found| found.change),
    );
    print(invocation, |screen| {
        draw::cause(screen, &postmortem, change)
    })?;
    narrowed?;
    if cause::is_due(case)? {
        let id = &case.header.id;
        context.notices.hint(&format!(
            "'git time-of-death resume {id}' narrows it further"
        ));
    }
    if let Some(replay) = replay::resume(context, repo, case)? {
        print(invocation, |screen| draw::replay(screen, &replay))?;
    }
    let of_the_search = case
        .header
        .model
        .clone()
        .filter(|_| postmortem.autopsy.is_none());
    let named = model
        .model
        .clone()
        .or(of_the_search)
        .filter(|_| !model.no_model);
    if let (Some(name), Some(_)) = (named, change) {
        let observed = autopsy::observe(case)?;
        print(invocation, |screen| draw::observed(screen, &observed))?;
        let autopsy = examine(invocation, repo, case, &ModelChoice::Named(name))?;
        print(invocation, |screen| draw::hypothesis(screen, &autopsy))?;
    }
    Ok(())
}

pub fn replay(invocation: &Invocation, args: &ReplayArgs) -> Result<Status> {
    let context = &invocation.context;
    let (mut case, repo) = open_case(invocation, args.case.as_deref())?;
    let repo = checkout_in_use(invocation, repo);
    let proposal = match (&args.patch, &args.rev) {
        (Some(path), _) => read_patch(invocation, path)?,
        (None, Some(revision)) => Proposal::Rev(revision.clone()),
        (None, None) => Proposal::Uncommitted,
    };
    let folder = from_the_top(invocation, &repo, Path::new(""));
    let allow = args.allow.iter().map(|path| {
        // From outside the repository, a relative path can only mean one from its top.
        let as_typed = || {
            (folder.is_none() && path.is_relative())
                .then(|| platform::path_to_git(&tidy(path)).to_string())
        };
        from_the_top(invocation, &repo, path)
            .or_else(as_typed)
            .ok_or_else(|| {
                Error::usage(format!("'{}' is outside the repository", path.display()))
                    .hint("--allow takes a file or folder that the proposal changes")
            })
    });
    let request = replay::Request {
        allow: allow.collect::<Result<_>>()?,
        folder: folder.unwrap_or_default(),
        proposal,
    };
    invocation.catch_interrupts()?;
    let replay = replay::replay(context, &repo, &mut case, &request)?;
    drop(case);
    invocation.show(&replay, |screen, replay: &Replay| {
        draw::replay(screen, replay);
        draw::secrets(screen, replay.secrets_hidden);
    })?;
    if replay.verdict == Verdict::Refused {
        context
            .notices
            .hint("if a file is a real part of the fix, admit it with --allow PATH");
        context
            .notices
            .hint("a search with --check SCRIPT permits wider patches");
    }
    Ok(Status::answered_if(replay.verdict == Verdict::Fixed))
}

pub fn autopsy(invocation: &Invocation, name: Option<&str>, model: &ModelFlags) -> Result<Status> {
    let (mut case, repo) = open_case(invocation, name)?;
    let mut screen = invocation.terminal.screen();
    draw::observed(&mut screen, &autopsy::observe(&case)?);
    if !invocation.flags.json {
        invocation.terminal.print(&screen)?;
    }
    invocation.catch_interrupts()?;
    let named = model
        .model
        .clone()
        .or(case.header.model.clone().filter(|_| !model.no_model));
    let autopsy = examine(
        invocation,
        &repo,
        &mut case,
        &ModelChoice::from_flags(named, model.no_model),
    )?;
    if invocation.flags.json {
        invocation.terminal.print_document(&to_json(&autopsy)?)?;
    }
    print(invocation, |screen| {
        draw::hypothesis(screen, &autopsy);
        draw::secrets(screen, autopsy.secrets_hidden);
    })?;
    Ok(Status::Answered)
}

pub fn export(invocation: &Invocation, args: &ShowArgs, format: Format) -> Result<Status> {
    let context = &invocation.context;
    if args.room.is_some() && format != Format::Html {
        return Err(Error::usage("only a page can link to a room").hint("add --format html"));
    }
    let case = load_case(invocation, args.case.as_deref())?;
    let report = Report::of(&case)?;
    let text = |format| export::export(&context.env, &report, format);
    let document = match format {
        Format::Md => text(export::Format::Md),
        Format::Json => text(export::Format::Json),
        Format::Issue => text(export::Format::Issue),
        Format::Html => {
            let repo = invocation.repo(Some(Path::new(&case.header.repository)));
            let repo = repo.inspect_err(|error| {
                context
                    .notices
                    .warning(&format!("the culprit's whole diff is left out: {error}"));
            });
            crate::front::web::case_page(context, &case, repo.ok().as_ref(), args.room.as_deref())
        }
    };
    invocation.terminal.print_document(&document?)?;
    context.notices.warning(export::REMINDER);
    Ok(Status::answered_if(report.is_answered()))
}

fn examine(
    invocation: &Invocation,
    repo: &Repo,
    case: &mut OpenCase,
    choice: &ModelChoice,
) -> Result<Autopsy> {
    let model = model::choose(&invocation.context, choice)?;
    autopsy::autopsy(&invocation.context, repo, case, model.as_ref())
}

/// Adds a section to what has been printed, unless the output is JSON.
pub fn print(invocation: &Invocation, draw: impl FnOnce(&mut Screen)) -> Result<()> {
    let mut screen = invocation.terminal.screen();
    draw(&mut screen);
    if invocation.flags.json || screen.is_empty() {
        return Ok(());
    }
    invocation.terminal.print_document("\n")?;
    invocation.terminal.print(&screen)
}

/// Linked worktrees share their cases, but each has its own HEAD and uncommitted changes.
fn checkout_in_use(invocation: &Invocation, of_the_case: Repo) -> Repo {
    let current = invocation.repo(None).ok();
    current
        .filter(|current| current.storage_key() == of_the_case.storage_key())
        .unwrap_or(of_the_case)
}

fn read_patch(invocation: &Invocation, path: &Path) -> Result<Proposal> {
    if path == Path::new("-") {
        let (name, mut bytes) = ("standard input".to_owned(), Vec::new());
        std::io::stdin()
            .read_to_end(&mut bytes)
            .cannot("read", &name)?;
        return Ok(Proposal::Patch { name, bytes });
    }
    let bytes = std::fs::read(invocation.context.env.absolute(path)).cannot("read", path)?;
    Ok(Proposal::Patch {
        name: path.display().to_string(),
        bytes,
    })
}

/// `None` if it lies outside the repository.
fn from_the_top(invocation: &Invocation, repo: &Repo, path: &Path) -> Option<String> {
    let here = invocation.context.env.absolute("");
    let path = tidy(&here.canonicalize().unwrap_or(here).join(path));
    let tops = [
        repo.root().canonicalize().ok(),
        Some(repo.root().to_owned()),
    ];
    let inside = tops
        .iter()
        .flatten()
        .find_map(|top| path.strip_prefix(top).ok())?;
    Some(platform::path_to_git(inside).to_string())
}
