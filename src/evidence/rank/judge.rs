//! Whether one sentence is a reason for the thing asked about. Every quote passes this gate,
//! whether the built-in engine or a model chose it.
//!
//! Two things must both hold: the sentence is about this line, and it gives a reason. A commit
//! that did little else is about the line as a whole; in a larger one, the sentence has to name it.

use std::collections::HashSet;

use super::topic::{Asks, Topic, amounts_in, is_generic, is_same_amount};
use crate::evidence::record::{Bearing, Passage, Said, Source, Tie};
use crate::evidence::sentences::Kind;
use crate::evidence::words::terms;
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
    pub debug: [f64; 4],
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

struct Reading<'a> {
    topic: &'a Topic,
    passage: &'a Passage,
    said: &'a [Said],
    /// For each sentence, how tightly its own words tie it to the line.
    ties: Vec<f64>,
    /// For each sentence, whether it names the thing in focus.
    names: Vec<bool>,
}

impl<'a> Reading<'a> {
    fn new(topic: &'a Topic, passage: &'a Passage) -> Self {
        let said = passage.words.sentences();
        let is_read = |said: &Said| said.sentence.kind != Kind::Trailer;
        let names: Vec<bool> = said
            .iter()
            .map(|said| is_read(said) && topic.is_named_in(&said.sentence.text, &said.terms))
            .collect();
        // A word that a long text uses throughout is its theme, and points at no one line.
        let tie = |term: &String| match topic.tie(term) {
            0.0 => 0.0,
            tie => {
                let uses = said
                    .iter()
                    .filter(|other| other.terms.contains(term))
                    .count();
                tie * (3.0 / uses.max(3) as f64).sqrt()
            }
        };
        let ties = said.iter().zip(&names).map(|(said, &names)| {
            let mut each: Vec<f64> = said.terms.iter().map(tie).collect();
            each.push(match (names, topic.asks) {
                (false, _) => 0.0,
                (true, Asks::Line) if topic.is_bare => 0.55,
                (true, Asks::Line) => 0.2,
                (true, _) => 0.55,
            });
            each.sort_by(|a, b| b.total_cmp(a));
            let fading = [1.0, 0.8, 0.6, 0.4];
            let sum: f64 = each.iter().zip(fading).map(|(tie, fade)| tie * fade).sum();
            if is_read(said) { sum } else { 0.0 }
        });
        Self {
            topic,
            passage,
            said,
            ties: ties.collect(),
            names,
        }
    }

    fn judge(&self, at: usize) -> Judgement {
        let said = &self.said[at];
        let (about, reason, standing) = match &self.passage.tie {
            Tie::Commit(bearing) => self.of_commit(at, bearing),
            Tie::Comment {
                closeness,
                neighbour,
                code,
                is_doc,
            } => self.of_comment(at, *closeness, neighbour.as_deref(), code, *is_doc),
        };
        let bar = if self.topic.is_bare { BARE } else { ASKED };
        let objection = if said.sentence.kind != Kind::Prose
            || (said.cues.paperwork && !said.cues.cause)
            || is_thin(&said.sentence.text)
        {
            Some(Objection::SaysNothing)
        } else if about + 0.3 * (reason.clamp(0.5, 1.2) - 0.7) < bar.about {
            Some(Objection::SomethingElse)
        } else if reason < bar.reason {
            Some(Objection::OnlyWhat)
        } else {
            self.objection_to_value(at)
        };
        let score = standing
            + reason.min(1.2)
            + 0.5 * about.min(1.6)
            + 0.4 * self.ties[at].min(1.2)
            + 0.4 * self.tie_in_context(at).min(1.0)
            - if said.cues.aside { 0.3 } else { 0.0 };
        Judgement {
            score,
            objection,
            debug: [about, reason, standing, self.ties[at]],
        }
    }

