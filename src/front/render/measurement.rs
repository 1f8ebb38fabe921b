//! A measured search's shifts and its plot, for the terminal and for Markdown.

use super::{Line, Screen, Tone};
use crate::jobs::time_of_death::Report;
use crate::jobs::time_of_death::measure::report::{Plot, PlotPoint};

const ROWS: usize = 7;
pub const COLUMNS: usize = 60;

/// What takes the place of the strip of commits.
pub fn draw(screen: &mut Screen, report: &Report) {
    let shifts = &report.finding.shifts;
    if shifts.len() > 1 {
        screen.gap();
        screen.item("  ", Line::of(Tone::Bold, "Shifts, largest first"));
        let width = shifts
            .iter()
            .map(|it| Line::from(&it.summary).width())
            .max();
        for shift in shifts {
            let change = Line::from(&shift.summary).fit(width.unwrap_or(0) + 2);
            let commit = super::time_of_death::named(report, shift.commit);
            screen.clipped(Line::from("  ✝ ").join(&change).join(&commit));
        }
    }
    if let Some(plot) = &report.plot {
        screen.gap();
        let columns = screen.width().saturating_sub(16).clamp(10, COLUMNS);
        for row in rows(report, plot, columns) {
            screen.clipped(format!("  {row}"));
        }
    }
    if let Some(ends) = &report.finding.ends {
        screen.item("  ", format!("Between the ends: {}", ends.summary));
    }
}

/// `●` is a commit that was measured, and `✝` a shift.
pub fn rows(report: &Report, plot: &Plot, columns: usize) -> Vec<String> {
    let mut cells = vec![vec![' '; columns]; ROWS];
    let cell = |share: f64, cells: usize| (share * (cells - 1) as f64).round() as usize;
    for point in &plot.points {
        let cell = &mut cells[ROWS - 1 - cell(point.y, ROWS)][cell(point.x, columns)];
        *cell = if point.is_shift || *cell == '✝' {
            '✝'
        } else {
            '●'
        };
    }
    let margin = plot.top.chars().count().max(plot.bottom.chars().count());
    let rows = cells.iter().enumerate().map(|(at, row)| {
        let (label, axis) = match at {
            0 => (&*plot.top, '┤'),
            _ if at == ROWS - 1 => (&*plot.bottom, '┤'),
            _ => ("", '│'),
        };
        let row = format!("{label:>margin$} {axis}{}", String::from_iter(row));
        row.trim_end().to_owned()
    });
    let name = |point: Option<&_>| {
        let commit = point.map(|point: &PlotPoint| point.commit);
        let end = [&report.good, &report.bad]
            .into_iter()
            .find(|end| Some(end.commit) == commit);
        end.map(|end| format!("{:.20}", end.name))
            .or(commit.map(|it| it.short()))
            .unwrap_or_default()
    };
    let (first, last) = (name(plot.points.first()), name(plot.points.last()));
    let room = columns.saturating_sub(first.chars().count() + 1);
    let axis = format!("{:margin$} └{}", "", "─".repeat(columns));
    let names = format!("{:margin$}  {first} {last:>room$}", "");
    rows.chain([axis, names]).collect()
}
