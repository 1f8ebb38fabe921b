//! The rule-based coroner: facts in, omens and a guess at the cause of death out. No I/O.

mod omens;
mod wording;

pub use omens::omens;

use super::report::{Omen, OmenKind, WhyAbandoned};
use crate::outside::git::{Commit, Operation};

/// What the coroner may look at. The graveyard and the record give it the same.
#[derive(Debug, Clone, Default)]
pub struct Facts<'a> {
    /// The newest commits, newest first.
    pub commits: &'a [Commit],
    /// Whether `commits` reaches back to the birth.
    pub is_whole_life: bool,
    /// Tags on those commits: the commit's place in `commits`, and the name.
    pub tags: Vec<(usize, &'a str)>,
    pub operation: Option<&'a Operation>,
    /// Files with real uncommitted work in them.
    pub edited: Vec<String>,
    /// The newest stash, if it is no older than the last commit.
    pub late_stash: Option<String>,
    pub contents: Contents,
}

/// What is in the files.
#[derive(Debug, Clone, Copy, Default)]
pub struct Contents {
    pub files: usize,
    /// The size of all but scaffolding; none when it could not be read.
    pub work_bytes: Option<usize>,
    pub open_boxes: usize,
    pub todos: usize,
}

/// Each cause with the omens that point to it, the most telling first: what the author said
/// outweighs what they left lying about, and both outweigh a mere pattern in the dates.
const RULES: &[(OmenKind, WhyAbandoned)] = &[
    (OmenKind::Superseded, WhyAbandoned::ReplacedByANewerIdea),
    (OmenKind::StuckWords, WhyAbandoned::BlockedByABug),
    (
        OmenKind::UnfinishedOperation,
        WhyAbandoned::AbandonedMidThought,
    ),
    (OmenKind::Hackathon, WhyAbandoned::HackathonEnded),
    (OmenKind::UnfinishedWords, WhyAbandoned::AbandonedMidThought),
    (OmenKind::FixRun, WhyAbandoned::BlockedByABug),
    (OmenKind::UncommittedWork, WhyAbandoned::AbandonedMidThought),
    (OmenKind::StashedWork, WhyAbandoned::AbandonedMidThought),
    (OmenKind::Released, WhyAbandoned::FinishedThenForgotten),
    (OmenKind::SetupOnly, WhyAbandoned::NeverGotPastSetup),
    (OmenKind::Rewrite, WhyAbandoned::SwallowedByScope),
    (OmenKind::Sprint, WhyAbandoned::HackathonEnded),
    (OmenKind::OpenPlans, WhyAbandoned::SwallowedByScope),
    (OmenKind::TodoPile, WhyAbandoned::SwallowedByScope),
    (OmenKind::Successor, WhyAbandoned::ReplacedByANewerIdea),
    (OmenKind::WideningGaps, WhyAbandoned::SlowFade),
];

/// Whether it is worth reading the files: they weigh only in a young project, and less than what
/// its author said or left lying about.
pub fn could_be_swayed_by_contents(omens: &[Omen], commits: usize) -> bool {
    let mut weightier = RULES
        .iter()
        .take_while(|(kind, _)| *kind != OmenKind::SetupOnly);
    commits <= omens::YOUNG
        && !weightier.any(|(kind, _)| omens.iter().any(|omen| omen.kind == *kind))
}

/// The likeliest cause of a death, and the evidence for it.
pub fn cause(omens: &[Omen]) -> (WhyAbandoned, Vec<String>) {
    let seen = RULES.iter().filter_map(|&(kind, cause)| {
        let omen = omens.iter().find(|omen| omen.kind == kind)?;
        Some((cause, &omen.text))
    });
    let Some((likeliest, _)) = seen.clone().next() else {
        let evidence = "nothing in its last commits says why it stopped";
        return (WhyAbandoned::QuietlyForgotten, vec![evidence.to_owned()]);
    };
    let evidence = seen.filter(|&(cause, _)| cause == likeliest);
    (likeliest, evidence.map(|(_, text)| text.clone()).collect())
}

#[cfg(test)]
mod tests;
