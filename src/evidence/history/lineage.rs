//! Which removed line, if any, a line that a commit added is the heir of.
//!
//! Lines are compared by their rare tokens, their neighbours and the block around them. A removed
//! line that has a better heir is never taken, which is what keeps a trace off its neighbours.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::tokens::{self, Kind, Token, tokens};
use super::version::Version;
use crate::base::error::Result;
use crate::outside::git::{Edit, line_edits};

/// What one commit did to one file.
pub struct Rewrite {
    pub old: Arc<Version>,
    /// Empty if the file was deleted.
    pub new: Arc<Version>,
    pub edits: Vec<Edit>,
}

impl Rewrite {
    pub fn between(old: Arc<Version>, new: Arc<Version>) -> Result<Self> {
        let edits = line_edits(&old.text, &new.text)?;
        Ok(Self { old, new, edits })
    }

    /// The old number of a line that was kept, or else the edit that added it.
    pub fn source_of(&self, line: usize) -> Result<usize, &Edit> {
        let passed = self.edits.partition_point(|edit| edit.new.start <= line);
        match passed.checked_sub(1).and_then(|at| self.edits.get(at)) {
            None => Ok(line),
            Some(edit) if edit.new.contains(&line) => Err(edit),
            Some(edit) => Ok(edit.old.end + (line - edit.new.end)),
        }
    }

    pub fn added_lines(&self) -> impl Iterator<Item = usize> + '_ {
        self.edits.iter().flat_map(|edit| edit.new.clone())
    }
}

#[derive(Clone)]
pub struct Ancestor {
    pub version: Arc<Version>,
    pub line: usize,
    /// It stood where its heir stands.
    pub in_place: bool,
    pub score: f64,
}

/// A score that no line in another file is worth looking for to beat.
pub const CONVINCING: f64 = 1.0;
/// The least score that makes a removed line the same line.
pub const PLAUSIBLE: f64 = 0.68;
/// How many of a file's most alike lines are examined closely.
const SHORTLIST: usize = 24;

/// An added line that is looking for its ancestor.
pub struct Heir<'a> {
    version: &'a Arc<Version>,
    line: usize,
    is_code: bool,
    tokens: Vec<Token>,
    /// The tokens that were asked about, which count double.
    focus: &'a [Token],
    /// The tokens of the line that the trace began with. Where lines were joined, they tell which
    /// of the parts is meant.
    today: &'a [Token],
    neighbours: HashSet<String>,
    scope: HashSet<String>,
    weights: RefCell<HashMap<Token, f64>>,
}

impl<'a> Heir<'a> {
    pub fn new(version: &'a Arc<Version>, line: usize, focus: &'a [Token]) -> Self {
        Self {
            version,
            line,
            is_code: version.is_code(line),
            tokens: tokens(version.substance(line)),
            focus,
            today: &[],
            neighbours: neighbours(version, line),
            scope: scope(version, line),
            weights: RefCell::default(),
        }
    }

    #[must_use]
    pub fn leading_to(self, today: &'a [Token]) -> Self {
        Self { today, ..self }
    }

    /// Text that any ancestor is likely to hold, to pass over most files and lines unread.
    pub fn clues(&self) -> Option<regex::Regex> {
        let mut words: Vec<&Token> = self.tokens.iter().collect();
        words.retain(|token| token.kind == Kind::Word && token.text.len() > 1);
        words.sort_by(|a, b| self.weight(b).total_cmp(&self.weight(a)));
        let words = words.into_iter().take(4).map(|token| token.text.clone());
        let written = tokens::factors(self.version.substance(self.line));
        let numbers = self.tokens.iter().filter_map(Token::value).chain(written);
        let numbers = numbers.filter(|&n| n > 1.0).map(|n| n.to_string());
        let mut clues: Vec<String> = words.chain(numbers).map(|s| regex::escape(&s)).collect();
        if clues.is_empty() {
            // `if (n > 0)` can still be known by its spelling and its neighbours.
            let text = tokens::start_of(self.version.substance(self.line)).trim();
            let has_word = text.contains(char::is_alphanumeric);
            clues.push(has_word.then(|| regex::escape(text))?);
        }
        regex::Regex::new(&format!("(?i){}", clues.join("|"))).ok()
    }

