//! Whole sentences, with their spans, from commit messages, comments and documents.
//!
//! Lines are first grouped into passages (`layout`), and prose passages are then cut at sentence
//! ends (`ends`). In doubt two sentences stay joined: half a sentence can mislead, two cannot.

mod ends;
pub mod excerpts;
mod kinds;
mod layout;
#[cfg(test)]
mod tests;
mod thin;

use std::ops::Range;

use super::words::one_line;
pub use kinds::looks_like_code;
pub use thin::is_thin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A commit message, whose first line is its subject.
    Message,
    /// A comment without its markers, a note or a document.
    Text,
    /// Source code: every line stands alone, and none is prose.
    Code,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SentenceKind {
    Prose,
    /// A line of code, a command or a program's output.
    Code,
    /// `Signed-off-by: …`, `Closes #12` and their like.
    Trailer,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sentence {
    /// Bytes of the text that was split, less any bullet mark.
    pub span: Range<usize>,
    /// The span on one line.
    pub text: String,
    pub kind: SentenceKind,
    /// Counted from 0. Blank lines and the end of the subject start a new one.
    pub paragraph: usize,
    pub is_subject: bool,
    pub is_bullet: bool,
    /// For a bullet, the index of the sentence that opens its list.
    pub lead_in: Option<usize>,
}

pub fn split(text: &str, form: Form) -> Vec<Sentence> {
    let mut sentences: Vec<Sentence> = Vec::new();
    let mut lead_in = None;
    for passage in layout::passages(text, form) {
        let spans = match passage.kind {
            SentenceKind::Prose => ends::sentence_spans(text, passage.span.clone()),
            SentenceKind::Code | SentenceKind::Trailer => vec![passage.span.clone()],
        };
        if let Some(last) = sentences.last().filter(|last| !last.is_bullet) {
            let runs_on = last.paragraph == passage.paragraph && !last.text.ends_with(['.', '。']);
            let opens =
                last.kind == SentenceKind::Prose && (last.text.ends_with([':', '：']) || runs_on);
            lead_in = opens.then(|| sentences.len() - 1);
        }
        for span in spans {
            let text = one_line(&text[span.clone()]);
            let is_code = passage.kind == SentenceKind::Prose && looks_like_code(&text);
            sentences.push(Sentence {
                span,
                text,
                kind: if is_code {
                    SentenceKind::Code
                } else {
                    passage.kind
                },
                paragraph: passage.paragraph,
                is_subject: passage.is_subject,
                is_bullet: passage.is_bullet,
                lead_in: lead_in.filter(|_| passage.is_bullet),
            });
        }
    }
    sentences
}
