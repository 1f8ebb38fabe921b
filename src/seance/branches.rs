//! Which branch is the default one, and which branches never reached it.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::report::Branch;
use super::survey::Survey;
use crate::context::Context;
use crate::error::Result;
use crate::git::{Oid, Repo};

const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

pub struct Default {
    pub name: String,
    /// The local branch and the remotes' copies: a merge made on the server is only in those.
    tips: Vec<Oid>,
}

/// What a remote says it is; else the configured or a usual name; else the oldest-standing guess.
pub fn default_branch(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    current: Option<&str>,
) -> Option<Default> {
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
        (!tips.is_empty()).then(|| Default {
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
    default: &Default,
) -> Result<(Vec<Branch>, Vec<String>)> {
    let local: Vec<_> = survey.past.refs.under("refs/heads/").collect();
    let tips: Vec<_> = local.iter().map(|(_, branch)| branch.id).collect();
    let outside = repo.only_in(&tips, &default.tips)?;
    let candidates = local
        .par_iter()
        .filter(|(_, branch)| outside.contains(&branch.id));
    let judged = candidates.map(|&(name, branch)| {
        context.cancel.check()?;
        context
            .notices
            .progress(&format!("comparing {name} with {}", default.name));
        let mut doubt = None;
        for &target in &default.tips {
            match repo.has_landed(branch.id, target) {
                Ok(true) => return Ok(None),
                Ok(false) => {}
                Err(error) => {
                    doubt = Some(format!(
                        "cannot tell whether '{name}' was squash-merged: {error}"
                    ))
                }
            }
        }
        let tip = repo.commit(branch.id)?;
        let branch = Branch {
            name: name.to_owned(),
            commit: tip.id.to_string(),
            date: tip.committer.date,
            subject: tip.subject(),
            ahead: repo.only_in(&[tip.id], &default.tips)?.len(),
        };
        Ok(Some((branch, doubt)))
    });
    let judged: Vec<_> = judged.collect::<Result<_>>()?;
    let (mut branches, doubts): (Vec<_>, Vec<_>) = judged.into_iter().flatten().unzip();
    branches.sort_by_key(|branch| Reverse(branch.date));
    Ok((branches, doubts.into_iter().flatten().collect()))
}
