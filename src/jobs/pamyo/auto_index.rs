//! Builds the speed index unasked, in a process of its own that outlives the question.

use std::process::Stdio;
use std::time::Duration;

use crate::base::context::Context;
use crate::base::error::{Result, describe_io};
use crate::base::platform;
use crate::outside::git::Repo;

/// In a shorter history an index saves too little to notice.
const LONG_HISTORY: usize = 2000;
const STALE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Starts a build if the index is stale, or if it is absent and `is_missed`.
pub fn start_if_due(context: &Context, repo: &Repo, is_missed: bool) -> Result<()> {
    let is_due = repo.index_age().map_or(is_missed, |age| age > STALE_AFTER);
    let Some(program) = context.pamyo_program.as_ref().filter(|_| is_due) else {
        return Ok(());
    };
    let is_allowed = context.settings.config_bool("pamyo.autoIndex")? != Some(false);
    if !(is_allowed && context.use_cache && repo.gains_by_index(LONG_HISTORY)?) {
        return Ok(());
    }
    let mut command = std::process::Command::new(program);
    command.args(["--index", "--unattended"]);
    command.env_clear().envs(context.env.vars());
    // A hook's own variables would not outlast the hook.
    for name in crate::outside::git::REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
        .current_dir(repo.root())
        .env("GIT_DIR", repo.git_dir());
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    if let Err(cause) = platform::start_detached(command) {
        let problem = format!(
            "cannot start '{}': {}",
            program.display(),
            describe_io(&cause)
        );
        context.notices.warning(&problem);
        context
            .notices
            .hint("'git pamyo --index' builds the speed index by hand");
    }
    Ok(())
}
