//! One fact with an id: what a citation opens.

use serde::Serialize;

use crate::base::date::Date;
use crate::base::redact::{MARKER, Redacted, redact};
use crate::evidence::bm25::Query;
use crate::evidence::chunks::CodeAndComments;
use crate::outside::git::{Commit, Signature};

const LONGEST_TEXT: usize = 64 << 10;
pub(super) const UNCHECKED_BOX: &str = "unchecked box";

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Evidence"))]
pub struct Memory {
    pub id: String,
    pub kind: MemoryKind,
    /// One line that says what and where it is.
    pub title: Redacted,
    pub text: Redacted,
    /// Whether `text` holds unified hunks.
    pub is_diff: bool,
    pub commit: Option<String>,
    pub author: Option<Redacted>,
    pub date: Option<Date>,
    pub path: Option<Redacted>,
    /// Where in the file it starts.
    pub line: Option<usize>,
    /// For a commit: what the answer tells of its changes, such as "deleted src/a.c".
    pub changes: Vec<Redacted>,
    /// For source code. A chunk cannot be read alone, since it may start inside a comment.
    #[serde(skip)]
    pub(crate) reading: CodeAndComments,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EvidenceKind"))]
pub enum MemoryKind {
    Commit,
    Todo,
    Readme,
    File,
    /// Work that is not on the default branch, or not on a remote.
    Uncommitted,
    Successor,
    /// Dates, counts and omens.
    Dossier,
}

impl MemoryKind {
    pub(crate) fn letter(self) -> char {
        match self {
            Self::Commit => 'C',
            Self::Todo => 'T',
            Self::Readme => 'R',
            Self::File => 'F',
            Self::Uncommitted => 'U',
            Self::Successor => 'X',
            Self::Dossier => 'D',
        }
    }
}

impl Memory {
    /// `number` counts from 1 within the kind.
    pub(super) fn new(kind: MemoryKind, number: usize, title: &str, mut text: Redacted) -> Self {
        if text.len() > LONGEST_TEXT {
            text = Redacted::format(
                "{}\n[cut here, at {} KB]",
                &[&text.head(LONGEST_TEXT), &(LONGEST_TEXT >> 10)],
            );
        }
        Self {
            id: format!("{}{number}", kind.letter()),
            kind,
            title: redact(title),
            text,
            is_diff: false,
            commit: None,
            author: None,
            date: None,
            path: None,
            line: None,
            changes: Vec::new(),
            reading: CodeAndComments::default(),
        }
    }

    pub(super) fn of_commit(number: usize, commit: &Commit) -> Self {
        let Signature { name, date, .. } = &commit.author;
        let title = format!("{} {} {name}", commit.id.short(), date.day());
        let message = redact(commit.message.trim());
        let mut evidence = Self::new(MemoryKind::Commit, number, &title, message);
        evidence.author = Some(redact(name));
        evidence.in_commit(&commit.id.to_string(), *date)
    }

    #[must_use]
    pub(super) fn in_commit(mut self, commit: &str, date: Date) -> Self {
        (self.commit, self.date) = (Some(commit.to_owned()), Some(date));
        self
    }

    #[must_use]
    pub(super) fn at(mut self, path: &str, line: Option<usize>) -> Self {
        self.path = Some(redact(path));
        self.line = line;
        self
    }

    /// Of a commit, its subject.
    pub(crate) fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// Of a commit, its place in the history.
    pub(crate) fn commit_index(&self) -> Option<usize> {
        self.id
            .strip_prefix('C')?
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
    }

    pub(crate) fn is_box(&self) -> bool {
        self.kind == MemoryKind::Todo && self.title.starts_with(UNCHECKED_BOX)
    }

    pub(crate) fn day(&self) -> String {
        self.date.map(Date::day).unwrap_or_default()
    }

    pub(crate) fn file(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    /// Text from the record was redacted before it got here, and only its markers tell.
    pub(crate) fn secrets_hidden(&self) -> usize {
        match self.text.hidden() {
            0 => self.text.matches(MARKER).count(),
            hidden => hidden,
        }
    }

    /// About `limit` bytes of the text: its start, or the part that a query is about.
    pub(crate) fn excerpt(&self, query: Option<&Query>, limit: usize) -> Redacted {
        if self.text.len() <= limit {
            return self.text.clone();
        }
        let (mut offset, mut best) = (0, (0, 0));
        for line in self.text.split_inclusive('\n') {
            let overlap = query.map_or(0, |query| query.overlap(line));
            if overlap > best.0 {
                best = (overlap, offset);
            }
            offset += line.len();
        }
        let lead = self
            .text
            .floor_char_boundary(best.1.saturating_sub(limit / 3));
        let start = self.text[..lead]
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        let window = self.text.slice(start..start + limit);
        let end = window
            .rfind(char::is_whitespace)
            .filter(|&end| end > limit / 2);
        let opening = if start > 0 { "… " } else { "" };
        Redacted::format("{}{} …", &[&opening, &window.head(end.unwrap_or(limit))])
    }
}
