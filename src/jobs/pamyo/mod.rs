//! Why a line is as it is: in verified quotes, or an honest word that nobody wrote it down.

mod answer;
mod location;
mod next_step;
mod offers;
pub mod report;
pub mod review;
mod shortlist;
mod site;
#[cfg(test)]
mod tests;
mod trail;

use bstr::ByteSlice;

pub use location::Location;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::history::Change;
use crate::evidence::rank::Topic;
use crate::evidence::reasons;
use crate::evidence::record::{Gatherer, LineRecord};
use crate::outside::git::{Oid, Repo};
use report::{Answer, Outcome};
use site::Committed;

const MOST_LINES_SHOWN: usize = 12;

pub struct Request {
    pub location: Location,
    /// Empty for a bare "why?".
    pub question: String,
    /// `None` for the working copy.
    pub rev: Option<String>,
}

/// A file's text as [`Inquiry`] numbers its lines. It is not redacted.
pub fn working_copy(context: &Context, repo: &Repo, path: bstr::BString) -> Result<String> {
    let (first, last) = (1, 0);
    let no_lines = Location { path, first, last };
    let archive = Gatherer::new(context, repo).archive;
    let site = site::locate(&archive, repo.head()?, false, &no_lines)?;
    Ok(site.seen.text.clone())
}

/// The record of some lines, read once and then answered from in any of three ways.
pub struct Inquiry<'a> {
    context: &'a Context,
    gatherer: Gatherer<'a>,
    records: Vec<LineRecord>,
    is_deep: bool,
    /// The parts of the answer that do not depend on who chooses the quotes.
    blank: Answer,
}

impl<'a> Inquiry<'a> {
    pub fn open(context: &'a Context, repo: &'a Repo, request: &Request) -> Result<Self> {
        let Request {
            location,
            question,
            rev,
        } = request;
        let commit = rev
            .as_deref()
            .map_or_else(|| repo.head(), |rev| repo.resolve(rev).map(Some))?;
        let mut gatherer = Gatherer::new(context, repo);
        let site = site::locate(&gatherer.archive, commit, rev.is_some(), location)?;
        context
            .notices
            .progress(&format!("reading the history of {}", location.path));
        let records = match commit.zip(site.committed) {
            None => Vec::new(),
            Some((commit, committed)) => dig(&mut gatherer, commit, committed, question)?,
        };
        let steps = trail::steps(&records);
        let shown = (location.last - location.first + 1).min(MOST_LINES_SHOWN);
        let code = trail::shown_lines(&site.seen, location.first - 1, shown);
        let blank = Answer {
            path: location.path.to_str_lossy().into_owned(),
            line: location.first,
            end_line: location.last,
            rev: commit,
            code: code.into_iter().map(|line| line.into_string()).collect(),
            question: if question.trim().is_empty() {
                "Why?".to_owned()
            } else {
                redact(question).into_string()
            },
            uncommitted: site.uncommitted,
            outcome: Outcome::Silent,
            summary: None,
            quotes: Vec::new(),
            built_in: Vec::new(),
            history: trail::history(&steps),
            trail: trail::phrases(&steps),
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
            is_deep: false,
            blank,
        })
    }
}

/// The records of those of the lines that the question is about.
fn dig(
    gatherer: &mut Gatherer,
    commit: Oid,
    Committed { version, lines }: Committed,
    question: &str,
) -> Result<Vec<LineRecord>> {
    let mut lines = reasons::telling_lines(&version, lines);
    let topic = |line: usize| Topic::new(&version, line, question);
    let is_named = |line: &usize| {
        let topic = topic(*line);
        !topic.is_bare && !topic.focus.is_empty()
    };
    if lines.iter().any(is_named) {
        lines.retain(is_named);
    } else if let [line] = lines[..]
        && !topic(line).is_bare
    {
        // A line that only opens a list or a call is asked about for what follows it.
        lines.extend(reasons::continuation(&version, line));
        let mut records = gatherer.records(commit, &version, &lines, question)?;
        let origin = records
            .first()
            .and_then(|own| own.trail.steps.last())
            .map(|step| step.commit.id);
        let steps = records
            .iter_mut()
            .flat_map(|record| &mut record.trail.steps);
        for step in
            steps.filter(|step| step.change == Change::Introduced && Some(step.commit.id) != origin)
        {
            step.change = Change::Changed;
        }
        return Ok(records);
    }
    gatherer.records(commit, &version, &lines, question)
}
