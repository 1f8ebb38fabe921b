//! Which remotes would outlive the repository, and so count as backups.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::{Audit, Exposure};
use crate::base::error::Result;
use crate::base::platform::real_path;
use crate::jobs::seance::report::{OnlyHere, OnlyHereKind};
use crate::jobs::seance::survey::{Survey, or_doubt};
use crate::outside::git::{self, Checkout, Oid, Remote, RemoteProbe, Repo};

#[derive(Default)]
pub struct Backups<'a> {
    pub sound: Vec<Backup<'a>>,
    /// Why the others are none, or that there is no remote at all.
    pub failings: Vec<OnlyHere>,
    /// Under `--fetch`.
    pub probe: Option<RemoteProbe>,
}

pub struct Backup<'a> {
    pub remote: &'a Remote,
    /// Its git folder, if that is on this machine.
    pub store: Option<PathBuf>,
    /// That folder, opened, unless the remote was asked instead.
    pub opened: Option<Repo>,
    /// Its refs, if it was asked and has answered.
    pub answer: Option<Vec<(String, Oid)>>,
}

enum RemoteLocation {
    Elsewhere,
    Gone(PathBuf),
    Bundle(PathBuf),
    Store(PathBuf),
}

impl Audit<'_> {
    pub(super) fn backups<'a>(
        &self,
        repo: &Repo,
        survey: &'a Survey,
        exposure: &mut Exposure,
    ) -> Backups<'a> {
        let mut backups = Backups::default();
        if survey.remotes.is_empty() {
            let none = OnlyHere::new(OnlyHereKind::NoRemote, "no remote".into(), 1, Vec::new());
            backups.failings.push(none);
        }
        for remote in &survey.remotes {
            let name = &remote.name;
            let place = self.place(repo, remote).unwrap_or_else(|_| {
                let doubt = format!("its remote '{name}' cannot be looked at");
                exposure.doubts.push(doubt);
                RemoteLocation::Elsewhere
            });
            let local = match &place {
                RemoteLocation::Elsewhere => None,
                RemoteLocation::Gone(path)
                | RemoteLocation::Bundle(path)
                | RemoteLocation::Store(path) => Some(path.clone()),
            };
            if let Some((kind, why)) = self.failing(repo, &place) {
                let paths = local.iter().map(|it| it.display().to_string()).collect();
                let failing = OnlyHere::new(kind, format!("remote '{name}' {why}"), 1, paths);
                backups.failings.push(failing);
                continue;
            }
            let url = local.clone().unwrap_or_else(|| remote.url.clone().into());
            let answer = self.ask(repo, &mut backups, &url).unwrap_or_else(|error| {
                let doubt = format!("its remote '{name}' could not be asked: {error}");
                exposure.doubts.push(doubt);
                None
            });
            let store = local.filter(|_| matches!(place, RemoteLocation::Store(_)));
            let opened = store.as_ref().filter(|_| !self.scope.asks_remotes);
            let opened = opened
                .map(|it| Repo::open(&self.context.env, it))
                .transpose();
            let what = format!("its remote '{name}'");
            let opened = or_doubt(opened, &what, &mut exposure.doubts);
            if store.as_ref().is_some_and(|it| it.join("shallow").exists()) && !repo.is_shallow() {
                let doubt = format!("{what} is a shallow clone, which lacks the older history");
                exposure.doubts.push(doubt);
            }
            backups.sound.push(Backup {
                opened,
                remote,
                store,
                answer,
            });
        }
        backups
    }

    fn ask(
        &self,
        repo: &Repo,
        backups: &mut Backups<'_>,
        url: &Path,
    ) -> Result<Option<Vec<(String, Oid)>>> {
        if !self.scope.asks_remotes {
            return Ok(None);
        }
        self.context.cancel.check()?;
        let probe = match &mut backups.probe {
            Some(probe) => probe,
            none => none.insert(repo.probe()?),
        };
        let name = format!("asked-{}", backups.sound.len());
        probe.ask(&name, url).map(Some)
    }

    fn failing(&self, repo: &Repo, place: &RemoteLocation) -> Option<(OnlyHereKind, &'static str)> {
        let borrows = |store: &Path| {
            let lenders = git::lenders(&store.join("objects"));
            lenders.is_ok_and(|lenders| lenders.iter().any(|it| self.is_doomed(it)))
        };
        let why = match place {
            RemoteLocation::Gone(_) => return Some((OnlyHereKind::RemoteGone, "is gone")),
            RemoteLocation::Bundle(path) | RemoteLocation::Store(path) if self.is_doomed(path) => {
                "is inside this folder"
            }
            RemoteLocation::Store(store) if borrows(store) => {
                "borrows its objects from this folder"
            }
            RemoteLocation::Store(store) if self.leans_on_us(repo, store) => {
                "relies on this clone in turn"
            }
            _ => return None,
        };
        Some((OnlyHereKind::NoBackup, why))
    }

    /// Whether a remote's own remotes lead back here, so that each would call the other its backup.
    /// `git clone --bare` names its source too, but is made to be a work tree's backup.
    fn leans_on_us(&self, repo: &Repo, store: &Path) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![store.to_owned()]);
        while let Some(store) = pending.pop() {
            if self.is_doomed(&store) {
                return true;
            }
            let is_made_for_it = repo.work_tree().is_some() && !store.ends_with(".git");
            if is_made_for_it || !seen.insert(real_path(&store)) {
                continue;
            }
            // A relative address starts at the top of the work tree.
            let top = store.parent().filter(|_| store.ends_with(".git"));
            let Ok(other) = Repo::open(&self.context.env, top.unwrap_or(&store)) else {
                continue;
            };
            for remote in other.relations().unwrap_or_default().remotes {
                if let Ok(RemoteLocation::Store(next)) = self.place(&other, &remote) {
                    pending.push(next);
                }
            }
        }
        false
    }

    fn place(&self, repo: &Repo, remote: &Remote) -> io::Result<RemoteLocation> {
        let Some(path) = self.local_path(repo, &remote.url) else {
            return Ok(RemoteLocation::Elsewhere);
        };
        if path.is_file() {
            return Ok(RemoteLocation::Bundle(path));
        }
        // An empty folder, such as a mount point with nothing mounted, holds no repository.
        for top in [path.clone(), path.with_added_extension("git")] {
            if top.join("HEAD").try_exists()? || top.join(".git").try_exists()? {
                return Ok(RemoteLocation::Store(Checkout::at(&top).store()));
            }
        }
        Ok(RemoteLocation::Gone(path))
    }

    fn local_path(&self, repo: &Repo, url: &str) -> Option<PathBuf> {
        if url.starts_with("file://") {
            return url::Url::parse(url).ok()?.to_file_path().ok();
        }
        // As git decides: a colon before any slash makes it `host:path`, or a scheme.
        let has_host = url.split('/').next().is_some_and(|it| it.contains(':'));
        if has_host && !Path::new(url).is_absolute() {
            return None;
        }
        if Path::new(url).starts_with("~") {
            return self.context.env.in_home(url);
        }
        Some(repo.root().join(url))
    }
}
