//! The speed index: a private commit-graph with changed-path filters, kept in the cache.
//!
//! git trusts a graph without checking it, so a damaged one could change an answer. Each build is
//! therefore a new folder that never changes, sealed with checksums that every reader verifies.
//! A stale graph is harmless: it is keyed by commit id, and git reads what it lacks as usual.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Repo;
use super::program::GitCommand;
use crate::base::context::Cancel;
use crate::base::error::{Error, IoContext, Result};

const SEAL_FILE: &str = "seal.json";
const FORMAT: u32 = 1;
/// For the indexes of all repositories together.
const MOST_BYTES: u64 = 512 << 20;
/// An unsealed build as old as this was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct IndexReport {
    pub path: PathBuf,
    pub commits: usize,
    pub bytes: u64,
    /// An earlier index was extended.
    pub refreshed: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Seal {
    format: u32,
    /// Each file's length and CRC-32.
    files: BTreeMap<PathBuf, (u64, u32)>,
}

impl Seal {
    fn of(build: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(build.join("info")) {
            let entry = entry?;
            if let (true, Ok(name)) = (
                entry.file_type().is_file(),
                entry.path().strip_prefix(build),
            ) {
                files.insert(name.to_owned(), checksum(entry.path())?);
            }
        }
        Ok(Self {
            format: FORMAT,
            files,
        })
    }

    /// The seal of a build that is whole.
    fn unbroken(build: &Path) -> Option<Self> {
        let seal: Self = serde_json::from_slice(&fs::read(build.join(SEAL_FILE)).ok()?).ok()?;
        (Self::of(build).ok()? == seal).then_some(seal)
    }
}

fn checksum(path: &Path) -> io::Result<(u64, u32)> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let (mut hasher, mut length) = (crc32fast::Hasher::new(), 0);
    loop {
        let chunk = file.fill_buf()?;
        let size = chunk.len();
        if size == 0 {
            return Ok((length, hasher.finalize()));
        }
        hasher.update(chunk);
        length += size as u64;
        file.consume(size);
    }
}

/// Newest first. An unreadable cache simply has none.
fn builds_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut builds: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    builds.sort_unstable_by(|a, b| b.cmp(a));
    builds
}

fn newest_whole(builds: &[PathBuf]) -> Option<(&PathBuf, Seal)> {
    builds
        .iter()
        .find_map(|build| Some((build, Seal::unbroken(build)?)))
}

impl Repo {
    /// Lets history walks use the index, and says whether there is a sound one.
    pub fn use_index(&mut self) -> bool {
        let builds = self
            .index_folder()
            .map(|folder| builds_in(&folder))
            .unwrap_or_default();
        self.index = newest_whole(&builds).map(|(build, _)| build.clone());
        self.index.is_some()
    }

    /// The newest finished build, unchecked.
    pub fn newest_index(&self) -> Option<PathBuf> {
        let builds = builds_in(&self.index_folder().ok()?);
        builds.into_iter().find(|it| it.join(SEAL_FILE).exists())
    }

    /// Of the index that is in use.
    pub fn index_age(&self) -> Option<Duration> {
        age(self.index.as_ref()?)
    }

    /// Whether an index can be built from what is here, for a history of at least this length.
    pub fn gains_by_index(&self, commits: usize) -> Result<bool> {
        if !self.can_be_indexed() || self.head()?.is_none() {
            return Ok(false);
        }
        let skip = format!("--skip={}", commits.saturating_sub(1));
        let git = self.git(["rev-list", &skip, "--max-count=1", "HEAD", "--"])?;
        Ok(!git.run()?.is_empty())
    }

