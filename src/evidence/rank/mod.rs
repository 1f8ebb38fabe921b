//! Ranks the sentences of a line's record as answers to a question. No I/O.

mod amounts;
mod cues;
mod focus;
mod judge;
mod reading;
mod signals;
mod topic;
mod weigh;

use std::ops::{Range, RangeInclusive};

pub use cues::Cues;
pub use judge::{Judgement, Objection, signals};
pub use topic::{Asks, Topic};

use super::record::{Passage, Said};
use super::sentences::Kind;
use super::words::one_line;

/// A quote stays short enough to read at a glance.
const LONGEST_QUOTE: usize = 440;
/// A further quote is worth reading only if its log-odds are within this of the best.
const MARGIN: f64 = 2.0;
/// The same for another commit's words, which more often explain another part of the line.
const MARGIN_ELSEWHERE: f64 = 1.2;
const SENTENCES_PICKED: usize = 5;

#[derive(Clone)]
pub struct Candidate {
    pub passage: Passage,
    /// An index into the passage's sentences.
    pub at: usize,
    pub judgement: Judgement,
}

impl Candidate {
    pub fn said(&self) -> &Said {
        &self.passage.words.sentences()[self.at]
    }

    pub fn passes(&self) -> bool {
        self.judgement.objection.is_none()
    }
}

/// One or more whole sentences, side by side in one passage.
#[derive(Clone)]
pub struct Pick {
    pub passage: Passage,
    pub sentences: RangeInclusive<usize>,
}

impl Pick {
    fn span_of(passage: &Passage, sentences: &RangeInclusive<usize>) -> Range<usize> {
        let said = passage.words.sentences();
        said[*sentences.start()].sentence.span.start..said[*sentences.end()].sentence.span.end
    }

    pub fn text(&self) -> String {
        one_line(&self.passage.words.text[Self::span_of(&self.passage, &self.sentences)])
    }

    /// Takes in more sentences if they are prose that runs on from these, and there is room.
    fn widen_to(&mut self, at: usize) -> bool {
        let wider = at.min(*self.sentences.start())..=at.max(*self.sentences.end());
        let Some(said) = self.passage.words.sentences().get(wider.clone()) else {
            return false;
        };
        let runs_on = said.windows(2).all(|pair| {
            let (a, b) = (&pair[0].sentence, &pair[1].sentence);
            let ends = a.text.ends_with(|last: char| !last.is_alphanumeric());
            let between = &self.passage.words.text[a.span.end..b.span.start];
            let joined =
                a.text.ends_with(':') || (ends && !a.is_subject && between.trim().is_empty());
            joined && (a.kind, b.kind) == (Kind::Prose, Kind::Prose)
        });
        let length: usize = said
            .iter()
            .map(|said| said.sentence.text.chars().count() + 1)
            .sum();
        let fits = runs_on && length <= LONGEST_QUOTE;
        if fits {
            self.sentences = wider;
        }
        fits
    }
}

/// Every sentence of the passages with its judgement, those that pass first and then by score.
pub fn rank<'a>(lines: impl Iterator<Item = (&'a Topic, &'a [Passage])>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (topic, passages) in lines {
        for passage in passages {
            let judgements = judge::judge(topic, passage).into_iter().enumerate();
            candidates.extend(judgements.map(|(at, judgement)| Candidate {
                passage: passage.clone(),
                at,
                judgement,
            }));
        }
    }
    candidates.sort_by(|a, b| {
        let by_score = b.judgement.score.total_cmp(&a.judgement.score);
        b.passes().cmp(&a.passes()).then(by_score)
    });
    let mut seen = std::collections::HashSet::new();
    candidates.retain(|candidate| {
        seen.insert((
            std::sync::Arc::as_ptr(&candidate.passage.words),
            candidate.at,
        ))
    });
    candidates
}

/// The built-in engine's choice from ranked candidates, best first.
pub fn pick(ranked: &[Candidate], most: usize) -> Vec<Pick> {
    let Some(best) = ranked.first() else {
        return Vec::new();
    };
    let worthy = ranked.iter().filter(|next| {
        let is_elsewhere = next.passage.words.source.is_message()
            && best.passage.words.source.is_message()
            && next.passage.words.commit != best.passage.words.commit;
        let margin = if is_elsewhere {
            MARGIN_ELSEWHERE
        } else {
            MARGIN
        };
        next.passes() && next.judgement.score >= best.judgement.score - margin
    });
    let mut picks: Vec<Pick> = Vec::new();
    let mut taken: Vec<&Said> = Vec::new();
    for candidate in worthy {
        if taken.len() == SENTENCES_PICKED
            || taken
                .iter()
                .any(|said| weigh::repeats(candidate.said(), said))
        {
            continue;
        }
        taken.push(candidate.said());
        let absorbed = picks.iter_mut().any(|pick| {
            let beside = pick.sentences.start().saturating_sub(1)..=pick.sentences.end() + 1;
            std::sync::Arc::ptr_eq(&pick.passage.words, &candidate.passage.words)
                && beside.contains(&candidate.at)
                && (pick.sentences.contains(&candidate.at) || pick.widen_to(candidate.at))
        });
        if !absorbed && picks.len() < most {
            picks.push(Pick {
                passage: candidate.passage.clone(),
                sentences: candidate.at..=candidate.at,
            });
        }
    }
    for index in 0..picks.len() {
        complete(&mut picks, index);
    }
    picks
}

/// "This avoids a crash" needs the sentence before it, and "for two reasons:" the one after.
fn complete(picks: &mut [Pick], index: usize) {
    let words = std::sync::Arc::clone(&picks[index].passage.words);
    let said = words.sentences();
    let (first, last) = picks[index].sentences.clone().into_inner();
    let before = first.checked_sub(1).filter(|_| said[first].cues.follows_on);
    let leads_on = |next: &Said| {
        said[last].sentence.text.ends_with(':')
            || (next.cues.follows_on
                && !next.cues.paperwork
                && next.sentence.paragraph == said[last].sentence.paragraph)
    };
    let after = said.get(last + 1).is_some_and(leads_on).then_some(last + 1);
    for at in before.into_iter().chain(after) {
        let is_quoted = |pick: &Pick| {
            std::sync::Arc::ptr_eq(&pick.passage.words, &words) && pick.sentences.contains(&at)
        };
        if !picks.iter().any(is_quoted) {
            picks[index].widen_to(at);
        }
    }
}
