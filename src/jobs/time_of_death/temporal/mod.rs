//! The search as a Temporal workflow, whose checks run on any number of machines.
//!
//! The client ([`search`], and [`trial`] for narrowing) puts the case into a [`packed_case`], starts the
//! [`workflow`] with it, and copies each result from the workflow's [`event_history`] into the case.
//! A [`worker`] runs the workflow and its [`activities`]: plans, which are the ordinary search and a
//! [`dispatch`] of its jobs, and checks, which run in the ordinary workspace. See docs/temporal.md.

mod activities;
mod dispatch;
mod event_history;
mod messages;
mod packed_case;
mod search;
mod server;
mod server_link;
mod stall_watch;
#[cfg(test)]
mod tests;
mod trial;
mod worker;
mod worker_case;
mod workflow;
mod workflow_client;

pub use search::drive;
pub use trial::run_trial;
pub use worker::work;
pub use workflow_client::call_off;
