//! The comments around a line, each with where it stands.
//!
//! The nearest comment often belongs to a neighbour, and the right one may stand above the
//! enclosing `if`, or inside the block that the line opens.

use crate::evidence::comments::Block;
use crate::evidence::history::Version;
use crate::evidence::history::tokens::{definition, identifiers, start_of};
use crate::evidence::words::terms;

/// How many lines each side are read, besides the comments of the enclosing blocks.
const REACH: usize = 12;

/// The surest tie to the line comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// On the line, or on another line of its statement.
    Beside,
    Above,
    /// First in the block that the line opens.
    Inside,
    /// Above an earlier statement of the same run of lines, or first in the line's block.
    OverRun,
    /// Above a block that the line stands in.
    OverBlock,
    /// It speaks of other code.
    Nearby,
}

#[derive(Debug, Clone)]
pub struct Placing {
    pub position: Position,
    /// Lines of code between the comment and the line.
    pub distance: usize,
    /// Another comment stands between it and the line.
    pub is_interrupted: bool,
    /// It describes an interface.
    pub is_doc: bool,
    /// How much of today's line stood there with it, up to 1.
    pub likeness: f64,
}

impl Placing {
    /// By its place alone, the comment speaks of this very line.
    pub fn is_attached(&self) -> bool {
        self.position <= Position::Inside
    }

    /// It speaks of this line, or of a few lines that this is one of.
    pub fn governs(&self) -> bool {
        let is_close = self.distance <= 4 && !self.is_interrupted && !self.is_doc;
        self.is_attached() || (self.position != Position::Nearby && is_close)
    }
}

/// The closest come first.
pub fn comments(version: &Version, line: usize) -> Vec<(&Block, Placing)> {
    let start = statement_start(version, line);
    let openers: Vec<usize> = version.enclosing(start).collect();
    let top = openers
        .last()
        .copied()
        .unwrap_or(start)
        .min(start.saturating_sub(REACH));
    let blocks = version.comments().blocks.iter();
    let mut placed: Vec<(&Block, Placing)> = blocks
        .filter(|block| block.last_line + REACH > top && block.first_line <= line + 1 + REACH)
        .map(|block| (block, place(version, block, line, start, &openers)))
        .filter(|(block, placing)| {
            placing.position != Position::Nearby || block.last_line + REACH > start
        })
        .collect();
    placed.sort_by_key(|(_, placing)| (placing.position, placing.distance));
    placed
}

/// `start` is where the line's statement starts, and `openers` open the blocks around it.
fn place(
    version: &Version,
    block: &Block,
    line: usize,
    start: usize,
    openers: &[usize],
) -> Placing {
    let (first, last) = (block.first_line - 1, block.last_line - 1);
    let says_something = |at: &usize| version.code(*at).contains(char::is_alphanumeric);
    let is_blank = |at: usize| version.line(at).is_empty();
    let is_owner =
        |at: &usize| *at == line || version.is_code(*at) && !is_preamble(version.code(*at));
    let owner = match block.trails_code {
        true => first,
        false => (last + 1..version.line_count())
            .find(is_owner)
            .unwrap_or(last),
    };
    // The statement whose block the comment is the first thing in.
    let opened = (first.saturating_sub(REACH)..first)
        .rfind(says_something)
        .map(|before| statement_start(version, before))
        // A wrapped signature ends in a line of its own, as deep as the one that opens it.
        .map(|opener| {
            let is_head = |at: &usize| {
                version.is_code(*at)
                    && version.indent(*at) < version.indent(first)
                    && !version.code(*at).trim_start().starts_with(')')
            };
            let is_wrapped = block.is_doc && !is_head(&opener);
            (opener.saturating_sub(4 * REACH)..opener)
                .rfind(|at| is_wrapped && is_head(at))
                .unwrap_or(opener)
        })
        .filter(|&opener| !block.trails_code && version.indent(first) > version.indent(opener));
    let position = if (first..=last).contains(&line)
        || block.trails_code && statement_start(version, first) == start
    {
        Position::Beside
    } else if owner == line || owner == start {
        Position::Above
    } else if first > line && (opened == Some(start) || opened == Some(line)) {
        Position::Inside
    } else if first > line {
        Position::Nearby
    } else if openers.contains(&owner) {
        Position::OverBlock
    } else if !block.trails_code
        && version.indent(owner) <= version.indent(start)
        && !(owner..start).any(is_blank)
        && !names_only(block, version.code(owner), version.code(line))
        && openers
            .iter()
            .all(|&opener| opener < owner || version.indent(opener) >= version.indent(owner))
    {
        Position::OverRun
    } else if block.is_doc && opened.is_some_and(|opener| openers.contains(&opener)) {
        Position::OverBlock
    } else {
        Position::Nearby
    };
    let between = if first > line {
        line + 1..first
    } else {
        last + 1..start
    };
    Placing {
        position,
        distance: between.clone().filter(says_something).count(),
        is_interrupted: between
            .clone()
            .any(|at| !version.is_code(at) && !is_blank(at)),
        is_doc: is_documentation(version, block),
        likeness: 1.0,
    }
}

/// Whether a comment names what the code under it defines, which a later line has no part in.
fn names_only(block: &Block, owner: &str, later: &str) -> bool {
    definition(owner).is_some_and(|(name, _)| {
        let (own, said) = (terms(name), terms(start_of(&block.text)));
        !own.is_empty() && said.contains(&own[0]) && !later.contains(name)
    })
}

/// Whether a comment describes an interface. In Go and C such a comment has no style of its own,
/// but opens with the name that it describes, or stands above a function.
fn is_documentation(version: &Version, block: &Block) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(text: &str) -> Vec<(String, Position)> {
        let version = Version::new("a.py".into(), text.to_owned());
        let line = text.lines().position(|line| line.contains("HERE")).unwrap();
        let placed = comments(&version, line).into_iter();
        placed
            .map(|(block, placing)| (block.text.trim().to_owned(), placing.position))
            .collect()
    }

    #[test]
    fn each_comment_is_placed_by_the_code_that_it_stands_at() {
        let text = "# block\nif ready:\n    a()  # other\n\n    # run\n    b()\n    # above\n    if HERE:  # beside\n        # inside\n        c()\n    # after\n    d()\n";
        let expected = [
            ("beside", Position::Beside),
            ("above", Position::Above),
            ("inside", Position::Inside),
            ("run", Position::OverRun),
            ("block", Position::OverBlock),
            ("other", Position::Nearby),
            ("after", Position::Nearby),
        ];
        assert_eq!(
            positions(text),
            expected.map(|(text, position)| (text.to_owned(), position))
        );
    }

    #[test]
    fn a_docstring_under_a_wrapped_signature_is_inside_it() {
        let text = "def HERE(\n    a,\n    b,\n):\n    \"\"\"Doc.\"\"\"\n    a()\n";
        assert_eq!(positions(text), [("Doc.".to_owned(), Position::Inside)]);
    }

    #[test]
    fn a_docstring_is_found_from_the_end_of_a_long_function_and_a_far_neighbour_is_not() {
        let body = "    step()\n\n".repeat(20);
        let text =
            format!("def f():\n    \"\"\"Doc.\"\"\"\n\n    a()\n    # far\n{body}    HERE()\n");
        assert_eq!(positions(&text), [("Doc.".to_owned(), Position::OverBlock)]);
    }
}
