//! Keeps the head and tail of a check's output, however much it prints.

use std::path::Path;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};

use crate::base::error::{Error, Result};
use crate::base::redact::{Redacted, redact};
use crate::base::text;
use crate::jobs::time_of_death::measure::{Amount, NumberReader};

const HEAD: usize = 8 * 1024;
const TAIL: usize = 16 * 1024;
/// Kept beyond each cut until secrets have been hidden, so that none is cut in two.
const MARGIN: usize = 8 * 1024;

/// The pattern of `--expect`.
pub fn expectation(pattern: &str) -> Result<Regex> {
    let regex = RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .build();
    regex.map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().last().unwrap_or_default();
        let cause = cause.trim_start_matches("error: ");
        Error::usage(format!("bad pattern '{pattern}' for --expect: {cause}"))
            .hint("put a backslash before characters such as ( [ * and +")
    })
}

#[derive(Clone, Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
    expect: Option<Regex>,
    matched: bool,
    reader: Option<NumberReader>,
    amounts: Vec<Amount>,
}

pub struct Captured {
    pub text: Redacted,
    pub bytes: u64,
    pub expected: Option<bool>,
    pub amounts: Vec<Amount>,
}

impl Capture {
    pub fn expecting(expect: Option<Regex>, reader: Option<NumberReader>) -> Self {
        Self {
            expect,
            reader,
            ..Self::default()
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let room = (HEAD + MARGIN).saturating_sub(self.head.len());
        self.head.extend_from_slice(&bytes[..room.min(bytes.len())]);
        // The tail starts at the first byte too, so that a match may straddle the head's end.
        self.tail.extend_from_slice(bytes);
        if self.tail.len() > 8 * (TAIL + MARGIN) {
            self.look_for_match();
            self.read_numbers(self.tail.rfind_byte(b'\n').unwrap_or(0));
            self.tail.drain(..self.tail.len() - (TAIL + MARGIN));
        }
    }

    fn look_for_match(&mut self) {
        if let Some(expect) = self.expect.as_ref().filter(|_| !self.matched) {
            self.matched = expect.is_match(&self.tail) || expect.is_match(&plain(&self.tail));
        }
    }

    /// Only in whole lines, since half a number is another number.
    fn read_numbers(&mut self, end: usize) {
        let start = match self.total > self.tail.len() as u64 {
            true => self.tail.find_byte(b'\n').unwrap_or(end),
            false => 0,
        };
        if let Some(reader) = &self.reader {
            let text = plain(&self.tail[start..end]);
            reader.read(&text::decode(&text), &mut self.amounts);
        }
    }

    /// The clone's path is written `<clone>`: it differs from run to run, and is gone afterwards.
    pub fn finish(mut self, clone: &Path) -> Captured {
        self.look_for_match();
        self.read_numbers(self.tail.len());
        let clone = clone.as_os_str().as_encoded_bytes();
        let readable =
            |bytes: &[u8]| redact(&text::decode(&plain(bytes).replace(clone, "<clone>")));
        let text = if self.total <= (HEAD + TAIL) as u64 {
            readable(&self.tail)
        } else {
            // Colour codes may have made up most of an end, which must still lose its margin.
            let head = readable(&self.head);
            let head = head.head(HEAD.min(head.len() * 2 / 3));
            let start = self.tail.len().saturating_sub(TAIL + MARGIN);
            let tail = readable(&self.tail[start..]);
            let cut = tail.len().saturating_sub(TAIL).max(tail.len() / 3);
            let line_start = tail.as_bytes()[cut..]
                .find_byte(b'\n')
                .filter(|&at| at < 200);
            let cut = line_start.map_or(tail.ceil_char_boundary(cut), |at| cut + at + 1);
            let total = usize::try_from(self.total).unwrap_or(usize::MAX);
            Redacted::format(
                "{}\n[… the middle of {} bytes of output is left out …]\n{}",
                &[&head, &total, &tail.slice(cut..tail.len())],
            )
        };
        Captured {
            text,
            bytes: self.total,
            expected: self.expect.map(|_| self.matched),
            amounts: self.amounts,
        }
    }
}

/// Without colour codes, and with every kind of line ending as a line feed.
fn plain(bytes: &[u8]) -> Vec<u8> {
    without_colour(bytes)
        .replace("\r\n", "\n")
        .replace("\r", "\n")
}

pub fn without_colour(bytes: &[u8]) -> Vec<u8> {
    let mut pieces = bytes.split_str("\x1b");
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        plain.extend(match piece {
            [b'[', code @ ..] => {
                let end = code.iter().position(|byte| !(0x20..0x40).contains(byte));
                end.map_or(&[][..], |end| &code[end + 1..])
            }
            _ => piece,
        });
    }
    plain
}
