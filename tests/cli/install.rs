//! `git seance setup` and `doctor`, on a copy of the programs in a prefix of their own.

use std::fs;

use serde_json::{Value, json};

use crate::run::{Ran, binaries};
use crate::support::{Sandbox, ScriptedServer};

const PROGRAMS: [&str; 3] = ["git-pamyo", "git-time-of-death", "git-seance"];

/// The programs are linked into `prefix/bin`, as a package manager would.
fn installed(sandbox: &Sandbox, programs: &[&str]) -> Sandbox {
    let bin = sandbox.path("prefix/bin");
    fs::create_dir_all(&bin).unwrap();
    for program in programs {
        std::os::unix::fs::symlink(binaries().join(program), bin.join(program)).unwrap();
    }
    let inherited = std::env::var_os("PATH").unwrap();
    let others =
        std::env::split_paths(&inherited).filter(|folder| !folder.join("git-seance").exists());
    sandbox.with_var(
        "PATH",
        std::env::join_paths([bin].into_iter().chain(others)).unwrap(),
    )
}

fn seance(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let mut git = sandbox.command("git", sandbox.root());
    git.arg("seance").args(args).output().unwrap().into()
}

fn check(sandbox: &Sandbox, name: &str) -> Value {
    let checkup = seance(sandbox, &["doctor", "--json"]).json();
    let mut checks = checkup["checks"].as_array().unwrap().iter();
    checks.find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn setup_writes_pages_beside_the_programs_and_says_so() {
    let sandbox = installed(&Sandbox::new(), &PROGRAMS);
    assert_eq!(
        check(&sandbox, "pages")["remedies"],
        json!(["run 'git seance setup'"])
    );

    let said = seance(&sandbox, &["setup"]).exits(0).stdout;
    for file in [
        "prefix/share/man/man1/git-pamyo.1",
        "prefix/share/zsh/site-functions/_git-seance",
        "home/.local/share/bash-completion/completions/git-time-of-death",
        "home/.local/share/fish/vendor_completions.d/git-pamyo.fish",
        "home/.local/share/fish/vendor_conf.d/git-seance.fish",
    ] {
        assert!(
            sandbox.path(file).is_file() && said.contains(file),
            "{file}"
        );
    }

    sandbox.write("prefix/share/man/man1/git-pamyo.1", "an older page");
    assert_eq!(
        check(&sandbox, "pages")["detail"],
        "the page for 'git-pamyo' is from another version"
    );
}

#[test]
fn setup_names_the_way_out_of_an_unwritable_prefix() {
    let sandbox = installed(&Sandbox::new(), &PROGRAMS);
    sandbox.write("prefix/share", "a file in the way");
    seance(&sandbox, &["setup"])
        .exits(2)
        .complains("--prefix ~/.local");
}

#[test]
fn doctor_finds_a_missing_command_and_an_unwritable_cache() {
    let sandbox = installed(&Sandbox::new(), &["git-seance"]);
    sandbox.write("home/.cache", "a file in the way");
    seance(&sandbox, &["doctor"])
        .exits(1)
        .prints("'git-pamyo' is not on PATH")
        .prints("point XDG_CACHE_HOME at a writable folder");
}

#[test]
fn a_model_that_is_down_is_a_fault_only_if_one_was_asked_for() {
    let sandbox = installed(&Sandbox::new(), &PROGRAMS);
    assert_eq!(check(&sandbox, "server")["status"], "note");
    assert_eq!(
        check(&sandbox.with_var("SEANCE_MODEL", "gemma3:4b"), "server")["status"],
        "fault"
    );
}

#[test]
fn doctor_says_when_evidence_would_leave_the_machine() {
    let models =
        json!([{ "name": "scripted:latest", "remote_host": "https://models.example.invalid" }]);
    let server = ScriptedServer::saying("").with_models(models);
    let sandbox = installed(&server.as_ollama(&Sandbox::new()), &PROGRAMS);
    let privacy = check(&sandbox, "privacy");
    assert!(
        privacy["detail"]
            .as_str()
            .unwrap()
            .contains("models.example.invalid"),
        "{privacy}"
    );
    assert!(server.chats().is_empty());
}
