//! `--at-risk`: what would be lost, the most first; what is safe; and what git does not cover.

use std::cmp::Reverse;
use std::path::Path;

use super::graveyard::Row;
use super::{heading, risk};
use crate::base::text::count;
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::phrases::days_ago;
use crate::jobs::seance::report::{Graveyard, Owner, Risk, Tombstone};

const MOST_UNVERSIONED: usize = 20;

pub fn draw(screen: &mut Screen, graveyard: &Graveyard, rows: Vec<Row<'_>>) {
    let total = rows.len();
    let (mut safe, mut rows): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|it| it.1.risk == Risk::None);
    let stake = |grave: &Tombstone| {
        grave
            .sizes
            .as_ref()
            .map(|it| (it.only_here_bytes, it.bytes))
    };
    rows.sort_by_key(|(_, grave)| (grave.risk == Risk::Unknown, Reverse(stake(grave))));
    safe.sort_by_key(|(_, grave)| Reverse(stake(grave)));
    for (name, grave) in &rows {
        let mut remarks = Vec::new();
        remarks.extend((grave.risk == Risk::Unknown).then(|| "risk unknown".to_owned()));
        remarks.extend(grave.sizes.as_ref().map(|it| it.size_text.clone()));
        remarks.extend((grave.owner == Owner::Other).then(|| "somebody else's project".to_owned()));
        remarks.extend((grave.silent_days).map(|days| format!("last active {}", days_ago(days))));
        remarks.extend(grave.as_of.clone());
        heading(screen, name, &remarks.join(" · "));
        risk::details(screen, grave, 3);
    }
    if !safe.is_empty() {
        heading(screen, "Safe to delete", "");
    }
    for (name, grave) in &safe {
        let size = grave.sizes.as_ref().map(|it| it.size_text.clone());
        let why = grave.as_of.clone().or(grave.safe_because.clone());
        let remarks: Vec<_> = [size, why, grave.reflog_text()]
            .into_iter()
            .flatten()
            .collect();
        let line = Line::from(name).and(Tone::Dim, format!("  {}", remarks.join(" · ")));
        screen.item(Line::of(Tone::Good, "  ✓ "), line);
    }
    unversioned(screen, graveyard);

    let unknown = rows.iter().filter(|it| it.1.risk == Risk::Unknown).count();
    screen.gap();
    screen.line(format!(
        "{}: {} at risk, {unknown} unknown, {} with nothing only here.",
        count(total, "repository"),
        rows.len() - unknown,
        safe.len()
    ));
    if let Some(clearance) = graveyard.clearance.as_ref().filter(|_| !safe.is_empty()) {
        screen.line(Line::of(Tone::Good, "✓ ").plain(&clearance.safe_text));
    }
    if !rows.is_empty() {
        let advice = "'git seance archive PATH OUT' saves all of one in a single file.";
        screen.line(Line::of(Tone::Dim, advice));
    }
    risk::how_old(screen, graveyard);
}

pub fn unversioned(screen: &mut Screen, graveyard: &Graveyard) {
    let all = graveyard
        .clearance
        .as_ref()
        .map_or(&[][..], |it| &it.unversioned);
    if !all.is_empty() {
        heading(screen, "In no repository", "git keeps no copy of these");
    }
    for one in all.iter().take(MOST_UNVERSIONED) {
        let path = match &graveyard.roots[..] {
            [root] => Path::new(&one.path).strip_prefix(root).ok(),
            _ => None,
        };
        let path = path.unwrap_or(Path::new(&one.path)).display();
        let line = Line::from(format!("{path}{}", if one.is_folder { "/" } else { "" }));
        screen.item(
            Line::of(Tone::Warn, "  ! "),
            line.and(Tone::Dim, format!("  {}", one.size_text)),
        );
    }
    if all.len() > MOST_UNVERSIONED {
        let more = format!(
            "and {} more, which --json lists",
            all.len() - MOST_UNVERSIONED
        );
        screen.item("    ", Line::of(Tone::Dim, more));
    }
}
