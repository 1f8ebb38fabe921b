//! The cause of death, replays and the autopsy for the terminal, and a whole case as a document.

mod document;
pub mod export;
mod issue;
mod report;

use super::{Line, Screen, Tone, citations, pamyo};
use crate::base::text::count;
use crate::jobs::time_of_death::Outcome;
use crate::jobs::time_of_death::autopsy::{Autopsy, Claim, QuoteVerdict};
use crate::jobs::time_of_death::cause::{Hunk, LineKind, UndoOutcome};
use crate::jobs::time_of_death::postmortem::Postmortem;
use crate::jobs::time_of_death::replay::{Applied, Replay, ReplayVerdict, Stage};
use crate::jobs::time_of_death::search::Effect;

const INDENT: &str = "  ";
const MOST_HUNKS: usize = 8;
const MOST_LINES: usize = 12;
const MOST_FILES: usize = 20;
const SAME_OUTPUT: &str = "The two runs print the same; only the exit status differs.";
const NOT_OBSERVED: &str =
    "A model's guess. Its citations and quotes were checked, its reasoning was not.";
const UNDO_WARNING: &str = "Undoing a change may bring back what it cured.";

/// All that a saved case has.
pub fn all(screen: &mut Screen, postmortem: &Postmortem, change: Option<Effect>) {
    cause(screen, postmortem, change);
    for one in &postmortem.replays {
        replay(screen, one);
    }
    if let Some(autopsy) = &postmortem.autopsy {
        observed(screen, autopsy);
        hypothesis(screen, autopsy);
    }
}

fn cause_title(change: Option<Effect>) -> &'static str {
    match change {
        Some(Effect::Fixed) => "Cause of the fix",
        _ => "Cause of death",
    }
}

pub fn cause(screen: &mut Screen, postmortem: &Postmortem, change: Option<Effect>) {
    let Some(cause) = &postmortem.cause else {
        return;
    };
    screen.gap();
    screen.line(Line::of(
        Tone::Bold,
        format!("{}: {}", cause_title(change), cause.summary),
    ));
    for one in postmortem.hunks.iter().take(MOST_HUNKS) {
        hunk(screen, one);
    }
    if cause.fatal_hunks > MOST_HUNKS {
        let more = format!("and {}", count(cause.fatal_hunks - MOST_HUNKS, "more hunk"));
        screen.item(INDENT, Line::of(Tone::Dim, more));
    }
    if let Some(packages) = cause.packages_in_words() {
        screen.item(INDENT, packages);
    }
    if let Some(facts) = cause.facts() {
        screen.item(INDENT, Line::of(Tone::Dim, facts));
    }
    if let Some(undo) = &cause.undo {
        screen.gap();
        let tone = if undo.outcome == UndoOutcome::Passes {
            Tone::Plain
        } else {
            Tone::Warn
        };
        let offer = if undo.patch.is_some() {
            " To do that, at the top of the work tree:"
        } else {
            ""
        };
        screen.item(INDENT, Line::of(tone, &undo.summary).plain(offer));
        if let Some(patch) = &undo.patch {
            let plainly = || format!("git apply {}", shell_words::quote(patch));
            let command = undo.command.clone().unwrap_or_else(plainly);
            screen.verbatim(Line::of(Tone::Accent, format!("    {command}")));
        }
    }
    if !cause.reasons.is_empty() {
        screen.gap();
        let warning = if cause.undo.is_some() {
            format!("{UNDO_WARNING} ")
        } else {
            String::new()
        };
        screen.item(INDENT, format!("{warning}The author's reason:"));
        for reason in &cause.reasons {
            screen.item(
                Line::of(Tone::Good, "  ✓ "),
                Line::of(Tone::Good, format!("\"{}\"", reason.text)),
            );
            screen.item("    ", pamyo::credit(&reason.credit, &reason.text));
        }
    } else if cause.undo.is_some() {
        screen.gap();
        screen.item(
            INDENT,
            format!("{UNDO_WARNING} No reason for this one was found in the record."),
        );
    }
    screen.gap();
    let Some(inside) = &postmortem.inside else {
        return screen.item(INDENT, Line::of(Tone::Dim, &cause.caveat));
    };
    screen.line(Line::of(
        Tone::Bold,
        format!("Inside the submodule {}", inside.path),
    ));
    screen.gap();
    super::time_of_death::verdict(screen, &inside.report);
}

