//! `show`, with its exports, and `replay`.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::args::ShowArgs;
use crate::base::error::{Error, IoContext, Result};
use crate::front::cli::{Exit, Invocation};
use crate::front::render::postmortem::{self as draw, export};
use crate::front::render::time_of_death::case;
use crate::front::web::case_page;
use crate::jobs::time_of_death::replay::ReplayVerdict;
use crate::jobs::time_of_death::{self as jobs, CaseRequest, Proposal, ReplayRequest};

#[derive(Debug, clap::Args)]
pub struct ReplayArgs {
    /// A case's id, or the start of it [default: this repository's latest]
    pub case: Option<String>,

    /// Replay a patch from git diff, git format-patch or diff -u; '-' reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "rev")]
    patch: Option<PathBuf>,

    /// Replay a commit, a branch or A..B [default: the uncommitted changes]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// Admit the proposal's changes to this file or folder, though they could weaken the check
    #[arg(long, value_name = "PATH")]
    allow: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FormatArg {
    /// The full report in Markdown
    Md,
    /// The data
    Json,
    /// A draft of a bug report, which is never posted
    Issue,
    /// One page that opens from disk, and replays the search step by step
    Html,
}

pub fn show(invocation: &Invocation, request: &CaseRequest, args: &ShowArgs) -> Result<Exit> {
    let context = &invocation.context;
    if args.room.is_some() && args.format != Some(FormatArg::Html) {
        return Err(Error::usage("only a page can link to a room").hint("add --format html"));
    }
    let report = jobs::show(context, request)?;
    let status = Exit::answered_if(report.is_answered());
    let text = |format| export::export(&context.env, &report, format);
    let document = match args.format {
        None => return invocation.show(&report, case).map(|()| status),
        Some(FormatArg::Md) => text(export::Format::Md),
        Some(FormatArg::Json) => text(export::Format::Json),
        Some(FormatArg::Issue) => text(export::Format::Issue),
        Some(FormatArg::Html) => {
            case_page(context, &report, Ok(request.clone()), args.room.as_deref())
        }
    };
    invocation.terminal.print_document(&document?)?;
    context.notices.warning(export::REMINDER);
    Ok(status)
}

pub fn replay(invocation: &Invocation, case: CaseRequest, args: ReplayArgs) -> Result<Exit> {
    let context = &invocation.context;
    let proposal = match (args.patch, args.rev) {
        (Some(path), _) => read_patch(invocation, &path)?,
        (None, Some(revision)) => Proposal::Rev(revision),
        (None, None) => Proposal::Uncommitted,
    };
    invocation.catch_interrupts()?;
    let replay = jobs::replay(
        context,
        &ReplayRequest {
            case,
            proposal,
            allow: args.allow,
        },
    )?;
    invocation.show(&replay, |screen, replay| {
        draw::replay(screen, replay);
        draw::secrets(screen, replay.secrets_hidden);
    })?;
    if replay.verdict == ReplayVerdict::Refused {
        let notices = &context.notices;
        notices.hint("if a file is a real part of the fix, admit it with --allow PATH");
        notices.hint("a search with --check SCRIPT permits wider patches");
    }
    Ok(Exit::answered_if(replay.verdict == ReplayVerdict::Fixed))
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
