//! What lies among the repositories of a graveyard, and is in none of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::find::FoundRepos;
use super::report::Unversioned;
use super::risk::inventory::{list, weigh};
use super::risk::is_editor_litter;
use crate::base::context::Context;
use crate::base::platform::real_path;
use crate::base::text::size;

/// The topmost folders and files that hold no repository, the largest first.
pub fn under(context: &Context, found: &FoundRepos) -> Vec<Unversioned> {
    let repositories = &found.sites;
    let home = context.env.home().map(|home| real_path(&home));
    let is_project = |it: &Path| Some(it) != home.as_deref() && it.join(".git").exists();
    let roots = found
        .roots
        .iter()
        .filter(|root| !root.ancestors().any(is_project));
    let roots: BTreeSet<_> = roots.cloned().collect();
    let above: BTreeSet<_> = repositories.iter().flat_map(|it| it.ancestors()).collect();
    let (mut loose, mut pending) = (BTreeSet::new(), Vec::from_iter(roots.iter().cloned()));
    while let Some(path) = pending.pop() {
        if path.ancestors().any(|it| repositories.contains(it)) {
            continue;
        }
        if above.contains(path.as_path()) || roots.contains(&path) {
            // One that cannot be read has been reported as not searched.
            pending.extend(list(&path).into_iter().flatten().map(|it| it.path()));
        } else if path.is_dir()
            || !is_editor_litter(&path.file_name().unwrap_or_default().to_string_lossy())
        {
            loose.insert(path);
        }
    }
    let weighed = loose.into_par_iter().map(|path| (weigh(&path), path));
    let mut weighed: Vec<_> = weighed.filter(|(bytes, _)| *bytes > 0).collect();
    weighed.sort_by_key(|(bytes, _)| Reverse(*bytes));
    let describe = |(bytes, path): (u64, PathBuf)| Unversioned {
        path: path.display().to_string(),
        is_folder: path.is_dir(),
        size_text: size(bytes),
        bytes,
    };
    weighed.into_iter().map(describe).collect()
}
