//! `git seance ask`, `autopsy`, `resurrect`, `rest` and `search`.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, Script, ScriptedServer, TestRepo, snapshot};

fn grave(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox
        .with_var("SEANCE_NOW", "2099-01-01T00:00:00Z")
        .repo("graves/courier");
    repo.write("README.md", "Courier delivers webhooks to slow servers.\n")
        .commit("Sketch the courier");
    repo.write(
        "send.py",
        "def retry_send():\n    pass  # TODO: add jitter\n",
    )
    .commit("wip \x1b[2J");
    repo
}

#[test]
fn an_answer_has_receipts_and_a_count_and_silence_exits_1() {
    let repo = grave(&Sandbox::new());
    let before = snapshot(&repo.path);
    repo.run(&["seance", "ask", "where", "was", "I?"])
        .exits(0)
        .prints("“wip ␛[2J” [C1]")
        .prints("TODO in send.py:2")
        .prints("4 of 4 sentences cite sound evidence · spoken by the built-in engine");
    let silence = repo
        .run(&["seance", "ask", "--json", "pizza?"])
        .exits(1)
        .json();
    assert_eq!(
        (&silence["schema"], &silence["outcome"]),
        (&json!(1), &json!("silent"))
    );
    repo.run(&["seance", "ask", " "])
        .exits(2)
        .complains("the question is empty");
    repo.run(&["seance", "ask", &"why ".repeat(999)])
        .exits(2)
        .complains("longer than");
    repo.run(&["seance", "resurrect"])
        .exits(0)
        .prints("wants to rise")
        .prints("Add jitter");
    repo.run(&["seance", "rest"])
        .exits(0)
        .prints("delivers webhooks");
    assert_eq!(snapshot(&repo.path), before);
}

#[test]
fn a_models_bad_citations_are_legible_with_and_without_colour() {
    let server =
        ScriptedServer::saying("I delivered webhooks [R1]. I had 40 users [C1]. I flew [C77].");
    let repo = grave(&server.as_ollama(&Sandbox::new()));
    repo.run(&["seance", "ask", "who are you?"])
        .exits(0)
        .prints("webhooks [R1]. I had 40 users [C1†]. I flew [C77?].")
        .prints("[C1†] loose: it does not say 40")
        .prints("[C77?] a phantom memory")
        .prints("1 of 3 sentences cite sound evidence · spoken by scripted");
    repo.run(&["seance", "ask", "--color=always", "who are you?"])
        .prints("\x1b[9m\x1b[38;5;211m[C77?]");
}

#[test]
fn a_model_that_crashes_mid_sentence_is_followed_by_the_built_in_answer() {
    let server = ScriptedServer::start(|_| Script::Crash("I was once".into()));
    grave(&server.as_ollama(&Sandbox::new()))
        .run(&["seance", "ask", "who are you?"])
        .exits(0)
        .complains("using the built-in engine")
        .prints("[broken off")
        .prints("delivers webhooks");
}

#[test]
fn an_autopsy_says_when_the_model_overrules_the_coroner() {
    let findings =
        json!({"cause": "slow fade", "wanted_to_be": "", "last_moment": "", "epitaph": "Gone."});
    let server = ScriptedServer::saying(findings);
    let repo = grave(&server.as_ollama(&Sandbox::new()));
    repo.run(&["seance", "autopsy"])
        .exits(0)
        .prints("Cause of death: slow fade")
        .prints("scripted overrules the coroner, who said \"abandoned mid-thought\"");
    let coroners = repo
        .run(&["seance", "autopsy", "--no-model", "--json"])
        .json();
    assert_eq!(coroners["cause"], "abandoned mid-thought");
}

#[test]
fn an_obituary_is_written_on_request_and_replaced_only_by_force() {
    let repo = grave(&Sandbox::new());
    let path = repo.path.join("OBITUARY.md");
    let report = repo
        .run(&["seance", "rest", "--write", "--json"])
        .exits(0)
        .json();
    assert_eq!(report["markdown"], fs::read_to_string(&path).unwrap());
    repo.write("OBITUARY.md", "mine");
    repo.run(&["seance", "rest", "--write"])
        .exits(2)
        .complains("--force");
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
    repo.run(&["seance", "rest", "--write", "--force"]).exits(0);
    assert!(fs::read_to_string(&path).unwrap().starts_with("# courier"));
    repo.clone_as("bare.git", &["--bare"])
        .run(&["seance", "rest", "--write"])
        .exits(2)
        .complains("bare repository");
}

#[cfg(unix)]
#[test]
fn an_obituary_is_never_written_through_a_link() {
    let sandbox = Sandbox::new();
    let repo = grave(&sandbox);
    std::os::unix::fs::symlink(sandbox.path("target"), repo.path.join("OBITUARY.md")).unwrap();
    repo.run(&["seance", "rest", "--write", "--force"])
        .exits(2)
        .complains("symbolic link");
    assert!(!sandbox.path("target").exists());
}

#[test]
fn a_search_covers_a_folder_and_never_calls_a_model() {
    let server = ScriptedServer::saying("unused");
    let sandbox = server.as_ollama(&Sandbox::new());
    grave(&sandbox);
    let search = |words| sandbox.run(sandbox.root(), &["seance", "search", words, "graves"]);
    search("where did I write the retries?")
        .exits(0)
        .prints("send.py:1  def retry_send():");
    search("kubernetes")
        .exits(1)
        .prints("Nothing about \"kubernetes\" in 1 repository.");
    search("?").exits(2).complains("nothing to search for");
    assert!(server.chats().is_empty());
}
