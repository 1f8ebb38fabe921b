//! The only code that uses git2 or starts git.
//!
//! git2 is quick to start, but cannot read every repository correctly. So each reader tries
//! [`Repo::with_git2`] and otherwise asks the git program, and callers never know which answered.

mod alter;
mod ancestry;
mod apply;
mod attributes;
mod checkouts;
mod clone_config;
mod clone_state;
mod commit;
mod descendants;
mod diff;
mod disposable;
mod fetch;
mod holdings;
mod hooks;
mod index;
mod library;
mod line_diff;
mod mailmap;
mod memory;
#[cfg(feature = "temporal")]
mod mirror;
mod notes;
mod objects;
mod oid;
mod patch;
mod path_history;
mod path_walk;
mod program;
mod provenance;
mod public_clone;
mod range;
mod refs;
mod remotes;
mod repo;
mod revisions;
mod running;
mod sample;
mod shape;
mod side_branches;
mod squash;
mod status;
mod tree;

#[cfg(test)]
mod shapes_test;

pub use alter::{Alterations, Content, FileAlteration, FileState, quoted};
pub use apply::{PatchDialect, Patcher, Rejection};
pub use checkouts::{Checkout, Operation};
pub use clone_state::CloneState;
pub use commit::{Commit, Signature};
pub use diff::Sides;
pub use disposable::{DisposableClone, Gitlink};
pub use holdings::{configured_work_tree, lenders, with_work_tree};
pub use index::IndexReport;
pub use line_diff::{Edit, line_edits};
pub use oid::Oid;
pub use patch::{FileDiff, FileSide, unquote};
pub use path_history::{PathHistory, Touch};
pub use program::{REPOSITORY_VARIABLES, read_settings, version};
pub use public_clone::{CloneLimits, clone_public};
pub use refs::{Refs, Remote};
pub use remotes::RemoteProbe;
pub use repo::Repo;
pub use sample::SampleRepo;
pub use status::{FileStatus, Work};
pub use tree::{FileMode, TreeEntry};
