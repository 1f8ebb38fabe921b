//! The real sentence that a struck quote is closest to, and how the two differ.

use std::collections::HashSet;

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::folded;
use crate::evidence::sentences::{Sentence, SentenceKind};
use crate::evidence::words::{is_unspaced, one_line, terms};

/// The diff is quadratic at worst, and nobody reads a longer one.
const MOST_WORDS: usize = 400;

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Nearest {
    /// An index into the sources.
    pub source: usize,
    pub text: String,
    /// The share of words in common, from 0 (pure invention, or a translation) to 1.
    pub similarity: f64,
    /// Joined with nothing between, `Same` and `Real` spell `text`.
    pub diff: Vec<WordChange>,
}

/// A run of words, with the space that follows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "in", content = "text", rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum WordChange {
    #[serde(rename = "both")]
    Same(String),
    /// Only in the quote as it was offered.
    #[serde(rename = "quote")]
    Offered(String),
    /// Only in the record.
    #[serde(rename = "record")]
    Real(String),
}

/// Among equals the first wins, so the claimed source should come first.
pub(super) fn among<'a>(
    quote: &str,
    record: impl Iterator<Item = (usize, &'a [Sentence])>,
) -> Option<Nearest> {
    let wanted: HashSet<String> = terms(quote).into_iter().collect();
    let mut best: Option<(f64, usize, &Sentence)> = None;
    for (source, sentences) in record {
        for sentence in sentences
            .iter()
            .filter(|sentence| sentence.kind == SentenceKind::Prose)
        {
            let held: HashSet<String> = terms(&sentence.text).into_iter().collect();
            let score = held.intersection(&wanted).count() as f64
                / (held.len() + wanted.len()).max(1) as f64;
            if best.is_none_or(|(most, ..)| score > most) {
                best = Some((score, source, sentence));
            }
        }
    }
    best.map(|(_, source, sentence)| Nearest::new(quote, source, sentence.text.clone()))
}

impl Nearest {
    pub(super) fn new(quote: &str, source: usize, text: String) -> Self {
        let quote = one_line(quote);
        let (offered, real) = (words(&quote), words(&text));
        let keys = |words: &[&str]| -> Vec<String> {
            words.iter().map(|word| folded::key(word)).collect()
        };
        let mut diff = Vec::new();
        let mut same = 0;
        for step in capture_diff_slices(Algorithm::Myers, &keys(&offered), &keys(&real)) {
            let (tag, old, new) = step.as_tag_tuple();
            if tag == DiffTag::Equal {
                same += new.len();
                diff.push(WordChange::Same(real[new].concat()));
                continue;
            }
            diff.extend((!old.is_empty()).then(|| WordChange::Offered(offered[old].concat())));
            diff.extend((!new.is_empty()).then(|| WordChange::Real(real[new].concat())));
        }
        let similarity = 2.0 * same as f64 / (offered.len() + real.len()).max(1) as f64;
        Self {
            source,
            text,
            similarity,
            diff,
        }
    }
}

fn words(text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = text
        .split_inclusive(|c| c == ' ' || is_unspaced(c))
        .take(MOST_WORDS)
        .collect();
    let rest = &text[words.iter().map(|word| word.len()).sum()..];
    words.extend((!rest.is_empty()).then_some(rest));
    words
}
