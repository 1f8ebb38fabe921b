//! The graveyard, a grave's record, and the two files that the console can write.

use std::path::PathBuf;
use std::sync::Arc;

use axum::http::StatusCode;
use serde::Deserialize;

use super::{Console, as_text};
use crate::base::context::Context;
use crate::front::web::ghosts::{CommitQuery, GhostHost, GhostSession, Named};
use crate::front::web::input::{Params, Posted};
use crate::front::web::refusal::{Refusal, Served};
use crate::front::web::responder::{Caller, ServerEvent};
use crate::front::web::routes::{GET, POST, Routes};
use crate::jobs::seance::commit_diff::{CommitDiff, commit_diff};
use crate::jobs::seance::ghost::{Ghost, Obituary};
use crate::jobs::seance::report::{Graveyard, RepoRecord};
use crate::jobs::seance::{
    self, ArchiveRequest, Archived, GraveyardEvent, GraveyardRequest, RecordRequest,
};

pub fn routes(table: Routes<Console>) -> Routes<Console> {
    table
        .route(GET, "/graveyard", graveyard)
        .route(GET, "/record", record)
        .route(POST, "/archive", archive)
        .route(GET, "/commit", commit)
        .route(POST, "/obituary", save_obituary)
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
        let (key, record) = (as_text(&key), ghost.record().clone());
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
        match self.sessions.get(&as_text(&self.folders.admit(repo)?)) {
            Some(session) => Ok(session),
            None => Ok(self.read_record(context, repo)?.1),
        }
    }

    fn current_session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>> {
        let key = as_text(&self.folders.admit(repo)?);
        let Some(session) = self.sessions.get(&key) else {
            return self.session(context, repo);
        };
        let refreshed = session.ghost.refreshed(context)?;
        let session = refreshed.map_or(session, |ghost| GhostSession::new(ghost, None));
        self.sessions.put(&key, session.clone());
        Ok(session)
    }

    fn shown(&self, ghost: &Ghost, obituary: &Obituary) {
        let key = obituary_key(ghost, &obituary.markdown);
        self.obituaries.put(&key, obituary.clone());
    }
}

fn obituary_key(ghost: &Ghost, markdown: &str) -> String {
    format!("{}\0{markdown}", as_text(&ghost.record().grave.path))
}

#[derive(Deserialize)]
struct Folder {
    #[serde(default)]
    dir: String,
    #[serde(default)]
    sizes: bool,
}

fn graveyard(console: &Console, caller: &Caller, Params(it): Params<Folder>) -> Served<Graveyard> {
    let mut request = GraveyardRequest::new([console.folders.admit(&it.dir)?]);
    (request.sizes, request.fetch) = (it.sizes, console.folders.fetch);
    let mut send = |GraveyardEvent::Tombstone(tombstone): GraveyardEvent| {
        caller.send(&ServerEvent::Tombstone { tombstone });
    };
    Ok(seance::graveyard(&caller.context, &request, &mut send)?)
}

fn record(console: &Console, caller: &Caller, Params(it): Params<Named>) -> Served<RepoRecord> {
    Ok(console.read_record(&caller.context, &it.repo)?.0)
}

fn commit(
    console: &Console,
    caller: &Caller,
    Params(it): Params<CommitQuery>,
) -> Served<CommitDiff> {
    let repo = console.folders.repo(&it.repo)?;
    Ok(commit_diff(&caller.context, &repo, &it.request())?)
}

#[derive(Deserialize)]
struct ArchiveToWrite {
    repo: String,
    /// A new file in a chosen folder, or such a folder itself.
    out: PathBuf,
}

fn archive(
    console: &Console,
    caller: &Caller,
    Posted(it): Posted<ArchiveToWrite>,
) -> Served<Archived> {
    let repository = console.folders.repo(&it.repo)?.root().to_owned();
    let out = console.folders.expand_home(&it.out);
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
        &caller.context,
        &ArchiveRequest::new(repository, out),
    )?)
}

#[derive(Deserialize)]
struct ObituaryToSave {
    repo: String,
    /// As `/api/rest` gave it.
    markdown: String,
    #[serde(default)]
    replace: bool,
}

fn save_obituary(
    console: &Console,
    caller: &Caller,
    Posted(it): Posted<ObituaryToSave>,
) -> Served<Obituary> {
    let session = console.session(&caller.context, &it.repo)?;
    let key = obituary_key(&session.ghost, &it.markdown);
    let mut obituary = console.obituaries.get(&key).ok_or_else(|| {
        Refusal::new(
            StatusCode::NOT_FOUND,
            "this run did not write that obituary",
        )
        .hint("reload the page, and lay the repository to rest again")
    })?;
    session.ghost.save_obituary(&mut obituary, it.replace)?;
    Ok(obituary)
}
