//! Accounts for what lies in `.git` besides the refs.

use std::fs::{DirEntry, File};
use std::io::Read;
use std::path::Path;

use super::backups::Backups;
use super::inventory::{is_git_folder, list};
use super::regenerable::is_editor_litter;
use super::{Audit, Exposure, hooks};
use crate::base::error::{IoContext, Result};
use crate::base::platform::{self, real_path};
use crate::base::text::listed;
use crate::jobs::seance::report::OnlyHereKind;
use crate::jobs::seance::survey::Survey;
use crate::outside::git::Repo;

/// What git, or a program that only views a repository, keeps for its own use.
const BOOKKEEPING: &str = "HEAD config config.worktree description index packed-refs shallow \
    reftable rr-cache sequencer commondir gitdir locked gc.log gc.pid \
    AUTO_MERGE MERGE_MODE MERGE_RR MERGE_AUTOSTASH EDIT_DESCRIPTION rebase-merge rebase-apply \
    git-daemon-export-ok gitk.cache sourcetreeconfig smartgit.config ms-persist.xml";
const BOOKKEEPING_STARTS: [&str; 4] = ["BISECT_", "sharedindex.", "fsmonitor--", "GITGUI_"];
const BOOKKEEPING_ENDS: [&str; 4] = ["_HEAD", "_MSG", "_EDITMSG", ".lock"];
const INFO: [&str; 4] = ["exclude", "attributes", "sparse-checkout", "refs"];
const AUTOSTASHES: [(&str, &str); 3] = [
    ("rebase-merge/autostash", "rebase"),
    ("rebase-apply/autostash", "rebase"),
    ("MERGE_AUTOSTASH", "merge"),
];

/// What the git folders of one repository hold, by path from the main one.
#[derive(Default)]
struct StoreFindings {
    stashes: Vec<String>,
    hooks: Vec<String>,
    keys: Vec<String>,
    patches: Vec<String>,
    submodules: Vec<String>,
    staged: Vec<String>,
    unrecognised: Vec<String>,
}

struct StoreAudit<'a> {
    audit: &'a Audit<'a>,
    repo: &'a Repo,
    survey: &'a Survey,
    backups: &'a Backups<'a>,
    exposure: &'a mut Exposure,
    found: StoreFindings,
}

impl Audit<'_> {
    pub(super) fn store(
        &self,
        repo: &Repo,
        survey: &Survey,
        backups: &Backups<'_>,
        exposure: &mut Exposure,
    ) -> Result<()> {
        let mut reading = StoreAudit {
            audit: self,
            repo,
            survey,
            backups,
            exposure,
            found: StoreFindings::default(),
        };
        reading.found.stashes = survey.stashes.iter().map(|it| it.subject()).collect();
        let read = reading.git_folder(repo.common_dir());
        let found = reading.found;
        exposure.add(OnlyHereKind::Stashes, "stash", found.stashes);
        exposure.add(OnlyHereKind::Modified, "staged file", found.staged);
        exposure.add(OnlyHereKind::Hooks, "hand-written hook", found.hooks);
        exposure.add(OnlyHereKind::Keys, "encryption key", found.keys);
        exposure.add(OnlyHereKind::Patches, "unfinished git am", found.patches);
        exposure.add(
            OnlyHereKind::Submodule,
            "stored submodule",
            found.submodules,
        );
        if !found.unrecognised.is_empty() {
            let names = listed(found.unrecognised.iter().map(String::as_str));
            let doubt = format!("its git folder holds {names}, which we do not recognise");
            exposure.doubts.push(doubt);
        }
        if self.scope.is_thorough && !survey.stashes.is_empty() {
            let stashes: Vec<_> = survey.stashes.iter().map(|it| it.id).collect();
            let bases = survey.stashes.iter().filter_map(|it| it.parents.first());
            let bases: Vec<_> = bases.copied().collect();
            exposure.only_here_bytes += repo.disk_usage(&stashes, &bases)?;
        }
        read
    }
}

