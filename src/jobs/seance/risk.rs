//! What exists only on this disk. No remote is contacted, and no doubt is taken for safety.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::find::{self, UnlistedFiles};
use super::report::{OnlyHere, OnlyHereKind, Risk};
use super::survey::{Survey, or_doubt};
use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::text::count;
use crate::evidence::names;
use crate::outside::git::{FileMode, FileStatus, Oid, Remote, Repo, TreeEntry, Work};

/// How many names an entry lists. Its count is true all the same.
const MOST_ITEMS: usize = 50;

#[derive(Debug, Default)]
pub struct Exposure {
    pub only_here: Vec<OnlyHere>,
    pub doubts: Vec<String>,
}

pub fn assess(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    unlisted: &UnlistedFiles,
) -> Exposure {
    let mut exposure = Exposure {
        doubts: survey.doubts.clone(),
        ..Exposure::default()
    };
    exposure.remotes(context, repo, survey);
    let unpushed = exposure.commits(repo, survey);
    or_doubt(unpushed, "its unpushed commits", &mut exposure.doubts);
    let stashes = survey.stashes.iter().map(|stash| stash.subject());
    let autostash = survey
        .operation
        .iter()
        .filter(|operation| operation.has_autostash);
    let stashes =
        stashes.chain(autostash.map(|operation| format!("the autostash of a {}", operation.kind)));
    exposure.add(OnlyHereKind::Stashes, "stash", stashes.collect());
    exposure.files(context, repo, survey, &survey.work, unlisted);

    let mut dirty = Vec::new();
    for (top, work) in &survey.worktrees {
        let inner = Repo::open(&context.env, top).map(|other| {
            let mut inner = Exposure::default();
            inner.files(context, &other, survey, work, &find::unlisted_files(top));
            inner
        });
        dirty.extend(exposure.summarise(&top.to_string_lossy(), inner));
    }
    exposure.add(OnlyHereKind::Worktree, "dirty worktree", dirty);
    exposure
}

impl Exposure {
    pub fn risk(&self) -> Risk {
        match (self.only_here.is_empty(), self.doubts.is_empty()) {
            (false, _) => Risk::AtRisk,
            (true, false) => Risk::Unknown,
            (true, true) => Risk::None,
        }
    }

