//! `--diff`: the recorded reasons and warnings for the lines that a change removes, alters or
//! gets round, and the reverts that it undoes.

mod change;
mod concern;
mod detours;
mod losses;
mod reverted;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;

pub use change::Scope;

use super::report::{AnswerOutcome, Quote, Unread};
use super::trail;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::{MARKER, redact};
use crate::base::text::count;
use crate::evidence::history::{Gap, HistoryReader, Rewrite};
use crate::evidence::pick::Candidate;
use crate::evidence::record::Gatherer;
use crate::outside::git::{Oid, Repo};
use change::ChangedFiles;
use losses::{Fate, Loss};

/// Tracing more would keep a hook waiting for minutes.
const MOST_LINES: usize = 5000;

#[derive(Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Review {
    /// `answered` if there is a finding.
    pub outcome: AnswerOutcome,
    /// The commit in which paths and lines are counted.
    pub base: Option<Oid>,
    /// How many removed or altered lines of code were traced.
    pub lines_checked: usize,
    pub findings: Vec<ReviewFinding>,
    pub gaps: Vec<Unread>,
    pub secrets_hidden: usize,
}

/// Lines of one file that share a reason.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReviewFinding {
    pub kind: FindingKind,
    pub path: String,
    /// The first of `lines`.
    pub line: usize,
    pub lines: Vec<LostLine>,
    /// The first quote tells the reader to leave the code alone.
    pub warning: bool,
    pub quotes: Vec<Quote>,
}

/// What the change does to the lines of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum FindingKind {
    /// It removes or alters them.
    Lost,
    /// It puts them under a new condition.
    Wrapped,
    /// It may leave before they run.
    Bypassed,
    /// It does again what a revert undid, and the quote is the revert's.
    Reapplied,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LostLine {
    pub line: usize,
    /// Empty if a change that was once reverted only adds lines here.
    pub text: String,
    /// The line that replaces, wraps or bypasses it; `None` if it is removed.
    pub becomes: Option<String>,
    /// That line's number after the change; for a removal, the number of the line after the gap.
    pub new_line: usize,
}

pub fn review(context: &Context, repo: &Repo, scope: &Scope) -> Result<Review> {
    let change = ChangedFiles::read(&HistoryReader::new(repo, context.cancel.clone()), scope)?;
    let mut gaps = Vec::from_iter(change.too_large.iter().map(|path| Unread {
        cause: format!(
            "'{path}' is larger than {} MB, and was not read",
            change::LARGEST_FILE >> 20
        ),
        remedy: "ask about its lines one at a time".to_owned(),
    }));
    let mut losses = losses::losses(&change.files);
    let total: usize = losses.iter().map(Vec::len).sum();
    let mut room = MOST_LINES;
    for losses in &mut losses {
        losses.truncate(room);
        room -= losses.len();
    }
    if total > MOST_LINES {
        gaps.push(Unread {
            cause: format!(
                "only the first {} of {} were traced",
                count(MOST_LINES, "line"),
                count(total, "line")
            ),
            remedy: "check the change in smaller parts".to_owned(),
        });
    }

    let work = change
        .files
        .iter()
        .zip(&losses)
        .filter(|(_, losses)| !losses.is_empty());
    let work = Vec::from_iter(work.filter_map(|(file, losses)| Some((change.base?, file, losses))));
    let done = AtomicUsize::new(0);
    let reviewed = work
        .par_iter()
        .with_max_len(1)
        .map(|&(base, file, losses)| {
            let started = done.fetch_add(1, Ordering::Relaxed) + 1;
            context.notices.progress(&format!(
                "reading the history of file {started} of {}",
                work.len()
            ));
            review_file(Gatherer::new(context, repo), base, file, losses)
        });
    let (reapplied, reviewed) = rayon::join(
        || match change.base.filter(|_| !change.files.is_empty()) {
            Some(base) => {
                reverted::findings(&mut Gatherer::new(context, repo), base, &change.files)
            }
            None => Ok(Vec::new()),
        },
        || reviewed.collect::<Result<Vec<_>>>(),
    );
    let mut findings = reapplied?;
    for (found, unread) in reviewed? {
        findings.extend(found);
        for gap in unread {
            if !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
    }

    let lines = findings.iter().flat_map(|finding| &finding.lines);
    let quotes = findings.iter().flat_map(|finding| &finding.quotes);
    let shown = lines.flat_map(|line| std::iter::once(&line.text).chain(&line.becomes));
    let shown = shown.chain(quotes.map(|quote| &quote.text));
    Ok(Review {
        outcome: AnswerOutcome::of(!findings.is_empty(), &gaps),
        base: change.base,
        lines_checked: total.min(MOST_LINES),
        secrets_hidden: shown.map(|text| text.matches(MARKER).count()).sum(),
        findings,
        gaps,
    })
}

fn review_file(
    mut gatherer: Gatherer,
    base: Oid,
    file: &Rewrite,
    losses: &[Loss],
) -> Result<(Vec<ReviewFinding>, Vec<Unread>)> {
    let lines: Vec<usize> = losses.iter().map(|loss| loss.line).collect();
    let mut records = gatherer.records(base, &file.old, &lines, "")?;
    let shown = LazyCell::new(|| {
        let lines = |text| Vec::from_iter(redact(text).lines().map(|line| line.trim().to_owned()));
        [&file.old, &file.new].map(|side| lines(&side.text))
    });
    let text = |side: usize, line: usize| shown[side].get(line).cloned().unwrap_or_default();
    let mut findings: Vec<ReviewFinding> = Vec::new();
    for (record, loss) in records.iter().zip(losses) {
        let (warning, picks) = concern::concerns(record, loss);
        let Some(best) = picks.first().map(Candidate::text) else {
            continue;
        };
        let (kind, new_line) = match loss.fate {
            Fate::Removed => (FindingKind::Lost, None),
            Fate::Altered(heir) => (FindingKind::Lost, Some(heir)),
            Fate::Wrapped(condition) => (FindingKind::Wrapped, Some(condition)),
            Fate::Bypassed(exit) => (FindingKind::Bypassed, Some(exit)),
        };
        let lost = LostLine {
            line: loss.line + 1,
            text: text(0, loss.line),
            becomes: new_line.map(|line| text(1, line)),
            new_line: new_line.unwrap_or_else(|| file.place_of(loss.line)) + 1,
        };
        let overlaps = |quote: &Quote| quote.text.contains(&best) || best.contains(&quote.text);
        if let Some(known) = findings
            .iter_mut()
            .find(|finding| finding.quotes.iter().any(overlaps))
        {
            known.lines.push(lost);
            continue;
        }
        let reasons = gatherer.reasons(std::slice::from_ref(record), &picks)?;
        findings.push(ReviewFinding {
            kind,
            path: file.old.path.to_string(),
            line: lost.line,
            lines: vec![lost],
            warning,
            quotes: reasons
                .into_iter()
                .map(|reason| Quote::real(reason, None))
                .collect(),
        });
    }
    // A line that changes in every release, such as a version number, has no old reason to miss.
    records.retain(|record| record.trail.gap != Some(Gap::TooManySteps));
    Ok((findings, trail::gaps(&records)))
}
