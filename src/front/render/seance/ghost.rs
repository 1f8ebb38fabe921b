//! What a ghost says, on a terminal: its receipts, its reports, and a search across graves.

use super::heading;
use crate::base::text::count;
use crate::evidence::verify::citations::{Checked, Piece, tally};
use crate::evidence::words::shortened;
use crate::front::render::citations::{doubts, line, styled};
use crate::front::render::{Line, Screen, Tone};
use crate::jobs::seance::ghost::{
    Attribution, GhostAnswer, GhostAutopsy, Memory, MemoryKind, Obituary, Resurrection,
};
use crate::jobs::seance::report::GraveStatus;
use crate::jobs::seance::search::{GraveyardSearch, SearchHit};
use crate::outside::model::Speaker;

pub fn answer(screen: &mut Screen, answer: &GhostAnswer) {
    let mut sentence = Line::default();
    for (tone, text) in answer.pieces.iter().map(styled) {
        for part in text.split_inclusive('\n') {
            sentence = sentence.and(tone, part.trim_end_matches('\n'));
            if part.ends_with('\n') {
                screen.line(std::mem::take(&mut sentence));
            }
        }
    }
    screen.line(sentence);
    after_answer(screen, answer);
}

/// What follows an answer that has been streamed.
pub fn after_answer(screen: &mut Screen, answer: &GhostAnswer) {
    let citations = answer.pieces.iter().filter_map(|piece| match piece {
        Piece::Citation(citation) => Some(citation),
        Piece::Text { .. } => None,
    });
    account(screen, &answer.attribution, doubts(citations));
    for note in &answer.unread {
        screen.item("  ", Line::of(Tone::Warn, format!("Not searched: {note}.")));
    }
}

/// The receipts, what is wrong with any citation, and who spoke.
fn account(screen: &mut Screen, attribution: &Attribution, doubts: Vec<Line>) {
    screen.gap();
    let width = attribution
        .evidence
        .iter()
        .map(|evidence| evidence.id.len())
        .max();
    for evidence in &attribution.evidence {
        let id = Line::of(Tone::Accent, &evidence.id).fit(width.unwrap_or(0) + 2);
        let words = match evidence.kind {
            MemoryKind::Commit => format!(": {}", evidence.first_line()),
            MemoryKind::Dossier => {
                format!(": {}", shortened(&evidence.text.replace('\n', " · "), 100))
            }
            _ => String::new(),
        };
        screen.clipped(
            Line::from("  ")
                .join(&id)
                .and(Tone::Dim, format!("{}{words}", evidence.title)),
        );
    }
    for doubt in doubts {
        screen.item("  ", doubt);
    }
    if attribution.sound_sentences == 0 && attribution.speaker != Speaker::BuiltIn {
        screen.item(
            "  ",
            Line::of(Tone::Warn, "None of this rests on the record."),
        );
    }
    let mut parts = vec![
        tally(attribution.sound_sentences, attribution.sentences),
        format!("spoken by {}", attribution.speaker),
    ];
    if attribution.secrets_hidden > 0 {
        parts.push(format!(
            "{} hidden",
            count(attribution.secrets_hidden, "secret")
        ));
    }
    screen.item("  ", Line::of(Tone::Dim, parts.join(" · ")));
}

fn account_for<'a>(
    screen: &mut Screen,
    attribution: &Attribution,
    said: impl IntoIterator<Item = &'a Checked>,
) {
    account(
        screen,
        attribution,
        doubts(said.into_iter().flat_map(Checked::citations)),
    );
}

pub fn evidence(screen: &mut Screen, evidence: &Memory) {
    screen.item(
        Line::of(Tone::Accent, format!("{}  ", evidence.id)),
        Line::of(Tone::Bold, evidence.title.as_str()),
    );
    screen.gap();
    for (index, text) in evidence.text.lines().enumerate() {
        match (evidence.kind, evidence.line) {
            (MemoryKind::File, Some(first)) => {
                screen.clipped(Line::of(Tone::Dim, format!("{:>6}  ", first + index)).plain(text))
            }
            _ if evidence.is_diff => {
                screen.clipped(Line::from("    ").and(Tone::of_diff(text, Tone::Plain), text));
            }
            _ => screen.item("    ", text),
        }
    }
    if let Some(commit) = &evidence.commit {
        screen.gap();
        screen.verbatim(Line::of(
            Tone::Dim,
            format!("    git show {}", commit.get(..12).unwrap_or(commit)),
        ));
    }
}

