//! Delta debugging: from all of a commit's hunks to a set from which none can be taken.
//!
//! Files come first, then their hunks. At each level it halves to find the shortest prefix that
//! still fails, whose last member is therefore needed, and goes on until the needed members fail
//! by themselves. That costs log n checks for each of them, where classic ddmin takes up to twice
//! that. It is a pure function of the results, so a resumed run retraces its steps.

use std::collections::BTreeMap;

use crate::jobs::time_of_death::trial::{Behaviour, Calibration, CalibrationRuns, Proof};

/// Indices of hunks, ascending.
pub type Set = Vec<usize>;

/// After this many results were overturned, the check is too erratic to go on with.
const MOST_ROUNDS: usize = 8;
/// Beyond this many hunks that only help the build, trying them in pairs costs too much.
const MOST_PAIRED: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub sign: Behaviour,
    /// No build output was left from another run.
    pub clean: bool,
}

#[derive(Debug)]
pub enum ReductionEnd<E> {
    Minimal,
    Unsettled,
    /// Not even all the hunks together gave the failure again.
    NotReproduced,
    Stopped(E),
}

#[derive(Debug)]
pub struct Reduction<E> {
    /// The smallest set that was seen to fail.
    pub hunks: Set,
    /// Its own runs; none if it is the whole commit.
    pub tally: CalibrationRuns,
    pub flaky: bool,
    pub ending: ReductionEnd<E>,
}

/// `files` holds each file's hunks. `run` tests a set, in a clean tree if asked to. Unless
/// `always_clean`, only the runs that confirm a result ask for that.
pub fn reduce<E>(
    files: &[Set],
    calibration: Calibration,
    always_clean: bool,
    run: impl FnMut(&[usize], bool) -> Result<Run, E>,
) -> Reduction<E> {
    let mut reducer = Reducer {
        whole: union(files),
        runs: BTreeMap::new(),
        always_clean: always_clean || calibration.flaky,
        calibration,
        run,
    };
    let settled = (0..MOST_ROUNDS).find_map(|_| match reducer.round(files) {
        Ok(hunks) => Some((hunks, ReductionEnd::Minimal)),
        Err(Halt::Stopped(why)) => Some((reducer.smallest_so_far(), ReductionEnd::Stopped(why))),
        Err(Halt::Overturned) => None,
    });
    let (hunks, ending) =
        settled.unwrap_or_else(|| (reducer.smallest_so_far(), ReductionEnd::Unsettled));
    Reduction {
        tally: reducer.tally(&hunks),
        flaky: reducer.calibration.flaky,
        hunks,
        ending,
    }
}

enum Halt<E> {
    Stopped(E),
    /// Something that this round relied on was wrong. The next one reuses the runs.
    Overturned,
}

struct Reducer<F> {
    whole: Set,
    runs: BTreeMap<Set, Vec<Run>>,
    calibration: Calibration,
    always_clean: bool,
    run: F,
}

impl<E, F: FnMut(&[usize], bool) -> Result<Run, E>> Reducer<F> {
    fn round(&mut self, files: &[Set]) -> Result<Set, Halt<E>> {
        let of_needed_files = self.needed_among(files.to_vec())?;
        let singles = of_needed_files.into_iter().map(|hunk| vec![hunk]);
        let mut hunks = self.needed_among(singles.collect())?;
        while let Some(fewer) = self.take_any_away(&hunks)? {
            hunks = fewer;
        }
        self.confirm(&hunks)?;
        Ok(hunks)
    }

    /// The members that fail by themselves, given that all of `pool` does.
    fn needed_among(&mut self, mut pool: Vec<Set>) -> Result<Set, Halt<E>> {
        // `guilty` are those without which it passed. The others may only have mended the build.
        let (mut needed, mut guilty) = (Vec::new(), Vec::new());
        let mut without_pool = Behaviour::LikeParent;
        let mut are_adjacent = false;
        loop {
            let (length, one_shorter) =
                self.shortest_prefix(&needed, &pool, without_pool, are_adjacent)?;
            are_adjacent = length == pool.len() && !needed.is_empty();
            pool.truncate(length);
            needed.extend(pool.pop());
            if one_shorter == Behaviour::LikeParent {
                guilty.extend(needed.last().cloned());
                if guilty != needed
                    && self.sign(&union(&guilty), Proof::Quick)? == Behaviour::LikeCulprit
                {
                    return Ok(union(&guilty));
                }
            }
            without_pool = self.sign(&union(&needed), Proof::Quick)?;
            if without_pool == Behaviour::LikeCulprit || pool.is_empty() {
                return Ok(union(&needed));
            }
            if needed.len() == 2 {
                // After one chance failure, every member would seem to be needed.
                self.confirm(&union(needed.iter().chain(&pool)))?;
            }
        }
    }

