//! A search's verdict, receipts and progress for the terminal.

use super::{Line, Screen, Tone};
use crate::base::text::count;
use crate::jobs::time_of_death::Outcome;
use crate::jobs::time_of_death::case::Level;
use crate::jobs::time_of_death::finding::SearchVerdict;
use crate::jobs::time_of_death::measure::value_in_words;
use crate::jobs::time_of_death::receipt::{Ending, Execution, Receipt};
use crate::jobs::time_of_death::report::{CaseList, Mark, MarkState, Report, State};
use crate::jobs::time_of_death::search::Effect;
use crate::jobs::time_of_death::wording::duration;
use crate::outside::git::Oid;

const INDENT: &str = "  ";
/// After a search; `show` lists them all.
const MOST_ROWS: usize = 24;
const OUTPUT_LINES: usize = 10;

/// What a search prints when it ends. Its notices have gone to stderr by then.
pub fn verdict(screen: &mut Screen, report: &Report) {
    finding(screen, report, MOST_ROWS);
    receipts(screen, report, MOST_ROWS);
    super::postmortem::cause(screen, &report.postmortem, report.finding.change);
}

/// A saved case in full.
pub fn case(screen: &mut Screen, report: &Report) {
    finding(screen, report, usize::MAX);
    super::postmortem::all(screen, &report.postmortem, report.finding.change);
    screen.gap();
    let (good, bad) = (&report.good.name, &report.bad.name);
    let range = format!(
        "{good}..{bad}, {}",
        count(report.commits_in_range, "commit")
    );
    let script = report.recipe.script.as_ref();
    let hash = script.map(|script| format!(" (sha256 {:.12})", script.sha256));
    let facts = [
        ("Range  ", Some(range)),
        (
            "Check  ",
            Some(format!("{}{}", report.check, hash.unwrap_or_default())),
        ),
        (
            "Value  ",
            report
                .recipe
                .measure
                .as_ref()
                .map(|it| it.word().to_owned()),
        ),
        ("Setup  ", report.recipe.setup.clone()),
        (
            "Begun  ",
            Some(format!(
                "{} in {}",
                report.created.minute(),
                report.repository
            )),
        ),
    ];
    for (label, fact) in facts {
        if let Some(fact) = fact {
            screen.item(Line::of(Tone::Dim, label), fact);
        }
    }
    screen.gap();
    for notice in report.notices.iter().chain(&report.finding.advice) {
        let label = match notice.level {
            Level::Note => Line::of(Tone::Dim, "note: "),
            Level::Warning => Line::of(Tone::Warn, "warning: "),
            Level::Hint => Line::of(Tone::Warn, "hint: "),
        };
        screen.item(label, &*notice.text);
    }
    receipts(screen, report, usize::MAX);
    footer(screen, report);
}

fn finding(screen: &mut Screen, report: &Report, most_rows: usize) {
    let finding = &report.finding;
    let heading = |tone, word| Line::of(tone, word).plain(&report.summary);
    match (finding.verdict, finding.culprit) {
        (_, Some(commit)) => culprit(screen, report, commit),
        (SearchVerdict::Ready, _) => screen.line(heading(Tone::Good, "Ready. ")),
        (SearchVerdict::NotReady, _) => screen.line(heading(Tone::Bad, "Not ready. ")),
        _ if report.state == State::Running => screen.line(&*report.summary),
        _ => screen.line(heading(Tone::Warn, "Inconclusive. ")),
    }
    if matches!(
        finding.verdict,
        SearchVerdict::Ready | SearchVerdict::NotReady
    ) {
        return ends(screen, report);
    }
    if finding.culprit.is_none() {
        screen.item(INDENT, &*report.effort);
        if let Some(range) = report.range {
            screen.item(
                INDENT,
                Line::from("Every suspect is in ").and(Tone::Warn, range.to_string()),
            );
        }
        suspects(screen, report, most_rows);
    }
    if report.recipe.measure.is_some() {
        return super::measurement::draw(screen, report);
    }
    screen.gap();
    screen.item(INDENT, strip(&report.strip));
    if let Some(failure) = &finding.failure {
        screen.item(INDENT, Line::of(Tone::Bad, failure));
    }
}

