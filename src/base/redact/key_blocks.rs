//! Private-key blocks: whole, inside a diff or string literal, or with either end cut off.

use std::ops::Range;

use memchr::memmem;

use super::{line_after, margin, run_length};

/// Past this, an END line is not believed to close the block: real keys are a few kilobytes.
const LONGEST_BLOCK: usize = 32 * 1024;
/// The line widths of PEM and OpenSSH keys.
const KEY_WIDTHS: [usize; 2] = [64, 70];

/// A `-----BEGIN …-----` or `-----END …-----`.
struct Fence {
    span: Range<usize>,
    begins: bool,
    private: bool,
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let fences = fences(text);
    let mut spans = Vec::new();
    // Each stretch between two fences is judged by what stands on either side of it.
    for index in 0..=fences.len() {
        let before = index.checked_sub(1).map(|index| &fences[index]);
        let after = fences.get(index);
        let start = before.map_or(0, |fence| fence.span.end);
        let end = after.map_or(text.len(), |fence| fence.span.start);
        let body = &text[start..end];
        let opening = before.filter(|fence| fence.begins);
        let closing = after.filter(|fence| !fence.begins);

        match (opening, closing) {
            (Some(opening), Some(closing)) if body.len() <= LONGEST_BLOCK => {
                if !opening.private && !closing.private {
                    continue;
                }
                if body.starts_with(['\r', '\n']) || key_lines(body.split_inclusive('\n')) > 0 {
                    spans.push(opening.span.start..closing.span.end);
                    continue;
                }
            }
            _ => {}
        }
        if let Some(opening) = opening.filter(|fence| fence.private) {
            let length = key_lines(body.split_inclusive('\n'));
            spans.extend((length > 0).then_some(opening.span.start..start + length));
        }
        if let Some(closing) = closing.filter(|fence| fence.private) {
            let length = key_lines(body.split_inclusive('\n').rev());
            let first = end - length + margin(line_after(&text[..end], end - length, length));
            spans.extend((length > 0).then_some(first..closing.span.end));
        }
        // With one public fence in sight, encoded lines are a certificate's or a signature's.
        if opening.or(closing).is_none_or(|fence| fence.private) {
            spans.extend(unfenced(body).map(|span| start + span.start..start + span.end));
        }
    }
    spans
}

fn fences(text: &str) -> Vec<Fence> {
    let mut fences: Vec<Fence> = Vec::new();
    for dashes in memmem::find_iter(text.as_bytes(), "----") {
        let line = line_after(text, dashes, 80);
        let words = line.trim_start_matches('-').trim_start_matches(' ');
        let begins = words.starts_with("BEGIN ");
        if !begins && !words.starts_with("END ") {
            continue;
        }
        let Some((label, _)) = words.split_once("----") else {
            continue;
        };
        let label_start = dashes + line.len() - words.len();
        let label_end = label_start + label.len();
        let last_end = fences.last().map_or(0, |last| last.span.end);
        if label_start < last_end {
            continue;
        }
        // Five dashes belong to the fence; a sixth is a diff's marker.
        let opening_dashes = text[..label_start].bytes().rev().take(5);
        let width = opening_dashes
            .take_while(|byte| b"- ".contains(byte))
            .count();
        let closing_dashes = run_length(line_after(text, label_end, 5), |byte| byte == b'-');
        fences.push(Fence {
            span: (label_start - width).max(last_end)..label_end + closing_dashes,
            begins,
            private: label.contains("PRIVATE KEY"),
        });
    }
    fences
}

/// How many bytes of these lines, which lead away from a fence, are a key's.
fn key_lines<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    const HEADERS: [&str; 4] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];
    let (mut passed, mut length) = (0, 0);
    let mut cut_short = false;
    for line in lines {
        passed += line.len();
        let mut runs = line.split(|c| !is_base64(c)).filter(|run| run.len() > 1);
        let is_one_word = runs.clone().count() == 1;
        if runs.any(|run| run.len() >= 16 && looks_encoded(run)) {
            length = passed;
        } else if is_one_word && !cut_short {
            // A key's last line is short, and so is a line that was cut off.
            cut_short = true;
            length = if length > 0 { passed } else { 0 };
        } else if runs_of_words(line) && !HEADERS.iter().any(|header| line.contains(header)) {
            break;
        }
    }
    length
}

/// Whether a line holds more than punctuation and escapes.
fn runs_of_words(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.len() > 1)
}

/// The middle of a key, as a diff's hunk shows it: two or more lines of a key's width.
fn unfenced(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut blocks: Vec<(Range<usize>, usize)> = Vec::new();
    let mut start = 0;
    let mut in_block = false;
    for line in text.split_inclusive('\n') {
        let encoded = encoded_line(line).map(|span| start + span.start..start + span.end);
        let continues = std::mem::replace(&mut in_block, encoded.is_some());
        match (encoded, blocks.last_mut()) {
            (Some(span), Some((block, lines))) if continues => {
                block.end = span.end;
                *lines += 1;
            }
            (Some(span), _) => blocks.push((span, 1)),
            (None, _) => {}
        }
        start += line.len();
    }
    let long_enough = |(block, lines)| (lines >= 2).then_some(block);
    blocks.into_iter().filter_map(long_enough)
}

fn encoded_line(line: &str) -> Option<Range<usize>> {
    if line.len() < KEY_WIDTHS[0] {
        return None;
    }
    // git repeats an earlier line of the file after a hunk's header.
    let mut rest =
        line[margin(line)..].trim_start_matches(['+', ' ', '"', '\'', '>', '#', '|', '*']);
    let mut width = run_length(rest, |byte| is_base64(byte.into()));
    // A plus sign may be the key's own first character.
    if KEY_WIDTHS.contains(&(width + 1)) && line[..line.len() - rest.len()].ends_with('+') {
        rest = &line[line.len() - rest.len() - 1..];
        width += 1;
    }
    let (run, tail) = rest.split_at(width);
    let start = line.len() - rest.len();
    (KEY_WIDTHS.contains(&width) && looks_encoded(run) && !runs_of_words(tail))
        .then_some(start..start + width)
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// Base64 is about two fifths capitals; identifiers, paths and digests are not.
fn looks_encoded(run: &str) -> bool {
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    capitals * 5 >= run.len() && run.bytes().any(|byte| byte.is_ascii_lowercase())
}
