//! From the lines that the user sees to the committed lines whose history can be read.

use std::fs;
use std::sync::Arc;

use bstr::{BStr, ByteSlice};
use unicode_normalization::UnicodeNormalization;

use super::Location;
use super::report::Uncommitted;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::base::redact::{is_secret_file, redact};
use crate::base::text;
use crate::evidence::history::{self, Archive, Rewrite, Version};
use crate::outside::git::{FileMode, Oid, Repo, Sides};

/// Larger files are data, and their versions would not fit in memory side by side.
pub const LARGEST_FILE: u64 = 32 << 20;

pub struct Site {
    /// The file as the user sees it.
    pub seen: Arc<Version>,
    /// `None` if none of the lines is committed.
    pub committed: Option<Committed>,
    pub uncommitted: Option<Uncommitted>,
}

pub struct Committed {
    pub version: Arc<Version>,
    /// From zero.
    pub lines: Vec<usize>,
}

/// With `is_pinned` the lines are those of `commit`; otherwise those of the working copy.
pub fn locate(
    archive: &Archive,
    commit: Option<Oid>,
    is_pinned: bool,
    location: &Location,
) -> Result<Site> {
    let (repo, path) = (archive.repo, location.path.as_bstr());
    if is_secret_file(path) {
        let message = format!("'{path}' may hold secrets, and is never opened");
        return Err(Error::usage(message).hint(format!("'git log -- {path}' lists its commits")));
    }
    let mut stored = commit
        .map(|commit| stored(repo, commit, path))
        .transpose()?
        .flatten();
    let on_disk = repo
        .work_tree()
        .filter(|_| !is_pinned)
        .map(|top| top.join(platform::path_from_git(path)));
    let on_disk = on_disk.filter(|file| file.symlink_metadata().is_ok_and(|entry| entry.is_file()));
    let seen = match (on_disk, &stored) {
        (Some(file), _) => {
            if stored.is_none() {
                stored = staged_origin(archive, commit, path)?;
            }
            check_size(path, file.metadata().cannot("read", &file)?.len())?;
            decode(path, &fs::read(&file).cannot("read", &file)?)?
        }
        (None, Some(stored)) => Arc::clone(stored),
        (None, None) => return Err(no_such_file(repo, commit, path)),
    };
    if location.last > seen.line_count() {
        let message = format!(
            "'{path}' has only {}",
            text::count(seen.line_count(), "line")
        );
        let hint = if is_pinned {
            "with --rev, lines are numbered as in that revision"
        } else {
            "lines are numbered as in the working copy; --rev REV asks about another version"
        };
        return Err(Error::new(ErrorKind::NotFound, message).hint(hint));
    }
    let asked = location.first - 1..location.last;
    let Some(version) = stored else {
        return Ok(Site {
            seen,
            committed: None,
            uncommitted: Some(Uncommitted::New),
        });
    };
    let rewrite = Rewrite::between(Arc::clone(&version), Arc::clone(&seen))?;
    let (mut lines, mut uncommitted) = (Vec::new(), None);
    let shown = std::cell::LazyCell::new(|| redact(&version.text));
    for line in asked {
        if let Ok(kept) = rewrite.source_of(line) {
            lines.push(kept);
        } else if let Some(was) = history::replaced(&rewrite, line) {
            lines.push(was);
            let replaces = shown.lines().nth(was).unwrap_or_default().trim().to_owned();
            uncommitted.get_or_insert(Uncommitted::Edited { replaces });
        }
    }
    if lines.is_empty() {
        return Ok(Site {
            seen,
            committed: None,
            uncommitted: Some(Uncommitted::New),
        });
    }
    lines.dedup();
    Ok(Site {
        seen,
        committed: Some(Committed { version, lines }),
        uncommitted,
    })
}

fn stored(repo: &Repo, commit: Oid, path: &BStr) -> Result<Option<Arc<Version>>> {
    let Some(entry) = repo.entry_at(commit, path)? else {
        return refuse_submodule(repo, commit, path).map(|()| None);
    };
    let kind = match entry.mode {
        FileMode::File | FileMode::Executable => {
            check_size(path, repo.blob_size(entry.id)?)?;
            return decode(path, &repo.blob(entry.id)?).map(Some);
        }
        FileMode::Symlink => "a symbolic link",
        FileMode::Submodule => "a submodule",
        FileMode::Folder => "a folder",
    };
    Err(Error::usage(format!("'{path}' is {kind}, and has no lines")).hint("name a text file"))
}

fn refuse_submodule(repo: &Repo, commit: Oid, path: &BStr) -> Result<()> {
    for at in path.find_iter("/") {
        let (folder, rest) = (&path[..at], &path[at + 1..]);
        if repo
            .entry_at(commit, folder)?
            .is_some_and(|entry| entry.mode == FileMode::Submodule)
        {
            let message = format!("'{path}' is in the submodule '{folder}'");
            return Err(Error::new(ErrorKind::NotFound, message)
                .hint(format!("ask there: git -C {folder} pamyo {rest}:LINE")));
        }
    }
    Ok(())
}

/// For a file that is staged but not committed, the file that it was renamed from, if any.
fn staged_origin(
    archive: &Archive,
    commit: Option<Oid>,
    path: &BStr,
) -> Result<Option<Arc<Version>>> {
    let repo = archive.repo;
    let staged = repo.changed_files(Sides::Staged(commit))?;
    let Some(added) = staged.iter().find(|file| file.path() == path) else {
        let message = format!("'{path}' is not tracked, so it has no history");
        return Err(Error::new(ErrorKind::NotFound, message)
            .hint("ask about a file that has been committed"));
    };
    archive.renamed_from(&staged, &*archive.side(added, added.new.as_ref())?)
}

fn check_size(path: &BStr, size: u64) -> Result<()> {
    if size > LARGEST_FILE {
        let message = format!("'{path}' is larger than {} MB", LARGEST_FILE >> 20);
        return Err(Error::new(ErrorKind::Limit, message)
            .hint(format!("'git log -- {path}' lists its commits")));
    }
    Ok(())
}

fn decode(path: &BStr, bytes: &[u8]) -> Result<Arc<Version>> {
    let text = text::decode_file(bytes).ok_or_else(|| {
        Error::usage(format!("'{path}' is a binary file, and has no lines"))
            .hint(format!("'git log -- {path}' lists its commits"))
    })?;
    Ok(Arc::new(Version::new(path.to_owned(), text.into_owned())))
}

fn no_such_file(repo: &Repo, commit: Option<Oid>, path: &BStr) -> Error {
    let place = commit.map_or_else(|| "this repository".to_owned(), |commit| commit.short());
    let error = Error::new(
        ErrorKind::NotFound,
        format!("no such file '{path}' in {place}"),
    );
    let folded_name = |path: &BStr| {
        let name = path.rsplit_str("/").next().unwrap_or_default();
        name.to_str_lossy().to_lowercase().nfc().to_string()
    };
    let name = folded_name(path);
    // The suggestion is a courtesy, so a failure to list the files only leaves it out.
    let files = commit
        .and_then(|commit| repo.files_at(commit).ok())
        .unwrap_or_default();
    match files
        .iter()
        .find(|file| folded_name(file.path.as_bstr()) == name)
    {
        Some(file) => error.hint(format!(
            "did you mean '{}', from the top of the repository?",
            file.path
        )),
        None => error.hint("paths start at the current folder; for a deleted file, add --rev REV"),
    }
}