    fn add(&mut self, kind: OnlyHereKind, noun: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.push(kind, count(items.len(), noun), items.len(), items);
        }
    }

    fn push(&mut self, kind: OnlyHereKind, text: String, count: usize, mut items: Vec<String>) {
        let item_count = items.len();
        items.truncate(MOST_ITEMS);
        self.only_here.push(OnlyHere {
            kind,
            text,
            count,
            items,
            item_count,
        });
    }

    /// Takes on the doubts of a worktree or a submodule, and gives its risks in a phrase.
    fn summarise(&mut self, name: &str, inner: Result<Self>) -> Option<String> {
        let inner = or_doubt(inner, &format!("'{name}'"), &mut self.doubts);
        self.doubts.extend(
            inner
                .doubts
                .iter()
                .map(|doubt| format!("in '{name}', {doubt}")),
        );
        let texts: Vec<_> = inner
            .only_here
            .into_iter()
            .map(|entry| entry.text)
            .collect();
        (!texts.is_empty()).then(|| format!("{name} ({})", texts.join(", ")))
    }

    fn remotes(&mut self, context: &Context, repo: &Repo, survey: &Survey) {
        let holds_anything = !survey.past.commits.is_empty() || !survey.work.changes.is_empty();
        if survey.remotes.is_empty() && holds_anything {
            self.push(
                OnlyHereKind::NoRemote,
                "no remote".to_owned(),
                1,
                Vec::new(),
            );
        }
        for remote in &survey.remotes {
            let Some(path) = local_path(context, repo, remote) else {
                continue;
            };
            let name = &remote.name;
            match holds_a_repository(&path) {
                Ok(true) => {}
                Ok(false) => {
                    let text = format!("remote '{name}' is gone");
                    self.push(
                        OnlyHereKind::RemoteGone,
                        text,
                        1,
                        vec![path.display().to_string()],
                    );
                }
                Err(_) => self
                    .doubts
                    .push(format!("its remote '{name}' cannot be looked at")),
            }
        }
    }

    fn commits(&mut self, repo: &Repo, survey: &Survey) -> Result<()> {
        let Survey {
            past,
            remotes,
            user,
            ..
        } = survey;
        let prefixes: Vec<_> = remotes
            .iter()
            .flat_map(|remote| remote.tracked_under.clone())
            .collect();
        let own_folders = remotes
            .iter()
            .map(|remote| format!("refs/remotes/{}/", remote.name));
        let folders: Vec<_> = own_folders.chain(prefixes.iter().cloned()).collect();
        let tracking = past
            .refs
            .all
            .iter()
            .filter(|one| folders.iter().any(|folder| one.name.starts_with(folder)));
        let pushed: Vec<_> = tracking.map(|one| one.id).collect();
        if !remotes.is_empty() && prefixes.is_empty() && repo.work_tree().is_none() {
            let doubt = "it keeps no remote-tracking refs, so what was pushed cannot be told";
            self.doubts.push(doubt.to_owned());
            return Ok(());
        }

        // git does not record which tags a remote has. One that came with the clone, on somebody
        // else's commit, is not the user's to lose.
        let own_tags = past.tags.iter().filter(|tag| {
            let is_foreign = user.is_known() && !user.is(&tag.author) && !user.is(&tag.committer);
            !(tag.is_packed && is_foreign && !pushed.is_empty())
        });
        let branches = past
            .refs
            .under("refs/heads/")
            .map(|(name, branch)| (name.to_owned(), branch.id));
        let mut holders: Vec<(String, Oid)> = branches.collect();
        for &tip in &past.tips {
            if holders.iter().all(|&(_, id)| id != tip) {
                holders.push((format!("a detached HEAD at {}", tip.short()), tip));
            }
        }
        holders.extend(own_tags.map(|tag| (format!("tag {}", tag.name), tag.commit)));

        let tips: Vec<_> = holders.iter().map(|&(_, id)| id).collect();
        let unpushed = match past.only_in(&tips, &pushed) {
            Some(unpushed) => unpushed,
            None => repo.only_in(&tips, &pushed)?,
        };
        holders.retain(|(_, id)| unpushed.contains(id));
        if !unpushed.is_empty() {
            let names = holders.into_iter().map(|(name, _)| name).collect();
            let text = count(unpushed.len(), "unpushed commit");
            self.push(OnlyHereKind::Commits, text, unpushed.len(), names);
        }
        Ok(())
    }

    /// The risks of one work tree.
    fn files(
        &mut self,
        context: &Context,
        repo: &Repo,
        survey: &Survey,
        work: &Work,
        unlisted: &UnlistedFiles,
    ) {
        let (mut modified, mut untracked) = (Vec::new(), Vec::new());
        for (path, &change) in &work.changes {
            // git2 takes the files of a folder that it may not enter for deleted.
            let is_behind_a_door = || {
                repo.root()
                    .join(platform::path_from_git(path))
                    .try_exists()
                    .is_err()
            };
            if change == FileStatus::Deleted
                && !unlisted.unsearched.is_empty()
                && is_behind_a_door()
            {
                continue;
            }
            let list = if change == FileStatus::Untracked {
                &mut untracked
            } else {
                &mut modified
            };
            list.push(path.to_string());
        }
        untracked.sort_by_cached_key(|path| names::is_litter(path));
        let mut submodules = Vec::new();
        for entry in work
            .tracked
            .iter()
            .filter(|entry| entry.mode == FileMode::Submodule)
        {
            let name = entry.path.to_str_lossy();
            let inner = submodule(context, repo, survey, entry).map(|(has_moved, inner)| {
                if has_moved && !work.changes.contains_key(&entry.path) {
                    modified.push(name.to_string());
                }
                inner
            });
            submodules.extend(self.summarise(&name, inner));
        }
        self.add(OnlyHereKind::Modified, "modified file", modified);
        self.add(OnlyHereKind::Untracked, "untracked file", untracked);

        // Without the index, nothing tells an ignored file from a tracked one.
        if work.is_checked_out {
            let is_known = |path: &str| {
                work.entry(path.as_bytes()).is_some() || work.changes.contains_key(path.as_bytes())
            };
            let is_ours = |path: &str| {
                let folder = repo.root().join(path);
                is_known(&format!("{path}/HEAD"))
                    || folder == repo.common_dir()
                    || survey.worktrees.iter().any(|(top, _)| *top == folder)
            };
            let ignored = unlisted.precious.iter().filter(|path| !is_known(path));
            self.add(
                OnlyHereKind::Ignored,
                "precious ignored file",
                sorted(ignored),
            );
            let nested = unlisted
                .nested
                .iter()
                .filter(|path| !is_known(path) && !is_ours(path));
            self.add(
                OnlyHereKind::NestedRepository,
                "nested repository",
                sorted(nested),
            );
        }
        self.add(OnlyHereKind::Submodule, "dirty submodule", submodules);
        let unsearched = unlisted.unsearched.iter();
        self.doubts
            .extend(unsearched.map(|folder| format!("cannot look into {folder}")));
        let unverified = work.unverified.iter();
        self.doubts.extend(
            unverified
                .map(|path| format!("git was told not to watch '{path}', and it was not opened")),
        );
    }
}

