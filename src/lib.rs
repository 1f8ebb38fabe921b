//! Three git subcommands that make a repository's past answer for itself.
//!
//! The library exists to serve the three binaries, and exports only their entry points.

mod cli;
mod context;
mod date;
mod demo;
mod env;
mod error;
mod evidence;
mod files;
mod git;
mod http;
mod install;
mod model;
mod outcome;
mod pamyo;
mod platform;
mod render;
mod seance;
mod settings;
mod sync;
#[cfg(test)]
mod testing;
mod text;
mod time_of_death;
mod trace;
mod verify;
mod web;

use std::process::ExitCode;
pub fn pamyo_main() -> ExitCode {
    cli::main::<cli::pamyo::PamyoArgs>()
}
pub fn time_of_death_main() -> ExitCode {
    cli::main::<cli::time_of_death::TimeOfDeathArgs>()
}
pub fn seance_main() -> ExitCode {
    cli::main::<cli::seance::SeanceArgs>()
}
