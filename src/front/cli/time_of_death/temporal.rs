//! The flags for running checks on other machines.

use std::ffi::OsString;

use clap::builder::NonEmptyStringValueParser;

use crate::base::error::{Error, Result};
use crate::jobs::time_of_death::{WorkerRequest, Workers, parse_jobs};

#[derive(Debug, clap::Args)]
pub struct TemporalFlags {
    /// Run the checks on the workers of this Temporal server (https://HOST:PORT for TLS)
    #[arg(long, value_name = "HOST:PORT")]
    temporal: Option<String>,

    /// The Temporal namespace [default: default]
    #[arg(long, value_name = "NAME", requires = "temporal", value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,

    /// The queue that a search shares with its workers [default: git-time-of-death]
    #[arg(long, value_name = "NAME", requires = "temporal", value_parser = NonEmptyStringValueParser::new())]
    task_queue: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("temporal", |flag| flag.required(true).help("The Temporal server (https://HOST:PORT for TLS)")))]
pub struct WorkerArgs {
    #[command(flatten)]
    server: TemporalFlags,

    /// The repository whose commits are tested; a URL is cloned into the cache
    #[arg(long, value_name = "PATH_OR_URL")]
    repo: OsString,

    /// What receipts call this worker, unlike any other on the queue [default: HOST:PID]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,

    /// Run N checks at once, each in its own clone
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = parse_jobs)]
    jobs: usize,
}

impl TemporalFlags {
    pub fn workers(self) -> Option<Workers> {
        Some(Workers {
            namespace: self.namespace,
            queue: self.task_queue,
            ..Workers::new(self.temporal?)
        })
    }
}

impl WorkerArgs {
    pub fn into_request(self) -> Result<WorkerRequest> {
        let workers = self.server.workers();
        let workers = workers.ok_or_else(|| Error::usage("a worker needs --temporal HOST:PORT"))?;
        Ok(WorkerRequest {
            name: self.name,
            jobs: self.jobs,
            ..WorkerRequest::new(workers, self.repo)
        })
    }
}
