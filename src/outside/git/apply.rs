//! What a patch, or the uncommitted work, does to a commit's files.
//!
//! `git apply` runs in a scratch repository that holds only the files concerned and shares
//! nothing with the source, so no file of the source is written or even touched.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::alter::{ALTERED_REF, import};
use super::program::{GitCommand, failure};
use super::{Alterations, Content, FileAlteration, FileMode, FileState, Oid, Repo};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;

/// Why a patch does not apply.
#[derive(Debug, Clone, Default)]
pub struct Rejection {
    pub reason: String,
    /// The files at fault. None if the patch itself is.
    pub paths: Vec<BString>,
}

/// How to read a patch.
#[derive(Debug, Clone, Copy, Default)]
pub struct PatchDialect<'a> {
    /// Its paths have no `a/` and `b/`.
    pub without_prefix: bool,
    /// Its hunks have no context, or were edited without their counts.
    pub loosely: bool,
    pub skipping: &'a [BString],
}

pub struct Patcher<'a> {
    source: &'a Repo,
    folder: PathBuf,
}

impl<'a> Patcher<'a> {
    /// `folder` is emptied now, and removed afterwards.
    pub fn new(source: &'a Repo, folder: &Path) -> Result<Self> {
        platform::remove_tree(folder).cannot("remove", folder)?;
        fs::create_dir_all(folder).cannot("create", folder)?;
        let hash = if source.shape.sha256 {
            "sha256"
        } else {
            "sha1"
        };
        let patcher = Self {
            source,
            folder: folder.to_owned(),
        };
        GitCommand::new(&source.env, folder, ["init", "--quiet", "--template="])?
            .arg(format!("--object-format={hash}"))
            .run()?;
        Ok(patcher)
    }

    /// The files that a patch names, before and after.
    pub fn paths(
        &self,
        patch: &[u8],
        dialect: PatchDialect,
    ) -> Result<Result<BTreeSet<BString>, Rejection>> {
        let mut paths = BTreeSet::new();
        for direction in [None, Some("--reverse")] {
            let git = self.git_apply(patch, dialect)?.args(["--numstat", "-z"]);
            let listed = git.args(direction).finish()?;
            if listed.code != Some(0) {
                return Ok(Err(rejection(&listed.stderr, [].iter())));
            }
            let rows = listed.stdout.split_str("\0");
            paths.extend(rows.filter_map(|row| row.splitn_str(3, "\t").nth(2).map(BString::from)));
        }
        Ok(Ok(paths))
    }

    /// What becomes of `files`, which holds every one of [`Self::paths`].
    pub fn apply(
        &self,
        patch: &[u8],
        dialect: PatchDialect,
        files: &Alterations,
    ) -> Result<Result<Alterations, Rejection>> {
        import(self.git(["fast-import"])?, None, files)?;
        self.git(["read-tree", ALTERED_REF])?.run()?;
        let applied = self.git_apply(patch, dialect)?.arg("--cached").finish()?;
        if applied.code != Some(0) {
            return Ok(Err(rejection(&applied.stderr, files.keys())));
        }
        let scratch = Repo::open(&self.source.env, &self.folder)?;
        let mut after: Alterations = files.keys().map(|path| (path.clone(), None)).collect();
        let index = self.git(["ls-files", "-z", "--stage"])?.run()?;
        for (entry, path) in index
            .split_str("\0")
            .filter_map(|row| row.split_once_str("\t"))
        {
            let mut fields = entry.fields();
            let mode = fields
                .next()
                .and_then(FileMode::from_octal)
                .unwrap_or(FileMode::File);
            let id = Oid::from_output(fields.next().unwrap_or_default())?;
            after.insert(path.into(), Some(scratch.read_state(mode, id)?));
        }
        Ok(Ok(after))
    }

    /// A mail's patch, without its transfer encoding.
    pub fn unwrap_mail(&self, mail: &[u8]) -> Result<Vec<u8>> {
        self.git(["mailinfo", "message", "patch"])?
            .input(mail)
            .run()?;
        let patch = self.folder.join("patch");
        fs::read(&patch).cannot("read", &patch)
    }

    /// From `head` to the tracked files as they are on disk, or else as they are staged.
    pub fn uncommitted(&self, head: Oid) -> Result<Vec<FileAlteration>> {
        for place in [None, Some("--cached")] {
            let patch = self
                .source
                .git([
                    "diff-index",
                    "--patch",
                    "--binary",
                    "--no-renames",
                    "--ignore-submodules=dirty",
                ])?
                .args(place)
                .args([&head.to_string(), "--"])
                .run()?;
            let patch = without_touched_files(&patch);
            if patch.is_empty() {
                continue;
            }
            let unreadable = |rejection: Rejection| {
                let message = format!("cannot read the uncommitted changes: {}", rejection.reason);
                Error::new(ErrorKind::Git, message).hint("commit them, and pass --rev")
            };
            let paths = self
                .paths(&patch, PatchDialect::default())?
                .map_err(unreadable)?;
            let before = self.source.file_states(head, paths)?;
            let after = self
                .apply(&patch, PatchDialect::default(), &before)?
                .map_err(unreadable)?;
            return Ok(FileAlteration::all(before, after));
        }
        Ok(Vec::new())
    }

