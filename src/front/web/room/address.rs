//! What a visitor pasted, rebuilt from checked parts so that nothing else of it reaches git.

use crate::base::error::{Error, Result};

const LONGEST: usize = 300;
/// GitLab nests its groups.
const MOST_PARTS: usize = 6;

#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    host: String,
    parts: Vec<String>,
}

impl Address {
    /// Takes `https://HOST/OWNER/NAME`, the same without its scheme, a page inside the
    /// repository, or `OWNER/NAME` on the first of the hosts.
    pub fn parse(text: &str, hosts: &[String]) -> Result<Self> {
        let first_host = hosts.first().map_or("", String::as_str);
        let refuse = |message: &str| {
            Error::usage(message).hint(format!("paste one like https://{first_host}/OWNER/NAME"))
        };
        let text = text.trim();
        let text = text.split(['?', '#']).next().unwrap_or_default();
        if text.contains('@') {
            return Err(refuse("an address may hold no user name or password"));
        }
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        if !["", "https"].contains(&scheme.to_ascii_lowercase().as_str()) {
            return Err(refuse("only https addresses are cloned"));
        }
        let mut parts: Vec<&str> = rest.trim_end_matches('/').split('/').collect();
        if scheme.is_empty() && parts.len() == 2 && !parts[0].contains(['.', ':']) {
            parts.insert(0, first_host);
        }
        if text.len() > LONGEST || parts.len() < 3 {
            return Err(refuse("that is not the address of a repository"));
        }
        let host = parts.remove(0).to_ascii_lowercase();
        let is_allowed = |name: &&str| hosts.iter().any(|host| host.eq_ignore_ascii_case(name));
        let Some(host) = [&host, host.trim_start_matches("www.")]
            .into_iter()
            .find(is_allowed)
        else {
            let message = format!("this room clones only from {}", hosts.join(", "));
            return Err(refuse(&message));
        };
        let page = parts.iter().skip(2).position(|part| *part == "-");
        parts.truncate(match page {
            _ if host == "github.com" => 2,
            Some(index) => index + 2,
            None => parts.len(),
        });
        if let Some(name) = parts.last_mut() {
            *name = name.strip_suffix(".git").unwrap_or(name);
        }
        if parts.len() > MOST_PARTS || !parts.iter().all(|part| is_plain(part)) {
            return Err(refuse("that is not the address of a repository"));
        }
        Ok(Self {
            host: host.to_owned(),
            parts: parts.into_iter().map(str::to_owned).collect(),
        })
    }

    /// `HOST/OWNER/NAME`: what the room's routes take as `repo`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.host, self.parts.join("/"))
    }

    pub fn url(&self) -> String {
        format!("https://{}.git", self.key())
    }

    pub fn name(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }
}

fn is_plain(part: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    part.len() <= 100 && part.bytes().all(is_allowed) && part.bytes().any(|byte| byte != b'.')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Result<Address> {
        Address::parse(text, &["github.com".into(), "git.example:8443".into()])
    }

    #[test]
    fn the_ways_that_people_paste_an_address_all_mean_the_same() {
        for text in [
            "https://github.com/owner/my.repo",
            " HTTPS://www.GitHub.com/owner/my.repo.git/ \n",
            "github.com/owner/my.repo?tab=readme#top",
            "https://github.com/owner/my.repo/blob/main/a%20b.rs",
            "owner/my.repo",
        ] {
            assert_eq!(
                parse(text).unwrap().url(),
                "https://github.com/owner/my.repo.git"
            );
        }
        let nested = parse("git.example:8443/group/team/name/-/tree/main").unwrap();
        assert_eq!(nested.key(), "git.example:8443/group/team/name");
    }

    #[test]
    fn other_hosts_schemes_credentials_and_odd_paths_are_refused() {
        for (text, why) in [
            ("http://github.com/a/b", "only https"),
            ("file:///a/b/c", "only https"),
            ("git@github.com:a/b.git", "no user name"),
            ("https://me:secret@github.com/a/b", "no user name"),
            ("https://github.com.elsewhere.example/a/b", "only from"),
            ("https://github.com:8443/a/b", "only from"),
            ("https://git.example/a/b", "only from"),
            ("/srv/a/b", "only from"),
            ("https://github.com/../b", "not the address"),
            ("https://github.com/a/%2e%2e", "not the address"),
            ("https://github.com/a/.git", "not the address"),
            ("https://github.com/a", "not the address"),
            ("", "not the address"),
        ] {
            let refusal = parse(text).unwrap_err().message;
            assert!(refusal.contains(why), "{text}: {refusal}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]
        #[test]
        fn whatever_is_accepted_stays_on_an_allowed_host(
            text in "(https://)?(github.com/)?([a-c./:@%\\\\ é?-]{0,4}/?){0,4}",
        ) {
            if let Ok(address) = parse(&text) {
                let url = url::Url::parse(&address.url()).unwrap();
                prop_assert_eq!(url.host_str(), Some("github.com"));
                prop_assert_eq!(url.as_str(), address.url());
            }
        }
    }
}
