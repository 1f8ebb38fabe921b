//! A file's mode, owner and times. Windows has only some of them.

use std::fs::{self, File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

/// Who may read, write and run it, as Unix writes that.
pub fn mode(file: &Metadata) -> u32 {
    #[cfg(unix)]
    return file.mode() & 0o777;
    #[cfg(not(unix))]
    match (file.is_dir(), file.permissions().readonly()) {
        (true, _) => 0o755,
        (false, true) => 0o444,
        (false, false) => 0o644,
    }
}

/// When its content or its record last changed, in seconds and nanoseconds. No program can set it.
#[cfg(unix)]
pub fn change_time(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
pub fn change_time(_: &Metadata) -> (i64, i64) {
    (0, 0)
}

/// The ids of this process's user and group.
pub fn owner() -> (u32, u32) {
    #[cfg(unix)]
    return (
        rustix::process::getuid().as_raw(),
        rustix::process::getgid().as_raw(),
    );
    #[cfg(not(unix))]
    (0, 0)
}

#[cfg(unix)]
fn permissions(mode: u32, _: impl FnOnce() -> io::Result<Metadata>) -> io::Result<fs::Permissions> {
    Ok(fs::Permissions::from_mode(mode))
}

#[cfg(not(unix))]
fn permissions(
    mode: u32,
    now: impl FnOnce() -> io::Result<Metadata>,
) -> io::Result<fs::Permissions> {
    let mut permissions = now()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    Ok(permissions)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, permissions(mode, || path.metadata())?)
}

pub fn set_mode_and_time(file: &File, mode: u32, time: SystemTime) -> io::Result<()> {
    file.set_modified(time)?;
    file.set_permissions(permissions(mode, || file.metadata())?)
}

/// As [`set_mode_and_time`]. Windows does not open a folder as a file.
pub fn finish_folder(folder: &Path, mode: u32, time: SystemTime) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    set_mode_and_time(&File::open(folder)?, mode, time)
}

/// Makes a new name in a folder survive a power cut.
pub fn sync_name(path: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    File::open(path.parent().unwrap_or(path))?.sync_all()
}
