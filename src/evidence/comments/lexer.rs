//! Walks a file once, stepping over literals and noting where the comments are.

use std::ops::Range;

use memchr::memmem;

use super::languages::{CSS, JAVASCRIPT};
use super::literals::Literals;
use super::syntax::{Quirk, Syntax};

pub(super) struct LexedSpan {
    /// With its markers.
    pub whole: Range<usize>,
    pub body: Range<usize>,
    pub marker: &'static str,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Line,
    Block,
    Docstring,
}

pub(super) fn spans(text: &str, syntax: &Syntax) -> Vec<LexedSpan> {
    let mut lexer = Lexer::new(text.as_bytes(), syntax);
    let start = if text.starts_with("#!") && !text.starts_with("#![") {
        lexer.literals.line_end(0)
    } else {
        0
    };
    lexer.run(start);
    lexer.spans
}

struct Lexer<'a> {
    text: &'a [u8],
    syntax: &'a Syntax,
    literals: Literals<'a>,
    spans: Vec<LexedSpan>,
    /// Open brackets. A string inside any is no docstring.
    depth: usize,
    /// The tags of heredocs whose bodies start on the next line.
    heredocs: Vec<&'a [u8]>,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a [u8], syntax: &'a Syntax) -> Self {
        Self {
            text,
            syntax,
            literals: Literals::new(text, syntax),
            spans: Vec::new(),
            depth: 0,
            heredocs: Vec::new(),
        }
    }

    fn run(&mut self, mut at: usize) {
        if self.syntax.has(Quirk::Php) {
            at = self.after(at, b"<?");
        }
        while let Some(&byte) = self.text.get(at) {
            at = match byte {
                b'\n' => self.next_line(at),
                b' ' | b'\t' | b'\r' | 0x80.. => at + 1,
                _ => self.step(at, byte),
            };
        }
    }

    /// Returns where the next token starts, which is always past `at`.
    fn step(&mut self, at: usize, byte: u8) -> usize {
        if let Some(span) = self.comment(at).or_else(|| self.docstring(at)) {
            let end = span.whole.end;
            self.spans.push(span);
            return end;
        }
        if let Some(end) = self.literals.skip(at).or_else(|| self.other_language(at)) {
            return end;
        }
        if let Some((tag, end)) = self.literals.heredoc_opener(at) {
            self.heredocs.push(tag);
            return end;
        }
        match byte {
            b'(' | b'[' | b'{' => self.depth += 1,
            b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            b'\\' if self.text.get(at + 1) != Some(&b'\n') => return at + 2,
            _ => {}
        }
        at + self.literals.word(at).len().max(1)
    }

    fn next_line(&mut self, newline: usize) -> usize {
        let mut at = newline + 1;
        for tag in std::mem::take(&mut self.heredocs) {
            at = self.literals.heredoc_end(at, tag).unwrap_or(at);
        }
        if self.syntax.has(Quirk::BlockScalars) {
            let comment = self.spans.last().filter(|span| span.whole.end == newline);
            let code_end = comment.map_or(newline, |span| span.whole.start);
            at = self.literals.block_scalar_end(code_end, at).unwrap_or(at);
        }
        at
    }

    fn comment(&self, at: usize) -> Option<LexedSpan> {
        let rest = &self.text[at..];
        let mut blocks = self.syntax.block.iter();
        if let Some(&(open, close)) = blocks.find(|(open, _)| rest.starts_with(open.as_bytes())) {
            // `(*)` is an operator in F#, and `{-#` a pragma in Haskell.
            let is_code = rest.starts_with(b"(*)") || rest.starts_with(b"{-#");
            return (!is_code).then(|| self.block(at, open, close));
        }
        if rest[0] == b'=' && self.syntax.has(Quirk::Pod) {
            return self.pod(at);
        }
        let mut markers = self.syntax.line.iter();
        let marker = *markers.find(|marker| rest.starts_with(marker.as_bytes()))?;
        let start = at + marker.len();
        if !self.may_open_line_comment(at, start) {
            return None;
        }
        let (body, end, style) = match self.literals.long_bracket(start) {
            Some((body, end)) => (body, end, Style::Block),
            None => {
                let end = self.literals.line_end(start);
                (start..end, end, Style::Line)
            }
        };
        Some(LexedSpan {
            whole: at..end,
            body,
            marker,
            style,
        })
    }

    fn may_open_line_comment(&self, at: usize, after: usize) -> bool {
        let previous = self.text[..at].last().copied().unwrap_or(b'\n');
        let next = self.text.get(after).copied().unwrap_or(b'\n');
        self.syntax.quirks.iter().all(|quirk| match quirk {
            Quirk::AfterSpace => previous.is_ascii_whitespace(),
            Quirk::WholeLine => self.literals.starts_line(at),
            Quirk::Php => self.text[at] != b'#' || next != b'[',
            Quirk::DashOperators => !b"<|!".contains(&previous) && !b">+*.".contains(&next),
            // An address in JSX text is no comment.
            Quirk::Regex => {
                !self.text[..at].ends_with(b"http:") && !self.text[..at].ends_with(b"https:")
            }
            _ => true,
        })
    }

    /// One that never closes runs to the end of the file, as it does for a compiler.
    fn block(&self, start: usize, open: &'static str, close: &str) -> LexedSpan {
        let nests = self.syntax.has(Quirk::Nested);
        let (mut at, mut depth) = (start + open.len(), 1);
        while at < self.text.len() && depth > 0 {
            let rest = &self.text[at..];
            if rest.starts_with(close.as_bytes()) {
                (at, depth) = (at + close.len(), depth - 1);
            } else if nests && rest.starts_with(open.as_bytes()) {
                (at, depth) = (at + open.len(), depth + 1);
            } else {
                at += 1;
            }
        }
        let body_end = if depth == 0 { at - close.len() } else { at };
        LexedSpan {
            whole: start..at,
            body: start + open.len()..body_end,
            marker: open,
            style: Style::Block,
        }
    }

    fn pod(&self, at: usize) -> Option<LexedSpan> {
        let command = self.literals.word(at + 1);
        let opens = ["begin", "pod", "head", "over", "item", "encoding", "for"];
        let is_command = opens
            .iter()
            .any(|open| command.starts_with(open.as_bytes()));
        if !is_command || self.text[..at].last().is_some_and(|&byte| byte != b'\n') {
            return None;
        }
        let start = at + 1 + command.len();
        let mut commands =
            memmem::find_iter(&self.text[start..], b"\n=").map(|found| start + found + 1);
        let last = commands.find(|&line| matches!(self.literals.word(line + 1), b"end" | b"cut"));
        let body_end = last.unwrap_or(self.text.len());
        Some(LexedSpan {
            whole: at..self.literals.line_end(body_end),
            body: start..body_end,
            marker: "=",
            style: Style::Docstring,
        })
    }

    fn docstring(&self, at: usize) -> Option<LexedSpan> {
        if self.depth > 0 || !self.syntax.has(Quirk::Docstrings) {
            return None;
        }
        let rest = &self.text[at..];
        let prefixes = ["", "r", "u", "R", "@doc ", "@moduledoc ", "@typedoc "];
        let (prefix, marker) = prefixes.iter().find_map(|prefix| {
            let rest = rest.strip_prefix(prefix.as_bytes())?;
            let mut markers = ["\"\"\"", "'''"].into_iter();
            Some((
                prefix.len(),
                markers.find(|marker| rest.starts_with(marker.as_bytes()))?,
            ))
        })?;
        let before = self.text[..at].trim_ascii_end();
        let follows_comment = self
            .spans
            .last()
            .is_some_and(|span| span.whole.end >= before.len());
        let is_continued = !follows_comment && (before.ends_with(b"\\") || before.ends_with(b"="));
        if !self.literals.starts_line(at) || is_continued {
            return None;
        }
        let end = self.literals.string(at + prefix)?;
        let mut after = self.text[end..]
            .iter()
            .skip_while(|byte| b" \t\r".contains(byte));
        let stands_alone = matches!(after.next(), None | Some(b'\n' | b'#'));
        (stands_alone && end >= at + prefix + 6).then(|| LexedSpan {
            whole: at..end,
            body: at + prefix + 3..end - 3,
            marker,
            style: Style::Docstring,
        })
    }

    /// Steps over HTML between PHP tags, or reads a script or style sheet inside HTML.
    fn other_language(&mut self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        if rest.starts_with(b"?>") && self.syntax.has(Quirk::Php) {
            return Some(self.after(at, b"<?"));
        }
        let (syntax, close): (&Syntax, &[u8]) = match rest {
            [b'<', ..] if self.syntax.has(Quirk::Embeds) => match self.literals.word(at + 1) {
                b"script" => (&JAVASCRIPT, b"</script"),
                b"style" => (&CSS, b"</style"),
                _ => return None,
            },
            _ => return None,
        };
        let start = self.after(at, b">");
        let end =
            memmem::find(&self.text[start..], close).map_or(self.text.len(), |found| start + found);
        let mut inner = Lexer::new(&self.text[..end], syntax);
        inner.literals.limit_to(end - start);
        inner.run(start);
        self.spans.append(&mut inner.spans);
        Some(end)
    }

    fn after(&self, at: usize, needle: &[u8]) -> usize {
        let found = memmem::find(&self.text[at..], needle);
        found.map_or(self.text.len(), |found| at + found + needle.len())
    }
}
