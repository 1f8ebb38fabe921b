//! Gathers everything that was written about a line: the words of the commits on its trail, and
//! the comments around it now and then.

mod bearing;
mod comments;
mod constants;
mod footprint;
mod nearby;
mod passage;
mod whole;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bstr::ByteSlice;

pub use passage::{Bearing, LONGEST_TEXT, Passage, Placing, Said, Source, Tie, Words};

use super::history::tokens::{Token, tokens};
use super::history::{self, Archive, Change, Gap, Target, Trail, Version};
use super::rank::Topic;
use crate::base::context::Context;
use crate::base::error::{ErrorKind, Result};
use crate::outside::git::{Commit, Oid, Repo};
use footprint::Footprint;

/// How many commits of one line have their merges looked up.
const MOST_MERGES: usize = 2;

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

/// Reads records, and shares the work between them.
pub struct Gatherer<'a> {
    pub archive: Archive<'a>,
    ignored: HashMap<Oid, HashSet<Oid>>,
    messages: HashMap<Oid, Arc<Words>>,
    footprints: HashMap<Oid, Arc<Footprint>>,
    merges: HashMap<Oid, Option<Oid>>,
}

impl<'a> Gatherer<'a> {
    pub fn new(context: &Context, repo: &'a Repo) -> Self {
        Self {
            archive: Archive::new(repo, context.cancel.clone()),
            ignored: HashMap::new(),
            messages: HashMap::new(),
            footprints: HashMap::new(),
            merges: HashMap::new(),
        }
    }

