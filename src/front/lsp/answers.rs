//! Reports in the protocol's forms.

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, Command, Diagnostic, DiagnosticSeverity, Hover,
    HoverContents, MarkupContent, MarkupKind,
};
use serde_json::json;

use super::document::range_of_line;
use crate::front::render::{Screen, pamyo, pamyo_glance};
use crate::jobs::pamyo::editor::Glance;
use crate::jobs::pamyo::review::Review;

pub const OPEN_IN_CONSOLE: &str = "gitSeance.openInConsole";
/// Editors light no bulb for a source action, and this one is on offer at every line.
pub const ACTION_KIND: CodeActionKind = CodeActionKind::new("source.gitSeance");

pub fn hover(glance: &Glance, kind: MarkupKind) -> Hover {
    let value = match kind {
        MarkupKind::Markdown => pamyo_glance::hover(glance),
        MarkupKind::PlainText => {
            let mut screen = Screen::new(None);
            pamyo::answer(&mut screen, &glance.answer);
            screen.plain()
        }
    };
    Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value }),
        range: None,
    }
}

/// One for each finding, at the first of its lines.
pub fn hints(review: &Review, text: &str) -> Vec<Diagnostic> {
    let hints = review.findings.iter().filter_map(|finding| {
        let lost = finding.lines.first()?;
        Some(Diagnostic {
            range: range_of_line(text, lost.new_line - 1),
            severity: Some(DiagnosticSeverity::HINT),
            source: Some("git pamyo".to_owned()),
            message: pamyo_glance::hint(finding, lost),
            ..Diagnostic::default()
        })
    });
    hints.collect()
}

pub fn actions(params: &CodeActionParams) -> Vec<CodeAction> {
    const TITLE: &str = "Why is this line here? Open it in the git seance console";
    let covers = |kind: &CodeActionKind| ACTION_KIND.as_str().starts_with(kind.as_str());
    let only = params.context.only.as_ref();
    let arguments = vec![
        json!(params.text_document.uri),
        json!(params.range.start.line),
    ];
    let action = CodeAction {
        title: TITLE.to_owned(),
        kind: Some(ACTION_KIND),
        command: Some(Command::new(
            TITLE.to_owned(),
            OPEN_IN_CONSOLE.to_owned(),
            Some(arguments),
        )),
        ..CodeAction::default()
    };
    Vec::from_iter(
        only.is_none_or(|kinds| kinds.iter().any(covers))
            .then_some(action),
    )
}
