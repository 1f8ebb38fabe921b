//! Whether a repository is safe to delete.
//!
//! One rule: every file under its folder, `.git` included, and every ref is held by a remote, or
//! can be rebuilt, or is listed. What is not recognised, or cannot be read, is a doubt.
//!
//! `backups` says which remotes count. Then `refs`, `files` and `store` each account for a part.

mod backups;
mod borrowers;
mod files;
mod hooks;
pub(super) mod inventory;
mod large_files;
mod refs;
mod regenerable;
mod store;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use jiff::Timestamp;

pub use borrowers::Borrowers;
pub use large_files::true_work;
pub use regenerable::is_editor_litter;

use super::report::{OnlyHere, OnlyHereKind, Risk, Sizes, Tombstone};
use super::secrets::Secrets;
use super::survey::{Survey, or_doubt};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::Result;
use crate::base::platform::real_path;
use crate::base::text::count;
use crate::outside::git::{Checkout, Repo};

/// How many names an entry lists. Its count is true all the same.
const MOST_ITEMS: usize = 50;

/// How far an audit goes.
#[derive(Debug, Clone, Copy, Default)]
pub struct AuditScope {
    /// Measure sizes, count what only the reflog holds, and go on when the verdict is settled.
    pub is_thorough: bool,
    pub asks_remotes: bool,
    /// What has not been seen by then is a doubt.
    pub deadline: Option<Instant>,
}

/// What would be lost with one repository or work tree, and what could not be told.
#[derive(Debug, Default)]
pub struct Exposure {
    only_here: Vec<OnlyHere>,
    doubts: Vec<String>,
    only_here_bytes: u64,
    regenerable_bytes: u64,
    has_backup: bool,
    /// Whether every remote that counts has just answered.
    is_current: bool,
}

struct Audit<'a> {
    context: &'a Context,
    scope: AuditScope,
    /// All that would be deleted, and so can hold no backup.
    folders: Vec<PathBuf>,
    /// The git folders that have been accounted for.
    stores: RefCell<HashSet<PathBuf>>,
    /// The same for work trees and bare repositories.
    tops: RefCell<HashSet<PathBuf>>,
    /// For each work tree that was walked whole, its files' size and what the walk did not enter.
    weighed: RefCell<HashMap<PathBuf, (u64, Vec<PathBuf>)>>,
}

/// Fills in a tombstone's risk, and what that rests on.
pub fn assess(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    scope: AuditScope,
    stone: &mut Tombstone,
) {
    let own = OwnFolders::of(repo, survey);
    let all = (own.tops.iter().chain([&own.store]).chain(&own.around)).cloned();
    let audit = Audit {
        context,
        scope,
        folders: outermost(all.collect()),
        stores: RefCell::default(),
        tops: RefCell::default(),
        weighed: RefCell::default(),
    };
    let mut exposure = audit.repository(repo, survey, own);
    if scope.is_thorough {
        // It raises no alarm, so a reflog that cannot be read only goes uncounted.
        stone.reflog_only = count_only_in_reflogs(repo, survey).ok();
        let bytes = audit.folders.iter().map(|it| audit.size_of(it)).sum();
        if !exposure.has_backup && !exposure.only_here.is_empty() {
            exposure.only_here_bytes = bytes;
        }
        let sizes = Sizes::new(bytes, exposure.regenerable_bytes, exposure.only_here_bytes);
        stone.sizes = Some(sizes);
    }
    stone.risk = match (exposure.only_here.is_empty(), exposure.doubts.is_empty()) {
        (false, _) => Risk::AtRisk,
        (true, false) => Risk::Unknown,
        (true, true) => Risk::None,
    };
    stone.safe_because = (stone.risk == Risk::None).then(|| match exposure.has_backup {
        true => "a remote holds everything that cannot be rebuilt".to_owned(),
        false => "it holds no commit and no work".to_owned(),
    });
    let fetched = repo.last_fetch(&survey.remotes);
    stone.last_fetch = fetched.and_then(|time| Some(Date::local(Timestamp::try_from(time).ok()?)));
    stone.as_of = exposure.has_backup.then(|| match stone.last_fetch {
        _ if exposure.is_current => "as the remotes have just answered".to_owned(),
        Some(date) => format!("as of the last fetch, {}", date.day()),
        None => "as of the last fetch".to_owned(),
    });
    (stone.only_here, stone.doubts) = (exposure.only_here, exposure.doubts);
}

pub fn redact(stone: &mut Tombstone, secrets: &mut Secrets) {
    let items = stone.only_here.iter_mut().flat_map(|it| &mut it.items);
    secrets.hide_in(items.chain(&mut stone.doubts));
}

