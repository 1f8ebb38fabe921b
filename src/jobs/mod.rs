//! The work itself: a request in, events out, a report back. A job prints nothing.

pub mod demo;
pub mod install;
pub mod pamyo;
pub mod seance;
pub mod time_of_death;
