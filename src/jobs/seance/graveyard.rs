//! Every repository under some folders, each with its tombstone.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::contents::{self, Depth};
use super::coroner::{self, Contents};
use super::report::{Clearance, GraveStatus, Graveyard, Risk, Sizes, Tombstone};
use super::risk::{AuditScope, Borrowers, inventory};
use super::secrets::Secrets;
use super::survey::Survey;
use super::tombstone::{DraftTombstone, dead_after_days};
use super::user::User;
use super::{find, unversioned, watchdog};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::base::text::{count, size};
use crate::outside::git::Repo;

const SECONDS_FOR_EACH: u32 = 20;
/// Weighing every file, or waiting for a remote, may take so many times as long.
const SLOWER_BY: u32 = 10;

/// `SEANCE_ROOT` or `seance.root`, if either is set.
pub fn configured_root(context: &Context) -> Option<PathBuf> {
    let settings = context.settings.without_repository();
    let root = settings.text("SEANCE_ROOT", "seance.root")?;
    let env = &context.env;
    Some(env.in_home(root).unwrap_or_else(|| env.absolute(root)))
}

/// The folders that the user named, else the configured one, else the current one.
pub fn roots(context: &Context, named: &[PathBuf]) -> Vec<PathBuf> {
    if named.is_empty() {
        return vec![configured_root(context).unwrap_or_else(|| context.env.absolute(""))];
    }
    named
        .iter()
        .map(|path| context.env.absolute(path))
        .collect()
}

/// How long one repository may take.
pub(super) fn scan_timeout(context: &Context) -> Result<Duration> {
    let seconds = context
        .settings
        .parsed("SEANCE_SCAN_TIMEOUT", "seance.scanTimeout")?;
    Ok(Duration::from_secs(
        seconds.map_or(SECONDS_FOR_EACH, NonZeroU32::get).into(),
    ))
}

/// Where [`graveyard`] looks.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GraveyardRequest {
    /// With none, `SEANCE_ROOT` or `seance.root`, else the current folder.
    pub folders: Vec<PathBuf>,
    /// Whether to weigh every repository, and what lies outside them, as `--at-risk` does.
    pub sizes: bool,
    /// Whether to ask the remotes what they hold. Nothing is written in any repository.
    pub fetch: bool,
}

