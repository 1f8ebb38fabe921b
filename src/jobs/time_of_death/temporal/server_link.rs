//! A running check's tie to the server: heartbeats, cancellation, and getting its result there.
//!
//! A server that was down gives up on every check that it could not hear meanwhile. An hour's work
//! is not thrown away for that: the check goes on while its workflow does, and reports by signal.

use std::convert::Infallible;
use std::time::Duration;

use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{IntoRequest, Status};
use temporalio_client::{Client, NamespacedClient, WorkflowQueryOptions, WorkflowSignalOptions};
use temporalio_common::protos::temporal::api::workflowservice::v1::RecordActivityTaskHeartbeatRequest;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::time::sleep;

use super::event_history::has_ended;
use super::messages::CheckResult;
use super::server::{is_missing, is_outage};
use super::workflow::SearchWorkflow;
use crate::base::context::Cancel;
use crate::jobs::time_of_death::workspace::TimeLimit;

pub const HEARTBEAT: Duration = Duration::from_secs(1);
const LIMIT_REFRESH: Duration = Duration::from_secs(20);

pub struct ServerLink<'a> {
    pub activity: &'a ActivityContext,
    pub client: Client,
    pub workflow: &'a str,
}

impl ServerLink<'_> {
    pub async fn beat(&self) -> Infallible {
        loop {
            // Nothing is converted, so nothing can fail.
            self.activity.record_heartbeat(()).await.ok();
            sleep(HEARTBEAT).await;
        }
    }

    /// Returns once the result is no longer wanted.
    pub async fn unwanted(&self) {
        self.activity.cancelled().await;
        loop {
            let is_unwanted = match self.is_cancel_requested().await {
                Ok(is_requested) => is_requested,
                Err(status) => is_missing(&status) && has_ended(&self.client, self.workflow).await,
            };
            if is_unwanted {
                return;
            }
            sleep(HEARTBEAT).await;
        }
    }

    /// The limit of a check at one end shrinks once the other end has shown how long a check takes.
    pub async fn follow(&self, limit: &TimeLimit) -> Infallible {
        let workflow = (self.client).get_workflow_handle::<SearchWorkflow>(self.workflow);
        loop {
            sleep(LIMIT_REFRESH).await;
            let options = WorkflowQueryOptions::default();
            // Until there is an answer, the old limit stands.
            if let Ok(Some(ms)) = workflow
                .query(SearchWorkflow::time_limit, (), options)
                .await
            {
                limit.set(Duration::from_millis(ms));
            }
        }
    }

    /// Waits for the server if it is away, unless this worker is stopping.
    pub async fn deliver(
        &self,
        finished: CheckResult,
        stopping: &Cancel,
    ) -> Result<CheckResult, ActivityError> {
        let info = self.activity.info();
        let workflow = (self.client).get_workflow_handle::<SearchWorkflow>(self.workflow);
        let mut has_signalled = false;
        loop {
            let standing = self.is_cancel_requested().await;
            // The SDK drops the result of an activity that it believes to be over.
            let is_awaited = standing.is_ok() && !self.activity.is_cancelled();
            if is_awaited && !has_signalled {
                return Ok(finished);
            }
            if !standing.is_err_and(|status| is_outage(&status)) {
                has_signalled = true;
                // By this the server knows a signal that is sent twice.
                let id = format!("result-{}-{}", info.activity_id, info.attempt);
                let options = WorkflowSignalOptions::builder().request_id(id).build();
                let sent = workflow.signal(SearchWorkflow::late_result, finished.clone(), options);
                if sent.await.is_ok() || has_ended(&self.client, self.workflow).await {
                    return Err(ActivityError::cancelled());
                }
            }
            stopping.check()?;
            sleep(HEARTBEAT).await;
        }
    }

    /// A heartbeat whose answer can be seen.
    async fn is_cancel_requested(&self) -> Result<bool, Status> {
        let request = RecordActivityTaskHeartbeatRequest {
            namespace: self.client.namespace(),
            identity: self.client.identity(),
            task_token: self.activity.info().task_token.clone(),
            ..Default::default()
        };
        let mut client = self.client.clone();
        let response = client.record_activity_task_heartbeat(request.into_request());
        Ok(response.await?.into_inner().cancel_requested)
    }
}
