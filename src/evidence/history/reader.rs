//! Reads versions of files and what commits did to them, remembering what several lines share.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use bstr::{BStr, BString, ByteSlice};

use super::rewrite::Rewrite;
use super::version::Version;
use crate::base::context::Cancel;
use crate::base::error::Result;
use crate::base::redact::is_secret_file;
use crate::base::sync::lock;
use crate::base::text;
use crate::outside::git::{Commit, FileDiff, FileSide, Oid, PathHistory, Repo, Touch};

/// Other files than the one asked about are data or generated code above this size.
const LARGEST_OTHER_FILE: u64 = 2 << 20;
const MOST_RECENT: usize = 64;
const MOST_RECENT_BYTES: usize = 8 << 20;

type OnDecision<'a> = Box<dyn FnOnce(&Commit) + Send + Sync + 'a>;

pub struct HistoryReader<'a> {
    pub repo: &'a Repo,
    pub cancel: Cancel,
    /// Hears of the newest commit that decided a line, while the trace goes on behind it.
    pub on_first_decision: Option<OnDecision<'a>>,
    paths: HashMap<BString, PathHistory<'a>>,
    changes: HashMap<(Option<Oid>, Oid), Arc<[FileDiff]>>,
    /// The versions that were read last, the newest first.
    recent: Mutex<VecDeque<(Oid, Arc<Version>)>>,
}

impl<'a> HistoryReader<'a> {
    pub fn new(repo: &'a Repo, cancel: Cancel) -> Self {
        Self {
            repo,
            cancel,
            on_first_decision: None,
            paths: HashMap::new(),
            changes: HashMap::new(),
            recent: Mutex::default(),
        }
    }

    pub fn last_touch(&mut self, at: Oid, path: &BString) -> Result<Option<Touch>> {
        self.cancel.check()?;
        let repo = self.repo;
        let history = self.paths.entry(path.clone());
        history
            .or_insert_with(|| repo.path_history(path.clone()))
            .last_touch(at, &self.cancel)
    }

    /// Stops the walks of all paths but those that are still wanted.
    pub fn pause_walks(&mut self, is_wanted: impl Fn(&BString) -> bool) {
        let idle = self.paths.iter_mut().filter(|(path, _)| !is_wanted(path));
        idle.for_each(|(_, history)| history.pause());
    }

    /// A binary or secret file reads as empty.
    pub fn version(&self, path: &BStr, blob: Option<Oid>) -> Result<Arc<Version>> {
        let version = |text| Arc::new(Version::new(path.to_owned(), text));
        let Some(blob) = blob.filter(|_| !is_secret_file(path)) else {
            return Ok(version(String::new()));
        };
        let mut recent = lock(&self.recent);
        let is_wanted = |(id, known): &&(Oid, Arc<Version>)| *id == blob && known.path == path;
        if let Some((_, known)) = recent.iter().find(is_wanted) {
            return Ok(Arc::clone(known));
        }
        let bytes = self.repo.blob(blob)?;
        let read = version(text::decode_file(&bytes).unwrap_or_default().into_owned());
        let mut size = 0;
        recent.push_front((blob, Arc::clone(&read)));
        recent.truncate(MOST_RECENT);
        recent.retain(|(_, known)| {
            size += known.text.len();
            size <= MOST_RECENT_BYTES
        });
        Ok(read)
    }

    pub fn version_at(&self, commit: Oid, path: &BStr) -> Result<Option<Arc<Version>>> {
        let file = self
            .repo
            .entry_at(commit, path)?
            .filter(|entry| entry.mode.is_file());
        file.map(|file| self.version(path, Some(file.id)))
            .transpose()
    }

    /// One side of a changed file; empty if it is absent, huge or no file.
    pub fn side(&self, file: &FileDiff, side: Option<&FileSide>) -> Result<Arc<Version>> {
        self.cancel.check()?;
        let side = side.filter(|side| side.mode.is_none_or(|mode| mode.is_file()));
        let blob = match side.and_then(|side| side.id) {
            Some(blob) if self.repo.blob_size(blob)? <= LARGEST_OTHER_FILE => Some(blob),
            _ => None,
        };
        self.version(file.path(), blob)
    }

