//! What exists only on this disk, as a mark and in full.

use crate::base::text::some_of;
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::report::{Graveyard, OnlyHereKind, Risk, Tombstone};

pub fn mark(risk: Risk) -> (Tone, &'static str) {
    match risk {
        Risk::None => (Tone::Dim, "✓"),
        Risk::AtRisk => (Tone::Warn, "!"),
        Risk::Unknown => (Tone::Warn, "?"),
    }
}

fn has_no_remote(grave: &Tombstone) -> bool {
    grave
        .only_here
        .iter()
        .any(|entry| entry.kind == OnlyHereKind::NoRemote)
}

pub fn phrases(grave: &Tombstone) -> Vec<&str> {
    match grave.risk {
        Risk::None => vec!["nothing only here"],
        Risk::Unknown => vec!["risk unknown"],
        Risk::AtRisk => {
            // With no remote, it goes without saying that the commits are unpushed.
            let has_no_remote = has_no_remote(grave);
            let entries = grave
                .only_here
                .iter()
                .filter(|entry| !(has_no_remote && entry.kind == OnlyHereKind::Commits));
            entries.map(|entry| entry.text.as_str()).collect()
        }
    }
}

/// One line for each risk and each doubt, naming at most `most` things in a line.
pub fn details(screen: &mut Screen, grave: &Tombstone, most: usize) {
    for entry in &grave.only_here {
        let joint = if entry.kind == OnlyHereKind::Commits {
            " on "
        } else {
            ": "
        };
        let mut line = Line::from(&entry.text);
        if !entry.items.is_empty() {
            line = line
                .and(Tone::Dim, joint)
                .and(Tone::Dim, some_of(&entry.items, entry.item_count, most));
        }
        screen.item(Line::of(Tone::Warn, "  ! "), line);
    }
    for doubt in grave.reason.iter().chain(&grave.doubts) {
        screen.item(Line::of(Tone::Warn, "  ? "), doubt);
    }
    if let Some(text) = grave.reflog_text() {
        screen.item(Line::of(Tone::Dim, "  · "), Line::of(Tone::Dim, text));
    }
}

pub fn how_old(screen: &mut Screen, graveyard: &Graveyard) {
    if !graveyard.remotes_asked {
        let advice = "What is known of each remote is as old as its last fetch; --fetch asks them.";
        screen.line(Line::of(Tone::Dim, advice));
    }
}