fn culprit(screen: &mut Screen, report: &Report, commit: Oid) {
    let finding = &report.finding;
    let summary = report.commits.get(&commit).map(|tested| &tested.summary);
    let title = match finding.change {
        _ if !finding.shifts.is_empty() => "Time of the shift: ",
        Some(Effect::Fixed) => "Time of the fix: ",
        _ => "Time of death: ",
    };
    let date = summary.map(|summary| summary.date.minute());
    screen.line(Line::of(Tone::Bold, title).and(Tone::Bold, date.unwrap_or_default()));
    let mut credit = summary.map(|s| s.author.clone()).unwrap_or_default();
    if let Some(merge) = finding.landed_in {
        credit += &format!("; landed by merge {}", merge.short());
    }
    screen.item(
        INDENT,
        named(report, commit).and(Tone::Dim, format!("  ({credit})")),
    );

    let mut facts = vec![report.runs_in_words(commit).to_owned()];
    if let Some(shift) = finding.shifts.first() {
        screen.item(INDENT, Line::of(Tone::Bold, &shift.summary));
        let (runs, parent) = (count(shift.runs, "run"), shift.parent.short());
        facts = vec![format!("{runs} each, in turn with its parent {parent}")];
    }
    for &parent in finding.parents.iter().filter(|_| finding.shifts.is_empty()) {
        facts.push(format!(
            "its parent {} {}",
            parent.short(),
            report.runs_in_words(parent)
        ));
    }
    let (facts, effort) = (facts.join(" · "), &*report.effort);
    let whole = Line::from(format!("{facts} · {effort}"));
    if INDENT.len() + whole.width() <= screen.width() {
        screen.item(INDENT, whole);
    } else {
        screen.item(INDENT, facts);
        screen.item(INDENT, effort);
    }

    for &remark in &report.remarks {
        screen.item(INDENT, remark);
    }
}

fn ends(screen: &mut Screen, report: &Report) {
    for (label, end) in [("GOOD", &report.good), ("BAD", &report.bad)] {
        if report.receipts.iter().all(|run| run.commit != end.commit) {
            continue;
        }
        screen.gap();
        let runs = report.runs_in_words(end.commit);
        let line = Line::of(Tone::Bold, label).plain(format!(" {runs} · "));
        screen.item(INDENT, line.join(&named(report, end.commit)));
        let of_end = || {
            report
                .receipts
                .iter()
                .filter(|run| run.commit == end.commit)
        };
        let telling = of_end().rfind(|run| run.outcome != Outcome::Good);
        let shown = telling.or(of_end().next_back().filter(|_| !report.is_answered()));
        if let Some(altered) = shown.and_then(|run| run.altered.as_ref()) {
            screen.item(INDENT, format!("and {altered}:"));
        }
        for line in shown
            .iter()
            .flat_map(|run| run.execution.last_lines(OUTPUT_LINES))
        {
            screen.clipped(Line::of(Tone::Dim, "  | ").plain(line));
        }
    }
}

fn suspects(screen: &mut Screen, report: &Report, most_rows: usize) {
    let suspects = &report.finding.suspects;
    // A search that was cut short may have thousands, which tell nobody anything.
    let is_known = |commit| report.commits.contains_key(commit);
    if !suspects.iter().all(is_known) {
        return;
    }
    screen.gap();
    for &commit in suspects.iter().take(most_rows) {
        screen.clipped(Line::from(INDENT).join(&named(report, commit)));
    }
    if suspects.len() > most_rows {
        let more = format!("and {} more", suspects.len() - most_rows);
        screen.item(INDENT, Line::of(Tone::Dim, more));
    }
}

fn strip(marks: &[Mark]) -> Line {
    let mut line = Line::default();
    for (index, mark) in marks.iter().enumerate() {
        let (tone, symbol) = symbol(mark.state);
        line = line
            .plain(if index == 0 { "" } else { " " })
            .and(tone, symbol);
    }
    line
}

fn symbol(state: MarkState) -> (Tone, &'static str) {
    match state {
        MarkState::Untested => (Tone::Dim, "·"),
        MarkState::Good => (Tone::Good, "●"),
        MarkState::Bad => (Tone::Bad, "✗"),
        MarkState::Mixed => (Tone::Warn, "◐"),
        MarkState::Untestable => (Tone::Warn, "?"),
        MarkState::Culprit => (Tone::Bold, "✝"),
    }
}

