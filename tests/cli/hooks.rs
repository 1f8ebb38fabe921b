//! No hook runs, wherever it is declared. Those in the config take git 2.54 or later, on which
//! `scripts/test --full` runs these too.

use crate::support::{Sandbox, TestRepo};

/// Declares hooks that leave a mark, both as files and in the config of this scope.
fn declare_hooks(repo: &TestRepo, scope: &str) -> std::path::PathBuf {
    let (mark, folder) = (repo.sandbox.path("ran"), repo.sandbox.path("hooks"));
    let script = format!("#!/bin/sh\necho \"$0\" >>'{}'\n", mark.display());
    for event in [
        "post-checkout",
        "post-commit",
        "post-index-change",
        "reference-transaction",
    ] {
        let hook = repo.sandbox.write(folder.join(event), &script);
        let mut chmod = repo.sandbox.command("chmod", &folder);
        assert!(chmod.arg("+x").arg(&hook).status().unwrap().success());
        let name = format!("hook.my={event}");
        repo.git(&["config", scope, &format!("{name}.event"), event]);
        repo.git(&[
            "config",
            scope,
            &format!("{name}.command"),
            hook.to_str().unwrap(),
        ]);
    }
    repo.git(&["config", scope, "core.hooksPath", folder.to_str().unwrap()]);
    mark
}

fn history(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("source");
    for (a, b) in [(1, 1), (2, 1), (3, 2)] {
        repo.write("a.py", format!("A = {a}\n"))
            .write("b.py", format!("B = {b}\n"))
            .commit(&format!("Raise A to {a}"));
    }
    repo
}

#[test]
fn neither_a_search_nor_its_check_runs_the_users_hooks() {
    let repo = history(&Sandbox::new());
    let mark = declare_hooks(&repo, "--global");
    let check = "git commit -q --allow-empty -m x && grep -q 'B = 1' b.py";
    repo.run(&["time-of-death", "HEAD~2", "HEAD", "--", "sh", "-c", check])
        .exits(0)
        .prints("b.py");
    repo.run(&["pamyo", "a.py:1", "--note", "Three is enough."])
        .exits(0);
    assert!(!mark.exists());

    repo.git(&["tag", "mine"]);
    assert!(mark.exists(), "the user's own git runs them");
}

#[test]
fn fetching_runs_none_of_a_repositorys_hooks() {
    let clone = history(&Sandbox::new()).clone_as("clone", &["--filter=tree:0"]);
    let mark = declare_hooks(&clone, "--local");
    clone.run(&["pamyo", "b.py:1"]).exits(1).prints("--fetch");
    clone.run(&["pamyo", "b.py:1", "--fetch"]).prints("1 → 2");
    clone.run(&["seance", "record", "--fetch"]).exits(0);
    assert!(!mark.exists());
}
