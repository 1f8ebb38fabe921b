//! What a commit did to a line, once its ancestor is known.

use super::Change;
use super::lineage::Ancestor;
use super::rewrite::Rewrite;
use super::tokens::{self, Token, TokenKind, tokens};
use super::version::Version;

pub struct Delta {
    pub change: Change,
    /// The tokens that the commit put on the line.
    pub born: Vec<Token>,
    /// It did the same to other lines, as a rename or a change of API does.
    pub is_sweep: bool,
}

/// This many lines changed alike are a sweep.
const SWEEP: usize = 4;

/// `own` is what the commit did to the heir's file, if that file was there before.
pub fn compare(
    version: &Version,
    line: usize,
    ancestor: &Ancestor,
    own: Option<&Rewrite>,
    focus: &[Token],
) -> Delta {
    let new = tokens(version.substance(line));
    let old = tokens(ancestor.version.substance(ancestor.line));
    let mut born = gained((version, line), (&ancestor.version, ancestor.line));
    let mut lost = gained((&ancestor.version, ancestor.line), (version, line));
    if born.is_empty() && lost.is_empty() && ancestor.in_place {
        born = finely_gained((version, line), (&ancestor.version, ancestor.line));
        lost = finely_gained((&ancestor.version, ancestor.line), (version, line));
    }
    // A value that is scaled while its name or unit changes is the same value.
    if born
        .iter()
        .chain(&lost)
        .any(|token| token.kind == TokenKind::Word)
    {
        born.retain(|token| !old.iter().any(|was| was.is_rescaled(token)));
        lost.retain(|token| !new.iter().any(|is| is.is_rescaled(token)));
    }
    let changes_a_value = born.iter().any(Token::is_chosen_number);
    let is_sweep = !changes_a_value
        && own.is_some_and(|own| {
            is_rename(version, line, ancestor) || is_repeated(own, &born, &lost)
        });
    let keeps_the_value = !changes_a_value
        && focus
            .iter()
            .any(|token| token.is_chosen_number() && new.contains(token))
        && !born
            .iter()
            .any(|token| focus.contains(token) || token.kind == TokenKind::Operator);
    // Declarations are respelled whenever code changes its home or its language.
    let is_syntax = |token: &Token| token.kind == TokenKind::Keyword && !focus.contains(token);
    let is_home = ancestor.in_place && ancestor.version.path == version.path;
    let is_same = born
        .iter()
        .chain(&lost)
        .all(|token| !is_home && is_syntax(token))
        || is_sweep
        || keeps_the_value;
    let change = match (is_same, is_home) {
        (true, true) => Change::Restyled,
        (true, false) => Change::Moved,
        (false, _) => Change::Changed,
    };
    Delta {
        change,
        born,
        is_sweep,
    }
}

/// A line of some version.
type Place<'a> = (&'a Version, usize);

/// The tokens of one line that the other lacks, leaving out those that rewrapping brought over
/// from the lines beside it.
fn gained(to: Place, from: Place) -> Vec<Token> {
    let had = tokens(from.0.substance(from.1));
    let has = tokens(to.0.substance(to.1));
    // Rewrapping only ever lengthens or shortens a line.
    let rewrapped =
        had.iter().all(|token| has.contains(token)) || has.iter().all(|token| had.contains(token));
    let (near_to, near_from) = (of_statement(to), of_statement(from));
    has.into_iter()
        .filter(|token| !had.contains(token))
        .filter(|token| {
            !rewrapped || count(&near_to, token) > count(&near_from, token) || near_to.is_empty()
        })
        .collect()
}

/// For two lines with the same tokens: those that one uses more often, as when a guard repeats a
/// name, and those at the place where the text of a string differs.
fn finely_gained(to: Place, from: Place) -> Vec<Token> {
    let (is, was) = (to.0.code(to.1), from.0.code(from.1));
    let (has, had) = (tokens::with_repeats(is), tokens::with_repeats(was));
    let (near_to, near_from) = (of_statement(to), of_statement(from));
    let mut gained = tokens(is);
    gained.retain(|token| {
        token.kind != TokenKind::Keyword
            && count(&has, token) > count(&had, token)
            && count(&near_to, token) > count(&near_from, token)
    });
    let (has, had) = (tokens::strings(is), tokens::strings(was));
    if has.len() == had.len() {
        for (is, was) in has.iter().zip(&had) {
            let altered = is.split(' ').filter(|word| !was.contains(word));
            gained.extend(altered.flat_map(tokens));
        }
    }
    gained
}

/// The tokens of a line and of those that it may be wrapped with.
fn of_statement((version, line): Place) -> Vec<Token> {
    let mut lines = version.around(line, 6);
    let continues = |at: usize| !version.code(at).trim_end().ends_with([';', '{', '}']);
    lines.start = (lines.start..line)
        .rev()
        .find(|&at| !continues(at))
        .map_or(lines.start, |at| at + 1);
    lines.end = (line..lines.end)
        .find(|&at| !continues(at))
        .map_or(lines.end, |at| at + 1);
    lines
        .flat_map(|at| tokens::with_repeats(version.code(at)))
        .collect()
}

fn count(all: &[Token], token: &Token) -> usize {
    all.iter().filter(|other| *other == token).count()
}

/// Whether the line differs only in names that are now spelled otherwise throughout the file.
fn is_rename(version: &Version, line: usize, ancestor: &Ancestor) -> bool {
    let (new, old) = (version.code(line), ancestor.version.code(ancestor.line));
    let differing: Vec<_> = tokens::identifiers(new)
        .zip(tokens::identifiers(old))
        .filter(|(is, was)| is != was)
        .collect();
    let restored = differing
        .iter()
        .fold(new.to_owned(), |text, (is, was)| text.replace(is, was));
    !differing.is_empty()
        && tokens(&restored) == tokens(old)
        && differing.iter().all(|(is, was)| {
            let uses = |version: &Version, name| {
                let lines = version.text.lines().filter(|text| text.contains(name));
                lines
                    .filter(|text| tokens::identifiers(text).any(|used| used == name))
                    .take(2)
                    .count()
            };
            uses(&ancestor.version, *is) == 0
                && uses(&ancestor.version, *was) > 1
                && uses(version, *was) == 0
        })
}

fn is_repeated(own: &Rewrite, born: &[Token], lost: &[Token]) -> bool {
    let (version, marks, added) = match born {
        [] => (&own.old, lost, false),
        _ => (&own.new, born, true),
    };
    let replacements = own
        .edits
        .iter()
        .filter(|edit| !edit.old.is_empty() && !edit.new.is_empty());
    let alike = replacements.take(300).filter(|edit| {
        let lines = if added { &edit.new } else { &edit.old };
        lines.clone().take(20).any(|at| {
            let there = tokens(version.code(at));
            marks.iter().all(|token| there.contains(token))
        })
    });
    !marks.is_empty() && alike.take(SWEEP).count() == SWEEP
}
