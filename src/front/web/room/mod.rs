//! The public room: anybody may summon the ghost of a public repository, within limits.
//!
//! It has no route that reads a local folder, runs a check or writes to a repository.

mod address;
mod limits;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::ghosts::{self, CommitQuery, GhostHost, GhostSession, Named};
use super::input::{Params, Posted};
use super::recent::Recent;
use super::refusal::{Refusal, Served};
use super::responder::{Admission, Caller};
use super::routes::{GET, POST, Routes};
use super::session::{RoomOffer, Session, SessionQuery};
use crate::base::context::Context;
use crate::base::env::Env;
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::sync::lock;
use crate::jobs::seance::commit_diff::CommitDiff;
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::report::RepoRecord;
use crate::outside::git::{self, CloneLimits};
use crate::outside::model::Speaker;
use address::Address;
pub use limits::Network;
use limits::Quota;

const LARGEST_REQUEST: usize = 16 << 10;
/// A repository that is summoned again within this time is not cloned again.
const FRESH_FOR: Duration = Duration::from_secs(3600);
/// Each may have cost a question to the forge, so only this many are free: to a visitor in an
/// hour, and to everybody in a day.
const FREE_MISSES: (usize, usize) = (20, 2000);
/// However many visitors wonder who speaks, the model's server is asked no more often.
const SPEAKER_FRESH_FOR: Duration = Duration::from_secs(2);
const SUGGESTIONS: [&str; 4] = [
    "What were you meant to be?",
    "Why did you die?",
    "What was left unfinished?",
    "Who wrote you?",
];

#[derive(Debug, Clone)]
pub struct RoomRules {
    /// Where it may clone from: a name, or `name:port`.
    pub hosts: Vec<String>,
    /// The names under which it is served. With none, it answers to any.
    pub names: Vec<String>,
    pub proxies: Vec<Network>,
    pub clone_limits: CloneLimits,
    pub most_clones: usize,
    pub most_jobs: usize,
    pub per_visitor_hour: usize,
    pub per_day: usize,
}

pub struct Room {
    rules: RoomRules,
    env: Env,
    folder: PathBuf,
    /// By `Address::key`, each with when it was cloned.
    clones: Recent<(Instant, Arc<GhostSession>)>,
    quota: Mutex<Quota>,
    /// Requests for a repository or a ghost that is not there.
    misses: Mutex<Quota>,
    seats: Arc<Semaphore>,
    speaker: Mutex<Speaker>,
    /// Locked while the model's server is being asked.
    speaker_checked: Mutex<Instant>,
}

pub fn routes() -> Routes<Room> {
    Routes::default()
        .route(GET, "/session", session)
        .route(POST, "/summon", summon)
        .route(GET, "/record", record)
        .route(GET, "/commit", commit)
        .and(ghosts::routes)
}

impl Room {
    pub fn open(
        context: &Context,
        rules: RoomRules,
        address: SocketAddr,
        speaker: Speaker,
    ) -> Result<Self> {
        // We hold this address, so whatever is in its folder was left by a run that was killed.
        let name = address
            .to_string()
            .replace(|c: char| !c.is_alphanumeric(), "-");
        let folder = context.env.cache_dir()?.join("room").join(name);
        platform::remove_tree(&folder)
            .and_then(|()| platform::create_private_folder(&folder))
            .cannot("keep clones in", &folder)
            .map_err(|error| error.hint("point XDG_CACHE_HOME at a writable folder"))?;
        Ok(Self {
            env: context.env.clone(),
            folder,
            clones: Recent::new(rules.most_clones),
            quota: Mutex::new(Quota::new(rules.per_visitor_hour, rules.per_day)),
            seats: Arc::new(Semaphore::new(rules.most_jobs)),
            misses: Mutex::new(Quota::new(FREE_MISSES.0, FREE_MISSES.1)),
            speaker: Mutex::new(speaker),
            speaker_checked: Mutex::new(Instant::now()),
            rules,
        })
    }

    pub fn router(self: Arc<Self>) -> Router {
        routes()
            .served_by(self.clone())
            .route_layer(middleware::from_fn_with_state(self, admit))
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
    }

    fn speaker(&self, caller: &Caller) -> Result<Speaker> {
        if let Ok(mut checked) = self.speaker_checked.try_lock()
            && checked.elapsed() > SPEAKER_FRESH_FOR
        {
            let speaker = caller.speaker()?;
            (*lock(&self.speaker), *checked) = (speaker, Instant::now());
        }
        Ok(lock(&self.speaker).clone())
    }

