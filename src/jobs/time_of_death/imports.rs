//! Histories that a merge imported from another project, as `git subtree` does.
//!
//! Their commits have their own layout, in which the check cannot run, or fails for want of its
//! files. So they are left out, and a fault that came with them is pinned to the merge.

use std::collections::{HashMap, HashSet};

use super::history::History;
use super::search::{Node, Side};
use crate::base::error::Result;
use crate::outside::git::{Oid, Repo, Sides};

/// Of branches that began before GOOD. Each costs a diff, and a large project has thousands.
const MOST_OLD_BRANCHES: usize = 100;
const FILES_SAMPLED: usize = 20;

/// Each merge with the parent that it imported.
pub fn find(repo: &Repo, history: &History) -> HashSet<(Node, Node)> {
    let History { graph, ids } = history;
    // Where each commit's line of first parents ends. All commits of an import share that.
    let mut origins: Vec<Node> = Vec::new();
    for node in graph.nodes() {
        origins.push(
            graph
                .parents(node)
                .first()
                .map_or(node, |&first| origins[first]),
        );
    }
    let (mut is_foreign, mut imports) = (HashMap::new(), HashSet::new());
    for merge in graph.nodes() {
        for &parent in graph.parents(merge).iter().skip(1) {
            let origin = origins[parent];
            if origin == origins[merge]
                || origin == origins[graph.good]
                || repo.is_cut_off(ids.of(origin))
            {
                continue;
            }
            let is_old = graph.side(origin) == Side::Shared;
            let is_worth_asking = !is_old || is_foreign.len() < MOST_OLD_BRANCHES;
            let ask = || -> Result<bool> {
                let [merge, first, parent] =
                    [merge, graph.parents(merge)[0], parent].map(|node| ids.of(node));
                // An old branch of this project may also predate a reorganisation.
                Ok((!is_old || moves_its_files(repo, merge, first, parent)?)
                    && lacks_most_files(repo, parent, first)?)
            };
            // Where the trees cannot be read, as in a partial clone, the search goes into the branch.
            if *is_foreign
                .entry(origin)
                .or_insert_with(|| is_worth_asking && ask().unwrap_or(false))
            {
                imports.insert((merge, parent));
            }
        }
    }
    imports
}

/// Whether the files that a merge brings in have other paths in the parent that they come from.
fn moves_its_files(repo: &Repo, merge: Oid, first: Oid, parent: Oid) -> Result<bool> {
    let changed = repo.changed_files(Sides::Commits(Some(first), merge))?;
    let brought = Vec::from_iter(
        changed
            .iter()
            .filter_map(|file| file.new.as_ref())
            .take(FILES_SAMPLED),
    );
    for file in &brought {
        if repo.entry_at(parent, &file.path)?.is_some() {
            return Ok(false);
        }
    }
    Ok(!brought.is_empty())
}

fn lacks_most_files(repo: &Repo, commit: Oid, of: Oid) -> Result<bool> {
    let differing = repo.changed_files(Sides::Commits(Some(of), commit))?;
    let lacking = differing.iter().filter(|file| file.new.is_none()).count();
    Ok(2 * lacking >= repo.files_at(of)?.len().max(1))
}
