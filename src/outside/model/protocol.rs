//! What the two protocols have in common: how a reply ends, and how a server refuses.

use serde_json::Value;

use super::failure;
use super::server::{Api, ModelServer};
use crate::base::error::Error;
use crate::base::redact::{MARKER, redact};

pub const SEE_THE_LOG: &str =
    "the server's log says why; if it ran out of memory, use a smaller model or lower SEANCE_CTX";
const LONGEST_EXPLANATION: usize = 240;

/// Status 200 only means that the model began.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReplyEnd {
    Finished,
    /// It reached the limit on tokens.
    CutOff,
    /// The server ended it early without an error, as Ollama does when a model repeats itself.
    Abandoned,
    /// The server failed, in these words if in any.
    Crashed(String),
    /// What came is not this protocol at all.
    Foreign,
}

impl ReplyEnd {
    pub fn from_reason(reason: Option<&str>) -> Self {
        match reason.unwrap_or_default().to_ascii_lowercase().as_str() {
            "stop" | "stop_sequence" | "eos" | "eos_token" | "end_turn" | "complete" => {
                Self::Finished
            }
            "length" | "max_tokens" | "model_length" => Self::CutOff,
            _ => Self::Abandoned,
        }
    }
}

/// gpt-oss cannot be told not to think, only how much.
pub fn least_thought(model: &str) -> Option<&'static str> {
    model
        .to_ascii_lowercase()
        .contains("gpt-oss")
        .then_some("low")
}

/// The words of an `error` field: a string from Ollama, an object from the others.
pub fn error_in(message: &Value) -> Option<String> {
    let error = message.get("error").filter(|error| !error.is_null())?;
    let words = error.as_str().or_else(|| error["message"].as_str());
    Some(words.map_or_else(|| error.to_string(), str::to_owned))
}

/// A server's own words, fit to follow a message of ours. They may echo the key.
pub fn explanation(server: &ModelServer, body: &str) -> String {
    let json = serde_json::from_str(body).ok();
    let mut words = json
        .as_ref()
        .and_then(error_in)
        .unwrap_or_else(|| body.to_owned());
    if let Some(key) = server.api_key.as_ref().filter(|key| key.len() >= 4) {
        words = words.replace(key, MARKER);
    }
    let words = redact(&words).head(LONGEST_EXPLANATION);
    match words.split_whitespace().collect::<Vec<_>>().join(" ") {
        words if words.is_empty() || words.starts_with('<') => String::new(),
        words => format!(" ({words})"),
    }
}

/// Explains a status other than 200. Servers reword their errors, so only the status and codes decide.
pub fn refusal(server: &ModelServer, model: &str, status: u16, body: &str) -> Error {
    let (why, setting) = (explanation(server, body), server.setting);
    let refused = || {
        failure(format!(
            "'{server}' answered {status} for the model '{model}'{why}"
        ))
    };
    let error = serde_json::from_str::<Value>(body).unwrap_or_default()["error"].take();
    let has_no_quota = ["code", "type"]
        .iter()
        .any(|it| error[it] == "insufficient_quota");
    match (status, server.api) {
        _ if has_no_quota || status == 402 => {
            refused().hint("the account has no quota left, which waiting does not cure: add credit, or pass --no-model")
        }
        (401 | 403, Api::Ollama) if server.is_ollamas_cloud() => refused().hint("set OLLAMA_API_KEY to a key that it accepts"),
        (404, Api::Ollama) => {
            not_installed(server, model).hint("'git seance doctor' lists the installed models")
        }
        (404, Api::OpenAi) => refused().hint(format!(
            "check the model's name and {setting}, which usually ends in /v1"
        )),
        (401 | 403, Api::Ollama) => {
            refused().hint("a cloud model needs 'ollama signin'; or use a local model")
        }
        (401 | 403, Api::OpenAi) => {
            refused().hint("set SEANCE_LLM_API_KEY to a key that it accepts")
        }
        (400 | 413, _) => {
            refused().hint("if the prompt is too long, set SEANCE_CTX to the model's context size")
        }
        (429 | 503, _) => refused().hint("it is busy: try again in a moment"),
        (300..400, _) => refused().hint(format!(
            "redirects are not followed: put the final address in {setting}"
        )),
        _ => refused().hint(SEE_THE_LOG),
    }
}

pub fn foreign(server: &ModelServer) -> Error {
    let error = failure(format!("'{server}' does not answer as a model server does"));
    error.hint(match server.api {
        Api::Ollama => format!(
            "check {}; an OpenAI-compatible server goes in SEANCE_LLM_BASE_URL",
            server.setting
        ),
        Api::OpenAi => format!("check {}, which usually ends in /v1", server.setting),
    })
}

pub fn not_installed(server: &ModelServer, model: &str) -> Error {
    failure(format!(
        "the model '{model}' is not installed at '{server}'"
    ))
    .hint(format!("run 'ollama pull {}'", shell_words::quote(model)))
}