fn sorted<'a>(paths: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut paths: Vec<_> = paths.cloned().collect();
    paths.sort();
    paths
}

/// Whether it is at another commit than the one last committed, and its own risks.
fn submodule(
    context: &Context,
    outer: &Repo,
    survey: &Survey,
    entry: &TreeEntry,
) -> Result<(bool, Exposure)> {
    let committed = outer
        .head()?
        .map(|head| outer.entry_at(head, &entry.path))
        .transpose()?;
    let committed = committed.flatten().map(|entry| entry.id);
    let real = |path: &Path| path.canonicalize().cannot("read", path);
    let top = real(outer.root())?.join(platform::path_from_git(&entry.path));
    let is_inside = real(&top).is_ok_and(|real| real == top);
    if !is_inside || !top.join(".git").exists() {
        return Ok((committed != Some(entry.id), Exposure::default()));
    }
    let repo = Repo::open(&context.env, &top)?;
    // `core.worktree` can point back at the outer work tree, and so round and round.
    if real(repo.root())? != top {
        let doubts = vec!["its work tree is somewhere else".to_owned()];
        return Ok((
            false,
            Exposure {
                doubts,
                ..Exposure::default()
            },
        ));
    }
    let inner = Survey::read(context, &repo, &survey.user)?;
    let has_moved = committed != Some(entry.id) || inner.past.head != committed;
    Ok((
        has_moved,
        assess(context, &repo, &inner, &find::unlisted_files(&top)),
    ))
}

/// Where a remote is, if that is on this machine.
fn local_path(context: &Context, repo: &Repo, remote: &Remote) -> Option<PathBuf> {
    let url = remote.url.as_str();
    if url.starts_with("file://") {
        return url::Url::parse(url).ok()?.to_file_path().ok();
    }
    // As git decides: a colon before any slash makes it `host:path`, or a scheme.
    let has_host = url
        .split('/')
        .next()
        .is_some_and(|start| start.contains(':'));
    if has_host && !Path::new(url).is_absolute() {
        return None;
    }
    if Path::new(url).starts_with("~") {
        return context.env.in_home(url);
    }
    Some(repo.root().join(url))
}

/// An empty folder, such as a mount point with nothing mounted, holds none.
fn holds_a_repository(path: &Path) -> std::io::Result<bool> {
    let with_suffix = path.with_added_extension("git");
    for sign in [
        path.join(".git"),
        path.join("HEAD"),
        with_suffix.join("HEAD"),
    ] {
        // A file is a bundle.
        if path.is_file() || sign.try_exists()? {
            return Ok(true);
        }
    }
    Ok(false)
}
