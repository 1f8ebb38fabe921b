//! Groups lines into passages: a subject, a wrapped paragraph, a bullet, a line of code.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::kinds::{is_surely_code, is_trailer, reads_as_prose};
use super::{Form, SentenceKind};
use crate::evidence::words::{is_cjk, is_stop_word};

/// A line narrower than this was ended by its author, not by wrapping.
const SHORT_LINE: usize = 48;

pub(super) struct TextBlock {
    pub span: Range<usize>,
    pub kind: SentenceKind,
    pub paragraph: usize,
    pub is_subject: bool,
    pub is_bullet: bool,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Where `text`, which is trimmed, starts.
    start: usize,
    text: &'a str,
    indent: usize,
}

pub(super) fn passages(text: &str, form: Form) -> Vec<TextBlock> {
    let mut passages: Vec<TextBlock> = Vec::new();
    // The last line of the prose passage that the next line may continue.
    let mut open: Option<Line> = None;
    let (mut paragraph, mut margin) = (0, None);
    let (mut fenced, mut after_blank) = (false, false);
    for line in lines(text) {
        let fence = is_fence(line.text);
        fenced ^= fence;
        if fence || is_rule(line.text) {
            (open, after_blank) = (None, true);
            continue;
        }
        let last = passages.last();
        let mark = list_mark(line.text).filter(|_| {
            open.is_none_or(|open| {
                last.is_some_and(|last| last.is_bullet) || opens_list(open, line)
            })
        });
        let is_subject = form == Form::Message && last.is_none();
        let indented = line.indent >= *margin.get_or_insert(line.indent) + 2;
        let kind = if fenced || form == Form::Code {
            SentenceKind::Code
        } else if is_subject && !is_trailer(line.text) {
            SentenceKind::Prose
        } else {
            kind_of(line, open, indented && mark.is_none())
        };
        let end = line.start + line.text.len();
        if let (Some(previous), Some(last)) = (open, passages.last_mut())
            && kind == SentenceKind::Prose
            && mark.is_none()
            && continues(previous, line, last)
        {
            last.span.end = end;
            open = Some(line);
            continue;
        }
        if passages
            .last()
            .is_some_and(|last| after_blank || last.is_subject)
        {
            paragraph += 1;
        }
        let heading = heading_mark(line.text).filter(|_| form == Form::Text);
        let mark_length = mark.or(heading).filter(|_| kind == SentenceKind::Prose);
        let body = line.text[mark_length.unwrap_or(0)..].trim_start();
        let is_bullet = kind == SentenceKind::Prose && mark.is_some();
        passages.push(TextBlock {
            span: end - body.len()..end,
            kind: if is_bullet && is_trailer(body) {
                SentenceKind::Trailer
            } else {
                kind
            },
            paragraph,
            is_subject,
            is_bullet,
        });
        let is_prose = passages
            .last()
            .is_some_and(|last| last.kind == SentenceKind::Prose);
        open = Some(line)
            .filter(|_| is_prose && (heading.is_none() || line.text.width() > SHORT_LINE));
        after_blank = false;
    }
    passages
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut next = 0;
    text.split_inclusive('\n').map(move |raw| {
        let body = raw.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let lead = &raw[..raw.len() - body.len()];
        let start = next + lead.len();
        next += raw.len();
        Line {
            start,
            text: body.trim_end(),
            indent: lead.chars().map(|c| if c == '\t' { 8 } else { 1 }).sum(),
        }
    })
}

fn kind_of(line: Line, open: Option<Line>, indented: bool) -> SentenceKind {
    let mid_sentence = open.is_some_and(|open| !ends_clause(open.text));
    // "… as reported in\nissue #12." is the end of a sentence, not a trailer.
    let wrapped =
        mid_sentence && line.text.starts_with(char::is_lowercase) && !line.text.contains(": ");
    let set_off = open.is_none_or(|open| open.text.ends_with(':') && line.indent > open.indent + 1);
    if !wrapped && is_trailer(line.text) {
        SentenceKind::Trailer
    } else if (is_surely_code(line.text) && !open.is_some_and(|open| dangles(open.text)))
        || (indented && set_off && !reads_as_prose(line.text))
    {
        SentenceKind::Code
    } else {
        SentenceKind::Prose
    }
}

