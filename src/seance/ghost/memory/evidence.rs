//! One fact with an id: what a citation opens.

use serde::Serialize;

use crate::date::Date;
use crate::evidence::bm25::Query;
use crate::evidence::redact::{MARKER, Redacted, redact};
use crate::git::Commit;

#[derive(Debug, Clone, Serialize)]
pub struct Evidence {
    pub id: String,
    pub kind: EvidenceKind,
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceKind {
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

impl EvidenceKind {
    pub fn letter(self) -> char {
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

impl Evidence {
    /// `number` counts from 1 within the kind.
    pub(super) fn new(kind: EvidenceKind, number: usize, title: &str, text: Redacted) -> Self {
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
        }
    }

    pub(super) fn of_commit(number: usize, commit: &Commit) -> Self {
        let author = &commit.author;
        let title = format!(
            "{} {} {}",
            commit.id.short(),
            author.date.day(),
            author.name
        );
        Self {
            commit: Some(commit.id.to_string()),
            author: Some(redact(&author.name)),
            date: Some(author.date),
            ..Self::new(
                EvidenceKind::Commit,
                number,
                &title,
                redact(commit.message.trim()),
            )
        }
    }

    #[must_use]
    pub(super) fn at(mut self, path: &str, line: Option<usize>) -> Self {
        self.path = Some(redact(path));
        self.line = line;
        self
    }

    /// Of a commit, its subject.
    pub fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    pub(in crate::seance) fn day(&self) -> String {
        self.date.map(Date::day).unwrap_or_default()
    }

    pub(in crate::seance) fn file(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    /// Text from the record was redacted before it got here, and only its markers tell.
    pub(in crate::seance) fn secrets_hidden(&self) -> usize {
        match self.text.hidden() {
            0 => self.text.matches(MARKER).count(),
            hidden => hidden,
        }
    }

    /// About `limit` bytes of the text: its start, or the part that a query is about.
    pub(in crate::seance) fn excerpt(&self, query: Option<&Query>, limit: usize) -> Redacted {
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
