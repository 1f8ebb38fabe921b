//! What can be measured about a sentence and its place in a line's record, and the odds that
//! follow. `scripts/why-bench/fit.py` fits the weights to the labelled questions.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::reading::Reading;
use super::topic::{Asks, is_generic};
use super::weigh::Weight;
use crate::evidence::record::{Source, Tie};

pub type Signals = Vec<(&'static str, f64)>;

/// Each signal's weight under a particular question, and under a bare "why?".
static WEIGHTS: LazyLock<HashMap<&str, [f64; 2]>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let mut cells = line.split_whitespace();
        let name = cells.next()?;
        let mut weight = || cells.next()?.parse().ok();
        Some((name, [weight()?, weight()?]))
    };
    include_str!("weights.txt")
        .lines()
        .filter_map(row)
        .collect()
});

/// The log-odds that the sentence is a reason, less the least that is worth quoting.
pub fn score(signals: &Signals, is_bare: bool) -> f64 {
    let weight = |name| {
        let both = WEIGHTS.get(name);
        debug_assert!(both.is_some(), "weights.txt lacks {name}: run fit.py");
        both.map_or(0.0, |both| both[usize::from(is_bare)])
    };
    signals
        .iter()
        .map(|(name, value)| weight(name) * value)
        .sum()
}

fn flag(is_set: bool) -> f64 {
    f64::from(u8::from(is_set))
}

impl Reading<'_> {
    pub fn signals(&self, at: usize, weight: &Weight) -> Signals {
        let (about, reason) = (weight.about.min(2.0), weight.reason);
        let mut signals = vec![
            ("bias", 1.0),
            ("about", about),
            ("reason", reason),
            ("about_and_reason", about.min(1.2) * reason.clamp(0.0, 1.0)),
            ("standing", weight.standing),
        ];
        signals.extend(self.of_wording(at));
        signals.extend(self.of_question(at));
        signals.extend(self.of_source(at));
        signals
    }

    fn of_wording(&self, at: usize) -> Signals {
        let (said, cues) = (&self.said[at], self.said[at].cues);
        let is_news = |term: &&String| !is_generic(term) && self.topic.tie(term) == 0.0;
        let news = said.terms.iter().filter(is_news).count();
        let neighbours = self.context(at).filter(|&(other, _)| other != at);
        let argued = neighbours.map(|(other, near)| self.said[other].cues.strength() * near);
        vec![
            ("words", (said.terms.len() as f64).ln_1p()),
            ("words_not_in_code", (news as f64).ln_1p()),
            ("cause", flag(cues.cause)),
            ("purpose", flag(cues.purpose)),
            ("symptom", flag(cues.symptom)),
            ("constraint", flag(cues.constraint)),
            ("argument", flag(cues.argument)),
            ("magnitude", flag(cues.magnitude)),
            ("rationale", flag(cues.rationale)),
            ("mends", flag(cues.mends)),
            ("repairs", flag(cues.repairs && !cues.rearranges)),
            ("states", flag(cues.states)),
            ("aside", flag(cues.aside)),
            ("rearranges", flag(cues.rearranges)),
            ("reports_an_edit", flag(cues.reports_an_edit)),
            ("follows_on", flag(cues.follows_on)),
            ("neighbour_argues", argued.fold(0.0, f64::max)),
            ("subject", flag(said.sentence.is_subject)),
            ("opens_item", flag(said.opens_item)),
            ("lateness", at.min(8) as f64 / 4.0),
            ("sentences", (self.said.len() as f64).ln()),
        ]
    }

    fn of_question(&self, at: usize) -> Signals {
        let (said, topic) = (&self.said[at], self.topic);
        let tightest = self.tightest.max(self.ties[0]).max(0.3);
        let is_value = topic.asks != Asks::Line;
        let asked = said.terms.iter().filter(|term| topic.is_asked(term));
        vec![
            ("tie", self.ties[at].min(1.5)),
            ("tie_in_context", self.tie_in_context(at).min(1.5)),
            ("tie_of_tightest", self.ties[at] / tightest),
            ("tightest", tightest.min(1.5)),
            ("names_focus", flag(self.names[at])),
            ("names_alternative", flag(topic.is_weighed_in(&said.terms))),
            ("asked_words", asked.count().min(3) as f64 / 2.0),
            ("asked_words_nearby", self.answers.min(4) as f64 / 2.0),
            ("value", flag(is_value)),
            ("value_named", flag(is_value && self.names[at])),
            ("value_sized", flag(is_value && said.cues.magnitude)),
            ("line_is_condition", flag(topic.is_condition)),
            ("line_is_declaration", flag(topic.is_declaration)),
        ]
    }

    fn of_source(&self, at: usize) -> Signals {
        let source = self.passage.words.source;
        let rearranges = self.subject().is_some_and(|first| first.cues.rearranges);
        let mut signals = vec![
            ("merge", flag(source == Source::Merge)),
            ("comment", flag(source == Source::Comment)),
            ("deleted_comment", flag(source == Source::DeletedComment)),
            ("changelog", flag(source == Source::Changelog)),
            ("doc", flag(source == Source::Doc)),
            ("test", flag(source == Source::Test)),
            ("commit_rearranges", flag(rearranges)),
        ];
        signals.extend(match &self.passage.tie {
            Tie::Commit(bearing) => {
                let (share, concentration) = (bearing.share, bearing.concentration);
                let is_setting = bearing.altered && self.topic.asks != Asks::Line;
                vec![
                    ("share", share),
                    ("stake", bearing.stake),
                    ("concentration", concentration),
                    ("concentrated_share", share * concentration),
                    ("concentrated_stake", bearing.stake * concentration),
                    ("tied_share", share * self.ties[at].min(1.0)),
                    (
                        "repairs_it",
                        flag(self.said[at].cues.repairs) * bearing.stake * concentration,
                    ),
                    ("altered", flag(bearing.altered)),
                    ("altered_value", flag(is_setting) * concentration),
                ]
            }
            Tie::Comment(placing) => vec![
                ("beside_the_line", 1.0),
                ("closeness", placing.closeness),
                ("attached", flag(placing.closeness >= 0.8)),
                ("documents", flag(placing.is_doc)),
                ("has_neighbour", flag(!placing.neighbour.is_empty())),
            ],
        });
        signals
    }
}