    /// The best ancestor among the lines that `rewrite` removed, however poor.
    pub fn search(&self, rewrite: &Rewrite, clues: Option<&regex::Regex>) -> Option<Ancestor> {
        let is_own_file = Arc::ptr_eq(&rewrite.new, self.version);
        let mut alike = Vec::new();
        for edit in &rewrite.edits {
            let in_place = is_own_file && is_beside(edit, self.line);
            for line in edit.old.clone() {
                let text = rewrite.old.line(line);
                let worth_reading = (in_place && edit.old.len() < 200)
                    || clues.is_some_and(|clues| clues.is_match(text));
                if worth_reading && !text.is_empty() && rewrite.old.is_code(line) == self.is_code {
                    let old = tokens(rewrite.old.substance(line));
                    let extracted = self.was_extracted_from(&old, rewrite, edit);
                    let likeness = self.likeness(&old, &rewrite.old);
                    let first_sight = likeness + f64::from(u8::from(in_place)) * 0.2;
                    alike.push((
                        first_sight.max(extracted),
                        likeness,
                        extracted,
                        line,
                        edit,
                        old,
                    ));
                }
            }
        }
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        alike.truncate(SHORTLIST);
        let mut ranked: Vec<_> = alike
            .into_iter()
            .map(|(_, likeness, extracted, line, edit, old)| {
                let in_place = is_own_file && is_beside(edit, self.line);
                let score = self.score(likeness, &old, rewrite, line, in_place.then_some(edit));
                let ancestor = Ancestor {
                    version: Arc::clone(&rewrite.old),
                    line,
                    in_place,
                    score: score.max(extracted) - f64::from(u8::from(!is_own_file)) * 0.05,
                };
                (ancestor, old, extracted > score)
            })
            .collect();
        let lasting = || {
            self.tokens
                .iter()
                .filter(|token| self.today.contains(token))
        };
        let preference = |(ancestor, old, _): &(Ancestor, Vec<Token>, bool)| {
            let held = self.total(lasting().filter(|token| old.contains(token)))
                / self.total(lasting()).max(0.01);
            ancestor.score
                + if ancestor.score >= PLAUSIBLE {
                    0.6 * held
                } else {
                    0.0
                }
        };
        ranked.sort_by(|a, b| preference(b).total_cmp(&preference(a)));
        let mut free = ranked
            .into_iter()
            .take(6)
            .filter(|(ancestor, old, extracted)| {
                *extracted || !self.has_better_heir(old, ancestor, rewrite)
            });
        free.next().map(|(ancestor, ..)| ancestor)
    }