impl GraveyardRequest {
    pub fn new(folders: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self {
            folders: folders.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}

/// What [`graveyard`] has to show before it is done.
#[derive(Debug)]
#[non_exhaustive]
pub enum GraveyardEvent<'a> {
    /// One repository has been read. What takes the others to know may still change: its
    /// successor, and so its cause, and a risk of none, should another borrow its objects.
    Tombstone(&'a Tombstone),
}

/// Gives a tombstone to every repository under some folders, as `git seance graveyard` does.
pub fn graveyard(
    context: &Context,
    request: &GraveyardRequest,
    on_event: &mut dyn FnMut(GraveyardEvent),
) -> Result<Graveyard> {
    let roots = &roots(context, &request.folders);
    let (dead_after_days, limit) = (dead_after_days(context)?, scan_timeout(context)?);
    let limit = match request.sizes || request.fetch {
        true => limit.saturating_mul(SLOWER_BY),
        false => limit,
    };
    let scope = AuditScope {
        is_thorough: request.sizes,
        asks_remotes: request.fetch,
        deadline: None,
    };
    let found = find::repositories(context, roots)?;
    let (shared, user) = (context.clone(), User::of(context));
    let read = move |path: &PathBuf| {
        let mut draft = draft(&shared, &user, path, scope, limit).unwrap_or_else(|error| {
            let mut draft = unreadable(path, &error);
            draft.stone.sizes =
                (scope.is_thorough).then(|| Sizes::new(inventory::weigh(path), 0, 0));
            draft
        });
        draft.make_presentable();
        draft
    };
    let show = |draft: &DraftTombstone| on_event(GraveyardEvent::Tombstone(&draft.stone));
    let drafts = watchdog::run(context, found.repos.clone(), limit, read, show)?;

    let too_slow = Error::new(
        ErrorKind::TimedOut,
        format!("too slow: no answer in {} s", limit.as_secs()),
    )
    .hint("SEANCE_SCAN_TIMEOUT allows more seconds");
    let mut drafts: Vec<_> = (drafts.into_iter().zip(&found.repos))
        .map(|(draft, path)| draft.unwrap_or_else(|| unreadable(path, &too_slow)))
        .collect();
    let births: Vec<_> = drafts
        .iter_mut()
        .filter_map(|draft| draft.birth.take())
        .collect();
    let mut secrets = Secrets::default();
    let mut repos: Vec<_> = drafts
        .into_iter()
        .map(|draft| draft.finish(&births, &mut secrets).0)
        .collect();
    let borrowers = Borrowers::among(&found.repos);
    repos.iter_mut().for_each(|stone| borrowers.warn(stone));
    repos.sort_by_cached_key(|stone| {
        let date = stone.last_sign.as_ref().map(|sign| sign.date);
        (
            stone.status == GraveStatus::Unreadable,
            Reverse(date),
            stone.path.clone(),
        )
    });
    Ok(Graveyard {
        remotes_asked: request.fetch,
        clearance: request.sizes.then(|| clearance(context, &repos, &found)),
        roots: roots
            .iter()
            .map(|root| platform::real_path(root).display().to_string())
            .collect(),
        dead_after_days,
        repos,
        unsearched: found.unsearched,
        secrets_hidden: secrets.count(),
    })
}

fn clearance(context: &Context, repos: &[Tombstone], found: &find::FoundRepos) -> Clearance {
    let safe: Vec<_> = repos.iter().filter(|it| it.risk == Risk::None).collect();
    let paths: HashSet<_> = safe.iter().map(|it| it.path.as_path()).collect();
    let outermost =
        (safe.iter()).filter(|it| !it.path.ancestors().skip(1).any(|it| paths.contains(it)));
    let safe_bytes = outermost
        .filter_map(|it| Some(it.sizes.as_ref()?.bytes))
        .sum();
    Clearance {
        safe_bytes,
        safe_text: match safe.len() {
            0 => "no repository is known to be safe to delete".to_owned(),
            safe => format!(
                "deleting {} would lose nothing, and free {}",
                count(safe, "safe repository"),
                size(safe_bytes)
            ),
        },
        unversioned: unversioned::under(context, found),
    }
}

fn draft(
    context: &Context,
    user: &User,
    path: &Path,
    scope: AuditScope,
    limit: Duration,
) -> Result<DraftTombstone> {
    // The walk gives up early enough to leave a tombstone with a doubt, and not a blank one.
    let deadline = Instant::now().checked_add(limit / 2);
    let mut repo = Repo::open(&context.env, path)?;
    repo.set_deadline(Instant::now().checked_add(limit));
    let survey = Survey::read(context, &repo, user)?;
    let mut draft = DraftTombstone::new(context, &repo, &survey, AuditScope { deadline, ..scope })?;
    if draft.stone.status == GraveStatus::Dead {
        draft.read_omens(&repo, &survey, Contents::default());
        if coroner::could_be_swayed_by_contents(&draft.omens, survey.past.commits.len()) {
            let reading = contents::read(context, &repo, &survey.work, Depth::Coroner)?;
            draft.read_omens(&repo, &survey, reading.contents);
        }
    }
    Ok(draft)
}

fn unreadable(path: &Path, error: &Error) -> DraftTombstone {
    let is_closed = |cause: io::Error| cause.kind() == io::ErrorKind::PermissionDenied;
    let reason = match (error.kind, error.hints.last()) {
        (ErrorKind::NotARepository, _) if path.join(".git").read_dir().is_err_and(is_closed) => {
            "you have no permission to read its .git".to_owned()
        }
        (ErrorKind::NotARepository, _) => {
            "its .git is damaged, or points to a repository that is gone".to_owned()
        }
        (_, Some(hint)) => format!("{} ({hint})", error.message),
        (_, None) => error.message.clone(),
    };
    let stone = Tombstone {
        path: path.to_owned(),
        escaped_path: platform::escaped_path(path),
        name: path
            .file_name()
            .unwrap_or(path.as_os_str())
            .to_string_lossy()
            .into_owned(),
        reason: Some(reason),
        ..Tombstone::default()
    };
    DraftTombstone {
        stone,
        ..DraftTombstone::default()
    }
}
