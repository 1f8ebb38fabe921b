//! Reading raw objects, through git2 or one long-lived `git cat-file`.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Mutex, OnceLock};

use super::running::RunningGit;
use super::{Oid, Repo, fetch};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

#[derive(Default)]
pub(super) struct Objects {
    database: OnceLock<Option<git2::Odb<'static>>>,
    sizes: Mutex<Option<RunningGit>>,
    contents: Mutex<Option<RunningGit>>,
}

impl Repo {
    /// A file's content. Ask [`Self::blob_size`] first where it may be huge.
    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.with_object(id, <[u8]>::to_vec)
    }

    pub fn blob_size(&self, id: Oid) -> Result<u64> {
        let quick = self
            .database()
            .map(|database| database.read_header(id.to_git2()?));
        if let Some(Ok((size, _))) = quick {
            return Ok(size as u64);
        }
        self.ask_cat_file(id, quick.is_some(), Want::Size)
            .map(|(size, _)| size)
    }

    pub fn has_object(&self, id: Oid) -> bool {
        match self.database().zip(id.to_git2().ok()) {
            Some((database, id)) => database.exists(id),
            None => self.blob_size(id).is_ok(),
        }
    }

    /// Lends an object's bytes without copying them.
    pub(super) fn with_object<T>(&self, id: Oid, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        match self.database().map(|database| database.read(id.to_git2()?)) {
            Some(Ok(object)) => Ok(read(object.data())),
            quick => Ok(read(
                &self.ask_cat_file(id, quick.is_some(), Want::Content)?.1,
            )),
        }
    }

    fn database(&self) -> Option<&git2::Odb<'static>> {
        let open = || {
            let database = self.git2_can_read().then(git2::Odb::new)?.ok()?;
            for folder in [Some(self.objects_dir()), self.fetch_into.clone()]
                .iter()
                .flatten()
            {
                database.add_disk_alternate(folder.to_str()?).ok()?;
            }
            Some(database)
        };
        self.objects.database.get_or_init(open).as_ref()
    }

    fn ask_cat_file(&self, id: Oid, git2_missed: bool, want: Want) -> Result<(u64, Vec<u8>)> {
        // git takes seconds to agree that a partial clone lacks an object.
        if git2_missed && self.is_partial() && self.fetch_into.is_none() {
            return Err(self.missing(id));
        }
        let (slot, mode) = match want {
            Want::Size => (&self.objects.sizes, "--batch-check"),
            Want::Content => (&self.objects.contents, "--batch"),
        };
        let mut slot = lock(slot);
        let mut cat_file = match slot.take() {
            Some(running) => running,
            None => RunningGit::start(self.git(["cat-file", mode])?)?,
        };
        match ask(&mut cat_file, id, want) {
            Ok(found) => {
                *slot = Some(cat_file);
                found.ok_or_else(|| self.missing(id))
            }
            Err(_) => Err(cat_file.into_error()),
        }
    }

    fn missing(&self, id: Oid) -> Error {
        if self.is_partial() {
            return fetch::not_fetched(&format!("object {}", id.short()));
        }
        let message = format!("object {} is missing from '{}'", id.short(), self.name());
        Error::new(ErrorKind::MissingObject, message).hint("check the repository with 'git fsck'")
    }
}

pub(super) fn unreadable(id: Oid, kind: &str) -> Error {
    let message = format!("object {} is not a readable {kind}", id.short());
    Error::new(ErrorKind::Git, message).hint("check the repository with 'git fsck'")
}

#[derive(Clone, Copy, PartialEq)]
enum Want {
    Size,
    Content,
}

/// The size and, if wanted, the content; `None` for a missing object.
fn ask(cat_file: &mut RunningGit, id: Oid, want: Want) -> io::Result<Option<(u64, Vec<u8>)>> {
    cat_file.input.write_all(format!("{id}\n").as_bytes())?;
    let (replies, mut header) = (&mut cat_file.output, String::new());
    replies.read_line(&mut header)?;
    let last = header.split_whitespace().last().unwrap_or_default();
    if last == "missing" {
        return Ok(None);
    }
    let size: u64 = last.parse().map_err(io::Error::other)?;
    let mut content = Vec::new();
    if want == Want::Content {
        replies.take(size).read_to_end(&mut content)?;
        // The closing newline, which also proves that the content was whole.
        replies.read_exact(&mut [0])?;
    }
    Ok(Some((size, content)))
}
