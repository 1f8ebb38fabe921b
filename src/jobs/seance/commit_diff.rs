//! What one commit said and changed, for whoever follows a citation of it.

use serde::Serialize;

use super::changes;
use super::report::FileChange;
use super::secrets::Secrets;
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::Result;
use crate::outside::git::{Oid, Repo};

const LONGEST_MESSAGE: usize = 64 << 10;

/// All of its text is redacted.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommitDiff {
    pub commit: Oid,
    pub author: String,
    pub date: Date,
    pub message: String,
    /// What to know before reading `files`.
    pub remark: Option<&'static str>,
    pub files: Vec<FileChange>,
    /// With those that are left out of `files`.
    pub file_count: usize,
    pub secrets_hidden: usize,
}

pub struct CommitDiffRequest<'a> {
    pub revision: &'a str,
    /// A file to put first, so that it is never left out.
    pub first: Option<&'a str>,
    pub most_files: usize,
}

impl<'a> CommitDiffRequest<'a> {
    pub fn new(revision: &'a str) -> Self {
        Self {
            revision,
            first: None,
            most_files: 50,
        }
    }
}

pub fn commit_diff(
    context: &Context,
    repo: &Repo,
    request: &CommitDiffRequest,
) -> Result<CommitDiff> {
    let commit = repo.commit(repo.resolve(request.revision)?)?;
    let (mut changed, mut remark) = (Vec::new(), None);
    if commit.cut_off {
        remark = Some("this shallow clone lacks its parent, so its changes are unknown");
    } else {
        changed = repo.files_changed_by(commit.parents.first().copied(), commit.id)?;
    }
    if commit.parents.len() > 1 {
        remark = Some("a merge: these are the changes from its first parent");
    }
    changed.sort_by_cached_key(|file| {
        let is_first = request.first.is_some_and(|path| file.path() == path);
        (!is_first, file.path().to_owned())
    });
    let (mut secrets, mut budget) = (Secrets::default(), changes::MOST_BYTES);
    let mut files = Vec::new();
    for file in changed.iter().take(request.most_files) {
        context.cancel.check()?;
        let status = changes::status_of(file);
        files.push(changes::committed(
            repo,
            file,
            status,
            &mut budget,
            &mut secrets,
        ));
    }
    let mut message = secrets.hide(commit.message.trim());
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    Ok(CommitDiff {
        commit: commit.id,
        author: secrets.hide(&commit.author.name),
        date: commit.author.date,
        message,
        remark,
        files,
        file_count: changed.len(),
        secrets_hidden: secrets.count(),
    })
}
