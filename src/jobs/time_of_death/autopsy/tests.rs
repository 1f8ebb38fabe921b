//! The autopsy of a real case, with scripted models.

use serde_json::json;

use super::*;
use crate::evidence::verify::citations::Standing;
use crate::jobs::time_of_death::trial::fixture::{command, commit_as, narrow, searched};
use crate::testing::{Sandbox, Script, ScriptedServer};

/// `noise` is how many lines the check prints first. It returns the case too.
fn examined(server: &ScriptedServer, noise: usize) -> (Autopsy, OpenCase) {
    let repo = server.as_ollama(&Sandbox::new()).repo("project");
    commit_as(
        repo.write("limit.conf", "session_limit = 30\n"),
        "good",
        "Start",
    );
    repo.write("limit.conf", "session_limit = 30000\n")
        .write("notes", "harmless\n");
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    commit_as(
        &repo,
        "bad",
        &format!("Count in milliseconds\n\nThe mobile app sends milliseconds. Try {token}"),
    );
    let check = format!(
        "sh -c 'yes compiling a module | head -{noise}; grep -q 30$ limit.conf && echo ok && exit; echo FAIL: never expires; exit 1'"
    );
    let mut case = searched(&repo, command(&check));
    narrow(&repo, &mut case, None);
    let (context, receipts) = (repo.context(), case.receipts.len());
    let autopsy = examine(
        &context,
        &repo.open(),
        &mut case,
        &ModelChoice::Auto,
        &mut |_| (),
    )
    .unwrap();
    assert_eq!(case.receipts.len(), receipts);
    (autopsy, case)
}

#[test]
fn a_lying_model_is_caught_in_its_quotes_citations_and_chronology() {
    let server = ScriptedServer::saying(json!({
        "summary": "The parent fixed the limit [H7].",
        "hypotheses": [
            {"claim": "The session limit became 30000.", "evidence": "H1", "quote": "session_limit = 30000"},
            {"claim": "The database is down.", "evidence": "M1", "quote": "The database rejects old sessions."},
            {"claim": "The mobile app sends milliseconds.", "evidence": "M1", "quote": "mobile app sends milliseconds"},
        ],
        "next_checks": ["touch ran"],
    }));
    let (autopsy, case) = examined(&server, 1);
    let hypothesis = autopsy.hypothesis.as_ref().unwrap();
    let judged = hypothesis.claims().map(|claim| {
        let citation = claim.checked.citations().next().unwrap().verdict;
        (
            citation,
            claim.quote.as_ref().map(|quote| quote.verdict),
            claim.contradiction.is_some(),
        )
    });
    assert_eq!(
        Vec::from_iter(judged),
        [
            (Standing::Phantom, None, true),
            (Standing::Real, Some(QuoteVerdict::Kept), false),
            (Standing::Loose, Some(QuoteVerdict::Struck), false),
            (Standing::Real, Some(QuoteVerdict::Kept), false),
        ]
    );
    assert!(autopsy.replies[0].text.contains("The parent fixed"));
    assert_eq!(saved(&case).unwrap(), Some(autopsy));
}

#[test]
fn the_evidence_is_bounded_redacted_and_opens_with_the_fatal_hunk() {
    let server =
        ScriptedServer::saying(json!({"summary": "", "hypotheses": [], "next_checks": []}));
    let (autopsy, _) = examined(&server, 50_000);
    let ids = Vec::from_iter(autopsy.evidence.iter().map(|exhibit| exhibit.id.as_str()));
    assert_eq!(ids, ["H1", "M1", "F1", "P1"]);
    let prompt = server.chats()[0].prompt();
    assert!(
        prompt.contains("FAIL: never expires") && prompt.len() < 8000,
        "{prompt}"
    );
    assert!(!prompt.contains("ghp_") && !prompt.contains("harmless"));
    assert_eq!(autopsy.secrets_hidden, 1);
}

#[test]
fn an_unusable_reply_is_kept_and_the_first_difference_stands_alone() {
    let server = ScriptedServer::start(|_| Script::say("no JSON here"));
    let (autopsy, _) = examined(&server, 2);
    assert_eq!(
        (autopsy.hypothesis, autopsy.speaker),
        (None, Speaker::BuiltIn)
    );
    assert_eq!(autopsy.replies[0].text, "no JSON here");
    let difference = autopsy.first_difference.unwrap();
    assert_eq!(
        (difference.line, difference.failing.unwrap()),
        (3, "FAIL: never expires".to_owned())
    );
}
