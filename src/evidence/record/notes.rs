//! Reasons that people wrote down afterwards with `git pamyo --note`. See docs/formats.md.
//!
//! A note hangs on the commit that gave a line its wording, and says which line of that commit it
//! is about. Wherever the line moves, its trail leads back there.

use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Byline, Gatherer, LineRecord, Passage, Route, Source, Words};
use crate::base::date::Date;
use crate::base::error::{ErrorKind, Result};
use crate::base::redact::redact;
use crate::evidence::history::tokens::{start_of, tokens};
use crate::evidence::history::{Change, Gap, Step};
use crate::outside::git::Oid;

pub const NOTES_REF: &str = "refs/notes/pamyo";
const VERSION: u32 = 1;

/// One line of a commit's note.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    version: u32,
    about: Explains,
    path: String,
    /// From 1.
    line: usize,
    code: String,
    pub text: String,
    author: String,
    date: Date,
}

/// Which question a note answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Explains {
    Line,
    File,
    Removal,
}

impl Note {
    pub fn new(about: Explains, step: &Step, text: &str, author: &str, date: Date) -> Self {
        Self {
            version: VERSION,
            about,
            path: step.version.path.to_str_lossy().into_owned(),
            line: step.line + 1,
            code: code(step, step.line),
            text: text.to_owned(),
            author: author.to_owned(),
            date,
        }
    }

    /// The notes in a commit's note, and whether it has others that this version cannot read.
    pub fn read_all(text: &str) -> (Vec<Self>, bool) {
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        let read = lines
            .iter()
            .filter_map(|line| serde_json::from_str(line).ok());
        let notes = Vec::from_iter(read.filter(|note: &Self| note.version == VERSION));
        let has_unread = notes.len() < lines.len();
        (notes, has_unread)
    }

    pub fn to_line(&self) -> String {
        format!("{}\n", serde_json::json!(self))
    }

    /// A rebase takes a note to a commit in which the line may stand higher or lower.
    pub fn is_for(&self, about: Explains, step: &Step) -> bool {
        let is_its_line = || {
            let has_shifted = code(step, self.line.saturating_sub(1)) != self.code;
            code(step, step.line) == self.code && (self.line == step.line + 1 || has_shifted)
        };
        self.about == about
            && self.path == step.version.path.to_str_lossy()
            && (about == Explains::File || is_its_line())
    }
}

fn code(step: &Step, line: usize) -> String {
    redact(start_of(step.version.line(line)).trim()).into_string()
}

impl Gatherer<'_> {
    /// The newest note comes first. One is outdated once its line has changed.
    pub(super) fn add_notes(&self, records: &mut [LineRecord], about: Explains) -> Result<()> {
        let steps = records.iter().flat_map(|record| &record.trail.steps);
        let mut commits: Vec<Oid> = steps.map(|step| step.commit.id).collect();
        commits.sort_unstable();
        commits.dedup();
        let stored = match self.reader.repo.notes_under(NOTES_REF, &commits) {
            Err(error) if error.kind == ErrorKind::MissingObject => return Ok(()),
            stored => stored?,
        };
        for record in records {
            let mut last_change: Option<&Step> = None;
            for step in &record.trail.steps {
                let text = stored.get(&step.commit.id).map_or("", String::as_str);
                let (mut notes, has_unread) = Note::read_all(text);
                if has_unread {
                    record.trail.gap.get_or_insert(Gap::UnreadNote);
                }
                // The same change may have been made on two branches.
                let wording = |step: &Step| tokens(step.version.substance(step.line));
                let is_outdated = last_change.is_some_and(|last| wording(last) != wording(step));
                notes.retain(|note| note.is_for(about, step));
                notes.sort_by_key(|note| note.date);
                for note in notes.into_iter().rev() {
                    record.passages.push(Passage {
                        words: words(step.commit.id, note),
                        route: Route::Own,
                        authorship: None,
                        placing: None,
                        is_outdated,
                    });
                }
                if step.change == Change::Changed {
                    last_change.get_or_insert(step);
                }
            }
        }
        Ok(())
    }
}

fn words(commit: Oid, note: Note) -> Arc<Words> {
    let byline = Byline {
        author: note.author,
        date: note.date,
        page: None,
    };
    Words::signed(Source::Note, commit, &note.text, byline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_of_version_1_still_open_and_later_ones_are_not_guessed_at() {
        let sample = include_str!("../../../tests/samples/note-1.jsonl");
        let (notes, has_unread) = Note::read_all(sample);
        assert!(!has_unread);
        let lines = String::from_iter(notes.iter().map(Note::to_line));
        assert_eq!(lines, sample.replace("\n\n", "\n"));

        let later = sample.replacen("\"version\":1", "\"version\":2", 1);
        assert_eq!(Note::read_all(&later), (notes[1..].to_vec(), true));
    }
}
