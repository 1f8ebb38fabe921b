//! The folders that were ever chosen on the page, whose saved cases stay listed after a restart.
//!
//! Nothing in them is read until they are chosen again. See docs/formats.md.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use serde::Deserialize;
use serde_json::json;

use crate::base::context::Context;
use crate::base::error::{Error, IoContext, Result};
use crate::base::files::{Readers, write_whole};
use crate::base::sync::lock;

const VERSION: u32 = 1;

/// Oldest first, and spelled as a saved case spells its repository.
pub struct EarlierFolders(Mutex<Vec<String>>);

#[derive(Deserialize)]
struct Stored {
    version: u32,
    folders: Vec<String>,
}

impl EarlierFolders {
    pub fn load(context: &Context) -> Self {
        let folders = file(context).and_then(|file| read(&file));
        let folders = folders.inspect_err(|error| warn(context, error));
        Self(Mutex::new(folders.unwrap_or_default()))
    }

    pub fn all(&self) -> Vec<String> {
        lock(&self.0).clone()
    }

    pub fn hold(&self, repository: &str) -> bool {
        let folders = lock(&self.0);
        folders
            .iter()
            .any(|it| Path::new(repository).starts_with(it))
    }

    /// A folder that cannot be noted is still chosen for this run.
    pub fn add(&self, context: &Context, folder: &Path) {
        let (mut known, folder) = (lock(&self.0), folder.to_string_lossy().into_owned());
        let mut save = || {
            let file = file(context)?;
            // Another console may have added its own.
            *known = read(&file)?;
            known.retain(|other| *other != folder);
            known.push(folder.clone());
            let stored = json!({ "version": VERSION, "folders": *known });
            write_whole(
                &file,
                format!("{stored}\n").as_bytes(),
                Readers::OnlyTheUser,
            )
        };
        save().unwrap_or_else(|error| warn(context, &error));
    }
}

fn file(context: &Context) -> Result<PathBuf> {
    Ok(context.env.state_dir()?.join("console-folders.json"))
}

fn read(file: &Path) -> Result<Vec<String>> {
    let bytes = match fs::read(file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        bytes => bytes.cannot("read", file)?,
    };
    let stored = serde_json::from_slice::<Stored>(&bytes).ok();
    let stored = stored.filter(|it| it.version == VERSION).ok_or_else(|| {
        let file = file.display();
        Error::usage(format!(
            "'{file}' is damaged or of another version, and is safe to delete"
        ))
    })?;
    Ok(stored.folders)
}

fn warn(context: &Context, error: &Error) {
    let warning = format!("chosen folders are not remembered between runs: {error}");
    context.notices.warning(&warning);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_sample_still_opens_and_covers_only_what_lies_inside() {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
        let folders = read(&sample.join("console-folders-1.json")).unwrap();
        let earlier = EarlierFolders(Mutex::new(folders));
        assert!(earlier.hold("/srv/code/shop") && !earlier.hold("/srv/code-2/shop"));
        assert!(read(&sample.join("note-1.jsonl")).is_err());
    }
}
