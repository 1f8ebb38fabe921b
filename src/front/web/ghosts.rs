//! The routes through which a ghost speaks, the same in the console and in the public room.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;

use super::input::{Params, Posted, bounded_question};
use super::job::{Job, Task};
use super::recent::Recent;
use super::refusal::Served;
use crate::base::context::Context;
use crate::jobs::seance::ghost::{AskRequest, Conversation, Ghost, GhostRequest, Obituary};

const MOST_CONVERSATIONS: usize = 64;
const MOST_OBITUARIES: usize = 4;

/// A ghost, with what has been said to it.
pub struct GhostSession {
    pub ghost: Ghost,
    /// By their Markdown, so that what is saved is what was shown.
    pub obituaries: Recent<Obituary>,
    conversations: Recent<Conversation>,
    /// A public clone lasts as long as anybody is using its ghost.
    _clone: Option<tempfile::TempDir>,
}

impl GhostSession {
    pub fn new(ghost: Ghost, clone: Option<tempfile::TempDir>) -> Arc<Self> {
        Arc::new(Self {
            ghost,
            obituaries: Recent::new(MOST_OBITUARIES),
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
}

type Host = State<Arc<dyn GhostHost>>;

#[derive(Deserialize)]
pub struct Named {
    pub repo: String,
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

fn request(task: &Task) -> GhostRequest {
    GhostRequest::new(task.model.clone())
}

async fn evidence(State(host): Host, job: Job, Params(cited): Params<Cited>) -> Response {
    job.run(move |task| {
        let session = host.session(&task.context, &cited.repo)?;
        Ok(session.ghost.evidence(&task.context, &cited.id)?)
    })
    .await
}

async fn ask(State(host): Host, job: Job, Posted(asked): Posted<Asked>) -> Response {
    job.run(move |task| {
        let question = bounded_question(&asked.question)?;
        let session = host.current_session(&task.context, &asked.repo)?;
        let id = asked.conversation.as_deref();
        let earlier = id.and_then(|id| session.conversations.get(id));
        let mut conversation = earlier.unwrap_or_default();
        let answer = session.ghost.ask(
            &task.context,
            &AskRequest::new(question, request(task)),
            &mut conversation,
            &mut |speech| task.send("speech", &speech),
        )?;
        if let Some(id) = id {
            session.conversations.put(id, conversation);
        }
        Ok(answer)
    })
    .await
}

async fn autopsy(State(host): Host, job: Job, Posted(named): Posted<Named>) -> Response {
    job.run(move |task| {
        let session = host.session(&task.context, &named.repo)?;
        Ok(session.ghost.autopsy(&task.context, &request(task), None)?)
    })
    .await
}

async fn resurrect(State(host): Host, job: Job, Posted(named): Posted<Named>) -> Response {
    job.run(move |task| {
        let session = host.current_session(&task.context, &named.repo)?;
        Ok(session
            .ghost
            .resurrect(&task.context, &request(task), None)?)
    })
    .await
}

async fn rest(State(host): Host, job: Job, Posted(named): Posted<Named>) -> Response {
    job.run(move |task| {
        let session = host.current_session(&task.context, &named.repo)?;
        let obituary = session.ghost.rest(&task.context, &request(task), None)?;
        session.obituaries.put(&obituary.markdown, obituary.clone());
        Ok(obituary)
    })
    .await
}
