//! The verdict on repositories made by the real tools, which `scripts/test --full` installs.

use super::risk::{doubts, move_the_remote_away, risks};
use super::*;

fn with_a_bare_remote() -> TestRepo {
    let origin = project(&Sandbox::new(), "origin", "2020-01-01");
    origin
        .clone_as("up.git", &["--bare"])
        .clone_as("clone", &[])
}

#[test]
#[ignore = "needs git-lfs"]
fn real_lfs_objects_are_at_risk_until_they_are_pushed() {
    let repo = with_a_bare_remote();
    repo.git(&["lfs", "install"]);
    repo.git(&["lfs", "track", "*.bin"]);
    repo.write("art.bin", "the only copy").commit("Add art");
    repo.git(&["push", "-q", "--no-verify"]);
    assert!(risks(&repo)[0].starts_with("1 unpushed Git LFS object"));
    repo.git(&["lfs", "push", "--all", "origin"]);
    write_at(&repo, "art.bin", "the only copy", "2021-01-01T00:00:00Z");
    assert_eq!(risks(&repo), [""; 0]);

    let fresh = TestRepo::at(&repo.sandbox, repo.sandbox.path("up.git")).clone_as("fresh", &[]);
    move_the_remote_away(&fresh);
    assert_eq!(risks(&fresh), [""; 0]);
    move_the_remote_away(&repo);
    assert!(doubts(&repo).contains("git lfs push --all origin"));
    repo.write("art.bin", "the next copy");
    assert_eq!(stone(&repo).only_here[0].text, "1 modified file");
}

#[test]
#[ignore = "needs git-annex"]
fn real_annexed_content_is_at_risk_until_it_is_copied() {
    let repo = with_a_bare_remote();
    repo.git(&["annex", "init", "-q"]);
    repo.write("film.bin", "the only copy")
        .git(&["annex", "add", "film.bin"]);
    repo.commit("Add the film");
    for _ in 0..2 {
        repo.git(&["annex", "sync", "-q", "--no-content"]);
    }
    assert!(risks(&repo)[0].starts_with("1 uncopied git-annex object"));
    repo.git(&["annex", "copy", "-q", "--to", "origin", "film.bin"]);
    repo.git(&["annex", "sync", "-q", "--no-content"]);
    assert_eq!(risks(&repo), [""; 0]);
}

#[test]
#[ignore = "needs git-crypt"]
fn a_real_git_crypt_key_is_at_risk() {
    let repo = with_a_bare_remote();
    repo.git(&["crypt", "init"]);
    assert_eq!(
        risks(&repo),
        ["1 encryption key: .git/git-crypt/keys/default"]
    );
}

#[test]
#[ignore = "needs jj"]
fn a_real_jj_change_that_no_branch_names_is_at_risk() {
    let repo = with_a_bare_remote();
    let jj = |args: &[&str]| {
        let sandbox = repo.sandbox.with_var("JJ_USER", "A. Author (synthetic)");
        let sandbox = sandbox.with_var("JJ_EMAIL", "a@example.invalid");
        let ran = sandbox.command("jj", &repo.path).args(args).output();
        assert!(ran.as_ref().unwrap().status.success(), "{ran:?}");
    };
    jj(&["git", "init", "--colocate"]);
    assert_eq!(risks(&repo), [""; 0]);
    repo.write("idea.txt", "the only copy");
    jj(&["commit", "-m", "An idea"]);
    jj(&["new", "main"]);
    assert!(risks(&repo)[0].contains("refs/jj/keep/"));
}
