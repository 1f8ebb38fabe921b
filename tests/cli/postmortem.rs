//! What follows the verdict of `git time-of-death`: narrowing, replay, the autopsy and exports.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, ScriptedServer, TestRepo, snapshot};
use crate::time_of_death::{receipts, start, wait_until};

const SEARCH: [&str; 6] = ["time-of-death", "good", "bad", "--", "sh", "test.sh"];

/// The demo's regression.
fn session_expiry(sandbox: &Sandbox) -> TestRepo {
    sandbox
        .run(sandbox.root(), &["seance", "demo", "demo"])
        .exits(0);
    TestRepo::at(sandbox, sandbox.path("demo/session-expiry"))
}

fn of_phase<'a>(report: &'a Value, phase: &str) -> Vec<&'a Value> {
    receipts(report)
        .iter()
        .filter(|receipt| receipt["phase"] == phase)
        .collect()
}

fn runs(repo: &TestRepo) -> usize {
    fs::read(repo.sandbox.home().join("runs")).map_or(0, |runs| runs.len())
}

/// A search whose check counts its runs, and hangs in the one that `~/hang-at` names.
fn counted_search(repo: &TestRepo) {
    let check =
        "echo >> ~/runs; [ $(wc -l < ~/runs) -ne $(cat ~/hang-at) ] || sleep 600; sh test.sh";
    repo.sandbox.write("home/hang-at", "0");
    repo.run(&[
        "time-of-death",
        "good",
        "bad",
        "--ready",
        "--",
        "sh",
        "-c",
        check,
    ])
    .exits(0);
}

/// Starts a command, and returns once its check hangs after this many further runs.
fn hanging(repo: &TestRepo, args: &[&str], finished: usize) -> std::process::Child {
    let hang_at = runs(repo) + finished + 1;
    repo.sandbox.write("home/hang-at", hang_at.to_string());
    let running = start(repo, args);
    wait_until(|| runs(repo) == hang_at);
    running
}

fn kill(mut running: std::process::Child) {
    running.kill().and_then(|()| running.wait()).unwrap();
}

#[test]
fn the_demo_is_narrowed_undone_and_fixed_and_no_byte_of_it_changes() {
    let repo = session_expiry(&Sandbox::new());
    let before = snapshot(&repo.path);
    repo.run(&SEARCH)
        .exits(0)
        .prints("Cause of death: 1 of its 6 hunks is enough\n  session.sh:22")
        .prints("+     limit=$((SESSION_MINUTES * 60 * 1000))")
        .prints("\"The mobile app sends its clock in milliseconds")
        .prints("not always the root cause");
    repo.run(&["time-of-death", "replay", "--rev", "fix"])
        .exits(0)
        .prints("Fixed (restricted)")
        .prints("CHANGES.md  (the culprit did not change it)");
    let report = repo.run(&["time-of-death", "show", "--json"]).json();
    assert_eq!(report["hunks"][0]["path"], "session.sh");
    let undo = report["cause"]["undo"]["patch"].as_str().unwrap();
    let replay = repo
        .run(&["time-of-death", "replay", "--json", "--patch", undo])
        .exits(0)
        .json();
    assert_eq!(
        (&replay["verdict"], of_phase(&replay, "replay").len()),
        (&json!("fixed"), 3)
    );
    repo.run(&["time-of-death", "autopsy", "--no-model"])
        .exits(0)
        .prints("failing  FAIL: a session");
    assert_eq!(snapshot(&repo.path), before);
}

