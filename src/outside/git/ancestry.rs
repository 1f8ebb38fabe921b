//! Whole histories: the newest commits, the first one, and what only some tips hold.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use bstr::ByteSlice;

use super::{Commit, Oid, Repo};
use crate::base::error::Result;

/// Every commit that some tips reach, the newest first, as `git log` orders them.
pub struct Ancestry<'a> {
    repo: &'a Repo,
    /// Seen but not yet read, so that the last commit taken costs no further read.
    unread: Vec<Oid>,
    seen: HashSet<Oid>,
    /// By commit date, and then by order of discovery.
    queue: BinaryHeap<(i64, Reverse<usize>)>,
    waiting: HashMap<usize, Commit>,
    read: usize,
}

impl Ancestry<'_> {
    fn discover(&mut self, ids: &[Oid]) {
        self.unread
            .extend(ids.iter().filter(|&&id| self.seen.insert(id)));
    }

    /// Whether every commit has been given.
    pub fn is_spent(&self) -> bool {
        self.unread.is_empty() && self.queue.is_empty()
    }
}

impl Iterator for Ancestry<'_> {
    type Item = Result<Commit>;

    fn next(&mut self) -> Option<Self::Item> {
        for id in self.unread.drain(..) {
            let commit = match self.repo.commit(id) {
                Ok(commit) => commit,
                Err(error) => return Some(Err(error)),
            };
            self.read += 1;
            self.queue
                .push((commit.committer.date.seconds(), Reverse(self.read)));
            self.waiting.insert(self.read, commit);
        }
        let (_, Reverse(number)) = self.queue.pop()?;
        let commit = self.waiting.remove(&number)?;
        self.discover(&commit.parents);
        Some(Ok(commit))
    }
}

impl Repo {
    pub fn ancestry(&self, tips: &[Oid]) -> Ancestry<'_> {
        let mut ancestry = Ancestry {
            repo: self,
            unread: Vec::new(),
            seen: HashSet::new(),
            queue: BinaryHeap::new(),
            waiting: HashMap::new(),
            read: 0,
        };
        ancestry.discover(tips);
        ancestry
    }

    /// Where following first parents ends: at a root, a shallow clone's edge, or the last step.
    pub fn first_ancestor(&self, mut id: Oid, most_steps: usize) -> Result<Commit> {
        let first_parent =
            |raw: &[u8]| Oid::from_hex(raw.lines().nth(1)?.strip_prefix(b"parent ")?);
        // Replace refs can make a loop.
        let mut seen = HashSet::new();
        while seen.len() < most_steps && !self.shape.shallow.contains(&id) && seen.insert(id) {
            match self.with_object(id, first_parent)? {
                Some(parent) => id = parent,
                None => break,
            }
        }
        self.commit(id)
    }

    /// The commits that `tips` reach and `others` do not.
    pub fn only_in(&self, tips: &[Oid], others: &[Oid]) -> Result<HashSet<Oid>> {
        let known: HashSet<_> = others.iter().collect();
        let tips: Vec<_> = tips.iter().filter(|tip| !known.contains(tip)).collect();
        if tips.is_empty() {
            return Ok(HashSet::new());
        }
        let quick = self.with_git2(|repository| {
            let mut walk = repository.revwalk()?;
            tips.iter().try_for_each(|tip| walk.push(tip.to_git2()?))?;
            known
                .iter()
                .try_for_each(|other| walk.hide(other.to_git2()?))?;
            walk.map(|id| id.map(Oid::from)).collect()
        });
        if let Some(commits) = quick {
            return Ok(commits);
        }
        let listing = self
            .git(["rev-list", "--stdin"])?
            .input(revisions(tips, known))
            .run()?;
        listing.lines().map(Oid::from_output).collect()
    }
}

/// What `--stdin` takes for "these, but not those".
pub(super) fn revisions<'a>(
    these: impl IntoIterator<Item = &'a Oid>,
    those: impl IntoIterator<Item = &'a Oid>,
) -> String {
    let these = these.into_iter().map(|id| format!("{id}\n"));
    these
        .chain(those.into_iter().map(|id| format!("^{id}\n")))
        .collect()
}
