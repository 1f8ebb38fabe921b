//! Fetching what a partial clone lacks, on request, into our cache and never into the clone.

use std::fs;

use super::objects::Objects;
use super::{Oid, Repo};
use crate::base::error::{Error, ErrorKind, Result};

impl Repo {
    /// For `--fetch`: from now on a missing object is fetched when it is read.
    /// It does nothing to a complete clone.
    pub fn allow_fetching(&mut self) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.keep_fetched_aside()
    }

    /// Lets git fetch, and puts what it gets into our cache, from where it is read too.
    pub fn keep_fetched_aside(&mut self) -> Result<()> {
        let folder = self
            .env
            .cache_dir()?
            .join("fetched")
            .join(self.storage_key());
        fs::create_dir_all(folder.join("pack")).map_err(|cause| {
            Error::io("create", &folder, &cause).hint("point XDG_CACHE_HOME at a writable folder")
        })?;
        self.variables.extend(self.divert_objects_to(&folder));
        self.fetch_into = Some(folder);
        self.objects = Objects::default();
        Ok(())
    }

    /// Fetches many objects in one round trip, if fetching is allowed. It is only a speed-up.
    pub fn prefetch(&self, ids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let (Some(remote), Some(_)) = (&self.shape.promisor, &self.fetch_into) else {
            return Ok(());
        };
        let wanted: String = ids.into_iter().map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        // The command that git itself runs for a lazy fetch.
        self.git(["fetch", "--no-tags", "--no-write-fetch-head", "--stdin"])?
            .config("fetch.negotiationAlgorithm", "noop")
            .args([
                "--recurse-submodules=no",
                "--filter=blob:none",
                "--",
                remote,
            ])
            .input(wanted)
            .run()?;
        Ok(())
    }
}

pub(super) fn not_fetched(what: &str) -> Error {
    Error::new(
        ErrorKind::MissingObject,
        format!("this partial clone lacks {what}"),
    )
    .hint("pass --fetch to download what is missing; your repository is not changed")
}
