//! Finds the end of anything in which a comment marker means nothing: strings, characters,
//! regular expressions, heredocs.

use std::cell::Cell;
use std::ops::Range;

use memchr::memmem;

use super::syntax::{Quirk, StringSyntax, Syntax};

const LONGEST_REGEX: usize = 400;
const DEEPEST_INTERPOLATION: usize = 16;

pub(super) struct Literals<'a> {
    text: &'a [u8],
    syntax: &'a Syntax,
    /// Bytes that may still be spent on openers that turn out never to close. Such an opener is
    /// read as plain code, and without this bound a file full of them would take quadratic time.
    patience: Cell<usize>,
}

impl<'a> Literals<'a> {
    pub fn new(text: &'a [u8], syntax: &'a Syntax) -> Self {
        let literals = Self {
            text,
            syntax,
            patience: Cell::new(0),
        };
        literals.limit_to(text.len());
        literals
    }

    pub fn limit_to(&self, length: usize) {
        self.patience.set(length.saturating_mul(32));
    }

    /// The end of the literal that starts at `at`, if one does.
    pub fn skip(&self, at: usize) -> Option<usize> {
        let by_quirk = self
            .syntax
            .quirks
            .iter()
            .find_map(|quirk| match (quirk, self.text[at]) {
                (Quirk::Chars, b'\'') => self.character(at),
                (Quirk::HashRaw, b'r' | b'b' | b'c' | b'#') => self.hash_raw(at),
                (Quirk::CppRaw, b'R' | b'L' | b'u' | b'U') => self.cpp_raw(at),
                (Quirk::LongBrackets, b'[') => self.long_bracket(at).map(|(_, end)| end),
                (Quirk::Regex, b'/') if self.expects_value(at) => self.regex(at),
                (Quirk::QuoteOperators, _) => self.quote_operator(at),
                (Quirk::DollarVariables, b'$') => self
                    .text
                    .get(at + 1)
                    .filter(|next| b"#'\"`/%".contains(next))
                    .map(|_| at + 2),
                (Quirk::CssUrls, b'u') if self.text[at..].starts_with(b"url(") => {
                    self.find(at, b")")
                }
                _ => None,
            });
        by_quirk.or_else(|| self.string(at))
    }

    pub fn string(&self, at: usize) -> Option<usize> {
        let quote = self.quote_at(at)?;
        let in_word = self.text[..at]
            .last()
            .is_some_and(u8::is_ascii_alphanumeric);
        if in_word && self.syntax.has(Quirk::BareWords) {
            return None;
        }
        self.string_end(at, quote, 0).or_else(|| {
            quote.interpolation?;
            self.string_end(
                at,
                &StringSyntax {
                    interpolation: None,
                    ..*quote
                },
                0,
            )
        })
    }

