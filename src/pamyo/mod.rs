//! `git pamyo`: why a line is as it is.
