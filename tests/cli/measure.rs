//! `git time-of-death --measure`, on real repositories and real processes.

use serde_json::Value;

use crate::run::Ran;
use crate::support::{Sandbox, TestRepo};
use crate::time_of_death::receipts;

/// Commits 0 to 11, the first tagged `good`.
fn history(write: impl Fn(&TestRepo, usize)) -> (TestRepo, Vec<String>) {
    let repo = Sandbox::new().repo("shop");
    let commit = |number: usize| {
        write(repo.write("number", number.to_string()), number);
        repo.commit(&format!("Commit {number}"))
    };
    let ids = Vec::from_iter((0..12).map(commit));
    repo.git(&["tag", "good", &ids[0]]);
    (repo, ids)
}

fn measure(repo: &TestRepo, what: &str, flags: &[&str], line: &str) -> Ran {
    let start = ["time-of-death", "good", "--measure", what];
    repo.run(&[&start, flags, &["--", "sh", "-c", line]].concat())
}

fn shifts(report: &Value) -> Vec<(&str, f64, f64)> {
    let number = |shift: &Value, name: &str| shift[name].as_f64().unwrap();
    let shifts = report["shifts"].as_array().unwrap().iter();
    let shifts = shifts.map(|it| {
        (
            it["commit"].as_str().unwrap(),
            number(it, "before"),
            number(it, "after"),
        )
    });
    shifts.collect()
}

const SIZE: &str = "echo size $(cat a b c | wc -c)";

/// Commit 3 adds 200 bytes, and commit 8 adds 1,000, nearly all of them to `b`.
fn growing() -> (TestRepo, Vec<String>) {
    history(|repo, number| {
        let filled =
            |from, small: usize, large| "x".repeat(if number < from { small } else { large });
        repo.write("a", filled(3, 800, 1000));
        repo.write("b", filled(8, 100, 1050));
        repo.write("c", filled(8, 100, 150));
    })
}

#[test]
fn shifts_come_largest_first_with_their_hunk_and_a_plot_and_a_fix_is_judged_by_the_number() {
    let (repo, ids) = growing();
    let report = measure(&repo, r"size (\d+)", &["--json", "--jobs", "3"], SIZE)
        .exits(0)
        .json();
    assert_eq!(
        shifts(&report),
        [(&*ids[8], 1200.0, 2200.0), (&*ids[3], 1000.0, 1200.0)]
    );
    assert_eq!(report["culprit"], ids[8]);
    assert_eq!(report["hunks"].as_array().unwrap().len(), 1);
    assert_eq!(report["hunks"][0]["path"], "b");
    assert!(receipts(&report).iter().all(|run| run["value"].is_f64()));
    assert_eq!(
        [
            &receipts(&report)[0]["outcome"],
            &receipts(&report)[1]["outcome"]
        ],
        ["good", "bad"]
    );

    for format in [&[][..], &["--format", "md"], &["--format", "issue"]] {
        let shown = repo.run(&[&["time-of-death", "show"], format].concat());
        shown
            .exits(0)
            .prints("1,200 → 2,200")
            .prints("2,200 ┤")
            .prints("most of the shift");
    }
    repo.write("b", "x".repeat(500));
    repo.run(&["time-of-death", "replay"])
        .exits(1)
        .prints("1,650");
    repo.write("b", "x".repeat(60));
    repo.run(&["time-of-death", "replay"])
        .exits(0)
        .prints("wins back");
}

#[test]
fn a_stopped_search_resumes_and_a_plain_one_suggests_the_pattern() {
    let (repo, ids) = growing();
    let plain = repo
        .run(&["time-of-death", "good", "--", "wc", "-c", "b"])
        .exits(1);
    let hint = plain.stderr.split("from 100 to 1,050; --measure ").nth(1);
    let pattern = hint.unwrap().split('\'').nth(1).unwrap();
    let stopped = measure(&repo, pattern, &["--json", "--max-checks", "5"], "wc -c b")
        .exits(1)
        .json();
    repo.run(&["time-of-death", "--measure", "time", "resume"])
        .exits(2)
        .complains("'--measure' before 'resume' would be ignored");
    let resumed = repo
        .run(&["time-of-death", "resume", "--json"])
        .exits(0)
        .json();
    assert_eq!(shifts(&resumed), [(&*ids[8], 100.0, 1050.0)]);
    let values =
        |report| Vec::from_iter(receipts(report)[..5].iter().map(|run| run["value"].clone()));
    assert_eq!(values(&resumed), values(&stopped));
}

