//! Where the names that a line uses are defined: the comments there, and the history of a constant.

use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::{Gatherer, LineRecord, Route, comments, named, placing};
use crate::base::error::Result;
use crate::base::redact::is_secret_file;
use crate::evidence::history::tokens::{definition, identifiers, tokens};
use crate::evidence::history::{Version, stem_and_extension};
use crate::evidence::words::identifier_parts;

/// How many of a line's names are looked up in its own file, and how many of those in others.
const MOST_NAMES: usize = 4;
const MOST_FAR_NAMES: usize = 1;
/// How many files are searched for a definition, the nearest first.
const MOST_FILES: usize = 250;
/// A name that more files use is part of an interface, and explains no one line.
const MOST_USERS: usize = 8;

impl Gatherer<'_> {
    pub(super) fn add_definitions(
        &mut self,
        record: &mut LineRecord,
        question: &str,
    ) -> Result<()> {
        let (mut far_names, mut has_traced) = (0, false);
        for name in names_used(record) {
            let mut found = defining_line(&record.version, &name, record.line)
                .map(|line| (Arc::clone(&record.version), line));
            let is_distinct = identifier_parts(&name).len() > 1 || is_shouted(&name);
            if found.is_none() && is_distinct && far_names < MOST_FAR_NAMES {
                far_names += 1;
                found = self.defined_elsewhere(record, &name)?;
            }
            let Some((version, line)) = found else {
                continue;
            };
            let route = Route::Definition(name.clone());
            let mut passages = Vec::new();
            if is_constant(&version, line, &name) && !std::mem::replace(&mut has_traced, true) {
                for defined in self.records(record.commit, &version, &[line], question)? {
                    record.trail.gap = record.trail.gap.or(defined.trail.gap);
                    passages.extend(defined.passages);
                }
            } else {
                let placed = placing::comments(&version, line).into_iter();
                passages.extend(placed.map(|(block, placing)| {
                    comments::passage(record.commit, &version, block, Route::Own, placing)
                }));
            }
            passages.retain(|passage| {
                let is_its_own = match &passage.placing {
                    Some(placing) => placing.is_attached(),
                    None => passage.words.source.is_message(),
                };
                is_its_own && passage.route == Route::Own
            });
            passages
                .iter_mut()
                .for_each(|passage| passage.route = route.clone());
            record.passages.extend(passages);
        }
        Ok(())
    }

    /// Of several files that define the name, only one that the line's own file names is meant.
    fn defined_elsewhere(
        &self,
        record: &LineRecord,
        name: &str,
    ) -> Result<Option<(Arc<Version>, usize)>> {
        let (repo, path) = (self.reader.repo, &record.version.path);
        if repo.is_partial() {
            return Ok(None);
        }
        let extension = stem_and_extension(path).1;
        let is_kin = |other: &BString| {
            let theirs = stem_and_extension(other).1;
            let is_header = theirs.starts_with(b"h") && extension.starts_with(b"c");
            other != path && !is_secret_file(other) && (theirs == extension || is_header)
        };
        let all = repo.files_at(record.commit)?.into_iter();
        let mut files: Vec<BString> = all.map(|file| file.path).filter(is_kin).collect();
        files.sort_by_key(|other| {
            std::cmp::Reverse(
                path.iter()
                    .zip(other.iter())
                    .take_while(|(a, b)| a == b)
                    .count(),
            )
        });
        files.truncate(MOST_FILES);
        let holders = repo.files_holding(record.commit, name, &files)?;
        let mut found = Vec::new();
        for holder in holders.iter().filter(|_| holders.len() <= MOST_USERS) {
            if let Some(version) = self.reader.version_at(record.commit, holder.as_ref())?
                && let Some(line) = defining_line(&version, name, 0)
            {
                found.push((version, line));
            }
        }
        if found.len() > 1 {
            found.retain(|(version, _)| names_file(&record.version, name, &version.path));
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }
}

/// Whether some line of a file has a name together with another file's own, as an import does.
fn names_file(version: &Version, name: &str, other: &[u8]) -> bool {
    let stem = stem_and_extension(other).0.to_str_lossy();
    let is_named =
        |line| identifiers(version.code(line)).any(|word| word.eq_ignore_ascii_case(&stem));
    version.lines_holding(name).any(is_named)
}

/// The names that the line uses and does not define: those asked about first, then constants,
/// then the rarest.
fn names_used(record: &LineRecord) -> Vec<String> {
    let code = record.version.code(record.line);
    let is_its_own = |name: &&str| named::definitions(&record.version, name).contains(&record.line);
    let mut names: Vec<&str> = Vec::new();
    for name in identifiers(code)
        .filter(|name| name.len() > 3)
        .take(5 * MOST_NAMES)
    {
        if !names.contains(&name) && !matches!(name, "NULL" | "TRUE" | "FALSE") {
            names.push(name);
        }
    }
    names.sort_by_cached_key(|name| {
        let asked = tokens(name)
            .iter()
            .filter(|token| record.topic.focus.contains(token))
            .count();
        (
            std::cmp::Reverse(asked),
            !is_shouted(name),
            record.version.occurrences(&name.to_lowercase()).min(20),
        )
    });
    names
        .into_iter()
        .filter(|name| !is_its_own(name))
        .take(MOST_NAMES)
        .map(String::from)
        .collect()
}

fn is_shouted(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

/// Go and JavaScript do not write their constants in capitals.
fn is_constant(version: &Version, line: usize, name: &str) -> bool {
    definition(version.code(line)).is_some_and(|(_, value)| {
        is_shouted(name)
            || (version.indent(line) == 0
                && value.starts_with(|first: char| first.is_ascii_digit()))
    })
}

/// Of several definitions in one file, the last above `used_at` is the one in force there.
fn defining_line(version: &Version, name: &str, used_at: usize) -> Option<usize> {
    let lines = named::definitions(version, name);
    let above = lines.iter().filter(|&&line| line <= used_at).max();
    above.or(lines.first()).copied()
}
