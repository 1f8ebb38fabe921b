//! From the lines that the user sees to the committed lines whose history can be read.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

use bstr::{BStr, ByteSlice};
use unicode_normalization::UnicodeNormalization;

use super::incoming;
use super::report::Uncommitted;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::base::redact::{is_secret_file, redact};
use crate::base::text;
use crate::evidence::history::{self, HistoryReader, Rewrite, Version};
use crate::outside::git::{FileMode, Oid, Repo, Sides};

/// Larger files are data, and their versions would not fit in memory side by side.
pub const LARGEST_FILE: u64 = 32 << 20;

pub struct AskedFile {
    /// As the user sees it.
    pub seen: Arc<Version>,
    /// The commit asked about, and the file there.
    pub commit: Option<Oid>,
    pub stored: Option<Arc<Version>>,
    /// It is seen as that commit has it, and not as the working copy does.
    pub is_pinned: bool,
}

#[derive(Default)]
pub struct Site {
    /// Empty if none of the lines is committed.
    pub committed: Vec<Committed>,
    pub uncommitted: Option<Uncommitted>,
    pub remarks: Vec<String>,
}

/// Those of the lines that one commit has.
pub struct Committed {
    pub commit: Oid,
    pub version: Arc<Version>,
    pub lines: Vec<LineNumbers>,
}

/// One line's two numbers, from zero.
pub struct LineNumbers {
    seen: usize,
    pub committed: usize,
}

impl AskedFile {
    pub fn pinned(commit: Oid, version: &Arc<Version>) -> Self {
        Self {
            seen: Arc::clone(version),
            commit: Some(commit),
            stored: Some(Arc::clone(version)),
            is_pinned: true,
        }
    }

    pub fn digest(&self) -> String {
        text::sha256_hex(self.seen.text.as_bytes())
    }

    /// These lines, if the file has them.
    pub fn checked(&self, lines: Range<usize>) -> Result<Range<usize>> {
        let (path, length) = (&self.seen.path, self.seen.line_count());
        if lines.end <= length {
            return Ok(lines);
        }
        let message = format!("'{path}' has only {}", text::count(length, "line"));
        let hint = if self.is_pinned {
            "with --rev, lines are numbered as in that revision"
        } else {
            "lines are numbered as in the working copy; --rev REV asks about another version"
        };
        Err(Error::new(ErrorKind::NotFound, message).hint(hint))
    }
}

impl Committed {
    /// The user's number for a committed line that was asked about, or that follows one.
    pub fn as_seen(&self, line: usize) -> usize {
        let above = self.lines.iter().filter(|it| it.committed <= line);
        let nearest = above.max_by_key(|it| it.committed);
        nearest.map_or(line, |it| it.seen + line - it.committed)
    }
}

/// Which copy of a file the user is looking at.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    InTheCommit,
    OnDisk,
    Unsaved(&'a str),
}

/// `None` if it is absent.
pub fn open(
    reader: &HistoryReader,
    commit: Option<Oid>,
    copy: Seen,
    path: &BStr,
) -> Result<Option<AskedFile>> {
    let (repo, is_pinned) = (reader.repo, matches!(copy, Seen::InTheCommit));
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
    if stored.is_none() && (on_disk.is_some() || matches!(copy, Seen::Unsaved(_))) {
        stored = staged_origin(reader, commit, path)?;
    }
    let seen = match (copy, on_disk, &stored) {
        (Seen::Unsaved(text), ..) => {
            check_size(path, text.len() as u64)?;
            decode(path, text.as_bytes())?
        }
        (_, Some(file), _) => {
            check_size(path, file.metadata().cannot("read", &file)?.len())?;
            decode(path, &fs::read(&file).cannot("read", &file)?)?
        }
        (_, None, Some(stored)) => Arc::clone(stored),
        (_, None, None) => return Ok(None),
    };
    Ok(Some(AskedFile {
        seen,
        commit,
        stored,
        is_pinned,
    }))
}

/// A commit that has the file, and the file there.
pub fn origin(reader: &mut HistoryReader, file: &AskedFile) -> Result<Option<(Oid, Arc<Version>)>> {
    let (Some(head), None) = (file.commit, &file.stored) else {
        return Ok(file.commit.zip(file.stored.clone()));
    };
    let mut sides = incoming::sides(reader, head, &file.seen)?.into_iter();
    Ok(sides.next().map(|side| (side.commit, side.version)))
}

