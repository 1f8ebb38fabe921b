//! The only code that talks to GitHub, GitLab, Gitea or Forgejo. It only reads, and sends nothing
//! but the project's name, commit ids and ticket numbers.

mod cache;
mod github;
mod gitlab;
mod http;
mod project;
mod token;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use project::Project;

use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::{Redacted, redact};
use crate::outside::git::Oid;
use cache::Cache;
use http::ForgeApi;

/// Which API a site speaks. Forgejo speaks Gitea's, which is modelled on GitHub's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Dialect {
    GitHub,
    GitLab,
    Gitea,
}

/// A ticket of the project. Only GitLab numbers its merge requests apart, as `!7`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TicketNumber {
    pub number: u64,
    pub is_merge_request: bool,
}

/// A pull request or an issue.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thread {
    pub title: Redacted,
    pub is_pull_request: bool,
    /// The title and description come first.
    pub posts: Vec<Post>,
    /// It has more comments than were read: too many, or some that need a token.
    pub is_cut: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Post {
    pub text: Redacted,
    pub author: String,
    pub date: Date,
    pub url: String,
    /// For a review comment, the code that it was left on.
    pub on: Option<Anchor>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    /// From 1, in the file as it was then.
    pub line: Option<usize>,
    /// The last few lines of the diff down to it, where the forge gives them.
    pub code: Redacted,
}

/// One project's tickets. After a failure it asks nothing more, and answers from the cache.
pub struct Forge<'a> {
    context: &'a Context,
    project: &'a Project,
    cache: Cache,
    api: Option<ForgeApi<'a>>,
    failure: Option<Error>,
}

impl<'a> Forge<'a> {
    pub fn new(context: &'a Context, project: &'a Project) -> Self {
        Self {
            context,
            project,
            cache: Cache::new(context, project),
            api: None,
            failure: None,
        }
    }

    /// Why something that was asked for is missing or old.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// The merged pull requests that brought a commit in.
    pub fn pull_requests_of(&mut self, commit: Oid) -> Result<Vec<TicketNumber>> {
        let found = self.read(
            &format!("commit-{commit}"),
            |_| true,
            |api| match api.dialect {
                Dialect::GitLab => gitlab::merge_requests_of(api, commit),
                _ => github::pull_requests_of(api, commit),
            },
        );
        Ok(found?.unwrap_or_default())
    }

    pub fn thread(&mut self, ticket: TicketNumber) -> Result<Option<Thread>> {
        let name = match ticket.is_merge_request {
            true => format!("merge-request-{}", ticket.number),
            false => format!("ticket-{}", ticket.number),
        };
        // A token that was set meanwhile may open the rest.
        let is_whole = |thread: &Option<Thread>| !thread.as_ref().is_some_and(|it| it.is_cut);
        let found = self.read(&name, is_whole, |api| match api.dialect {
            Dialect::GitLab => gitlab::thread(api, ticket),
            _ if ticket.is_merge_request => Ok(None),
            _ => github::thread(api, ticket.number),
        });
        Ok(found?.flatten())
    }

    /// From the cache while that is fresh, else from the forge, else from the cache however old.
    fn read<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        is_whole: impl Fn(&T) -> bool,
        fetch: impl FnOnce(&mut ForgeApi) -> Result<T>,
    ) -> Result<Option<T>> {
        let kept = self.cache.load(name);
        if self.failure.is_none()
            && !kept
                .as_ref()
                .is_some_and(|kept| kept.is_fresh && is_whole(&kept.value))
        {
            match self.api().and_then(fetch) {
                Ok(value) => {
                    self.cache.store(name, &value);
                    return Ok(Some(value));
                }
                Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
                Err(error) => self.failure = Some(error),
            }
        }
        Ok(kept.map(|kept| kept.value))
    }

    fn api(&mut self) -> Result<&mut ForgeApi<'a>> {
        let api = match self.api.take() {
            Some(api) => api,
            None => ForgeApi::connect(self.context, self.project)?,
        };
        Ok(self.api.insert(api))
    }
}

impl std::fmt::Display for TicketNumber {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mark = if self.is_merge_request { '!' } else { '#' };
        write!(formatter, "{mark}{}", self.number)
    }
}

impl Post {
    /// `None` if it has no words. Text that its author could not see rendered, such as the advice
    /// in a template, is left out.
    fn new(text: &str, author: &Value, date: &Value, url: String) -> Option<Self> {
        let mut parts = text.split("<!--");
        let first = parts.next();
        let after_comments = parts.map(|part| part.split_once("-->").map_or("", |(_, rest)| rest));
        let text = String::from_iter(first.into_iter().chain(after_comments)).replace("\r\n", "\n");
        Some(Self {
            text: Some(redact(text.trim())).filter(|text| !text.is_empty())?,
            author: author.as_str().unwrap_or("a deleted user").to_owned(),
            date: date.as_str()?.parse().ok()?,
            url,
            on: None,
        })
    }
}

/// A field that may be null or absent.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
