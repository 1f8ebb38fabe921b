//! Whether a change does again what was once done and reverted.

use std::collections::HashSet;

use bstr::BString;

use super::losses::essence;
use super::{FindingKind, LostLine, ReviewFinding};
use crate::base::error::Result;
use crate::evidence::history::{Rewrite, Version};
use crate::evidence::pick;
use crate::evidence::reasons::Reason;
use crate::evidence::record::Gatherer;
use crate::jobs::pamyo::report::Quote;
use crate::jobs::pamyo::trail;
use crate::outside::git::Oid;

/// Less code than this, in letters, is the same by chance.
const DISTINCTIVE: usize = 8;

/// Each line's essence, marked by whether it was added or removed.
type Lines = HashSet<(bool, String)>;

pub fn findings(
    gatherer: &mut Gatherer,
    base: Oid,
    files: &[Rewrite],
) -> Result<Vec<ReviewFinding>> {
    let repo = gatherer.reader.repo;
    let paths: Vec<BString> = files.iter().map(|file| file.old.path.clone()).collect();
    let mut findings = Vec::new();
    let reverts = match repo.reverts_touching(base, &paths) {
        Err(error) if repo.has_not_fetched(&error) => Vec::new(),
        reverts => reverts?,
    };
    for id in reverts {
        let revert = repo.commit(id)?;
        let changed = gatherer
            .reader
            .changed_files(revert.parents.first().copied(), id)?;
        let mut redone = None;
        for file in files {
            if let Some(then) = changed.iter().find(|then| then.path() == file.old.path) {
                redone = redone
                    .or(first_redone(file, &gatherer.reader.rewrite(then)?)
                        .map(|line| (file, line)));
            }
        }
        let Some((file, (was, becomes))) = redone else {
            continue;
        };
        let words = gatherer.message(&revert);
        let excerpts = words.excerpts();
        let body = || {
            excerpts
                .iter()
                .skip(1)
                .filter(|it| !it.text.starts_with("This reverts commit") || it.text.len() > 80)
        };
        let why = body()
            .find(|it| pick::sounds_like_a_reason(&it.text))
            .or_else(|| body().next());
        let mut quotes = Vec::new();
        if let Some(text) = why.or(excerpts.first()).map(|it| it.text.clone()) {
            let credit = gatherer.credit(&[], &words, &text)?;
            quotes.push(Quote::real(Reason { text, credit }, None));
        }
        let line = LostLine {
            line: was.start + 1,
            text: if was.is_empty() {
                String::new()
            } else {
                trail::shown(&file.old, was.start)
            },
            becomes: becomes.map(|line| trail::shown(&file.new, line)),
            new_line: becomes.unwrap_or_else(|| file.place_of(was.start)) + 1,
        };
        findings.push(ReviewFinding {
            kind: FindingKind::Reapplied,
            path: file.old.path.to_string(),
            line: line.line,
            lines: vec![line],
            warning: true,
            quotes,
        });
    }
    Ok(findings)
}

/// If a change undoes most of what a revert did to a file, its first edit that does: the old
/// lines, and the first new one.
fn first_redone(
    change: &Rewrite,
    revert: &Rewrite,
) -> Option<(std::ops::Range<usize>, Option<usize>)> {
    let undone: Lines = edited(revert)
        .into_iter()
        .map(|(is_added, text)| (!is_added, text))
        .collect();
    let done = edited(change);
    let weight = |lines: &mut dyn Iterator<Item = &(bool, String)>| {
        lines.map(|(_, text)| text.len()).sum::<usize>()
    };
    // Taking out what a revert put back is a fresh change, unless the revert took nothing out.
    let took_out = undone.iter().any(|(is_added, _)| *is_added);
    let telling = || undone.iter().filter(|(is_added, _)| *is_added == took_out);
    let again = weight(&mut telling().filter(|line| done.contains(*line)));
    if again < DISTINCTIVE || again * 10 < weight(&mut telling()) * 6 {
        return None;
    }
    change.edits.iter().find_map(|edit| {
        let is_undone = |side: &Version, is_added, line: usize| {
            undone.contains(&(is_added, essence(side, line..line + 1)))
        };
        let added = edit
            .new
            .clone()
            .find(|&line| is_undone(&change.new, true, line));
        let removes = edit
            .old
            .clone()
            .any(|line| is_undone(&change.old, false, line));
        (added.is_some() || (removes && !took_out)).then(|| (edit.old.clone(), added))
    })
}

/// Lines that only moved, or hold no word, are left out.
fn edited(rewrite: &Rewrite) -> Lines {
    let side = |version: &Version, lines: Vec<usize>| -> HashSet<String> {
        let texts = lines
            .into_iter()
            .map(|line| essence(version, line..line + 1));
        texts
            .filter(|text| text.contains(char::is_alphanumeric))
            .collect()
    };
    let added = side(&rewrite.new, rewrite.added_lines().collect());
    let removed = side(
        &rewrite.old,
        rewrite
            .edits
            .iter()
            .flat_map(|edit| edit.old.clone())
            .collect(),
    );
    let differing = added.symmetric_difference(&removed);
    differing
        .map(|text| (added.contains(text), text.clone()))
        .collect()
}
