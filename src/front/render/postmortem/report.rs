//! The full report in Markdown.

use super::document::{Inline, Writeup};
use super::{NOT_OBSERVED, SAME_OUTPUT, UNDO_WARNING, cause_title, hunk_label};
use crate::base::text::count;
use crate::front::render::time_of_death::exit_status;
use crate::front::render::{citations, measurement};
use crate::jobs::time_of_death::autopsy::{Autopsy, Claim, QuoteVerdict};
use crate::jobs::time_of_death::cause::{CAVEAT, Hunk, HunkLine};
use crate::jobs::time_of_death::receipt::Receipt;
use crate::jobs::time_of_death::replay::{Applied, Replay};
use crate::jobs::time_of_death::wording::duration;
use crate::jobs::time_of_death::{Outcome, Report};
use crate::outside::git::Oid;

const MOST_SUSPECTS: usize = 200;

pub fn write(page: &mut Writeup, report: &Report) {
    page.heading(1, &report.summary);
    let script = report.recipe.script.as_ref();
    let facts = [
        Some(
            page.text("Case:")
                + page.code(&report.case)
                + page.text(format!("begun {} in", report.created.minute()))
                + page.code(&report.repository),
        ),
        Some(
            page.text("Good:")
                + page.code(&report.good.name)
                + page.text("at")
                + commit(page, report, report.good.commit),
        ),
        Some(
            page.text("Bad:")
                + page.code(&report.bad.name)
                + page.text("at")
                + commit(page, report, report.bad.commit),
        ),
        Some(page.text("Check:") + page.code(&report.check)),
        (report.recipe.measure.as_ref()).map(|it| page.text("Measured:") + page.code(it.word())),
        script.map(|script| page.text("Its SHA-256:") + page.code(&script.sha256)),
        report
            .recipe
            .setup
            .as_ref()
            .map(|setup| page.text("Setup:") + page.code(setup)),
        Some(page.text(format!(
            "Search: {} · {}",
            count(report.commits_in_range, "commit"),
            &*report.effort
        ))),
        (report.secrets_hidden > 0)
            .then(|| page.text(format!("{} hidden", count(report.secrets_hidden, "secret")))),
    ];
    page.list(facts.into_iter().flatten().collect());
    boundary(page, report);
    cause(page, report, usize::MAX);
    for one in &report.postmortem.replays {
        replay(page, one);
    }
    if let Some(found) = &report.postmortem.autopsy {
        autopsy(page, found);
    }
    let notices = Vec::from_iter(
        report
            .notices
            .iter()
            .chain(&report.finding.advice)
            .map(|notice| page.text(&notice.text)),
    );
    if !notices.is_empty() {
        page.heading(2, "Notes");
        page.list(notices);
    }
    receipts(page, report);
}

fn commit(page: &Writeup, report: &Report, id: Oid) -> Inline {
    let Some(tested) = report.commits.get(&id) else {
        return page.code(id.to_string());
    };
    let summary = &tested.summary;
    let words = format!(
        "{} ({}, {}): {}",
        summary.subject,
        summary.author,
        summary.date.minute(),
        tested.runs_in_words
    );
    page.code(id.to_string()) + page.text(words)
}

/// The culprit and its parents, or the suspects.
pub fn boundary(page: &mut Writeup, report: &Report) {
    let finding = &report.finding;
    let labelled = |label, id| page.text(label) + commit(page, report, id);
    let mut items = Vec::from_iter(finding.culprit.map(|id| labelled("Commit:", id)));
    items.extend(
        finding
            .parents
            .iter()
            .map(|&id| labelled("Its parent:", id)),
    );
    items.extend(
        finding
            .landed_in
            .map(|id| labelled("Landed by the merge:", id)),
    );
    items.extend(
        finding
            .suspects
            .iter()
            .take(MOST_SUSPECTS)
            .map(|&id| commit(page, report, id)),
    );
    items.extend(
        report
            .range
            .map(|range| page.text("All are in") + page.code(range.to_string())),
    );
    items.extend(report.remarks.iter().map(|remark| page.text(remark)));
    let more = finding.suspects.len().saturating_sub(MOST_SUSPECTS);
    items.extend((more > 0).then(|| page.text(format!("and {more} more"))));
    if !items.is_empty() {
        page.heading(
            2,
            if finding.culprit.is_some() {
                "Where the check changed"
            } else {
                "Suspects"
            },
        );
        page.list(items);
    }
    values(page, report);
}

