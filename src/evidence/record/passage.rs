//! One source of words about a line, and how it is tied to that line.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::base::redact::{Redacted, redact};
use crate::evidence::history::Version;
use crate::evidence::rank::Cues;
use crate::evidence::sentences::{self, Form, Sentence};
use crate::evidence::words::terms;
use crate::outside::git::Oid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Message,
    /// The message of the merge that landed a commit.
    Merge,
    Note,
    Revert,
    Comment,
    DeletedComment,
    Changelog,
    Doc,
    /// A comment in a test that came with the change.
    Test,
    /// The code around the line, which can be quoted but is never a reason.
    Code,
}

impl Source {
    pub fn is_message(self) -> bool {
        matches!(
            self,
            Self::Message | Self::Merge | Self::Revert | Self::Note
        )
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Message => "message",
            Self::Merge => "merge",
            Self::Note => "note",
            Self::Revert => "revert",
            Self::Comment => "comment",
            Self::DeletedComment => "deleted comment",
            Self::Changelog => "changelog",
            Self::Doc => "documentation",
            Self::Test => "test",
            Self::Code => "code",
        }
    }
}

/// Only so much of a message or a comment is read.
pub const LONGEST_TEXT: usize = 128 << 10;

/// Redacted text, read into sentences once however many lines it bears on.
pub struct Words {
    pub text: Redacted,
    pub is_cut: bool,
    pub source: Source,
    /// For a message, its commit. For words in a file, a commit at which they stand there: who
    /// wrote them is found out only if they are quoted.
    pub commit: Oid,
    /// The file, and the line from zero at which the words start.
    pub file: Option<(Arc<Version>, usize)>,
    sentences: OnceLock<Vec<Said>>,
}

pub struct Said {
    pub sentence: Sentence,
    pub cues: Cues,
    /// It is the first sentence of a bullet.
    pub opens_item: bool,
    pub terms: HashSet<String>,
}

impl Words {
    pub fn new(
        source: Source,
        commit: Oid,
        text: &str,
        file: Option<(Arc<Version>, usize)>,
    ) -> Arc<Self> {
        Arc::new(Self {
            // Twice as much is redacted as is kept, since half a secret may not look like one.
            text: redact(&text[..text.floor_char_boundary(2 * LONGEST_TEXT)]).head(LONGEST_TEXT),
            is_cut: text.len() > LONGEST_TEXT,
            source,
            commit,
            file,
            sentences: OnceLock::new(),
        })
    }

    pub fn form(&self) -> Form {
        match self.source {
            Source::Message | Source::Merge | Source::Revert => Form::Message,
            Source::Code => Form::Code,
            _ => Form::Text,
        }
    }

    pub fn sentences(&self) -> &[Said] {
        self.sentences.get_or_init(|| {
            let sentences = sentences::split(&self.text, self.form()).into_iter();
            let is_mark = |before: &str| {
                (1..=3).contains(&before.rsplit('\n').next().unwrap_or_default().trim().len())
            };
            let read = |sentence: Sentence| Said {
                cues: Cues::of(&sentence.text),
                opens_item: sentence.is_bullet && is_mark(&self.text[..sentence.span.start]),
                terms: sentence
                    .text
                    .split(' ')
                    .filter(|word| !word.contains("://"))
                    .flat_map(terms)
                    .collect(),
                sentence,
            };
            sentences.map(read).collect()
        })
    }
}

#[derive(Clone)]
pub struct Passage {
    pub words: Arc<Words>,
    pub tie: Tie,
    /// The line had another value when these words were about it.
    pub earlier_value: Option<Vec<f64>>,
}

#[derive(Clone)]
pub enum Tie {
    /// A commit on the line's trail wrote these words, here or in another file.
    Commit(Bearing),
    /// A comment near the line, or near a use of what it defines.
    Comment(Placing),
}

/// Where a comment stands.
#[derive(Clone)]
pub struct Placing {
    /// How surely its place alone says that it speaks of this line, up to 1.
    pub closeness: f64,
    /// The code that it stands closer to; empty if there is none.
    pub neighbour: String,
    /// The terms of the code around the line.
    pub code: Arc<HashSet<String>>,
    pub is_doc: bool,
}

/// How much a commit and the thing asked about have to do with each other.
#[derive(Debug, Clone, Copy)]
pub struct Bearing {
    /// How much of the thing the commit wrote, up to 1.
    pub share: f64,
    /// How far what the commit says can be about the thing at all, up to 1. A one-word change has
    /// a small share, but is the whole point of a small commit.
    pub stake: f64,
    /// How much of the commit the thing is, up to 1.
    pub concentration: f64,
    /// The commit altered the line, rather than wrote it whole.
    pub altered: bool,
}
