//! `git pamyo --forge`: against a real Gitea, and against servers on loopback that answer as the
//! API documents of GitHub and GitLab say.

mod real_gitea;
mod scripted;

use serde_json::Value;

use crate::run::Ran;
use crate::support::{Sandbox, TestRepo};

const WHY: &str =
    "Under load the gateway drops up to six calls in a row, so 3 retries lost orders.";
const IN_REVIEW: &str = "Seven, because six is the longest run of drops that we ever measured.";
const IN_ISSUE: &str = "Orders fail whenever the gateway drops several calls in a row.";

/// The words of an answer that hold `text`, ticked or as a lead.
fn shown(answer: &Value, text: &str) -> Value {
    let all = ["quotes", "leads"].map(|list| answer[list].as_array().unwrap());
    let mut all = all.into_iter().flatten();
    let found = all.find(|it| it["text"].as_str().unwrap().contains(text));
    found
        .unwrap_or_else(|| panic!("no {text:?} in {answer:#}"))
        .clone()
}

fn ask(sandbox: &Sandbox, repo: &TestRepo, more: &[&str]) -> Ran {
    let args = [&["pamyo", "--json", "pay.py:1", "why 7?"], more].concat();
    sandbox.run(&repo.path, &args)
}
