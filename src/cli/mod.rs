//! Arguments in; output and an exit status out.

mod flags;
mod invocation;
pub mod pamyo;
pub mod seance;
pub mod time_of_death;

pub use flags::{CommonFlags, ModelFlags};
pub use invocation::{Command, Invocation, Status, main};
