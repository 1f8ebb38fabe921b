//! Reads an archive into an empty folder, and checks it against its own checksums.
//!
//! Everything is created anew, in a folder that this run made. So no name or link in an archive
//! can lead to a write anywhere else.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::{BString, ByteSlice};
use serde::Deserialize;
use tar::{Entry, EntryType};

use super::format::{CHECKSUMS, MANIFEST, Manifest, VERSION, checksum_line};
use super::meter::WORK_OF_A_FILE;
use super::plan::under;
use crate::base::error::{Error, ErrorKind, IoContext, Result, describe_io};
use crate::base::platform;

const CHUNK: usize = 256 << 10;
const LARGEST_MANIFEST: u64 = 64 << 20;
const LONGEST_LINK: u64 = 64 << 10;

pub struct Unpacked {
    pub manifest: Manifest,
    pub files: usize,
    pub bytes: u64,
    /// Each folder's mode and time, which can be set only once it is full and in its place.
    folders: BTreeMap<BString, (u32, SystemTime)>,
}

struct Unpacker<'a> {
    archive: &'a Path,
    into: &'a Path,
    final_place: &'a Path,
    advance: &'a (dyn Fn(u64) -> Result<()> + Sync),
    worktree_links: HashSet<BString>,
    /// Of the checksum lines for all that has been read.
    lines: blake3::Hasher,
    buffer: Vec<u8>,
    done: Unpacked,
}

/// `archive` names the input in messages. What is written `into` is later moved to `final_place`.
pub fn unpack(
    input: impl Read,
    archive: &Path,
    into: &Path,
    final_place: &Path,
    advance: &(dyn Fn(u64) -> Result<()> + Sync),
) -> Result<Unpacked> {
    let broken = |cause: io::Error| damaged(archive, &describe_io(&cause));
    let decoder = zstd::Decoder::new(input).map_err(broken)?;
    let mut tar = tar::Archive::new(BufReader::with_capacity(CHUNK, decoder));
    let mut entries = tar.entries().map_err(broken)?;
    let (manifest, text) = manifest(archive, entries.next())?;
    let mut unpacker = Unpacker {
        archive,
        into,
        final_place,
        advance,
        worktree_links: (manifest.worktree_links.iter().map(|it| it.as_str().into())).collect(),
        lines: blake3::Hasher::new(),
        buffer: vec![0; CHUNK],
        done: Unpacked {
            manifest,
            files: 0,
            bytes: 0,
            folders: BTreeMap::new(),
        },
    };
    (unpacker.lines).update(&checksum_line(blake3::hash(&text), MANIFEST.as_bytes()));
    loop {
        let entry = entries
            .next()
            .ok_or_else(|| damaged(archive, "it has no checksums"))?;
        let mut entry = entry.map_err(broken)?;
        if *entry.path_bytes() != *CHECKSUMS.as_bytes() {
            unpacker.entry(&mut entry)?;
        } else if unpacker.copy(&mut entry, |_| Ok(()))? == unpacker.lines.finalize() {
            break;
        } else {
            return Err(damaged(archive, "its files do not match their checksums"));
        }
    }
    if entries.next().transpose().map_err(broken)?.is_some() {
        return Err(damaged(
            archive,
            "it has files that its checksums do not cover",
        ));
    }
    // zstd checks its own sum only at the very end.
    io::copy(&mut tar.into_inner(), &mut io::sink()).map_err(broken)?;
    Ok(unpacker.done)
}

fn manifest(
    archive: &Path,
    first: Option<io::Result<Entry<'_, impl Read>>>,
) -> Result<(Manifest, Vec<u8>)> {
    #[derive(Deserialize)]
    struct ManifestVersion {
        version: u32,
    }
    let name = archive.display();
    let first = first.and_then(io::Result::ok);
    let Some(first) = first.filter(|it| *it.path_bytes() == *MANIFEST.as_bytes()) else {
        let message = format!("'{name}' is damaged, or was not made by 'git seance archive'");
        return Err(Error::usage(message).hint("'tar -tf' lists what any tar file holds"));
    };
    let mut text = Vec::new();
    let read = first.take(LARGEST_MANIFEST).read_to_end(&mut text);
    read.map_err(|cause| damaged(archive, &describe_io(&cause)))?;
    let unreadable = |_| damaged(archive, "its manifest cannot be read");
    let ManifestVersion { version } = serde_json::from_slice(&text).map_err(unreadable)?;
    if version > VERSION {
        let message = format!("'{name}' has format {version}, and this program knows {VERSION}");
        return Err(Error::usage(message).hint("upgrade git-seance, or unpack it with 'tar -xf'"));
    }
    Ok((serde_json::from_slice(&text).map_err(unreadable)?, text))
}

fn damaged(archive: &Path, why: &str) -> Error {
    let message = format!("'{}' is damaged: {why}", archive.display());
    Error::new(ErrorKind::Io, message)
        .hint("nothing was restored; try another copy, or save what is left with 'tar -xf'")
}

