//! The workflow: ask for a plan, start its checks, wait for one, and ask again.
//!
//! Plans are made in a local activity, whose result the server records. The search weighs its
//! evidence in floating point, which another processor or release may round differently, and a
//! workflow that decided for itself could then not be replayed.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::join_all;
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, CancellableFuture,
    LocalActivityOptions, SyncWorkflowContext, WorkflowContext, WorkflowContextView,
    WorkflowResult, WorkflowTermination,
};

use super::activities::Activities;
use super::messages::{CheckPlace, CheckResult, Order, PlacedJob, Situation, Start, own_queue};
use super::packed_case::PART_BYTES;
use crate::jobs::time_of_death::search::{Options, Phase};

/// A worker that is silent for this long has died, and its check goes to another.
const SILENCE: Duration = Duration::from_secs(15);
/// The worker enforces a check's own limit, which does not count fetching and waiting.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);
/// Checks that are sent together start a little apart.
const JITTER: Duration = Duration::from_millis(250);
const LONGEST_PLAN: Duration = Duration::from_secs(600);
/// Over half a minute. Then the workflow fails, which is how the user hears why.
const TRIES_TO_PLAN: u32 = 6;
/// The server ends a workflow at 51,200 events or 50 MB. Short of that this one stops, and the
/// client starts another.
const MOST_EVENTS: u32 = 30_000;
const MOST_BYTES: usize = 36 << 20;

type Ran = Result<CheckResult, ActivityExecutionError>;

struct Running<'a> {
    order: Order,
    result: Pin<Box<dyn CancellableFuture<Output = Ran> + 'a>>,
}

#[workflow]
#[derive(Default)]
pub struct SearchWorkflow {
    parts_signalled: usize,
    late_results: Vec<CheckResult>,
    new_options: Option<Options>,
    time_limit_ms: Option<u64>,
}

#[workflow_methods]
impl SearchWorkflow {
    #[run(name = "time-of-death-v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, start: Start) -> WorkflowResult<()> {
        ctx.wait_condition(|state| state.parts_signalled + 1 >= start.parts)
            .await?;
        search(ctx, &start).await
    }

    /// Workers read the packed case from the history, so it is only counted here.
    #[signal(name = "part")]
    pub fn part(&mut self, _ctx: &mut SyncWorkflowContext<Self>, _part: String) {
        self.parts_signalled += 1;
    }

    /// From a check that the server had given up on, as it does when it was down itself.
    #[signal(name = "late-result")]
    pub fn late_result(&mut self, _ctx: &mut SyncWorkflowContext<Self>, finished: CheckResult) {
        self.late_results.push(finished);
    }

    /// From a client that resumes with other limits.
    #[signal(name = "options")]
    pub fn options(&mut self, _ctx: &mut SyncWorkflowContext<Self>, options: Options) {
        self.new_options = Some(options);
    }

    #[query(name = "time-limit")]
    pub fn time_limit(&self, _ctx: &WorkflowContextView) -> Option<u64> {
        self.time_limit_ms
    }
}

async fn search(ctx: &WorkflowContext<SearchWorkflow>, start: &Start) -> WorkflowResult<()> {
    let mut situation = Situation {
        options: start.options,
        ..Situation::default()
    };
    let mut running: Vec<Running> = Vec::new();
    let mut orders = 0;
    let mut bytes = start.parts * PART_BYTES;
    loop {
        situation.in_flight = running.iter().map(|r| r.order.placed.clone()).collect();
        let options = LocalActivityOptions::builder()
            .start_to_close_timeout(LONGEST_PLAN)
            .retry_policy(
                RetryPolicy::builder()
                    .maximum_attempts(TRIES_TO_PLAN)
                    .build(),
            );
        let plan = ctx.execute_local_activity(Activities::plan, situation.clone(), options.build());
        let plan = plan.await?;
        bytes += json_size(&situation.unjudged) + json_size(&plan.judged);
        ctx.state_mut(|state| state.time_limit_ms = Some(plan.time_limit_ms));
        situation.unjudged.clear();
        situation.receipts.extend(plan.judged);

        let most_events = start.most_events.unwrap_or(MOST_EVENTS);
        // However low the limit, each workflow gets something done.
        let is_full = orders > 0 && (bytes > MOST_BYTES || ctx.history_length() > most_events);
        for placed in plan.placed_jobs.into_iter().filter(|_| !is_full) {
            orders += 1;
            let options = check_options(ctx.task_queue(), &placed);
            let order = Order {
                number: orders,
                placed,
                time_limit_ms: plan.time_limit_ms,
            };
            let result = Box::pin(ctx.execute_activity(Activities::check, order.clone(), options));
            running.push(Running { order, result });
        }
        if running.is_empty() {
            return Ok(());
        }

        let ended = gather(ctx, &mut running).await;
        if ctx.cancellation_token().is_cancelled() {
            // So that when the workflow has ended, its checks have too.
            join_all(running.into_iter().map(|running| running.result)).await;
            return Err(WorkflowTermination::cancelled());
        }
        for (order, ran) in ended {
            match (ran, order.placed.place) {
                (Ok(finished), _) => situation.unjudged.push(finished),
                (Err(_), CheckPlace::Only(worker)) => situation.gone.push(worker),
                (Err(cause), _) => return Err(cause.into()),
            }
        }
        take_signals(ctx, &mut situation, &mut running);
    }
}

