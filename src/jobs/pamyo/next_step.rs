//! Which tickets may know more; and after silence, what was searched and whom to ask.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::report::{NextStep, Ticket, Witness};
use crate::base::error::Result;
use crate::base::text::count;
use crate::evidence::history::{Change, Step};
use crate::evidence::record::{LineRecord, Passage, Route, Source};
use crate::outside::git::Repo;

const MOST_WITNESSES: usize = 2;
const MOST_TICKETS: usize = 4;

pub fn next_step(records: &[LineRecord], steps: &[&Step], tickets: Vec<Ticket>) -> NextStep {
    let mut seen = HashSet::new();
    let passages = records.iter().flat_map(|record| &record.passages);
    let distinct = passages.filter(|passage| seen.insert(Arc::as_ptr(&passage.words)));
    NextStep {
        searched: searched(&Vec::from_iter(distinct)),
        ask: witnesses(steps),
        tickets,
    }
}

/// Those of the line's own comments, and then of the commits that most likely decided it.
pub fn tickets(repo: &Repo, records: &[LineRecord]) -> Result<Vec<Ticket>> {
    let claim = |passage: &Passage| match (&passage.placing, &passage.authorship) {
        _ if passage.route != Route::Own => None,
        (Some(placing), _) => placing.governs().then_some(f64::INFINITY),
        (None, Some(it)) => (passage.words.source.is_message() && !it.is_cosmetic && !it.is_sweep)
            .then(|| it.claim()),
        (None, None) => None,
    };
    let passages = records.iter().flat_map(|record| &record.passages);
    let mut chief: Vec<(f64, &Passage)> = passages
        .filter_map(|passage| Some((claim(passage)?, passage)))
        .collect();
    chief.sort_by(|a, b| b.0.total_cmp(&a.0));
    let forge = Forge::of(repo)?;
    let mut tickets = Vec::new();
    for ticket in chief
        .iter()
        .flat_map(|(_, passage)| tickets_in(&passage.words.text, forge.as_ref()))
    {
        if tickets.len() < MOST_TICKETS && !tickets.contains(&ticket) {
            tickets.push(ticket);
        }
    }
    Ok(tickets)
}

fn searched(passages: &[&Passage]) -> Vec<String> {
    let kinds: [(&[Source], &str); 7] = [
        (&[Source::Message, Source::Revert], "commit message"),
        (&[Source::Merge], "merge"),
        (&[Source::Note], "note"),
        (&[Source::Comment, Source::Test], "comment"),
        (&[Source::DeletedComment], "deleted comment"),
        (&[Source::Changelog], "changelog addition"),
        (&[Source::Doc], "documentation addition"),
    ];
    let counted = kinds.into_iter().filter_map(|(sources, noun)| {
        let found = passages
            .iter()
            .filter(|passage| sources.contains(&passage.words.source))
            .count();
        (found > 0).then(|| count(found, noun))
    });
    counted.collect()
}

/// Those who chose something about the line, and not those who tidied it.
fn witnesses(steps: &[&Step]) -> Vec<Witness> {
    let chose = |step: &&&Step| {
        let is_robot = step.commit.author.name.ends_with("[bot]");
        step.change <= Change::Changed && !step.commit.cut_off && !is_robot
    };
    let mut seen = HashSet::new();
    let people = steps
        .iter()
        .filter(chose)
        .filter(|step| seen.insert(&step.commit.author.name));
    let witness = |step: &&Step| Witness {
        name: step.commit.author.name.clone(),
        email: step.commit.author.email.clone(),
        change: step.change,
        commit: step.commit.id,
        date: step.commit.author.date,
    };
    people.take(MOST_WITNESSES).map(witness).collect()
}

