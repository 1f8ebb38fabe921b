//! `git seance`: the graveyard and its ghosts.

pub mod moment;
pub mod report;
