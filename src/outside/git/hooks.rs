//! Switching off the hooks that git's config declares, which `core.hooksPath` does not reach.
//!
//! They came in 2.54, where each can only be switched off by its name. Later versions have a
//! switch for each event.

use std::process::Command;
use std::sync::Mutex;

use bstr::ByteSlice;

use crate::base::sync::lock;

/// Every event that work on a repository on this machine can raise.
pub const EVENTS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit \
    pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge \
    pre-push post-rewrite pre-auto-gc post-index-change reference-transaction";

/// These write no ref and no index, since optional locks are off.
pub fn is_only_reading(subcommand: &str) -> bool {
    let readers = "--version blame cat-file check-attr check-ignore config diff diff-tree \
        for-each-ref grep log ls-files ls-tree merge-base rev-list rev-parse status symbolic-ref";
    readers.split_whitespace().any(|it| it == subcommand)
}

/// The key that switches off the hook that a key of the config belongs to.
pub fn switch_for(key: &str) -> Option<String> {
    let name = key.strip_prefix("hook.")?.strip_suffix(".event")?;
    Some(format!("hook.{name}.enabled"))
}

/// Adds the switches to a run of git that has its folder and variables, but no subcommand yet.
pub fn switch_off(git: &mut Command) -> std::io::Result<()> {
    let mut keys = Vec::from_iter(
        EVENTS
            .split_whitespace()
            .map(|it| format!("hook.{it}.enabled")),
    );
    if lacks_event_switches(git)? {
        let listing = asked(git, &["config", "-z", "--list", "--name-only"])?;
        keys.extend(
            listing
                .split_str("\0")
                .filter_map(|key| switch_for(&key.to_str_lossy())),
        );
    }
    // Unlike -c, --config-env copes with an "=" in the hook's name.
    git.env("SEANCE_FALSE", "false");
    git.args(
        keys.iter()
            .map(|key| format!("--config-env={key}=SEANCE_FALSE")),
    );
    Ok(())
}

fn lacks_event_switches(git: &Command) -> std::io::Result<bool> {
    static KNOWN: Mutex<Option<(std::ffi::OsString, bool)>> = Mutex::new(None);
    let mut known = lock(&KNOWN);
    if let Some((_, lacks)) = known.as_ref().filter(|(it, _)| it == git.get_program()) {
        return Ok(*lacks);
    }
    let lacks = asked(git, &["--version"])?.contains_str("version 2.54.");
    *known = Some((git.get_program().to_owned(), lacks));
    Ok(lacks)
}

/// A config that cannot be listed stops the run itself too, so only the output matters.
fn asked(git: &Command, args: &[&str]) -> std::io::Result<Vec<u8>> {
    let mut question = Command::new(git.get_program());
    let variables = git
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    question.env_clear().envs(variables).args(args);
    question.current_dir(git.get_current_dir().unwrap_or(".".as_ref()));
    Ok(question.output()?.stdout)
}
