//! Judges a quote against the record: kept, set aside or struck.
//!
//! It makes no judgement of relevance, and does not care who offers the quote. The rules are
//! in docs/verifier.md.

mod folded;
mod nearest;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::OnceLock;

use regex::regex;

use crate::evidence::sentences::{self, Form, Sentence, SentenceKind, is_thin, looks_like_code};
use crate::evidence::words::one_line;
use folded::Folded;
pub use nearest::{Nearest, WordChange};

/// A text that a quote may have come from.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Document<'a> {
    /// Any name, by which a quote can be credited to it.
    pub id: &'a str,
    pub text: &'a str,
    pub form: Form,
}

impl<'a> Document<'a> {
    pub fn new(id: &'a str, text: &'a str, form: Form) -> Self {
        Self { id, text, form }
    }
}

/// What became of a quote.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Ruling {
    Kept(Found),
    /// Real words that cannot be a reason.
    SetAside(Found, Aside),
    /// `nearest` is `None` only when the record holds no prose.
    Struck {
        fault: Fault,
        nearest: Option<Nearest>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// An index into the sources.
    pub source: usize,
    /// Bytes of that source: the whole of every sentence that the quote touches.
    pub span: Range<usize>,
    /// The span on one line. Print this, never the quote as offered.
    pub text: String,
    /// Whether the quote was credited to some other source.
    pub corrected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aside {
    Code,
    Thin,
    Trailer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Changed, translated or invented.
    NotInRecord,
    HidesNegation,
    CutsNumber,
}

impl Ruling {
    /// Why the quote was not kept.
    pub fn reason(&self) -> Option<&'static str> {
        Some(match self {
            Self::Kept(_) => return None,
            Self::SetAside(_, Aside::Code) => "only code",
            Self::SetAside(_, Aside::Thin) => "too thin",
            Self::SetAside(_, Aside::Trailer) => "a trailer",
            Self::Struck { fault, .. } => match fault {
                Fault::NotInRecord => "not in the record",
                Fault::HidesNegation => "leaves out a negation",
                Fault::CutsNumber => "cuts a number",
            },
        })
    }

    /// Lower is better: a quote that occurs several times gets its best verdict.
    fn rank(&self) -> u8 {
        match self {
            Self::Kept(_) => 0,
            Self::SetAside(..) => 1,
            Self::Struck { .. } => 2,
        }
    }
}

/// Checks any number of quotes against some documents. It reads no file and asks no model.
pub struct Verifier<'a> {
    /// Each source is read when a quote first needs it.
    sources: Vec<(Document<'a>, OnceLock<Prepared<'a>>)>,
}

struct Prepared<'a> {
    sentences: Vec<Sentence>,
    /// Without bullet marks, and then with them: a quote may be written either way.
    folded: Vec<Folded<'a>>,
}

