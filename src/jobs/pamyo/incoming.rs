//! Where the lines of a working copy that HEAD lacks may come from: the other side of an
//! unfinished merge, rebase, cherry-pick or revert, or a stash that did not apply cleanly.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::base::error::Result;
use crate::evidence::history::{HistoryReader, Version};
use crate::outside::git::Oid;

/// Nothing records which stash was applied, so the newest few are tried.
const MOST_STASHES: usize = 5;

pub struct IncomingSide {
    pub commit: Oid,
    pub version: Arc<Version>,
    /// Says to the user where the line is from.
    pub remark: String,
}

/// The file `seen` on each side but HEAD's, the likeliest first.
pub fn sides(reader: &mut HistoryReader, head: Oid, seen: &Version) -> Result<Vec<IncomingSide>> {
    let repo = reader.repo;
    let mut commits: Vec<(Oid, String)> = Vec::new();
    if let Some(operation) = repo.operation()? {
        let (kind, incoming) = (operation.kind, repo.incoming_commits()?);
        for &(commit, _) in &incoming {
            let remark = format!("from the incoming side of the unfinished {kind}");
            commits.push((commit, remark));
        }
        for (_, base) in incoming {
            let remark = format!("from what both sides of the unfinished {kind} began with");
            commits.extend(base.map(|base| (base, remark)));
        }
    }
    if seen.text.contains(">>>>>>> Stashed changes") {
        for name in (0..MOST_STASHES).map(|number| format!("stash@{{{number}}}")) {
            let Some(commit) = repo.try_resolve(&name).unwrap_or_default() else {
                break;
            };
            commits.push((commit, format!("from {name}, which did not apply cleanly")));
        }
    }
    let mut sides = Vec::new();
    for (commit, remark) in commits {
        // HEAD may have renamed the file meanwhile.
        let version = match reader.version_at(commit, seen.path.as_bstr())? {
            None => reader.previous(commit, head, seen)?,
            same => same,
        };
        sides.extend(version.map(|version| IncomingSide {
            commit,
            version,
            remark,
        }));
    }
    Ok(sides)
}
