//! The whole record of one repository: how it died or, if it lives, where its author was.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use super::contents::{self, Depth};
use super::graveyard::{configured_root, scan_timeout};
use super::heartbeat::{heartbeat, life_beats};
use super::recent_history::RecentHistory;
use super::report::{CommitLine, Counts, RepoRecord, Risk, Todo, TodoKind, Tombstone};
use super::risk::{self, AuditScope, Borrowers};
use super::secrets::Secrets;
use super::sources::{self, FileText};
use super::successor::Birth;
use super::survey::{Survey, or_doubt};
use super::texts::{CommitLog, Texts};
use super::tombstone::DraftTombstone;
use super::user::User;
use super::{branches, changes, find, watchdog};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::base::redact::{is_secret_file, redact};
use crate::base::text::sha256_hex;
use crate::evidence::names;
use crate::outside::git::{FileStatus, Repo, Sides};

const LATEST_COMMITS: usize = 20;
/// Past this, an uncommitted file's size and time stand for its content.
const MOST_BYTES_HASHED: usize = 32 << 20;

/// Where to look for the project that followed this one, and for any that borrow its objects.
#[derive(Debug, Clone, Copy)]
pub(super) enum Neighbours<'a> {
    None,
    /// In the configured graveyard if it holds the repository, else in the folder that does.
    Beside,
    Under(&'a [PathBuf]),
}

/// Which repository's [`record`] is read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RecordRequest {
    /// Any path in the repository. With none, the one that git would use in the current folder.
    pub repository: Option<PathBuf>,
    /// Whether to ask the remotes what they hold, and let a partial clone download what it lacks.
    pub fetch: bool,
    /// Where to look for the project that followed this one. With none, beside it.
    pub neighbours: Vec<PathBuf>,
}

impl RecordRequest {
    pub fn new(repository: impl Into<PathBuf>) -> Self {
        Self {
            repository: Some(repository.into()),
            ..Self::default()
        }
    }

    pub(super) fn read(
        &self,
        context: &Context,
        kept: Option<&mut Texts>,
    ) -> Result<(Repo, RepoRecord)> {
        let repo = Repo::requested(&context.env, self.repository.as_deref(), self.fetch)?;
        let neighbours = match &self.neighbours[..] {
            [] => Neighbours::Beside,
            folders => Neighbours::Under(folders),
        };
        let record = read(context, &repo, neighbours, self.scope(), kept)?;
        Ok((repo, record))
    }

    /// Works out the risk again, and nothing else.
    pub(super) fn still_has_verdict(&self, context: &Context, old: &Tombstone) -> Result<bool> {
        let repo = Repo::requested(&context.env, self.repository.as_deref(), self.fetch)?;
        let survey = Survey::read(context, &repo, &User::of(context))?;
        let mut new = Tombstone::default();
        risk::assess(context, &repo, &survey, self.scope(), &mut new);
        risk::redact(&mut new, &mut Secrets::default());
        Ok(new.has_same_verdict(old))
    }

    fn scope(&self) -> AuditScope {
        AuditScope {
            is_thorough: true,
            asks_remotes: self.fetch,
            deadline: None,
        }
    }
}

/// Tells how a repository died or, if it lives, where its author was, as `git seance record` does.
pub fn record(context: &Context, request: &RecordRequest) -> Result<RepoRecord> {
    Ok(request.read(context, None)?.1)
}

