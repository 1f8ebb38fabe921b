//! The ways in which a repository can differ from a plain one, read without starting git.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind::NotFound;
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;

use super::Oid;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::settings::parse_git_bool;

#[derive(Debug, Clone, Default)]
pub(super) struct Shape {
    pub sha256: bool,
    pub reftable: bool,
    /// The remote that owes a partial clone its missing objects.
    pub promisor: Option<String>,
    /// Commits whose parents a shallow clone lacks.
    pub shallow: HashSet<Oid>,
    pub replace_refs: bool,
    /// The parents that `info/grafts` gives some commits in place of their own.
    pub grafts: HashMap<Oid, Vec<Oid>>,
    /// Sparse or split: git2 misreads the one and refuses the other.
    pub unusual_index: bool,
}

impl Shape {
    pub fn read(git_dir: &Path, common_dir: &Path) -> Result<Self> {
        let mut shape = Self::default();
        let config = common_dir.join("config");
        shape.read_config(&config).map_err(|cause| {
            let (path, cause) = (config.display(), cause.message());
            Error::new(ErrorKind::Git, format!("cannot read '{path}': {cause}"))
        })?;
        let shallow = read_optional(&common_dir.join("shallow"))?;
        shape.shallow = shallow.lines().filter_map(Oid::from_hex).collect();
        for line in read_optional(&common_dir.join("info/grafts"))?.lines() {
            let ids: Option<Vec<Oid>> = line.fields().map(Oid::from_hex).collect();
            if let Some((id, parents)) = ids.as_deref().and_then(<[Oid]>::split_first) {
                shape.grafts.entry(*id).or_insert_with(|| parents.to_vec());
            }
        }
        shape.replace_refs = has_entry(&common_dir.join("refs/replace"), "")?
            || read_optional(&common_dir.join("packed-refs"))?.contains_str(" refs/replace/");
        shape.unusual_index =
            git_dir.join("info/sparse-checkout").exists() || has_entry(git_dir, "sharedindex.")?;
        Ok(shape)
    }

    /// git2 reads the config file even of a repository that it will not open.
    fn read_config(&mut self, path: &Path) -> Result<(), git2::Error> {
        git2::Config::open(path)?.entries(None)?.for_each(|entry| {
            let key = entry.name_bytes().to_str_lossy();
            let value = if entry.has_value() {
                entry.value_bytes().to_str_lossy()
            } else {
                "true".into()
            };
            let promising = key
                .strip_prefix("remote.")
                .and_then(|key| key.strip_suffix(".promisor"));
            match (&*key, promising) {
                ("extensions.objectformat", _) => self.sha256 = value == "sha256",
                ("extensions.refstorage", _) => self.reftable = value != "files",
                ("extensions.partialclone", _) => self.promisor = Some(value.into_owned()),
                (_, Some(remote)) if parse_git_bool(&value) == Some(true) => {
                    self.promisor.get_or_insert_with(|| remote.to_owned());
                }
                _ => {}
            }
        })
    }

    pub fn git2_can_read(&self) -> bool {
        !(self.sha256 || self.reftable || self.is_rewritten())
    }

    /// Its history is not the one that its commits spell out.
    pub fn is_rewritten(&self) -> bool {
        self.replace_refs || !self.grafts.is_empty()
    }
}

/// A file that need not exist; an absent one is empty.
pub(super) fn read_optional(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == NotFound => Ok(Vec::new()),
        result => result.cannot("read", path),
    }
}

fn has_entry(folder: &Path, prefix: &str) -> Result<bool> {
    match fs::read_dir(folder) {
        Ok(entries) => Ok(entries
            .flatten()
            .any(|entry| entry.file_name().to_string_lossy().starts_with(prefix))),
        Err(cause) if matches!(cause.kind(), NotFound | io::ErrorKind::NotADirectory) => Ok(false),
        Err(cause) => Err(Error::io("read", folder, &cause)),
    }
}
