//! One source of words about a line, and how it is tied to that line.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Authorship, Placing};
use crate::base::date::Date;
use crate::base::redact::{Redacted, redact};
use crate::evidence::history::Version;
use crate::evidence::sentences::Form;
use crate::evidence::sentences::excerpts::{self, Excerpt};
use crate::outside::git::Oid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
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
    /// A comment or a title in a test that came with the change.
    Test,
    /// The code around the line, which can be quoted but is never a reason.
    Code,
    /// On a forge: a title and description, a comment on code, or any other comment.
    PullRequest,
    Issue,
    Review,
    Discussion,
}

impl Source {
    /// Whether such words are about a change, and stand in no file.
    pub(crate) fn is_message(self) -> bool {
        self.is_forge()
            || matches!(
                self,
                Self::Message | Self::Merge | Self::Revert | Self::Note
            )
    }

    pub(crate) fn is_forge(self) -> bool {
        matches!(
            self,
            Self::PullRequest | Self::Issue | Self::Review | Self::Discussion
        )
    }

    pub(crate) fn label(self) -> &'static str {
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
            Self::PullRequest => "pull request",
            Self::Issue => "issue",
            Self::Review => "review",
            Self::Discussion => "discussion",
        }
    }
}

/// Only so much of a message or a comment is read.
pub const LONGEST_TEXT: usize = 128 << 10;

/// Redacted text, cut into excerpts once however many lines it bears on.
pub struct Words {
    pub text: Redacted,
    pub is_cut: bool,
    pub source: Source,
    /// For a message, its commit. For words in a file, a commit at which they stand there: who
    /// wrote them is found out only if they are shown.
    pub commit: Oid,
    /// The file, and the line from zero at which the words start.
    pub file: Option<(Arc<Version>, usize)>,
    /// Who wrote them, if no commit did. `commit` is then the one that they are about.
    pub byline: Option<Byline>,
    excerpts: OnceLock<Vec<Excerpt>>,
}

pub struct Byline {
    pub author: String,
    pub date: Date,
    /// `None` for a note.
    pub page: Option<Page>,
}

/// Where words stand on a forge.
pub struct Page {
    pub url: String,
    /// Such as `#88`.
    pub ticket: String,
    pub title: Redacted,
}

impl Words {
    pub fn new(
        source: Source,
        commit: Oid,
        text: &str,
        file: Option<(Arc<Version>, usize)>,
    ) -> Arc<Self> {
        Arc::new(Self {
            file,
            ..Self::read(source, commit, text)
        })
    }

    pub fn signed(source: Source, commit: Oid, text: &str, byline: Byline) -> Arc<Self> {
        Arc::new(Self {
            byline: Some(byline),
            ..Self::read(source, commit, text)
        })
    }

    /// Whether somebody wrote them, with `--note`, as the answer for one line.
    pub fn is_line_note(&self) -> bool {
        self.source == Source::Note && self.byline.is_some()
    }

    fn read(source: Source, commit: Oid, text: &str) -> Self {
        Self {
            // Twice as much is redacted as is kept, since half a secret may not look like one.
            text: redact(&text[..text.floor_char_boundary(2 * LONGEST_TEXT)]).head(LONGEST_TEXT),
            is_cut: text.len() > LONGEST_TEXT,
            source,
            commit,
            file: None,
            byline: None,
            excerpts: OnceLock::new(),
        }
    }

    pub fn form(&self) -> Form {
        match self.source {
            Source::Message | Source::Merge | Source::Revert => Form::Message,
            Source::PullRequest | Source::Issue => Form::Message,
            Source::Code => Form::Code,
            _ => Form::Text,
        }
    }

    pub fn excerpts(&self) -> &[Excerpt] {
        self.excerpts.get_or_init(|| match self.is_line_note() {
            true => vec![Excerpt::whole(&self.text)],
            false => excerpts::cut(&self.text, self.form()),
        })
    }
}

/// Some words, and what ties them to the line.
#[derive(Clone)]
pub struct Passage {
    pub words: Arc<Words>,
    pub route: Route,
    /// What the commit that wrote the words did to the line, if it touched it.
    pub authorship: Option<Authorship>,
    /// Where they stand, if they are a comment near the line.
    pub placing: Option<Placing>,
    /// The line had another value when these words were about it.
    pub is_outdated: bool,
}

impl Passage {
    /// Whether it was written as the reason for this very line, as it is today.
    pub fn is_vouched_for(&self) -> bool {
        self.words.is_line_note() && self.route == Route::Own && !self.is_outdated
    }
}

/// How the line leads to a passage. Its authorship and placing are as seen from the route's end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    Own,
    /// By the line that it was copied from.
    Twin,
    /// By the definition of this name, which the line uses.
    Definition(String),
    /// By a use of this name, which the line defines.
    Use(String),
    /// By a later commit that speaks of the line, and left it alone.
    Later,
}