    /// Keeps other unattended builds away while the file is open. `None` if one is running.
    pub fn claim_indexing(&self) -> Result<Option<File>> {
        let folder = self.index_folder()?;
        fs::create_dir_all(&folder).cannot("write to", &folder)?;
        let path = folder.with_extension("lock");
        let file = File::create(&path).cannot("write to", &path)?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            locked => locked
                .map(|()| Some(file))
                .map_err(io::Error::from)
                .cannot("lock", &path),
        }
    }

    /// git ignores a commit-graph where history is cut or rewritten on the fly.
    pub fn can_be_indexed(&self) -> bool {
        !(self.is_shallow() || self.shape.is_rewritten())
    }

    /// Builds the index, or extends the last sound one with the commits that it lacks.
    pub fn build_index(&self, cancel: &Cancel) -> Result<IndexReport> {
        let tips = self.git(["rev-list", "--no-walk", "--all"])?.run()?;
        if tips.is_empty() || !self.can_be_indexed() {
            return Err(Error::usage(
                "git cannot index a history that is empty, shallow, grafted or has replace refs",
            )
            .hint("'git pamyo' works without an index"));
        }
        let folder = self.index_folder()?;
        let earlier = builds_in(&folder);
        let unwritable = |cause: io::Error| {
            Error::io("write to", &folder, &cause).hint("point XDG_CACHE_HOME at a writable folder")
        };
        fs::create_dir_all(&folder).map_err(unwritable)?;
        // Names sort by time, and the random end keeps two runs apart.
        let name = format!("{:020}-", jiff::Timestamp::now().as_microsecond());
        let build = tempfile::Builder::new()
            .prefix(&name)
            .tempdir_in(&folder)
            .map_err(unwritable)?;
        let refreshed =
            newest_whole(&earlier).is_some_and(|(from, seal)| copy(from, &seal, build.path()));

        // A first build in layers would rest on the repository's own graph, which has no filters.
        self.graph_writer(build.path())?
            .args(["--changed-paths", "--max-new-filters=-1"])
            .args(refreshed.then_some("--split"))
            .input(tips)
            .until_cancelled(cancel)
            .run()?;

        let seal = Seal::of(build.path()).cannot("read", build.path())?;
        let sealed = serde_json::to_vec(&seal).map_err(io::Error::other);
        sealed
            .and_then(|json| fs::write(build.path().join(SEAL_FILE), json))
            .map_err(unwritable)?;
        let path = build.keep();
        earlier.iter().for_each(|build| discard(build));
        trim(&self.env.cache_dir()?.join("index"), MOST_BYTES);
        Ok(IndexReport {
            commits: self.count_commits(&path)?,
            bytes: seal.files.values().map(|(length, _)| length).sum(),
            path,
            refreshed,
        })
    }

    /// Writes a graph into `folder` for the commits that are named on its input.
    fn graph_writer(&self, folder: &Path) -> Result<GitCommand> {
        let mut git = self.git(["commit-graph", "write", "--stdin-commits"])?;
        for (name, value) in self.divert_objects_to(folder) {
            git = git.env(name, value);
        }
        Ok(git.config("core.commitGraph", "true"))
    }

    fn count_commits(&self, index: &Path) -> Result<usize> {
        let git = self.through_index(self.git(["rev-list", "--count", "--all"])?, index);
        let count = git.run()?.trim().to_str_lossy().parse();
        count
            .map_err(io::Error::other)
            .cannot("count the commits of", self.root())
    }

    fn index_folder(&self) -> Result<PathBuf> {
        Ok(self.env.cache_dir()?.join("index").join(self.storage_key()))
    }
}

/// False, with nothing left behind, if the old build vanished or changed meanwhile.
fn copy(from: &Path, seal: &Seal, to: &Path) -> bool {
    let copied = seal.files.keys().try_for_each(|name| {
        let target = to.join(name);
        fs::create_dir_all(target.parent().unwrap_or(to))?;
        fs::copy(from.join(name), target).map(drop)
    });
    let is_whole = copied
        .and_then(|()| Seal::of(to))
        .is_ok_and(|copy| copy == *seal);
    if !is_whole {
        fs::remove_dir_all(to.join("info")).ok();
    }
    is_whole
}

