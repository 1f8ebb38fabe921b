//! Carrying changes that were made on one commit over to another, across renames.

use bstr::BString;

use super::edits;
use crate::base::error::Result;
use crate::outside::git::{FileAlteration, FileState, Oid, Repo};

#[derive(Debug, Default)]
pub struct Transplanted {
    /// Of the target's files. What it already holds is left out.
    pub changes: Vec<FileAlteration>,
    /// The files that the target has changed in the same place.
    pub conflicts: Vec<BString>,
}

pub fn transplant(
    repo: &Repo,
    changes: &[FileAlteration],
    from: Oid,
    onto: Oid,
) -> Result<Transplanted> {
    let mut result = Transplanted::default();
    let mut renames = None;
    for change in changes {
        let mut path = change.path.clone();
        let mut old = repo.file_state(onto, &path)?;
        if old.is_none() && change.old.is_some() {
            let renames = match &renames {
                Some(renames) => renames,
                None => renames.insert(repo.renames_between(from, onto)?),
            };
            path = renames.get(&path).cloned().unwrap_or(path);
            old = repo.file_state(onto, &path)?;
        }
        let new = match (&change.old, &change.new, &old) {
            (_, new, target) if new == target => continue,
            (base, new, target) if base == target => Some(new.clone()),
            (Some(base), Some(new), Some(target)) => merge(base, new, target).map(Some),
            _ => None,
        };
        match new {
            Some(new) if new == old => {}
            Some(new) => result.changes.push(FileAlteration { path, old, new }),
            None => result.conflicts.push(path),
        }
    }
    Ok(result)
}

fn merge(base: &FileState, new: &FileState, target: &FileState) -> Option<FileState> {
    let mut merged = if new.content == base.content {
        target.clone()
    } else {
        target.with_bytes(edits::transplant(
            base.text()?,
            new.text()?,
            target.text()?,
        )?)
    };
    if new.mode != base.mode {
        merged.mode = new.mode;
    }
    Some(merged)
}
