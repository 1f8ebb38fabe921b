//! Tombstones, side by side on their grass.

use super::{quoted, risk};
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::phrases::days_ago;
use crate::jobs::seance::report::{GraveStatus, Tombstone};

pub const NARROWEST: usize = 24;
const USUAL: usize = 31;
const WIDEST: usize = 36;
const GAP: usize = 2;
const GRASS: &str = " ,  .'  \" ,.   ' .  ,\"  .   ,' ";

/// Each grave with the name to carve on it.
pub fn draw(screen: &mut Screen, graves: &[(String, &Tombstone)]) {
    let per_row = (screen.width() / (USUAL + GAP)).clamp(1, 4);
    let width = (screen.width() / per_row).saturating_sub(GAP).min(WIDEST);
    for (number, row) in graves.chunks(per_row).enumerate() {
        let stones: Vec<_> = row
            .iter()
            .map(|(name, grave)| stone(name, grave, width))
            .collect();
        let height = stones.iter().map(Vec::len).max().unwrap_or_default();
        screen.gap();
        for level in (1..=height).rev() {
            let (mut line, mut blank) = (Line::default(), 1);
            for stone in &stones {
                match stone
                    .len()
                    .checked_sub(level)
                    .and_then(|index| stone.get(index))
                {
                    Some(slice) => {
                        line = line.plain(" ".repeat(blank)).join(slice);
                        blank = width.saturating_sub(slice.width()) + GAP;
                    }
                    None => blank += width + GAP,
                }
            }
            screen.clipped(line);
        }
        let plinth = format!("━┷{}┷━", "━".repeat(width - 2));
        screen.clipped(Line::of(Tone::Dim, plinth.repeat(row.len())));
        let grass = GRASS
            .chars()
            .cycle()
            .skip(number * 7)
            .take((width + GAP) * row.len());
        screen.clipped(Line::of(Tone::Good, grass.collect::<String>().trim_end()));
    }
}

fn stone(name: &str, grave: &Tombstone, width: usize) -> Vec<Line> {
    let edge = |text: &str| Line::of(Tone::Dim, text);
    let framed = |left: &str, inside: Line, right: &str, width: usize| {
        let room = width - edge(left).width() - edge(right).width();
        let margin = " ".repeat(room.saturating_sub(inside.width()) / 2);
        edge(left)
            .join(&Line::from(margin).join(&inside).fit(room))
            .join(&edge(right))
    };
    let mut lines = vec![
        edge(&format!("     ╭{}╮", "─".repeat(width - 12))),
        framed("  ╭──╯", "✝".into(), "╰──╮", width - 2),
        framed("╭─╯", Line::default(), "╰─╮", width),
    ];
    let words = inscription(name, grave, width - 4);
    lines.extend(words.into_iter().map(|line| framed("│", line, "│", width)));
    lines
}

fn inscription(name: &str, grave: &Tombstone, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut carve = |tone, text: &str, most_lines: usize| {
        let mut rows = Line::of(tone, text).wrap(width);
        if let Some(next) = rows.get(most_lines).cloned() {
            rows.truncate(most_lines);
            let last = rows.pop().unwrap_or_default().and(tone, " ").join(&next);
            rows.push(last.clip(width));
        }
        lines.extend(rows);
    };
    carve(Tone::Bold, name, 3);
    match (grave.born, grave.died) {
        (Some(born), Some(died)) => {
            let born = if grave.shallow {
                "?".to_owned()
            } else {
                born.day()
            };
            carve(Tone::Plain, &format!("{born} – {}", died.day()), 2);
        }
        (None, Some(died)) => carve(Tone::Plain, &died.day(), 1),
        (_, None) => {
            if let Some(days) = grave.silent_days {
                carve(Tone::Plain, &format!("touched {}", days_ago(days)), 1);
            }
        }
    }
    match &grave.lived {
        _ if grave.status == GraveStatus::Stillborn => carve(Tone::Dim, "never had a commit", 1),
        Some(lived) if !grave.shallow => carve(Tone::Dim, &format!("lived {lived}"), 1),
        _ => {}
    }
    if let Some(words) = &grave.last_words {
        carve(Tone::Plain, "", 1);
        carve(Tone::Plain, &quoted(words), 3);
    }
    carve(Tone::Plain, "", 1);
    if let Some(cause) = grave.cause {
        carve(Tone::Accent, cause.phrase(), 2);
    }
    if let Some(heir) = &grave.survived_by {
        carve(Tone::Dim, &format!("survived by {heir}"), 2);
    }
    carve(Tone::Plain, "", 1);
    let (tone, mark) = risk::mark(grave.risk);
    let phrases = risk::phrases(grave);
    let shown = if phrases.len() > 3 { 2 } else { 3 };
    for phrase in phrases.iter().take(shown) {
        carve(tone, &format!("{mark} {phrase}"), 2);
    }
    if phrases.len() > shown {
        carve(
            tone,
            &format!("and {} more risks", phrases.len() - shown),
            1,
        );
    }
    lines
}
