//! Asks a model, reads its reply, and decides whether to use it, ask once more, or give up.

use std::sync::{Arc, Once};
use std::time::Instant;

use serde::de::DeserializeOwned;

use super::budget::Budget;
use super::choice::Speaker;
use super::control_tokens::restore;
use super::http::{self, Response, Timeouts};
use super::prompt::Prompt;
use super::protocol::{self, ReplyEnd, SEE_THE_LOG};
use super::reply::Reply;
use super::schema::Schema;
use super::server::{Api, ModelServer};
use super::{failure, fall_back, ollama, openai};
use crate::base::context::Context;
use crate::base::error::{Error, Result};

/// Far more than any limit on tokens allows, so only a server that ignores the limit meets it.
const LONGEST_REPLY: usize = 64 * 1024;
const RETRY_WARMER_BY: f64 = 0.3;
/// What a model that cannot be stopped from thinking gets, if the context has room.
const THINKING_TOKENS: usize = 4096;
/// Room for the description of a schema and the opening of the reply.
const RESERVED_TOKENS: usize = 128;

/// Where a model runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Locality {
    Here,
    Elsewhere(String),
    /// The server is on this machine, but does not say whether it forwards.
    Unknown,
}

#[derive(Clone)]
pub struct Model {
    server: ModelServer,
    name: String,
    place: Locality,
    context_tokens: usize,
    departure_notice: Arc<Once>,
}

#[derive(Debug, Clone)]
pub struct Attempt<T> {
    /// `None` when the model failed. The user has been warned: give the built-in answer.
    pub value: Option<T>,
    /// Every attempt, in order.
    pub replies: Vec<Reply>,
}

