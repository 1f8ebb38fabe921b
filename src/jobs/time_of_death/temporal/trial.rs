//! One run of an altered commit, for narrowing: a workflow with a single check.
//!
//! Its result is compared with the confirmation's, so it goes to the worker that made those.

use super::event_history::Closing;
use super::packed_case::{Bytes, PackedCase, TrialRun};
use super::server::{block_on, unless_cancelled};
use super::workflow_client::{IDENTITY, News, WorkflowClient};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::jobs::time_of_death::case::Case;
use crate::jobs::time_of_death::receipt::{Execution, PlannedRun};
use crate::jobs::time_of_death::remote::TemporalServer;
use crate::jobs::time_of_death::search::{Options, Phase};
use crate::jobs::time_of_death::workspace::TimeLimit;
use crate::outside::git::{DisposableClone, Oid};

/// The job's commit is `base`, or a child of it that only `clone` has.
pub fn run_trial(
    context: &Context,
    server: &TemporalServer,
    case: &Case,
    (clone, base): (&DisposableClone, Oid),
    job: &PlannedRun,
    limit: &TimeLimit,
) -> Result<Execution> {
    let mut latest = case.receipts.iter().rev();
    let witnessed = latest.find(|run| matches!(run.phase, Phase::Confirm | Phase::Narrow));
    let trial = TrialRun {
        job: *job,
        base,
        pack: Bytes(clone.pack_between(base, job.commit)?),
        worker: witnessed.and_then(|run| run.execution.worker.clone()),
        time_limit_ms: limit.get().as_millis().try_into().unwrap_or(u64::MAX),
    };
    let packed_case = PackedCase::for_trial(case, trial)?;
    // A client that resumes comes to the same trial, and finds it running or done.
    let (id, number) = (&case.header.id, case.receipts.len() + 1);
    let workflow = format!("time-of-death-{id}-check-{number}-{}", job.commit.short());
    platform::watch_for_hang_up();
    block_on(async {
        let client = server.connect(context, IDENTITY).await?;
        let mut following = WorkflowClient::new(context, server, &client, &workflow);
        let followed = async {
            if following.rejoin().await?
                && let Ok(execution) = result(&mut following).await?
            {
                return Ok(execution);
            }
            following.start(&packed_case, Options::default()).await?;
            result(&mut following).await?.map_err(Closing::into_error)
        };
        let execution = unless_cancelled(&context.cancel, followed).await.flatten();
        if execution.is_err()
            && context.cancel.is_cancelled()
            && let Some(finished) = following.leave().await.pop()
        {
            return Ok(finished.execution);
        }
        execution
    })
}

async fn result(following: &mut WorkflowClient<'_>) -> Result<Result<Execution, Closing>> {
    loop {
        match following.next().await? {
            News::Waiting(_) => {}
            News::Finished(finished, _) => return Ok(Ok(finished.execution)),
            News::Closed(closing) => return Ok(Err(closing)),
        }
    }
}
