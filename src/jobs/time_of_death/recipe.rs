//! How to run the check in any revision. It is saved with the case, and can travel to a worker
//! together with the case's folder of snapshots.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Every path is relative to the top of the repository, with forward slashes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Recipe {
    /// Empty when there is a script.
    pub command: Vec<String>,
    pub script: Option<Script>,
    /// Where the check runs; empty for the top.
    pub folder: String,
    /// A shell command.
    pub setup: Option<String>,
    pub keep: Vec<String>,
    pub carried: Vec<Carried>,
    /// Folders to copy from the source's work tree.
    pub dependencies: Vec<String>,
    pub expect: Option<String>,
}

/// The snapshot made by `--check`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Script {
    /// As the user named it.
    pub name: String,
    pub sha256: String,
    /// Where it goes in the tree; `None` to keep it beside the tree.
    pub path: Option<String>,
}

/// A file or folder that replaces each revision's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Carried {
    pub path: String,
    pub sha256: String,
}

impl Script {
    pub(crate) fn snapshot(&self, snapshots: &Path) -> PathBuf {
        let name = Path::new(&self.name).file_name().unwrap_or_default();
        snapshots.join("check").join(name)
    }
}

impl Carried {
    pub(crate) fn snapshot(&self, snapshots: &Path) -> PathBuf {
        snapshots.join("carry").join(&self.path)
    }
}

impl Recipe {
    /// The check as the user would type it. It is not redacted.
    pub(crate) fn check_in_words(&self) -> String {
        match &self.script {
            Some(script) => script.name.clone(),
            None => shell_words::join(&self.command),
        }
    }

    /// Whether today's version of this path is put into every revision.
    pub(crate) fn carries(&self, path: &Path) -> bool {
        let script = self.script.iter().filter_map(|s| s.path.as_ref());
        let mut carried = self.carried.iter().map(|c| &c.path).chain(script);
        carried.any(|carried| path.starts_with(carried))
    }
}
