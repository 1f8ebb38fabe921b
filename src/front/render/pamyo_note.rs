//! What `git pamyo --note` did, on a terminal.

use super::{Line, Screen, Tone};
use crate::base::text::listed;
use crate::jobs::pamyo::NoteReport;

pub fn note(screen: &mut Screen, report: &NoteReport) {
    let NoteReport {
        path,
        line,
        end_line,
        ..
    } = report;
    let place = match report.about.is_file() {
        true => path.clone(),
        false if line == end_line => format!("{path}:{line}"),
        false => format!("{path}:{line}-{end_line}"),
    };
    let commits = Vec::from_iter(report.commits.iter().map(|commit| commit.short()));
    let commits = listed(commits.iter().map(String::as_str));
    let verb = if report.is_new {
        "Noted"
    } else {
        "Already noted"
    };
    screen.item(
        "",
        Line::from(format!("{verb} for "))
            .and(Tone::Accent, place)
            .plain(format!(", on {commits}:")),
    );
    screen.gap();
    screen.item("  ", Line::of(Tone::Good, format!("\"{}\"", report.text)));
    screen.gap();
    screen.item("", "A plain push or fetch leaves notes behind.");
    for (label, command) in [
        ("to share them", &report.push),
        ("to get them", &report.fetch),
    ] {
        screen.verbatim(Line::of(Tone::Dim, format!("  {label:<15}")).plain(command));
    }
}
