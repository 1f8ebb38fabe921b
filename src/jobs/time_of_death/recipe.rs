//! How to run the check in any revision. It is saved with the case, and can travel to a worker
//! together with the case's folder of snapshots.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::measure::Measure;
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::text::{as_windows_saves, decode, sha256_hex};

/// Every path is relative to the top of the repository, with forward slashes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<Measure>,
    /// A person judges each revision, and there need be no command.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub manual: bool,
}

/// The snapshot made by `--check`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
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
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Carried {
    pub path: String,
    pub sha256: String,
}

impl Script {
    pub(crate) fn snapshot(&self, snapshots: &Path) -> PathBuf {
        let name = Path::new(&self.name).file_name().unwrap_or_default();
        snapshots.join("check").join(name)
    }

    fn is_intact(&self, snapshots: &Path) -> bool {
        let Ok(saved) = fs::read(self.snapshot(snapshots)) else {
            return false;
        };
        // The first release saved a script from Windows mended, under the hash of the original.
        let is_original = |bytes: &Vec<u8>| sha256_hex(bytes) == self.sha256;
        is_original(&saved) || as_windows_saves(&decode(&saved)).iter().any(is_original)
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
            None if self.command.is_empty() => "(by eye)".to_owned(),
            None => shell_words::join(&self.command),
        }
    }

    /// The name of a snapshot that is no longer what was saved.
    pub(crate) fn damaged_snapshot(&self, snapshots: &Path) -> Option<&str> {
        let script = self
            .script
            .as_ref()
            .filter(|script| !script.is_intact(snapshots));
        let is_intact = |carried: &Carried| {
            sha256_of(&carried.snapshot(snapshots)).is_ok_and(|hash| hash == carried.sha256)
        };
        let carried = self.carried.iter().find(|carried| !is_intact(carried));
        script
            .map(|script| &*script.name)
            .or(carried.map(|carried| &*carried.path))
    }

    /// Whether today's version of this path is put into every revision.
    pub(crate) fn carries(&self, path: &Path) -> bool {
        let script = self.script.iter().filter_map(|s| s.path.as_ref());
        let mut carried = self.carried.iter().map(|c| &c.path).chain(script);
        carried.any(|carried| path.starts_with(carried))
    }
}

/// Of a file, or of the list that `sha256sum` would print for a folder's files.
pub fn sha256_of(path: &Path) -> Result<String> {
    let of_file = |file: &Path| {
        fs::read(file)
            .cannot("read", file)
            .map(|bytes| sha256_hex(&bytes))
    };
    if path.is_file() {
        return of_file(path);
    }
    let mut list = String::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(io::Error::from).cannot("read", path)?;
        if entry.file_type().is_file() {
            let name = platform::path_to_git(entry.path().strip_prefix(path).unwrap_or(path));
            list += &format!("{}  {name}\n", of_file(entry.path())?);
        }
    }
    Ok(sha256_hex(list.as_bytes()))
}
