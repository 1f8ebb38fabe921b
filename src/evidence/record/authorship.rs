//! The words of the commits on a trail, each with what its commit did to the line. A commit is
//! known by the tokens that it wrote and not by its prose: blame often lands on a sweep, and a
//! sweep argues for itself.

use std::collections::HashMap;
use std::sync::Arc;

use super::footprint::{Footprint, Surroundings};
use super::{Gatherer, LineRecord, Passage, Route, Source, Words};
use crate::base::error::Result;
use crate::evidence::history::tokens::{Token, definition, identifiers, tokens};
use crate::evidence::history::{Change, Gap, Step};
use crate::evidence::topic::Topic;
use crate::outside::git::{Commit, Oid};

/// The size that is assumed of a commit that was not read.
const UNREAD_LINES: usize = 1000;

#[derive(Clone)]
pub struct Authorship {
    pub commit: Oid,
    pub change: Change,
    pub is_sweep: bool,
    /// It only moved or restyled the line, as a formatter or a renaming of the file would.
    pub is_cosmetic: bool,
    /// How much of today's line it wrote, up to 1.
    pub share: f64,
    /// The same for the part that was asked about.
    pub focus_share: f64,
    /// How much of today's line stood there once it was done, up to 1.
    pub likeness: f64,
    /// It took off the line what the question misses there.
    pub took_what_is_missed: bool,
    /// How many other commits that were not cosmetic touched the line after it.
    pub newer: usize,
    /// The size of the smallest commit on the trail.
    pub smallest: usize,
    /// Changed lines of code.
    pub size: usize,
    pub files: usize,
    pub edit: Arc<Surroundings>,
    /// Its message, which gives the theme of whatever else it wrote.
    pub message: Arc<Words>,
}

impl Authorship {
    /// How likely the commit is to be the one that decided the line, for ordering commits before
    /// their words are read: it wrote much of the line, and little else.
    pub fn claim(&self) -> f64 {
        (0.3 + self.focus_share) / (self.size as f64 + 2.0).ln()
    }
}

impl Gatherer<'_> {
    pub(super) fn add_commits(
        &mut self,
        record: &mut LineRecord,
        notes: &HashMap<Oid, String>,
        most_comments: usize,
    ) -> Result<()> {
        let LineRecord {
            topic,
            trail,
            passages,
            ..
        } = record;
        for (route, steps) in [(Route::Own, &trail.steps), (Route::Twin, &trail.twin)] {
            let work = work_of_steps(topic, steps);
            let cosmetic: Vec<bool> = steps
                .iter()
                .zip(&work)
                .map(|(step, work)| is_cosmetic(topic, step, work))
                .collect();
            let mut footprints = Vec::new();
            for (step, &is_cosmetic) in steps.iter().zip(&cosmetic) {
                // Where a shallow clone is cut off, its oldest commit seems to add everything.
                let read =
                    (!is_cosmetic && !step.commit.cut_off).then(|| self.footprint(&step.commit));
                footprints.push(match read.transpose() {
                    Err(error) if self.reader.repo.has_not_fetched(&error) => {
                        trail.gap = Some(Gap::MissingObjects);
                        None
                    }
                    footprint => footprint?,
                });
            }
            let size = |at: usize| {
                footprints[at]
                    .as_ref()
                    .map_or(UNREAD_LINES, |read| read.size(&steps[at].version.path))
            };
            let weighty =
                |flags: &[bool]| flags.iter().filter(|is_cosmetic| !**is_cosmetic).count();
            let smallest = (0..steps.len()).map(size).min().unwrap_or(UNREAD_LINES);
            for (at, step) in steps.iter().enumerate() {
                let (footprint, then) =
                    (footprints[at].as_deref(), step.version.substance(step.line));
                let authorship = Authorship {
                    commit: step.commit.id,
                    change: step.change,
                    is_sweep: step.is_sweep,
                    is_cosmetic: cosmetic[at],
                    share: topic.share_in(&work[at]),
                    focus_share: topic.focus_share_in(&work[at]),
                    likeness: topic.share_in(&tokens(then)),
                    took_what_is_missed: topic.misses_what_left(step),
                    newer: weighty(&cosmetic[..at]),
                    smallest,
                    size: size(at),
                    files: footprint.map_or(UNREAD_LINES / 10, |read| read.files),
                    edit: Arc::new(
                        footprint
                            .map(|read| read.surroundings(step))
                            .unwrap_or_default(),
                    ),
                    message: self.message(&step.commit),
                };
                let id = step.commit.id;
                let note = notes
                    .get(&id)
                    .map(|note| Words::new(Source::Note, id, note, None));
                let added = footprint
                    .iter()
                    .flat_map(|read| read.words_near(step, most_comments).cloned());
                let added = added.filter(|words| !is_on_a_namesake(words, step));
                let all = std::iter::once(Arc::clone(&authorship.message))
                    .chain(note)
                    .chain(added);
                let is_outdated = topic.had_another_value(then);
                passages.extend(all.map(|words| Passage {
                    words,
                    route: route.clone(),
                    authorship: Some(authorship.clone()),
                    placing: None,
                    is_outdated,
                }));
            }
        }
        Ok(())
    }

    fn footprint(&mut self, commit: &Commit) -> Result<Arc<Footprint>> {
        if let Some(known) = self.footprints.get(&commit.id) {
            return Ok(Arc::clone(known));
        }
        let footprint = Arc::new(Footprint::of(&mut self.reader, commit)?);
        self.footprints.insert(commit.id, Arc::clone(&footprint));
        Ok(footprint)
    }
}

/// A comment on another file's own `RETRIES` sounds just like one on this file's. Where that
/// definition is the one that the line uses, it is reached by its name instead.
fn is_on_a_namesake(words: &Words, step: &Step) -> bool {
    words.file.as_ref().is_some_and(|(file, first)| {
        let owner = (*first..file.line_count()).find(|&line| file.is_code(line));
        let defined = owner.and_then(|line| definition(file.code(line)));
        let is_ours = |(name, _)| identifiers(step.version.code(step.line)).any(|own| own == name);
        file.path != step.version.path && defined.is_some_and(is_ours)
    })
}

fn is_cosmetic(topic: &Topic, step: &Step, work: &[Token]) -> bool {
    let left_its_file = || {
        step.before
            .as_ref()
            .is_some_and(|(old, _)| old.path != step.version.path)
    };
    work.is_empty()
        && !topic.misses_what_left(step)
        && match step.change {
            Change::Restyled => !step.is_subtle(),
            Change::Moved => left_its_file(),
            Change::Introduced | Change::Changed | Change::Removed => false,
        }
}

/// For each step, the tokens of today's line that are its work.
fn work_of_steps(topic: &Topic, steps: &[Step]) -> Vec<Vec<Token>> {
    let present = || topic.tokens.iter().map(|(token, _)| token);
    let mut unclaimed: Vec<&Token> = present().collect();
    let work = |step: &Step| -> Vec<Token> {
        let is_born = |token: &Token| {
            step.born
                .iter()
                .any(|born| born == token || born.is_rescaled(token))
        };
        // What a sweep respelled is still the work of whoever wrote the line.
        let takes_the_rest = matches!(step.change, Change::Introduced | Change::Removed);
        let is_work =
            |token: &&Token| is_born(token) || (takes_the_rest && unclaimed.contains(token));
        let work: Vec<Token> = present().filter(is_work).cloned().collect();
        if !step.is_sweep {
            unclaimed.retain(|token| !work.contains(token));
        }
        work
    };
    steps.iter().map(work).collect()
}
