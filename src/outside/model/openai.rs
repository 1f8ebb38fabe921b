//! `/chat/completions`, as OpenAI-compatible servers have it: the request, and its event stream.

use serde_json::{Value, json};

use super::prompt::Prompt;
use super::protocol::{ReplyEnd, error_in, least_thought};
use super::reply::Reply;
use super::schema::Schema;

pub const ROUTE: &str = "/chat/completions";

/// What a reply can do without, since the prompt describes the schema too.
const EXTRAS: [&str; 3] = ["response_format", "stream_options", "reasoning_effort"];

pub fn body(model: &str, prompt: &Prompt, schema: Option<&Schema>) -> Value {
    let mut body = json!({
        "model": model,
        "messages": prompt.messages(),
        "stream": true,
        "stream_options": {"include_usage": true},
        "max_tokens": prompt.reply_tokens,
        "temperature": prompt.temperature,
        // Thoughts count against `max_tokens`.
        "reasoning_effort": least_thought(model).unwrap_or("none"),
    });
    if let Some(schema) = schema {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": true, "schema": schema.to_json()},
        });
    }
    body
}

/// Drops what a server has refused, and says whether that is worth another request.
pub fn simplify(body: &mut Value, status: u16, refusal: &str) -> bool {
    let Some(fields) = body
        .as_object_mut()
        .filter(|_| matches!(status, 400 | 422 | 501))
    else {
        return false;
    };
    if refusal.contains("reasoning") && fields.remove("reasoning_effort").is_some() {
        return true;
    }
    let refusal: Value = serde_json::from_str(refusal).unwrap_or_default();
    match refusal["error"]["param"].as_str() {
        Some("max_tokens") => fields.remove("max_tokens").is_some_and(|limit| {
            fields.insert("max_completion_tokens".to_owned(), limit);
            true
        }),
        Some("temperature") => fields.remove("temperature").is_some(),
        Some("messages" | "model") => false,
        _ => {
            EXTRAS
                .iter()
                .filter_map(|extra| fields.remove(*extra))
                .count()
                > 0
        }
    }
}

/// A crash shows only in what is missing: a reason for finishing, or the closing `[DONE]`.
#[derive(Default)]
pub struct Events {
    finish_reason: Option<String>,
}

impl Events {
    /// Adds one line to the reply, sets how it ends if nothing follows, and says if it is over.
    pub fn read_line(&mut self, line: &str, reply: &mut Reply, ending: &mut ReplyEnd) -> bool {
        let data = line.strip_prefix("data:").map(str::trim);
        if data == Some("[DONE]") {
            *ending = match self.finish_reason.as_deref() {
                None => ReplyEnd::Crashed(String::new()),
                reason => ReplyEnd::from_reason(reason),
            };
            return true;
        }
        let Ok(chunk) = serde_json::from_str::<Value>(data.unwrap_or(line)) else {
            return false;
        };
        if let Some(words) = error_in(&chunk) {
            *ending = ReplyEnd::Crashed(words);
            return true;
        }
        if let Some(usage) = chunk.get("usage").filter(|usage| usage.is_object()) {
            reply.prompt_tokens = usage["prompt_tokens"].as_u64();
            reply.reply_tokens = usage["completion_tokens"].as_u64();
        }
        // The chunk that carries the usage has no choices.
        let Some(choice) = chunk["choices"].get(0) else {
            return false;
        };
        let message = choice.get("delta").unwrap_or(&choice["message"]);
        reply
            .text
            .push_str(message["content"].as_str().unwrap_or_default());
        let mut thoughts = ["reasoning", "reasoning_content"]
            .iter()
            .filter_map(|it| message[it].as_str());
        reply.has_thought |= thoughts.any(|thought| !thought.is_empty());
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        *ending = ReplyEnd::Crashed(String::new());
        // A server that cannot stream sends the whole reply as one object.
        data.is_none() && self.read_line("data: [DONE]", reply, ending)
    }
}
