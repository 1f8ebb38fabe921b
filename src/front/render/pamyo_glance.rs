//! The answers of `git pamyo` for an editor: a hover in Markdown, and a hint in plain words.

use super::pamyo::is_under_a_quote;
use crate::base::markdown::{link, text};
use crate::base::text::neutralise;
use crate::evidence::reasons::Credit;
use crate::jobs::pamyo::editor::Glance;
use crate::jobs::pamyo::report::Uncommitted;
use crate::jobs::pamyo::review::{FindingKind, LostLine, ReviewFinding};

/// Other servers share the popup.
const MOST_PLACES: usize = 3;

pub fn hover(Glance { answer, project }: &Glance) -> String {
    let source = |credit: &Credit| {
        let commit = credit.commit.zip(project.as_ref());
        let page = commit.map(|(commit, project)| project.commit_page(commit));
        let reference = link(
            &credit.reference(),
            page.as_deref().or(credit.url.as_deref()),
        );
        format!(
            "{}, {}, {reference}",
            text(&credit.author),
            credit.date.day()
        )
    };
    let mut blocks = Vec::new();
    if let Some(Uncommitted::Edited { replaces }) = &answer.uncommitted {
        let line = crate::base::markdown::code(replaces);
        blocks.push(format!(
            "Edited since the last commit. This is about {line}."
        ));
    }
    for quote in &answer.quotes {
        blocks.push(format!("✓ \"{}\"", text(&quote.text)));
        blocks.extend(quote.credit.iter().map(|credit| {
            let place = match &credit.path {
                Some(path) => format!("{} in {path}", credit.source.label()),
                None if quote.text.starts_with(credit.subject.as_str()) => "subject".to_owned(),
                None => credit.subject.to_string(),
            };
            format!("— {} {}", source(credit), text(&place))
        }));
    }
    blocks.extend(answer.summary.as_deref().map(text));

    let places = answer.leads.chunk_by(|_, next| next.continues);
    let places = places.filter(|place| !matches!(place, [lead] if is_under_a_quote(lead, answer)));
    let items = places
        .take(MOST_PLACES.saturating_sub(answer.quotes.len()))
        .filter_map(|place| {
            let first = place.first()?;
            let words =
                Vec::from_iter(place.iter().map(|lead| format!("\"{}\"", text(&lead.text))));
            let caveat = first.caveat.map_or(String::new(), |it| format!(" ({it})"));
            let (label, words, source) =
                (text(&first.label), words.join(" "), source(&first.credit));
            Some(format!("- **{label}**: {words}{caveat} — {source}"))
        });
    blocks.push(Vec::from_iter(items).join("\n"));

    let gaps = answer.gaps.iter().map(|gap| text(&gap.cause));
    let tickets = answer
        .tickets
        .iter()
        .map(|it| link(&it.id, it.url.as_deref()));
    let trail = answer.trail.iter().map(|phrase| text(phrase));
    blocks.push(Vec::from_iter(trail.chain(gaps).chain(tickets)).join(" · "));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

pub fn hint(finding: &ReviewFinding, lost: &LostLine) -> String {
    let lead_in = match (finding.kind, &lost.becomes) {
        (FindingKind::Lost, Some(_)) => "The line that this alters had a reason".to_owned(),
        (FindingKind::Lost, None) => format!("'{}', removed here, had a reason", lost.text),
        (FindingKind::Wrapped, _) => format!("'{}' now runs only under this condition", lost.text),
        (FindingKind::Bypassed, _) => format!("This may skip '{}'", lost.text),
        (FindingKind::Reapplied, _) => "This was done before, and reverted".to_owned(),
    };
    let quotes = finding.quotes.iter().map(|quote| {
        let by = quote.credit.iter();
        let by = by.map(|it| format!(" ({}, {}, {})", it.author, it.date.day(), it.reference()));
        format!("\"{}\"{}", quote.text, String::from_iter(by))
    });
    neutralise(&format!("{lead_in}: {}", Vec::from_iter(quotes).join(" "))).to_string()
}
