//! The console: graves, lines and cases in the folders that the user chose.

mod cases;
mod earlier_folders;
mod folders;
mod graves;
mod lines;
mod postmortem;
mod searches;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use serde::{Deserialize, Serialize};

use super::ghosts::{self, GhostSession};
use super::input::{Params, Posted};
use super::recent::Recent;
use super::refusal::Served;
use super::responder::Caller;
use super::routes::{GET, POST, Routes};
use super::session::{Session, SessionQuery};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::jobs::demo;
use crate::jobs::seance::{find, ghost};
use crate::outside::model;
use earlier_folders::EarlierFolders;
use folders::Folders;
use searches::Searches;

/// Room for a patch to replay.
const LARGEST_REQUEST: usize = 1 << 20;
const MOST_GHOSTS: usize = 8;
const MOST_OBITUARIES: usize = 64;

pub struct Console {
    folders: Folders,
    earlier_folders: EarlierFolders,
    /// By the repository's real path.
    sessions: Recent<Arc<GhostSession>>,
    /// By the repository and their Markdown. They outlast the ghost that wrote them.
    obituaries: Recent<ghost::Obituary>,
    searches: Searches,
}

pub fn routes() -> Routes<Console> {
    Routes::default()
        .route(GET, "/session", session)
        .route(POST, "/folders", choose_folder)
        .route(GET, "/repositories", repositories)
        .route(POST, "/demo", samples)
        .and(graves::routes)
        .and(ghosts::routes)
        .and(lines::routes)
        .and(cases::routes)
        .and(postmortem::routes)
}

impl Console {
    pub fn new(context: &Context, folder: &Path, fetch: bool) -> Result<Self> {
        Ok(Self {
            folders: Folders::new(&context.env, folder, fetch)?,
            sessions: Recent::new(MOST_GHOSTS),
            earlier_folders: EarlierFolders::load(context),
            obituaries: Recent::new(MOST_OBITUARIES),
            searches: Searches::default(),
        })
    }

    pub fn router(self: Arc<Self>) -> Router {
        routes()
            .served_by(self)
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
    }

    fn choose(&self, context: &Context, folder: &Path) -> Result<PathBuf> {
        let folder = self.folders.choose(folder)?;
        self.earlier_folders.add(context, &folder);
        Ok(folder)
    }

    /// Cancels the running searches, and waits for their checks to end.
    pub fn stop(&self) {
        self.searches.stop_all();
    }
}

fn session(
    console: &Console,
    caller: &Caller,
    Params(query): Params<SessionQuery>,
) -> Served<Session> {
    let mut session = Session {
        suggestions: ghost::SUGGESTIONS.into(),
        folders: Some(shown(&console.folders.all())),
        earlier_folders: Some(console.earlier_folders.all()),
        ..Session::default()
    };
    if query.wants_model() {
        let status = caller
            .may_use_a_model()
            .then(|| model::status(&caller.context));
        let status = status.transpose()?;
        // A server that hangs is waited for only once.
        let is_down = status.as_ref().is_some_and(|it| !it.reachable);
        let speaker = (!is_down).then(|| caller.speaker()).transpose()?;
        session.speaker = Some(speaker.unwrap_or_default());
        session.model = Some(status);
    }
    Ok(session)
}

#[derive(Deserialize)]
struct Choice {
    path: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ChosenFolder {
    folder: String,
}

fn choose_folder(
    console: &Console,
    caller: &Caller,
    Posted(it): Posted<Choice>,
) -> Served<ChosenFolder> {
    let folder = console.choose(&caller.context, Path::new(it.path.trim()))?;
    Ok(ChosenFolder {
        folder: as_text(&folder),
    })
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct RepositoryList {
    repos: Vec<String>,
}

fn repositories(console: &Console, caller: &Caller, (): ()) -> Served<RepositoryList> {
    let mut folders = console.folders.all();
    // One may have moved since it was chosen.
    folders.retain(|folder| folder.is_dir());
    let mut found = find::repositories(&caller.context, &folders)?;
    // The user's own come before the samples, which are chosen later.
    found
        .repos
        .sort_by_key(|repo| folders.iter().position(|it| repo.starts_with(it)));
    Ok(RepositoryList {
        repos: shown(&found.repos),
    })
}

/// What to try in each of the synthetic samples.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Samples {
    graveyard: String,
    shop: SampleLine,
    regression: SampleSearch,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SampleLine {
    repo: String,
    path: &'static str,
    line: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SampleSearch {
    repo: String,
    good: &'static str,
    bad: &'static str,
    command: &'static str,
}

/// Builds them, and chooses their folder.
fn samples(console: &Console, caller: &Caller, (): ()) -> Served<Samples> {
    let folder = console.choose(&caller.context, &demo::build(&caller.context, None)?.path)?;
    let path = |sample: demo::Sample| as_text(&folder.join(sample.name));
    Ok(Samples {
        graveyard: path(demo::GRAVEYARD),
        shop: SampleLine {
            repo: path(demo::SHOP),
            path: "orders/payment.py",
            line: 8,
        },
        regression: SampleSearch {
            repo: path(demo::SESSION_EXPIRY),
            good: "good",
            bad: "bad",
            command: "sh test.sh",
        },
    })
}

fn shown(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| as_text(path)).collect()
}

/// In a form that [`Folders::admit`] takes back.
fn as_text(path: &Path) -> String {
    platform::escape_name(path.as_os_str().as_encoded_bytes())
}
