//! Accounts for every ref, in any namespace, and for every work tree's HEAD.

use std::collections::{HashMap, HashSet};

use super::backups::{Backup, Backups};
use super::{Audit, Exposure};
use crate::base::error::Result;
use crate::base::text::{count, listed};
use crate::jobs::seance::branches::USUAL_NAMES;
use crate::jobs::seance::report::{OnlyHere, OnlyHereKind};
use crate::jobs::seance::survey::Survey;
use crate::outside::git::{Oid, Repo, Signature};

/// What `git maintenance` fetched ahead, and git-annex's note of the index that it last saw.
const BOOKKEEPING: [&str; 2] = ["refs/prefetch/", "refs/annex/last-index"];
/// Past this many, unpushed branches are listed without a search for their squashed twins.
const MOST_COMPARED: usize = 100;

/// A ref or a detached HEAD that no remote is yet known to hold.
struct Holder {
    /// In full, or empty for a detached HEAD.
    name: String,
    target: Oid,
    is_packed: bool,
    /// None if it names a file or a tree.
    commit: Option<Oid>,
    /// Only an annotated tag has one.
    tagger: Option<Signature>,
}

/// What the remotes are known to have.
#[derive(Default)]
struct Held {
    /// Their branches by short name. `HEAD` is the default one.
    branches: Vec<(String, Oid)>,
    /// Whatever else their refs name, tag objects included. We may lack some.
    others: HashSet<Oid>,
    /// Whether `others` is all of it, and not only what git left traces of.
    is_complete: bool,
    /// Whether every packed ref came with the clone.
    has_packed: bool,
}

impl Audit<'_> {
    pub(super) fn refs(
        &self,
        own: &Repo,
        survey: &Survey,
        backups: &Backups<'_>,
        exposure: &mut Exposure,
    ) -> Result<()> {
        let (mut held, mut holders) = sort_refs(own, survey, &backups.sound)?;
        let mut pushed: Vec<_> = held.branches.iter().map(|&(_, id)| id).collect();
        let tips: HashSet<_> = pushed.iter().copied().collect();
        holders.retain(|holder| !tips.contains(&holder.target));
        if holders.is_empty() {
            return Ok(());
        }
        Self::learn_the_rest(own, &backups.sound, &mut held)?;
        let is_untracked = |it: &Backup<'_>| it.remote.tracked_under.is_empty();
        if !held.is_complete && own.work_tree().is_none() && backups.sound.iter().all(is_untracked)
        {
            let doubt =
                "it keeps no remote-tracking refs, so only --fetch can tell what was pushed";
            exposure.doubts.push(doubt.to_owned());
            return Ok(());
        }
        let more = drop_those_that_came(own, survey, &held, &mut holders)?;

        let repo = backups.asker.as_ref().map_or(own, |asker| &asker.repo);
        let only_in = |holders: &[Holder], pushed: &[Oid]| {
            let tips: Vec<_> = holders.iter().filter_map(|it| it.commit).collect();
            let quick = survey.past.only_in(&tips, pushed);
            quick.map_or_else(|| repo.only_in(&tips, pushed), Ok)
        };
        let mut unpushed = only_in(&holders, &pushed)?;
        if !unpushed.is_empty() {
            let known = pushed.len();
            let ids = held.others.iter().copied().chain(more);
            for id in ids.filter(|id| !tips.contains(id) && own.has_object(*id)) {
                pushed.extend(own.tagged_commit(id)?.map(|commit| commit.id));
            }
            pushed.extend(harmless(repo, &held, &holders, &unpushed)?);
            if pushed.len() > known {
                unpushed = only_in(&holders, &pushed)?;
            }
        }

        let is_unpushed = |it: &Holder| it.commit.is_some_and(|id| unpushed.contains(&id));
        let (notes, holders): (Vec<_>, Vec<_>) =
            (holders.into_iter()).partition(|it| it.name.starts_with("refs/notes/"));
        let (with_commits, rest): (Vec<_>, Vec<_>) = holders.into_iter().partition(is_unpushed);
        let notes: Vec<_> = notes.into_iter().filter(is_unpushed).collect();
        if !with_commits.is_empty() {
            let total = match notes.is_empty() {
                true => unpushed.len(),
                false => only_in(&with_commits, &pushed)?.len(),
            };
            let (text, names) = (count(total, "unpushed commit"), labels(&with_commits));
            (exposure.only_here).push(OnlyHere::new(OnlyHereKind::Commits, text, total, names));
        }
        exposure.add(OnlyHereKind::Notes, "unpushed notes ref", labels(&notes));
        // A plain name for a pushed commit holds nothing, but an annotated tag has its own words.
        let has_content = |it: &Holder| it.tagger.is_some() || it.commit.is_none();
        let rest = labels(&rest.into_iter().filter(has_content).collect::<Vec<_>>());
        if held.is_complete {
            exposure.add(OnlyHereKind::Refs, "unpushed ref", rest);
        } else if !rest.is_empty() {
            let names = listed(rest.iter().map(String::as_str));
            let doubt = format!("git does not record whether it pushed {names}; --fetch asks");
            exposure.doubts.push(doubt);
        }
        if self.scope.is_thorough && !unpushed.is_empty() {
            let tips = with_commits.iter().chain(&notes).map(|it| it.target);
            exposure.only_here_bytes += repo.disk_usage(&tips.collect::<Vec<_>>(), &pushed)?;
        }
        Ok(())
    }

    /// git tracks only a remote's branches. Its other refs come from its answer, from its own git
    /// folder if that is on this machine, or else from the traces of the clone and the last fetch.
    fn learn_the_rest(repo: &Repo, backups: &[Backup<'_>], held: &mut Held) -> Result<()> {
        held.is_complete = true;
        for backup in backups {
            let read = || {
                let refs = backup.opened.as_ref()?.refs().ok()?.all.into_iter();
                Some(refs.map(|it| (it.name, it.target)).collect())
            };
            if let Some(refs) = backup.answer.clone().or_else(read) {
                // Its own tracking refs may be mere echoes of ours.
                let own = refs.iter().filter(|it| !it.0.starts_with("refs/remotes/"));
                held.others.extend(own.map(|&(_, id)| id));
                continue;
            }
            held.is_complete = false;
            held.others.extend(repo.last_fetched(backup.remote)?);
            held.has_packed |= repo.is_packed_as_cloned(backup.remote)?;
        }
        if held.has_packed && held.branches.is_empty() {
            // A clone of one tag has no tracking ref.
            held.others.extend(repo.cloning()?.map(|clone| clone.head));
        }
        Ok(())
    }
}

