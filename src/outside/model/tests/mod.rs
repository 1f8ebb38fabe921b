//! The client against a scripted server, and against a real Ollama.

mod answers;
mod choosing;
mod dialects;
mod failures;
mod real;

use std::sync::Arc;

use serde_json::Value;

use super::client::Attempt;
use super::*;
use crate::testing::{Heard, Sandbox, Script, ScriptedServer};

const GOOD: &str = r#"{"silent": false, "ids": ["S1"]}"#;

type Connect = fn(&ScriptedServer, &Sandbox) -> Sandbox;
const OLLAMA: Connect = ScriptedServer::as_ollama;
const OPENAI: Connect = ScriptedServer::as_openai;

struct Session {
    model: Model,
    context: Context,
    heard: Arc<Heard>,
    _sandbox: Sandbox,
}

impl Session {
    fn new(sandbox: Sandbox) -> Self {
        let (context, heard) = sandbox.context(sandbox.root());
        let model = choose(&context, &ModelChoice::Auto).unwrap();
        Self {
            model: model.unwrap_or_else(|| panic!("no model: {}", heard.text())),
            context,
            heard,
            _sandbox: sandbox,
        }
    }

    fn with(server: &ScriptedServer, connect: Connect) -> Self {
        Self::new(connect(server, &Sandbox::new()))
    }

    fn ask(&self) -> Attempt<Value> {
        self.model.ask(&self.context, &prompt(), &schema()).unwrap()
    }

    /// The answer, and the text that was handed on while it came.
    fn stream(&self, prompt: &Prompt) -> (Attempt<String>, String) {
        let mut shown = String::new();
        let answer = self
            .model
            .stream(&self.context, prompt, |piece| shown.push_str(piece));
        (answer.unwrap(), shown)
    }

    #[track_caller]
    fn assert_heard(&self, words: &str) {
        let heard = self.heard.text();
        assert!(heard.contains(words), "no {words:?} in:\n{heard}");
    }
}

fn prompt() -> Prompt {
    Prompt::new("Pick sources.").user("Why?").reply_tokens(50)
}

fn schema() -> Schema {
    let ids = Schema::list(Schema::one_of(["S1", "S2"]), 2);
    Schema::object([("silent", Schema::boolean()), ("ids", ids)])
}

fn good() -> Option<Value> {
    serde_json::from_str(GOOD).ok()
}

/// Plays `first` once, then answers well.
fn at_first(first: Script) -> ScriptedServer {
    ScriptedServer::start(move |request| match request.number {
        0 => first.clone(),
        _ => Script::say(GOOD),
    })
}
