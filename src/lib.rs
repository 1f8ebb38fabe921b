//! Three git subcommands that make a repository's past answer for itself.
//!
//! The library exists to serve the three binaries, and exports only their entry points.

mod base;
mod evidence;
mod front;
mod jobs;
#[cfg(test)]
mod layers;
mod outside;
#[cfg(test)]
mod testing;

use std::process::ExitCode;

use front::cli;

pub fn pamyo_main() -> ExitCode {
    cli::main::<cli::pamyo::PamyoArgs>()
}
pub fn time_of_death_main() -> ExitCode {
    cli::main::<cli::time_of_death::TimeOfDeathArgs>()
}
pub fn seance_main() -> ExitCode {
    cli::main::<cli::seance::SeanceArgs>()
}
