//! `git pamyo`: arguments, screens and exit statuses.

use serde_json::json;

use crate::support::{Sandbox, ScriptedServer, TestRepo};

const REASON: &str =
    "Under load the gateway drops up to six calls in a row, so three retries lost orders.";

fn shop(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("shop");
    repo.write("orders/pay.py", "MAX_RETRIES = 3\nPAGE = 24\n")
        .commit("Open the shop for business");
    repo.write("orders/pay.py", "MAX_RETRIES = 7\nPAGE = 24\n")
        .commit(&format!("Raise the retry count\n\n{REASON}"));
    repo
}

#[test]
fn an_answer_shows_the_line_the_quote_its_author_and_the_trail() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    let credit = repo.git(&["log", "-1", "--format=%an, %as, %h %s"]);
    sandbox
        .run(
            &repo.path.join("orders"),
            &["pamyo", "./pay.py:1:5", "why", "seven?", "--no-model"],
        )
        .exits(0)
        .prints("orders/pay.py:1   MAX_RETRIES = 7")
        .prints(&format!("✓ \"{REASON}\"\n    {credit}"))
        .prints("3 → 7 in ");
}

#[test]
fn silence_exits_one_and_is_still_json() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    repo.run(&["pamyo", "orders/pay.py:2", "--no-model"])
        .exits(1)
        .prints("No sentence here plainly says why. The closest:");
    let answer = repo
        .run(&[
            "pamyo",
            "orders/pay.py#L1",
            "--rev",
            "HEAD~",
            "--json",
            "--no-model",
        ])
        .exits(1)
        .json();
    assert_eq!(
        (&answer["schema"], &answer["outcome"]),
        (&json!(1), &json!("silent"))
    );
    assert_eq!(
        answer["history"][0]["commit"],
        repo.git(&["rev-parse", "HEAD~"])
    );
    assert_eq!(answer["history"][0]["change"], "introduced");
}

#[test]
fn verify_exits_zero_only_if_every_quote_is_kept() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    let real = [
        "pamyo",
        "orders/pay.py:1",
        "--verify",
        "the gateway drops ... six calls",
    ];
    repo.run(&real).exits(0).prints(REASON);
    let changed = REASON.replace("six", "nine");
    repo.run(&[&real[..], &["--verify", &changed]].concat())
        .exits(1)
        .prints("[-nine-] {+six+}")
        .prints("1 of 2 quotes kept.");
}

#[test]
fn a_path_outside_the_repository_and_an_unknown_revision_exit_two() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    repo.run(&["pamyo", "../elsewhere.py:1"])
        .exits(2)
        .complains("outside the repository");
    repo.run(&["pamyo", "orders/pay.py:1", "--rev", "nope"])
        .exits(2)
        .complains("unknown revision 'nope'");
}

#[test]
fn a_blobless_clone_is_incomplete_until_it_may_fetch() {
    let sandbox = Sandbox::new();
    let repo = shop(&sandbox);
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = repo.clone_as("blobless", &["--filter=blob:none"]);
    clone
        .run(&["pamyo", "orders/pay.py:1", "--no-model"])
        .exits(1)
        .prints("--fetch");
    clone
        .run(&["pamyo", "orders/pay.py:1", "--no-model", "--fetch"])
        .exits(0)
        .prints(REASON);
}

#[test]
fn what_survives_decides_and_not_the_models_flag() {
    let quotes = json!([
        { "source": "S1", "text": "Seven is the documented limit." },
        { "source": "S1", "text": "MAX_RETRIES = 7" },
        { "source": "S1", "text": "three retries lost orders" },
    ]);
    let server = ScriptedServer::saying(json!({ "silent": true, "quotes": quotes }));
    let repo = shop(&server.as_ollama(&Sandbox::new()));
    let answer = repo
        .run(&["pamyo", "orders/pay.py:1", "--json"])
        .exits(0)
        .json();
    let quotes = answer["quotes"].as_array().unwrap();
    let verdicts: Vec<_> = quotes.iter().map(|quote| &quote["verdict"]).collect();
    assert_eq!(verdicts, ["kept", "struck", "set_aside"]);
    assert_eq!(
        (&quotes[0]["text"], &quotes[2]["corrected"]),
        (&json!(REASON), &json!(true))
    );
}

#[test]
fn a_model_may_tick_what_the_engine_only_shows() {
    let quotes = json!([{ "source": "S1", "text": "Raise the retry count" }]);
    let server = ScriptedServer::saying(json!({ "silent": false, "quotes": quotes }));
    let repo = shop(&server.as_ollama(&Sandbox::new()));
    let ran = repo.run(&["pamyo", "orders/pay.py:1", "--json"]);
    let answer = ran.exits(0).json();
    assert_eq!(answer["quotes"][0]["text"], "Raise the retry count");
    assert_eq!(answer["leads"][0]["text"], REASON);
}

#[test]
fn a_model_that_misses_a_recorded_reason_is_not_reported_as_nobody_wrote_it() {
    let server = ScriptedServer::saying(json!({ "silent": true, "quotes": [] }));
    let repo = shop(&server.as_ollama(&Sandbox::new()));
    repo.run(&["pamyo", "orders/pay.py:1"])
        .exits(1)
        .prints("The built-in engine found")
        .prints(REASON);
}
