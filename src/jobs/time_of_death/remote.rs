//! Where a case's checks run: here, or on the workers of a Temporal server. The case remembers.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::case::{Case, OpenCase};
#[cfg(feature = "temporal")]
use super::temporal::{call_off, work};
#[cfg(feature = "temporal")]
pub use super::temporal::{drive, run_trial};
use crate::base::context::Context;
use crate::base::error::Result;
#[cfg(not(feature = "temporal"))]
use unavailable::{call_off, work};
#[cfg(not(feature = "temporal"))]
pub use unavailable::{drive, run_trial};

const ATTACHMENT: &str = "venue";

/// It holds no secret, as it is saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TemporalServer {
    pub address: String,
    pub namespace: String,
    pub queue: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteSearch {
    #[serde(flatten)]
    pub server: TemporalServer,
    /// The latest, which may or may not have started.
    pub workflow: Option<Workflow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workflow {
    pub id: String,
    /// How many of the search's receipts it was given. Any more in the case came from it.
    pub receipts_before: usize,
}

/// The workers that listen to one queue of a Temporal server.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Workers {
    /// `HOST:PORT`, or `https://HOST:PORT` for TLS.
    pub address: String,
    /// `None` is the configured one, else `default`.
    pub namespace: Option<String>,
    /// `None` is the configured one, else `git-time-of-death`.
    pub queue: Option<String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
#[cfg_attr(not(feature = "temporal"), allow(dead_code))]
pub struct WorkerRequest {
    /// Those to join.
    pub workers: Workers,
    /// A path or a URL.
    pub repository: OsString,
    /// What receipts call this worker. `None` is `HOST:PID`.
    pub name: Option<String>,
    /// How many checks it runs at once.
    pub jobs: usize,
}

/// Runs the checks that searches send through a Temporal server, until it is cancelled.
pub fn worker(context: &Context, request: &WorkerRequest) -> Result<()> {
    work(
        context,
        &TemporalServer::named(context, &request.workers)?,
        request,
    )
}

impl Workers {
    pub fn new(address: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            namespace: None,
            queue: None,
        }
    }
}

impl WorkerRequest {
    pub fn new(workers: Workers, repository: impl Into<OsString>) -> Self {
        Self {
            workers,
            repository: repository.into(),
            name: None,
            jobs: 1,
        }
    }
}

impl TemporalServer {
    pub fn of(context: &Context, workers: Option<&Workers>) -> Result<Option<Self>> {
        workers
            .map(|workers| Self::named(context, workers))
            .transpose()
    }

    /// Fills in what the request left out, and fails at once if the server could never be used.
    fn named(context: &Context, workers: &Workers) -> Result<Self> {
        let setting = |variable, key| context.settings.text(variable, key);
        let namespace = workers
            .namespace
            .as_deref()
            .or_else(|| setting("SEANCE_TEMPORAL_NAMESPACE", "timeOfDeath.temporalNamespace"));
        let queue = workers
            .queue
            .as_deref()
            .or_else(|| setting("SEANCE_TEMPORAL_QUEUE", "timeOfDeath.temporalQueue"));
        let server = Self {
            address: workers.address.trim().to_owned(),
            namespace: namespace.unwrap_or("default").to_owned(),
            queue: queue.unwrap_or("git-time-of-death").to_owned(),
        };
        server.validate(context)?;
        Ok(server)
    }
}

impl RemoteSearch {
    /// `None` if the checks run here.
    pub fn of(case: &Case) -> Result<Option<Self>> {
        Ok(case.attachments(ATTACHMENT)?.pop().flatten())
    }

    pub fn save(remote: Option<&Self>, case: &mut OpenCase) -> Result<()> {
        case.attach(ATTACHMENT, &remote)
    }

    /// From now on the checks run on this server's workers, or with none, here.
    pub fn change(
        context: &Context,
        case: &mut OpenCase,
        server: Option<TemporalServer>,
    ) -> Result<()> {
        let old = Self::of(case)?;
        if old.as_ref().map(|old| &old.server) == server.as_ref() {
            return Ok(());
        }
        // A server may have a new address and still hold the workflow.
        let is_same_queue = |old: &Self| {
            let same = |new: &TemporalServer| {
                new.namespace == old.server.namespace && new.queue == old.server.queue
            };
            server.as_ref().is_some_and(same)
        };
        let workflow = match old {
            Some(old) if is_same_queue(&old) => old.workflow,
            Some(_) => {
                Self::leave(context, case);
                None
            }
            None => None,
        };
        let remote = server.map(|server| Self { server, workflow });
        Self::save(remote.as_ref(), case)
    }

    /// Stops the workflow of an unfinished case, if its server can be reached.
    pub fn leave(context: &Context, case: &Case) {
        let Ok(Some(Self {
            server,
            workflow: Some(workflow),
        })) = Self::of(case)
        else {
            return;
        };
        if case.finding.is_none()
            && let Err(error) = call_off(context, &server, &workflow.id)
        {
            let (notices, id) = (&context.notices, &workflow.id);
            notices.warning(&format!("the search may still be running: {error}"));
            notices.hint(&format!("'temporal workflow cancel -w {id}' stops it"));
        }
    }
}

#[cfg(not(feature = "temporal"))]
mod unavailable {
    use super::{Case, Context, RemoteSearch, Result, TemporalServer, WorkerRequest};
    use crate::base::error::Error;
    use crate::jobs::time_of_death::check_loop::SearchInProgress;
    use crate::jobs::time_of_death::event::Event;
    use crate::jobs::time_of_death::receipt::{Execution, PlannedRun};
    use crate::jobs::time_of_death::search::Conclusion;
    use crate::jobs::time_of_death::workspace::TimeLimit;
    use crate::outside::git::{DisposableClone, Oid};

    fn error() -> Error {
        Error::usage("this build has no support for Temporal")
            .hint(crate::base::error::how_to_add_feature("temporal"))
    }

    fn error_on_resuming() -> Error {
        error().hint("'resume --no-temporal' runs the remaining checks here")
    }

    impl TemporalServer {
        pub(super) fn validate(&self, _: &Context) -> Result<()> {
            Err(error())
        }
    }

    pub fn drive(
        _: &mut SearchInProgress,
        _: RemoteSearch,
        _: &mut dyn FnMut(Event),
    ) -> Result<Conclusion> {
        Err(error_on_resuming())
    }

    pub fn run_trial(
        _: &Context,
        _: &TemporalServer,
        _: &Case,
        _: (&DisposableClone, Oid),
        _: &PlannedRun,
        _: &TimeLimit,
    ) -> Result<Execution> {
        Err(error_on_resuming())
    }

    pub fn call_off(_: &Context, _: &TemporalServer, _: &str) -> Result<()> {
        Err(error())
    }

    pub fn work(_: &Context, _: &TemporalServer, _: &WorkerRequest) -> Result<()> {
        Err(error())
    }
}
