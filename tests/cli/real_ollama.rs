//! All three commands through a real Ollama. The model is tiny and mostly wrong, so these hold
//! whatever it says: it was really asked, and nothing that it made up is passed off as true.

use serde_json::{Value, json};

use crate::model::shop;
use crate::run::Ran;
use crate::support::{REAL_MODEL, Sandbox};

/// The model answered, or it was heard out and found to ramble. Any other failure is ours.
#[track_caller]
fn assert_model_was_heard(ran: &Ran, speaker: &Value) {
    let spoke = *speaker == json!({"engine": "model", "model": REAL_MODEL, "local": true});
    let rambled =
        ran.stderr.contains("its reply ran on") || ran.stderr.contains("its reply stopped short");
    assert!(spoke != rambled, "{ran:?}");
}

#[test]
#[ignore = "needs a real Ollama"]
fn pamyo_keeps_only_what_the_record_holds() {
    let repo = shop(&Sandbox::new().with_real_ollama());
    let ran = repo.run(&["pamyo", "pay.py:1", "why seven?", "--json"]);
    let answer = ran.json();
    assert_model_was_heard(&ran, &answer["speaker"]);
    assert!(answer["exchange"]["replies"][0]["prompt_tokens"].as_u64() > Some(50));

    let record = repo.git(&["log", "--format=%B"]);
    let quotes = answer["quotes"].as_array().unwrap();
    for quote in quotes.iter().filter(|quote| quote["verdict"] == "kept") {
        let mut pieces = quote["text"].as_str().unwrap().split("[REDACTED]");
        assert!(pieces.all(|piece| record.contains(piece)), "{quote}");
    }
    assert!(!ran.stdout.contains("hunter2"));
}

#[test]
#[ignore = "needs a real Ollama"]
fn the_ghost_streams_an_answer_whose_real_citations_have_receipts() {
    let repo = shop(&Sandbox::new().with_real_ollama());
    let ran = repo.run(&["seance", "ask", "why was the retry count raised?", "--json"]);
    let answer = ran.json();
    assert_model_was_heard(&ran, &answer["speaker"]);

    let receipts = answer["evidence"].as_array().unwrap();
    let pieces = answer["pieces"].as_array().unwrap();
    assert!(!pieces.is_empty());
    for citation in pieces.iter().filter(|piece| piece["verdict"] == "real") {
        assert!(
            receipts
                .iter()
                .any(|receipt| receipt["id"] == citation["id"]),
            "{citation}"
        );
    }
    assert!(!ran.stdout.contains("hunter2"));
}

#[test]
#[ignore = "needs a real Ollama"]
fn the_autopsy_of_a_repository_gets_a_cause_under_a_schema() {
    let sandbox = Sandbox::new().with_real_ollama();
    let repo = shop(&sandbox.with_var("SEANCE_NOW", "2030-01-01T00:00:00Z"));
    let ran = repo.run(&["seance", "autopsy", "--json"]).exits(0);
    let autopsy = ran.json();
    assert_model_was_heard(&ran, &autopsy["speaker"]);
    assert_eq!(
        autopsy["overruled"],
        autopsy["cause"] != autopsy["coroner_cause"]
    );
    assert!(autopsy["cause"].is_string(), "{autopsy}");
}

#[test]
#[ignore = "needs a real Ollama"]
fn time_of_death_keeps_the_models_reply_apart_from_its_verdict() {
    let repo = shop(&Sandbox::new().with_real_ollama());
    let search = [
        "time-of-death",
        "HEAD~",
        "HEAD",
        "--json",
        "--",
        "grep",
        "-q",
        "= 3",
        "pay.py",
    ];
    let case = repo.run(&search).exits(0).json();
    assert_eq!(case["verdict"], "confirmed");

    let ran = repo.run(&["time-of-death", "autopsy", "--json"]).exits(0);
    let autopsy = ran.json();
    assert_model_was_heard(&ran, &autopsy["speaker"]);
    assert!(
        autopsy["replies"][0]["reply_tokens"].as_u64() > Some(0),
        "{autopsy}"
    );
    assert!(!ran.stdout.contains("hunter2"));

    let saved = repo.run(&["time-of-death", "show", "--json"]).json();
    assert_eq!(saved["culprit"], case["culprit"]);
    assert_eq!(saved["autopsy"]["replies"], autopsy["replies"]);
}
