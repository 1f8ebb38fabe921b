//! BM25 ranking with no index.
//!
//! A query becomes one regular expression that finds its stems, and only the words that it
//! hits are tokenised. So a question costs one fast pass over the text, and nothing has to be
//! built, stored or kept fresh.

use std::collections::HashMap;

use regex::bytes::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::words::{for_each_term, is_cjk, is_word_char, number_value, terms_by_word, tokens};

const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.6;
/// Words of a query past this many are ignored.
const MOST_WORDS: usize = 48;

#[derive(Debug)]
pub struct Query {
    terms: HashMap<String, usize>,
    words: Vec<Word>,
    finder: Regex,
}

#[derive(Debug)]
struct Word {
    terms: Vec<usize>,
    is_cjk: bool,
}

impl Word {
    /// All of it if the whole word is there, and otherwise by its parts.
    fn share(&self, counts: &[u16]) -> f64 {
        let is_held = |&term: &usize| counts.get(term).is_some_and(|&count| count > 0);
        if is_held(&self.terms[0]) {
            return 1.0;
        }
        self.terms.iter().filter(|term| is_held(term)).count() as f64 / self.terms.len() as f64
    }
}

impl Query {
    /// `None` when the text has nothing to search for.
    pub fn new(text: &str) -> Option<Self> {
        let mut terms = HashMap::new();
        let mut words = Vec::new();
        for word in terms_by_word(text).into_iter().take(MOST_WORDS) {
            let is_cjk = word.iter().any(|term| term.starts_with(is_cjk));
            let mut number = |term: String| {
                let next = terms.len();
                *terms.entry(term).or_insert(next)
            };
            words.push(Word {
                terms: word.into_iter().take(MOST_WORDS).map(&mut number).collect(),
                is_cjk,
            });
        }
        // A stem begins every form of its word, but for a last letter: retri, retry.
        let stems = terms.keys().map(|term| {
            term.strip_suffix(['i', 'e'])
                .filter(|stem| stem.len() > 2)
                .unwrap_or(term)
        });
        let numbers = tokens(text)
            .filter(|token| number_value(token).is_some())
            .take(MOST_WORDS);
        let pattern = |stem: &str| {
            let composed = regex::escape(stem);
            if stem.is_ascii() {
                return format!("(?-u:{composed})");
            }
            // Names that were made on a Mac hold their accents and Hangul in pieces.
            format!("(?u:{composed}|{})", composed.nfd())
        };
        let patterns: Vec<String> = stems.chain(numbers).map(pattern).collect();
        let finder = RegexBuilder::new(&patterns.join("|"))
            .case_insensitive(true)
            .build()
            .ok()?;
        (!words.is_empty()).then_some(Self {
            terms,
            words,
            finder,
        })
    }

    /// How many different terms of the query a text holds.
    pub fn overlap(&self, text: &str) -> usize {
        self.counts(text).iter().filter(|&&count| count > 0).count()
    }

    /// False only if the text holds no term. Much quicker than counting them.
    pub fn may_match(&self, text: &str) -> bool {
        self.finder.is_match(text.as_bytes())
    }

    /// The share of the query's words that a text holds, from 0 to 1. CJK endings and word
    /// boundaries are unknown, so there a word that is missing counts for little.
    pub fn share(&self, text: &str) -> f64 {
        let counts = self.counts(text);
        let held: f64 = self.words.iter().map(|word| word.share(&counts)).sum();
        let missed =
            |word: &Word| (1.0 - word.share(&counts)) * if word.is_cjk { 0.3 } else { 1.0 };
        held / (held + self.words.iter().map(missed).sum::<f64>())
    }

    /// How often each term occurs; empty if none does.
    fn counts(&self, text: &str) -> Vec<u16> {
        let mut counts = Vec::new();
        for word in self.candidates(text) {
            self.tally(&mut counts, &self.terms_in(word), 1);
        }
        counts
    }

