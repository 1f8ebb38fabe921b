//! Redaction for one report, in which a secret that appears twice is still one secret.

use std::collections::HashSet;

use crate::base::redact::{redact, secret_spans};

#[derive(Debug, Default)]
pub struct Secrets(HashSet<String>);

impl Secrets {
    pub fn hide(&mut self, text: &str) -> String {
        let spans = secret_spans(text);
        if spans.is_empty() {
            return text.to_owned();
        }
        self.0
            .extend(spans.into_iter().map(|span| text[span].to_owned()));
        redact(text).into_string()
    }

    pub fn hide_in<'a>(&mut self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            *text = self.hide(text);
        }
    }

    /// Counts the secrets that touch part of a text, which the caller shows redacted.
    pub fn note(&mut self, text: &str, is_shown: impl Fn(usize) -> bool) {
        let (mut line, mut counted) = (0, 0);
        for span in secret_spans(text) {
            line += text[counted..span.start].matches('\n').count();
            counted = span.start;
            if (line..=line + text[span.clone()].matches('\n').count()).any(&is_shown) {
                self.0.insert(text[span].to_owned());
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}
