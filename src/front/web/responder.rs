//! Running a blocking job for one request, and turning its outcome into the reply.
//!
//! The reply is the report as `--json` prints it. A client that accepts `application/x-ndjson`
//! gets one event a line instead: notices and speech as they come, then the report or the error.
//! Either way the work is cancelled when the client goes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::refusal::{ErrorReply, Refusal, Served};
use crate::base::context::{Cancel, Context, Notices};
use crate::base::error::Result;
use crate::base::redact::{Redacted, redact};
use crate::front::render::to_json;
use crate::jobs::pamyo::report::Answer;
use crate::jobs::seance::ghost::SpeechEvent;
use crate::jobs::seance::report::Tombstone;
use crate::outside::model::{self, ModelChoice, Speaker};

const EVENTS: &str = "application/x-ndjson";
/// A model on a CPU can be silent for minutes, which a proxy takes for a dead connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// What every job starts from.
#[derive(Clone)]
pub struct ServerSetup {
    pub context: Context,
    pub model: ModelChoice,
    /// Strangers are told nothing about this machine; its operator is told instead.
    pub is_public: bool,
}

/// What the public room has granted to one request. It is held until the work has really ended.
pub struct Admission {
    /// A place among the jobs that may run at once.
    pub _seat: OwnedSemaphorePermit,
    /// A streamed reply has status 200 whatever happens, so this is how the room learns of one.
    pub on_refusal: Box<dyn Fn(&Refusal) + Send + Sync>,
}

/// A line of a streamed reply. The last is `error`, or else `report`.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ServerEvent<'a> {
    Progress {
        text: Redacted,
    },
    Note {
        text: Redacted,
    },
    Warning {
        text: Redacted,
    },
    Hint {
        text: Redacted,
    },
    Speech {
        speech: &'a SpeechEvent,
    },
    /// The route's report as it stands without the model that is about to be asked.
    BuiltIn {
        #[cfg_attr(test, ts(type = "any"))]
        built_in: Value,
    },
    /// A line's code and history, while its quotes and leads are gathered.
    Traced {
        traced: &'a Answer,
    },
    /// One repository of a graveyard, as soon as it has been read.
    Tombstone {
        tombstone: &'a Tombstone,
    },
    Waiting,
    Error {
        error: ErrorReply,
    },
}

/// Gives the report as JSON.
type Work = Box<dyn FnOnce(&Caller) -> Served<String> + Send>;

/// Replies to one request with the outcome of a job.
pub struct Responder {
    setup: ServerSetup,
    wants_events: bool,
    admission: Option<Arc<Admission>>,
}

/// Who asked, as the job's thread sees them: a context that ends when they go, and their events.
pub struct Caller {
    pub context: Context,
    pub model: ModelChoice,
    events: Arc<Events>,
}

struct Events {
    lines: mpsc::UnboundedSender<String>,
    operator: Option<Arc<dyn Notices>>,
}

impl<S: Sync> FromRequestParts<S> for Responder {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Served<Self> {
        let accepted = parts.headers.get(header::ACCEPT);
        let accepted = accepted.and_then(|types| types.to_str().ok());
        Ok(Self {
            wants_events: accepted.is_some_and(|types| types.contains(EVENTS)),
            setup: parts.extensions.remove().ok_or_else(broke_down)?,
            admission: parts.extensions.remove(),
        })
    }
}

impl Responder {
    pub async fn run<R: Serialize>(
        self,
        work: impl FnOnce(&Caller) -> Served<R> + Send + 'static,
    ) -> Response {
        // Boxed, so that what follows is compiled once and not for every route.
        self.respond(Box::new(|caller| Ok(to_json(&work(caller)?)?)))
            .await
    }

