//! Checked citations on a terminal. Each verdict has a mark as well as a colour.

use super::{Line, Tone};
use crate::evidence::verify::citations::{Checked, Citation, Piece, Standing};

pub fn styled(piece: &Piece) -> (Tone, String) {
    match piece {
        Piece::Text { text } => (Tone::Plain, text.clone()),
        Piece::Citation(citation) => marked(citation),
    }
}

pub fn marked(citation: &Citation) -> (Tone, String) {
    let (tone, mark) = match citation.verdict {
        Standing::Real => (Tone::Accent, ""),
        Standing::Loose => (Tone::Warn, "†"),
        Standing::Phantom => (Tone::Phantom, "?"),
    };
    (tone, format!("[{}{mark}]", citation.id))
}

/// A checked text as one paragraph.
pub fn line(checked: &Checked) -> Line {
    let pieces = checked.pieces.iter().map(styled);
    pieces.fold(Line::default(), |line, (tone, text)| line.and(tone, text))
}

/// What is wrong with each citation that is not real, once each.
pub fn doubts<'a>(citations: impl Iterator<Item = &'a Citation>) -> Vec<Line> {
    let mut lines = Vec::new();
    for citation in citations {
        let name = match citation.verdict {
            Standing::Real => continue,
            Standing::Loose => "loose",
            Standing::Phantom => "a phantom memory",
        };
        let (tone, mark) = marked(citation);
        let reason = citation.reason.as_deref().unwrap_or_default();
        let line = Line::of(tone, mark).and(Tone::Dim, format!(" {name}: {reason}"));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}
