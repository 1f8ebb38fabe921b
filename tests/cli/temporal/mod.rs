//! Searches through a real Temporal server, with workers in processes of their own.

mod access;
mod cluster;
mod failures;
mod sources;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, snapshot};
use crate::time_of_death::{CHECK, clones, receipts, search, shop};
use cluster::{Process, Temporal, workflow_in};

fn workers_in<'a>(report: &'a Value, phases: &[&str]) -> BTreeSet<&'a str> {
    let runs = receipts(report).iter();
    let runs = runs.filter(|run| phases.iter().any(|phase| run["phase"] == *phase));
    runs.map(|run| run["worker"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs temporal"]
fn two_workers_find_the_commit_and_the_hunk_that_a_local_search_finds() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let before = snapshot(&repo.path);
    let workers = ["one", "two"].map(|name| server.worker(&repo, name));
    let check = format!("echo on $WORKER; {CHECK}");
    let run = |flags: &[&str]| {
        let mut args = search(flags, &check);
        args.retain(|arg| *arg != "--no-narrow");
        Process::ours(&repo, &args).finish().exits(0).json()
    };
    let local = run(&["--json"]);
    let remote = run(&["--json", "--temporal", &server.address, "--jobs", "2"]);

    assert_eq!(remote["culprit"], culprit);
    for field in ["verdict", "culprit", "parents"] {
        assert_eq!(remote[field], local[field], "{field}");
    }
    // A slow machine may run out of time for narrowing, but never narrows to the wrong hunk.
    let hunks = remote["hunks"].as_array().unwrap();
    assert!(hunks.iter().any(|hunk| hunk["path"] == "total"));
    assert_eq!(workers_in(&remote, &["narrow"]).len(), 1);
    assert_eq!(workers_in(&remote, &["confirm", "narrow"]).len(), 1);
    for receipt in receipts(&remote) {
        let (output, worker) = (receipt["output"].as_str(), receipt["worker"].as_str());
        assert!(
            output
                .unwrap()
                .starts_with(&format!("on {}", worker.unwrap()))
        );
    }
    for worker in workers {
        worker.end_with("INT").exits(0);
    }
    assert_eq!(clones(&repo), 0);
    assert!(before == snapshot(&repo.path));
}

#[test]
#[ignore = "needs temporal"]
fn workers_find_a_good_and_the_shift_of_a_number_and_one_of_them_takes_all_noisy_values() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let _workers = ["one", "two"].map(|name| server.worker(&repo, name));
    let run = |ends: &[&str], check: &str| {
        let flags = ["--json", "--temporal", &server.address, "--jobs", "2"];
        let measure = ["--measure", r"size (\S+)", "--", "sh", "-c", check];
        let args = [&["time-of-death"], ends, &flags, &measure].concat();
        Process::ours(&repo, &args).finish().exits(0).json()
    };
    let size = "$((500 - 10 * $(cat total)))";
    let exact = run(&[], &format!("echo size {size}"));
    assert_eq!(exact["culprit"], culprit);
    assert_eq!(
        [&exact["shifts"][0]["before"], &exact["shifts"][0]["after"]],
        [80.0, 90.0]
    );
    assert_eq!(exact["hunks"][0]["path"], "total");

    // Each run counts on, so that no two give the same value.
    let runs = repo.sandbox.path("runs");
    let runs = runs.display();
    let check = format!("echo >>'{runs}'; printf 'size %d.%03d\\n' {size} $(wc -l <'{runs}')");
    let noisy = run(&["good", "bad"], &check);
    assert_eq!(noisy["culprit"], culprit);
    assert_eq!(noisy["hunks"][0]["path"], "total");
    let phases = ["ends", "search", "confirm", "narrow"];
    assert_eq!(workers_in(&noisy, &phases).len(), 1);
}

