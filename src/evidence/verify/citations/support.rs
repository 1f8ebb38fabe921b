//! Whether a piece of evidence supports the words that cite it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::regex;

use super::dates::{self, WrittenDate};
use crate::evidence::sentences::Form;
use crate::evidence::verify::quotes::{Document, Ruling, Verifier, holds, without_markers};
use crate::evidence::words::negation::has_negation;
use crate::evidence::words::{
    is_hash, is_unspaced, number_value, numbers, terms, terms_by_word, tokens,
};

/// Words with which any history can be told, so sharing them shows nothing.
const NARRATION: &str = "commit remember recall memory say said says wrote write written read reads \
    last latest first final word words born die died death life ghost project repository repo \
    file line message note still left yet ever never back day time";

static FRAME: LazyLock<HashSet<String>> = LazyLock::new(|| terms(NARRATION).into_iter().collect());

pub(super) struct CitedClaim {
    /// Each with whether it is code, in backticks.
    quotes: Vec<(String, bool)>,
    dates: Vec<WrittenDate>,
    numbers: Vec<String>,
    hashes: Vec<String>,
    /// The terms of each word that is none of the above.
    words: Vec<Vec<String>>,
    /// One term for every word, quoted or not.
    terms: Vec<String>,
    is_negated: bool,
}

impl CitedClaim {
    pub fn new(text: &str) -> Self {
        let quoted = regex!(
            r#"“[^”]*”|"[^"]*"|„[^“]*“|「[^」]*」|`[^`]*`|‘.*?’(?-u:\B)|(?-u:\B)'[^ ].*?'(?-u:\B)"#
        );
        let list_mark = regex!(r"^[ \n]*[0-9]{1,2}[.)] ");
        let quotes = quoted.find_iter(text).map(|quote| quote.as_str());
        let quotes = quotes.filter(|quote| tokens(quote).next().is_some());
        let (dates, rest) = dates::extract(&quoted.replace_all(&list_mark.replace(text, ""), " "));
        let mut words = terms_by_word(&rest);
        words.retain(|word| {
            !FRAME.contains(&word[0]) && number_value(&word[0]).is_none() && !is_hash(&word[0])
        });
        Self {
            quotes: quotes
                .map(|quote| (quote.to_owned(), quote.starts_with('`')))
                .collect(),
            dates,
            numbers: numbers(&rest),
            hashes: tokens(&rest)
                .filter(|token| is_hash(token))
                .map(str::to_lowercase)
                .collect(),
            words,
            terms: terms_by_word(text)
                .into_iter()
                .filter_map(|word| word.into_iter().next())
                .collect(),
            is_negated: has_negation(&rest),
        }
    }

    /// The first thing claimed that must match the evidence and does not.
    pub fn conflict(&self, evidence: &str) -> Option<String> {
        let facts = CitedText::new(evidence);
        let quote = self
            .quotes
            .iter()
            .find(|quote| !facts.has_quote(quote))
            .map(|(quote, _)| quote);
        let date = self
            .dates
            .iter()
            .find(|date| !facts.has_date(date))
            .map(|date| &date.written);
        let number = self
            .numbers
            .iter()
            .find(|number| !facts.numbers.contains(*number));
        let hash = self.hashes.iter().find(|hash| !facts.has_hash(hash));
        if let Some(missing) = quote.or(date).or(number).or(hash) {
            return Some(format!("it does not say {missing}"));
        }
        let denied = only_denied(evidence);
        let is_reversed =
            !self.is_negated && self.words.iter().any(|word| denied.contains(&word[0]));
        is_reversed.then(|| "it says the opposite".to_owned())
    }

