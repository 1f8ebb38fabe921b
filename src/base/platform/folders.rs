//! Links, permissions and durability, for folders that we make and throw away.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use walkdir::WalkDir;

/// Makes a folder, and those above it, that only the user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

pub fn create_symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    if link.with_file_name(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

/// Makes a new folder and its files survive a power cut. Windows can only do that for a file that
/// is open for writing.
pub fn sync_tree(folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    for entry in WalkDir::new(folder).contents_first(true) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            fs::File::open(entry.path())?.sync_all()?;
        }
    }
    fs::File::open(folder.parent().unwrap_or(folder))?.sync_all()
}

/// Removes a file, a link or a whole folder, read-only parts included. It need not exist.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    let remove = || match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        // On Windows a link to a folder is removed as a folder is.
        Ok(found) if cfg!(windows) && found.is_symlink() => {
            fs::remove_dir(path).or_else(|_| fs::remove_file(path))
        }
        Ok(_) => fs::remove_file(path),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Err(cause) => Err(cause),
    };
    remove().or_else(|_| {
        make_removable(path);
        remove()
    })
}

/// Lifts what would stop a tree's removal, as far as it can; the removal reports the rest.
pub fn make_removable(path: &Path) {
    for entry in WalkDir::new(path).follow_root_links(false) {
        let path = match &entry {
            Ok(entry) => Some(entry.path()),
            Err(cause) => cause.path(),
        };
        let found = path.and_then(|path| Some((path, fs::symlink_metadata(path).ok()?)));
        let Some((path, found)) = found else {
            continue;
        };
        let mut permissions = found.permissions();
        #[cfg(unix)]
        std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, 0o700);
        #[cfg(windows)]
        #[expect(
            clippy::permissions_set_readonly_false,
            reason = "Windows has only this bit"
        )]
        permissions.set_readonly(false);
        if found.is_dir() || (cfg!(windows) && found.is_file()) {
            fs::set_permissions(path, permissions).ok();
        }
    }
}

/// The path with its links resolved; on Windows, in the form that git and other programs accept.
pub use dunce::canonicalize;

/// The same, or the path as it is if it does not exist.
pub fn real_path(path: &Path) -> std::path::PathBuf {
    canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
