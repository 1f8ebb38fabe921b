//! Grades the excerpts of a line's record as answers to a question. No I/O.
//!
//! `signals` measures each excerpt, `model` turns that into the chance that it gives the reason,
//! and this file decides what is ticked and what is shown as a lead.

mod cues;
mod model;
mod signals;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use cues::{prepare, sounds_like_a_reason};
pub use signals::Signals;

use super::record::{LineRecord, Passage, Position, Route, Source};
use super::sentences::excerpts::Excerpt;
use super::sentences::is_thin;
use super::topic::is_generic;
use super::words::shortened;

/// The least chance that earns a tick.
const TICK: f64 = 0.55;
/// The same for more of a message or comment that has a tick: a reason often takes two paragraphs.
const TICK_ALONGSIDE: f64 = 0.3;
const MOST_TICKS: usize = 2;
/// Less likely words are shown only if they are the first that a reader would look at.
const WORTH_A_LOOK: f64 = 0.015;
const WORTH_A_LOOK_BELOW_A_TICK: f64 = 0.04;
/// The least chance for which a lead is put before somebody who did not ask.
const WORTH_A_GLANCE: f64 = 0.25;
/// How many characters of the record a reader takes in, and from how many places.
const SCREEN: usize = 1200;
const MOST_PLACES: usize = 7;
const LONGEST_SHOWN: usize = 500;

#[derive(Clone)]
pub struct Candidate {
    pub passage: Passage,
    /// An index into the passage's excerpts.
    pub at: usize,
    /// That it gives the reason, from 0 to 1.
    pub chance: f64,
}

impl Candidate {
    pub fn excerpt(&self) -> &Excerpt {
        &self.passage.words.excerpts()[self.at]
    }

    /// Cut short only if one sentence runs on without end.
    pub fn text(&self) -> String {
        let text = &self.excerpt().text;
        let end = text.char_indices().nth(LONGEST_SHOWN);
        let end = end.filter(|_| !self.passage.is_vouched_for());
        shortened(text, end.map_or(text.len(), |(at, _)| at))
    }

    fn length(&self) -> usize {
        self.excerpt().text.chars().take(LONGEST_SHOWN).count() + 1
    }

    pub fn shares_place(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.passage.words, &other.passage.words)
    }

    /// Whether it adds next to nothing to another.
    fn repeats(&self, other: &Self) -> bool {
        let (own, theirs) = (self.excerpt(), other.excerpt());
        let news = own
            .terms
            .iter()
            .filter(|term| !theirs.terms.contains(*term) && !is_generic(term));
        match self.shares_place(other) {
            true => own.overlaps(theirs),
            false => news.count() * 5 <= own.terms.len() && !own.terms.is_disjoint(&theirs.terms),
        }
    }
}

/// Every excerpt of the records, with what is measured about it.
pub fn measure(records: &[LineRecord]) -> impl Iterator<Item = (Candidate, Signals)> {
    records.iter().flat_map(|record| {
        record.passages.iter().flat_map(|passage| {
            let measured = signals::of(&record.topic, passage).into_iter();
            measured.map(|(at, signals)| {
                let candidate = Candidate {
                    passage: passage.clone(),
                    at,
                    chance: chance(passage, &signals),
                };
                (candidate, signals)
            })
        })
    })
}

/// What the fitted questions hold too few of, or none, is graded here.
fn chance(passage: &Passage, signals: &Signals) -> f64 {
    /// Anybody may guess in a discussion.
    const HEARSAY: f64 = 0.6;
    match passage.words.source {
        _ if passage.is_vouched_for() => 1.0,
        Source::Note if passage.words.is_line_note() => TICK / 2.0,
        _ if signals.contains(&(signals::MECHANISM_ONLY, 1.0)) => {
            model::chance(signals).min(TICK / 2.0)
        }
        Source::Discussion => HEARSAY * model::chance(signals),
        _ => model::chance(signals),
    }
}

/// Every excerpt of the records once, the likeliest first.
pub fn rank(records: &[LineRecord]) -> Vec<Candidate> {
    let mut ranked: Vec<Candidate> = measure(records).map(|(candidate, _)| candidate).collect();
    ranked.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    let mut seen = std::collections::HashSet::new();
    ranked.retain(|next| seen.insert((Arc::as_ptr(&next.passage.words), next.at)));
    ranked
}

