//! A line of styled text that cannot hold anything a terminal would obey.

use std::ops::Range;

use termcolor::{Color, ColorSpec};
use textwrap::core::{Word, break_words};
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::text::neutralise;

/// What a piece of text means. A verdict must also be legible without it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Bold,
    /// Green: kept, passing, added.
    Good,
    /// Red: failing, removed.
    Bad,
    /// Red and struck through: not in the record.
    Struck,
    /// Pink and struck through: an invented citation.
    Phantom,
    /// Yellow: doubt or risk, and commit ids as git shows them.
    Warn,
    /// Cyan: paths, citations, things to type.
    Accent,
}

impl Tone {
    /// For a line of a unified diff.
    pub fn of_diff(line: &str, unchanged: Self) -> Self {
        match line.chars().next() {
            Some('+') => Self::Good,
            Some('-') => Self::Bad,
            Some('@') => Self::Dim,
            _ => unchanged,
        }
    }

    pub(super) fn colour(self) -> ColorSpec {
        const PINK: Color = Color::Ansi256(211);
        let mut spec = ColorSpec::new();
        spec.set_fg(match self {
            Self::Plain | Self::Dim | Self::Bold => None,
            Self::Good => Some(Color::Green),
            Self::Bad | Self::Struck => Some(Color::Red),
            Self::Phantom => Some(PINK),
            Self::Warn => Some(Color::Yellow),
            Self::Accent => Some(Color::Cyan),
        })
        .set_reset(false)
        .set_dimmed(self == Self::Dim)
        .set_bold(self == Self::Bold)
        .set_strikethrough(matches!(self, Self::Struck | Self::Phantom));
        spec
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line {
    text: String,
    spans: Vec<(Tone, Range<usize>)>,
}

impl Line {
    pub fn of(tone: Tone, text: impl AsRef<str>) -> Self {
        Self::default().and(tone, text)
    }

    /// Appends text, neutralised. A line break in it becomes a space.
    #[must_use]
    pub fn and(mut self, tone: Tone, text: impl AsRef<str>) -> Self {
        let start = self.text.len();
        self.text.push_str(&neutralise(text.as_ref()));
        match self.spans.last_mut() {
            Some((last, range)) if *last == tone => range.end = self.text.len(),
            _ if start < self.text.len() => self.spans.push((tone, start..self.text.len())),
            _ => {}
        }
        self
    }

    #[must_use]
    pub fn plain(self, text: impl AsRef<str>) -> Self {
        self.and(Tone::Plain, text)
    }

    #[must_use]
    pub fn join(self, other: &Self) -> Self {
        other
            .spans()
            .fold(self, |line, (tone, text)| line.and(tone, text))
    }

    /// In terminal columns.
    pub fn width(&self) -> usize {
        self.text.width()
    }

    /// Cut to a width, with an ellipsis if anything was lost.
    #[must_use]
    pub fn clip(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut used = 0;
        let mut graphemes = self.text.grapheme_indices(true);
        let cut = graphemes.find(|(_, grapheme)| {
            used += grapheme.width();
            used >= width
        });
        let kept = self.slice(0..cut.map_or(0, |(at, _)| at));
        kept.and(Tone::Dim, if width == 0 { "" } else { "…" })
    }

    /// Cut or padded to exactly this width, for a table's cell.
    #[must_use]
    pub fn fit(self, width: usize) -> Self {
        let clipped = self.clip(width);
        let padding = " ".repeat(width.saturating_sub(clipped.width()));
        clipped.plain(padding)
    }

    /// Broken at spaces, and between Chinese or Japanese characters. Never empty.
    pub fn wrap(&self, width: usize) -> Vec<Self> {
        let width = width.max(2);
        let words = break_words(words(&self.text), width);
        let mut start = 0;
        let rows = wrap_first_fit(&words, &[width as f64]);
        let rows = rows.into_iter().map(|row| {
            let length: usize = row
                .iter()
                .map(|word| word.len() + word.whitespace.len())
                .sum();
            let trailing = row.last().map_or(0, |word| word.whitespace.len());
            let line = self.slice(start..start + length - trailing);
            start += length;
            line
        });
        rows.collect()
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = (Tone, &str)> {
        let spans = self.spans.iter();
        spans.map(|(tone, range)| (*tone, &self.text[range.clone()]))
    }

    fn slice(&self, wanted: Range<usize>) -> Self {
        self.spans
            .iter()
            .fold(Self::default(), |line, (tone, range)| {
                let overlap = range.start.max(wanted.start)..range.end.min(wanted.end);
                line.and(*tone, self.text.get(overlap).unwrap_or_default())
            })
    }
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::of(Tone::Plain, text)
    }
}

/// A row may end after a space, or before a letter of a script that is written without spaces. So
/// paths, URLs and Korean words stay whole, and punctuation stays with its word.
fn words(text: &str) -> Vec<Word<'_>> {
    const OPENING: &str = "([\"“‘（「『【《〈";
    let (mut words, mut start) = (Vec::new(), 0);
    for (before, (at, next)) in text.chars().zip(text.char_indices().skip(1)) {
        let opens = |character: char| OPENING.contains(character);
        let is_unspaced = (is_unspaced_script(before) || is_unspaced_script(next))
            && (next.is_alphanumeric() || (opens(next) && !next.is_ascii()))
            && !opens(before);
        if is_unspaced || (before == ' ' && next != ' ') {
            words.push(Word::from(&text[start..at]));
            start = at;
        }
    }
    words.push(Word::from(&text[start..]));
    words
}

pub(super) fn is_unspaced_script(character: char) -> bool {
    matches!(character, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ff60}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn rows(text: &str, width: usize) -> Vec<String> {
        let rows = Line::from(text).wrap(width);
        rows.into_iter().map(|row| row.text).collect()
    }

    #[test]
    fn chinese_wraps_by_columns_and_korean_by_words() {
        assert_eq!(
            rows("网关会连续丢弃请求", 8),
            ["网关会连", "续丢弃请", "求"]
        );
        assert_eq!(
            rows("网关会连。续（丢）", 8),
            ["网关会", "连。续", "（丢）"]
        );
        assert_eq!(
            rows("서버가 느려서 늘렸다", 11),
            ["서버가", "느려서", "늘렸다"]
        );
    }

    #[test]
    fn a_tone_survives_a_line_break() {
        let rows = Line::from("say ").and(Tone::Good, "one two").wrap(7);
        assert_eq!(
            rows,
            [
                Line::from("say ").and(Tone::Good, "one"),
                Line::of(Tone::Good, "two")
            ]
        );
    }

    #[test]
    fn a_cell_is_exactly_as_wide_as_asked() {
        assert_eq!(Line::from("파묘파묘").fit(6).text, "파묘… ");
        assert_eq!(Line::from("ab").fit(4).text, "ab  ");
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn wrapping_loses_nothing_and_fits(text in "[a-z/ 网关。서버é\\t\\x1b]{0,120}", width in 2..30_usize) {
            let rows = rows(&text, width);
            prop_assert!(rows.iter().all(|row| row.width() <= width), "{rows:?}");
            prop_assert_eq!(rows.concat().replace(' ', ""), neutralise(&text).replace(' ', ""));
        }
    }
}
