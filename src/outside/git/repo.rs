//! Finding a repository, and the two ways into it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use bstr::ByteSlice;

use super::library;
use super::mailmap::Mailmap;
use super::memory::Memory;
use super::objects::Objects;
use super::program::{self, GitCommand, LIST_CONFIG};
use super::shape::Shape;
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::base::settings::Settings;
use crate::base::sync::lock;

/// Set by git for hooks, these change what the current repository holds.
const CONTENT_VARIABLES: [&str; 3] = [
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

/// A repository that is only ever read. It can be shared between threads.
pub struct Repo {
    pub(super) env: Env,
    place: Place,
    pub(super) shape: Shape,
    /// Variables that every run of git gets.
    pub(super) variables: Vec<(&'static str, OsString)>,
    /// Where a partial clone's missing objects go, if they may be fetched.
    pub(super) fetch_into: Option<PathBuf>,
    /// A sound build of the speed index.
    pub(super) index: Option<PathBuf>,
    pub(super) objects: Objects,
    pub(super) memory: Memory,
    pub(super) mailmap: OnceLock<Result<Mailmap>>,
    library: OnceLock<Option<Mutex<git2::Repository>>>,
    config: OnceLock<Result<Settings>>,
    scratch_objects: OnceLock<Result<tempfile::TempDir>>,
    deadline: Option<Instant>,
}

/// All absolute.
struct Place {
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_tree: Option<PathBuf>,
}

impl Repo {
    /// The repository that git itself would use here, `GIT_DIR` and a hook's index included.
    pub fn current(env: &Env) -> Result<Self> {
        let place = locate(
            env,
            env.cwd(),
            &["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"],
        )?;
        let mut repo = Self::at(env, place)?;
        for name in CONTENT_VARIABLES {
            if let Some(value) = env.var_os(name) {
                let is_list = name == "GIT_ALTERNATE_OBJECT_DIRECTORIES";
                let absolute = env.cwd().join(value).into();
                repo.variables
                    .push((name, if is_list { value.into() } else { absolute }));
            }
        }
        Ok(repo)
    }

    /// The repository that a request names: the one that holds `path`, else the current one.
    pub fn requested(env: &Env, path: Option<&Path>, fetch: bool) -> Result<Self> {
        let mut repo = match path {
            Some(path) => Self::discover(env, &env.absolute(path))?,
            None => Self::current(env)?,
        };
        if fetch {
            repo.allow_fetching()?;
        }
        Ok(repo)
    }

    /// The repository that holds `folder`, whatever the environment names.
    pub fn discover(env: &Env, folder: &Path) -> Result<Self> {
        Self::at(env, locate(env, folder, &[])?)
    }

    /// A bare repository that we made, which `safe.bareRepository` would keep git from finding.
    #[cfg(feature = "temporal")]
    pub(super) fn own_bare(env: &Env, folder: &Path) -> Result<Self> {
        let (git_dir, common_dir) = (folder.to_owned(), folder.to_owned());
        Self::at(
            env,
            Place {
                git_dir,
                common_dir,
                work_tree: None,
            },
        )
    }

    /// The repository whose top is exactly `folder`. It seldom starts git, so a scan can afford it.
    pub fn open(env: &Env, folder: &Path) -> Result<Self> {
        library::prepare(env);
        let opened = library::is_allowed(env).then(|| library::open(env, folder));
        let Some(opened) = opened.flatten() else {
            let repo = Self::discover(env, folder)?;
            // git steps over a broken repository, and finds the one around it.
            let folder = platform::real_path(folder);
            let tops = [repo.root(), repo.git_dir()].map(platform::real_path);
            if !tops.contains(&folder) {
                return Err(not_a_repository(&folder));
            }
            return Ok(repo);
        };
        let tidy = |path: &Path| path.components().collect::<PathBuf>();
        let place = Place {
            git_dir: tidy(opened.path()),
            common_dir: tidy(opened.commondir()),
            work_tree: opened.workdir().map(tidy),
        };
        let mut repo = Self::at(env, place)?;
        repo.library = Some(Mutex::new(opened)).into();
        Ok(repo)
    }

    /// A submodule's store under `.git/modules`, whose work tree may be long gone.
    pub fn open_store(env: &Env, store: &Path) -> Result<Self> {
        let place = Place {
            git_dir: store.to_owned(),
            common_dir: store.to_owned(),
            work_tree: None,
        };
        let mut repo = Self::at(env, place)?;
        // git would otherwise try to enter the work tree that the store's config names.
        repo.variables.push(("GIT_WORK_TREE", store.into()));
        Ok(repo)
    }

    fn at(env: &Env, place: Place) -> Result<Self> {
        library::prepare(env);
        Ok(Self {
            env: env.clone(),
            shape: Shape::read(&place.git_dir, &place.common_dir)?,
            place,
            variables: Vec::new(),
            fetch_into: None,
            index: None,
            objects: Objects::default(),
            memory: Memory::default(),
            mailmap: OnceLock::new(),
            library: OnceLock::new(),
            config: OnceLock::new(),
            scratch_objects: OnceLock::new(),
            deadline: None,
        })
    }

    /// `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.place.work_tree.as_deref()
    }

    /// The work tree, else the bare repository's folder.
    pub fn root(&self) -> &Path {
        self.work_tree().unwrap_or(self.git_dir())
    }

    /// Holds this work tree's HEAD and index.
    pub fn git_dir(&self) -> &Path {
        &self.place.git_dir
    }

    /// Holds the objects and refs, which linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.place.common_dir
    }

    pub fn objects_dir(&self) -> PathBuf {
        self.common_dir().join("objects")
    }

    /// The folder's name, without a bare repository's `.git`.
    pub fn name(&self) -> String {
        let root = self.root();
        let folder = if root.ends_with(".git") {
            root.parent()
        } else {
            Some(root)
        };
        let name = folder.and_then(Path::file_name).unwrap_or(root.as_os_str());
        let name = name.to_string_lossy();
        name.strip_suffix(".git").unwrap_or(&name).to_owned()
    }

    /// A file name for what we store about this repository; linked worktrees share it.
    pub fn storage_key(&self) -> String {
        let place = platform::real_path(self.common_dir());
        let mut key = crate::base::text::sha256_hex(place.as_os_str().as_encoded_bytes());
        key.truncate(16);
        key
    }

    pub fn is_shallow(&self) -> bool {
        !self.shape.shallow.is_empty()
    }

    pub fn is_partial(&self) -> bool {
        self.shape.promisor.is_some()
    }

    /// Whether an error only says that this partial clone lacks an object, which is no damage.
    pub fn has_not_fetched(&self, error: &Error) -> bool {
        error.kind == ErrorKind::MissingObject && self.is_partial()
    }

    /// Makes any run of git that is still going at that moment a `TimedOut` error.
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    /// This repository's config, as git reads it. Never take a server or a command from it.
    pub fn config(&self) -> Result<&Settings> {
        let config = self.config.get_or_init(|| {
            // Our own overrides are listed too, so core.fsmonitor and its like read as we set them.
            Ok(Settings::parse(&self.env, &self.git(LIST_CONFIG)?.run()?))
        });
        config.as_ref().map_err(Clone::clone)
    }

    /// One config value, without starting git where that can be avoided.
    pub fn config_value(&self, key: &str) -> Result<Option<String>> {
        let quick = self.with_git2(|repository| match repository.config()?.get_string(key) {
            Err(cause) if cause.code() == git2::ErrorCode::NotFound => Ok(None),
            value => value.map(Some),
        });
        quick.map_or_else(|| Ok(self.config()?.config(key).map(str::to_owned)), Ok)
    }

    /// A run of git at the top of this repository. `args` starts with the subcommand.
    ///
    /// Give `status` and `diff` the option `--ignore-submodules=dirty`, and open submodules on
    /// their own: git would enter them with their own filters switched on.
    pub(super) fn git(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<GitCommand> {
        let mut git = GitCommand::new(&self.env, self.root(), args)?
            .env("GIT_DIR", self.git_dir())
            .may_lack_objects(self.is_partial() && self.fetch_into.is_none())
            .deadline(self.deadline);
        if let Some(work_tree) = self.work_tree() {
            git = git.env("GIT_WORK_TREE", work_tree);
        }
        for (name, value) in &self.variables {
            git = git.env(name, value);
        }
        if self.fetch_into.is_some() {
            git = git.allow_fetching(&self.env);
        }
        if let (Some(index), "log" | "rev-list" | "merge-base") = (&self.index, git.subcommand()) {
            git = self.through_index(git, index);
        }
        if may_read_index(git.subcommand()) {
            git = self.without_object_writes(self.without_filters(git)?)?;
        }
        Ok(git)
    }

    /// git stores trees whenever it expands a sparse index, so those go to a scratch folder.
    fn without_object_writes(&self, git: GitCommand) -> Result<GitCommand> {
        let is_diverted = self
            .variables
            .iter()
            .any(|(name, _)| *name == "GIT_OBJECT_DIRECTORY");
        if !self.shape.unusual_index || is_diverted {
            return Ok(git);
        }
        let variables = self.divert_objects_to(self.scratch_objects()?).into_iter();
        Ok(variables.fold(git, |git, (name, value)| git.env(name, value)))
    }

    fn scratch_objects(&self) -> Result<&Path> {
        let create = || tempfile::tempdir().cannot("write to", std::env::temp_dir());
        let scratch = self.scratch_objects.get_or_init(create).as_ref();
        scratch.map(|scratch| scratch.path()).map_err(Clone::clone)
    }

    /// git uses the first commit-graph that it finds, so the index goes before the repository's
    /// own objects. It is an alternate and not the main folder, so that it may vanish meanwhile.
    pub(super) fn through_index(&self, git: GitCommand, index: &Path) -> GitCommand {
        let main = match &self.fetch_into {
            Some(folder) => Some(&**folder),
            None if self
                .variables
                .iter()
                .any(|(name, _)| name.contains("OBJECT")) =>
            {
                None
            }
            None => self.scratch_objects().ok(),
        };
        let Some(main) = main else {
            return git;
        };
        let mut alternates = quote_alternate(index);
        alternates.push(platform::PATH_LIST_SEPARATOR);
        alternates.push(quote_alternate(&self.objects_dir()));
        git.env("GIT_OBJECT_DIRECTORY", main)
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", alternates)
            .config("core.commitGraph", "true")
    }

    /// The variables under which git reads this repository's objects, but writes new ones to `folder`.
    pub(super) fn divert_objects_to(&self, folder: &Path) -> [(&'static str, OsString); 2] {
        [
            ("GIT_OBJECT_DIRECTORY", folder.into()),
            (
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                quote_alternate(&self.objects_dir()),
            ),
        ]
    }

    fn without_filters(&self, git: GitCommand) -> Result<GitCommand> {
        let keys = self
            .config()?
            .keys()
            .filter(|key| key.starts_with("filter."));
        // Unlike -c, --config-env copes with an "=" in the filter's name.
        let git = git.env("SEANCE_NOTHING", "");
        Ok(keys.fold(git, |git, key| {
            git.option(format!("--config-env={key}=SEANCE_NOTHING"))
        }))
    }

    pub(super) fn git2_can_read(&self) -> bool {
        let is_plain = self.variables.is_empty() || self.fetch_into.is_some();
        is_plain && self.shape.git2_can_read() && library::is_allowed(&self.env)
    }

    /// Reads refs, config or history through git2. `None` means that git2 cannot read this
    /// repository or failed: ask the git program, whose answer or error is final.
    /// The repository is locked meanwhile, so `read` must not call back into `self`.
    pub(super) fn with_git2<T>(
        &self,
        read: impl FnOnce(&mut git2::Repository) -> Result<T, git2::Error>,
    ) -> Option<T> {
        if !self.git2_can_read() {
            return None;
        }
        let open = || library::open(&self.env, self.git_dir()).map(Mutex::new);
        let repository = self.library.get_or_init(open).as_ref()?;
        read(&mut lock(repository)).ok()
    }

    /// As [`Self::with_git2`], for anything that reads the index or the work tree.
    pub(super) fn with_git2_index<T>(
        &self,
        read: impl FnOnce(&mut git2::Repository) -> Result<T, git2::Error>,
    ) -> Option<T> {
        if self.shape.unusual_index {
            return None;
        }
        self.with_git2(|repository| {
            // GIT_WORK_TREE can name a work tree that git2 knows nothing of.
            let is_same = repository.workdir() == self.work_tree();
            is_same.then(|| read(repository)).transpose()
        })?
    }
}

/// git splits a list of alternates at colons, unless an entry is quoted as in C.
pub(super) fn quote_alternate(folder: &Path) -> OsString {
    let path = platform::path_to_git(folder);
    let escaped = path.replace("\\", "\\\\").replace("\"", "\\\"");
    platform::path_from_git(&[b"\"", &escaped[..], b"\""].concat()).into()
}

/// Such a command may also read the work tree, and so run filters.
fn may_read_index(subcommand: &str) -> bool {
    !matches!(
        subcommand,
        "cat-file"
            | "commit-graph"
            | "config"
            | "diff-tree"
            | "for-each-ref"
            | "log"
            | "ls-tree"
            | "merge-base"
            | "rev-list"
            | "rev-parse"
            | "symbolic-ref"
    )
}

/// Asks git, which also applies its rules of ownership.
fn locate(env: &Env, folder: &Path, inherited: &[&str]) -> Result<Place> {
    if !folder.is_dir() {
        let message = format!("'{}' is not a folder", folder.display());
        return Err(Error::new(ErrorKind::NotFound, message).hint("check the path"));
    }
    let ask = |questions: &[&str]| {
        let mut git = GitCommand::new(env, folder, ["rev-parse", "--path-format=absolute"])?;
        for name in inherited {
            if let Some(value) = env.var_os(name) {
                git = git.env(name, value);
            }
        }
        git.args(questions).finish()
    };
    // The last question fails where there is no work tree, after the others were answered.
    let questions = ["--git-dir", "--git-common-dir", "--show-toplevel"];
    let reply = ask(&questions)?;
    if reply.stderr.contains("not a git repository") {
        return Err(not_a_repository(folder));
    }
    let expected = if reply.code == Some(0) { 3 } else { 2 };
    let mut paths: Vec<PathBuf> = reply.stdout.lines().map(platform::path_from_git).collect();
    if paths.len() != expected || !paths.iter().all(|path| path.is_absolute()) {
        program::version(env)?;
        if paths.len() < expected {
            return Err(program::failure("rev-parse", &reply.stderr));
        }
        // A path holds a line break.
        paths.clear();
        for question in questions.iter().take(expected) {
            let answer = ask(&[question])?.stdout;
            paths.push(platform::path_from_git(
                answer.strip_suffix(b"\n").unwrap_or(&answer),
            ));
        }
    }
    let mut paths = paths.into_iter();
    Ok(Place {
        git_dir: paths.next().unwrap_or_default(),
        common_dir: paths.next().unwrap_or_default(),
        work_tree: paths.next(),
    })
}

fn not_a_repository(folder: &Path) -> Error {
    let message = format!("'{}' is not in a git repository", folder.display());
    Error::new(ErrorKind::NotARepository, message)
        .hint("run this inside a repository, or name one with 'git -C PATH'")
}
