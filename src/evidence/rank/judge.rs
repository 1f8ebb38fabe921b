//! Whether one sentence is a reason for the thing asked about. Every quote passes this gate,
//! whether the built-in engine or a model chose it.
//!
//! Two things must both hold: the sentence is about this line, and it gives a reason. A commit
//! that did little else is about the line as a whole; in a larger one, the sentence has to name it.

use super::amounts::{amounts_in, is_same_amount};
use super::reading::Reading;
use super::topic::{Asks, Topic};
use super::weigh::Weight;
use crate::evidence::record::{Passage, Tie};
use crate::evidence::sentences::Kind;
use crate::verify::quotes::is_thin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objection {
    /// Code, a trailer, a greeting or a pointer elsewhere.
    SaysNothing,
    OnlyWhat,
    SomethingElse,
    Superseded,
    MechanismOnly,
}

impl Objection {
    pub fn reason(self) -> &'static str {
        match self {
            Self::SaysNothing => "gives no reason",
            Self::OnlyWhat => "says what, not why",
            Self::SomethingElse => "explains something else",
            Self::Superseded => "superseded",
            Self::MechanismOnly => "explains the mechanism, not the value",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Judgement {
    pub score: f64,
    pub objection: Option<Objection>,
}

/// How much about the line, and how much of a reason, a sentence must be.
struct Bar {
    about: f64,
    reason: f64,
}

/// Somebody who asks something particular has met a puzzle, and their words help to tell its
/// answer from other prose. Most lines have no reason of their own, so a bare "why?" needs more.
const ASKED: Bar = Bar {
    about: 0.78,
    reason: 0.5,
};
const BARE: Bar = Bar {
    about: 0.95,
    reason: 0.6,
};

/// A judgement for each sentence of the passage.
pub fn judge(topic: &Topic, passage: &Passage) -> Vec<Judgement> {
    let reading = Reading::new(topic, passage);
    (0..reading.said.len())
        .map(|at| reading.judge(at))
        .collect()
}

impl Reading<'_> {
    fn judge(&self, at: usize) -> Judgement {
        let said = &self.said[at];
        let Weight {
            about,
            reason,
            standing,
        } = self.weigh(at);
        let bar = if self.topic.is_bare { BARE } else { ASKED };
        let is_paperwork = said.cues.paperwork && !said.cues.cause;
        let objection =
            if said.sentence.kind != Kind::Prose || is_paperwork || is_thin(&said.sentence.text) {
                Some(Objection::SaysNothing)
            } else if about + 0.3 * (reason.clamp(0.5, 1.2) - 0.7) < bar.about {
                Some(Objection::SomethingElse)
            } else if reason < bar.reason {
                Some(Objection::OnlyWhat)
            } else {
                self.objection_to_value(at)
            };
        let ties = self.ties[at].min(1.2) + self.tie_in_context(at).min(1.0);
        let aside = if said.cues.aside { 0.3 } else { 0.0 };
        let score = standing + reason.min(1.2) + 0.5 * about.min(1.6) + 0.4 * ties - aside;
        Judgement { score, objection }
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
