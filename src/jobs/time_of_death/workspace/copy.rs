//! Copying files into a clone: carried files as they are, and dependency folders so that nothing
//! in them still points at the user's work tree.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::base::context::Cancel;
use crate::base::error::{Error, IoContext, Result};
use crate::base::platform;

/// Larger files in a Python environment's `bin` are programs, not scripts.
const LARGEST_SCRIPT: u64 = 256 * 1024;

/// Puts a copy of `from` at `path` under `root`, in place of whatever is there.
pub fn replace(from: &Path, root: &Path, path: &str) -> Result<()> {
    let mut to = root.to_owned();
    for part in Path::new(path).components() {
        // In some revision a file, or a link that leads out of the clone, may be in the way.
        if to != root && fs::symlink_metadata(&to).is_ok_and(|found| !found.is_dir()) {
            platform::remove_tree(&to).cannot("remove", &to)?;
        }
        match part {
            Component::Normal(name) => to.push(name),
            _ => return Err(Error::usage(format!("'{path}' is outside the repository"))),
        }
    }
    platform::remove_tree(&to).cannot("remove", &to)?;
    copy_tree(from, &to).map(drop)
}

/// Copies a file or a folder, and returns the files made, in order.
pub fn copy_tree(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |name: &Path| !name.ends_with(".git") && !name.ends_with("node_modules");
    let files = lay_out(from, to, is_wanted, |_, target| target)?;
    for (from, to) in &files {
        fs::copy(from, to).cannot("copy", from)?;
    }
    Ok(files.into_iter().map(|(_, to)| to).collect())
}

pub fn copy_dependencies(
    work_tree: &Path,
    clone: &Path,
    folder: &Path,
    cancel: &Cancel,
) -> Result<()> {
    let from = work_tree.join(folder);
    if !from.exists() {
        return Ok(());
    }
    let real = platform::real_path(&from);
    let retarget = |link: &Path, target: PathBuf| {
        let inside = link.strip_prefix(&real).unwrap_or(link);
        let leads_to = tidy(&link.with_file_name(&target));
        if let Ok(inside) = target.strip_prefix(work_tree) {
            clone.join(inside)
        } else if tidy(&from.join(inside).with_file_name(&target)).starts_with(work_tree) {
            target
        } else {
            leads_to
        }
    };
    let files = lay_out(&real, &clone.join(folder), |_| true, retarget)?;
    let is_python = from.join("pyvenv.cfg").is_file();
    files.par_iter().try_for_each(|(from, to)| {
        cancel.check()?;
        let size = fs::copy(from, to).cannot("copy", from)?;
        if is_python && size <= LARGEST_SCRIPT && may_name_the_work_tree(to) {
            relocate(to, work_tree, clone).cannot("write", to)?;
        }
        Ok(())
    })
}

/// Makes the folders and links, and returns the files that remain to be copied.
fn lay_out(
    from: &Path,
    to: &Path,
    is_wanted: impl Fn(&Path) -> bool,
    retarget: impl Fn(&Path, PathBuf) -> PathBuf,
) -> Result<Vec<(PathBuf, PathBuf)>> {
    let parent = to.parent().unwrap_or(to);
    fs::create_dir_all(parent).cannot("create", parent)?;
    if from.is_file() {
        return Ok(vec![(from.to_owned(), to.to_owned())]);
    }
    let mut files = Vec::new();
    let entries = WalkDir::new(from).sort_by_file_name().into_iter();
    // Compiled Python names the path of its source, and is stale once that has been copied.
    let entries = entries.filter_entry(|entry| {
        entry.depth() == 0 || (entry.file_name() != "__pycache__" && is_wanted(entry.path()))
    });
    for entry in entries {
        let entry = entry.map_err(io::Error::from).cannot("read", from)?;
        let path = entry.path();
        let copy = to.join(path.strip_prefix(from).unwrap_or(path));
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir_all(&copy).cannot("create", &copy)?;
        } else if entry.file_type().is_symlink() {
            let target = retarget(path, fs::read_link(path).cannot("read", path)?);
            platform::create_symlink(&target, &copy).cannot("create", &copy)?;
        } else if entry.file_type().is_file() {
            files.push((path.to_owned(), copy));
        }
    }
    Ok(files)
}

/// An environment's scripts name its interpreter, and an editable install names the sources.
fn may_name_the_work_tree(path: &Path) -> bool {
    let holds_scripts = |folder: &Path| folder.ends_with("bin") || folder.ends_with("Scripts");
    path.parent().is_some_and(holds_scripts) || is_editable_link(path)
}

/// Whether a file in `site-packages` may make Python import from somewhere else.
pub fn is_editable_link(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || name.starts_with("__editable__")
        || name.starts_with("_editable_")
}

fn relocate(file: &Path, work_tree: &Path, clone: &Path) -> io::Result<()> {
    let content = fs::read(file)?;
    let old = work_tree.as_os_str().as_encoded_bytes();
    if content.contains(&0) || !content.contains_str(old) {
        return Ok(());
    }
    let mut pieces = content.split_str(old);
    let mut moved = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        // `/src/app-utils` is not in `/src/app`.
        let is_longer_name = piece
            .first()
            .is_some_and(|byte| !b"/\\'\"\r\n ".contains(byte));
        let place = if is_longer_name { work_tree } else { clone };
        moved.extend_from_slice(place.as_os_str().as_encoded_bytes());
        moved.extend_from_slice(piece);
    }
    fs::write(file, moved)
}

/// Resolves `.` and `..` without asking the file system.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            Component::CurDir => {}
            part => tidy.push(part),
        }
    }
    tidy
}