/// Whether `line` carries on the passage that `previous` is in.
fn continues(previous: Line, line: Line, passage: &TextBlock) -> bool {
    if dangles(previous.text) {
        return true;
    }
    let is_short = previous.text.width() < SHORT_LINE;
    let opens_sentence = line
        .text
        .starts_with(|c: char| c.is_uppercase() || is_cjk(c));
    if passage.is_subject {
        return !is_short && !opens_sentence && !ends_clause(previous.text);
    }
    if passage.is_bullet && line.indent > previous.indent {
        return true;
    }
    let is_korean_end = previous
        .text
        .ends_with(['다', '요', '음', '함', '됨', '임']);
    let first_word = line.text.split_whitespace().next().unwrap_or_default();
    let had_room = is_short && previous.text.width() + first_word.width().min(24) < SHORT_LINE + 8;
    // "Thanks to Ada\nLovelace." is one sentence, however short its first line.
    let closes_at_once = first_word.ends_with('.');
    let is_break = is_korean_end
        || (had_room && opens_sentence && !closes_at_once && !previous.text.ends_with([':', '.']));
    !is_break && !starts_entry(line.text)
}

/// Whether a line stops where no sentence can.
fn dangles(line: &str) -> bool {
    let last = line.rsplit(char::is_whitespace).next().unwrap_or_default();
    let may_end = [
        "it", "this", "that", "them", "too", "now", "here", "again", "all", "one",
    ];
    line.ends_with([',', '，', '、', '('])
        || last.to_lowercase().ends_with("n't")
        || ["never", "without", "NOT", "Never", "NEVER"].contains(&last)
        || (is_stop_word(last) && !may_end.contains(&last))
}

fn ends_clause(line: &str) -> bool {
    line.ends_with(['.', ':', '!', '?', '。', '：', '！', '？'])
}

/// A documentation tag, a table row or a marker such as `TODO:`.
fn starts_entry(line: &str) -> bool {
    let starts = [
        "@param",
        "@return",
        "@throws",
        "@see",
        "@type",
        "@api",
        "@since",
        "@deprecated",
        "@private",
        "@public",
        ":param",
        ":return",
        ":raise",
        ":type",
        ":rtype",
        "TODO",
        "FIXME",
        "XXX",
        "NOTE:",
        "HACK:",
        "| ",
        "## ",
        "### ",
    ];
    starts.iter().any(|start| line.starts_with(start))
}

/// Wrapping can put a dash or "2." at the start of a line by accident.
fn opens_list(previous: Line, line: Line) -> bool {
    ends_clause(previous.text)
        || line.indent > previous.indent
        || (previous.text.width() < SHORT_LINE && !dangles(previous.text))
        || line.text.starts_with(['*', '•'])
        || line
            .text
            .strip_prefix("- ")
            .is_some_and(|item| item.starts_with(char::is_uppercase))
}

/// The length of the `-`, `1.` or `(a)` that opens a list item.
fn list_mark(line: &str) -> Option<usize> {
    let (mark, _) = line.split_once([' ', '\t'])?;
    let label = mark.strip_suffix(['.', ')']).unwrap_or_default();
    let label = label.strip_prefix('(').unwrap_or(label);
    let is_number = (1..=2).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_digit());
    let is_letter = mark.ends_with(')') && matches!(label.as_bytes(), [b'a'..=b'h']);
    (is_number || is_letter || ["-", "*", "+", "•", "·", "o"].contains(&mark)).then_some(mark.len())
}

fn heading_mark(line: &str) -> Option<usize> {
    let (mark, _) = line.split_once(' ')?;
    mark.bytes().all(|byte| byte == b'#').then_some(mark.len())
}

fn is_fence(line: &str) -> bool {
    line.strip_prefix("```")
        .is_some_and(|rest| !rest.trim_start_matches('`').contains('`'))
}

/// A blank line, an underline or a row of decoration.
fn is_rule(line: &str) -> bool {
    line.chars().all(|c| "-=~*_#^".contains(c))
}
