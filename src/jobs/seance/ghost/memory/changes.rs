//! What each commit did to the files, read once and only when a question looks into the past.

use bstr::ByteSlice;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::sync::once;
use crate::evidence::bm25::Query;
use crate::evidence::comments::is_prose_file;
use crate::evidence::history::HistoryReader;
use crate::evidence::history::sightings::{self, ChangedFile, Sighting, SoughtName};
use crate::evidence::names::is_vendored;
use crate::jobs::seance::ghost::Ghost;

/// The changes of a longer history are not searched, since that would take many seconds.
const MOST_COMMITS: usize = 3000;
const MOST_BYTES_READ: usize = 128 << 20;
/// There, only so many of the newest and of the oldest commits that speak of a subject are opened.
const MOST_AT_EACH_END: usize = 12;

impl Ghost {
    pub(crate) fn changes(&self, context: &Context, index: usize) -> Result<&[ChangedFile]> {
        let entry = &self.corpus.commits[index];
        let reader = HistoryReader::new(&self.repo, context.cancel.clone());
        let read = || sightings::changed_files(&reader, &self.repo.commit(entry.id)?);
        once(&self.corpus.changes[index], read).map(Vec::as_slice)
    }

    /// The changes of the newest commits, as many as the limits allow. A merge has none of its own.
    pub(super) fn recent_changes(&self, context: &Context) -> Result<Vec<&[ChangedFile]>> {
        let commits = &self.corpus.commits;
        let is_read = commits.len() <= MOST_COMMITS && !self.repo.is_partial();
        let (mut all, mut bytes) = (Vec::new(), 0);
        for (index, entry) in commits.iter().enumerate() {
            if !is_read || bytes > MOST_BYTES_READ {
                break;
            }
            let files = match entry.is_merge {
                true => &[],
                false => self.changes(context, index)?,
            };
            bytes += files.iter().map(|file| file.bytes_read).sum::<usize>();
            all.push(files);
        }
        self.corpus
            .changes_unread
            .get_or_init(|| commits.len() - all.len());
        Ok(all)
    }

    pub(crate) fn has_read_all_changes(&self) -> bool {
        self.corpus.changes_unread.get() == Some(&0) && !self.repo.is_shallow()
    }

    /// Whether some words ever stood together in a line, or in a file's name.
    pub(super) fn once_had(&self, context: &Context, word: &str) -> Result<bool> {
        let Some(query) = Query::new(word) else {
            return Ok(false);
        };
        let holds = |text: &str| {
            text.lines()
                .any(|line| query.may_match(line) && query.share(line) > 0.9)
        };
        let files = self.recent_changes(context)?.into_iter().flatten();
        // A dependency's files are named after everything.
        let mut files = files.filter(|it| !is_vendored(&it.path.to_str_lossy()));
        Ok(files.any(|it| {
            holds(&it.path.to_str_lossy())
                || (query.may_match(&it.added.text) && holds(&it.added.text))
        }))
    }

    /// Whether the code, as it is today, has a subject.
    pub(crate) fn has(&self, sought: &SoughtName) -> bool {
        let holds = |text: &str| sought.key.may_match(text) && sought.key.share(text) > 0.5;
        let mut files = self.corpus.files.iter();
        files.any(|(path, text)| holds(path) || (!is_prose_file(path) && holds(text)))
    }

    /// Newest first, each numbered by its place in the history.
    pub(crate) fn sightings(
        &self,
        context: &Context,
        sought: &SoughtName,
    ) -> Result<Vec<Sighting>> {
        let (commits, recent) = (&self.corpus.commits, self.recent_changes(context)?);
        let speaks = |at: &usize| {
            let subject = commits[*at].subject();
            !commits[*at].is_merge
                && sought.key.may_match(subject)
                && sought.closeness("", subject) > 0
        };
        let mut older = Vec::from_iter((recent.len()..commits.len()).filter(speaks));
        let is_whole = |at: &usize| sought.closeness("", commits[*at].subject()) == 2;
        if older.iter().any(is_whole) {
            older.retain(is_whole);
        }
        let middle = MOST_AT_EACH_END..older.len().saturating_sub(MOST_AT_EACH_END);
        let mut found = Vec::new();
        for (place, index) in older.into_iter().enumerate() {
            let files = match middle.contains(&place) {
                true => &[],
                false => self.changes(context, index)?,
            };
            found.extend(sought.sighting(index, commits[index].subject(), files));
        }
        let recent = recent
            .into_iter()
            .enumerate()
            .filter(|it| !commits[it.0].is_merge);
        let recent =
            recent.filter_map(|(at, files)| sought.sighting(at, commits[at].subject(), files));
        Ok(recent.chain(found).collect())
    }
}
