//! Which access token is for which site. The variables are those of the forges' own tools.

use url::Url;

use super::{Dialect, Project};
use crate::base::env::Env;
use crate::outside::http::is_loopback;

/// Some variables that hold a token, those that say which site it is for, and else which that is.
type Rule = (
    &'static [&'static str],
    &'static [&'static str],
    Option<&'static str>,
);

fn rules(dialect: Dialect) -> &'static [Rule] {
    match dialect {
        Dialect::GitHub => &[
            (
                &["GH_TOKEN", "GITHUB_TOKEN"],
                &["GITHUB_SERVER_URL"],
                Some("github.com"),
            ),
            (&["GH_ENTERPRISE_TOKEN"], &["GH_HOST"], None),
        ],
        Dialect::GitLab => &[(&["GITLAB_TOKEN"], &["GITLAB_HOST"], Some("gitlab.com"))],
        Dialect::Gitea => &[
            (&["GITEA_TOKEN"], &["GITEA_HOST", "GITEA_SERVER_URL"], None),
            (&["FORGEJO_TOKEN"], &["FORGEJO_HOST"], None),
        ],
    }
}

/// The token for a project's site, and its variable. None ever crosses a network unencrypted.
pub fn token<'e>(
    env: &'e Env,
    project: &Project,
    dialect: Dialect,
) -> Option<(&'static str, &'e str)> {
    let site = Url::parse(&project.site).ok()?;
    if site.scheme() != "https" && !is_loopback(&site) {
        return None;
    }
    let is_ours = |named: &str| {
        let named = match named.contains("://") {
            true => Url::parse(named),
            false => Url::parse(&format!("{}://{named}", site.scheme())),
        };
        named.is_ok_and(|named| named.origin() == site.origin())
    };
    rules(dialect).iter().find_map(|(tokens, sites, default)| {
        let named = sites.iter().find_map(|name| env.var(name)).or(*default);
        named.filter(|named| is_ours(named.trim()))?;
        tokens
            .iter()
            .find_map(|name| Some((*name, env.var(name)?.trim())))
    })
}

/// How to give a token for a project's site.
pub fn advice(project: &Project, dialect: Dialect) -> String {
    let site = &project.site;
    match (dialect, project.known_dialect().is_some()) {
        (Dialect::GitHub, true) => "set GH_TOKEN".to_owned(),
        (Dialect::GitHub, false) => format!("set GH_ENTERPRISE_TOKEN, and GH_HOST={site}"),
        (Dialect::GitLab, true) => "set GITLAB_TOKEN".to_owned(),
        (Dialect::GitLab, false) => format!("set GITLAB_TOKEN, and GITLAB_HOST={site}"),
        (Dialect::Gitea, _) => format!("set GITEA_TOKEN, and GITEA_HOST={site}"),
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{GitHub, GitLab, Gitea};
    use super::*;

    #[test]
    fn a_token_is_only_for_its_own_site() {
        for (variables, site, dialect, is_given) in [
            ("GH_TOKEN=t", "https://github.com", GitHub, true),
            ("GH_TOKEN=t", "http://github.com", GitHub, false),
            ("GH_TOKEN=t", "https://github.com.example", GitHub, false),
            ("GH_TOKEN=t GH_HOST=a.test", "https://a.test", GitHub, false),
            (
                "GITHUB_TOKEN=t GITHUB_SERVER_URL=https://a.test",
                "https://github.com",
                GitHub,
                false,
            ),
            ("GITLAB_TOKEN=t", "https://gitlab.com", GitLab, true),
            ("GITLAB_TOKEN=t", "https://gitlab.test", GitLab, false),
            ("GITEA_TOKEN=t", "https://a.test", Gitea, false),
            (
                "GITEA_TOKEN=t GITEA_HOST=A.test",
                "https://a.test",
                Gitea,
                true,
            ),
            (
                "GITEA_TOKEN=t GITEA_HOST=a.test",
                "https://a.test:8443",
                Gitea,
                false,
            ),
            (
                "GITEA_TOKEN=t GITEA_HOST=a.test",
                "http://a.test",
                Gitea,
                false,
            ),
        ] {
            let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            let pairs = pairs.map(|(name, value)| (name.into(), value.into()));
            let env = Env::new(pairs, "/".into()).unwrap();
            let project = Project::at(&format!("{site}/a/b")).unwrap();
            let given = token(&env, &project, dialect);
            assert_eq!(given.is_some(), is_given, "{variables} at {site}");
        }
    }
}
