//! How much a sentence is about the line, and how much of a reason it is. A commit's words and a
//! comment's are weighed differently: the first are tied by what the commit did, the second by place.

use std::collections::HashSet;

use super::reading::Reading;
use super::topic::{Asks, is_generic};
use crate::evidence::record::{Bearing, Placing, Said, Source, Tie};
use crate::evidence::words::terms;

pub struct Weight {
    pub about: f64,
    pub reason: f64,
    /// What its source is worth beside the others.
    pub standing: f64,
}

/// What a plain statement is worth where a reason is to be expected.
const PLAIN: f64 = 0.6;

impl Reading<'_> {
    pub fn weigh(&self, at: usize) -> Weight {
        let source = self.passage.words.source;
        match &self.passage.tie {
            Tie::Commit(bearing) => {
                let concentration = self.concentration(at, bearing);
                // Authors put the main thing first.
                let lateness = at
                    .saturating_sub(usize::from(self.subject().is_some()))
                    .min(6) as f64;
                let remoteness = if source.is_message() { 0.0 } else { 0.15 };
                Weight {
                    about: self.commit_is_about(at, bearing, concentration),
                    reason: self.commit_gives_reason(at, bearing, concentration),
                    standing: 0.7 * bearing.share + 0.1 - 0.04 * lateness - remoteness,
                }
            }
            Tie::Comment(placing) => Weight {
                about: self.comment_is_about(at, placing),
                reason: self.comment_gives_reason(at, placing),
                standing: 0.7 * placing.closeness
                    - if source == Source::DeletedComment {
                        0.3
                    } else {
                        0.0
                    },
            },
        }
    }

    /// A bullet in a list of separate changes.
    fn is_one_of_many(&self, at: usize) -> bool {
        let sentence = &self.said[at].sentence;
        sentence.is_bullet && sentence.lead_in.is_none() && self.items > 2
    }

    fn concentration(&self, at: usize, bearing: &Bearing) -> f64 {
        bearing.concentration
            * match self.passage.words.source {
                Source::Message | Source::Revert | Source::Note if self.is_one_of_many(at) => 0.75,
                Source::Message | Source::Revert | Source::Note => 1.0,
                Source::Merge | Source::Changelog => 0.9,
                _ => 0.55,
            }
    }

    /// How far the subject ties the whole message to the line.
    fn theme(&self, at: usize, concentration: f64) -> f64 {
        let Some(subject) = self.subject() else {
            return 0.0;
        };
        let theme = self.ties[0] * (0.25 + 0.6 * concentration);
        if self.is_one_of_many(at) || !subject.terms.iter().any(|term| self.topic.is_asked(term)) {
            return theme;
        }
        // A commit of any size is about what its subject and the question both name.
        let whole: f64 = subject.terms.iter().map(|term| self.topic.tie(term)).sum();
        theme.max(0.7 * whole.min(1.0) + 0.5 * self.ties[at])
    }

    fn commit_is_about(&self, at: usize, bearing: &Bearing, concentration: f64) -> f64 {
        let in_context = self.tie_in_context(at);
        let tie = match self.passage.words.source {
            // A comment in another place speaks of the code there, unless it says otherwise itself.
            Source::Comment | Source::Doc => self.ties[at] * 0.8,
            Source::Test => in_context * (0.3 + 0.7 * bearing.concentration),
            _ => in_context.max(self.theme(at, concentration)),
        };
        // A commit that wrote little of the thing counts only where it speaks to the question.
        let stake = (bearing.stake + self.answers as f64 * 0.3 * concentration).min(1.0);
        // Unasked, a large commit names many lines in passing.
        let reach = if self.topic.is_bare {
            0.6 + 0.5 * concentration
        } else {
            1.0
        };
        // Where one paragraph of a message names the line, the others are about other things.
        let is_other_matter = self.tightest >= 0.25 && in_context < 0.08 && concentration < 0.85;
        let is_aside = self.topic.is_bare
            && self.passage.words.source.is_message()
            && self.said[at].cues.aside;
        (concentration + tie * reach) * stake
            - if is_other_matter || is_aside {
                0.15
            } else {
                0.0
            }
    }

    fn commit_gives_reason(&self, at: usize, bearing: &Bearing, concentration: f64) -> f64 {
        let (said, source) = (&self.said[at], self.passage.words.source);
        let (cues, text, substance) = (said.cues, &said.sentence.text, substance(said));
        // A squashed merge lists the subjects of its commits.
        let is_listed_subject = said.opens_item
            && said.sentence.lead_in.is_none()
            && text.ends_with(char::is_alphanumeric)
            && text.len() < 90;
        let is_heading = said.sentence.is_subject || is_listed_subject;
        let restates = !is_heading && self.subject().is_some_and(|subject| repeats(said, subject));
        let is_body = source.is_message()
            && !is_heading
            && !restates
            && (text.contains(' ') || !text.is_ascii());
        let is_focused = if self.topic.is_bare {
            concentration >= 0.85 && (bearing.share >= 0.8 || self.tie_in_context(at) >= 0.2)
        } else {
            concentration + self.ties[at] * 0.5 >= 0.65
        };
        let mut reason = cues.strength();
        if is_heading {
            reason -= if substance >= 4 { 0.1 } else { 0.35 };
        } else if cues.reports_an_edit || restates {
            reason -= 0.1;
        } else if is_body && substance >= 3 && is_focused {
            // What an author adds below the subject of a small commit is usually its reason,
            // however plainly it is put.
            reason = reason.max(PLAIN) + reason.min(0.5) * 0.4;
        }
        let qualifies_an_edit = is_body && cues.argument && substance >= 6;
        if (cues.mends || qualifies_an_edit) && substance >= 4 && concentration >= 0.7 {
            reason = reason.max(0.55);
        }
        // "It is now 29999, quite arbitrarily" reports an edit, and is all there is to know.
        if self.topic.asks != Asks::Line
            && self.names[at]
            && !is_heading
            && cues.magnitude
            && cues.constraint
        {
            reason = reason.max(0.7);
        }
        let describes = source == Source::Doc || (source == Source::Comment && self.topic.is_bare);
        if describes && !cues.rationale {
            reason - 0.5
        } else {
            reason
        }
    }

    fn comment_is_about(&self, at: usize, placing: &Placing) -> f64 {
        let theirs: HashSet<String> = terms(&placing.neighbour).into_iter().collect();
        let is_only_theirs = |term: &&String| self.topic.tie(term) < 0.12 && !is_generic(term);
        let is_used = |term: &&String| {
            self.context(at)
                .any(|(other, _)| self.said[other].terms.contains(*term))
        };
        let theirs = theirs
            .iter()
            .filter(is_only_theirs)
            .filter(is_used)
            .take(3)
            .count();
        let mut about = placing.closeness + self.tie_in_context(at) - 0.15 * theirs as f64;
        if self.topic.has_question() && self.answers == 0 && !self.names.contains(&true) {
            about -= 0.15;
        }
        if placing.is_doc && self.topic.is_bare && self.topic.asks == Asks::Line {
            // A long description has reasons for many things, and few of them are this line.
            about -= 0.06 * self.said.len().saturating_sub(2) as f64;
        }
        about
    }

    fn comment_gives_reason(&self, at: usize, placing: &Placing) -> f64 {
        let said = &self.said[at];
        let (cues, substance, is_attached) = (said.cues, substance(said), placing.closeness >= 0.8);
        let mut reason = cues.strength();
        if placing.is_doc && !cues.rationale {
            // Documentation describes behaviour, in words that often sound like reasons.
            reason -= if self.topic.is_bare { 0.7 } else { 0.3 };
        } else if is_attached && cues.argument && !cues.reports_an_edit && substance >= 4 {
            reason += 0.3;
        }
        // A comment that describes code uses the code's words; one that explains it brings in others.
        let foreign = said
            .terms
            .iter()
            .filter(|term| !is_generic(term) && !placing.code.contains(*term))
            .count();
        if !placing.is_doc
            && is_attached
            && cues.states
            && foreign >= 5
            && foreign * 10 >= substance * 7
        {
            reason = reason.max(PLAIN);
        }
        // "Check for overflow" names a trouble, and still only says what the code does.
        let is_label = !cues.cause && !cues.argument && substance < 6;
        if is_label && self.topic.is_bare && self.topic.asks == Asks::Line {
            reason - 0.15
        } else {
            reason
        }
    }
}

fn substance(said: &Said) -> usize {
    said.terms.iter().filter(|term| !is_generic(term)).count()
}

/// Whether a sentence adds next to nothing to another.
pub fn repeats(said: &Said, other: &Said) -> bool {
    let new = said
        .terms
        .iter()
        .filter(|term| !other.terms.contains(*term) && !is_generic(term));
    new.count() * 4 <= said.terms.len()
}
