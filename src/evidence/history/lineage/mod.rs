//! Which older line, if any, a line that a commit added descends from.
//!
//! The added line is the [`Heir`], and the older one its [`Ancestor`]. [`Heir::search`] finds it
//! among the lines that the commit removed, in three moves:
//!
//! 1. shortlist those that are worded most like the heir;
//! 2. score each by its wording, its place and its surroundings (`score`);
//! 3. take the best that no other added line has a better claim to (`rivals`), which is what keeps
//!    a trace off its neighbours.

mod rivals;
mod score;
mod surroundings;

use std::cmp::Reverse;
use std::sync::Arc;

use regex::Regex;

use super::rewrite::Rewrite;
use super::tokens::{self, Token, TokenKind, tokens};
use super::version::Version;
use crate::outside::git::Edit;
use surroundings::NearbyLines;

/// A score that no line in another file is worth looking for to beat.
pub const CONVINCING: f64 = 1.0;
/// The least score that makes a removed line the same line.
pub const PLAUSIBLE: f64 = 0.68;
/// How many of a file's most alike lines are scored.
const SHORTLIST: usize = 24;
/// How many of the best of them may be lost to rivals before the search gives up.
const FINALISTS: usize = 6;

#[derive(Clone)]
pub struct Ancestor {
    pub version: Arc<Version>,
    pub line: usize,
    /// It stood where its heir stands.
    pub in_place: bool,
    pub score: f64,
}

/// An added line that is looking for its ancestor.
pub struct Heir<'a> {
    version: &'a Arc<Version>,
    line: usize,
    tokens: &'a [Token],
    /// The name that it gives a value to, and that value.
    definition: Option<(&'a str, Vec<Token>)>,
    /// The tokens that were asked about, which count double.
    focus: &'a [Token],
    /// The tokens of the line that the trace began with. Where lines were joined, they tell which
    /// of the parts is meant.
    today: &'a [Token],
    surroundings: NearbyLines,
}

/// A removed line that may be the ancestor.
struct Candidate<'r> {
    rewrite: &'r Rewrite,
    /// The edit that removed it, and its place in the old file.
    edit: &'r Edit,
    line: usize,
    tokens: &'r [Token],
    in_place: bool,
    /// How much of their wording it and the heir share, up to 1.
    likeness: f64,
    /// The heir gives a name to a value that this line spelled out.
    gave_its_value: bool,
}

impl<'a> Heir<'a> {
    pub fn new(version: &'a Arc<Version>, line: usize, focus: &'a [Token]) -> Self {
        Self {
            version,
            line,
            tokens: version.tokens(line),
            definition: tokens::definition(version.substance(line))
                .map(|(name, value)| (name, tokens(value))),
            focus,
            today: &[],
            surroundings: NearbyLines::of(version, line),
        }
    }

    #[must_use]
    pub fn leading_to(self, today: &'a [Token]) -> Self {
        Self { today, ..self }
    }

    /// Text that any ancestor is likely to hold, to pass over most files and lines unread: the
    /// heir's rarest words, and its numbers.
    pub fn clues(&self) -> Option<Regex> {
        const RAREST: usize = 4;
        let mut words: Vec<&Token> = self.tokens.iter().collect();
        words.retain(|token| token.kind == TokenKind::Word && token.text.len() > 1);
        words.sort_by(|a, b| self.weight(b).total_cmp(&self.weight(a)));
        let words = words.iter().take(RAREST).map(|token| token.text.clone());
        let values = self.tokens.iter().filter_map(Token::value);
        let numbers = values.chain(tokens::factors(self.code()));
        let numbers = numbers.filter(|&n| n > 1.0).map(|n| n.to_string());
        let mut clues: Vec<String> = words.chain(numbers).map(|s| regex::escape(&s)).collect();
        if clues.is_empty() {
            // `if (n > 0)` can still be known by its spelling and its neighbours.
            let text = tokens::start_of(self.code()).trim();
            let has_word = text.contains(char::is_alphanumeric);
            clues.push(has_word.then(|| regex::escape(text))?);
        }
        Regex::new(&format!("(?i){}", clues.join("|"))).ok()
    }

    /// The best ancestor among the lines that `rewrite` removed, however poor.
    pub fn search(&self, rewrite: &Rewrite, clues: Option<&Regex>) -> Option<Ancestor> {
        let shortlist = self.shortlist(rewrite, clues);
        let mut scored: Vec<_> = shortlist
            .iter()
            .map(|candidate| (candidate, self.score(candidate)))
            .collect();
        scored.sort_by(|(_, a), (_, b)| b.preference.total_cmp(&a.preference));
        let mut finalists = scored.into_iter().take(FINALISTS);
        let (best, score) = finalists
            .find(|(candidate, score)| score.rests_on_value || !self.loses_to_a_rival(candidate))?;
        Some(Ancestor {
            version: Arc::clone(&rewrite.old),
            line: best.line,
            in_place: best.in_place,
            score: score.value,
        })
    }