#[test]
fn no_narrow_stops_at_the_commit_and_a_cheat_is_still_refused_until_allowed() {
    let repo = session_expiry(&Sandbox::new());
    let search = [&SEARCH[..3], &["--no-narrow", "--json"], &SEARCH[3..]].concat();
    let report = repo.run(&search).exits(0).json();
    assert_eq!(
        (&report["hunks"], of_phase(&report, "narrow").len()),
        (&json!([]), 0)
    );

    repo.write("test.sh", "true\n").write("docs/notes.md", "");
    repo.run(&["time-of-death", "replay"])
        .exits(1)
        .prints("Refused")
        .prints("test.sh")
        .complains("--allow");
    let allowing = ["time-of-death", "replay", "--json", "--allow", "../test.sh"];
    let allowed = repo
        .sandbox
        .run(&repo.path.join("docs"), &allowing)
        .exits(0)
        .json();
    assert_eq!(allowed["allowed"], json!(["test.sh"]));
    repo.run(&allowing)
        .exits(2)
        .complains("outside the repository");
    repo.run(&["time-of-death", "replay", "--patch", "absent"])
        .exits(2)
        .complains("cannot read 'absent'");
}

#[test]
fn a_linked_worktree_replays_its_own_changes() {
    let repo = session_expiry(&Sandbox::new());
    repo.run(&SEARCH).exits(0);
    repo.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    let linked = TestRepo::at(&repo.sandbox, repo.sandbox.path("demo/linked"));
    linked.git(&["checkout", "fix", "--", "session.sh"]);
    linked.run(&["time-of-death", "replay"]).exits(0);
}

#[test]
fn without_a_culprit_there_is_nothing_to_replay_or_examine() {
    let repo = session_expiry(&Sandbox::new());
    counted_search(&repo);
    for action in ["replay", "autopsy"] {
        repo.run(&["time-of-death", action])
            .exits(2)
            .complains("no confirmed culprit")
            .complains("resume");
    }
    for format in ["md", "issue"] {
        repo.run(&["time-of-death", "show", "--format", format])
            .exits(0)
            .prints("tells the two ends apart");
    }
}

#[test]
fn narrowing_and_a_replay_that_are_killed_in_every_check_repeat_no_finished_one() {
    let repo = session_expiry(&Sandbox::new());
    let straight = [&SEARCH[..3], &["--json"], &SEARCH[3..]].concat();
    let total = receipts(&repo.run(&straight).json()).len();
    counted_search(&repo);
    let show = || repo.run(&["time-of-death", "show", "--json"]).json();
    let mut kills = 0;
    while receipts(&show()).len() + 1 < total {
        kill(hanging(&repo, &["time-of-death", "resume"], 1));
        kills += 1;
        assert_eq!(show()["resumable"], true);
    }
    repo.run(&["time-of-death", "resume"])
        .exits(0)
        .prints("1 of its 6 hunks is enough\n");
    assert_eq!(runs(&repo), total + kills);

    fs::write(repo.sandbox.path("fix.patch"), repo.git(&["show", "fix"])).unwrap();
    let replay = ["time-of-death", "replay", "--patch", "../../fix.patch"];
    kill(hanging(&repo, &replay, 1));
    kill(hanging(&repo, &replay, 1));
    fs::remove_file(repo.sandbox.path("fix.patch")).unwrap();
    repo.run(&["time-of-death", "resume"])
        .exits(0)
        .prints("Fixed (restricted)");
    assert_eq!(runs(&repo), total + kills + 3 + 2);
    assert_eq!(show()["resumable"], false);
}

#[cfg(unix)]
#[test]
fn ctrl_c_while_narrowing_gives_the_smallest_set_so_far() {
    let repo = session_expiry(&Sandbox::new());
    let search = [&SEARCH[..3], &["--json"], &SEARCH[3..]].concat();
    let before_confirming = receipts(&repo.run(&search).json()).len() - 4;
    counted_search(&repo);
    let running = hanging(
        &repo,
        &["time-of-death", "resume", "--json"],
        before_confirming - runs(&repo),
    );
    let interrupt = format!("kill -INT {}", running.id());
    repo.sandbox
        .command("sh", &repo.path)
        .args(["-c", &interrupt])
        .status()
        .unwrap();
    let report = crate::run::Ran::from(running.wait_with_output().unwrap())
        .exits(130)
        .complains("resume")
        .json();
    assert_eq!(
        report["cause"]["summary"],
        "1 of its 6 hunks is enough so far (interrupted)"
    );
}

