//! The walk back through a file's versions, which carries all of its traced lines at once.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use bstr::BString;

use super::ancestry::{EarlierLine, Parents};
use super::lineage::Ancestor;
use super::tokens::{self, Token};
use super::{Change, Gap, HistoryReader, MOST_STEPS, Rewrite, Step, Target, Trail, Version};
use super::{delta, version};
use crate::base::error::Result;
use crate::outside::git::{Commit, Oid, Touch};

/// In one trace, how many commits have their new lines looked for in older versions and nearby
/// files, and how many are checked for a double on another branch.
const MOST_FAR_SEARCHES: usize = 3;
const MOST_DOUBLE_SEARCHES: usize = 1;

/// Where one target, or its twin, stands in some version.
#[derive(Clone, Copy)]
struct Cursor {
    target: usize,
    is_twin: bool,
    offset: usize,
}

impl Cursor {
    /// Which of the tracer's trails it writes.
    fn trail(self) -> usize {
        2 * self.target + usize::from(self.is_twin)
    }
}

/// The cursors that have reached one version, and the commit that made it.
struct Front {
    touch: Touch,
    /// A later commit that the cursors came from.
    from: Oid,
    version: Arc<Version>,
    cursors: Vec<Cursor>,
}

struct Tracer<'t, 'a> {
    reader: &'t mut HistoryReader<'a>,
    targets: &'t [Target],
    ignored: &'t HashSet<Oid>,
    /// The tokens of each target's line.
    today: Vec<Vec<Token>>,
    /// Each target's, then its twin's.
    trails: Vec<Trail>,
    /// The commits that each trail has been through, since a merge leads to some by two ways.
    passed: HashSet<(usize, Oid)>,
    far_searches: usize,
    double_searches: usize,
    /// The newest is taken first, so that lines that a merge parted meet again.
    fronts: BTreeMap<(i64, Oid, BString), Front>,
}

