//! A line's history, as a list and in a few phrases.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::report::{HistoryStep, Unread};
use crate::base::redact::{Redacted, redact};
use crate::base::text::count;
use crate::evidence::history::tokens;
use crate::evidence::history::{Change, Gap, MOST_STEPS, Step, Version};
use crate::evidence::record::{LONGEST_TEXT, LineRecord};
use crate::outside::git::Oid;

/// Only so much of a minified line is shown.
const LONGEST_LINE: usize = 400;

/// The steps of all the lines, newest first; a commit that touched several is listed once.
pub fn steps(records: &[LineRecord]) -> Vec<&Step> {
    let mut steps: Vec<&Step> = Vec::new();
    let mut places: HashMap<Oid, usize> = HashMap::new();
    for step in records.iter().flat_map(|record| &record.trail.steps) {
        let place = *places.entry(step.commit.id).or_insert(steps.len());
        match steps.get_mut(place) {
            Some(known) if step.change < known.change => *known = step,
            Some(_) => {}
            None => steps.push(step),
        }
    }
    if records.len() > 1 {
        steps.sort_by_key(|step| std::cmp::Reverse(step.commit.committer.date.seconds()));
    }
    steps
}

/// Lines of a file, redacted with enough before them to tell that they lie inside a key.
pub fn shown_lines(version: &Version, first: usize, most: usize) -> Vec<Redacted> {
    const KEY_LINES: usize = 120;
    let from = first.saturating_sub(KEY_LINES);
    let lines = (from..version.line_count().min(first + most + KEY_LINES))
        .map(|line| tokens::start_of(version.line(line)));
    let context = redact(&String::from_iter(lines.flat_map(|line| [line, "\n"])));
    let mut start = 0;
    let spans = context.split_inclusive('\n').map(|line| {
        let span = start..start + line.trim_end().len().min(LONGEST_LINE);
        start += line.len();
        span
    });
    spans
        .skip(first - from)
        .take(most)
        .map(|span| context.slice(span))
        .collect()
}

pub fn shown(version: &Version, line: usize) -> String {
    shown_lines(version, line, 1)
        .first()
        .map_or("", |line| line.trim())
        .to_owned()
}

/// Each line, as the user numbers it from zero, and its steps.
type Histories = [(usize, Vec<Step>)];

/// Every step of every line, newest first.
fn merged(histories: &Histories) -> Vec<(usize, &Step)> {
    let each = histories.iter().flat_map(|(line, steps)| {
        // Commits of one second keep their order: the further from the line's origin, the newer.
        let depths = steps.iter().zip((0..steps.len()).rev());
        depths.map(move |(step, depth)| (*line, step, depth))
    });
    let mut all = Vec::from_iter(each);
    if histories.len() > 1 {
        all.sort_by_key(|&(line, step, depth)| {
            let age = (step.commit.committer.date.seconds(), depth);
            (std::cmp::Reverse(age), line)
        });
    }
    Vec::from_iter(all.into_iter().map(|(line, step, _)| (line, step)))
}

pub fn history(histories: &Histories) -> Vec<HistoryStep> {
    let entry = |(line, step): (usize, &Step)| HistoryStep {
        commit: step.commit.id,
        path: step.version.path.to_str_lossy().into_owned(),
        line: step.line + 1,
        asked_line: line + 1,
        change: step.change,
        text: shown(&step.version, step.line),
        author: step.commit.author.name.clone(),
        date: step.commit.author.date,
        subject: redact(&step.commit.subject()).into_string(),
    };
    merged(histories).into_iter().map(entry).collect()
}

/// Oldest first. With `is_range`, each phrase names its lines. A long history keeps its beginning,
/// its end and its changes of value, and counts the rest.
pub fn phrases(histories: &Histories, is_range: bool) -> Vec<String> {
    const MOST_PER_LINE: usize = 6;
    const MOST: usize = 24;
    let mut told: Vec<(String, Change, Vec<usize>)> = Vec::new();
    let mut places = HashMap::new();
    let mut steps = merged(histories);
    steps
        .chunk_by_mut(|(_, a), (_, b)| a.commit.id == b.commit.id)
        .for_each(<[_]>::reverse);
    for (line, step) in steps.into_iter().rev() {
        let phrase = phrase(step);
        let place = *places.entry(phrase.clone()).or_insert(told.len());
        match told.get_mut(place) {
            Some((.., lines)) => lines.push(line + 1),
            None => told.push((phrase, step.change, vec![line + 1])),
        }
    }
    let mut tidied = Vec::new();
    let most = MOST.min(MOST_PER_LINE * histories.len());
    // A range's lines move and are restyled at different times, which would bury what was decided.
    let tidying = [Change::Restyled, Change::Moved];
    for change in tidying.into_iter().take(1 + usize::from(is_range)) {
        if told.len() > MOST_PER_LINE {
            told.retain(|(_, other, _)| *other != change);
            let steps = histories.iter().flat_map(|(_, steps)| steps);
            let steps = steps.filter(|step| step.change == change);
            let commits = HashSet::<Oid>::from_iter(steps.map(|step| step.commit.id)).len();
            let phrase = format!("{} in {}", change.label(), count(commits, "commit"));
            tidied.extend((commits > 0).then_some(phrase));
        }
    }
    let mut phrases: Vec<String> = Vec::new();
    let (length, mut left_out) = (told.len(), 0);
    for (place, (phrase, _, lines)) in told.into_iter().enumerate() {
        let is_at_an_end = length <= most || place < most / 3 || place + most / 2 >= length;
        if !(is_at_an_end || phrase.contains('→') && phrases.len() < MOST) {
            left_out += 1;
            continue;
        }
        let skipped = std::mem::take(&mut left_out);
        phrases.extend((skipped > 0).then(|| count(skipped, "more change")));
        phrases.push(match is_range {
            true => format!("{}: {phrase}", numbered(lines)),
            false => phrase,
        });
    }
    phrases.extend(tidied);
    phrases
}

