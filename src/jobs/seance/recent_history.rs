//! As much of a repository's history as a tombstone needs, at the same cost whatever its size.

use std::collections::{HashMap, HashSet};

use super::phrases::DAY;
use crate::base::date::Date;
use crate::base::error::Result;
use crate::outside::git::{Commit, Oid, Refs, Repo, Signature};

/// How many of the newest commits are read.
const WINDOW: usize = 500;
/// How far first parents are followed in search of the first commit before a short cut is taken.
const LONG_HISTORY: usize = 3000;

pub struct RecentHistory {
    pub head: Option<Oid>,
    pub refs: Refs,
    /// HEAD and the local branches. A fetch is no sign of life, so remotes are left out.
    pub tips: Vec<Oid>,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// Whether `commits` is all that `tips` reach.
    pub is_whole: bool,
    pub first: Option<Commit>,
    pub tags: Vec<Tag>,
    /// Refs that name nothing readable.
    pub broken: Vec<String>,
    now: i64,
}

pub struct Tag {
    pub name: String,
    pub commit: Oid,
    pub author: Signature,
    pub committer: Signature,
}

/// The tags of commits, and the names of all refs that are broken.
fn read_tags(repo: &Repo, refs: &Refs, in_hand: &[Commit]) -> (Vec<Tag>, Vec<String>) {
    let in_hand: HashMap<_, _> = in_hand.iter().map(|it| (it.id, it)).collect();
    let (mut tags, mut broken) = (Vec::new(), refs.broken.clone());
    for (name, tag) in refs.under("refs/tags/") {
        let known = in_hand.get(&tag.id).map(|&it| Ok(Some(it.clone())));
        match known.unwrap_or_else(|| repo.tagged_commit(tag.id)) {
            Ok(commit) => tags.extend(commit.map(|commit| Tag {
                name: name.to_owned(),
                commit: commit.id,
                author: commit.author,
                committer: commit.committer,
            })),
            Err(_) => broken.push(tag.name.clone()),
        }
    }
    (tags, broken)
}

impl RecentHistory {
    /// `other_heads` are those of linked worktrees.
    pub fn read(repo: &Repo, other_heads: &[Oid], now: i64) -> Result<Self> {
        let (head, refs) = (repo.head()?, repo.refs()?);
        let branches = refs.under("refs/heads/").map(|(_, branch)| branch.id);
        let mut tips: Vec<_> = head
            .into_iter()
            .chain(branches)
            .chain(other_heads.iter().copied())
            .collect();
        if tips.is_empty() {
            tips.extend(refs.under("refs/remotes/").map(|(_, branch)| branch.id));
            tips.extend(read_tags(repo, &refs, &[]).0.iter().map(|tag| tag.commit));
        }

        let mut ancestry = repo.ancestry(&tips);
        let commits: Vec<_> = ancestry.by_ref().take(WINDOW).collect::<Result<_>>()?;
        let (tags, broken) = read_tags(repo, &refs, &commits);
        let is_whole = ancestry.is_spent();
        let mut past = Self {
            head,
            refs,
            tips,
            commits,
            is_whole,
            first: None,
            tags,
            broken,
            now,
        };
        past.first = past.find_first(repo)?;
        Ok(past)
    }

    fn find_first(&self, repo: &Repo) -> Result<Option<Commit>> {
        let age = |person: &Signature| (!self.is_plausible(person.date), person.date);
        let Some(&tip) = self.tips.first() else {
            return Ok(None);
        };
        if self.is_whole {
            let roots = self
                .commits
                .iter()
                .rev()
                .filter(|commit| commit.parents.is_empty());
            return Ok(roots.min_by_key(|root| age(&root.author)).cloned());
        }
        // Children come before their parents, as far as their clocks were right.
        let (mut known, mut steps) = (tip, 0);
        for commit in &self.commits {
            if let Some(&parent) = commit.parents.first().filter(|_| commit.id == known) {
                (known, steps) = (parent, steps + 1);
            }
        }
        let reached = repo.first_ancestor(known, LONG_HISTORY - steps)?;
        // The oldest tag is nearly always on the same history, and close to its start.
        let tags = self.tags.iter().map(|tag| (age(&tag.author), tag.commit));
        let short_cut = tags
            .min()
            .filter(|(tagged, _)| !reached.parents.is_empty() && *tagged < age(&reached.author));
        repo.first_ancestor(short_cut.map_or(reached.id, |(_, id)| id), usize::MAX)
            .map(Some)
    }

    /// For when the oldest tag turns out to be on a history that no branch holds.
    pub fn find_first_the_long_way(&mut self, repo: &Repo) -> Result<()> {
        let tip = self.tips.first();
        self.first = tip
            .map(|&tip| repo.first_ancestor(tip, usize::MAX))
            .transpose()?;
        Ok(())
    }

    /// A wrong clock dates things in 1970, or in the future, where they would never die.
    pub fn is_plausible(&self, date: Date) -> bool {
        (365 * DAY..=self.now + DAY).contains(&date.seconds())
    }

    pub fn born(&self) -> Option<Date> {
        let first = self.first.as_ref()?;
        let later = self.commits.iter().rev().map(|commit| commit.author.date);
        let mut dates = [first.author.date, first.committer.date]
            .into_iter()
            .chain(later);
        dates
            .find(|&date| self.is_plausible(date))
            .or(Some(first.author.date))
    }

    /// A rebase or an amendment is life too, so the committer's date counts.
    pub fn last_commit_date(&self) -> Option<Date> {
        let dates = self
            .commits
            .iter()
            .flat_map(|commit| [commit.author.date, commit.committer.date]);
        let newest = dates.filter(|&date| self.is_plausible(date)).max();
        newest.or(Some(self.commits.first()?.committer.date))
    }

    /// As [`Repo::only_in`], where the commits in hand are enough to tell.
    pub fn only_in(&self, tips: &[Oid], others: &[Oid]) -> Option<HashSet<Oid>> {
        let commits = self.commits.iter().filter(|_| self.is_whole);
        let parents: HashMap<_, _> = commits.map(|commit| (commit.id, &commit.parents)).collect();
        let reach = |from: &[Oid]| {
            let (mut reached, mut pending) = (HashSet::new(), from.to_vec());
            while let Some(id) = pending.pop() {
                if reached.insert(id) {
                    pending.extend(parents.get(&id)?.iter());
                }
            }
            Some(reached)
        };
        Some(&reach(tips)? - &reach(others)?)
    }

    /// Who wrote most of the newest commits, robots aside.
    pub fn main_author(&self) -> Option<&Signature> {
        let mut shares = HashMap::new();
        for author in self.commits.iter().map(|commit| &commit.author) {
            shares.entry(&author.name).or_insert((0, author)).0 += 1;
        }
        let rank = |&(share, author): &(usize, &Signature)| {
            (
                !author.name.ends_with("[bot]"),
                share,
                author.date,
                author.name.clone(),
            )
        };
        shares
            .into_values()
            .max_by_key(rank)
            .map(|(_, author)| author)
    }
}