/// A trail for each target line of `version`, which is a file as it stands at `commit`.
/// The commits in `ignored` are taken to change nothing but style.
pub fn trace(
    reader: &mut HistoryReader,
    commit: Oid,
    version: &Arc<Version>,
    targets: &[Target],
    ignored: &HashSet<Oid>,
) -> Result<Vec<Trail>> {
    let mut tracer = Tracer {
        reader,
        targets,
        ignored,
        today: targets
            .iter()
            .map(|target| tokens::tokens(version.substance(target.line)))
            .collect(),
        trails: vec![Trail::default(); 2 * targets.len()],
        passed: HashSet::new(),
        far_searches: 0,
        double_searches: 0,
        fronts: BTreeMap::new(),
    };
    let cursors = targets
        .iter()
        .enumerate()
        .map(|(target, Target { line, .. })| Cursor {
            target,
            is_twin: false,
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
    tracer.reader.pause_walks(|_| false);
    let mut trails = tracer.trails.into_iter();
    let with_twin = || {
        let (own, twin) = (trails.next()?, trails.next()?.steps);
        Some(Trail { twin, ..own })
    };
    Ok(std::iter::from_fn(with_twin).collect())
}

impl Tracer<'_, '_> {
    /// What a partial clone lacks ends a trail, and is no error.
    fn unless_missing(&mut self, outcome: Result<()>, cursors: &[Cursor]) -> Result<()> {
        match outcome {
            Err(error) if self.reader.repo.has_not_fetched(&error) => {
                for cursor in cursors {
                    self.trails[cursor.trail()].gap = Some(Gap::MissingObjects);
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Goes on from a version as it stands at `commit`.
    fn resume(&mut self, commit: Oid, version: &Arc<Version>, cursors: &[Cursor]) -> Result<()> {
        if let Some(touch) = self.reader.last_touch(commit, &version.path)? {
            self.join(commit, touch, version, cursors);
        }
        Ok(())
    }

    fn join(&mut self, from: Oid, touch: Touch, version: &Arc<Version>, cursors: &[Cursor]) {
        if cursors.is_empty() {
            return;
        }
        let key = (touch.seconds, touch.commit, version.path.clone());
        let front = self.fronts.entry(key).or_insert_with(|| Front {
            touch,
            from,
            version: Arc::clone(version),
            cursors: Vec::new(),
        });
        front.cursors.extend(cursors);
    }

    /// Takes the cursors past one commit.
    fn pass(&mut self, mut front: Front) -> Result<()> {
        let id = front.touch.commit;
        front
            .cursors
            .retain(|cursor| self.passed.insert((cursor.trail(), id)));
        let (mut earlier, mut touched) = (Vec::new(), front.cursors.clone());
        // Both sides of a merge may have made the same change, so a line goes into each that has it.
        for &parent in &front.touch.earlier {
            let path = &front.version.path;
            let Some(before) = self.reader.last_touch(parent, path)? else {
                continue;
            };
            let old = self.reader.version(path.as_ref(), before.blob)?;
            let kept = self.kept(front.cursors.clone(), &front.version, (parent, &old))?;
            let trails: HashSet<usize> = kept.iter().map(|cursor| cursor.trail()).collect();
            touched.retain(|cursor| !trails.contains(&cursor.trail()));
            self.join(id, before.clone(), &old, &kept);
            earlier.push((before, old));
        }
        if touched.is_empty() {
            return Ok(());
        }

        let commit = self.reader.repo.commit(id)?;
        let looks_far = self.far_searches < MOST_FAR_SEARCHES;
        let mut parents = Parents::read(self.reader, &commit, &front.version, looks_far)?;
        for &cursor in &touched {
            let next = self.examine(&commit, &front.version, &mut parents, cursor)?;
            if self.has_decided(cursor, id)
                && let Some(tell) = self.reader.on_first_decision.take()
            {
                tell(&commit);
            }
            let Some((parent, old, cursor)) = next else {
                continue;
            };
            // The walk that is under way already leads to the parents of a file that kept its name.
            let is_old = |known: &Version| known.path == old.path && known.text == old.text;
            let known = earlier.iter().find(|(_, known)| is_old(known));
            match known.filter(|_| commit.parents.contains(&parent)) {
                Some((before, known)) => self.join(id, before.clone(), known, &[cursor]),
                None => self.resume(parent, &old, &[cursor])?,
            }
        }
        self.far_searches += usize::from(parents.has_looked_far());
        self.follow_doubles(&front, touched)?;
        let fronts = &self.fronts;
        self.reader
            .pause_walks(|path| fronts.keys().any(|key| key.2 == *path));
        Ok(())
    }

    /// Whether the commit that a cursor has just passed wrote or changed the line that was asked.
    fn has_decided(&self, cursor: Cursor, commit: Oid) -> bool {
        let last = self.trails[cursor.trail()].steps.last();
        !cursor.is_twin
            && last.is_some_and(|it| it.commit.id == commit && it.change <= Change::Changed)
    }

    /// When two branches made the file the very same, git lists only one of them. The other is
    /// looked for behind the commit that gave a line its present wording.
    fn follow_doubles(&mut self, front: &Front, mut cursors: Vec<Cursor>) -> Result<()> {
        const MOST_BRANCHES: usize = 32;
        let (repo, Touch { commit, blob, .. }) = (self.reader.repo, &front.touch);
        cursors.retain(|&cursor| self.has_decided(cursor, *commit));
        let is_spent = self.double_searches == MOST_DOUBLE_SEARCHES;
        if cursors.is_empty() || is_spent || front.from == *commit || repo.is_partial() {
            return Ok(());
        }
        self.double_searches += 1;
        for branch in repo.merged_beside(*commit, front.from, MOST_BRANCHES)? {
            if repo.entry_at(branch, &front.version.path)?.map(|it| it.id) == *blob {
                self.resume(branch, &front.version, &cursors)?;
            }
        }
        Ok(())
    }

    /// The cursors whose lines `old` also has, placed as they are there.
    fn kept(
        &mut self,
        mut cursors: Vec<Cursor>,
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
        take(&mut cursors, &mut |cursor| {
            version::untouched(&new.text, &old.text, cursor.offset)
        });
        if !cursors.is_empty() {
            let rewrite = Rewrite::between(Arc::clone(old), Arc::clone(new))?;
            take(&mut cursors, &mut |cursor| {
                let line = new.line_at(cursor.offset);
                let was = rewrite
                    .source_of(line)
                    .ok()
                    .filter(|&was| old.line(was) == new.line(line))?;
                self.trails[cursor.trail()].watch(commit, old, was, new);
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
        parents: &mut Parents,
        cursor: Cursor,
    ) -> Result<Option<(Oid, Arc<Version>, Cursor)>> {
        let line = version.line_at(cursor.offset);
        let focus = &self.targets[cursor.target].focus;
        let is_ignored = self.ignored.contains(&commit.id);
        let found = parents.ancestor(
            self.reader,
            line,
            (focus, &self.today[cursor.target]),
            is_ignored,
        )?;
        let mut step = Step::introduction(commit.clone(), version, line);
        let trail = &mut self.trails[cursor.trail()];
        let go_on = |parent, Ancestor { version, line, .. }, is_twin| {
            let offset = version.offset_of(line);
            let cursor = Cursor {
                is_twin,
                offset,
                ..cursor
            };
            (parent, version, cursor)
        };
        let Some(EarlierLine {
            parent,
            ancestor,
            removed_by,
        }) = found
        else {
            trail.steps.push(step);
            trail.gap = commit.cut_off.then_some(Gap::Shallow).or(trail.gap);
            let twin = parents.twin(self.reader, line)?;
            return Ok(twin.map(|(parent, twin)| go_on(parent, twin, true)));
        };
        trail.watch(parent, &ancestor.version, ancestor.line, version);
        step.change = Change::Changed;
        step.before = Some((Arc::clone(&ancestor.version), ancestor.line));
        if removed_by.is_none() {
            let delta = delta::compare(version, line, &ancestor, parents.rewrite(parent), focus);
            step.change = match delta.change {
                Change::Changed if is_ignored => Change::Restyled,
                change => change,
            };
            step.born = delta.born;
            step.is_sweep = delta.is_sweep || is_ignored;
        }
        // A merge that only carried a line to where the other side had moved it did nothing itself.
        if commit.parents.len() < 2 || step.change == Change::Changed {
            trail.steps.push(step);
        }
        if let Some(remover) = removed_by {
            let remover = self.reader.repo.commit(remover)?;
            let removal = Step::removal(remover, &ancestor.version, ancestor.line);
            trail.steps.push(removal);
        }
        if trail.steps.len() >= MOST_STEPS {
            trail.gap = Some(Gap::TooManySteps);
            return Ok(None);
        }
        Ok(Some(go_on(parent, ancestor, cursor.is_twin)))
    }
}
