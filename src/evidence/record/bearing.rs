//! Judges each commit on a trail by which tokens of the line it wrote, and not by its prose:
//! blame often lands on a sweep, and a sweep argues for itself.

use super::passage::Bearing;
use crate::evidence::history::tokens::{Kind, Token, tokens};
use crate::evidence::history::{Change, Step};
use crate::evidence::rank::{Asks, Topic};

/// For each step, the tokens of today's line that are its work.
pub fn work_of_steps(topic: &Topic, steps: &[Step]) -> Vec<Vec<Token>> {
    let present: Vec<&Token> = topic.tokens.iter().map(|(token, _)| token).collect();
    let mut unclaimed = present.clone();
    let work = |step: &Step| -> Vec<Token> {
        let is_born = |token: &Token| {
            step.born
                .iter()
                .any(|born| born == token || born.is_rescaled(token))
        };
        let work: Vec<&Token> = match step.change {
            // What a sweep respelled is still the work of whoever wrote the line.
            Change::Introduced => present
                .iter()
                .copied()
                .filter(|token| unclaimed.contains(token) || is_born(token))
                .collect(),

            _ => present
                .iter()
                .copied()
                .filter(|token| is_born(token))
                .collect(),
        };
        if !step.is_sweep {
            unclaimed.retain(|token| !work.contains(token));
        }
        work.into_iter().cloned().collect()
    };
    steps.iter().map(work).collect()
}

/// `size` is the number of lines that the step's commit changed.
pub fn bearing(topic: &Topic, step: &Step, work: &[Token], size: usize) -> Bearing {
    let weigh = |counts: &dyn Fn(&Token) -> bool| -> f64 {
        topic
            .tokens
            .iter()
            .filter(|(token, _)| counts(token))
            .map(|(_, weight)| weight)
            .sum()
    };
    let written = weigh(&|token| work.contains(token));
    let of_line = if topic.tokens.is_empty() {
        1.0
    } else {
        written / weigh(&|_| true)
    };
    let in_focus = weigh(&|token| work.contains(token) && topic.focus.contains(token));
    let (mut share, detail) = match topic.focus.as_slice() {
        [] => (of_line, 1.0),
        _ => (
            0.8 * in_focus / weigh(&|token| topic.focus.contains(token)) + 0.2 * of_line,
            in_focus / written.max(0.01),
        ),
    };
    let mut stake = share * 3.0;
    if matches!(step.change, Change::Changed | Change::Moved) && topic.asks == Asks::Line {
        let endures = !work.is_empty() || step.born.is_empty();
        let is_syntax =
            !step.born.is_empty() && step.born.iter().all(|token| token.kind == Kind::Keyword);
        let may_be_meant =
            topic.focus.is_empty() || work.iter().any(|token| topic.clause.contains(token));
        stake = stake.max(match (step.change, may_be_meant, endures) {
            // A small commit that only moved the line may have been about its place.
            (Change::Moved, ..) if size <= 25 => 0.5,
            (Change::Moved, ..) => 0.0,
            _ if is_syntax && size > 4 => 0.5,
            (_, true, true) if topic.is_bare && size > 6 => 0.65,
            (_, true, true) => 0.95,
            (_, true, false) if topic.is_bare => 0.5,
            (_, true, false) => 0.7,
            (_, false, _) => 0.5,
        });
    }
    if topic.asks == Asks::Line && !topic.is_bare && size <= 12 && step.is_subtle() {
        stake = stake.max(0.6);
    }
    if step.is_sweep {
        share *= 0.4;
        stake = stake.min(if topic.is_bare { 0.6 } else { 0.8 });
    }
    if step.change != Change::Introduced
        && topic.misses_what_left(step)
        && topic.has_value(&tokens(step.version.substance(step.line)))
    {
        (share, stake) = (share.max(0.9), 1.0);
    }
    Bearing {
        share,
        stake: stake.min(1.0),
        concentration: concentration(size)
            * (0.8 + 0.2 * if in_focus == 0.0 { 1.0 } else { detail }),
        altered: step.change != Change::Introduced,
    }
}

/// How likely it is that what a commit of this many lines says is about any one of them.
fn concentration(size: usize) -> f64 {
    (1.42 - 0.27 * (size.max(1) as f64).ln()).clamp(0.1, 1.05)
}
