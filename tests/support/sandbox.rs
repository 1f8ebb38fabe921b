//! A temporary world with its own home folder, git config and clock.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::SystemTime;

use super::TestRepo;

/// The time in every test.
pub const NOW: &str = "2024-06-01T12:00:00Z";

const GIT_CONFIG: &str = "\
[user]
\tname = Test Author (synthetic)
\temail = author@example.invalid
[init]
\tdefaultBranch = main
[protocol \"file\"]
\tallow = always
[uploadpack]
\tallowFilter = true
[maintenance]
\tauto = false
[gc]
\tauto = 0
";

/// Clones share the folder, which goes when the last of them does.
#[derive(Clone)]
pub struct Sandbox {
    _folder: Arc<tempfile::TempDir>,
    root: PathBuf,
    vars: BTreeMap<OsString, OsString>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let home = root.join("home");
        fs::create_dir_all(home.join("tmp")).unwrap();
        fs::write(home.join(".gitconfig"), GIT_CONFIG).unwrap();
        // Programs do not start on Windows without these.
        let needed = ["SYSTEMROOT", "COMSPEC", "PATHEXT"].into_iter();
        Self {
            _folder: Arc::new(folder),
            root: root.clone(),
            vars: BTreeMap::from_iter(
                needed.filter_map(|it| Some((it.into(), std::env::var_os(it)?))),
            ),
        }
        .with_var("PATH", std::env::var_os("PATH").unwrap())
        .with_var("TMPDIR", home.join("tmp"))
        .with_var("HOME", home)
        .with_var("GIT_CONFIG_NOSYSTEM", "1")
        .with_var("GIT_CEILING_DIRECTORIES", root.parent().unwrap())
        .with_var("TZ", "UTC")
        .with_var("SEANCE_NOW", NOW)
        // Nothing can listen on port 0, so a developer's own Ollama is never reached.
        .with_var("OLLAMA_HOST", "127.0.0.1:0")
    }

    /// The same world with one more environment variable.
    pub fn with_var(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut sandbox = self.clone();
        sandbox.vars.insert(name.into(), value.into());
        sandbox
    }

    pub fn vars(&self) -> BTreeMap<OsString, OsString> {
        self.vars.clone()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// Writes a file and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A program that sees only this world.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.vars)
            .current_dir(folder)
            .stdin(Stdio::null());
        command
    }

    /// A new, empty repository.
    pub fn repo(&self, name: &str) -> TestRepo {
        self.repo_with(name, &[])
    }

    /// `options` are those of `git init`.
    pub fn repo_with(&self, name: &str, options: &[&str]) -> TestRepo {
        fs::create_dir_all(self.path(name)).unwrap();
        let repo = TestRepo::at(self, self.path(name));
        repo.git(&[&["init", "-q", "--template="], options].concat());
        repo
    }
}

pub type Snapshot = BTreeMap<PathBuf, (Vec<u8>, Option<SystemTime>)>;

/// Every file under a folder, `.git` included, to prove that nothing was changed.
pub fn snapshot(folder: &Path) -> Snapshot {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            // git renews the time of a split index that it reads, and of an object that it
            // would have written, to keep them from expiring.
            let is_renewed = file
                .file_name()
                .to_string_lossy()
                .starts_with("sharedindex.")
                || file.path().iter().any(|part| part == "objects");
            let modified =
                Some(file.metadata().unwrap().modified().unwrap()).filter(|_| !is_renewed);
            (
                file.path().to_owned(),
                (fs::read(file.path()).unwrap(), modified),
            )
        })
        .collect()
}

/// The files that were added, removed, rewritten or touched since a snapshot.
pub fn changes_since(before: &Snapshot, folder: &Path) -> Vec<PathBuf> {
    let after = snapshot(folder);
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changed = paths
        .into_iter()
        .filter(|path| before.get(*path) != after.get(*path));
    changed.cloned().collect()
}
