//! The comments that belong to a line's record, deleted ones too.

use std::collections::HashSet;
use std::sync::Arc;

use super::{LineRecord, Passage, Placing, Position, Route, Source, Words, placing};
use crate::evidence::comments::Block;
use crate::evidence::history::Version;
use crate::evidence::history::tokens::{definition, identifiers, start_of, tokens};
use crate::evidence::words::{identifier_parts, terms};
use crate::outside::git::Oid;

/// A name that is used more often than this is not explained by any one use.
const MOST_USES: usize = 8;

/// The comments around the line today, those at the uses of what it defines, and those that stood
/// around it at each step.
pub fn add(record: &mut LineRecord) {
    let (today, version) = (record.commit, Arc::clone(&record.version));
    let mut added = HashSet::new();
    for (block, placing) in placing::comments(&version, record.line) {
        let passage = passage(today, &version, block, Route::Own, placing);
        keep(record, &mut added, passage);
    }
    for (name, line) in uses(&version, record.line) {
        for (block, placing) in placing::comments(&version, line)
            .into_iter()
            .filter(|(_, placing)| placing.governs())
        {
            let passage = passage(today, &version, block, Route::Use(name.to_owned()), placing);
            keep(record, &mut added, passage);
        }
    }
    let trail = &record.trail;
    let steps = trail
        .steps
        .iter()
        .map(|step| (Route::Own, step.commit.id, step.version.clone(), step.line));
    let sightings = trail
        .sightings
        .iter()
        .map(|seen| (Route::Own, seen.commit, seen.version.clone(), seen.line));
    let twin = trail
        .twin
        .iter()
        .take(1)
        .map(|step| (Route::Twin, step.commit.id, step.version.clone(), step.line));
    for (route, commit, then, line) in Vec::from_iter(steps.chain(sightings).chain(twin)) {
        let code = then.substance(line);
        for (block, mut placing) in placing::comments(&then, line)
            .into_iter()
            .filter(|(_, placing)| placing.governs())
        {
            placing.likeness = record.topic.share_in(&tokens(code));
            let mut passage = match standing(block, &version) {
                Some(living) => passage(today, &version, living, route.clone(), placing),
                // The twin's file is another, so nothing is known of what became of its comment.
                None if route == Route::Twin => {
                    passage(commit, &then, block, route.clone(), placing)
                }
                None => Passage {
                    words: words(Source::DeletedComment, commit, &then, block),
                    ..passage(commit, &then, block, route.clone(), placing)
                },
            };
            passage.is_outdated = record.topic.had_another_value(code);
            keep(record, &mut added, passage);
        }
    }
}

pub fn passage(
    commit: Oid,
    version: &Arc<Version>,
    block: &Block,
    route: Route,
    placing: Placing,
) -> Passage {
    Passage {
        words: words(Source::Comment, commit, version, block),
        route,
        authorship: None,
        placing: Some(placing),
        is_outdated: false,
    }
}

fn words(source: Source, commit: Oid, version: &Arc<Version>, block: &Block) -> Arc<Words> {
    Words::new(
        source,
        commit,
        &block.text,
        Some((Arc::clone(version), block.first_line - 1)),
    )
}

/// Of comments with the same words only the first is kept, unless it merely stands nearby. One
/// that a commit of the trail wrote takes the place of that commit's copy, and its authorship.
fn keep(record: &mut LineRecord, added: &mut HashSet<Vec<String>>, mut passage: Passage) {
    let wording = |passage: &Passage| terms(start_of(&passage.words.text));
    let own = wording(&passage);
    let is_new = added.insert(own.clone());
    let is_replaced = |other: &Passage| {
        let is_loose = other.placing.as_ref().map_or(is_new, |placing| {
            placing.position == Position::Nearby
                && passage.placing.as_ref().is_some_and(Placing::governs)
        });
        is_loose
            && !other.words.source.is_message()
            && other.words.text.len().abs_diff(passage.words.text.len()) < 200
            && wording(other) == own
    };
    let (replaced, kept): (Vec<Passage>, _) = record.passages.drain(..).partition(is_replaced);
    record.passages = kept;
    if is_new || !replaced.is_empty() {
        // The oldest, since a commit that moved the comment seems to add it too.
        passage.authorship = replaced
            .into_iter()
            .rev()
            .find_map(|other| other.authorship);
        record.passages.push(passage);
    }
}

/// The comment of today's file that an old one has become, rewrapped or slightly reworded.
fn standing<'v>(old: &Block, today: &'v Version) -> Option<&'v Block> {
    let words: HashSet<&str> = old
        .text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .collect();
    // Four words in five must be left.
    let mut most_lost = words
        .len()
        .checked_sub((words.len().max(1) * 8).div_ceil(10))?;
    let mut best = None;
    for block in &today.comments().blocks {
        let is_alike = block.text.len() < 4 * old.text.len() + 80 || block.text.contains(&old.text);
        let lost = words.iter().filter(|word| !block.text.contains(**word));
        match is_alike.then(|| lost.take(most_lost + 1).count()) {
            Some(0) => return Some(block),
            Some(lost) if lost <= most_lost => (best, most_lost) = (Some(block), lost - 1),
            _ => {}
        }
    }
    best
}

/// The lines that use the constant or field that a line defines.
fn uses(version: &Version, line: usize) -> Vec<(&str, usize)> {
    let Some((name, _)) = definition(version.code(line)) else {
        return Vec::new();
    };
    let is_constant = version.indent(line) == 0 || !name.contains(char::is_lowercase);
    if name.len() < 4 || !(is_constant || identifier_parts(name).len() > 1) {
        return Vec::new();
    }
    let uses_it =
        |at: &usize| *at != line && identifiers(version.substance(*at)).any(|used| used == name);
    let mut uses: Vec<usize> = version
        .lines_holding(name)
        .filter(uses_it)
        .take(MOST_USES + 1)
        .collect();
    if uses.len() > MOST_USES {
        uses.clear();
    }
    uses.into_iter().map(|at| (name, at)).collect()
}
