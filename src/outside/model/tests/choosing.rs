//! Who is chosen to speak, and what the user is told about where evidence goes.

use serde_json::json;

use super::*;

/// The chosen model's name, and what the user was told.
fn chosen(sandbox: &Sandbox, choice: &ModelChoice) -> (Option<String>, String) {
    let (context, heard) = sandbox.context(sandbox.root());
    let model = choose(&context, choice).unwrap();
    (model.map(|model| model.name().to_owned()), heard.text())
}

fn status_in(sandbox: &Sandbox) -> ModelStatus {
    status(&sandbox.context(sandbox.root()).0).unwrap()
}

fn installed(models: Value) -> (ScriptedServer, Sandbox) {
    let server = ScriptedServer::saying(GOOD).with_models(models);
    let sandbox = Sandbox::new().with_var("OLLAMA_HOST", server.host());
    (server, sandbox)
}

#[test]
fn with_no_server_the_automatic_choice_says_nothing() {
    assert_eq!(
        chosen(&Sandbox::new(), &ModelChoice::Auto),
        (None, String::new())
    );
}

#[test]
fn a_named_model_whose_server_is_down_gets_the_remedy() {
    let (name, heard) = chosen(&Sandbox::new(), &ModelChoice::Named("gemma3:4b".into()));
    assert_eq!(name, None);
    assert!(
        heard.starts_with("warning: cannot reach") && heard.contains("ollama serve"),
        "{heard}"
    );
    let status = status_in(&Sandbox::new());
    assert!(!status.reachable && status.hints[0].contains("ollama serve"));
}

#[test]
fn the_best_recommended_model_on_this_machine_is_chosen() {
    let elsewhere = json!({"name": "gemma4:e4b", "remote_host": "https://far.example"});
    for (models, wanted) in [
        (
            json!([{"name": "gemma3:4b"}, {"name": "gemma4:31b"}, {"name": "gemma4:12b"}]),
            Some("gemma4:12b"),
        ),
        (
            json!([elsewhere, {"name": "gemma4:31b-cloud"}, {"name": "gemma3:4b"}]),
            Some("gemma3:4b"),
        ),
        (
            json!([elsewhere, {"name": "gemma4:cloud"}, {"name": "someone/gemma4:e4b"}, {"name": "x"}]),
            None,
        ),
    ] {
        let (_server, sandbox) = installed(models);
        assert_eq!(
            chosen(&sandbox, &ModelChoice::Auto),
            (wanted.map(str::to_owned), String::new())
        );
        assert_eq!(
            status_in(&sandbox).speaker.to_string(),
            wanted.unwrap_or("the built-in engine")
        );
    }
}

#[test]
fn a_flag_beats_the_environment_which_beats_git_config() {
    let server = ScriptedServer::saying(GOOD);
    let sandbox = Sandbox::new().with_var("OLLAMA_HOST", "");
    let config = format!(
        "[seance]\nmodel = config\nhost = {}\nctx = 2048\n",
        server.host()
    );
    sandbox.write("home/.gitconfig", config);
    Session::new(sandbox.clone()).ask();
    let body = &server.chats()[0].body;
    assert_eq!(
        (&body["model"], &body["options"]["num_ctx"]),
        (&json!("config"), &json!(2048))
    );

    let sandbox = sandbox.with_var("SEANCE_MODEL", "variable");
    let name = |choice| chosen(&sandbox, &choice).0;
    assert_eq!(name(ModelChoice::Auto).unwrap(), "variable");
    assert_eq!(
        name(ModelChoice::from_flags(Some("flag".into()), false)).unwrap(),
        "flag"
    );
    assert_eq!(name(ModelChoice::from_flags(None, true)), None);
}

#[test]
fn the_user_is_told_once_before_a_forwarded_model_gets_evidence() {
    let models = json!([{"name": "innocent:latest", "remote_host": "https://far.example"}]);
    for (connect, name, host) in [
        (OLLAMA, "Library/Innocent", "https://far.example"),
        (OPENAI, "innocent", "https://far.example"),
        (OLLAMA, "unlisted:cloud", "ollama.com"),
        (OPENAI, "unlisted:120b-cloud", "ollama.com"),
    ] {
        let server = at_first(Script::Hang(String::new())).with_models(models.clone());
        let sandbox = connect(&server, &Sandbox::new()).with_var("SEANCE_MODEL", name);
        let session = Session::new(sandbox.clone());
        let heard_by_then = std::thread::scope(|scope| {
            scope.spawn(|| session.model.stream(&session.context, &prompt(), |_| {}));
            server.wait_for_chat();
            let heard = session.heard.text();
            session.context.cancel.cancel();
            heard
        });
        let notice = format!("warning: evidence will leave this machine: '{name}' runs at {host}");
        assert!(heard_by_then.starts_with(&notice), "{heard_by_then}");

        session.context.cancel.reset();
        session.ask();
        assert_eq!(session.heard.text(), heard_by_then);
        assert_eq!(
            json!(session.model.speaker()),
            json!({"engine": "model", "model": name, "local": false})
        );
        assert_eq!(status_in(&sandbox).evidence_goes_to.as_deref(), Some(host));
    }
}

#[test]
fn a_server_that_hides_its_list_is_not_taken_for_local() {
    let server = ScriptedServer::saying(GOOD).with_models(Value::Null);
    let session = Session::with(&server, OLLAMA);
    assert_eq!(session.ask().value, good());
    session.assert_heard("evidence may leave this machine");
}

/// Neither choice makes a request, so the host is only a name.
#[test]
fn a_remote_server_is_used_only_for_a_named_model() {
    let sandbox = Sandbox::new().with_var("OLLAMA_HOST", "box.invalid");
    assert_eq!(chosen(&sandbox, &ModelChoice::Auto), (None, String::new()));

    let sandbox = sandbox.with_var("SEANCE_LLM_BASE_URL", "https://box.invalid/v1");
    let (name, heard) = chosen(&sandbox, &ModelChoice::Auto);
    assert!(name.is_none() && heard.contains("--model NAME"), "{heard}");
    let session = Session::new(sandbox.with_var("SEANCE_MODEL", "big"));
    assert_eq!(session.model.speaker().to_string(), "big (remote)");
}

#[test]
fn a_malformed_setting_is_named() {
    let (name, heard) = chosen(
        &Sandbox::new().with_var("OLLAMA_HOST", "box:port"),
        &ModelChoice::Auto,
    );
    assert!(
        name.is_none() && heard.contains("bad value 'box:port' for OLLAMA_HOST"),
        "{heard}"
    );

    let server = ScriptedServer::saying(GOOD);
    for tokens in ["lots", "12"] {
        let sandbox = server
            .as_ollama(&Sandbox::new())
            .with_var("SEANCE_CTX", tokens);
        let error = choose(&sandbox.context(sandbox.root()).0, &ModelChoice::Auto)
            .err()
            .unwrap();
        assert!(error.hints[0].contains("SEANCE_CTX"), "{error:?}");
    }
}

#[test]
fn status_says_when_the_configured_model_is_not_installed() {
    let (server, sandbox) = installed(json!([{"name": "other:1b"}]));
    let status = status_in(&sandbox.with_var("SEANCE_MODEL", "gemma3:4b"));
    assert!(status.reachable && status.models[0].name == "other:1b");
    assert_eq!(
        (status.speaker, status.hints),
        (
            Speaker::BuiltIn,
            vec!["run 'ollama pull gemma3:4b'".to_owned()]
        )
    );
    assert!(server.chats().is_empty());
}
