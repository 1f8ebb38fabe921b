//! All three commands through a real Ollama. The model is tiny and mostly wrong, so these hold
//! whatever it says: it was really asked, and nothing that it made up is passed off as true.

use serde_json::{Value, json};

use crate::model::shop;
use crate::support::{REAL_MODEL, Sandbox};

fn real_speaker() -> Value {
    json!({"engine": "model", "model": REAL_MODEL, "local": true})
}

#[test]
#[ignore = "needs a real Ollama"]
fn pamyo_keeps_only_what_the_record_holds() {
    let repo = shop(&Sandbox::new().with_real_ollama());
    let ran = repo.run(&["pamyo", "pay.py:1", "why seven?", "--json"]);
    let answer = ran.json();
    assert_eq!(answer["speaker"], real_speaker(), "{ran:?}");
    assert!(answer["exchange"]["replies"][0]["prompt_tokens"].as_u64() > Some(50));

    let record = repo.git(&["log", "--format=%B"]);
    let quotes = answer["quotes"].as_array().unwrap();
    for quote in quotes.iter().filter(|quote| quote["verdict"] == "kept") {
        assert!(record.contains(quote["text"].as_str().unwrap()), "{quote}");
    }
    assert!(!ran.stdout.contains("hunter2"));
}
