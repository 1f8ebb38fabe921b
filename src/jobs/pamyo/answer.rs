//! Grades a line's record: which of its words are ticked, and which are only leads.

use serde_json::json;

use super::offers::{Offer, Sources};
use super::report::{Answer, AnswerOutcome, Exchange, Quote, Uncommitted, Verdict};
use super::shortlist::{Choice, REPLY_TOKENS, Shortlist};
use super::{Inquiry, next_step, trail};
use crate::base::error::Result;
use crate::base::redact::MARKER;
use crate::evidence::pick::{self, Candidate};
use crate::evidence::record::LineRecord;
use crate::outside::model::{Model, Speaker};

/// What lies further off is looked up for this many lines of a range.
const MOST_LINES_DEEPENED: usize = 8;

impl Inquiry<'_> {
    /// The built-in engine's answer.
    pub fn answer(&mut self) -> Result<Answer> {
        let ranked = self.ranked()?;
        self.graded(&ranked)
    }

    /// The same, for a reader who did not ask: only if it tells them something.
    pub(super) fn answer_if_telling(&mut self) -> Result<Option<Answer>> {
        let ranked = self.ranked()?;
        pick::is_telling(&ranked)
            .then(|| self.graded(&ranked))
            .transpose()
    }

    /// Reaching further walks all later history, so it waits until nearer sources have failed.
    fn ranked(&mut self) -> Result<Vec<Candidate>> {
        let near = pick::rank(&self.records);
        let count =
            |records: &[LineRecord]| records.iter().map(|it| it.passages.len()).sum::<usize>();
        let before = count(&self.records);
        if pick::ticks(&near).is_empty() {
            self.deepen()?;
        }
        Ok(match count(&self.records) == before {
            true => near,
            false => pick::rank(&self.records),
        })
    }

    fn graded(&mut self, ranked: &[Candidate]) -> Result<Answer> {
        let ticks = pick::ticks(ranked);
        let answer = Answer {
            quotes: self.quotes(&ticks)?,
            leads: self.leads(&pick::leads(ranked, &ticks))?,
            speaker: Some(Speaker::BuiltIn),
            ..self.blank.clone()
        };
        self.conclude(answer)
    }

    /// A model's answer. It chooses among all that the engine would show, and only the verifier
    /// can overrule it. If it fails, the user is warned and the built-in engine speaks.
    pub fn answer_through(&mut self, model: &Model) -> Result<Answer> {
        self.deepen()?;
        let ranked = pick::rank(&self.records);
        let ticks = pick::ticks(&ranked);
        let shown = [ticks.clone(), pick::leads(&ranked, &ticks)].concat();
        let shortlist = Shortlist::new(&shown, model.budget(REPLY_TOKENS).left());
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
        // No model overrules a note that was written for the line.
        let noted = ticks.iter().filter(|tick| tick.passage.is_vouched_for());
        let mut quotes = self.quotes(&Vec::from_iter(noted.cloned()))?;
        quotes.extend(self.judge(&choice.offers(), &sources)?);
        let mut seen = std::collections::HashSet::new();
        quotes.retain(|quote| seen.insert(quote.text.clone()));
        quotes.sort_by_key(|quote| !quote.is_kept());
        let (built_in, mut rest) = match quotes.iter().any(Quote::is_kept) {
            true => (Vec::new(), shown),
            false => (self.quotes(&ticks)?, shown[ticks.len()..].to_vec()),
        };
        rest.retain(|lead| {
            !quotes
                .iter()
                .any(|quote| quote.is_kept() && quote.text.contains(&lead.text()))
        });
        let answer = Answer {
            leads: self.leads(&rest)?,
            quotes,
            built_in,
            speaker: Some(model.speaker()),
            exchange,
            ..self.blank.clone()
        };
        self.conclude(answer)
    }

    /// Checks somebody else's quotes, in their order, with no judgement of relevance.
    pub fn verify(&mut self, quotes: &[String]) -> Result<Answer> {
        self.deepen()?;
        let offers = quotes.iter().map(|text| Offer {
            text: text.clone(),
            source: None,
        });
        let sources = Sources::new(self, std::iter::empty());
        let quotes = self.judge(&Vec::from_iter(offers), &sources)?;
        self.conclude(Answer {
            quotes,
            ..self.blank.clone()
        })
    }

    /// Each excerpt of the record with what is measured about it, for fitting the model.
    pub fn signals(&mut self) -> Result<serde_json::Value> {
        self.deepen()?;
        let excerpts = pick::measure(&self.records).map(|(candidate, signals)| {
            let words = &candidate.passage.words;
            json!({
                "text": candidate.text(),
                "commit": words.commit,
                "source": words.source,
                "at": candidate.at,
                "signals": serde_json::Map::from_iter(signals.into_iter().filter(|(_, value)| *value != 0.0).map(|(name, value)| (name.to_owned(), json!(value)))),
            })
        });
        Ok(json!({ "excerpts": Vec::from_iter(excerpts), "code": self.blank.code }))
    }

    fn quotes(&mut self, ticks: &[Candidate]) -> Result<Vec<Quote>> {
        let reasons = self.gatherer.reasons(&self.records, ticks)?.into_iter();
        Ok(reasons.map(|reason| Quote::real(reason, None)).collect())
    }

    pub(super) fn deepen(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_deep, true) {
            for record in self.records.iter_mut().take(MOST_LINES_DEEPENED) {
                self.gatherer.reach_further(record, &self.blank.question)?;
            }
        }
        Ok(())
    }

    fn conclude(&self, mut answer: Answer) -> Result<Answer> {
        answer.gaps = trail::gaps(&self.records);
        answer.outcome = AnswerOutcome::of(answer.quotes.iter().any(Quote::is_kept), &answer.gaps);
        let is_unexplained = answer.outcome != AnswerOutcome::Answered
            && answer.speaker.is_some()
            && answer.built_in.is_empty();
        answer.tickets = next_step::tickets(self.gatherer.reader.repo, &self.records)?;
        if is_unexplained && !self.records.is_empty() {
            let steps = trail::steps(&self.records);
            answer.next = Some(next_step::next_step(
                &self.records,
                &steps,
                answer.tickets.clone(),
            ));
        }
        if let Some(next) = &mut answer.next {
            let repo = self.gatherer.reader.repo;
            next.suggestions = next_step::suggestions(repo, &next.tickets, self.has_read_forge)?;
        }
        answer.summary = summary(&answer);
        let credits = answer
            .quotes
            .iter()
            .chain(&answer.built_in)
            .map(|quote| &quote.text)
            .chain(answer.leads.iter().map(|lead| &lead.text));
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
        AnswerOutcome::Answered => return None,
        _ if !answer.built_in.is_empty() => {
            "The model gave no quote that holds. The built-in engine found:"
        }
        AnswerOutcome::Incomplete => {
            "No reason was found, but part of the record could not be read."
        }
        AnswerOutcome::Silent if answer.leads.is_empty() => "No reason was found in the record.",
        AnswerOutcome::Silent => "No sentence here plainly says why. The closest:",
    };
    Some(words.to_owned())
}
