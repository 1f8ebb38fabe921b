//! Writes a plan as a compressed tar stream.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use tar::{Builder, EntryType, Header};
use tempfile::NamedTempFile;

use super::format::{CHECKSUMS, MANIFEST, Manifest, checksum_line};
use super::meter::{Meter, WORK_OF_A_FILE};
use super::plan::{ArchivePlan, ItemKind, PlannedItem, join};
use super::proof::changed;
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::platform;

const CHUNK: usize = 256 << 10;
/// A longer target of a link needs an entry of its own.
const LONGEST_PLAIN_LINK: usize = 100;

pub fn pack(
    plan: &ArchivePlan,
    manifest: &Manifest,
    out: &NamedTempFile,
    meter: &Meter<'_>,
) -> Result<()> {
    let write = || -> io::Result<()> {
        let file = BufWriter::with_capacity(CHUNK, out.as_file());
        let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        // It covers what the files' checksums do not: names, modes and links.
        encoder.include_checksum(true)?;
        let spool = tempfile::tempfile_in(out.path().parent().unwrap_or(out.path()))?;
        let mut packer = Packer {
            tar: Builder::new(BufWriter::with_capacity(CHUNK, encoder)),
            checksums: BufWriter::new(spool),
            meter,
        };
        let own = || header(0o600, manifest.created.seconds().try_into().unwrap_or(0));
        let text = serde_json::to_vec_pretty(manifest)?;
        packer.bytes(own(), MANIFEST.as_bytes(), &text)?;
        for item in &plan.items {
            meter.advance(WORK_OF_A_FILE).map_err(io::Error::other)?;
            packer.item(plan, item, &join(manifest.folder.as_bytes(), &item.name))?;
        }
        let (mut checksums, mut last) = (packer.checksums.into_inner()?, own());
        last.set_size(checksums.stream_position()?);
        checksums.rewind()?;
        packer.tar.append_data(&mut last, CHECKSUMS, checksums)?;
        let encoder = packer.tar.into_inner()?.into_inner()?;
        encoder.finish()?.flush()
    };
    // A failure on the reading side travels through the tar writer in its own words.
    write().map_err(|cause| {
        cause.downcast().unwrap_or_else(|cause| {
            let message = format!("cannot write the archive: {}", describe_io(&cause));
            Error::new(ErrorKind::Io, message)
        })
    })
}

struct Packer<'a, W: Write> {
    tar: Builder<W>,
    checksums: BufWriter<File>,
    meter: &'a Meter<'a>,
}

fn header(mode: u32, seconds: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(EntryType::Regular);
    header.set_mode(mode);
    header.set_mtime(seconds);
    header.set_size(0);
    let (user, group) = platform::owner();
    header.set_uid(user.into());
    header.set_gid(group.into());
    header
}

impl<W: Write> Packer<'_, W> {
    fn item(&mut self, plan: &ArchivePlan, item: &PlannedItem, member: &[u8]) -> io::Result<()> {
        let since = item
            .modified
            .and_then(|it| it.duration_since(UNIX_EPOCH).ok());
        let mut header = header(item.mode, since.map_or(0, |it| it.as_secs()));
        let (source, path) = (plan.source(item), platform::path_from_git(member));
        match (item.kind, plan.rewritten.get(&item.name)) {
            (ItemKind::Folder, _) => {
                header.set_entry_type(EntryType::Directory);
                self.tar
                    .append_data(&mut header, path.join(""), io::empty())
            }
            (_, Some(content)) => self.bytes(header, member, content),
            (ItemKind::Link, None) => {
                header.set_entry_type(EntryType::Symlink);
                let target = fs::read_link(&source).map_err(|it| unreadable(&source, &it))?;
                let literal = platform::path_to_git(&target);
                if literal.len() > LONGEST_PLAIN_LINK {
                    return self.tar.append_link(&mut header, path, target);
                }
                header.set_link_name_literal(literal)?;
                self.tar.append_data(&mut header, path, io::empty())
            }
            (ItemKind::File, None) => {
                let mut reader = HashedFile {
                    file: File::open(&source).map_err(|it| unreadable(&source, &it))?,
                    path: &source,
                    left: item.bytes,
                    hasher: blake3::Hasher::new(),
                    meter: self.meter,
                };
                header.set_size(item.bytes);
                let room = item.bytes.min(CHUNK as u64) as usize;
                let buffered = BufReader::with_capacity(room, &mut reader);
                self.tar.append_data(&mut header, path, buffered)?;
                (self.checksums).write_all(&checksum_line(reader.hasher.finalize(), member))
            }
        }
    }

    fn bytes(&mut self, mut header: Header, member: &[u8], content: &[u8]) -> io::Result<()> {
        header.set_size(content.len() as u64);
        (self.tar).append_data(&mut header, platform::path_from_git(member), content)?;
        (self.checksums).write_all(&checksum_line(blake3::hash(content), member))
    }
}

/// Gives exactly as many bytes as the header promised, and hashes them.
struct HashedFile<'a> {
    file: File,
    path: &'a Path,
    left: u64,
    hasher: blake3::Hasher,
    meter: &'a Meter<'a>,
}

impl Read for HashedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = self.left.min(buffer.len() as u64) as usize;
        if room == 0 {
            return Ok(0);
        }
        let count = self.file.read(&mut buffer[..room]);
        let count = count.map_err(|cause| unreadable(self.path, &cause))?;
        if count == 0 {
            return Err(io::Error::other(changed(self.path)));
        }
        self.left -= count as u64;
        self.hasher.update(&buffer[..count]);
        self.meter.advance(count as u64).map_err(io::Error::other)?;
        Ok(count)
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::other(match cause.kind() {
        io::ErrorKind::NotFound => changed(path),
        _ => Error::io("read", path, cause).hint("no archive was written, as it would lack this"),
    })
}
