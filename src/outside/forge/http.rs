//! Requests to a forge's API: its token, its pages, its redirects and its rate limits.

use std::time::Duration;

use serde_json::Value;
use ureq::Agent;
use ureq::http::HeaderMap;
use url::Url;

use super::{Dialect, Project, token};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::outside::http;

const CONNECT: Duration = Duration::from_secs(5);
const EACH_STAGE: Duration = Duration::from_secs(15);
const LARGEST_REPLY: u64 = 16 << 20;
/// A forge that asks for a longer wait is given up on.
const LONGEST_WAIT_SECONDS: u64 = 5;
/// For one request: redirects, and a second try after a wait.
const MOST_TRIES: usize = 4;
const MOST_PAGES: usize = 10;

pub struct ForgeApi<'a> {
    pub dialect: Dialect,
    /// A list had more pages than were read. Whoever reports that clears it.
    pub was_cut: bool,
    context: &'a Context,
    project: &'a Project,
    agent: Agent,
    /// The project's own address in the API.
    base: Url,
    token: Option<(&'static str, &'a str)>,
    /// The project is known to be there, so that "not found" means only the thing asked for.
    is_visible: bool,
}

struct Reply {
    status: u16,
    headers: HeaderMap,
    /// Null unless it is JSON.
    body: Value,
}

impl<'a> ForgeApi<'a> {
    /// An unknown site is asked, with no token, which API it has.
    pub fn connect(context: &'a Context, project: &'a Project) -> Result<Self> {
        let address = |text: String| {
            Url::parse(&text).map_err(|cause| failure(format!("bad address '{text}': {cause}")))
        };
        for (dialect, landmark) in [
            (Dialect::Gitea, "version"),
            (Dialect::GitLab, "version"),
            (Dialect::GitHub, "meta"),
        ] {
            let (root, own) = project.api(dialect);
            let base = address(format!("{root}/{own}"))?;
            let api = Self {
                agent: http::agent(&context.env, &base, CONNECT, EACH_STAGE)?,
                dialect,
                was_cut: false,
                context,
                project,
                base,
                token: None,
                is_visible: false,
            };
            let is_spoken = match project.known_dialect() {
                Some(known) => known == dialect,
                None => {
                    let reply = api.send(&address(format!("{root}/{landmark}"))?)?;
                    matches!(reply.status, 200 | 401 | 403 | 429) && reply.body.is_object()
                }
            };
            if is_spoken {
                let token = token::token(&context.env, project, dialect);
                return Ok(Self { token, ..api });
            }
        }
        let site = &project.site;
        Err(
            failure(format!("'{site}' is not GitHub, GitLab, Gitea or Forgejo"))
                .hint("if its pages are elsewhere, set pamyo.forgeUrl to the project's address"),
        )
    }

    /// What is at `path` below the project; `None` if nothing is.
    pub fn get(&mut self, path: &str) -> Result<Option<Value>> {
        Ok(self.fetch(self.url(path))?.map(|reply| reply.body))
    }

    /// Every item of a list, page after page.
    pub fn list(&mut self, path: &str) -> Result<Vec<Value>> {
        let size = match self.dialect {
            Dialect::Gitea => "limit=50",
            _ => "per_page=100",
        };
        let mut items = Vec::new();
        // Pages are asked for by number, since a link may lead to another host.
        for page in 1..=MOST_PAGES {
            let mut url = self.url(path);
            url.set_query(Some(&format!("{size}&page={page}")));
            let Some(reply) = self.fetch(url)? else {
                return Ok(items);
            };
            let page = reply.body.as_array().cloned().unwrap_or_default();
            let is_empty = page.is_empty();
            items.extend(page);
            let total = reply.number("x-total-count").unwrap_or(0);
            let has_more = reply.header("link").contains("rel=\"next\"")
                || reply.number("x-next-page").is_some()
                || total > items.len() as u64;
            if is_empty || !has_more {
                return Ok(items);
            }
        }
        self.was_cut = true;
        Ok(items)
    }

