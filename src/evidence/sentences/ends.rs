//! Finds where sentences end inside one passage of prose.

use std::ops::Range;

use crate::evidence::words::{is_cjk, is_stop_word};

/// A bracket or quotation that has not closed within this many bytes is a stray mark.
const LONGEST_ASIDE: usize = 240;

const CLOSERS: [char; 11] = [')', ']', '"', '\'', '”', '“', '’', '*', '」', '』', '）'];
const NEVER_LAST: &str = "e.g i.e eg ie cf vs viz approx resp incl esp mr mrs ms dr prof st fig \
    w.r.t a.k.a z.b d.h u.a bzw ca ggf vgl evtl inkl bspw sog nr";
const SOMETIMES_LAST: &str = "etc al inc ltd co jr no min max sec ver rev usw";
const BEFORE_GERMAN_ORDINAL: &str = "am im vom zum zur beim der dem den das seit ab";

pub(super) fn sentence_spans(source: &str, passage: Range<usize>) -> Vec<Range<usize>> {
    let text = &source[passage.clone()];
    let mut spans = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(c) = text[at..].chars().next() {
        let mark = at;
        at += c.len_utf8();
        if let Some(length) = aside_length(c, &text[start..mark], &text[at..]) {
            at += length;
        } else if is_terminator(c) {
            let rest = text[at..].trim_start_matches(is_terminator);
            let marks = &text[mark..text.len() - rest.len()];
            let rest =
                rest.trim_start_matches(|c| CLOSERS.contains(&c) && (c != '“' || marks.is_ascii()));
            at = text.len() - rest.len();
            if ends_sentence(&text[start..mark], marks, rest) {
                spans.push(passage.start + start..passage.start + at);
                start = text.len() - rest.trim_start().len();
                at = start;
            }
        }
    }
    if start < text.len() {
        spans.push(passage.start + start..passage.end);
    }
    spans
}

fn is_terminator(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '！' | '？')
}

/// How much to skip of a code span, bracket or quotation that opens inside a sentence.
fn aside_length(opener: char, before: &str, rest: &str) -> Option<usize> {
    let closer = match opener {
        '`' => '`',
        '「' => '」',
        _ if before.is_empty() => return None,
        '"' if before.ends_with(char::is_whitespace) => '"',
        '(' => ')',
        '“' => '”',
        '（' => '）',
        _ => return None,
    };
    let length = rest[..rest.floor_char_boundary(LONGEST_ASIDE)].find(closer)?;
    // In `he said "stop." Then` the full stop inside also ends the outer sentence.
    let ends_inside = opener != '`' && rest[..length].ends_with('.');
    let next = rest[length + closer.len_utf8()..].trim_start();
    Some(if ends_inside && next.starts_with(char::is_uppercase) {
        length - 1
    } else {
        length + closer.len_utf8()
    })
}

fn ends_sentence(before: &str, marks: &str, rest: &str) -> bool {
    if !marks.is_ascii() || (before.ends_with(is_cjk) && rest.starts_with(is_cjk)) {
        return !marks.starts_with("..");
    }
    if !rest.starts_with(char::is_whitespace)
        || before.is_empty()
        || before.ends_with(char::is_whitespace)
    {
        return false;
    }
    let next = rest.split_whitespace().next().unwrap_or_default();
    let capital = next.starts_with(|c: char| c.is_uppercase() || is_cjk(c));
    let surely_opens = capital && next.len() > 1 && is_stop_word(&next.to_lowercase());
    if marks != "." {
        return if marks.starts_with("..") {
            surely_opens
        } else {
            capital
        };
    }
    let mut earlier = before.rsplit(char::is_whitespace);
    let word = earlier.next().unwrap_or_default();
    let word = word
        .trim_start_matches(['(', '[', '"', '\''])
        .to_lowercase();
    let listed = |list: &str, word: &str| list.split(' ').any(|entry| entry == word);
    let is_initials = word
        .split('.')
        .all(|part| part.len() == 1 && part.starts_with(char::is_alphabetic));
    let is_ordinal = word.len() <= 2
        && word.bytes().all(|byte| byte.is_ascii_digit())
        && earlier
            .next()
            .is_some_and(|word| listed(BEFORE_GERMAN_ORDINAL, &word.to_lowercase()));
    // "Ms." is a title, but "ms." is milliseconds.
    if listed(NEVER_LAST, &word) && !(word == "ms" && before.ends_with("ms")) {
        false
    } else if is_initials || is_ordinal {
        surely_opens
    } else {
        capital || !listed(SOMETIMES_LAST, &word)
    }
}
