//! The three commands, run as a user runs them.

#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod install;
mod graveyard;
mod model;
mod real_ollama;
mod run;
mod shop;
mod time_of_death;
