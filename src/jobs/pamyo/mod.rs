//! Why a line is as it is: in verified quotes, or an honest word that nobody wrote it down.

mod location;
mod next_step;
mod offers;
pub mod report;
pub mod review;
mod shortlist;
mod site;
#[cfg(test)]
mod tests;
mod trail;

use bstr::ByteSlice;
use serde_json::json;

pub use location::Location;

use crate::base::context::Context;
use crate::base::error::{ErrorKind, Result};
use crate::base::redact::{MARKER, redact};
use crate::evidence::history::{Change, Gap};
use crate::evidence::rank::{self, Objection, Topic};
use crate::evidence::reasons::{self, Reason};
use crate::evidence::record::{Digger, Record};
use crate::outside::git::{Oid, Repo};
use crate::outside::model::{Model, Speaker};
use offers::{Offer, Sources};
use report::{Answer, Exchange, Outcome, Quote, Uncommitted, Verdict};
use shortlist::{Choice, REPLY_TOKENS, Shortlist};
use site::Committed;

const MOST_QUOTES: usize = 3;
const MOST_SET_ASIDE: usize = 2;
const MOST_LINES_SHOWN: usize = 12;
/// Merges and constants are looked up for this many lines of a range.
const MOST_LINES_DEEPENED: usize = 8;

pub struct Request {
    pub location: Location,
    /// Empty for a bare "why?".
    pub question: String,
    /// `None` for the working copy.
    pub rev: Option<String>,
}

/// A file's text as [`Inquiry`] numbers its lines. It is not redacted.
pub fn working_copy(context: &Context, repo: &Repo, path: bstr::BString) -> Result<String> {
    let (first, last) = (1, 0);
    let no_lines = Location { path, first, last };
    let archive = Digger::new(context, repo).archive;
    let site = site::locate(&archive, repo.head()?, false, &no_lines)?;
    Ok(site.seen.text.clone())
}

/// The record of some lines, read once and then answered from in any of three ways.
pub struct Inquiry<'a> {
    context: &'a Context,
    digger: Digger<'a>,
    records: Vec<Record>,
    is_deep: bool,
    /// The parts of the answer that do not depend on who chooses the quotes.
    blank: Answer,
}

impl<'a> Inquiry<'a> {
    pub fn open(context: &'a Context, repo: &'a Repo, request: &Request) -> Result<Self> {
        let Request {
            location,
            question,
            rev,
        } = request;
        let commit = rev
            .as_deref()
            .map_or_else(|| repo.head(), |rev| repo.resolve(rev).map(Some))?;
        let mut digger = Digger::new(context, repo);
        let site = site::locate(&digger.archive, commit, rev.is_some(), location)?;
        context
            .notices
            .progress(&format!("reading the history of {}", location.path));
        let records = match commit.zip(site.committed) {
            None => Vec::new(),
            Some((commit, committed)) => dig(&mut digger, commit, committed, question)?,
        };
        let steps = trail::steps(&records);
        let shown = (location.last - location.first + 1).min(MOST_LINES_SHOWN);
        let code = trail::shown_lines(&site.seen, location.first - 1, shown);
        let blank = Answer {
            path: location.path.to_str_lossy().into_owned(),
            line: location.first,
            end_line: location.last,
            rev: commit,
            code: code.into_iter().map(|line| line.into_string()).collect(),
            question: if question.trim().is_empty() {
                "Why?".to_owned()
            } else {
                redact(question).into_string()
            },
            uncommitted: site.uncommitted,
            outcome: Outcome::Silent,
            summary: None,
            quotes: Vec::new(),
            built_in: Vec::new(),
            history: trail::history(&steps),
            trail: trail::phrases(&steps),
            gaps: Vec::new(),
            next: None,
            speaker: None,
            exchange: None,
            secrets_hidden: 0,
        };
        Ok(Self {
            context,
            digger,
            records,
            is_deep: false,
            blank,
        })
    }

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
        for Record {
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
        let mut reasons = self.digger.reasons(&self.records, MOST_QUOTES)?;
        if reasons.is_empty() {
            self.deepen()?;
            reasons = self.digger.reasons(&self.records, MOST_QUOTES)?;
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
            match self.digger.dig_deeper(record, &self.blank.question) {
                Err(error)
                    if error.kind == ErrorKind::MissingObject
                        && self.digger.archive.repo.is_partial() =>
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
                .digger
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
                self.digger.archive.repo,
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

/// The records of those of the lines that the question is about.
fn dig(
    digger: &mut Digger,
    commit: Oid,
    Committed { version, lines }: Committed,
    question: &str,
) -> Result<Vec<Record>> {
    let mut lines = reasons::telling_lines(&version, lines);
    let topic = |line: usize| Topic::new(&version, line, question);
    let is_named = |line: &usize| {
        let topic = topic(*line);
        !topic.is_bare && !topic.focus.is_empty()
    };
    if lines.iter().any(is_named) {
        lines.retain(is_named);
    } else if let [line] = lines[..]
        && !topic(line).is_bare
    {
        // A line that only opens a list or a call is asked about for what follows it.
        lines.extend(reasons::continuation(&version, line));
        let mut records = digger.dig(commit, &version, &lines, question)?;
        let origin = records
            .first()
            .and_then(|own| own.trail.steps.last())
            .map(|step| step.commit.id);
        let steps = records
            .iter_mut()
            .flat_map(|record| &mut record.trail.steps);
        for step in
            steps.filter(|step| step.change == Change::Introduced && Some(step.commit.id) != origin)
        {
            step.change = Change::Changed;
        }
        return Ok(records);
    }
    digger.dig(commit, &version, &lines, question)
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
