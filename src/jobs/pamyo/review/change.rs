//! From what the user named to the files of a change, before and after.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::base::error::{Error, IoContext, Result};
use crate::base::platform;
use crate::base::redact::is_secret_file;
use crate::base::text;
use crate::evidence::comments::is_prose_file;
use crate::evidence::history::{HistoryReader, Rewrite, Version};
use crate::evidence::names::is_borrowed;
use crate::jobs::pamyo::site::{self, Seen};
use crate::outside::git::{FileDiff, FileSide, Oid, Repo, Sides};

/// A larger file is data or generated code.
pub const LARGEST_FILE: u64 = 2 << 20;

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Scope {
    /// Staged or not.
    #[default]
    Uncommitted,
    Staged,
    /// `A..B`, `A...B`, `REV^!` for one commit, or one revision against the working copy.
    Revisions(String),
    /// One file as an editor holds it, against HEAD. The path starts at the repository's top.
    Unsaved {
        path: PathBuf,
        text: String,
    },
}

pub struct ChangedFiles {
    /// `None` before the first commit.
    pub base: Option<Oid>,
    pub files: Vec<Rewrite>,
    pub too_large: Vec<String>,
}

impl ChangedFiles {
    pub fn read(reader: &HistoryReader, scope: &Scope) -> Result<Self> {
        let repo = reader.repo;
        let sides = match scope {
            Scope::Uncommitted => Sides::WorkTree(repo.head()?),
            Scope::Staged => Sides::Staged(repo.head()?),
            Scope::Revisions(revisions) => sides(repo, revisions)?,
            Scope::Unsaved { path, text } => return Self::unsaved(reader, path, text),
        };
        let (Sides::Commits(base, _) | Sides::Staged(base) | Sides::WorkTree(base)) = sides;
        if repo.work_tree().is_none() && !matches!(sides, Sides::Commits(..)) {
            return Err(Error::usage("a bare repository has no uncommitted changes")
                .hint("name a range, as in 'git pamyo --diff main..topic'"));
        }
        let mut change = Self {
            base,
            files: Vec::new(),
            too_large: Vec::new(),
        };
        let files = repo.changed_files(sides)?;
        let stored = files.iter().flat_map(|file| [&file.old, &file.new]);
        repo.prefetch(
            stored
                .filter_map(|side| side.as_ref()?.id)
                .filter(|_| matches!(sides, Sides::Commits(..))),
        )?;
        for file in &files {
            reader.cancel.check()?;
            let path = file.path().to_str_lossy();
            if !is_own_code(&path) {
                continue;
            }
            let on_disk = matches!(sides, Sides::WorkTree(_));
            match (
                read(repo, file, file.old.as_ref(), false)?,
                read(repo, file, file.new.as_ref(), on_disk)?,
            ) {
                (Some(old), Some(new)) => {
                    change.files.push(Rewrite::between(old.into(), new.into())?)
                }
                _ if file.old.is_some() => change.too_large.push(path.into_owned()),
                _ => {}
            }
        }
        Ok(change)
    }

    fn unsaved(reader: &HistoryReader, path: &Path, text: &str) -> Result<Self> {
        let (base, path) = (reader.repo.head()?, platform::path_to_git(path));
        let (mut files, mut too_large) = (Vec::new(), Vec::new());
        if text.len() as u64 > LARGEST_FILE {
            too_large.push(path.to_string());
        } else if is_own_code(&path.to_str_lossy())
            && let Some(file) = site::open(reader, base, Seen::Unsaved(text), path.as_bstr())?
            && let Some(stored) = file.stored
        {
            let rewrite = Rewrite::between(stored, file.seen)?;
            files.extend((!rewrite.edits.is_empty()).then_some(rewrite));
        }
        Ok(Self {
            base,
            files,
            too_large,
        })
    }
}

fn is_own_code(path: &str) -> bool {
    !(is_secret_file(path) || is_prose_file(path) || is_borrowed(path))
}

fn sides(repo: &Repo, revisions: &str) -> Result<Sides> {
    if let Some(revision) = revisions.strip_suffix("^!") {
        let commit = repo.commit(repo.resolve(revision)?)?;
        if commit.cut_off {
            return Err(Error::usage(format!(
                "this shallow clone lacks the parent of '{revision}'"
            ))
            .hint("'git fetch --deepen=1' gets it"));
        }
        return Ok(Sides::Commits(commit.parents.first().copied(), commit.id));
    }
    let Some((from, to)) = revisions
        .split_once("...")
        .or_else(|| revisions.split_once(".."))
    else {
        return Ok(Sides::WorkTree(Some(repo.resolve(revisions)?)));
    };
    let resolve = |name: &str| repo.resolve(if name.is_empty() { "HEAD" } else { name });
    let (from, to) = (resolve(from)?, resolve(to)?);
    // What A gained since B forked from it is not B's doing.
    let fork = repo.merge_base(from, to)?.filter(|&fork| fork != to);
    Ok(Sides::Commits(Some(fork.unwrap_or(from)), to))
}

/// Empty for what is absent, binary or no regular file; `None` past the limit on size.
fn read(
    repo: &Repo,
    file: &FileDiff,
    side: Option<&FileSide>,
    on_disk: bool,
) -> Result<Option<Version>> {
    let bytes = match side.filter(|side| side.mode.is_some_and(|mode| mode.is_file())) {
        Some(FileSide { id: Some(id), .. }) if repo.blob_size(*id)? > LARGEST_FILE => {
            return Ok(None);
        }
        Some(FileSide { id: Some(id), .. }) => repo.blob(*id)?,
        Some(_) if on_disk => {
            let path = repo.root().join(platform::path_from_git(file.path()));
            if path.metadata().cannot("read", &path)?.len() > LARGEST_FILE {
                return Ok(None);
            }
            fs::read(&path).cannot("read", &path)?
        }
        _ => Vec::new(),
    };
    let text = text::decode_file(&bytes).unwrap_or_default().into_owned();
    Ok(Some(Version::new(file.path().to_owned(), text)))
}
