//! The user's end: starts a workflow or finds it again, and saves its results as they come.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;
use std::time::Duration;

use temporalio_client::errors::{WorkflowInteractionError, WorkflowStartError};
use temporalio_client::tonic::Status;
use temporalio_client::{
    Client, WorkflowCancelOptions, WorkflowHandle, WorkflowSignalOptions, WorkflowStartOptions,
    WorkflowTerminateOptions,
};
use tokio::time::{sleep, timeout};

use super::dispatch::{Dispatch, Dispatcher};
use super::journal::{Closing, Entry, Journal};
use super::lookout::keep_watch;
use super::messages::{Finished, Start};
use super::parcel::Parcel;
use super::server::{block_on, is_missing, is_outage, unless_cancelled};
use super::workflow::SearchWorkflow;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result, describe_io};
use crate::platform;
use crate::time_of_death::case::Notice;
use crate::time_of_death::driver::{Event, Session};
use crate::time_of_death::receipt::{Job, Receipt};
use crate::time_of_death::search::Conclusion;
use crate::time_of_death::venue::{Server, Venue, Workflow};

const IDENTITY: &str = "git-time-of-death";
/// How long cancelled checks get to end, before the workflow is ended without them.
const GRACE: Duration = Duration::from_secs(6);
const RECONNECT: Duration = Duration::from_secs(1);

/// Searches on the venue's workers. Ctrl-C cancels the workflow; a hang-up leaves it running.
pub fn drive(
    session: &mut Session,
    venue: Venue,
    on_event: &mut dyn FnMut(Event),
) -> Result<Conclusion> {
    let context = session.context;
    let dismissed = platform::watch_for_dismissal().map_err(|cause| {
        let message = format!("cannot catch a hang-up: {}", describe_io(&cause));
        Error::new(ErrorKind::Io, message)
    })?;
    block_on(async {
        let client = venue.server.connect(context, IDENTITY).await?;
        let mut follower = Follower {
            session,
            on_event,
            client,
            venue,
            reading: None,
        };
        let searched = unless_cancelled(&context.cancel, follower.search()).await;
        let searched = searched.flatten();
        if searched.is_err() && context.cancel.is_cancelled() {
            if dismissed.load(Ordering::SeqCst) {
                context
                    .notices
                    .note("the search goes on without this process");
            } else {
                follower.stop().await?;
            }
        }
        searched
    })
}

/// Ends a workflow whose results nobody wants. Its checks end with their next heartbeat.
pub fn call_off(context: &Context, server: &Server, workflow: &str) -> Result<()> {
    block_on(async {
        let client = server.connect(context, IDENTITY).await?;
        terminate(server, &client, workflow).await
    })
}

struct Follower<'a, 'b> {
    session: &'a mut Session<'b>,
    on_event: &'a mut dyn FnMut(Event),
    client: Client,
    venue: Venue,
    reading: Option<Reading>,
}

/// How far the history of the venue's workflow has been read.
struct Reading {
    workflow: String,
    journal: Journal,
    unread: VecDeque<Entry>,
    /// Results that an earlier client has saved.
    to_skip: usize,
    in_flight: BTreeMap<i64, Job>,
}

impl Follower<'_, '_> {
    async fn search(&mut self) -> Result<Conclusion> {
        if let Some(workflow) = self.venue.workflow.clone()
            && self.rejoin(&workflow).await?
        {
            // However it ended, a new one may do better.
            self.follow().await?;
        }
        loop {
            let receipts = self.receipts();
            let dispatcher = Dispatcher {
                investigation: &self.session.investigation,
                receipts: &receipts,
                in_flight: &[],
                gone: &[],
            };
            if let Dispatch::Done(conclusion) = dispatcher.next() {
                return Ok(conclusion);
            }
            self.start().await?;
            let message = match self.follow().await? {
                Closing::Completed if self.receipts().len() > receipts.len() => continue,
                Closing::Completed => "the workers run a release that searches differently".into(),
                Closing::Stopped => "the workflow was stopped from elsewhere".into(),
                Closing::Failed(cause) => format!("the workflow failed: {cause}"),
            };
            return Err(Error::new(ErrorKind::Io, message));
        }
    }

    /// Those of the search.
    fn receipts(&self) -> Vec<Receipt> {
        let all = self.session.case.receipts.iter();
        all.filter(|r| r.is_of_search()).cloned().collect()
    }

