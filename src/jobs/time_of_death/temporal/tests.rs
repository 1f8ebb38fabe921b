//! What travels to a worker, and what a server may still hold from an earlier release.

use std::fs;

use temporalio_client::WorkflowHistory;
use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

use super::packed_case::{PART_BYTES, PackedCase, Task};
use super::server::block_on;
use super::workflow::SearchWorkflow;
use crate::base::platform;
use crate::jobs::time_of_death::request::begin;
use crate::jobs::time_of_death::{Check, OpenCase, SearchRequest};
use crate::testing::{Sandbox, TestRepo};

/// A case over two commits, which carries whatever `prepare` puts into `fixtures`.
pub fn new_case(prepare: impl FnOnce(&TestRepo)) -> (TestRepo, OpenCase) {
    let repo = Sandbox::new().repo("shop");
    repo.write("total", "42").commit("Open");
    repo.write("total", "41").commit("Round down");
    prepare(repo.write("fixtures/plain", "text"));
    let request = SearchRequest {
        carry: vec!["fixtures".into()],
        ..SearchRequest::new("HEAD~", "HEAD", Check::Command(vec!["true".to_owned()]))
    };
    let case = begin(&repo.context(), &repo.open(), &request).unwrap();
    (repo, case)
}

#[cfg(unix)]
#[test]
fn carried_files_arrive_with_their_bytes_modes_and_links() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..2 * PART_BYTES).map(|_| random.u8(..)).collect();
    let (repo, case) = new_case(|repo| {
        repo.write("fixtures/deep/노이즈 1", &noise)
            .write("fixtures/run", "#!/bin/sh");
        platform::make_executable(&repo.path.join("fixtures/run")).unwrap();
        platform::create_symlink("plain".as_ref(), &repo.path.join("fixtures/link")).unwrap();
    });
    let parts = PackedCase::for_search(&case).unwrap().pack().unwrap();
    assert!(parts.len() > 2 && parts.iter().all(|part| part.len() <= PART_BYTES));

    let packed_case = PackedCase::unpack(&parts).unwrap();
    assert_eq!(packed_case.header.repository, "");
    let Task::Search { history, .. } = &packed_case.task else {
        panic!("{:?}", packed_case.task);
    };
    assert_eq!(history.read().unwrap(), case.history().unwrap());
    let folder = repo.sandbox.path("arrived");
    packed_case.write_snapshots(&folder).unwrap();
    let fixtures = packed_case.header.recipe.carried[0].snapshot(&folder);
    assert!(fs::read(fixtures.join("deep/노이즈 1")).unwrap() == noise);
    assert_eq!(
        fs::read_link(fixtures.join("link")).unwrap().as_os_str(),
        "plain"
    );
    let is_executable = |name| platform::is_executable(&fixtures.join(name).metadata().unwrap());
    assert!(is_executable("run") && !is_executable("plain"));

    for damaged in [&parts[..0], &parts[1..], &parts[..parts.len() - 1]] {
        assert!(PackedCase::unpack(damaged).is_err());
    }
}

/// If this fails, a worker would break the searches that were running when it was upgraded.
#[test]
fn a_recorded_workflow_of_version_1_still_replays_and_its_packed_case_still_opens() {
    let json = include_bytes!("../../../../tests/samples/temporal-workflow-v1.json");
    let options = WorkflowReplayerOptions::new().register_workflow::<SearchWorkflow>();
    let replayed = block_on(async {
        let replayer = WorkflowReplayer::new(options.unwrap().build()).unwrap();
        let history = || WorkflowHistory::from_json(json).unwrap();
        replayer.replay_workflow(history()).await.unwrap();
        Ok(history().into_events().await.unwrap())
    });
    let first = replayed.unwrap().swap_remove(0);
    let Some(super::event_history::Entry::Started(start)) =
        super::event_history::entries_of(first).unwrap().pop()
    else {
        panic!("the history has no start");
    };
    let packed_case = PackedCase::unpack(&[start.first_part]).unwrap();
    assert!(matches!(packed_case.task, Task::Search { history, .. } if history.read().is_ok()));
}