/// The shifts and the plot of a measured search.
fn values(page: &mut Writeup, report: &Report) {
    let Some(plot) = &report.plot else {
        return;
    };
    page.heading(2, "The value along history");
    let finding = &report.finding;
    let shifts = finding.shifts.iter().map(|shift| {
        page.text(format!("{} at", shift.summary)) + commit(page, report, shift.commit)
    });
    let ends =
        (finding.ends.iter()).map(|it| page.text(format!("Between the ends: {}", it.summary)));
    page.list(shifts.chain(ends).collect());
    let rows = measurement::rows(report, plot, measurement::COLUMNS);
    page.block("text", &rows.join("\n"));
}

pub fn cause(page: &mut Writeup, report: &Report, most_hunks: usize) {
    let (hunks, Some(cause)) = (&report.postmortem.hunks, &report.postmortem.cause) else {
        if report.finding.culprit.is_some() {
            page.paragraph(CAVEAT);
        }
        return;
    };
    page.heading(
        2,
        format!("{}: {}", cause_title(report.finding.change), cause.summary),
    );
    for one in hunks.iter().take(most_hunks) {
        hunk(page, one);
    }
    let unshown = cause
        .fatal_hunks
        .saturating_sub(hunks.len().min(most_hunks));
    let undo = cause.undo.as_ref();
    let facts = [
        (unshown > 0).then(|| page.text(format!("and {}", count(unshown, "more hunk")))),
        cause
            .packages_in_words()
            .map(|packages| page.text(packages)),
        cause.facts().map(|facts| page.text(facts)),
        undo.map(|undo| page.text(format!("{} {UNDO_WARNING}", undo.summary))),
    ];
    page.list(facts.into_iter().flatten().collect());
    for reason in &cause.reasons {
        let credit = &reason.credit;
        page.paragraph(format!(
            "The reason that {} recorded in {}:",
            credit.author,
            credit.reference()
        ));
        page.quotation(&reason.text);
    }
    let Some(inside) = &report.postmortem.inside else {
        return page.paragraph(&cause.caveat);
    };
    page.heading(2, format!("Inside the submodule {}", inside.path));
    page.paragraph(&inside.report.summary);
    boundary(page, &inside.report);
    self::cause(page, &inside.report, most_hunks);
}

fn hunk(page: &mut Writeup, hunk: &Hunk) {
    page.line(page.code(hunk.place()) + page.text(hunk_label(hunk)));
    let omitted = (hunk.lines_omitted > 0)
        .then(|| format!("… and {}", count(hunk.lines_omitted, "more line")));
    let lines = Vec::from_iter(hunk.lines.iter().map(HunkLine::marked).chain(omitted));
    if !lines.is_empty() {
        page.block("diff", &lines.join("\n"));
    }
}

pub fn replay(page: &mut Writeup, replay: &Replay) {
    page.heading(
        2,
        format!(
            "Replay of {}: {}",
            replay.proposal,
            replay.heading().to_lowercase()
        ),
    );
    page.paragraph(&replay.summary);
    let steps = replay.steps.iter().map(|step| {
        [
            step.step.phrase().to_owned(),
            step.commit.short(),
            step.summary.clone(),
            step.failure.clone().unwrap_or_default(),
        ]
    });
    page.table(["Run", "Commit", "Result", "Failure"], steps);
    let files = replay.files.iter().map(|file| {
        let applied = match file.applied {
            Applied::Whole => "applied",
            Applied::Partly => "applied in part",
            Applied::No => "left out",
        };
        let why = file
            .why
            .as_ref()
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        page.code(&file.path) + page.text(format!("{applied}{why}"))
    });
    page.list(files.collect());
    for note in &replay.notes {
        page.paragraph(note);
    }
}

