//! The folders that the server was started on. Every path in a call passes through here.

use std::path::{Component, Path, PathBuf};

use crate::base::env::Env;
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform;
use crate::outside::git::Repo;

pub struct ServedFolders {
    env: Env,
    /// Free of links.
    pub all: Vec<PathBuf>,
}

impl ServedFolders {
    /// Relative paths in calls start at the first.
    pub fn new(env: &Env, folders: &[PathBuf]) -> Result<Self> {
        let mut all = Vec::new();
        for folder in folders {
            // A client's settings pass through no shell.
            let folder = env.in_home(folder).unwrap_or_else(|| env.absolute(folder));
            let real = platform::canonicalize(folder.join("")).cannot("open", &folder)?;
            all.extend((!all.contains(&real)).then_some(real));
        }
        let env = env.within(all.first().map_or(env.cwd(), PathBuf::as_path));
        Ok(Self { env, all })
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    /// The real path, which need not exist: a deleted file has a history too.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        let whole = self
            .env
            .in_home(path)
            .unwrap_or_else(|| self.env.absolute(path));
        let real = whole
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .and_then(|existing| {
                let rest = whole.strip_prefix(existing).ok()?.components();
                let is_plain = rest
                    .clone()
                    .all(|part| matches!(part, Component::Normal(_)));
                let real = platform::canonicalize(existing).ok().filter(|_| is_plain)?;
                Some(PathBuf::from_iter(real.components().chain(rest)))
            });
        let is_inside = |real: &PathBuf| self.all.iter().any(|folder| real.starts_with(folder));
        real.filter(is_inside).ok_or_else(|| {
            let served = Vec::from_iter(self.all.iter().map(|it| format!("'{}'", it.display())));
            Error::usage(format!(
                "'{}' is outside the folders that are served",
                path.display()
            ))
            .hint(format!(
                "they are {}; the user adds others with 'git seance mcp DIR...'",
                served.join(", ")
            ))
        })
    }

    /// The top of the repository that holds a path, by default the first folder. All of the
    /// repository must be served, since an answer may quote any of it.
    pub fn repository(&self, path: Option<&Path>) -> Result<PathBuf> {
        let real = self.admit(path.unwrap_or(self.env.cwd()))?;
        let folder = real.ancestors().find(|it| it.is_dir()).unwrap_or(&real);
        let found = Repo::discover(&self.env, folder);
        let repo = found.map_err(|error| match path {
            Some(_) => error,
            None => error.hint("name one with 'repository'; search_graveyard finds them"),
        })?;
        self.admit(repo.root())
    }
}
