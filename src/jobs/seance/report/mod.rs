//! What the graveyard and the record say: the values behind every screen and the JSON.
//!
//! Text that came from a repository is already redacted here, but may still hold control
//! characters and markup.

mod cause;
mod graveyard;
mod record;

pub use crate::outside::git::{FileStatus, Operation};
pub use cause::*;
pub use graveyard::*;
pub use record::*;