    /// The words of a text that may hold a term.
    fn candidates<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let hit = self.finder.find_at(text.as_bytes(), done)?;
            let in_word = |c: char| is_word_char(c) || c == '.' || c == ',';
            let start = done + text[done..hit.start()].trim_end_matches(in_word).len();
            done = text.len() - text[hit.end()..].trim_start_matches(in_word).len();
            Some(&text[start..done])
        })
    }

    fn terms_in(&self, word: &str) -> Vec<usize> {
        let mut found = Vec::new();
        for_each_term(word, |term| found.extend(self.terms.get(term)));
        found
    }

    fn tally(&self, counts: &mut Vec<u16>, terms: &[usize], weight: u16) {
        for &term in terms {
            counts.resize(self.terms.len(), 0);
            counts[term] = counts[term].saturating_add(weight);
        }
    }
}

#[derive(Debug)]
pub struct Hit<T> {
    pub item: T,
    pub score: f64,
    /// The share of the query that it answers, from 0 to 1. Rare words weigh more, and a word
    /// that occurs nowhere weighs most.
    pub coverage: f64,
}

/// The documents seen so far that hold any term of one query.
pub struct Ranking<'q, T> {
    query: &'q Query,
    matches: Vec<(T, usize, Vec<u16>)>,
    /// The terms of each word met, since stemming costs far more than finding.
    known: HashMap<Box<str>, Vec<usize>>,
    documents: usize,
    bytes: usize,
}

impl<'q, T> Ranking<'q, T> {
    pub fn new(query: &'q Query) -> Self {
        Self {
            query,
            matches: Vec::new(),
            known: HashMap::new(),
            documents: 0,
            bytes: 0,
        }
    }

    /// A word in the title counts twice. `item` is called only for a document that matches.
    pub fn add(&mut self, title: &str, body: &str, item: impl FnOnce() -> T) {
        let length = title.len() + body.len();
        self.documents += 1;
        self.bytes += length;
        let (query, mut counts) = (self.query, Vec::new());
        for (text, weight) in [(title, 2), (body, 1)] {
            for word in query.candidates(text) {
                let terms = match self.known.get(word) {
                    Some(terms) => terms,
                    None => self
                        .known
                        .entry(word.into())
                        .or_insert(query.terms_in(word)),
                };
                query.tally(&mut counts, terms, weight);
            }
        }
        if !counts.is_empty() {
            self.matches.push((item(), length, counts));
        }
    }

    /// Takes in the documents of another ranking of the same query.
    pub fn absorb(&mut self, mut other: Self) {
        self.matches.append(&mut other.matches);
        self.documents += other.documents;
        self.bytes += other.bytes;
    }

    pub fn documents(&self) -> usize {
        self.documents
    }

    /// How many documents held a word of the query: whole, or all of its parts. Of CJK, any part.
    pub fn holders(&self, word: &str) -> usize {
        let pieces = terms_by_word(word);
        let holds = |counts: &[u16]| {
            let has = |term: &String| self.query.terms.get(term).is_some_and(|&it| counts[it] > 0);
            let is_held = |terms: &Vec<String>| {
                has(&terms[0]) || (terms.len() > 2 && terms[1..].iter().all(has))
            };
            match word.starts_with(is_cjk) {
                true => pieces.iter().flatten().any(has),
                false => pieces.iter().all(is_held),
            }
        };
        self.matches.iter().filter(|it| holds(&it.2)).count()
    }

    /// The items that answer enough of the query, best first, each with its score times its weight.
    pub fn best(self, weight: impl Fn(&T) -> f64) -> Vec<(T, f64)> {
        // Below this share of the query, a match is a coincidence.
        const LEAST_COVERAGE: f64 = 0.55;
        let hits = self
            .hits()
            .into_iter()
            .filter(|hit| hit.coverage >= LEAST_COVERAGE);
        let mut best = Vec::from_iter(hits.map(|hit| {
            let score = hit.score * weight(&hit.item);
            (hit.item, score)
        }));
        best.sort_by(|one, other| other.1.total_cmp(&one.1));
        best
    }

