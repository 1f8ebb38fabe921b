//! The folders that the user chose. Every path in a request passes through here.

use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::sync::lock;
use crate::front::web::refusal::{Refusal, Served};
use crate::outside::git::Repo;

pub struct Folders {
    env: Env,
    /// Free of links. The first is the one that the server was started on.
    chosen: Mutex<Vec<PathBuf>>,
    /// Whether partial clones may fetch what they lack.
    pub fetch: bool,
}

impl Folders {
    pub fn new(env: &Env, first: &Path, fetch: bool) -> Result<Self> {
        let folders = Self {
            env: env.clone(),
            chosen: Mutex::default(),
            fetch,
        };
        folders.choose(first)?;
        Ok(folders)
    }

    pub fn all(&self) -> Vec<PathBuf> {
        lock(&self.chosen).clone()
    }

    pub fn choose(&self, folder: &Path) -> Result<PathBuf> {
        let in_home = self.env.in_home(folder);
        let folder = in_home.unwrap_or_else(|| self.env.absolute(folder));
        let real = resolve(&folder)?;
        if !real.is_dir() {
            let message = format!("'{}' is not a folder", folder.display());
            return Err(Error::usage(message).hint("name the folder that holds your projects"));
        }
        let mut chosen = lock(&self.chosen);
        if !chosen.contains(&real) {
            chosen.push(real.clone());
        }
        Ok(real)
    }

    /// The real path, if it is inside a chosen folder. A relative one starts from the first.
    pub fn admit(&self, path: impl AsRef<Path>) -> Served<PathBuf> {
        let chosen = self.all();
        let path = chosen
            .first()
            .map_or_else(PathBuf::new, |first| first.join(path));
        let is_inside = |path: &Path| chosen.iter().any(|folder| path.starts_with(folder));
        match resolve(&path) {
            Ok(real) if is_inside(&real) => Ok(real),
            // Whether something exists outside is not for the client to learn.
            Err(error) if nearest_real(&path).is_some_and(|real| is_inside(&real)) => {
                Err(error.into())
            }
            _ => Err(Refusal::forbidden(format!(
                "'{}' is outside the chosen folders",
                path.display()
            ))
            .hint("choose its folder in the graveyard first")),
        }
    }

    /// The repository whose top is `path`.
    pub fn repo(&self, path: impl AsRef<Path>) -> Served<Repo> {
        let mut repo = Repo::open(&self.env, &self.admit(path)?)?;
        // Its config may place the work tree anywhere.
        self.admit(repo.root())?;
        if self.fetch {
            repo.allow_fetching()?;
        }
        Ok(repo)
    }
}

/// A path from a repository's top that cannot lead out of it, even through a linked folder.
pub fn check_within(repo: &Repo, path: &str) -> Served<()> {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let mut above = Path::new(path).ancestors().skip(1);
    let is_linked = |it: &Path| it != Path::new("") && repo.root().join(it).is_symlink();
    if !Path::new(path).components().all(is_plain) || above.any(is_linked) {
        return Err(Refusal::forbidden(format!(
            "'{path}' is not one of the repository's files"
        )));
    }
    Ok(())
}

fn resolve(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|cause| {
        let message = format!("cannot open '{}': {}", path.display(), describe_io(&cause));
        Error::new(ErrorKind::NotFound, message).hint("check the path")
    })
}

/// The closest thing above `path` that exists, with its links followed.
fn nearest_real(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok())?;
    existing.canonicalize().ok()
}
