//! The jobs for an editor, which asks often, unprompted, and about text that is not saved.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::report::Answer;
use super::review::{self, Review, Scope};
use super::{Inquiry, Location, Part, Request, auto_index, location, site};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::base::sync::lock;
use crate::evidence::history::{HistoryReader, Rewrite, Version};
use crate::evidence::record::NOTES_REF;
use crate::outside::forge::Project;
use crate::outside::git::{Oid, Repo};

/// After this many readings a repository is opened anew, which bounds all of its caches at once.
const MOST_READINGS: usize = 250;
/// Among more repositories than this, those with no open file are dropped.
const MOST_IDLE: usize = 4;

/// A file as an editor holds it.
#[derive(Debug, Clone)]
pub struct Buffer {
    /// Absolute.
    pub path: PathBuf,
    pub text: Arc<str>,
}

/// An answer that is worth showing to somebody who did not ask.
pub struct Glance {
    pub answer: Answer,
    /// Where its commits can be seen.
    pub project: Option<Project>,
}

/// Repositories that stay open between requests, with what was read of them.
#[derive(Default)]
pub struct Histories {
    by_top: Mutex<HashMap<PathBuf, Arc<OpenHistory>>>,
    /// Each folder's repository, as it was last found.
    tops: Mutex<HashMap<PathBuf, PathBuf>>,
    moves: AtomicUsize,
}

struct OpenHistory {
    repo: Repo,
    opened_at: RepoState,
    readings: AtomicUsize,
    /// By a hash of the path, the text and the line.
    glances: Mutex<HashMap<u64, Option<Arc<Glance>>>>,
}

/// What an answer depends on, beside the file.
#[derive(PartialEq)]
struct RepoState {
    head: Option<Oid>,
    notes: Option<Oid>,
    index: Option<PathBuf>,
    /// A shallow clone may be deepened.
    cut_off_at: Option<Vec<u8>>,
}

impl RepoState {
    fn of(repo: &Repo) -> Result<Self> {
        Ok(Self {
            head: repo.head()?,
            notes: repo.notes_tip(NOTES_REF)?,
            index: repo.newest_index(),
            cut_off_at: std::fs::read(repo.common_dir().join("shallow")).ok(),
        })
    }
}

impl Histories {
    /// Why a line (from 1) is as it is; `None` where nothing is worth saying.
    pub fn glance(
        &self,
        context: &Context,
        buffer: &Buffer,
        line: usize,
    ) -> Result<Option<Arc<Glance>>> {
        let text = buffer.text.lines().nth(line.saturating_sub(1));
        if !text.is_some_and(|text| text.contains(char::is_alphanumeric)) {
            return Ok(None);
        }
        let glanced = self.with_file(context, buffer, |open, path| {
            let mut hasher = DefaultHasher::new();
            (&path, &buffer.text, line).hash(&mut hasher);
            let key = hasher.finish();
            if let Some(known) = lock(&open.glances).get(&key) {
                return Ok(known.clone());
            }
            open.readings.fetch_add(1, Ordering::Relaxed);
            let (first, last) = (line, line);
            let request = Request {
                unsaved: Some(buffer.text.to_string()),
                ..Request::new(Location::new(path, Part::Lines { first, last }))
            };
            let answer = Inquiry::open(context, &open.repo, &request)?.answer_if_telling()?;
            let project = Project::of(&open.repo)?;
            let glance = answer.map(|answer| Arc::new(Glance { answer, project }));
            lock(&open.glances).insert(key, glance.clone());
            Ok(glance)
        });
        glanced.map(Option::flatten)
    }

    /// The recorded reasons for the lines of HEAD that the buffer removes or alters.
    pub fn review(&self, context: &Context, buffer: &Buffer) -> Result<Option<Review>> {
        self.with_file(context, buffer, |open, path| {
            open.readings.fetch_add(1, Ordering::Relaxed);
            let text = buffer.text.to_string();
            review::review(context, &open.repo, &Scope::Unsaved { path, text })
        })
    }