impl<'a> Verifier<'a> {
    pub fn new(sources: &[Document<'a>]) -> Self {
        let sources = sources.iter().map(|&source| (source, OnceLock::new()));
        Self {
            sources: sources.collect(),
        }
    }

    /// The source that `claimed` names is tried first, and then the others in their order.
    pub fn check(&self, quote: &str, claimed: Option<&str>) -> Ruling {
        let is_claimed = |index: usize| claimed == Some(self.sources[index].0.id);
        let mut order: Vec<usize> = (0..self.sources.len()).collect();
        order.sort_by_key(|&index| !is_claimed(index));
        let spellings = spellings(quote);
        let mut best: Option<Ruling> = None;
        for &index in &order {
            let corrected = claimed.is_some() && !is_claimed(index);
            for pieces in &spellings {
                for verdict in self.occurrences(index, pieces, quote, corrected) {
                    if best
                        .as_ref()
                        .is_none_or(|best| verdict.rank() < best.rank())
                    {
                        best = Some(verdict);
                    }
                }
            }
            if matches!(best, Some(Ruling::Kept(_))) {
                break;
            }
        }
        best.unwrap_or_else(|| {
            let record = order
                .iter()
                .map(|&index| (index, &self.reading(index).sentences[..]));
            Ruling::Struck {
                fault: Fault::NotInRecord,
                nearest: nearest::among(quote, record),
            }
        })
    }

    /// A verdict for each place in one source where the quote's words stand, tightest first.
    fn occurrences(
        &self,
        source: usize,
        pieces: &[String],
        quote: &str,
        corrected: bool,
    ) -> Vec<Ruling> {
        let reading = self.reading(source);
        let mut verdicts = Vec::new();
        for folded in &reading.folded {
            for place in folded.places(pieces) {
                let touched = &reading.sentences[place.sentences.clone()];
                let span = touched[0].span.start..touched[touched.len() - 1].span.end;
                let text = one_line(&self.sources[source].0.text[span.clone()]);
                if let Some(fault) = folded.fault(&place, touched[0].lead_in) {
                    let nearest = Some(Nearest::new(quote, source, text));
                    verdicts.push(Ruling::Struck { fault, nearest });
                    continue;
                }
                let found = Found {
                    source,
                    span,
                    text,
                    corrected,
                };
                match aside(quote, touched, &found.text) {
                    Some(aside) => verdicts.push(Ruling::SetAside(found, aside)),
                    None => return vec![Ruling::Kept(found)],
                }
            }
        }
        verdicts
    }

    fn reading(&self, index: usize) -> &Prepared<'a> {
        let (source, reading) = &self.sources[index];
        reading.get_or_init(|| {
            let sentences = sentences::split(source.text, source.form);
            let spans = || sentences.iter().map(|sentence| sentence.span.clone());
            let mut folded = vec![Folded::new(source.text, spans())];
            if sentences.iter().any(|sentence| sentence.is_bullet) {
                let starts = std::iter::once(0).chain(spans().map(|span| span.end));
                let with_marks = starts.zip(spans()).map(|(start, span)| start..span.end);
                folded.push(Folded::new(source.text, with_marks));
            }
            Prepared { sentences, folded }
        })
    }
}

fn aside(quote: &str, touched: &[Sentence], widened: &str) -> Option<Aside> {
    let all = |kind| touched.iter().all(|sentence| sentence.kind == kind);
    let is_fragment = folded::key(quote) != folded::key(widened);
    if all(SentenceKind::Trailer) {
        Some(Aside::Trailer)
    } else if touched
        .iter()
        .all(|sentence| sentence.kind != SentenceKind::Prose)
        || (is_fragment && looks_like_code(quote))
    {
        Some(Aside::Code)
    } else {
        is_thin(quote).then_some(Aside::Thin)
    }
}

/// The ways to read a quote, each as the pieces that must be found in order: word for word,
/// then with "..." as a gap and without the comment markers that a paste brings along.
fn spellings(quote: &str) -> Vec<Vec<String>> {
    let gap = regex!(r"[\[(](?:\.{3}|…)[\])]|\.{3,}|…+");
    let gapped = |text: &str| gap.split(text).map(folded::key).collect();
    let mut spellings = vec![
        vec![folded::key(quote)],
        gapped(quote),
        gapped(&without_markers(quote)),
    ];
    for pieces in &mut spellings {
        pieces.retain(|piece| !piece.is_empty());
    }
    spellings.dedup();
    spellings
}

/// Takes comment and diff markers off the edges of each line.
pub(super) fn without_markers(text: &str) -> String {
    regex!(
        r"(?m)^[+-]?[ \t]*(?://[/!]?|/\*+|<!--|(?:#+|\*|--?|;+|>)[ \t])|^\+|(?:\*/|-->)[ \t\r]*$"
    )
    .replace_all(text, " ")
    .into_owned()
}

/// Whether `text` holds the quote word for word, after the same evening out.
pub fn holds(text: &str, quote: &str) -> bool {
    let folded = Folded::new(text, std::iter::once(0..text.len()));
    spellings(quote)
        .iter()
        .any(|pieces| !folded.places(pieces).is_empty())
}
