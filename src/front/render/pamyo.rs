//! The answer of `git pamyo`, on a terminal.

use super::{Line, Screen, Tone};
use crate::base::text::count;
use crate::evidence::reasons::Credit;
use crate::evidence::record::Source;
use crate::evidence::verify::quotes::WordChange;
use crate::jobs::pamyo::report::{Answer, Lead, NextStep, Quote, Uncommitted, Verdict};

pub fn answer(screen: &mut Screen, answer: &Answer) {
    heading(screen, answer);
    findings(screen, answer);
    leads(screen, answer);
    gaps(screen, answer);
    screen.gap();
    if !answer.trail.is_empty() {
        screen.item("  ", Line::of(Tone::Dim, answer.trail.join(" · ")));
    }
    if let Some(next) = &answer.next {
        next_step(screen, next);
    }
    for ticket in &answer.tickets {
        screen.verbatim(label("see").and(Tone::Accent, ticket.url.as_ref().unwrap_or(&ticket.id)));
    }
    for suggestion in answer.next.iter().flat_map(|next| &next.suggestions) {
        screen.item(label("try"), Line::of(Tone::Dim, suggestion));
    }
    footer(screen, answer);
}

/// A model's answer, below the built-in one that is already on the screen.
pub fn second_opinion(screen: &mut Screen, answer: &Answer) {
    screen.verbatim("");
    answer.quotes.iter().for_each(|each| quote(screen, each));
    if !answer.quotes.iter().any(Quote::is_kept) {
        screen.item(
            "  ",
            "The model gave no quote that holds; the answer above stands.",
        );
    }
    footer(screen, answer);
}

fn heading(screen: &mut Screen, answer: &Answer) {
    let Answer {
        path,
        line,
        end_line,
        code,
        ..
    } = answer;
    if answer.about.is_file() {
        screen.clipped(Line::of(Tone::Accent, path));
    } else if let ([code], true) = (code.as_slice(), line == end_line) {
        screen.clipped(
            Line::of(Tone::Accent, format!("{path}:{line}"))
                .plain("   ")
                .and(Tone::Bold, code.trim()),
        );
    } else {
        screen.clipped(Line::of(Tone::Accent, format!("{path}:{line}-{end_line}")));
        let width = end_line.to_string().len() + 2;
        let code: Vec<String> = code.iter().map(|text| text.replace('\t', "    ")).collect();
        let indents = code
            .iter()
            .filter(|text| !text.is_empty())
            .map(|text| text.len() - text.trim_start_matches(' ').len());
        let margin = indents.min().unwrap_or(0);
        for (number, text) in (*line..).zip(&code) {
            screen.clipped(
                Line::of(Tone::Dim, format!("{number:>width$}  "))
                    .plain(text.get(margin..).unwrap_or_default()),
            );
        }
        let hidden = end_line + 1 - line - code.len();
        if hidden > 0 {
            screen.item(
                "  ",
                Line::of(Tone::Dim, format!("and {}", count(hidden, "more line"))),
            );
        }
    }
    for remark in &answer.remarks {
        screen.item("  ", Line::of(Tone::Warn, remark));
    }
    if let Some(Uncommitted::Edited { replaces }) = &answer.uncommitted {
        screen.item(
            "  ",
            Line::of(
                Tone::Warn,
                "edited and not committed; this is about what it replaces: ",
            )
            .plain(replaces),
        );
    }
    screen.gap();
}

fn findings(screen: &mut Screen, answer: &Answer) {
    answer.quotes.iter().for_each(|each| quote(screen, each));
    if let Some(summary) = &answer.summary {
        screen.gap();
        screen.item("  ", Line::of(Tone::Bold, summary));
        screen.gap();
    }
    answer.built_in.iter().for_each(|each| quote(screen, each));
}

fn leads(screen: &mut Screen, answer: &Answer) {
    /// A longer label pushes only its own words along.
    const WIDEST_LABEL: usize = 26;
    let labels = answer.leads.iter().map(|lead| lead.label.chars().count());
    let width = labels
        .filter(|&width| width <= WIDEST_LABEL)
        .max()
        .unwrap_or(0);
    screen.gap();
    for (at, lead) in answer.leads.iter().enumerate() {
        let words = Line::from(format!("\"{}\"", lead.text));
        let is_alone = !answer.leads.get(at + 1).is_some_and(|next| next.continues);
        if lead.continues {
            screen.item("      ", words);
        } else if !(is_alone && is_under_a_quote(lead, answer)) {
            let label =
                Line::of(Tone::Dim, "  · ").and(Tone::Accent, format!("{:<width$}  ", lead.label));
            screen.item(
                label,
                words.and(Tone::Dim, format!("  {}", whence(lead))).and(
                    Tone::Warn,
                    lead.caveat.map_or(String::new(), |it| format!("  ({it})")),
                ),
            );
        }
        if is_alone && (lead.continues || !is_under_a_quote(lead, answer)) {
            address(screen, "      ", &lead.credit);
        }
    }
}

