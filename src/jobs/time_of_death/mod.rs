//! `git time-of-death`: the commit, then the hunk, that broke a check.
//!
//! [`begin`] turns a request into a saved case. [`investigate`] then asks the pure [`search`] what
//! to run, has a [`Runner`] run it in a [`workspace`], and appends each receipt to the case, from
//! which a [`Report`] can be made at any moment.

pub mod advice;
pub mod autopsy;
pub mod case;
pub mod cause;
mod diagnosis;
pub mod driver;
pub mod finding;
pub mod history;
pub mod investigation;
pub mod judge;
mod likeness;
pub mod postmortem;
pub mod receipt;
pub mod recipe;
pub mod replay;
pub mod report;
mod request;
mod runner;
pub mod search;
#[cfg(feature = "temporal")]
mod temporal;
#[cfg(test)]
mod tests;
mod tracing;
pub mod trial;
pub mod venue;
pub mod workspace;

pub use case::{Case, OpenCase, Store};
pub use driver::{Event, Limits, investigate};
pub use report::{Report, list};
pub use request::{Check, MOST_JOBS, Request, begin};
pub use runner::LocalRunner;
pub use search::{Outcome, Phase};
