//! Follows lines back through reformats, renames, moves and rewrites to where they were written.
//!
//! git lists the commits that touched the file, and the versions are compared in this process.
//! All the lines of a file share one pass, and a commit is examined only if it touched one of them.

mod ancestry;
mod archive;
mod credit;
mod delta;
mod lineage;
#[cfg(test)]
mod tests;
pub mod tokens;
mod version;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use bstr::BString;
use serde::Serialize;

pub use ancestry::reverted_by;
pub use archive::{Archive, stem_and_extension};
pub use credit::credit;
pub use lineage::Rewrite;
pub use version::Version;

use crate::base::error::{ErrorKind, Result};
use crate::outside::git::{Commit, Oid, Touch};
use tokens::Token;

/// A line that changed more often than this is a counter, such as a version number.
pub const MOST_STEPS: usize = 200;

/// What a commit did to the thing asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Introduced,
    Changed,
    Moved,
    Restyled,
}

impl Change {
    pub fn label(self) -> &'static str {
        match self {
            Self::Introduced => "introduced",
            Self::Changed => "changed",
            Self::Moved => "moved",
            Self::Restyled => "restyled",
        }
    }
}

#[derive(Clone)]
pub struct Step {
    pub commit: Commit,
    pub change: Change,
    /// The file as the commit left it, and the line's place there from zero.
    pub version: Arc<Version>,
    pub line: usize,
    /// Where the line stood before.
    pub before: Option<(Arc<Version>, usize)>,
    /// The tokens that the commit put on the line.
    pub born: Vec<Token>,
    /// The commit did the same to many lines, or is listed as one that blame should ignore.
    pub is_sweep: bool,
}

impl Step {
    /// Whether a restyle altered more than a formatter would. Brackets, an operator's place or
    /// the order of a list leave the tokens as they were, and may be the whole point of a commit.
    pub fn is_subtle(&self) -> bool {
        let shape = |code: &str| {
            let is_layout = |letter: &char| letter.is_whitespace() || "'\"`_,;{}".contains(*letter);
            let letters = tokens::start_of(code)
                .chars()
                .filter(|letter| !is_layout(letter));
            String::from_iter(letters).to_lowercase()
        };
        let differs = |(old, line): &(Arc<Version>, usize)| {
            shape(old.code(*line)) != shape(self.version.code(self.line))
        };
        self.change == Change::Restyled
            && !self.is_sweep
            && self.before.as_ref().is_some_and(differs)
    }
}

/// Why a trail ends before the line's beginning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Shallow,
    MissingObjects,
    TooManySteps,
    /// The trail is whole, but a message or comment on it was too long to read to its end.
    LongText,
}

#[derive(Clone, Default)]
pub struct Trail {
    /// Newest first.
    pub steps: Vec<Step>,
    pub gap: Option<Gap>,
    /// Versions in which the line had a comment beside it that the next one took away.
    pub sightings: Vec<Sighting>,
}

#[derive(Clone)]
pub struct Sighting {
    pub commit: Oid,
    pub version: Arc<Version>,
    pub line: usize,
}

impl Trail {
    /// Remembers `old` if a comment on or just above its `line` is missing from `new`. A glance at
    /// the marks is enough here: whether it really is a comment is settled when it is read.
    fn watch(&mut self, commit: Oid, old: &Arc<Version>, line: usize, new: &Version) {
        const MOST_SIGHTINGS: usize = 8;
        const MARKS: [&str; 8] = ["//", "/*", "* ", "# ", "-- ", ";;", "% ", "<!--"];
        let is_lost = |text: &str| {
            let is_marked = |mark: &&str| {
                text.starts_with(mark) || (*mark != "* " && text.contains(&format!(" {mark}")))
            };
            text.len() > 20 && MARKS.iter().any(is_marked) && !new.text.contains(text)
        };
        let mut beside = (line.saturating_sub(3)..=line).map(|at| old.line(at).trim());
        if self.sightings.len() < MOST_SIGHTINGS && beside.any(is_lost) {
            self.sightings.push(Sighting {
                commit,
                version: Arc::clone(old),
                line,
            });
        }
    }
}

pub struct Target {
    /// From zero.
    pub line: usize,
    /// The tokens to hold on to if the line comes apart.
    pub focus: Vec<Token>,
}

