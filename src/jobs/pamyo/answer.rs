//! Grades a line's record: which of its words are ticked, and which are only leads.

use serde_json::json;

use super::offers::{Offer, Sources};
use super::report::{Answer, Exchange, Outcome, Quote, Uncommitted, Verdict};
use super::shortlist::{Choice, REPLY_TOKENS, Shortlist};
use super::{Inquiry, next_step, trail};
use crate::base::error::{ErrorKind, Result};
use crate::base::redact::MARKER;
use crate::evidence::history::Gap;
use crate::evidence::rank::{self, Objection};
use crate::evidence::reasons::{self, Reason};
use crate::evidence::record::LineRecord;
use crate::outside::model::{Model, Speaker};

const MOST_QUOTES: usize = 3;
const MOST_SET_ASIDE: usize = 2;
/// Merges and constants are looked up for this many lines of a range.
const MOST_LINES_DEEPENED: usize = 8;

impl Inquiry<'_> {
    /// The built-in engine's answer.
    pub fn answer(&mut self) -> Result<Answer> {
        let mut quotes = self.built_in_quotes()?;
        if quotes.is_empty() {
            quotes = self.near_misses()?;
        }
        self.conclude(Answer {
            quotes,
            speaker: Some(Speaker::BuiltIn),
            ..self.blank.clone()
        })
    }

    /// A model's answer. If the model fails, the user is warned and the built-in engine speaks.
    pub fn answer_through(&mut self, model: &Model) -> Result<Answer> {
        self.deepen()?;
        let ranked = reasons::ranked(&self.records);
        let shortlist = Shortlist::new(&ranked, model.budget(REPLY_TOKENS).left());
        if shortlist.is_empty() {
            return self.answer();
        }
        let prompt = shortlist.prompt(&self.blank);
        let reply = model.ask::<Choice>(self.context, &prompt, &shortlist.schema())?;
        let exchange = Some(Exchange {
            prompt_tokens: prompt.tokens(),
            replies: reply.replies,
        });
        let Some(choice) = reply.value else {
            return Ok(Answer {
                exchange,
                ..self.answer()?
            });
        };
        let sources = Sources::new(self, shortlist.sources());
        let mut quotes = self.judge(&choice.offers(), &sources, Some(&ranked))?;
        let mut seen = std::collections::HashSet::new();
        quotes.retain(|quote| seen.insert(quote.text.clone()));
        quotes.sort_by_key(|quote| !quote.is_kept());
        let built_in = if quotes.iter().any(Quote::is_kept) {
            Vec::new()
        } else {
            self.built_in_quotes()?
        };
        self.conclude(Answer {
            quotes,
            built_in,
            speaker: Some(model.speaker()),
            exchange,
            ..self.blank.clone()
        })
    }

    /// Checks somebody else's quotes, in their order, with no judgement of relevance.
    pub fn verify(&mut self, quotes: &[String]) -> Result<Answer> {
        self.deepen()?;
        let offers = quotes.iter().map(|text| Offer {
            text: text.clone(),
            source: None,
        });
        let sources = Sources::new(self, std::iter::empty());
        let quotes = self.judge(&Vec::from_iter(offers), &sources, None)?;
        self.conclude(Answer {
            quotes,
            ..self.blank.clone()
        })
    }

    /// Each sentence that could be quoted, with what is measured about it.
    pub fn signals(&mut self) -> Result<serde_json::Value> {
        self.deepen()?;
        let mut sentences = Vec::new();
        for LineRecord {
            topic, passages, ..
        } in &self.records
        {
            for passage in passages {
                sentences.extend(rank::signals(topic, passage).iter().map(|(text, signals)| {
                    json!({
                        "text": text,
                        "commit": passage.words.commit,
                        "source": passage.words.source,
                        "bare": topic.is_bare,
                        "signals": signals,
                    })
                }));
            }
        }
        Ok(json!({ "sentences": sentences }))
    }

    /// Looking up a merge walks all later history, so it waits until nearer sources have failed.
    fn built_in_quotes(&mut self) -> Result<Vec<Quote>> {
        let mut reasons = self.gatherer.reasons(&self.records, MOST_QUOTES)?;
        if reasons.is_empty() {
            self.deepen()?;
            reasons = self.gatherer.reasons(&self.records, MOST_QUOTES)?;
        }
        Ok(reasons
            .into_iter()
            .map(|reason| Quote::real(reason, None))
            .collect())
    }

    fn deepen(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_deep, true) {
            return Ok(());
        }
        for record in self.records.iter_mut().take(MOST_LINES_DEEPENED) {
            match self.gatherer.reach_further(record, &self.blank.question) {
                Err(error)
                    if error.kind == ErrorKind::MissingObject
                        && self.gatherer.archive.repo.is_partial() =>
                {
                    record.trail.gap = Some(Gap::MissingObjects);
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// The sentences that a reader might have taken for the reason, each with why it is not.
    fn near_misses(&mut self) -> Result<Vec<Quote>> {
        let ranked = reasons::ranked(&self.records);
        let best = |objection| {
            ranked
                .iter()
                .find(|candidate| candidate.judgement.objection == Some(objection))
        };
        let kinds = [
            Objection::Doubtful,
            Objection::Superseded,
            Objection::MechanismOnly,
            Objection::OnlyWhat,
        ];
        let mut quotes = Vec::new();
        for (objection, candidate) in kinds
            .into_iter()
            .filter_map(|kind| Some((kind, best(kind)?)))
            .take(MOST_SET_ASIDE)
        {
            let text = candidate.said().sentence.text.clone();
            let credit = self
                .gatherer
                .credit(&self.records, &candidate.passage.words, &text)?;
            quotes.push(Quote::real(
                Reason { text, credit },
                Some(objection.reason()),
            ));
        }
        Ok(quotes)
    }

    fn conclude(&self, mut answer: Answer) -> Result<Answer> {
        answer.gaps = trail::gaps(&self.records);
        answer.outcome = Outcome::of(answer.quotes.iter().any(Quote::is_kept), &answer.gaps);
        let is_unexplained = answer.outcome != Outcome::Answered
            && answer.speaker.is_some()
            && answer.built_in.is_empty();
        if is_unexplained && !self.records.is_empty() {
            let steps = trail::steps(&self.records);
            answer.next = Some(next_step::next_step(
                self.gatherer.archive.repo,
                &self.records,
                &steps,
            )?);
        }
        answer.summary = summary(&answer);
        let credits = answer
            .quotes
            .iter()
            .chain(&answer.built_in)
            .map(|quote| &quote.text);
        let history = answer
            .history
            .iter()
            .flat_map(|step| [&step.text, &step.subject]);
        let shown: std::collections::HashSet<&str> = answer
            .code
            .iter()
            .chain(credits)
            .chain(history)
            .map(|text| text.trim())
            .collect();
        answer.secrets_hidden = shown.iter().map(|text| text.matches(MARKER).count()).sum();
        Ok(answer)
    }
}

fn summary(answer: &Answer) -> Option<String> {
    let has = |reason: Objection| {
        answer
            .quotes
            .iter()
            .any(|quote| quote.reason == Some(reason.reason()))
    };
    let words = match answer.outcome {
        _ if answer.uncommitted == Some(Uncommitted::New) => {
            "This is new: it has not been committed, so it has no record yet."
        }
        _ if answer.speaker.is_none() => {
            let kept = answer
                .quotes
                .iter()
                .filter(|quote| quote.verdict == Verdict::Kept)
                .count();
            return Some(format!(
                "{kept} of {} kept.",
                crate::base::text::count(answer.quotes.len(), "quote")
            ));
        }
        Outcome::Answered => return None,
        _ if !answer.built_in.is_empty() => {
            "The model gave no quote that holds. The built-in engine found:"
        }
        Outcome::Incomplete => "No reason was found, but part of the record could not be read.",
        Outcome::Silent if has(Objection::Doubtful) => {
            "The record is silent, or unclear: what comes nearest may be about something else."
        }
        Outcome::Silent if has(Objection::MechanismOnly) => {
            "The record explains the mechanism, but is silent on this value. Nobody wrote down why."
        }
        Outcome::Silent => "The record is silent. Nobody wrote down why.",
    };
    Some(words.to_owned())
}
