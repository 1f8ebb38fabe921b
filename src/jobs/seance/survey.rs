//! Everything that is quick to learn of one repository, from which its tombstone is carved.

use std::path::{Path, PathBuf};

use bstr::{BStr, ByteSlice};
use jiff::Timestamp;

use super::recent_history::RecentHistory;
use super::report::{SignKind, SignOfLife};
use super::risk::true_work;
use super::user::User;
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, Result};
use crate::base::platform;
use crate::evidence::names;
use crate::outside::git::{Commit, FileStatus, Oid, Operation, Remote, Repo, Work};

pub struct Survey {
    pub past: RecentHistory,
    /// Of every work tree, on this disk or not.
    pub heads: Vec<Oid>,
    pub remotes: Vec<Remote>,
    pub user: User,
    /// Whether its config has a clean filter that the risk verdict does not know.
    pub has_own_filter: bool,
    pub stashes: Vec<Commit>,
    pub operation: Option<Operation>,
    pub work: Work,
    /// The other work trees that are on disk, and what is in them.
    pub worktrees: Vec<(PathBuf, Work)>,
    /// What could not be read.
    pub doubts: Vec<String>,
}

impl Survey {
    /// Fails only when the history cannot be read. Anything else becomes a doubt.
    pub fn read(context: &Context, repo: &Repo, user: &User) -> Result<Self> {
        let mut doubts = Vec::new();
        let (mut other_heads, mut worktrees) = (Vec::new(), Vec::new());
        for worktree in or_doubt(repo.other_worktrees(), "its worktrees", &mut doubts) {
            other_heads.extend(worktree.detached_at);
            let name = format!("its worktree '{}'", worktree.path.display());
            if worktree.path.join(".git").exists() {
                let read = Repo::open(&context.env, &worktree.path)
                    .and_then(|other| Ok((other.head()?, true_work(&other)?)));
                let (head, work) = or_doubt(read, &name, &mut doubts);
                other_heads.extend(head);
                worktrees.push((worktree.path, work));
            } else if worktree.is_locked {
                doubts.push(format!("{name} is locked, and not on this disk"));
            }
        }
        let past = RecentHistory::read(repo, &other_heads, context.env.now().as_second())?;
        doubts.extend(
            past.broken
                .iter()
                .map(|name| format!("the ref '{name}' is broken")),
        );
        let relations = repo.relations()?;
        let stashes = repo.stashes(&past.refs);
        let stashes = stashes.and_then(|ids| ids.into_iter().map(|id| repo.commit(id)).collect());
        Ok(Self {
            stashes: or_doubt(stashes, "its stashes", &mut doubts),
            operation: or_doubt(
                repo.operation(),
                "the state of its rebase or merge",
                &mut doubts,
            ),
            work: or_doubt(true_work(repo), "its files", &mut doubts),
            user: user.also(&relations.user),
            has_own_filter: relations.has_own_filter,
            remotes: relations.remotes,
            heads: past.head.into_iter().chain(other_heads).collect(),
            past,
            worktrees,
            doubts,
        })
    }

    /// The uncommitted files of every work tree that somebody may have worked on.
    fn edits<'a>(
        &'a self,
        repo: &'a Repo,
    ) -> impl Iterator<Item = (&'a Path, &'a BStr, FileStatus)> {
        let others = self
            .worktrees
            .iter()
            .map(|(top, work)| (top.as_path(), work));
        let all = [(repo.root(), &self.work)].into_iter().chain(others);
        all.flat_map(|(top, work)| {
            work.changes
                .iter()
                .map(move |(path, &change)| (top, path.as_bstr(), change))
        })
        .filter(|(_, path, _)| !names::is_litter(&path.to_str_lossy()))
    }

    pub fn last_sign(&self, repo: &Repo) -> Option<SignOfLife> {
        let sign = |kind, date, text: &str| SignOfLife {
            kind,
            date,
            text: text.to_owned(),
        };
        let edits = self
            .edits(repo)
            .filter_map(|(top, path, _)| Some((written(top, path)?, path)));
        let edit = edits
            .filter(|&(date, _)| self.past.is_plausible(date))
            .max();
        let stashes = self.stashes.iter().map(|stash| stash.committer.date);
        let stash = stashes.filter(|&date| self.past.is_plausible(date)).max();
        let signs = [
            edit.map(|(date, path)| {
                sign(
                    SignKind::Edit,
                    date,
                    &format!("an uncommitted edit to {path}"),
                )
            }),
            stash.map(|date| sign(SignKind::Stash, date, "a stash")),
            self.past
                .last_commit_date()
                .map(|date| sign(SignKind::Commit, date, "a commit")),
        ];
        signs
            .into_iter()
            .flatten()
            .max_by_key(|sign| sign.date)
            .or_else(|| {
                let date = written(repo.git_dir(), b"HEAD")
                    .filter(|&date| self.past.is_plausible(date))?;
                Some(sign(SignKind::Init, date, "git init"))
            })
    }

    /// Files that look like work in hand, and not like a log, a download or a lock file.
    pub fn work_in_hand(&self, repo: &Repo) -> Vec<String> {
        let edits = self
            .edits(repo)
            .map(|(_, path, change)| (path.to_string(), change));
        edits
            .filter(|(path, change)| match change {
                FileStatus::Untracked => names::is_source(path) && !names::is_scaffolding(path),
                _ => !names::is_borrowed(path) && !names::is_precious(path),
            })
            .map(|(path, _)| path)
            .collect()
    }
}

/// When a file in a work tree was last written.
pub fn written(top: &Path, path: &[u8]) -> Option<Date> {
    let file = top
        .join(platform::path_from_git(path))
        .symlink_metadata()
        .ok()?;
    Some(Date::local(
        Timestamp::try_from(file.modified().ok()?).ok()?,
    ))
}

pub fn or_doubt<T: Default>(result: Result<T>, what: &str, doubts: &mut Vec<String>) -> T {
    result.unwrap_or_else(|Error { message, .. }| {
        doubts.push(format!("{what} could not be read: {message}"));
        T::default()
    })
}
