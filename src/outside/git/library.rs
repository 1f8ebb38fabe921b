//! Opening git2 so that it sees the config that git sees, within bounded memory.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Once;

use git2::{ConfigLevel, ObjectType, Repository, RepositoryOpenFlags, opts};

use crate::base::env::Env;
use crate::base::settings::parse_git_bool;

const MEGABYTE: usize = 1 << 20;

/// `SEANCE_GIT_READER=program` turns git2 off, should it ever misread a repository.
pub(super) fn is_allowed(env: &Env) -> bool {
    env.var("SEANCE_GIT_READER") != Some("program")
}

/// Sets git2's process-wide options. Call it before any other use of git2.
pub(super) fn prepare(env: &Env) {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        // git does not rehash what it reads either.
        opts::strict_hash_verification(false);
        let no_system = env.var("GIT_CONFIG_NOSYSTEM").and_then(parse_git_bool) == Some(true);
        // SAFETY: these options must not change while git2 is in use, and every use waits for
        // this `Once`. A refused option costs memory or speed, never an answer.
        unsafe {
            opts::set_mwindow_size(16 * MEGABYTE).ok();
            opts::set_mwindow_mapped_limit(128 * MEGABYTE).ok();
            opts::set_cache_max_size(32 * MEGABYTE as isize).ok();
            // A walk reads each of these once, and keeping them costs a tenth of its time.
            for kind in [ObjectType::Commit, ObjectType::Tree] {
                opts::set_cache_object_limit(kind, 0).ok();
            }
            if no_system {
                opts::set_search_path(ConfigLevel::System, "").ok();
            }
            // Unit tests share one process, whose home folder is not theirs.
            if cfg!(test) {
                opts::set_search_path(ConfigLevel::Global, "").ok();
                opts::set_search_path(ConfigLevel::XDG, "").ok();
            }
        }
    });
}

/// The repository at exactly this path, or `None` to leave it, and any error, to the git program.
pub(super) fn open(env: &Env, path: &Path) -> Option<Repository> {
    let no_ceilings: [&OsStr; 0] = [];
    let repository =
        Repository::open_ext(path, RepositoryOpenFlags::NO_SEARCH, no_ceilings).ok()?;
    let levels = [
        ("GIT_CONFIG_GLOBAL", ConfigLevel::Global),
        ("GIT_CONFIG_SYSTEM", ConfigLevel::System),
    ];
    for (variable, level) in levels {
        if let Some(file) = env.var_os(variable) {
            let mut config = repository.config().ok()?;
            config.add_file(Path::new(file), level, true).ok()?;
        }
    }
    Some(repository)
}
