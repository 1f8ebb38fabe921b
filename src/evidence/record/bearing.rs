//! Judges each commit on a trail by which tokens of the line it wrote, and not by its prose:
//! blame often lands on a sweep, and a sweep argues for itself.

use super::passage::Bearing;
use crate::evidence::history::tokens::{Token, tokens};
use crate::evidence::history::{Change, Step};
use crate::evidence::rank::Topic;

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
            _ if step.is_sweep => present
                .iter()
                .copied()
                .filter(|token| is_born(token) && topic.focus.contains(token))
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
    if step.is_sweep {
        share *= 0.4;
    }
    // A small commit that took something off the line, or moved it, may have been about just that.
    let is_deliberate =
        step.change == Change::Changed || (step.change == Change::Moved && size <= 6);
    if is_deliberate
        && work.is_empty()
        && topic.has_value(&tokens(step.version.substance(step.line)))
    {
        share = if topic.focus.is_empty() && step.born.is_empty() {
            0.25
        } else {
            0.12
        };
    }
    Bearing {
        share,
        concentration: concentration(size)
            * (0.8 + 0.2 * if work.is_empty() { 1.0 } else { detail }),
        altered: step.change != Change::Introduced,
    }
}

/// How likely it is that what a commit of this many lines says is about any one of them.
fn concentration(size: usize) -> f64 {
    (1.42 - 0.27 * (size.max(1) as f64).ln()).clamp(0.1, 1.05)
}