/// One row for each stretch of like runs of a commit, or when space is short, for each commit.
fn receipts(screen: &mut Screen, report: &Report, most_rows: usize) {
    if report.finding.verdict != SearchVerdict::Confirmed && most_rows != usize::MAX {
        return;
    }
    screen.gap();
    screen.line(Line::of(Tone::Bold, "Receipts"));
    if most_rows == usize::MAX {
        for receipt in &report.receipts {
            screen.clipped(receipt_row(report, receipt));
        }
        return;
    }
    let tested = report
        .strip
        .iter()
        .filter_map(|mark| Some((mark.state, mark.commit?)));
    let tested = tested.filter(|mark| mark.0 != MarkState::Untested);
    let tested: Vec<(MarkState, Oid)> = tested.collect();
    let middle = tested.iter().position(|mark| mark.0 == MarkState::Culprit);
    let last_start = tested.len().saturating_sub(most_rows);
    let start = middle
        .unwrap_or(0)
        .saturating_sub(most_rows / 2)
        .min(last_start);
    let shown = || tested.iter().skip(start).take(most_rows);
    let width = shown()
        .map(|mark| report.runs_in_words(mark.1).chars().count())
        .max();
    for &(state, commit) in shown() {
        let (tone, symbol) = symbol(state);
        let runs = Line::from(report.runs_in_words(commit)).fit(width.unwrap_or(0) + 2);
        let row = Line::from(INDENT).and(tone, symbol).plain(" ").join(&runs);
        screen.clipped(row.join(&named(report, commit)));
    }
    if last_start > 0 {
        let more = format!("and {} further from it", count(last_start, "commit"));
        screen.item(INDENT, Line::of(Tone::Dim, more));
    }
}

pub(super) fn exit_status(execution: &Execution) -> String {
    match (execution.ending, execution.exit_code, execution.signal) {
        _ if execution.answer.is_some() => "by eye".to_owned(),
        (Ending::Exited, ..) if let Some(value) = execution.value => {
            value_in_words(value, execution.unit)
        }
        (Ending::TimedOut, ..) => "timeout".to_owned(),
        (_, Some(code), _) => format!("exit {code}"),
        (_, None, Some(signal)) => format!("signal {signal}"),
        (_, None, None) => "not run".to_owned(),
    }
}

fn receipt_row(report: &Report, receipt: &Receipt) -> Line {
    let execution = &receipt.execution;
    let (tone, outcome) = (symbol(receipt.outcome.into()).0, receipt.outcome.word());
    let status = exit_status(execution);
    let time = duration(execution.duration_ms.into());
    let subject = report
        .commits
        .get(&receipt.commit)
        .map(|c| &*c.summary.subject);
    let remarks = [
        receipt.reason.map(|reason| reason.phrase()),
        receipt.altered.as_deref(),
        execution.worker.as_deref(),
        (!execution.clean).then_some("warm"),
        (receipt.is_of_search() && !report.finding.admits(receipt)).then_some("thrown out"),
    ];
    let remarks: String = remarks
        .into_iter()
        .flatten()
        .map(|remark| format!("({remark}) "))
        .collect();
    Line::of(Tone::Dim, format!("{INDENT}{:<8}", receipt.phase.word()))
        .and(Tone::Warn, receipt.commit.short())
        .and(tone, format!(" {outcome:<10}"))
        .plain(format!(" {status:<9} {time:>7}  {remarks}"))
        .and(Tone::Dim, subject.unwrap_or_default())
}

pub fn footer(screen: &mut Screen, report: &Report) {
    screen.gap();
    let mut footer = format!("Saved as case {}", report.case);
    if report.secrets_hidden > 0 {
        footer += &format!(" · {} hidden", count(report.secrets_hidden, "secret"));
    }
    screen.line(Line::of(Tone::Dim, footer));
}

pub fn list(screen: &mut Screen, list: &CaseList, with_repository: bool) {
    if list.cases.is_empty() {
        screen.line("No saved cases.");
    }
    for case in &list.cases {
        let (tone, verdict) = match (case.state, case.verdict) {
            (State::Running, _) => (Tone::Accent, "running"),
            (State::Stopped, _) => (Tone::Warn, "stopped"),
            (_, SearchVerdict::Confirmed) => (Tone::Good, "confirmed"),
            (_, SearchVerdict::Ready) => (Tone::Good, "ready"),
            (_, SearchVerdict::Inconclusive) => (Tone::Warn, "inconclusive"),
            (_, SearchVerdict::NotReady) => (Tone::Bad, "not ready"),
        };
        let line = Line::of(Tone::Accent, &case.case).plain(format!("  {}  ", case.created.day()));
        let line = line.and(tone, format!("{verdict:<14}"));
        if screen.width() >= 2 * line.width() {
            screen.clipped(line.plain(&case.summary));
        } else {
            screen.clipped(line);
            screen.item("          ", &*case.summary);
        }
        let (good, bad) = (&case.good.name, &case.bad.name);
        let mut asked = format!("          {good}..{bad} -- {}", case.check);
        if with_repository {
            asked += &format!("  in {}", case.repository);
        }
        screen.clipped(Line::of(Tone::Dim, asked));
    }
}

pub(super) fn named(report: &Report, commit: Oid) -> Line {
    let subject = report.commits.get(&commit).map(|c| &*c.summary.subject);
    Line::of(Tone::Warn, commit.short())
        .plain(" ")
        .plain(subject.unwrap_or_default())
}
