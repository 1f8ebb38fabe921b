//! Whether one sentence is a reason for the thing asked about. Every quote passes this gate,
//! whether the built-in engine or a model chose it.
//!
//! Rules bar what can never be a reason, and name the doubt about the rest. The odds decide.

use super::amounts::{amounts_in, is_same_amount};
use super::reading::Reading;
use super::signals::{self, Signals};
use super::topic::{Asks, Topic};
use super::weigh::Weight;
use crate::evidence::record::{Passage, Tie};
use crate::evidence::sentences::Kind;
use crate::evidence::sentences::is_thin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objection {
    /// Code, a trailer, a greeting or a pointer elsewhere.
    SaysNothing,
    OnlyWhat,
    SomethingElse,
    Superseded,
    MechanismOnly,
    /// No one thing is against it, but the odds are.
    Doubtful,
}

impl Objection {
    pub fn reason(self) -> &'static str {
        match self {
            Self::SaysNothing => "gives no reason",
            Self::OnlyWhat => "says what, not why",
            Self::SomethingElse => "explains something else",
            Self::Superseded => "superseded",
            Self::MechanismOnly => "explains the mechanism, not the value",
            Self::Doubtful => "may not be about this line",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Judgement {
    pub score: f64,
    pub objection: Option<Objection>,
}

/// How much about the line, and how much of a reason, a sentence plainly is.
const PLAINLY_ABOUT: f64 = 0.78;
const PLAINLY_A_REASON: f64 = 0.5;
/// Below this, nothing in the wording even hints at a reason.
const NO_REASON: f64 = 0.15;
/// How far short of being quoted, in log-odds, a sentence may fall and still be shown.
const WORTH_A_LOOK: f64 = 1.5;

/// A judgement for each sentence of the passage.
pub fn judge(topic: &Topic, passage: &Passage) -> Vec<Judgement> {
    let reading = Reading::new(topic, passage);
    (0..reading.said.len())
        .map(|at| reading.judge(at))
        .collect()
}

/// The signals of each sentence that no rule bars, for fitting their weights.
pub fn signals<'a>(topic: &Topic, passage: &'a Passage) -> Vec<(&'a str, Signals)> {
    let reading = Reading::new(topic, passage);
    let all = passage.words.sentences().iter().enumerate();
    all.map(|(at, said)| (said, reading.examine(at)))
        .filter(|(_, examined)| !examined.is_barred)
        .map(|(said, examined)| (said.sentence.text.as_str(), examined.signals))
        .collect()
}

struct Examined {
    /// What there is to say against the sentence.
    doubt: Option<Objection>,
    /// No odds outweigh the doubt.
    is_barred: bool,
    signals: Signals,
}

impl Reading<'_> {
    fn judge(&self, at: usize) -> Judgement {
        let examined = self.examine(at);
        let score = signals::score(&examined.signals, self.topic.is_bare);
        let is_outright = examined.doubt.is_none() && self.is_outright(at);
        let fails = examined.is_barred || (score < 0.0 && !is_outright);
        let unnamed = match score < -WORTH_A_LOOK {
            true => Objection::SomethingElse,
            false => Objection::Doubtful,
        };
        let objection = fails.then(|| examined.doubt.unwrap_or(unnamed));
        Judgement { score, objection }
    }

    /// A cause given in so many words, on the line itself or by the commit that wrote it, needs no
    /// odds. With no question to tie it to the line, that commit must have done nothing else.
    fn is_outright(&self, at: usize) -> bool {
        let said = &self.said[at];
        let is_for_the_line = match &self.passage.tie {
            Tie::Comment(placing) => placing.closeness >= 1.0 && !placing.is_doc,
            Tie::Commit(bearing) => {
                self.passage.words.source.is_message()
                    && (bearing.concentration >= 0.95 || !self.topic.is_bare)
                    && bearing.stake >= 0.95
            }
        };
        said.cues.cause && is_for_the_line
    }

    fn examine(&self, at: usize) -> Examined {
        let (said, weight) = (&self.said[at], self.weigh(at));
        let Weight { about, reason, .. } = weight;
        let says_nothing = said.sentence.kind != Kind::Prose
            || (said.cues.paperwork && !said.cues.rationale)
            || is_thin(&said.sentence.text);
        let of_value = self.objection_to_value(at);
        let doubt = if says_nothing {
            Some(Objection::SaysNothing)
        } else if about + 0.3 * (reason.clamp(0.5, 1.2) - 0.7) < PLAINLY_ABOUT {
            Some(Objection::SomethingElse)
        } else if reason < PLAINLY_A_REASON {
            Some(Objection::OnlyWhat)
        } else {
            of_value
        };
        let mut signals = self.signals(at, &weight);
        signals.extend(doubt.is_none().then_some(("beyond_doubt", 1.0)));
        let cues = said.cues;
        let only_reports = reason < NO_REASON && !(cues.purpose || cues.mends || cues.repairs);
        Examined {
            doubt,
            is_barred: says_nothing || only_reports || of_value.is_some(),
            signals,
        }
    }

    /// Why a mechanism exists is not why it has this value.
    fn objection_to_value(&self, at: usize) -> Option<Objection> {
        let near = || {
            self.context(at)
                .filter(|&(_, nearness)| nearness > 0.4)
                .map(|(other, _)| other)
        };
        if let Some(earlier) = &self.passage.earlier_value {
            let is_earlier = |said: f64| earlier.iter().any(|&was| is_same_amount(said, was));
            let defends = near().any(|other| {
                amounts_in(&self.said[other].sentence.text)
                    .into_iter()
                    .any(is_earlier)
            });
            let set_it = matches!(self.passage.tie, Tie::Commit(bearing) if bearing.altered);
            return Some(if defends || set_it {
                Objection::Superseded
            } else {
                Objection::MechanismOnly
            });
        }
        if self.topic.asks != Asks::Value {
            return None;
        }
        // To state a value is not to explain it, even with a reason for something else close by.
        let argues = |other: usize| {
            self.said[other].cues.strength() >= 0.5 || self.said[other].cues.magnitude
        };
        let named = near().any(|other| {
            self.names[other]
                && (argues(other)
                    || (other != at
                        && self.said[other].sentence.paragraph == self.said[at].sentence.paragraph))
        });
        let sized = near().any(|other| self.said[other].cues.magnitude);
        let explains = match &self.passage.tie {
            Tie::Commit(bearing) => {
                let in_subject = self.said[0].sentence.is_subject && self.names[0];
                let is_its_point = bearing.altered
                    && (bearing.concentration >= 0.75
                        || (bearing.concentration >= 0.5 && self.names.contains(&true)));
                named
                    || is_its_point
                    || (bearing.concentration >= 0.5 && (in_subject || (sized && bearing.altered)))
            }
            Tie::Comment(placing) => named || (sized && placing.closeness >= 0.45),
        };
        (!explains).then_some(Objection::MechanismOnly)
    }
}
