//! `--diff`: the recorded reasons and warnings for the lines that a change removes or alters.

mod change;
mod concern;
mod losses;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;

pub use change::Scope;

use super::report::{Outcome, Quote, Unread};
use super::trail;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::{MARKER, redact};
use crate::base::text::count;
use crate::evidence::history::{Archive, Gap, Rewrite};
use crate::evidence::rank::{self, Candidate};
use crate::evidence::reasons::{self, Reason};
use crate::evidence::record::{Gatherer, LineRecord};
use crate::outside::git::{Oid, Repo};
use change::Change;
use losses::Loss;

/// Tracing more would keep a hook waiting for minutes.
const MOST_LINES: usize = 5000;
const MOST_QUOTES: usize = 2;
const MANY_FILES: usize = 8;

#[derive(Debug, Serialize)]
pub struct Review {
    /// `answered` if there is a finding.
    pub outcome: Outcome,
    /// The commit in which paths and lines are counted.
    pub base: Option<Oid>,
    /// How many removed or altered lines of code were traced.
    pub lines_checked: usize,
    pub findings: Vec<Finding>,
    pub gaps: Vec<Unread>,
    pub secrets_hidden: usize,
}

/// Lines of one file that share a reason.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub path: String,
    /// The first of `lines`.
    pub line: usize,
    pub lines: Vec<LostLine>,
    /// The first quote tells the reader to leave the code alone.
    pub warning: bool,
    pub quotes: Vec<Quote>,
}

#[derive(Debug, Serialize)]
pub struct LostLine {
    pub line: usize,
    pub text: String,
    /// `None` if the line is removed.
    pub becomes: Option<String>,
}

pub fn review(context: &Context, repo: &Repo, scope: &Scope) -> Result<Review> {
    let change = Change::read(&Archive::new(repo, context.cancel.clone()), scope)?;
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
    if let Some(base) = change.base.filter(|_| work.len() >= MANY_FILES) {
        repo.expect_many_walks_from(base);
    }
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
    let mut findings = Vec::new();
    for (found, unread) in reviewed.collect::<Result<Vec<_>>>()? {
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
        outcome: Outcome::of(!findings.is_empty(), &gaps),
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
) -> Result<(Vec<Finding>, Vec<Unread>)> {
    let lines: Vec<usize> = losses.iter().map(|loss| loss.line).collect();
    let mut records = gatherer.records(base, &file.old, &lines, "")?;
    let shown = std::cell::LazyCell::new(|| [&file.old, &file.new].map(|side| redact(&side.text)));
    let text = |side: usize, line| {
        shown[side]
            .lines()
            .nth(line)
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    let mut findings: Vec<Finding> = Vec::new();
    for (record, loss) in records.iter().zip(losses) {
        let (warning, picks) = concerns(record, loss);
        let Some(best) = picks.first().map(rank::Pick::text) else {
            continue;
        };
        let lost = LostLine {
            line: loss.line + 1,
            text: text(0, loss.line),
            becomes: loss.heir.map(|heir| text(1, heir)),
        };
        let overlaps = |quote: &Quote| quote.text.contains(&best) || best.contains(&quote.text);
        if let Some(known) = findings
            .iter_mut()
            .find(|finding| finding.quotes.iter().any(overlaps))
        {
            known.lines.push(lost);
            continue;
        }
        let quote = |pick: &rank::Pick| {
            let text = pick.text();
            let credit =
                gatherer.credit(std::slice::from_ref(record), &pick.passage.words, &text)?;
            Ok(Quote::real(Reason { text, credit }, None))
        };
        findings.push(Finding {
            path: file.old.path.to_string(),
            line: lost.line,
            lines: vec![lost],
            warning,
            quotes: picks.iter().map(quote).collect::<Result<_>>()?,
        });
    }
    // A line that changes in every release, such as a version number, has no old reason to miss.
    records.retain(|record| record.trail.gap != Some(Gap::TooManySteps));
    Ok((findings, trail::gaps(&records)))
}

/// What to show for one line, and whether it opens with a warning.
fn concerns(record: &LineRecord, loss: &Loss) -> (bool, Vec<rank::Pick>) {
    let ranked = reasons::ranked(std::slice::from_ref(record));
    let best_score = ranked.first().map_or(0.0, |best| best.judgement.score);
    let (mut worthy, mut reasons): (Vec<Candidate>, Vec<Candidate>) =
        ranked.into_iter().partition(concern::is_warning);
    let has_warning = !worthy.is_empty();
    for warning in &mut worthy {
        // "Do not remove this" gives no reason, and is still what the reader most needs to see.
        (warning.judgement.objection, warning.judgement.score) = (None, best_score);
    }
    reasons.retain(|candidate| concern::is_at_stake(candidate, record, loss));
    worthy.extend(reasons);
    (has_warning, rank::pick(&worthy, MOST_QUOTES))
}
