//! Making a [`Context`], which takes git's word for the settings.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use super::git;
use crate::base::context::{Cancel, Context};
use crate::base::env::Env;
use crate::base::error::{IoContext, Result};

impl Context {
    /// As the commands have it: this process's variables and folder, and git's config there.
    pub fn from_process() -> Result<Self> {
        let folder = std::env::current_dir().cannot("read the current folder", ".")?;
        Self::new(std::env::vars_os(), folder)
    }

    /// As if a command were run in `folder`, an absolute path, with these variables. They must
    /// include a `PATH` that leads to git.
    pub fn new(
        variables: impl IntoIterator<Item = (OsString, OsString)>,
        folder: impl Into<PathBuf>,
    ) -> Result<Self> {
        let env = Env::new(variables, folder.into())?;
        Ok(Self {
            settings: git::read_settings(&env)?,
            env,
            notices: Arc::new(()),
            cancel: Cancel::default(),
            use_cache: true,
            pamyo_program: None,
        })
    }
}
