//! `git seance setup`: manual pages and completions, which `cargo install` does not install.

use std::fs;
use std::path::{Path, PathBuf};

use clap_complete::Shell;
use serde::Serialize;

use super::{PAGES, completions, own_prefix, page_path};
use crate::base::env::Env;
use crate::base::error::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Setup {
    pub written: Vec<PathBuf>,
    /// zsh has no folder of the user's that it searches unasked.
    pub zsh_functions: PathBuf,
}

/// With a `prefix` everything goes under its `share`. Without one, bash's and fish's files go
/// where those shells look for the user's own.
pub fn run(env: &Env, definitions: &[clap::Command], prefix: Option<&Path>) -> Result<Setup> {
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
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        for definition in definitions {
            let program = definition.get_name();
            let path = match shell {
                Shell::Bash => data.join("bash-completion/completions").join(program),
                Shell::Zsh => zsh_functions.join(format!("_{program}")),
                _ => data.join(format!("fish/vendor_completions.d/{program}.fish")),
            };
            files.push((path, completions::script(shell, definition.clone())));
        }
    }
    let fish_startup = data.join("fish/vendor_conf.d/git-seance.fish");
    files.push((fish_startup, completions::fish_startup(definitions)));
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
