//! The graveyard, a grave's record, and the two files that the console can write.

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
use crate::jobs::seance::{self, ArchiveRequest, GraveyardRequest, RecordRequest};

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/graveyard", get(graveyard))
        .route("/record", get(record))
        .route("/archive", post(archive))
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
        let is_current = |it: &Arc<GhostSession>| {
            let old = it.ghost.record();
            old.fingerprint == record.fingerprint && old.grave.has_same_verdict(&record.grave)
        };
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

    fn current_session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>> {
        let key = self.folders.admit(repo)?.display().to_string();
        let Some(session) = self.sessions.get(&key) else {
            return self.session(context, repo);
        };
        let refreshed = session.ghost.refreshed(context)?;
        let session = refreshed.map_or(session, |ghost| GhostSession::new(ghost, None));
        self.sessions.put(&key, session.clone());
        Ok(session)
    }
}

#[derive(Deserialize)]
struct Folder {
    #[serde(default)]
    dir: String,
    #[serde(default)]
    sizes: bool,
}

async fn graveyard(State(console): Shared, job: Job, Params(it): Params<Folder>) -> Response {
    job.run(move |task| {
        let mut request = GraveyardRequest::new([console.folders.admit(&it.dir)?]);
        (request.sizes, request.fetch) = (it.sizes, console.folders.fetch);
        Ok(seance::graveyard(&task.context, &request)?)
    })
    .await
}

async fn record(State(console): Shared, job: Job, Params(it): Params<Named>) -> Response {
    job.run(move |task| Ok(console.read_record(&task.context, &it.repo)?.0))
        .await
}

#[derive(Deserialize)]
struct ArchiveToWrite {
    repo: String,
    /// A new file in a chosen folder, or such a folder itself.
    out: PathBuf,
}

async fn archive(State(console): Shared, job: Job, Posted(it): Posted<ArchiveToWrite>) -> Response {
    job.run(move |task| {
        let repository = console.folders.repo(&it.repo)?.root().to_owned();
        let out = task.context.env.in_home(&it.out).unwrap_or(it.out);
        let out = match out.parent().zip(out.file_name()) {
            Some((folder, name)) if !out.is_dir() => {
                let out = console.folders.admit(folder)?.join(name);
                // It may be a link to a folder, which the archive would be written into.
                if out.exists() {
                    console.folders.admit(out)?
                } else {
                    out
                }
            }
            _ => console.folders.admit(&out)?,
        };
        Ok(seance::archive(
            &task.context,
            &ArchiveRequest::new(repository, out),
        )?)
    })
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
