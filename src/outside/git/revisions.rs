//! From the names that people type to commit ids.

use super::{Oid, Repo};
use crate::base::error::{Error, ErrorKind, Result};

impl Repo {
    /// `None` while HEAD is unborn.
    pub fn head(&self) -> Result<Option<Oid>> {
        let quick = self.with_git2(|repository| match repository.head() {
            Err(cause) if cause.code() == git2::ErrorCode::UnbornBranch => Ok(None),
            head => Ok(Some(head?.peel_to_commit()?.id().into())),
        });
        if let Some(head) = quick {
            return Ok(head);
        }
        match self.try_resolve("HEAD")? {
            Some(head) => Ok(Some(head)),
            // A damaged branch is not an unborn one: git fails to follow HEAD, or finds no commit.
            None => {
                if self.git(["symbolic-ref", "-q", "HEAD"])?.finish()?.code != Some(0) {
                    let error = Error::new(
                        ErrorKind::Git,
                        "HEAD, or the branch that it names, is broken or unreadable",
                    );
                    return Err(error.hint("check the repository with 'git fsck'"));
                }
                self.verify("HEAD")?
                    .map_or(Ok(None), |id| Ok(Some(self.commit(id)?.id)))
            }
        }
    }

    /// The commit that a revision names, or an error that says what to try.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        if let Some(id) = self.try_resolve(revision)? {
            return Ok(id);
        }
        let error = Error::new(
            ErrorKind::UnknownRevision,
            format!("unknown revision '{revision}'"),
        );
        Err(if self.head()?.is_none() {
            error.hint("the current branch has no commits yet")
        } else if self.is_shallow() {
            error.hint("this clone is shallow; 'git fetch --unshallow --tags' gets the rest")
        } else {
            error.hint("name a commit, branch or tag; 'git log --oneline --all' lists them")
        })
    }

    pub fn try_resolve(&self, revision: &str) -> Result<Option<Oid>> {
        // git would read a leading dash as an option, and a leading caret as an exclusion.
        if revision.is_empty() || revision.starts_with(['-', '^']) || revision.contains('\0') {
            return Ok(None);
        }
        // A search such as ":/fix" takes the rest of the name as its pattern.
        if revision.starts_with(":/") {
            return self.verify(revision);
        }
        self.verify(&format!("{revision}^{{commit}}"))
    }

    /// `None` for unrelated histories.
    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        let git = self.git(["merge-base", &one.to_string(), &other.to_string()])?;
        git.run_or_no()?.map(|id| Oid::from_output(&id)).transpose()
    }

    fn verify(&self, name: &str) -> Result<Option<Oid>> {
        let output = self
            .git(["rev-parse", "--verify", "--quiet", name])?
            .run_or_no()?;
        output.map(|id| Oid::from_output(&id)).transpose()
    }
}