    /// How much of `pool` it takes to fail beside `needed`, and what one member less does.
    fn shortest_prefix(
        &mut self,
        needed: &[Set],
        pool: &[Set],
        mut at_low: Behaviour,
        mut try_last_first: bool,
    ) -> Result<(usize, Behaviour), Halt<E>> {
        let (mut low, mut high) = (0, pool.len());
        while high - low > 1 {
            let cut = if std::mem::take(&mut try_last_first) {
                high - 1
            } else {
                low + halfway(&pool[low..high])
            };
            match self.sign(&union(needed.iter().chain(&pool[..cut])), Proof::Quick)? {
                Behaviour::LikeCulprit => high = cut,
                other => (low, at_low) = (cut, other),
            }
        }
        Ok((high, at_low))
    }

    /// A smaller set that still fails, if taking away one hunk, or some that only build
    /// together, gives one.
    fn take_any_away(&mut self, hunks: &[usize]) -> Result<Option<Set>, Halt<E>> {
        let without = |gone: &[usize]| -> Set {
            hunks
                .iter()
                .copied()
                .filter(|hunk| !gone.contains(hunk))
                .collect()
        };
        let mut entangled = Vec::new();
        for &hunk in hunks {
            let rest = without(&[hunk]);
            match self.sign(&rest, Proof::Sure)? {
                Behaviour::LikeCulprit => return Ok(Some(rest)),
                Behaviour::Unknown => entangled.push(hunk),
                Behaviour::LikeParent => {}
            }
        }
        let mut smaller = Vec::new();
        if entangled.len() > 1 {
            smaller.push(without(&entangled));
        }
        if entangled.len() <= MOST_PAIRED {
            for (at, &one) in entangled.iter().enumerate() {
                smaller.extend(entangled[..at].iter().map(|&other| without(&[one, other])));
            }
        }
        for rest in smaller {
            if self.sign(&rest, Proof::Quick)? == Behaviour::LikeCulprit {
                return Ok(Some(rest));
            }
        }
        Ok(None)
    }

    fn confirm(&mut self, hunks: &[usize]) -> Result<(), Halt<E>> {
        match self.sign(hunks, Proof::Sure)? {
            Behaviour::LikeCulprit => Ok(()),
            Behaviour::LikeParent | Behaviour::Unknown => Err(Halt::Overturned),
        }
    }

    fn sign(&mut self, hunks: &[usize], proof: Proof) -> Result<Behaviour, Halt<E>> {
        // The search has confirmed both of these.
        if hunks.is_empty() {
            return Ok(Behaviour::LikeParent);
        } else if hunks == self.whole {
            return Ok(Behaviour::LikeCulprit);
        }
        let clean = self.always_clean || proof == Proof::Sure;
        loop {
            let has_clean_run = self.runs_of(hunks).any(|run| run.clean);
            match self.calibration.verdict(self.tally(hunks), proof) {
                Some(sign) if has_clean_run || !clean => return Ok(sign),
                _ => {}
            }
            let mut run = (self.run)(hunks, clean).map_err(Halt::Stopped)?;
            run.clean |= clean;
            self.runs.entry(hunks.to_vec()).or_default().push(run);
            self.notice_disagreement(hunks, run)?;
        }
    }

    /// Blames stale build output if it can, and otherwise the check.
    fn notice_disagreement(&mut self, hunks: &[usize], last: Run) -> Result<(), Halt<E>> {
        let is_stale = |run: &Run| !run.clean && run.sign != last.sign;
        let turned_flaky = !self.calibration.flaky && self.tally(hunks).is_mixed();
        if last.clean && self.runs_of(hunks).any(is_stale) {
            self.always_clean = true;
        } else if turned_flaky {
            (self.always_clean, self.calibration.flaky) = (true, true);
        } else {
            return Ok(());
        }
        Err(Halt::Overturned)
    }

    /// The runs that still count.
    fn runs_of(&self, hunks: &[usize]) -> impl Iterator<Item = &Run> {
        let runs = self.runs.get(hunks).into_iter().flatten();
        runs.filter(|run| run.clean || !self.always_clean)
    }

    fn tally(&self, hunks: &[usize]) -> CalibrationRuns {
        self.runs_of(hunks).map(|run| run.sign).collect()
    }

    fn smallest_so_far(&self) -> Set {
        let fails = |hunks: &&Set| {
            self.calibration.verdict(self.tally(hunks), Proof::Quick)
                == Some(Behaviour::LikeCulprit)
        };
        let smallest = self
            .runs
            .keys()
            .filter(fails)
            .min_by_key(|hunks| hunks.len());
        smallest.unwrap_or(&self.whole).clone()
    }
}

fn union<'a>(members: impl IntoIterator<Item = &'a Set>) -> Set {
    let mut hunks: Set = members.into_iter().flatten().copied().collect();
    hunks.sort_unstable();
    hunks
}

/// The cut between two or more members that best halves their hunks, so that a large file is
/// reached in few checks and leaves more for its own hunks.
fn halfway(members: &[Set]) -> usize {
    let total: usize = members.iter().map(Vec::len).sum();
    let mut before = 0;
    let cuts = (1..members.len()).map(|cut| {
        before += members[cut - 1].len();
        ((2 * before).abs_diff(total), cut)
    });
    cuts.min().map_or(1, |(_, cut)| cut)
}

#[cfg(test)]
#[path = "reduce_tests.rs"]
mod tests;