enum Failure {
    /// The model's own fault, which a second try may not repeat. It completes "its reply …".
    Unusable(String),
    /// It thought until its tokens ran out, which more tokens may cure.
    LostInThought,
    Final(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

/// Only the name, since the server holds the key.
impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl Model {
    pub(super) fn new(
        server: ModelServer,
        name: &str,
        place: Locality,
        context_tokens: usize,
    ) -> Self {
        Self {
            server,
            name: name.to_owned(),
            place,
            context_tokens,
            departure_notice: Arc::new(Once::new()),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn speaker(&self) -> Speaker {
        Speaker::Model {
            model: self.name.clone(),
            local: self.place == Locality::Here,
        }
    }

    /// What the context leaves for a prompt, beside a reply of this length.
    pub fn budget(&self, reply_tokens: usize) -> Budget {
        Budget::new(
            self.context_tokens
                .saturating_sub(reply_tokens + RESERVED_TOKENS),
        )
    }

    /// Asks for JSON of the given shape. The only error is an interruption.
    pub fn ask<T: DeserializeOwned>(
        &self,
        context: &Context,
        prompt: &Prompt,
        schema: &Schema,
    ) -> Result<Attempt<T>> {
        self.with_retry(context, &prompt.describing(schema), |prompt, reply| {
            let progress = |reply: &Reply| {
                let (name, written) = (&self.name, reply.text.len());
                context
                    .notices
                    .progress(&format!("{name} is writing ({written} characters)"));
            };
            self.attempt(context, prompt, Some(schema), reply, progress)?;
            let value = schema
                .read(&restore(reply.spoken()))
                .map_err(Failure::Unusable)?;
            serde_json::from_value(value)
                .map_err(|cause| Failure::Unusable(format!("did not fit: {cause}")))
        })
    }

    /// Hands on the reply as it comes. What was handed on cannot be taken back, so there is a
    /// second try only if the first said nothing. The only error is an interruption.
    pub fn stream(
        &self,
        context: &Context,
        prompt: &Prompt,
        mut on_text: impl FnMut(&str),
    ) -> Result<Attempt<String>> {
        self.with_retry(context, prompt, |prompt, reply| {
            let mut shown = 0;
            let outcome = self.attempt(context, prompt, None, reply, |reply| {
                let spoken = reply.spoken();
                if let Some(piece) = spoken.get(shown..).filter(|piece| !piece.is_empty()) {
                    shown = spoken.len();
                    on_text(&restore(piece));
                }
            });
            match outcome {
                Err(Failure::Unusable(problem)) if shown > 0 => Err(self.babbled(&problem).into()),
                Err(Failure::LostInThought) if shown > 0 => Err(self.lost_in_thought().into()),
                outcome => outcome.map(|()| restore(reply.spoken())),
            }
        })
    }

    fn with_retry<T>(
        &self,
        context: &Context,
        prompt: &Prompt,
        mut attempt: impl FnMut(&Prompt, &mut Reply) -> Result<T, Failure>,
    ) -> Result<Attempt<T>> {
        let mut prompt = prompt.clone();
        let mut replies = Vec::new();
        let outcome = loop {
            let is_first = replies.is_empty();
            let (started, mut reply) = (Instant::now(), Reply::default());
            let outcome = attempt(&prompt, &mut reply);
            reply.duration_ms = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
            reply.problem = outcome.as_ref().err().map(|failure| match failure {
                Failure::Unusable(problem) => format!("the reply {problem}"),
                Failure::LostInThought => "the reply was spent on thinking".to_owned(),
                Failure::Final(error) => error.to_string(),
            });
            replies.push(reply);
            match outcome {
                Ok(value) => break Ok(value),
                Err(Failure::Unusable(_)) if is_first => prompt.temperature += RETRY_WARMER_BY,
                Err(Failure::LostInThought) if is_first => {
                    let room = self.context_tokens.saturating_sub(prompt.tokens());
                    prompt.reply_tokens = room.min(prompt.reply_tokens + THINKING_TOKENS);
                }
                Err(Failure::LostInThought) => break Err(self.lost_in_thought()),
                Err(Failure::Unusable(problem)) => break Err(self.babbled(&problem)),
                Err(Failure::Final(error)) => break Err(error),
            }
        };
        if let Err(error) = &outcome {
            fall_back(context, error)?;
        }
        Ok(Attempt {
            value: outcome.ok(),
            replies,
        })
    }

    fn babbled(&self, problem: &str) -> Error {
        let name = &self.name;
        failure(format!(
            "the model '{name}' gave no usable answer: its reply {problem}"
        ))
        .hint("try a larger model with --model NAME, or pass --no-model")
    }

    fn lost_in_thought(&self) -> Error {
        failure(format!(
            "the model '{}' spent its whole reply on thinking",
            self.name
        ))
        .hint(
            "raise SEANCE_CTX to give it room, use a model that does not think, or pass --no-model",
        )
    }

    fn attempt(
        &self,
        context: &Context,
        prompt: &Prompt,
        schema: Option<&Schema>,
        reply: &mut Reply,
        mut on_growth: impl FnMut(&Reply),
    ) -> Result<(), Failure> {
        let mut response = self.send(context, prompt, schema)?;
        let mut events = openai::Events::default();
        let mut ending = ReplyEnd::Foreign;
        let mut is_over = false;
        let mut unread = String::new();
        while !is_over {
            // A server that does not stream may spread one object over many lines.
            let line = match response.next_line()? {
                Some(line) => line,
                None if ending == ReplyEnd::Foreign && !unread.is_empty() => {
                    is_over = true;
                    unread.clone()
                }
                None => break,
            };
            let length = reply.text.len();
            is_over |= match self.server.api {
                Api::Ollama => ollama::read_line(&line, reply, &mut ending),
                Api::OpenAi => events.read_line(&line, reply, &mut ending),
            };
            if ending == ReplyEnd::Foreign {
                unread.push_str(&line);
            }
            if reply.text.len() > LONGEST_REPLY {
                reply
                    .text
                    .truncate(reply.text.floor_char_boundary(LONGEST_REPLY));
                return Err(self
                    .babbled(&format!("ran past {} KiB", LONGEST_REPLY / 1024))
                    .into());
            }
            if reply.text.len() > length {
                on_growth(reply);
            }
        }
        let unusable = |problem: &str| Err(Failure::Unusable(problem.to_owned()));
        match ending {
            ReplyEnd::Finished if reply.spoken().is_empty() => unusable("was empty"),
            ReplyEnd::Finished => Ok(()),
            ReplyEnd::CutOff if reply.is_thoughtful() => Err(Failure::LostInThought),
            ReplyEnd::CutOff => unusable("ran on until it was cut off"),
            ReplyEnd::Abandoned => unusable("stopped short"),
            ReplyEnd::Foreign => Err(protocol::foreign(&self.server).into()),
            ReplyEnd::Crashed(words) => {
                let (name, why) = (&self.name, protocol::explanation(&self.server, &words));
                let error = failure(format!("the model '{name}' crashed while answering{why}"));
                Err(error.hint(SEE_THE_LOG).into())
            }
        }
    }

    fn send(
        &self,
        context: &Context,
        prompt: &Prompt,
        schema: Option<&Schema>,
    ) -> Result<Response> {
        let (server, name, tokens) = (&self.server, &self.name, prompt.tokens());
        // Only Ollama's own interface can be told to refuse an overflow rather than hide it.
        let (needed, room) = (tokens + prompt.reply_tokens, self.context_tokens);
        if needed > room {
            return Err(failure(format!(
                "the question needs about {needed} tokens, and '{name}' has room for {room}"
            ))
            .hint("raise SEANCE_CTX, or use a model with a longer context"));
        }
        self.departure_notice
            .call_once(|| self.announce_departure(context));
        context
            .notices
            .progress(&format!("{name} is reading about {tokens} tokens"));

        let (route, mut body) = match server.api {
            Api::Ollama => (ollama::ROUTE, ollama::body(name, room, prompt, schema)),
            Api::OpenAi => (openai::ROUTE, openai::body(name, prompt, schema)),
        };
        loop {
            let response = http::request(context, server, route, Some(&body), Timeouts::GENERATE)?;
            let status = response.status;
            if status == 200 {
                return Ok(response);
            }
            // The status is the news; its explanation may be missing or broken off.
            let refusal = response
                .text()
                .or_else(|_| context.cancel.check().map(|()| String::new()))?;
            let is_simpler = match server.api {
                Api::Ollama => ollama::simplify(&mut body, status),
                Api::OpenAi => openai::simplify(&mut body, status, &refusal),
            };
            if !is_simpler {
                return Err(protocol::refusal(server, name, status, &refusal));
            }
        }
    }

    fn announce_departure(&self, context: &Context) {
        let (server, name) = (&self.server, &self.name);
        context.notices.warning(&match &self.place {
            Locality::Here => return,
            Locality::Elsewhere(host) => {
                format!("evidence will leave this machine: '{name}' runs at {host}")
            }
            Locality::Unknown => format!(
                "evidence may leave this machine: '{server}' does not say where '{name}' runs"
            ),
        });
        context
            .notices
            .hint("secrets are hidden first; --no-model sends nothing");
    }
}
