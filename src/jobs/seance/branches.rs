//! Which branch is the default one, and which branches never reached it.

use std::cmp::Reverse;

use super::report::Branch;
use super::survey::Survey;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::outside::git::{Oid, Repo};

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
    let doing = format!("comparing branches with {}", default.name);
    context.notices.progress(&doing);
    let standings = repo.standings(&tips, &default.tips, &context.cancel)?;

    let (mut branches, mut doubts) = (Vec::new(), Vec::new());
    for ((name, branch), standing) in local.into_iter().zip(standings) {
        match standing.has_landed {
            Ok(false) if standing.ahead > 0 => {}
            Ok(_) => continue,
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
            ahead: standing.ahead,
        });
    }
    branches.sort_by_key(|branch| Reverse(branch.date));
    Ok((branches, doubts))
}
