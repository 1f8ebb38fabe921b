//! Settings from the environment and git config. A flag beats both, so callers try it first.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::base::env::Env;
use crate::base::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Settings {
    env: Env,
    entries: Arc<Vec<Entry>>,
}

#[derive(Debug, Clone)]
struct Entry {
    from_repository: bool,
    key: String,
    value: String,
}

impl Settings {
    /// Reads the output of `git config -z --list --show-scope`.
    pub fn parse(env: &Env, listing: &[u8]) -> Self {
        let mut fields = listing.split_str("\0");
        let mut entries = Vec::new();
        while let (Some(scope), Some(pair)) = (fields.next(), fields.next()) {
            // A key with no value is git's way to write true.
            let (key, value) = pair.split_once_str("\n").unwrap_or((pair, b"true"));
            entries.push(Entry {
                from_repository: matches!(scope, b"local" | b"worktree"),
                key: key.to_str_lossy().into_owned(),
                value: value.to_str_lossy().into_owned(),
            });
        }
        Self {
            env: env.clone(),
            entries: Arc::new(entries),
        }
    }

    /// For commands that scan: a repository that is merely found may not name a server or command.
    #[must_use]
    pub fn without_repository(&self) -> Self {
        let entries = self.entries.iter().filter(|entry| !entry.from_repository);
        Self {
            env: self.env.clone(),
            entries: Arc::new(entries.cloned().collect()),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.key.as_str())
    }

    /// Every value of a git config key, in git's order.
    pub fn config_all<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a str> {
        self.entries
            .iter()
            .filter(move |entry| entry.key.eq_ignore_ascii_case(key))
            .map(|entry| entry.value.as_str())
    }

    pub fn config(&self, key: &str) -> Option<&str> {
        self.config_all(key).last()
    }

    pub fn config_bool(&self, key: &str) -> Result<Option<bool>> {
        let parse = |text: &str| {
            parse_git_bool(text).ok_or_else(|| {
                Error::usage(format!("bad value '{text}' for {key}")).hint("use true or false")
            })
        };
        self.config(key).map(parse).transpose()
    }

    /// The environment variable, else the git config key. Empty counts as unset.
    pub fn text(&self, variable: &str, key: &str) -> Option<&str> {
        let text = self.env.var(variable).or_else(|| self.config(key));
        text.filter(|text| !text.is_empty())
    }

    /// As [`Self::text`], with an error that says where a bad value came from.
    pub fn parsed<T: FromStr<Err: Display>>(&self, variable: &str, key: &str) -> Result<Option<T>> {
        let Some(text) = self.text(variable, key) else {
            return Ok(None);
        };
        text.trim().parse().map(Some).map_err(|cause| {
            let origin = self.env.var(variable).map_or(key, |_| variable);
            Error::usage(format!("bad value '{text}' for {origin}: {cause}"))
                .hint(format!("correct or unset {origin}"))
        })
    }
}

pub fn parse_git_bool(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" | "" => Some(false),
        number => number.parse::<i64>().ok().map(|number| number != 0),
    }
}
