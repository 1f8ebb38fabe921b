//! The graveyard, a grave's record, and the one write that the console can make.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;

use super::{Console, Shared};
use crate::base::context::Context;
use crate::front::web::ghosts::{GhostHost, GhostSession, Named};
use crate::front::web::input::{Params, Posted};
use crate::front::web::job::Job;
use crate::front::web::refusal::{Refusal, Served};
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::report::RepoRecord;
use crate::jobs::seance::{self, GraveyardRequest, RecordRequest};

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/graveyard", get(graveyard))
        .route("/record", get(record))
        .route("/obituary", post(save_obituary))
}

impl Console {
    /// Reads the record afresh. The ghost and its conversations stay if nothing has changed.
    fn read_record(
        &self,
        context: &Context,
        path: &str,
    ) -> Served<(RepoRecord, Arc<GhostSession>)> {
        let key = self.folders.admit(path)?;
        let mut request = RecordRequest::new(self.folders.repo(path)?.root());
        let holds_it = |folder: &PathBuf| key.starts_with(folder);
        request.neighbours = self.folders.all().into_iter().filter(holds_it).collect();
        request.fetch = self.folders.fetch;
        let ghost = Ghost::summon(context, &request)?;
        let (key, record) = (key.display().to_string(), ghost.record().clone());
        let is_current =
            |it: &Arc<GhostSession>| it.ghost.record().fingerprint == record.fingerprint;
        let session = match self.sessions.get(&key).filter(is_current) {
            Some(session) => session,
            None => GhostSession::new(ghost, None),
        };
        self.sessions.put(&key, session.clone());
        Ok((record, session))
    }
}

impl GhostHost for Console {
    fn session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>> {
        match self
            .sessions
            .get(&self.folders.admit(repo)?.display().to_string())
        {
            Some(session) => Ok(session),
            None => Ok(self.read_record(context, repo)?.1),
        }
    }
}

#[derive(Deserialize)]
struct Folder {
    #[serde(default)]
    dir: String,
}

async fn graveyard(State(console): Shared, job: Job, Params(it): Params<Folder>) -> Response {
    job.run(move |task| {
        let folder = console.folders.admit(&it.dir)?;
        Ok(seance::graveyard(
            &task.context,
            &GraveyardRequest::new([folder]),
        )?)
    })
    .await
}

async fn record(State(console): Shared, job: Job, Params(it): Params<Named>) -> Response {
    job.run(move |task| Ok(console.read_record(&task.context, &it.repo)?.0))
        .await
}

#[derive(Deserialize)]
struct ObituaryToSave {
    repo: String,
    /// As `/api/rest` gave it.
    markdown: String,
    #[serde(default)]
    replace: bool,
}

async fn save_obituary(
    State(console): Shared,
    job: Job,
    Posted(it): Posted<ObituaryToSave>,
) -> Response {
    job.run(move |task| {
        let session = console.session(&task.context, &it.repo)?;
        let mut obituary = session.obituaries.get(&it.markdown).ok_or_else(|| {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "this run did not write that obituary",
            )
            .hint("reload the page, and lay the repository to rest again")
        })?;
        session.ghost.check_obituary_path(true)?;
        if session.ghost.has_obituary() && !it.replace {
            return Err(Refusal::new(
                StatusCode::CONFLICT,
                "OBITUARY.md already exists",
            ));
        }
        session.ghost.save_obituary(&mut obituary, it.replace)?;
        Ok(obituary)
    })
    .await
}
