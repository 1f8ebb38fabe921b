//! What a worker does for a workflow: make a plan, or run a check.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use temporalio_client::Client;
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use super::event_history::{self, has_ended};
use super::messages::{CheckPlace, CheckResult, Order, Plan, Situation};
use super::packed_case::PackedCase;
use super::server::{cancelled, unless_cancelled};
use super::server_link::ServerLink;
use super::worker_case::WorkerCase;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::redact;
use crate::jobs::time_of_death::receipt::Execution;
use crate::jobs::time_of_death::search::Phase;
use crate::jobs::time_of_death::workspace::TimeLimit;
use crate::outside::git::Repo;

/// The type of a failure by which a worker passes a check on, and which is no news to the user.
pub const BUSY: &str = "busy";
pub const MISSING_COMMIT: &str = "missing-commit";
const TIDY_EVERY: Duration = Duration::from_secs(30);
/// In seconds.
const LONGEST_WAIT_FOR_A_SLOT: u32 = 10;

/// The activities of one worker process, on both of its queues.
#[derive(Clone)]
pub struct Activities(Arc<WorkerState>);

struct WorkerState {
    context: &'static Context,
    repo: &'static Repo,
    client: Client,
    name: String,
    slots: Semaphore,
    /// By workflow.
    cases: Mutex<HashMap<String, Arc<WorkerCase>>>,
}

#[activities]
impl Activities {
    #[activity(name = "time-of-death-plan-v1")]
    pub async fn plan(
        self: Arc<Self>,
        activity: ActivityContext,
        situation: Situation,
    ) -> Result<Plan, ActivityError> {
        let worker_case = self.0.worker_case(workflow_of(&activity));
        let worker_case = unless_cancelled(&self.0.context.cancel, worker_case).await??;
        Ok(blocking(move || worker_case.plan(situation)).await?)
    }

    #[activity(name = "time-of-death-check-v1")]
    pub async fn check(
        self: Arc<Self>,
        activity: ActivityContext,
        order: Order,
    ) -> Result<CheckResult, ActivityError> {
        let link = ServerLink {
            activity: &activity,
            client: self.0.client.clone(),
            workflow: workflow_of(&activity),
        };
        tokio::select! {
            never = link.beat() => match never {},
            result = self.0.check(&link, order) => result,
        }
    }
}

impl Activities {
    pub fn new(
        context: &'static Context,
        repo: &'static Repo,
        client: Client,
        name: String,
        jobs: usize,
    ) -> Self {
        Self(Arc::new(WorkerState {
            context,
            repo,
            client,
            name,
            slots: Semaphore::new(jobs),
            cases: Mutex::default(),
        }))
    }

    /// Removes the clones of the searches that are over.
    pub async fn keep_tidy(&self) -> Infallible {
        let mut ended: Vec<String> = Vec::new();
        loop {
            sleep(TIDY_EVERY).await;
            // They were spared once, as a case's next workflow may want them.
            let mut cases = self.0.cases.lock().await;
            let leaving: Vec<_> = ended.drain(..).map(|id| cases.remove(&id)).collect();
            let staying: Vec<String> = cases.keys().cloned().collect();
            drop(cases);
            tokio::task::spawn_blocking(|| drop(leaving)).await.ok();
            for workflow in staying {
                if has_ended(&self.0.client, &workflow).await {
                    ended.push(workflow);
                }
            }
        }
    }

    pub async fn remove_every_clone(&self) {
        self.0.cases.lock().await.clear();
    }
}

impl WorkerState {
    async fn check(
        &self,
        link: &ServerLink<'_>,
        order: Order,
    ) -> Result<CheckResult, ActivityError> {
        let job = order.placed.job;
        let limit = TimeLimit::new(Duration::from_millis(order.time_limit_ms));
        let attempt = link.activity.info().attempt;
        let stopping = &self.context.cancel;
        let slot = tokio::select! {
            biased;
            interrupted = cancelled(stopping) => return Err(self.trouble(&interrupted)),
            () = link.unwanted() => return Err(ActivityError::cancelled()),
            slot = self.slot(&order.placed.place, attempt) => slot.ok_or_else(pass_on)?,
        };
        let call_off_when_unwanted = async {
            link.unwanted().await;
            limit.call_off();
            std::future::pending().await
        };
        let ran = tokio::select! {
            never = call_off_when_unwanted => never,
            never = link.follow(&limit), if job.phase == Phase::Ends => match never {},
            ran = self.run(link.workflow, &order, &limit) => ran,
        };
        drop(slot);
        let (notices, commit) = (&self.context.notices, job.commit.short());
        match ran {
            Ok(mut execution) => {
                let (ending, seconds) = (ending(&execution), execution.duration().as_secs_f64());
                notices.note(&format!("{commit}: {ending} after {seconds:.1} s"));
                execution.worker = Some(self.name.clone());
                let finished = CheckResult {
                    number: order.number,
                    job,
                    execution,
                };
                link.deliver(finished, stopping).await
            }
            Err(error) if error.kind == ErrorKind::Interrupted && !stopping.is_cancelled() => {
                notices.note(&format!("{commit}: cancelled"));
                Err(ActivityError::cancelled())
            }
            Err(error) => Err(self.trouble(&error)),
        }
    }