/// Finds each line at the file's commit, else on an incoming side, else finds what it replaces.
pub fn locate(reader: &mut HistoryReader, file: &AskedFile, asked: Range<usize>) -> Result<Site> {
    let (mut site, mut unplaced) = (Site::default(), Vec::from_iter(asked));
    let compare = |old: &Arc<Version>| Rewrite::between(Arc::clone(old), Arc::clone(&file.seen));
    let own = file.stored.as_ref().map(compare).transpose()?;
    if let Some(commit) = file.commit {
        let kept = |rewrite: &Rewrite, line| rewrite.source_of(line).ok();
        if let Some(own) = &own {
            site.place(&mut unplaced, commit, own, kept);
        }
        if !unplaced.is_empty() {
            for side in incoming::sides(reader, commit, &file.seen)? {
                if site.place(&mut unplaced, side.commit, &compare(&side.version)?, kept) {
                    site.remarks.push(side.remark);
                }
            }
        }
        unplaced.retain(|&line| !is_conflict_marker(file.seen.line(line)));
        if let Some(own) = &own
            && let Some(was) = unplaced.iter().find_map(|&it| history::replaced(own, it))
        {
            let shown = redact(&own.old.text);
            let replaces = shown.lines().nth(was).unwrap_or_default().trim().to_owned();
            site.uncommitted = Some(Uncommitted::Edited { replaces });
            site.place(&mut unplaced, commit, own, history::replaced);
        }
    }
    if site.committed.is_empty() {
        site.uncommitted = Some(Uncommitted::New);
    }
    Ok(site)
}

impl Site {
    /// Takes out the lines that `find` finds in the old side of `rewrite`, which is a file at
    /// `commit`, and says whether there were any.
    fn place(
        &mut self,
        unplaced: &mut Vec<usize>,
        commit: Oid,
        rewrite: &Rewrite,
        find: impl Fn(&Rewrite, usize) -> Option<usize>,
    ) -> bool {
        let mut lines = Vec::new();
        unplaced.retain(|&seen| {
            let found = find(rewrite, seen);
            lines.extend(found.map(|committed| LineNumbers { seen, committed }));
            found.is_none()
        });
        if lines.is_empty() {
            return false;
        }
        if let Some(known) = self.committed.iter().position(|it| it.commit == commit) {
            lines.extend(self.committed.remove(known).lines);
        }
        lines.sort_by_key(|line| line.committed);
        lines.dedup_by_key(|line| line.committed);
        self.committed.push(Committed {
            commit,
            version: Arc::clone(&rewrite.old),
            lines,
        });
        true
    }
}

fn is_conflict_marker(line: &str) -> bool {
    let marks = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
    marks
        .iter()
        .any(|mark| line.split(' ').next() == Some(mark))
}

fn stored(repo: &Repo, commit: Oid, path: &BStr) -> Result<Option<Arc<Version>>> {
    let Some(entry) = repo.entry_at(commit, path)? else {
        return Ok(None);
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
    let path = if path.is_empty() { ".".into() } else { path };
    Err(Error::usage(format!("'{path}' is {kind}, and has no lines")).hint("name a text file"))
}

/// For a file that is staged but not committed, the file that it was renamed from, if any.
fn staged_origin(
    reader: &HistoryReader,
    commit: Option<Oid>,
    path: &BStr,
) -> Result<Option<Arc<Version>>> {
    let repo = reader.repo;
    let staged = repo.changed_files(Sides::Staged(commit))?;
    let Some(added) = staged.iter().find(|file| file.path() == path) else {
        let message = format!("'{path}' is not tracked, so it has no history");
        return Err(Error::new(ErrorKind::NotFound, message)
            .hint("ask about a file that has been committed"));
    };
    reader.renamed_from(&staged, &*reader.side(added, added.new.as_ref())?)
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
        let problem = match bytes.starts_with(text::GIT_CRYPT_HEADER) {
            true => "is encrypted by git-crypt, so its history cannot be read",
            false => "is a binary file, and has no lines",
        };
        Error::usage(format!("'{path}' {problem}"))
            .hint(format!("'git log -- {path}' lists its commits"))
    })?;
    Ok(Arc::new(Version::new(path.to_owned(), text.into_owned())))
}

pub fn no_such_file(repo: &Repo, commit: Option<Oid>, path: &BStr) -> Error {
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
        None => error
            .hint("paths start at the current folder; for a file on another branch, add --rev REV"),
    }
}
