//! One passage, read for how tightly each of its sentences is tied to the thing asked about.

use std::collections::HashMap;

use super::topic::{Asks, Topic};
use crate::evidence::record::{Passage, Said};
use crate::evidence::sentences::Kind;

/// Sentences further apart than this are no one thought.
const REACH: usize = 4;

pub struct Reading<'a> {
    pub topic: &'a Topic,
    pub passage: &'a Passage,
    pub said: &'a [Said],
    /// For each sentence, how tightly its own words tie it to the line.
    pub ties: Vec<f64>,
    /// For each sentence, whether it names the thing in focus.
    pub names: Vec<bool>,
    /// How many of the question's terms the passage uses.
    pub answers: usize,
    /// How many bullets it has.
    pub items: usize,
    /// The tightest tie of any sentence below the first.
    pub tightest: f64,
}

impl<'a> Reading<'a> {
    pub fn new(topic: &'a Topic, passage: &'a Passage) -> Self {
        let said = passage.words.sentences();
        let is_read = |said: &Said| said.sentence.kind != Kind::Trailer;
        let is_named =
            |said: &Said| is_read(said) && topic.is_named_in(&said.sentence.text, &said.terms);
        let names: Vec<bool> = said.iter().map(is_named).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for term in said
            .iter()
            .flat_map(|said| &said.terms)
            .filter(|term| topic.tie(term) > 0.0)
        {
            *uses.entry(term).or_default() += 1;
        }
        // A word that a long text uses throughout is its theme, and points at no one line.
        let tie = |term: &String| {
            Some(topic.tie(term) * (3.0 / (*uses.get(term.as_str())?).max(3) as f64).sqrt())
        };
        let naming = if topic.asks == Asks::Line && !topic.is_bare {
            0.2
        } else {
            0.55
        };
        let ties = said.iter().zip(&names).map(|(said, &names)| {
            let mut each: Vec<f64> = said
                .terms
                .iter()
                .filter_map(tie)
                .chain(names.then_some(naming))
                .collect();
            each.sort_by(|a, b| b.total_cmp(a));
            let faded = each
                .iter()
                .zip([1.0, 0.8, 0.6, 0.4])
                .map(|(tie, fade)| tie * fade);
            if is_read(said) { faded.sum() } else { 0.0 }
        });
        let ties: Vec<f64> = ties.collect();
        Self {
            topic,
            passage,
            said,
            names,
            answers: uses.keys().filter(|term| topic.is_asked(term)).count(),
            items: said.iter().filter(|said| said.opens_item).count(),
            tightest: ties.iter().skip(1).copied().fold(0.0, f64::max),
            ties,
        }
    }

    pub fn subject(&self) -> Option<&Said> {
        self.said.first().filter(|first| first.sentence.is_subject)
    }

    /// The sentences that make one thought with this one, each with how near it is: itself, its
    /// neighbours, and the opening of its list.
    pub fn context(&self, at: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let own = &self.said[at].sentence;
        let around = at.saturating_sub(REACH)..self.said.len().min(at + REACH + 1);
        let nearness = move |other: usize| {
            let (said, distance) = (&self.said[other], other.abs_diff(at));
            let later = &self.said[other.min(at) + 1..other.max(at) + 1];
            if distance == 0 {
                Some(1.0)
            } else if later.iter().any(|said| said.opens_item) {
                None
            } else if said.sentence.paragraph != own.paragraph {
                let is_next = said.sentence.paragraph.abs_diff(own.paragraph) == 1;
                // A paragraph that has its own "because" is complete without its neighbour.
                (is_next && !said.sentence.is_subject && !said.cues.rationale)
                    .then_some(0.6 - 0.08 * distance as f64)
            } else if matches!(later, [next] if next.cues.follows_on) {
                Some(0.95)
            } else {
                Some(0.9 - 0.12 * distance as f64)
            }
        };
        let neighbours = around.filter_map(move |other| Some((other, nearness(other)?)));
        neighbours.chain(own.lead_in.map(|opening| (opening, 0.7)))
    }

    pub fn tie_in_context(&self, at: usize) -> f64 {
        let ties = self
            .context(at)
            .map(|(other, nearness)| self.ties[other] * nearness);
        ties.fold(0.0, f64::max)
    }
}
