//! `git seance setup`: manual pages and which `cargo install` does not install.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{PAGES, own_prefix, page_path};
use crate::base::env::Env;
use crate::base::error::{Error, Result};

/// A completion script, which only the terminal front end can write.
pub struct Completion {
    pub reader: Reader,
    pub file_name: String,
    pub script: Vec<u8>,
}

pub enum Reader {
    Bash,
    Zsh,
    Fish,
    FishAtStartup,
}

#[derive(Debug, Serialize)]
pub struct Setup {
    pub written: Vec<PathBuf>,
    /// zsh has no folder of the user's that it searches unasked.
    pub zsh_functions: PathBuf,
}

/// With a `prefix` everything goes under its `share`. Without one, bash's and fish's files go
/// where those shells look for the user's own.
pub fn run(env: &Env, completions: Vec<Completion>, prefix: Option<&Path>) -> Result<Setup> {
    let (prefix, data) = match prefix.map(|prefix| env.absolute(prefix)) {
        Some(prefix) => (prefix.clone(), prefix.join("share")),
        None => (
            own_prefix(env)?,
            env.xdg_dir("XDG_DATA_HOME", ".local/share")?,
        ),
    };
    let zsh_functions = prefix.join("share/zsh/site-functions");
    let pages = PAGES.map(|(program, page)| (page_path(&prefix, program), page.into()));
    let mut files: Vec<(PathBuf, Vec<u8>)> = pages.into();
    for completion in completions {
        let folder = match completion.reader {
            Reader::Bash => data.join("bash-completion/completions"),
            Reader::Zsh => zsh_functions.clone(),
            Reader::Fish => data.join("fish/vendor_completions.d"),
            Reader::FishAtStartup => data.join("fish/vendor_conf.d"),
        };
        files.push((folder.join(completion.file_name), completion.script));
    }
    for (path, content) in &files {
        let folder = path.parent().unwrap_or(&prefix);
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(path, content))
            .map_err(|cause| {
                Error::io("write", path, &cause)
                    .hint("install into a folder of your own: 'git seance setup --prefix ~/.local'")
            })?;
    }
    let written = files.into_iter().map(|(path, _)| path).collect();
    Ok(Setup {
        written,
        zsh_functions,
    })
}