fn age(build: &Path) -> Option<Duration> {
    build.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Keeps the newest build, and after it as many as fit. One that is in use is rebuilt daily.
fn trim(all: &Path, most_bytes: u64) {
    let mut builds = Vec::from_iter(builds_in(all).iter().flat_map(|repo| builds_in(repo)));
    builds.sort_by(|a, b| b.file_name().cmp(&a.file_name()));
    let mut total = 0;
    for (nth, build) in builds.iter().enumerate() {
        let files = walkdir::WalkDir::new(build).into_iter().flatten();
        total += files
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .sum::<u64>();
        if nth > 0 && total > most_bytes {
            discard(build);
        }
    }
}

/// Spares a build that another run is still writing. What cannot be removed only takes room.
fn discard(build: &Path) {
    if build.join(SEAL_FILE).exists() || age(build).is_some_and(|age| age > ABANDONED_AFTER) {
        fs::remove_dir_all(build).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Sandbox, TestRepo, changes_since, snapshot};

    fn history() -> TestRepo {
        let repo = Sandbox::new().repo("repo");
        for round in 0..12 {
            repo.write(format!("{}.txt", round % 3), round.to_string())
                .commit(&format!("Round {round}"));
        }
        repo
    }

    /// The commits that touched a file, and whether git consulted changed-path filters for them.
    fn walk(source: &TestRepo) -> (String, bool) {
        let mut repo = source.open();
        repo.use_index();
        let git = repo.git(["log", "--format=%H", "--", "0.txt"]).unwrap();
        let finished = git.env("GIT_TRACE2_PERF", "1").finish().unwrap();
        let commits = finished.stdout.trim().to_str_lossy().into_owned();
        assert_eq!(commits, source.git(&["log", "--format=%H", "--", "0.txt"]));
        (commits, finished.stderr.contains("definitely_not"))
    }

    #[test]
    fn the_index_beats_the_repositorys_own_graph_and_leaves_it_alone() {
        let source = history();
        source.git(&["commit-graph", "write", "--reachable", "--split"]);
        let before = snapshot(&source.path);
        assert!(!walk(&source).1);
        let built = source.open().build_index(&Cancel::default()).unwrap();
        assert_eq!((built.commits, built.refreshed), (12, false));
        assert!(walk(&source).1);
        assert_eq!(changes_since(&before, &source.path), [] as [PathBuf; 0]);
    }

    #[test]
    fn rewritten_history_reads_right_before_and_after_a_refresh() {
        let source = history();
        let first = source.open().build_index(&Cancel::default()).unwrap();
        source.git(&["reset", "-q", "--hard", "HEAD~5"]);
        let newest = source.write("0.txt", "rewritten").commit("Rewrite");
        source.git(&["reflog", "expire", "--expire=now", "--all"]);
        source.git(&["-c", "gc.writeCommitGraph=false", "gc", "-q", "--prune=now"]);
        assert!(walk(&source).0.starts_with(&newest));

        let second = source.open().build_index(&Cancel::default()).unwrap();
        assert_eq!((second.commits, second.refreshed), (8, true));
        assert!(!first.path.exists() && walk(&source).1);
    }

    #[test]
    fn one_wrong_bit_anywhere_puts_the_index_out_of_use() {
        let source = history();
        let graph = source
            .open()
            .build_index(&Cancel::default())
            .unwrap()
            .path
            .join("info/commit-graph");
        let sound = fs::read(&graph).unwrap();
        for at in (0..sound.len()).step_by(sound.len() / 12) {
            let mut damaged = sound.clone();
            damaged[at] ^= 1;
            fs::remove_file(&graph).unwrap();
            fs::write(&graph, damaged).unwrap();
            assert!(!walk(&source).1, "byte {at}");
        }
        assert!(
            !source
                .open()
                .build_index(&Cancel::default())
                .unwrap()
                .refreshed
        );
        assert!(walk(&source).1);
    }

    #[test]
    fn the_index_may_be_deleted_while_it_is_in_use() {
        let source = history();
        let mut repo = source.open();
        let built = repo.build_index(&Cancel::default()).unwrap();
        assert!(repo.use_index());
        fs::remove_dir_all(built.path).unwrap();
        let count = repo
            .git(["rev-list", "--count", "HEAD", "--", "0.txt"])
            .unwrap()
            .run();
        assert_eq!(count.unwrap(), b"4\n");
    }

    #[test]
    fn past_the_bound_the_oldest_indexes_go() {
        let first = history();
        let repos = [first.clone_as("second", &[]), first.clone_as("third", &[])];
        let [oldest, older, newest] = [&first, &repos[0], &repos[1]]
            .map(|it| it.open().build_index(&Cancel::default()).unwrap().path);
        let all = newest.parent().unwrap().parent().unwrap();
        let files = walkdir::WalkDir::new(&newest).into_iter();
        let size: u64 = files.map(|it| it.unwrap().metadata().unwrap().len()).sum();
        trim(all, size * 5 / 2);
        assert_eq!(
            [&oldest, &older, &newest].map(|it| it.exists()),
            [false, true, true]
        );
        trim(all, 0);
        assert_eq!([&older, &newest].map(|it| it.exists()), [false, true]);
    }

    #[test]
    fn builds_at_the_same_time_leave_a_sound_index() {
        let source = history();
        let repo = source.open();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    (0..3).for_each(|_| {
                        assert_eq!(repo.build_index(&Cancel::default()).unwrap().commits, 12)
                    })
                });
            }
        });
        assert!(walk(&source).1);
    }
}
