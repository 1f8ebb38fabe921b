//! Files as values, and commits made from them in a disposable clone.
//!
//! They are written by `git fast-import`. Any other way of storing an object that the source
//! already has would renew the time of the source's own file.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::program::GitCommand;
use super::{DisposableClone, FileMode, Oid, Repo, Sides};
use crate::base::error::Result;

pub(super) const ALTERED_REF: &str = "refs/seance/altered";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileState {
    pub mode: FileMode,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Bytes(Vec<u8>),
    /// A blob that was not read, or a submodule's commit.
    Stored(Oid),
}

/// `None` means that there is no such file on that side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileAlteration {
    pub path: BString,
    pub old: Option<FileState>,
    pub new: Option<FileState>,
}

/// What each path becomes; `None` removes it.
pub type Alterations = BTreeMap<BString, Option<FileState>>;

/// The same alterations of the same base always give the same ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Altered {
    pub commit: Oid,
    pub tree: Oid,
}

impl FileState {
    /// The content of a regular file that was read and is not binary.
    pub fn text(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Bytes(bytes) if self.mode.is_file() && !bytes.contains(&0) => Some(bytes),
            _ => None,
        }
    }

    #[must_use]
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self {
            mode: self.mode,
            content: Content::Bytes(bytes),
        }
    }
}

impl Repo {
    /// The file, symlink or submodule that a commit holds at a path.
    pub fn file_state(&self, commit: Oid, path: &[u8]) -> Result<Option<FileState>> {
        let entry = self.entry_at(commit, path)?;
        let entry = entry.filter(|entry| entry.mode != FileMode::Folder);
        entry
            .map(|entry| self.read_state(entry.mode, entry.id))
            .transpose()
    }

    pub fn read_state(&self, mode: FileMode, id: Oid) -> Result<FileState> {
        let content = match mode {
            FileMode::Submodule => Content::Stored(id),
            _ => Content::Bytes(self.blob(id)?),
        };
        Ok(FileState { mode, content })
    }

    /// A rename comes as a deletion and an addition.
    pub fn changes_between(&self, from: Oid, to: Oid) -> Result<Vec<FileAlteration>> {
        let files = self.changed_files(Sides::Commits(Some(from), to))?;
        let change = |path: &[u8]| {
            let (old, new) = (self.file_state(from, path)?, self.file_state(to, path)?);
            Ok(FileAlteration {
                path: path.into(),
                old,
                new,
            })
        };
        files.iter().map(|file| change(file.path())).collect()
    }

    /// The name in `to` of each file of `from` that was renamed.
    pub fn renames_between(&self, from: Oid, to: Oid) -> Result<BTreeMap<BString, BString>> {
        let output = self
            .git([
                "diff-tree",
                "-r",
                "-z",
                "--find-renames",
                "--diff-filter=R",
                "--name-status",
            ])?
            .args([from.to_string(), to.to_string()])
            .run()?;
        let fields: Vec<&[u8]> = output.split_str("\0").collect();
        let pairs = fields
            .chunks_exact(3)
            .map(|row| (row[1].into(), row[2].into()));
        Ok(pairs.collect())
    }
}

impl DisposableClone {
    /// A child of `base` that exists only here.
    pub fn alter(&self, base: Oid, alterations: &Alterations) -> Result<Altered> {
        import(self.git(["fast-import"])?, Some(base), alterations)
    }

    /// A patch that `git apply` takes.
    pub fn patch_between(&self, from: Oid, to: Oid) -> Result<Vec<u8>> {
        self.git(["diff-tree", "-r", "--patch", "--binary", "--find-renames"])?
            .args([from.to_string(), to.to_string()])
            .run()
    }
}

pub(super) fn import(
    fast_import: GitCommand,
    base: Option<Oid>,
    alterations: &Alterations,
) -> Result<Altered> {
    let mut stream = format!(
        "commit {ALTERED_REF}\nmark :1\ncommitter git-time-of-death <> 1000000000 +0000\ndata 0\n"
    );
    stream.extend(base.map(|base| format!("from {base}\n")));
    let mut stream = stream.into_bytes();
    // Removals go first, since a file may be giving way to a folder of its name.
    for (path, _) in alterations.iter().filter(|(_, state)| state.is_none()) {
        stream.extend(format!("D {}\n", quoted(path)).bytes());
    }
    for (path, state) in alterations {
        let Some(state) = state else { continue };
        let (mode, path) = (octal(state.mode), quoted(path));
        match &state.content {
            Content::Stored(id) => stream.extend(format!("M {mode} {id} {path}\n").bytes()),
            Content::Bytes(bytes) => {
                stream.extend(format!("M {mode} inline {path}\ndata {}\n", bytes.len()).bytes());
                stream.extend(bytes.iter().chain(b"\n"));
            }
        }
    }
    stream.extend(b"\nget-mark :1\nls :1 \"\"\n");
    let output = fast_import
        .args(["--quiet", "--force"])
        .config("fastimport.unpackLimit", "0")
        .config("core.ignoreCase", "false")
        .input(stream)
        .run()?;
    // The commit's id, then "040000 tree ID".
    let field = |index| Oid::from_output(output.fields().nth(index).unwrap_or_default());
    Ok(Altered {
        commit: field(0)?,
        tree: field(3)?,
    })
}

fn octal(mode: FileMode) -> &'static str {
    match mode {
        FileMode::File => "100644",
        FileMode::Executable => "100755",
        FileMode::Symlink => "120000",
        FileMode::Submodule => "160000",
        FileMode::Folder => "040000",
    }
}

/// A path in git's C-style quotes.
pub fn quoted(path: &[u8]) -> String {
    let escaped = path.iter().map(|&byte| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
