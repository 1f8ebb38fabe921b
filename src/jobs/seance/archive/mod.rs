//! `git seance archive` and `restore`: all of a project in one `.tar.zst`.
//!
//! A `plan` lists what goes in, and `relink` makes it stand alone. `pack` writes it while `unpack`
//! restores it into a scratch folder, and `proof` compares that with the original.

mod format;
mod meter;
mod pack;
mod plan;
mod proof;
mod relink;
mod restore;
mod unpack;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use tempfile::NamedTempFile;

pub use format::{BroughtIn, LeftOut};
pub use restore::{RestoreRequest, Restored, restore};

use super::risk::inventory;
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform::{self, real_path};
use crate::base::text::{count, listed, size};
use crate::outside::git::{Checkout, Repo};
use format::Manifest;
use meter::Meter;
use plan::ArchivePlan;

/// What [`archive`] packs, and where to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ArchiveRequest {
    /// The top folder of the repository.
    pub repository: PathBuf,
    /// A file that does not exist yet, or a folder in which to write `NAME.tar.zst`.
    pub out: PathBuf,
}

impl ArchiveRequest {
    pub fn new(repository: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self {
            repository: repository.into(),
            out: out.into(),
        }
    }
}

/// An archive that has been written, restored and found to match.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Archived {
    /// The project's folder, which is still there.
    pub path: String,
    pub archive: String,
    pub files: usize,
    /// Of the files, before compression.
    pub bytes: u64,
    pub archive_bytes: u64,
    /// "1,204 files, 38 MB, packed into 12 MB".
    pub summary: String,
    /// What the restored copy was compared by, in a sentence.
    pub proof: String,
    /// The largest first.
    pub left_out: Vec<LeftOut>,
    pub brought_in: Vec<BroughtIn>,
    /// The files inside that hold secrets by convention.
    pub secret_files: Vec<String>,
    pub warnings: Vec<String>,
}

/// Writes all of a project that cannot be rebuilt to one file, as `git seance archive` does.
/// It deletes nothing, and the file appears only once a restored copy has matched.
pub fn archive(context: &Context, request: &ArchiveRequest) -> Result<Archived> {
    let top = top_folder(context, &request.repository)?;
    let name = top.file_name().unwrap_or("project".as_ref());
    let name = name.to_string_lossy().into_owned();
    let out = destination(&context.env.absolute(&request.out), &name)?;
    context.notices.progress("listing its files");
    let plan = ArchivePlan::of(context, &top)?;
    if let Some(place) = plan.folders.iter().find(|it| out.starts_with(&it.source)) {
        let (out, place) = (out.display(), place.source.display());
        return Err(Error::usage(format!("'{out}' is inside '{place}'"))
            .hint("write the archive outside the folder that it is to replace"));
    }
    let manifest = Manifest::of(&plan, &name, Date::local(context.env.now()));

    let scratch = Staging::inside(out.parent().unwrap_or(&out), "archive")?;
    let draft = NamedTempFile::new_in(&scratch.0).cannot("write", &out)?;
    let copy = scratch.0.join("proof");
    let written = pack_and_unpack(context, &plan, &manifest, &draft, &copy);
    written.map_err(|error| match error.kind {
        ErrorKind::Io if error.hints.is_empty() => error.hint(format!(
            "no archive was written; it needs up to {} beside '{}', on a disk that keeps links",
            size(2 * plan.bytes()),
            out.display()
        )),
        _ => error,
    })?;
    // The user may delete the original next, so the archive has to be on the disk.
    let unread = thread::scope(|scope| {
        let synced = scope.spawn(|| draft.as_file().sync_all());
        let unread = proof::compare(context, &plan, &copy);
        context.notices.progress("clearing the scratch folder");
        proof::clear(&plan, &copy);
        joined(synced).cannot("write", &out).and(unread)
    })?;
    context.cancel.check()?;
    let archive_bytes = draft.as_file().metadata().cannot("write", &out)?.len();
    let kept = draft.persist_noclobber(&out).map_err(|cause| cause.error);
    (kept.and_then(|_| platform::sync_name(&out))).cannot("write", &out)?;

    let secret_files = plan.secret_files();
    let mut warnings = vec![secrets_warning(&secret_files)];
    let proven = plan.checkouts.len() - unread.len();
    warnings.extend(plan.warnings.iter().cloned().chain(unread));
    let (files, bytes) = (plan.files().count(), plan.bytes());
    Ok(Archived {
        path: manifest.source,
        archive: out.display().to_string(),
        summary: format!(
            "{}, {}, packed into {}",
            count(files, "file"),
            size(bytes),
            size(archive_bytes)
        ),
        proof: "restored into a scratch folder: every file matches".to_owned()
            + &match proven {
                0 => String::new(),
                1 => ", and so do the refs and the status".to_owned(),
                _ => format!(", and so do the refs and status of {proven} checkouts"),
            },
        left_out: manifest.left_out,
        brought_in: manifest.brought_in,
        files,
        bytes,
        archive_bytes,
        secret_files,
        warnings,
    })
}