fn unfit_name(member: &BString, why: &str) -> Error {
    Error::new(ErrorKind::Io, format!("cannot restore '{member}': {why}")).hint(
        "nothing was kept; use a disk that allows every name, such as a case-sensitive volume or WSL",
    )
}

impl Unpacker<'_> {
    fn entry(&mut self, entry: &mut Entry<'_, impl Read>) -> Result<()> {
        (self.advance)(WORK_OF_A_FILE)?;
        let member = BString::from(&*entry.path_bytes());
        let archive = self.archive;
        let refused = || damaged(archive, &format!("'{member}' has no place in it"));
        let mut parts = member.split_str("/").skip(1);
        if parts.any(platform::is_reserved_name) {
            return Err(unfit_name(&member, "this system does not allow its name"));
        }
        let name = self.name(&member).ok_or_else(refused)?;
        let (path, header) = (under(self.into, &name), entry.header());
        let seconds = Duration::from_secs(header.mtime().map_err(|_| refused())?);
        let time = UNIX_EPOCH.checked_add(seconds).ok_or_else(refused)?;
        let mode = header.mode().map_err(|_| refused())? & 0o777;
        let uncreated = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AlreadyExists => unfit_name(
                &member,
                "this disk takes its name for an earlier one, as when they differ only by case",
            ),
            _ => Error::io("create", &path, &cause),
        };
        match header.entry_type() {
            EntryType::Directory => {
                if !name.is_empty() {
                    fs::create_dir(&path).map_err(uncreated)?;
                }
                self.done.folders.insert(name, (mode, time));
                return Ok(());
            }
            EntryType::Symlink => {
                let target = platform::path_from_git(&entry.link_name_bytes().ok_or_else(refused)?);
                platform::create_symlink(&target, &path).map_err(uncreated)?;
            }
            EntryType::Regular => {
                let mut file = File::create_new(&path).map_err(uncreated)?;
                let mut write = |bytes: &[u8]| file.write_all(bytes).cannot("write", &path);
                let hash = if self.worktree_links.contains(&name) {
                    let mut link = Vec::new();
                    let hash = self.copy(&mut entry.take(LONGEST_LINK), |bytes| {
                        link.extend_from_slice(bytes);
                        Ok(())
                    })?;
                    write(&self.absolute(&name, &link))?;
                    hash
                } else {
                    self.copy(entry, write)?
                };
                platform::set_mode_and_time(&file, mode, time).cannot("write", &path)?;
                self.lines.update(&checksum_line(hash, &member));
                self.done.bytes += entry.size();
            }
            _ => return Err(refused()),
        }
        self.done.files += 1;
        Ok(())
    }

    /// From the project's top, if it is one plain name in a folder that is already made.
    fn name(&self, member: &[u8]) -> Option<BString> {
        let member = member.strip_suffix(b"/").unwrap_or(member);
        let rest = member.strip_prefix(self.done.manifest.folder.as_bytes())?;
        if rest.is_empty() {
            return Some(BString::default());
        }
        let name = rest.strip_prefix(b"/")?;
        let (folder, own) = name.rsplit_once_str("/").unwrap_or((b"", name));
        let path = platform::path_from_git(own);
        let is_plain = matches!(
            path.components().collect::<Vec<_>>()[..],
            [Component::Normal(_)]
        );
        let is_placed = !name.starts_with(b"/") && self.done.folders.contains_key(folder.as_bstr());
        (is_plain && is_placed).then(|| name.into())
    }

    fn copy(
        &mut self,
        entry: &mut impl Read,
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        loop {
            let count = entry.read(&mut self.buffer);
            let count = count.map_err(|cause| damaged(self.archive, &describe_io(&cause)))?;
            if count == 0 {
                return Ok(hasher.finalize());
            }
            hasher.update(&self.buffer[..count]);
            write(&self.buffer[..count])?;
            (self.advance)(count as u64)?;
        }
    }

    /// A line that holds a path from the folder of the file `name`, made absolute.
    fn absolute(&self, name: &[u8], link: &[u8]) -> Vec<u8> {
        let mut path: PathBuf = under(self.final_place, name);
        path.pop();
        for part in link.strip_suffix(b"\n").unwrap_or(link).split_str("/") {
            match part {
                b".." => drop(path.pop()),
                part => path.push(platform::path_from_git(part)),
            }
        }
        [&platform::path_to_git(&path)[..], b"\n"].concat()
    }
}

impl Unpacked {
    /// A top folder that the user made keeps its own mode.
    pub fn finish_folders(&self, top: &Path, is_top_ours: bool) -> Result<()> {
        for (name, &(mode, time)) in self.folders.iter().rev() {
            if is_top_ours || !name.is_empty() {
                let path = under(top, name);
                platform::finish_folder(&path, mode, time).cannot("write", &path)?;
            }
        }
        Ok(())
    }
}
