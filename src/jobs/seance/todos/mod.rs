//! Finds what a file says is left to do: TODO and FIXME notes, and unchecked boxes.
//!
//! The word alone is not a note: `context.TODO()`, `ADD_TODO` and "see the TODO file" are not.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::bytes::{Regex, regex};

use super::report::{Todo, TodoKind};
use crate::evidence::comments::is_prose_file;
use crate::evidence::names;

/// A longer line is data or minified code.
const LONGEST_LINE: usize = 1000;
/// A note that stops short of this column was not wrapped.
const WRAPPED_FROM: usize = 60;
const COMMENT_OPENERS: &[&str] = &[
    "//", "#", "/*", "<!--", "--", ";", "%", "\"\"\"", "'''", "(*", "{-", "dnl", "REM",
];

fn markers() -> &'static Regex {
    regex!(r"(?-u)\b(?i:todo|fixme)\b")
}

/// In the order of the file. The text is not yet redacted.
pub fn in_file(path: &str, text: &str) -> Vec<Todo> {
    let mut found = if names::is_plan(path) {
        plans(path, text)
    } else {
        Vec::new()
    };
    let plans = found.len();
    let (mut line, mut counted, mut line_end) = (1, 0, 0);
    for marker in markers().find_iter(text.as_bytes()) {
        if marker.start() >= line_end {
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..marker.start()]).count();
            counted = text[..marker.start()].rfind('\n').map_or(0, |at| at + 1);
            line_end = text[marker.end()..]
                .find('\n')
                .map_or(text.len(), |at| marker.end() + at);
        }
        let is_taken = found[plans..].last().is_some_and(|todo| todo.line == line)
            || found[..plans]
                .binary_search_by_key(&line, |todo| todo.line)
                .is_ok();
        if is_taken || line_end - counted > LONGEST_LINE {
            continue;
        }
        let before = &text[counted..marker.start()];
        let (word, after) = (&text[marker.range()], &text[marker.end()..line_end]);
        if let Some(mut note) = note(path, before, word, after) {
            if note.is_empty() || line_end - counted >= WRAPPED_FROM {
                continue_note(&mut note, before, &text[line_end..]);
            }
            let is_fixme = word.eq_ignore_ascii_case("fixme");
            let kind = if is_fixme {
                TodoKind::Fixme
            } else {
                TodoKind::Todo
            };
            found.push(Todo {
                path: path.to_owned(),
                line,
                kind,
                text: note,
            });
        }
    }
    found.sort_by_key(|todo| todo.line);
    found
}

/// The words of the note, if the marker between `before` and `after` opens one.
fn note(path: &str, before: &str, word: &str, after: &str) -> Option<String> {
    let lead = before.trim_end().trim_end_matches('@').trim_end();
    let is_upper = word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_placeholder = word == "todo" && after.starts_with("!(") && path.ends_with(".rs")
        || word == "TODO" && after.starts_with('(') && path.ends_with(".kt");
    if is_placeholder && !lead.contains("//") && !lead.contains("/*") && lead.trim() != "*" {
        return Some(after.split('"').nth(1).unwrap_or_default().to_owned());
    }
    if is_prose_file(path) && lead.starts_with('#') && !after.contains(char::is_alphanumeric) {
        return None;
    }
    // The owner or ticket in "TODO(name): …".
    let rest = match after
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(')'))
    {
        Some((owner, rest)) if !owner.is_empty() => rest,
        _ => after,
    };
    let has_colon = rest.trim_start().starts_with([':', '：']);
    let stands_alone = rest.is_empty()
        || rest.starts_with([' ', '\t', '\r', ':', '：', '!', '?', '*'])
        || rest.starts_with(", ");
    let words = tidy(rest);
    let opens_line = lead
        .chars()
        .all(|mark| mark.is_whitespace() || "*-+>".contains(mark));
    let opens_comment = lead.trim() == "*"
        || COMMENT_OPENERS
            .iter()
            .any(|opener| lead.trim_end_matches(['!', ' ']).ends_with(opener))
        || lead.ends_with("/**");
    let in_comment = lead.trim_start().starts_with('*')
        || is_prose_file(path)
        || ["//", "# ", "/*", "<!--", "-- "]
            .iter()
            .any(|opener| lead.contains(opener));
    let is_note = if !stands_alone {
        false
    } else if opens_comment {
        is_upper || has_colon || before.ends_with('@') || words.is_empty() && !lead.ends_with('#')
    } else if !is_upper {
        false
    } else if in_comment {
        has_colon || opens_line || lead.ends_with(['.', ',', ';', ':', '(', '-'])
    } else {
        // In a docstring or a message, but not a constant: `TODO: 'todo',`.
        let is_prose =
            words.starts_with(char::is_alphabetic) && words.contains(' ') && !rest.starts_with(',');
        is_prose && (opens_line || has_colon && !lead.ends_with("case"))
    };
    let closing_quote = lead
        .chars()
        .last()
        .filter(|mark| !opens_comment && "\"'".contains(*mark));
    let words = closing_quote
        .and_then(|quote| words.split(quote).next())
        .unwrap_or(words);
    is_note.then(|| words.to_owned())
}

