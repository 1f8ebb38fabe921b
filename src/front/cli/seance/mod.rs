//! The arguments of `git seance`, and which report each of them asks for.

mod archive;
mod conversation;
mod ghost;
mod housekeeping;
mod protocols;
mod web;

use std::path::PathBuf;

use super::{Command, CommonFlags, Exit, Invocation, ModelFlags};
use crate::base::error::{ErrorKind, Result};
use crate::base::outcome::AnswerOutcome;
use crate::front::render::seance::{self as draw, View};
use crate::jobs::seance::ghost::Conversation;
use crate::jobs::seance::{
    self, GraveyardEvent, GraveyardRequest, GraveyardSearchRequest, RecordRequest,
};
use crate::outside::model::ModelChoice;
use ghost::{GhostTerminal, RestFlags};
use housekeeping::Housekeeping;

/// Show abandoned repositories as a graveyard, and let each speak from its own history
#[derive(Debug, clap::Parser)]
#[command(
    name = "git-seance",
    bin_name = "git seance",
    version,
    disable_help_subcommand = true
)]
#[command(override_usage = "git seance [OPTIONS] [PATH]\n       git seance [OPTIONS] <COMMAND>")]
pub struct SeanceArgs {
    /// A repository, for its record; or any other folder, for its graveyard
    path: Option<PathBuf>,

    #[command(subcommand)]
    command: Option<Subcommand>,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, clap::Subcommand)]
enum Subcommand {
    /// Give a tombstone to every silent repository under some folders
    Graveyard {
        /// Where to look [default: SEANCE_ROOT, else the current folder]
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,

        /// Also show the living, and other people's clones
        #[arg(long)]
        all: bool,

        /// List what exists only on this disk, with sizes, and what is safe to delete
        #[arg(long)]
        at_risk: bool,
    },

    /// Show how a repository died or, if it lives, where you were
    Record {
        /// The repository [default: the current one]
        path: Option<PathBuf>,

        /// Do not shorten lists and diffs
        #[arg(long)]
        all: bool,
    },

    /// Give the cause of death, what the project wanted to be, and an epitaph
    Autopsy {
        /// The repository [default: the current one]
        path: Option<PathBuf>,
    },

    /// Ask the repository one question, and check every citation in its answer
    Ask {
        /// For example "where was I?" or "how did the retry logic work?"
        #[arg(required = true)]
        question: Vec<String>,
    },

    /// Suggest three small steps toward a second life
    Resurrect {
        /// The repository [default: the current one]
        path: Option<PathBuf>,
    },

    /// Write the repository's obituary
    Rest {
        /// The repository [default: the current one]
        path: Option<PathBuf>,

        #[command(flatten)]
        flags: RestFlags,
    },

    /// Search the files and commits of every repository under some folders
    Search {
        /// What to look for, as one argument: "oauth callback"
        words: String,

        /// Where to look [default: SEANCE_ROOT, else the current folder]
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,
    },

    /// Pack all of a project that cannot be rebuilt into one file, and prove it by restoring it
    Archive {
        /// The repository's top folder, which is left as it is
        path: PathBuf,

        /// The .tar.zst to write, or a folder to write it in
        out: PathBuf,
    },

    /// Bring back an archived project
    Restore {
        /// A file that 'git seance archive' wrote
        archive: PathBuf,

        /// A new or empty folder, which becomes the project's top
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },

    /// Open the graveyard, lines and cases in a browser; or host a public room
    Serve(web::ServeArgs),

    /// Serve a coding agent on standard input and output, by the Model Context Protocol
    Mcp(protocols::McpArgs),

    /// Serve an editor on standard input and output, as a language server
    Lsp(protocols::LspArgs),

    /// Record an autopsy, a conversation, a revival plan and an obituary as a static page
    Export(web::ExportArgs),

    #[command(flatten)]
    Housekeeping(Housekeeping),
}

