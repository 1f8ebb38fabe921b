//! `git time-of-death`: the commit, then the hunk, that broke a check.
