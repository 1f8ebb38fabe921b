//! Why a line is as it is: in verified quotes, or else the closest that the record has.

mod answer;
mod auto_index;
pub mod editor;
pub mod files;
mod forge;
mod incoming;
mod job;
mod leads;
mod location;
mod next_step;
mod note;
mod offers;
mod removal;
pub mod report;
pub mod review;
mod shortlist;
mod site;
mod subject;
#[cfg(test)]
mod tests;
mod trail;

use bstr::ByteSlice;

pub use job::{IndexRequest, Request, ReviewRequest, WhyEvent, index, review_change, verify, why};
pub(crate) use job::{index_unattended, inquire};
pub use location::{Location, Part};
pub use note::{NoteReport, note};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::pick;
use crate::evidence::record::{Gatherer, LineRecord};
use crate::outside::git::Repo;
use report::{About, Answer, AnswerOutcome};

const MOST_LINES_SHOWN: usize = 12;

/// The record of some lines, read once and then answered from in any of three ways.
pub struct Inquiry<'a> {
    context: &'a Context,
    gatherer: Gatherer<'a>,
    records: Vec<LineRecord>,
    is_deep: bool,
    has_read_forge: bool,
    /// The parts of the answer that do not depend on who chooses the quotes.
    blank: Answer,
}

impl<'a> Inquiry<'a> {
    /// The request's path starts at the top of `repo`.
    fn open(context: &'a Context, repo: &'a Repo, request: &Request) -> Result<Self> {
        context.notices.progress(&match request.gone {
            Some(_) => "searching the history for the text".to_owned(),
            None => format!("reading the history of {}", request.location.path.display()),
        });
        pick::prepare();
        let mut gatherer = Gatherer::new(context, repo);
        gatherer.reader.on_first_decision = Some(Box::new(|commit| {
            let (id, subject) = (commit.id.short(), redact(&commit.subject()));
            (context.notices).progress(&format!("last changed in {id} \"{subject}\"; reading on"));
        }));
        let subject = subject::find(&mut gatherer, request)?;
        if subject.seen.text.contains(char::REPLACEMENT_CHARACTER) {
            let path = &subject.seen.path;
            let problem = format!("'{path}' has characters that show as �");
            let cause = "a file that mixes UTF-8 with another encoding loses the other's";
            context.notices.warning(&format!("{problem}: {cause}"));
        }
        let (question, about, lines) = (&request.question, subject.about, subject.lines);
        let asked = if about.is_file() { 0 } else { lines.len() };
        let code = trail::shown_lines(&subject.seen, lines.start, asked.min(MOST_LINES_SHOWN));
        let records = subject.records;
        let blank = Answer {
            about,
            path: subject.seen.path.to_str_lossy().into_owned(),
            submodule: None,
            line: lines.start + 1,
            end_line: lines.end.max(1),
            rev: subject.rev,
            code: code.into_iter().map(|line| line.into_string()).collect(),
            question: if question.trim().is_empty() {
                "Why?".to_owned()
            } else {
                redact(question).into_string()
            },
            uncommitted: subject.uncommitted,
            remarks: subject.remarks,
            outcome: AnswerOutcome::Silent,
            summary: None,
            quotes: Vec::new(),
            leads: Vec::new(),
            tickets: Vec::new(),
            built_in: Vec::new(),
            history: trail::history(&subject.histories),
            trail: trail::phrases(&subject.histories, asked > 1),
            gaps: Vec::new(),
            next: None,
            speaker: None,
            exchange: None,
            secrets_hidden: 0,
        };
        Ok(Self {
            context,
            gatherer,
            records,
            // Only a living line has names whose definitions explain it.
            is_deep: about != About::Lines,
            has_read_forge: false,
            blank,
        })
    }
}
