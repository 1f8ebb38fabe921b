//! Joins neighbouring comments into blocks, and takes their markers and decoration off.

use super::lexer::{LexedSpan, Style};
use super::{Block, Comments, line_starts};

/// A block in the making, with what decides whether the next comment joins it.
struct Draft<'a> {
    block: Block,
    lines: Vec<&'a str>,
    opener: &'a LexedSpan,
    column: usize,
}

pub(super) fn gather(text: &str, spans: &[LexedSpan], comments: &Comments) -> Vec<Block> {
    let starts = line_starts(text);
    let mut drafts: Vec<Draft> = Vec::new();
    for span in spans {
        let first_line = starts.partition_point(|&start| start <= span.whole.start);
        let column = span.whole.start - starts[first_line - 1];
        let (lines, is_doc) = unmarked(text, span);
        let last_line = first_line + lines.len() - 1;
        let trails_code = !comments.code(first_line).is_empty();
        if let Some(draft) = drafts.last_mut()
            && draft.block.last_line + 1 == first_line
            && (draft.opener.marker, draft.block.is_doc) == (span.marker, is_doc)
            && !trails_code
            && (!draft.block.trails_code || draft.column == column)
            && lines.len() == 1
            && !text[draft.opener.whole.clone()].contains('\n')
        {
            draft.block.last_line = last_line;
            draft.lines.extend(lines);
            continue;
        }
        let block = Block {
            first_line,
            last_line,
            text: String::new(),
            trails_code,
            is_doc,
        };
        drafts.push(Draft {
            block,
            lines,
            opener: span,
            column,
        });
    }
    let finish = |draft: Draft| Block {
        text: dedented(&draft.lines, draft.opener.style),
        ..draft.block
    };
    drafts.into_iter().map(finish).collect()
}

/// A comment's lines without markers, and whether it is documentation.
fn unmarked<'a>(text: &'a str, span: &LexedSpan) -> (Vec<&'a str>, bool) {
    let body = &text[span.body.clone()];
    if span.style == Style::Docstring {
        return (body.split('\n').map(str::trim_end).collect(), true);
    }
    let repeated = |c: char| c.is_ascii_punctuation() && span.marker.ends_with(c);
    let extra = body.len() - body.trim_start_matches(repeated).len();
    let (doc_marks, plain): (&[&str], _) = match span.marker {
        "//" | "/*" => (&["!<", "!", "<"], &body[extra..]),
        "--" | "{-" => (&[" |", " ^", "|"], &body[extra..]),
        "#" => (&["' ", ": "], &body[extra..]),
        _ => (&[], &body[extra..]),
    };
    let doc_body = doc_marks.iter().find_map(|mark| plain.strip_prefix(mark));
    let is_doc = doc_body.is_some() || (extra == 1 && ["//", "/*", "(*"].contains(&span.marker));
    let lines = doc_body.unwrap_or(plain).split('\n').enumerate();
    let lines = lines.map(|(index, line)| {
        let starred = line.trim_start().strip_prefix('*').filter(|_| index > 0);
        let starred = starred.filter(|rest| !rest.starts_with(char::is_alphanumeric));
        undecorated(
            starred
                .map_or(line, |rest| rest.trim_start_matches('*'))
                .trim_end(),
        )
    });
    (lines.collect(), is_doc)
}

/// Drops rules such as `-----`, and the right-hand side of a box.
fn undecorated(line: &str) -> &str {
    let bare = line.trim_end_matches(['*', '-', '=', '#', '/', '~']);
    let is_border = bare.ends_with("  ") || (bare.ends_with(' ') && line.len() - bare.len() > 2);
    if bare.trim().is_empty() || is_border {
        bare.trim_end()
    } else {
        line
    }
}

/// Keeps relative indentation, which tells a code sample from the prose around it.
fn dedented(lines: &[&str], style: Style) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    // The first line of a block starts at its marker, wherever the others do.
    let own_margin = usize::from(style != Style::Line);
    let aligned = lines
        .iter()
        .skip(own_margin)
        .filter(|line| !line.is_empty());
    let margin = aligned.map(|line| indent(line)).min().unwrap_or(0);
    let lines = lines.iter().enumerate().map(|(index, line)| {
        let cut = if index < own_margin {
            indent(line)
        } else {
            margin.min(indent(line))
        };
        &line[cut..]
    });
    lines.collect::<Vec<_>>().join("\n")
}
