//! The search as a Temporal workflow, whose checks run on any number of machines.
//!
//! The client ([`search`], and [`trial`] for narrowing) puts the case into a [`parcel`], starts the
//! [`workflow`] with it, and copies each result from the workflow's [`journal`] into the case.
//! A [`worker`] runs the workflow and its [`activities`]: plans, which are the ordinary search and a
//! [`dispatch`] of its jobs, and checks, which run in the ordinary workspace. See docs/temporal.md.

mod activities;
mod attendance;
mod dispatch;
mod guest;
mod journal;
mod lifeline;
mod lookout;
mod messages;
mod parcel;
mod search;
mod server;
#[cfg(test)]
mod tests;
mod trial;
mod worker;
mod workflow;

pub use attendance::call_off;
pub use search::drive;
pub use trial::run_trial;
pub use worker::work;
