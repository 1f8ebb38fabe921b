//! What a model sent back, exactly, and what it cost.

use serde::{Deserialize, Serialize};

/// One attempt. Saved cases keep these, so a field may be added but never renamed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Reply {
    /// Untrusted, and incomplete when there is a `problem`.
    pub text: String,
    /// Why it was not used.
    pub problem: Option<String>,
    /// As the server counted them, if it said.
    pub prompt_tokens: Option<u64>,
    pub reply_tokens: Option<u64>,
    pub duration_ms: u64,
    /// The time spent reading the prompt, which only Ollama tells. A reused prompt shows here.
    pub prompt_ms: Option<u64>,
    /// The server sent thoughts apart from the text.
    #[serde(skip)]
    pub(super) has_thought: bool,
}

const OPENING: &str = "<think>";

impl Reply {
    pub(super) fn is_thoughtful(&self) -> bool {
        self.has_thought || self.text.trim_start().starts_with(OPENING)
    }

    /// The text after any reasoning, which some models write first though asked not to.
    pub(super) fn spoken(&self) -> &str {
        let text = self.text.trim_start();
        if OPENING.starts_with(text) {
            return "";
        }
        match text.strip_prefix(OPENING) {
            Some(rest) => rest
                .split_once("</think>")
                .map_or("", |(_, words)| words.trim_start()),
            None => text,
        }
    }
}