fn autopsy(page: &mut Writeup, autopsy: &Autopsy) {
    page.heading(2, "Observed");
    match &autopsy.first_difference {
        None => page.paragraph(SAME_OUTPUT),
        Some(difference) => {
            page.paragraph(format!(
                "The outputs first differ at line {}.",
                difference.line
            ));
            let sides = [
                ("Passing:", &difference.passing),
                ("Failing:", &difference.failing),
            ]
            .map(|(label, line)| {
                page.text(label)
                    + line
                        .as_ref()
                        .map_or(page.text(super::absence(difference.line)), |line| {
                            page.code(line)
                        })
            });
            page.list(sides.into());
        }
    }
    let Some(hypothesis) = &autopsy.hypothesis else {
        return;
    };
    page.heading(2, format!("Hypothesis, by {}", autopsy.speaker));
    page.paragraph(NOT_OBSERVED);
    for one in hypothesis.claims() {
        claim(page, one);
    }
    let key = Vec::from_iter(
        autopsy
            .evidence
            .iter()
            .map(|exhibit| format!("{} {}", exhibit.id, exhibit.title)),
    );
    page.paragraph(format!("Evidence: {}", key.join(" · ")));
    if !hypothesis.next_checks.is_empty() {
        page.paragraph("It suggests (none of this was run):");
        page.list(
            hypothesis
                .next_checks
                .iter()
                .map(|check| page.text(check))
                .collect(),
        );
    }
}

fn claim(page: &mut Writeup, claim: &Claim) {
    let pieces = claim
        .checked
        .pieces
        .iter()
        .map(|piece| citations::styled(piece).1);
    page.quotation(&pieces.collect::<String>());
    let mut remarks = Vec::new();
    remarks.extend(
        claim
            .contradiction
            .iter()
            .map(|truth| page.text(format!("This contradicts the receipts: {truth}."))),
    );
    remarks.extend(claim.quote.iter().map(|quote| {
        let label = match quote.verdict {
            QuoteVerdict::Kept => format!(
                "Quoted from {}:",
                quote.evidence.as_deref().unwrap_or_default()
            ),
            QuoteVerdict::Struck => format!(
                "A false quote ({}):",
                quote.reason.as_deref().unwrap_or_default()
            ),
        };
        page.text(label) + page.code(&quote.text)
    }));
    remarks.extend(claim.checked.citations().filter_map(|citation| {
        Some(page.text(format!(
            "{}: {}",
            citations::marked(citation).1,
            citation.reason.as_ref()?
        )))
    }));
    page.list(remarks);
}

fn receipts(page: &mut Writeup, report: &Report) {
    page.heading(2, "Receipts");
    let rows = report.receipts.iter().enumerate().map(|(at, receipt)| {
        let subject = report
            .commits
            .get(&receipt.commit)
            .map(|tested| tested.summary.subject.clone());
        let excuse = receipt
            .reason
            .map(|reason| format!(": {}", reason.phrase()))
            .unwrap_or_default();
        [
            (at + 1).to_string(),
            receipt.phase.word().to_owned(),
            receipt.commit.short(),
            receipt.altered.clone().or(subject).unwrap_or_default(),
            format!("{}{excuse}", receipt.outcome.word()),
            exit_status(&receipt.execution),
            duration(receipt.execution.duration_ms.into()),
        ]
    });
    page.table(
        [
            "Run", "Phase", "Commit", "What", "Outcome", "Status", "Time",
        ],
        rows,
    );
    for (title, wanted) in [
        ("Failing", Outcome::Bad),
        ("Passing", Outcome::Good),
        ("Untestable", Outcome::Untestable),
    ] {
        if let Some(run) = telling_run(report, wanted) {
            page.heading(3, format!("{title} output, at {}", run.commit.short()));
            page.block("text", &run.execution.output);
        }
    }
}

/// The search's last run with this outcome, at the boundary if there is one there.
pub fn telling_run(report: &Report, wanted: Outcome) -> Option<&Receipt> {
    let finding = &report.finding;
    let runs = report
        .receipts
        .iter()
        .filter(|run| finding.admits(run) && run.outcome == wanted);
    runs.max_by_key(|run| {
        finding.culprit == Some(run.commit) || finding.parents.contains(&run.commit)
    })
}