#[test]
fn a_search_asks_a_model_only_when_told_to_and_never_runs_its_suggestions() {
    let server = ScriptedServer::saying(json!({
        "summary": "The parent fixed it [H9].",
        "hypotheses": [{"claim": "The limit is multiplied by 1000.", "evidence": "H1", "quote": "limit = forever"}],
        "next_checks": ["touch ~/ran"],
    }));
    let repo = session_expiry(&server.as_ollama(&Sandbox::new()));
    repo.run(&SEARCH).exits(0);
    assert!(server.chats().is_empty());
    let ran = repo
        .run(&[&SEARCH[..3], &["--model", "scripted"], &SEARCH[3..]].concat())
        .exits(0)
        .prints("[H9?]")
        .prints("This contradicts the receipts")
        .prints("✗ \"limit = forever\"   not in the record");
    let order = [
        "Time of death",
        "Cause of death",
        "Observed",
        "Hypothesis, by scripted",
    ];
    assert!(
        order
            .map(|heading| ran.stdout.find(heading).unwrap())
            .is_sorted()
    );
    repo.run(&["time-of-death", "resume"]).exits(0);
    assert!(server.chats().len() == 1 && !repo.sandbox.home().join("ran").exists());
    repo.run(&["time-of-death", "show", "--format", "md"])
        .prints("## Hypothesis, by scripted");
}

#[test]
fn exports_hide_secrets_and_the_home_folder_and_keep_output_as_text() {
    let repo = Sandbox::new().repo("home/project");
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    repo.write("out", "ok\n").commit("Start");
    repo.write(
        "out",
        format!("FAIL: <img src=x> | a\n```\n<script>\n{token}\n"),
    )
    .commit("Use <b>`bold`</b> | [a](b)");
    let check = "cat out; echo $HOME/log; grep -q ok out";
    repo.run(&["time-of-death", "HEAD^", "HEAD", "--", "sh", "-c", check])
        .exits(0);
    let home = repo.sandbox.home().display().to_string();
    for format in ["md", "issue", "json", "html"] {
        let export = repo
            .run(&["time-of-death", "show", "--format", format])
            .exits(0)
            .prints("~/log")
            .prints("[REDACTED]")
            .complains("read it before you share it");
        assert!(
            !export.stdout.contains(&token) && !export.stdout.contains(&home),
            "{format}"
        );
        if format == "json" {
            assert_eq!(export.json()["repository"], "~/project");
        } else if format != "html" {
            let prose: String = export.stdout.split("\n````").step_by(2).collect();
            assert!(
                prose.contains(r"Use &lt;b&gt;\`bold\`&lt;/b&gt; \| \[a\](b)"),
                "{prose}"
            );
            assert!(!prose.contains('<'), "{prose}");
        }
    }
    repo.run(&["time-of-death", "show", "--format", "issue"])
        .prints("## Steps to reproduce")
        .prints(&format!(
            "git checkout {}  # fails\nsh -c '{check}'",
            repo.git(&["rev-parse", "HEAD"])
        ));
}

#[test]
fn what_version_1_saved_after_a_verdict_is_shown_without_its_repository() {
    let sandbox = Sandbox::new();
    let folder = "home/.local/state/git-seance/cases/0000beef";
    sandbox.write(
        format!("{folder}/case.jsonl"),
        include_str!("../samples/postmortem-1/case.jsonl"),
    );
    sandbox.write(
        format!("{folder}/history.txt"),
        include_str!("../samples/postmortem-1/history.txt"),
    );
    sandbox
        .run(sandbox.root(), &["time-of-death", "show", "0000beef"])
        .exits(0)
        .prints("session.sh:22")
        .prints("The mobile app")
        .prints("Fixed (restricted)")
        .prints("Hypothesis, by");
}
