//! One HTTP request whose answer is read line by line, within limits, and can be stopped at once.
//!
//! A thread does the blocking work, since a model sends no header until it has read the prompt.
//! Dropping the [`Response`] closes the connection, which is what stops a server generating.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use ureq::{Agent, Timeout};

use super::failure;
use super::server::ModelServer;
use crate::base::context::{Cancel, Context};
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::outside::http;

const CANCEL_POLL: Duration = Duration::from_millis(20);
/// All of an answer, framing included. A provider's list of models runs to a megabyte or two.
const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    connect: Duration,
    each_stage: Duration,
}

impl Timeouts {
    /// For a server that may well not be there. Windows takes seconds to refuse a connection.
    pub const GLANCE: Self = Self::new(200, 3);
    pub const LOOK_UP: Self = Self::new(5000, 20);
    /// A processor reads a long prompt at a few tokens a second.
    pub const GENERATE: Self = Self::new(5000, 1800);

    const fn new(connect_ms: u64, stage_seconds: u64) -> Self {
        Self {
            connect: Duration::from_millis(connect_ms),
            each_stage: Duration::from_secs(stage_seconds),
        }
    }
}

enum Event {
    Status(u16),
    Line(String),
    Failed(Error),
}

pub struct Response {
    pub status: u16,
    events: Receiver<Event>,
    cancel: Cancel,
    agent: Agent,
}

/// Posts `body`, or without one gets. A status of any kind is a response.
pub fn request(
    context: &Context,
    server: &ModelServer,
    route: &str,
    body: Option<&Value>,
    timeouts: Timeouts,
) -> Result<Response> {
    context.cancel.check()?;
    let (sender, events) = sync_channel(64);
    let mut response = Response {
        status: 0,
        events,
        cancel: context.cancel.clone(),
        agent: http::agent(
            &context.env,
            &server.base,
            timeouts.connect,
            timeouts.each_stage,
        )?,
    };
    let (agent, base, server) = (response.agent.clone(), server.base.clone(), server.clone());
    let (url, body) = (server.url(route), body.map(Value::to_string));
    let work = move || {
        if let Err(cause) = exchange(&agent, &server, &url, body, &sender) {
            // Nobody listens once the response is dropped.
            sender.send(Event::Failed(cause)).ok();
        }
    };
    thread::Builder::new()
        .spawn(work)
        .map_err(|cause| failure(format!("cannot start a thread: {}", describe_io(&cause))))?;
    let proxy = http::proxy_for(&context.env, &base)?.map(|(name, _)| name);
    let blame_proxy = |error: Error| match proxy.filter(|_| error.kind == ErrorKind::Model) {
        Some(name) => error.hint(format!(
            "the request went by the proxy in {name}; NO_PROXY lists exceptions"
        )),
        None => error,
    };
    match response.next_event().map_err(blame_proxy)? {
        Some(Event::Status(status)) => response.status = status,
        _ => {
            return Err(failure(
                "the request to the model server ended without an answer",
            ));
        }
    }
    Ok(response)
}

impl Response {
    pub fn next_line(&mut self) -> Result<Option<String>> {
        match self.next_event()? {
            Some(Event::Line(line)) => Ok(Some(line)),
            _ => Ok(None),
        }
    }

    pub fn text(mut self) -> Result<String> {
        std::iter::from_fn(|| self.next_line().transpose()).collect()
    }

    fn next_event(&mut self) -> Result<Option<Event>> {
        loop {
            self.cancel.check()?;
            match self.events.recv_timeout(CANCEL_POLL) {
                Ok(Event::Failed(error)) => return Err(error),
                Ok(event) => return Ok(Some(event)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

impl Drop for Response {
    fn drop(&mut self) {
        self.agent.clone().shutdown();
    }
}

fn exchange(
    agent: &Agent,
    server: &ModelServer,
    url: &str,
    body: Option<String>,
    events: &SyncSender<Event>,
) -> Result<()> {
    let mut request = ureq::http::Request::builder().uri(url);
    if let Some(key) = &server.api_key {
        request = request.header("Authorization", format!("Bearer {key}"));
    }
    let sent = match body {
        Some(body) => {
            let request = request
                .method("POST")
                .header("Content-Type", "application/json");
            request.body(body).map(|request| agent.run(request))
        }
        None => request.body(()).map(|request| agent.run(request)),
    };
    let response = sent
        .map_err(|_| {
            failure(
                "SEANCE_LLM_API_KEY or the server's address holds a character that cannot be sent",
            )
            .hint("look for a line break in it")
        })?
        .map_err(|cause| server.unreachable(&describe(cause)))?;

    let mut event = Event::Status(response.status().as_u16());
    let mut reader = BufReader::new(response.into_body().into_reader().take(MOST_BYTES));
    while events.send(event).is_ok() {
        let mut line = Vec::new();
        let length = reader.read_until(b'\n', &mut line).map_err(|cause| {
            let cause = describe(cause.into());
            failure(format!("the answer from '{server}' broke off: {cause}"))
                .hint(super::protocol::SEE_THE_LOG)
        })?;
        if reader.get_ref().limit() == 0 {
            let most = MOST_BYTES >> 20;
            return Err(
                failure(format!("'{server}' sent more than {most} MiB")).hint(format!(
                    "check that {} names a model server",
                    server.setting
                )),
            );
        }
        if length == 0 {
            break;
        }
        event = Event::Line(String::from_utf8_lossy(&line).into_owned());
    }
    Ok(())
}

fn describe(cause: ureq::Error) -> String {
    match cause {
        ureq::Error::Io(cause) => describe_io(&cause).to_lowercase(),
        ureq::Error::Timeout(Timeout::Connect) => "no connection in time".to_owned(),
        ureq::Error::Timeout(_) => "no answer in time".to_owned(),
        // The message of this one repeats the address, which may hold a password.
        ureq::Error::BadUri(_) => "bad address".to_owned(),
        other => other.to_string(),
    }
}