    /// The sentences that make one thought with this one: its neighbours, and its list's opening.
    fn context(&self, at: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let own = &self.said[at].sentence;
        self.said
            .iter()
            .enumerate()
            .filter_map(move |(other, said)| {
                let distance = other.abs_diff(at);
                let starts_item =
                    |index: usize| self.said[index].sentence.is_bullet && self.opens_bullet(index);
                let nearness = if distance == 0 {
                    1.0
                } else if own.lead_in == Some(other) {
                    0.7
                } else if distance > 4 || (other.min(at) + 1..=other.max(at)).any(starts_item) {
                    return None;
                } else if said.sentence.paragraph == own.paragraph {
                    let leans = distance == 1 && self.said[other.max(at)].cues.follows_on;
                    if leans {
                        0.95
                    } else {
                        0.9 - 0.12 * distance as f64
                    }
                } else if said.sentence.paragraph.abs_diff(own.paragraph) == 1
                    && !said.sentence.is_subject
                {
                    0.6 - 0.08 * distance as f64
                } else {
                    return None;
                };
                Some((other, nearness))
            })
    }

    fn opens_bullet(&self, at: usize) -> bool {
        let before = &self.passage.words.text[..self.said[at].sentence.span.start];
        let line = before.rsplit('\n').next().unwrap_or_default().trim();
        !line.is_empty() && line.len() <= 3
    }

    fn tie_in_context(&self, at: usize) -> f64 {
        self.context(at)
            .map(|(other, nearness)| self.ties[other] * nearness)
            .fold(0.0, f64::max)
    }

    fn of_commit(&self, at: usize, bearing: &Bearing) -> (f64, f64, f64) {
        let said = &self.said[at];
        let source = self.passage.words.source;
        let items = (0..self.said.len())
            .filter(|&other| self.said[other].sentence.is_bullet && self.opens_bullet(other));
        let is_one_of_many =
            said.sentence.is_bullet && said.sentence.lead_in.is_none() && items.count() > 2;
        let concentration = bearing.concentration
            * match source {
                Source::Message | Source::Revert | Source::Note if is_one_of_many => 0.75,
                Source::Message | Source::Revert | Source::Note => 1.0,
                Source::Merge | Source::Changelog => 0.9,
                _ => 0.55,
            };
        let subject = self.said.first().filter(|first| first.sentence.is_subject);
        let mut theme = subject.map_or(0.0, |_| self.ties[0] * (0.25 + 0.6 * concentration));
        // A commit of any size is about what its subject and the question both name.
        let subject_terms = subject.iter().flat_map(|subject| &subject.terms);
        if subject_terms.clone().any(|term| self.topic.is_asked(term)) && !is_one_of_many {
            let whole: f64 = subject_terms.map(|term| self.topic.tie(term)).sum();
            theme = theme.max(0.7 * whole.min(1.0) + 0.5 * self.ties[at]);
        }
        let tie = match source {
            // A comment in another place speaks of the code there, unless it says otherwise itself.
            Source::Comment | Source::Doc => self.ties[at] * 0.8,
            Source::Test => self.tie_in_context(at) * (0.3 + 0.7 * bearing.concentration),
            _ => self.tie_in_context(at).max(theme),
        };
        // A commit that wrote little of the thing counts only where it speaks to the question.
        let answers = self
            .said
            .iter()
            .flat_map(|said| &said.terms)
            .filter(|term| self.topic.is_asked(term));
        let answers = answers.collect::<HashSet<_>>().len() as f64;
        let stake = (bearing.stake + answers * 0.3 * concentration).min(1.0);
        // Unasked, a large commit names many lines in passing.
        let reach = if self.topic.is_bare {
            0.6 + 0.5 * concentration
        } else {
            1.0
        };
        let mut about = (concentration + tie * reach) * stake;
        // Where one paragraph of a message names the line, the others are about other things.
        let is_named_elsewhere = (1..self.said.len()).any(|other| self.ties[other] >= 0.25);
        if is_named_elsewhere && self.tie_in_context(at) < 0.08 && concentration < 0.85 {
            about -= 0.15;
        }

        let cues = said.cues;
        let mut reason = cues.strength();
        let restates =
            subject.is_some_and(|subject| !said.sentence.is_subject && repeats(said, subject));
        let substance = said.terms.iter().filter(|term| !is_generic(term)).count();
        let is_focused = if self.topic.is_bare {
            concentration >= 0.85
        } else {
            concentration + self.ties[at] * 0.5 >= 0.65
        };
        // A squashed merge lists the subjects of its commits.
        let is_heading = said.sentence.is_subject
            || (self.opens_bullet(at)
                && said.sentence.lead_in.is_none()
                && said.sentence.text.ends_with(char::is_alphanumeric)
                && said.sentence.text.len() < 90);
        if is_heading {
            reason -= if substance >= 4 { 0.1 } else { 0.35 };
        } else if cues.reports_an_edit || restates {
            reason -= 0.1;
        } else if source.is_message() && substance >= 3 && is_focused {
            // What an author adds below the subject of a small commit is usually its reason,
            // however plainly it is put.
            reason = reason.max(0.6) + reason.min(0.5) * 0.4;
        }
        let qualifies_an_edit =
            source.is_message() && !is_heading && !restates && cues.argument && substance >= 6;
        if (cues.mends || qualifies_an_edit) && substance >= 4 && concentration >= 0.7 {
            reason = reason.max(0.55);
        }
        if !cues.rationale
            && (source == Source::Doc || (source == Source::Comment && self.topic.is_bare))
        {
            reason -= 0.5;
        }
        // Authors put the main thing first.
        let lateness = at.saturating_sub(usize::from(subject.is_some())).min(6) as f64;
        let standing = 0.7 * bearing.share + 0.1
            - 0.04 * lateness
            - if source.is_message() { 0.0 } else { 0.15 };
        (about, reason, standing)
    }

