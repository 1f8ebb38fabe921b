//! Reading and appending to a case's log: one JSON object on each line.
//!
//! A line counts once its line break is written. So a crash or a full disk can only tear the last
//! line, which readers skip and the next writer cuts off.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Case, CommitSummary, Header, LOCK, LOG, Level, LogEntry, Notice, VERSION, damaged};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::jobs::time_of_death::history::History;
use crate::jobs::time_of_death::look_back::Stride;
use crate::jobs::time_of_death::tracing;
use crate::outside::git::{Oid, Repo};
use crate::outside::trace::Trace;

#[derive(Serialize, Deserialize)]
struct FirstLine<T> {
    version: u32,
    #[serde(flatten)]
    header: T,
}

/// A case that this process alone may add to.
#[derive(Debug)]
pub struct OpenCase {
    case: Case,
    log: File,
    /// Of the whole lines.
    length: u64,
    /// Set once the files beside the log are on the disk.
    settled: OnceLock<()>,
    _lock: File,
    /// Last, so that the case is free again before the trace is sent.
    pub trace: Trace,
}

impl Deref for OpenCase {
    type Target = Case;

    fn deref(&self) -> &Case {
        &self.case
    }
}

impl OpenCase {
    pub(super) fn open(folder: &Path, lock: File) -> Result<Self> {
        let (case, length) = read(folder)?;
        let path = folder.join(LOG);
        let log = OpenOptions::new().append(true).open(&path);
        let open = Self {
            log: log.cannot("write", &path)?,
            case,
            length,
            settled: OnceLock::new(),
            _lock: lock,
            trace: Trace::default(),
        };
        open.cut_torn_line().cannot("write", &path)?;
        Ok(open)
    }

    /// Adds a record and waits until it is on the disk.
    pub fn append(&mut self, record: LogEntry) -> Result<()> {
        self.append_unsynced(record)?;
        self.sync()
    }

    /// The record survives the death of this process at once, and a power cut after [`Self::sync`].
    pub fn append_unsynced(&mut self, record: LogEntry) -> Result<()> {
        let line = to_line(&record)?;
        if let Err(cause) = self.log.write_all(&line) {
            // If this fails too, the next writer cuts it off.
            self.cut_torn_line().ok();
            return Err(self.cannot_save(&cause));
        }
        self.length += line.len() as u64;
        tracing::observe(&self.trace, &record);
        self.case.take_in(record);
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        // Left until now, so that a search's first check need not wait for it.
        if self.settled.set(()).is_ok() {
            platform::sync_tree(&self.folder).cannot("write", &self.folder)?;
        }
        self.log.sync_data().map_err(|e| self.cannot_save(&e))
    }

    /// Saves a later step's result, which [`Case::attachments`] reads back.
    pub fn attach(&mut self, name: &str, data: &impl Serialize) -> Result<()> {
        let data = serde_json::to_value(data).map_err(unwritable)?;
        let name = name.to_owned();
        self.append(LogEntry::Attachment { name, data })
    }

    /// Takes another commit as GOOD. `history` leads from there to BAD.
    pub fn move_good(&mut self, stride: Stride, history: &History) -> Result<()> {
        let path = self.history_from(&stride);
        let mut file = File::create(&path).cannot("write", &path)?;
        let written = file.write_all(history.to_text().as_bytes());
        written
            .and_then(|()| file.sync_all())
            .cannot("write", &path)?;
        self.append(LogEntry::Stride(stride))
    }

    /// Saves a commit's subject, author and date, unless they are saved already.
    pub fn remember(&mut self, repo: &Repo, commit: Oid) -> Result<()> {
        if self.commits.contains_key(&commit) {
            return Ok(());
        }
        self.append_unsynced(LogEntry::Commit(CommitSummary::of(&repo.commit(commit)?)))
    }

    /// Tells the user something and saves it, unless it has been said before.
    pub fn tell(&mut self, context: &Context, notice: Notice) -> Result<()> {
        if self.notices.contains(&notice) {
            return Ok(());
        }
        notice.send(context);
        self.append_unsynced(LogEntry::Notice(notice))
    }

    fn cut_torn_line(&self) -> std::io::Result<()> {
        if self.log.metadata()?.len() == self.length {
            return Ok(());
        }
        // Windows cannot shorten a file through a handle that only appends.
        let log = OpenOptions::new().write(true).open(self.folder.join(LOG))?;
        log.set_len(self.length)
    }

    fn cannot_save(&self, cause: &std::io::Error) -> Error {
        Error::io("write", &self.folder.join(LOG), cause)
    }
}

impl Notice {
    /// Tells the user without saving it.
    pub(crate) fn send(&self, context: &Context) {
        match self.level {
            Level::Note => context.notices.note(&self.text),
            Level::Warning => context.notices.warning(&self.text),
            Level::Hint => context.notices.hint(&self.text),
        }
    }
}

pub(super) fn first_line(header: &Header) -> Result<Vec<u8>> {
    let version = header.version();
    to_line(&FirstLine { version, header })
}

fn to_line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value).map_err(unwritable)?;
    line.push(b'\n');
    Ok(line)
}

fn unwritable(cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot save the case: {cause}"))
}

/// The header, the rest of the log, and the header's length.
pub(super) fn read_header(folder: &Path) -> Result<(Header, BufReader<File>, u64)> {
    let path = folder.join(LOG);
    let id = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut log = BufReader::new(File::open(&path).cannot("read", &path)?);
    let mut line = Vec::new();
    log.read_until(b'\n', &mut line).cannot("read", &path)?;
    let first = serde_json::from_slice::<FirstLine<serde_json::Value>>(&line);
    let first = first.map_err(|_| damaged(&id, "header"))?;
    if first.version > VERSION {
        let message = format!("case '{id}' was saved by a newer git-time-of-death");
        return Err(Error::usage(message).hint("upgrade git-seance to read it"));
    }
    let header = Header::deserialize(first.header).ok();
    let header = header.filter(|_| line.ends_with(b"\n"));
    let mut header = header.ok_or_else(|| damaged(&id, "header"))?;
    // The folder's name is what the user can ask for, even if the case was copied.
    header.id = id.into_owned();
    Ok((header, log, line.len() as u64))
}

/// The case, and the length of its log's whole lines.
pub(super) fn read(folder: &Path) -> Result<(Case, u64)> {
    let (header, mut log, mut length) = read_header(folder)?;
    let mut case = Case::new(folder.to_owned(), header);
    let mut line = Vec::new();
    loop {
        line.clear();
        let read = log.read_until(b'\n', &mut line);
        read.cannot("read", folder.join(LOG))?;
        if !line.ends_with(b"\n") {
            return Ok((case, length));
        }
        length += line.len() as u64;
        match serde_json::from_slice(&line) {
            Ok(record) => case.take_in(record),
            Err(_) => case.damaged_lines += 1,
        }
    }
}

/// `None` if another process holds it. The system lets go of it however this process ends.
pub(super) fn try_lock(folder: &Path) -> Result<Option<File>> {
    let path = folder.join(LOCK);
    let lock = OpenOptions::new()
        .append(true)
        .create(true)
        .read(true)
        .open(&path);
    let lock = lock.cannot("write", &path)?;
    // A reader holds it for an instant, to see whether the case is in use.
    for _ in 0..25 {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path, &cause)),
        }
    }
    Ok(None)
}

pub(super) fn is_locked(folder: &Path) -> bool {
    let lock = File::open(folder.join(LOCK));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
