//! The routes through which a ghost speaks, the same in the console and in the public room.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;

use super::input::{Params, Posted, bounded_question};
use super::recent::Recent;
use super::refusal::Served;
use super::responder::{Caller, Responder};
use crate::base::context::Context;
use crate::jobs::seance::commit_diff::CommitDiffRequest;
use crate::jobs::seance::ghost::{
    AskRequest, Conversation, Ghost, GhostAutopsy, GhostRequest, Obituary, Resurrection,
    SpeechEvent,
};

const MOST_CONVERSATIONS: usize = 64;

/// A ghost, with what has been said to it.
pub struct GhostSession {
    pub ghost: Ghost,
    conversations: Recent<Conversation>,
    /// A public clone lasts as long as anybody is using its ghost.
    _clone: Option<tempfile::TempDir>,
}

impl GhostSession {
    pub fn new(ghost: Ghost, clone: Option<tempfile::TempDir>) -> Arc<Self> {
        Arc::new(Self {
            ghost,
            conversations: Recent::new(MOST_CONVERSATIONS),
            _clone: clone,
        })
    }
}

/// Finds the ghost that a request's `repo` names.
pub trait GhostHost: Send + Sync {
    fn session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>>;

    /// As [`Self::session`], for a ghost that may be asked what would be lost with it.
    fn current_session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>> {
        self.session(context, repo)
    }

    /// For a host that can save an obituary: what it saves must be one that was shown.
    fn shown(&self, _ghost: &Ghost, _obituary: &Obituary) {}
}

type Host = State<Arc<dyn GhostHost>>;

#[derive(Deserialize)]
pub struct Named {
    pub repo: String,
}

/// The query of `commit`, which the console answers without summoning a ghost.
#[derive(Deserialize)]
pub struct CommitQuery {
    pub repo: String,
    commit: String,
    path: Option<String>,
}

impl CommitQuery {
    pub fn request(&self) -> CommitDiffRequest<'_> {
        CommitDiffRequest {
            first: self.path.as_deref(),
            ..CommitDiffRequest::new(&self.commit)
        }
    }
}

#[derive(Deserialize)]
struct Cited {
    repo: String,
    id: String,
}

#[derive(Deserialize)]
struct Asked {
    repo: String,
    question: String,
    /// Any text that others cannot guess. Questions that share it are one conversation.
    conversation: Option<String>,
}

pub fn routes(host: Arc<dyn GhostHost>) -> Router {
    Router::new()
        .route("/evidence", get(evidence))
        .route("/ask", post(ask))
        .route("/autopsy", post(autopsy))
        .route("/resurrect", post(resurrect))
        .route("/rest", post(rest))
        .with_state(host)
}

fn request(caller: &Caller) -> GhostRequest {
    GhostRequest::new(caller.model.clone())
}

async fn evidence(
    State(host): Host,
    responder: Responder,
    Params(cited): Params<Cited>,
) -> Response {
    responder
        .run(move |caller| {
            let session = host.session(&caller.context, &cited.repo)?;
            Ok(session.ghost.evidence(&caller.context, &cited.id)?)
        })
        .await
}

async fn ask(State(host): Host, responder: Responder, Posted(asked): Posted<Asked>) -> Response {
    responder
        .run(move |caller| {
            let question = bounded_question(&asked.question)?;
            let session = host.current_session(&caller.context, &asked.repo)?;
            let id = asked.conversation.as_deref();
            let earlier = id.and_then(|id| session.conversations.get(id));
            let mut conversation = earlier.unwrap_or_default();
            let request = AskRequest {
                preview: true,
                ..AskRequest::new(question, request(caller))
            };
            let mut on_event = |event| match event {
                SpeechEvent::Preview { answer, .. } => caller.send_built_in(&answer),
                speech => caller.send("speech", &speech),
            };
            let answer =
                session
                    .ghost
                    .ask(&caller.context, &request, &mut conversation, &mut on_event)?;
            if let Some(id) = id {
                session.conversations.put(id, conversation);
            }
            Ok(answer)
        })
        .await
}

async fn autopsy(
    State(host): Host,
    responder: Responder,
    Posted(named): Posted<Named>,
) -> Response {
    responder
        .run(move |caller| {
            let ghost = &host.current_session(&caller.context, &named.repo)?.ghost;
            let mut preview = |early: &GhostAutopsy, _: &str| caller.send_built_in(early);
            Ok(ghost.autopsy(&caller.context, &request(caller), Some(&mut preview))?)
        })
        .await
}

async fn resurrect(
    State(host): Host,
    responder: Responder,
    Posted(named): Posted<Named>,
) -> Response {
    responder
        .run(move |caller| {
            let ghost = &host.current_session(&caller.context, &named.repo)?.ghost;
            let mut preview = |early: &Resurrection, _: &str| caller.send_built_in(early);
            Ok(ghost.resurrect(&caller.context, &request(caller), Some(&mut preview))?)
        })
        .await
}

async fn rest(State(host): Host, responder: Responder, Posted(named): Posted<Named>) -> Response {
    responder
        .run(move |caller| {
            let ghost = &host.current_session(&caller.context, &named.repo)?.ghost;
            let mut preview = |early: &Obituary, _: &str| {
                host.shown(ghost, early);
                caller.send_built_in(early);
            };
            let obituary = ghost.rest(&caller.context, &request(caller), Some(&mut preview))?;
            host.shown(ghost, &obituary);
            Ok(obituary)
        })
        .await
}
