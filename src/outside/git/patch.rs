//! Reading git's patch and raw diff formats.

use std::io::BufRead;

use bstr::io::BufReadExt;
use bstr::{BStr, BString, ByteSlice};

use super::program::unreadable_output;
use super::{FileMode, Oid};
use crate::base::error::{Error, ErrorKind, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileDiff {
    /// `None` for an added file.
    pub old: Option<FileSide>,
    /// `None` for a deleted file.
    pub new: Option<FileSide>,
    pub binary: bool,
    pub hunks: Vec<PatchHunk>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileSide {
    pub path: BString,
    /// Only in a raw diff, as is the id.
    pub mode: Option<FileMode>,
    /// A file on disk may not be stored.
    pub id: Option<Oid>,
}

/// Lines count from 1. A side with no lines starts at the line before the change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PatchHunk {
    pub old_start: usize,
    pub old_count: usize,
    pub new_start: usize,
    pub new_count: usize,
}

impl FileDiff {
    /// The new path, or a deleted file's old one.
    pub fn path(&self) -> &BStr {
        let side = self.new.as_ref().or(self.old.as_ref());
        side.map(|side| side.path.as_bstr()).unwrap_or_default()
    }

    fn at(path: BString) -> Self {
        let side = FileSide {
            path,
            mode: None,
            id: None,
        };
        Self {
            old: Some(side.clone()),
            new: Some(side),
            binary: false,
            hunks: Vec::new(),
        }
    }

    /// `None` if the line is malformed. Those of a hunk's body start with a sign, and are passed over.
    fn take_line(&mut self, line: &[u8]) -> Option<()> {
        let after = |prefix: &str| line.strip_prefix(prefix.as_bytes());
        if line.starts_with(b"@@ ") {
            self.hunks.push(PatchHunk::from_header(line)?);
        } else if line.starts_with(b"new file mode ") {
            self.old = None;
        } else if line.starts_with(b"deleted file mode ") {
            self.new = None;
        } else if let Some(path) = after("rename from ") {
            self.old.as_mut()?.path = unquote(path);
        } else if let Some(path) = after("rename to ") {
            self.new.as_mut()?.path = unquote(path);
        } else if line.starts_with(b"Binary files ") {
            self.binary = true;
        }
        Some(())
    }
}

impl PatchHunk {
    fn from_header(line: &[u8]) -> Option<Self> {
        let mut ranges = line.split_str(" ").skip(1).map(|range| {
            let range = range.get(1..)?.to_str().ok()?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            Some((start.parse().ok()?, count.parse().ok()?))
        });
        let (old_start, old_count) = ranges.next()??;
        let (new_start, new_count) = ranges.next()??;
        Some(Self {
            old_start,
            old_count,
            new_start,
            new_count,
        })
    }
}

/// Reads the headers of `--patch` output. A change of type comes as a deletion and an addition.
pub(super) fn read(mut patch: &mut dyn BufRead) -> Result<Vec<FileDiff>> {
    let mut files: Vec<FileDiff> = Vec::new();
    let mut malformed = None;
    let reading = (&mut patch).for_byte_line(|line| {
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            files.push(FileDiff::at(header_path(names)));
        } else if files
            .last_mut()
            .and_then(|file| file.take_line(line))
            .is_none()
        {
            malformed = Some(unexpected(line));
        }
        Ok(malformed.is_none())
    });
    reading.map_err(unreadable_output)?;
    malformed.map_or(Ok(files), Err)
}

/// Reads `--raw -z --no-abbrev --no-renames` output.
pub(super) fn read_raw(output: &[u8]) -> Result<Vec<FileDiff>> {
    let mut files = Vec::new();
    let mut fields = output.split_str("\0");
    while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
        let words: Vec<&[u8]> = header
            .trim_start_with(|c| c == ':')
            .split_str(" ")
            .collect();
        let [old_mode, new_mode, old_id, new_id, _status] = words[..] else {
            return Err(unexpected(header));
        };
        let side = |mode, id| {
            FileMode::from_octal(mode).map(|mode| FileSide {
                path: path.into(),
                mode: Some(mode),
                id: Oid::from_hex(id).filter(|id| !id.is_zero()),
            })
        };
        let mut file = FileDiff::at(path.into());
        // A conflicted file has neither side.
        if let sides @ ((Some(_), _) | (_, Some(_))) =
            (side(old_mode, old_id), side(new_mode, new_id))
        {
            (file.old, file.new) = sides;
        }
        files.push(file);
    }
    Ok(files)
}

/// The two names are equally long, except in a rename, whose later headers give both again.
fn header_path(names: &[u8]) -> BString {
    let first = unquote(&names[..names.len() / 2]);
    first.get(2..).unwrap_or_default().into()
}

/// Undoes git's C-style quoting of unusual paths.
pub fn unquote(path: &[u8]) -> BString {
    let Some(quoted) = path
        .strip_prefix(b"\"")
        .and_then(|path| path.strip_suffix(b"\""))
    else {
        return path.into();
    };
    let mut bytes = quoted.iter().copied();
    let mut plain = BString::default();
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                let digits = bytes.by_ref().take(2);
                digits.fold(first & 3, |value, digit| value << 3 | digit & 7)
            }
            Some(letter) => match b"abtnvfr".find_byte(letter) {
                Some(index) => 7 + index as u8,
                None => letter,
            },
        });
    }
    plain
}

fn unexpected(line: &[u8]) -> Error {
    let line: String = line.chars().take(80).collect();
    Error::new(
        ErrorKind::Git,
        format!("cannot read git's diff at '{}'", line.trim_end()),
    )
}
