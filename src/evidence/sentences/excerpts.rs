//! Cuts a text into excerpts: runs of whole sentences that can be read alone. An excerpt is what
//! is ranked, ticked and shown as a lead.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Form, Sentence, SentenceKind, split};
use crate::evidence::words::{one_line, terms};

/// Sentences of one paragraph share an excerpt up to this many characters.
const USUAL: usize = 240;
/// A sentence that leans on the one before stays with it up to this many.
const LONGEST: usize = 440;

#[derive(Debug, Clone)]
pub struct Excerpt {
    /// On one line.
    pub text: String,
    pub terms: HashSet<String>,
    pub is_subject: bool,
    /// Only a subject is kept if it is not.
    pub is_prose: bool,
    pub is_bullet: bool,
    span: Range<usize>,
}

/// Code and trailers below the subject are left out.
pub fn cut(text: &str, form: Form) -> Vec<Excerpt> {
    let sentences = split(text, form);
    let length = |span: Range<usize>| one_line(&text[span]).chars().count();
    let mut excerpts: Vec<Excerpt> = Vec::new();
    let mut before: Option<&Sentence> = None;
    for sentence in &sentences {
        let last = before.replace(sentence);
        if sentence.kind != SentenceKind::Prose && !sentence.is_subject {
            continue;
        }
        let mut span = sentence.span.clone();
        let last = last.filter(|last| last.kind == SentenceKind::Prose && !last.is_subject);
        if let Some((last, open)) = last.zip(excerpts.last_mut()) {
            let between = &text[last.span.end..span.start];
            let is_next_item = !between.trim().is_empty();
            let leans =
                last.text.ends_with([':', '：']) || (leans_back(&sentence.text) && !is_next_item);
            let runs_on = last.paragraph == sentence.paragraph && !is_next_item;
            let joined = length(open.span.start..span.end);
            if (leans && joined <= LONGEST) || (runs_on && joined <= USUAL) {
                open.span.end = span.end;
                continue;
            }
            if leans && length(last.span.start..span.end) <= LONGEST {
                span.start = last.span.start;
            }
        }
        excerpts.push(Excerpt {
            text: String::new(),
            terms: HashSet::new(),
            is_subject: sentence.is_subject,
            is_prose: sentence.kind == SentenceKind::Prose,
            is_bullet: sentence.is_bullet,
            span,
        });
    }
    for excerpt in &mut excerpts {
        excerpt.text = one_line(&text[excerpt.span.clone()]);
        let words = excerpt.text.split(' ').filter(|word| !word.contains("://"));
        excerpt.terms = words.flat_map(terms).collect();
    }
    excerpts
}

/// "This avoids a crash" and "Moreover, …" need the sentence before them.
fn leans_back(sentence: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"^(?:(?:this|that|these|those|it|they|such|so|thus|hence|therefore|however|but|otherwise|instead",
            r"|moreover|furthermore|also|additionally|besides|worse|likewise|similarly|and|then|consequently",
            r"|in addition|as a result|as such|because of th(?:is|at)|whereas|which|doing (?:so|this|that)",
            r"|in (?:that|this) case|if (?:so|not)|das|diese?[rs]?|daher|deshalb|sonst)(?-u:\b)",
            r"|그래서|따라서|그러면|이는|这|因此|所以|否则)",
        );
        Regex::new(pattern).expect("the pattern is fixed")
    });
    let opening = sentence[..sentence.floor_char_boundary(40)].to_lowercase();
    let names_itself = ["commit", "patch", "change", "pr "]
        .iter()
        .any(|what| opening.starts_with(&format!("this {what}")));
    OPENING.is_match(&opening) && !names_itself
}

impl Excerpt {
    /// A text that is never shown in part.
    pub fn whole(text: &str) -> Self {
        Self {
            text: one_line(text),
            terms: terms(text).into_iter().collect(),
            is_subject: false,
            is_bullet: false,
            is_prose: true,
            span: 0..text.len(),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.start < other.span.end && other.span.start < self.span.end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(message: &str) -> Vec<String> {
        cut(message, Form::Message)
            .into_iter()
            .map(|excerpt| excerpt.text)
            .collect()
    }

    #[test]
    fn a_subject_paragraphs_and_bullets_stand_alone_and_trailers_are_left_out() {
        assert_eq!(
            texts(
                "Ping sooner\n\nThe relay is idle.\nWe lose mail.\n\n* Tidy the loop\n* Name the port\n\nSigned-off-by: A <a@example.org>"
            ),
            [
                "Ping sooner",
                "The relay is idle. We lose mail.",
                "Tidy the loop",
                "Name the port"
            ]
        );
    }

    #[test]
    fn a_sentence_that_leans_comes_with_the_one_before_even_across_paragraphs() {
        assert_eq!(
            texts("Ping\n\nThe relay is idle.\n\nMoreover, it is slow.\n\nThis commit pings."),
            [
                "Ping",
                "The relay is idle. Moreover, it is slow.",
                "This commit pings."
            ]
        );
        let long =
            "So the relay keeps a socket for each of the clients that it has ever seen. ".repeat(5);
        let texts = texts(&format!(
            "Ping\n\n{long}So it fills up at night. This makes it drop the oldest of them without a word."
        ));
        assert!(
            texts[2].starts_with("So it fills up at night. This makes"),
            "{texts:?}"
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn every_sentence_of_prose_is_in_an_excerpt_and_every_excerpt_in_the_text(text in "(This|So|Wait|한글| |\\. |:|\n|\n\n|\n\\* |x=1;){0,60}") {
            let excerpts = cut(&text, Form::Message);
            for sentence in split(&text, Form::Message).iter().filter(|sentence| sentence.kind == SentenceKind::Prose) {
                prop_assert!(excerpts.iter().any(|excerpt| excerpt.text.contains(&sentence.text)));
            }
            prop_assert!(excerpts.iter().all(|excerpt| one_line(&text).contains(&excerpt.text)));
        }
    }
}
