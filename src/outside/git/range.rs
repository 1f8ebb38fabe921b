//! What a search needs to know before it starts: the commits in its range, and the files in the
//! work tree that git does not track.

use std::collections::HashMap;

use bstr::io::BufReadExt;
use bstr::{BString, ByteSlice};

use super::program::unreadable_output;
use super::{Oid, Repo};
use crate::base::error::Result;

impl Repo {
    /// Visits, with its parents, each commit that `tip` contains and `excluded` does not.
    /// Parents come before their children, and the commits of a branch come together.
    pub fn each_commit_between(
        &self,
        excluded: Oid,
        tip: Oid,
        first_parent: bool,
        mut visit: impl FnMut(Oid, &[Oid]),
    ) -> Result<()> {
        self.git(["rev-list", "--topo-order", "--reverse", "--parents"])?
            .args(first_parent.then_some("--first-parent"))
            .args([tip.to_string(), format!("^{excluded}"), "--".to_owned()])
            // Into a pipe, git would otherwise write each line on its own.
            .env("GIT_FLUSH", "0")
            .stream(|output| {
                let most = if first_parent { 2 } else { usize::MAX };
                for line in output.byte_lines() {
                    let line = line.map_err(unreadable_output)?;
                    let ids = line.split_str(" ").take(most).map(Oid::from_output);
                    if let [commit, parents @ ..] = &ids.collect::<Result<Vec<_>>>()?[..] {
                        visit(*commit, parents);
                    }
                }
                Ok(())
            })
    }

    /// Up to `most` commits from `tip` back along first parents, each with one of its tags.
    pub fn first_parent_line(&self, tip: Oid, most: usize) -> Result<Vec<(Oid, Option<String>)>> {
        let git = self.git(["rev-list", "--first-parent", &format!("--max-count={most}")])?;
        let line = git.args([tip.to_string(), "--".to_owned()]).run()?;
        let format = "--format=%(objectname) %(*objectname) %(refname:lstrip=2)";
        let listing = self.git(["for-each-ref", format, "refs/tags"])?.run()?;
        let tags = HashMap::<_, _>::from_iter(listing.lines().filter_map(|tag| {
            let [id, peeled, name] = tag.splitn_str(3, " ").collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((if peeled.is_empty() { id } else { peeled }, name))
        }));
        let tag_of = |id| tags.get(id).map(|name| name.to_str_lossy().into_owned());
        (line.lines())
            .map(|id| Ok((Oid::from_output(id)?, tag_of(id))))
            .collect()
    }

    /// Whether this is where a shallow clone's history stops.
    pub fn is_cut_off(&self, commit: Oid) -> bool {
        self.shape.shallow.contains(&commit)
    }

    /// Everything untracked, ignored or not. A folder with no tracked file is listed alone.
    pub fn untracked_paths(&self) -> Result<Vec<BString>> {
        if self.work_tree().is_none() {
            return Ok(Vec::new());
        }
        let listing = self.git(["ls-files", "-z", "--others", "--directory"])?;
        let listing = listing.run()?;
        let paths = listing.split_str("\0").filter(|path| !path.is_empty());
        Ok(paths
            .map(|p| p.trim_end_with(|c| c == '/').into())
            .collect())
    }

    pub fn is_ignored(&self, path: &str) -> Result<bool> {
        let git = self.git(["check-ignore", "--quiet"])?;
        // This command takes plain paths, and refuses to be told so.
        let git = git.env("GIT_LITERAL_PATHSPECS", "0");
        Ok(git.paths([format!("./{path}")]).run_or_no()?.is_some())
    }
}