    /// The repository's top, the file's path from there, and the number that a line of the buffer
    /// has in the saved file. For a line that is not saved, that of the place where it will be.
    pub fn saved_place(
        &self,
        context: &Context,
        buffer: &Buffer,
        line: usize,
    ) -> Result<Option<(PathBuf, PathBuf, usize)>> {
        self.with_file(context, buffer, |OpenHistory { repo, .. }, path| {
            let (reader, name) = (
                HistoryReader::new(repo, context.cancel.clone()),
                platform::path_to_git(&path),
            );
            let saved = site::open(&reader, repo.head()?, site::Seen::OnDisk, name.as_ref())?;
            let saved = saved.ok_or_else(|| Error::new(ErrorKind::NotFound, "it is not saved"))?;
            let unsaved = Arc::new(Version::new(name, buffer.text.to_string()));
            let last = saved.seen.line_count();
            let rewrite = Rewrite::between(saved.seen, unsaved)?;
            let source = rewrite.source_of(line.saturating_sub(1));
            let line = source.unwrap_or_else(|edit| edit.old.start) + 1;
            Ok((repo.root().to_owned(), path, line.min(last)))
        })
    }

    /// Drops each repository whose HEAD has moved, and counts how often any has.
    pub fn drop_stale(&self, open_files: &[&Path]) -> usize {
        let mut by_top = lock(&self.by_top);
        if by_top.len() > MOST_IDLE {
            let files = Vec::from_iter(open_files.iter().map(|it| platform::real_path(it)));
            by_top.retain(|top, _| files.iter().any(|file| file.starts_with(top)));
        }
        let tops = Vec::from_iter(by_top.keys().cloned());
        drop(by_top);
        tops.iter().for_each(|top| drop(self.current(top)));
        self.moves.load(Ordering::Relaxed)
    }

    /// One that cannot be read is opened again, which reports why.
    fn current(&self, top: &Path) -> Option<Arc<OpenHistory>> {
        let open = lock(&self.by_top).get(top).cloned()?;
        if RepoState::of(&open.repo).is_ok_and(|now| now == open.opened_at) {
            return Some(open);
        }
        lock(&self.by_top).remove(top);
        lock(&self.tops).clear();
        self.moves.fetch_add(1, Ordering::Relaxed);
        None
    }

    /// `None` for a file that has no history to tell: outside any repository, untracked, secret,
    /// binary or huge.
    fn with_file<T>(
        &self,
        context: &Context,
        buffer: &Buffer,
        read: impl FnOnce(&OpenHistory, PathBuf) -> Result<T>,
    ) -> Result<Option<T>> {
        use ErrorKind::{Limit, NotARepository, NotFound, Usage};
        let file = platform::real_path(&buffer.path);
        let folder = file.parent().unwrap_or(&file);
        let outcome = self.open(context, folder).and_then(|open| {
            let path = location::within(&open.repo, folder, &file)?;
            read(&open, path)
        });
        match outcome {
            Err(error) if matches!(error.kind, NotARepository | NotFound | Usage | Limit) => {
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn open(&self, context: &Context, folder: &Path) -> Result<Arc<OpenHistory>> {
        let is_fresh =
            |open: &Arc<OpenHistory>| open.readings.load(Ordering::Relaxed) < MOST_READINGS;
        let top = lock(&self.tops).get(folder).cloned();
        if let Some(open) = top.and_then(|top| self.current(&top)).filter(is_fresh) {
            return Ok(open);
        }
        let mut repo = Repo::discover(&context.env, folder)?;
        let top = platform::real_path(repo.root());
        let known = self.current(&top).filter(is_fresh);
        lock(&self.tops).insert(folder.to_owned(), top.clone());
        if let Some(open) = known {
            return Ok(open);
        }
        let opened_at = RepoState::of(&repo)?;
        repo.expect_long_life();
        if context.use_cache {
            repo.use_index();
        }
        auto_index::start_if_due(context, &repo, true)?;
        let open = Arc::new(OpenHistory {
            repo,
            opened_at,
            readings: AtomicUsize::new(0),
            glances: Mutex::default(),
        });
        lock(&self.by_top).insert(top, Arc::clone(&open));
        Ok(open)
    }
}