impl Command for SeanceArgs {
    const NAME: &'static str = "seance";

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self, invocation: &Invocation) -> Result<Exit> {
        let choice = ModelChoice::from_flags(self.model.model.clone(), self.model.no_model);
        // `git seance PATH record` is `git seance record PATH`.
        let repo = |own: Option<PathBuf>| RecordRequest {
            repository: own.or(self.path.clone()),
            fetch: invocation.flags.fetch,
            ..RecordRequest::default()
        };
        let summon = |own| GhostTerminal::summon(invocation, &repo(own), &choice);
        let Some(command) = self.command else {
            return visit(invocation, &repo(None), &choice);
        };
        match command {
            Subcommand::Graveyard {
                mut folders,
                all,
                at_risk,
            } => {
                folders.extend(self.path.clone());
                let view = match (at_risk, all) {
                    (true, _) => View::AtRisk,
                    (false, true) => View::All,
                    (false, false) => View::Graves,
                };
                graveyard(invocation, &folders, view)
            }
            Subcommand::Record { path, all } => record(invocation, &repo(path), all),
            Subcommand::Autopsy { path } => summon(path)?.autopsy(),
            Subcommand::Ask { question } => {
                summon(None)?.ask(&mut Conversation::default(), &question.join(" "))
            }
            Subcommand::Resurrect { path } => summon(path)?.resurrect(),
            Subcommand::Rest { path, flags } => summon(path)?.rest(flags),
            Subcommand::Search { words, mut folders } => {
                folders.extend(self.path.clone());
                search(invocation, &GraveyardSearchRequest::new(words, folders))
            }
            Subcommand::Archive { path, out } => {
                archive::archive(invocation, &seance::ArchiveRequest::new(path, out))
            }
            Subcommand::Restore { archive, folder } => {
                archive::restore(invocation, &seance::RestoreRequest::new(archive, folder))
            }
            Subcommand::Serve(args) => web::serve(invocation, args, self.path.clone(), choice),
            Subcommand::Mcp(args) => protocols::mcp(invocation, args, self.path.clone()),
            Subcommand::Lsp(_) => protocols::lsp(invocation, choice),
            Subcommand::Export(args) => web::export(invocation, &repo(None), args, choice),
            Subcommand::Housekeeping(chore) => chore.run(invocation),
        }
    }
}

/// `git seance [PATH]`
fn visit(invocation: &Invocation, request: &RecordRequest, choice: &ModelChoice) -> Result<Exit> {
    if seance::is_above_projects(&invocation.context, request.repository.as_deref()) {
        return graveyard(
            invocation,
            &[request.repository.clone().unwrap_or_default()],
            View::Graves,
        );
    }
    let visited = if invocation.terminal.is_interactive() && !invocation.flags.json {
        GhostTerminal::summon(invocation, request, choice).and_then(|ghost| ghost.converse())
    } else {
        record(invocation, request, false)
    };
    match visited {
        Err(error) if error.kind == ErrorKind::NotARepository => {
            graveyard(invocation, request.repository.as_slice(), View::Graves)
        }
        Err(error) if error.kind == ErrorKind::NotFound => {
            Err(error.hint("if you meant a command, 'git seance -h' lists them"))
        }
        visited => visited,
    }
}

fn graveyard(invocation: &Invocation, folders: &[PathBuf], view: View) -> Result<Exit> {
    let context = &invocation.context;
    let mut request = GraveyardRequest::new(folders);
    (request.sizes, request.fetch) = (view == View::AtRisk, invocation.flags.fetch);
    let terminal = &invocation.terminal;
    let is_watched = terminal.is_watched() && !invocation.flags.json;
    let mut first = draw::FirstGraves::new(view);
    let mut preview = |GraveyardEvent::Tombstone(grave): GraveyardEvent| {
        if is_watched && first.take(grave) {
            let mut screen = terminal.screen();
            first.draw(&mut screen);
            terminal.status_line().show_meanwhile(&screen);
        }
    };
    let graveyard = seance::graveyard(context, &request, &mut preview)?;
    for folder in &graveyard.unsearched {
        context.notices.warning(&format!("cannot search {folder}"));
    }
    invocation.show(&graveyard, |screen, graveyard| {
        draw::graveyard(screen, graveyard, view)
    })?;
    Ok(Exit::Answered)
}

fn record(invocation: &Invocation, request: &RecordRequest, is_whole: bool) -> Result<Exit> {
    let record = seance::record(&invocation.context, request)?;
    invocation.show(&record, |screen, record| {
        draw::record(screen, record, is_whole)
    })?;
    Ok(Exit::Answered)
}

fn search(invocation: &Invocation, request: &GraveyardSearchRequest) -> Result<Exit> {
    let search =
        seance::search(&invocation.context, request).map_err(|error| match error.kind {
            ErrorKind::Io => {
                error.hint("several words to search for go in quotes, as one argument")
            }
            _ => error,
        })?;
    invocation.show(&search, draw::ghost::search)?;
    Ok(Exit::answered_if(search.outcome == AnswerOutcome::Answered))
}
