//! What `archive` and `restore` did.

use super::heading;
use crate::base::text::size;
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::{Archived, BroughtIn, LeftOut, Restored};

const MOST_LEFT_OUT: usize = 10;

pub fn archived(screen: &mut Screen, archived: &Archived) {
    screen.verbatim(Line::of(Tone::Bold, "Archived to ").plain(&archived.archive));
    screen.item("  ", &archived.summary);
    screen.item(Line::of(Tone::Good, "  ✓ "), &archived.proof);
    contents(screen, &archived.left_out, &archived.brought_in);
    screen.gap();
    screen.line(format!(
        "Nothing was deleted: {} is still there.",
        archived.path
    ));
    let archive = shell_words::quote(&archived.archive);
    screen.verbatim(Line::of(
        Tone::Dim,
        format!("To bring it back: git seance restore {archive} DIR"),
    ));
}

pub fn restored(screen: &mut Screen, restored: &Restored) {
    screen.verbatim(Line::of(Tone::Bold, "Restored to ").plain(&restored.path));
    screen.item(Line::of(Tone::Good, "  ✓ "), &restored.summary);
    let (source, day) = (&restored.source, restored.created.day());
    screen.item(
        "  ",
        Line::of(Tone::Dim, format!("archived from {source} on {day}")),
    );
    contents(screen, &restored.left_out, &restored.brought_in);
}

fn contents(screen: &mut Screen, left_out: &[LeftOut], brought_in: &[BroughtIn]) {
    if !brought_in.is_empty() {
        heading(screen, "Brought in", "");
    }
    for place in brought_in {
        screen.item(
            "  ",
            Line::from(&place.from).and(Tone::Dim, format!(" as {}", place.to)),
        );
    }
    let total = match left_out {
        [] => "nothing".to_owned(),
        _ => size(
            left_out
                .iter()
                .fold(0, |sum, it| it.bytes.saturating_add(sum)),
        ),
    };
    heading(screen, "Left out", &total);
    for left in left_out.iter().take(MOST_LEFT_OUT) {
        let line = Line::from(&left.path).and(Tone::Dim, format!("  {}", left.reason));
        screen.item(format!("  {:>10}  ", size(left.bytes)), line);
    }
    if left_out.len() > MOST_LEFT_OUT {
        let more = left_out.len() - MOST_LEFT_OUT;
        screen.item(
            "  ",
            Line::of(
                Tone::Dim,
                format!("and {more} more, which its manifest lists"),
            ),
        );
    }
}
