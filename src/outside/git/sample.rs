//! Writing the demo's repositories, with the same commit ids on every machine.

use std::path::{Path, PathBuf};

use super::program::GitCommand;
use crate::base::date::Date;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::platform::NULL_DEVICE;

/// A repository of our own making, and who is working in it when.
pub struct SampleRepo {
    env: Env,
    folder: PathBuf,
    pub name: &'static str,
    pub email: &'static str,
    pub date: Date,
}

impl SampleRepo {
    pub fn create(
        env: &Env,
        folder: &Path,
        name: &'static str,
        email: &'static str,
    ) -> Result<Self> {
        let repo = Self {
            env: env.clone(),
            folder: folder.to_owned(),
            name,
            email,
            date: Date::default(),
        };
        repo.git(&["init", "--template=", "--initial-branch=main"])?;
        // The graveyard then takes the samples for the viewer's own work.
        repo.git(&["config", "user.name", name])?;
        repo.git(&["config", "user.email", email])?;
        Ok(repo)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs git with none of the user's config, which could sign, convert or rehash.
    pub fn git(&self, args: &[impl AsRef<str>]) -> Result<()> {
        let mut git = GitCommand::new(&self.env, &self.folder, args.iter().map(AsRef::as_ref))?
            .env("HOME", NULL_DEVICE)
            .env("XDG_CONFIG_HOME", NULL_DEVICE)
            .env("GIT_CONFIG_GLOBAL", NULL_DEVICE)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", "0")
            .env("GIT_CONFIG_PARAMETERS", "")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("GIT_DEFAULT_HASH", "sha1")
            .env("GIT_ALLOW_PROTOCOL", "file");
        for role in ["AUTHOR", "COMMITTER"] {
            git = git
                .env(&format!("GIT_{role}_NAME"), self.name)
                .env(&format!("GIT_{role}_EMAIL"), self.email)
                .env(&format!("GIT_{role}_DATE"), self.date.rfc3339());
        }
        git.run().map(drop)
    }
}
