//! Terminal output, composed in memory so that it can be measured, paged and tested.

use std::io::{self, Write};

use termcolor::{Ansi, WriteColor};

use super::{Line, Tone};

/// Prose wider than this is hard to read.
const WIDEST_PROSE: usize = 110;
/// Tables and drawings need some width even in a file or a pipe.
const ASSUMED_WIDTH: usize = 100;

#[derive(Debug, Clone)]
pub struct Screen {
    /// `None` when nobody is looking: prose then stays on one line, where grep finds it.
    columns: Option<usize>,
    lines: Vec<Line>,
}

impl Screen {
    pub fn new(columns: Option<usize>) -> Self {
        Self {
            columns,
            lines: Vec::new(),
        }
    }

    /// The columns that a table or a drawing may use.
    pub fn width(&self) -> usize {
        self.columns.unwrap_or(ASSUMED_WIDTH)
    }

    /// Wrapped prose.
    pub fn line(&mut self, text: impl Into<Line>) {
        self.item("", text);
    }

    /// Wrapped prose after a marker or an indent; further lines hang under the first word.
    pub fn item(&mut self, marker: impl Into<Line>, text: impl Into<Line>) {
        let (mut lead, text) = (marker.into(), text.into());
        let indent = lead.width();
        let rows = match self.columns {
            Some(columns) => text.wrap(columns.min(WIDEST_PROSE).saturating_sub(indent)),
            None => vec![text],
        };
        for row in rows {
            self.lines.push(lead.join(&row));
            lead = " ".repeat(indent).into();
        }
    }

    /// One line that is cut rather than wrapped: code, a table's row, a drawing.
    pub fn clipped(&mut self, text: impl Into<Line>) {
        let width = self.columns.unwrap_or(4 * ASSUMED_WIDTH);
        self.lines.push(text.into().clip(width));
    }

    /// One line that is left whole, for something to copy: a command, a path, a URL.
    pub fn verbatim(&mut self, text: impl Into<Line>) {
        self.lines.push(text.into());
    }

    /// At most one empty line, and none at the top.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn height(&self) -> usize {
        self.lines.len()
    }

    pub(super) fn write(&self, out: &mut dyn Write, colour: bool) -> io::Result<()> {
        let mut bytes = Vec::new();
        for line in &self.lines {
            write_line(&mut bytes, line, colour)?;
            bytes.push(b'\n');
        }
        out.write_all(&bytes)?;
        out.flush()
    }

    /// The text with no colour.
    pub fn plain(&self) -> String {
        let spans = |line| Line::spans(line).map(|(_, text)| text).chain(["\n"]);
        self.lines.iter().flat_map(spans).collect()
    }
}

pub(super) fn write_line(out: &mut Vec<u8>, line: &Line, colour: bool) -> io::Result<()> {
    let mut out = Ansi::new(out);
    for (tone, text) in line.spans() {
        let is_styled = colour && tone != Tone::Plain;
        if is_styled {
            out.set_color(&tone.colour())?;
        }
        out.write_all(text.as_bytes())?;
        if is_styled {
            out.reset()?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_hangs_under_its_first_word() {
        let mut screen = Screen::new(Some(14));
        screen.item("  ✓ ", "three retries lost orders");
        assert_eq!(
            screen.plain(),
            "  ✓ three\n    retries\n    lost\n    orders\n"
        );
    }

    #[test]
    fn prose_is_left_whole_when_nobody_is_looking() {
        let mut screen = Screen::new(None);
        screen.line("word ".repeat(50));
        assert_eq!(screen.height(), 1);
    }

    #[test]
    fn a_struck_quote_is_red_and_struck_through() {
        let mut bytes = Vec::new();
        write_line(&mut bytes, &Line::of(Tone::Struck, "lie"), true).unwrap();
        assert_eq!(bytes, b"\x1b[9m\x1b[31mlie\x1b[0m");
    }
}
