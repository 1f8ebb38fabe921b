//! Files cut into pieces that can be ranked and quoted, and how much each is likely to be worth.

use std::ops::{Range, RangeInclusive};

use super::comments::{Block, Comments};
use super::names::is_vendored;
use super::sentences::{self, Form, Sentence, SentenceKind};
use super::words::tokens;

const CHUNK_LINES: Range<usize> = 12..40;
const CHUNK_BYTES: usize = 2400;

pub struct Chunk {
    pub bytes: Range<usize>,
    /// Counted from 0.
    pub lines: Range<usize>,
}

impl Chunk {
    pub fn whole(text: &str) -> Self {
        Self {
            bytes: 0..text.len(),
            lines: 0..text.lines().count(),
        }
    }
}

/// Cuts a file where a reader would: before an unindented line that follows a blank one.
pub fn chunks(text: &str) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    let (mut offset, mut after_blank) = (0, false);
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let is_full = |chunk: &Chunk| {
            let enough = if line.starts_with(char::is_whitespace) {
                2 * CHUNK_LINES.start
            } else {
                CHUNK_LINES.start
            };
            (after_blank && chunk.lines.len() >= enough)
                || chunk.lines.len() >= CHUNK_LINES.end
                || chunk.bytes.len() >= CHUNK_BYTES
        };
        let end = offset + line.len();
        match chunks.last_mut().filter(|chunk| !is_full(chunk)) {
            Some(chunk) => (chunk.bytes.end, chunk.lines.end) = (end, number + 1),
            None => chunks.push(Chunk {
                bytes: offset..end,
                lines: number..number + 1,
            }),
        }
        (offset, after_blank) = (end, line.trim().is_empty());
    }
    chunks
}

/// How likely a file is to be what somebody is looking for, other things being equal.
pub fn file_prior(path: &str) -> f64 {
    let path = path.to_lowercase();
    let has = |names: &[&str]| {
        path.split(['/', '.', '_', '-'])
            .any(|part| names.contains(&part))
    };
    if is_vendored(&path)
        || has(&[
            "po", "pot", "locale", "locales", "fixtures", "testdata", "snap", "svg", "csv",
            "license", "copying",
        ])
    {
        0.4
    } else if has(&["changelog", "changes", "history", "news", "relnotes"])
        || has(&[
            "t", "test", "tests", "spec", "example", "examples", "contrib",
        ])
        || path.contains("test/")
    {
        0.65
    } else {
        1.0
    }
}

/// The same for a commit: a chore mentions a thing without saying anything of it.
pub fn commit_prior(subject: &str, is_merge: bool) -> f64 {
    const CHORES: &str =
        "typo typos rename renamed bump lint whitespace test tests spelling changelog formatting";
    let is_chore = |word: &str| {
        CHORES
            .split(' ')
            .any(|chore| chore.eq_ignore_ascii_case(word))
    };
    if is_merge || subject.contains("->") || tokens(subject).any(is_chore) {
        0.55
    } else {
        1.0
    }
}

/// A chunk of source, told apart into code and comments.
#[derive(Debug, Clone, Default)]
pub struct CodeAndComments {
    pub code: Vec<String>,
    /// The sentences of each comment.
    pub comments: Vec<Vec<String>>,
    /// For each comment, the index in `code` of the line that it is written on.
    pub subjects: Vec<Option<usize>>,
}

impl CodeAndComments {
    /// `lines` count from 1.
    pub fn new(scanned: &Comments, lines: RangeInclusive<usize>) -> Self {
        let near = scanned
            .blocks
            .iter()
            .filter(|block| block.last_line >= *lines.start() && block.first_line <= *lines.end());
        let sentences_of = |block: &Block| {
            let is_inside = |sentence: &Sentence| {
                [sentence.span.start, sentence.span.end]
                    .iter()
                    .all(|&at| lines.contains(&block.line_at(at)))
            };
            let prose = sentences::split(&block.text, Form::Text)
                .into_iter()
                .filter(|sentence| sentence.kind == SentenceKind::Prose);
            prose
                .filter(is_inside)
                .map(|sentence| sentence.text)
                .collect()
        };
        let subject_of = |block: &Block| {
            let is_preamble = |&line: &usize| {
                scanned.code(line).trim_start().starts_with(['@', '#'])
                    && !scanned.code(line).contains("define")
            };
            let line = match block.first_line - 1 {
                _ if block.trails_code => block.first_line,
                above if block.is_doc && scanned.code(above).ends_with(':') => above,
                _ => (block.last_line + 1..).find(|line| !is_preamble(line))?,
            };
            line.checked_sub(*lines.start())
        };
        Self {
            subjects: near.clone().map(subject_of).collect(),
            comments: near.map(sentences_of).collect(),
            code: lines.map(|line| scanned.code(line).to_owned()).collect(),
        }
    }
}