/// The excerpts that are sure enough to be called the reason, best first.
pub fn ticks(ranked: &[Candidate]) -> Vec<Candidate> {
    let mut ticks: Vec<Candidate> = Vec::new();
    for next in ranked
        .iter()
        .take_while(|next| next.chance >= TICK_ALONGSIDE)
    {
        let is_sure = next.chance >= TICK || ticks.iter().any(|tick| tick.shares_place(next));
        let excerpt = next.excerpt();
        let is_quotable =
            excerpt.is_prose && next.text() == excerpt.text && !is_thin(&excerpt.text);
        // However well it reads, a comment that stands at other code is not vouched for.
        let is_ours = next
            .passage
            .placing
            .as_ref()
            .is_none_or(|it| it.position != Position::Nearby);
        let is_tick = match next.passage.is_vouched_for() {
            true => !ticks.iter().any(|tick| tick.text() == next.text()),
            false => {
                let is_new = !ticks.iter().any(|tick| next.repeats(tick));
                ticks.len() < MOST_TICKS && is_sure && is_ours && is_quotable && is_new
            }
        };
        if is_tick {
            ticks.push(next.clone());
        }
    }
    ticks
}

/// Whether there is a tick, or a likely lead other than a comment that the reader already sees.
pub fn is_telling(ranked: &[Candidate]) -> bool {
    let is_in_view = |passage: &Passage| {
        (&passage.route, passage.words.source) == (&Route::Own, Source::Comment)
            && passage.placing.is_some()
    };
    let mut likely = ranked.iter().take_while(|it| it.chance >= WORTH_A_GLANCE);
    likely.any(|it| !is_in_view(&it.passage) && !is_thin(&it.excerpt().text))
        || !ticks(ranked).is_empty()
}

/// What else fits on the screen below `ticks`. The likeliest place comes first, and the excerpts of
/// one place stay together and in their own order.
pub fn leads(ranked: &[Candidate], ticks: &[Candidate]) -> Vec<Candidate> {
    let subject_of = |of: &Candidate| {
        let is_told = of.passage.words.source != Source::Merge;
        ranked
            .iter()
            .find(|other| is_told && other.shares_place(of) && other.excerpt().is_subject)
    };
    let least = if ticks.is_empty() {
        WORTH_A_LOOK
    } else {
        WORTH_A_LOOK_BELOW_A_TICK
    };
    let worth = |next: &Candidate| next.chance / (next.length() as f64 + 100.0);
    let mut worthy: Vec<&Candidate> = ranked
        .iter()
        .take_while(|next| next.chance >= least)
        .collect();
    worthy.sort_by(|a, b| worth(b).total_cmp(&worth(a)));

    let mut shown: Vec<&Candidate> = ticks.iter().collect();
    for next in first_looks(ranked).chain(worthy) {
        let is_new = |next: &&Candidate| !shown.iter().any(|other| next.repeats(other));
        if !is_new(&next) {
            continue;
        }
        // A paragraph is not understood without its commit's subject.
        let subject = subject_of(next).filter(|subject| {
            subject.at != next.at
                && !shown
                    .iter()
                    .any(|other| other.shares_place(subject) && other.at == subject.at)
        });
        let mut wider = shown.clone();
        wider.extend(subject.into_iter().chain([next]));
        let places = (0..wider.len()).filter(|&at| {
            !wider[..at]
                .iter()
                .any(|other| other.shares_place(wider[at]))
        });
        if wider.iter().map(|it| it.length()).sum::<usize>() <= SCREEN
            && places.count() <= MOST_PLACES
        {
            shown = wider;
        }
    }
    let mut leads: Vec<Candidate> = shown.into_iter().skip(ticks.len()).cloned().collect();
    leads.sort_by_cached_key(|lead| {
        (
            ranked.iter().position(|other| other.shares_place(lead)),
            lead.at,
        )
    });
    leads
}

/// What a reader would look at first, however unlikely: the comment that governs the line today,
/// and the subject of the commit that decided it.
fn first_looks(ranked: &[Candidate]) -> impl Iterator<Item = &Candidate> {
    let own = move || {
        ranked
            .iter()
            .filter(|next| next.passage.route == Route::Own)
    };
    let comment = own().find(|next| {
        next.passage.words.source == Source::Comment
            && next
                .passage
                .placing
                .as_ref()
                .is_some_and(|placing| placing.governs())
    });
    let claim = |next: &Candidate| {
        next.passage
            .authorship
            .as_ref()
            .map_or(0.0, |it| it.claim())
    };
    let subjects = own()
        .filter(|next| next.excerpt().is_subject && next.passage.words.source != Source::Merge);
    let deciding = subjects.rev().max_by(|a, b| claim(a).total_cmp(&claim(b)));
    // Whoever asked for the forge sees the best of each kind of thing that it had.
    let forge = [Source::PullRequest, Source::Review, Source::Issue].into_iter();
    let forge = forge.filter_map(move |kind| own().find(|next| next.passage.words.source == kind));
    deciding.into_iter().chain(comment).chain(forge)
}