/// Only the top will do: a folder under a home folder that is a work tree is not that work tree.
fn top_folder(context: &Context, path: &Path) -> Result<PathBuf> {
    let top = real_path(&context.env.absolute(path));
    let is_bare = inventory::list(&top).is_ok_and(|it| inventory::is_git_folder(&it));
    if top.join(".git").exists() {
        return Ok(top);
    }
    if is_bare {
        return Ok(Checkout::folder_of(&top).unwrap_or(top));
    }
    let repo = Repo::discover(&context.env, &top)?;
    let root = Checkout::folder_of(repo.root()).unwrap_or_else(|| repo.root().to_owned());
    let message = format!("'{}' is not the top of a repository", top.display());
    Err(Error::usage(message).hint(format!("it lies in '{}'", root.display())))
}

fn destination(out: &Path, name: &str) -> Result<PathBuf> {
    let out = match out.is_dir() {
        true => out.join(format!("{name}.tar.zst")),
        false => out.to_owned(),
    };
    if out.symlink_metadata().is_ok() {
        return Err(Error::usage(format!("'{}' already exists", out.display()))
            .hint("nothing is overwritten; choose another name"));
    }
    let folder = out.parent().unwrap_or(&out);
    let found = folder.metadata().cannot("write to", folder);
    found.map_err(|error| error.hint("name a file in a folder that exists"))?;
    Ok(real_path(folder).join(out.file_name().unwrap_or_default()))
}

fn secrets_warning(files: &[String]) -> String {
    let among = match files {
        [] => "in its history and config".to_owned(),
        _ => format!("such as {}", listed(files.iter().map(String::as_str))),
    };
    format!(
        "the archive is not encrypted, and the project's secrets are inside, {among}; \
         only you may read it"
    )
}

/// The restoring follows close behind the writing, and reads what the file really holds.
fn pack_and_unpack(
    context: &Context,
    plan: &ArchivePlan,
    manifest: &Manifest,
    draft: &NamedTempFile,
    copy: &Path,
) -> Result<()> {
    let meter = Meter::new(context, "packing and restoring", 2 * plan.work());
    let is_written = AtomicBool::new(false);
    let follower = Follower {
        file: draft.reopen().cannot("read", draft.path())?,
        is_written: &is_written,
    };
    std::fs::create_dir(copy).cannot("create", copy)?;
    let (packed, unpacked) = thread::scope(|scope| {
        let unpacked = scope.spawn(|| {
            let advance = |work| meter.advance(work);
            let unpacked = unpack::unpack(follower, draft.path(), copy, copy, &advance);
            unpacked.inspect_err(|_| meter.stop())
        });
        let packed = pack::pack(plan, manifest, draft, &meter);
        is_written.store(true, SeqCst);
        (packed, joined(unpacked))
    });
    context.cancel.check()?;
    match packed {
        // It was stopped because the restoring had failed.
        Err(error) if error.kind == ErrorKind::Interrupted => unpacked.and(Err(error)),
        packed => packed.and(unpacked).map(drop),
    }
}

fn joined<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Reads a file that is still growing.
struct Follower<'a> {
    file: File,
    is_written: &'a AtomicBool,
}

impl Read for Follower<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_written = self.is_written.load(SeqCst);
            match self.file.read(buffer)? {
                0 if !is_written && !buffer.is_empty() => thread::sleep(Duration::from_millis(2)),
                count => return Ok(count),
            }
        }
    }
}

/// A private folder for unfinished work. Should a kill leave it behind, its name says what it is.
struct Staging(PathBuf);

impl Staging {
    fn inside(folder: &Path, job: &str) -> Result<Self> {
        let prefix = format!("incomplete-{job}-");
        let mut builder = tempfile::Builder::new();
        let made = (builder.prefix(&prefix).tempdir_in(folder)).cannot("write to", folder)?;
        let scratch = Self(made.keep());
        platform::set_mode(&scratch.0, 0o700).cannot("write to", folder)?;
        Ok(scratch)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed only takes room, under a name that says so.
        platform::remove_tree(&self.0).ok();
    }
}
