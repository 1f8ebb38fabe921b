//! What a repository holds beyond its branches, for the risk verdict and for archives.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::io::BufReadExt;
use bstr::{BString, ByteSlice};
use walkdir::WalkDir;

use super::ancestry::revisions;
use super::program::unreadable_output;
use super::shape::read_optional;
use super::{Oid, Repo, Signature};
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;

impl Repo {
    /// Then no ref is ever loose or packed.
    pub fn is_reftable(&self) -> bool {
        self.shape.reftable
    }

    /// Who made an annotated tag; none for any other object.
    pub fn tagger(&self, id: Oid) -> Result<Option<Signature>> {
        self.with_object(id, |raw| {
            let mut headers = raw.lines().take_while(|line| !line.is_empty());
            Oid::from_hex(headers.next()?.strip_prefix(b"object ")?)?;
            let tagger = headers.find_map(|line| line.strip_prefix(b"tagger "));
            Some(Signature::parse(&tagger.unwrap_or_default().to_str_lossy()))
        })
    }

    /// The room taken by the objects that `tips` reach and `others` do not.
    pub fn disk_usage(&self, tips: &[Oid], others: &[Oid]) -> Result<u64> {
        let options = [
            "--objects",
            "--disk-usage",
            "--missing=allow-any",
            "--stdin",
        ];
        let git = self.git(["rev-list"])?.args(options);
        let output = git.input(revisions(tips, others)).run()?;
        let bytes = output.trim().to_str_lossy().parse();
        bytes.map_err(|_| Error::new(ErrorKind::Git, "git rev-list gave no size"))
    }

    /// How many commits only a reflog reaches.
    pub fn count_only_in_reflogs(&self, also_held: &[Oid]) -> Result<usize> {
        let git = self.git(["rev-list", "--reflog", "--stdin", "--not", "--all"])?;
        Ok(git.input(revisions([], also_held)).run()?.lines().count())
    }

    /// Every reflog of every work tree, end to end. None where they are not plain files.
    fn reflogs(&self) -> Option<Vec<u8>> {
        let mut git_dirs = self.linked_git_dirs().ok()?;
        git_dirs.push(self.common_dir().to_owned());
        let folders = git_dirs.iter().map(|it| it.join("logs"));
        let mut logs = Vec::new();
        for entry in folders.filter(|it| it.exists()).flat_map(WalkDir::new) {
            let entry = entry.ok()?;
            if entry.file_type().is_file() {
                logs.extend(read_optional(entry.path()).ok()?);
            }
        }
        (!self.shape.reftable).then_some(logs)
    }

    /// Every commit that a reflog names, where that is quick to tell.
    pub fn reflog_commits(&self) -> Option<HashSet<Oid>> {
        let logs = self.reflogs()?;
        let ids = logs.lines().flat_map(|line| line.split_str(" ").take(2));
        Some(
            ids.filter_map(Oid::from_hex)
                .filter(|id| !id.is_zero())
                .collect(),
        )
    }

    /// Whether the reflogs go back to the clone, and show no commit or push in any work tree.
    pub fn has_only_downloaded(&self) -> Result<bool> {
        let signs = ["\tcommit", "\tupdate by push"];
        let is_quiet = |logs: Vec<u8>| !signs.iter().any(|it| logs.contains_str(it));
        Ok(self.cloning()?.is_some_and(|it| it.is_untouched)
            && self.reflogs().is_some_and(is_quiet))
    }