    fn quote_at(&self, at: usize) -> Option<&'a StringSyntax> {
        let mut quotes = self.syntax.strings.iter();
        quotes.find(|quote| self.text[at..].starts_with(quote.open.as_bytes()))
    }

    fn string_end(&self, start: usize, quote: &StringSyntax, depth: usize) -> Option<usize> {
        let mut at = start + quote.open.len();
        while at < self.text.len() && self.patience.get() > 0 {
            let rest = &self.text[at..];
            if rest.starts_with(quote.close.as_bytes()) {
                return Some(at + quote.close.len());
            }
            at = match quote
                .interpolation
                .filter(|open| rest.starts_with(open.as_bytes()))
            {
                Some(open) => match self.interpolation_end(at + open.len() - 1, depth + 1) {
                    Some(end) => end,
                    None => break,
                },
                None if rest[0] == b'\n' && !quote.multiline => break,
                None if rest.starts_with(b"\\\r\n") && quote.escapes => at + 3,
                None if rest[0] == b'\\' && quote.escapes => at + 2,
                None => at + 1,
            };
        }
        self.give_up(at - start)
    }

    fn interpolation_end(&self, bracket: usize, depth: usize) -> Option<usize> {
        let (open, close) = (self.text[bracket], closer(self.text[bracket]));
        let (mut at, mut unclosed) = (bracket + 1, 1);
        while let Some(&byte) = self.text.get(at).filter(|_| depth < DEEPEST_INTERPOLATION) {
            if let Some(quote) = self.quote_at(at) {
                let Some(end) = self.string_end(at, quote, depth) else {
                    break;
                };
                at = end;
                continue;
            }
            unclosed += i64::from(byte == open) - i64::from(byte == close);
            at += if byte == b'\\' { 2 } else { 1 };
            if unclosed == 0 {
                return Some(at);
            }
        }
        self.give_up(at - bracket)
    }

    fn character(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at + 1..];
        let length = match *rest.first()? {
            b'\\' => {
                2 + rest
                    .iter()
                    .skip(2)
                    .take(10)
                    .position(|&byte| byte == b'\'')?
            }
            first => first.leading_ones().max(1) as usize,
        };
        (rest.get(length) == Some(&b'\'')).then_some(at + length + 2)
    }

    fn hash_raw(&self, at: usize) -> Option<usize> {
        let prefix = self.word(at);
        let start = at + prefix.len();
        let hashes = self.text[start..]
            .iter()
            .take(255)
            .take_while(|&&byte| byte == b'#')
            .count();
        if !matches!(prefix, b"r" | b"br" | b"cr" | b"")
            || self.text.get(start + hashes) != Some(&b'"')
        {
            return None;
        }
        self.find(
            start + hashes + 1,
            &[b"\"", &self.text[start..start + hashes]].concat(),
        )
    }

    fn cpp_raw(&self, at: usize) -> Option<usize> {
        let prefix = self.word(at);
        let rest = self.text[at + prefix.len()..].strip_prefix(b"\"")?;
        if !matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
            return None;
        }
        let tag = &rest[..rest.iter().take(17).position(|&byte| byte == b'(')?];
        self.find(
            at + prefix.len() + tag.len() + 2,
            &[b")", tag, b"\""].concat(),
        )
    }

    /// The body and the end of `[==[ … ]==]`.
    pub fn long_bracket(&self, at: usize) -> Option<(Range<usize>, usize)> {
        let rest = self.text[at..].strip_prefix(b"[")?;
        let level = rest.iter().take_while(|&&byte| byte == b'=').count();
        if !self.syntax.has(Quirk::LongBrackets) || rest.get(level) != Some(&b'[') {
            return None;
        }
        let start = at + level + 2;
        let end = self.find(start, &[b"]", &rest[..level], b"]"].concat())?;
        Some((start..end - level - 2, end))
    }

    /// After an operand, `/` divides and `%` takes a remainder.
    fn expects_value(&self, at: usize) -> bool {
        let before = self.text[..at].trim_ascii_end();
        let word = before
            .rsplit(|&byte| !is_word(byte))
            .next()
            .unwrap_or_default();
        let keywords = "return typeof case when if elsif unless while and or not split grep match";
        keywords
            .split(' ')
            .any(|keyword| keyword.as_bytes() == word)
            || before
                .last()
                .is_none_or(|last| b"(,=:[!&|?{;~>".contains(last))
    }

    fn regex(&self, start: usize) -> Option<usize> {
        let (mut at, mut in_class) = (start + 1, false);
        while at < start + LONGEST_REGEX {
            match self.text.get(at)? {
                b'\n' => break,
                b'\\' => at += 1,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => return Some(at + 1),
                _ => {}
            }
            at += 1;
        }
        None
    }

    fn quote_operator(&self, at: usize) -> Option<usize> {
        let sigil = usize::from(matches!(self.text[at], b'%' | b'~'));
        let name = self.word(at + sigil);
        let is_variable = self.text[..at]
            .last()
            .is_some_and(|last| b"$@%&.>-:{".contains(last));
        let parts = match (&self.text[at..at + sigil], name) {
            (b"%", b"") if self.expects_value(at) => 1,
            (b"%", [b'w' | b'W' | b'i' | b'I' | b'q' | b'Q' | b'r' | b'x']) => 1,
            (b"~", [b'r' | b'R' | b's' | b'S' | b'w']) => 1,
            (b"", b"qq" | b"qw" | b"qr" | b"q" | b"m") if !is_variable => 1,
            (b"", b"s" | b"tr") if !is_variable => 2,
            _ => return None,
        };
        let start = at + sigil + name.len();
        let open = *self
            .text
            .get(start)
            .filter(|open| b"([{</|!#".contains(open))?;
        // Ruby's block parameters, as in `|s|`, look like Perl's operators.
        if sigil == 0 && open == b'|' && !self.text[..at].trim_ascii_end().ends_with(b"~") {
            return None;
        }
        let end = self.delimited(start)?;
        match parts {
            1 => Some(end),
            _ if closer(open) == open => self.delimited(end - 1),
            _ => (self.text.get(end) == Some(&open)).then(|| self.delimited(end))?,
        }
    }

    fn delimited(&self, start: usize) -> Option<usize> {
        let (open, close) = (self.text[start], closer(self.text[start]));
        let (mut at, mut unclosed) = (start + 1, 1);
        while let Some(&byte) = self.text.get(at).filter(|_| self.patience.get() > 0) {
            match byte {
                b'\\' => at += 1,
                b'\n' if open == close => break,
                _ if byte == close && unclosed == 1 => return Some(at + 1),
                _ if byte == close => unclosed -= 1,
                _ if byte == open => unclosed += 1,
                _ => {}
            }
            at += 1;
        }
        self.give_up(at - start)
    }

    /// The tag of the heredoc that opens at `at`, and where the opener ends.
    pub fn heredoc_opener(&self, at: usize) -> Option<(&'a [u8], usize)> {
        let mut rest = self.text[at..].strip_prefix(b"<<")?;
        let is_shell = self.syntax.has(Quirk::SpacedHeredoc);
        if !self.syntax.has(Quirk::Heredoc) || self.text[..at].ends_with(b"<") {
            return None;
        }
        let modifiers: &[u8] = if is_shell { b"- \\'\"" } else { b"-~<'\"" };
        let skipped = rest
            .iter()
            .take(4)
            .take_while(|byte| modifiers.contains(byte))
            .count();
        let is_quoted = matches!(rest[..skipped].last(), Some(b'\'' | b'"'));
        rest = &rest[skipped..];
        let start = self.text.len() - rest.len();
        let tag = self.word(start);
        let is_tag = tag.first().is_some_and(|first| !first.is_ascii_digit());
        is_tag.then_some((tag, start + tag.len() + usize::from(is_quoted)))
    }

    /// The start of the line after the one that closes a heredoc.
    pub fn heredoc_end(&self, start: usize, tag: &[u8]) -> Option<usize> {
        let mut at = start;
        while at < self.text.len() && self.patience.get() > 0 {
            let end = self.line_end(at);
            let after_tag = self.text[at..end].trim_ascii().strip_prefix(tag);
            at = end + 1;
            if after_tag.is_some_and(|after| after.iter().all(|byte| b";,)'\"".contains(byte))) {
                return Some(at);
            }
        }
        self.give_up(at - start)
    }

    /// Where the text under a YAML `key: |` ends, if the code that ends at `code_end` is one.
    pub fn block_scalar_end(&self, code_end: usize, mut at: usize) -> Option<usize> {
        let line = self.text[..code_end].rsplit(|&byte| byte == b'\n').next()?;
        let header = std::str::from_utf8(line).ok()?.trim_end();
        let header = header.trim_end_matches(|c: char| "+-".contains(c) || c.is_ascii_digit());
        let key = header
            .strip_suffix(['|', '>'])?
            .trim_end()
            .strip_suffix(':')?;
        let name = key.trim_start_matches([' ', '-']);
        // These hold shell scripts, where `#` does open a comment.
        if ["run", "script", "command"].contains(&name) {
            return None;
        }
        while at < self.text.len() {
            let end = self.line_end(at);
            let indent = self.text[at..end]
                .iter()
                .position(|byte| !byte.is_ascii_whitespace());
            if indent.is_some_and(|indent| indent <= key.len() - name.len()) {
                break;
            }
            at = end + 1;
        }
        Some(at)
    }

    pub fn word(&self, at: usize) -> &'a [u8] {
        let rest = self.text.get(at..).unwrap_or_default();
        &rest[..rest.iter().take_while(|&&byte| is_word(byte)).count()]
    }

    pub fn line_end(&self, at: usize) -> usize {
        memchr::memchr(b'\n', &self.text[at..]).map_or(self.text.len(), |found| at + found)
    }

    pub fn starts_line(&self, at: usize) -> bool {
        let mut before = self.text[..at].iter().rev();
        before
            .find(|byte| !b" \t".contains(byte))
            .is_none_or(|&byte| byte == b'\n')
    }

    /// Just past the next `close`.
    fn find(&self, at: usize, close: &[u8]) -> Option<usize> {
        let rest = self.text.get(at..).filter(|_| self.patience.get() > 0)?;
        let found = memmem::find(rest, close).or_else(|| self.give_up(rest.len()))?;
        Some(at + found + close.len())
    }

    fn give_up(&self, wasted: usize) -> Option<usize> {
        self.patience
            .set(self.patience.get().saturating_sub(wasted));
        None
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn closer(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'[' => b']',
        b'{' => b'}',
        b'<' => b'>',
        same => same,
    }
}
