//! What the client, the workflow and the workers tell one another.
//!
//! A workflow outlives the programs that started it, so a field may be added, with a default, but
//! any other change needs a new version in the names of the workflow and its activities.

use serde::{Deserialize, Serialize};

use crate::jobs::time_of_death::receipt::{Execution, PlannedRun, Receipt};
use crate::jobs::time_of_death::search::Options;

/// The workflow's input.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub options: Options,
    /// How many parts the packed case has. All but the first follow as signals.
    pub parts: usize,
    pub first_part: String,
    /// For a server with a lower limit than the usual.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub most_events: Option<u32>,
}

/// A job, and where it may run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlacedJob {
    pub job: PlannedRun,
    pub place: CheckPlace,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckPlace {
    Anywhere,
    Only(String),
    /// That worker has other work coming, so another should have the first chance.
    RatherNot(String),
}

/// A check's input.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    /// Unique within a workflow.
    pub number: usize,
    #[serde(rename = "errand")]
    pub placed: PlacedJob,
    pub time_limit_ms: u64,
}

/// A check's result, be it a pass or a failure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    /// That of its order.
    pub number: usize,
    pub job: PlannedRun,
    pub execution: Execution,
}

/// All that a workflow knows, from which a worker makes the next plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Situation {
    pub options: Options,
    /// Of this workflow's checks; earlier ones are in the packed case.
    pub receipts: Vec<Receipt>,
    pub unjudged: Vec<CheckResult>,
    pub in_flight: Vec<PlacedJob>,
    /// Workers that did not finish a check which was meant for them alone.
    pub gone: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    /// The receipts of the checks that were unjudged.
    pub judged: Vec<Receipt>,
    /// With none, and none in flight, the search is over.
    #[serde(rename = "errands")]
    pub placed_jobs: Vec<PlacedJob>,
    pub time_limit_ms: u64,
}

/// The queue that only this worker listens to.
pub fn own_queue(shared_queue: &str, worker: &str) -> String {
    format!("{shared_queue}@{worker}")
}
