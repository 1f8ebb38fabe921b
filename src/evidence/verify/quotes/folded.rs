//! Text with white space, quote marks and case evened out, and what a quote cuts out of it.

use std::ops::{Range, RangeInclusive};

use memchr::memmem;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Fault;
use crate::evidence::words::negation::{Negation, negation};
use crate::evidence::words::{is_unspaced, is_word_char, number_value};

/// Stands on both sides of every token, so that a match begins and ends on word boundaries.
const EDGE: char = ' ';
/// Only a text that repeats one phrase endlessly has more places than this.
const MOST_PLACES: usize = 200;

const APOSTROPHES: &str = "'’‘ʼ´`";
const QUOTE_MARKS: &str = "\"“”„‟‚«»‹›「」『』＂\u{feff}\u{200b}";
const END_PUNCTUATION: &str = ".!?,;:。、";

pub(super) struct Folded<'a> {
    text: &'a str,
    key: String,
    tokens: Vec<Token>,
}

struct Token {
    /// In the text.
    span: Range<usize>,
    /// In the key.
    folded: Range<usize>,
    sentence: usize,
}

/// Where a quote stands: the tokens of each of its pieces.
pub(super) struct TokenRanges {
    pieces: Vec<Range<usize>>,
    pub sentences: RangeInclusive<usize>,
}

/// A quote as it would stand in a key, without its end punctuation. Empty if that is all it is.
pub(super) fn key(quote: &str) -> String {
    let folded = Folded::new(quote, std::iter::once(0..quote.len()));
    let is_loose = |c: char| c == EDGE || END_PUNCTUATION.contains(c);
    let mut key = folded.key.trim_end_matches(is_loose).trim_start();
    // What a gap leaves behind, as in "a ..., b". The marks of `!ready` and `.5` stay.
    if quote
        .trim_start()
        .chars()
        .nth(1)
        .is_some_and(char::is_whitespace)
    {
        key = key.trim_start_matches(is_loose);
    }
    if key.is_empty() {
        String::new()
    } else {
        format!("{EDGE}{key}{EDGE}")
    }
}

impl<'a> Folded<'a> {
    pub fn new(text: &'a str, sentences: impl Iterator<Item = Range<usize>>) -> Self {
        let mut key = String::from(EDGE);
        let mut tokens = Vec::new();
        for (sentence, within) in sentences.enumerate() {
            let mut at = within.start;
            while let Some(c) = text[at..within.end].chars().next() {
                let span = at..at + token_length(&text[at..within.end], c);
                at = span.end;
                if c.is_whitespace() || APOSTROPHES.contains(c) || QUOTE_MARKS.contains(c) {
                    continue;
                }
                let start = key.len();
                key.extend(
                    text[span.clone()]
                        .nfkc()
                        .flat_map(char::to_lowercase)
                        .filter_map(even_out),
                );
                tokens.push(Token {
                    span,
                    folded: start..key.len(),
                    sentence,
                });
                key.push(EDGE);
            }
        }
        Self { text, key, tokens }
    }

    /// Every place where the pieces stand in order, tightest first.
    pub fn places(&self, pieces: &[String]) -> Vec<TokenRanges> {
        let mut places = Vec::new();
        let mut from = 0;
        while places.len() < MOST_PLACES
            && let Some(place) = self.place_from(from, pieces)
        {
            from = place.pieces[0].start + 1;
            places.push(place);
        }
        places.sort_by_key(|place| place.sentences.end() - place.sentences.start());
        places
    }

    fn place_from(&self, mut from: usize, pieces: &[String]) -> Option<TokenRanges> {
        let token_at = |offset: usize| {
            self.tokens
                .partition_point(|token| token.folded.start < offset)
        };
        let mut found = Vec::new();
        for piece in pieces {
            let edge = self.tokens.get(from)?.folded.start - 1;
            let at = edge + memmem::find(&self.key.as_bytes()[edge..], piece.as_bytes())?;
            from = token_at(at + piece.len());
            found.push(token_at(at)..from);
        }
        let sentences = self.tokens[found.first()?.start].sentence..=self.tokens[from - 1].sentence;
        Some(TokenRanges {
            pieces: found,
            sentences,
        })
    }

