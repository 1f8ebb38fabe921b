//! Tells the reader where each lead comes from.

use super::Inquiry;
use super::report::Lead;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::history::Change;
use crate::evidence::pick::Candidate;
use crate::evidence::reasons::{Credit, Reason};
use crate::evidence::record::{Passage, Position, Route, Source};

impl Inquiry<'_> {
    pub(super) fn leads(&mut self, chosen: &[Candidate]) -> Result<Vec<Lead>> {
        let reasons = self.gatherer.reasons(&self.records, chosen)?;
        let mut leads: Vec<Lead> = Vec::new();
        for (at, (candidate, Reason { text, credit })) in chosen.iter().zip(reasons).enumerate() {
            let Passage {
                words, is_outdated, ..
            } = &candidate.passage;
            let stands_today = words
                .file
                .as_ref()
                .filter(|_| Some(words.commit) == self.blank.rev);
            let commit = credit.commit.map(|id| self.gatherer.reader.repo.commit(id));
            let is_cut_off = commit.transpose()?.is_some_and(|it| it.cut_off);
            leads.push(Lead {
                text,
                label: label(&candidate.passage, &credit, is_cut_off),
                continues: at > 0 && chosen[at - 1].shares_place(candidate),
                place: stands_today.map(|(file, line)| format!("{}:{}", file.path, line + 1)),
                caveat: is_outdated.then_some(match words.is_line_note() {
                    true => "the line has changed since",
                    false => "the value was another then",
                }),
                credit,
            });
        }
        Ok(leads)
    }
}

fn label(passage: &Passage, credit: &Credit, is_cut_off: bool) -> String {
    let id = credit.reference();
    let did = match passage.authorship.as_ref().map(|it| it.change) {
        _ if is_cut_off => "Already there",
        _ if credit.source == Source::Revert => "Reverted",
        Some(Change::Changed) => "Changed",
        Some(Change::Removed) => "Removed",
        Some(Change::Moved) => "Moved",
        Some(Change::Restyled) => "Restyled",
        Some(Change::Introduced) | None => "Written",
    };
    let is_message = credit.source.is_message();
    if let Some(page) = passage
        .words
        .byline
        .as_ref()
        .and_then(|it| it.page.as_ref())
    {
        let kind = match credit.source {
            Source::PullRequest => "Pull request",
            Source::Issue => "Issue",
            Source::Review => "Review of",
            _ => "Discussion of",
        };
        return format!("{kind} {}", page.ticket);
    }
    match (&passage.route, credit.source) {
        (Route::Definition(name), _) if is_message => format!("{} set in {id}", redact(name)),
        (Route::Definition(name), _) => format!("Where {} is defined", redact(name)),
        (Route::Use(name), _) => format!("Where {} is used", redact(name)),
        (Route::Later, _) => format!("Later, in {id}"),
        (Route::Twin, _) if is_message => format!("Its twin, in {id}"),
        (Route::Twin, _) => "At its twin".to_owned(),
        (Route::Own, Source::Message | Source::Revert) => format!("{did} in {id}"),
        (Route::Own, Source::Merge) => format!("Merged in {id}"),
        (Route::Own, Source::Comment) if let Some(placing) = &passage.placing => {
            match placing.position {
                Position::Beside => "Comment beside it",
                Position::Above => "Comment above",
                Position::Inside => "Comment inside",
                Position::OverRun => "Comment further up",
                Position::OverBlock => "Comment on its block",
                Position::Nearby => "Comment nearby",
            }
            .to_owned()
        }
        (Route::Own, source) => {
            let (first, rest) = source.label().split_at(1);
            format!("{}{rest} in {id}", first.to_uppercase())
        }
    }
}