    /// The two queues share the slots. `None` if the check had better go to another worker.
    async fn slot(&self, place: &CheckPlace, attempt: u32) -> Option<SemaphorePermit<'_>> {
        match place {
            CheckPlace::Only(_) => self.slots.acquire().await.ok(),
            CheckPlace::RatherNot(worker) if *worker == self.name && attempt == 1 => None,
            CheckPlace::Anywhere | CheckPlace::RatherNot(_) => {
                // If it keeps coming back, nobody else is free either.
                let seconds = attempt.saturating_sub(1).min(LONGEST_WAIT_FOR_A_SLOT);
                let wait = Duration::from_secs(seconds.into());
                timeout(wait, self.slots.acquire()).await.ok()?.ok()
            }
        }
    }

    async fn run(&self, workflow: &str, order: &Order, limit: &TimeLimit) -> Result<Execution> {
        let worker_case =
            unless_cancelled(&self.context.cancel, self.worker_case(workflow)).await??;
        let (repo, job, limit) = (self.repo, order.placed.job, limit.clone());
        let (commit, case) = (job.commit.short(), &worker_case.packed_case.header.id);
        (self.context.notices).note(&format!("{commit}: testing, for case {case}"));
        blocking(move || worker_case.run(repo, &job, &limit)).await
    }

    async fn worker_case(&self, workflow: &str) -> Result<Arc<WorkerCase>> {
        if let Some(worker_case) = self.cases.lock().await.get(workflow) {
            return Ok(Arc::clone(worker_case));
        }
        let parts = event_history::packed_case(&self.client, workflow).await;
        let parts = parts.map(Option::unwrap_or_default).map_err(|status| {
            let message = format!("cannot read the case: {}", status.message());
            Error::new(ErrorKind::Io, message)
        })?;
        let mut cases = self.cases.lock().await;
        let others: Vec<_> = cases.values().cloned().collect();
        let (context, repo) = (self.context, self.repo);
        let unpack = move || WorkerCase::new(context, repo, PackedCase::unpack(&parts)?, &others);
        let worker_case = Arc::new(blocking(unpack).await?);
        cases.insert(workflow.to_owned(), Arc::clone(&worker_case));
        Ok(worker_case)
    }

    /// This worker cannot run the check. The server will offer it again, and the client tells why.
    fn trouble(&self, error: &Error) -> ActivityError {
        let name = &self.name;
        let message = if self.context.cancel.is_cancelled() {
            format!("worker '{name}' was stopped")
        } else {
            let message = redact(&error.message);
            self.context.notices.warning(&message);
            format!("worker '{name}' cannot run a check: {message}")
        };
        let kind = match error.kind {
            ErrorKind::MissingObject => MISSING_COMMIT,
            _ => "trouble",
        };
        let failure = ApplicationFailure::builder(message).type_name(kind.to_owned());
        ActivityError::application(failure.build())
    }
}

fn workflow_of(activity: &ActivityContext) -> &str {
    activity.info().workflow_id.as_deref().unwrap_or_default()
}

fn pass_on() -> ActivityError {
    let failure = ApplicationFailure::builder("the worker has other work")
        .type_name(BUSY.to_owned())
        .next_retry_delay(Duration::from_millis(1));
    ActivityError::application(failure.build())
}

fn ending(execution: &Execution) -> String {
    match execution.exit_code {
        Some(code) => format!("exit status {code}"),
        None => "no exit status".to_owned(),
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let crashed = |cause| Error::new(ErrorKind::Io, format!("the work crashed: {cause}"));
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}