    /// What is wrong with quoting these words and leaving out those around them.
    pub fn fault(&self, place: &TokenRanges, lead_in: Option<usize>) -> Option<Fault> {
        let (start, end) = (place.pieces.first()?.start, place.pieces.last()?.end);
        let opening = self.sentence(*place.sentences.start()).start..start;
        let gaps = place
            .pieces
            .windows(2)
            .flat_map(|pair| pair[0].end..pair[1].start);
        // "Do not:" governs each bullet under it.
        let governor = lead_in
            .and_then(|lead_in| self.sentence(lead_in).rfind(|&at| !self.is_punctuation(at)));
        let ending = end..self.sentence(*place.sentences.end()).end;
        let mut clause = ending.take_while(|&at| !self.is_punctuation(at));
        if opening
            .chain(gaps)
            .chain(governor)
            .any(|at| self.negation(at).is_some())
            || clause.any(|at| match self.negation(at) {
                Some(Negation::Trailing) => true,
                Some(Negation::Leading) => {
                    at == end && ["not", "never", "no"].contains(&self.word(at))
                }
                None => false,
            })
        {
            return Some(Fault::HidesNegation);
        }
        let mut cuts = place
            .pieces
            .iter()
            .flat_map(|piece| [piece.start, piece.end]);
        cuts.any(|cut| self.is_inside_number(cut))
            .then_some(Fault::CutsNumber)
    }

    /// Whether one number runs across the boundary before token `cut`.
    fn is_inside_number(&self, cut: usize) -> bool {
        let (Some(left), Some(right)) = (cut.checked_sub(1), self.tokens.get(cut)) else {
            return false;
        };
        let numeric = |at: usize| {
            let word = self.word(at);
            number_value(word).is_some()
                || word.ends_with(|c: char| {
                    c.is_ascii_digit() || "零一二两三四五六七八九十百千万亿".contains(c)
                })
        };
        let glued = |at: usize| {
            let pair = self.tokens.get(at).zip(self.tokens.get(at + 1));
            pair.is_some_and(|(one, next)| one.span.end == next.span.start)
        };
        let joins = |at: usize| {
            [".", ",", ":", "/", "-"].contains(&self.word(at))
                && at > 0
                && numeric(at - 1)
                && glued(at - 1)
                && glued(at)
                && numeric(at + 1)
        };
        let is_sign =
            ["-", "."].contains(&self.word(left)) && glued(left) && (left == 0 || !glued(left - 1));
        self.tokens[left].sentence == right.sentence
            && (joins(left)
                || joins(cut)
                || (numeric(cut) && (is_sign || numeric(left)))
                || (numeric(left) && self.word(cut) == "%"))
    }

    fn sentence(&self, index: usize) -> Range<usize> {
        let first_of = |index| self.tokens.partition_point(|token| token.sentence < index);
        first_of(index)..first_of(index + 1)
    }

    fn word(&self, at: usize) -> &str {
        self.tokens
            .get(at)
            .map_or("", |token| &self.key[token.folded.clone()])
    }

    fn is_punctuation(&self, at: usize) -> bool {
        END_PUNCTUATION.contains(self.word(at))
    }

    fn negation(&self, at: usize) -> Option<Negation> {
        let (before, onward) = self.text.split_at(self.tokens[at].span.start);
        negation(self.word(at), before, onward)
    }
}

/// A word with its apostrophes, or else one character: Chinese has no spaces to go by.
fn token_length(text: &str, first: char) -> usize {
    let in_word = |c: char| is_word_char(c) && !is_unspaced(c) && !APOSTROPHES.contains(c);
    let continues = |(at, c): (usize, char)| {
        let is_contraction = || {
            c != '`'
                && APOSTROPHES.contains(c)
                && text[at + c.len_utf8()..].starts_with(|c: char| c.is_ascii_alphabetic())
        };
        !first.is_whitespace() && is_combining_mark(c)
            || in_word(first) && (in_word(c) || is_contraction())
    };
    let end = text.char_indices().skip(1).find(|&next| !continues(next));
    end.map_or(text.len(), |(at, _)| at)
}

fn even_out(c: char) -> Option<char> {
    match c {
        '‐'..='―' | '−' => Some('-'),
        'ς' => Some('σ'),
        _ if APOSTROPHES.contains(c) => Some('\''),
        // A few characters decompose into a space and a mark.
        _ => (c != EDGE).then_some(c),
    }
}
