//! Judges quotes that a model or a person offers against the record.

use std::collections::HashSet;
use std::sync::Arc;

use super::Inquiry;
use super::report::{NearestSentence, Quote, Verdict};
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::reasons::Reason;
use crate::evidence::record::{Source, Words};
use crate::evidence::verify::quotes::{self, Verifier};
use crate::evidence::words::one_line;

/// Below this likeness a word diff is noise.
const WORTH_COMPARING: f64 = 0.3;
const CODE_LINES: usize = 12;

pub struct Offer {
    pub text: String,
    /// The id of the source that it is said to come from.
    pub source: Option<String>,
}

/// Everything that may be quoted. A source's id is its place here.
pub struct Sources(Vec<Arc<Words>>);

impl Sources {
    /// `first` come first, so that their ids are short and they win when words occur twice.
    pub fn new(inquiry: &Inquiry, first: impl Iterator<Item = Arc<Words>>) -> Self {
        let passages = inquiry.records.iter().flat_map(|record| &record.passages);
        let mut seen = HashSet::new();
        let all = first.chain(passages.map(|passage| Arc::clone(&passage.words)));
        let prose = all.filter(|words| seen.insert(Arc::as_ptr(words)));
        // Quoted code is real, though it is no reason: it must not be struck as invented.
        let code = inquiry.records.iter().map(|record| {
            let first = record.line.saturating_sub(CODE_LINES);
            let text = record.version.lines(first..record.line + CODE_LINES + 1);
            Words::new(
                Source::Code,
                record.commit,
                text,
                Some((Arc::clone(&record.version), first)),
            )
        });
        Self(prose.chain(code).collect())
    }

    pub fn id(index: usize) -> String {
        format!("S{}", index + 1)
    }
}

impl Inquiry<'_> {
    pub(super) fn judge(
        &mut self,
        offers: &[Offer],
        Sources(sources): &Sources,
    ) -> Result<Vec<Quote>> {
        let ids: Vec<String> = (0..sources.len()).map(Sources::id).collect();
        let texts = sources
            .iter()
            .zip(&ids)
            .map(|(words, id)| quotes::Document {
                id,
                text: &words.text,
                form: words.form(),
            });
        let verifier = Verifier::new(&Vec::from_iter(texts));
        let mut judged = Vec::new();
        for offer in offers {
            // A secret in a quote is hidden as it is in the record, so that the two still match.
            let offered = redact(&offer.text);
            let verdict = verifier.check(&offered, offer.source.as_deref());
            let reason = verdict.reason();
            judged.push(match verdict {
                quotes::Ruling::Kept(found) | quotes::Ruling::SetAside(found, _) => {
                    let words = &sources[found.source];
                    let credit = self.gatherer.credit(&self.records, words, &found.text)?;
                    Quote {
                        corrected: found.corrected,
                        ..Quote::real(
                            Reason {
                                text: found.text,
                                credit,
                            },
                            reason,
                        )
                    }
                }
                quotes::Ruling::Struck { nearest, .. } => {
                    let nearest = nearest
                        .filter(|nearest| nearest.similarity >= WORTH_COMPARING)
                        .map(|nearest| {
                            let credit = self.gatherer.credit(
                                &self.records,
                                &sources[nearest.source],
                                &nearest.text,
                            );
                            credit.map(|credit| NearestSentence {
                                text: nearest.text,
                                diff: nearest.diff,
                                credit,
                            })
                        });
                    Quote {
                        text: one_line(&offered),
                        verdict: Verdict::Struck,
                        reason,
                        credit: None,
                        corrected: false,
                        nearest: nearest.transpose()?,
                    }
                }
            });
        }
        Ok(judged)
    }
}
