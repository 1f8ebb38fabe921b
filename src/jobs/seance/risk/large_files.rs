//! Accounts for the content that Git LFS and git-annex keep beside git's objects. A pushed commit
//! holds only a pointer to it, and so proves nothing.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::backups::Backups;
use super::regenerable::is_editor_litter;
use super::{Audit, Exposure};
use crate::base::error::{IoContext, Result};
use crate::base::platform;
use crate::base::text::count;
use crate::jobs::seance::report::OnlyHereKind;
use crate::jobs::seance::survey::Survey;
use crate::outside::git::{FileStatus, Oid, Repo, Work};

const LARGEST_POINTER: u64 = 1024;

struct LargeFile {
    /// From the folder of objects.
    path: PathBuf,
    name: String,
    bytes: u64,
}

impl Audit<'_> {
    pub(super) fn lfs(
        &self,
        repo: &Repo,
        folder: &Path,
        backups: &Backups<'_>,
        exposure: &mut Exposure,
    ) -> Result<()> {
        let mut objects = objects(folder)?;
        for store in backups.sound.iter().filter_map(|it| it.store.as_ref()) {
            let copy = |it: &LargeFile| store.join("lfs/objects").join(&it.path).metadata();
            objects.retain(|it| !copy(it).is_ok_and(|copy| copy.len() == it.bytes));
        }
        let server = backups.sound.iter().find(|it| it.store.is_none());
        let Some(server) = server.filter(|_| !objects.is_empty()) else {
            list(objects, "unpushed Git LFS object", exposure);
            return Ok(());
        };
        // Where nothing was ever committed, they can only have been downloaded.
        if !repo.has_only_downloaded()? {
            exposure.doubts.push(format!(
                "nothing records whether its {} reached the server; \
                 'git lfs push --all {}' makes sure",
                count(objects.len(), "Git LFS object"),
                server.remote.name
            ));
        }
        Ok(())
    }

    pub(super) fn annex(
        &self,
        repo: &Repo,
        survey: &Survey,
        folder: &Path,
        backups: &Backups<'_>,
        exposure: &mut Exposure,
    ) -> Result<()> {
        let mut objects = objects(folder)?;
        let branch = survey.past.refs.get("refs/heads/git-annex");
        if let Some(branch) = branch.filter(|_| !objects.is_empty()) {
            let mut uuids = HashSet::new();
            for backup in &backups.sound {
                let key = format!("remote.{}.annex-uuid", backup.remote.name);
                uuids.extend(repo.config_value(&key)?);
            }
            let logs = repo.files_at(branch.id)?;
            let logs = logs.iter().filter_map(|file| {
                let key = file.path.rsplit_str("/").next()?.strip_suffix(b".log")?;
                Some((key, file.id))
            });
            let logs: HashMap<&[u8], Oid> = logs.collect();
            let log = |it: &LargeFile| repo.blob(*logs.get(it.name.as_bytes())?).ok();
            objects.retain(|it| !log(it).is_some_and(|log| is_held(&log.to_str_lossy(), &uuids)));
        }
        list(objects, "uncopied git-annex object", exposure);
        Ok(())
    }
}

/// Each line of a location log is `TIMEs STATUS UUID`, and a repository's latest line stands.
fn is_held(log: &str, uuids: &HashSet<String>) -> bool {
    uuids.iter().any(|uuid| {
        let entries = log.lines().filter_map(|line| {
            let (time, status) = line.strip_suffix(uuid.as_str())?.split_once("s ")?;
            Some((time.parse::<f64>().ok()?, status.trim()))
        });
        let latest = entries.max_by(|a, b| a.0.total_cmp(&b.0));
        latest.is_some_and(|(_, status)| status == "1")
    })
}

fn objects(folder: &Path) -> Result<Vec<LargeFile>> {
    let read = || -> io::Result<Vec<LargeFile>> {
        let mut objects = Vec::new();
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let (true, Ok(path)) = (
                entry.file_type().is_file() && !is_editor_litter(&name),
                entry.path().strip_prefix(folder),
            ) {
                let (path, bytes) = (path.to_owned(), entry.metadata()?.len());
                objects.push(LargeFile { path, name, bytes });
            }
        }
        Ok(objects)
    };
    match folder.exists() {
        true => read().cannot("read", folder),
        false => Ok(Vec::new()),
    }
}

fn list(objects: Vec<LargeFile>, noun: &str, exposure: &mut Exposure) {
    exposure.only_here_bytes += objects.iter().map(|it| it.bytes).sum::<u64>();
    let names = objects.into_iter().map(|it| it.name).collect();
    exposure.add(OnlyHereKind::LargeFiles, noun, names);
}

/// A work tree's changes, without the files that only look modified because no filter is run.
pub fn true_work(repo: &Repo) -> Result<Work> {
    let mut work = repo.work()?;
    if repo.common_dir().join("lfs").is_dir() {
        let mut changes = std::mem::take(&mut work.changes);
        changes
            .retain(|name, it| *it != FileStatus::Modified || !is_as_committed(repo, &work, name));
        work.changes = changes;
    }
    Ok(work)
}

/// Whether a file is the very content that its committed Git LFS pointer names.
fn is_as_committed(repo: &Repo, work: &Work, name: &[u8]) -> bool {
    let path = &repo.root().join(platform::path_from_git(name));
    let compare = || {
        let staged = work.entry(name).filter(|it| it.mode.is_file())?;
        let is_small = repo.blob_size(staged.id).ok()? <= LARGEST_POINTER;
        let pointer = is_small.then(|| repo.blob(staged.id).ok())??;
        let pointer = pointer.strip_prefix(b"version https://git-lfs.github.com/spec/v1\n")?;
        let file = path.symlink_metadata().ok().filter(|it| it.is_file())?;
        let committed = repo.entry_at(repo.head().ok()??, name).ok()??;
        let digest = (pointer.strip_prefix(b"oid sha256:")?)
            .strip_suffix(format!("\nsize {}\n", file.len()).as_bytes())?;
        Some(committed == *staged && sha256_of(path).ok()?.as_bytes() == digest)
    };
    compare() == Some(true)
}

fn sha256_of(path: &Path) -> io::Result<String> {
    let (mut file, mut digest) = (BufReader::new(File::open(path)?), Sha256::new());
    loop {
        let chunk = file.fill_buf()?;
        let size = chunk.len();
        if size == 0 {
            return Ok(digest
                .finalize()
                .iter()
                .map(|it| format!("{it:02x}"))
                .collect());
        }
        digest.update(chunk);
        file.consume(size);
    }
}
