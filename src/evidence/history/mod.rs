//! Follows lines back through reformats, renames, moves and rewrites to where they were written.
//!
//! git lists the commits that touched the file, and the versions are compared in this process.
//! All the lines of a file share one pass, and a commit is examined only if it touched one of them.

mod ancestry;
mod credit;
mod delta;
mod earlier;
mod files;
mod lineage;
mod reader;
mod rewrite;
pub mod sightings;
#[cfg(test)]
mod tests;
pub mod tokens;
mod tracer;
mod version;

use std::sync::Arc;

use serde::Serialize;

pub use ancestry::reverted_by;
pub use credit::{credit, holds};
pub use files::{Removal, file_removal, text_removal, trace_file};
pub use reader::{HistoryReader, stem_and_extension};
pub use rewrite::Rewrite;
pub use tracer::trace;
pub use version::Version;

use crate::outside::git::{Commit, Oid};
use tokens::Token;

/// A line that changed more often than this is a counter, such as a version number.
pub const MOST_STEPS: usize = 200;

/// What a commit did to the thing asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Change {
    Introduced,
    /// Also a line that was put back.
    Changed,
    Removed,
    Moved,
    Restyled,
}

impl Change {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Introduced => "introduced",
            Self::Changed => "changed",
            Self::Removed => "removed",
            Self::Moved => "moved",
            Self::Restyled => "restyled",
        }
    }
}

#[derive(Clone)]
pub struct Step {
    pub commit: Commit,
    pub change: Change,
    /// The file as the commit left it, and the line's place there from zero. For a line that it
    /// removed, the file as the commit found it.
    pub version: Arc<Version>,
    pub line: usize,
    /// Where the line stood before.
    pub before: Option<(Arc<Version>, usize)>,
    /// The tokens that the commit put on the line.
    pub born: Vec<Token>,
    /// The commit did the same to many lines, or is listed as one that blame should ignore.
    pub is_sweep: bool,
}

impl Step {
    /// `commit` wrote a line of `version`.
    pub fn introduction(commit: Commit, version: &Arc<Version>, line: usize) -> Self {
        Self {
            commit,
            change: Change::Introduced,
            version: Arc::clone(version),
            line,
            before: None,
            born: tokens::tokens(version.substance(line)),
            is_sweep: false,
        }
    }

    /// `commit` removed a line that stood in `version`.
    pub fn removal(commit: Commit, version: &Arc<Version>, line: usize) -> Self {
        Self {
            commit,
            change: Change::Removed,
            version: Arc::clone(version),
            line,
            before: Some((Arc::clone(version), line)),
            born: Vec::new(),
            is_sweep: false,
        }
    }

    /// Whether the commit restored the line as it was before it was removed.
    pub fn is_put_back(&self) -> bool {
        let is_as_it_was = |(old, line): &(Arc<Version>, usize)| {
            old.line(*line).trim() == self.version.line(self.line).trim()
        };
        self.change == Change::Changed && self.before.as_ref().is_some_and(is_as_it_was)
    }

    /// Whether a restyle altered more than a formatter would. Brackets, an operator's place or
    /// the order of a list leave the tokens as they were, and may be the whole point of a commit.
    pub fn is_subtle(&self) -> bool {
        let shape = |code: &str| {
            let is_layout = |letter: &char| letter.is_whitespace() || "'\"`_,;{}".contains(*letter);
            let letters = tokens::start_of(code)
                .chars()
                .filter(|letter| !is_layout(letter));
            String::from_iter(letters).to_lowercase()
        };
        let differs = |(old, line): &(Arc<Version>, usize)| {
            shape(old.code(*line)) != shape(self.version.code(self.line))
        };
        self.change == Change::Restyled
            && !self.is_sweep
            && self.before.as_ref().is_some_and(differs)
    }
}

/// Why a trail ends before the line's beginning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Shallow,
    MissingObjects,
    TooManySteps,
    /// The trail is whole, but a message or comment on it was too long to read to its end.
    LongText,
    /// The trail is whole, but a note on it is damaged or of a later version.
    UnreadNote,
    /// The trail is whole, but the forge was asked about it and did not answer in full.
    Forge,
}

#[derive(Clone, Default)]
pub struct Trail {
    /// Newest first.
    pub steps: Vec<Step>,
    /// If the line began as a copy of another that stayed, that line's own steps until then.
    pub twin: Vec<Step>,
    pub gap: Option<Gap>,
    /// Versions in which the line had a comment beside it that the next one took away.
    pub sightings: Vec<Sighting>,
}

#[derive(Clone)]
pub struct Sighting {
    pub commit: Oid,
    pub version: Arc<Version>,
    pub line: usize,
}

impl Trail {
    /// Remembers `old` if a comment on or just above its `line` is missing from `new`. A glance at
    /// the marks is enough here: whether it really is a comment is settled when it is read.
    fn watch(&mut self, commit: Oid, old: &Arc<Version>, line: usize, new: &Version) {
        const MOST_SIGHTINGS: usize = 8;
        const MARKS: [&str; 8] = ["//", "/*", "* ", "# ", "-- ", ";;", "% ", "<!--"];
        let is_lost = |text: &str| {
            let is_marked = |mark: &&str| {
                text.starts_with(mark) || (*mark != "* " && text.contains(&format!(" {mark}")))
            };
            text.len() > 20 && MARKS.iter().any(is_marked) && !new.text.contains(text)
        };
        let mut beside = (line.saturating_sub(3)..=line).map(|at| old.line(at).trim());
        if self.sightings.len() < MOST_SIGHTINGS && beside.any(is_lost) {
            self.sightings.push(Sighting {
                commit,
                version: Arc::clone(old),
                line,
            });
        }
    }
}

pub struct Target {
    /// From zero.
    pub line: usize,
    /// The tokens to hold on to if the line comes apart.
    pub focus: Vec<Token>,
}

/// The line that an added line took the place of, if it is not wholly new.
pub fn replaced(rewrite: &Rewrite, line: usize) -> Option<usize> {
    let heir = lineage::Heir::new(&rewrite.new, line, &[]);
    let ancestor = heir.search(rewrite, heir.clues().as_ref());
    let ancestor = ancestor.filter(|ancestor| ancestor.score >= lineage::PLAUSIBLE);
    ancestor.map(|ancestor| ancestor.line).or_else(|| {
        let edit = rewrite.source_of(line).err()?;
        (edit.old.len() == edit.new.len()).then(|| edit.old.start + line - edit.new.start)
    })
}
