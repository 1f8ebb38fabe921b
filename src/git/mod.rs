//! The only code that uses git2 or starts git.
