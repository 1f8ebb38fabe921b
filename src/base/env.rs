//! The process environment as a value, so that tests can supply their own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use crate::base::error::{Error, Result};
use crate::base::platform;

#[derive(Debug, Clone)]
pub struct Env {
    vars: Arc<BTreeMap<OsString, OsString>>,
    cwd: PathBuf,
    fixed_now: Option<Timestamp>,
}

impl Env {
    pub fn new(vars: impl IntoIterator<Item = (OsString, OsString)>, cwd: PathBuf) -> Result<Self> {
        let vars = vars
            .into_iter()
            .map(|(name, value)| (platform::variable_name(name), value));
        let mut env = Self {
            vars: Arc::new(vars.collect()),
            cwd,
            fixed_now: None,
        };
        if let Some(text) = env.var("SEANCE_NOW") {
            env.fixed_now = Some(text.parse().map_err(|_| {
                Error::usage(format!("SEANCE_NOW is not a date: '{text}'"))
                    .hint("write it like 2024-01-31T12:00:00Z, or unset it")
            })?);
        }
        Ok(env)
    }

    /// An empty variable counts as unset.
    pub fn var_os(&self, name: &str) -> Option<&OsStr> {
        let value = self.vars.get(&platform::variable_name(name.into()))?;
        (!value.is_empty()).then_some(value)
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        self.var_os(name)?.to_str()
    }

    /// Every variable, empty ones too, for a child process.
    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter().map(|(name, value)| (&**name, &**value))
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The same environment, as if the user stood in `folder`.
    pub fn within(&self, folder: &Path) -> Self {
        let mut env = self.clone();
        Arc::make_mut(&mut env.vars).remove(OsStr::new("GIT_PREFIX"));
        env.cwd = folder.to_owned();
        env
    }

    /// A path as the user typed it. Under a `!` alias git has moved to the top of the work tree.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        let prefix = self.var_os("GIT_PREFIX").unwrap_or_default();
        self.cwd.join(prefix).join(path).components().collect()
    }

    /// The time, which `SEANCE_NOW` fixes for reproducible output.
    pub fn now(&self) -> Timestamp {
        self.fixed_now.unwrap_or_else(Timestamp::now)
    }

    pub fn home(&self) -> Option<PathBuf> {
        let home = self.var_os("HOME").or_else(|| self.var_os("USERPROFILE"));
        home.map(PathBuf::from)
    }

    /// `~` or `~/code`, from a setting or a form that no shell has read. `None` for any other path.
    pub fn in_home(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let rest = path.as_ref().strip_prefix("~").ok()?;
        Some(self.home()?.components().chain(rest.components()).collect())
    }

    /// Where things that are safe to delete go. It may not exist yet.
    pub fn cache_dir(&self) -> Result<PathBuf> {
        self.own_folder("XDG_CACHE_HOME", platform::CACHE_UNDER_HOME)
    }

    /// Where saved cases go. It may not exist yet.
    pub fn state_dir(&self) -> Result<PathBuf> {
        self.own_folder("XDG_STATE_HOME", platform::STATE_UNDER_HOME)
    }

    /// The folder that an XDG variable names, or its default under the home folder.
    pub fn xdg_dir(&self, variable: &str, under_home: &str) -> Result<PathBuf> {
        // The XDG specification says to ignore a relative path.
        let named = self.var_os(variable).map(PathBuf::from);
        named
            .filter(|path| path.is_absolute())
            .or_else(|| Some(self.home()?.join(under_home)))
            .ok_or_else(|| {
                Error::usage("there is no home folder to keep files in")
                    .hint(format!("set HOME or {variable}"))
            })
    }

    fn own_folder(&self, variable: &str, under_home: &str) -> Result<PathBuf> {
        Ok(self.xdg_dir(variable, under_home)?.join("git-seance"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tilde_means_the_home_folder_only_as_a_whole_first_part() {
        let env = Env::new([("HOME".into(), "/home/ann".into())], "/work".into()).unwrap();
        assert_eq!(env.in_home("~"), Some("/home/ann".into()));
        assert_eq!(env.in_home("~//code"), Some("/home/ann/code".into()));
        assert_eq!(env.in_home("~bo/code"), None);
        assert_eq!(env.in_home("code/~"), None);
    }
}