    fn git_apply(&self, patch: &[u8], dialect: PatchDialect) -> Result<GitCommand> {
        let exclusions = dialect.skipping.iter().map(|path| {
            let escaped = path.iter().flat_map(|&byte| {
                b"*?[\\"
                    .contains(&byte)
                    .then_some(b'\\')
                    .into_iter()
                    .chain([byte])
            });
            platform::path_from_git(
                &b"--exclude="
                    .iter()
                    .copied()
                    .chain(escaped)
                    .collect::<Vec<_>>(),
            )
        });
        let loosely = ["--recount", "--unidiff-zero"];
        Ok(self
            .git(["apply", "--whitespace=nowarn"])?
            .config("apply.ignoreWhitespace", "no")
            .arg(if dialect.without_prefix { "-p0" } else { "-p1" })
            .args(loosely.iter().filter(|_| dialect.loosely))
            .args(exclusions)
            .input(patch))
    }

    fn git(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<GitCommand> {
        let git = GitCommand::new(&self.source.env, &self.folder, args)?;
        Ok(git.env("GIT_DIR", self.folder.join(".git")))
    }
}

impl Drop for Patcher<'_> {
    fn drop(&mut self) {
        // Whatever is left goes when the folder is next used.
        platform::remove_tree(&self.folder).ok();
    }
}

impl FileAlteration {
    /// The files that differ.
    pub fn all(mut before: Alterations, after: Alterations) -> Vec<Self> {
        let changes = after.into_iter().map(|(path, new)| Self {
            old: before.remove(&path).flatten(),
            new,
            path,
        });
        changes.filter(|change| change.old != change.new).collect()
    }
}

impl Repo {
    pub fn file_states(
        &self,
        commit: Oid,
        paths: impl IntoIterator<Item = BString>,
    ) -> Result<Alterations> {
        let state = |path: BString| self.file_state(commit, &path).map(|state| (path, state));
        paths.into_iter().map(state).collect()
    }

    /// The files that are neither tracked nor ignored. Nested repositories are left out.
    pub fn new_files(&self) -> Result<Vec<BString>> {
        let listing = self
            .git(["ls-files", "-z", "--others", "--exclude-standard"])?
            .run()?;
        let paths = listing
            .split_str("\0")
            .filter(|path| !path.is_empty() && !path.ends_with(b"/"));
        Ok(paths.map(BString::from).collect())
    }

    /// A file or symlink of the work tree; `None` if it is something else, or over `limit` bytes.
    pub fn state_on_disk(&self, path: &[u8], limit: u64) -> Result<Option<FileState>> {
        let path = self.root().join(platform::path_from_git(path));
        let metadata = path.symlink_metadata().cannot("read", &path)?;
        let (mode, bytes) = if metadata.is_symlink() {
            let target = path.read_link().cannot("read", &path)?;
            (FileMode::Symlink, platform::path_to_git(&target).into())
        } else if metadata.is_file() && metadata.len() <= limit {
            let is_program = platform::is_executable(&metadata);
            let mode = if is_program {
                FileMode::Executable
            } else {
                FileMode::File
            };
            (mode, fs::read(&path).cannot("read", &path)?)
        } else {
            return Ok(None);
        };
        Ok(Some(FileState {
            mode,
            content: Content::Bytes(bytes),
        }))
    }
}

/// git prints a bare header for a file whose time changed and whose content did not.
fn without_touched_files(patch: &[u8]) -> Vec<u8> {
    let is_header = |line: &[u8]| line.starts_with(b"diff --git ");
    let mut lines = patch.lines_with_terminator().peekable();
    let mut kept = Vec::new();
    while let Some(line) = lines.next() {
        if !is_header(line) || lines.peek().is_some_and(|next| !is_header(next)) {
            kept.extend(line);
        }
    }
    kept
}

fn rejection<'a>(stderr: &str, paths: impl Iterator<Item = &'a BString>) -> Rejection {
    let reason = failure("apply", stderr).message;
    let is_named = |path: &&BString| stderr.contains(&format!("error: {path}: "));
    Rejection {
        reason: reason.trim_start_matches("git apply failed: ").to_owned(),
        paths: paths.filter(is_named).cloned().collect(),
    }
}
