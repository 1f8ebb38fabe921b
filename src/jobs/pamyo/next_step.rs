//! Which tickets may know more; and after silence, what was searched and whom to ask.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::report::{NextStep, Ticket, Witness};
use crate::base::error::Result;
use crate::base::text::count;
use crate::evidence::history::{Change, Step};
use crate::evidence::record::{LineRecord, Passage, Route, Source};
use crate::outside::forge::Project;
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
        suggestions: Vec::new(),
    }
}

/// The flags that may yet give a reason, or keep one for the next reader.
pub fn suggestions(repo: &Repo, tickets: &[Ticket], has_read_forge: bool) -> Result<Vec<String>> {
    let forge = Project::of(repo)?
        .filter(|_| !has_read_forge)
        .map(|project| {
            let own = tickets
                .iter()
                .filter_map(|it| project.ticket_at(it.url.as_ref()?));
            match Vec::from_iter(own.map(|ticket| ticket.to_string())).join(", ") {
                named if named.is_empty() => "--forge looks for its pull request".to_owned(),
                named => format!("--forge reads {named}"),
            }
        });
    let note = "--note TEXT records the reason, once you know it".to_owned();
    Ok(forge.into_iter().chain([note]).collect())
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
    let forge = Project::of(repo)?;
    let mut tickets = Vec::new();
    for ticket in chief.iter().flat_map(|(_, passage)| {
        tickets_in(&passage.words.text, forge.as_ref())
            .into_iter()
            .take(MOST_TICKETS / 2)
    }) {
        if tickets.len() < MOST_TICKETS && !tickets.contains(&ticket) {
            tickets.push(ticket);
        }
    }
    Ok(tickets)
}

fn searched(passages: &[&Passage]) -> Vec<String> {
    let kinds: [(&[Source], &str); 10] = [
        (&[Source::Message, Source::Revert], "commit message"),
        (&[Source::Merge], "merge"),
        (&[Source::Note], "note"),
        (&[Source::Comment, Source::Test], "comment"),
        (&[Source::DeletedComment], "deleted comment"),
        (&[Source::Changelog], "changelog addition"),
        (&[Source::Doc], "documentation addition"),
        (&[Source::PullRequest], "pull request"),
        (&[Source::Issue], "issue"),
        (&[Source::Review, Source::Discussion], "forge comment"),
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
        step.change <= Change::Removed && !step.commit.cut_off && !is_robot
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

pub fn tickets_in(text: &str, forge: Option<&Project>) -> Vec<Ticket> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn links(remote: &str, text: &str) -> Vec<String> {
        let tickets = tickets_in(text, Project::at(remote).as_ref()).into_iter();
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
