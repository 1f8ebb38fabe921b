//! Lines that a change keeps, and yet may stop from running: by a new condition around them, or
//! a new exit before them. Only lines under a comment count, since every guard does this to some.

use super::losses::{Fate, Loss};
use crate::evidence::history::tokens::{lexemes, tokens};
use crate::evidence::history::{Rewrite, Version};
use crate::evidence::record::placing;

/// How far below a new condition or exit its effect is looked for.
const REACH: usize = 30;

pub fn detours(rewrite: &Rewrite) -> Vec<Loss> {
    let (old, new) = (&rewrite.old, &rewrite.new);
    let mut losses: Vec<Loss> = Vec::new();
    let insertions = rewrite
        .edits
        .iter()
        .filter(|edit| !edit.old.clone().any(|line| old.is_code(line)));
    for added in insertions.flat_map(|edit| edit.new.clone()) {
        let Some((fate, depth)) = detour(new, added) else {
            continue;
        };
        let below =
            (added + 1..new.line_count().min(added + REACH)).filter(|&line| new.is_code(line));
        let skipped = below.take_while(|&line| new.indent(line) >= depth);
        for line in skipped.filter_map(|line| rewrite.source_of(line).ok()) {
            let is_guarded = || {
                placing::comments(old, line)
                    .first()
                    .is_some_and(|(_, placing)| placing.is_attached())
            };
            if !losses
                .iter()
                .rev()
                .take(REACH)
                .any(|known| known.line == line)
                && is_guarded()
            {
                losses.push(Loss {
                    line,
                    fate,
                    lost: tokens(old.code(line)),
                });
            }
        }
    }
    losses
}

/// What a new line does to the lines below it that are indented at least so far.
fn detour(new: &Version, line: usize) -> Option<(Fate, usize)> {
    let has = |words: &[&str]| lexemes(new.code(line)).any(|word| words.contains(&word));
    let (is_condition, is_exit) = (
        has(&["if", "unless"]),
        has(&["return", "continue", "break", "goto"]),
    );
    let depth = match (is_condition, is_exit) {
        (false, false) => return None,
        (true, false) => return Some((Fate::Wrapped(line), new.indent(line) + 1)),
        (true, true) => new.indent(line),
        // An exit that is the body of a guard skips what follows the guard.
        (false, true) => {
            let guard = new
                .enclosing(line)
                .next()
                .filter(|&opener| lexemes(new.code(opener)).any(|word| word == "if"));
            new.indent(guard.unwrap_or(line))
        }
    };
    (depth > 0).then_some((Fate::Bypassed(line), depth))
}
