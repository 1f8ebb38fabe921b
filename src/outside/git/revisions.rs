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

    /// For `main@{last week}` in a younger clone, where git would give the reflog's first entry: the
    /// last commit by then on that line. `None` for any other name.
    pub fn resolve_beyond_the_reflog(&self, revision: &str) -> Result<Option<Oid>> {
        let Some((name, date)) = revision
            .strip_suffix('}')
            .and_then(|it| it.split_once("@{"))
        else {
            return Ok(None);
        };
        let is_no_date = date.parse::<i32>().is_ok()
            || date.contains('}')
            || ["u", "upstream", "push"].contains(&&*date.to_lowercase());
        let name = if name.is_empty() { "HEAD" } else { name };
        if is_no_date || self.try_resolve(name)?.is_none() {
            return Ok(None);
        }
        let last_by_then = |how| {
            let until = format!("--until={date}");
            self.git(["rev-list", "--max-count=1", how, &until, name, "--"])?
                .run()
        };
        if !last_by_then("--walk-reflogs")?.is_empty() {
            return Ok(None);
        }
        let found = Some(last_by_then("--first-parent")?).filter(|id| !id.is_empty());
        found.map(|id| Oid::from_output(&id)).transpose()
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
