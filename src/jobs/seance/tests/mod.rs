//! The graveyard and the record, on real repositories.

mod archives;
mod false_safety;
mod messes;
mod records;
mod risk;
mod risk_tools;
mod scan;

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use super::record::{self, Neighbours};
use super::report::{Graveyard, RepoRecord, Tombstone};
use super::{GraveyardRequest, RecordRequest, graveyard};
use crate::testing::{Sandbox, TestRepo};

/// Three commits on `main`, from that day on.
fn project(sandbox: &Sandbox, name: &str, day: &str) -> TestRepo {
    let repo = sandbox.repo(name);
    repo.on(&format!("{day}T12:00:00Z"));
    let body: String = (0..30)
        .map(|line| format!("line_{line} = {line}\n"))
        .collect();
    repo.write(".gitignore", ".env\n*.db\nnode_modules\nbuild\n")
        .write("src/app.py", body);
    repo.commit(&format!("Begin {name}"));
    repo.write("src/store.py", "rows = []\n")
        .commit("Add the store");
    repo.write("src/web.py", "routes = []\n")
        .commit("Add the routes");
    repo
}

/// A clone of a project, with nothing of its own.
fn pushed(sandbox: &Sandbox) -> TestRepo {
    project(sandbox, "origin", "2020-01-01").clone_as("clone", &[])
}

/// Makes every commit from now on somebody else's.
fn as_a_stranger(repo: &TestRepo) {
    repo.git(&["config", "author.name", "Stranger (synthetic)"]);
    repo.git(&["config", "author.email", "stranger@example.invalid"]);
    repo.git(&["config", "committer.name", "Stranger (synthetic)"]);
    repo.git(&["config", "committer.email", "stranger@example.invalid"]);
}

fn write_at(repo: &TestRepo, path: &str, content: &str, time: &str) {
    repo.write(path, content);
    let file = File::options()
        .write(true)
        .open(repo.path.join(path))
        .unwrap();
    let seconds = time
        .parse::<jiff::Timestamp>()
        .unwrap()
        .as_second()
        .unsigned_abs();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds))
        .unwrap();
}

fn scan(sandbox: &Sandbox) -> Graveyard {
    graveyard(
        &sandbox.context(sandbox.root()).0,
        &GraveyardRequest::new([sandbox.root()]),
        &mut |_| {},
    )
    .unwrap()
}

/// Its tombstone, on which both readers must agree.
fn stone(repo: &TestRepo) -> Tombstone {
    let [quick, slow] = [repo.sandbox.clone(), repo.sandbox.with_program_reader()].map(|world| {
        let mut stones = scan(&world).repos.into_iter();
        stones.find(|stone| stone.path == repo.path).unwrap()
    });
    assert_eq!(serde_json::json!(quick), serde_json::json!(slow));
    quick
}

fn record_of(repo: &TestRepo) -> RepoRecord {
    record::record(&repo.context(), &RecordRequest::default()).unwrap()
}