/// It passes over every commit and file, so whoever needs those too has them `kept`.
pub(super) fn read(
    context: &Context,
    repo: &Repo,
    neighbours: Neighbours<'_>,
    scope: AuditScope,
    kept: Option<&mut Texts>,
) -> Result<RepoRecord> {
    context.notices.progress("reading the record");
    let mut survey = Survey::read(context, repo, &User::of(context))?;
    let (log, files) = kept.map(|it| (&mut it.history, &mut it.source)).unzip();
    let (census, reading) = rayon::join(
        || Census::take(context, repo, &survey.past, log),
        || contents::read(context, repo, &survey.work, Depth::Everything(files)),
    );
    let (census, reading) = (census?, reading?);
    if !census.met_the_first {
        survey.past.find_first_the_long_way(repo)?;
    }
    let mut draft = DraftTombstone::new(context, repo, &survey, scope)?;
    draft.read_omens(repo, &survey, reading.contents);
    let around = match draft.ending.is_some() || draft.stone.risk == Risk::None {
        true => neighbours.of(context, repo)?,
        false => Vec::new(),
    };
    Borrowers::among(&around).warn(&mut draft.stone);
    let births = match draft.ending {
        Some(_) => births(context, around)?,
        None => Vec::new(),
    };

    let mut secrets = Secrets::default();
    let (grave, omens) = draft.finish(&births, &mut secrets);
    let mut unread = reading.unread;
    if grave.shallow {
        unread.push(
            "this clone is shallow, so its birth and its counts begin where it was cut".to_owned(),
        );
    }
    let branch = repo.current_branch()?;
    let default = branches::default_branch(context, repo, &survey, branch.as_deref());
    let unmerged = default
        .as_ref()
        .map(|default| branches::unmerged(context, repo, &survey, default));
    let unmerged = or_doubt(unmerged.transpose(), "its unmerged branches", &mut unread);
    let (unmerged, doubts) = unmerged.unwrap_or_default();
    unread.extend(doubts);
    let stashes = changes::stashes(context, repo, &survey, &mut secrets);
    let stashes = or_doubt(stashes, "what is in its stashes", &mut unread);
    let now = context.env.now().as_second();
    let pulse = grave
        .born
        .map(|born| heartbeat(born, now, census.dates.iter().copied()));
    let (heartbeat, heartbeat_days) = pulse.unwrap_or((Vec::new(), 1));

    let life = grave.born.zip(grave.died);
    let life_beats = life.map(|(born, died)| life_beats(born, died, census.dates.iter().copied()));

    let mut record = RepoRecord {
        life_beats: life_beats.unwrap_or_default(),
        counts: Counts {
            commits: census.dates.len(),
            authors: census.authors,
            files: survey.work.tracked.len(),
            uncommitted: survey.work.changes.len(),
            stashes: survey.stashes.len(),
            unmerged: unmerged.len(),
            todos: reading.todo_count,
        },
        bare: repo.work_tree().is_none(),
        head: survey.past.head.map(|id| id.to_string()),
        default_branch: default.map(|default| default.name),
        latest: latest(&survey.past),
        uncommitted: changes::uncommitted(context, repo, &survey, &mut secrets)?,
        operation: survey.operation.clone(),
        todos: nearest_first(repo, &survey, reading.todos),
        readme: reading.readme,
        fingerprint: fingerprint(repo, &survey),
        secrets_hidden: 0,
        grave,
        branch,
        stashes,
        unmerged,
        omens,
        heartbeat,
        heartbeat_days,
        unread,
    };
    redact_the_rest(&mut record, &mut secrets);
    context.cancel.check()?;
    Ok(record)
}

fn redact_the_rest(record: &mut RepoRecord, secrets: &mut Secrets) {
    for commit in &mut record.latest {
        secrets.hide_in([&mut commit.subject, &mut commit.author]);
    }
    for branch in &mut record.unmerged {
        secrets.hide_in([&mut branch.subject, &mut branch.name]);
    }
    secrets.hide_in(record.todos.iter_mut().map(|todo| &mut todo.text));
    secrets.hide_in(record.operation.iter_mut().map(|it| &mut it.text));
    secrets.hide_in(record.unread.iter_mut().chain(&mut record.branch));
    record.secrets_hidden = secrets.count();
    // The record does not show the README, so its secrets are for the ghost to count.
    if let Some(readme) = &mut record.readme {
        readme.text = redact(&readme.text).into_string();
    }
}

/// What takes a walk over the whole history.
struct Census {
    dates: Vec<i64>,
    authors: usize,
    /// Whether the commit that the survey took for the first is in the history at all.
    met_the_first: bool,
}

impl Census {
    fn take(
        context: &Context,
        repo: &Repo,
        past: &RecentHistory,
        mut log: Option<&mut CommitLog>,
    ) -> Result<Self> {
        let first = past.first.as_ref().map(|first| first.id);
        let mut met_the_first = first.is_none();
        let (mut dates, mut authors) = (Vec::new(), HashSet::new());
        for commit in repo.ancestry(&past.tips) {
            context.cancel.check()?;
            let commit = commit?;
            met_the_first |= Some(commit.id) == first;
            dates.push(commit.author.date.seconds());
            authors.insert(commit.author.name.clone());
            if let Some(log) = &mut log {
                log.add(commit);
            }
        }
        Ok(Self {
            dates,
            authors: authors.len(),
            met_the_first,
        })
    }
}

