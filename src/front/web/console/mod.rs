//! The console: graves, lines and cases in the folders that the user chose.

mod cases;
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
use super::input::Posted;
use super::job::Job;
use super::recent::Recent;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::jobs::demo;
use crate::jobs::seance::{find, ghost};
use crate::outside::model::{self, Speaker};
use folders::Folders;
#[cfg(test)]
pub use searches::Activity;
use searches::Searches;

/// Room for a patch to replay.
const LARGEST_REQUEST: usize = 1 << 20;
const MOST_GHOSTS: usize = 8;

pub struct Console {
    folders: Folders,
    /// By the repository's real path.
    sessions: Recent<Arc<GhostSession>>,
    searches: Searches,
}

type Shared = State<Arc<Console>>;

impl Console {
    pub fn new(context: &Context, folder: &Path, fetch: bool) -> Result<Self> {
        Ok(Self {
            folders: Folders::new(&context.env, folder, fetch)?,
            sessions: Recent::new(MOST_GHOSTS),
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

    /// Cancels the running searches, and waits for their checks to end.
    pub fn stop(&self) {
        self.searches.stop_all();
    }
}

async fn session(State(console): Shared, job: Job) -> Response {
    job.run(move |task| {
        let speaker = task
            .model()?
            .map_or(Speaker::BuiltIn, |model| model.speaker());
        let status = task.may_use_a_model().then(|| model::status(&task.context));
        Ok(json!({
            "speaker": speaker,
            "model": status.transpose()?,
            "suggestions": ghost::SUGGESTIONS,
            "folders": shown(&console.folders.all()),
        }))
    })
    .await
}

#[derive(Deserialize)]
struct Choice {
    path: String,
}

async fn choose_folder(State(console): Shared, job: Job, Posted(it): Posted<Choice>) -> Response {
    job.run(move |_| {
        let folder = console.folders.choose(Path::new(it.path.trim()))?;
        Ok(json!({ "folder": folder.to_string_lossy() }))
    })
    .await
}

async fn repositories(State(console): Shared, job: Job) -> Response {
    job.run(move |task| {
        let folders = console.folders.all();
        let mut found = find::repositories(&task.context, &folders)?;
        // The user's own come before the samples, which are chosen later.
        found
            .repos
            .sort_by_key(|repo| folders.iter().position(|it| repo.starts_with(it)));
        Ok(json!({ "repos": shown(&found.repos) }))
    })
    .await
}

/// Builds the synthetic samples, chooses their folder, and says what to try in each.
async fn samples(State(console): Shared, job: Job) -> Response {
    job.run(move |task| {
        let folder = console
            .folders
            .choose(&demo::build(&task.context, None)?.path)?;
        let path = |sample: demo::Sample| folder.join(sample.name).to_string_lossy().into_owned();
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
    paths
        .iter()
        .map(|path| path.display().to_string())
        .collect()
}
