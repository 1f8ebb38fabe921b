//! `git time-of-death`: the commit, then the hunk, that broke a check.
//!
//! The jobs are [`search()`] and [`resume`], [`replay()`] and [`autopsy()`], those on saved cases
//! ([`show`], [`diff`], [`list`], [`forget`]) and [`worker`].
//!
//! `search_and_resume` holds the steps in order, and `request` turns what was asked into a saved case.
//! `check_loop` then asks the pure `search_state` what to run, has it run in a `workspace`, and
//! appends each receipt to the case, from which a [`Report`] can be made at any moment.

mod advice;
pub(crate) mod autopsy;
pub mod case;
pub mod cause;
mod check_loop;
mod diagnosis;
pub mod event;
pub mod finding;
mod history;
mod imports;
mod judge;
mod look_back;
mod manual;
pub mod measure;
pub mod postmortem;
pub mod receipt;
pub mod recipe;
mod remote;
pub(crate) mod replay;
pub mod report;
mod request;
mod runner;
mod same_failure;
pub mod saved;
pub(crate) mod search;
mod search_and_resume;
mod search_state;
pub mod submodule;
mod summary;
#[cfg(feature = "temporal")]
mod temporal;
#[cfg(test)]
mod tests;
mod tracing;
mod trial;
pub mod wording;
mod workspace;

pub use autopsy::{AutopsyRequest, autopsy};
use case::{Case, OpenCase};
pub use check_loop::Limits;
pub use event::{Event, Progress};
pub use manual::{Onlooker, OnlookerQuestion, OnlookerReply};
pub use measure::Measure;
pub use remote::{WorkerRequest, Workers, worker};
pub use replay::{Proposal, ReplayRequest, replay};
pub use report::Report;
pub use request::{Check, SearchRequest, parse_jobs, parse_time};
use runner::LocalRunner;
pub use saved::{CaseRequest, ListRequest, diff, forget, list, show};
pub use search::{Outcome, Phase};
pub use search_and_resume::{ResumeRequest, resume, search};
