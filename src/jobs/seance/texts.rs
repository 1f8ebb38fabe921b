//! All of a repository's commit messages and files, kept as its record is read, to be searched.

use crate::base::date::Date;
use crate::base::text::count;
use crate::outside::git::{Commit, Oid};

const MOST_COMMITS: usize = 200_000;
/// For commit messages, and again for source.
const MOST_BYTES: usize = 64 << 20;

/// Nothing here is redacted.
#[derive(Default)]
pub struct Texts {
    pub history: CommitLog,
    pub source: SourceFiles,
}

#[derive(Default)]
pub struct CommitLog {
    /// Newest first.
    pub commits: Vec<LoggedCommit>,
    pub is_cut: bool,
    bytes: usize,
}

pub struct LoggedCommit {
    pub id: Oid,
    pub is_merge: bool,
    pub date: Date,
    pub author: Box<str>,
    pub message: Box<str>,
}

impl LoggedCommit {
    pub fn subject(&self) -> &str {
        self.message.split('\n').next().unwrap_or_default()
    }
}

impl CommitLog {
    pub fn add(&mut self, commit: Commit) {
        self.is_cut = self.bytes > MOST_BYTES || self.commits.len() == MOST_COMMITS;
        if !self.is_cut {
            self.bytes += commit.message.len();
            self.commits.push(LoggedCommit {
                id: commit.id,
                is_merge: commit.parents.len() > 1,
                date: commit.author.date,
                author: commit.author.name.into(),
                message: commit.message.into(),
            });
        }
    }
}

#[derive(Default)]
pub struct SourceFiles {
    /// Each path and text.
    pub files: Vec<(String, Box<str>)>,
    /// In sentences, what could not be read.
    pub unreadable: Vec<String>,
    bytes: usize,
    left_out: usize,
}

impl SourceFiles {
    pub fn add(&mut self, path: &str, text: &str) {
        if self.bytes + text.len() > MOST_BYTES {
            self.left_out += 1;
        } else {
            self.bytes += text.len();
            self.files.push((path.to_owned(), text.into()));
        }
    }

    pub fn unread(&self) -> impl Iterator<Item = String> {
        let (files, limit) = (count(self.left_out, "file"), MOST_BYTES >> 20);
        let cut = format!("{files} past the first {limit} MB of source went unread");
        let unreadable = self.unreadable.iter().cloned();
        unreadable.chain((self.left_out > 0).then_some(cut))
    }
}
