//! Getting commits that were made elsewhere, into our own folders and never into the user's.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;

use bstr::ByteSlice;

use super::program::GitCommand;
use super::{DisposableClone, Oid, Repo};
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::base::text::sha256_hex;

impl Repo {
    /// A bare copy of the repository at `url`, which is made once and then brought up to date.
    pub fn mirror(env: &Env, url: &OsStr) -> Result<Self> {
        let mut key = sha256_hex(url.as_encoded_bytes());
        key.truncate(16);
        let folder = env.cache_dir()?.join("mirrors").join(key);
        // The URL, which is kept in its config, may hold a password.
        platform::create_private_folder(&folder).cannot("create", &folder)?;
        let _lock = wait_for_turn(&folder)?;

        // The clones are named after it, and some builds depend on their folder's name.
        let name = url.to_string_lossy();
        let name = name.rsplit(['/', '\\', ':']).find(|part| !part.is_empty());
        let name = name.filter(|name| name.starts_with(char::is_alphanumeric));
        let name = name.unwrap_or("repository").trim_end_matches(".git");
        let mirror = folder.join(format!("{name}.git"));
        let git = |args: &[&str]| Ok(GitCommand::new(env, env.cwd(), args)?.allow_fetching(env));
        if mirror.is_dir() {
            let fetch: Result<GitCommand> = git(&["fetch", "--quiet", "--prune", "origin"]);
            // What it has may be enough. If not, fetching a commit will say what is wrong.
            fetch?.env("GIT_DIR", &mirror).finish()?;
        } else {
            let draft = folder.join("draft");
            platform::remove_tree(&draft).cannot("remove", &draft)?;
            let clone = git(&["clone", "--quiet", "--mirror", "--"])?;
            let clone = clone.config("clone.defaultRemoteName", "origin");
            clone.arg(url).arg(&draft).run()?;
            fs::rename(&draft, &mirror).cannot("create", &mirror)?;
        }
        Self::own_bare(env, &mirror)
    }

    /// Makes sure that a commit can be read, by asking each remote for it if need be. It takes
    /// [`Self::keep_fetched_aside`].
    pub fn obtain(&self, commit: Oid) -> Result<()> {
        let id = commit.to_string();
        let is_there = || Ok::<_, Error>(self.try_resolve(&id)?.is_some());
        if is_there()? {
            return Ok(());
        }
        let mut reason = "the repository has no remote to fetch it from".to_owned();
        if let Some(folder) = &self.fetch_into {
            let _lock = wait_for_turn(folder)?;
            for remote in self.git(["remote"])?.run()?.lines() {
                // With no refspec to update, nothing is written but one whole pack.
                let fetched = self
                    .git(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"])?
                    .config("fetch.unpackLimit", "1")
                    .args(["--no-prune", "--refmap=", "--recurse-submodules=no", "--"])
                    .arg(platform::path_from_git(remote))
                    .arg(&id)
                    .run();
                if is_there()? {
                    return Ok(());
                }
                let why = fetched.err().map(|error| format!(" ({error})"));
                let (remote, why) = (remote.as_bstr(), why.unwrap_or_default());
                reason = format!("'{remote}' does not give it{why}");
            }
        }
        let message = format!("commit {} is missing, and {reason}", commit.short());
        Err(Error::new(ErrorKind::MissingObject, message))
    }
}

impl DisposableClone {
    /// The objects of `commit` that `base` lacks, for another machine's clone.
    pub fn pack_between(&self, base: Oid, commit: Oid) -> Result<Vec<u8>> {
        let pack = self.git(["pack-objects", "--quiet", "--revs", "--stdout"])?;
        pack.input(format!("{commit}\n^{base}\n")).run()
    }

    pub fn unpack(&self, pack: &[u8]) -> Result<()> {
        self.git(["index-pack", "--stdin"])?
            .input(pack)
            .run()
            .map(drop)
    }
}

/// Several processes may share the cache.
fn wait_for_turn(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let lock = File::create(&path).cannot("write", &path)?;
    lock.lock().cannot("lock", &path)?;
    Ok(lock)
}
