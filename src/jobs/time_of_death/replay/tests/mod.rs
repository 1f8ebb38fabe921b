//! Replays in real repositories.

mod cheats;
mod proposals;

use super::*;
use crate::jobs::time_of_death::trial::fixture::{command, commit_as, narrow, searched};
use crate::jobs::time_of_death::{Check, Outcome};
use crate::testing::{Sandbox, TestRepo};

const BROKEN: &str = "# café\n\nlimit() {\n    echo 3000\n}\n\n# end\n";
const FIXED: &str = "# café\n\nlimit() {\n    echo 30\n}\n\n# end\n";
const CHECK: &str =
    ". ./src/app.sh\n. ./util.sh\n. ./compare.sh\n. ./pytest.ini\n. ./tests/limit.sh\n";
const TEST: &str =
    "[ \"$SKIP\" ] || same \"$(tidy \"$(limit)\")\" 30 || { echo 'FAIL: wrong limit'; exit 1; }\n";
const PACKAGE: &str = r#"{"version": "1.0.0", "scripts": {"test": "sh verify.sh"}}"#;

/// The culprit also touches every part of the check but `util.sh`, so that being in its change
/// set is never enough to be admitted.
fn project() -> TestRepo {
    let repo = Sandbox::new().repo("project");
    let parts = [
        ("verify.sh", CHECK),
        ("tests/limit.sh", TEST),
        ("compare.sh", "same() { [ \"$1\" = \"$2\" ]; }\n"),
        ("pytest.ini", "SKIP=\n"),
        ("package.json", PACKAGE),
    ];
    for (path, text) in parts {
        repo.write(path, text);
    }
    repo.write("src/app.sh", FIXED)
        .write("util.sh", "tidy() { echo $1; }\n")
        .write("CHANGES.md", "- one\n");
    commit_as(&repo, "good", "Start");
    for (path, text) in parts {
        repo.write(path, format!("{text}\n"));
    }
    repo.write("src/app.sh", BROKEN)
        .commit("Count in milliseconds");
    repo.write("CHANGES.md", "- two\n- one\n");
    commit_as(&repo, "bad", "Release");
    repo
}

fn case_of(repo: &TestRepo, check: Check) -> OpenCase {
    let mut case = searched(repo, check);
    narrow(repo, &mut case, None);
    case
}

fn request(proposal: Proposal, allow: &[&str]) -> ReplayRequest {
    let allow = allow.iter().map(PathBuf::from).collect();
    ReplayRequest {
        proposal,
        allow,
        ..ReplayRequest::default()
    }
}

fn attempt(repo: &TestRepo, case: &mut OpenCase, proposal: Proposal) -> Result<Replay> {
    replay_on(&repo.context(), &repo.open(), case, &request(proposal, &[]))
}

/// Replays these edits as uncommitted changes, and takes them back.
fn edited(repo: &TestRepo, case: &mut OpenCase, edits: &[(&str, &str)], allow: &[&str]) -> Replay {
    for (path, text) in edits {
        repo.write(path, text);
    }
    let request = request(Proposal::Uncommitted, allow);
    let replay = replay_on(&repo.context(), &repo.open(), case, &request).unwrap();
    repo.git(&["reset", "-q", "--hard"]);
    repo.git(&["clean", "-fdq"]);
    replay
}

fn outcomes(replay: &Replay) -> Vec<Outcome> {
    replay
        .receipts
        .iter()
        .map(|receipt| receipt.outcome)
        .collect()
}
