//! The thing asked about: a line, and the part of it that the question points at.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::amounts::{UNITS, amounts_in, is_same_amount};
pub use super::focus::Asks;
use super::focus::Focus;
use crate::evidence::history::tokens::{self, Kind, Token, tokens};
use crate::evidence::history::{Step, Version};
use crate::evidence::words::{identifier_parts, terms};

/// Words that any question or any code may hold.
const GENERIC: &str = "add array call case change check code come count data different done \
    else err error false file first function get give go instead item key keep len length let like \
    line list make method name need new nil none null number object ok option param particular \
    pick plain put rather really result right run set special str string take test thing true try \
    turn type use usual val value way whole work write";

static GENERIC_TERMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| terms(GENERIC).into_iter().collect());

pub struct Topic {
    pub asks: Asks,
    /// The question is only "why?".
    pub is_bare: bool,
    /// The line opens a branch, as guards and special cases do.
    pub is_condition: bool,
    /// The line opens a function or a type.
    pub is_declaration: bool,
    /// The line's tokens, with how much each says.
    pub tokens: Vec<(Token, f64)>,
    /// The tokens that the question points at. Empty means the whole line.
    pub focus: Vec<Token>,
    /// The arguments or conditions that the focus lies in: "this encoding" means its value too.
    pub clause: Vec<Token>,
    /// The values in focus, and the factors that they are written with.
    amounts: Vec<f64>,
    /// Terms that tie a sentence to the line, with how tightly.
    ties: HashMap<String, f64>,
    focus_terms: HashSet<String>,
    question_terms: HashSet<String>,
    /// The terms of what the asker expected instead, which the line does not have.
    alternative: HashSet<String>,
    /// The names, word parts and numbers that the question has and the line does not.
    missed: HashSet<String>,
}

impl Topic {
    pub fn new(version: &Version, line: usize, question: &str) -> Self {
        let code = tokens::start_of(version.substance(line));
        let all = tokens(code);
        let Focus {
            asks,
            is_bare,
            tokens: focus,
            alternative,
        } = Focus::of(question, code);
        let asked: HashSet<String> = terms(question).into_iter().collect();
        let factors = tokens::factors(code);
        let chosen = || all.iter().filter(|token| token.is_chosen_number());
        let mut amounts: Vec<f64> = focus.iter().filter_map(Token::value).collect();
        if !amounts.is_empty() {
            let product = chosen().filter_map(Token::value).product();
            let divides = |factor: &f64| amounts.iter().any(|value| value % factor == 0.0);
            let own = factors
                .iter()
                .copied()
                .filter(|f| divides(f) && !UNITS.contains(f));
            amounts = own
                .chain([product])
                .chain(amounts.iter().copied())
                .collect();
        }
        if focus.is_empty() {
            amounts.extend(chosen().filter_map(Token::value));
        }
        let words = focus.iter().filter(|token| token.kind == Kind::Word);
        let clauses = code
            .split([',', ';'])
            .flat_map(|part| part.split("&&"))
            .flat_map(|part| part.split("||"))
            .map(tokens);
        let in_focus = clauses.filter(|clause| clause.iter().any(|token| focus.contains(token)));
        let has_any = |words: &[&str]| tokens::lexemes(code).any(|word| words.contains(&word));
        let mut topic = Self {
            clause: in_focus.flatten().collect(),
            asks,
            tokens: all
                .iter()
                .map(|token| (token.clone(), version.weight(token)))
                .collect(),
            focus_terms: words.flat_map(|token| terms(&token.text)).collect(),
            focus,
            amounts,
            ties: HashMap::new(),
            alternative: &HashSet::from_iter(alternative) - &HashSet::from_iter(terms(code)),
            is_bare,
            is_condition: has_any(&["if", "unless", "elif", "elsif", "guard"]),
            is_declaration: has_any(&["def", "fn", "fun", "func", "function", "class", "struct"]),
            missed: &spellings(question) - &spellings(code),
            question_terms: asked
                .into_iter()
                .filter(|term| {
                    !is_generic(term)
                        && (!is_number(term) || (asks == Asks::Line && term.len() > 2))
                })
                .collect(),
        };
        topic.learn(version, line, 1.0);
        topic
    }

    /// Old messages call things by the names that they had then.
    pub fn learn_past_names(&mut self, steps: &[Step]) {
        for step in steps {
            self.learn(&step.version, step.line, 0.85);
        }
    }

