//! The folders that the user chose. Every path in a request passes through here.

use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::platform;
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

    /// No shell has read what is typed in a form.
    pub fn expand_home(&self, path: impl AsRef<Path>) -> PathBuf {
        let in_home = self.env.in_home(&path);
        in_home.unwrap_or_else(|| path.as_ref().to_owned())
    }

    pub fn choose(&self, folder: &Path) -> Result<PathBuf> {
        let folder = self.env.absolute(self.expand_home(folder));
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
            .map_or_else(PathBuf::new, |first| first.join(self.expand_home(path)));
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

/// Whether there is no longer a repository at this path.
pub fn is_gone(repository: &str) -> bool {
    let is_repository = |top: PathBuf| top.join(".git").exists() || top.join("HEAD").exists();
    !resolve(Path::new(repository)).is_ok_and(is_repository)
}

fn resolve(path: &Path) -> Result<PathBuf> {
    let real = platform::canonicalize(path).or_else(|cause| match with_odd_bytes(path) {
        Some(stored) => platform::canonicalize(stored),
        None => Err(cause),
    });
    real.map_err(|cause| {
        let message = format!("cannot open '{}': {}", path.display(), describe_io(&cause));
        let hint = match path.to_string_lossy().contains(['*', '?']) {
            true => "name a file or a folder: a pattern is not expanded here",
            false => "check the path",
        };
        Error::new(ErrorKind::NotFound, message).hint(hint)
    })
}

/// JSON carries a name that is not UTF-8 only with its odd bytes escaped or replaced.
pub fn may_stand_for_odd_bytes(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER) || text.contains("\\x")
}

/// The one name that `text` stands for. If there are several, none is guessed at.
pub fn name_meant<Name>(
    text: &str,
    names: impl Iterator<Item = Name>,
    bytes: impl Fn(&Name) -> &[u8],
) -> Option<Name> {
    let mut meant = names.filter(|name| {
        platform::escape_name(bytes(name)) == text || String::from_utf8_lossy(bytes(name)) == text
    });
    meant.next().filter(|_| meant.next().is_none())
}

fn with_odd_bytes(path: &Path) -> Option<PathBuf> {
    let mut stored = PathBuf::new();
    for part in path {
        match part.to_str().filter(|text| may_stand_for_odd_bytes(text)) {
            Some(text) => {
                let names = stored.read_dir().ok()?.flatten().map(|it| it.file_name());
                stored.push(name_meant(text, names, |name| name.as_encoded_bytes())?);
            }
            None => stored.push(part),
        }
    }
    Some(stored)
}

/// The closest thing above `path` that exists, with its links followed.
fn nearest_real(path: &Path) -> Option<PathBuf> {
    let mut above = path.ancestors().filter_map(with_odd_bytes);
    let existing = above.find(|it| it.symlink_metadata().is_ok())?;
    platform::canonicalize(existing).ok()
}
