//! Which commits touched a path. This is where tracing a line spends its time in git.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use bstr::{BString, ByteSlice};

use super::path_walk::PathWalk;
use super::program::{GitCommand, unreadable_output};
use super::running::RunningGit;
use super::{FileMode, Oid, Repo};
use crate::base::context::Cancel;
use crate::base::error::Result;
use crate::base::sync::lock;

/// A commit that left a path different from all of its parents.
#[derive(Debug, Clone, PartialEq)]
pub struct Touch {
    pub commit: Oid,
    pub seconds: i64,
    /// What it left there; `None` if that is not a file.
    pub blob: Option<Oid>,
    /// The last such commit behind each parent that has the path.
    pub earlier: Vec<Oid>,
}

/// Reads no further back than it is asked to, and remembers what it has read.
pub struct PathHistory<'a> {
    repo: &'a Repo,
    path: BString,
    known: KnownTouches,
    walk: Option<LogReader>,
}

#[derive(Default)]
pub(super) struct KnownTouches {
    touches: HashMap<Oid, Touch>,
    /// For the commits that walks started at, the first touch.
    firsts: HashMap<Oid, Oid>,
    in_process: PathWalk,
}

/// The next reader of the path begins with what this one has read.
impl Drop for PathHistory<'_> {
    fn drop(&mut self) {
        let (path, known) = (
            std::mem::take(&mut self.path),
            std::mem::take(&mut self.known),
        );
        lock(&self.repo.memory.paths).insert(path, known);
    }
}

impl Repo {
    pub fn path_history(&self, path: BString) -> PathHistory<'_> {
        PathHistory {
            repo: self,
            known: lock(&self.memory.paths).remove(&path).unwrap_or_default(),
            path,
            walk: None,
        }
    }

    /// Lists the commits that touched `path`, newest first, and stops where the path ends.
    fn commits_touching(&self, start: Oid, path: &[u8]) -> Result<GitCommand> {
        Ok(self
            .git(["log", "--parents", "--remove-empty", "--format=%ct %H %P"])?
            .args(["--raw", "--no-abbrev", "--no-renames", "-c"])
            .env("GIT_FLUSH", "1")
            .arg(start.to_string())
            .paths([path]))
    }
}

impl PathHistory<'_> {
    /// The commit that gave the path the content it has at `at`.
    pub fn last_touch(&mut self, at: Oid, cancel: &Cancel) -> Result<Option<Touch>> {
        // With the index git passes most commits unread, and only git can fetch.
        if self.repo.git2_can_read() && self.repo.index.is_none() && !self.repo.is_partial() {
            return (self.known.in_process).last_touch(self.repo, &self.path, at, cancel);
        }
        let at = self.known.firsts.get(&at).copied().unwrap_or(at);
        let is_coming = self
            .walk
            .as_ref()
            .is_some_and(|walk| walk.promised.contains(&at));
        while is_coming && !self.known.touches.contains_key(&at) && self.read()?.is_some() {}
        if let Some(touch) = self.known.touches.get(&at) {
            return Ok(Some(touch.clone()));
        }
        self.walk = Some(LogReader::new(self.repo.commits_touching(at, &self.path)?)?);
        let Some(first) = self.read()? else {
            return Ok(None);
        };
        self.known.firsts.insert(at, first);
        if self.repo.fetch_into.is_some() {
            while self.read()?.is_some() {}
            let blobs = self.known.touches.values().filter_map(|touch| touch.blob);
            self.repo.prefetch(blobs)?;
        }
        Ok(self.known.touches.get(&first).cloned())
    }

    /// Stops git from reading ahead.
    pub fn pause(&mut self) {
        self.walk = None;
    }

    fn read(&mut self) -> Result<Option<Oid>> {
        let Some(walk) = &mut self.walk else {
            return Ok(None);
        };
        let Some((mut touch, raw)) = walk.next()? else {
            return self
                .walk
                .take()
                .map_or(Ok(()), |walk| walk.git.finish())
                .map(|()| None);
        };
        touch.blob = match raw.and_then(|raw| blob_in(&raw, &self.path)) {
            Some(blob) => Some(blob),
            None => {
                let entry = self.repo.entry_at(touch.commit, &self.path)?;
                entry
                    .filter(|entry| entry.mode.is_file())
                    .map(|entry| entry.id)
            }
        };
        let commit = touch.commit;
        self.known.touches.insert(commit, touch);
        Ok(Some(commit))
    }
}

/// Reads `:100644 100644 OLD NEW M\tPATH`, which for a merge has a colon, a mode and an id more
/// for each further parent. A path that git had to quote is looked up instead.
fn blob_in(raw: &[u8], path: &[u8]) -> Option<Oid> {
    let (fields, named) = raw.split_once_str("\t")?;
    let parents = fields.iter().take_while(|&&byte| byte == b':').count();
    let mut fields = fields.split_str(" ");
    let is_file = FileMode::from_octal(fields.nth(parents)?)?.is_file();
    Oid::from_hex(fields.nth(parents)?).filter(|_| is_file && named == path)
}

struct LogReader {
    git: RunningGit,
    /// The header of the next commit, if it had to be read early.
    held: Option<Vec<u8>>,
    /// Commits that this walk has named as earlier touches, and so will list.
    promised: HashSet<Oid>,
}

impl LogReader {
    fn new(git: GitCommand) -> Result<Self> {
        Ok(Self {
            git: RunningGit::start(git)?,
            held: None,
            promised: HashSet::new(),
        })
    }

    fn line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = self.held.take().unwrap_or_default();
        while line.is_empty() {
            if self
                .git
                .output
                .read_until(b'\n', &mut line)
                .map_err(unreadable_output)?
                == 0
            {
                return Ok(None);
            }
            line.pop_if(|last| *last == b'\n');
        }
        Ok(Some(line))
    }

    /// The next commit, and its first line of raw diff.
    fn next(&mut self) -> Result<Option<(Touch, Option<Vec<u8>>)>> {
        let header = loop {
            match self.line()? {
                None => return Ok(None),
                Some(line) if line.starts_with(b":") => {}
                Some(line) => break line,
            }
        };
        let mut fields = header.split_str(" ");
        let seconds = fields
            .next()
            .and_then(|time| time.to_str().ok()?.parse().ok());
        let touch = Touch {
            seconds: seconds.unwrap_or_default(),
            commit: Oid::from_output(fields.next().unwrap_or_default())?,
            blob: None,
            earlier: fields.filter_map(Oid::from_hex).collect(),
        };
        self.promised.extend(&touch.earlier);
        self.held = self.line()?;
        Ok(Some((
            touch,
            self.held.take_if(|line| line.starts_with(b":")),
        )))
    }
}