    fn learn(&mut self, version: &Version, line: usize, trust: f64) {
        let around = version.enclosing(line).take(3).map(|at| (at, 0.4));
        for (at, nearness) in std::iter::once((line, 1.0)).chain(around) {
            for name in tokens::identifiers(version.substance(at)) {
                let rarity = |word: &str| {
                    (version.occurrences(&word.to_lowercase(), 100).max(2) as f64 / 2.0).powf(-0.25)
                };
                let parts = identifier_parts(name);
                let whole =
                    (parts.len() > 1).then(|| (parts.concat().to_lowercase(), 0.7 * rarity(name)));
                let parts = parts
                    .iter()
                    .map(|&part| (part.to_lowercase(), 0.35 * rarity(part)));
                for (word, tie) in parts
                    .chain(whole)
                    .filter(|(word, _)| !tokens::is_keyword(word))
                {
                    let Some(term) = terms(&word)
                        .into_iter()
                        .next()
                        .filter(|term| !is_number(term))
                    else {
                        continue;
                    };
                    let tie = tie * trust * nearness * if is_generic(&term) { 0.25 } else { 1.0 };
                    let known = self.ties.entry(term).or_default();
                    *known = known.max(tie);
                }
            }
        }
    }

    /// How tightly one term ties a sentence to the thing asked about.
    pub fn tie(&self, term: &str) -> f64 {
        let to_line = self.ties.get(term).copied().unwrap_or(0.0);
        if self.question_terms.contains(term) {
            // Whoever writes of the very alternative has most likely weighed it.
            let asked = if self.alternative.contains(term) {
                0.45
            } else {
                0.3
            };
            asked + to_line * 0.8
        } else if self.question_terms.is_empty() {
            to_line
        } else {
            to_line * 0.8
        }
    }

    pub fn is_asked(&self, term: &str) -> bool {
        self.question_terms.contains(term)
    }

    /// Whether some terms name what the asker expected instead.
    pub fn is_weighed_in(&self, terms: &HashSet<String>) -> bool {
        let mut named = self.alternative.intersection(terms);
        named.any(|term| !is_generic(term))
    }

    pub fn has_question(&self) -> bool {
        !self.question_terms.is_empty()
    }

    /// Whether a sentence, given as its text and its terms, names what is in focus.
    pub fn is_named_in(&self, text: &str, terms: &HashSet<String>) -> bool {
        if !self.focus_terms.is_disjoint(terms) {
            return true;
        }
        let is_ours = |said: f64| self.amounts.iter().any(|&ours| is_same_amount(said, ours));
        !self.amounts.is_empty() && amounts_in(text).into_iter().any(is_ours)
    }

    /// How much of today's line an older one already had; most of it counts as all.
    pub fn likeness(&self, then: &str) -> f64 {
        let then = tokens(then);
        let kept = self.tokens.iter().filter(|(token, _)| then.contains(token));
        let whole: f64 = self.tokens.iter().map(|(_, weight)| weight).sum();
        (0.3 + kept.map(|(_, weight)| weight).sum::<f64>() / whole.max(0.01)).min(1.0)
    }

    /// Whether a commit took off the line what the question misses there.
    pub fn misses_what_left(&self, step: &Step) -> bool {
        step.before.as_ref().is_some_and(|(old, was)| {
            let left =
                &spellings(old.substance(*was)) - &spellings(step.version.substance(step.line));
            !left.is_disjoint(&self.missed)
        })
    }

    /// Whether a line, as it once was, already had the value in focus.
    pub fn has_value(&self, then: &[Token]) -> bool {
        let had = |token: &Token| {
            then.iter()
                .any(|was| was == token || was.is_rescaled(token))
        };
        self.asks == Asks::Line || self.focus.iter().any(had)
    }
}

/// The telling names of some code or a question, whole and in parts, and its numbers.
fn spellings(text: &str) -> HashSet<String> {
    let parts = tokens(text)
        .into_iter()
        .filter(|token| token.kind == Kind::Word || token.is_chosen_number());
    let parts = parts
        .map(|token| token.text)
        .filter(|part| terms(part).iter().any(|term| !is_generic(term)));
    let names = tokens::identifiers(text)
        .filter(|name| name.len() > 4)
        .map(|name| format!("`{name}`"));
    parts.chain(names).collect()
}

pub fn is_generic(term: &str) -> bool {
    GENERIC_TERMS.contains(term)
}

fn is_number(term: &str) -> bool {
    term.starts_with(|first: char| first.is_ascii_digit())
}
