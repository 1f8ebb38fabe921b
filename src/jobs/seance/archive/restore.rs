//! Brings an archived project back. It runs nothing, not even git.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::meter::Meter;
use super::unpack::{Unpacked, unpack};
use super::{BroughtIn, LeftOut, Staging};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform::{self, real_path};
use crate::base::text::{count, size};
use crate::jobs::seance::risk::inventory::list;

/// What [`restore`] unpacks, and where to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RestoreRequest {
    pub archive: PathBuf,
    /// It becomes the project's top folder, and must be new or empty.
    pub folder: PathBuf,
}

impl RestoreRequest {
    pub fn new(archive: impl Into<PathBuf>, folder: impl Into<PathBuf>) -> Self {
        Self {
            archive: archive.into(),
            folder: folder.into(),
        }
    }
}

/// A project that is back, with every checksum right.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Restored {
    pub path: String,
    pub archive: String,
    /// Where it was when it was archived.
    pub source: String,
    pub created: Date,
    pub files: usize,
    pub bytes: u64,
    /// "1,204 files, 38 MB, every checksum right".
    pub summary: String,
    /// What its build has to make again, the largest first.
    pub left_out: Vec<LeftOut>,
    pub brought_in: Vec<BroughtIn>,
}

/// Unpacks an archive into a new or empty folder, as `git seance restore` does.
pub fn restore(context: &Context, request: &RestoreRequest) -> Result<Restored> {
    let archive = context.env.absolute(&request.archive);
    let folder = context.env.absolute(&request.folder);
    let opened = File::open(&archive).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (length, file) =
        (opened.cannot("read", &archive)).map_err(|it| it.hint("check the path"))?;
    let missing = folder
        .ancestors()
        .take_while(|it| it.symlink_metadata().is_err());
    let missing: Vec<_> = missing.collect();
    if missing.is_empty() {
        refuse_unless_empty(&folder)?;
    }
    let meter = Meter::new(context, "restoring", length);
    let unpacked = (fs::create_dir_all(&folder).cannot("create", &folder))
        .and_then(|()| fill(&real_path(&folder), &archive, Metered(file, &meter)));
    let unpacked = unpacked.map_err(|error| {
        missing.iter().for_each(|made| drop(fs::remove_dir(made)));
        match error.hints.is_empty() {
            true => error.hint("nothing was restored, and the archive is as it was"),
            false => error,
        }
    })?;
    unpacked.finish_folders(&folder, !missing.is_empty())?;
    let Unpacked {
        manifest,
        files,
        bytes,
        ..
    } = unpacked;
    Ok(Restored {
        path: real_path(&folder).display().to_string(),
        archive: archive.display().to_string(),
        source: manifest.source,
        created: manifest.created,
        summary: format!(
            "{}, {}, every checksum right",
            count(files, "file"),
            size(bytes)
        ),
        left_out: manifest.left_out,
        brought_in: manifest.brought_in,
        files,
        bytes,
    })
}

fn refuse_unless_empty(folder: &Path) -> Result<()> {
    let is_leftover = |it: &DirEntry| {
        it.file_name()
            .to_string_lossy()
            .starts_with("incomplete-restore-")
    };
    let hint = match list(folder) {
        Ok(inside) if inside.is_empty() => return Ok(()),
        Ok(inside) if inside.iter().any(is_leftover) => {
            "it holds a restore that never finished; delete it, or name a new folder"
        }
        _ => "nothing is overwritten; name a new folder",
    };
    let message = format!("'{}' exists, and is not an empty folder", folder.display());
    Err(Error::usage(message).hint(hint))
}

/// Nothing leaves the scratch folder until all is checked, and what makes it a repository goes last.
fn fill(folder: &Path, archive: &Path, input: Metered<'_>) -> Result<Unpacked> {
    let (scratch, meter) = (Staging::inside(folder, "restore")?, input.1);
    let unpacked = unpack(input, archive, &scratch.0, folder, &|_| meter.advance(0))?;
    let mut entries = list(&scratch.0).cannot("read", &scratch.0)?;
    entries.sort_by_key(|it| it.file_name() == ".git" || it.file_name() == "HEAD");
    let mut moved: Vec<PathBuf> = Vec::new();
    for entry in entries {
        let place = folder.join(entry.file_name());
        let renamed = match place.symlink_metadata() {
            Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
            Err(_) => fs::rename(entry.path(), &place),
        };
        if let Err(cause) = renamed {
            moved.iter().for_each(|it| drop(platform::remove_tree(it)));
            return Err(Error::io("create", &place, &cause));
        }
        moved.push(place);
    }
    Ok(unpacked)
}

struct Metered<'a>(File, &'a Meter<'a>);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        // The unpacker notices a cancellation itself, and does not take it for damage.
        self.1.advance(count as u64).ok();
        Ok(count)
    }
}
