//! Who may talk to the server, and what a browser may do with its replies.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use sha2::{Digest, Sha256};

use super::refusal::{Refusal, Served};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

/// Shared with recordings. Trusted Types make every way from a string to markup throw.
pub const POLICY: &str = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
const SERVED_POLICY: &str =
    "script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub struct Guard {
    /// The values of `Host` that are ours. Empty admits any.
    hosts: Vec<String>,
    /// `None` in the public room.
    token: Option<String>,
    /// Stands in for the token once. A browser's command line is visible to every user.
    ticket: Mutex<Option<String>>,
}

impl Guard {
    pub fn private(address: SocketAddr) -> Result<Self> {
        let port = address.port();
        let names = ["127.0.0.1", "localhost", "[::1]"];
        let mut hosts: Vec<_> = names.map(|name| format!("{name}:{port}")).into();
        hosts.push(address.to_string());
        if port == 80 {
            hosts.extend(names.map(str::to_owned));
        }
        Ok(Self {
            hosts,
            token: Some(secret()?),
            ticket: Mutex::default(),
        })
    }

    pub fn public(hosts: Vec<String>) -> Self {
        Self {
            hosts,
            token: None,
            ticket: Mutex::default(),
        }
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    pub fn issue_ticket(&self) -> Result<String> {
        Ok(lock(&self.ticket).insert(secret()?).clone())
    }

    pub fn redeem(&self, offered: &str) -> Served<&str> {
        let ticket = lock(&self.ticket).take_if(|ticket| is_same(ticket, offered));
        ticket.and(self.token()).ok_or_else(no_token)
    }

    fn admit(&self, path: &str, headers: &HeaderMap) -> Served<()> {
        let text = |name: &str| Some(headers.get(name)?.to_str().unwrap_or_default());
        let host = text("host").unwrap_or_default();
        let is_ours = |ours: &String| ours.eq_ignore_ascii_case(host);
        if !self.hosts.is_empty() && !self.hosts.iter().any(is_ours) {
            return Err(
                Refusal::forbidden("this server does not answer to that name")
                    .hint("open the address that 'git seance serve' printed"),
            );
        }
        // A link from elsewhere may open the page, but may not call the API.
        let is_api = path.starts_with("/api/");
        let is_foreign = text("origin").is_some_and(|origin| !self.is_own_origin(origin, host))
            || is_api && matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
        if is_foreign {
            return Err(Refusal::forbidden("requests from other sites are refused"));
        }
        let offered = text("authorization").and_then(|value| value.split_once(' '));
        let offered = offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        match self.token() {
            Some(token) if is_api && !offered.is_some_and(|(_, it)| is_same(token, it)) => {
                Err(no_token())
            }
            _ => Ok(()),
        }
    }

    fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        // Only the public room can be behind a proxy that speaks TLS.
        let secure = origin
            .strip_prefix("https://")
            .filter(|_| self.token.is_none());
        let name = secure.or(origin.strip_prefix("http://"));
        name.is_some_and(|name| name.eq_ignore_ascii_case(host))
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admit(request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => axum::response::IntoResponse::into_response(refusal),
    };
    let is_unauthorised = response.status() == StatusCode::UNAUTHORIZED;
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    if let Ok(policy) = HeaderValue::try_from(format!("{POLICY}; {SERVED_POLICY}")) {
        headers.insert(header::CONTENT_SECURITY_POLICY, policy);
    }
    if is_unauthorised {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

fn no_token() -> Refusal {
    Refusal::new(
        StatusCode::UNAUTHORIZED,
        "the token is missing or out of date",
    )
    .hint("open the address that 'git seance serve' printed: each run has its own token")
}

/// Digests are compared, so the time taken says nothing about the secret.
fn is_same(secret: &str, offered: &str) -> bool {
    Sha256::digest(secret) == Sha256::digest(offered)
}

fn secret() -> Result<String> {
    let mut bytes = [0_u8; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot make a token: {cause}")))?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}