impl StoreAudit<'_> {
    /// The main git folder, or a linked worktree's.
    fn git_folder(&mut self, folder: &Path) -> Result<()> {
        for entry in entries(folder)? {
            let (path, name) = (entry.path(), entry.file_name());
            let name = name.to_string_lossy();
            self.set_aside(folder, &name);
            match &*name {
                "hooks" | "objects" | "info" | "logs" | "worktrees" | "modules" | "lfs"
                | "annex" | "git-crypt"
                    if !path.is_dir() =>
                {
                    self.unrecognised(&path);
                }
                // What a link leads to is either in the work tree, or not deleted with it.
                "hooks" if path.is_symlink() => {}
                "hooks" => self.hooks(&path)?,
                "objects" => self.objects(&path)?,
                "logs" => self.named_for_refs(&path, &path)?,
                // Rubbish among the other refs is a broken ref.
                "refs" => self.named_for_refs(folder, &path.join("remotes"))?,
                "info" => self.only(&path, |name| INFO.contains(&name))?,
                "worktrees" => self.worktrees(&path)?,
                "modules" => self.modules(&path)?,
                "lfs" => {
                    self.only(&path, |name| {
                        matches!(name, "objects" | "tmp" | "incomplete" | "cache" | "logs")
                    })?;
                    let objects = path.join("objects");
                    (self.audit).lfs(self.repo, &objects, self.backups, self.exposure)?;
                }
                "annex" => self.annex(&path)?,
                "git-crypt" => {
                    self.only(&path, |name| name == "keys")?;
                    for key in entries(&path.join("keys"))? {
                        self.found.keys.push(self.name(&key.path()));
                    }
                }
                name if is_bookkeeping(name, &entry) => {}
                _ => self.unrecognised(&path),
            }
        }
        Ok(())
    }

    /// Work that an unfinished command keeps outside the refs.
    fn set_aside(&mut self, folder: &Path, name: &str) {
        let place = match folder == self.repo.git_dir() {
            true => String::new(),
            false => format!(" in '{}'", folder.file_name().unwrap_or_default().display()),
        };
        for (file, command) in AUTOSTASHES {
            if file.split('/').next() == Some(name) && folder.join(file).exists() {
                let stash = format!("the autostash of a {command}{place}");
                self.found.stashes.push(stash);
            }
        }
        if name == "rebase-apply" && folder.join("rebase-apply/applying").exists() {
            self.found.patches.push(self.name(&folder.join(name)));
        }
    }

    fn objects(&mut self, folder: &Path) -> Result<()> {
        let is_hex = |name: &str| name.bytes().all(|it| it.is_ascii_hexdigit());
        // A stray among the loose objects is only a doubt, which would not change the verdict.
        let is_settled = !self.audit.scope.is_thorough && !self.exposure.only_here.is_empty();
        for entry in entries(folder)? {
            match &*entry.file_name().to_string_lossy() {
                name if is_settled && name.len() == 2 && is_hex(name) => {}
                "pack" | "info" | "maintenance.lock" => {}
                name if name.starts_with("tmp_") => {}
                name if name.len() == 2 && is_hex(name) => self.only(&entry.path(), |name| {
                    name.len() >= 38 && is_hex(name) || name.starts_with("tmp_")
                })?,
                _ => self.unrecognised(&entry.path()),
            }
        }
        let starts = |name: &str, starts: &str| starts.split(' ').any(|it| name.starts_with(it));
        self.only(&folder.join("pack"), |name| {
            starts(name, "pack- loose- multi-pack-index tmp_ .tmp-")
        })?;
        self.only(&folder.join("info"), |name| {
            starts(name, "packs alternates http-alternates commit-graph")
        })
    }

    /// Refs or their logs, each named from `top`. One that outlived its ref still starts as they do.
    fn named_for_refs(&mut self, top: &Path, folder: &Path) -> Result<()> {
        for entry in entries(folder)? {
            let path = entry.path();
            let name = platform::path_to_git(path.strip_prefix(top).unwrap_or(&path)).to_string();
            let refs = &self.survey.past.refs.all;
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                self.named_for_refs(top, &path)?;
            } else if name != "HEAD"
                && refs.binary_search_by(|it| it.name.cmp(&name)).is_err()
                && !starts_as_a_ref(&path)
            {
                self.unrecognised(&path);
            }
        }
        Ok(())
    }

    fn hooks(&mut self, folder: &Path) -> Result<()> {
        for entry in entries(folder)? {
            let (path, context) = (entry.path(), self.audit.context);
            if !hooks::is_installed(context, self.repo, &self.survey.work, &path) {
                self.exposure.only_here_bytes += self.audit.weigh(&path);
                self.found.hooks.push(self.name(&path));
            }
        }
        Ok(())
    }

    fn annex(&mut self, folder: &Path) -> Result<()> {
        const OWN: &str = "objects index index.viewlog mergedrefs ignoredrefs sentinal keysdb fsck \
            cidsdb export export.ex transfer tmp othertmp misctmp watchtmp ssh unused badunused \
            tmpunused reposize reposizes daemon.status";
        let is_empty = |name: &str| list(&folder.join(name)).is_ok_and(|it| it.is_empty());
        self.only(folder, |name| {
            OWN.split(' ').any(|it| it == name)
                || [".lck", ".log", ".cache"]
                    .iter()
                    .any(|it| name.ends_with(it))
                || is_empty(name)
        })?;
        let objects = folder.join("objects");
        (self.audit).annex(
            self.repo,
            self.survey,
            &objects,
            self.backups,
            self.exposure,
        )
    }

    fn worktrees(&mut self, folder: &Path) -> Result<()> {
        for entry in entries(folder)? {
            self.git_folder(&entry.path())?;
        }
        for worktree in self.repo.other_worktrees()? {
            if worktree.path.join(".git").exists() {
                continue;
            }
            let place = worktree.path.display();
            let staged = self.repo.staged_in(&worktree.git_dir)?.into_iter();
            let staged = staged.map(|name| format!("{name} in '{place}'"));
            self.found.staged.extend(staged);
            if !worktree.is_locked {
                self.exposure.doubts.push(format!(
                    "its worktree '{place}' was moved or deleted; \
                     'git worktree repair' or 'git worktree prune' settles which"
                ));
            }
        }
        Ok(())
    }

    /// The stores of submodules. Those that are checked out were met in the work tree.
    fn modules(&mut self, folder: &Path) -> Result<()> {
        for entry in entries(folder)? {
            let path = entry.path();
            if !path.is_dir() {
                self.unrecognised(&path);
            } else if !is_git_folder(&entries(&path)?) {
                self.modules(&path)?;
            } else if self.audit.is_new(&path) {
                let inner = Repo::open_store(&self.audit.context.env, &path).and_then(|store| {
                    let mut inner = self.audit.inner(&store, self.survey)?;
                    let staged = store.staged_in(&path)?;
                    inner.add(OnlyHereKind::Modified, "staged file", staged);
                    Ok(inner)
                });
                let risks = self.exposure.absorb(&self.name(&path), inner);
                self.found.submodules.extend(risks);
            }
        }
        Ok(())
    }

    fn only(&mut self, folder: &Path, is_known: impl Fn(&str) -> bool) -> Result<()> {
        for entry in entries(folder)? {
            if !is_known(&entry.file_name().to_string_lossy()) {
                self.unrecognised(&entry.path());
            }
        }
        Ok(())
    }

    fn unrecognised(&mut self, path: &Path) {
        let (name, real) = (self.name(path), real_path(path));
        // People keep the worktrees of a bare repository inside it.
        let tops = self.survey.worktrees.iter().map(|(top, _)| top.as_path());
        let is_worktree = tops.chain([self.repo.root()]).any(|top| top == real);
        let is_empty = list(path).is_ok_and(|inside| inside.is_empty());
        if !is_worktree && !is_empty && (path.is_dir() || !is_editor_litter(&name)) {
            self.found.unrecognised.push(format!("'{name}'"));
        }
    }

    fn name(&self, path: &Path) -> String {
        let tops = [self.repo.root(), self.repo.common_dir()];
        let inside = tops.iter().find_map(|top| path.strip_prefix(top).ok());
        platform::path_to_git(inside.unwrap_or(path)).to_string()
    }
}

fn entries(folder: &Path) -> Result<Vec<DirEntry>> {
    match list(folder) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries.cannot("read", folder),
    }
}

fn starts_as_a_ref(path: &Path) -> bool {
    let mut start = Vec::new();
    let mut read = |file: File| file.take(40).read_to_end(&mut start);
    path.is_file()
        && File::open(path).and_then(&mut read).is_ok()
        && (start.starts_with(b"ref: ") || start.iter().all(u8::is_ascii_hexdigit))
}

fn is_bookkeeping(name: &str, entry: &DirEntry) -> bool {
    let is_file = entry.file_type().is_ok_and(|it| !it.is_dir());
    BOOKKEEPING.split(' ').any(|it| it == name)
        || BOOKKEEPING_STARTS.iter().any(|it| name.starts_with(it))
        || is_file && BOOKKEEPING_ENDS.iter().any(|it| name.ends_with(it))
}
