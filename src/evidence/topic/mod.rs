//! The thing asked about: a line, and the part of it that the question points at.

mod amounts;
mod focus;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use amounts::{UNITS, amounts_in, is_same_amount};
pub use focus::Asks;
use focus::Focus;

use super::history::tokens::{self, Token, TokenKind, tokens};
use super::history::{Step, Version, stem_and_extension};
use super::words::{identifier_parts, terms};

/// Words that any question or any code may hold.
const GENERIC: &str = "add array call case change check code come count data different done \
    else err error false file first function get give go instead item key keep len length let like \
    line list make method name need new nil none null number object ok option param particular \
    pick plain put rather really result right run set special str string take test thing true try \
    turn type use usual val value way whole work write";

static GENERIC_TERMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| terms(GENERIC).into_iter().collect());

/// Terms, each with how surely it points at one place in the file, up to 1.
pub type Vocabulary = HashMap<String, f64>;

pub struct Topic {
    pub asks: Asks,
    /// The question is only "why?".
    pub is_bare: bool,
    /// The line's tokens, with how much each says.
    pub tokens: Vec<(Token, f64)>,
    /// The tokens that the question points at. Empty means the whole line.
    pub focus: Vec<Token>,
    pub focus_terms: HashSet<String>,
    pub question: Vocabulary,
    /// The line's words, also those that it once had: old messages use the old names.
    pub line: Vocabulary,
    /// The words of the few lines around it.
    pub around: Vocabulary,
    /// The names of the blocks that it stands in, and of its file.
    pub scope: Vocabulary,
    /// The words of what the asker expected instead, which the line does not have.
    pub alternative: Vocabulary,
    /// The whole names on the line that are more than one word, as they are spelled.
    pub names: Vec<String>,
    /// The values in focus, and the factors that they are written with.
    amounts: Vec<f64>,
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
        let code_of = |at| terms(tokens::start_of(version.code(at)));
        let own = terms(code);
        let around = (line.saturating_sub(2)..line + 5).flat_map(code_of);
        let file = terms(&String::from_utf8_lossy(
            stem_and_extension(&version.path).0,
        ));
        let scope = version
            .enclosing(line)
            .take(4)
            .flat_map(code_of)
            .chain(file);
        let is_compound = |name: &&str| identifier_parts(name).len() > 1;
        Self {
            asks,
            is_bare,
            tokens: all
                .iter()
                .map(|token| (token.clone(), version.weight(token)))
                .collect(),
            focus_terms: focus
                .iter()
                .filter(|token| token.kind == TokenKind::Word)
                .flat_map(|token| terms(&token.text))
                .collect(),
            focus,
            question: vocabulary(version, terms(if is_bare { "" } else { question })),
            around: vocabulary(version, around.filter(|term| !own.contains(term))),
            scope: vocabulary(version, scope.filter(|term| !own.contains(term))),
            alternative: vocabulary(
                version,
                alternative.into_iter().filter(|term| !own.contains(term)),
            ),
            line: vocabulary(version, own),
            names: tokens::identifiers(code)
                .filter(is_compound)
                .map(String::from)
                .collect(),
            amounts,
            missed: &spellings(question) - &spellings(code),
        }
    }

    pub fn learn_past_names(&mut self, steps: &[Step]) {
        for Step { version, line, .. } in steps {
            let then = terms(tokens::start_of(version.substance(*line)));
            for (term, rarity) in vocabulary(version, then) {
                self.line.entry(term).or_insert(rarity);
            }
        }
    }

    /// Whether some prose gives the value in focus, in any unit.
    pub fn has_amount_in(&self, text: &str) -> bool {
        let is_ours = |said: f64| self.amounts.iter().any(|&ours| is_same_amount(said, ours));
        !self.amounts.is_empty() && amounts_in(text).into_iter().any(is_ours)
    }

    /// How much of the line is among some tokens, up to 1.
    pub fn share_in(&self, these: &[Token]) -> f64 {
        self.share(these, |_| true)
    }

    /// The same for the part of it that was asked about.
    pub fn focus_share_in(&self, these: &[Token]) -> f64 {
        self.share(these, |token| {
            self.focus.is_empty() || self.focus.contains(token)
        })
    }

    fn share(&self, these: &[Token], counts: impl Fn(&Token) -> bool) -> f64 {
        let counted = || self.tokens.iter().filter(|(token, _)| counts(token));
        let whole: f64 = counted().map(|(_, weight)| weight).sum();
        let among = counted().filter(|(token, _)| these.contains(token));
        if whole > 0.0 {
            among.map(|(_, weight)| weight).sum::<f64>() / whole
        } else {
            1.0
        }
    }

    /// Whether a commit took off the line what the question misses there.
    pub fn misses_what_left(&self, step: &Step) -> bool {
        step.before.as_ref().is_some_and(|(old, was)| {
            let left =
                &spellings(old.substance(*was)) - &spellings(step.version.substance(step.line));
            !left.is_disjoint(&self.missed)
        })
    }

    /// Whether a line, as it once was, lacked the value in focus.
    pub fn had_another_value(&self, then: &str) -> bool {
        let then = tokens(then);
        let had = |token: &Token| {
            then.iter()
                .any(|was| was == token || was.is_rescaled(token))
        };
        self.asks != Asks::Line && !self.focus.iter().any(had)
    }
}

/// A term that the file uses throughout points at no one line of it.
fn vocabulary(version: &Version, terms: impl IntoIterator<Item = String>) -> Vocabulary {
    let telling = |term: &String| !is_generic(term) && !tokens::is_keyword(term);
    let rarity = |term: String| {
        let uses = version.occurrences(&term).max(1) as f64;
        (term, uses.powf(-0.3))
    };
    terms.into_iter().filter(telling).map(rarity).collect()
}

/// The telling names of some code or a question, whole and in parts, and its numbers.
fn spellings(text: &str) -> HashSet<String> {
    let parts = tokens(text)
        .into_iter()
        .filter(|token| token.kind == TokenKind::Word || token.is_chosen_number());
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