    /// A slip of the visitor's has cloned nothing and woken no model.
    fn refund_a_slip(&self, refusal: &Refusal, visitor: IpAddr, then: i64) {
        let is_free = match refusal.status {
            StatusCode::BAD_REQUEST => true,
            StatusCode::NOT_FOUND => lock(&self.misses).admit(visitor, then).is_ok(),
            _ => false,
        };
        if is_free {
            lock(&self.quota).refund(visitor, then);
        }
    }

    fn summon(&self, caller: &Caller, address: &Address) -> Result<Arc<GhostSession>> {
        let (context, key) = (&caller.context, address.key());
        let kept = self.clones.get(&key);
        if let Some((_, session)) = kept.filter(|(cloned, _)| cloned.elapsed() < FRESH_FOR) {
            return Ok(session);
        }
        let folder = tempfile::tempdir_in(&self.folder).cannot("write to", &self.folder)?;
        let (url, limits) = (address.url(), self.rules.clone_limits);
        caller.announce(&format!("cloning {key}"));
        let repo = git::clone_public(context, &url, folder.path(), address.name(), limits)?;
        caller.announce("reading its record");
        let ghost = Ghost::of_public_clone(context, repo, &key)?;
        let session = GhostSession::new(ghost, Some(folder));
        self.clones.put(&key, (Instant::now(), session.clone()));
        Ok(session)
    }
}

impl GhostHost for Room {
    fn session(&self, _: &Context, repo: &str) -> Served<Arc<GhostSession>> {
        let (_, session) = self.clones.get(repo).ok_or_else(|| {
            Refusal::new(StatusCode::NOT_FOUND, "that ghost is not in the room")
                .hint("summon it again: only the latest few are kept")
        })?;
        Ok(session)
    }
}

/// A POST clones or wakes the model, so it takes a seat and counts against the quota.
/// Making a diff only takes a seat.
async fn admit(
    State(room): State<Arc<Room>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Served<Response> {
    let is_counted = request.method() == Method::POST;
    if !is_counted && !request.uri().path().ends_with("/commit") {
        return Ok(next.run(request).await);
    }
    // Read first, so that a body that never comes holds no seat.
    let mut request = super::input::buffered(request, LARGEST_REQUEST).await?;
    let seat = room
        .seats
        .clone()
        .try_acquire_owned()
        .map_err(|_| Refusal {
            retry_after: Some(10),
            ..Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "every seat at the table is taken",
            )
            .hint("try again in a moment")
        })?;
    let visitor = limits::visitor(peer.ip(), request.headers(), &room.rules.proxies);
    let now = room.env.now().as_second();
    if is_counted {
        lock(&room.quota).admit(visitor, now)?;
    }
    request.extensions_mut().insert(Arc::new(Admission {
        _seat: seat,
        on_refusal: Box::new(move |refusal| {
            if is_counted {
                room.refund_a_slip(refusal, visitor, now);
            }
        }),
    }));
    Ok(next.run(request).await)
}

fn session(room: &Room, caller: &Caller, Params(query): Params<SessionQuery>) -> Served<Session> {
    let speaker = query.wants_model().then(|| room.speaker(caller));
    Ok(Session {
        suggestions: SUGGESTIONS.into(),
        room: Some(RoomOffer {
            hosts: room.rules.hosts.clone(),
            megabytes: room.rules.clone_limits.megabytes,
        }),
        speaker: speaker.transpose()?,
        ..Session::default()
    })
}

#[derive(Deserialize)]
struct CloneRequest {
    url: String,
}

fn summon(room: &Room, caller: &Caller, Posted(it): Posted<CloneRequest>) -> Served<RepoRecord> {
    let address = Address::parse(&it.url, &room.rules.hosts)?;
    Ok(room.summon(caller, &address)?.ghost.record().clone())
}

fn record(room: &Room, caller: &Caller, Params(it): Params<Named>) -> Served<RepoRecord> {
    Ok(room
        .session(&caller.context, &it.repo)?
        .ghost
        .record()
        .clone())
}

fn commit(room: &Room, caller: &Caller, Params(it): Params<CommitQuery>) -> Served<CommitDiff> {
    let ghost = &room.session(&caller.context, &it.repo)?.ghost;
    Ok(ghost.commit_diff(&caller.context, &it.request())?)
}
