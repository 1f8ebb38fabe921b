//! The routes through which a ghost speaks, the same in the console and in the public room.

use std::sync::Arc;

use serde::Deserialize;

use super::input::{Params, Posted, bounded_question};
use super::recent::Recent;
use super::refusal::Served;
use super::responder::{Caller, ServerEvent};
use super::routes::{GET, POST, Routes};
use crate::base::context::Context;
use crate::base::redact::redact;
use crate::jobs::seance::commit_diff::CommitDiffRequest;
use crate::jobs::seance::ghost::{
    AskRequest, Conversation, Ghost, GhostAnswer, GhostAutopsy, GhostRequest, Memory, Obituary,
    Resurrection, SpeechEvent,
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
pub trait GhostHost: Send + Sync + 'static {
    fn session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>>;

    /// As [`Self::session`], for a ghost that may be asked what would be lost with it.
    fn current_session(&self, context: &Context, repo: &str) -> Served<Arc<GhostSession>> {
        self.session(context, repo)
    }

    /// For a host that can save an obituary: what it saves must be one that was shown.
    fn shown(&self, _ghost: &Ghost, _obituary: &Obituary) {}
}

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
    /// The asker has had an answer in that conversation.
    #[serde(default)]
    follows: bool,
}

pub fn routes<Host: GhostHost>(table: Routes<Host>) -> Routes<Host> {
    table
        .route(GET, "/evidence", evidence)
        .route(POST, "/ask", ask)
        .route(POST, "/autopsy", autopsy)
        .route(POST, "/resurrect", resurrect)
        .route(POST, "/rest", rest)
}

fn request(caller: &Caller) -> GhostRequest {
    GhostRequest::new(caller.model.clone())
}

fn evidence(
    host: &impl GhostHost,
    caller: &Caller,
    Params(cited): Params<Cited>,
) -> Served<Memory> {
    let session = host.session(&caller.context, &cited.repo)?;
    Ok(session.ghost.evidence(&caller.context, &cited.id)?)
}

fn ask(
    host: &impl GhostHost,
    caller: &Caller,
    Posted(asked): Posted<Asked>,
) -> Served<GhostAnswer> {
    let question = bounded_question(&asked.question)?;
    let session = host.current_session(&caller.context, &asked.repo)?;
    let id = asked.conversation.as_deref();
    let earlier = id.and_then(|id| session.conversations.get(id));
    if asked.follows && earlier.is_none() {
        let text =
            redact("the ghost has been summoned anew, and does not recall what was said above");
        caller.send(&ServerEvent::Note { text });
    }
    let mut conversation = earlier.unwrap_or_default();
    let request = AskRequest {
        preview: true,
        ..AskRequest::new(question, request(caller))
    };
    let mut on_event = |event| match event {
        SpeechEvent::Preview { answer, .. } => caller.send_built_in(&answer),
        speech => caller.send(&ServerEvent::Speech { speech: &speech }),
    };
    let answer = session
        .ghost
        .ask(&caller.context, &request, &mut conversation, &mut on_event)?;
    if let Some(id) = id {
        session.conversations.put(id, conversation);
    }
    Ok(answer)
}

fn autopsy(
    host: &impl GhostHost,
    caller: &Caller,
    Posted(named): Posted<Named>,
) -> Served<GhostAutopsy> {
    let ghost = &host.current_session(&caller.context, &named.repo)?.ghost;
    let mut preview = |early: &GhostAutopsy, _: &str| caller.send_built_in(early);
    Ok(ghost.autopsy(&caller.context, &request(caller), Some(&mut preview))?)
}

fn resurrect(
    host: &impl GhostHost,
    caller: &Caller,
    Posted(named): Posted<Named>,
) -> Served<Resurrection> {
    let ghost = &host.current_session(&caller.context, &named.repo)?.ghost;
    let mut preview = |early: &Resurrection, _: &str| caller.send_built_in(early);
    Ok(ghost.resurrect(&caller.context, &request(caller), Some(&mut preview))?)
}

fn rest(host: &impl GhostHost, caller: &Caller, Posted(named): Posted<Named>) -> Served<Obituary> {
    let ghost = &host.current_session(&caller.context, &named.repo)?.ghost;
    let mut preview = |early: &Obituary, _: &str| {
        host.shown(ghost, early);
        caller.send_built_in(early);
    };
    let obituary = ghost.rest(&caller.context, &request(caller), Some(&mut preview))?;
    host.shown(ghost, &obituary);
    Ok(obituary)
}
