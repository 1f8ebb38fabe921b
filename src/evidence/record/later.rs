//! What was said after a line's chief commits: by the merges that landed them, and by later tests
//! and reverts.

use std::sync::Arc;

use super::{Authorship, Gatherer, LineRecord, Passage, Route};
use crate::base::error::Result;
use crate::evidence::history::reverted_by;
use crate::evidence::history::tokens::identifiers;
use crate::outside::git::{Commit, Oid};

/// After how many of a line's commits the history is read.
const MOST_CHIEF: usize = 2;
/// How many of the commits that followed one are read, and how many of those are kept.
const MOST_READ: usize = 200;
const MOST_KEPT: usize = 2;

impl Gatherer<'_> {
    /// Reads the history from the line's chief commits up to `tip`.
    pub fn add_later(&mut self, record: &mut LineRecord, tip: Oid) -> Result<()> {
        let repo = self.reader.repo;
        let is_chief = |passage: &&Passage| {
            passage.route == Route::Own
                && passage
                    .authorship
                    .as_ref()
                    .is_some_and(|it| !it.is_cosmetic && Arc::ptr_eq(&it.message, &passage.words))
        };
        let mut chief: Vec<Passage> = record.passages.iter().filter(is_chief).cloned().collect();
        let claim = |passage: &Passage| passage.authorship.as_ref().map_or(0.0, Authorship::claim);
        chief.sort_by(|a, b| claim(b).total_cmp(&claim(a)));
        chief.truncate(MOST_CHIEF);
        let commits: Vec<Oid> = chief.iter().map(|passage| passage.words.commit).collect();
        for (passage, later) in chief
            .into_iter()
            .zip(repo.descendants(&commits, tip, MOST_READ)?)
        {
            let mut add = |words, route, authorship| {
                if !record
                    .passages
                    .iter()
                    .any(|known| Arc::ptr_eq(&known.words, &words))
                {
                    record.passages.push(Passage {
                        words,
                        route,
                        authorship,
                        ..passage.clone()
                    });
                }
            };
            if let Some(merge) = later.landing_merge.map(|id| repo.commit(id)).transpose()? {
                // A merge speaks for all that it brought in.
                let files = self
                    .reader
                    .changed_files(merge.parents.first().copied(), merge.id)?
                    .len();
                let whole = passage.authorship.clone().map(|own| Authorship {
                    size: own.size * (files / own.files.max(1)).max(1),
                    files: files.max(own.files),
                    ..own
                });
                add(self.message(&merge), Route::Own, whole);
            }
            let mut kept = 0;
            for id in later.nearest {
                self.reader.cancel.check()?;
                let commit = repo.commit(id)?;
                if kept < MOST_KEPT && speaks_of(&commit, passage.words.commit, &record.topic.names)
                {
                    kept += 1;
                    add(self.message(&commit), Route::Later, None);
                }
            }
        }
        Ok(())
    }
}

/// A commit speaks of a line if it cites the commit that wrote it, or is a test or a revert that
/// uses one of its names.
fn speaks_of(commit: &Commit, writer: Oid, names: &[String]) -> bool {
    let is_named = || {
        names
            .iter()
            .any(|name| commit.message.contains(name.as_str()))
            && commit
                .message
                .lines()
                .flat_map(identifiers)
                .any(|word| names.iter().any(|name| name == word))
    };
    let is_test = || commit.subject().to_lowercase().contains("test");
    commit.parents.len() == 1
        && (commit.message.contains(&writer.short())
            || (is_named() && (is_test() || reverted_by(commit).is_some())))
}
