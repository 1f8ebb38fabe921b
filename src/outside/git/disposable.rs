//! A throw-away clone that borrows a repository's objects and has no way to write back to it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use walkdir::WalkDir;

use super::fetch::not_fetched;
use super::program::GitCommand;
use super::shape::read_optional;
use super::{Oid, Repo, clone_config};
use crate::base::env::Env;
use crate::base::error::{IoContext, Result};
use crate::base::platform;

/// Files and folders in `.git` that decide what a checkout holds, such as git-crypt's keys.
const COPIED: [&str; 6] = [
    "shallow",
    "info/exclude",
    "info/grafts",
    "info/attributes",
    "git-crypt",
    "crypt",
];

pub struct DisposableClone {
    env: Env,
    root: PathBuf,
}

/// A submodule of the commit that is checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gitlink {
    pub path: BString,
    /// What its store is called under `.git/modules`.
    pub name: Option<BString>,
    pub commit: Oid,
}

impl DisposableClone {
    /// Nothing is checked out yet.
    pub fn create(source: &Repo, root: &Path) -> Result<Self> {
        fs::create_dir_all(root).cannot("create", root)?;
        let (env, root) = (source.env.clone(), root.to_owned());
        let clone = Self { env, root };
        let hash = if source.shape.sha256 {
            "sha256"
        } else {
            "sha1"
        };
        let init = GitCommand::new(&clone.env, &clone.root, ["init", "--quiet", "--template="])?
            .arg(format!("--object-format={hash}"))
            .env("GIT_DEFAULT_REF_FORMAT", "files");
        // Builds ask `git describe` for their version, so the refs come along.
        let refs = source
            .git(["for-each-ref", "--format=%(objectname) %(refname)"])?
            .args(["refs/heads", "refs/remotes", "refs/replace", "refs/tags"]);
        let read = || rayon::join(|| refs.run(), || clone_config::for_clone_of(source));
        let (init, (refs, inherited)) = rayon::join(|| init.run(), read);
        init?;
        clone.write("packed-refs", &refs?)?;

        let mut alternates = Vec::new();
        for folder in [source.objects_dir()].iter().chain(&source.fetch_into) {
            // Quoted, since a path may hold a line break.
            alternates.extend(clone_config::in_quotes(&platform::path_to_git(folder)));
            alternates.push(b'\n');
        }
        clone.write("objects/info/alternates", &alternates)?;
        let config = read_optional(&clone.root.join(".git/config"))?;
        clone.write("config", &[config, inherited?].concat())?;
        for top in [source.common_dir(), source.git_dir()] {
            let entries = COPIED
                .iter()
                .flat_map(|name| WalkDir::new(top.join(name)).follow_links(true));
            for file in entries
                .flatten()
                .filter(|entry| entry.file_type().is_file())
            {
                let (from, name) = (file.path(), file.path().strip_prefix(top).unwrap_or(top));
                clone.write(name, &read_optional(from)?)?;
                if from
                    .metadata()
                    .is_ok_and(|found| platform::is_executable(&found))
                {
                    let copy = clone.root.join(".git").join(name);
                    fs::copy(from, &copy).cannot("write", &copy)?;
                }
            }
        }
        Ok(clone)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes every tracked file that of `commit`, whatever was done to it.
    pub fn check_out(&self, source: &Repo, commit: Oid) -> Result<()> {
        if source.is_partial() {
            self.fetch_missing(source, commit)?;
        }
        let reset = || {
            self.git(["read-tree", "--reset", "-u", &commit.to_string()])?
                .run()
        };
        reset().or_else(|_| {
            // A killed check may leave a lock, a broken index or a folder that cannot be written.
            platform::make_removable(&self.root);
            let lock = self.root.join(".git/index.lock");
            platform::remove_tree(&lock).cannot("remove", &lock)?;
            reset()
        })?;
        self.write("HEAD", format!("{commit}\n").as_bytes())
    }

    /// Removes untracked files, except under the `spared` paths.
    pub fn clean<'a>(
        &self,
        ignored_too: bool,
        spared: impl Iterator<Item = &'a Path> + Clone,
    ) -> Result<()> {
        let clean = || {
            self.git(["clean", "-ffdq"])?
                .args(ignored_too.then_some("-x"))
                .args(spared.clone().map(exclusion))
                .run()
        };
        let cleaned = clean().or_else(|_| {
            platform::make_removable(&self.root);
            clean()
        });
        cleaned.map(drop)
    }

    pub fn gitlinks(&self) -> Result<Vec<Gitlink>> {
        if !self.root.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let paths = self.git(["config", "-z", "--file", ".gitmodules", "--get-regexp"])?;
        // An old revision's file may be malformed. Its submodules are then found by path.
        let paths = paths.arg(r"^submodule\..*\.path$").finish()?.stdout;
        let name_of = |path: &[u8]| {
            let pairs = paths.split_str("\0");
            let mut pairs = pairs.filter_map(|pair| pair.split_once_str("\n"));
            let key = pairs.find(|pair| pair.1 == path)?.0;
            Some(
                key.strip_prefix(b"submodule.")?
                    .strip_suffix(b".path")?
                    .into(),
            )
        };
        let listing = self.git(["ls-files", "-z", "--stage"])?.run()?;
        let gitlinks = listing.split_str("\0").filter_map(|entry| {
            let (fields, path) = entry.strip_prefix(b"160000 ")?.split_once_str("\t")?;
            Some(Gitlink {
                path: path.into(),
                name: name_of(path),
                commit: Oid::from_hex(fields.fields().next()?)?,
            })
        });
        Ok(gitlinks.collect())
    }

    /// A clone without trees learns which files it lacks only once it has fetched the trees.
    fn fetch_missing(&self, source: &Repo, commit: Oid) -> Result<()> {
        let mut asked_for = Vec::new();
        loop {
            let git = self.git(["rev-list", "--objects", "--no-walk", "--missing=print"])?;
            let listing = git.arg(commit.to_string()).run()?;
            let missing = listing.lines().filter_map(|line| line.strip_prefix(b"?"));
            let missing: Vec<Oid> = missing.filter_map(Oid::from_hex).collect();
            if missing.is_empty() {
                return Ok(());
            }
            if source.fetch_into.is_none() || missing == asked_for {
                return Err(not_fetched(&format!("the files of {}", commit.short())));
            }
            source.prefetch(missing.iter().copied())?;
            asked_for = missing;
        }
    }

    /// The repository is named outright: were `.git` deleted, git would look for one further up.
    pub(super) fn git(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<GitCommand> {
        Ok(GitCommand::new(&self.env, &self.root, args)?
            .env("GIT_DIR", self.root.join(".git"))
            .env("GIT_WORK_TREE", &self.root))
    }

    fn write(&self, name: impl AsRef<Path>, content: &[u8]) -> Result<()> {
        let path = self.root.join(".git").join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| fs::write(&path, content))
            .cannot("write", &path)
    }
}

/// An option of `git clean` that spares exactly this path.
fn exclusion(path: &Path) -> PathBuf {
    let mut option = b"--exclude=/".to_vec();
    for &byte in platform::path_to_git(path).iter() {
        if b"*?[\\ ".contains(&byte) {
            option.push(b'\\');
        }
        option.push(byte);
    }
    platform::path_from_git(&option)
}
