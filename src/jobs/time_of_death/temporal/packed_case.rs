//! All that a worker needs of a case, compressed and cut into parts far below the payload limit.
//!
//! It holds the graph too: a worker's clone may be deeper or shallower than the client's, and all
//! must search the same commits.

use std::fs;
use std::io;
use std::path::{Component, Path};

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::platform;
use crate::jobs::time_of_death::case::{Case, Header};
use crate::jobs::time_of_death::history::History;
use crate::jobs::time_of_death::receipt::{PlannedRun, Receipt};
use crate::jobs::time_of_death::search::Phase;
use crate::outside::git::Oid;

/// An eighth of Temporal's limit, and half the size at which it warns.
pub const PART_BYTES: usize = 256 << 10;
/// The rest of the workflow's history is for results.
const MOST_PARTS: usize = 96;
const MOST_FILE_BYTES: u64 = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct PackedCase {
    pub header: Header,
    pub task: Task,
    snapshots: Vec<Snapshot>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Search {
        history: HistoryText,
        receipts: Vec<Receipt>,
    },
    Trial(TrialRun),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HistoryText(String);

/// One run of a commit that was made from `base`.
#[derive(Debug, Serialize, Deserialize)]
pub struct TrialRun {
    pub job: PlannedRun,
    pub base: Oid,
    /// The objects that `base` lacks.
    pub pack: Bytes,
    /// Where it should run, if that worker is alive.
    pub worker: Option<String>,
    pub time_limit_ms: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Snapshot {
    path: Bytes,
    kind: Kind,
    /// For a link, its target.
    content: Bytes,
}

/// Written as Base64.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Bytes(pub Vec<u8>);

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64.encode(bytes.0)
    }
}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64.decode(text).map(Self)
    }
}

impl HistoryText {
    pub fn read(&self) -> Result<History> {
        History::from_text(&self.0).ok_or_else(|| damaged("its list of commits is wrong"))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Folder,
    File,
    Program,
    Link,
}

impl PackedCase {
    pub fn for_search(case: &Case) -> Result<Self> {
        let receipts = case.search_receipts();
        let task = Task::Search {
            history: HistoryText(case.history()?.to_text()),
            receipts: receipts.cloned().map(for_planning).collect(),
        };
        Self::new(case, task)
    }

    pub fn for_trial(case: &Case, trial: TrialRun) -> Result<Self> {
        Self::new(case, Task::Trial(trial))
    }

    fn new(case: &Case, task: Task) -> Result<Self> {
        Ok(Self {
            header: Header {
                repository: String::new(),
                ..case.header.clone()
            },
            task,
            snapshots: read_snapshots(&case.snapshots())?,
        })
    }

    /// There is at least one part.
    pub fn pack(&self) -> Result<Vec<String>> {
        let mut packer = io::BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        serde_json::to_writer(&mut packer, self).map_err(damaged)?;
        let packed = packer.into_inner().map_err(damaged)?.finish();
        let packed = packed.map_err(damaged)?;
        let parts = packed.chunks(PART_BYTES / 4 * 3);
        if parts.len() > MOST_PARTS {
            return Err(too_large());
        }
        Ok(parts.map(|part| BASE64.encode(part)).collect())
    }

    pub fn unpack(parts: &[String]) -> Result<Self> {
        let packed = BASE64.decode(parts.concat()).map_err(damaged)?;
        serde_json::from_reader(io::BufReader::new(GzDecoder::new(&packed[..]))).map_err(damaged)
    }

    /// Recreates the `--check` script and the carried files.
    pub fn write_snapshots(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).cannot("create", folder)?;
        // Links come last, so that nothing is written through one.
        let (links, others): (Vec<_>, Vec<_>) =
            self.snapshots.iter().partition(|s| s.kind == Kind::Link);
        for snapshot in others.into_iter().chain(links) {
            let inside = platform::path_from_git(&snapshot.path.0);
            if !(inside.components()).all(|part| matches!(part, Component::Normal(_))) {
                return Err(damaged("a file in it leads outside its folder"));
            }
            let content = &snapshot.content.0;
            let path = folder.join(inside);
            let written = match snapshot.kind {
                Kind::Folder => fs::create_dir_all(&path),
                Kind::File => fs::write(&path, content),
                Kind::Program => {
                    fs::write(&path, content).and_then(|()| platform::make_executable(&path))
                }
                Kind::Link => platform::create_symlink(&platform::path_from_git(content), &path),
            };
            written.cannot("write", &path)?;
        }
        Ok(())
    }
}

/// Once a run is judged, the search reads its output only if it was of an end.
pub fn for_planning(mut receipt: Receipt) -> Receipt {
    if receipt.phase != Phase::Ends {
        receipt.execution.output = String::new();
    }
    receipt
}

fn read_snapshots(folder: &Path) -> Result<Vec<Snapshot>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let (mut snapshots, mut bytes) = (Vec::new(), 0);
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(io::Error::from).cannot("read", folder)?;
        let path = entry.path();
        let metadata = fs::symlink_metadata(path).cannot("read", path)?;
        bytes += metadata.len();
        let (kind, content) = if bytes > MOST_FILE_BYTES {
            return Err(too_large());
        } else if metadata.is_dir() {
            (Kind::Folder, Vec::new())
        } else if metadata.is_symlink() {
            let target = fs::read_link(path).cannot("read", path)?;
            (Kind::Link, platform::path_to_git(&target).to_vec())
        } else if platform::is_executable(&metadata) {
            (Kind::Program, fs::read(path).cannot("read", path)?)
        } else {
            (Kind::File, fs::read(path).cannot("read", path)?)
        };
        let inside = platform::path_to_git(path.strip_prefix(folder).unwrap_or(path));
        snapshots.push(Snapshot {
            path: Bytes(inside.to_vec()),
            kind,
            content: Bytes(content),
        });
    }
    Ok(snapshots)
}

fn too_large() -> Error {
    let most = (MOST_PARTS * PART_BYTES / 4 * 3) >> 20;
    let message = format!("the carried files and the list of commits pack to more than {most} MiB");
    Error::usage(message)
        .hint("let --setup put large fixtures in place, or shorten the range with --first-parent")
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    let message = format!("the case cannot be sent to a worker: {cause}");
    Error::new(ErrorKind::Io, message).hint("give the client and the workers the same release")
}