/// Until a check ends, a signal comes or the workflow is cancelled.
async fn gather(
    ctx: &WorkflowContext<SearchWorkflow>,
    running: &mut Vec<Running<'_>>,
) -> Vec<(Order, Ran)> {
    let has_signal =
        |state: &SearchWorkflow| !state.late_results.is_empty() || state.new_options.is_some();
    let mut ended = some_end(running, pin!(ctx.wait_condition(has_signal))).await;
    let first = ended.iter().find_map(|(_, ran)| ran.as_ref().ok());
    let took = first.map(|finished| finished.execution.duration());
    // As in a local search: checks that began together end together, and choose better together.
    let is_worth_waiting = |running: &[Running]| {
        let is_confirming = |running: &Running| running.order.placed.job.phase == Phase::Confirm;
        !running.is_empty() && !running.iter().any(is_confirming)
    };
    if let Some(took) = took.filter(|_| is_worth_waiting(running)) {
        let mut patience = pin!(ctx.timer(took / 4 + JITTER));
        while !running.is_empty() {
            let more = some_end(running, patience.as_mut()).await;
            if more.is_empty() {
                return ended;
            }
            ended.extend(more);
        }
        patience.cancel();
    }
    ended
}

/// The checks that end next, or none if `other` comes first. The order of polling is fixed.
async fn some_end(
    running: &mut Vec<Running<'_>>,
    mut other: Pin<&mut impl Future>,
) -> Vec<(Order, Ran)> {
    poll_fn(|task| {
        let mut ended = Vec::new();
        running.retain_mut(|running| match running.result.as_mut().poll(task) {
            Poll::Pending => true,
            Poll::Ready(ran) => {
                ended.push((running.order.clone(), ran));
                false
            }
        });
        if ended.is_empty() && other.as_mut().poll(task).is_pending() {
            return Poll::Pending;
        }
        Poll::Ready(ended)
    })
    .await
}

fn take_signals(
    ctx: &WorkflowContext<SearchWorkflow>,
    situation: &mut Situation,
    running: &mut Vec<Running<'_>>,
) {
    let (late, options) = ctx.state_mut(|state| {
        let late = std::mem::take(&mut state.late_results);
        (late, state.new_options.take())
    });
    situation.options = options.unwrap_or(situation.options);
    for finished in late {
        let is_second_try = |running: &mut Running| running.order.number == finished.number;
        for second_try in running.extract_if(.., is_second_try) {
            second_try.result.cancel();
        }
        situation.unjudged.push(finished);
    }
    for finished in &situation.unjudged {
        let worker = finished.execution.worker.as_ref();
        situation.gone.retain(|gone| Some(gone) != worker);
    }
}

/// Only a worker's failure is retried. A check that fails is an activity that succeeded.
fn check_options(queue: &str, placed: &PlacedJob) -> ActivityOptions {
    let options = ActivityOptions::with_start_to_close_timeout(NO_LIMIT)
        .heartbeat_timeout(SILENCE)
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .do_not_eagerly_execute(true)
        .summary(placed.job.commit.short());
    match &placed.place {
        CheckPlace::Only(worker) => options
            .task_queue(own_queue(queue, worker))
            .schedule_to_start_timeout(SILENCE)
            .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
            .build(),
        CheckPlace::Anywhere | CheckPlace::RatherNot(_) => options
            .retry_policy(RetryPolicy::builder().maximum_interval(SILENCE).build())
            .build(),
    }
}

fn json_size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
