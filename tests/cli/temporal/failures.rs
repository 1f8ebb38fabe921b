//! Workers, clients and servers that die or are stopped.

use super::cluster::{Gate, Process, Temporal, workflow_in};
use super::workers_in;
use crate::time_of_death::{CHECK, is_running, receipts, search, shop, wait_until};

const RESUME: &[&str] = &["time-of-death", "resume", "--json"];
const SHOW: &[&str] = &["time-of-death", "show", "--json"];

#[test]
#[ignore = "needs temporal"]
fn no_finished_check_runs_again_when_a_worker_the_client_and_the_server_are_killed() {
    let (repo, _) = shop();
    let local = repo.run(&search(&["--json"], CHECK)).exits(0).json();
    let mut server = Temporal::start(&repo.sandbox);
    let [doomed, _survivor] = ["doomed", "survivor"].map(|name| server.worker(&repo, name));
    let gate = Gate::after(&repo, 3);
    let flags = ["--temporal", &server.address, "--jobs", "2"];
    let client = Process::ours(&repo, &search(&flags, &gate.check));
    let held = gate.wait_until_it_holds(2);
    wait_until(|| receipts(&repo.run(SHOW).json()).len() == 3);
    let before = repo.run(SHOW).json();

    doomed.end_with("KILL");
    wait_until(|| held.iter().any(|pid| !is_running(&repo, pid)));
    let workflow = workflow_in(&client.end_with("KILL").stderr);
    server.restart();
    gate.open();
    // With no client at all, the search goes on to its end.
    wait_until(|| server.is(&workflow, "COMPLETED"));
    let finished = gate.count("finished");

    let report = Process::ours(&repo, RESUME).finish().exits(0).json();
    assert_eq!(report["culprit"], local["culprit"]);
    assert_eq!(receipts(&report)[..3], *receipts(&before));
    assert_eq!(receipts(&report).len(), finished);
    // The one that died with its worker.
    assert_eq!(gate.count("started"), finished + 1);
}

#[test]
#[ignore = "needs temporal"]
fn a_check_that_the_server_gave_up_on_during_an_outage_goes_on_and_counts() {
    let (repo, culprit) = shop();
    let mut server = Temporal::start(&repo.sandbox);
    let worker = server.worker(&repo, "one");
    let gate = Gate::after(&repo, 2);
    let check = format!("echo run $$; {}", gate.check);
    let flags = ["--json", "--temporal", &server.address];
    let client = Process::ours(&repo, &search(&flags, &check));
    let held = gate.wait_until_it_holds(1);

    server.kill();
    client.wait_to_hear("waiting for it");
    // Or its first heartbeat might reach the new server in time.
    worker.send("STOP");
    server.restart();
    client.wait_to_hear("a worker fell silent");
    worker.send("CONT");
    gate.open();
    let ran = client.finish().exits(0);
    let report = ran.complains("the server is back").json();
    assert_eq!(report["culprit"], culprit);
    let output = receipts(&report)[2]["output"].as_str().unwrap();
    assert_eq!(output.lines().next().unwrap(), format!("run {}", held[0]));
}

#[test]
#[ignore = "needs temporal"]
fn when_the_confirming_worker_dies_another_confirms_both_commits() {
    let (repo, culprit) = shop();
    let local = repo.run(&search(&["--json"], CHECK)).json();
    let server = Temporal::start(&repo.sandbox);
    let first = server.worker(&repo, "first");
    let gate = Gate::after(&repo, receipts(&local).len() - 1);
    let flags = ["--json", "--temporal", &server.address];
    let client = Process::ours(&repo, &search(&flags, &gate.check));
    let held = gate.wait_until_it_holds(1);
    first.end_with("KILL");
    wait_until(|| !is_running(&repo, &held[0]));
    gate.open();
    let _second = server.worker(&repo, "second");

    let report = client.finish().exits(0).json();
    assert_eq!(report["culprit"], culprit);
    assert_eq!(workers_in(&report, &["confirm"]).len(), 2);
    let by = |worker: &str, commit: &serde_json::Value| {
        let mut runs = receipts(&report)
            .iter()
            .filter(|run| run["phase"] == "confirm");
        runs.any(|run| run["worker"] == worker && run["commit"] == *commit)
    };
    let saw_both = |worker| by(worker, &report["culprit"]) && by(worker, &report["parents"][0]);
    assert!(saw_both("first") || saw_both("second"));
}

#[test]
#[ignore = "needs temporal"]
fn ctrl_c_cancels_the_running_checks_and_resume_goes_on() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let _workers = ["one", "two"].map(|name| server.worker(&repo, name));
    let gate = Gate::after(&repo, 2);
    let flags = ["--temporal", &server.address, "--jobs", "2"];
    let client = Process::ours(&repo, &search(&flags, &gate.check));
    let held = gate.wait_until_it_holds(2);

    let stopped = client.end_with("INT").exits(130).complains("resume");
    wait_until(|| !held.iter().any(|pid| is_running(&repo, pid)));
    assert!(!server.is(&workflow_in(&stopped.stderr), "RUNNING"));
    gate.open();
    let report = Process::ours(&repo, RESUME).finish().exits(0).json();
    assert_eq!(report["culprit"], culprit);
    assert_eq!(receipts(&report).len(), gate.count("finished"));
}

#[test]
#[ignore = "needs temporal"]
fn a_closed_terminal_leaves_the_search_running_and_forgetting_the_case_ends_it() {
    let (repo, _) = shop();
    let server = Temporal::start(&repo.sandbox);
    let gate = Gate::after(&repo, 2);
    let client = Process::ours(
        &repo,
        &search(&["--temporal", &server.address], &gate.check),
    );
    client.wait_to_hear("start one with 'git time-of-death worker --temporal");
    let leaving = server.worker(&repo, "leaving");
    gate.wait_until_it_holds(1);

    let left = client.end_with("HUP").complains("goes on without");
    let workflow = workflow_in(&left.stderr);
    // A worker that is stopped hands its check on.
    leaving.end_with("TERM").exits(0);
    let _staying = server.worker(&repo, "staying");
    let held = gate.wait_until_it_holds(2);
    assert!(server.is(&workflow, "RUNNING"));

    let report = repo.run(SHOW).json();
    repo.run(&["time-of-death", "forget", report["case"].as_str().unwrap()])
        .exits(0);
    wait_until(|| !is_running(&repo, &held[1]));
    assert!(server.is(&workflow, "TERMINATED"));
}
