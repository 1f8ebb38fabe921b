//! The thing asked about: a line, and the part of it that the question points at.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::evidence::history::tokens::{self, Kind, Token, tokens};
use crate::evidence::history::{Step, Version};
use crate::evidence::words::{identifier_parts, is_stop_word, terms};

/// Words that any question or any code may hold.
const GENERIC: &str = "add array call case change check code come count data different done \
    else err error false file first function get give go instead item key keep len length let like \
    line list make method name need new nil none null number object ok option param particular \
    pick plain put rather really result right run set special str string take test thing true try \
    turn type use usual val value way whole work write";

static GENERIC_TERMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| terms(GENERIC).into_iter().collect());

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

/// What a number may have been multiplied by between the code and the prose.
const UNITS: [f64; 17] = [
    1.0,
    7.0,
    24.0,
    60.0,
    168.0,
    3600.0,
    86_400.0,
    604_800.0,
    1e3,
    6e4,
    3.6e6,
    8.64e7,
    1e6,
    1e9,
    1024.0,
    1_048_576.0,
    1_073_741_824.0,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asks {
    /// Why the line is there, or why it is written so.
    Line,
    /// A bare "why?" about a line that only sets a number: its purpose or its value will do.
    Setting,
    /// Why this value and not another.
    Value,
}

pub struct Topic {
    pub asks: Asks,
    /// The question is only "why?".
    pub is_bare: bool,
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
    /// The names, word parts and numbers that the question has and the line does not.
    missed: HashSet<String>,
}

impl Topic {
    pub fn new(version: &Version, line: usize, question: &str) -> Self {
        let code = version.substance(line);
        let all = tokens(code);
        let lower_case = question.to_lowercase();
        let subject = ALTERNATIVE.split(question).next().unwrap_or_default();
        let pointed: HashSet<String> = terms(subject).into_iter().collect();
        let asked: HashSet<String> = terms(question).into_iter().collect();
        let asked_numbers = amounts_in(subject);
        let factors = tokens::factors(code);

        let numbers = || all.iter().filter(|token| token.kind == Kind::Number);
        let is_named = |token: &&Token, exactly: bool| {
            let named = |value: f64| {
                let is =
                    |&asked: &f64| asked == value || (!exactly && is_same_amount(asked, value));
                asked_numbers.iter().any(is)
            };
            token.value().is_some_and(|value| {
                named(value)
                    || factors.iter().any(|&f| {
                        f > 1.0 && value > 0.0 && value % f == 0.0 && asked_numbers.contains(&f)
                    })
            })
        };
        let mut values: Vec<Token> = numbers().filter(|n| is_named(n, true)).cloned().collect();
        let chosen = || numbers().filter(|token| token.is_chosen_number());
        if values.is_empty() {
            values = chosen().filter(|n| is_named(n, false)).cloned().collect();
        }
        if values.is_empty() && ASKS_AMOUNT.is_match(&lower_case) {
            values = numbers()
                .filter(|token| token.text != "0")
                .cloned()
                .collect();
        }
        let quoted: HashSet<Token> = tokens(subject).into_iter().collect();
        // Any word counts if it is written as code.
        let as_code = subject
            .split_whitespace()
            .map(|word| word.trim_end_matches(['?', '.', ',']))
            .filter(|word| {
                word.contains(['.', '_', '(', '`']) || word.chars().skip(1).any(char::is_uppercase)
            });
        let as_code: HashSet<Token> = as_code.flat_map(tokens).collect();
        let named = all.iter().filter(|token| match token.kind {
            Kind::Word | Kind::Keyword if as_code.contains(token) => true,
            Kind::Keyword => {
                quoted.contains(token) && !is_stop_word(&token.text) && !is_generic(&token.text)
            }
            Kind::Word => terms(&token.text).iter().any(|term| {
                pointed.contains(term)
                    && (!is_generic(term) || matches!(term.as_str(), "true" | "fals"))
            }),
            Kind::Operator => {
                quoted.contains(token) && !matches!(token.text.as_str(), "?" | "-" | "/")
            }
            Kind::Number => false,
        });
        let named: Vec<Token> = named.cloned().collect();
        let strings: Vec<Token> = string_literals(code).flat_map(tokens).collect();
        let is_bare = asked.iter().all(|term| BARE_TERMS.contains(term))
            && named.is_empty()
            && subject == question;

        let (asks, focus) = if values.iter().any(Token::is_chosen_number)
            || (!values.is_empty() && sets_a_number(code))
        {
            (Asks::Value, values)
        } else if ASKS_CHOICE.is_match(&lower_case)
            && named.iter().any(|token| strings.contains(token))
        {
            (
                Asks::Value,
                named
                    .into_iter()
                    .filter(|token| strings.contains(token))
                    .collect(),
            )
        } else if sets_a_number(code) && chosen().next().is_some() {
            let asks = if is_bare { Asks::Setting } else { Asks::Line };
            (
                asks,
                if is_bare {
                    chosen().cloned().collect()
                } else {
                    named
                },
            )
        } else {
            (Asks::Line, named.into_iter().chain(values).collect())
        };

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
            is_bare,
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
            0.3 + to_line * 0.8
        } else if self.question_terms.is_empty() {
            to_line
        } else {
            to_line * 0.8
        }
    }

    pub fn is_asked(&self, term: &str) -> bool {
        self.question_terms.contains(term)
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

/// The numbers in prose, less tickets and addresses, and with "a day" as 1 and "twice" as 2.
pub fn amounts_in(text: &str) -> Vec<f64> {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"#[0-9]+|[a-z]+://[^ ]+|[A-Z]+-[0-9-]+|v?[0-9]+\.[0-9]+\.[0-9.]+|[A-Za-z]+/[0-9.]+",
        )
        .expect("the pattern is fixed")
    });
    let text = NOISE.replace_all(text, " ");
    let numbers = crate::evidence::words::numbers(&text).into_iter();
    let mut amounts: Vec<f64> = numbers.filter_map(|number| number.parse().ok()).collect();
    for (phrase, amount) in [
        ("twice", 2.0),
        ("a minute", 60.0),
        ("an hour", 3600.0),
        ("a day", 86_400.0),
        ("one day", 86_400.0),
        ("1 day", 86_400.0),
        ("a week", 604_800.0),
    ] {
        amounts.extend(text.contains(phrase).then_some(amount));
    }
    amounts
}

pub fn is_same_amount(a: f64, b: f64) -> bool {
    let (small, large) = (a.min(b), a.max(b));
    a == b
        || (small > 1.0
            && UNITS
                .iter()
                .any(|unit| small * unit == large && (*unit > 24.0 || small * unit > 13.0)))
}

fn sets_a_number(code: &str) -> bool {
    tokens::definition(code).is_some_and(|(_, value)| {
        let value = tokens(value);
        let count = |kind| value.iter().filter(|token| token.kind == kind).count();
        count(Kind::Number) > 0
            && count(Kind::Word) <= 4
            && string_literals(code).count() <= usize::from(code.trim_start().starts_with('"'))
    })
}

fn string_literals(code: &str) -> impl Iterator<Item = &str> {
    code.split(['"', '\'']).skip(1).step_by(2)
}
