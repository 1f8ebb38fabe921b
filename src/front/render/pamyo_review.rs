//! The screens of `git pamyo --diff` and `--index`.

use super::{Line, Screen, Tone, pamyo};
use crate::base::text::count;
use crate::jobs::pamyo::review::{FindingKind, Review, ReviewFinding};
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
    let checked = count(review.lines_checked, "affected line");
    let (reapplied, traced): (Vec<&ReviewFinding>, Vec<&ReviewFinding>) = review
        .findings
        .iter()
        .partition(|finding| finding.kind == FindingKind::Reapplied);
    let explained: usize = traced.iter().map(|finding| finding.lines.len()).sum();
    let mut summary = match explained {
        0 if review.lines_checked == 0 => {
            "The change removes or alters no line of code.".to_owned()
        }
        0 => format!("No recorded reason found for the {checked}."),
        1 => format!("1 of the {checked} has a recorded reason or warning."),
        _ => format!("{explained} of the {checked} have a recorded reason or warning."),
    };
    if !reapplied.is_empty() {
        summary = format!(
            "The change does again what {} undid. {summary}",
            count(reapplied.len(), "revert")
        );
    }
    if review.secrets_hidden > 0 {
        summary += &format!(" {} hidden.", count(review.secrets_hidden, "secret"));
    }
    screen.line(Line::of(Tone::Dim, summary));
}

fn finding(screen: &mut Screen, finding: &ReviewFinding) {
    let place = Line::of(Tone::Accent, format!("{}:{}", finding.path, finding.line));
    let remark = match finding.kind {
        FindingKind::Lost if finding.warning => "   warning",
        FindingKind::Lost => "",
        FindingKind::Wrapped => "   now runs only under a condition",
        FindingKind::Bypassed => "   may now be skipped",
        FindingKind::Reapplied => "   this was done before, and reverted",
    };
    screen.verbatim(place.and(Tone::Warn, remark));
    for lost in finding.lines.iter().take(MOST_LINES_SHOWN) {
        let stays = matches!(finding.kind, FindingKind::Wrapped | FindingKind::Bypassed);
        if !stays && !lost.text.is_empty() {
            screen.clipped(Line::of(Tone::Bad, format!("  - {}", lost.text)));
        }
        if let Some(added) = &lost.becomes {
            screen.clipped(Line::of(Tone::Dim, format!("  + {added}")));
        }
        if stays {
            screen.clipped(format!("    {}", lost.text));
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
