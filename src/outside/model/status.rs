//! The state of the model server, for `git seance doctor` and the console. It sends no evidence.

use serde::Serialize;

use super::catalogue::{self, Listed};
use super::choice::{self, Speaker};
use super::client::Locality;
use super::failure;
use super::http::Timeouts;
use super::server::{Api, ModelServer};
use crate::base::context::Context;
use crate::base::error::Result;

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ModelStatus {
    /// The address, unless its setting is malformed.
    pub server: Option<String>,
    pub api: Option<Api>,
    pub reachable: bool,
    pub models: Vec<Listed>,
    /// The model that a setting names. Without one, a `problem` is no fault: models are optional.
    pub configured: Option<String>,
    /// Who speaks when no flag is given.
    pub speaker: Speaker,
    /// The host to which evidence would then go, if it would leave this machine.
    pub evidence_goes_to: Option<String>,
    /// Why the built-in engine speaks.
    pub problem: Option<String>,
    pub hints: Vec<String>,
}

/// The only error is an interruption.
pub fn status(context: &Context) -> Result<ModelStatus> {
    let mut status = ModelStatus {
        configured: choice::configured_name(context).map(str::to_owned),
        ..ModelStatus::default()
    };
    if let Err(error) = examine(context, &mut status) {
        status.problem = Some(error.message);
        status.hints = error.hints;
    }
    context.cancel.check()?;
    Ok(status)
}

fn examine(context: &Context, status: &mut ModelStatus) -> Result<()> {
    let server = ModelServer::from_settings(context)?;
    status.server = Some(server.to_string());
    status.api = Some(server.api);
    choice::wanted_context(context)?;
    let listing = catalogue::list(context, &server, Timeouts::LOOK_UP)?;
    status.reachable = true;
    status.models = listing?;
    let marked = match server.api {
        Api::Ollama => Some(status.models.clone()),
        Api::OpenAi => choice::ollama_models(context, &server)?,
    };
    let host_of = |name: &str| match choice::place_of(&server, name, marked.as_deref()) {
        Locality::Elsewhere(host) => Some(host),
        Locality::Here | Locality::Unknown => None,
    };
    for model in &mut status.models {
        model.remote_host = host_of(&model.name);
    }

    let name = match &status.configured {
        Some(name) => name,
        None if server.api == Api::OpenAi || !server.is_loopback() => {
            return Err(choice::needs_a_name(&server));
        }
        None => {
            let none = || {
                failure("no recommended model is installed").hint(
                    "run 'ollama pull gemma3:4b' (or gemma4:e4b with 24 GB of memory), \
                 or name any model with 'git config --global seance.model NAME'",
                )
            };
            &catalogue::recommended(&status.models)
                .ok_or_else(none)?
                .name
        }
    };
    let is_known =
        catalogue::find(&status.models, name).is_some() || catalogue::cloud_host(name).is_some();
    // Many OpenAI-compatible servers answer to any name.
    if !is_known && server.api == Api::Ollama {
        return Err(super::protocol::not_installed(&server, name));
    }
    status.evidence_goes_to = host_of(name);
    status.speaker = Speaker::Model {
        model: name.clone(),
        local: status.evidence_goes_to.is_none(),
    };
    Ok(())
}
