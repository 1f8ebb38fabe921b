//! The commit heartbeat as a monitor draws it: a spike for each stretch with commits in it.

use crate::render::{Line, Screen, Tone};
use crate::seance::report::Record;

const HEIGHT: usize = 3;
const WIDEST: usize = 76;

pub fn draw(screen: &mut Screen, record: &Record, has_flatlined: bool) {
    let (beats, Some(born)) = (&record.heartbeat, record.grave.born) else {
        return;
    };
    // A spike takes two columns. The indent and a last stretch of flat line take the rest.
    let slots = (screen.width().min(WIDEST).saturating_sub(6) / 2).max(1);
    let slot_of = |beat: usize| beat * (slots - 1) / beats.len().saturating_sub(1).max(1);
    let mut commits = vec![0; slots];
    for (index, beat) in beats.iter().enumerate() {
        commits[slot_of(index)] += beat.commits;
    }
    let most = commits.iter().copied().max().unwrap_or(0).max(1);
    let heights: Vec<_> = commits
        .iter()
        .map(|commits| (commits * HEIGHT).div_ceil(most))
        .collect();
    let last_spike = heights.iter().rposition(|&height| height > 0).unwrap_or(0);
    let last_alive = beats
        .iter()
        .rposition(|beat| Some(beat.start) <= record.grave.died);
    let end = if has_flatlined {
        last_alive.map_or(0, slot_of).max(last_spike) + 1
    } else {
        slots
    };

    screen.gap();
    for level in (0..=HEIGHT).rev() {
        let piece = |&height: &usize| match (level, height) {
            (0, 0) => "──",
            (0, _) => "╯╰",
            _ if level == height => "╭╮",
            _ if level < height => "││",
            _ => "  ",
        };
        let trace: String = heights[..end].iter().map(piece).collect();
        let lead = if level == 0 { "  ─" } else { "   " };
        let mut line = Line::of(Tone::Good, format!("{lead}{trace}").trim_end());
        if level == 0 && has_flatlined {
            line = line
                .and(Tone::Bold, "✝")
                .and(Tone::Bad, "──".repeat(slots - end + 1));
        } else if level == 0 {
            line = line.and(Tone::Good, "──●");
        }
        screen.clipped(line);
    }
    let born = Line::of(Tone::Dim, format!("  {}", born.day()));
    screen.clipped(born.fit(slots * 2 + 1).and(Tone::Dim, "today"));
}
