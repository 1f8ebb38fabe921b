//! The folder of saved cases: making, finding and forgetting them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::log::{self, OpenCase};
use super::{Case, HISTORY, Header, LOG, SNAPSHOTS};
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::jobs::time_of_death::history::History;
use crate::outside::git::Repo;

pub struct Store {
    folder: PathBuf,
    /// The id of the only case that it can hold.
    only_id: Option<String>,
}

impl Store {
    pub fn new(env: &Env) -> Result<Self> {
        let folder = env.state_dir()?.join("cases");
        Ok(Self {
            folder,
            only_id: None,
        })
    }

    /// For the search inside the submodule that a case's culprit bumps. It shares that case's id,
    /// by which it is resumed and forgotten.
    pub fn inside(case: &Case) -> Self {
        Self {
            folder: case.folder.join("inside"),
            only_id: Some(case.header.id.clone()),
        }
    }

    pub fn holds(&self, id: &str) -> bool {
        self.folder_of(id).is_ok()
    }

    /// Starts a case. `describe` is given its id and the folder for its snapshots.
    pub fn create(
        &self,
        history: &History,
        describe: impl FnOnce(String, &Path) -> Result<Header>,
    ) -> Result<OpenCase> {
        let (id, folder) = self.new_folder().map_err(|cause| {
            Error::io("save a case in", &self.folder, &cause)
                .hint("point XDG_STATE_HOME at a writable folder")
        })?;
        let fill = || {
            let lock = lock(&folder, &id)?;
            let header = describe(id, &folder.join(SNAPSHOTS))?;
            // The log comes last and whole: a folder without one is not a case.
            let draft = folder.join("draft");
            fs::write(folder.join(HISTORY), history.to_text()).cannot("write", &folder)?;
            fs::write(&draft, log::first_line(&header)?).cannot("write", &draft)?;
            fs::rename(&draft, folder.join(LOG)).cannot("write", folder.join(LOG))?;
            OpenCase::open(&folder, lock)
        };
        // The first error is the one worth telling.
        fill().inspect_err(|_| drop(platform::remove_tree(&folder)))
    }

    /// The id of the case that begins with `name`, or with none, of this repository's latest.
    pub fn find(&self, name: Option<&str>, repo: impl FnOnce() -> Result<Repo>) -> Result<String> {
        let Some(name) = name else {
            let latest = self.ids(Some(&repo()?))?.into_iter().next();
            return latest.ok_or_else(|| {
                Error::new(ErrorKind::NotFound, "this repository has no saved case")
                    .hint("start one with 'git time-of-death -- COMMAND'")
            });
        };
        let mut ids = self.ids(None)?;
        ids.retain(|id| !name.is_empty() && id.starts_with(name));
        let error = match &ids[..] {
            [id] => return Ok(id.clone()),
            [] => Error::new(ErrorKind::NotFound, format!("no such case '{name}'")),
            _ => Error::usage(format!("more than one case begins with '{name}'")),
        };
        Err(error.hint("'git time-of-death list --all' shows the cases"))
    }

    /// Newest first: of one repository, or of all.
    pub fn ids(&self, repo: Option<&Repo>) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.cannot("read", &self.folder)?,
        };
        let key = repo.map(Repo::storage_key);
        let mut found: Vec<(Option<SystemTime>, String)> = Vec::new();
        for entry in entries {
            let folder = entry.cannot("read", &self.folder)?.path();
            // A case whose header cannot be read belongs to no repository, and shows among all.
            let belongs = |key: &String| {
                log::read_header(&folder).is_ok_and(|(header, ..)| header.repository_key == *key)
            };
            if folder.join(LOG).is_file() && key.as_ref().is_none_or(belongs) {
                // Written once, and finer than the header's date.
                let created = fs::metadata(folder.join(HISTORY)).and_then(|m| m.modified());
                let id = folder.file_name().unwrap_or_default().to_string_lossy();
                found.push((created.ok(), id.into_owned()));
            }
        }
        found.sort();
        Ok(found.into_iter().rev().map(|(_, id)| id).collect())
    }

    /// Reads a case, even while it is running.
    pub fn load(&self, id: &str) -> Result<Case> {
        let folder = self.folder_of(id)?;
        let in_use = log::is_locked(&folder);
        let (case, _) = log::read(&folder)?;
        Ok(Case { in_use, ..case })
    }

    /// Opens a case to add to it.
    pub fn open(&self, id: &str) -> Result<OpenCase> {
        let folder = self.folder_of(id)?;
        self.clear_half_made();
        OpenCase::open(&folder, lock(&folder, id)?)
    }

    pub fn forget(&self, id: &str) -> Result<()> {
        let folder = self.folder_of(id)?;
        let lock = lock(&folder, id)?;
        fs::remove_file(folder.join(LOG)).cannot("remove", &folder)?;
        drop(lock);
        self.clear_half_made();
        platform::remove_tree(&folder).cannot("remove", &folder)
    }

    /// Removes what a run left that was killed before its case had a log, if it can.
    fn clear_half_made(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let folder = entry.path();
            let age = entry
                .metadata()
                .and_then(|found| found.modified())
                .map(|at| at.elapsed());
            let is_old = matches!(age, Ok(Ok(age)) if age.as_secs() > 60);
            if is_old
                && !log::is_locked(&folder)
                && matches!(folder.join(LOG).try_exists(), Ok(false))
            {
                platform::remove_tree(&folder).ok();
            }
        }
    }

    fn folder_of(&self, id: &str) -> Result<PathBuf> {
        let folder = self.folder.join(id);
        let is_plain_name = folder.file_name().is_some_and(|name| name == id);
        if !is_plain_name || !folder.join(LOG).is_file() {
            let error = Error::new(ErrorKind::NotFound, format!("no such case '{id}'"));
            return Err(error.hint("'git time-of-death list --all' shows the cases"));
        }
        Ok(folder)
    }

    fn new_folder(&self) -> io::Result<(String, PathBuf)> {
        // A case holds the check's command line and output.
        platform::create_private_folder(&self.folder)?;
        if let Some(id) = &self.only_id {
            let folder = self.folder.join(id);
            return fs::create_dir_all(&folder).map(|()| (id.clone(), folder));
        }
        loop {
            let id = format!("{:08x}", getrandom::u32().map_err(io::Error::other)?);
            let folder = self.folder.join(&id);
            match fs::create_dir(&folder) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| (id, folder)),
            }
        }
    }
}

fn lock(folder: &Path, id: &str) -> Result<File> {
    log::try_lock(folder)?.ok_or_else(|| {
        Error::usage(format!("case '{id}' is in use by another run")).hint(format!(
            "wait for it or stop it; 'git time-of-death show {id}' tells how far it has got"
        ))
    })
}
