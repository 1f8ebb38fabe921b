//! Tells the user why a workflow is not getting on. Retries leave no trace in its history.

use std::collections::HashSet;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use temporalio_client::Client;
use temporalio_common::protos::temporal::api::enums::v1::PendingActivityState;
use temporalio_common::protos::temporal::api::failure::v1::failure::FailureInfo;
use temporalio_common::protos::temporal::api::workflow::v1::PendingActivityInfo;

use super::activities::{BUSY, MISSING_COMMIT};
use super::event_history::describe;
use crate::base::context::Context;
use crate::base::redact::redact;
use crate::jobs::time_of_death::remote::TemporalServer;

const LOOK_EVERY: Duration = Duration::from_secs(2);
const IDLE_FOR_TOO_LONG: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct StallWatch {
    said: HashSet<String>,
}

impl StallWatch {
    /// For as long as nothing happens in the workflow. Each thing is said once.
    pub async fn keep_watch(
        &mut self,
        context: &Context,
        server: &TemporalServer,
        client: &Client,
        workflow: &str,
    ) -> Infallible {
        let mut say = |(warning, hint): (String, Option<String>)| {
            if self.said.insert(warning.clone()) {
                context.notices.warning(&warning);
                hint.inspect(|hint| context.notices.hint(hint));
            }
        };
        let mut last_life = Instant::now();
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            // An outage is reported by whoever reads the history.
            let Ok(description) = describe(client, workflow).await else {
                last_life = Instant::now();
                continue;
            };
            let checks = &description.pending_activities;
            checks.iter().filter_map(setback).for_each(&mut say);
            let is_noticed = |check: &PendingActivityInfo| {
                check.state() != PendingActivityState::Scheduled || failure_type(check).is_some()
            };
            let planning = description.pending_workflow_task;
            if checks.iter().any(is_noticed) || planning.is_some_and(|t| t.started_time.is_some()) {
                last_life = Instant::now();
            } else if last_life.elapsed() > IDLE_FOR_TOO_LONG {
                say(no_worker(server));
            }
        }
    }
}

fn failure_type(check: &PendingActivityInfo) -> Option<&str> {
    match check.last_failure.as_ref()?.failure_info.as_ref()? {
        FailureInfo::ApplicationFailureInfo(info) => Some(&info.r#type),
        _ => None,
    }
}

fn setback(check: &PendingActivityInfo) -> Option<(String, Option<String>)> {
    let message = redact(&check.last_failure.as_ref()?.message).into_string();
    let hint = match failure_type(check) {
        Some(BUSY) => return None,
        Some(MISSING_COMMIT) => "push it to where the worker can fetch it; the search waits",
        Some(_) => "the check is offered again until a worker can run it",
        None => {
            let warning = "a worker fell silent, so its check is offered again";
            return Some((warning.to_owned(), None));
        }
    };
    Some((message, Some(hint.to_owned())))
}

fn no_worker(server: &TemporalServer) -> (String, Option<String>) {
    let (address, namespace, queue) = (&server.address, &server.namespace, &server.queue);
    let flags = [
        "--temporal",
        address,
        "--namespace",
        namespace,
        "--task-queue",
        queue,
    ];
    let flags = shell_words::join(flags);
    let hint = format!("start one with 'git time-of-death worker {flags} --repo PATH_OR_URL'");
    (
        format!("waiting for a free worker on '{queue}'"),
        Some(hint),
    )
}
