//! `git time-of-death worker`: a process that takes work from a queue until it is stopped.

use std::ffi::OsStr;
use std::time::Duration;

use temporalio_client::Client;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::runtime::{PollerBehavior, RuntimeOptions};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::time::sleep;

use super::activities::Activities;
use super::messages::own_queue;
use super::server::{API_KEY, block_on, cancelled, first_cause};
use super::server_link::HEARTBEAT;
use super::workflow::SearchWorkflow;
use crate::base::context::Context;
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::redact;
use crate::jobs::time_of_death::remote::{TemporalServer, WorkerRequest};
use crate::jobs::time_of_death::request::MOST_JOBS;
use crate::outside::git::Repo;

/// How long a workflow waits for the worker that had it last, before any other may go on with it.
const STICKY_WAIT: Duration = Duration::from_secs(2);
/// For telling the server which checks were stopped. If it is away, it finds out by itself.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Runs until the context is cancelled.
pub fn work(context: &Context, server: &TemporalServer, request: &WorkerRequest) -> Result<()> {
    let name = request.name.clone().unwrap_or_else(|| {
        let host = gethostname::gethostname();
        format!("{}:{}", host.to_string_lossy(), std::process::id())
    });
    // A check that prints its environment should not put the key into a receipt.
    let vars = context.env.vars().filter(|(name, _)| *name != API_KEY);
    let vars = vars.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let for_checks = Context {
        env: Env::new(vars, context.env.cwd().to_owned())?,
        ..context.clone()
    };
    let repo = open(&for_checks, &request.repository)?;
    let jobs = request.jobs.clamp(1, MOST_JOBS);
    // The SDK's tasks may live as long as the process.
    let (for_checks, repo) = (Box::leak(Box::new(for_checks)), Box::leak(Box::new(repo)));
    block_on(async {
        let client = server.connect(context, &name).await?;
        let activities = Activities::new(for_checks, repo, client.clone(), name.clone(), jobs);
        let served = serve(context, server, jobs, &name, client, &activities).await;
        activities.remove_every_clone().await;
        served
    })
}

fn open(context: &Context, repository: &OsStr) -> Result<Repo> {
    let (env, shown) = (&context.env, repository.to_string_lossy());
    let path = env.absolute(repository);
    // As git tells them apart: a URL has a colon before any slash.
    let is_url = shown.split('/').next().is_some_and(|s| s.contains(':'));
    let mut repo = if is_url && !path.exists() {
        (context.notices).progress(&format!("fetching {}", redact(&shown)));
        Repo::mirror(env, repository).map_err(|error| Error {
            message: redact(&error.message).into_string(),
            ..error
        })?
    } else {
        Repo::discover(env, &path)?
    };
    repo.keep_fetched_aside()?;
    Ok(repo)
}

async fn serve(
    context: &Context,
    server: &TemporalServer,
    jobs: usize,
    name: &str,
    client: Client,
    activities: &Activities,
) -> Result<()> {
    let options = RuntimeOptions::builder().heartbeat_interval(None).build();
    let options = options.map_err(|cause| Error::new(ErrorKind::Io, cause))?;
    let runtime = Runtime::from_current_tokio(options).map_err(cannot_work)?;

    let mut shared = options_for(&server.queue, jobs, activities);
    (shared.register_workflow::<SearchWorkflow>()).map_err(cannot_work)?;
    // It takes all that it is sent at once, so that only a dead worker leaves a check waiting.
    let own = options_for(&own_queue(&server.queue, name), MOST_JOBS, activities);
    let mut shared = Worker::new(&runtime, client.clone(), shared).map_err(cannot_work)?;
    let mut own = Worker::new(&runtime, client, own).map_err(cannot_work)?;

    let (stop_shared, stop_own) = (shared.shutdown_handle(), own.shutdown_handle());
    let stop_when_asked = async {
        cancelled(&context.cancel).await;
        stop_shared();
        stop_own();
        sleep(SHUTDOWN_GRACE).await;
    };
    let (queue, address) = (&server.queue, &server.address);
    let ready = format!("worker '{name}' runs whatever is sent to '{queue}' at {address}");
    context.notices.note(&ready);
    tokio::select! {
        never = activities.keep_tidy() => match never {},
        () = stop_when_asked => Ok(()),
        ran = async { tokio::try_join!(shared.run(), own.run()) } => {
            ran.map(drop).map_err(cannot_work)
        }
    }
}

fn options_for(queue: &str, checks: usize, activities: &Activities) -> WorkerOptions {
    let slots = FixedSizeSlotSupplier::new;
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(slots(checks))
        .workflow_task_slot_supplier(slots(8))
        .local_activity_task_slot_supplier(slots(8))
        .nexus_task_slot_supplier(slots(1));
    let release = concat!("git-seance-", env!("CARGO_PKG_VERSION"));
    WorkerOptions::new(queue)
        .register_activities(activities.clone())
        .tuner(tuner.build())
        .deployment_options(WorkerDeploymentOptions::from_build_id(release.to_owned()))
        .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(1))
        .sticky_queue_schedule_to_start_timeout(STICKY_WAIT)
        // News of a cancellation comes back with a heartbeat.
        .max_heartbeat_throttle_interval(HEARTBEAT)
        .build()
}

fn cannot_work(cause: impl std::error::Error + 'static) -> Error {
    let message = format!("the worker cannot go on: {}", first_cause(&cause));
    Error::new(ErrorKind::Io, message)
}
