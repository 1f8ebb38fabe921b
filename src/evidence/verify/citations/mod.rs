//! Checks the `[C3]` citations in a model's prose as it streams.
//!
//! Text passes straight through until a sentence cites something. The rest of that sentence is
//! held back, since a citation answers for all of it. How the stream is cut into chunks never
//! changes the result.

mod dates;
mod spelling;
mod support;
#[cfg(test)]
mod tests;

use std::mem::take;

use serde::{Deserialize, Serialize};

use crate::base::text::count;
use crate::evidence::sentences::{self, Form};
use crate::evidence::words::{is_word_char, terms_by_word, tokens};
use support::CitedClaim;

/// Longer than any list of ids.
const LONGEST_CITATION: usize = 120;
/// A model that never ends its sentence is checked in stretches of this many bytes.
const LONGEST_SENTENCE: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Piece {
    Text { text: String },
    Citation(Citation),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Citation {
    pub id: String,
    pub verdict: Standing,
    /// Why it is not real.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Standing {
    Real,
    /// The evidence exists, but does not support the claim.
    Loose,
    /// Invented, or never shown to the model.
    Phantom,
}

/// A whole text, checked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Checked {
    /// With each citation written as `[C3]`.
    pub text: String,
    pub pieces: Vec<Piece>,
    pub sentences: usize,
    /// The sentences that cite something, and have a real citation wherever they do.
    pub sound_sentences: usize,
}

impl Checked {
    pub fn citations(&self) -> impl Iterator<Item = &Citation> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Citation(citation) => Some(citation),
            Piece::Text { .. } => None,
        })
    }
}

/// "2 of 3 sentences cite sound evidence".
pub fn tally(sound: usize, sentences: usize) -> String {
    let verb = if sentences == 1 { "cites" } else { "cite" };
    format!(
        "{sound} of {} {verb} sound evidence",
        count(sentences, "sentence")
    )
}

/// Whether `id` is a commit's hash that `evidence` mentions, in full or in part.
pub(crate) fn mentions_hash(evidence: &str, id: &str) -> bool {
    let is_same = |word: &str| word.len() >= 7 && (word.starts_with(id) || id.starts_with(word));
    id.len() >= 7 && tokens(evidence).any(is_same)
}

/// Checks a text that is already complete. See [`Checker::new`] for `shown`.
pub fn check<'a>(text: &str, shown: impl Fn(&str) -> Option<&'a str> + 'a) -> Checked {
    let mut checker = Checker::new(shown);
    checker.push(text);
    checker.finish().1
}

type Shown<'a> = Box<dyn Fn(&str) -> Option<&'a str> + 'a>;

pub struct Checker<'a> {
    shown: Shown<'a>,
    /// What may yet turn out to be a citation, from its opening bracket on.
    bracket: String,
    /// The current sentence without its citations, of which `sent` bytes have gone out.
    sentence: String,
    sent: usize,
    /// Its citations, each with its place in `sentence`.
    cited: Vec<(usize, String)>,
    ready: Vec<Piece>,
    checked: Checked,
}

impl<'a> Checker<'a> {
    /// `shown` gives the evidence behind an id, as the model saw it, and `None` for any other id.
    /// An id is one or two capitals and a number. A commit's hash in brackets is asked for too, in
    /// lower case: it is struck unless `shown` gives some evidence that mentions it.
    pub fn new(shown: impl Fn(&str) -> Option<&'a str> + 'a) -> Self {
        Self {
            shown: Box::new(shown),
            bracket: String::new(),
            sentence: String::new(),
            sent: 0,
            cited: Vec::new(),
            ready: Vec::new(),
            checked: Checked::default(),
        }
    }

    /// Takes the next chunk, and returns what can now be shown.
    pub fn push(&mut self, chunk: &str) -> Vec<Piece> {
        for c in chunk.chars() {
            self.read(c);
        }
        self.release()
    }

    /// Takes a whole sentence in which brackets are only text, with the ids that it cites.
    pub fn push_sentence(&mut self, text: &str, ids: &[String]) -> Vec<Piece> {
        self.end_sentence();
        let body = text.trim_end_matches(['.', '\n', ' ']);
        self.sentence.push_str(body);
        self.sentence.extend(ids.first().map(|_| ' '));
        self.cited
            .extend(ids.iter().map(|id| (self.sentence.len(), id.clone())));
        self.sentence.push_str(&text[body.len()..]);
        self.end_sentence();
        self.release()
    }

    /// Returns what was still held back, and the whole.
    pub fn finish(mut self) -> (Vec<Piece>, Checked) {
        self.abandon_bracket();
        self.end_sentence();
        (self.ready, self.checked)
    }

    fn read(&mut self, c: char) {
        let is_open = !self.bracket.is_empty();
        if is_open
            && spelling::CLOSERS.contains(c)
            && let Some(ids) = spelling::ids(&self.sentence, &self.bracket, &self.shown)
        {
            self.bracket.clear();
            if self.sentence.trim_end_matches(' ').ends_with('\n') {
                self.end_sentence();
            }
            self.cited
                .extend(ids.into_iter().map(|id| (self.sentence.len(), id)));
        } else if is_open
            && self.bracket.len() < LONGEST_CITATION
            && (c.is_ascii_alphanumeric() || spelling::MARKS.contains(c))
        {
            self.bracket.push(c);
        } else {
            self.abandon_bracket();
            if spelling::OPENERS.contains(c) {
                self.bracket.push(c)
            } else {
                self.write(c)
            }
        }
    }