    /// Best first; among equals, in the order they were added.
    pub fn hits(self) -> Vec<Hit<T>> {
        let holders = |term: usize| {
            self.matches
                .iter()
                .filter(|(_, _, counts)| counts[term] > 0)
                .count()
        };
        let holders: Vec<usize> = (0..self.query.terms.len()).map(holders).collect();
        let rarity = |&held: &usize| {
            (1.0 + ((self.documents - held) as f64 + 0.5) / (held as f64 + 0.5)).ln()
        };
        let rarity: Vec<f64> = holders.iter().map(rarity).collect();
        // A pair of CJK characters that occurs nowhere is mostly an ending, or spans two words.
        let weight = |word: &Word| {
            let first = word.terms[0];
            (1.0 + rarity[first]).sqrt()
                * if word.is_cjk && holders[first] == 0 {
                    0.2
                } else {
                    1.0
                }
        };
        let whole: f64 = self.query.words.iter().map(weight).sum();
        let average = (self.bytes as f64 / self.documents.max(1) as f64).max(1.0);
        let hit = |(item, length, counts): (T, usize, Vec<u16>)| {
            let norm =
                SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length as f64 / average);
            let gain = |(&count, rarity): (&u16, &f64)| {
                rarity * f64::from(count) * (SATURATION + 1.0) / (f64::from(count) + norm)
            };
            let share = |word: &Word| weight(word) * word.share(&counts);
            let coverage = self.query.words.iter().map(share).sum::<f64>() / whole;
            // One word many times must not beat every word once.
            let score = counts.iter().zip(&rarity).map(gain).sum::<f64>() * coverage;
            Hit {
                item,
                score,
                coverage,
            }
        };
        let mut hits: Vec<Hit<T>> = self.matches.into_iter().map(hit).collect();
        hits.sort_by(|one, other| other.score.total_cmp(&one.score));
        hits
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const DOCUMENTS: [&str; 6] = [
        "fn handleOAuthCallback(request)",
        "callback callback callback callback",
        "Retry the request on a timeout",
        "MAX_RETRIES = 1_000",
        "결제 재시도를 추가",
        "Größe der ÜBERSICHT",
    ];

    fn search(text: &str) -> Vec<Hit<usize>> {
        let query = Query::new(text).unwrap();
        let mut ranking = Ranking::new(&query);
        for (index, document) in DOCUMENTS.iter().enumerate() {
            ranking.add("", document, || index);
        }
        ranking.hits()
    }

    fn order(text: &str) -> Vec<usize> {
        search(text).iter().map(|hit| hit.item).collect()
    }

    #[test]
    fn every_word_once_beats_one_word_often() {
        assert_eq!(order("the oauth callback"), [0, 1]);
    }

    #[test]
    fn stems_identifiers_and_other_scripts_are_found() {
        assert_eq!(order("retrying"), [3, 2]);
        assert_eq!(order("재시도는"), [4]);
        assert_eq!(order("übersicht"), [5]);
        assert_eq!(order("call"), [0_usize; 0]);
    }

    #[test]
    fn coverage_tells_an_answer_from_a_stray_word() {
        assert!(search("request timeout")[0].coverage > 0.99);
        assert!(search("purple monkey request")[0].coverage < 0.3);
    }

    #[test]
    fn stop_words_alone_are_no_query() {
        assert!(Query::new("what is it?").is_none());
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn any_query_and_text_give_finite_scores(query in "([a-c1 _]|\\PC){1,12}", text in "([a-c1 _.]|\\PC){0,40}") {
            if let Some(query) = Query::new(&query) {
                let mut ranking = Ranking::new(&query);
                ranking.add("", &text, || ());
                prop_assert!(ranking.hits().iter().all(|hit| hit.score.is_finite() && hit.coverage <= 1.001));
            }
        }
    }
}
