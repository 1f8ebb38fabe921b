//! An obituary as Markdown, with its citations as footnotes.

use std::fmt::Write;

use crate::base::markdown;
use crate::base::text::count;
use crate::evidence::verify::citations::{Piece, Standing, tally};
use crate::evidence::words::shortened;
use crate::jobs::seance::ghost::{Memory, Obituary};

const LONGEST_NOTE: usize = 160;

pub fn markdown(obituary: &Obituary) -> String {
    let attribution = &obituary.attribution;
    let mut blocks = vec![format!("# {}", markdown::text(&obituary.name))];
    blocks.extend(Some(obituary.dates.clone()).filter(|dates| !dates.is_empty()));
    blocks.push(format!("*{}*", markdown::text(&obituary.epitaph)));
    blocks.extend(
        obituary
            .paragraphs
            .iter()
            .map(|paragraph| paragraph.pieces.iter().map(piece).collect()),
    );

    let (speaker, sound) = (
        markdown::text(&attribution.speaker.to_string()),
        tally(attribution.sound_sentences, attribution.sentences),
    );
    let mut account = format!(
        "---\n\nWritten from this repository's history by `git seance rest`, with {speaker}: {sound}."
    );
    let mut citations = obituary
        .paragraphs
        .iter()
        .flat_map(|paragraph| paragraph.citations());
    if citations.any(|citation| citation.verdict != Standing::Real) {
        account.push_str(" A citation marked † does not support its sentence, and one that is struck through was invented.");
    }
    if attribution.secrets_hidden > 0 {
        write!(
            account,
            " {} hidden.",
            count(attribution.secrets_hidden, "secret")
        )
        .ok();
    }
    blocks.push(account);
    blocks.push(
        attribution
            .evidence
            .iter()
            .map(footnote)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    blocks.join("\n\n").trim_end().to_owned() + "\n"
}

fn piece(piece: &Piece) -> String {
    match piece {
        Piece::Text { text } => prose(text),
        Piece::Citation(citation) => match citation.verdict {
            Standing::Real => format!("[^{}]", citation.id),
            Standing::Loose => format!("[^{}]†", citation.id),
            Standing::Phantom => format!(" ~~\\[{}\\]~~", citation.id),
        },
    }
}

/// Code spans stay code, and all else is escaped. A footnote mark follows its word directly.
fn prose(text: &str) -> String {
    let parts: Vec<&str> = text.trim_end().split('`').collect();
    let part = |(index, part): (usize, &&str)| {
        if index % 2 == 1 && index + 1 < parts.len() {
            return markdown::code(part);
        }
        let space = |is_there: bool| if is_there { " " } else { "" };
        let (before, after) = (
            part.starts_with(char::is_whitespace),
            part.trim_start().ends_with(char::is_whitespace),
        );
        // Straight after a footnote mark, these would make it a link or a definition.
        let guard = if index == 0 && part.starts_with(['(', ':']) {
            "\\"
        } else {
            ""
        };
        format!(
            "{guard}{}{}{}",
            space(before),
            markdown::text(part),
            space(after)
        )
    };
    parts.iter().enumerate().map(part).collect()
}

fn footnote(evidence: &Memory) -> String {
    let text = match evidence.commit {
        Some(_) => evidence.first_line().to_owned(),
        None if evidence.is_diff => String::new(),
        None => evidence
            .text
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" · "),
    };
    let colon = if text.is_empty() { "" } else { ": " };
    let note = format!(
        "{}{colon}{}",
        evidence.title,
        shortened(&text, LONGEST_NOTE)
    );
    format!("[^{}]: {}", evidence.id, markdown::text(&note))
}