/// Where one target stands in some version.
#[derive(Clone, Copy)]
struct Cursor {
    target: usize,
    offset: usize,
}

/// The cursors that have reached one version, and the commit that made it.
struct Front {
    touch: Touch,
    version: Arc<Version>,
    cursors: Vec<Cursor>,
}

struct Tracer<'t, 'a> {
    archive: &'t mut Archive<'a>,
    targets: &'t [Target],
    ignored: &'t HashSet<Oid>,
    /// The tokens of each target's line.
    today: Vec<Vec<Token>>,
    trails: Vec<Trail>,
    /// The newest is taken first, so that lines that a merge parted meet again.
    fronts: BTreeMap<(i64, Oid, BString), Front>,
}

/// A trail for each target line of `version`, which is a file as it stands at `commit`.
/// The commits in `ignored` are taken to change nothing but style.
pub fn trace(
    archive: &mut Archive,
    commit: Oid,
    version: &Arc<Version>,
    targets: &[Target],
    ignored: &HashSet<Oid>,
) -> Result<Vec<Trail>> {
    let mut tracer = Tracer {
        archive,
        targets,
        ignored,
        today: targets
            .iter()
            .map(|target| tokens::tokens(version.substance(target.line)))
            .collect(),
        trails: vec![Trail::default(); targets.len()],
        fronts: BTreeMap::new(),
    };
    let cursors = targets
        .iter()
        .enumerate()
        .map(|(target, Target { line, .. })| Cursor {
            target,
            offset: version.offset_of(*line),
        });
    let cursors: Vec<Cursor> = cursors.collect();
    let started = tracer.resume(commit, version, &cursors);
    tracer.unless_missing(started, &cursors)?;
    while let Some((_, front)) = tracer.fronts.pop_last() {
        let cursors = front.cursors.clone();
        let passed = tracer.pass(front);
        tracer.unless_missing(passed, &cursors)?;
    }
    tracer.archive.pause_walks(|_| false);
    Ok(tracer.trails)
}

