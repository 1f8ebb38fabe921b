//! Which server the settings name, and whether it is on this machine.

use std::fmt;
use std::net::Ipv6Addr;

use serde::Serialize;
use url::{Host, Url};

use crate::base::context::Context;
use crate::base::error::{Error, Result};
use crate::base::redact::redact;

const OLLAMA_CLOUD: &str = "ollama.com";
const OLLAMA_PORT: u16 = 11434;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Api {
    Ollama,
    OpenAi,
}

/// Not `Debug`, since it holds the key.
#[derive(Clone)]
pub struct ModelServer {
    pub api: Api,
    pub api_key: Option<String>,
    /// The variable or git config key that named it, or that would name another.
    pub setting: &'static str,
    pub base: Url,
}

impl ModelServer {
    pub fn from_settings(context: &Context) -> Result<Self> {
        let variable = |name| context.env.var(name);
        let config = |key| context.settings.config(key).filter(|text| !text.is_empty());
        let named = [
            (
                Api::OpenAi,
                "SEANCE_LLM_BASE_URL",
                variable("SEANCE_LLM_BASE_URL"),
            ),
            (Api::Ollama, "OLLAMA_HOST", variable("OLLAMA_HOST")),
            (Api::OpenAi, "seance.baseUrl", config("seance.baseUrl")),
            (Api::Ollama, "seance.host", config("seance.host")),
        ];
        let (api, setting, text) = named
            .into_iter()
            .find_map(|(api, setting, text)| Some((api, setting, text?)))
            .unwrap_or((Api::Ollama, "OLLAMA_HOST", ""));
        let (base, example) = match api {
            Api::Ollama => (parse_ollama_host(text), "127.0.0.1:11434"),
            Api::OpenAi => (parse_base_url(text), "http://127.0.0.1:8080/v1"),
        };
        let base = base.ok_or_else(|| {
            super::failure(format!("bad value '{}' for {setting}", redact(text)))
                .hint(format!("write it like {example}, or unset it"))
        })?;
        let mut server = Self {
            api,
            api_key: None,
            setting,
            base,
        };
        let key = match api {
            Api::OpenAi => variable("SEANCE_LLM_API_KEY"),
            Api::Ollama => variable("OLLAMA_API_KEY").filter(|_| server.is_ollamas_cloud()),
        };
        server.api_key = key.map(|key| key.trim().to_owned());
        Ok(server)
    }

    pub fn is_ollamas_cloud(&self) -> bool {
        (self.base.scheme(), self.host()) == ("https", OLLAMA_CLOUD)
    }

    /// The same server through Ollama's own interface, which it may or may not have.
    pub fn as_ollama(&self) -> Self {
        let mut base = self.base.clone();
        if self.api == Api::OpenAi {
            let path = self.base.path().trim_end_matches('/');
            base.set_path(path.strip_suffix("/v1").unwrap_or(path));
        }
        Self {
            api: Api::Ollama,
            base,
            ..self.clone()
        }
    }

    pub fn url(&self, route: &str) -> String {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}{route}",
            self.base.path().trim_end_matches('/')
        ));
        url.into()
    }

    pub fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    pub fn is_loopback(&self) -> bool {
        crate::outside::http::is_loopback(&self.base)
    }

    pub fn unreachable(&self, cause: &str) -> Error {
        let setting = self.setting;
        let error = super::failure(format!(
            "cannot reach the model server at '{self}': {cause}"
        ));
        match self.api {
            _ if cause.contains("certificate") => {
                error.hint("if a private authority signed it, name that in SSL_CERT_FILE")
            }
            Api::Ollama if self.is_loopback() => error.hint(format!(
                "start it with 'ollama serve' (install it from https://ollama.com/download), \
                 set {setting}, or pass --no-model"
            )),
            _ => error.hint(format!(
                "check the server and {setting}, or pass --no-model"
            )),
        }
    }
}

/// The address without any password or query in it.
impl fmt::Display for ModelServer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.base.origin().ascii_serialization();
        write!(
            formatter,
            "{origin}{}",
            self.base.path().trim_end_matches('/')
        )
    }
}

fn unquote(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'']).trim()
}