    pub fn rewrite(&self, file: &FileDiff) -> Result<Rewrite> {
        Rewrite::between(
            self.side(file, file.old.as_ref())?,
            self.side(file, file.new.as_ref())?,
        )
    }

    pub fn changed_files(&mut self, parent: Option<Oid>, commit: Oid) -> Result<Arc<[FileDiff]>> {
        if let Some(known) = self.changes.get(&(parent, commit)) {
            return Ok(Arc::clone(known));
        }
        let files: Arc<[FileDiff]> = self.repo.files_changed_by(parent, commit)?.into();
        self.changes.insert((parent, commit), Arc::clone(&files));
        Ok(files)
    }

    /// The files that a commit took lines from, those most like `path` first.
    pub fn donors(
        &mut self,
        parent: Oid,
        commit: Oid,
        path: &BStr,
        most: usize,
    ) -> Result<Vec<FileDiff>> {
        let files = self.changed_files(Some(parent), commit)?;
        let mut donors: Vec<&FileDiff> = files
            .iter()
            .filter(|file| file.old.is_some() && file.path() != path)
            .collect();
        let (stem, extension) = stem_and_extension(path);
        donors.sort_by_key(|file| {
            let (their_stem, their_extension) = stem_and_extension(file.path());
            let common_folder = path
                .iter()
                .zip(file.path().iter())
                .take_while(|(a, b)| a == b)
                .count();
            (
                their_stem != stem,
                their_extension != extension,
                file.new.is_some(),
                usize::MAX - common_folder,
            )
        });
        donors.truncate(most);
        let sides = donors.iter().flat_map(|file| [&file.old, &file.new]);
        self.repo
            .prefetch(sides.filter_map(|side| side.as_ref()?.id))?;
        Ok(donors.into_iter().cloned().collect())
    }

    /// The file that `new` was before a commit, under the same name or another.
    pub fn previous(
        &mut self,
        parent: Oid,
        commit: Oid,
        new: &Version,
    ) -> Result<Option<Arc<Version>>> {
        let path = new.path.as_bstr();
        if let Some(same) = self.version_at(parent, path)? {
            return Ok(Some(same));
        }
        let donors = self.donors(parent, commit, path, 400)?;
        self.renamed_from(&donors, new)
    }

    /// The deleted file that `new` is most plausibly a renaming of.
    pub fn renamed_from(&self, files: &[FileDiff], new: &Version) -> Result<Option<Arc<Version>>> {
        const SAMPLE: usize = 40;
        let path = new.path.as_bstr();
        let long: Vec<&str> = new
            .text
            .lines()
            .map(str::trim)
            .filter(|line| line.len() > 15)
            .collect();
        let sample: Vec<&str> = long
            .iter()
            .step_by(long.len() / SAMPLE + 1)
            .copied()
            .collect();
        let mut best: Option<(f64, Arc<Version>)> = None;
        for file in files.iter().filter(|file| file.new.is_none()) {
            let old = self.side(file, file.old.as_ref())?;
            if old.text == new.text {
                return Ok(Some(old));
            }
            let kept = sample
                .iter()
                .filter(|line| old.text.contains(**line))
                .count();
            // A port to another language keeps the name and few of the lines.
            let same_name = stem_and_extension(file.path()).0 == stem_and_extension(path).0;
            let likeness =
                kept as f64 / sample.len().max(1) as f64 + if same_name { 0.45 } else { 0.0 };
            if likeness >= 0.45 && best.as_ref().is_none_or(|(best, _)| likeness > *best) {
                best = Some((likeness, old));
            }
            if likeness > 1.2 {
                break;
            }
        }
        Ok(best.map(|(_, old)| old))
    }
}

pub fn stem_and_extension(path: &[u8]) -> (&[u8], &[u8]) {
    let name = path.rsplit_str("/").next().unwrap_or(path);
    name.rsplit_once_str(".").unwrap_or((name, b""))
}
