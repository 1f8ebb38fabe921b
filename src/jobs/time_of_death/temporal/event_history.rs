//! Reading a workflow's history. Unlike a query, that needs no worker to be alive.

use serde::de::DeserializeOwned;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{IntoRequest, Status};
use temporalio_client::{Client, NamespacedClient};
use temporalio_common::protos::temporal::api::common::v1::{Payloads, WorkflowExecution};
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeWorkflowExecutionRequest, DescribeWorkflowExecutionResponse,
    GetWorkflowExecutionHistoryRequest,
};

use super::messages::{CheckResult, Order, Start};
use super::server::is_missing;

pub enum Entry {
    Started(Start),
    Part(String),
    /// With the id by which the history refers to it.
    Ordered(i64, Order),
    /// The order is no longer in flight.
    Settled(i64),
    /// With the time at which the server heard of it.
    Finished(CheckResult, Option<std::time::SystemTime>),
    Closed(Closing),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Closing {
    Completed,
    /// Cancelled or terminated.
    Stopped,
    Failed(String),
}

pub struct EventHistory {
    client: Client,
    workflow: String,
    page: Vec<u8>,
}

impl EventHistory {
    pub fn new(client: &Client, workflow: &str) -> Self {
        Self {
            client: client.clone(),
            workflow: workflow.to_owned(),
            page: Vec::new(),
        }
    }

    /// The next entries; it waits a while for some. After an error, or if it is dropped, the next
    /// call carries on from the same place. There is nothing after [`Entry::Closed`].
    pub async fn read(&mut self) -> Result<Vec<Entry>, Status> {
        self.read_page(true).await
    }

    async fn read_page(&mut self, wait_new_event: bool) -> Result<Vec<Entry>, Status> {
        let request = GetWorkflowExecutionHistoryRequest {
            namespace: self.client.namespace(),
            execution: Some(execution(&self.workflow)),
            next_page_token: self.page.clone(),
            wait_new_event,
            ..Default::default()
        };
        let response = (self.client).get_workflow_execution_history(request.into_request());
        let response = response.await?.into_inner();
        let mut entries = Vec::new();
        for event in response.history.into_iter().flat_map(|h| h.events) {
            entries.extend(entries_of(event)?);
        }
        self.page = response.next_page_token;
        Ok(entries)
    }
}

/// The parts of the workflow's packed case, unless some were never sent.
pub async fn packed_case(client: &Client, workflow: &str) -> Result<Option<Vec<String>>, Status> {
    let mut event_history = EventHistory::new(client, workflow);
    let (mut parts, mut promised) = (Vec::new(), None);
    loop {
        for entry in event_history.read_page(false).await? {
            match entry {
                Entry::Started(start) => {
                    promised = Some(start.parts);
                    parts.push(start.first_part);
                }
                Entry::Part(part) => parts.push(part),
                _ => {}
            }
        }
        if Some(parts.len()) == promised {
            return Ok(Some(parts));
        } else if event_history.page.is_empty() {
            return Ok(None);
        }
    }
}

/// False while the server cannot say.
pub async fn has_ended(client: &Client, workflow: &str) -> bool {
    match describe(client, workflow).await {
        Ok(description) => {
            (description.workflow_execution_info).is_some_and(|info| info.close_time.is_some())
        }
        Err(status) => is_missing(&status),
    }
}

pub async fn describe(
    client: &Client,
    workflow: &str,
) -> Result<DescribeWorkflowExecutionResponse, Status> {
    let request = DescribeWorkflowExecutionRequest {
        namespace: client.namespace(),
        execution: Some(execution(workflow)),
    };
    let mut client = client.clone();
    let response = client.describe_workflow_execution(request.into_request());
    Ok(response.await?.into_inner())
}

fn execution(workflow: &str) -> WorkflowExecution {
    WorkflowExecution {
        workflow_id: workflow.to_owned(),
        run_id: String::new(),
    }
}

pub fn entries_of(event: HistoryEvent) -> Result<Vec<Entry>, Status> {
    let time = event.event_time.and_then(|time| time.try_into().ok());
    let entry = match event.attributes {
        Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) => {
            Entry::Started(decode(started.input)?)
        }
        Some(Attributes::WorkflowExecutionSignaledEventAttributes(signal)) => {
            match signal.signal_name.as_str() {
                "part" => Entry::Part(decode(signal.input)?),
                "late-result" => Entry::Finished(decode(signal.input)?, time),
                _ => return Ok(Vec::new()),
            }
        }
        Some(Attributes::ActivityTaskScheduledEventAttributes(scheduled)) => {
            Entry::Ordered(event.event_id, decode(scheduled.input)?)
        }
        Some(Attributes::ActivityTaskCompletedEventAttributes(completed)) => {
            let finished = Entry::Finished(decode(completed.result)?, time);
            return Ok(vec![Entry::Settled(completed.scheduled_event_id), finished]);
        }
        Some(Attributes::ActivityTaskFailedEventAttributes(failed)) => {
            Entry::Settled(failed.scheduled_event_id)
        }
        Some(Attributes::ActivityTaskTimedOutEventAttributes(timed_out)) => {
            Entry::Settled(timed_out.scheduled_event_id)
        }
        Some(Attributes::ActivityTaskCancelRequestedEventAttributes(cancelled)) => {
            Entry::Settled(cancelled.scheduled_event_id)
        }
        Some(Attributes::WorkflowExecutionCompletedEventAttributes(_)) => {
            Entry::Closed(Closing::Completed)
        }
        Some(
            Attributes::WorkflowExecutionCanceledEventAttributes(_)
            | Attributes::WorkflowExecutionTerminatedEventAttributes(_)
            | Attributes::WorkflowExecutionTimedOutEventAttributes(_),
        ) => Entry::Closed(Closing::Stopped),
        Some(Attributes::WorkflowExecutionFailedEventAttributes(failed)) => {
            let causes = std::iter::successors(failed.failure.as_ref(), |f| f.cause.as_deref());
            let first_cause = causes.last().map(|cause| cause.message.clone());
            Entry::Closed(Closing::Failed(first_cause.unwrap_or_default()))
        }
        _ => return Ok(Vec::new()),
    };
    Ok(vec![entry])
}

fn decode<T: DeserializeOwned>(payloads: Option<Payloads>) -> Result<T, Status> {
    let payload = payloads.and_then(|all| all.payloads.into_iter().next());
    serde_json::from_slice(&payload.unwrap_or_default().data).map_err(|cause| {
        Status::data_loss(format!("the workflow's history is unreadable: {cause}"))
    })
}
