//! A draft of a bug report. It states only what was observed, so a model's guess stays out.

use super::document::Writeup;
use super::report;
use crate::base::text::count;
use crate::jobs::time_of_death::replay::ReplayVerdict;
use crate::jobs::time_of_death::search::Effect;
use crate::jobs::time_of_death::{Outcome, Report};

const MOST_HUNKS: usize = 5;
const OUTPUT_LINES: usize = 40;

pub fn write(page: &mut Writeup, report: &Report) {
    let finding = &report.finding;
    page.heading(
        1,
        match (&finding.failure, finding.culprit, finding.change) {
            (Some(failure), Some(culprit), Some(Effect::Broke)) => {
                format!("Regression in {}: {failure}", culprit.short())
            }
            (Some(failure), Some(fix), _) => format!("Fails until {}: {failure}", fix.short()),
            (Some(failure), None, _) => failure.clone(),
            (None, ..) => report.summary.clone(),
        },
    );
    page.paragraph(&report.summary);
    steps(page, report);
    for (title, wanted, lines) in [
        ("Expected", Outcome::Good, OUTPUT_LINES / 4),
        ("Actual", Outcome::Bad, OUTPUT_LINES),
    ] {
        let Some(run) = report::telling_run(report, wanted) else {
            continue;
        };
        let status = crate::front::render::time_of_death::exit_status(&run.execution);
        let lines = run.execution.last_lines(lines);
        page.heading(2, title);
        if run.execution.answer.is_some() {
            page.paragraph(format!(
                "At {} it looks {}.",
                run.commit.short(),
                wanted.word()
            ));
        } else if lines.is_empty() {
            page.paragraph(format!(
                "At {} it prints nothing ({status}).",
                run.commit.short()
            ));
        } else {
            page.paragraph(format!(
                "At {} its output ends ({status}):",
                run.commit.short()
            ));
            page.block("text", &lines.join("\n"));
        }
    }
    report::boundary(page, report);
    report::cause(page, report, MOST_HUNKS);
    let mut replays = report.postmortem.replays.iter();
    if let Some(fix) = replays.rfind(|replay| replay.verdict == ReplayVerdict::Fixed) {
        report::replay(page, fix);
    }
    let (checks, version) = (
        count(report.receipts.len(), "check"),
        env!("CARGO_PKG_VERSION"),
    );
    let hidden = match report.secrets_hidden {
        0 => String::new(),
        hidden => format!(" {} hidden.", count(hidden, "secret")),
    };
    page.paragraph(format!(
        "Found by git time-of-death {version}, in {checks}.{hidden}"
    ));
}

fn steps(page: &mut Writeup, report: &Report) {
    let recipe = &report.recipe;
    page.heading(2, "Steps to reproduce");
    let mut lines = Vec::new();
    for (verb, wanted) in [("fails", Outcome::Bad), ("passes", Outcome::Good)] {
        let Some(run) = report::telling_run(report, wanted) else {
            continue;
        };
        if !lines.is_empty() {
            lines.push(String::new());
        }
        let is_plain = recipe.measure.is_none() && !recipe.manual;
        let verb = if is_plain {
            verb
        } else {
            report.runs_in_words(run.commit)
        };
        lines.push(format!("git checkout {}  # {verb}", run.commit));
        let is_first = lines.len() == 1;
        if report.postmortem.inside.is_some() {
            lines.push("git submodule update --init --recursive".to_owned());
        }
        if is_first && !recipe.folder.is_empty() {
            lines.push(format!("cd {}", shell_words::quote(&recipe.folder)));
        }
        lines.extend(recipe.setup.clone());
        lines.push(match &recipe.script {
            Some(script) => format!("# run {} here", script.name.replace('\n', " ")),
            None if recipe.command.is_empty() => "# look".to_owned(),
            None => report.check.clone(),
        });
    }
    page.block("sh", &lines.join("\n"));
    let script = recipe.script.iter().map(|script| {
        page.text("The check is")
            + page.code(&script.name)
            + page.text(format!("(SHA-256 {}); attach it.", script.sha256))
    });
    let both = recipe.script.iter().map(|script| {
        let (good, bad) = (
            report.good.commit.to_string(),
            report.bad.commit.to_string(),
        );
        let mut words = vec![
            "git",
            "time-of-death",
            &good,
            &bad,
            "--ready",
            "--check",
            &script.name,
        ];
        words.extend(recipe.setup.iter().flat_map(|setup| ["--setup", setup]));
        words.extend(
            recipe
                .carried
                .iter()
                .flat_map(|carried| ["--carry", &carried.path]),
        );
        page.text("This runs it at both ends of the range:") + page.code(shell_words::join(words))
    });
    let carried = recipe.carried.iter().map(|carried| {
        page.code(&carried.path) + page.text("was copied into each revision; attach it.")
    });
    let dependencies = recipe.dependencies.iter().map(|folder| {
        page.code(folder) + page.text("was the same in each revision; install it first.")
    });
    let flaky = report
        .finding
        .flaky
        .then(|| page.text("The check is flaky, so run it several times."));
    page.list(
        script
            .chain(both)
            .chain(carried)
            .chain(dependencies)
            .chain(flaky)
            .collect(),
    );
}