    /// Whether the server has the workflow, and all of its parcel.
    async fn rejoin(&mut self, workflow: &Workflow) -> Result<bool> {
        let (server, client) = (&self.venue.server, &self.client);
        match super::journal::parcel(client, &workflow.id).await {
            Ok(Some(_)) => {}
            Ok(None) => {
                return terminate(server, client, &workflow.id)
                    .await
                    .map(|()| false);
            }
            Err(status) if is_missing(&status) => {
                let id = &workflow.id;
                let warning = format!("the server has no workflow '{id}', so a new one starts");
                self.session.context.notices.warning(&warning);
                return Ok(false);
            }
            Err(status) => return Err(server.refusal(&status)),
        }
        self.read_from_the_start(workflow);
        let options = self.session.investigation.search.options;
        let handle = handle(&self.client, &workflow.id);
        let sent = handle.signal(SearchWorkflow::options, options, Default::default());
        unless_ended(&self.venue.server, sent.await)?;
        Ok(true)
    }

    async fn start(&mut self) -> Result<()> {
        let parcel = Parcel::of(self.session.case)?;
        let mut parts = parcel.pack()?.into_iter();
        let workflow = Workflow {
            id: format!(
                "time-of-death-{}-{:08x}",
                parcel.header.id,
                fastrand::u32(..)
            ),
            receipts_before: parcel.receipts.len(),
        };
        // Saved first, so that no workflow runs which the case does not know of.
        self.venue.workflow = Some(workflow.clone());
        Venue::save(Some(&self.venue), self.session.case)?;
        self.read_from_the_start(&workflow);

        let server = &self.venue.server;
        let start = Start {
            options: self.session.investigation.search.options,
            parts: parts.len(),
            first_part: parts.next().unwrap_or_default(),
        };
        let options = WorkflowStartOptions::new(&server.queue, &workflow.id).build();
        let started = self
            .client
            .start_workflow(SearchWorkflow::run, start, options);
        let handle = started.await.map_err(|cause| match cause {
            WorkflowStartError::Rpc(status) => server.refusal(&status),
            other => server.refusal(&Status::invalid_argument(other.to_string())),
        })?;
        for part in parts {
            let sent = handle.signal(SearchWorkflow::part, part, WorkflowSignalOptions::default());
            unless_ended(server, sent.await)?;
        }
        let (case, id) = (&parcel.header.id, &workflow.id);
        self.session.context.notices.note(&format!(
            "the search runs as workflow {id}; if this process is lost, \
             'git time-of-death resume {case}' rejoins it"
        ));
        Ok(())
    }

    fn read_from_the_start(&mut self, workflow: &Workflow) {
        self.reading = Some(Reading {
            workflow: workflow.id.clone(),
            journal: Journal::new(&self.client, &workflow.id),
            unread: VecDeque::new(),
            to_skip: (self.receipts().len()).saturating_sub(workflow.receipts_before),
            in_flight: BTreeMap::new(),
        });
    }

    async fn follow(&mut self) -> Result<Closing> {
        let (context, client) = (self.session.context, self.client.clone());
        let (server, workflow) = (self.venue.server.clone(), self.venue.workflow.clone());
        let workflow = workflow.map(|workflow| workflow.id).unwrap_or_default();
        tokio::select! {
            never = keep_watch(context, &server, &client, &workflow) => match never {},
            closing = self.read_to_the_end() => closing,
        }
    }

    /// It may be dropped at any wait, and called again.
    async fn read_to_the_end(&mut self) -> Result<Closing> {
        let mut is_away = false;
        while let Some(reading) = &mut self.reading {
            let Some(entry) = reading.unread.pop_front() else {
                let in_flight: Vec<Job> = reading.in_flight.values().copied().collect();
                if !in_flight.is_empty() && !self.session.context.cancel.is_cancelled() {
                    (self.on_event)(Event::Progress(self.session.progress(&in_flight)?));
                    self.session.diagnose_early(&in_flight)?;
                }
                self.session.case.sync()?;
                let (server, notices) = (&self.venue.server, &self.session.context.notices);
                match reading.journal.read().await {
                    Ok(entries) => {
                        reading.unread.extend(entries);
                        if std::mem::take(&mut is_away) {
                            notices.note("the server is back");
                        }
                    }
                    Err(status) if is_outage(&status) => {
                        if !std::mem::replace(&mut is_away, true) {
                            notices.warning(&format!("{}; waiting", server.refusal(&status)));
                        }
                        sleep(RECONNECT).await;
                    }
                    Err(status) if is_missing(&status) => break,
                    Err(status) => return Err(server.refusal(&status)),
                }
                continue;
            };
            match entry {
                Entry::Started(_) | Entry::Part(_) => {}
                Entry::Ordered(id, order) => drop(reading.in_flight.insert(id, order.errand.job)),
                Entry::Settled(id) => drop(reading.in_flight.remove(&id)),
                Entry::Finished(..) if reading.to_skip > 0 => reading.to_skip -= 1,
                Entry::Finished(finished, time) => {
                    self.record(finished)?;
                    time.inspect(|&time| self.session.case.trace.backdate_last(time));
                }
                Entry::Closed(closing) => {
                    self.reading = None;
                    return self.session.case.sync().map(|()| closing);
                }
            }
        }
        self.reading = None;
        Ok(Closing::Stopped)
    }

