//! Many repositories, one to a row; or, where rows would not fit, one to a few lines.

use super::{quoted, risk};
use crate::base::date::Date;
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::phrases::days_ago;
use crate::jobs::seance::report::{Risk, Tombstone};

pub const WIDEST_NAME: usize = 28;
const NARROWEST_WORDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    Dead,
    /// Also for other people's clones, whose silence here is no death.
    Living,
}

pub fn draw(screen: &mut Screen, rows: &[(String, &Tombstone)], columns: Columns) {
    let titles: &[&str] = match columns {
        Columns::Dead => &["  NAME", "BORN", "DIED", "CAUSE"],
        Columns::Living => &["  NAME", "BORN", "LAST ACTIVE"],
    };
    let header = titles
        .iter()
        .map(|title| Line::of(Tone::Dim, title))
        .collect();
    let mut table: Vec<(Vec<Line>, Line)> = vec![(header, Line::of(Tone::Dim, "LAST WORDS"))];
    table.extend(
        rows.iter()
            .map(|(name, grave)| (cells(name, grave, columns), last_words(grave))),
    );
    let widest = |column: usize| {
        table
            .iter()
            .map(|(cells, _)| cells[column].width())
            .max()
            .unwrap_or(0)
    };
    let mut widths: Vec<_> = (0..titles.len()).map(widest).collect();
    widths[0] = widths[0].min(WIDEST_NAME);
    let used: usize = widths.iter().map(|width| width + 2).sum();
    if used + NARROWEST_WORDS > screen.width() {
        return stacked(screen, rows, columns);
    }
    let heirs = std::iter::once(None).chain(rows.iter().map(|(_, grave)| survived_by(grave)));
    for ((cells, words), heir) in table.into_iter().zip(heirs) {
        let mut line = Line::default();
        for (cell, &width) in cells.into_iter().zip(&widths) {
            if cell.width() > width {
                // A name is for finding the folder, so it is never cut: it gets a line to itself.
                screen.line(cell);
                line = line.plain(" ".repeat(width + 2));
            } else {
                line = line.join(&cell.fit(width)).plain("  ");
            }
        }
        screen.clipped(line.join(&words));
        if let Some(heir) = heir {
            screen.item("    ", heir);
        }
    }
}

fn stacked(screen: &mut Screen, rows: &[(String, &Tombstone)], columns: Columns) {
    for (name, grave) in rows {
        screen.item(mark(grave), Line::of(Tone::Bold, name));
        let dates = match columns {
            Columns::Dead if grave.born.is_none() => "no commit".to_owned(),
            Columns::Dead => format!("{} – {}", born(grave), day(grave.died)),
            Columns::Living => format!("last active {}", last_active(grave)),
        };
        let mut summary = Line::of(Tone::Dim, dates);
        if columns == Columns::Dead {
            let fits = summary.width() + cause(grave).width() + 6 <= screen.width();
            if !fits {
                screen.item("    ", std::mem::take(&mut summary));
            }
            summary = summary
                .plain(if fits { "  " } else { "" })
                .join(&cause(grave));
        }
        screen.item("    ", summary);
        if grave.last_words.is_some() {
            screen.clipped(Line::from("    ").join(&last_words(grave)));
        }
        if let Some(heir) = survived_by(grave) {
            screen.item("    ", heir);
        }
    }
}

fn cells(name: &str, grave: &Tombstone, columns: Columns) -> Vec<Line> {
    let mut cells = vec![
        mark(grave).and(Tone::Bold, name),
        Line::of(Tone::Dim, born(grave)),
    ];
    match columns {
        Columns::Dead => cells.extend([day(grave.died).into(), cause(grave)]),
        Columns::Living => cells.push(last_active(grave).into()),
    }
    cells
}

pub fn mark(grave: &Tombstone) -> Line {
    let (tone, mark) = risk::mark(grave.risk);
    Line::of(tone, if grave.risk == Risk::None { " " } else { mark }).plain(" ")
}

fn day(date: Option<Date>) -> String {
    date.map_or_else(|| "-".to_owned(), Date::day)
}

fn born(grave: &Tombstone) -> String {
    if grave.shallow {
        "?".to_owned()
    } else {
        day(grave.born)
    }
}

fn last_active(grave: &Tombstone) -> String {
    grave.silent_days.map_or_else(|| "-".to_owned(), days_ago)
}

fn cause(grave: &Tombstone) -> Line {
    Line::of(Tone::Accent, grave.cause.map_or("", |cause| cause.phrase()))
}

fn last_words(grave: &Tombstone) -> Line {
    grave
        .last_words
        .as_deref()
        .map_or_else(|| "-".to_owned(), quoted)
        .into()
}

fn survived_by(grave: &Tombstone) -> Option<Line> {
    Some(Line::of(
        Tone::Dim,
        format!("└ survived by {}", grave.survived_by.as_ref()?),
    ))
}
