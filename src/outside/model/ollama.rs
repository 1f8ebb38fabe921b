//! Ollama's `/api/chat`: the request, and its stream of JSON lines.

use serde_json::{Value, json};

use super::prompt::Prompt;
use super::protocol::{ReplyEnd, error_in, least_thought};
use super::reply::Reply;
use super::schema::Schema;

pub const ROUTE: &str = "/api/chat";

pub fn body(model: &str, context_tokens: usize, prompt: &Prompt, schema: Option<&Schema>) -> Value {
    let mut body = json!({
        "model": model,
        "messages": prompt.messages(),
        "stream": true,
        "think": least_thought(model).map_or(json!(false), Value::from),
        // Otherwise an overflow silently drops the start of the prompt.
        "truncate": false,
        "shift": false,
        "options": {
            // Always the same, since a change reloads the model.
            "num_ctx": context_tokens,
            "num_predict": prompt.reply_tokens,
            "temperature": prompt.temperature,
        },
    });
    if let Some(schema) = schema {
        body["format"] = schema.to_json();
    }
    body
}

/// Drops what a server has refused, and says whether that is worth another request.
pub fn simplify(body: &mut Value, status: u16) -> bool {
    status == 501
        && body
            .as_object_mut()
            .and_then(|fields| fields.remove("format"))
            .is_some()
}

/// Adds one line to the reply, sets how it ends if nothing follows, and says if it is over.
pub fn read_line(line: &str, reply: &mut Reply, ending: &mut ReplyEnd) -> bool {
    let Ok(chunk) = serde_json::from_str::<Value>(line) else {
        return false;
    };
    if let Some(words) = error_in(&chunk) {
        *ending = ReplyEnd::Crashed(words);
        return true;
    }
    let Some(done) = chunk["done"].as_bool() else {
        return false;
    };
    reply
        .text
        .push_str(chunk["message"]["content"].as_str().unwrap_or_default());
    reply.has_thought |= chunk["message"]["thinking"]
        .as_str()
        .is_some_and(|it| !it.is_empty());
    reply.prompt_tokens = chunk["prompt_eval_count"].as_u64();
    reply.reply_tokens = chunk["eval_count"].as_u64();
    reply.prompt_ms = chunk["prompt_eval_duration"]
        .as_u64()
        .map(|nanoseconds| nanoseconds / 1_000_000);
    *ending = ReplyEnd::from_reason(chunk["done_reason"].as_str().filter(|_| done));
    done
}