    /// The records of some lines (from zero) of a file as it stands at `commit`, in one pass over
    /// its history. Merges and definitions, which cost more, are left to [`Self::reach_further`].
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
            &mut self.archive,
            commit,
            version,
            &targets,
            &self.ignored[&commit],
        )?;
        let each = lines.iter().zip(topics).zip(trails);
        let records = each.map(|((&line, topic), trail)| LineRecord {
            commit,
            version: Arc::clone(version),
            line,
            topic,
            trail,
            passages: Vec::new(),
        });
        self.gather(records.collect())
    }

    /// Fills in the passages of records whose trails are known.
    pub fn gather(&mut self, mut records: Vec<LineRecord>) -> Result<Vec<LineRecord>> {
        let steps = records.iter().flat_map(|record| &record.trail.steps);
        let commits: HashSet<Oid> = steps.map(|step| step.commit.id).collect();
        let notes = match self.archive.repo.notes(&Vec::from_iter(commits)) {
            Err(error) if error.kind == ErrorKind::MissingObject => HashMap::new(),
            notes => notes?,
        };
        for record in &mut records {
            record.topic.learn_past_names(&record.trail.steps);
            self.add_commits(record, &notes)?;
            comments::add(record);
            if record.passages.iter().any(|passage| passage.words.is_cut) {
                record.trail.gap.get_or_insert(Gap::LongText);
            }
        }
        Ok(records)
    }

    /// Adds the merges that landed the line, and the record of a constant that it uses.
    pub fn reach_further(&mut self, record: &mut LineRecord, question: &str) -> Result<()> {
        self.add_merges(record, record.commit)?;
        constants::add_definition(self, record, question)
    }

    /// Adds the messages of the merges that brought the line's chief commits to `tip`.
    pub fn add_merges(&mut self, record: &mut LineRecord, tip: Oid) -> Result<()> {
        let mut weighty: Vec<(Passage, f64)> = Vec::new();
        for passage in &record.passages {
            if let (Tie::Commit(bearing), Source::Message) = (&passage.tie, passage.words.source) {
                weighty.extend(
                    (bearing.stake >= 0.5)
                        .then(|| (passage.clone(), bearing.stake + bearing.concentration)),
                );
            }
        }
        weighty.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (mut passage, _) in weighty.into_iter().take(MOST_MERGES) {
            let Some(merge) = self.landing_merge(passage.words.commit, tip)? else {
                continue;
            };
            if let Tie::Commit(bearing) = &mut passage.tie {
                // A merge speaks for all that it brought in.
                let files = |gatherer: &mut Self, commit: &Commit| {
                    gatherer
                        .archive
                        .changed_files(commit.parents.first().copied(), commit.id)
                        .map(|files| files.len().max(1) as f64)
                };
                let own = self.archive.repo.commit(passage.words.commit)?;
                bearing.concentration *=
                    (files(self, &own)? / files(self, &merge)?).min(1.0).sqrt();
            }
            passage.words = self.message(&merge);
            record.passages.push(passage);
        }
        Ok(())
    }

    fn landing_merge(&mut self, commit: Oid, tip: Oid) -> Result<Option<Commit>> {
        let repo = self.archive.repo;
        let merge = match self.merges.get(&commit) {
            Some(&known) => known,
            None => repo.landing_merge(commit, tip)?,
        };
        self.merges.insert(commit, merge);
        merge.map(|merge| repo.commit(merge)).transpose()
    }

    fn message(&mut self, commit: &Commit) -> Arc<Words> {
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

    fn footprint(&mut self, commit: &Commit) -> Result<Arc<Footprint>> {
        if let Some(known) = self.footprints.get(&commit.id) {
            return Ok(Arc::clone(known));
        }
        let footprint = Arc::new(Footprint::of(&mut self.archive, commit)?);
        self.footprints.insert(commit.id, Arc::clone(&footprint));
        Ok(footprint)
    }

    fn add_commits(&mut self, record: &mut LineRecord, notes: &HashMap<Oid, String>) -> Result<()> {
        const LARGE: usize = 1000;
        let LineRecord {
            topic,
            trail,
            passages,
            ..
        } = record;
        for (step, work) in trail
            .steps
            .iter()
            .zip(bearing::work_of_steps(topic, &trail.steps))
        {
            let is_cosmetic = work.is_empty()
                && !topic.misses_what_left(step)
                && match step.change {
                    Change::Restyled => topic.is_bare || !step.is_subtle(),
                    Change::Moved => step
                        .before
                        .as_ref()
                        .is_some_and(|(old, _)| old.path != step.version.path),
                    Change::Removed => true,
                    Change::Introduced | Change::Changed => false,
                };
            // Where a shallow clone is cut off, its oldest commit seems to add everything.
            let footprint = match is_cosmetic || step.commit.cut_off {
                true => None,
                false => match self.footprint(&step.commit) {
                    Err(error)
                        if error.kind == ErrorKind::MissingObject
                            && self.archive.repo.is_partial() =>
                    {
                        trail.gap = Some(Gap::MissingObjects);
                        None
                    }
                    footprint => Some(footprint?),
                },
            };
            let size = footprint
                .as_ref()
                .map_or(LARGE, |footprint| footprint.size(step, &work));
            let mut bearing = bearing::bearing(topic, step, &work, size);
            let earlier_value = earlier_value(topic, step.version.substance(step.line));
            if earlier_value.is_some() && !is_cosmetic {
                // It is set aside for what it defends, which is more use to know than its share.
                bearing.stake = 1.0;
            }
            let message = self.message(&step.commit);
            let rearranges = message
                .sentences()
                .first()
                .is_some_and(|subject| subject.cues.rearranges);
            if rearranges && topic.is_bare && earlier_value.is_none() {
                bearing.stake *= 0.7;
            }
            let id = step.commit.id;
            let note = notes
                .get(&id)
                .map(|note| Words::new(Source::Note, id, note, None));
            let added = footprint
                .iter()
                .filter(|_| bearing.stake >= 0.5)
                .flat_map(|footprint| &footprint.words);
            // Comments beside the line are judged by their place instead.
            let added = added.filter(|words| {
                words.file.as_ref().is_none_or(|(file, line)| {
                    file.path != step.version.path
                        || words.source != Source::Comment && words.source != Source::Test
                        || !nearby::comments(&step.version, step.line)
                            .iter()
                            .any(|placed| placed.block.first_line == line + 1)
                })
            });
            let all = std::iter::once(message).chain(note).chain(added.cloned());
            passages.extend(all.map(|words| Passage {
                words,
                tie: Tie::Commit(bearing),
                earlier_value: earlier_value.clone(),
            }));
        }
        Ok(())
    }

    /// The commits that `.git-blame-ignore-revs`, or a file that git's config names, lists.
    fn ignored_commits(&self, commit: Oid) -> Result<HashSet<Oid>> {
        let repo = self.archive.repo;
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

/// The numbers that an older line had, if the value asked about was not yet among them.
fn earlier_value(topic: &Topic, then: &str) -> Option<Vec<f64>> {
    let then = tokens(then);
    (!topic.has_value(&then)).then(|| then.iter().filter_map(Token::value).collect())
}