/// Reads the variable as Ollama does: only an address without a scheme defaults to Ollama's port.
fn parse_ollama_host(text: &str) -> Option<Url> {
    let text = unquote(text);
    if text
        .trim_end_matches('/')
        .eq_ignore_ascii_case(OLLAMA_CLOUD)
    {
        return parse_url(&format!("https://{OLLAMA_CLOUD}"));
    }
    let (scheme, rest) = text
        .split_once("://")
        .map_or((None, text), |(s, rest)| (Some(s), rest));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let mut authority = match authority {
        _ if authority.parse::<Ipv6Addr>().is_ok() => format!("[{authority}]"),
        _ if authority.is_empty() || authority.starts_with(':') => format!("127.0.0.1{authority}"),
        _ => authority.trim_end_matches(':').to_owned(),
    };
    let last_part = authority.rsplit([']', '@']).next().unwrap_or_default();
    if scheme.is_none() && !last_part.contains(':') {
        authority = format!("{authority}:{OLLAMA_PORT}");
    }
    parse_url(&format!(
        "{}://{authority}/{path}",
        scheme.unwrap_or("http")
    ))
}

/// Forgives the whole route in place of its base, and a bare host with no `/v1`.
fn parse_base_url(text: &str) -> Option<Url> {
    let mut url = parse_url(unquote(text))?;
    let path = url.path().trim_end_matches('/').to_owned();
    match path.strip_suffix("/chat/completions") {
        Some(base) => url.set_path(base),
        None if path.is_empty() => url.set_path("/v1"),
        None => {}
    }
    Some(url)
}

fn parse_url(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok()?;
    // A server that listens on every address is reached on loopback.
    match url.host()? {
        Host::Ipv4(address) if address.is_unspecified() => url.set_host(Some("127.0.0.1")).ok()?,
        Host::Ipv6(address) if address.is_unspecified() => url.set_host(Some("[::1]")).ok()?,
        _ => {}
    }
    matches!(url.scheme(), "http" | "https").then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_host_is_read_as_ollama_reads_it() {
        for (text, wanted) in [
            ("", "http://127.0.0.1:11434/"),
            ("box", "http://box:11434/"),
            ("box:80", "http://box/"),
            ("http://box", "http://box/"),
            ("https://box", "https://box/"),
            (":9000", "http://127.0.0.1:9000/"),
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            ("http://0.0.0.0:9000", "http://127.0.0.1:9000/"),
            ("[::1]:9000", "http://[::1]:9000/"),
            ("[::1]", "http://[::1]:11434/"),
            ("::1", "http://[::1]:11434/"),
            ("[::]:9000", "http://[::1]:9000/"),
            ("box/ollama", "http://box:11434/ollama"),
            (" \" box:9000 \" ", "http://box:9000/"),
            ("'https://me:pw@box/a/'", "https://me:pw@box/a/"),
        ] {
            assert_eq!(
                parse_ollama_host(text).map(String::from).as_deref(),
                Some(wanted),
                "{text}"
            );
        }
        for text in ["box:99999", "ftp://box", "a b"] {
            assert_eq!(parse_ollama_host(text), None, "{text}");
        }
    }

    #[test]
    fn only_loopback_addresses_count_as_this_machine() {
        let server = |text| ModelServer {
            api: Api::Ollama,
            api_key: None,
            setting: "",
            base: parse_ollama_host(text).unwrap(),
        };
        for text in ["", "LOCALHOST", "127.0.0.2", "::1", "0.0.0.0:1"] {
            assert!(server(text).is_loopback(), "{text}");
        }
        for text in [
            "localhost.example",
            "127.0.0.1.example",
            "http://localhost@box.example",
            "192.0.2.1",
        ] {
            assert!(!server(text).is_loopback(), "{text}");
        }
        let proxied = server("https://me:pw@box.example/ai/");
        assert_eq!(proxied.to_string(), "https://box.example/ai");
        assert_eq!(
            proxied.url("/api/tags"),
            "https://me:pw@box.example/ai/api/tags"
        );
    }

    #[test]
    fn a_base_url_may_lack_its_version_or_hold_the_whole_route() {
        for text in [
            "http://box",
            "http://box/v1",
            "http://box/v1/chat/completions/",
        ] {
            assert_eq!(parse_base_url(text).unwrap().as_str(), "http://box/v1");
        }
        assert_eq!(parse_base_url("box:8080/v1"), None);
    }
}
