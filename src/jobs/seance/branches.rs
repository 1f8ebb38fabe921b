//! Which branch is the default one, and which branches never reached it.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::report::Branch;
use super::survey::Survey;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::outside::git::{Oid, Ref, Repo};

pub const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

pub struct DefaultBranch {
    pub name: String,
    /// The local branch and the remotes' copies: a merge made on the server is only in those.
    tips: Vec<Oid>,
}

/// What a remote says it is; else the configured or a usual name; else the current branch.
pub fn default_branch(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    current: Option<&str>,
) -> Option<DefaultBranch> {
    let refs = &survey.past.refs;
    let mut folders: Vec<_> = survey
        .remotes
        .iter()
        .map(|remote| format!("refs/remotes/{}/", remote.name))
        .collect();
    folders.sort_by_key(|folder| folder != "refs/remotes/origin/");
    let announced = folders.iter().filter_map(|folder| {
        refs.get(&format!("{folder}HEAD"))?
            .follows
            .as_deref()?
            .strip_prefix(folder.as_str())
    });
    let mut names = announced
        .chain(current.filter(|_| repo.work_tree().is_none()))
        .chain(context.settings.config("init.defaultBranch"))
        .chain(USUAL_NAMES)
        .chain(current)
        .chain(refs.under("refs/heads/").map(|(name, _)| name));
    names.find_map(|name| {
        let places = std::iter::once("refs/heads/").chain(folders.iter().map(String::as_str));
        let mut tips: Vec<_> = places
            .filter_map(|place| Some(refs.get(&format!("{place}{name}"))?.id))
            .collect();
        tips.dedup();
        (!tips.is_empty()).then(|| DefaultBranch {
            name: name.to_owned(),
            tips,
        })
    })
}

/// Newest first and not yet redacted, with a sentence for each branch that may only look unmerged.
pub fn unmerged(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    default: &DefaultBranch,
) -> Result<(Vec<Branch>, Vec<String>)> {
    let local: Vec<_> = survey.past.refs.under("refs/heads/").collect();
    let tips: Vec<_> = local.iter().map(|(_, branch)| branch.id).collect();
    let outside = repo.only_in(&tips, &default.tips)?;
    let named: Vec<_> = local
        .into_iter()
        .filter(|(_, branch)| outside.contains(&branch.id))
        .collect();
    context
        .notices
        .progress(&format!("comparing branches with {}", default.name));
    let side = |(_, branch): &(&str, &Ref)| {
        context
            .cancel
            .check()
            .and_then(|()| repo.side_branch(branch.id, &outside))
    };
    let sides: Vec<_> = named.par_iter().map(side).collect::<Result<_>>()?;
    let landings = repo.landings(&default.tips, &sides)?;
    let verdict = |side| {
        context
            .cancel
            .check()
            .and_then(|()| repo.has_landed(side, &landings))
    };
    let verdicts: Vec<_> = sides.par_iter().map(verdict).collect();

    let (mut branches, mut doubts) = (Vec::new(), Vec::new());
    for (((name, branch), side), verdict) in named.into_iter().zip(&sides).zip(verdicts) {
        match verdict {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => doubts.push(format!(
                "cannot tell whether '{name}' was squash-merged: {error}"
            )),
        }
        let tip = repo.commit(branch.id)?;
        branches.push(Branch {
            name: name.to_owned(),
            commit: tip.id.to_string(),
            date: tip.committer.date,
            subject: tip.subject(),
            ahead: side.commits,
        });
    }
    branches.sort_by_key(|branch| Reverse(branch.date));
    Ok((branches, doubts))
}