/// `(hunk 3, added)`
fn hunk_label(hunk: &Hunk) -> String {
    let remark = hunk.remark().map(|remark| format!(", {remark}"));
    format!("(hunk {}{})", hunk.number, remark.unwrap_or_default())
}

fn hunk(screen: &mut Screen, hunk: &Hunk) {
    screen.item(
        INDENT,
        Line::of(Tone::Accent, hunk.place()).and(Tone::Dim, format!("  {}", hunk_label(hunk))),
    );
    let mut hidden = hunk.lines_omitted;
    let sides = [
        (LineKind::Removed, Tone::Bad, '-'),
        (LineKind::Added, Tone::Good, '+'),
    ];
    let texts = |kind| {
        let lines = hunk.lines.iter().filter(move |line| line.kind == kind);
        lines.map(|line| line.text.as_str())
    };
    let room = screen.width().saturating_sub("    + ".len());
    let pairs = texts(LineKind::Removed).zip(texts(LineKind::Added));
    let starts = Vec::from_iter(pairs.map(|(old, new)| start_of_interest(old, new, room)));
    for (kind, tone, mark) in sides {
        let mut lines = texts(kind);
        for (at, text) in lines.by_ref().take(MOST_LINES).enumerate() {
            let row = match starts.get(at) {
                Some(&start) if start > 0 => format!("    {mark} …{}", &text[start..]),
                _ => format!("    {mark} {text}"),
            };
            screen.clipped(Line::of(tone, row.trim_end()));
        }
        hidden += lines.count();
    }
    if hidden > 0 {
        screen.item(
            "    ",
            Line::of(Tone::Dim, format!("and {}", count(hidden, "more line"))),
        );
    }
}

/// The byte at which to start two versions of a line, so that their difference is not cut off.
fn start_of_interest(old: &str, new: &str, room: usize) -> usize {
    const MARGIN: usize = 10;
    let mut pairs = old.char_indices().zip(new.chars());
    let differing = pairs.find(|((_, one), other)| one != other);
    let shared = differing.map_or(old.len().min(new.len()), |((at, _), _)| at);
    let width = |text: &str| Line::from(text).width();
    if width(old).max(width(new)) <= room || width(&old[..shared]) + MARGIN <= room {
        return 0;
    }
    old.floor_char_boundary(shared.saturating_sub(room / 3))
}

/// What to say of an output that lacks the line at which the two differ.
fn absence(line: usize) -> &'static str {
    if line == 1 {
        "no output"
    } else {
        "it has ended"
    }
}

pub fn replay(screen: &mut Screen, replay: &Replay) {
    let tone = match replay.verdict {
        ReplayVerdict::Fixed => Tone::Good,
        ReplayVerdict::NotFixed => Tone::Bad,
        ReplayVerdict::Refused => Tone::Warn,
    };
    screen.gap();
    screen.line(Line::of(tone, replay.heading()).plain(format!(": {}", replay.proposal)));
    screen.item(INDENT, &*replay.summary);
    screen.gap();
    let width = Stage::Broken.phrase().len();
    for step in &replay.steps {
        let (tone, mark) = match step.outcome {
            Outcome::Good => (Tone::Good, "  ● "),
            Outcome::Bad => (Tone::Bad, "  ✗ "),
            Outcome::Untestable => (Tone::Warn, "  ? "),
        };
        let row = Line::from(format!("{:width$}  ", step.step.phrase()))
            .and(Tone::Warn, step.commit.short())
            .and(tone, format!("  {}", step.summary));
        screen.item(Line::of(tone, mark), row);
        if let Some(failure) = &step.failure {
            screen.clipped(Line::of(Tone::Dim, format!("      {failure}")));
        }
    }
    let files = |is_left_out: bool| {
        let noted = replay.files.iter().filter(|file| file.why.is_some());
        Vec::from_iter(noted.filter(|file| (file.applied != Applied::Whole) == is_left_out))
    };
    for (title, files) in [("Left out", files(true)), ("Let in", files(false))] {
        if !files.is_empty() {
            screen.gap();
            screen.item(INDENT, Line::of(Tone::Bold, title));
        }
        for file in files.iter().take(MOST_FILES) {
            let part = if file.applied == Applied::Partly {
                "in part: "
            } else {
                ""
            };
            let why = format!("  ({part}{})", file.why.as_deref().unwrap_or_default());
            screen.item(
                "    ",
                Line::of(Tone::Accent, &file.path).and(Tone::Dim, why),
            );
        }
        if files.len() > MOST_FILES {
            screen.item(
                "    ",
                Line::of(Tone::Dim, format!("and {} more", files.len() - MOST_FILES)),
            );
        }
    }
    if !replay.notes.is_empty() {
        screen.gap();
    }
    for note in &replay.notes {
        screen.item(INDENT, &**note);
    }
}