    fn shortlist<'r>(&self, rewrite: &'r Rewrite, clues: Option<&Regex>) -> Vec<Candidate<'r>> {
        /// In a larger edit, even the lines in the heir's place need a clue to be read.
        const LARGEST_READ_WHOLE: usize = 200;
        let is_code = self.version.is_code(self.line);
        let mut removed = Vec::new();
        for edit in &rewrite.edits {
            let in_place = self.stands_in(rewrite) && is_beside(edit, self.line);
            for line in edit.old.clone() {
                let text = rewrite.old.line(line);
                let is_worth_reading = (in_place && edit.old.len() < LARGEST_READ_WHOLE)
                    || clues.is_some_and(|clues| clues.is_match(text));
                if is_worth_reading && !text.is_empty() && rewrite.old.is_code(line) == is_code {
                    removed.push((edit, line, in_place));
                }
            }
        }
        self.thin_out(&mut removed, &rewrite.old);
        let candidate = |(edit, line, in_place)| {
            let tokens = rewrite.old.tokens(line);
            Candidate {
                likeness: self.likeness(tokens, &rewrite.old),
                gave_its_value: self.names_a_value_of(tokens, rewrite, edit),
                rewrite,
                edit,
                line,
                tokens,
                in_place,
            }
        };
        let mut candidates = Vec::from_iter(removed.into_iter().map(candidate));
        candidates.sort_by(|a, b| b.at_a_glance().total_cmp(&a.at_a_glance()));
        candidates.truncate(SHORTLIST);
        candidates
    }

    /// Of a great many removed lines, keeps those that have the most of the heir's tokens.
    fn thin_out(&self, removed: &mut Vec<(&Edit, usize, bool)>, old: &Version) {
        const MOST_COMPARED: usize = 200;
        if removed.len() <= MOST_COMPARED {
            return;
        }
        let weights = Vec::from_iter(self.tokens.iter().map(|it| (it, self.weight(it))));
        let whole = self.total(self.tokens);
        removed.sort_by_cached_key(|&(_, line, in_place)| {
            let has = old.tokens(line);
            let held = weights.iter().filter(|(token, _)| has.contains(token));
            let share = held.map(|(_, weight)| weight).sum::<f64>() / whole;
            let worth = share + if in_place { 0.2 } else { 0.0 };
            (Reverse((worth * 1e6) as u32), has.len())
        });
        removed.truncate(MOST_COMPARED);
        removed.sort_unstable_by_key(|&(_, line, _)| line);
    }

    /// The line of `source` that this one and its neighbours were copied from.
    pub fn copied_from(&self, source: &Arc<Version>) -> Option<Ancestor> {
        // The more the line says by itself, the less its neighbours have to prove.
        let needed = (1.2 - 0.3 * self.total(self.tokens)).clamp(0.2, 0.75);
        let same = source.lines_reading(self.version.line(self.line));
        self.most_at_home(source, same.take(SHORTLIST))
            .filter(|ancestor| ancestor.score >= needed)
    }

    /// Of some lines of `source`, the one whose neighbours are most like this one's.
    pub fn most_at_home(
        &self,
        source: &Arc<Version>,
        lines: impl Iterator<Item = usize>,
    ) -> Option<Ancestor> {
        let ancestor = |line| Ancestor {
            version: Arc::clone(source),
            line,
            in_place: false,
            score: self.surroundings.shared_neighbours(source, line),
        };
        lines
            .map(ancestor)
            .max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// The one removed line that spelled out this line's value, as when an expression is given a
    /// name or a line of its own. An expression that is used more often than before is a new use.
    pub fn lifted_from(&self, rewrite: &Rewrite) -> Option<Ancestor> {
        const LEAST_WEIGHT: f64 = 0.9;
        let code = tokens::start_of(self.code());
        let value = tokens::definition(code).map_or(code, |(_, value)| value);
        let value = value.trim().trim_end_matches([',', ';']);
        let uses = |version: &Version| version.text.matches(value).count();
        if self.total(&tokens(value)) < LEAST_WEIGHT || uses(self.version) > uses(&rewrite.old) {
            return None;
        }
        let removed = rewrite.removed_lines();
        let mut holders = removed.filter(|&line| rewrite.old.code(line).contains(value));
        let (Some(line), None) = (holders.next(), holders.next()) else {
            return None;
        };
        Some(Ancestor {
            version: Arc::clone(&rewrite.old),
            line,
            in_place: false,
            score: PLAUSIBLE,
        })
    }

    /// Whether the line says enough to be recognised elsewhere: more than one rare word does.
    pub fn is_distinctive(&self) -> bool {
        self.total(self.tokens) >= 1.2
    }

    fn code(&self) -> &str {
        self.version.substance(self.line)
    }

    /// Whether `rewrite` is of the heir's own file.
    fn stands_in(&self, rewrite: &Rewrite) -> bool {
        Arc::ptr_eq(&rewrite.new, self.version)
    }

    /// The lines that an edit of `rewrite` added, but for the heir itself.
    fn others_added(&self, rewrite: &Rewrite, edit: &Edit) -> impl Iterator<Item = usize> + use<> {
        let own = self.stands_in(rewrite).then_some(self.line);
        edit.new.clone().filter(move |&line| Some(line) != own)
    }

    /// How much a token says about which line is meant: about 1 for a rare word.
    fn weight(&self, token: &Token) -> f64 {
        let emphasis = if self.focus.contains(token) { 2.0 } else { 1.0 };
        self.version.weight(token) * emphasis
    }

    fn total<'t>(&self, tokens: impl IntoIterator<Item = &'t Token>) -> f64 {
        tokens.into_iter().map(|token| self.weight(token)).sum()
    }
}

impl Candidate<'_> {
    fn code(&self) -> &str {
        self.rewrite.old.substance(self.line)
    }
}

/// A diff may keep a brace or a blank line between a removed line and its replacement.
fn is_beside(edit: &Edit, line: usize) -> bool {
    (edit.new.start.saturating_sub(2)..edit.new.end + 2).contains(&line)
}
