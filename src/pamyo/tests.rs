//! Whole answers, on real repositories.
