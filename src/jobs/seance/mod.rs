//! `git seance`: the graveyard and its ghosts.
//!
//! `find` walks the folders, a `survey` reads each repository, and `tombstone` carves it with the
//! help of `risk` and the `coroner`. A `record` starts from the same tombstone, and digs deeper.

mod archive;
mod branches;
mod changes;
pub mod commit_diff;
mod contents;
mod coroner;
pub mod find;
pub mod ghost;
mod graveyard;
mod heartbeat;
pub mod phrases;
mod recent_history;
mod record;
pub mod report;
mod risk;
pub(crate) mod search;
mod secrets;
pub mod sources;
mod successor;
mod survey;
mod texts;
mod todos;
mod tombstone;
mod unversioned;
mod user;
mod watchdog;

#[cfg(test)]
mod tests;

pub use archive::{
    ArchiveRequest, Archived, BroughtIn, LeftOut, RestoreRequest, Restored, archive, restore,
};
pub use find::is_above_projects;
pub use graveyard::{GraveyardEvent, GraveyardRequest, graveyard, roots};
pub use record::{RecordRequest, record};
pub use search::{GraveyardSearchRequest, search};