/// Parts the remotes' branches from everything that has to be accounted for.
fn sort_refs(repo: &Repo, survey: &Survey, backups: &[Backup<'_>]) -> Result<(Held, Vec<Holder>)> {
    let (mut held, mut holders) = (Held::default(), Vec::new());
    let mut prefixes = Vec::new();
    for Backup {
        remote,
        answer,
        opened,
        ..
    } in backups
    {
        let Some(answer) = answer else {
            // In a mirror, that folder holds the remote's own tracking refs.
            let usual = (repo.work_tree()).map(|_| format!("refs/remotes/{}/", remote.name));
            let own = usual
                .into_iter()
                .chain(remote.tracked_under.iter().cloned());
            prefixes.extend(own.map(|prefix| (prefix, opened)));
            continue;
        };
        let branches = answer.iter().filter_map(|(name, id)| {
            let short = name.strip_prefix("refs/heads/");
            Some((short?.to_owned(), *id))
        });
        let branches: Vec<_> = branches.collect();
        let is_default =
            |it: &&(String, Oid)| it.0 == "HEAD" && branches.iter().any(|b| b.1 == it.1);
        held.branches
            .extend(answer.iter().find(is_default).cloned());
        held.branches.extend(branches);
    }
    let holder = |name: &str, target, is_packed| Holder {
        name: name.to_owned(),
        target,
        is_packed,
        commit: Some(target),
        tagger: None,
    };
    for one in &survey.past.refs.all {
        let name = one.name.as_str();
        let tracked = prefixes.iter().find_map(|(prefix, opened)| {
            // A remote on this machine may have been made anew since it was last fetched.
            let is_there = || opened.as_ref().is_none_or(|it| it.has_object(one.id));
            name.strip_prefix(prefix.as_str()).filter(|_| is_there())
        });
        if let Some(short) = tracked {
            held.branches.push((short.to_owned(), one.id));
        } else if one.follows.is_none()
            && name != "refs/stash"
            && !BOOKKEEPING.iter().any(|it| name.starts_with(it))
            && !survey.past.broken.contains(&one.name)
        {
            holders.push(holder(name, one.target, one.is_packed));
        }
    }
    let mut in_hand = Repo::commits_in_hand(repo.common_dir())?;
    for git_dir in repo.linked_git_dirs()? {
        let private = Repo::private_refs(&git_dir)?.into_iter();
        holders.extend(private.map(|(name, id)| holder(&name, id, false)));
        in_hand.extend(Repo::commits_in_hand(&git_dir)?);
    }
    let mut named: HashSet<_> = holders.iter().map(|it| it.target).collect();
    let detached = survey.heads.iter().map(|&id| (String::new(), id));
    let unnamed = detached.chain(in_hand).filter(|(_, id)| named.insert(*id));
    holders.extend(unnamed.map(|(name, id)| holder(&name, id, false)));
    holders.sort_by_key(|it| {
        (
            !it.name.starts_with("refs/heads/"),
            it.name.clone(),
            it.target,
        )
    });
    holders.dedup_by(|a, b| a.name == b.name && a.target == b.target);
    Ok((held, holders))
}

/// Drops the refs that came from a remote, and gives what they name. Reads what the rest name.
fn drop_those_that_came(
    repo: &Repo,
    survey: &Survey,
    held: &Held,
    holders: &mut Vec<Holder>,
) -> Result<Vec<Oid>> {
    let user = &survey.user;
    let is_stranger = |person: &Signature| user.is_known() && !user.is(person);
    let cloned = match held.is_complete {
        true => None,
        false => repo.cloning()?.map(|clone| clone.date.seconds()),
    };
    let tags = survey.past.tags.iter();
    let tags: HashMap<_, _> = tags.map(|tag| (tag.name.as_str(), tag)).collect();
    let mut came = Vec::new();
    for mut holder in std::mem::take(holders) {
        let tag = holder.name.strip_prefix("refs/tags/");
        let mut has_come = held.others.contains(&holder.target)
            || held.has_packed && holder.is_packed && tag.is_some();
        if !has_come && !holder.name.is_empty() && !holder.name.starts_with("refs/heads/") {
            holder.tagger = repo.tagger(holder.target)?;
            let tagged = tag.and_then(|name| tags.get(name));
            holder.commit = match tagged {
                Some(tag) => Some(tag.commit),
                None => repo.tagged_commit(holder.target)?.map(|commit| commit.id),
            };
            // With no word from the remotes, only its makers and its age tell where a tag is from.
            if !held.is_complete && !held.branches.is_empty() {
                let tagger = holder.tagger.as_ref();
                let is_older = (tagger.zip(cloned)).is_some_and(|(it, at)| it.date.seconds() < at);
                let is_foreign = tagger.is_none_or(is_stranger)
                    && tagged
                        .is_some_and(|it| is_stranger(&it.author) && is_stranger(&it.committer));
                has_come = (holder.is_packed || repo.is_reftable()) && (is_older || is_foreign);
                // A fetch brings other people's tags, but only on the commits of its branches.
                holder.tagger.take_if(|it| is_stranger(it));
            }
        }
        match has_come {
            true => came.push(holder.target),
            false => holders.push(holder),
        }
    }
    Ok(came)
}

/// The unpushed tips whose loss would lose nothing: their whole change is upstream under other
/// commits, or they are the blank commits that a tool such as jj keeps.
fn harmless(
    repo: &Repo,
    held: &Held,
    holders: &[Holder],
    unpushed: &HashSet<Oid>,
) -> Result<Vec<Oid>> {
    let named = |name: &str| -> Vec<Oid> {
        let branches = held.branches.iter().filter(|it| it.0 == name);
        branches.map(|&(_, id)| id).collect()
    };
    let mut defaults: Vec<_> = (["HEAD"].into_iter().chain(USUAL_NAMES).flat_map(named)).collect();
    defaults.sort();
    defaults.dedup();
    let (mut harmless, mut tips) = (Vec::new(), Vec::new());
    let is_kept_as_it_is =
        |name: &str| name.starts_with("refs/tags/") || name.starts_with("refs/notes/");
    let candidates = holders.iter().filter(|it| !is_kept_as_it_is(&it.name));
    for holder in candidates.filter(|it| unpushed.contains(&it.target)) {
        let commit = repo.commit(holder.target)?;
        let is_blank = commit.message.trim().is_empty()
            && match &commit.parents[..] {
                [] => repo.files_at(commit.id)?.is_empty(),
                [parent] => !unpushed.contains(parent) && repo.commit(*parent)?.tree == commit.tree,
                _ => false,
            };
        if is_blank {
            harmless.push(commit.id);
        } else if tips.len() < MOST_COMPARED {
            tips.push(commit.id);
            let twins = holder.name.strip_prefix("refs/heads/").map(named);
            let twins = twins.filter(|twins| twins.iter().any(|id| !defaults.contains(id)));
            harmless.extend(landed(repo, &[commit.id], &twins.unwrap_or_default())?);
        }
    }
    harmless.extend(landed(repo, &tips, &defaults)?);
    Ok(harmless)
}

/// Those tips whose whole change the targets hold. One that cannot be compared has not landed.
fn landed(repo: &Repo, tips: &[Oid], targets: &[Oid]) -> Result<Vec<Oid>> {
    let mut behind = Vec::new();
    for &tip in tips.iter().filter(|_| !targets.is_empty()) {
        // Nothing can have landed where nothing has happened, which spares most branches the search.
        if !repo.only_in(targets, &[tip])?.is_empty() {
            behind.push(tip);
        }
    }
    if behind.is_empty() {
        return Ok(behind);
    }
    let search = || -> Result<Vec<Oid>> {
        let outside = repo.only_in(&behind, targets)?;
        let sides = behind.iter().map(|&tip| repo.side_branch(tip, &outside));
        let sides: Vec<_> = sides.collect::<Result<_>>()?;
        let landings = repo.landings(targets, &sides)?;
        let has_landed = |side| repo.has_landed(side, &landings).unwrap_or(false);
        let pairs = behind.iter().zip(&sides);
        Ok(pairs
            .filter_map(|(&tip, side)| has_landed(side).then_some(tip))
            .collect())
    };
    Ok(search().unwrap_or_default())
}

fn labels(holders: &[Holder]) -> Vec<String> {
    let label = |Holder { name, target, .. }: &Holder| match name.strip_prefix("refs/tags/") {
        Some(tag) => format!("tag {tag}"),
        None if name.is_empty() => format!("a detached HEAD at {}", target.short()),
        None => name.strip_prefix("refs/heads/").unwrap_or(name).to_owned(),
    };
    holders.iter().map(label).collect()
}