    async fn respond(self, work: Work) -> Response {
        let (lines, unsent) = mpsc::unbounded_channel();
        let (setup, admission) = (self.setup, self.admission);
        let events = Arc::new(Events {
            lines,
            operator: setup.is_public.then(|| setup.context.notices.clone()),
        });
        let caller = Caller {
            context: Context {
                notices: events.clone(),
                cancel: Cancel::default(),
                ..setup.context
            },
            model: setup.model,
            events: events.clone(),
        };
        let client = caller.context.cancel.on_drop();
        let working = tokio::task::spawn_blocking(move || {
            let outcome = work(&caller);
            if let (Err(refusal), Some(admission)) = (&outcome, admission) {
                (admission.on_refusal)(refusal);
            }
            outcome.map_err(|refusal| caller.events.fit_to_tell(refusal))
        });
        let outcome = async { working.await.unwrap_or_else(|_| Err(broke_down())) };

        if !self.wants_events {
            drop(unsent);
            let json = [(header::CONTENT_TYPE, "application/json")];
            return outcome.await.map(|report| (json, report)).into_response();
        }
        tokio::spawn(async move {
            let mut outcome = std::pin::pin!(outcome);
            loop {
                match tokio::time::timeout(KEEP_ALIVE, &mut outcome).await {
                    Ok(outcome) => break events.finish(outcome),
                    Err(_) => events.send(&ServerEvent::Waiting),
                }
            }
        });
        let body = UnboundedReceiverStream::new(unsent).map(move |line| {
            let _listening = &client;
            Ok::<_, Infallible>(line)
        });
        let headers = [("content-type", EVENTS), ("x-accel-buffering", "no")];
        (headers, Body::from_stream(body)).into_response()
    }
}

impl Caller {
    /// Asks the model's server, which may hang.
    pub fn speaker(&self) -> Result<Speaker> {
        let model = model::choose(&self.context, &self.model)?;
        Ok(model.map(|model| model.speaker()).unwrap_or_default())
    }

    pub fn may_use_a_model(&self) -> bool {
        self.model != ModelChoice::None
    }

    /// Progress that even a stranger may see.
    pub fn announce(&self, text: &str) {
        self.send(&ServerEvent::Progress { text: redact(text) });
    }

    pub fn send_built_in(&self, report: &impl Serialize) {
        self.send(&ServerEvent::BuiltIn {
            built_in: json!(report),
        });
    }

    /// Only a client that listens for events gets it.
    pub fn send(&self, event: &ServerEvent) {
        self.events.send(event);
    }
}

impl Events {
    fn send(&self, event: &ServerEvent) {
        // Failure means that nobody is listening.
        self.lines.send(format!("{}\n", json!(event))).ok();
    }

    fn finish(&self, outcome: Served<String>) {
        match outcome {
            Ok(report) => {
                // JSON holds no raw line break inside a string, so its lines can be joined.
                let report: String = report.lines().map(str::trim_start).collect();
                let line = format!("{{\"event\":\"report\",\"report\":{report}}}\n");
                self.lines.send(line).ok();
            }
            Err(refusal) => self.send(&ServerEvent::Error {
                error: refusal.reply(),
            }),
        }
    }

    /// Notices name the model server and paths, so in public they go to the operator alone.
    fn tell(&self, event: &ServerEvent, tell_operator: impl FnOnce(&dyn Notices)) {
        match &self.operator {
            Some(operator) => tell_operator(&**operator),
            None => self.send(event),
        }
    }

    fn fit_to_tell(&self, refusal: Refusal) -> Refusal {
        use StatusCode as Status;
        let is_ours =
            [Status::INTERNAL_SERVER_ERROR, Status::BAD_GATEWAY].contains(&refusal.status);
        match &self.operator {
            Some(operator) if is_ours => {
                operator.warning(&refusal.error.message);
                Refusal::new(refusal.status, "the room could not do that")
                    .hint("try again later; its keeper has been told why")
            }
            _ => refusal,
        }
    }
}

impl Notices for Events {
    fn warning(&self, message: &str) {
        let text = redact(message);
        self.tell(&ServerEvent::Warning { text }, |operator| {
            operator.warning(message)
        });
    }

    fn hint(&self, message: &str) {
        let text = redact(message);
        self.tell(&ServerEvent::Hint { text }, |operator| {
            operator.hint(message)
        });
    }

    fn note(&self, message: &str) {
        let text = redact(message);
        self.tell(&ServerEvent::Note { text }, |operator| {
            operator.note(message)
        });
    }

    fn progress(&self, message: &str) {
        let text = redact(message);
        self.tell(&ServerEvent::Progress { text }, |_| ());
    }
}

fn broke_down() -> Refusal {
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the work broke down")
        .hint("this is a bug: the terminal that runs 'git seance serve' has the details")
}
