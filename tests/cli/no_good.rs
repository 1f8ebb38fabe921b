//! `git time-of-death` with no GOOD, or with a date for one.

use crate::run::Ran;
use crate::support::{Sandbox, TestRepo};
use crate::time_of_death::{CHECK, receipts, shop};

fn search(repo: &TestRepo, flags: &[&str], command: &[&str]) -> Ran {
    repo.run(&[&["time-of-death", "--no-narrow"], flags, &["--"], command].concat())
}

/// Commits 0 to 24. The check comes with one, and the total is wrong from another.
fn with_check_from(added: usize, broken: usize) -> (TestRepo, Vec<String>) {
    let repo = Sandbox::new().repo("shop");
    let commit = |number: usize| {
        if number == added {
            repo.write("check.sh", CHECK);
        }
        repo.write("total", if number < broken { "42" } else { "41" });
        repo.write("number", number.to_string()).commit("Count on")
    };
    let ids = Vec::from_iter((0..25).map(commit));
    (repo, ids)
}

#[test]
fn good_is_found_at_a_tag_and_every_run_on_the_way_is_kept_across_a_stop() {
    let (repo, culprit) = shop();
    repo.git(&["tag", "-a", "-m", "Release", "v1", "HEAD~5"]);
    search(&repo, &["--max-checks", "2"], &["sh", "-c", CHECK]).exits(1);
    let ran = repo.run(&["time-of-death", "resume", "--json"]).exits(0);
    let report = ran
        .complains("taking 'v1' as GOOD, 5 commits before 'HEAD'")
        .json();
    assert_eq!(report["culprit"], culprit);
    let ends = receipts(&report)
        .iter()
        .filter(|run| run["phase"] == "ends");
    let ends = Vec::from_iter(ends.map(|run| run["commit"].as_str().unwrap()));
    assert_eq!(
        ends,
        ["HEAD", "HEAD~", "HEAD~5"].map(|name| repo.git(&["rev-parse", name]))
    );
}

#[test]
fn a_check_that_did_not_exist_back_then_is_followed_to_where_it_began() {
    let (repo, ids) = with_check_from(12, 14);
    let report = search(&repo, &["--json"], &["sh", "check.sh"])
        .exits(0)
        .json();
    assert_eq!(report["culprit"], ids[14]);

    let (repo, ids) = with_check_from(12, 5);
    let ran = search(&repo, &[], &["sh", "check.sh"]).exits(1);
    ran.prints("Found no GOOD")
        .prints("12 commits back")
        .complains("--carry check.sh");
    let carried = search(
        &repo,
        &["--json", "--carry", "check.sh"],
        &["sh", "check.sh"],
    );
    assert_eq!(carried.exits(0).json()["culprit"], ids[5]);
}

#[test]
fn it_says_how_far_it_looked_and_when_there_is_nothing_to_look_for() {
    let (repo, _) = shop();
    search(&repo, &[], &["false"])
        .exits(1)
        .prints("8 commits back, where history ends");
    search(&repo, &[], &["true"])
        .exits(1)
        .prints("passes at 'HEAD'");
    search(&repo, &[], &["nmp"])
        .exits(1)
        .complains("command was not found");

    repo.write("total", "42").commit("Mend the total");
    repo.write("total", "40");
    let ran = search(&repo, &[], &["sh", "-c", CHECK]).exits(1);
    ran.prints("in your uncommitted changes")
        .prints("the total is 40");
}

#[test]
fn a_number_is_followed_back_until_it_differs() {
    let (repo, culprit) = shop();
    let line = "echo $((5000 - 100 * $(cat total) + $(cat number)))";
    let ran = search(
        &repo,
        &["--json", "--measure", r"(\d+)"],
        &["sh", "-c", line],
    );
    assert_eq!(ran.exits(0).json()["culprit"], culprit);
}

#[test]
fn a_date_names_good_even_in_a_clone_whose_reflog_is_younger() {
    let (repo, culprit) = shop();
    let clone = repo.clone_as("fresh", &[]);
    for repo in [&repo, &clone] {
        let ran = search(
            repo,
            &["@{2020-01-03 18:00 +0000}", "--json"],
            &["sh", "-c", CHECK],
        );
        let report = ran.exits(0).json();
        assert_eq!(report["good"]["commit"], repo.git(&["rev-parse", "HEAD~6"]));
        assert_eq!(report["culprit"], culprit);
    }
}
