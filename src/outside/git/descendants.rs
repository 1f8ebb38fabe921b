//! What followed a commit: the merge that landed it, and the commits just after it.

use std::collections::HashMap;
use std::io::BufRead;

use bstr::ByteSlice;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::program::unreadable_output;
use super::running::RunningGit;
use super::{Oid, Repo};
use crate::base::error::Result;
use crate::base::sync::lock;

const LISTING: [&str; 3] = ["rev-list", "--date-order", "--parents"];

#[derive(Debug, Default, PartialEq)]
pub struct Descendants {
    /// The merge that first took the commit off its own branch.
    pub landing_merge: Option<Oid>,
    /// The oldest first.
    pub nearest: Vec<Oid>,
}

/// Commits from a tip backwards, each before its parents.
pub(super) struct CommitList {
    ids: Vec<Oid>,
    /// Each commit's parents end to end, as places in `ids`, and where each commit's run ends.
    parents: Vec<Option<u32>>,
    ends: Vec<usize>,
}

impl CommitList {
    /// Reads `rev-list --parents`. `boundary` is a parent that the listing stopped short of.
    fn read(listing: &mut dyn BufRead, boundary: Option<Oid>) -> Result<Self> {
        let (mut ids, mut parents, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        // The slots that wait for a commit's place. Few are open at once, however long the history.
        let mut waiting: HashMap<Oid, Vec<usize>> = HashMap::new();
        let boundary = boundary.map(|id| Ok(id.to_string().into_bytes()));
        for line in listing.split(b'\n').chain(boundary) {
            let line = line.map_err(unreadable_output)?;
            let mut fields = line.split_str(" ").map(Oid::from_output);
            let Some(id) = fields.next().transpose()? else {
                continue;
            };
            for slot in waiting.remove(&id).unwrap_or_default() {
                parents[slot] = u32::try_from(ids.len()).ok();
            }
            for parent in fields {
                waiting.entry(parent?).or_default().push(parents.len());
                parents.push(None);
            }
            ids.push(id);
            ends.push(parents.len());
        }
        Ok(Self { ids, parents, ends })
    }

    fn descendants(&self, commit: Oid, nearest: usize) -> Descendants {
        let Some(own) = self.ids.iter().position(|&id| id == commit) else {
            return Descendants::default();
        };
        // The first parent of a commit that has ours behind it, and which parent that is.
        let way_down = |holders: &FixedBitSet, at: usize| {
            let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
            let parents = self.parents[start..self.ends[at]].iter().enumerate();
            let mut listed = parents.filter_map(|(nth, parent)| Some((nth, (*parent)? as usize)));
            listed.find(|&(_, parent)| holders.contains(parent))
        };
        let mut holders = FixedBitSet::with_capacity(self.ids.len());
        holders.insert(own);
        for at in (0..own).rev() {
            holders.set(at, way_down(&holders, at).is_some());
        }
        let (mut at, mut landing_merge) = (0, None);
        while let Some((nth, parent)) = way_down(&holders, at) {
            landing_merge = (nth > 0).then(|| self.ids[at]).or(landing_merge);
            at = parent;
        }
        let later = holders.ones().rev().skip(1).take(nearest);
        Descendants {
            landing_merge,
            nearest: later.map(|at| self.ids[at]).collect(),
        }
    }
}

impl Repo {
    /// Says that [`Self::descendants`] may be asked about this tip, after some walks.
    pub fn expect_descendants_to(&self, tip: Oid) {
        *lock(&self.memory.listing_ahead) = Some((tip, None));
    }

    /// Has git sort that history on another core while a long walk goes on.
    pub(super) fn list_commits_ahead(&self) -> Result<()> {
        if let Some((tip, git @ None)) = &mut *lock(&self.memory.listing_ahead)
            && !self.memory.commit_lists.has(tip)
        {
            *git = Some(self.list_commits(*tip)?);
        }
        Ok(())
    }

    fn list_commits(&self, tip: Oid) -> Result<RunningGit> {
        RunningGit::start(self.git(LISTING)?.args([&tip.to_string(), "--"]))
    }

    /// What followed each of these commits on the way to `tip`, with at most `nearest` ids each.
    pub fn descendants(
        &self,
        commits: &[Oid],
        tip: Oid,
        nearest: usize,
    ) -> Result<Vec<Descendants>> {
        let ahead =
            lock(&self.memory.listing_ahead).take_if(|(own, git)| *own == tip && git.is_some());
        if ahead.is_some() || self.memory.is_long_lived || self.memory.commit_lists.has(&tip) {
            let list = self.memory.commit_lists.get(tip, || {
                let begun = ahead.and_then(|(_, git)| git);
                let mut git = begun.map_or_else(|| self.list_commits(tip), Ok)?;
                let list = CommitList::read(&mut git.output, None)?;
                git.finish().map(|()| list)
            })?;
            return Ok(commits
                .iter()
                .map(|&it| list.descendants(it, nearest))
                .collect());
        }
        let of = |&commit: &Oid| {
            let git =
                self.git(LISTING)?
                    .args(["--ancestry-path", &format!("{commit}..{tip}"), "--"]);
            let list = git.stream(|output| CommitList::read(output, Some(commit)))?;
            Ok(list.descendants(commit, nearest))
        };
        commits.par_iter().map(of).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn one_listing_of_the_whole_history_answers_as_a_walk_from_each_commit_does() {
        let source = Sandbox::new().repo("repo");
        let mut rng = fastrand::Rng::with_seed(1031);
        let mut ids = vec![source.write("a", "a").commit("Start")];
        for round in 0..24 {
            let mut parents = vec![
                ids[ids.len() - 1].clone(),
                ids[rng.usize(..ids.len())].clone(),
            ];
            rng.shuffle(&mut parents);
            parents.dedup();
            parents.truncate(rng.usize(1..3));
            let message = round.to_string();
            let mut args = vec!["commit-tree", "HEAD^{tree}", "-m", &message];
            args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
            ids.push(source.git(&args));
        }
        let (walking, mut listing) = (source.open(), source.open());
        listing.expect_long_life();
        let ids = Vec::from_iter(ids.iter().map(|id| walking.resolve(id).unwrap()));
        let sorted = |repo: &Repo| {
            let mut all = repo.descendants(&ids, ids[24], 99).unwrap();
            all.iter_mut().for_each(|it| it.nearest.sort());
            all
        };
        let walked = sorted(&walking);
        assert!(walked.iter().any(|it| it.landing_merge.is_some()));
        assert_eq!(walked, sorted(&listing));
    }
}