    /// As [`Self::list`], but where a token is wanted and there is none, the list is cut to nothing.
    pub fn list_if_signed_in(&mut self, path: &str) -> Result<Vec<Value>> {
        match self.list(path) {
            Err(error) if error.kind == ErrorKind::Usage && self.token.is_none() => {
                self.was_cut = true;
                Ok(Vec::new())
            }
            items => items,
        }
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path()));
        url
    }

    fn fetch(&mut self, mut url: Url) -> Result<Option<Reply>> {
        let mut has_waited = false;
        for _ in 0..MOST_TRIES {
            let reply = self.send(&url)?;
            match (reply.status, reply.number("retry-after")) {
                (200, _) if reply.body.is_object() || reply.body.is_array() => {
                    self.is_visible = true;
                    return Ok(Some(reply));
                }
                // GitHub has 410 for a deleted issue, and 422 for a commit that was never pushed.
                (404 | 410 | 422, _) => return self.check_visible().map(|()| None),
                (301 | 302 | 307 | 308, _) => {
                    let moved = url.join(reply.header("location")).ok();
                    let moved = moved.filter(|moved| moved.origin() == url.origin());
                    url = moved.ok_or_else(|| self.refusal(&reply))?;
                }
                (403 | 429 | 503, Some(wait @ ..=LONGEST_WAIT_SECONDS)) if !has_waited => {
                    std::thread::sleep(Duration::from_secs(wait));
                    has_waited = true;
                }
                _ => return Err(self.refusal(&reply)),
            }
        }
        let site = &self.project.site;
        Err(failure(format!("'{site}' redirects without end")))
    }

    /// A private project looks like an absent one, and neither may pass for one with no tickets.
    fn check_visible(&mut self) -> Result<()> {
        let was_asked = std::mem::replace(&mut self.is_visible, true);
        if was_asked || self.fetch(self.base.clone())?.is_some() {
            return Ok(());
        }
        let error = failure(format!("'{}' is private or absent", self.project.url()));
        Err(error.hint(self.token_hint()))
    }

    fn send(&self, url: &Url) -> Result<Reply> {
        self.context.cancel.check()?;
        let unreachable = |cause: ureq::Error| {
            let cause = cause.to_string();
            let cause = cause.trim_start_matches("io: ").split(" (os error").next();
            let (site, cause) = (&self.project.site, cause.unwrap_or_default());
            failure(format!("cannot reach '{site}': {cause}"))
        };
        let mut request = self.agent.get(url.as_str());
        if let Some((_, token)) = self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request = request.header("Accept", "application/json");
        let (head, mut body) = request.call().map_err(unreachable)?.into_parts();
        let body = body.with_config().limit(LARGEST_REPLY).read_to_vec();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: serde_json::from_slice(&body.map_err(unreachable)?).unwrap_or_default(),
        })
    }

    fn refusal(&self, reply: &Reply) -> Error {
        let (site, status) = (&self.project.site, reply.status);
        let is_limited = status == 429
            || reply.number("x-ratelimit-remaining") == Some(0)
            || (status == 403 && reply.number("retry-after").is_some());
        match status {
            403 | 429 if is_limited => {
                let reset = reply.number("x-ratelimit-reset");
                let now = self.context.env.now().as_second().unsigned_abs();
                let wait = reset.map(|reset| reset.saturating_sub(now));
                let when = match reply.number("retry-after").or(wait) {
                    Some(seconds) => format!("in {} min", seconds.div_ceil(60).max(1)),
                    None => "later".to_owned(),
                };
                let mut hint = format!("try again {when}");
                if self.token.is_none() {
                    let advice = token::advice(self.project, self.dialect);
                    hint += &format!(", or for a higher limit {advice}");
                }
                failure(format!("the rate limit of '{site}' is used up")).hint(hint)
            }
            401 | 403 => Error::usage(format!("'{site}' refused access")).hint(self.token_hint()),
            301 | 302 | 307 | 308 => failure(format!(
                "'{site}' leads to another site, which was not asked"
            ))
            .hint("if the project has moved, set pamyo.forgeUrl to its address"),
            200 => failure(format!("'{site}' did not answer as a forge does")),
            _ => failure(format!("'{site}' answered with status {status}")).hint("try again later"),
        }
    }

    fn token_hint(&self) -> String {
        match self.token {
            Some((variable, _)) => format!("check that {variable} is valid, and may read it"),
            None => format!("to sign in, {}", token::advice(self.project, self.dialect)),
        }
    }
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        let value = self.headers.get(name);
        value.and_then(|it| it.to_str().ok()).unwrap_or_default()
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.header(name).trim().parse().ok()
    }
}

fn failure(message: String) -> Error {
    Error::new(ErrorKind::Io, message)
}
