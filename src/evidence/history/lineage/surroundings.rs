//! The words around a line, which tell it from others that read the same.

use std::collections::HashSet;

use crate::evidence::history::tokens::{TokenKind, tokens};
use crate::evidence::history::version::Version;

/// How many lines are read above, below, and outwards.
const LINES: usize = 3;

pub struct NearbyLines {
    /// The words of the nearest lines.
    neighbours: HashSet<String>,
    /// The words of the lines that open the blocks around it.
    scope: HashSet<String>,
}

impl NearbyLines {
    pub fn of(version: &Version, line: usize) -> Self {
        Self {
            neighbours: neighbours(version, line),
            scope: scope(version, line),
        }
    }

    /// How alike these neighbours and another line's are, up to 1.
    pub fn shared_neighbours(&self, version: &Version, line: usize) -> f64 {
        overlap(&self.neighbours, &neighbours(version, line))
    }

    pub fn shared_scope(&self, version: &Version, line: usize) -> f64 {
        overlap(&self.scope, &scope(version, line))
    }
}

fn neighbours(version: &Version, line: usize) -> HashSet<String> {
    let near = version.around(line, 12);
    let has_words = |at: &usize| version.line(*at).contains(char::is_alphanumeric);
    let above = (near.start..line).rev().filter(has_words).take(LINES);
    let below = (line + 1..near.end).filter(has_words).take(LINES);
    words_of(version, above.chain(below))
}

fn scope(version: &Version, line: usize) -> HashSet<String> {
    words_of(version, version.enclosing(line).take(LINES))
}

fn words_of(version: &Version, lines: impl Iterator<Item = usize>) -> HashSet<String> {
    lines
        .flat_map(|line| tokens(version.line(line)))
        .filter(|token| matches!(token.kind, TokenKind::Word | TokenKind::Number))
        .map(|token| token.text)
        .collect()
}

/// Dice's coefficient. Two empty sets say nothing either way.
fn overlap(a: &HashSet<String>, b: &HashSet<String>) -> f64 {
    match a.len() + b.len() {
        0 => 0.5,
        both => 2.0 * a.intersection(b).count() as f64 / both as f64,
    }
}