fn count_only_in_reflogs(repo: &Repo, survey: &Survey) -> Result<usize> {
    let refs = survey.past.refs.all.iter().map(|it| it.id);
    let stashes = survey.stashes.iter().map(|it| it.id);
    let held: Vec<_> = refs.chain(stashes).chain(survey.heads.clone()).collect();
    // Most reflogs can be settled by the commits that were already read.
    let quick = repo.reflog_commits().and_then(|mut logged| {
        held.iter().for_each(|id| _ = logged.remove(id));
        match logged.is_empty() {
            true => Some(0),
            false => Some(survey.past.only_in(&Vec::from_iter(logged), &held)?.len()),
        }
    });
    let stashes: Vec<_> = survey.stashes.iter().map(|stash| stash.id).collect();
    quick.map_or_else(|| repo.count_only_in_reflogs(&stashes), Ok)
}

/// Where one repository lies, free of links.
struct OwnFolders {
    /// Its own folder, and those of its other work trees.
    tops: Vec<PathBuf>,
    store: PathBuf,
    /// The folder whose `.git` that is. Around a bare one, git itself never looks at it.
    around: Option<PathBuf>,
}

impl OwnFolders {
    fn of(repo: &Repo, survey: &Survey) -> Self {
        let others = survey.worktrees.iter().map(|(top, _)| top.as_path());
        let tops: Vec<_> = others.chain([repo.root()]).map(real_path).collect();
        let store = real_path(repo.common_dir());
        let is_in_a_top = tops.iter().any(|top| store.parent() == Some(top));
        Self {
            around: (!is_in_a_top)
                .then(|| Checkout::folder_of(&store))
                .flatten(),
            tops,
            store,
        }
    }
}

/// Those that lie in no other.
fn outermost(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

impl Audit<'_> {
    fn repository(&self, repo: &Repo, survey: &Survey, own: OwnFolders) -> Exposure {
        self.stores.borrow_mut().insert(own.store);
        self.tops.borrow_mut().extend(own.tops);
        let mut exposure = Exposure {
            doubts: survey.doubts.clone(),
            ..Exposure::default()
        };
        let backups = self.backups(repo, survey, &mut exposure);
        let refs = self.refs(repo, survey, &backups, &mut exposure);
        or_doubt(refs, "its unpushed commits", &mut exposure.doubts);
        self.work_trees(repo, survey, own.around, &mut exposure);
        let store = self.store(repo, survey, &backups, &mut exposure);
        or_doubt(store, "its git folder", &mut exposure.doubts);

        exposure.has_backup = !backups.sound.is_empty();
        exposure.is_current = backups.sound.iter().all(|it| it.answer.is_some());
        // A remote that is no backup matters only when there is something to lose.
        if !exposure.only_here.is_empty() {
            exposure.only_here.splice(..0, backups.failings);
        }
        exposure.only_here.sort_by_key(|entry| entry.kind);
        exposure
    }

    /// A repository within this one: a submodule, or any other.
    fn inner(&self, repo: &Repo, outer: &Survey) -> Result<Exposure> {
        let survey = Survey::read(self.context, repo, &outer.user)?;
        Ok(self.repository(repo, &survey, OwnFolders::of(repo, &survey)))
    }

    /// True the first time that it is asked of a git folder.
    fn is_new(&self, store: &Path) -> bool {
        self.stores.borrow_mut().insert(real_path(store))
    }

    /// Looks at no file that a walk has already weighed.
    fn size_of(&self, folder: &Path) -> u64 {
        match self.weighed.borrow().get(folder) {
            Some((bytes, rest)) => bytes + rest.iter().map(|it| self.size_of(it)).sum::<u64>(),
            None => inventory::weigh(folder),
        }
    }

    fn is_doomed(&self, path: &Path) -> bool {
        let path = real_path(path);
        self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

impl OnlyHere {
    fn new(kind: OnlyHereKind, text: String, count: usize, mut items: Vec<String>) -> Self {
        let item_count = items.len();
        items.truncate(MOST_ITEMS);
        Self {
            kind,
            text,
            count,
            items,
            item_count,
        }
    }
}

impl Exposure {
    fn add(&mut self, kind: OnlyHereKind, noun: &str, items: Vec<String>) {
        if !items.is_empty() {
            let text = count(items.len(), noun);
            (self.only_here).push(OnlyHere::new(kind, text, items.len(), items));
        }
    }

    /// Takes on the doubts and sizes of something inside, and gives its risks in a phrase.
    fn absorb(&mut self, name: &str, inner: Result<Self>) -> Option<String> {
        let inner = or_doubt(inner, &format!("'{name}'"), &mut self.doubts);
        let doubts = inner.doubts.iter();
        (self.doubts).extend(doubts.map(|doubt| format!("in '{name}', {doubt}")));
        self.only_here_bytes += inner.only_here_bytes;
        self.regenerable_bytes += inner.regenerable_bytes;
        let texts: Vec<_> = inner.only_here.into_iter().map(|it| it.text).collect();
        (!texts.is_empty()).then(|| format!("{name} ({})", texts.join(", ")))
    }
}
