//! Paths, folders and environment variables.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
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

/// A name as text, with each byte that is not UTF-8 written like `\xE9`. Replacing those bytes
/// would make one name of many, as with any two Korean names of a length in CP949.
pub fn escape_name(name: &[u8]) -> String {
    let mut text = String::new();
    for chunk in <[u8]>::utf8_chunks(name) {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

/// The path through [`escape_name`], if it is not UTF-8.
pub fn escaped_path(path: &Path) -> Option<String> {
    let escaped = || escape_name(path.as_os_str().as_encoded_bytes());
    path.to_str().is_none().then(escaped)
}

/// Whether this system would take a file's name for a device, a stream or some other name.
pub fn is_reserved_name(name: &[u8]) -> bool {
    cfg!(windows) && is_reserved_on_windows(name)
}

fn is_reserved_on_windows(name: &[u8]) -> bool {
    let Ok(name) = name.to_str() else {
        return true;
    };
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|it| it.chars().count() == 1 && "123456789¹²³".contains(it))
        || name.ends_with(['.', ' '])
        || name.contains(|it| it < ' ' || r#"<>:"\|?*"#.contains(it))
}

pub const PATH_LIST_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// The first executable of this name in a PATH value. Relative entries are skipped, since they
/// would find programs inside whatever repository is being read.
pub fn find_program(name: &str, search_path: Option<&OsStr>) -> Option<PathBuf> {
    let folders = std::env::split_paths(search_path?).filter(|folder| folder.is_absolute());
    // On Windows this also tries the extensions in PATHEXT, and so finds `npm.cmd`.
    which::which_in_global(name, std::env::join_paths(folders).ok())
        .ok()?
        .next()
}

#[cfg(unix)]
pub fn is_executable(file: &Metadata) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.is_file() && file.permissions().mode() & 0o111 != 0
}

/// Windows has no such mark.
#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// Windows has no such mark.
#[cfg(feature = "temporal")]
pub fn make_executable(path: &Path) -> std::io::Result<()> {
    let permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        std::fs::Permissions::from_mode(permissions.mode() | 0o111)
    };
    std::fs::set_permissions(path, permissions)
}

#[cfg(test)]
mod tests {
    use super::is_reserved_on_windows;

    #[test]
    fn windows_reserves_devices_streams_and_names_that_it_would_trim() {
        for name in [
            "aux.c",
            "NUL",
            "Com1.tar.gz",
            "a:b",
            "a\\b",
            "end.",
            "end ",
            "a\nb",
        ] {
            assert!(is_reserved_on_windows(name.as_bytes()), "{name}");
        }
        for name in ["auxiliary.c", "com10", "com", ".git", "한글 name.txt"] {
            assert!(!is_reserved_on_windows(name.as_bytes()), "{name}");
        }
        assert!(is_reserved_on_windows(b"latin-\xe9"));
    }
}
