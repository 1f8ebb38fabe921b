//! A line's history, as a list and in a few phrases.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::report::{HistoryStep, Unread};
use crate::base::redact::{Redacted, redact};
use crate::base::text::count;
use crate::evidence::history::tokens::{self, Kind};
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

fn shown(version: &Version, line: usize) -> String {
    shown_lines(version, line, 1)
        .first()
        .map_or("", |line| line.trim())
        .to_owned()
}

pub fn history(steps: &[&Step]) -> Vec<HistoryStep> {
    let entry = |step: &&Step| HistoryStep {
        commit: step.commit.id,
        path: step.version.path.to_str_lossy().into_owned(),
        line: step.line + 1,
        change: step.change,
        text: shown(&step.version, step.line),
        author: step.commit.author.name.clone(),
        date: step.commit.author.date,
        subject: redact(&step.commit.subject()).into_string(),
    };
    steps.iter().map(entry).collect()
}

/// Oldest first. A long history keeps its beginning and its end.
pub fn phrases(steps: &[&Step]) -> Vec<String> {
    const MOST: usize = 6;
    let mut told: Vec<&Step> = steps.iter().rev().copied().collect();
    let is_long = told.len() > MOST;
    if is_long {
        told.retain(|step| step.change != Change::Restyled);
    }
    let restyled = steps.len() - told.len();
    let mut phrases: Vec<String> = told.iter().map(|step| phrase(step)).collect();
    if phrases.len() > MOST {
        let middle = 2..phrases.len() - 3;
        let left_out = count(middle.len(), "more commit");
        phrases.splice(middle, [left_out]);
    }
    if restyled > 0 {
        phrases.push(format!("restyled in {}", count(restyled, "commit")));
    }
    phrases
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
        (Change::Restyled, _) => format!("restyled in {id}"),
        (Change::Moved, from) => format!("moved{} in {id}", from.unwrap_or_default()),
        (_, Some(from)) => format!("moved{from} and changed in {id}"),
        (_, None) => {
            let swap = swapped(&shown(old, *was), &shown(&step.version, step.line));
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
    let values: fn(&str) -> Vec<String> = |line| {
        let all = tokens::tokens(line).into_iter();
        let numbers = all.filter(|token| token.kind == Kind::Number);
        numbers.map(|token| token.text).collect()
    };
    let words: fn(&str) -> Vec<String> = |line| tokens::lexemes(line).map(String::from).collect();
    [values, words].into_iter().find_map(|pieces| {
        let (old, new) = (pieces(old), pieces(new));
        let (gone, come) = (only_in(&old, &new)?, only_in(&new, &old)?);
        Some(format!("{gone} → {come}"))
    })
}

pub fn gaps(records: &[LineRecord]) -> Vec<Unread> {
    let all = [
        Gap::Shallow,
        Gap::MissingObjects,
        Gap::TooManySteps,
        Gap::LongText,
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