impl Neighbours<'_> {
    fn of(self, context: &Context, repo: &Repo) -> Result<Vec<PathBuf>> {
        let graveyard = configured_root(context).and_then(|root| platform::canonicalize(root).ok());
        let roots = match (self, graveyard.filter(|it| repo.root().starts_with(it))) {
            (Self::None, _) => return Ok(Vec::new()),
            (Self::Under(roots), _) => super::roots(context, roots),
            (Self::Beside, Some(root)) => vec![root],
            (Self::Beside, None) => {
                return Ok(repo.root().parent().map(find::children).unwrap_or_default());
            }
        };
        Ok(find::repositories(context, &roots)?.repos)
    }
}

fn births(context: &Context, paths: Vec<PathBuf>) -> Result<Vec<Birth>> {
    let env = context.env.clone();
    // A neighbour that cannot be read is the graveyard's to report.
    let birth = move |path: &PathBuf| {
        let other = Repo::open(&env, path).ok()?;
        let past = RecentHistory::read(&other, &[], env.now().as_second()).ok()?;
        Birth::of(&other, &past)
    };
    let births = watchdog::run(context, paths, scan_timeout(context)? / 4, birth, |_| {})?;
    Ok(births.into_iter().flatten().flatten().collect())
}

fn latest(past: &RecentHistory) -> Vec<CommitLine> {
    let commits = past.commits.iter().take(LATEST_COMMITS);
    commits
        .map(|commit| CommitLine {
            commit: commit.id.to_string(),
            date: commit.author.date,
            author: commit.author.name.clone(),
            subject: commit.subject(),
        })
        .collect()
}

/// Those in uncommitted files, then in the files of the last few commits, then the project's plans.
fn nearest_first(repo: &Repo, survey: &Survey, mut todos: Vec<Todo>) -> Vec<Todo> {
    let Some(head) = survey.past.head.filter(|_| todos.len() > 1) else {
        return todos;
    };
    let earlier = repo.ancestry(&[head]).map_while(Result::ok).take(6).last();
    // The order is only a courtesy, so a failure here costs no more than that.
    let touched = repo
        .changed_files(Sides::Commits(earlier.map(|commit| commit.id), head))
        .unwrap_or_default();
    let touched: HashSet<_> = touched.iter().map(|file| file.path().to_string()).collect();
    todos.sort_by_cached_key(|todo| {
        (
            !survey.work.changes.contains_key(todo.path.as_bytes()),
            !touched.contains(&todo.path),
            !names::is_plan(&todo.path),
            todo.text.is_empty(),
            todo.kind != TodoKind::Fixme,
        )
    });
    todos
}

fn fingerprint(repo: &Repo, survey: &Survey) -> String {
    let Survey { past, work, .. } = survey;
    let stashes: Vec<_> = survey.stashes.iter().map(|stash| stash.id).collect();
    let refs: Vec<_> = past
        .refs
        .all
        .iter()
        .map(|one| (&one.name, one.id))
        .collect();
    let mut state = format!(
        "{:?} {:?} {refs:?} {stashes:?} {:?}\n",
        past.head, past.tips, survey.operation
    );
    let mut budget = MOST_BYTES_HASHED;
    for (path, change) in &work.changes {
        let is_read = budget > 0 && !is_secret_file(path) && !names::is_litter(&path.to_string());
        let is_tracked = *change != FileStatus::Untracked;
        let content = match is_read.then(|| sources::on_disk(repo.root(), path, is_tracked)) {
            Some(Ok(FileText::Bytes(bytes))) => {
                budget = budget.saturating_sub(bytes.len());
                sha256_hex(&bytes)
            }
            _ => {
                let file = repo
                    .root()
                    .join(platform::path_from_git(path))
                    .symlink_metadata()
                    .ok();
                format!("{:?}", file.map(|file| (file.len(), file.modified().ok())))
            }
        };
        let staged = work.entry(path).map(|entry| entry.id);
        writeln!(state, "{path:?} {change:?} {staged:?} {content}").ok();
    }
    sha256_hex(state.as_bytes())
}