    fn of_comment(
        &self,
        at: usize,
        closeness: f64,
        neighbour: Option<&str>,
        code: &HashSet<String>,
        is_doc: bool,
    ) -> (f64, f64, f64) {
        let said = &self.said[at];
        let tie = self.tie_in_context(at);
        let theirs = neighbour.map_or(0, |code| {
            let theirs: HashSet<String> = terms(code).into_iter().collect();
            let only_theirs = theirs
                .iter()
                .filter(|term| self.topic.tie(term) < 0.12 && !is_generic(term));
            only_theirs
                .filter(|&term| {
                    self.context(at)
                        .any(|(other, _)| self.said[other].terms.contains(term))
                })
                .count()
        });
        let mut about = closeness + tie - 0.15 * theirs.min(3) as f64;
        let speaks_to_question =
            self.said.iter().zip(&self.names).any(|(said, &names)| {
                names || said.terms.iter().any(|term| self.topic.is_asked(term))
            });
        if self.topic.has_question() && !speaks_to_question {
            about -= 0.15;
        }
        let mut reason = said.cues.strength();
        let substance = said.terms.iter().filter(|term| !is_generic(term)).count();
        if is_doc && !said.cues.rationale {
            // Documentation describes behaviour, in words that often sound like reasons.
            reason -= if self.topic.is_bare { 0.7 } else { 0.3 };
        } else if closeness >= 0.8
            && said.cues.argument
            && !said.cues.reports_an_edit
            && substance >= 4
        {
            reason += 0.3;
        }
        // A comment that describes code uses the code's words; one that explains it brings in others.
        let foreign = said
            .terms
            .iter()
            .filter(|term| !is_generic(term) && !code.contains(*term))
            .count();
        if !is_doc
            && closeness >= 0.8
            && said.cues.states
            && foreign >= 5
            && foreign * 10 >= substance * 7
        {
            reason = reason.max(0.6);
        }
        // "Check for overflow" names a trouble, and still only says what the code does.
        if self.topic.is_bare
            && self.topic.asks == Asks::Line
            && !said.cues.cause
            && !said.cues.argument
            && substance < 6
        {
            reason -= 0.15;
        }
        if is_doc && self.topic.is_bare && self.topic.asks == Asks::Line {
            // A long description has reasons for many things, and few of them are this line.
            about -= 0.06 * self.said.len().saturating_sub(2) as f64;
        }
        let deleted = self.passage.words.source == Source::DeletedComment;
        (
            about,
            reason,
            0.7 * closeness - if deleted { 0.3 } else { 0.0 },
        )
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
            Tie::Comment { closeness, .. } => named || (sized && *closeness >= 0.45),
        };
        (!explains).then_some(Objection::MechanismOnly)
    }
}

/// Whether a sentence adds next to nothing to another.
pub fn repeats(said: &Said, other: &Said) -> bool {
    let new = said
        .terms
        .iter()
        .filter(|term| !other.terms.contains(*term) && !is_generic(term));
    new.count() * 4 <= said.terms.len()
}
