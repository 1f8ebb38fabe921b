//! `git pamyo --diff` and `--index`.

use crate::support::{Sandbox, TestRepo};

fn shop() -> TestRepo {
    let repo = Sandbox::new().repo("shop");
    repo.write("pay.py", "TIMEOUT = 30\n\n\nRETRIES = 3\n")
        .commit("Add payments");
    repo.write("pay.py", "TIMEOUT = 30\n\n\nRETRIES = 7\n")
        .commit(
            "Retry more\n\nThe gateway drops six calls in a row, so three retries lost orders.",
        );
    repo
}

#[test]
fn only_check_turns_a_finding_into_a_failure() {
    let repo = shop();
    repo.write("pay.py", "TIMEOUT = 30\n");
    repo.run(&["pamyo", "--diff"])
        .exits(0)
        .prints("pay.py:4")
        .prints("lost orders");
    let review = repo
        .run(&["pamyo", "--diff", "--check", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        review["findings"][0]["quotes"][0]["commit"],
        repo.git(&["rev-parse", "HEAD"])
    );

    repo.write("pay.py", "RETRIES = 7\n");
    assert_eq!(
        repo.run(&["pamyo", "--diff", "--check"]).exits(0).stdout,
        ""
    );
}

#[cfg(unix)]
#[test]
fn the_pre_commit_recipe_sees_what_commit_all_is_about_to_commit() {
    use std::os::unix::fs::PermissionsExt;
    let repo = shop();
    repo.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nexec git pamyo --diff --staged --check\n",
    );
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(repo.path.join(".git/hooks/pre-commit"), executable).unwrap();
    repo.write("pay.py", "TIMEOUT = 30\n\n\nRETRIES = 1\n");
    repo.run(&["commit", "--all", "-m", "Retry less"])
        .exits(1)
        .complains("lost orders");
    repo.write("pay.py", "TIMEOUT = 60\n\n\nRETRIES = 7\n");
    repo.run(&["commit", "--all", "-m", "Wait longer"]).exits(0);
}

#[test]
fn a_bad_range_or_a_stray_flag_is_an_error() {
    let repo = shop();
    repo.run(&["pamyo", "--diff", "main..nowhere"])
        .exits(2)
        .complains("unknown revision 'nowhere'");
    repo.run(&["pamyo", "pay.py:1", "--check"])
        .exits(2)
        .complains("--diff");
}

#[test]
fn the_index_changes_no_answer() {
    let repo = shop();
    let ask = || repo.run(&["pamyo", "pay.py:4", "--json"]).exits(0).stdout;
    let before = ask();
    repo.run(&["pamyo", "--index"])
        .exits(0)
        .prints("Built the index of 2 commits");
    assert_eq!(ask(), before);
    repo.commit("One more");
    repo.run(&["pamyo", "--index"])
        .exits(0)
        .prints("Refreshed the index of 3 commits");
}