    /// Those of these paths that a filter may alter on their way into git.
    pub fn filtered<'a>(&self, paths: impl Iterator<Item = &'a BString>) -> Result<Vec<BString>> {
        let git = self.git(["check-attr", "-z", "--stdin", "filter"])?;
        let output = git.input(bstr::join("\0", paths)).run()?;
        let fields: Vec<_> = output.split_str("\0").collect();
        let is_filtered = |value: &[u8]| {
            !matches!(value, b"unspecified" | b"unset" | b"set") && !keeps_the_whole_file(value)
        };
        let answers = fields.chunks_exact(3).filter(|it| is_filtered(it[2]));
        Ok(answers.map(|it| it[0].into()).collect())
    }

    /// Whether a folder holds a file that is neither tracked nor ignored.
    pub fn has_untracked_in(&self, folder: &[u8]) -> Result<bool> {
        let git = self.git(["ls-files", "-z", "--others", "--exclude-standard"])?;
        let names = git.paths([folder]).run()?;
        let mut names = names.split_str("\0");
        Ok(names.any(|name| !name.is_empty() && !name.ends_with(b"/")))
    }

    /// The commits that an unfinished rebase or merge in a git folder began from, or is bringing in.
    pub fn commits_in_hand(git_dir: &Path) -> Result<Vec<(String, Oid)>> {
        let mut commits = Vec::new();
        for name in [
            "rebase-merge/orig-head",
            "rebase-apply/orig-head",
            "MERGE_HEAD",
        ] {
            let lines = read_optional(&git_dir.join(name))?;
            let ids = lines.lines().filter_map(Oid::from_hex);
            commits.extend(ids.map(|id| (name.to_owned(), id)));
        }
        Ok(commits)
    }

    /// The loose refs that one linked worktree keeps to itself, such as `refs/worktree/*`.
    pub fn private_refs(git_dir: &Path) -> Result<Vec<(String, Oid)>> {
        let mut refs = Vec::new();
        for entry in WalkDir::new(git_dir.join("refs")).into_iter().flatten() {
            if let (true, Ok(name)) = (
                entry.file_type().is_file(),
                entry.path().strip_prefix(git_dir),
            ) {
                let id = Oid::from_hex(read_optional(entry.path())?.trim());
                refs.extend(id.map(|id| (platform::path_to_git(name).to_string(), id)));
            }
        }
        Ok(refs)
    }

    /// The files staged in a git folder of this repository whose work tree is not at hand.
    pub fn staged_in(&self, git_dir: &Path) -> Result<Vec<String>> {
        if !git_dir.join("index").exists() {
            return Ok(Vec::new());
        }
        let git = self.git(["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?;
        let git = git.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", git_dir);
        let names = git.run()?;
        let names = names.split_str("\0").filter(|name| !name.is_empty());
        Ok(names.map(|name| name.to_str_lossy().into_owned()).collect())
    }

    /// The paths in the index, sorted. It takes a fraction of the memory of [`Self::work`].
    pub fn tracked_paths(&self) -> Result<Vec<BString>> {
        self.git(["ls-files", "-z"])?.stream(|output| {
            let paths = output.byte_records(0).map(|path| path.map(BString::from));
            paths.collect::<Result<_, _>>().map_err(unreadable_output)
        })
    }

    /// Every ref. git fails if the object that one names is missing.
    pub fn ref_listing(&self) -> Result<Vec<u8>> {
        let format = "--format=%(refname) %(objectname) %(objecttype) %(symref)";
        let mut listing = self.git(["for-each-ref", format])?.run()?;
        listing.extend(format!("{:?} {:?}", self.current_branch()?, self.head()?).bytes());
        Ok(listing)
    }

    /// Whether every object that a ref or the index needs is there.
    pub fn is_connected(&self) -> Result<bool> {
        let options = ["--quiet", "--objects", "--all", "--indexed-objects"];
        let git = self.git(["rev-list", "--missing=allow-promisor"])?;
        Ok(git.args(options).finish()?.code == Some(0))
    }

    /// A digest of `git status`, without the untracked paths that `is_passed_over`.
    ///
    /// A copy of the work tree gives the same digest, and as quickly: git is told to trust a
    /// file's size and time, and to read no ignore file from outside.
    pub fn status_digest(&self, is_passed_over: impl Fn(&[u8]) -> bool) -> Result<blake3::Hash> {
        let options = [
            "--untracked-files=all",
            "--ignore-submodules=all",
            "--no-renames",
        ];
        let git = (self.git(["status", "-z", "--porcelain"])?.args(options))
            .config("core.checkStat", "minimal")
            .config("core.trustctime", "false")
            .config("core.untrackedCache", "false")
            .config("core.excludesFile", platform::NULL_DEVICE);
        git.stream(|output| {
            let mut digest = blake3::Hasher::new();
            for line in output.byte_records(0) {
                let line = line.map_err(unreadable_output)?;
                if !line.strip_prefix(b"?? ").is_some_and(&is_passed_over) {
                    digest.update(&line).update(b"\0");
                }
            }
            Ok(digest.finalize())
        })
    }
}

/// These filters store or encrypt a file, and the verdict accounts for their stores and keys.
pub(super) fn keeps_the_whole_file(filter: &[u8]) -> bool {
    matches!(filter, b"lfs" | b"annex") || filter.starts_with(b"git-crypt")
}

/// The object folders that one borrows from, directly or not.
pub fn lenders(objects: &Path) -> Result<Vec<PathBuf>> {
    if !objects.join("info/alternates").exists() {
        return Ok(Vec::new());
    }
    let objects = platform::real_path(objects);
    let mut seen = HashSet::from([objects.clone()]);
    let (mut lenders, mut pending) = (Vec::new(), vec![objects]);
    while let Some(borrower) = pending.pop() {
        for line in read_optional(&borrower.join("info/alternates"))?.lines() {
            let named = platform::path_from_git(&super::unquote(line));
            let lender = platform::real_path(&borrower.join(named));
            if !line.is_empty() && !line.starts_with(b"#") && seen.insert(lender.clone()) {
                lenders.push(lender.clone());
                pending.push(lender);
            }
        }
    }
    Ok(lenders)
}

/// Where a git folder's own config puts its work tree, as written.
pub fn configured_work_tree(config: &Path) -> Option<PathBuf> {
    let config = git2::Config::open(config).ok()?;
    let entry = config.get_entry("core.worktree").ok()?;
    (entry.has_value()).then(|| platform::path_from_git(entry.value_bytes()))
}

/// A config file's content, with its work tree put elsewhere. The file is not changed.
pub fn with_work_tree(config: &Path, work_tree: &[u8]) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir().cannot("write to", std::env::temp_dir())?;
    let copy = scratch.path().join("config");
    std::fs::write(&copy, read_optional(config)?).cannot("write", &copy)?;
    let set = |mut it: git2::Config| it.set_str("core.worktree", &work_tree.to_str_lossy());
    git2::Config::open(&copy).and_then(set).map_err(|cause| {
        let message = format!("cannot read '{}': {}", config.display(), cause.message());
        Error::new(ErrorKind::Git, message)
    })?;
    read_optional(&copy)
}
