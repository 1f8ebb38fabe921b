//! What a forge said, kept so that asking again is free and works offline. See docs/formats.md.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Project;
use crate::base::context::Context;
use crate::base::files::{Readers, write_whole};
use crate::base::text::sha256_hex;

const VERSION: u32 = 1;
const FRESH_SECONDS: i64 = 24 * 3600;

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    version: u32,
    fetched: Timestamp,
    value: T,
}

pub struct Kept<T> {
    pub value: T,
    pub is_fresh: bool,
}

pub struct Cache {
    /// `None` under `--no-cache`.
    folder: Option<PathBuf>,
    now: Timestamp,
}

impl Cache {
    pub fn new(context: &Context, project: &Project) -> Self {
        let top = context.env.cache_dir().ok().filter(|_| context.use_cache);
        let key = sha256_hex(project.url().as_bytes());
        Self {
            folder: top.map(|top| top.join("forge").join(&key[..16])),
            now: context.env.now(),
        }
    }

    /// An entry that is damaged or of another version is as good as absent.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<Kept<T>> {
        let entry: Entry<T> = serde_json::from_slice(&fs::read(self.file(name)?).ok()?).ok()?;
        let age = self.now.as_second() - entry.fetched.as_second();
        (entry.version == VERSION).then_some(Kept {
            value: entry.value,
            is_fresh: (0..FRESH_SECONDS).contains(&age),
        })
    }

    /// A cache that cannot be written only costs time.
    pub fn store<T: Serialize>(&self, name: &str, value: &T) {
        let entry = Entry {
            version: VERSION,
            fetched: self.now,
            value,
        };
        if let Some((file, json)) = self.file(name).zip(serde_json::to_vec(&entry).ok()) {
            write_whole(&file, &json, Readers::OnlyTheUser).ok();
        }
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{name}.json")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outside::forge::{Thread, TicketNumber};

    #[test]
    fn entries_of_version_1_still_open() {
        let cache = Cache {
            folder: Some(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/forge-1").into()),
            now: "2030-01-01T00:00:00Z".parse().unwrap(),
        };
        let tickets = cache.load::<Vec<TicketNumber>>("commit").unwrap();
        assert_eq!(tickets.value[0].to_string(), "#88");
        assert!(!tickets.is_fresh);
        let thread = cache.load::<Thread>("ticket-88").unwrap().value;
        assert_eq!(thread.posts[1].on.as_ref().unwrap().path, "pay.py");
    }
}
