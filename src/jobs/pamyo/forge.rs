//! `--forge`: adds the pull requests and issues behind a line's chief commits to its record.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Inquiry;
use super::next_step::tickets_in;
use crate::base::error::Result;
use crate::evidence::history::{Gap, Step};
use crate::evidence::record::{Byline, LineRecord, Page, Passage, Route, Source, Words};
use crate::outside::forge::{Anchor, Forge, Project, Thread, TicketNumber};
use crate::outside::git::Oid;

/// Without a token, GitHub allows 60 requests an hour, and a pull request takes four.
const MOST_COMMITS: usize = 3;
const MOST_TICKETS: usize = 6;

/// A commit that decided a line, and the words in git that may name its tickets.
struct Decision {
    commit: Oid,
    merge: Option<Oid>,
    mentions: Vec<TicketNumber>,
}

impl Inquiry<'_> {
    /// Whatever goes wrong at the forge is a warning, and a gap in the record.
    pub(super) fn read_forge(&mut self, is_demanded: bool) -> Result<()> {
        let (context, notices) = (self.context, &self.context.notices);
        let Some(project) = Project::of(self.gatherer.reader.repo)? else {
            if is_demanded {
                notices.warning("no remote of this repository leads to a forge");
                notices.hint("set pamyo.forgeUrl to the project's address");
            }
            return Ok(());
        };
        // The merges name pull requests too.
        self.deepen()?;
        self.has_read_forge = true;
        notices.progress(&format!("asking {}", project.site));
        let mut forge = Forge::new(context, &project);
        let (mut seen, mut is_whole) = (Vec::new(), true);
        for decision in decisions(&self.records, &project) {
            let mut pulls = forge.pull_requests_of(decision.commit)?;
            if let (true, Some(merge)) = (pulls.is_empty(), decision.merge) {
                pulls = forge.pull_requests_of(merge)?;
            }
            let named = pulls.into_iter().chain(decision.mentions);
            let mut tickets = VecDeque::from_iter(named.map(|ticket| (ticket, true)));
            while let Some((ticket, is_direct)) = tickets.pop_front() {
                if seen.contains(&ticket) || seen.len() == MOST_TICKETS {
                    continue;
                }
                seen.push(ticket);
                let Some(thread) = forge.thread(ticket)? else {
                    continue;
                };
                if thread.is_cut {
                    notices.warning(&format!("not all comments on {ticket} could be read"));
                    is_whole = false;
                }
                if let (true, Some(opening)) =
                    (is_direct && thread.is_pull_request, thread.posts.first())
                {
                    tickets.extend(mentions(&opening.text, &project).map(|ticket| (ticket, false)));
                }
                // Another pull request that is merely mentioned explains another change.
                if is_direct || !thread.is_pull_request {
                    add(&mut self.records, decision.commit, ticket, &thread);
                }
            }
        }
        if let Some(failure) = forge.failure() {
            notices.warning(&failure.message);
            failure.hints.iter().for_each(|hint| notices.hint(hint));
        }
        if !is_whole || forge.failure().is_some() {
            for record in &mut self.records {
                record.trail.gap.get_or_insert(Gap::Forge);
            }
        }
        Ok(())
    }
}

/// The messages of a commit that touched the line and of its merge, the merge's last.
fn messages_of(record: &LineRecord, commit: Oid) -> impl Iterator<Item = &Passage> {
    record.passages.iter().filter(move |passage| {
        let is_its = passage
            .authorship
            .as_ref()
            .is_some_and(|it| it.commit == commit);
        let is_message = matches!(
            passage.words.source,
            Source::Message | Source::Revert | Source::Merge
        );
        is_its && is_message && passage.route == Route::Own
    })
}

/// The likeliest first.
fn decisions(records: &[LineRecord], project: &Project) -> Vec<Decision> {
    let passages = || records.iter().flat_map(|record| &record.passages);
    let own = || passages().filter(|passage| passage.route == Route::Own);
    let mut authors = Vec::from_iter(own().filter_map(|passage| passage.authorship.as_ref()));
    authors.retain(|it| !it.is_cosmetic);
    authors.sort_by(|a, b| b.claim().total_cmp(&a.claim()));
    let mut decisions: Vec<Decision> = Vec::new();
    for commit in authors.into_iter().map(|it| it.commit) {
        if decisions.len() == MOST_COMMITS || decisions.iter().any(|it| it.commit == commit) {
            continue;
        }
        let messages = || {
            records
                .iter()
                .flat_map(|record| messages_of(record, commit))
        };
        // A comment such as "see #12" goes with the likeliest commit.
        let governs = |it: &&Passage| it.placing.as_ref().is_some_and(|placing| placing.governs());
        let comments = own().filter(governs).filter(|_| decisions.is_empty());
        let texts = messages()
            .chain(comments)
            .map(|passage| &passage.words.text);
        let decision = Decision {
            commit,
            merge: messages()
                .map(|it| it.words.commit)
                .find(|id| *id != commit),
            mentions: texts.flat_map(|text| mentions(text, project)).collect(),
        };
        decisions.push(decision);
    }
    decisions
}

/// The tickets of this very project that a text names. No other project is ever asked.
fn mentions(text: &str, project: &Project) -> impl Iterator<Item = TicketNumber> + use<> {
    let tickets = tickets_in(text, Some(project)).into_iter();
    let own = tickets.filter_map(|ticket| project.ticket_at(&ticket.url?));
    Vec::from_iter(own).into_iter()
}

/// Adds a thread to the record of each line that `commit` touched.
fn add(records: &mut [LineRecord], commit: Oid, ticket: TicketNumber, thread: &Thread) {
    for (at, post) in thread.posts.iter().enumerate() {
        let source = match (at, thread.is_pull_request, &post.on) {
            (0, true, _) => Source::PullRequest,
            (0, false, _) => Source::Issue,
            (_, _, Some(_)) => Source::Review,
            (_, _, None) => Source::Discussion,
        };
        let byline = Byline {
            author: post.author.clone(),
            date: post.date,
            page: Some(Page {
                url: post.url.clone(),
                ticket: ticket.to_string(),
                title: thread.title.clone(),
            }),
        };
        let words = Words::signed(source, commit, &post.text, byline);
        for record in &mut *records {
            // A pull request speaks for all that it brought in, as its merge does.
            let messages = Vec::from_iter(messages_of(record, commit));
            let like = if source == Source::Review {
                messages.first()
            } else {
                messages.last()
            };
            let Some(mut passage) = like.map(|like| (*like).clone()) else {
                continue;
            };
            passage.words = Arc::clone(&words);
            let mut steps = record
                .trail
                .steps
                .iter()
                .filter(|step| step.commit.id == commit);
            if post
                .on
                .as_ref()
                .is_some_and(|on| !steps.any(|step| is_on(on, step)))
            {
                (passage.route, passage.authorship) = (Route::Later, None);
            }
            record.passages.push(passage);
        }
    }
}

/// Whether a review comment was left on the line, or just below it.
fn is_on(anchor: &Anchor, step: &Step) -> bool {
    let mut lines = anchor
        .code
        .lines()
        .map(|line| line.get(1..).unwrap_or_default());
    let is_near = |line: usize| (step.line + 1..step.line + 4).contains(&line);
    step.version.path == anchor.path
        && (anchor.line.is_some_and(is_near)
            || lines.any(|line| line.trim() == step.version.line(step.line).trim()))
}
