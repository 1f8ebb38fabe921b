//! The evidence that a model is shown, cut to fit its context.

use serde::{Deserialize, Serialize};

use super::difference::Difference;
use crate::base::redact::{Redacted, redact};
use crate::evidence::sentences::Form;
use crate::jobs::time_of_death::cause::{Hunk, HunkLine};
use crate::outside::model::estimate_tokens;

const MOST_HUNKS: usize = 6;
/// Of an output, before the first difference.
const LEADING_LINES: usize = 2;

/// Exactly as the model saw it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Exhibit {
    /// H for a hunk, M for the message, F for the failing output, P for the passing one.
    pub id: String,
    pub title: String,
    pub text: String,
}

impl Exhibit {
    pub(crate) fn form(&self) -> Form {
        if self.id.starts_with('M') {
            Form::Message
        } else {
            Form::Code
        }
    }

    pub(crate) fn labelled(&self) -> Redacted {
        redact(&format!("[{}] {}:\n{}", self.id, self.title, self.text))
    }
}

/// Already redacted.
pub struct Material<'a> {
    pub hunks: &'a [Hunk],
    pub message: &'a str,
    pub passing: &'a str,
    pub failing: &'a str,
    /// The line that best says what went wrong.
    pub headline: Option<&'a str>,
    pub difference: Option<&'a Difference>,
}

/// Each kind has its share of `tokens`, and leaves what it does not use to the next.
pub fn gather(material: &Material, mut tokens: usize) -> Vec<Exhibit> {
    let mut exhibits = Vec::new();
    let mut add = |id: String, title: String, text: &str, share: usize| {
        let room = (tokens / share).saturating_sub(estimate_tokens(&title) + 10);
        let text = within(text.trim_end(), room);
        if !text.is_empty() {
            tokens = tokens.saturating_sub(estimate_tokens(&title) + estimate_tokens(text) + 10);
            exhibits.push(Exhibit {
                id,
                title,
                text: text.to_owned(),
            });
        }
    };
    let hunks = &material.hunks[..material.hunks.len().min(MOST_HUNKS)];
    for (at, hunk) in hunks.iter().enumerate() {
        let kind = if hunk.fatal { "fatal hunk" } else { "hunk" };
        let lines = hunk
            .remark()
            .into_iter()
            .chain(hunk.lines.iter().map(HunkLine::marked));
        let text = Vec::from_iter(lines).join("\n");
        add(
            format!("H{}", at + 1),
            format!("{kind} in {}", hunk.place()),
            &text,
            hunks.len() - at + 1,
        );
    }
    add(
        "M1".to_owned(),
        "commit message".to_owned(),
        material.message,
        3,
    );
    let differs_at = material
        .difference
        .map_or(0, |difference| difference.line - 1);
    let mut failing_lines = material.failing.lines();
    let fails_at = material.headline.and_then(|headline| {
        failing_lines.position(|line| {
            line.contains(headline) || (line.ends_with(':') && headline.starts_with(line.trim()))
        })
    });
    let failing = from_line(material.failing, fails_at.unwrap_or(differs_at));
    add("F1".to_owned(), "failing output".to_owned(), failing, 2);
    add(
        "P1".to_owned(),
        "passing output".to_owned(),
        from_line(material.passing, differs_at),
        2,
    );
    exhibits
}

fn from_line(output: &str, line: usize) -> &str {
    let skipped = output
        .split_inclusive('\n')
        .take(line.saturating_sub(LEADING_LINES));
    match &output[skipped.map(str::len).sum()..] {
        _ if output.trim().is_empty() => "(nothing)",
        rest => rest,
    }
}

/// As much of the start as fits, in whole lines if it can be.
fn within(mut text: &str, tokens: usize) -> &str {
    while estimate_tokens(text) > tokens {
        let shorter = &text[..text.floor_char_boundary((text.len() * 7 / 8).min(tokens * 8))];
        text = shorter
            .rsplit_once('\n')
            .map_or(shorter, |(lines, _)| lines);
    }
    text
}
