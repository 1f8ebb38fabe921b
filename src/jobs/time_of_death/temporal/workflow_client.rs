//! A client's hold on one workflow: starting it or finding it again, hearing from it, stopping it.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, SystemTime};

use temporalio_client::errors::{WorkflowInteractionError, WorkflowStartError};
use temporalio_client::tonic::Status;
use temporalio_client::{
    Client, WorkflowCancelOptions, WorkflowHandle, WorkflowSignalOptions, WorkflowStartOptions,
    WorkflowTerminateOptions,
};
use tokio::time::{sleep, timeout};

use super::event_history::{self, Closing, Entry, EventHistory};
use super::messages::{CheckResult, Start};
use super::packed_case::PackedCase;
use super::server::{block_on, is_missing, is_outage};
use super::stall_watch::StallWatch;
use super::workflow::SearchWorkflow;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::jobs::time_of_death::receipt::PlannedRun;
use crate::jobs::time_of_death::remote::TemporalServer;
use crate::jobs::time_of_death::search::Options;

pub const IDENTITY: &str = "git-time-of-death";
/// How long cancelled checks get to end, before the workflow is ended without them.
const GRACE: Duration = Duration::from_secs(6);
const RECONNECT: Duration = Duration::from_secs(1);

pub enum News {
    /// Nothing more has happened yet, and these checks have been ordered.
    Waiting(Vec<PlannedRun>),
    /// With the time at which the server heard of it.
    Finished(CheckResult, Option<SystemTime>),
    Closed(Closing),
}

pub struct WorkflowClient<'a> {
    context: &'a Context,
    server: &'a TemporalServer,
    client: Client,
    workflow: String,
    event_history: EventHistory,
    stall_watch: StallWatch,
    unread: VecDeque<Entry>,
    /// By the id of the event that ordered each.
    in_flight: BTreeMap<i64, PlannedRun>,
    has_said_waiting: bool,
    is_server_away: bool,
    /// How many results to pass over, since an earlier client has saved them.
    pub already_saved: usize,
}

impl<'a> WorkflowClient<'a> {
    pub fn new(
        context: &'a Context,
        server: &'a TemporalServer,
        client: &Client,
        workflow: &str,
    ) -> Self {
        Self {
            context,
            server,
            client: client.clone(),
            workflow: workflow.to_owned(),
            event_history: EventHistory::new(client, workflow),
            stall_watch: StallWatch::default(),
            unread: VecDeque::new(),
            in_flight: BTreeMap::new(),
            has_said_waiting: true,
            is_server_away: false,
            already_saved: 0,
        }
    }

    pub async fn start(&mut self, packed_case: &PackedCase, options: Options) -> Result<()> {
        let mut parts = packed_case.pack()?.into_iter();
        let start = Start {
            options,
            parts: parts.len(),
            first_part: parts.next().unwrap_or_default(),
            most_events: (self.context.settings).parsed(
                "SEANCE_TEMPORAL_MOST_EVENTS",
                "timeOfDeath.temporalMostEvents",
            )?,
        };
        let place = WorkflowStartOptions::new(&self.server.queue, &self.workflow).build();
        let started = (self.client).start_workflow(SearchWorkflow::run, start, place);
        let handle = started.await.map_err(|cause| match cause {
            WorkflowStartError::Rpc(status) => self.server.refusal(&status),
            other => self.unexpected(&other),
        })?;
        self.event_history = EventHistory::new(&self.client, &self.workflow);
        for part in parts {
            let sent = handle.signal(SearchWorkflow::part, part, WorkflowSignalOptions::default());
            self.unless_ended(sent.await)?;
        }
        Ok(())
    }

    /// Whether the server has the workflow. One that never got all of its packed case is ended.
    pub async fn rejoin(&self) -> Result<bool> {
        match event_history::packed_case(&self.client, &self.workflow).await {
            Ok(Some(_)) => Ok(true),
            Ok(None) => self.terminate().await.map(|()| false),
            Err(status) if is_missing(&status) => Ok(false),
            Err(status) => Err(self.server.refusal(&status)),
        }
    }

    pub async fn change_options(&self, options: Options) -> Result<()> {
        let (handle, how) = (self.handle(), WorkflowSignalOptions::default());
        self.unless_ended(handle.signal(SearchWorkflow::options, options, how).await)
    }

