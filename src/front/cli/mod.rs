//! Arguments in; output and an exit status out.

mod completions;
mod flags;
mod invocation;
#[cfg(test)]
mod manual;
pub mod pamyo;
pub mod seance;
pub mod time_of_death;

pub use flags::{CommonFlags, ModelFlags};
pub use invocation::{Command, Exit, Invocation, main};

/// What help, the manual pages and the completions are all made from.
fn definitions() -> [clap::Command; 3] {
    use clap::CommandFactory;
    [
        pamyo::PamyoArgs::command(),
        time_of_death::TimeOfDeathArgs::command(),
        seance::SeanceArgs::command(),
    ]
}
