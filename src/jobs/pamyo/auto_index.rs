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
    let Some(program) = &context.pamyo_program else {
        return Ok(());
    };
    if !is_due(context, repo, is_missed)? {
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

fn is_due(context: &Context, repo: &Repo, is_missed: bool) -> Result<bool> {
    Ok(repo.index_age().map_or(is_missed, |age| age > STALE_AFTER)
        && context.use_cache
        && context.settings.config_bool("pamyo.autoIndex")? != Some(false)
        && repo.gains_by_index(LONG_HISTORY)?)
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn it_is_due_in_a_long_history_when_missed_or_stale_unless_it_is_turned_off() {
        let source = Sandbox::new().repo("repo");
        let due = |is_missed| {
            let (context, mut repo) = (source.sandbox.context(&source.path).0, source.open());
            repo.use_index();
            is_due(&context, &repo, is_missed).unwrap()
        };
        source.write("a", "a").commit("Start");
        assert!(!due(true));

        let commit = "commit refs/heads/long\ncommitter S <s@example.invalid> 1 +0000\ndata 0\n";
        let stream = source.sandbox.write("stream", commit.repeat(LONG_HISTORY));
        let mut import = source.sandbox.command("git", &source.path);
        import
            .args(["fast-import", "--quiet"])
            .stdin(File::open(stream).unwrap());
        assert!(import.status().unwrap().success());
        source.git(&["switch", "--quiet", "long"]);
        assert_eq!((due(true), due(false)), (true, false));

        let built = source.open().build_index(&Default::default()).unwrap();
        assert!(!due(true));
        if cfg!(unix) {
            let earlier = SystemTime::now() - 2 * STALE_AFTER;
            File::open(built.path)
                .unwrap()
                .set_modified(earlier)
                .unwrap();
            assert!(due(false));
        }
        source.git(&["config", "pamyo.autoIndex", "false"]);
        assert!(!due(true));
    }
}
