//! The web site and the project behind a repository's remote.

use url::Url;

use super::{Dialect, TicketNumber};
use crate::base::error::Result;
use crate::outside::git::Repo;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// Such as `https://example.org`, with no user name or password.
    pub site: String,
    /// Such as `group/name`.
    pub path: String,
}

impl Project {
    /// In a fork, ticket numbers are the upstream's.
    pub fn of(repo: &Repo) -> Result<Option<Self>> {
        let config = repo.config()?;
        let others = config
            .keys()
            .filter(|key| key.starts_with("remote.") && key.ends_with(".url"));
        let mut keys = ["pamyo.forgeUrl", "remote.upstream.url", "remote.origin.url"]
            .into_iter()
            .chain(others);
        Ok(keys.find_map(|key| Self::at(config.config(key)?)))
    }

    pub fn at(address: &str) -> Option<Self> {
        let address = match address.split_once(':') {
            Some((host, path))
                if !path.starts_with("//") && host.contains('.') && !host.contains('/') =>
            {
                format!("ssh://{host}/{path}")
            }
            _ => address.to_owned(),
        };
        let url = Url::parse(&address).ok()?;
        let host = url.host_str()?.to_lowercase();
        let site = match url.scheme() {
            "http" | "https" => url.origin().ascii_serialization(),
            // The names under which the two big forges serve SSH on port 443.
            _ if host == "ssh.github.com" => "https://github.com".to_owned(),
            _ if host == "altssh.gitlab.com" => "https://gitlab.com".to_owned(),
            _ => format!("https://{host}"),
        };
        let path = url.path().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path).to_owned();
        Some(Self { site, path })
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.site, self.path)
    }

    /// The page of a ticket of this project or another. GitHub and Gitea lead from an issue's
    /// address to the pull request of that number.
    pub fn link(&self, project: Option<&str>, is_merge_request: bool, number: &str) -> String {
        let kind = match (is_merge_request, self.site.contains("gitlab")) {
            (true, _) => "-/merge_requests",
            (false, true) => "-/issues",
            (false, false) => "issues",
        };
        let project = project.unwrap_or(&self.path);
        format!("{}/{project}/{kind}/{number}", self.site)
    }

    pub fn commit_page(&self, commit: crate::outside::git::Oid) -> String {
        format!("{}/commit/{commit}", self.url())
    }

    /// The ticket of this project that an address leads to.
    pub fn ticket_at(&self, address: &str) -> Option<TicketNumber> {
        let (address, own) = (address.to_lowercase(), self.url().to_lowercase());
        let rest = address.strip_prefix(&own)?.strip_prefix('/')?;
        let mut parts = rest.trim_start_matches("-/").split(['/', '#', '?']);
        let is_merge_request = match parts.next()? {
            "merge_requests" => true,
            "issues" | "pull" | "pulls" => false,
            _ => return None,
        };
        Some(TicketNumber {
            number: parts.next()?.parse().ok()?,
            is_merge_request,
        })
    }

    /// For the sites that need not be asked.
    pub(super) fn known_dialect(&self) -> Option<Dialect> {
        match self.site.split_once("://")?.1 {
            "github.com" => Some(Dialect::GitHub),
            "gitlab.com" => Some(Dialect::GitLab),
            "codeberg.org" | "gitea.com" => Some(Dialect::Gitea),
            _ => None,
        }
    }

    /// Where the site's API starts, and the project's place in it.
    pub(super) fn api(&self, dialect: Dialect) -> (String, String) {
        let Self { site, path } = self;
        // Gitea may be served from a folder; its projects are always `owner/name`.
        let owner = path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
        let (folder, name) = path.split_at(owner);
        match dialect {
            Dialect::GitHub if self.known_dialect().is_some() => {
                ("https://api.github.com".to_owned(), format!("repos/{path}"))
            }
            Dialect::GitHub => (format!("{site}/api/v3"), format!("repos/{path}")),
            Dialect::Gitea => (format!("{site}/{folder}api/v1"), format!("repos/{name}")),
            Dialect::GitLab => (
                format!("{site}/api/v4"),
                format!("projects/{}", path.replace('/', "%2F")),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_site_has_its_api_in_its_own_place() {
        for (remote, dialect, expected) in [
            (
                "ssh://git@ssh.github.com:443/a/b.git",
                Dialect::GitHub,
                "https://api.github.com/repos/a/b",
            ),
            (
                "git@code.example.org:a/b",
                Dialect::GitHub,
                "https://code.example.org/api/v3/repos/a/b",
            ),
            (
                "https://me:hunter2@example.org:8443/git/a/b.git/",
                Dialect::Gitea,
                "https://example.org:8443/git/api/v1/repos/a/b",
            ),
            (
                "git@gitlab.com:g/s/p.git",
                Dialect::GitLab,
                "https://gitlab.com/api/v4/projects/g%2Fs%2Fp",
            ),
        ] {
            let (root, project) = Project::at(remote).unwrap().api(dialect);
            assert_eq!(format!("{root}/{project}"), expected);
        }
    }
}
