//! Tracing, on real repositories.
