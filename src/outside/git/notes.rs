//! Git notes under a ref of our own. Adding one is the only write to a user's refs.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::program::GitCommand;
use super::{Oid, Repo};
use crate::base::error::{Error, Result};

impl Repo {
    /// The notes under `notes_ref` of those commits that have any.
    pub fn notes_under(&self, notes_ref: &str, commits: &[Oid]) -> Result<HashMap<Oid, String>> {
        if commits.is_empty() || self.notes_tip(notes_ref)?.is_none() {
            return Ok(HashMap::new());
        }
        self.list_notes(commits, &["--no-notes", &format!("--notes={notes_ref}")])
    }

    pub fn notes_tip(&self, notes_ref: &str) -> Result<Option<Oid>> {
        let quick = self.with_git2(|repository| match repository.refname_to_id(notes_ref) {
            Err(cause) if cause.code() == git2::ErrorCode::NotFound => Ok(None),
            tip => Ok(Some(tip?.into())),
        });
        quick.map_or_else(|| self.try_resolve(notes_ref), Ok)
    }

    /// Adds text to a commit's note, in the user's name.
    pub fn append_note(&self, notes_ref: &str, commit: Oid, text: &str) -> Result<()> {
        let git = self.as_the_user(&["notes", "--ref", notes_ref, "append", "--file=-"])?;
        git.arg(commit.to_string()).input(text).run().map(drop)
    }

    /// The name under which the user commits.
    pub fn user_name(&self) -> Result<String> {
        let reply = self.as_the_user(&["var", "GIT_AUTHOR_IDENT"])?.finish()?;
        match reply.stdout.split_once_str(" <") {
            Some((name, _)) => Ok(name.to_str_lossy().into_owned()),
            None => Err(Error::usage("git does not know who you are")
                .hint("set user.name and user.email with 'git config'")),
        }
    }

    /// Unlike [`Self::git`], this sends no new object to a folder of our own.
    fn as_the_user(&self, args: &[&str]) -> Result<GitCommand> {
        Ok(GitCommand::new(&self.env, self.root(), args)?.env("GIT_DIR", self.git_dir()))
    }
}
