//! The three commands, run as a user runs them.

#[path = "../support/mod.rs"]
mod support;

mod asking;
mod forge;
mod ghost;
mod graveyard;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod install;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod messy_input;
mod model;
mod no_good;
mod notes;
mod pamyo;
mod parity;
mod postmortem;
mod real_ollama;
mod review;
mod run;
mod serve;
mod shop;
#[cfg(all(unix, feature = "temporal"))]
mod temporal;
mod time_of_death;
#[cfg(all(unix, feature = "sentry"))]
mod tracing;
#[cfg(all(unix, not(all(feature = "sentry", feature = "temporal"))))]
mod without_features;
