//! The project's own text files, as they are on disk, or at HEAD where there is no checkout.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;

use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::redact::is_secret_file;
use crate::base::text;
use crate::base::text::{count, some_of};
use crate::evidence::names;
use crate::outside::git::{FileStatus, Oid, Repo, Work};

/// A larger file is data, not writing.
const LARGEST_FILE: u64 = 8 << 20;
/// So is a folder of untracked text beyond this.
const MOST_UNTRACKED: usize = 64 << 20;

/// A file's content, or why there is none.
pub enum FileText {
    Bytes(Vec<u8>),
    /// On disk, and not read past its start.
    Binary,
    Absent,
    /// A symlink, a pipe or the like, which is never followed or opened.
    NotAFile,
    TooLarge,
    /// A partial clone lacks it.
    NotFetched,
}

/// Gives each file's path and unredacted text to `visit`: all but the secret, the vendored and the
/// generated. Returns, in sentences, what could not be read.
pub fn for_each(
    context: &Context,
    repo: &Repo,
    visit: impl FnMut(&str, &str),
) -> Result<Vec<String>> {
    visit_some(context, repo, &repo.work()?, |_| true, visit)
}

pub(super) fn visit_some(
    context: &Context,
    repo: &Repo,
    work: &Work,
    is_wanted: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, &str),
) -> Result<Vec<String>> {
    let tracked = work.tracked.iter().filter(|entry| entry.mode.is_file());
    let tracked = tracked.map(|entry| (&entry.path, Some(entry.id)));
    let untracked = work
        .changes
        .iter()
        .filter(|&(_, &change)| change == FileStatus::Untracked);
    let mut files = Vec::new();
    for (path, id) in tracked.chain(untracked.map(|(path, _)| (path, None))) {
        let name = path.to_str_lossy();
        let is_own =
            !names::is_borrowed(&name) && !names::is_litter(&name) && !is_secret_file(path);
        if is_own && is_wanted(&name) && work.changes.get(path) != Some(&FileStatus::Deleted) {
            files.push((path, name, id));
        }
    }
    if !work.is_checked_out {
        repo.prefetch(files.iter().filter_map(|(_, _, id)| *id))?;
    }

    let (mut too_large, mut not_fetched, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    let (mut untracked_bytes, mut too_many, mut mixed) = (0, Vec::new(), Vec::new());
    for (path, name, id) in files {
        context.cancel.check()?;
        if untracked_bytes > MOST_UNTRACKED {
            too_many.push(name);
            continue;
        }
        let content = match work
            .is_checked_out
            .then(|| on_disk(repo.root(), path, id.is_some()))
        {
            // A sparse checkout leaves some files in the store alone.
            None | Some(Ok(FileText::Absent)) => stored(repo, id),
            Some(content) => content,
        };
        match content {
            Ok(FileText::Bytes(bytes)) => {
                untracked_bytes += if id.is_none() { bytes.len() } else { 0 };
                if let Some(text) = text::decode_file(&bytes) {
                    visit(&name, &text);
                    if matches!(text, Cow::Owned(_)) && text::mixes_encodings(&bytes) {
                        mixed.push(name);
                    }
                }
            }
            Ok(FileText::Binary | FileText::Absent | FileText::NotAFile) => {}
            Ok(FileText::TooLarge) => too_large.push(name),
            Ok(FileText::NotFetched) => not_fetched.push(name),
            Err(_) => failed.push(name),
        }
    }
    let reasons = [
        (too_large, "over 8 MB went unread"),
        (too_many, "went unread, after 64 MB of untracked ones"),
        (
            not_fetched,
            "that this partial clone lacks went unread (--fetch gets them)",
        ),
        (
            mixed,
            "with UTF-8 and another encoding mixed lost some characters",
        ),
        (failed, "could not be read"),
    ];
    let reasons = reasons.into_iter().filter(|(names, _)| !names.is_empty());
    let sentence = |(names, reason): (Vec<_>, _)| {
        format!(
            "{} {reason}: {}",
            count(names.len(), "file"),
            some_of(&names, names.len(), 3)
        )
    };
    Ok(reasons.map(sentence).collect())
}

/// A tracked file's folder may have become a link. git finds no untracked file behind one, which
/// spares those a look at every folder above.
pub(super) fn on_disk(top: &Path, path: &[u8], is_tracked: bool) -> Result<FileText> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let file = top.join(platform::path_from_git(path));
    match file.symlink_metadata() {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(FileText::Absent),
        Ok(found) if !found.is_file() => Ok(FileText::NotAFile),
        Ok(found) if found.len() > LARGEST_FILE => Ok(FileText::TooLarge),
        _ if is_tracked
            && file
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != top)
                .any(Path::is_symlink) =>
        {
            Ok(FileText::Absent)
        }
        _ => read_unless_binary(&file).cannot("read", &file),
    }
}

fn read_unless_binary(path: &Path) -> io::Result<FileText> {
    const START: usize = 8192;
    let (mut file, mut bytes) = (File::open(path)?, Vec::with_capacity(START));
    if file.by_ref().take(START as u64).read_to_end(&mut bytes)? == START {
        if bytes.contains(&0) && text::decode_file(&bytes).is_none() {
            return Ok(FileText::Binary);
        }
        file.read_to_end(&mut bytes)?;
    }
    Ok(FileText::Bytes(bytes))
}

pub(super) fn stored(repo: &Repo, id: Option<Oid>) -> Result<FileText> {
    let Some(id) = id else {
        return Ok(FileText::Absent);
    };
    match repo.blob_size(id) {
        Ok(size) if size > LARGEST_FILE => Ok(FileText::TooLarge),
        Ok(_) => repo.blob(id).map(FileText::Bytes),
        Err(error) if repo.has_not_fetched(&error) => Ok(FileText::NotFetched),
        Err(error) => Err(error),
    }
}
