//! Which part of a line a question points at, and whether it asks about a value.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::amounts::{amounts_in, is_same_amount};
use super::is_generic;
use crate::evidence::history::tokens::{self, Token, TokenKind, tokens};
use crate::evidence::words::{is_stop_word, terms};

/// A question with no other words than these points at nothing: "why is this line needed?"
static BARE_TERMS: LazyLock<Vec<String>> = LazyLock::new(|| {
    terms(
        "added code done exist explain here like line necessary needed purpose reason way written 이렇게 이거 인가요 这样 这里",
    )
});

/// Ways to ask about an amount without naming it.
static ASKS_AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u:\b)(?:(?:so|this|that|as) (?:high|low|small|big|large|huge|long|short|many|few|often|much)|(?:this|that|the|these) (?:particular |exact |specific |magic )?(?:value|number|figure|size|amount|factor)s?|(?:a|an|one|per) (?:second|minute|hour|day|week|month|year)|once a|half|dieser wert|diese zahl)(?-u:\b)|이 값|이 숫자|这个值|这个数";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// Ways to ask why one option was taken among equals.
static ASKS_CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u:\b)(?:picked|chosen|choose|particular|default|come from|specific|exactly)(?-u:\b)|기본값|默认";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// What opens the part of a question that names what the line is not.
static ALTERNATIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)\b(?:instead of|rather than|as opposed to|and not|why not|vs|versus|anstatt|statt|und nicht|warum nicht)\b|, not |(?u:而不是)";
    Regex::new(pattern).expect("the pattern is fixed")
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asks {
    /// Why the line is there, or why it is written so.
    Line,
    /// A bare "why?" about a line that only sets a number: its purpose or its value will do.
    Setting,
    /// Why this value and not another.
    Value,
}

pub struct Focus {
    pub asks: Asks,
    /// The question is only "why?".
    pub is_bare: bool,
    /// Empty means the whole line.
    pub tokens: Vec<Token>,
    /// The terms of what the asker expected instead.
    pub alternative: Vec<String>,
}

impl Focus {
    pub fn of(question: &str, code: &str) -> Self {
        let subject = ALTERNATIVE.split(question).next().unwrap_or_default();
        let (values, named) = (named_values(subject, code), named_words(subject, code));
        let is_bare = named.is_empty()
            && subject == question
            && terms(question).iter().all(|term| BARE_TERMS.contains(term));
        let strings: Vec<Token> = string_literals(code).flat_map(tokens).collect();
        let in_strings: Vec<Token> = named
            .iter()
            .filter(|token| strings.contains(token))
            .cloned()
            .collect();
        let chosen: Vec<Token> = tokens(code)
            .into_iter()
            .filter(Token::is_chosen_number)
            .collect();
        let is_setting = sets_a_number(code);
        let (asks, tokens) =
            if values.iter().any(Token::is_chosen_number) || (is_setting && !values.is_empty()) {
                (Asks::Value, values)
            } else if !in_strings.is_empty() && ASKS_CHOICE.is_match(&question.to_lowercase()) {
                (Asks::Value, in_strings)
            } else if is_bare && is_setting && !chosen.is_empty() {
                (Asks::Setting, chosen)
            } else {
                (Asks::Line, named.into_iter().chain(values).collect())
            };
        Self {
            asks,
            is_bare,
            tokens,
            alternative: ALTERNATIVE
                .split(question)
                .skip(1)
                .flat_map(terms)
                .collect(),
        }
    }
}

/// The line's numbers that the question names: exactly, else in other units, else as "this size".
fn named_values(question: &str, code: &str) -> Vec<Token> {
    let (asked, factors) = (amounts_in(question), tokens::factors(code));
    let has_asked_factor = |value: f64| {
        factors
            .iter()
            .any(|factor| *factor > 1.0 && value % factor == 0.0 && asked.contains(factor))
    };
    let tests: [&dyn Fn(f64) -> bool; 3] = [
        &|value| asked.contains(&value) || (value > 0.0 && has_asked_factor(value)),
        &|value| asked.iter().any(|&asked| is_same_amount(asked, value)),
        &|value| value != 0.0 && ASKS_AMOUNT.is_match(&question.to_lowercase()),
    ];
    let all = tokens(code);
    let passing = tests.into_iter().map(|test| {
        Vec::from_iter(
            all.iter()
                .filter(|token| token.value().is_some_and(test))
                .cloned(),
        )
    });
    passing
        .into_iter()
        .find(|values| !values.is_empty())
        .unwrap_or_default()
}

/// The line's words and operators that the question names.
fn named_words(question: &str, code: &str) -> Vec<Token> {
    let (quoted, asked) = (tokens(question), terms(question));
    // Any word counts if it is written as code.
    let words = question
        .split_whitespace()
        .map(|word| word.trim_end_matches(['?', '.', ',']));
    let is_code = |word: &&str| {
        word.contains(['.', '_', '(', '`']) || word.chars().skip(1).any(char::is_uppercase)
    };
    let as_code: HashSet<Token> = words.filter(is_code).flat_map(tokens).collect();
    let is_named = |token: &Token| match token.kind {
        TokenKind::Word | TokenKind::Keyword if as_code.contains(token) => true,
        TokenKind::Word if matches!(token.text.as_str(), "true" | "false") => {
            quoted.contains(token)
        }
        TokenKind::Word => terms(&token.text)
            .iter()
            .any(|term| asked.contains(term) && !is_generic(term)),
        TokenKind::Keyword => {
            quoted.contains(token) && !is_stop_word(&token.text) && !is_generic(&token.text)
        }
        TokenKind::Operator => {
            quoted.contains(token) && !matches!(token.text.as_str(), "?" | "-" | "/")
        }
        TokenKind::Number => false,
    };
    tokens(code).into_iter().filter(is_named).collect()
}

fn sets_a_number(code: &str) -> bool {
    tokens::definition(code).is_some_and(|(_, value)| {
        let value = tokens(value);
        let count = |kind| value.iter().filter(|token| token.kind == kind).count();
        count(TokenKind::Number) > 0
            && count(TokenKind::Word) <= 4
            && string_literals(code).count() <= usize::from(code.trim_start().starts_with('"'))
    })
}

fn string_literals(code: &str) -> impl Iterator<Item = &str> {
    code.split(['"', '\'']).skip(1).step_by(2)
}
