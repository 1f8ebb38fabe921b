//! What is sent to a model. It can only be built from redacted text.

use serde_json::{Value, json};

use super::budget::estimate_tokens;
use super::control_tokens::defuse;
use super::schema::Schema;
use crate::base::redact::Redacted;

/// What a chat template adds round each message.
pub(super) const TOKENS_PER_TURN: usize = 5;

#[derive(Debug, Clone)]
pub struct Prompt {
    turns: Vec<(&'static str, Redacted)>,
    pub(super) reply_tokens: usize,
    pub(super) temperature: f64,
}

impl Prompt {
    /// Keep `system` the same from turn to turn: a server reuses only an unchanged beginning.
    pub fn new(system: impl Into<Redacted>) -> Self {
        Self {
            turns: vec![("system", system.into())],
            reply_tokens: 400,
            temperature: 0.0,
        }
    }

    #[must_use]
    pub fn user(mut self, text: impl Into<Redacted>) -> Self {
        self.turns.push(("user", text.into()));
        self
    }

    #[must_use]
    pub fn assistant(mut self, text: impl Into<Redacted>) -> Self {
        self.turns.push(("assistant", text.into()));
        self
    }

    /// The longest reply wanted. One that reaches it was cut off, and counts as unusable.
    #[must_use]
    pub fn reply_tokens(mut self, tokens: usize) -> Self {
        self.reply_tokens = tokens;
        self
    }

    #[must_use]
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.temperature = temperature;
        self
    }

    /// An estimate of the prompt's size.
    pub fn tokens(&self) -> usize {
        let cost = |(_, text): &(_, Redacted)| estimate_tokens(text) + TOKENS_PER_TURN;
        self.turns.iter().map(cost).sum()
    }

    /// A server enforces a schema without showing it to the model, and some ignore it.
    pub(super) fn describing(&self, schema: &Schema) -> Self {
        let mut prompt = self.clone();
        if let Some((_, last)) = prompt.turns.last_mut() {
            last.push("\n\nReply with only this JSON: ");
            last.push(schema.describe());
        }
        prompt
    }

    /// Both protocols spell messages alike.
    pub(super) fn messages(&self) -> Value {
        let message = |(role, text): &(_, Redacted)| json!({"role": role, "content": defuse(text)});
        self.turns.iter().map(message).collect()
    }
}