pub fn observed(screen: &mut Screen, autopsy: &Autopsy) {
    screen.gap();
    let title = Line::of(Tone::Bold, "Observed: ");
    let Some(difference) = &autopsy.first_difference else {
        return screen.line(title.plain(SAME_OUTPUT));
    };
    screen.line(title.plain(format!(
        "the outputs first differ at line {}",
        difference.line
    )));
    let sides = [
        ("  passing  ", Tone::Good, &difference.passing),
        ("  failing  ", Tone::Bad, &difference.failing),
    ];
    for (label, tone, line) in sides {
        let ended = Line::of(Tone::Dim, format!("({})", absence(difference.line)));
        screen.item(
            label,
            line.as_ref().map_or(ended, |line| Line::of(tone, line)),
        );
    }
}

pub fn hypothesis(screen: &mut Screen, autopsy: &Autopsy) {
    screen.gap();
    let Some(hypothesis) = &autopsy.hypothesis else {
        return screen.line(Line::of(
            Tone::Dim,
            "No hypothesis: the built-in engine reports only what it observed.",
        ));
    };
    screen.line(Line::of(
        Tone::Bold,
        format!("Hypothesis, by {}", autopsy.speaker),
    ));
    screen.item(INDENT, Line::of(Tone::Dim, NOT_OBSERVED));
    screen.gap();
    claim(screen, INDENT.to_owned(), &hypothesis.summary);
    for (at, one) in hypothesis.hypotheses.iter().enumerate() {
        screen.gap();
        claim(screen, format!("  {}. ", at + 1), one);
    }
    screen.gap();
    for doubt in citations::doubts(
        hypothesis
            .claims()
            .flat_map(|claim| claim.checked.citations()),
    ) {
        screen.item(INDENT, doubt);
    }
    let key = Vec::from_iter(
        autopsy
            .evidence
            .iter()
            .map(|exhibit| format!("{} {}", exhibit.id, exhibit.title)),
    );
    screen.item(INDENT, Line::of(Tone::Dim, key.join(" · ")));
    if !hypothesis.next_checks.is_empty() {
        screen.gap();
        screen.item(INDENT, "It suggests (none of this was run):");
    }
    for check in &hypothesis.next_checks {
        screen.item("  - ", &**check);
    }
}

fn claim(screen: &mut Screen, marker: String, claim: &Claim) {
    let mark = |tone, sign: char| Line::of(tone, format!("{}{sign} ", " ".repeat(marker.len())));
    screen.item(&marker, citations::line(&claim.checked));
    if let Some(truth) = &claim.contradiction {
        screen.item(
            mark(Tone::Bad, '!'),
            Line::of(
                Tone::Bad,
                format!("This contradicts the receipts: {truth}."),
            ),
        );
    }
    if let Some(quote) = &claim.quote {
        let (sign, tone, words, remark) = match quote.verdict {
            QuoteVerdict::Kept => ('✓', Tone::Good, Tone::Good, &quote.evidence),
            QuoteVerdict::Struck => ('✗', Tone::Bad, Tone::Struck, &quote.reason),
        };
        let line = Line::of(words, format!("\"{}\"", quote.text)).plain("   ");
        screen.item(
            mark(tone, sign),
            line.and(tone, remark.as_deref().unwrap_or_default()),
        );
    }
}

pub fn secrets(screen: &mut Screen, hidden: usize) {
    if hidden > 0 {
        screen.gap();
        screen.line(Line::of(
            Tone::Dim,
            format!("{} hidden", count(hidden, "secret")),
        ));
    }
}
