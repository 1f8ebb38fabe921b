//! A recording as one Sentry transaction.
//!
//! The client is made by hand rather than by `sentry::init`, which would read `SENTRY_DSN` and its
//! kin, and add the host's name and other facts about this machine.

use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use sentry::protocol::{self, SpanId, SpanStatus, TraceContext, TraceId, Transaction, Value};
use sentry::types::Dsn;
use sentry::{Client, ClientOptions, Envelope, Transport};

use super::{Fact, Recording, Span};
use crate::base::context::Context;
use crate::base::error::describe_io;
use crate::base::sync::lock;
use crate::base::text::sha256_hex;

/// The longest that a run is held up.
const MOMENT: Duration = Duration::from_millis(1500);
/// Sentry drops those beyond.
const MOST_SPANS: usize = 1000;
const RELEASE: &str = concat!("git-seance@", env!("CARGO_PKG_VERSION"));

pub struct Destination {
    context: Context,
    dsn: Dsn,
    trace_id: TraceId,
    started: SystemTime,
}

impl Destination {
    pub fn new(context: &Context, dsn: Dsn, subject: &str) -> Self {
        let mut hash = sha256_hex(subject.as_bytes());
        hash.truncate(32);
        Self {
            context: context.clone(),
            dsn,
            trace_id: hash.parse().unwrap_or_default(),
            started: SystemTime::now(),
        }
    }

    pub(super) fn send(self, recording: Recording) {
        let transport = Arc::new(AbandonableTransport {
            context: self.context.clone(),
            dsn: self.dsn.clone(),
            outcome: Mutex::default(),
        });
        let mut options = ClientOptions::new().transport(Arc::clone(&transport));
        options.dsn = Some(self.dsn.clone());
        let client = Client::with_options(options);
        client.send_envelope(self.transaction(recording).into());
        if let Err(problem) = transport.wait() {
            (self.context.notices).warning(&format!("the trace was not delivered: {problem}"));
        }
    }

    fn transaction(&self, Recording { mut spans, verdict }: Recording) -> Transaction<'static> {
        // The last ones hold the confirmation and the autopsy.
        let left_out = spans.drain(..spans.len().saturating_sub(MOST_SPANS)).len();
        let root = SpanId::default();
        let spans = spans.into_iter();
        let spans: Vec<_> = spans
            .map(|(span, end)| self.span(root, span, end))
            .collect();
        let starts = spans.iter().map(|span| span.start_timestamp);
        let is_interrupted = self.context.cancel.is_cancelled();
        let trace = TraceContext {
            trace_id: self.trace_id,
            span_id: root,
            op: Some("investigation".to_owned()),
            status: Some(if is_interrupted {
                SpanStatus::Cancelled
            } else {
                SpanStatus::Ok
            }),
            data: [("spans_left_out".to_owned(), left_out.into())].into(),
            ..TraceContext::default()
        };
        let verdict = verdict.map(|verdict| ("verdict".to_owned(), verdict.to_owned()));
        Transaction {
            name: Some("git time-of-death".to_owned()),
            release: Some(RELEASE.into()),
            start_timestamp: starts.fold(self.started, SystemTime::min),
            timestamp: Some(SystemTime::now()),
            tags: verdict.into_iter().collect(),
            contexts: [("trace".to_owned(), trace.into())].into(),
            spans,
            ..Transaction::default()
        }
    }

    fn span(&self, parent: SpanId, span: Span, ended: SystemTime) -> protocol::Span {
        let data = span.facts.into_iter().map(|(name, fact)| {
            let value: Value = match fact {
                Fact::Word(word) => word.into(),
                Fact::Count(count) => count.into(),
                Fact::Flag(flag) => flag.into(),
            };
            (name.to_owned(), value)
        });
        protocol::Span {
            trace_id: self.trace_id,
            parent_span_id: Some(parent),
            op: Some(span.operation.to_owned()),
            description: Some(span.name.to_owned()),
            start_timestamp: ended.checked_sub(span.took).unwrap_or(ended),
            timestamp: Some(ended),
            status: Some(if span.has_failed {
                SpanStatus::UnknownError
            } else {
                SpanStatus::Ok
            }),
            data: data.collect(),
            ..protocol::Span::default()
        }
    }
}

/// Unlike the crate's own transports, it can be abandoned in mid-request.
struct AbandonableTransport {
    context: Context,
    dsn: Dsn,
    outcome: Mutex<Option<mpsc::Receiver<Result<(), String>>>>,
}

impl AbandonableTransport {
    fn wait(&self) -> Result<(), String> {
        let outcome = lock(&self.outcome).take();
        let outcome = outcome.and_then(|outcome| outcome.recv_timeout(MOMENT).ok());
        outcome.unwrap_or_else(|| Err("the server did not answer in time".to_owned()))
    }
}

impl Transport for AbandonableTransport {
    fn send_envelope(&self, envelope: Envelope) {
        let url = self.dsn.envelope_api_url();
        let agent = crate::outside::http::agent(&self.context.env, &url, MOMENT, MOMENT);
        let auth = self.dsn.to_auth(Some(&RELEASE.replace('@', "/")));
        let post = move || {
            let (agent, mut body) = (agent.map_err(|error| error.message)?, Vec::new());
            let written = envelope.to_writer(&mut body);
            written.map_err(|cause| describe_io(&cause))?;
            let request = agent
                .post(url.as_str())
                .header("X-Sentry-Auth", auth.to_string())
                .content_type("application/x-sentry-envelope");
            match request.send(body).map(|response| response.status()) {
                Ok(status) if status.is_success() => Ok(()),
                Ok(status) => Err(format!("the server answered {status}")),
                Err(ureq::Error::Io(cause)) => Err(describe_io(&cause)),
                Err(cause) => Err(cause.to_string()),
            }
        };
        let (sender, outcome) = mpsc::channel();
        // If there is no thread, or nobody waits any more, the sender's end says all there is.
        let thread = std::thread::Builder::new().spawn(move || sender.send(post()).ok());
        drop(thread);
        *lock(&self.outcome) = Some(outcome);
    }
}
