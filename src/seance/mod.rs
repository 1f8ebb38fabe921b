//! `git seance`: the graveyard and its ghosts.
