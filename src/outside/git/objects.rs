//! Reading raw objects, through git2 or one long-lived `git cat-file`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use super::program::{Explainer, failure, read_complaints};
use super::{Oid, Repo, fetch};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

#[derive(Default)]
pub(super) struct Objects {
    database: OnceLock<Option<git2::Odb<'static>>>,
    sizes: Mutex<Option<CatFile>>,
    contents: Mutex<Option<CatFile>>,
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
        let slot = match want {
            Want::Size => &self.objects.sizes,
            Want::Content => &self.objects.contents,
        };
        let mut slot = lock(slot);
        let mut cat_file = match slot.take() {
            Some(running) => running,
            None => CatFile::start(self, want)?,
        };
        match cat_file.ask(id) {
            Ok(found) => {
                *slot = Some(cat_file);
                found.ok_or_else(|| self.missing(id))
            }
            Err(_) => Err(cat_file.cause_of_death()),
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

#[derive(Clone, Copy, PartialEq)]
enum Want {
    Size,
    Content,
}

struct CatFile {
    want: Want,
    child: Child,
    explain: Option<Explainer>,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    complaints: Option<JoinHandle<String>>,
}

impl CatFile {
    fn start(repo: &Repo, want: Want) -> Result<Self> {
        let mode = match want {
            Want::Size => "--batch-check",
            Want::Content => "--batch",
        };
        let git = repo.git(["cat-file", mode])?;
        let (explain, mut child) = (git.explainer(), git.spawn()?);
        match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
            (Some(requests), Some(replies), Some(stderr)) => Ok(Self {
                want,
                explain: Some(explain),
                child,
                requests,
                replies: BufReader::new(replies),
                complaints: Some(thread::spawn(|| read_complaints(stderr))),
            }),
            _ => Err(failure("cat-file", "it has no pipes")),
        }
    }

    /// The size and, if wanted, the content; `None` for a missing object.
    fn ask(&mut self, id: Oid) -> io::Result<Option<(u64, Vec<u8>)>> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let last = header.split_whitespace().last().unwrap_or_default();
        if last == "missing" {
            return Ok(None);
        }
        let size: u64 = last.parse().map_err(io::Error::other)?;
        let mut content = Vec::new();
        if self.want == Want::Content {
            (&mut self.replies).take(size).read_to_end(&mut content)?;
            // The closing newline, which also proves that the content was whole.
            self.replies.read_exact(&mut [0])?;
        }
        Ok(Some((size, content)))
    }

    fn cause_of_death(mut self) -> Error {
        let (complaints, explain) = (self.complaints.take(), self.explain.take());
        drop(self);
        let stderr = complaints.and_then(|reader| reader.join().ok());
        let stderr = stderr.unwrap_or_default();
        explain.map_or_else(|| failure("cat-file", &stderr), |explain| explain(&stderr))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // It only reads, and may already have gone.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
