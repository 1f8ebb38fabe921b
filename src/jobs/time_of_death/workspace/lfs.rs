//! Replaces the Git LFS pointers that the filter left, as when git-lfs is not installed or its store
//! was moved, with their files from the source's own store. Nothing is downloaded.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use crate::base::error::{IoContext, Result};
use crate::outside::git::Repo;

const POINTER_SIZES: std::ops::Range<u64> = 100..1024;

/// Returns whether a pointer was left because the store lacks its file.
pub fn fill_in<'a>(
    source: &Repo,
    root: &Path,
    paths: impl Iterator<Item = &'a Path> + Clone,
) -> Result<bool> {
    let mut attributes = paths
        .clone()
        .filter(|path| path.ends_with(".gitattributes"));
    let names_lfs =
        |path: &Path| fs::read(root.join(path)).is_ok_and(|bytes| bytes.contains_str("filter=lfs"));
    if !attributes.any(names_lfs) {
        return Ok(false);
    }
    let store = source.config_value("lfs.storage")?;
    let store = source.common_dir().join(store.as_deref().unwrap_or("lfs"));
    let mut lacks_one = false;
    for path in paths.map(|path| root.join(path)) {
        let Some(id) = pointed_to(&path) else {
            continue;
        };
        let object = store
            .join("objects")
            .join(&id[..2])
            .join(&id[2..4])
            .join(id);
        match File::open(&object) {
            // Written in place, so that the file keeps its mode.
            Ok(mut object) => File::create(&path)
                .and_then(|mut file| io::copy(&mut object, &mut file))
                .map(drop)
                .cannot("write", &path)?,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => lacks_one = true,
            Err(cause) => return Err(cause).cannot("read", &object),
        }
    }
    Ok(lacks_one)
}

/// The 64 hexadecimal digits that a pointer names.
fn pointed_to(path: &Path) -> Option<String> {
    let found = fs::symlink_metadata(path).ok()?;
    if !found.is_file() || !POINTER_SIZES.contains(&found.len()) {
        return None;
    }
    let text = fs::read_to_string(path).ok()?;
    let mut fields = text.strip_prefix("version https://git-lfs.")?.lines();
    let id = fields.find_map(|field| field.strip_prefix("oid sha256:"))?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
}
