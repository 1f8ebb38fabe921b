//! Notices a number that differs between two runs which both pass.

use super::reading::{NumberReader, next_amount};
use super::{ValueUnit, both_in_words};
use crate::jobs::time_of_death::receipt::Execution;

const MOST_LINES: usize = 200;
const MOST_NUMBERS_IN_A_LINE: usize = 8;
/// In milliseconds. A smaller difference may be no more than a cold cache.
const NOTICEABLE: u64 = 200;

/// A hint that names the `--measure` to try: the output's most changed number, or else the time.
pub fn suggest(good: &Execution, bad: &Execution) -> Option<String> {
    let changes = bad
        .last_lines(MOST_LINES)
        .into_iter()
        .flat_map(patterns_for);
    let changes = changes.filter_map(|pattern| {
        let reader = NumberReader::new(&pattern).ok()?;
        let [before, after] = [good, bad].map(|run| {
            let mut found = Vec::new();
            reader.read(&run.output, &mut found);
            found.pop().filter(|_| found.is_empty())
        });
        let (values, unit) = ([before?.value, after?.value], after?.unit);
        let change = (values[1] - values[0]).abs() / values[0].abs().max(values[1].abs());
        // No two runs take the same time.
        let least = if unit == Some(ValueUnit::Seconds) {
            0.2
        } else {
            0.0
        };
        (change > least).then_some((change, pattern, both_in_words(values, unit)))
    });
    if let Some((_, pattern, [before, after])) = changes.max_by(|a, b| a.0.total_cmp(&b.0)) {
        return Some(format!(
            "a number in the output goes from {before} to {after}; --measure {} finds where",
            shell_words::quote(&pattern)
        ));
    }
    let times = [good, bad].map(|run| run.duration().as_secs_f64());
    let [before, after] = both_in_words(times, Some(ValueUnit::Seconds));
    (bad.duration_ms
        > good
            .duration_ms
            .saturating_mul(2)
            .saturating_add(NOTICEABLE))
    .then(|| format!("the check's time goes from {before} to {after}; --measure time finds where"))
}

/// For each number in a line, a pattern made of the words on each side of it.
fn patterns_for(line: &str) -> Vec<String> {
    let first = next_amount(line, 0).map(|found| found.1);
    let places = std::iter::successors(first, |last| Some(next_amount(line, last.end)?.1));
    let is_plain = |word: &&str| !word.contains(|c: char| c.is_ascii_digit());
    let patterns = places.take(MOST_NUMBERS_IN_A_LINE).filter_map(|place| {
        let (before, after) = (&line[..place.start], &line[place.end..]);
        let before_it = before.split_whitespace().next_back().filter(is_plain);
        let after_it = after.split_whitespace().next().filter(is_plain);
        // A digit within a word belongs to a name or a hash.
        if before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric) {
            return None;
        }
        Some(match (before_it, after_it) {
            (Some(word), _) => format!(r"{}\s*([\d.,]+)", regex::escape(word)),
            _ if before.trim().is_empty() && after.is_empty() => r"^\s*([\d.,]+)\D*$".to_owned(),
            (None, word) => format!(r"([\d.,]+)\D*{}", regex::escape(word?)),
        })
    });
    patterns.collect()
}