/// `line 3`, or `lines 3-5, 9`.
fn numbered(mut lines: Vec<usize>) -> String {
    lines.sort_unstable();
    lines.dedup();
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(usize::to_string).collect(),
    };
    let runs = Vec::from_iter(lines.chunk_by(|a, b| a + 1 == *b).map(run));
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    format!("{noun} {}", runs.join(", "))
}

fn phrase(step: &Step) -> String {
    let id = step.commit.id.short();
    let Some((old, was)) = &step.before else {
        let verb = match step.change {
            _ if step.commit.cut_off => "already there",
            Change::Introduced => "written",
            other => other.label(),
        };
        return format!("{verb} in {id}");
    };
    let from = (old.path != step.version.path).then(|| format!(" from {}", old.path));
    match (step.change, from) {
        (Change::Restyled | Change::Removed, _) => format!("{} in {id}", step.change.label()),
        (Change::Changed, None) if step.is_put_back() => format!("put back in {id}"),
        (Change::Moved, from) => format!("moved{} in {id}", from.unwrap_or_default()),
        (_, Some(from)) => format!("moved{from} and changed in {id}"),
        (_, None) => {
            let code = |version: &Version, line| {
                let (whole, code) = (shown(version, line), version.substance(line).trim());
                // A comment would blur the change, but nothing that is hidden may come out.
                if whole.contains(code) {
                    code.to_owned()
                } else {
                    whole
                }
            };
            let swap = swapped(&code(old, *was), &code(&step.version, step.line));
            format!("{} in {id}", swap.as_deref().unwrap_or("changed"))
        }
    }
}

/// `3 → 7`, when one value or word is all that changed.
fn swapped(old: &str, new: &str) -> Option<String> {
    fn only_in(these: &[String], those: &[String]) -> Option<String> {
        let mut own = these.iter().filter(|piece| !those.contains(piece));
        own.next().filter(|_| own.next().is_none()).cloned()
    }
    let words: fn(&str) -> Vec<String> = |line| tokens::lexemes(line).map(String::from).collect();
    [numbers_as_written, words].into_iter().find_map(|pieces| {
        let (old, new) = (pieces(old), pieces(new));
        let (gone, come) = (only_in(&old, &new)?, only_in(&new, &old)?);
        Some(format!("{gone} → {come}"))
    })
}

/// `0o22`, `-1` and `24*3600`, each as one piece.
fn numbers_as_written(line: &str) -> Vec<String> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let digits = "[0-9](?:[0-9A-Za-z_]|[.'][0-9])*";
        let sign_or_edge = r"(?:^|[=(\[{,:<>]|return)\s*-|(?-u:\b)";
        let pattern = format!(r"({sign_or_edge})({digits}(?:\s*(?:\*\*?|<<)\s*{digits})*)");
        Regex::new(&pattern).expect("the pattern is fixed")
    });
    let written = |found: regex::Captures| {
        let (_, [before, number]) = found.extract();
        let sign = if before.is_empty() { "" } else { "-" };
        format!("{sign}{}", number.replace(' ', ""))
    };
    NUMBER.captures_iter(line).map(written).collect()
}

pub fn gaps(records: &[LineRecord]) -> Vec<Unread> {
    let all = [
        Gap::Shallow,
        Gap::MissingObjects,
        Gap::TooManySteps,
        Gap::LongText,
        Gap::UnreadNote,
        Gap::Forge,
    ]
    .into_iter();
    let met = all.filter(|&gap| records.iter().any(|record| record.trail.gap == Some(gap)));
    met.map(|gap| {
        let (cause, remedy) = match gap {
            Gap::Shallow => (
                "this clone is shallow, and the line is older than its oldest commit".to_owned(),
                "'git fetch --unshallow' gets the rest",
            ),
            Gap::MissingObjects => (
                "this partial clone lacks older versions of the files".to_owned(),
                "pass --fetch to download them; your repository is not changed",
            ),
            Gap::LongText => (
                format!(
                    "only the first {} KB of a message or comment were read",
                    LONGEST_TEXT >> 10
                ),
                "'git show' prints the commits of the history in full",
            ),
            Gap::UnreadNote => (
                "a note on one of its commits is damaged, or from a later git-seance".to_owned(),
                "'git log --notes=pamyo' shows it",
            ),
            Gap::Forge => (
                "the forge could not be read in full".to_owned(),
                "the warning says why; a token may help, or trying later",
            ),
            Gap::TooManySteps => (
                format!("only the newest {MOST_STEPS} changes to the line were read"),
                "to go further back, pass the oldest commit of the history as --rev",
            ),
        };
        Unread {
            cause,
            remedy: remedy.to_owned(),
        }
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::swapped;

    #[test]
    fn values_are_shown_as_they_were_written() {
        for (old, new, expected) in [
            ("umask(0)", "umask(0o22)", "0 → 0o22"),
            ("n = 4096", "n = 100 * 1024", "4096 → 100*1024"),
            ("level = -1", "level = -2", "-1 → -2"),
            ("f(utf8, n - 1)", "f(utf16, n - 2L)", "1 → 2L"),
            ("x = min(a)", "x = max(a)", "min → max"),
        ] {
            assert_eq!(swapped(old, new).as_deref(), Some(expected));
        }
    }
}
