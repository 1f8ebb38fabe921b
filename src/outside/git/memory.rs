//! What a [`Repo`] remembers of its walks. All of it is keyed by commit, so none of it goes stale.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use bstr::BString;

use super::descendants::CommitList;
use super::path_history::KnownTouches;
use super::running::RunningGit;
use super::{Oid, Repo};
use crate::base::error::Result;
use crate::base::sync::lock;

#[derive(Default)]
pub(super) struct Memory {
    /// Many questions will come, so one walk of everything is cheaper than a short one for each.
    pub is_long_lived: bool,
    pub paths: Mutex<HashMap<BString, KnownTouches>>,
    pub commit_lists: Remembered<Oid, CommitList>,
    /// The tip whose history may be wanted, and its listing once that was begun.
    pub listing_ahead: Mutex<Option<(Oid, Option<RunningGit>)>>,
    /// Behind each tip, the reverts and the paths that each changed.
    pub reverts: Remembered<Oid, Vec<(Oid, Vec<BString>)>>,
}

pub(super) struct Remembered<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Remembered<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Remembered<K, V> {
    pub fn has(&self, key: &K) -> bool {
        lock(&self.0).contains_key(key)
    }

    /// A second caller waits for the first one's reading, and does not repeat it.
    pub fn get(&self, key: K, read: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let mut known = lock(&self.0);
        if let Some(value) = known.get(&key) {
            return Ok(Arc::clone(value));
        }
        Ok(Arc::clone(known.entry(key).or_insert(Arc::new(read()?))))
    }
}

impl Repo {
    /// Says that this value will be kept, and asked many questions.
    pub fn expect_long_life(&mut self) {
        self.memory.is_long_lived = true;
    }
}
