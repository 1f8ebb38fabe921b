//! The screens of `demo`, `setup` and `doctor`.

use super::{Line, Screen, Tone};
use crate::jobs::demo::Demo;
use crate::jobs::install::doctor::{Checkup, Health};
use crate::jobs::install::setup::Setup;

pub fn demo(screen: &mut Screen, demo: &Demo) {
    screen.line("Four synthetic samples are ready. Their authors and histories are invented.");
    for sample in &demo.samples {
        screen.gap();
        screen.line(Line::of(Tone::Bold, sample.name).plain(format!(": {}", sample.about)));
        let folder = demo.path.join(sample.name);
        let enter = format!("cd {}", shell_words::quote(&folder.to_string_lossy()));
        for command in std::iter::once(&*enter).chain(sample.commands.iter().copied()) {
            screen.verbatim(Line::from("  ").and(Tone::Accent, command));
        }
    }
}

pub fn setup(screen: &mut Screen, setup: &Setup) {
    for path in &setup.written {
        screen.verbatim(Line::of(Tone::Dim, "wrote ").plain(path.to_string_lossy()));
    }
    screen.gap();
    screen.line("New bash and fish shells complete the commands. For zsh, put this before compinit in ~/.zshrc:");
    let folder = setup.zsh_functions.to_string_lossy();
    let line = format!("  fpath=({} $fpath)", shell_words::quote(&folder));
    screen.verbatim(Line::of(Tone::Accent, line));
}

pub fn doctor(screen: &mut Screen, checkup: &Checkup) {
    const LEAD: usize = 11;
    for check in &checkup.checks {
        let (tone, mark) = match check.status {
            Health::Ok => (Tone::Good, "✓ "),
            Health::Note => (Tone::Warn, "! "),
            Health::Fault => (Tone::Bad, "✗ "),
        };
        screen.item(
            Line::of(tone, mark).and(Tone::Bold, check.name).fit(LEAD),
            &check.detail,
        );
        for remedy in &check.remedies {
            screen.item(
                Line::default().fit(LEAD).plain("→ "),
                Line::of(Tone::Accent, remedy),
            );
        }
    }
}
