//! The files that can be asked about, for a front end that shows them.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::job::{open_submodule, submodule_above};
use super::location::{self, Location};
use super::site;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::base::redact::{Redacted, is_secret_file, redact};
use crate::evidence::history::HistoryReader;
use crate::outside::git::{FileMode, Repo, Sides};

/// A file as a question numbers its lines.
pub struct WorkingCopy {
    pub text: Redacted,
    /// For `Request::seen_digest`.
    pub digest: String,
}

/// Those of HEAD as the staged changes leave them. An untracked file has no history.
pub fn list(repo: &Repo) -> Result<BTreeSet<BString>> {
    let head = repo.head()?;
    let committed = head.map(|head| repo.files_at(head)).transpose()?;
    let committed = committed.unwrap_or_default();
    let mut staged = match repo.work_tree() {
        Some(_) => repo.changed_files(Sides::Staged(head))?,
        None => Vec::new(),
    };
    // A clone that was never checked out has an empty index, which reads as deleting everything.
    if staged.len() == committed.len() && staged.iter().all(|change| change.new.is_none()) {
        staged.clear();
    }
    let files = committed.into_iter().filter(|entry| entry.mode.is_file());
    let mut paths = BTreeSet::from_iter(files.map(|entry| entry.path));
    for change in staged {
        match change.new {
            Some(new) if new.mode.is_some_and(FileMode::is_file) => drop(paths.insert(new.path)),
            // So does a file in conflict, which is still there.
            _ if repo
                .root()
                .join(platform::path_from_git(change.path()))
                .is_file() => {}
            _ => drop(paths.remove(change.path())),
        }
    }
    paths.retain(|path| !is_secret_file(path));
    Ok(paths)
}

/// Reads a location as `git pamyo` does at the top of the repository, where its path then starts.
pub fn locate(context: &Context, repo: &Repo, typed: &str) -> Result<Location> {
    let env = context.env.within(repo.root());
    let typed = env.in_home(typed).unwrap_or_else(|| typed.into());
    let Location { path, part } = Location::typed(typed.as_os_str(), &env)?;
    let path = location::within(repo, repo.root(), &path)?;
    Ok(Location { path, part })
}

/// `path` starts at the top of the repository, and may lead into a submodule.
pub fn open(context: &Context, repo: &Repo, path: &Path) -> Result<WorkingCopy> {
    if let Some((folder, _)) = submodule_above(repo, path, None)? {
        let inside = path.strip_prefix(&folder).unwrap_or(path);
        return open(context, &open_submodule(context, repo, &folder)?, inside);
    }
    let (reader, head) = (
        HistoryReader::new(repo, context.cancel.clone()),
        repo.head()?,
    );
    let path = platform::path_to_git(path);
    let file = site::open(&reader, head, site::Seen::OnDisk, path.as_bstr())?;
    let file = file.ok_or_else(|| site::no_such_file(repo, head, path.as_bstr()))?;
    Ok(WorkingCopy {
        text: redact(&file.seen.text),
        digest: file.digest(),
    })
}
