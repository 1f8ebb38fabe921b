//! Opt-in tracing: the timings and outcomes of one investigation, sent to Sentry when it ends.
//!
//! A span can hold only numbers and `&'static str`, so nothing that came from a repository, a check,
//! a model or this machine can get into one.

#[cfg(feature = "sentry")]
mod sentry;

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use crate::base::context::Context;
use crate::base::sync::lock;

/// Not `SENTRY_DSN`: that belongs to the user's own application.
const VARIABLE: &str = "SEANCE_SENTRY_DSN";
const KEY: &str = "seance.sentryDsn";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    Word(&'static str),
    Count(i64),
    Flag(bool),
}

#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "sentry"), expect(dead_code))]
pub struct Span {
    pub operation: &'static str,
    pub name: &'static str,
    pub took: Duration,
    pub has_failed: bool,
    pub facts: Vec<(&'static str, Fact)>,
}

/// It does nothing unless it was started with a DSN set. Dropping it sends what it holds.
#[derive(Default)]
pub struct Trace {
    has_started: bool,
    send: Option<Sender>,
    recording: Mutex<Recording>,
}

type Sender = Box<dyn FnOnce(Recording) + Send + Sync>;

#[derive(Default)]
struct Recording {
    /// Each with the time at which it ended.
    spans: Vec<(Span, SystemTime)>,
    verdict: Option<&'static str>,
}

impl Trace {
    /// Only the first call counts. Traces with the same `subject` share an id, a hash of it.
    pub fn start(&mut self, context: &Context, subject: &str) {
        let is_first = !std::mem::replace(&mut self.has_started, true);
        let Some(dsn) = context.settings.text(VARIABLE, KEY).filter(|_| is_first) else {
            return;
        };
        let setting = context.env.var(VARIABLE).map_or(KEY, |_| VARIABLE);
        let send = sender(context, dsn, subject).inspect_err(|(problem, hint)| {
            (context.notices).warning(&format!("{setting} is ignored: {problem}"));
            context.notices.hint(hint);
        });
        self.send = send.ok();
    }

    /// Adds a span that has just ended.
    pub fn add(&self, span: Span) {
        self.record(|recording| recording.spans.push((span, SystemTime::now())));
    }

    /// For a span that ended elsewhere, some time before it was added.
    #[cfg(feature = "temporal")]
    pub fn backdate_last(&self, ended: SystemTime) {
        self.record(|recording| {
            if let Some((_, time)) = recording.spans.last_mut() {
                *time = ended.min(*time);
            }
        });
    }

    pub fn conclude(&self, verdict: &'static str) {
        self.record(|recording| recording.verdict = Some(verdict));
    }

    fn record(&self, change: impl FnOnce(&mut Recording)) {
        if self.send.is_some() {
            change(&mut lock(&self.recording));
        }
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        let recording = std::mem::take(&mut *lock(&self.recording));
        if let Some(send) = self.send.take().filter(|_| !recording.spans.is_empty()) {
            send(recording);
        }
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Trace")
    }
}

/// The error is a problem and a hint.
#[cfg(feature = "sentry")]
fn sender(context: &Context, dsn: &str, subject: &str) -> Result<Sender, (String, String)> {
    let dsn = dsn.trim().parse().map_err(|cause| {
        let hint = "a DSN looks like https://KEY@HOST/PROJECT".to_owned();
        (format!("it is no DSN ({cause})"), hint)
    })?;
    let destination = sentry::Destination::new(context, dsn, subject);
    Ok(Box::new(move |recording| destination.send(recording)))
}

#[cfg(not(feature = "sentry"))]
fn sender(_: &Context, _: &str, _: &str) -> Result<Sender, (String, String)> {
    let problem = "this build has no support for tracing".to_owned();
    Err((problem, crate::base::error::how_to_add_feature("sentry")))
}
