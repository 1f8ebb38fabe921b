//! Hides secrets in text, and makes [`Redacted`], the only kind of text that a model accepts.
//!
//! Every finder reads the text once, with bounded look-around, so time is linear in its length.
//! Line numbers and diff markers survive. Redact a whole file, message or diff, and cut it
//! afterwards: half a secret may no longer look like one.

mod files;
mod key_blocks;
mod key_shapes;
mod named_values;
mod names;
mod text;
mod urls;
mod values;

#[cfg(test)]
mod tests;

use std::ops::Range;

pub use files::is_secret_file;
pub use text::{Redacted, redact};

pub const MARKER: &str = "[REDACTED]";

/// The byte range of each secret, in order, without overlaps.
pub fn secret_spans(text: &str) -> Vec<Range<usize>> {
    let mut found = key_blocks::find(text);
    found.extend(key_shapes::find(text));
    found.extend(urls::find(text));
    found.extend(named_values::find(text));
    found.sort_by_key(|span| span.start);

    let mut spans: Vec<Range<usize>> = Vec::new();
    for span in found {
        match spans.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => spans.push(span),
        }
    }
    spans
}

/// At most `limit` bytes of the line from `start` on.
fn line_after(text: &str, start: usize, limit: usize) -> &str {
    let window = &text[start..text.floor_char_boundary(start + limit)];
    &window[..memchr::memchr2(b'\n', b'\r', window.as_bytes()).unwrap_or(window.len())]
}

/// At most `limit` bytes of the line up to `end`.
fn line_before(text: &str, end: usize, limit: usize) -> &str {
    let window = &text[text.ceil_char_boundary(end.saturating_sub(limit))..end];
    &window[memchr::memrchr(b'\n', window.as_bytes()).map_or(0, |at| at + 1)..]
}

/// The length of the leading run of bytes that `belongs` accepts.
fn run_length(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| belongs(byte)).count()
}

/// The length of a line's hunk header or diff marker, and its indentation.
fn margin(line: &str) -> usize {
    let rest = match line.split_once(" @@") {
        Some((_, heading)) if line.starts_with("@@ -") => heading,
        _ if line.starts_with("-----END") => line,
        _ => line.strip_prefix(['+', '-']).unwrap_or(line),
    };
    line.len() - rest.trim_start().len()
}
