//! The commit heartbeat as a monitor draws it: a spike for each stretch with commits in it.

use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::phrases::{DAY, span};
use crate::jobs::seance::report::{Beat, RepoRecord};

const HEIGHT: usize = 3;
const WIDEST: usize = 76;
const NARROWEST: usize = 30;

pub fn draw(screen: &mut Screen, record: &RepoRecord) {
    let grave = &record.grave;
    let width = screen.width().min(WIDEST);
    let Some(born) = grave.born.filter(|_| width >= NARROWEST) else {
        return;
    };
    // To scale, most lives would be one spike; so a flat line is shortened, and says how long it is.
    let (beats, tail) = match grave.died {
        Some(_) => (&record.life_beats, (width / 3).max(14)),
        None => (&record.heartbeat, 3),
    };
    let heights = heights(beats, (width - 3 - tail) / 2);

    screen.gap();
    for level in (0..=HEIGHT).rev() {
        let piece = |&height: &usize| match (level, height) {
            (0, 0) => "──",
            (0, _) => "╯╰",
            _ if level == height => "╭╮",
            _ if level < height => "││",
            _ => "  ",
        };
        let trace: String = heights.iter().map(piece).collect();
        let lead = if level == 0 { "  ─" } else { "   " };
        let line = Line::of(Tone::Good, format!("{lead}{trace}").trim_end());
        screen.clipped(match (level, grave.died) {
            (0, Some(_)) => {
                let silence = format!(" {} ", span(grave.silent_days.unwrap_or(0) * DAY));
                line.and(Tone::Bold, "✝")
                    .and(Tone::Bad, format!("{silence:─^0$}", tail - 1))
            }
            (0, None) => line.and(Tone::Good, "──●"),
            _ => line,
        });
    }
    let end = 3 + heights.len() * 2;
    let mut dates = Line::of(Tone::Dim, format!("  {}", born.day()));
    if let Some(died) = grave.died {
        dates = dates
            .fit(end.saturating_sub(5).max(13))
            .and(Tone::Dim, died.day());
    }
    screen.clipped(dates.fit(end + tail - 5).and(Tone::Dim, "today"));
}

/// From 0 to `HEIGHT` for each slot; never 0 where there was a commit.
fn heights(beats: &[Beat], slots: usize) -> Vec<usize> {
    let mut sums = vec![(0, 0_usize); slots];
    for (index, beat) in beats.iter().enumerate() {
        let slot = if beats.len() > slots {
            index * slots / beats.len()
        } else {
            index * (slots - 1) / (beats.len() - 1).max(1)
        };
        sums[slot] = (sums[slot].0 + beat.commits, sums[slot].1 + 1);
    }
    // A mean, since some slots hold one beat more than others.
    let rates: Vec<_> = sums
        .iter()
        .map(|&(commits, beats)| commits * 120 / beats.max(1))
        .collect();
    let most = rates.iter().copied().max().unwrap_or(0).max(1);
    rates
        .iter()
        .map(|rate| (rate * HEIGHT).div_ceil(most))
        .collect()
}
