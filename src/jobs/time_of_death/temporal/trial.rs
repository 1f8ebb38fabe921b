//! One run of an altered commit, for narrowing: a workflow with a single check.
//!
//! Its result is compared with the confirmation's, so it goes to the worker that made those.

use super::attendance::{Attendance, IDENTITY, News};
use super::journal::Closing;
use super::parcel::{Bytes, Parcel, Trial};
use super::server::{block_on, unless_cancelled};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::platform;
use crate::jobs::time_of_death::case::Case;
use crate::jobs::time_of_death::receipt::{Execution, Job};
use crate::jobs::time_of_death::search::{Options, Phase};
use crate::jobs::time_of_death::venue::Server;
use crate::jobs::time_of_death::workspace::TimeLimit;
use crate::outside::git::{DisposableClone, Oid};

/// The job's commit is `base`, or a child of it that only `clone` has.
pub fn run_trial(
    context: &Context,
    server: &Server,
    case: &Case,
    (clone, base): (&DisposableClone, Oid),
    job: &Job,
    limit: &TimeLimit,
) -> Result<Execution> {
    let mut latest = case.receipts.iter().rev();
    let witnessed = latest.find(|run| matches!(run.phase, Phase::Confirm | Phase::Narrow));
    let trial = Trial {
        job: *job,
        base,
        pack: Bytes(clone.pack_between(base, job.commit)?),
        worker: witnessed.and_then(|run| run.execution.worker.clone()),
        time_limit_ms: limit.get().as_millis().try_into().unwrap_or(u64::MAX),
    };
    let parcel = Parcel::for_trial(case, trial)?;
    // A client that resumes comes to the same trial, and finds it running or done.
    let (id, number) = (&case.header.id, case.receipts.len() + 1);
    let workflow = format!("time-of-death-{id}-check-{number}-{}", job.commit.short());
    platform::watch_for_dismissal();
    block_on(async {
        let client = server.connect(context, IDENTITY).await?;
        let mut attendance = Attendance::new(context, server, &client, &workflow);
        let attended = async {
            if attendance.rejoin().await?
                && let Ok(execution) = result(&mut attendance).await?
            {
                return Ok(execution);
            }
            attendance.start(&parcel, Options::default()).await?;
            result(&mut attendance).await?.map_err(Closing::into_error)
        };
        let execution = unless_cancelled(&context.cancel, attended).await.flatten();
        if execution.is_err()
            && context.cancel.is_cancelled()
            && let Some(finished) = attendance.leave().await.pop()
        {
            return Ok(finished.execution);
        }
        execution
    })
}

async fn result(attendance: &mut Attendance<'_>) -> Result<Result<Execution, Closing>> {
    loop {
        match attendance.next().await? {
            News::Waiting(_) => {}
            News::Finished(finished, _) => return Ok(Ok(finished.execution)),
            News::Closed(closing) => return Ok(Err(closing)),
        }
    }
}
