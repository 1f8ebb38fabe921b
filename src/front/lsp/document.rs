//! An open file's text, kept in step with the editor's edits. Columns count UTF-16 units.

use std::path::PathBuf;

use lsp_types::{Position, Range, TextDocumentContentChangeEvent};

use crate::jobs::pamyo::editor::Buffer;

pub struct OpenDocument {
    pub path: PathBuf,
    pub version: i32,
    /// With `\n` for each of the protocol's three line endings.
    text: String,
}

impl OpenDocument {
    pub fn new(path: PathBuf, version: i32, text: &str) -> Self {
        let text = with_line_feeds(text);
        Self {
            path,
            version,
            text,
        }
    }

    pub fn apply(&mut self, change: &TextDocumentContentChangeEvent) {
        let span = change.range.map_or(0..self.text.len(), |range| {
            let start = self.offset(range.start);
            start..self.offset(range.end).max(start)
        });
        self.text
            .replace_range(span, &with_line_feeds(&change.text));
    }

    pub fn buffer(&self) -> Buffer {
        Buffer {
            path: self.path.clone(),
            text: self.text.as_str().into(),
        }
    }

    /// A position past the end of its line, or of the text, means that end.
    fn offset(&self, position: Position) -> usize {
        let lines = self.text.split_inclusive('\n').take(position.line as usize);
        let start: usize = lines.map(str::len).sum();
        let line = self.text[start..].split('\n').next().unwrap_or_default();
        let mut units = 0;
        let within = line.char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > position.character as usize
        });
        start + within.map_or(line.len(), |(at, _)| at)
    }
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The code on a line (from zero), without the space around it. Past the end, the last line's.
pub fn range_of_line(text: &str, line: usize) -> Range {
    let lines = text.lines().enumerate().take(line + 1);
    let (line, text) = lines.last().unwrap_or_default();
    let units = |text: &str| text.encode_utf16().count() as u32;
    let (line, end) = (line as u32, units(text.trim_end()));
    Range::new(
        Position::new(line, end - units(text.trim())),
        Position::new(line, end),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_line_is_measured_in_utf16_units() {
        let range = range_of_line("a\n\t 😀 = '파' \n", 1);
        assert_eq!(
            (range.start, range.end),
            (Position::new(1, 2), Position::new(1, 10))
        );
        assert_eq!(range_of_line("a\nbc\n", 9).end, Position::new(1, 2));
        assert_eq!(range_of_line("", 3), Range::default());
    }

    /// Where an editor that holds `before` and more says that the rest begins.
    fn position_after(before: &str) -> Position {
        let last = before.rsplit('\n').next().unwrap();
        Position::new(
            before.matches('\n').count() as u32,
            last.encode_utf16().count() as u32,
        )
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn an_edit_lands_where_the_editor_made_it(
            [before, old, new, after] in [(); 4].map(|()| "(a|é|파|😀|\n|\r\n){0,6}"),
        ) {
            let whole = format!("{before}{old}{after}");
            let mut document = OpenDocument::new("a".into(), 0, &whole);
            let end = position_after(&format!("{before}{old}"));
            document.apply(&TextDocumentContentChangeEvent {
                range: Some(Range::new(position_after(&before), end)),
                range_length: None,
                text: new.clone(),
            });
            prop_assert_eq!(document.text, format!("{before}{new}{after}").replace('\r', ""));
        }

        #[test]
        fn no_position_is_out_of_range(text in "[a😀\n]{0,6}", at in [0..9_u32, 0..9, 0..9, 0..9]) {
            let mut document = OpenDocument::new("a".into(), 0, &text);
            let range = Range::new(Position::new(at[0], at[1]), Position::new(at[2], at[3]));
            let text = "!".to_owned();
            document.apply(&TextDocumentContentChangeEvent { range: Some(range), range_length: None, text });
            prop_assert_eq!(document.text.matches('!').count(), 1);
        }
    }
}