fn tickets_in(text: &str, forge: Option<&Forge>) -> Vec<Ticket> {
    static TICKET: LazyLock<Regex> = LazyLock::new(|| {
        let address = r"(https?://[^ \n)>\]]*(?:issues?|pull|merge_requests|bugs?|browse|tickets?)[^ \n)>\]]*[0-9])";
        let number = r"(?:^|[ \n(\[])(?:([0-9A-Za-z_.-]+/[0-9A-Za-z_.-]+)?([#!])|GH-|gh-)([0-9]{1,7})(?-u:\b)";
        let key = r"(?-u:\b)([A-Z][A-Z0-9]{1,9})-[0-9]{1,6}(?-u:\b)";
        Regex::new(&format!("{address}|{number}|{key}")).expect("the pattern is fixed")
    });
    const NOT_PROJECTS: [&str; 10] = [
        "UTF", "SHA", "ISO", "RFC", "CVE", "AES", "PEP", "TLS", "HTTP", "UCS",
    ];
    let ticket = |found: regex::Captures| {
        let part = |group| found.get(group).map(|part| part.as_str());
        let url = match (part(1), part(4), part(5)) {
            (Some(address), ..) => Some(address.to_owned()),
            (_, Some(number), _) => {
                forge.map(|forge| forge.link(part(2), part(3) == Some("!"), number))
            }
            (.., Some(project)) if NOT_PROJECTS.contains(&project) => return None,
            _ => None,
        };
        let id = part(0)?
            .trim_start_matches([' ', '\n', '(', '['])
            .to_owned();
        Some(Ticket { id, url })
    };
    TICKET.captures_iter(text).filter_map(ticket).collect()
}

/// The web site behind a remote.
struct Forge {
    site: String,
    project: String,
}

impl Forge {
    /// In a fork, ticket numbers are the upstream's.
    fn of(repo: &Repo) -> Result<Option<Self>> {
        let config = repo.config()?;
        let others = config
            .keys()
            .filter(|key| key.starts_with("remote.") && key.ends_with(".url"));
        let mut keys = ["remote.upstream.url", "remote.origin.url"]
            .into_iter()
            .chain(others);
        Ok(keys.find_map(|key| Self::at(config.config(key)?)))
    }

    /// Leaves out any user name or password.
    fn at(address: &str) -> Option<Self> {
        let address = match address.split_once(':') {
            Some((host, path))
                if !path.starts_with("//") && host.contains('.') && !host.contains('/') =>
            {
                format!("ssh://{host}/{path}")
            }
            _ => address.to_owned(),
        };
        let url = url::Url::parse(&address).ok()?;
        let host = url.host_str()?;
        let site = match (url.scheme(), url.port()) {
            (scheme @ ("http" | "https"), Some(port)) => format!("{scheme}://{host}:{port}"),
            ("http", None) => format!("http://{host}"),
            _ => format!("https://{host}"),
        };
        let project = url.path().trim_matches('/');
        Some(Self {
            site,
            project: project.strip_suffix(".git").unwrap_or(project).to_owned(),
        })
    }

    /// GitHub and Gitea lead from an issue's address to the pull request of that number.
    fn link(&self, project: Option<&str>, is_merge_request: bool, number: &str) -> String {
        let kind = match (is_merge_request, self.site.contains("gitlab")) {
            (true, _) => "-/merge_requests",
            (false, true) => "-/issues",
            (false, false) => "issues",
        };
        format!(
            "{}/{}/{kind}/{number}",
            self.site,
            project.unwrap_or(&self.project)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(remote: &str, text: &str) -> Vec<String> {
        let tickets = tickets_in(text, Forge::at(remote).as_ref()).into_iter();
        tickets
            .map(|ticket| ticket.url.unwrap_or(ticket.id))
            .collect()
    }

    #[test]
    fn every_form_of_remote_gives_the_same_link_and_no_password() {
        for remote in [
            "git@github.com:a/b.git",
            "ssh://git@github.com:22/a/b",
            "https://me:hunter2@github.com/a/b.git/",
        ] {
            assert_eq!(
                links(remote, "Tidy (#12)"),
                ["https://github.com/a/b/issues/12"]
            );
        }
    }

    #[test]
    fn gitlab_tells_merge_requests_from_issues() {
        assert_eq!(
            links(
                "git@gitlab.example.org:g/s/p.git",
                "Closes #3\nSee merge request g/q!7"
            ),
            [
                "https://gitlab.example.org/g/s/p/-/issues/3",
                "https://gitlab.example.org/g/q/-/merge_requests/7"
            ]
        );
    }

    #[test]
    fn a_ticket_with_no_forge_is_still_named_and_an_encoding_is_not() {
        assert_eq!(
            links("/srv/shop.git", "PAY-41: use UTF-8, see #9"),
            ["PAY-41", "#9"]
        );
    }
}
