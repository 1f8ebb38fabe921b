//! Where a case's checks run: here, or on the workers of a Temporal server. The case remembers.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::case::{Case, OpenCase};
#[cfg(feature = "temporal")]
pub use super::temporal::{call_off, drive, run_trial, work};
use crate::base::context::Context;
use crate::base::error::Result;
#[cfg(not(feature = "temporal"))]
pub use unavailable::{call_off, drive, run_trial, work};

const ATTACHMENT: &str = "venue";

/// It holds no secret, as it is saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Server {
    pub address: String,
    pub namespace: String,
    pub queue: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Venue {
    #[serde(flatten)]
    pub server: Server,
    /// The latest, which may or may not have started.
    pub workflow: Option<Workflow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workflow {
    pub id: String,
    /// How many of the search's receipts it was given. Any more in the case came from it.
    pub receipts_before: usize,
}

/// What `worker` is asked to do.
#[cfg_attr(not(feature = "temporal"), expect(dead_code))]
pub struct Shift {
    pub server: Server,
    /// A path or a URL.
    pub repository: OsString,
    pub name: Option<String>,
    pub jobs: usize,
}

impl Server {
    /// Fills in what the flags left out, and fails at once if the server could never be used.
    pub fn named(
        context: &Context,
        address: &str,
        namespace: Option<&str>,
        queue: Option<&str>,
    ) -> Result<Self> {
        let setting = |variable, key| context.settings.text(variable, key);
        let namespace = namespace
            .or_else(|| setting("SEANCE_TEMPORAL_NAMESPACE", "timeOfDeath.temporalNamespace"));
        let queue = queue.or_else(|| setting("SEANCE_TEMPORAL_QUEUE", "timeOfDeath.temporalQueue"));
        let server = Self {
            address: address.trim().to_owned(),
            namespace: namespace.unwrap_or("default").to_owned(),
            queue: queue.unwrap_or("git-time-of-death").to_owned(),
        };
        server.validate(context)?;
        Ok(server)
    }
}

impl Venue {
    /// `None` if the checks run here.
    pub fn of(case: &Case) -> Result<Option<Self>> {
        Ok(case.attachments(ATTACHMENT)?.pop().flatten())
    }

    pub fn save(venue: Option<&Self>, case: &mut OpenCase) -> Result<()> {
        case.attach(ATTACHMENT, &venue)
    }

    /// From now on the checks run on this server's workers, or with none, here.
    pub fn change(context: &Context, case: &mut OpenCase, server: Option<Server>) -> Result<()> {
        let old = Self::of(case)?;
        if old.as_ref().map(|old| &old.server) == server.as_ref() {
            return Ok(());
        }
        // A server may have a new address and still hold the workflow.
        let is_same_queue = |old: &Self| {
            let same = |new: &Server| {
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
        let venue = server.map(|server| Self { server, workflow });
        Self::save(venue.as_ref(), case)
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
    use super::{Case, Context, Result, Server, Shift, Venue};
    use crate::base::error::Error;
    use crate::jobs::time_of_death::driver::{Event, Session};
    use crate::jobs::time_of_death::receipt::{Execution, Job};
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

    impl Server {
        pub(super) fn validate(&self, _: &Context) -> Result<()> {
            Err(error())
        }
    }

    pub fn drive(_: &mut Session, _: Venue, _: &mut dyn FnMut(Event)) -> Result<Conclusion> {
        Err(error_on_resuming())
    }

    pub fn run_trial(
        _: &Context,
        _: &Server,
        _: &Case,
        _: (&DisposableClone, Oid),
        _: &Job,
        _: &TimeLimit,
    ) -> Result<Execution> {
        Err(error_on_resuming())
    }

    pub fn call_off(_: &Context, _: &Server, _: &str) -> Result<()> {
        Err(error())
    }

    pub fn work(_: &Context, _: Shift) -> Result<()> {
        Err(error())
    }
}
