//! Making the commands native to git on this machine, and checking that they are.

pub mod doctor;
pub mod setup;

use std::path::{Path, PathBuf};

use crate::base::env::Env;
use crate::base::error::{IoContext, Result};
use crate::base::platform;

/// Each program's name, and its manual page.
pub const PAGES: [(&str, &str); 3] = [
    ("git-pamyo", include_str!("../../../man/git-pamyo.1")),
    (
        "git-time-of-death",
        include_str!("../../../man/git-time-of-death.1"),
    ),
    ("git-seance", include_str!("../../../man/git-seance.1")),
];

fn running_program() -> Result<PathBuf> {
    let running = std::env::current_exe().and_then(platform::canonicalize);
    running.cannot("find", "git-seance")
}

/// The folder above the one that holds this program. man looks there for `share/man`.
fn own_prefix(env: &Env) -> Result<PathBuf> {
    let running = running_program()?;
    // man goes by the folder on PATH, which may hold only a link to the program.
    let on_path = platform::find_program("git-seance", env.var_os("PATH"))
        .filter(|link| platform::canonicalize(link).is_ok_and(|target| target == running));
    let program = on_path.unwrap_or(running);
    Ok(program
        .ancestors()
        .nth(2)
        .unwrap_or(Path::new("/"))
        .to_owned())
}

fn page_path(prefix: &Path, program: &str) -> PathBuf {
    prefix.join(format!("share/man/man1/{program}.1"))
}
