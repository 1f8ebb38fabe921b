//! Accounts for every ref, in any namespace, and for every work tree's HEAD.

use std::collections::{HashMap, HashSet};

use super::backups::{Backup, Backups};
use super::{Audit, Exposure};
use crate::base::context::Cancel;
use crate::base::error::Result;
use crate::base::text::{count, listed};
use crate::jobs::seance::branches::USUAL_NAMES;
use crate::jobs::seance::report::{OnlyHere, OnlyHereKind};
use crate::jobs::seance::survey::Survey;
use crate::outside::git::{Oid, Repo, Signature};

/// What `git maintenance` fetched ahead, and git-annex's note of the index that it last saw.
const BOOKKEEPING: [&str; 2] = ["refs/prefetch/", "refs/annex/last-index"];
/// Past this many, unpushed branches are compared only with the default branch, and not also with
/// a remote's branch of their own name.
const MOST_COMPARED: usize = 100;

/// A ref or a detached HEAD that no remote is yet known to hold.
struct LocalRef {
    /// In full, or empty for a detached HEAD.
    name: String,
    target: Oid,
    is_packed: bool,
    /// None if it names a file or a tree.
    commit: Option<Oid>,
    /// Only an annotated tag has one.
    tagger: Option<Signature>,
}

impl LocalRef {
    /// Its very commits matter, and not only what they change.
    fn is_kept_as_it_is(&self) -> bool {
        self.name.starts_with("refs/tags/") || self.name.starts_with("refs/notes/")
    }
}