impl Tracer<'_, '_> {
    /// What a partial clone lacks ends a trail, and is no error.
    fn unless_missing(&mut self, outcome: Result<()>, cursors: &[Cursor]) -> Result<()> {
        match outcome {
            Err(error)
                if error.kind == ErrorKind::MissingObject && self.archive.repo.is_partial() =>
            {
                for cursor in cursors {
                    self.trails[cursor.target].gap = Some(Gap::MissingObjects);
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Goes on from a version as it stands at `commit`.
    fn resume(&mut self, commit: Oid, version: &Arc<Version>, cursors: &[Cursor]) -> Result<()> {
        if let Some(touch) = self.archive.last_touch(commit, &version.path)? {
            self.join(touch, version, cursors);
        }
        Ok(())
    }

    fn join(&mut self, touch: Touch, version: &Arc<Version>, cursors: &[Cursor]) {
        if cursors.is_empty() {
            return;
        }
        let key = (touch.seconds, touch.commit, version.path.clone());
        let front = self.fronts.entry(key).or_insert_with(|| Front {
            touch,
            version: Arc::clone(version),
            cursors: Vec::new(),
        });
        front.cursors.extend(cursors);
    }

    /// Takes the cursors past one commit.
    fn pass(&mut self, front: Front) -> Result<()> {
        let Front {
            touch,
            version,
            mut cursors,
        } = front;
        let mut earlier = Vec::new();
        for &id in &touch.earlier {
            let Some(before) = self.archive.last_touch(id, &version.path)? else {
                continue;
            };
            let old = self.archive.version(version.path.as_ref(), before.blob)?;
            let kept = self.take_kept(&mut cursors, &version, (id, &old))?;
            self.join(before.clone(), &old, &kept);
            if cursors.is_empty() {
                return Ok(());
            }
            earlier.push((before, old));
        }

        let commit = self.archive.repo.commit(touch.commit)?;
        let mut parents = ancestry::Parents::read(self.archive, &commit, &version)?;
        for cursor in cursors {
            let Some((parent, old, line)) =
                self.examine(&commit, &version, &mut parents, cursor)?
            else {
                continue;
            };
            let cursor = [Cursor {
                offset: old.offset_of(line),
                ..cursor
            }];
            // The walk that is under way already leads to the parents of a file that kept its name.
            match earlier
                .iter()
                .find(|(_, known)| known.path == old.path && known.text == old.text)
            {
                Some((before, known)) => self.join(before.clone(), known, &cursor),
                None => self.resume(parent, &old, &cursor)?,
            }
        }
        let fronts = &self.fronts;
        self.archive
            .pause_walks(|path| fronts.keys().any(|key| key.2 == *path));
        Ok(())
    }

    /// Takes out the cursors whose lines `old` also has, placed as they are there.
    fn take_kept(
        &mut self,
        cursors: &mut Vec<Cursor>,
        new: &Arc<Version>,
        (commit, old): (Oid, &Arc<Version>),
    ) -> Result<Vec<Cursor>> {
        let mut kept = Vec::new();
        let mut take = |cursors: &mut Vec<Cursor>,
                        find: &mut dyn FnMut(Cursor) -> Option<usize>| {
            cursors.retain(|&cursor| {
                let offset = find(cursor);
                kept.extend(offset.map(|offset| Cursor { offset, ..cursor }));
                offset.is_none()
            });
        };
        take(cursors, &mut |cursor| {
            version::untouched(&new.text, &old.text, cursor.offset)
        });
        if !cursors.is_empty() {
            let rewrite = Rewrite::between(Arc::clone(old), Arc::clone(new))?;
            take(cursors, &mut |cursor| {
                let line = new.line_at(cursor.offset);
                let was = rewrite
                    .source_of(line)
                    .ok()
                    .filter(|&was| old.line(was) == new.line(line))?;
                self.trails[cursor.target].watch(commit, old, was, new);
                Some(old.offset_of(was))
            });
        }
        Ok(kept)
    }

    /// Records what a commit did to one line, and says where its trail goes on.
    fn examine(
        &mut self,
        commit: &Commit,
        version: &Arc<Version>,
        parents: &mut ancestry::Parents,
        cursor: Cursor,
    ) -> Result<Option<(Oid, Arc<Version>, usize)>> {
        let line = version.line_at(cursor.offset);
        let focus = &self.targets[cursor.target].focus;
        let is_ignored = self.ignored.contains(&commit.id);
        let found = parents.ancestor(
            self.archive,
            line,
            (focus, &self.today[cursor.target]),
            is_ignored,
        )?;
        let mut step = Step {
            commit: commit.clone(),
            change: Change::Introduced,
            version: Arc::clone(version),
            line,
            before: None,
            born: tokens::tokens(version.substance(line)),
            is_sweep: false,
        };
        let trail = &mut self.trails[cursor.target];
        let Some(found) = found else {
            trail.steps.push(step);
            trail.gap = commit.cut_off.then_some(Gap::Shallow);
            return Ok(None);
        };
        let ancestor = found.ancestor;
        trail.watch(found.parent, &ancestor.version, ancestor.line, version);
        if !found.is_restored {
            let delta = delta::compare(
                version,
                line,
                &ancestor,
                parents.rewrite(found.parent),
                focus,
            );
            let is_restyled = is_ignored && delta.change == Change::Changed;
            step.change = if is_restyled {
                Change::Restyled
            } else {
                delta.change
            };
            step.born = delta.born;
            step.is_sweep = delta.is_sweep || is_ignored;
        } else {
            step.change = Change::Changed;
        }
        step.before = Some((Arc::clone(&ancestor.version), ancestor.line));
        // A merge that only carried a line to where the other side had moved it did nothing itself.
        if commit.parents.len() < 2 || step.change == Change::Changed {
            trail.steps.push(step);
        }
        if trail.steps.len() >= MOST_STEPS {
            trail.gap = Some(Gap::TooManySteps);
            return Ok(None);
        }
        Ok(Some((found.parent, ancestor.version, ancestor.line)))
    }
}

/// The line that an added line took the place of, if it is not wholly new.
pub fn replaced(rewrite: &Rewrite, line: usize) -> Option<usize> {
    let heir = lineage::Heir::new(&rewrite.new, line, &[]);
    let ancestor = heir.search(rewrite, heir.clues().as_ref());
    let ancestor = ancestor.filter(|ancestor| ancestor.score >= lineage::PLAUSIBLE);
    ancestor.map(|ancestor| ancestor.line).or_else(|| {
        let edit = rewrite.source_of(line).err()?;
        (edit.old.len() == edit.new.len()).then(|| edit.old.start + line - edit.new.start)
    })
}
