//! Gathers everything that was written about a line: the words of the commits on its trail, the
//! comments around it now and then, and those of the names that it uses. It states facts about
//! each passage, and leaves the judging to `pick`.

mod authorship;
mod comments;
mod definitions;
mod footprint;
mod later;
pub mod named;
mod notes;
mod passage;
pub mod placing;
mod whole;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bstr::ByteSlice;

pub use authorship::Authorship;
pub use notes::{Explains, NOTES_REF, Note};
pub use passage::{Byline, LONGEST_TEXT, Page, Passage, Route, Source, Words};
pub use placing::{Placing, Position};
pub use whole::file_topic;

use super::history::{self, Gap, HistoryReader, Target, Trail, Version};
use super::topic::Topic;
use crate::base::context::Context;
use crate::base::error::{ErrorKind, Result};
use crate::outside::git::{Commit, Oid, Repo};
use footprint::Footprint;

/// How many of the comments that one commit wrote are weighed for all lines together, and how many
/// at least for each.
const MOST_COMMENTS: usize = 4000;
const LEAST_COMMENTS: usize = 16;

/// What is known about one line.
pub struct LineRecord {
    /// The commit that was asked about, the file there, and the line from zero.
    pub commit: Oid,
    pub version: Arc<Version>,
    pub line: usize,
    pub topic: Topic,
    pub trail: Trail,
    pub passages: Vec<Passage>,
}

impl LineRecord {
    /// With no passages yet: [`Gatherer::gather`] finds them.
    pub fn new(
        commit: Oid,
        version: &Arc<Version>,
        line: usize,
        topic: Topic,
        trail: Trail,
    ) -> Self {
        Self {
            commit,
            version: Arc::clone(version),
            line,
            topic,
            trail,
            passages: Vec::new(),
        }
    }
}

/// Reads records, and shares the work between them.
pub struct Gatherer<'a> {
    pub reader: HistoryReader<'a>,
    ignored: HashMap<Oid, HashSet<Oid>>,
    messages: HashMap<Oid, Arc<Words>>,
    footprints: HashMap<Oid, Arc<Footprint>>,
}

impl<'a> Gatherer<'a> {
    pub fn new(context: &Context, repo: &'a Repo) -> Self {
        Self {
            reader: HistoryReader::new(repo, context.cancel.clone()),
            ignored: HashMap::new(),
            messages: HashMap::new(),
            footprints: HashMap::new(),
        }
    }

    /// The records of some lines (from zero) of a file as it stands at `commit`, in one pass over
    /// its history. What costs more to find is left to [`Self::reach_further`].
    pub fn records(
        &mut self,
        commit: Oid,
        version: &Arc<Version>,
        lines: &[usize],
        question: &str,
    ) -> Result<Vec<LineRecord>> {
        let topics: Vec<Topic> = lines
            .iter()
            .map(|&line| Topic::new(version, line, question))
            .collect();
        let targets = lines.iter().zip(&topics).map(|(&line, topic)| Target {
            line,
            focus: topic.focus.clone(),
        });
        let targets: Vec<Target> = targets.collect();
        if !self.ignored.contains_key(&commit) {
            self.ignored.insert(commit, self.ignored_commits(commit)?);
        }
        let trails = history::trace(
            &mut self.reader,
            commit,
            version,
            &targets,
            &self.ignored[&commit],
        )?;
        let each = lines.iter().zip(topics).zip(trails);
        let records = each
            .map(|((&line, topic), trail)| LineRecord::new(commit, version, line, topic, trail));
        let mut records = self.gather(records.collect())?;
        self.add_notes(&mut records, Explains::Line)?;
        Ok(records)
    }

    /// Fills in the passages of records whose trails are known.
    pub fn gather(&mut self, mut records: Vec<LineRecord>) -> Result<Vec<LineRecord>> {
        let steps = records.iter().flat_map(|record| &record.trail.steps);
        let commits: HashSet<Oid> = steps.map(|step| step.commit.id).collect();
        let mut notes = match self.reader.repo.notes(&Vec::from_iter(commits)) {
            Err(error) if error.kind == ErrorKind::MissingObject => HashMap::new(),
            notes => notes?,
        };
        // notes.displayRef may bring in our own, which are each about one line.
        let is_plain = |line: &&str| !line.starts_with("{\"version\":");
        for note in notes.values_mut() {
            *note = Vec::from_iter(note.lines().filter(is_plain)).join("\n");
        }
        // Else many lines of a commit with many comments would each weigh them all.
        let most_comments = (MOST_COMMENTS / records.len().max(1)).max(LEAST_COMMENTS);
        for record in &mut records {
            record.topic.learn_past_names(&record.trail.steps);
            self.add_commits(record, &notes, most_comments)?;
            comments::add(record);
            if record.passages.iter().any(|passage| passage.words.is_cut) {
                record.trail.gap.get_or_insert(Gap::LongText);
            }
        }
        Ok(records)
    }

    /// Adds what lies further off: the merges that landed the line, later commits that speak of
    /// it, and the definitions of the names that it uses.
    pub fn reach_further(&mut self, record: &mut LineRecord, question: &str) -> Result<()> {
        let outcome = self
            .add_later(record, record.commit)
            .and_then(|()| self.add_definitions(record, question));
        match outcome {
            Err(error) if self.reader.repo.has_not_fetched(&error) => {
                record.trail.gap = Some(Gap::MissingObjects);
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub fn message(&mut self, commit: &Commit) -> Arc<Words> {
        let read = || {
            let source = if commit.parents.len() > 1 {
                Source::Merge
            } else if history::reverted_by(commit).is_some() {
                Source::Revert
            } else {
                Source::Message
            };
            Words::new(source, commit.id, &commit.message, None)
        };
        Arc::clone(self.messages.entry(commit.id).or_insert_with(read))
    }

    /// The commits that `.git-blame-ignore-revs`, or a file that git's config names, lists.
    fn ignored_commits(&self, commit: Oid) -> Result<HashSet<Oid>> {
        let repo = self.reader.repo;
        let configured = repo.config_value("blame.ignoreRevsFile")?;
        let mut lists = Vec::new();
        for name in [".git-blame-ignore-revs"]
            .into_iter()
            .chain(configured.as_deref())
        {
            match repo.blob_at(commit, name.as_bytes()) {
                Err(error) if error.kind == ErrorKind::MissingObject => {}
                list => lists.extend(list?),
            }
            // git's own blame dies if the configured file is absent; here it is simply not used.
            let on_disk = Some(repo.root().join(name)).filter(|path| path.is_file());
            lists.extend(on_disk.and_then(|path| std::fs::read(path).ok()));
        }
        let lines = lists.iter().flat_map(|list| list.lines());
        Ok(lines
            .filter_map(|line| Oid::from_hex(line.fields().next()?))
            .collect())
    }
}
