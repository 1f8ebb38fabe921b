//! Where a line that seems new stood before: in a version of its file from before it was removed,
//! or as a twin that it was copied from. Most new lines are just that, so both searches are short.

use std::sync::Arc;

use bstr::ByteSlice;

use super::lineage::{Ancestor, Heir};
use super::reader::{HistoryReader, stem_and_extension};
use super::rewrite::Rewrite;
use super::version::Version;
use crate::base::error::Result;
use crate::outside::git::{Commit, Oid};

/// How far back a removed line is looked for, in versions of its file and in seconds.
const MOST_VERSIONS: usize = 16;
const LONGEST_ABSENCE: i64 = 2 * 365 * 24 * 3600;
/// How much of a folder is searched for a twin, in files and in bytes.
const MOST_SIBLINGS: usize = 16;
const MOST_SIBLING_BYTES: u64 = 512 << 10;
/// A line with more twins than this is an idiom, with no one origin.
const MOST_TWINS: usize = 3;

/// A version of a file, and the commit that replaced it.
pub struct Superseded {
    pub version: Arc<Version>,
    /// A commit at which it stands.
    pub at: Oid,
    pub by: Oid,
}

/// The last few versions of a file before the one at `parent` of `commit`, newest first.
pub fn recent_versions(
    reader: &mut HistoryReader,
    commit: &Commit,
    parent: Oid,
    file: &Version,
) -> Result<Vec<Superseded>> {
    let oldest = commit.committer.date.seconds() - LONGEST_ABSENCE;
    let mut versions = Vec::new();
    let mut newer = reader.last_touch(parent, &file.path)?;
    while let Some(touch) = newer.filter(|touch| touch.seconds >= oldest)
        && let Some(&at) = touch.earlier.first()
        && versions.len() < MOST_VERSIONS
    {
        newer = reader.last_touch(at, &file.path)?;
        let blob = newer.as_ref().and_then(|older| older.blob);
        versions.push(Superseded {
            version: reader.version(file.path.as_ref(), blob)?,
            at,
            by: touch.commit,
        });
    }
    Ok(versions)
}

/// The version from which the heir, which reads `text`, was removed, and its line there. `absent`
/// is the file as it was just before the heir came back.
pub fn removal<'v>(
    (heir, text): (&Heir, &str),
    absent: &Arc<Version>,
    versions: &'v [Superseded],
) -> Result<Option<(&'v Superseded, Ancestor)>> {
    let copies = |version: &Version| version.lines_reading(text).count();
    let left = copies(absent);
    let Some(holder) = versions.iter().find(|old| copies(&old.version) > left) else {
        return Ok(None);
    };
    let Some(ancestor) = heir.copied_from(&holder.version) else {
        return Ok(None);
    };
    let since = Rewrite::between(Arc::clone(&holder.version), Arc::clone(absent))?;
    let was_removed = since.removed_lines().any(|line| line == ancestor.line);
    Ok(was_removed.then_some((holder, ancestor)))
}

/// The files of the same kind in the same folder at `commit`, those named most like it first.
pub fn siblings(reader: &HistoryReader, commit: Oid, path: &[u8]) -> Result<Vec<Arc<Version>>> {
    let folder = path.rsplit_once_str("/").map_or(&b""[..], |(it, _)| it);
    let mut files = reader.repo.files_in(commit, folder)?;
    files.retain(|file| {
        file.path != path && stem_and_extension(&file.path).1 == stem_and_extension(path).1
    });
    files.sort_by_key(|file| {
        let is_same = |(a, b): &(&u8, &u8)| a == b;
        let start = path.iter().zip(file.path.iter()).take_while(is_same);
        let ends = path.iter().rev().zip(file.path.iter().rev());
        std::cmp::Reverse(start.count() + ends.take_while(is_same).count())
    });
    let (mut siblings, mut room) = (Vec::new(), MOST_SIBLING_BYTES);
    for file in files.iter().take(MOST_SIBLINGS) {
        if let Some(left) = room.checked_sub(reader.repo.blob_size(file.id)?) {
            room = left;
            siblings.push(reader.version(file.path.as_ref(), Some(file.id))?);
        }
    }
    Ok(siblings)
}

/// The line of these files that the heir, whose code is `code`, is most plausibly a copy of.
pub fn twin((heir, code): (&Heir, &str), files: &[Arc<Version>]) -> Option<Ancestor> {
    let code = code.trim();
    let twins_in = |file: &Version| {
        let same = file.lines_holding(code);
        Vec::from_iter(same.filter(|&line| file.code(line).trim() == code))
    };
    let twins: Vec<_> = files.iter().map(|file| (file, twins_in(file))).collect();
    if twins.iter().map(|(_, lines)| lines.len()).sum::<usize>() > MOST_TWINS {
        return None;
    }
    twins
        .into_iter()
        .filter_map(|(file, lines)| heir.most_at_home(file, lines.into_iter()))
        .max_by(|a, b| a.score.total_cmp(&b.score))
}