pub fn autopsy(screen: &mut Screen, autopsy: &GhostAutopsy) {
    let Some(cause) = autopsy.cause else {
        screen.line(
            Line::of(Tone::Bold, &autopsy.name).plain(" is alive, so it has no cause of death."),
        );
        return findings(screen, autopsy, "Latest moment");
    };
    let cached = if autopsy.cached { "  (cached)" } else { "" };
    screen
        .line(Line::of(Tone::Bold, format!("Autopsy of {}", autopsy.name)).and(Tone::Dim, cached));
    screen.gap();
    screen.line(
        Line::from("Cause of death: ")
            .and(Tone::Bold, cause.phrase())
            .and(Tone::Dim, " (a guess)"),
    );
    if let Some(coroners) = autopsy.coroner_cause.filter(|_| autopsy.overruled) {
        let overruling = format!(
            "{} overrules the coroner, who said \"{coroners}\" because:",
            autopsy.attribution.speaker
        );
        screen.item("  ", Line::of(Tone::Warn, overruling));
    }
    for reason in &autopsy.cause_evidence {
        screen.item("  · ", reason);
    }
    findings(screen, autopsy, "Last moment");
}

fn findings(screen: &mut Screen, autopsy: &GhostAutopsy, moment: &str) {
    let sections = [
        ("What it wanted to be", &autopsy.wanted_to_be),
        (moment, &autopsy.last_moment),
        ("Epitaph", &autopsy.epitaph),
    ];
    let sections = &sections[..if autopsy.cause.is_some() { 3 } else { 2 }];
    for (title, words) in sections.iter().filter(|(_, words)| !words.text.is_empty()) {
        heading(screen, title, "");
        screen.item("  ", line(words));
    }
    account_for(
        screen,
        &autopsy.attribution,
        sections.iter().map(|&(_, words)| words),
    );
}

pub fn resurrection(screen: &mut Screen, plan: &Resurrection) {
    let (wish, steps) = match plan.wants_to_rise {
        true => ("wants to rise.", "Three small steps"),
        false => ("would rather rest.", "If you raise it all the same"),
    };
    let (wish, commit) = match plan.status {
        GraveStatus::Alive => ("never died.", "Its next commit"),
        _ => (wish, "The first commit of its second life"),
    };
    heading(screen, &format!("{} {wish}", plan.name), "");
    screen.item("  ", line(&plan.reason));
    heading(screen, steps, "");
    for (number, step) in (1..).zip(&plan.steps) {
        screen.item(format!("  {number}. "), line(step));
    }
    heading(screen, commit, "");
    screen.item("  ", Line::of(Tone::Accent, &plan.commit_message));
    account_for(
        screen,
        &plan.attribution,
        [&plan.reason].into_iter().chain(&plan.steps),
    );
}

pub fn obituary(screen: &mut Screen, obituary: &Obituary) {
    screen
        .line(Line::of(Tone::Bold, &obituary.name).and(Tone::Dim, format!("  {}", obituary.dates)));
    screen.line(Line::of(Tone::Dim, &obituary.epitaph));
    for paragraph in &obituary.paragraphs {
        screen.gap();
        screen.item("  ", line(paragraph));
    }
    account_for(screen, &obituary.attribution, &obituary.paragraphs);
}

/// Repositories come in the order of their best hit.
pub fn search(screen: &mut Screen, search: &GraveyardSearch) {
    let mut repos: Vec<&SearchHit> = Vec::new();
    for hit in &search.hits {
        if repos.iter().all(|first| first.repo != hit.repo) {
            repos.push(hit);
        }
    }
    for first in repos {
        screen.gap();
        screen
            .clipped(Line::of(Tone::Bold, &first.name).and(Tone::Dim, format!("  {}", first.repo)));
        for hit in search.hits.iter().filter(|hit| hit.repo == first.repo) {
            let place = match (&hit.path, hit.line, &hit.commit, hit.date) {
                (Some(path), Some(line), ..) => Line::of(Tone::Accent, format!("{path}:{line}")),
                (.., Some(commit), Some(date)) => {
                    Line::of(Tone::Warn, commit.get(..7).unwrap_or(commit))
                        .and(Tone::Dim, format!(" {}", date.day()))
                }
                _ => Line::default(),
            };
            let row = Line::from("  ").join(&place);
            if row.width() * 2 > screen.width() {
                screen.verbatim(row);
                screen.clipped(format!("      {}", hit.text));
            } else {
                screen.clipped(row.plain(format!("  {}", hit.text)));
            }
        }
    }
    screen.gap();
    let searched = count(search.repos_searched, "repository");
    let mut summary = match (search.hits.len(), search.total) {
        (0, _) => format!("Nothing about \"{}\" in {searched}.", search.words),
        (shown, total) if shown < total => format!(
            "The best {shown} of {} in {searched}.",
            count(total, "match")
        ),
        (_, total) => format!("{} in {searched}.", count(total, "match")),
    };
    if search.secrets_hidden > 0 {
        summary += &format!(" {} hidden.", count(search.secrets_hidden, "secret"));
    }
    screen.line(Line::of(
        if search.hits.is_empty() {
            Tone::Plain
        } else {
            Tone::Dim
        },
        summary,
    ));
    for note in &search.unread {
        screen.item("", Line::of(Tone::Warn, format!("Not searched: {note}.")));
    }
}
