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
use axum::extract::{DefaultBodyLimit, State};
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::json;

use super::ghosts::{self, GhostSession};
use super::input::{Params, Posted, SessionQuery};
use super::recent::Recent;
use super::responder::Responder;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::jobs::demo;
use crate::jobs::seance::{find, ghost};
use crate::outside::model;
#[cfg(test)]
pub use cases::OutOfReach;
use earlier_folders::EarlierFolders;
use folders::Folders;
#[cfg(test)]
pub use searches::Activity;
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

type Shared = State<Arc<Console>>;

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

    pub fn routes(self: &Arc<Self>) -> Router {
        Router::new()
            .route("/session", get(session))
            .route("/folders", post(choose_folder))
            .route("/repositories", get(repositories))
            .route("/demo", post(samples))
            .merge(graves::routes())
            .merge(lines::routes())
            .merge(cases::routes())
            .merge(postmortem::routes())
            .with_state(self.clone())
            .merge(ghosts::routes(self.clone()))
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

async fn session(
    State(console): Shared,
    responder: Responder,
    Params(query): Params<SessionQuery>,
) -> Response {
    responder
        .run(move |caller| {
            let mut session = json!({
                "suggestions": ghost::SUGGESTIONS,
                "folders": shown(&console.folders.all()),
                "earlier_folders": console.earlier_folders.all(),
            });
            if query.wants_model() {
                let status = caller
                    .may_use_a_model()
                    .then(|| model::status(&caller.context));
                let status = status.transpose()?;
                // A server that hangs is waited for only once.
                let is_down = status.as_ref().is_some_and(|it| !it.reachable);
                let speaker = (!is_down).then(|| caller.speaker()).transpose()?;
                session["speaker"] = json!(speaker.unwrap_or_default());
                session["model"] = json!(status);
            }
            Ok(session)
        })
        .await
}

#[derive(Deserialize)]
struct Choice {
    path: String,
}

async fn choose_folder(
    State(console): Shared,
    responder: Responder,
    Posted(it): Posted<Choice>,
) -> Response {
    responder
        .run(move |caller| {
            let folder = console.choose(&caller.context, Path::new(it.path.trim()))?;
            Ok(json!({ "folder": as_text(&folder) }))
        })
        .await
}

async fn repositories(State(console): Shared, responder: Responder) -> Response {
    responder
        .run(move |caller| {
            let folders = console.folders.all();
            let mut found = find::repositories(&caller.context, &folders)?;
            // The user's own come before the samples, which are chosen later.
            found
                .repos
                .sort_by_key(|repo| folders.iter().position(|it| repo.starts_with(it)));
            Ok(json!({ "repos": shown(&found.repos) }))
        })
        .await
}

/// Builds the synthetic samples, chooses their folder, and says what to try in each.
async fn samples(State(console): Shared, responder: Responder) -> Response {
    responder
        .run(move |caller| {
            let folder =
                console.choose(&caller.context, &demo::build(&caller.context, None)?.path)?;
            let path =
                |sample: demo::Sample| folder.join(sample.name).to_string_lossy().into_owned();
            Ok(json!({
                "graveyard": path(demo::GRAVEYARD),
                "shop": { "repo": path(demo::SHOP), "path": "orders/payment.py", "line": 8 },
                "regression": {
                    "repo": path(demo::SESSION_EXPIRY),
                    "good": "good",
                    "bad": "bad",
                    "command": "sh test.sh",
                },
            }))
        })
        .await
}

fn shown(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| as_text(path)).collect()
}

/// In a form that [`Folders::admit`] takes back.
fn as_text(path: &Path) -> String {
    platform::escape_name(path.as_os_str().as_encoded_bytes())
}
