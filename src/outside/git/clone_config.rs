//! The config of a disposable clone: as much of the source's as a checkout and a build need, and
//! no way to push.

use std::path::Path;

use bstr::ByteSlice;

use super::program::LIST_CONFIG;
use super::{Repo, hooks};
use crate::base::error::Result;
use crate::base::platform;

/// Filters, line endings, an identity, and whatever fetching a submodule takes.
const INHERITED: &str = "filter. git-crypt. transcrypt. core.autocrlf core.eol core.attributesfile \
    core.excludesfile user. submodule. url. protocol. http. credential. core.sshcommand";

/// No repository can be there.
const NOWHERE: &str = "file:///dev/null/a-disposable-clone-never-pushes";

/// These also bind the git commands of whatever runs in the clone.
const FIXED: [(&str, &str); 15] = [
    ("core.hooksPath", ".git/no-hooks"),
    ("core.fsmonitor", ""),
    ("core.sparseCheckout", "false"),
    ("core.splitIndex", "false"),
    ("core.untrackedCache", "false"),
    ("core.ignoreStat", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("push.recurseSubmodules", "no"),
    // Git LFS finds the source's files through the alternates, and has no server to ask for more.
    ("filter.lfs.required", "false"),
    ("lfs.storage", "lfs"),
    ("lfs.url", NOWHERE),
    ("lfs.pushurl", NOWHERE),
    ("lfs.skipDownloadErrors", "true"),
    ("lfs.transfer.maxRetries", "1"),
];

/// Text to add to the config of a new clone of `source`.
pub fn for_clone_of(source: &Repo) -> Result<Vec<u8>> {
    let listing = source.git(LIST_CONFIG)?.run()?;
    let fields = Vec::from_iter(listing.split_str("\0"));
    let (mut config, mut has_remote, mut uses_lfs) = (Vec::new(), false, false);
    let mut set = |key: &[u8], value: &[u8]| config.extend(entry(key, value));
    for row in fields.chunks_exact(2) {
        let (key, value) = row[1].split_once_str("\n").unwrap_or((row[1], b"true"));
        uses_lfs |= key.starts_with(b"filter.lfs.");
        if let Some(switch) = hooks::switch_for(&key.to_str_lossy()) {
            set(switch.as_bytes(), b"false");
        }
        // The clone reads the user's global config by itself.
        if !matches!(row[0], b"local" | b"worktree") {
            continue;
        }
        let is_of_remote = key.starts_with(b"remote.");
        if let Some(remote) = key.strip_suffix(b".url").filter(|_| is_of_remote) {
            has_remote = true;
            set(key, &from_anywhere(value, source.root()));
            set(&[remote, b".pushurl"].concat(), NOWHERE.as_bytes());
        } else if (is_of_remote && key.ends_with(b".fetch"))
            || INHERITED
                .split(' ')
                .any(|start| key.starts_with(start.as_bytes()))
        {
            set(key, value);
        }
    }
    // Without a remote, a submodule's relative address starts from the repository itself.
    if !has_remote && source.root().join(".gitmodules").is_file() {
        set(b"remote.origin.url", &platform::path_to_git(source.root()));
        set(b"remote.origin.pushurl", NOWHERE.as_bytes());
    }
    let has_lfs =
        uses_lfs && platform::find_program("git-lfs", source.env.var_os("PATH")).is_some();
    set(
        b"filter.lfs.process",
        if has_lfs {
            b"git-lfs filter-process"
        } else {
            b""
        },
    );
    for event in hooks::EVENTS.split_whitespace() {
        set(format!("hook.{event}.enabled").as_bytes(), b"false");
    }
    for (key, value) in FIXED {
        set(key.as_bytes(), value.as_bytes());
    }
    Ok(config)
}

/// An address that is a relative path starts from the top of the source.
fn from_anywhere(address: &[u8], top: &Path) -> Vec<u8> {
    if address.contains(&b':') {
        return address.to_vec();
    }
    platform::path_to_git(&top.join(platform::path_from_git(address))).to_vec()
}

/// `section.name` or `section.subsection.name` with its value, as a config file holds it.
fn entry(key: &[u8], value: &[u8]) -> Vec<u8> {
    let (rest, name) = key.rsplit_once_str(".").unwrap_or_default();
    let heading = match rest.split_once_str(".") {
        Some((section, subsection)) => [section, b" ", &in_quotes(subsection)].concat(),
        None => rest.to_vec(),
    };
    [
        b"[",
        &heading[..],
        b"]\n\t",
        name,
        b" = ",
        &in_quotes(value),
        b"\n",
    ]
    .concat()
}

/// As git reads a value in its config, or a line of its alternates.
pub fn in_quotes(text: &[u8]) -> Vec<u8> {
    let escaped = text
        .replace("\\", "\\\\")
        .replace("\"", "\\\"")
        .replace("\n", "\\n");
    [b"\"", &escaped[..], b"\""].concat()
}
