//! `git time-of-death`: its command line, its output, and its life after being killed.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::{Sandbox, TestRepo, snapshot};

pub const CHECK: &str =
    r#"grep -q 42 total || { echo "FAIL: the total is $(cat total)"; exit 1; }"#;

/// Nine commits tagged `good` and `bad`, and the id of the one that broke the total.
pub fn shop() -> (TestRepo, String) {
    let repo = Sandbox::new().repo("shop");
    let commit = |number: usize| {
        repo.write("total", if number < 5 { "42" } else { "41" });
        let subject = if number == 5 {
            "Round the total down"
        } else {
            "Count on"
        };
        repo.write("number", number.to_string()).commit(subject)
    };
    let mut ids: Vec<String> = (0..=8).map(commit).collect();
    repo.git(&["tag", "good", &ids[0]]);
    repo.git(&["tag", "bad"]);
    (repo, ids.swap_remove(5))
}

pub fn search<'a>(flags: &[&'a str], line: &'a str) -> Vec<&'a str> {
    [
        &["time-of-death", "good", "bad", "--no-narrow"],
        flags,
        &["--", "sh", "-c", line],
    ]
    .concat()
}

pub fn receipts(report: &Value) -> &[Value] {
    report["receipts"].as_array().unwrap()
}

pub fn clones(repo: &TestRepo) -> usize {
    fs::read_dir(repo.sandbox.home().join("tmp"))
        .unwrap()
        .count()
}

#[test]
fn the_verdict_names_the_commit_with_its_receipts_and_changes_nothing() {
    let (repo, culprit) = shop();
    repo.write("total", "uncommitted");
    let before = snapshot(&repo.path);
    repo.run(&search(&[], CHECK))
        .exits(0)
        .prints("Time of death: 2020-01-06 12:00 +0000")
        .prints(&format!("{} Round the total down", &culprit[..7]))
        .prints("fails 3 of 3 · its parent")
        .prints("● · · · ● ✝ ✗ · ✗")
        .prints("FAIL: the total is 41");
    assert!(before == snapshot(&repo.path));
    assert_eq!(clones(&repo), 0);
}

#[test]
fn json_has_the_promised_fields_whatever_the_verdict() {
    let (repo, culprit) = shop();
    let report = repo.run(&search(&["--json"], CHECK)).exits(0).json();
    assert_eq!(
        (&report["schema"], &report["verdict"]),
        (&1.into(), &"confirmed".into())
    );
    assert_eq!(report["culprit"], culprit);
    assert_eq!(
        report["parents"][0],
        repo.git(&["rev-parse", &format!("{culprit}^")])
    );
    let bad = &receipts(&report)[1];
    assert_eq!(bad["commit"], repo.git(&["rev-parse", "bad"]));
    assert_eq!([&bad["phase"], &bad["outcome"]], ["ends", "bad"]);
    assert!(bad["exit_code"] == 1 && bad["duration_ms"].is_u64());
    assert_eq!(
        repo.run(&["time-of-death", "show", "--json"])
            .exits(0)
            .json(),
        report
    );

    let report = repo.run(&search(&["--json"], "true")).exits(1).json();
    assert!(report["verdict"] == "not_ready" && report["culprit"].is_null());
}

#[test]
fn ready_and_max_checks_stop_early_and_resume_goes_on() {
    let (repo, culprit) = shop();
    repo.run(&search(&["--ready"], CHECK))
        .exits(0)
        .prints("Ready.");
    let resumed = repo.run(&["time-of-death", "resume", "--max-checks", "1", "--json"]);
    let report = resumed.exits(1).complains("resume").json();
    assert_eq!(report["verdict"], "inconclusive");
    assert_eq!(
        (
            receipts(&report).len(),
            report["suspects"].as_array().unwrap().len()
        ),
        (3, 4)
    );

    let case = report["case"].as_str().unwrap();
    let elsewhere = repo.sandbox.run(
        repo.sandbox.root(),
        &["time-of-death", "resume", case, "--json"],
    );
    let finished = elsewhere.exits(0).json();
    assert_eq!(finished["culprit"], culprit);
    assert_eq!(receipts(&finished)[..3], *receipts(&report));
}