    fn record(&mut self, finished: Finished) -> Result<()> {
        let receipt = self.session.record(&finished.job, finished.execution)?;
        (self.on_event)(Event::Receipt(&receipt));
        match disagreement(&receipt, &self.session.case.receipts) {
            Some(warning) => self.session.case.tell(self.session.context, warning),
            None => Ok(()),
        }
    }

    /// Cancels the running checks, and saves any that finished first.
    async fn stop(&mut self) -> Result<()> {
        let Some(reading) = &self.reading else {
            // It was not rejoined yet, or has ended.
            let Some(workflow) = &self.venue.workflow else {
                return Ok(());
            };
            return terminate(&self.venue.server, &self.client, &workflow.id).await;
        };
        let (workflow, has_checks) = (reading.workflow.clone(), !reading.in_flight.is_empty());
        let notices = &self.session.context.notices;
        notices.progress("cancelling the running checks");
        let cancelled = async {
            let handle = handle(&self.client, &workflow);
            let asked = handle.cancel(WorkflowCancelOptions::default()).await;
            unless_ended(&self.venue.server, asked)?;
            self.read_to_the_end().await
        };
        // Only a worker can carry out a cancellation, and there may be none.
        let ended = timeout(if has_checks { GRACE } else { Duration::ZERO }, cancelled).await;
        if !matches!(ended, Ok(Ok(_))) {
            let ended = terminate(&self.venue.server, &self.client, &workflow).await;
            if let Err(error) = ended {
                notices.warning(&format!("the checks may still be running: {error}"));
            }
        }
        Ok(())
    }
}

/// A warning if the run is the second to show that its commit behaves one way on its worker, and
/// another way on some other.
fn disagreement(latest: &Receipt, receipts: &[Receipt]) -> Option<Notice> {
    let runs = receipts.iter().filter(|run| run.commit == latest.commit);
    let (alike, unlike): (Vec<_>, Vec<_>) = runs.partition(|run| run.outcome == latest.outcome);
    let is_on_both_sides = |run: &&Receipt| {
        let worker = &run.execution.worker;
        alike.iter().any(|other| other.execution.worker == *worker)
    };
    if alike.len() + unlike.len() < 4 || unlike.iter().any(is_on_both_sides) {
        return None;
    }
    let mut workers = [latest, unlike.first()?].map(|run| run.execution.worker.as_deref());
    workers.sort_unstable();
    Some(Notice::warning(format!(
        "workers '{}' and '{}' disagree about a commit, and each agrees with itself: \
         they may be set up differently",
        workers[0]?, workers[1]?
    )))
}

fn handle(client: &Client, workflow: &str) -> WorkflowHandle<Client, SearchWorkflow> {
    client.get_workflow_handle(workflow)
}

async fn terminate(server: &Server, client: &Client, workflow: &str) -> Result<()> {
    let handle = handle(client, workflow);
    let terminated = timeout(GRACE, handle.terminate(WorkflowTerminateOptions::default())).await;
    let late = |_| server.refusal(&Status::deadline_exceeded("it does not answer"));
    unless_ended(server, terminated.map_err(late)?)
}

/// It is no error to speak to a workflow that has just ended.
fn unless_ended(server: &Server, said: Result<(), WorkflowInteractionError>) -> Result<()> {
    match said {
        Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
        Err(WorkflowInteractionError::Rpc(status)) => Err(server.refusal(&status)),
        Err(other) => Err(server.refusal(&Status::invalid_argument(other.to_string()))),
    }
}
