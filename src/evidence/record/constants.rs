//! The definition of a constant that a line uses, which is where its value is explained.

use std::sync::Arc;

use bstr::BString;

use super::{Gatherer, LineRecord, Tie};
use crate::base::error::Result;
use crate::base::redact::is_secret_file;
use crate::evidence::history::tokens::{definition, identifiers};
use crate::evidence::history::{Version, stem_and_extension};
use crate::evidence::words::terms;

/// How many files are searched for a definition, the nearest first.
const MOST_FILES: usize = 500;
/// A constant that more files use is part of an interface, and explains no one line.
const MOST_USERS: usize = 6;

pub fn add_definition(
    gatherer: &mut Gatherer,
    record: &mut LineRecord,
    question: &str,
) -> Result<()> {
    let Some(name) = constant_in(record) else {
        return Ok(());
    };
    let Some((version, line)) = find(gatherer, record, &name)? else {
        return Ok(());
    };
    for defined in gatherer.records(record.commit, &version, &[line], question)? {
        record.trail.gap = record.trail.gap.or(defined.trail.gap);
        let ranked =
            crate::evidence::rank::rank(std::iter::once((&defined.topic, &defined.passages[..])));
        for mut passage in defined.passages.iter().cloned() {
            // What is a reason for the constant is one for its use.
            let is_reason = ranked
                .iter()
                .any(|next| next.passes() && Arc::ptr_eq(&next.passage.words, &passage.words));
            match &mut passage.tie {
                Tie::Commit(bearing) if !is_reason => bearing.stake = 0.0,
                Tie::Comment(placing) if !is_reason => placing.closeness = 0.0,
                _ => {}
            }
            record.passages.push(passage);
        }
    }
    Ok(())
}

/// The constant that the question names, or the only one on the line.
fn constant_in(record: &LineRecord) -> Option<String> {
    let code = record.version.code(record.line);
    let used = definition(code).map_or(code, |(_, value)| value);
    let is_constant = |name: &&str| {
        let is_shouted = name.len() > 3
            && !name.contains(char::is_lowercase)
            && !matches!(*name, "NULL" | "TRUE" | "FALSE");
        let is_called = used.contains(&format!("{name}("));
        !is_called && (is_shouted || is_literal_at_top(&record.version, name))
    };
    let names: Vec<&str> = identifiers(used).take(12).filter(is_constant).collect();
    let asked = names
        .iter()
        .find(|name| terms(name).iter().any(|term| record.topic.is_asked(term)));
    let only = names
        .first()
        .filter(|_| names.len() == 1 && record.topic.focus.is_empty());
    asked.or(only).map(|name| (*name).to_owned())
}

/// Go and JavaScript do not write their constants in capitals.
fn is_literal_at_top(version: &Version, name: &str) -> bool {
    name.len() > 5
        && defining_line(version, name).is_some_and(|line| {
            let code = version.code(line);
            code.contains("const ")
                && definition(code)
                    .is_some_and(|(_, value)| value.starts_with(|c: char| c.is_ascii_digit()))
        })
}

fn defining_line(version: &Version, name: &str) -> Option<usize> {
    let mut lines = version
        .text
        .match_indices(name)
        .take(200)
        .map(|(at, _)| version.line_at(at));
    lines.find(|&line| definition(version.code(line)).is_some_and(|(defined, _)| defined == name))
}

fn find(
    gatherer: &Gatherer,
    record: &LineRecord,
    name: &str,
) -> Result<Option<(Arc<Version>, usize)>> {
    if let Some(line) = defining_line(&record.version, name) {
        return Ok(Some((Arc::clone(&record.version), line)));
    }
    let (repo, path) = (gatherer.archive.repo, &record.version.path);
    if repo.is_partial() {
        return Ok(None);
    }
    let extension = stem_and_extension(path).1;
    let is_kin = |other: &BString| {
        let theirs = stem_and_extension(other).1;
        other != path && !is_secret_file(other) && (theirs == extension || theirs.starts_with(b"h"))
    };
    let mut files: Vec<BString> = repo
        .files_at(record.commit)?
        .into_iter()
        .map(|file| file.path)
        .filter(is_kin)
        .collect();
    files.sort_by_key(|other| {
        usize::MAX
            - path
                .iter()
                .zip(other.iter())
                .take_while(|(a, b)| a == b)
                .count()
    });
    files.truncate(MOST_FILES);
    let holders = repo.files_holding(record.commit, name, &files)?;
    for holder in holders.iter().filter(|_| holders.len() <= MOST_USERS) {
        if let Some(version) = gatherer
            .archive
            .version_at(record.commit, holder.as_ref())?
            && let Some(line) = defining_line(&version, name)
        {
            return Ok(Some((version, line)));
        }
    }
    Ok(None)
}
