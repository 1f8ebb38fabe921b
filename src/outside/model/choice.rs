//! Who speaks: the model named by a flag or setting, else a recommended one that runs on this
//! machine, else the built-in engine.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, panic, thread};

use serde::{Deserialize, Serialize};

use super::catalogue::{self, Listed};
use super::client::{Locality, Model};
use super::http::Timeouts;
use super::server::{Api, ModelServer};
use super::{failure, fall_back};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};

const DEFAULT_CONTEXT: usize = 6144;
/// Below this, the instructions alone leave no room for evidence.
const SMALLEST_CONTEXT: usize = 512;
/// A server that has not listed its models by now may never do so.
const SLOW_LOOK_UP: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelChoice {
    #[default]
    Auto,
    Named(String),
    None,
}

impl ModelChoice {
    pub(crate) fn from_flags(model: Option<String>, no_model: bool) -> Self {
        match model {
            _ if no_model => Self::None,
            Some(name) if !name.trim().is_empty() => Self::Named(name),
            _ => Self::Auto,
        }
    }
}

/// Who gave an answer, for its report.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "engine", rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Speaker {
    #[default]
    BuiltIn,
    Model {
        model: String,
        /// False when evidence left this machine, or may have.
        local: bool,
    },
}

impl fmt::Display for Speaker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => write!(formatter, "the built-in engine"),
            Self::Model { model, local: true } => write!(formatter, "{model}"),
            Self::Model { model, .. } => write!(formatter, "{model} (remote)"),
        }
    }
}

/// `None` means the built-in engine. The user has been warned if they had asked for a model.
pub fn choose(context: &Context, choice: &ModelChoice) -> Result<Option<Model>> {
    if *choice == ModelChoice::None {
        return Ok(None);
    }
    let name = wanted_name(context, choice);
    let chosen = ModelServer::from_settings(context).and_then(|server| match name {
        Some(name) => named(context, server, name).map(Some),
        None => automatic(context, server),
    });
    context.cancel.check()?;
    chosen.or_else(|error| fall_back(context, &error).map(|()| None))
}

/// As [`choose`]. If a model is to speak, `preview` is first called with its name, to show the
/// built-in answer. That does not wait for a named model's server, which may hang.
pub fn choose_after_preview(
    context: &Context,
    choice: &ModelChoice,
    preview: impl FnOnce(&str) -> Result<()>,
) -> Result<Option<Model>> {
    thread::scope(|scope| {
        let (working, ended) = mpsc::channel::<()>();
        let look_up = scope.spawn(move || {
            let _working = working;
            choose(context, choice)
        });
        let chosen = || look_up.join().unwrap_or_else(|it| panic::resume_unwind(it));
        let is_slow = |_: &&str| ended.recv_timeout(SLOW_LOOK_UP) == Err(RecvTimeoutError::Timeout);
        if let Some(name) = wanted_name(context, choice).filter(is_slow) {
            return preview(name).and_then(|()| chosen());
        }
        let model = chosen()?;
        model.as_ref().map(|it| preview(it.name())).transpose()?;
        Ok(model)
    })
}

fn wanted_name<'a>(context: &'a Context, choice: &'a ModelChoice) -> Option<&'a str> {
    match choice {
        ModelChoice::None => None,
        ModelChoice::Named(name) => Some(name.trim()),
        ModelChoice::Auto => configured_name(context),
    }
}

pub(super) fn configured_name(context: &Context) -> Option<&str> {
    let name = context.settings.text("SEANCE_MODEL", "seance.model");
    name.map(str::trim).filter(|name| !name.is_empty())
}

pub(super) fn needs_a_name(server: &ModelServer) -> Error {
    failure(format!("no model is named for '{server}'"))
        .hint("pass --model NAME, or run 'git config --global seance.model NAME'")
}

fn automatic(context: &Context, server: ModelServer) -> Result<Option<Model>> {
    // Such a server's list does not say where a model runs.
    if server.api == Api::OpenAi {
        return Err(needs_a_name(&server));
    }
    if !server.is_loopback() {
        return Ok(None);
    }
    // Most people have no server, and did not ask for one.
    let Ok(Ok(models)) = catalogue::list(context, &server, Timeouts::GLANCE) else {
        return Ok(None);
    };
    catalogue::recommended(&models)
        .map(|model| sized(context, server, &model.name, Locality::Here, true))
        .transpose()
}

fn named(context: &Context, server: ModelServer, name: &str) -> Result<Model> {
    let models = ollama_models(context, &server)?;
    // NAME:local is NAME if that runs here. If not, the server is left to refuse it.
    let plain = catalogue::without_local(name);
    let place = place_of(&server, plain, models.as_deref());
    let name = if place == Locality::Here && server.api == Api::Ollama {
        plain
    } else {
        name
    };
    let is_listed = models.is_some_and(|models| catalogue::find(&models, name).is_some());
    sized(context, server, name, place, is_listed)
}

/// Only Ollama's own list marks a forwarded model, and Ollama may be behind either setting.
pub(super) fn ollama_models(
    context: &Context,
    server: &ModelServer,
) -> Result<Option<Vec<Listed>>> {
    if server.api == Api::OpenAi && !server.is_loopback() {
        return Ok(None);
    }
    let ollama = server.as_ollama();
    match catalogue::list(context, &ollama, Timeouts::LOOK_UP) {
        Ok(listing) => Ok(listing.ok()),
        Err(error) if server.api == Api::OpenAi && error.kind == ErrorKind::Model => Ok(None),
        Err(error) => Err(error),
    }
}

pub(super) fn place_of(server: &ModelServer, name: &str, models: Option<&[Listed]>) -> Locality {
    let listed = models.and_then(|models| catalogue::find(models, name));
    let forwarded = listed.and_then(|model| model.remote_host.as_deref());
    match forwarded.or(catalogue::cloud_host(name)) {
        Some(host) => Locality::Elsewhere(host.to_owned()),
        None if !server.is_loopback() => Locality::Elsewhere(server.host().to_owned()),
        None if models.is_none() && server.api == Api::Ollama => Locality::Unknown,
        None => Locality::Here,
    }
}

pub(super) fn wanted_context(context: &Context) -> Result<usize> {
    let tokens = context.settings.parsed("SEANCE_CTX", "seance.ctx")?;
    match tokens.unwrap_or(DEFAULT_CONTEXT) {
        tokens if tokens < SMALLEST_CONTEXT => Err(Error::usage(format!(
            "a context of {tokens} tokens is too small"
        ))
        .hint(format!(
            "set SEANCE_CTX or seance.ctx to {SMALLEST_CONTEXT} or more, or unset it"
        ))),
        tokens => Ok(tokens),
    }
}

fn sized(
    context: &Context,
    server: ModelServer,
    name: &str,
    place: Locality,
    is_listed: bool,
) -> Result<Model> {
    let wanted = wanted_context(context)?;
    let longest = is_listed.then(|| catalogue::longest_context(context, &server.as_ollama(), name));
    let tokens = longest
        .flatten()
        .map_or(wanted, |longest| longest.min(wanted));
    Ok(Model::new(server, name, place, tokens))
}