#[test]
fn cases_are_listed_shown_and_forgotten_by_repository() {
    let (repo, _) = shop();
    repo.run(&["time-of-death", "list"])
        .exits(0)
        .prints("No saved cases");
    repo.run(&["time-of-death", "show"])
        .exits(2)
        .complains("no saved case");
    let first = repo.run(&search(&["--json"], CHECK)).json();
    let first = first["case"].as_str().unwrap();
    repo.run(&search(&[], "false"))
        .exits(1)
        .prints("Not ready.");

    let list = repo.run(&["time-of-death", "list", "--json"]).json();
    assert_eq!(
        [&list["cases"][0]["verdict"], &list["cases"][1]["case"]],
        ["not_ready", first]
    );
    let other = repo.sandbox.repo("other");
    other
        .run(&["time-of-death", "list"])
        .prints("No saved cases");
    other.run(&["time-of-death", "list", "--all"]).prints(first);
    other
        .run(&["time-of-death", "show", &first[..6]])
        .exits(0)
        .prints("confirm ");

    repo.run(&["time-of-death", "forget", first]).exits(0);
    repo.run(&["time-of-death", "show", first])
        .exits(2)
        .complains("no such case");
}

#[test]
fn a_branch_may_be_called_list() {
    let (repo, culprit) = shop();
    repo.git(&["branch", "list", "good"]);
    let script = repo.sandbox.write("check.sh", CHECK);
    for check in [
        &["--", "sh", "-c", CHECK][..],
        &["--check", script.to_str().unwrap()],
    ] {
        let args = [
            &["time-of-death", "list", "bad", "--json", "--no-narrow"],
            check,
        ]
        .concat();
        assert_eq!(repo.run(&args).exits(0).json()["culprit"], culprit);
    }
}

#[test]
fn bad_arguments_get_a_cause_and_a_next_step_and_save_no_case() {
    let (repo, _) = shop();
    for (args, cause) in [
        (&["good", "bad"][..], "no check to run"),
        (&["", "bad", "--", "true"], "unknown revision ''"),
        (&["--manual"], "needs GOOD"),
        (
            &["good", "--manual", "--measure", "time"],
            "cannot be used together",
        ),
        (&["--measure", "cpu", "--", "true"], "it has no group"),
        (&["good", "nope", "--", "true"], "unknown revision 'nope'"),
        (&["bad", "HEAD", "--", "true"], "the same commit"),
        (
            &["good", "bad", "--check", "nope.sh"],
            "cannot read 'nope.sh'",
        ),
        (
            &["good", "bad", "--carry", "nope", "--", "true"],
            "no 'nope' to carry",
        ),
        (
            &["good", "bad", "--keep", "../x", "--", "true"],
            "not inside the repository",
        ),
        (
            &["good", "bad", "--expect", "(", "--", "true"],
            "bad pattern '('",
        ),
        (
            &["good", "bad", "--timeout", "soon", "--", "true"],
            "such as 90s",
        ),
        (
            &["good", "bad", "--jobs", "0", "--", "true"],
            "from 1 to 64",
        ),
    ] {
        let args = [&["time-of-death"], args].concat();
        repo.run(&args)
            .exits(2)
            .complains(cause)
            .complains("hint: ");
    }
    repo.run(&["time-of-death", "list", "--all"])
        .prints("No saved cases");
    let outside = repo.sandbox.run(repo.sandbox.root(), &search(&[], "true"));
    outside.exits(2).complains("not in a git repository");
}