    /// Whether `source` is a real part of the support that the citations give `together`.
    pub fn rests_on(&self, source: &str, together: &str) -> bool {
        let facts = CitedText::new(source);
        let quoted = || self.quotes.iter().filter(|quote| facts.has_quote(quote));
        // One quoted word is enough only when it is all that was said, as with "wip".
        let is_telling = |(quote, _): &(String, bool)| {
            let size = |token: &str| {
                if token.starts_with(is_unspaced) {
                    token.len() / 6
                } else {
                    1
                }
            };
            tokens(quote).map(size).sum::<usize>() > 1
                || source.lines().any(|line| holds(quote, line))
        };
        if quoted().any(is_telling) {
            return true;
        }
        let is_year = |number: &str| matches!(number.parse(), Ok(1970..=2099_u32));
        let stated = self.terms.iter().filter(|term| !is_year(term));
        let echoed = stated.clone().filter(|&term| facts.terms.contains(term));
        if echoed.clone().count() == stated.count().max(2) {
            return true;
        }
        // A word of narration can second a telling word, but is nothing alone.
        let is_seconded = echoed.clone().any(|term| FRAME.contains(term));
        let shared = self.shared_words(&facts)
            + quoted().count() as f64
            + self
                .numbers
                .iter()
                .filter(|number| !is_year(number) && facts.numbers.contains(*number))
                .count() as f64;
        let is_pinned = self
            .dates
            .iter()
            .any(|date| date.names_a_day() && facts.has_date(date))
            || self.hashes.iter().any(|hash| facts.has_hash(hash));
        let all_words: f64 = self.words.iter().map(|word| size_of(word)).sum();
        (shared + f64::from(is_seconded) >= 2.0 || is_pinned)
            && 3.0 * self.shared_words(&CitedText::new(together)) >= all_words
    }

    fn shared_words(&self, facts: &CitedText) -> f64 {
        let held = |term: &String| facts.terms.contains(term);
        let is_shared =
            |word: &&Vec<String>| held(&word[0]) || (word.len() > 2 && word[1..].iter().all(held));
        self.words
            .iter()
            .filter(is_shared)
            .map(|word| size_of(word))
            .sum()
    }
}

/// Overlapping pairs of Chinese characters would count one long word several times.
fn size_of(word: &[String]) -> f64 {
    if word[0].starts_with(is_unspaced) {
        0.67
    } else {
        1.0
    }
}

struct CitedText<'a> {
    text: &'a str,
    terms: HashSet<String>,
    dates: Vec<WrittenDate>,
    /// The day and month of a date are not among them.
    numbers: HashSet<String>,
}

impl<'a> CitedText<'a> {
    fn new(text: &'a str) -> Self {
        let (dates, rest) = dates::extract(text);
        let years = dates
            .iter()
            .filter_map(WrittenDate::year)
            .map(|year| year.to_string());
        let numbers = numbers(&rest).into_iter().chain(years).collect();
        Self {
            text,
            terms: terms(&rest).into_iter().collect(),
            dates,
            numbers,
        }
    }

    fn has_date(&self, date: &WrittenDate) -> bool {
        self.dates.iter().any(|own| date.is_borne_out_by(own))
    }

    fn has_hash(&self, hash: &str) -> bool {
        tokens(self.text)
            .any(|own| is_hash(own) && (own.starts_with(hash) || hash.starts_with(own)))
    }

    fn has_quote(&self, (quote, is_code): &(String, bool)) -> bool {
        let is_fair = |text: &str| {
            let verifier = Verifier::new(&[Document::new("", text, Form::Text)]);
            !matches!(verifier.check(quote, None), Ruling::Struck { .. })
        };
        let is_a_line = || {
            self.text
                .lines()
                .any(|line| holds(line, quote) && holds(quote, line))
        };
        if *is_code {
            return holds(
                self.text,
                quote.trim_end_matches('`').trim_end_matches("()"),
            );
        }
        // What the evidence itself quotes is whole, whatever is said around it.
        let is_quoted = || {
            self.text.contains(&format!(
                "\"{}\"",
                quote.trim_matches(['"', '“', '”', '\''])
            ))
        };
        is_quoted() || is_fair(self.text) || is_fair(&without_markers(self.text)) || is_a_line()
    }
}

/// The terms that a text uses only straight after "not" or "never", as in "not finished".
fn only_denied(text: &str) -> HashSet<String> {
    let text = text.to_lowercase().replace("n't", " not");
    let (mut denied, mut affirmed) = (HashSet::new(), HashSet::new());
    let mut previous = "";
    for token in tokens(&text) {
        let uses = if ["not", "never"].contains(&previous) {
            &mut denied
        } else {
            &mut affirmed
        };
        uses.extend(terms(token));
        previous = token;
    }
    &denied - &affirmed
}
