//! What only a whole process shows about the model client: its environment and its streams.

use serde_json::json;

use crate::support::{Sandbox, ScriptedServer, TestRepo};

/// `git pamyo pay.py:1` has one recorded reason here, and a secret beside it.
pub fn shop(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("shop");
    repo.write("pay.py", "MAX_RETRIES = 3\n")
        .commit("Take payments");
    repo.write("pay.py", "MAX_RETRIES = 7\n").commit(
        "Raise the retry count\n\nUnder load the gateway drops six calls in a row, \
         so three retries lost orders. Seen with password=hunter2 on staging.",
    );
    repo
}

#[test]
fn a_proxy_in_the_environment_never_sees_a_local_models_evidence() {
    let server = ScriptedServer::saying(json!({"silent": true, "quotes": []}));
    let proxy = ScriptedServer::saying("");
    let sandbox = server.as_ollama(&Sandbox::new());
    let sandbox = sandbox.with_var("ALL_PROXY", format!("http://{}", proxy.host()));
    let ran = shop(&sandbox).run(&["pamyo", "pay.py:1", "--json"]);
    assert_eq!(ran.json()["speaker"]["model"], "scripted", "{ran:?}");
    let sent = server.chats()[0].prompt();
    assert!(
        sent.contains("drops six calls") && !sent.contains("hunter2"),
        "{sent}"
    );
}

#[test]
fn a_model_that_is_down_gives_a_warning_and_then_the_built_in_answer() {
    let ran = shop(&Sandbox::new())
        .run(&["pamyo", "pay.py:1", "--model", "gemma3:4b", "--json"])
        .exits(0)
        .complains("warning: cannot reach the model server")
        .complains("hint: start it with 'ollama serve'")
        .prints("drops six calls");
    assert_eq!(ran.json()["speaker"], json!({"engine": "built_in"}));
}