/// A quote's credit already shows the subject of its commit.
pub(super) fn is_under_a_quote(lead: &Lead, answer: &Answer) -> bool {
    let mut credits = answer
        .quotes
        .iter()
        .chain(&answer.built_in)
        .filter_map(|quote| quote.credit.as_ref());
    credits.any(|credit| {
        *credit == lead.credit && credit.path.is_none() && credit.subject.as_str() == lead.text
    })
}

fn whence(lead: &Lead) -> String {
    let Credit {
        author, date, path, ..
    } = &lead.credit;
    match (&lead.place, path) {
        (Some(place), _) => format!("{place}, {}", lead.credit.reference()),
        (None, Some(path)) => format!("{path}, {}", date.day()),
        (None, None) => format!("{author}, {}", date.day()),
    }
}

fn gaps(screen: &mut Screen, answer: &Answer) {
    for gap in &answer.gaps {
        screen.gap();
        screen.item(
            Line::of(Tone::Warn, "  ! "),
            format!("{}: {}", gap.cause, gap.remedy),
        );
    }
}

pub fn quote(screen: &mut Screen, quote: &Quote) {
    let (mark, mark_tone, tone) = match quote.verdict {
        Verdict::Kept => ("  ✓ ", Tone::Good, Tone::Good),
        Verdict::Struck => ("  ✗ ", Tone::Bad, Tone::Struck),
        Verdict::SetAside => ("  – ", Tone::Dim, Tone::Dim),
    };
    let mut words = Line::of(tone, format!("\"{}\"", quote.text));
    match (quote.verdict, quote.reason) {
        (Verdict::SetAside, Some(reason)) => {
            words = words
                .plain("   ")
                .and(Tone::Warn, format!("set aside: {reason}"))
        }
        (_, Some(reason)) => words = words.plain("   ").and(Tone::Bad, reason),
        (_, None) => {}
    }
    screen.item(Line::of(mark_tone, mark), words);
    if let Some(by) = &quote.credit {
        let corrected = if quote.corrected {
            " (source corrected)"
        } else {
            ""
        };
        screen.item("    ", credit(by, &quote.text).and(Tone::Dim, corrected));
        address(screen, "    ", by);
    }
    if let Some(nearest) = &quote.nearest {
        screen.item("    ", word_diff(&nearest.diff));
        screen.item("    ", credit(&nearest.credit, &nearest.text));
    }
}

/// On a line of its own, since a wrapped address cannot be clicked.
fn address(screen: &mut Screen, indent: &str, credit: &Credit) {
    if let Some(url) = &credit.url {
        screen.verbatim(Line::from(indent).and(Tone::Dim, url));
    }
}

/// Who wrote `text`, when and where.
pub fn credit(credit: &Credit, text: &str) -> Line {
    let place = match (&credit.path, credit.source) {
        (Some(path), source) => format!("{} in {path}", source.label()),
        (None, source) if source.is_forge() => format!("\"{}\"", credit.subject),
        (None, Source::Note) => format!("note on {}", credit.subject),
        (None, _) if text.starts_with(credit.subject.as_str()) => "subject".to_owned(),
        (None, _) => credit.subject.to_string(),
    };
    Line::of(
        Tone::Dim,
        format!("{}, {}, ", credit.author, credit.date.day()),
    )
    .and(
        Tone::Warn,
        credit
            .commit
            .map_or_else(|| credit.source.label().to_owned(), |id| id.short()),
    )
    .and(Tone::Dim, format!(" {place}"))
}

/// In the marks of `git diff --word-diff`, which need no colour.
fn word_diff(diff: &[WordChange]) -> Line {
    diff.iter()
        .fold(Line::of(Tone::Dim, "the record has: "), |line, change| {
            let (tone, open, words, close) = match change {
                WordChange::Same(words) => return line.plain(words),
                WordChange::Offered(words) => (Tone::Bad, "[-", words, "-]"),
                WordChange::Real(words) => (Tone::Good, "{+", words, "+}"),
            };
            let bare = words.trim_end();
            line.and(tone, format!("{open}{bare}{close}"))
                .plain(&words[bare.len()..])
        })
}

fn label(name: &str) -> Line {
    Line::of(Tone::Dim, format!("  {name:<5}"))
}

fn next_step(screen: &mut Screen, next: &NextStep) {
    for witness in &next.ask {
        let did = format!(
            ", who {} it on {}",
            witness.change.label(),
            witness.date.day()
        );
        screen.item(
            label("ask"),
            Line::from(format!("{} <{}>", witness.name, witness.email)).and(Tone::Dim, did),
        );
    }
}

fn footer(screen: &mut Screen, answer: &Answer) {
    let speaker = answer
        .speaker
        .iter()
        .map(|speaker| format!("answered by {speaker}"));
    let hidden = (answer.secrets_hidden > 0)
        .then(|| format!("{} hidden", count(answer.secrets_hidden, "secret")));
    let remarks: Vec<String> = speaker.chain(hidden).collect();
    if !remarks.is_empty() {
        screen.item("  ", Line::of(Tone::Dim, remarks.join(" · ")));
    }
}
