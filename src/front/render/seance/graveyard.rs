//! The graveyard's three views.

use std::path::Path;

use super::table::{self, Columns};
use super::{at_risk, heading, hidden_secrets, risk, stones};
use crate::base::text::count;
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::report::{GraveStatus, Graveyard, Owner, Risk, Tombstone};

/// More graves than this are a table.
const MOST_STONES: usize = 9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The user's own dead.
    Graves,
    All,
    AtRisk,
}

pub(super) type Row<'a> = (String, &'a Tombstone);

#[derive(Default)]
struct Plots<'a> {
    graves: Vec<Row<'a>>,
    living: Vec<Row<'a>>,
    others: Vec<Row<'a>>,
    unreadable: Vec<Row<'a>>,
}

/// The first few that a view will list, to look at while the rest are read.
pub struct FirstGraves {
    view: View,
    graves: Vec<Tombstone>,
}

impl FirstGraves {
    pub fn new(view: View) -> Self {
        let graves = Vec::new();
        Self { view, graves }
    }

    /// Whether it is one of them.
    pub fn take(&mut self, grave: &Tombstone) -> bool {
        let is_listed = match self.view {
            View::Graves => grave.cause.is_some() && grave.owner != Owner::Other,
            View::All => true,
            View::AtRisk => grave.risk == Risk::AtRisk,
        };
        let is_taken = is_listed && self.graves.len() < MOST_STONES;
        self.graves.extend(is_taken.then(|| grave.clone()));
        is_taken
    }

    pub fn draw(&self, screen: &mut Screen) {
        let names = self.graves.iter().map(|it| Line::from(&it.name).width());
        let widest = names.max().unwrap_or(0).min(table::WIDEST_NAME);
        for grave in &self.graves {
            let words = match (self.view, grave.died) {
                (View::AtRisk, _) => risk::phrases(grave).join(", "),
                (_, died) => {
                    let died = died.map(|date| format!("died {}", date.day()));
                    let words = grave.last_words.as_deref().map(super::quoted);
                    Vec::from_iter(died.into_iter().chain(words)).join("  ")
                }
            };
            let name = Line::of(Tone::Bold, &grave.name).fit(widest);
            screen.clipped(table::mark(grave).join(&name).plain("  ").plain(words));
        }
    }
}

pub fn graveyard(screen: &mut Screen, graveyard: &Graveyard, view: View) {
    let place = graveyard.roots.join(", ");
    if graveyard.repos.is_empty() {
        screen.line(format!("No repositories under {place}."));
        screen.line(Line::of(
            Tone::Dim,
            "Name the folder that holds your projects: git seance graveyard DIR",
        ));
        return at_risk::unversioned(screen, graveyard);
    }
    let rows = graveyard
        .repos
        .iter()
        .map(|grave| (label(graveyard, grave), grave));
    let title = if view == View::AtRisk {
        "Only on this disk"
    } else {
        "The graveyard"
    };
    heading(screen, title, &place);
    match view {
        View::AtRisk => at_risk::draw(screen, graveyard, rows.collect()),
        _ => plots(screen, graveyard, rows.collect(), view),
    }
    hidden_secrets(screen, graveyard.secrets_hidden);
}

/// Its path from the folder searched, which tells apart two projects of one name.
fn label(graveyard: &Graveyard, grave: &Tombstone) -> String {
    let below = |root: &String| {
        let root = Path::new(root);
        let base = root
            .parent()
            .filter(|_| graveyard.roots.len() > 1)
            .unwrap_or(root);
        grave
            .path
            .starts_with(root)
            .then(|| grave.path.strip_prefix(base).ok())?
    };
    let path = graveyard
        .roots
        .iter()
        .find_map(below)
        .filter(|path| *path != Path::new(""));
    path.map_or_else(|| grave.name.clone(), |path| path.display().to_string())
}

fn plots(screen: &mut Screen, graveyard: &Graveyard, rows: Vec<Row<'_>>, view: View) {
    let mut plots = Plots::default();
    for row in rows {
        match (row.1.status, row.1.owner) {
            (GraveStatus::Unreadable, _) => plots.unreadable.push(row),
            (_, Owner::Other) => plots.others.push(row),
            (GraveStatus::Alive, _) => plots.living.push(row),
            (GraveStatus::Dead | GraveStatus::Stillborn, _) => plots.graves.push(row),
        }
    }
    screen.gap();
    match plots.graves.len() {
        0 => {
            let days = count(graveyard.dead_after_days as usize, "day");
            screen.line(format!(
                "No graves: none of your own projects has been silent for {days}."
            ));
        }
        1..=MOST_STONES if screen.width() >= stones::NARROWEST + 2 => {
            stones::draw(screen, &plots.graves)
        }
        _ => table::draw(screen, &plots.graves, Columns::Dead),
    }
    for (title, rows) in [
        ("The living", &plots.living),
        ("Other people's clones", &plots.others),
    ] {
        if view == View::All && !rows.is_empty() {
            heading(screen, title, "");
            table::draw(screen, rows, Columns::Living);
        }
    }
    if !plots.unreadable.is_empty() {
        heading(screen, "Unreadable", "");
        for (name, grave) in &plots.unreadable {
            let reason = grave.reason.as_deref().unwrap_or_default();
            screen.item(
                Line::of(Tone::Warn, "? "),
                Line::of(Tone::Bold, name).plain(": ").plain(reason),
            );
        }
    }
    summary(screen, graveyard, &plots, view);
}

fn summary(screen: &mut Screen, graveyard: &Graveyard, plots: &Plots<'_>, view: View) {
    let others = if plots.others.len() == 1 {
        "somebody else's"
    } else {
        "other people's"
    };
    let stillborn = plots
        .graves
        .iter()
        .filter(|(_, grave)| grave.status == GraveStatus::Stillborn)
        .count();
    let tallies = [
        (plots.graves.len() - stillborn, "dead"),
        (stillborn, "stillborn"),
        (plots.living.len(), "alive"),
        (plots.others.len(), others),
        (plots.unreadable.len(), "unreadable"),
    ];
    let tallies = tallies.iter().filter(|(number, _)| *number > 0);
    let tallies: Vec<_> = tallies
        .map(|(number, what)| format!("{number} {what}"))
        .collect();
    let mut line = Line::from(format!(
        "{}: {}.",
        count(graveyard.repos.len(), "repository"),
        tallies.join(", ")
    ));
    if view == View::Graves && plots.living.len() + plots.others.len() > 0 {
        line = line.and(Tone::Dim, " --all shows every one.");
    }
    screen.gap();
    screen.line(line);

    let with = |risk| {
        graveyard
            .repos
            .iter()
            .filter(|grave| grave.risk == risk)
            .count()
    };
    let advice = [
        (
            "! ",
            with(Risk::AtRisk),
            "with work that exists only on this disk.",
            " --at-risk lists it.",
        ),
        (
            "? ",
            with(Risk::Unknown),
            "that could not be fully checked.",
            " --at-risk says why.",
        ),
    ];
    for (mark, number, what, next) in advice.into_iter().filter(|(_, number, ..)| *number > 0) {
        screen.item(
            Line::of(Tone::Warn, mark),
            Line::from(format!("{number} {what}")).and(Tone::Dim, next),
        );
    }
    risk::how_old(screen, graveyard);
    if !plots.graves.is_empty() {
        screen.line(Line::of(
            Tone::Dim,
            "Each cause is a guess; 'git seance PATH' shows its evidence.",
        ));
    }
}
