//! The models that a server has, where each one runs, and which of them to recommend.

use serde::Serialize;
use serde_json::{Value, json};

use super::http::{self, Timeouts};
use super::protocol::{explanation, foreign};
use super::server::{Api, ModelServer};
use crate::base::context::Context;
use crate::base::error::Result;

/// Best first. Each is a whole name, or the start of one that goes on with a variant.
const RECOMMENDED: [&str; 6] = [
    "gemma4:latest",
    "gemma4:e4b",
    "gemma4:12b",
    "gemma4:",
    "gemma3:4b",
    "gemma3:latest",
];

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Listed {
    pub name: String,
    /// Where it runs, if the server forwards it.
    pub remote_host: Option<String>,
}

pub fn list(context: &Context, server: &ModelServer, timeouts: Timeouts) -> Result<Listing> {
    let (route, field, name) = match server.api {
        Api::Ollama => ("/api/tags", "models", "name"),
        Api::OpenAi => ("/models", "data", "id"),
    };
    let response = http::request(context, server, route, None, timeouts)?;
    let (status, body) = (response.status, response.text()?);
    if matches!(status, 401 | 403) {
        let why = explanation(server, &body);
        let error = super::failure(format!("'{server}' answered {status}{why}"));
        return Ok(Err(
            error.hint(format!("check SEANCE_LLM_API_KEY and {}", server.setting))
        ));
    }
    let listing: Value = serde_json::from_str(&body).unwrap_or_default();
    let Some(models) = listing.get(field).filter(|_| status == 200) else {
        return Ok(Err(foreign(server)));
    };
    let listed = |model: &Value| {
        let name = model[name].as_str().or(model["model"].as_str())?;
        let remote_host = model["remote_host"]
            .as_str()
            .filter(|host| !host.is_empty());
        Some(Listed {
            name: name.to_owned(),
            remote_host: remote_host.or(cloud_host(name)).map(str::to_owned),
        })
    };
    Ok(Ok(models
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(listed)
        .collect()))
}

/// An error here comes from a server that was reached, and may still chat.
pub type Listing = Result<Vec<Listed>>;

/// Ollama forwards these names to its own cloud without listing them.
pub fn cloud_host(name: &str) -> Option<&'static str> {
    let name = name.trim().to_ascii_lowercase();
    let (_, tag) = name.rsplit_once(':')?;
    (tag == "cloud" || tag.ends_with("-cloud")).then_some("ollama.com")
}

pub fn find<'a>(models: &'a [Listed], name: &str) -> Option<&'a Listed> {
    let name = full_name(name);
    models.iter().find(|model| full_name(&model.name) == name)
}

/// Never a model that runs elsewhere.
pub fn recommended(models: &[Listed]) -> Option<&Listed> {
    let local = || models.iter().filter(|model| model.remote_host.is_none());
    let best = |start: &&str| {
        let variants = local().filter(|model| full_name(&model.name).starts_with(start));
        variants.min_by_key(|model| (model.name.len(), &model.name))
    };
    RECOMMENDED.iter().find_map(best)
}

pub fn without_local(name: &str) -> &str {
    let parts = name.trim().rsplit_once(':');
    parts
        .filter(|(_, end)| end.eq_ignore_ascii_case("local"))
        .map_or(name.trim(), |(start, _)| start)
}

/// Ollama ignores case, and fills in its own registry, namespace and tag.
fn full_name(name: &str) -> String {
    let name = without_local(name).to_ascii_lowercase();
    let name = name
        .split_once("://")
        .map_or(name.as_str(), |(_, rest)| rest);
    let name = name.strip_prefix("registry.ollama.ai/").unwrap_or(name);
    let name = name.strip_prefix("library/").unwrap_or(name);
    match name
        .rsplit('/')
        .next()
        .is_some_and(|last| last.contains(':'))
    {
        true => name.to_owned(),
        false => format!("{name}:latest"),
    }
}

/// The most tokens that an Ollama model takes, if the server says. It clamps a larger `num_ctx`.
pub fn longest_context(context: &Context, server: &ModelServer, name: &str) -> Option<usize> {
    let question = json!({"model": name});
    let response = http::request(
        context,
        server,
        "/api/show",
        Some(&question),
        Timeouts::LOOK_UP,
    );
    let shown: Value = serde_json::from_str(&response.ok()?.text().ok()?).ok()?;
    let info = &shown["model_info"];
    let length =
        info[format!("{}.context_length", info["general.architecture"].as_str()?)].as_u64()?;
    length.try_into().ok().filter(|&length| length > 0)
}
