//! A temporary folder that is cleared away even after a `kill -9`.
//!
//! Each has a lock file beside it, which its process holds. One that can be locked was abandoned.
//! They go in the system's temporary folder and not under `~/.cache`, because many tools skip
//! paths with a dot in them or pick up a `node_modules` further up.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::platform;

const PREFIX: &str = "git-time-of-death-";
const SUFFIX: &str = ".lock";

pub struct Scratch {
    path: PathBuf,
    lock_path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new(env: &Env) -> Result<Self> {
        let parent = temporary_folder(env);
        Self::inside(&parent).map_err(|cause| {
            Error::io("make a clone in", &parent, &cause).hint("point TMPDIR at a writable folder")
        })
    }

    fn inside(parent: &Path) -> io::Result<Self> {
        loop {
            let mut names = tempfile::Builder::new();
            let lock = names.prefix(PREFIX).suffix(SUFFIX).tempfile_in(parent)?;
            let (lock, lock_path) = lock.keep()?;
            lock.lock()?;
            // Before it was locked, another run may have taken it for abandoned.
            if lock_path.exists() {
                let scratch = Self {
                    path: lock_path.with_extension(""),
                    lock_path,
                    _lock: lock,
                };
                platform::create_private_folder(&scratch.path)?;
                return Ok(scratch);
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.lock_path);
    }
}

/// Removes the clones of runs that died. What cannot be removed waits for the next time.
pub fn clear_abandoned(env: &Env) {
    let entries = fs::read_dir(temporary_folder(env)).into_iter().flatten();
    for entry in entries.flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let is_lock = name.starts_with(PREFIX)
            && name.ends_with(SUFFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_lock
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

fn remove(lock_path: &Path) {
    if platform::remove_tree(&lock_path.with_extension("")).is_ok() {
        fs::remove_file(lock_path).ok();
    }
}

/// With links resolved, as a check will see and print it.
fn temporary_folder(env: &Env) -> PathBuf {
    let named = env.var_os("TMPDIR").map(|folder| env.cwd().join(folder));
    platform::real_path(&named.unwrap_or_else(std::env::temp_dir))
}
