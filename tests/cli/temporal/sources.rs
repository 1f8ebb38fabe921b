//! Workers whose repository lacks the commits.

use super::cluster::{Process, Temporal, worker};
use crate::support::{TestRepo, snapshot};
use crate::time_of_death::{CHECK, search, shop};

/// A clone from before the range, whose `origin` has all of it.
fn stale_clone(repo: &TestRepo) -> TestRepo {
    let options = [
        "--no-local",
        "--single-branch",
        "--no-tags",
        "--branch",
        "good",
    ];
    let stale = repo.clone_as("stale", &options);
    let bad = repo.git(&["rev-parse", "bad"]);
    assert!(!stale.try_git(&["cat-file", "-e", &bad]).status.success());
    stale
}

#[test]
#[ignore = "needs temporal"]
fn a_worker_fetches_what_it_lacks_and_leaves_its_repository_as_it_was() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let run = || {
        let args = search(&["--json", "--temporal", &server.address], CHECK);
        Process::ours(&repo, &args).finish().exits(0).json()
    };
    let stale = stale_clone(&repo);
    let before = snapshot(&stale.path);
    let with_path = server.worker(&stale, "with-path");
    assert_eq!(run()["culprit"], culprit);
    with_path.end_with("INT").exits(0);
    assert!(before == snapshot(&stale.path));

    let url = format!("file://{}", repo.path.display());
    let _with_url = worker(&stale, &server.address, "with-url", &url);
    repo.write("later", "than the worker's clone")
        .commit("Go on");
    repo.git(&["tag", "--force", "bad"]);
    assert_eq!(run()["culprit"], culprit);
}

#[test]
#[ignore = "needs temporal"]
fn a_worker_that_cannot_get_a_commit_says_so_and_the_search_waits_for_it() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let stale = stale_clone(&repo);
    stale.git(&["remote", "remove", "origin"]);
    let worker = server.worker(&stale, "stale");
    let args = search(&["--json", "--temporal", &server.address], CHECK);
    let client = Process::ours(&repo, &args);
    let bad = repo.git(&["rev-parse", "--short=7", "bad"]);
    client.wait_to_hear(&format!(
        "worker 'stale' cannot run a check: commit {bad} is missing"
    ));
    worker.wait_to_hear("no remote to fetch it from");

    stale.git(&["remote", "add", "origin", repo.path.to_str().unwrap()]);
    let report = client.finish().exits(0).complains("push it").json();
    assert_eq!(report["culprit"], culprit);
}
