//! The screens of `git pamyo --diff` and `--index`.

use super::{Line, Screen, Tone, pamyo};
use crate::base::text::count;
use crate::jobs::pamyo::review::{Finding, Review};
use crate::outside::git::IndexReport;

const MOST_LINES_SHOWN: usize = 4;

pub fn review(screen: &mut Screen, review: &Review) {
    review
        .findings
        .iter()
        .for_each(|each| finding(screen, each));
    for gap in &review.gaps {
        screen.item(
            Line::of(Tone::Warn, "! "),
            format!("{}: {}", gap.cause, gap.remedy),
        );
    }
    let checked = count(review.lines_checked, "removed or altered line");
    let explained: usize = review
        .findings
        .iter()
        .map(|finding| finding.lines.len())
        .sum();
    let mut summary = match explained {
        0 if review.lines_checked == 0 => {
            "The change removes or alters no line of code.".to_owned()
        }
        0 => format!("No recorded reason found for the {checked}."),
        1 => format!("1 of the {checked} has a recorded reason or warning."),
        _ => format!("{explained} of the {checked} have a recorded reason or warning."),
    };
    if review.secrets_hidden > 0 {
        summary += &format!(" {} hidden.", count(review.secrets_hidden, "secret"));
    }
    screen.line(Line::of(Tone::Dim, summary));
}

fn finding(screen: &mut Screen, finding: &Finding) {
    let place = Line::of(Tone::Accent, format!("{}:{}", finding.path, finding.line));
    screen.verbatim(place.and(Tone::Warn, if finding.warning { "   warning" } else { "" }));
    for lost in finding.lines.iter().take(MOST_LINES_SHOWN) {
        screen.clipped(Line::of(Tone::Bad, format!("  - {}", lost.text)));
        if let Some(heir) = &lost.becomes {
            screen.clipped(Line::of(Tone::Dim, format!("  + {heir}")));
        }
    }
    if let Some(more @ 1..) = finding.lines.len().checked_sub(MOST_LINES_SHOWN) {
        screen.item(
            "    ",
            Line::of(Tone::Dim, format!("and {}", count(more, "more line"))),
        );
    }
    finding
        .quotes
        .iter()
        .for_each(|quote| pamyo::quote(screen, quote));
    screen.gap();
}

pub fn index(screen: &mut Screen, index: &IndexReport) {
    let verb = if index.refreshed {
        "Refreshed"
    } else {
        "Built"
    };
    let size = indicatif::DecimalBytes(index.bytes);
    screen.line(format!(
        "{verb} the index of {} ({size}). It is safe to delete:",
        count(index.commits, "commit")
    ));
    screen.verbatim(Line::from("  ").and(Tone::Accent, index.path.to_string_lossy()));
}
