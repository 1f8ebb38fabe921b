//! The comments around a line, each with how surely its place says that it speaks of that line.
//!
//! The nearest comment often belongs to a neighbour, and the right one may stand above the
//! enclosing `if`, inside the block that the line opens, or where the constant is used.

use crate::evidence::comments::Block;
use crate::evidence::history::Version;
use crate::evidence::history::tokens::{definition, identifiers};
use crate::evidence::words::identifier_parts;

/// How many lines each side are read.
const REACH: usize = 12;
/// A constant that is used more often than this is not explained by any one use.
const MOST_USES: usize = 4;

pub struct Placed<'a> {
    pub block: &'a Block,
    pub closeness: f64,
    /// The line that the comment stands at, if that is another one.
    pub neighbour: Option<usize>,
}

pub fn comments(version: &Version, line: usize) -> Vec<Placed<'_>> {
    let mut placed = around(version, line);
    let Some((name, _)) = definition(version.code(line)) else {
        return placed;
    };
    let is_constant = version.indent(line) == 0 || !name.contains(char::is_lowercase);
    let is_rare_field =
        identifier_parts(name).len() > 1 && version.occurrences(&name.to_lowercase(), 20) < 10;
    if !(is_constant || is_rare_field) || name.len() < 4 {
        return placed;
    }
    let mut uses: Vec<usize> = version
        .text
        .match_indices(name)
        .map(|(at, _)| version.line_at(at))
        .collect();
    uses.dedup();
    uses.retain(|&at| at != line && identifiers(version.substance(at)).any(|used| used == name));
    let trust = match (uses.len() <= MOST_USES, is_constant) {
        (true, true) => 0.65,
        (false, true) => 0.3,
        (_, false) => 0.5,
    };
    for at in uses.into_iter().take(3 * MOST_USES) {
        for mut other in around(version, at) {
            if other.closeness >= 0.5
                && !placed
                    .iter()
                    .any(|known| std::ptr::eq(known.block, other.block))
            {
                other.closeness *= trust;
                placed.push(other);
            }
        }
    }
    placed
}

/// Whether a comment describes an interface. In Go and C such a comment has no style of its own,
/// but opens with the name that it describes, or stands above a function.
pub fn is_documentation(version: &Version, block: &Block) -> bool {
    let declared = version.code(block.last_line);
    let opening = identifiers(&block.text)
        .next()
        .filter(|word| word.len() > 3);
    // A script's top level also has plain calls, with no type or keyword before the name.
    let is_signature = |(name, rest): (&str, &str)| name.trim().contains(' ') || rest.contains('{');
    let is_function = version.indent(block.last_line) == 0
        && declared.split_once('(').is_some_and(is_signature)
        && definition(declared).is_none();
    block.is_doc
        || (!block.trails_code
            && (is_function || identifiers(declared).any(|name| Some(name) == opening)))
}

fn around(version: &Version, line: usize) -> Vec<Placed<'_>> {
    let start = statement_start(version, line);
    let enclosing: Vec<usize> = version.enclosing(start).take(2).collect();
    let near =
        |block: &&Block| block.last_line + REACH > start && block.first_line <= line + 1 + REACH;
    let blocks = version.comments().blocks.iter().filter(near);
    blocks
        .map(|block| {
            let (first, last) = (block.first_line - 1, block.last_line - 1);
            let (closeness, neighbour) = if (first..=last).contains(&line) {
                (1.0, None)
            } else if block.trails_code {
                let is_same_statement = statement_start(version, first) == start;
                (if is_same_statement { 0.5 } else { 0.0 }, Some(first))
            } else if first > line {
                below(version, line, first)
            } else {
                above(version, line, start, last, &enclosing)
            };
            Placed {
                block,
                closeness,
                neighbour,
            }
        })
        .collect()
}

/// A comment that comes first in the block that the line opens speaks of that line.
fn below(version: &Version, line: usize, first: usize) -> (f64, Option<usize>) {
    let start = statement_start(version, line);
    let between = (line + 1..first).filter(|&at| version.code(at).contains(char::is_alphanumeric));
    let is_inside = version.indent(first) > version.indent(start)
        && between
            .into_iter()
            .all(|at| statement_start(version, at) == start);
    let next = (first..version.line_count()).find(|&at| version.is_code(at));
    (
        if is_inside { 0.8 } else { 0.0 },
        next.filter(|_| !is_inside),
    )
}

fn above(
    version: &Version,
    line: usize,
    start: usize,
    last: usize,
    enclosing: &[usize],
) -> (f64, Option<usize>) {
    let is_blank = |at: usize| version.line(at).is_empty();
    let owner = (last + 1..=line)
        .find(|&at| at == line || (version.is_code(at) && !is_preamble(version.code(at))));
    let owner = owner.unwrap_or(line);
    let gaps = (last + 1..owner).filter(|&at| is_blank(at)).count();
    let detached = 0.25 * gaps as f64;
    if owner == line {
        return ((1.0 - detached).max(0.0), None);
    }
    if owner == start {
        return (
            (0.9 - detached - 0.05 * (line - start) as f64).max(0.3),
            None,
        );
    }
    let statements = (owner..start)
        .filter(|&at| version.code(at).contains(char::is_alphanumeric))
        .count() as f64;
    let is_interrupted = (owner..start).any(|at| !version.is_code(at) && !is_blank(at));
    let closeness = if enclosing.contains(&owner) {
        0.75 - 0.05 * statements
    } else if (owner..start).any(is_blank) || version.indent(owner) > version.indent(start) {
        0.15
    } else {
        0.75 - 0.08 * statements
    };
    let closeness = closeness - detached - if is_interrupted { 0.25 } else { 0.0 };
    (closeness.max(0.0), Some(owner))
}

/// Attributes, decorators and conditional compilation stand between a comment and its code.
fn is_preamble(code: &str) -> bool {
    let code = code.trim_start();
    let directive = code.strip_prefix('#').map(str::trim_start);
    directive.is_some_and(|rest| rest.starts_with("if") || rest.starts_with('['))
        || (code.starts_with('@') && !code.contains(" ="))
}

/// The first line of the statement that a line continues.
fn statement_start(version: &Version, line: usize) -> usize {
    let continues = |at: usize| {
        let (before, own) = (
            version.code(at - 1).trim_end(),
            version.code(at).trim_start(),
        );
        let is_deeper = version.indent(at) > version.indent(at - 1);
        !before.is_empty()
            && (before.ends_with(['(', '\\', '=', '&', '|', '+'])
                || (before.ends_with(',') && is_deeper)
                || ["&&", "||", ".", "?", ": ", "+ ", "and ", "or "]
                    .iter()
                    .any(|joint| own.starts_with(joint)))
    };
    let earliest = line.saturating_sub(6);
    (earliest + 1..=line)
        .rev()
        .find(|&at| !continues(at))
        .unwrap_or(earliest)
}