fn tidy(words: &str) -> &str {
    let words = words.trim_start_matches(['!', '?', ',']);
    let mut words = words.trim_start_matches([' ', '\t', ':', '：', '-']);
    for closer in ["*/", "-->", "\"\"\"", "'''", "#}"] {
        words = words.split(closer).next().unwrap_or(words);
    }
    words.trim_start_matches("** ").trim()
}

/// Adds the lines of the same comment on which the note's sentence runs on.
fn continue_note(note: &mut String, before: &str, following: &str) {
    let margin = before.trim().replace("/*", "*");
    if margin.is_empty() || margin.contains(char::is_alphanumeric) {
        return;
    }
    for line in following.lines().skip(1).take(6) {
        let Some(more) = line.trim_start().strip_prefix(&margin).map(tidy) else {
            return;
        };
        let runs_on = note.is_empty() && more.starts_with(char::is_alphabetic)
            || more.starts_with(char::is_alphanumeric)
                && !opens_a_sentence(more)
                && !note.ends_with(['.', '?', '!']);
        if !runs_on || line.len() > LONGEST_LINE || markers().is_match(more.as_bytes()) {
            return;
        }
        *note = format!("{note} {more}").trim_start().to_owned();
        if line.len() < WRAPPED_FROM {
            return;
        }
    }
}

fn opens_a_sentence(words: &str) -> bool {
    let mut letters = words.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase)
}

/// Unchecked boxes, and the plain bullets under a "TODO" heading or in a file of that name.
fn plans(path: &str, text: &str) -> Vec<Todo> {
    let mut found = Vec::new();
    let is_todo_file = names::file_name(path).to_lowercase().starts_with("todo");
    let (mut under_todo, mut depth, mut line, mut counted) = (is_todo_file, 0, 1, 0);
    for (event, span) in Parser::new(text).into_offset_iter() {
        let first_line = || {
            text[span.clone()]
                .trim_start()
                .lines()
                .next()
                .unwrap_or_default()
                .trim()
        };
        match event {
            Event::Start(Tag::Heading { .. }) => {
                let title = first_line().trim_matches(['#', ' ', ':']).to_lowercase();
                under_todo = matches!(&*title, "todo" | "todos" | "to do" | "to-do")
                    || (is_todo_file
                        && !regex!("done|complete|finished").is_match(title.as_bytes()));
            }
            Event::Start(Tag::List(_)) => depth += 1,
            Event::End(TagEnd::List(_)) => depth -= 1,
            Event::Start(Tag::Item) if first_line().len() <= LONGEST_LINE => {
                let (_marker, item) = first_line().split_once([' ', '\t']).unwrap_or_default();
                let item = item.trim_start();
                let is_done = ["[x]", "[X]", "~~"]
                    .iter()
                    .any(|mark| item.starts_with(mark));
                let (kind, words) = match item.strip_prefix("[ ]") {
                    Some(words) => (TodoKind::Box, words),
                    None if under_todo && !is_done && depth == 1 && !item.is_empty() => {
                        (TodoKind::Todo, item)
                    }
                    None => continue,
                };
                // The span of an item that is indented by a tab can start on the line before.
                let start = span.end - text[span.clone()].trim_start().len();
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
                counted = start;
                let (path, text) = (path.to_owned(), words.trim().to_owned());
                found.push(Todo {
                    path,
                    line,
                    kind,
                    text,
                });
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests;
