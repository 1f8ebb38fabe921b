//! The stored form of an archive: the manifest, the project's folder, and then the checksums.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::plan::ArchivePlan;
use crate::base::date::Date;

pub const VERSION: u32 = 1;
const OWN_FOLDER: &str = "git-seance-archive";
pub const MANIFEST: &str = "git-seance-archive/manifest.json";
pub const CHECKSUMS: &str = "git-seance-archive/manifest.b3sum";

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    /// The folder in the archive that holds the project.
    pub folder: String,
    /// Where the project was.
    pub source: String,
    pub created: Date,
    /// Always `blake3`.
    pub checksums: String,
    pub left_out: Vec<LeftOut>,
    pub brought_in: Vec<BroughtIn>,
    /// The files in which git keeps a worktree's place. They are stored as relative paths, which
    /// only git 2.48 and later understand, and restored as absolute ones.
    pub worktree_links: Vec<String>,
}

/// Something that is not in the archive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LeftOut {
    /// From the project's top. A folder's ends in `/`.
    pub path: String,
    pub bytes: u64,
    /// "regenerable", or "not a file" for a socket, a pipe or a device.
    pub reason: String,
}

/// Something that the project needs, and that lay outside its folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct BroughtIn {
    pub from: String,
    /// From the project's top.
    pub to: String,
}

impl Manifest {
    pub fn of(plan: &ArchivePlan, name: &str, created: Date) -> Self {
        let mut left_out: Vec<_> = plan.left_out.values().cloned().collect();
        left_out.sort_by_key(|it| Reverse(it.bytes));
        let mut places = plan.folders.iter();
        Self {
            version: VERSION,
            folder: match name {
                OWN_FOLDER => format!("{name}-project"),
                _ => name.to_owned(),
            },
            source: (places.next().map(|it| it.source.display().to_string())).unwrap_or_default(),
            created,
            checksums: "blake3".to_owned(),
            left_out,
            brought_in: places
                .map(|place| BroughtIn {
                    from: place.source.display().to_string(),
                    to: place.name.to_string(),
                })
                .collect(),
            worktree_links: plan
                .worktree_links
                .iter()
                .map(|it| it.to_string())
                .collect(),
        }
    }
}

/// As `b3sum` writes it, so that `b3sum --check` can test what plain `tar` unpacked.
pub fn checksum_line(hash: blake3::Hash, member: &[u8]) -> Vec<u8> {
    use bstr::ByteSlice;
    let escaped = member
        .replace("\\", "\\\\")
        .replace("\n", "\\n")
        .replace("\r", "\\r");
    let mark: &[u8] = if escaped == member { b"" } else { b"\\" };
    [mark, hash.to_hex().as_bytes(), b"  ", &escaped, b"\n"].concat()
}
