//! One file as one commit left it. Lines and comments are worked out only when asked for, since
//! most versions of a file are only passed through.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use bstr::{BString, ByteSlice};
use memchr::memmem;

use super::tokens::{Token, TokenKind, tokens};
use crate::base::sync::lock;
use crate::evidence::comments::{self, Comments};

pub struct Version {
    pub path: BString,
    pub text: String,
    starts: OnceLock<Vec<usize>>,
    comments: OnceLock<Comments>,
    lower_case: OnceLock<Vec<u8>>,
    /// Many lines of one file ask the same of it.
    occurrences: Mutex<HashMap<String, usize>>,
    tokens: OnceLock<Vec<OnceLock<Vec<Token>>>>,
}

impl Version {
    pub fn new(path: BString, text: String) -> Self {
        Self {
            path,
            text,
            starts: OnceLock::new(),
            comments: OnceLock::new(),
            lower_case: OnceLock::new(),
            occurrences: Mutex::default(),
            tokens: OnceLock::new(),
        }
    }

    fn starts(&self) -> &[usize] {
        self.starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            let starts = std::iter::once(0).chain(breaks);
            starts.filter(|&at| at < self.text.len()).collect()
        })
    }

    pub fn line_count(&self) -> usize {
        self.starts().len()
    }

    /// Where a line starts. Lines count from zero here, and from one in reports.
    pub fn offset_of(&self, line: usize) -> usize {
        self.starts().get(line).copied().unwrap_or(self.text.len())
    }

    pub fn line_at(&self, offset: usize) -> usize {
        let after = self.starts().partition_point(|&start| start <= offset);
        after.saturating_sub(1)
    }

    pub fn lines(&self, lines: Range<usize>) -> &str {
        let span = self.offset_of(lines.start)..self.offset_of(lines.end);
        self.text.get(span).unwrap_or_default()
    }

    pub fn line(&self, line: usize) -> &str {
        self.lines(line..line + 1).trim_end()
    }

    /// A line, and those within `reach` of it.
    pub fn around(&self, line: usize, reach: usize) -> Range<usize> {
        line.saturating_sub(reach)..(line + reach + 1).min(self.line_count())
    }

    /// The lines on which some text starts.
    pub fn lines_holding<'s>(&'s self, text: &'s str) -> impl Iterator<Item = usize> + 's {
        let places = memmem::find_iter(self.text.as_bytes(), text.as_bytes());
        let mut last = None;
        places
            .map(|at| self.line_at(at))
            .filter(move |&line| last.replace(line) != Some(line))
    }

    /// The lines that are this text, however they are indented.
    pub fn lines_reading<'s>(&'s self, text: &'s str) -> impl Iterator<Item = usize> + 's {
        let text = text.trim();
        self.lines_holding(text)
            .filter(move |&line| self.line(line).trim() == text)
    }

    pub fn comments(&self) -> &Comments {
        self.comments
            .get_or_init(|| comments::scan(&self.path.to_str_lossy(), &self.text))
    }

    /// A line without its comment.
    pub fn code(&self, line: usize) -> &str {
        self.comments().code(line + 1)
    }

    /// The code on a line, or the whole line if it is only a comment.
    pub fn substance(&self, line: usize) -> &str {
        let code = self.code(line);
        if code.trim().is_empty() {
            self.line(line)
        } else {
            code
        }
    }

    /// Of its substance.
    pub fn tokens(&self, line: usize) -> &[Token] {
        let lines = (self.tokens).get_or_init(|| vec![OnceLock::new(); self.line_count()]);
        let own = lines.get(line);
        own.map_or(&[], |own| own.get_or_init(|| tokens(self.substance(line))))
    }

    pub fn is_code(&self, line: usize) -> bool {
        !self.code(line).trim().is_empty()
    }

    pub fn first_code_line(&self) -> usize {
        let mut lines = 0..self.line_count();
        lines.find(|&line| self.is_code(line)).unwrap_or(0)
    }

    pub fn indent(&self, line: usize) -> usize {
        let blanks = self.line(line).bytes().take_while(u8::is_ascii_whitespace);
        blanks.map(|byte| if byte == b'\t' { 8 } else { 1 }).sum()
    }

    /// The lines that open the blocks around a line, innermost first, going by indentation.
    pub fn enclosing(&self, line: usize) -> impl Iterator<Item = usize> + '_ {
        self.enclosing_within(line, 600)
    }

    /// Those of them that are at most `reach` lines above it.
    pub fn enclosing_within(&self, line: usize, reach: usize) -> impl Iterator<Item = usize> + '_ {
        let mut depth = self.indent(line);
        (line.saturating_sub(reach)..line)
            .rev()
            .filter(move |&above| {
                if depth == 0 || self.indent(above) >= depth {
                    return false;
                }
                let code = self.code(above).trim();
                let is_label = code.ends_with(':') && !code.contains([' ', '(']);
                let opens = code.starts_with(|first: char| first.is_alphabetic() || first == '"')
                    && (self.indent(above) > 0 || !is_label);
                if opens {
                    depth = self.indent(above);
                }
                opens
            })
    }

    /// How often a word part occurs, whatever its case, counting no further than a hundred.
    pub fn occurrences(&self, lower_case: &str) -> usize {
        let mut known = lock(&self.occurrences);
        if let Some(&count) = known.get(lower_case) {
            return count;
        }
        let text = self
            .lower_case
            .get_or_init(|| self.text.to_lowercase().into_bytes());
        let count = memmem::find_iter(text, lower_case).take(100).count();
        known.insert(lower_case.to_owned(), count);
        count
    }

    /// How much a token says about which line of this file is meant, up to 1.
    pub fn weight(&self, token: &Token) -> f64 {
        match token.kind {
            TokenKind::Keyword => 0.08,
            TokenKind::Operator => 0.15,
            TokenKind::Number if !token.is_chosen_number() => 0.3,
            TokenKind::Number if token.text.len() < 3 => 0.7,
            TokenKind::Number => 1.0,
            TokenKind::Word => (self.occurrences(&token.text).max(1) as f64).powf(-0.35),
        }
    }
}

/// Where the line at `offset` of `new` starts in `old`, if it and its surroundings are plainly
/// untouched. This settles nearly every commit without a diff.
pub fn untouched(new: &str, old: &str, offset: usize) -> Option<usize> {
    const SURROUNDING_LINES: usize = 4;
    /// Any further, and the code may have been moved rather than pushed along.
    const DRIFT: usize = 1200;

    let (new, old) = (new.as_bytes(), old.as_bytes());
    let (before, after) = new.split_at_checked(offset)?;
    let start = memchr::memrchr_iter(b'\n', before).nth(SURROUNDING_LINES);
    let end = memchr::memchr_iter(b'\n', after).nth(SURROUNDING_LINES);
    let (start, end) = (
        start.unwrap_or(0),
        end.map_or(new.len(), |at| offset + at + 1),
    );
    if end < new.len() && old.starts_with(&new[..end]) {
        return Some(offset);
    }
    if start > 0 && old.ends_with(&new[start..]) {
        return Some(old.len() - after.len());
    }
    if start == 0 || end == new.len() {
        return None;
    }
    let finder = memmem::Finder::new(&new[start..end]);
    let from = start.saturating_sub(DRIFT);
    let only_place = |text: &[u8]| {
        let nearby = text.get(from..text.len().min(end + DRIFT))?;
        let first = finder.find(nearby)?;
        finder.find(&nearby[first + 1..]).is_none().then_some(first)
    };
    only_place(new)?;
    Some(from + only_place(old)? + offset - start)
}
