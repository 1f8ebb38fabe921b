//! Which lines a change really removes or alters, as opposed to moves, restyles or renames.

use std::collections::HashMap;

use crate::evidence::history::tokens::{Token, TokenKind, tokens};
use crate::evidence::history::{self, Rewrite, Version};

/// A word that is swapped for another on this many lines is being renamed.
const RENAME_SWEEP: usize = 3;
/// In a larger edit, lines are rewritten rather than altered one by one.
const LARGEST_PAIRED_EDIT: usize = 60;

/// A line of code that does not survive the change as it is.
pub struct Loss {
    /// From zero, in the old file.
    pub line: usize,
    pub fate: Fate,
    /// What the line has that its heir lacks.
    pub lost: Vec<Token>,
}

/// Each number is a line of the new file, from zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Removed,
    /// This line takes its place.
    Altered(usize),
    /// It stays, but runs only under this new condition.
    Wrapped(usize),
    /// It stays, but this new exit may come first.
    Bypassed(usize),
}

impl Fate {
    pub fn heir(self) -> Option<usize> {
        match self {
            Self::Altered(heir) => Some(heir),
            _ => None,
        }
    }
}

/// The losses of each file of one change.
pub fn losses(change: &[Rewrite]) -> Vec<Vec<Loss>> {
    let mut added: HashMap<String, usize> = HashMap::new();
    for rewrite in change {
        for line in rewrite.added_lines() {
            *added
                .entry(essence(&rewrite.new, line..line + 1))
                .or_default() += 1;
        }
    }
    let mut losses: Vec<Vec<Loss>> = change
        .iter()
        .map(|rewrite| in_file(rewrite, &mut added))
        .collect();

    let mut swaps: HashMap<_, usize> = HashMap::new();
    for (rewrite, losses) in change.iter().zip(&losses) {
        for swap in losses
            .iter()
            .filter_map(|loss| swapped_words(rewrite, loss))
        {
            *swaps.entry(swap).or_default() += 1;
        }
    }
    for (rewrite, losses) in change.iter().zip(&mut losses) {
        losses.retain(|loss| {
            swapped_words(rewrite, loss).is_none_or(|swap| swaps[&swap] < RENAME_SWEEP)
        });
        losses.extend(super::detours::detours(rewrite));
        losses.sort_by_key(|loss| loss.line);
    }
    losses
}

/// `added` counts the lines that the whole change adds; a removed line that is among them has moved.
fn in_file(rewrite: &Rewrite, added: &mut HashMap<String, usize>) -> Vec<Loss> {
    let (old, new) = (&rewrite.old, &rewrite.new);
    let mut losses = Vec::new();
    for edit in &rewrite.edits {
        let is_rewrapped = essence(old, edit.old.clone()) == essence(new, edit.new.clone());
        if is_rewrapped {
            continue;
        }
        let gone: Vec<usize> = edit
            .old
            .clone()
            .filter(|&line| {
                let moved = added
                    .get_mut(&essence(old, line..line + 1))
                    .filter(|count| **count > 0);
                moved.map(|count| *count -= 1).is_none()
                    && old.code(line).contains(char::is_alphanumeric)
            })
            .collect();
        let is_paired = !gone.is_empty() && edit.new.len() <= LARGEST_PAIRED_EDIT;
        let heirs: Vec<(usize, usize)> = edit
            .new
            .clone()
            .filter(|&line| is_paired && new.is_code(line))
            .filter_map(|line| Some((history::replaced(rewrite, line)?, line)))
            .collect();
        losses.extend(gone.into_iter().map(|line| {
            let own = || {
                heirs
                    .iter()
                    .filter(|(was, _)| *was == line)
                    .map(|&(_, heir)| heir)
            };
            let kept: Vec<Token> = own().flat_map(|heir| tokens(new.code(heir))).collect();
            let mut lost = tokens(old.code(line));
            lost.retain(|token| !kept.contains(token));
            Loss {
                line,
                fate: own().next().map_or(Fate::Removed, Fate::Altered),
                lost,
            }
        }));
    }
    losses
}

/// Code without what a formatter changes: comments, spacing, quote marks and separators.
pub fn essence(version: &Version, lines: std::ops::Range<usize>) -> String {
    let code = lines.flat_map(|line| version.code(line).chars());
    code.filter(|character| !character.is_whitespace() && !"'\",;\\".contains(*character))
        .collect()
}

/// The words that left a line and those that came, if nothing else about it changed.
fn swapped_words(rewrite: &Rewrite, loss: &Loss) -> Option<(Vec<Token>, Vec<Token>)> {
    let before = tokens(rewrite.old.code(loss.line));
    let mut gained = tokens(rewrite.new.code(loss.fate.heir()?));
    gained.retain(|token| !before.contains(token));
    // A tuple's `.0` is a name too, but a chosen number or an operator never is.
    let mut both = loss.lost.iter().chain(&gained);
    let is_wording =
        both.all(|token| token.kind != TokenKind::Operator && !token.is_chosen_number());
    (is_wording && gained.iter().any(|token| token.kind == TokenKind::Word))
        .then(|| (loss.lost.clone(), gained))
}
