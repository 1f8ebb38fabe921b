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
use crate::evidence::history::{Archive, Rewrite, Version};
use crate::evidence::record::NOTES_REF;
use crate::outside::forge::Project;
use crate::outside::git::{Oid, Repo};

/// After this many readings everything is dropped, which bounds every cache at once.
const MOST_READINGS: usize = 250;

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
    by_folder: Mutex<HashMap<PathBuf, Arc<OpenHistory>>>,
    readings: AtomicUsize,
    moves: AtomicUsize,
}

struct OpenHistory {
    repo: Repo,
    opened_at: Snapshot,
    /// By a hash of the path, the text and the line.
    glances: Mutex<HashMap<u64, Option<Arc<Glance>>>>,
}

/// HEAD, the notes, and the newest build of the speed index.
type Snapshot = (Option<Oid>, Option<Oid>, Option<PathBuf>);

fn snapshot(repo: &Repo) -> Result<Snapshot> {
    Ok((
        repo.head()?,
        repo.notes_tip(NOTES_REF)?,
        repo.newest_index(),
    ))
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
            self.readings.fetch_add(1, Ordering::Relaxed);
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
            self.readings.fetch_add(1, Ordering::Relaxed);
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
            let (archive, name) = (
                Archive::new(repo, context.cancel.clone()),
                platform::path_to_git(&path),
            );
            let saved = site::open(&archive, repo.head()?, site::Seen::OnDisk, name.as_ref())?;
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
    pub fn drop_stale(&self) -> usize {
        let open = Vec::from_iter(lock(&self.by_folder).values().cloned());
        open.iter().for_each(|open| _ = self.is_current(open));
        self.moves.load(Ordering::Relaxed)
    }

    /// One that cannot be read is opened again, which reports why.
    fn is_current(&self, open: &Arc<OpenHistory>) -> bool {
        let is_current = snapshot(&open.repo).is_ok_and(|now| now == open.opened_at);
        if !is_current {
            lock(&self.by_folder).retain(|_, other| !Arc::ptr_eq(other, open));
            self.moves.fetch_add(1, Ordering::Relaxed);
        }
        is_current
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
        if self.readings.load(Ordering::Relaxed) >= MOST_READINGS {
            self.readings.store(0, Ordering::Relaxed);
            lock(&self.by_folder).clear();
        }
        let known = lock(&self.by_folder).get(folder).cloned();
        if let Some(open) = known.filter(|open| self.is_current(open)) {
            return Ok(open);
        }
        let mut repo = Repo::discover(&context.env, folder)?;
        let is_same = |open: &&Arc<OpenHistory>| open.repo.root() == repo.root();
        let known = lock(&self.by_folder).values().find(is_same).cloned();
        let open = match known.filter(|open| self.is_current(open)) {
            Some(open) => open,
            None => {
                let opened_at = snapshot(&repo)?;
                repo.expect_long_life();
                if context.use_cache {
                    repo.use_index();
                }
                auto_index::start_if_due(context, &repo, true)?;
                Arc::new(OpenHistory {
                    repo,
                    opened_at,
                    glances: Mutex::default(),
                })
            }
        };
        lock(&self.by_folder).insert(folder.to_owned(), Arc::clone(&open));
        Ok(open)
    }
}
