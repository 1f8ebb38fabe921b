//! The client's side of a search: it saves the workflow's results in the case as they come.
//!
//! It also judges them and draws the conclusion for itself, so a case always follows from its own
//! receipts. If a workflow ends short of a conclusion, another starts from where the case stands.

use temporalio_client::Client;

use super::dispatch::{Dispatch, Dispatcher};
use super::event_history::Closing;
use super::messages::CheckResult;
use super::packed_case::PackedCase;
use super::server::{block_on, unless_cancelled};
use super::workflow_client::{IDENTITY, News, WorkflowClient};
use crate::base::error::Result;
use crate::base::platform;
use crate::jobs::time_of_death::case::Notice;
use crate::jobs::time_of_death::check_loop::SearchInProgress;
use crate::jobs::time_of_death::event::Event;
use crate::jobs::time_of_death::receipt::Receipt;
use crate::jobs::time_of_death::remote::{RemoteSearch, TemporalServer, Workflow};
use crate::jobs::time_of_death::search::Conclusion;

/// Searches on the remote's workers.
pub fn drive(
    session: &mut SearchInProgress,
    remote: RemoteSearch,
    on_event: &mut dyn FnMut(Event),
) -> Result<Conclusion> {
    let context = session.context;
    platform::watch_for_hang_up();
    block_on(async {
        let mut saver = ResultSaver {
            client: remote.server.connect(context, IDENTITY).await?,
            server: &remote.server,
            session,
            on_event,
        };
        if let Some(workflow) = &remote.workflow {
            // However it ends, a new one may do better.
            saver.run_workflow(workflow, None).await?;
        }
        saver.search().await
    })
}

struct ResultSaver<'a, 'b> {
    session: &'a mut SearchInProgress<'b>,
    on_event: &'a mut dyn FnMut(Event),
    server: &'a TemporalServer,
    client: Client,
}

impl ResultSaver<'_, '_> {
    async fn search(&mut self) -> Result<Conclusion> {
        loop {
            let receipts: Vec<Receipt> = self.receipts().cloned().collect();
            let dispatcher = Dispatcher {
                search_state: &self.session.search_state,
                receipts: &receipts,
                in_flight: &[],
                gone: &[],
            };
            if let Dispatch::Done(conclusion) = dispatcher.next() {
                return Ok(conclusion);
            }
            let packed_case = PackedCase::for_search(self.session.case)?;
            let workflow = Workflow {
                id: format!(
                    "time-of-death-{}-{:08x}",
                    packed_case.header.id,
                    fastrand::u32(..)
                ),
                receipts_before: receipts.len(),
            };
            // Saved first, so that no workflow runs which the case does not know of.
            let remote = RemoteSearch {
                server: self.server.clone(),
                workflow: Some(workflow.clone()),
            };
            RemoteSearch::save(Some(&remote), self.session.case)?;
            let closing = self.run_workflow(&workflow, Some(&packed_case)).await?;
            if closing != Closing::Completed || self.receipts().count() == receipts.len() {
                return Err(closing.into_error());
            }
        }
    }

    fn receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.session.case.search_receipts()
    }

    /// Starts the workflow with a packed case, or rejoins it without one, and follows it to its end.
    async fn run_workflow(
        &mut self,
        workflow: &Workflow,
        packed_case: Option<&PackedCase>,
    ) -> Result<Closing> {
        let (context, id) = (self.session.context, &workflow.id);
        let mut following = WorkflowClient::new(context, self.server, &self.client, id);
        let saved = self.receipts().count();
        following.already_saved = saved.saturating_sub(workflow.receipts_before);
        let options = self.session.search_state.search.options;
        let followed = async {
            if let Some(packed_case) = packed_case {
                following.start(packed_case, options).await?;
                let resume = format!("git time-of-death resume {}", packed_case.header.id);
                let note = format!("started workflow {id}; '{resume}' rejoins it at any time");
                context.notices.note(&note);
            } else if following.rejoin().await? {
                following.change_options(options).await?;
            } else {
                let warning = format!("the server has no workflow '{id}'; going on from the case");
                context.notices.warning(&warning);
                return Ok(Closing::Stopped);
            }
            self.follow(&mut following).await
        };
        let closing = unless_cancelled(&context.cancel, followed).await.flatten();
        if closing.is_err() && context.cancel.is_cancelled() {
            for finished in following.leave().await {
                self.record(finished)?;
            }
        }
        self.session.case.sync()?;
        closing
    }

    async fn follow(&mut self, following: &mut WorkflowClient<'_>) -> Result<Closing> {
        loop {
            match following.next().await? {
                News::Waiting(in_flight) if in_flight.is_empty() => self.session.case.sync()?,
                News::Waiting(in_flight) => {
                    (self.on_event)(Event::Progress(self.session.progress(&in_flight)?));
                    self.session.diagnose_early(&in_flight)?;
                    self.session.case.sync()?;
                }
                News::Finished(finished, time) => {
                    self.record(finished)?;
                    time.inspect(|&time| self.session.case.trace.backdate_last(time));
                }
                News::Closed(closing) => return Ok(closing),
            }
        }
    }

    fn record(&mut self, finished: CheckResult) -> Result<()> {
        let receipt = self.session.record(&finished.job, finished.execution)?;
        (self.on_event)(Event::Receipt(&receipt));
        match disagreement(&receipt, &self.session.case.receipts) {
            Some(warning) => self.session.case.tell(self.session.context, warning),
            None => Ok(()),
        }
    }
}

/// A warning if the commit behaves one way on one worker and another way on another, often enough
/// that flakiness is the poorer explanation.
fn disagreement(latest: &Receipt, receipts: &[Receipt]) -> Option<Notice> {
    const ENOUGH_RUNS: usize = 2;
    let runs = receipts.iter().filter(|run| run.commit == latest.commit);
    let (alike, unlike): (Vec<_>, Vec<_>) = runs.partition(|run| run.outcome == latest.outcome);
    let is_on_both_sides = |run: &&Receipt| {
        let worker = &run.execution.worker;
        alike.iter().any(|other| other.execution.worker == *worker)
    };
    if alike.len().min(unlike.len()) < ENOUGH_RUNS || unlike.iter().any(is_on_both_sides) {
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
