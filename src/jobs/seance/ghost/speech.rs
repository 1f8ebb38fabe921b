//! Sentences with the evidence that they cite, and the account that every answer gives of itself.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Memory;
use crate::evidence::verify::citations::{self, Checked, Checker};
use crate::evidence::words::shortened;
use crate::outside::model::Speaker;

pub(super) const LONGEST_QUOTE: usize = 320;

/// The ids that have been cited.
pub(super) type CitedIds = BTreeSet<String>;

/// What stands behind a piece of the ghost's prose.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Attribution {
    pub sentences: usize,
    pub sound_sentences: usize,
    /// Every receipt that was cited, in that order.
    pub evidence: Vec<Memory>,
    pub speaker: Speaker,
    pub secrets_hidden: usize,
}

/// The evidence that a speaker has seen, and so may cite, each with the words that it saw.
#[derive(Debug, Clone, Default)]
pub(super) struct ShownEvidence(BTreeMap<String, (Memory, String)>);

impl ShownEvidence {
    pub fn add(&mut self, evidence: &Memory, words: &str) {
        let entry = self.0.entry(evidence.id.clone());
        let (kept, seen) = entry.or_insert_with(|| (evidence.clone(), evidence.title.to_string()));
        for change in &evidence.changes {
            if !kept.changes.contains(change) {
                kept.changes.push(change.clone());
            }
        }
        for words in evidence.changes.iter().map(|it| it.as_str()).chain([words]) {
            if !seen.contains(&format!("\n\n{words}")) {
                seen.extend(["\n\n", words]);
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        for (evidence, words) in other.0.values() {
            words
                .split("\n\n")
                .skip(1)
                .for_each(|words| self.add(evidence, words));
        }
    }

    pub fn words(&self, id: &str) -> Option<&str> {
        let mentions = |(_, words): &&(Memory, String)| citations::mentions_hash(words, id);
        let seen = self.0.get(id).or_else(|| self.0.values().find(mentions));
        seen.map(|(_, words)| words.as_str())
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn check(&self, text: &str) -> Checked {
        citations::check(text.trim(), |id| self.words(id))
    }

    /// The built-in engine's sentences go through the same check as a model's.
    pub fn check_speech(&mut self, speech: &Speech, separator: &str) -> Checked {
        for evidence in speech.sources() {
            self.add(evidence, &evidence.text);
            // Among its markers and the code around it, a comment does not read as sentences.
            for comment in &evidence.reading.comments {
                self.add(evidence, &comment.join(" "));
            }
        }
        let mut checker = Checker::new(|id| self.words(id));
        for (index, (sentence, sources)) in speech.0.iter().enumerate() {
            let ids: Vec<String> = sources.iter().map(|evidence| evidence.id.clone()).collect();
            let end = if index + 1 < speech.0.len() {
                separator
            } else {
                ""
            };
            checker.push_sentence(&format!("{sentence}{end}"), &ids);
        }
        checker.finish().1
    }

    pub fn attribution<'a>(
        &self,
        said: impl IntoIterator<Item = &'a Checked>,
        speaker: Speaker,
    ) -> Attribution {
        let said = Vec::from_iter(said);
        let mut cited = BTreeSet::new();
        let citations = said.iter().flat_map(|checked| checked.citations());
        let once_each = citations.filter(|citation| cited.insert(&citation.id));
        let receipts = once_each.filter_map(|citation| self.0.get(&citation.id));
        Attribution {
            sentences: said.iter().map(|checked| checked.sentences).sum(),
            sound_sentences: said.iter().map(|checked| checked.sound_sentences).sum(),
            evidence: receipts.map(|(evidence, _)| evidence.clone()).collect(),
            speaker,
            secrets_hidden: self.0.values().map(|(it, _)| it.secrets_hidden()).sum(),
        }
    }
}

/// What the built-in engine has to say.
#[derive(Debug, Clone, Default)]
pub struct Speech(Vec<(String, Option<Memory>)>);

impl Speech {
    pub fn of(sentence: impl Into<String>, source: &Memory) -> Self {
        Self(vec![(sentence.into(), Some(source.clone()))])
    }

    pub fn say(&mut self, sentence: impl Into<String>, source: &Memory) {
        self.append(Self::of(sentence, source));
    }

    /// For words that claim nothing about the repository.
    pub fn remark(&mut self, sentence: String) {
        self.0
            .extend((!sentence.is_empty()).then_some((sentence, None)));
    }

    pub fn remarking(sentence: String) -> Self {
        let mut speech = Self::default();
        speech.remark(sentence);
        speech
    }

    pub fn opening_remarks(&self) -> usize {
        self.0
            .iter()
            .take_while(|(_, source)| source.is_none())
            .count()
    }

    pub fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    #[must_use]
    pub fn first(mut self, sentences: usize) -> Self {
        self.0.truncate(sentences);
        self
    }

    #[must_use]
    pub fn after_first(self) -> Self {
        Self(self.0.into_iter().skip(1).collect())
    }

    /// Without the sentences that add nothing to these ids.
    #[must_use]
    pub fn without(mut self, ids: &CitedIds) -> Self {
        let is_new = |evidence: &Memory| !ids.contains(&evidence.id);
        self.0
            .retain(|(_, source)| ids.is_empty() || source.iter().any(is_new));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sources(&self) -> impl Iterator<Item = &Memory> {
        self.0.iter().flat_map(|(_, sources)| sources)
    }
}

impl FromIterator<Self> for Speech {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

/// Words from the record, on one line and in quote marks.
pub(super) fn quoted(text: &str) -> String {
    let text = shortened(text, LONGEST_QUOTE).replace(['“', '”'], "\"");
    if text.is_empty() {
        "empty".to_owned()
    } else {
        format!("“{text}”")
    }
}
