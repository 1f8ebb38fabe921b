//! `git seance mcp` and `git seance lsp`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::platform;
use crate::front::cli::{Exit, Invocation};
use crate::front::web::{Mode, Server};
use crate::front::{lsp, mcp};
use crate::jobs::seance;
use crate::outside::git::Repo;
use crate::outside::model::ModelChoice;

#[derive(Debug, clap::Args)]
pub struct McpArgs {
    /// The folders that the agent may ask about [default: the current repository or folder, and
    /// SEANCE_ROOT]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,

    /// Also offer time_of_death, which lets the agent run any command as you
    #[arg(long)]
    allow_checks: bool,
}

#[derive(Debug, clap::Args)]
pub struct LspArgs {
    /// Many editors pass this; there is no other way to connect
    #[arg(long, hide = true)]
    stdio: bool,
}

/// These servers visit many repositories, and none of them may name a server or a command.
fn for_many_repositories(invocation: &Invocation) -> Result<Context> {
    invocation.catch_interrupts()?;
    Ok(Context {
        settings: invocation.context.settings.without_repository(),
        ..invocation.context.clone()
    })
}

pub fn mcp(invocation: &Invocation, args: McpArgs, path: Option<PathBuf>) -> Result<Exit> {
    let context = &for_many_repositories(invocation)?;
    let mut folders = Vec::from_iter(path.into_iter().chain(args.folders));
    if folders.is_empty() {
        let here = context.env.cwd();
        // Some clients start their servers there.
        if here.parent().is_none() {
            return Err(
                Error::usage("no folder was named, and the current one is the whole disk")
                    .hint("name the folders to serve, as in 'git seance mcp ~/code'"),
            );
        }
        let around = Repo::discover(&context.env, here);
        folders.push(around.map_or_else(|_| here.to_owned(), |repo| repo.root().to_owned()));
        folders.extend(seance::roots(context, &[]));
    }
    mcp::serve(context, &folders, invocation.flags.fetch, args.allow_checks)?;
    Ok(Exit::Answered)
}

pub fn lsp(invocation: &Invocation, model: ModelChoice) -> Result<Exit> {
    let context = &for_many_repositories(invocation)?;
    let (mut launchers, mut threads) = (HashMap::new(), Vec::new());
    // A repository's console starts when it is first asked for, and ends with this server.
    let mut console = |top: &Path, path: &Path, line: usize| {
        let launcher = match launchers.entry(top.to_owned()) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) => {
                let mode = Mode::Console {
                    folder: top.to_owned(),
                    fetch: invocation.flags.fetch,
                };
                let server = Server::bind(
                    context,
                    model.clone(),
                    (Ipv4Addr::LOCALHOST, 0).into(),
                    mode,
                )?;
                let launcher = place.insert(server.launcher());
                threads.push(std::thread::spawn(|| server.run()));
                launcher
            }
        };
        let place = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("repo", &top.to_string_lossy())
            .append_pair("path", &platform::path_to_git(path).to_string())
            .append_pair("line", &line.to_string())
            .finish();
        Ok(format!("{}#/why?{place}", launcher()?))
    };
    let was_shut_down = lsp::serve(context, &mut console);
    context.cancel.cancel();
    threads
        .into_iter()
        .try_for_each(|thread| thread.join().unwrap_or(Ok(())))?;
    // The protocol asks for status 1 if the editor left without a shutdown.
    was_shut_down.map(Exit::answered_if)
}