    /// The line of `source` that this one and its neighbours were copied from.
    pub fn copied_from(&self, source: &Arc<Version>) -> Option<Ancestor> {
        let text = self.version.line(self.line).trim();
        // The more the line says by itself, the less its neighbours have to prove.
        let needed = (1.2 - 0.3 * self.total(self.tokens.iter())).clamp(0.2, 0.75);
        let same = (0..source.line_count()).filter(|&line| source.line(line).trim() == text);
        same.take(SHORTLIST)
            .map(|line| Ancestor {
                version: Arc::clone(source),
                line,
                in_place: false,
                score: overlap(&self.neighbours, &neighbours(source, line)),
            })
            .filter(|ancestor| ancestor.score >= needed)
            .max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// The one removed line that spelled out this line's value, as when an expression is given a
    /// name or a line of its own. An expression that is used more often than before is a new use.
    pub fn lifted_from(&self, rewrite: &Rewrite) -> Option<Ancestor> {
        let code = tokens::start_of(self.version.substance(self.line));
        let value = tokens::definition(code).map_or(code, |(_, value)| value);
        let value = value.trim().trim_end_matches([',', ';']);
        let uses = |version: &Version| version.text.matches(value).count();
        if self.total(tokens(value).iter()) < 0.9 || uses(self.version) > uses(&rewrite.old) {
            return None;
        }
        let removed = rewrite.edits.iter().flat_map(|edit| edit.old.clone());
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

    /// Whether the line says enough to be recognised elsewhere.
    pub fn is_distinctive(&self) -> bool {
        self.total(self.tokens.iter()) >= 1.2
    }

    fn weight(&self, token: &Token) -> f64 {
        if let Some(&known) = self.weights.borrow().get(token) {
            return known;
        }
        let emphasis = if self.focus.contains(token) { 2.0 } else { 1.0 };
        let weight = self.version.weight(token) * emphasis;
        self.weights.borrow_mut().insert(token.clone(), weight);
        weight
    }

    fn total<'t>(&self, tokens: impl Iterator<Item = &'t Token>) -> f64 {
        tokens.map(|token| self.weight(token)).sum()
    }

    fn shared(&self, old: &[Token]) -> f64 {
        let kept = |token: &&Token| old.iter().any(|o| o == *token || o.is_rescaled(token));
        self.total(self.tokens.iter().filter(kept))
    }

    fn likeness(&self, old: &[Token], old_version: &Version) -> f64 {
        if self.tokens.is_empty() && old.is_empty() {
            return 1.0;
        }
        let shared = self.shared(old);
        if shared == 0.0 {
            return 0.0;
        }
        let gone = old.iter().filter(|token| !self.tokens.contains(token));
        let old_total = shared + gone.map(|token| old_version.weight(token)).sum::<f64>();
        let new_total = self.total(self.tokens.iter());
        // A line that was split or joined holds all of its ancestor, or is held by it.
        let contained = shared / old_total.min(new_total) * shared.min(1.5) / 1.5;
        (2.0 * shared / (old_total + new_total)).max(0.72 * contained)
    }

    fn score(
        &self,
        likeness: f64,
        old: &[Token],
        rewrite: &Rewrite,
        line: usize,
        in_place: Option<&Edit>,
    ) -> f64 {
        let context = overlap(&self.neighbours, &neighbours(&rewrite.old, line));
        let same_scope = overlap(&self.scope, &scope(&rewrite.old, line));
        let Some(edit) = in_place else {
            // Away from its place, a common line proves little without its neighbours.
            let proof = (0.3 + self.shared(old) / 3.0 + context * 0.5).min(1.0);
            let carried = if self.carries_a_rare_name(rewrite, line) {
                0.2
            } else {
                0.0
            };
            return likeness * proof + 0.3 * context + 0.1 * same_scope + carried - 0.05;
        };
        let from_start = line.abs_diff(edit.old.start) == self.line.abs_diff(edit.new.start);
        let from_end = line.abs_diff(edit.old.end) == self.line.abs_diff(edit.new.end);
        let first_word = |code| tokens(code).into_iter().next();
        let same_opening = first_word(rewrite.old.substance(line)).as_ref() == self.tokens.first();
        let place = 0.12
            + 0.07 * f64::from(u8::from(from_start) + u8::from(from_end) + u8::from(same_opening));
        let likeness = if self.is_piece_of(old) {
            likeness.max(0.57)
        } else {
            likeness
        };
        let score = likeness + place + 0.25 * context + 0.05 * same_scope;
        if likeness < 0.2 { score * 0.7 } else { score }
    }

    /// A long line that was wrapped or split holds each of its pieces, however little they say.
    fn is_piece_of(&self, old: &[Token]) -> bool {
        let telling = || {
            self.tokens
                .iter()
                .filter(|token| token.kind != Kind::Keyword)
        };
        telling().any(|token| token.kind != Kind::Operator)
            && telling().all(|token| old.contains(token))
    }

    /// Whether a rare name left an old line of this file for this one, and is used as often as ever.
    fn carries_a_rare_name(&self, rewrite: &Rewrite, line: usize) -> bool {
        const RARE: usize = 4;
        let uses =
            |version: &Version, name: &str| version.occurrences(&name.to_lowercase(), RARE + 1);
        Arc::ptr_eq(&rewrite.new, self.version)
            && tokens::identifiers(rewrite.old.substance(line)).any(|name| {
                tokens::identifiers(self.version.substance(self.line)).any(|ours| ours == name)
                    && uses(&rewrite.old, name) <= RARE
                    && uses(&rewrite.old, name) == uses(self.version, name)
            })
    }

    /// Scores `LIMIT = 5` as the heir of `f(5)`, if `f(LIMIT)` took its place.
    fn was_extracted_from(&self, old: &[Token], rewrite: &Rewrite, edit: &Edit) -> f64 {
        let Some((name, value)) = tokens::definition(self.version.substance(self.line)) else {
            return 0.0;
        };
        let value = tokens(value);
        let whole = self.total(value.iter());
        let kept = self.total(value.iter().filter(|token| old.contains(token)));
        if whole < 0.5 || kept < 0.7 * whole || edit.new.len() > 40 {
            return 0.0;
        }
        let is_own_file = Arc::ptr_eq(&rewrite.new, self.version);
        let users = edit
            .new
            .clone()
            .filter(|&at| !(is_own_file && at == self.line));
        let replaced = users.map(|at| rewrite.new.code(at)).any(|user| {
            tokens::identifiers(user).any(|used| used == name) && {
                let user = tokens(user);
                !value.iter().all(|token| user.contains(token))
            }
        });
        if replaced { 0.9 } else { 0.0 }
    }

    fn has_better_heir(&self, old: &[Token], ancestor: &Ancestor, rewrite: &Rewrite) -> bool {
        let weigh = |tokens: &mut dyn Iterator<Item = &Token>| -> f64 {
            tokens.map(|token| ancestor.version.weight(token)).sum()
        };
        let closeness = |new: &[Token]| {
            let shared = weigh(&mut old.iter().filter(|token| new.contains(token)));
            let added = self.total(new.iter().filter(|token| !old.contains(token)));
            2.0 * shared / (weigh(&mut old.iter()) + shared + added).max(0.01)
        };
        let ours = closeness(&self.tokens);
        if ours > 0.88 {
            return false;
        }
        let is_own_file = Arc::ptr_eq(&rewrite.new, self.version);
        let beside_old = rewrite
            .edits
            .iter()
            .filter(|edit| edit.old.contains(&ancestor.line));
        let there = beside_old.flat_map(|edit| edit.new.clone().take(150));
        let there = there.filter(|&at| !(is_own_file && at == self.line));
        let here = around(self.line, 30, self.version)
            .filter(|&at| at != self.line && (!is_own_file || rewrite.source_of(at).is_err()));
        let defined = |code| tokens::definition(code).map(|(name, _)| name);
        let was = ancestor.version.substance(ancestor.line);
        let was_defined = defined(was);
        let defines_another =
            defined(self.version.substance(self.line)).is_some_and(|name| !was.contains(name));
        let rivals = there.map(|at| rewrite.new.substance(at));
        rivals
            .chain(here.map(|at| self.version.substance(at)))
            .any(|rival| {
                if defines_another && was_defined.is_some() && defined(rival) == was_defined {
                    return true;
                }
                let own = self.version.substance(self.line);
                if is_piece(own, was) && is_piece(rival, was) && !is_piece(own, rival) {
                    return false;
                }
                let rival = tokens(rival);
                let theirs = closeness(&rival);
                if theirs < ours + 0.1
                    || (theirs < 0.75 && ancestor.in_place && self.is_piece_of(old))
                {
                    return false;
                }
                // When a line is split, each piece is an heir: ours holds what the rival does not.
                let only_ours = |token: &&Token| {
                    old.contains(token) && !rival.contains(token) && token.kind != Kind::Operator
                };
                let needed = if theirs >= 0.75 { 0.4 } else { 0.15 };
                self.total(self.tokens.iter().filter(only_ours))
                    < needed * self.total(self.tokens.iter())
            })
    }
}

/// Whether a line holds all of another's text, however it is spaced.
fn is_piece(piece: &str, whole: &str) -> bool {
    let compact = |line| String::from_iter(tokens::start_of(line).split_whitespace());
    compact(whole).contains(&compact(piece))
}

/// A diff may keep a brace or a blank line between a removed line and its replacement.
fn is_beside(edit: &Edit, line: usize) -> bool {
    (edit.new.start.saturating_sub(2)..edit.new.end + 2).contains(&line)
}

pub fn around(line: usize, reach: usize, version: &Version) -> Range<usize> {
    line.saturating_sub(reach)..(line + reach + 1).min(version.line_count())
}

fn words_of(version: &Version, lines: impl Iterator<Item = usize>) -> HashSet<String> {
    lines
        .flat_map(|line| tokens(version.line(line)))
        .filter(|token| matches!(token.kind, Kind::Word | Kind::Number))
        .map(|token| token.text)
        .collect()
}

fn neighbours(version: &Version, line: usize) -> HashSet<String> {
    let near = around(line, 12, version);
    let has_words = |at: &usize| version.line(*at).contains(char::is_alphanumeric);
    let above = (near.start..line).rev().filter(has_words).take(3);
    let below = (line + 1..near.end).filter(has_words).take(3);
    words_of(version, above.chain(below))
}

fn scope(version: &Version, line: usize) -> HashSet<String> {
    words_of(version, version.enclosing(line).take(3))
}

fn overlap(a: &HashSet<String>, b: &HashSet<String>) -> f64 {
    match a.len() + b.len() {
        0 => 0.5,
        both => 2.0 * a.intersection(b).count() as f64 / both as f64,
    }
}