/// The program itself, not git, so that a signal reaches it.
pub fn start(repo: &TestRepo, args: &[&str]) -> Child {
    let mut command = repo
        .sandbox
        .command(env!("CARGO_BIN_EXE_git-time-of-death"), &repo.path);
    command
        .args(&args[1..])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let met = (0..12_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(met, "waited in vain");
}

pub fn is_running(repo: &TestRepo, pid: &str) -> bool {
    let mut ps = repo.sandbox.command("ps", &repo.path);
    let state = ps
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap()
        .stdout;
    !state.is_empty() && !state.contains(&b'Z')
}

pub fn lines_of(path: &Path) -> usize {
    fs::read_to_string(path).map_or(0, |text| text.lines().count())
}

#[test]
fn a_signal_during_any_check_ends_its_children_and_loses_no_finished_one() {
    let (repo, culprit) = shop();
    let needed = receipts(&repo.run(&search(&["--json"], CHECK)).json()).len();
    let (runs, child_file) = (
        repo.sandbox.home().join("runs"),
        repo.sandbox.home().join("child"),
    );
    for victim in 1..=needed {
        let hang = format!(
            "echo >>~/runs; if [ $(wc -l <~/runs) = {victim} ]; then sleep 600 & echo $! >~/child; wait; fi; {CHECK}"
        );
        let mut running = start(&repo, &search(&[], &hang));
        wait_until(|| lines_of(&child_file) == 1);
        if victim % 3 == 0 {
            repo.run(&["time-of-death", "list"]).prints("running");
            let mut kill = repo.sandbox.command("sh", &repo.path);
            let sent = kill
                .args(["-c", &format!("kill -INT {}", running.id())])
                .status();
            assert!(sent.unwrap().success());
            let output = running.wait_with_output().unwrap();
            assert!(String::from_utf8_lossy(&output.stderr).contains("git time-of-death resume"));
            assert_eq!((output.status.code(), clones(&repo)), (Some(130), 0));
        } else {
            running.kill().and_then(|()| running.wait()).unwrap();
        }
        let child = fs::read_to_string(&child_file).unwrap();
        wait_until(|| !is_running(&repo, &child));

        let report = repo
            .run(&["time-of-death", "resume", "--json"])
            .exits(0)
            .json();
        assert_eq!(report["culprit"], culprit);
        assert_eq!(
            (receipts(&report).len(), lines_of(&runs), clones(&repo)),
            (needed, needed + 1, 0)
        );
        fs::remove_file(&runs)
            .and_then(|()| fs::remove_file(&child_file))
            .unwrap();
    }
}

#[test]
fn a_search_that_is_killed_over_and_over_at_random_still_gets_there() {
    let (repo, culprit) = shop();
    repo.run(&search(&["--repeat", "8", "--max-checks", "1"], CHECK))
        .exits(1);
    let mut dice = fastrand::Rng::with_seed(9);
    let mut saved = Vec::new();
    for _ in 0..25 {
        let mut running = start(&repo, &["time-of-death", "resume", "--jobs", "2"]);
        std::thread::sleep(Duration::from_millis(dice.u64(..200)));
        running.kill().and_then(|()| running.wait()).unwrap();
        let report = repo.run(&["time-of-death", "show", "--json"]).json();
        assert!(receipts(&report).starts_with(&saved));
        saved = receipts(&report).to_vec();
    }
    assert_eq!(
        repo.run(&["time-of-death", "resume", "--json"])
            .exits(0)
            .json()["culprit"],
        culprit
    );
    assert_eq!(clones(&repo), 0);
}

#[test]
fn a_log_that_cannot_grow_stops_the_search_and_is_resumed_later() {
    let (repo, culprit) = shop();
    // As on a full disk, a write past the limit is cut short and then refused.
    let limited = "trap '' XFSZ; ulimit -f 16; exec \"$@\"";
    let noisy = format!("seq 500; {CHECK}");
    let mut command = repo.sandbox.command("sh", &repo.path);
    command.args(["-c", limited, "sh", env!("CARGO_BIN_EXE_git-time-of-death")]);
    let output = command.args(&search(&[], &noisy)[1..]).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        complaint.contains("cannot write") && complaint.contains("resume"),
        "{complaint}"
    );
    assert_eq!(output.status.code(), Some(2));

    let stopped = repo
        .run(&["time-of-death", "show", "--json"])
        .exits(1)
        .json();
    let finished = repo
        .run(&["time-of-death", "resume", "--json"])
        .exits(0)
        .json();
    assert!(!receipts(&stopped).is_empty() && receipts(&finished).starts_with(receipts(&stopped)));
    assert_eq!(finished["culprit"], culprit);
}

#[test]
fn two_searches_at_once_do_not_collide() {
    let (repo, culprit) = shop();
    let line =
        |me, other| format!("touch ~/{me}; until [ -f ~/{other} ]; do sleep 0.1; done; {CHECK}");
    let both =
        [line("a", "b"), line("b", "a")].map(|line| start(&repo, &search(&["--json"], &line)));
    let [one, other] = both.map(|running| {
        serde_json::from_slice::<Value>(&running.wait_with_output().unwrap().stdout).unwrap()
    });
    assert!(one["culprit"] == culprit && other["culprit"] == culprit);
    assert_ne!(one["case"], other["case"]);
}

#[test]
fn cases_of_version_2_are_read_without_their_repositories() {
    let sandbox = Sandbox::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    for (sample, status, words) in [
        ("case-2-measured", 0, "Shifts, largest first"),
        ("case-2-no-good", 0, "as GOOD"),
        ("case-2-manual", 1, "by eye"),
    ] {
        for file in fs::read_dir(samples.join(sample)).unwrap().flatten() {
            let folder = Path::new("state/git-seance/cases").join(sample);
            sandbox.write(
                folder.join(file.file_name()),
                fs::read(file.path()).unwrap(),
            );
        }
        let sandbox = sandbox.with_var("XDG_STATE_HOME", sandbox.path("state"));
        let shown = sandbox.run(sandbox.root(), &["time-of-death", "show", sample]);
        assert!(!shown.exits(status).prints(words).stdout.contains("damaged"));
    }
}