    /// It waits out an outage. If it is dropped, nothing is lost.
    pub async fn next(&mut self) -> Result<News> {
        loop {
            match self.unread.pop_front() {
                None if !std::mem::replace(&mut self.has_said_waiting, true) => {
                    return Ok(News::Waiting(self.in_flight.values().copied().collect()));
                }
                None => self.read().await?,
                Some(Entry::Started(_) | Entry::Part(_)) => {}
                Some(Entry::Ordered(id, order)) => {
                    self.in_flight.insert(id, order.placed.job);
                }
                Some(Entry::Settled(id)) => drop(self.in_flight.remove(&id)),
                Some(Entry::Finished(..)) if self.already_saved > 0 => self.already_saved -= 1,
                Some(Entry::Finished(finished, time)) => return Ok(News::Finished(finished, time)),
                Some(Entry::Closed(closing)) => {
                    self.in_flight.clear();
                    return Ok(News::Closed(closing));
                }
            }
        }
    }

    async fn read(&mut self) -> Result<()> {
        let (context, server) = (self.context, self.server);
        let watch = (self.stall_watch).keep_watch(context, server, &self.client, &self.workflow);
        let read = tokio::select! {
            never = watch => match never {},
            read = self.event_history.read() => read,
        };
        match read {
            Ok(entries) => {
                self.has_said_waiting = entries.is_empty();
                self.unread.extend(entries);
                if std::mem::take(&mut self.is_server_away) {
                    context.notices.note("the server is back");
                }
            }
            Err(status) if is_outage(&status) => {
                if !std::mem::replace(&mut self.is_server_away, true) {
                    let warning = format!("{}; waiting for it", server.refusal(&status));
                    context.notices.warning(&warning);
                }
                sleep(RECONNECT).await;
            }
            Err(status) if is_missing(&status) => {
                self.unread.push_back(Entry::Closed(Closing::Stopped));
            }
            Err(status) => return Err(server.refusal(&status)),
        }
        Ok(())
    }

    /// For a client that was interrupted. Ctrl-C cancels the workflow, and the checks that finished
    /// first are returned. A hang-up or SIGTERM leaves it running.
    pub async fn leave(&mut self) -> Vec<CheckResult> {
        let (notices, mut results) = (&self.context.notices, Vec::new());
        if platform::was_hung_up() {
            notices.note("the work goes on without this process");
            return results;
        }
        notices.progress("cancelling the running checks");
        let has_checks = !self.in_flight.is_empty();
        let cancelled = async {
            let asked = self.handle().cancel(WorkflowCancelOptions::default()).await;
            self.unless_ended(asked)?;
            loop {
                match self.next().await? {
                    News::Waiting(_) => {}
                    News::Finished(finished, _) => results.push(finished),
                    News::Closed(_) => return Ok::<_, Error>(()),
                }
            }
        };
        // Only a worker can carry out a cancellation, and there may be none.
        let ended = timeout(if has_checks { GRACE } else { Duration::ZERO }, cancelled).await;
        if !matches!(ended, Ok(Ok(())))
            && let Err(error) = self.terminate().await
        {
            notices.warning(&format!("the checks may still be running: {error}"));
        }
        results
    }

    /// Its checks end with their next heartbeat.
    async fn terminate(&self) -> Result<()> {
        let (handle, how) = (self.handle(), WorkflowTerminateOptions::default());
        let terminated = timeout(GRACE, handle.terminate(how)).await;
        let silence = Status::deadline_exceeded("it does not answer");
        self.unless_ended(terminated.map_err(|_| self.server.refusal(&silence))?)
    }

    fn handle(&self) -> WorkflowHandle<Client, SearchWorkflow> {
        self.client.get_workflow_handle(&self.workflow)
    }

    /// It is no error to speak to a workflow that has just ended.
    fn unless_ended(&self, said: Result<(), WorkflowInteractionError>) -> Result<()> {
        match said {
            Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
            Err(WorkflowInteractionError::Rpc(status)) => Err(self.server.refusal(&status)),
            Err(other) => Err(self.unexpected(&other)),
        }
    }

    fn unexpected(&self, cause: &dyn std::error::Error) -> Error {
        let message = format!("cannot use workflow '{}': {cause}", self.workflow);
        Error::new(ErrorKind::Io, message)
    }
}

impl Closing {
    /// For a workflow that ended without doing its work.
    pub fn into_error(self) -> Error {
        let message = match self {
            Self::Completed => "the workers run a release that searches differently".to_owned(),
            Self::Stopped => "the workflow was stopped from elsewhere".to_owned(),
            Self::Failed(cause) => format!("the workflow failed: {cause}"),
        };
        Error::new(ErrorKind::Io, message)
    }
}

/// Ends a workflow whose results nobody wants.
pub fn call_off(context: &Context, server: &TemporalServer, workflow: &str) -> Result<()> {
    block_on(async {
        let client = server.connect(context, IDENTITY).await?;
        let following = WorkflowClient::new(context, server, &client, workflow);
        following.terminate().await
    })
}