#[test]
fn units_may_change_and_a_run_without_one_clear_number_is_untestable() {
    let (repo, ids) = history(|repo, number| {
        repo.write(
            "log",
            match number {
                5 | 6 => "took a while",
                ..9 => "took \x1b[32m1.2 s\x1b[0m",
                _ => "took 980 ms",
            },
        );
    });
    let ran = measure(&repo, r"took ([\d.]+)", &["--json"], "cat log").exits(0);
    assert_eq!(shifts(&ran.json()), [(&*ids[9], 1.2, 0.98)]);
    ran.complains("prints no number").complains("took a while");
    measure(&repo, r"(\d+)", &[], "echo 3 of 4")
        .exits(1)
        .prints("different numbers")
        .prints("| 3 of 4");
    measure(&repo, r"(\d+)", &[], "echo 7")
        .exits(1)
        .prints("the same at both ends");
    measure(&repo, "time", &[], "exit 3")
        .exits(1)
        .prints("fails the check");
}

#[test]
fn the_plot_runs_from_good_to_bad_though_good_is_on_another_branch() {
    let (repo, ids) = growing();
    repo.git(&["checkout", "-q", "-b", "release", &ids[1]]);
    let release = repo.write("number", "1.1").commit("Release");
    repo.git(&["tag", "--force", "good", &release]);
    repo.git(&["checkout", "-q", &ids[11]]);
    let ran = measure(&repo, r"size (\d+)", &["--json", "--no-narrow"], SIZE);
    let report = ran.exits(0).json();
    let points = report["plot"]["points"].as_array().unwrap();
    let order = Vec::from_iter(points.iter().map(|it| it["commit"].as_str().unwrap()));
    assert_eq!(order[..2], [&release, &ids[1]]);
    assert_eq!(order.last().unwrap(), &ids[11]);
}

#[test]
fn a_ramp_is_gradual() {
    let (repo, _) = history(|_, _| {});
    let report = measure(&repo, r"(\d+)", &["--json"], "cat number")
        .exits(1)
        .json();
    assert!(report["reason"] == "gradual" && report["culprit"].is_null());
}

#[test]
fn a_timeout_is_slow_and_timed_runs_are_warm_and_alone() {
    let (repo, ids) = history(|repo, number| {
        repo.write("pause", if number < 11 { "0" } else { "60" });
    });
    let check = "mkdir ~/busy || touch ~/crowded; echo built: $(ls built); touch built; rmdir ~/busy; sleep $(cat pause)";
    let flags = ["--json", "--no-narrow", "--jobs", "4", "--timeout", "1s"];
    let report = measure(&repo, "time", &flags, check).exits(0).json();
    assert_eq!(report["culprit"], ids[11]);
    assert!(report["summary"].as_str().unwrap().contains("→ over "));
    let finished = receipts(&report)
        .iter()
        .filter(|run| run["ending"] == "exited");
    assert!(
        finished
            .map(|run| &run["output"])
            .all(|it| it == "built: built\n")
    );
    assert!(!repo.sandbox.home().join("crowded").exists());
}

#[test]
fn peak_memory_is_that_of_the_checks_largest_process() {
    let (repo, ids) = history(|repo, number| {
        repo.write("block", if number < 4 { "1024" } else { "61440" });
    });
    let check = "dd if=/dev/zero of=/dev/null count=1 bs=$(cat block)k; true";
    let report = measure(&repo, "memory", &["--json", "--no-narrow"], check)
        .exits(0)
        .json();
    let (commit, before, after) = shifts(&report)[0];
    assert!(
        commit == ids[4] && before < 20e6 && (60e6..80e6).contains(&after),
        "{before} {after}"
    );
}
