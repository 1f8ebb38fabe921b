//! How any HTTP request is made: no redirects, no proxy for this machine, and a time limit.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};
use url::{Host, Url};

use crate::base::env::Env;
use crate::base::error::{Error, Result};

/// An agent for requests to `url`, with limits on connecting and on each later stage.
pub fn agent(env: &Env, url: &Url, connect: Duration, each_stage: Duration) -> Result<Agent> {
    let mut config = Agent::config_builder()
        .user_agent(concat!("git-seance/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .proxy(proxy_for(env, url)?.map(|(_, proxy)| proxy))
        // A redirect would carry evidence to a host that the user was not told of.
        .max_redirects(0)
        .timeout_connect(Some(connect))
        // Not one global timeout, for which every name is resolved on a thread of its own.
        .timeout_send_body(Some(each_stage))
        .timeout_recv_response(Some(each_stage))
        .timeout_recv_body(Some(each_stage));
    if url.scheme() == "https" {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but needs only a C compiler"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider)
            .root_certs(own_roots(env).unwrap_or(RootCerts::WebPki));
        config = config.tls_config(tls.build());
    }
    Ok(config.build().new_agent())
}

/// The proxy that curl would use, and the variable that names it; but none for this machine.
pub fn proxy_for(env: &Env, url: &Url) -> Result<Option<(&'static str, Proxy)>> {
    let first_set =
        |names: &[&'static str]| names.iter().find_map(|&name| Some((name, env.var(name)?)));
    // Like curl, this ignores HTTP_PROXY, which a web server sets from a request's header.
    let named = match url.scheme() {
        "https" => first_set(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
        _ => first_set(&["http_proxy", "all_proxy", "ALL_PROXY"]),
    };
    let Some((name, address)) = named.filter(|_| !is_loopback(url)) else {
        return Ok(None);
    };
    let (_, exempt) = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    // The matcher would go direct past a proxy that it cannot read, so it gets only the exceptions.
    let matcher = Matcher::builder().all("proxy").no(exempt).build();
    let target = url.origin().ascii_serialization().parse();
    if exempt.trim() == "*" || target.is_ok_and(|target| matcher.intercept(&target).is_none()) {
        return Ok(None);
    }
    let proxy = Proxy::new(address.trim()).map_err(|_| {
        Error::usage(format!("{name} does not name a proxy"))
            .hint("write it like http://proxy:3128 or socks5h://proxy:1080, or unset it")
    })?;
    Ok(Some((name, proxy)))
}

/// A company's own server is signed by the company's own authority.
fn own_roots(env: &Env) -> Option<RootCerts> {
    let pem = fs::read(env.var_os("SSL_CERT_FILE")?).ok()?;
    let certificates = parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Some(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In capitals, since Windows knows no case here.
    fn variable_used(settings: &[(&str, &str)], url: &str) -> Result<Option<String>> {
        let variables = settings
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        let env = Env::new(variables, "/".into())?;
        Ok(proxy_for(&env, &url.parse().unwrap())?.map(|(name, _)| name.to_uppercase()))
    }

    #[test]
    fn each_scheme_has_its_own_variable_and_then_the_common_one() {
        let (secure, plain) = (
            ("HTTPS_PROXY", "proxy:3128"),
            ("http_proxy", "http://proxy"),
        );
        let all = ("ALL_PROXY", "socks5h://me:secret@proxy:1080");
        for (settings, url, expected) in [
            (&[secure][..], "http://192.168.1.9:11434", None),
            (&[secure, all], "http://box", Some("ALL_PROXY")),
            (&[secure, plain, all], "http://box", Some("HTTP_PROXY")),
            (&[secure, plain, all], "https://box", Some("HTTPS_PROXY")),
            (&[plain], "https://box", None),
            (&[all], "http://localhost:11434", None),
        ] {
            assert_eq!(
                variable_used(settings, url).unwrap().as_deref(),
                expected,
                "{url}"
            );
        }
    }

    #[test]
    fn exceptions_may_be_spaced_domains_ranges_or_everything() {
        for (exempt, url, is_proxied) in [
            ("a, box", "http://box:11434", false),
            ("a, .corp.example", "https://ai.CORP.example", false),
            ("corp.example", "https://notcorp.example", true),
            ("a, 192.168.0.0/16", "http://192.168.1.9", false),
            ("192.168.0.0/16", "http://10.0.0.1", true),
            ("*", "http://box", false),
            ("*", "http://10.0.0.1", false),
        ] {
            let used = variable_used(&[("ALL_PROXY", "proxy"), ("NO_PROXY", exempt)], url);
            assert_eq!(used.unwrap().is_some(), is_proxied, "{exempt} {url}");
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_read_is_an_error_and_no_way_round() {
        let error =
            variable_used(&[("ALL_PROXY", "gopher://me:secret@x")], "http://box").unwrap_err();
        assert_eq!(
            error.message.to_lowercase(),
            "all_proxy does not name a proxy"
        );
    }
}
