//! How any HTTP request is made: no redirects, no proxy for this machine, and a time limit.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};
use url::{Host, Url};

use crate::base::env::Env;

/// An agent for requests to `url`, with limits on connecting and on each later stage.
pub fn agent(env: &Env, url: &Url, connect: Duration, each_stage: Duration) -> Agent {
    let mut config = Agent::config_builder()
        .user_agent(concat!("git-seance/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        // A proxy or a redirect would carry evidence to a host that the user was not told of.
        .proxy(Proxy::try_from_env().filter(|_| !is_loopback(url)))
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
    config.build().new_agent()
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
