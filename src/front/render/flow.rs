//! Wrapping text that arrives a few characters at a time.

use super::line::is_unspaced_script;
use super::{Line, Terminal, Tone};
use crate::base::error::Result;

/// Holds back only the unfinished word.
pub struct Flow<'a> {
    terminal: &'a Terminal,
    /// 0 on a fresh line.
    column: usize,
    word: Line,
    space_is_due: bool,
}

impl<'a> Flow<'a> {
    pub fn new(terminal: &'a Terminal) -> Self {
        Self {
            terminal,
            column: 0,
            word: Line::default(),
            space_is_due: false,
        }
    }

    pub fn push(&mut self, tone: Tone, text: &str) -> Result<()> {
        for character in text.chars() {
            if character.is_whitespace() || is_unspaced_script(character) {
                self.place_word()?;
            }
            match character {
                '\n' => self.end_line()?,
                _ if character.is_whitespace() => self.space_is_due = true,
                _ => {
                    let word = std::mem::take(&mut self.word);
                    self.word = word.and(tone, character.encode_utf8(&mut [0; 4]));
                }
            }
        }
        Ok(())
    }

    /// Writes what was held back and ends the line.
    pub fn finish(mut self) -> Result<()> {
        self.place_word()?;
        if self.column > 0 {
            self.end_line()?;
        }
        Ok(())
    }

    fn place_word(&mut self) -> Result<()> {
        let word = std::mem::take(&mut self.word);
        if word == Line::default() {
            return Ok(());
        }
        let space = usize::from(std::mem::take(&mut self.space_is_due));
        let overflows = |columns| self.column + space + word.width() > columns;
        if self.column > 0 && self.terminal.columns().is_some_and(overflows) {
            self.end_line()?;
        }
        let lead = if self.column == 0 { 0 } else { space };
        self.column += lead + word.width();
        self.terminal
            .print_fragment(&Line::from(" ".repeat(lead)).join(&word))
    }

    fn end_line(&mut self) -> Result<()> {
        self.column = 0;
        self.terminal.print_document("\n")
    }
}