/// What the remotes are known to have.
#[derive(Default)]
struct RemoteHoldings {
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
        let (mut held, mut locals) = sort_refs(own, survey, &backups.sound)?;
        let mut pushed: Vec<_> = held.branches.iter().map(|&(_, id)| id).collect();
        let tips: HashSet<_> = pushed.iter().copied().collect();
        locals.retain(|local| !tips.contains(&local.target));
        if locals.is_empty() {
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
        let more = drop_those_that_came(own, survey, &held, &mut locals)?;

        let repo = backups.probe.as_ref().map_or(own, |probe| &probe.repo);
        let only_in = |locals: &[LocalRef], pushed: &[Oid]| {
            let tips: Vec<_> = locals.iter().filter_map(|it| it.commit).collect();
            let quick = survey.past.only_in(&tips, pushed);
            quick.map_or_else(|| repo.only_in(&tips, pushed), Ok)
        };
        let mut unpushed = only_in(&locals, &pushed)?;
        if !unpushed.is_empty() {
            let known = pushed.len();
            let ids = held.others.iter().copied().chain(more);
            for id in ids.filter(|id| !tips.contains(id) && own.has_object(*id)) {
                pushed.extend(own.tagged_commit(id)?.map(|commit| commit.id));
            }
            // They do not vouch for their ancestors: another ref may keep what they later undid.
            let harmless = harmless(
                repo,
                survey,
                &held,
                &locals,
                &unpushed,
                &self.context.cancel,
            )?;
            locals.retain(|it| it.is_kept_as_it_is() || !harmless.contains(&it.target));
            if pushed.len() > known || !harmless.is_empty() {
                unpushed = only_in(&locals, &pushed)?;
            }
        }

        let is_unpushed = |it: &LocalRef| it.commit.is_some_and(|id| unpushed.contains(&id));
        let (notes, locals): (Vec<_>, Vec<_>) =
            (locals.into_iter()).partition(|it| it.name.starts_with("refs/notes/"));
        let (with_commits, rest): (Vec<_>, Vec<_>) = locals.into_iter().partition(is_unpushed);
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
        let has_content = |it: &LocalRef| it.tagger.is_some() || it.commit.is_none();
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
    fn learn_the_rest(
        repo: &Repo,
        backups: &[Backup<'_>],
        held: &mut RemoteHoldings,
    ) -> Result<()> {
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
fn sort_refs(
    repo: &Repo,
    survey: &Survey,
    backups: &[Backup<'_>],
) -> Result<(RemoteHoldings, Vec<LocalRef>)> {
    let (mut held, mut locals) = (RemoteHoldings::default(), Vec::new());
    let mut prefixes = Vec::new();
    for backup in backups {
        let Some(answer) = &backup.answer else {
            // In a mirror, that folder holds the remote's own tracking refs.
            let usual = (repo.work_tree()).map(|_| format!("refs/remotes/{}/", backup.remote.name));
            let own = backup.remote.tracked_under.iter().cloned();
            let own: Vec<_> = usual.into_iter().chain(own).collect();
            let tracked = own.iter().flat_map(|it| survey.past.refs.under(it));
            let dropped = dropped_by(backup, tracked.map(|(_, it)| it.id))?;
            prefixes.push((own, dropped));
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
    let local = |name: &str, target, is_packed| LocalRef {
        name: name.to_owned(),
        target,
        is_packed,
        commit: Some(target),
        tagger: None,
    };
    for one in &survey.past.refs.all {
        let name = one.name.as_str();
        let still_held = prefixes.iter().filter(|it| !it.1.contains(&one.id));
        let mut prefixes = still_held.flat_map(|it| &it.0);
        let tracked = prefixes.find_map(|prefix| name.strip_prefix(prefix.as_str()));
        if let Some(short) = tracked {
            held.branches.push((short.to_owned(), one.id));
        } else if one.follows.is_none()
            && name != "refs/stash"
            && !BOOKKEEPING.iter().any(|it| name.starts_with(it))
            && !survey.past.broken.contains(&one.name)
        {
            locals.push(local(name, one.target, one.is_packed));
        }
    }
    let mut in_hand = Repo::commits_in_hand(repo.common_dir())?;
    for git_dir in repo.linked_git_dirs()? {
        let private = Repo::private_refs(&git_dir)?.into_iter();
        locals.extend(private.map(|(name, id)| local(&name, id, false)));
        in_hand.extend(Repo::commits_in_hand(&git_dir)?);
    }
    let mut named: HashSet<_> = locals.iter().map(|it| it.target).collect();
    let detached = survey.heads.iter().map(|&id| (String::new(), id));
    let unnamed = detached.chain(in_hand).filter(|(_, id)| named.insert(*id));
    locals.extend(unnamed.map(|(name, id)| local(&name, id, false)));
    locals.sort_by_key(|it| {
        (
            !it.name.starts_with("refs/heads/"),
            it.name.clone(),
            it.target,
        )
    });
    locals.dedup_by(|a, b| a.name == b.name && a.target == b.target);
    Ok((held, locals))
}

/// Those of its tracked commits that a remote on this machine no longer has under any ref: it was
/// made anew, or a branch was deleted or rewritten there.
fn dropped_by(backup: &Backup<'_>, tracked: impl Iterator<Item = Oid>) -> Result<HashSet<Oid>> {
    let Some(remote) = &backup.opened else {
        return Ok(HashSet::new());
    };
    let (there, gone): (Vec<_>, Vec<_>) = tracked.partition(|&id| remote.has_object(id));
    let its_own: Vec<_> = remote.refs()?.all.iter().map(|it| it.id).collect();
    let mut dropped = remote.only_in(&there, &its_own)?;
    dropped.extend(gone);
    Ok(dropped)
}

/// Drops the refs that came from a remote, and gives what they name. Reads what the rest name.
fn drop_those_that_came(
    repo: &Repo,
    survey: &Survey,
    held: &RemoteHoldings,
    locals: &mut Vec<LocalRef>,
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
    for mut local in std::mem::take(locals) {
        let tag = local.name.strip_prefix("refs/tags/");
        let mut has_come = held.others.contains(&local.target)
            || held.has_packed && local.is_packed && tag.is_some();
        if !has_come && !local.name.is_empty() && !local.name.starts_with("refs/heads/") {
            local.tagger = repo.tagger(local.target)?;
            let tagged = tag.and_then(|name| tags.get(name));
            local.commit = match tagged {
                Some(tag) => Some(tag.commit),
                None => repo.tagged_commit(local.target)?.map(|commit| commit.id),
            };
            // With no word from the remotes, only its makers and its age tell where a tag is from.
            if !held.is_complete && !held.branches.is_empty() {
                let tagger = local.tagger.as_ref();
                let is_older = (tagger.zip(cloned)).is_some_and(|(it, at)| it.date.seconds() < at);
                let is_foreign = tagger.is_none_or(is_stranger)
                    && tagged
                        .is_some_and(|it| is_stranger(&it.author) && is_stranger(&it.committer));
                has_come = (local.is_packed || repo.is_reftable()) && (is_older || is_foreign);
                // A fetch brings other people's tags, but only on the commits of its branches.
                local.tagger.take_if(|it| is_stranger(it));
            }
        }
        match has_come {
            true => came.push(local.target),
            false => locals.push(local),
        }
    }
    Ok(came)
}

/// The unpushed tips whose loss would lose nothing: their whole change is upstream under other
/// commits, or they are the blank commits that a tool such as jj keeps.
fn harmless(
    repo: &Repo,
    survey: &Survey,
    held: &RemoteHoldings,
    locals: &[LocalRef],
    unpushed: &HashSet<Oid>,
    cancel: &Cancel,
) -> Result<HashSet<Oid>> {
    let mut by_name = HashMap::<&str, Vec<Oid>>::new();
    for (name, id) in &held.branches {
        by_name.entry(name.as_str()).or_default().push(*id);
    }
    let named = |name: &str| by_name.get(name).cloned().unwrap_or_default();
    let mut defaults: Vec<_> = (["HEAD"].into_iter().chain(USUAL_NAMES).flat_map(named)).collect();
    defaults.sort();
    defaults.dedup();
    // One that cannot be compared has not landed.
    let landed = |tips: &[Oid], targets: &[Oid]| -> Vec<Oid> {
        // The usual case, one branch that is only ahead, needs no further reading.
        let is_only_ahead = tips.len() == 1
            && (survey.past.only_in(targets, tips)).is_some_and(|since| since.is_empty());
        let may_have = !targets.is_empty() && !is_only_ahead;
        let standings = may_have.then(|| repo.standings(tips, targets, cancel));
        let standings = standings.and_then(Result::ok).unwrap_or_default();
        let landed = (tips.iter().zip(standings)).filter(|it| matches!(it.1.has_landed, Ok(true)));
        landed.map(|it| *it.0).collect()
    };
    let (mut harmless, mut tips, mut compared) = (HashSet::new(), Vec::new(), 0);
    let candidates = locals.iter().filter(|it| !it.is_kept_as_it_is());
    for local in candidates.filter(|it| unpushed.contains(&it.target)) {
        let commit = repo.commit(local.target)?;
        let is_blank = commit.message.trim().is_empty()
            && match &commit.parents[..] {
                [] => repo.files_at(commit.id)?.is_empty(),
                [parent] => !unpushed.contains(parent) && repo.commit(*parent)?.tree == commit.tree,
                _ => false,
            };
        if is_blank {
            harmless.insert(commit.id);
            continue;
        }
        tips.push(commit.id);
        let twins = local.name.strip_prefix("refs/heads/").map(named);
        let twins = twins.filter(|twins| twins.iter().any(|id| !defaults.contains(id)));
        if let Some(twins) = twins.filter(|_| compared < MOST_COMPARED) {
            compared += 1;
            harmless.extend(landed(&[commit.id], &twins));
        }
    }
    harmless.extend(landed(&tips, &defaults));
    Ok(harmless)
}

fn labels(locals: &[LocalRef]) -> Vec<String> {
    let label = |LocalRef { name, target, .. }: &LocalRef| match name.strip_prefix("refs/tags/") {
        Some(tag) => format!("tag {tag}"),
        None if name.is_empty() => format!("a detached HEAD at {}", target.short()),
        None => name.strip_prefix("refs/heads/").unwrap_or(name).to_owned(),
    };
    locals.iter().map(label).collect()
}