    fn abandon_bracket(&mut self) {
        for c in take(&mut self.bracket).chars() {
            self.write(c);
        }
    }

    fn write(&mut self, c: char) {
        if self.is_ended_by(c) {
            self.end_sentence();
        }
        self.sentence.push(c);
    }

    /// Whether `next` is the first character of another sentence.
    fn is_ended_by(&self, next: char) -> bool {
        let words = self.sentence.trim_end();
        if self.sentence.len() > LONGEST_SENTENCE {
            return true;
        }
        if next.is_whitespace() || words.is_empty() {
            return false;
        }
        if self.sentence[words.len()..].contains('\n') {
            return true;
        }
        let after_citation = self.cited.last().and_then(|&(at, _)| words.get(at..));
        let stops_at_citation =
            after_citation.is_some_and(|rest| !rest.is_empty() && !rest.contains(is_word_char));
        let count_sentences = |text: &str| sentences::split(text, Form::Text).len();
        let count = |mark: char| words.matches(mark).count();
        let may_end = words
            .trim_end_matches(['"', '”', '\'', ')', '*'])
            .ends_with(['.', '!', '?', '。', '！', '？']);
        may_end
            && (is_word_char(next) || "\"“*".contains(next))
            && count('"') % 2 == 0
            && count('`') % 2 == 0
            && count('“') <= count('”')
            && (stops_at_citation
                || count_sentences(&format!("{}{next}", self.sentence)) > count_sentences(words))
    }

    fn end_sentence(&mut self) {
        let cited = take(&mut self.cited);
        let sentence = self.sentence.clone();
        // Citations with no word between them answer together for the clause before them.
        let groups: Vec<_> = cited
            .chunk_by(|one, next| !sentence[one.0..next.0].contains(is_word_char))
            .collect();
        let (mut start, mut is_sound) = (0, !groups.is_empty());
        for (index, group) in groups.iter().enumerate() {
            let end = if index + 1 == groups.len() {
                sentence.len()
            } else {
                group[0].0
            };
            let clause =
                Some(&sentence[start..end]).filter(|clause| terms_by_word(clause).len() > 1);
            let citations = self.judge(clause.unwrap_or(&sentence), group);
            is_sound &= citations
                .iter()
                .any(|citation| citation.verdict == Standing::Real);
            for (&(at, _), citation) in group.iter().zip(citations) {
                self.send_up_to(at);
                self.emit(Piece::Citation(citation));
            }
            start = end;
        }
        self.send_up_to(sentence.len());
        if sentence.contains(char::is_alphabetic) {
            self.checked.sentences += 1;
            self.checked.sound_sentences += usize::from(is_sound);
        }
        self.sentence.clear();
        self.sent = 0;
    }

    fn judge(&self, clause: &str, group: &[(usize, String)]) -> Vec<Citation> {
        let sources: Vec<Option<&str>> = group.iter().map(|(_, id)| (self.shown)(id)).collect();
        let together = sources
            .iter()
            .flatten()
            .copied()
            .collect::<Vec<_>>()
            .join("\n\n");
        let claim = CitedClaim::new(clause);
        let conflict = claim.conflict(&together);
        let citation = |((_, id), source): (&(usize, String), Option<&str>)| {
            let (verdict, reason) = match source {
                None => (
                    Standing::Phantom,
                    Some("no such evidence was shown".to_owned()),
                ),
                Some(_) if conflict.is_some() => (Standing::Loose, conflict.clone()),
                Some(source) if claim.rests_on(source, &together) => (Standing::Real, None),
                Some(_) => (
                    Standing::Loose,
                    Some("it says too little of this".to_owned()),
                ),
            };
            Citation {
                id: id.clone(),
                verdict,
                reason,
            }
        };
        group.iter().zip(sources).map(citation).collect()
    }

    fn release(&mut self) -> Vec<Piece> {
        self.send_up_to(
            self.cited
                .first()
                .map_or(self.sentence.len(), |&(at, _)| at),
        );
        take(&mut self.ready)
    }

    fn send_up_to(&mut self, end: usize) {
        if self.sent < end {
            let text = self.sentence[self.sent..end].to_owned();
            self.sent = end;
            self.emit(Piece::Text { text });
        }
    }

    fn emit(&mut self, piece: Piece) {
        match &piece {
            Piece::Text { text } => self.checked.text.push_str(text),
            Piece::Citation(citation) => self.checked.text.extend(["[", &citation.id, "]"]),
        }
        match (self.checked.pieces.last_mut(), &piece) {
            (Some(Piece::Text { text }), Piece::Text { text: more }) => text.push_str(more),
            _ => self.checked.pieces.push(piece.clone()),
        }
        self.ready.push(piece);
    }
}
