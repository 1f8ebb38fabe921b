//! The graveyard, a grave's record, and the one write that the console can make.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;

use super::{Console, Shared};
use crate::base::context::Context;
use crate::front::web::ghosts::{Haunt, Haunts, Named};
use crate::front::web::input::{Params, Posted};
use crate::front::web::job::Job;
use crate::front::web::refusal::{Refusal, Served};
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::report::Record;
use crate::jobs::seance::{self, Neighbours};

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/graveyard", get(graveyard))
        .route("/record", get(record))
        .route("/obituary", post(save_obituary))
}

impl Console {
    /// Reads the record afresh. The ghost and its conversations stay if nothing has changed.
    fn exhume(&self, context: &Context, path: &str) -> Served<(Record, Arc<Haunt>)> {
        let key = self.folders.admit(path)?.display().to_string();
        let repo = self.folders.repo(path)?;
        let mut around = self.folders.all();
        around.retain(|folder| repo.root().starts_with(folder));
        let record = seance::record(context, &repo, Neighbours::Under(&around))?;
        let is_current = |it: &Arc<Haunt>| it.ghost.record().fingerprint == record.fingerprint;
        let haunt = match self.haunts.get(&key).filter(is_current) {
            Some(haunt) => haunt,
            None => Haunt::new(Ghost::summon(repo, record.clone())?, None),
        };
        self.haunts.put(&key, haunt.clone());
        Ok((record, haunt))
    }
}

impl Haunts for Console {
    fn haunt(&self, context: &Context, repo: &str) -> Served<Arc<Haunt>> {
        match self
            .haunts
            .get(&self.folders.admit(repo)?.display().to_string())
        {
            Some(haunt) => Ok(haunt),
            None => Ok(self.exhume(context, repo)?.1),
        }
    }
}

#[derive(Deserialize)]
struct Grounds {
    #[serde(default)]
    dir: String,
}

async fn graveyard(State(console): Shared, job: Job, Params(it): Params<Grounds>) -> Response {
    job.run(move |task| {
        let folder = console.folders.admit(&it.dir)?;
        Ok(seance::graveyard(&task.context, &[folder])?)
    })
    .await
}

async fn record(State(console): Shared, job: Job, Params(it): Params<Named>) -> Response {
    job.run(move |task| Ok(console.exhume(&task.context, &it.repo)?.0))
        .await
}

#[derive(Deserialize)]
struct Burial {
    repo: String,
    /// As `/api/rest` gave it.
    markdown: String,
    #[serde(default)]
    replace: bool,
}

async fn save_obituary(State(console): Shared, job: Job, Posted(it): Posted<Burial>) -> Response {
    job.run(move |task| {
        let haunt = console.haunt(&task.context, &it.repo)?;
        let mut obituary = haunt.obituaries.get(&it.markdown).ok_or_else(|| {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "this run did not write that obituary",
            )
            .hint("reload the page, and lay the repository to rest again")
        })?;
        haunt.ghost.check_obituary_path(true)?;
        if haunt.ghost.has_obituary() && !it.replace {
            return Err(Refusal::new(
                StatusCode::CONFLICT,
                "OBITUARY.md already exists",
            ));
        }
        haunt.ghost.save_obituary(&mut obituary, it.replace)?;
        Ok(obituary)
    })
    .await
}
