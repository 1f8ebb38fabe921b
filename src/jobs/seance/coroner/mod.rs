//! The rule-based coroner: facts in, omens and a guess at the cause of death out. No I/O.

mod omens;
mod wording;

pub use omens::omens;

use super::report::{Cause, Omen, OmenKind};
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
const RULES: &[(OmenKind, Cause)] = &[
    (OmenKind::Superseded, Cause::ReplacedByANewerIdea),
    (OmenKind::StuckWords, Cause::BlockedByABug),
    (OmenKind::UnfinishedOperation, Cause::AbandonedMidThought),
    (OmenKind::Hackathon, Cause::HackathonEnded),
    (OmenKind::UnfinishedWords, Cause::AbandonedMidThought),
    (OmenKind::FixRun, Cause::BlockedByABug),
    (OmenKind::UncommittedWork, Cause::AbandonedMidThought),
    (OmenKind::StashedWork, Cause::AbandonedMidThought),
    (OmenKind::Released, Cause::FinishedThenForgotten),
    (OmenKind::SetupOnly, Cause::NeverGotPastSetup),
    (OmenKind::Rewrite, Cause::SwallowedByScope),
    (OmenKind::Sprint, Cause::HackathonEnded),
    (OmenKind::OpenPlans, Cause::SwallowedByScope),
    (OmenKind::TodoPile, Cause::SwallowedByScope),
    (OmenKind::Successor, Cause::ReplacedByANewerIdea),
    (OmenKind::WideningGaps, Cause::SlowFade),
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
pub fn cause(omens: &[Omen]) -> (Cause, Vec<String>) {
    let seen = RULES.iter().filter_map(|&(kind, cause)| {
        let omen = omens.iter().find(|omen| omen.kind == kind)?;
        Some((cause, &omen.text))
    });
    let Some((likeliest, _)) = seen.clone().next() else {
        let evidence = "nothing in its last commits says why it stopped";
        return (Cause::QuietlyForgotten, vec![evidence.to_owned()]);
    };
    let evidence = seen.filter(|&(cause, _)| cause == likeliest);
    (likeliest, evidence.map(|(_, text)| text.clone()).collect())
}

#[cfg(test)]
mod tests;
