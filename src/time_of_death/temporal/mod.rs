//! The search as a Temporal workflow, whose checks run on any number of machines.
//!
//! The [`client`] puts the case into a [`parcel`], starts the [`workflow`] with it, and copies each
//! result from the workflow's [`journal`] into the case. A [`worker`] runs the workflow and its
//! [`activities`]: plans, which are the ordinary search plus a [`dispatch`] of its jobs, and checks,
//! which run in the ordinary workspace. See docs/temporal.md.

mod activities;
mod client;
mod dispatch;
mod journal;
mod lifeline;
mod lookout;
mod messages;
mod parcel;
mod server;
mod worker;
mod workflow;

pub use client::{call_off, drive};
pub use worker::work;
