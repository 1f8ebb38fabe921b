//! Paths, folders and environment variables.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice, ByteVec};

pub const CACHE_UNDER_HOME: &str = if cfg!(windows) {
    "AppData/Local/cache"
} else {
    ".cache"
};

pub const STATE_UNDER_HOME: &str = if cfg!(windows) {
    "AppData/Local"
} else {
    ".local/state"
};

/// Windows compares the names of variables without case.
pub fn variable_name(name: OsString) -> OsString {
    if cfg!(windows) {
        name.to_ascii_uppercase()
    } else {
        name
    }
}

/// A path as git prints it: any bytes on Unix, UTF-8 on Windows.
pub fn path_from_git(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

/// A relative path as git stores it, with forward slashes.
pub fn path_to_git(path: &Path) -> BString {
    let bytes = Vec::from_path_lossy(path);
    if cfg!(windows) {
        bytes.replace("\\", "/").into()
    } else {
        bytes.into_owned().into()
    }
}