#[test]
#[ignore = "needs temporal"]
fn one_worker_runs_the_very_checks_of_a_local_search_across_stops_and_moves() {
    let (repo, _) = shop();
    let server = Temporal::start(&repo.sandbox);
    let _worker = server.worker(&repo, "one");
    let runs = |report: &Value| -> Vec<_> {
        let run = |run: &Value| ["commit", "phase", "outcome"].map(|field| run[field].clone());
        receipts(report).iter().map(run).collect()
    };
    let local = repo.run(&search(&["--json"], CHECK)).exits(0).json();

    let resume = |flags: &[&str]| {
        Process::ours(
            &repo,
            &[&["time-of-death", "resume", "--json"], flags].concat(),
        )
        .finish()
    };
    repo.run(&search(&["--max-checks", "1"], CHECK)).exits(1);
    resume(&["--temporal", &server.address, "--max-checks", "2"]).exits(1);
    resume(&["--no-temporal", "--max-checks", "1"]).exits(1);
    resume(&["--temporal", &server.address, "--max-checks", "1"]).exits(1);
    let moved = resume(&[]).exits(0).json();
    assert_eq!(runs(&moved), runs(&local));
    let is_remote = receipts(&moved).iter().map(|run| run["worker"] == "one");
    let is_remote: Vec<bool> = is_remote.take(6).collect();
    assert_eq!(is_remote, [false, true, true, false, true, true]);
}

#[test]
#[ignore = "needs temporal"]
fn a_search_that_outgrows_its_workflow_goes_on_in_others_and_repeats_no_check() {
    let (repo, culprit) = shop();
    let server = Temporal::start(&repo.sandbox);
    let _worker = server.worker(&repo, "one");
    let local = repo.run(&search(&["--json"], CHECK)).exits(0).json();
    let cramped = cluster::with_var(&repo, "SEANCE_TEMPORAL_MOST_EVENTS", "25");
    let args = search(&["--json", "--temporal", &server.address], CHECK);
    let remote = Process::ours(&cramped, &args).finish().exits(0).json();

    assert_eq!(remote["culprit"], culprit);
    let commits = |report| Vec::from_iter(receipts(report).iter().map(|run| &run["commit"]));
    assert_eq!(commits(&remote), commits(&local));
    crate::time_of_death::wait_until(|| {
        let listed = server.ask(&["workflow", "list"]).unwrap_or_default();
        listed.as_array().is_some_and(|all| all.len() >= 3)
    });
}

#[test]
#[ignore = "needs temporal"]
fn a_graph_a_fixture_and_an_output_beyond_the_payload_limit_all_travel_in_small_payloads() {
    const COMMITS: usize = 60_000;
    const CULPRIT: usize = 41_234;
    let repo = Sandbox::new().repo("long");
    let mut stream = String::new();
    for number in 0..=COMMITS {
        stream += "commit refs/heads/main\ncommitter A (synthetic) <a@example.invalid> ";
        writeln!(stream, "{} +0000\ndata 0", 1_000_000_000 + number).unwrap();
        match number {
            0 => stream += "M 100644 inline total\ndata 2\n42\n",
            CULPRIT => stream += "M 100644 inline total\ndata 2\n41\n",
            _ => {}
        }
    }
    let stream = fs::File::open(repo.sandbox.write("stream", stream)).unwrap();
    let mut import = repo.sandbox.command("git", &repo.path);
    assert!(
        import
            .args(["fast-import", "--quiet"])
            .stdin(stream)
            .status()
            .unwrap()
            .success()
    );
    repo.git(&["tag", "good", &format!("main~{COMMITS}")]);
    repo.git(&["tag", "bad", "main"]);
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = std::iter::repeat_with(|| random.u8(..))
        .take(3 << 20)
        .collect();
    repo.write("fixtures/noise", noise);
    let hash = repo.git(&["hash-object", "fixtures/noise"]);
    let script = format!(
        "[ $(git hash-object fixtures/noise) = {hash} ] || exit 125\nseq 500000\n{CHECK}\n"
    );
    let script = repo.sandbox.write("check.sh", script);

    let server = Temporal::start(&repo.sandbox);
    let _worker = server.worker(&repo.clone_as("elsewhere", &["--bare"]), "one");
    let args = [
        ["time-of-death", "good", "bad", "--json", "--no-narrow"].as_slice(),
        &["--temporal", &server.address, "--carry", "fixtures"],
        &["--check", script.to_str().unwrap()],
    ];
    let ran = repo.run(&args.concat()).exits(0);
    let culprit = repo.git(&["rev-parse", &format!("main~{}", COMMITS - CULPRIT)]);
    assert_eq!(ran.json()["culprit"], culprit);
    assert!(receipts(&ran.json())[0]["output_bytes"].as_u64() > Some(2 << 20));

    let history = server.ask(&["workflow", "show", "-w", &workflow_in(&ran.stderr)]);
    let events = history.unwrap()["events"].take();
    let sizes = events
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event.to_string().len());
    // As JSON, in which a payload is a third larger.
    assert!(sizes.clone().sum::<usize>() > 4 << 20);
    assert!(sizes.max() < Some(400 << 10));
}
