//! Every way in which a server or a model is known to fail.

use std::thread;

use serde_json::json;

use super::*;
use crate::base::redact::redact;

#[test]
fn an_unusable_reply_gets_one_warmer_retry() {
    let cases = [
        (Script::CutOff(GOOD.into()), "cut off"),
        (Script::StopShort(GOOD.into()), "stopped short"),
        (Script::say(""), "was empty"),
        (Script::say("I think {so}"), "was not JSON"),
        (Script::say(json!({"ids": []})), "lacked 'silent'"),
        (
            Script::say(json!({"silent": "no", "ids": []})),
            "wrong type",
        ),
        (
            Script::say(json!({"silent": true, "ids": ["S9"]})),
            "not offered",
        ),
    ];
    for (script, problem) in cases {
        let server = at_first(script);
        let session = Session::with(&server, OLLAMA);
        let answer = session.ask();
        assert_eq!(answer.value, good(), "{problem}");
        assert!(
            answer.replies[0]
                .problem
                .as_ref()
                .unwrap()
                .contains(problem),
            "{answer:?}"
        );
        assert_eq!(answer.replies[1].problem, None);
        assert_eq!(server.chats()[1].body["options"]["temperature"], 0.3);
        assert_eq!(session.heard.text(), "");
    }
}

#[test]
fn a_model_that_babbles_twice_is_given_up() {
    for connect in [OLLAMA, OPENAI] {
        let server = ScriptedServer::start(|_| Script::CutOff("{\"silent\": tr".into()));
        let session = Session::with(&server, connect);
        let answer = session.ask();
        assert_eq!((answer.value, server.chats().len()), (None, 2));
        assert_eq!(answer.replies[1].text, "{\"silent\": tr");
        session.assert_heard("no usable answer");
        session.assert_heard("using the built-in engine\nhint: try a larger model");
    }
}

#[test]
fn a_stream_is_retried_only_while_nothing_was_shown() {
    let server = at_first(Script::say("  "));
    assert_eq!(Session::with(&server, OLLAMA).stream(&prompt()).1, GOOD);

    let server = at_first(Script::CutOff("I was".into()));
    let (answer, shown) = Session::with(&server, OLLAMA).stream(&prompt());
    assert_eq!(
        (answer.value, shown.as_str(), server.chats().len()),
        (None, "I was", 1)
    );
}

#[test]
fn a_crash_after_a_whole_answer_is_still_a_crash() {
    let finish = json!({"choices": [{"delta": {"content": GOOD}, "finish_reason": "stop"}]});
    let error = json!({"error": {"message": "out of memory"}});
    for (connect, script, words) in [
        (
            OLLAMA,
            Script::Crash(GOOD.into()),
            "crashed while answering (the runner has died)",
        ),
        (OPENAI, Script::Crash(GOOD.into()), "crashed"),
        (OPENAI, Script::StopShort(GOOD.into()), "crashed"),
        (
            OPENAI,
            Script::Status(200, format!("data: {finish}\n\n")),
            "crashed",
        ),
        (
            OPENAI,
            Script::Status(200, format!("data: {error}\n\n")),
            "(out of memory)",
        ),
    ] {
        let server = at_first(script);
        let session = Session::with(&server, connect);
        assert_eq!((session.ask().value, server.chats().len()), (None, 1));
        session.assert_heard(words);
    }
}

#[test]
fn each_refusal_names_its_remedy_and_is_not_retried() {
    for (connect, status, body, words) in [
        (
            OLLAMA,
            404,
            r#"{"error":"anything"}"#,
            "run 'ollama pull scripted'",
        ),
        (OLLAMA, 400, r#"{"error":"too long"}"#, "SEANCE_CTX"),
        (
            OLLAMA,
            500,
            "plain\ntext",
            "answered 500 for the model 'scripted' (plain text)",
        ),
        (OLLAMA, 503, "", "busy"),
        (OLLAMA, 302, "", "redirects are not followed"),
        (OLLAMA, 307, "", "redirects are not followed"),
        (
            OLLAMA,
            200,
            "<html>Welcome</html>",
            "does not answer as a model server does",
        ),
        (OLLAMA, 200, "", "does not answer as a model server does"),
        (
            OPENAI,
            401,
            r#"{"error":{"message":"no"}}"#,
            "SEANCE_LLM_API_KEY",
        ),
        (OPENAI, 404, "", "ends in /v1"),
        (
            OPENAI,
            400,
            r#"{"error":{"param":"messages"}}"#,
            "SEANCE_CTX",
        ),
    ] {
        let server = at_first(Script::Status(status, body.into()));
        let session = Session::with(&server, connect);
        assert_eq!(
            (session.ask().value, server.chats().len()),
            (None, 1),
            "{status}"
        );
        session.assert_heard(words);
    }
}

#[test]
fn a_key_that_the_server_echoes_is_not_shown() {
    let server = at_first(Script::Status(401, "wrong key open-sesame".into()));
    let session = Session::new(
        server.as_openai(&Sandbox::new().with_var("SEANCE_LLM_API_KEY", "open-sesame")),
    );
    session.ask();
    session.assert_heard("(wrong key [REDACTED])");
}

#[test]
fn a_server_without_schemas_gets_the_schema_in_the_prompt_alone() {
    for (connect, status) in [(OLLAMA, 501), (OPENAI, 400)] {
        let server = at_first(Script::Status(status, String::new()));
        assert_eq!(Session::with(&server, connect).ask().value, good());
        let second = &server.chats()[1];
        assert_eq!(second.schema(), None);
        assert!(second.prompt().contains("\"silent\": true|false"));

        let server = ScriptedServer::start(move |_| Script::Status(status, String::new()));
        assert_eq!(
            (
                Session::with(&server, connect).ask().value,
                server.chats().len()
            ),
            (None, 2)
        );
    }
}

#[test]
fn a_server_that_wants_the_newer_name_for_the_limit_gets_it() {
    let server = at_first(Script::Status(
        400,
        json!({"error": {"param": "max_tokens"}}).to_string(),
    ));
    assert_eq!(Session::with(&server, OPENAI).ask().value, good());
    let second = &server.chats()[1];
    assert_eq!(
        (
            second.body.get("max_tokens"),
            &second.body["max_completion_tokens"]
        ),
        (None, &json!(50))
    );
    assert!(second.schema().is_some());
}

#[test]
fn a_prompt_that_cannot_fit_is_never_sent() {
    let server = ScriptedServer::saying("boo");
    let session = Session::with(&server, OPENAI);
    let (answer, _) = session.stream(&prompt().user(redact(&"word ".repeat(7000))));
    assert_eq!((answer.value, server.chats().len()), (None, 0));
    session.assert_heard("raise SEANCE_CTX");
}

#[test]
fn an_endless_reply_is_cut_and_its_connection_closed() {
    let server = at_first(Script::Endless("boo ".repeat(100)));
    let session = Session::with(&server, OLLAMA);
    let answer = session.ask();
    assert_eq!(
        (answer.value, answer.replies[0].text.len()),
        (None, 64 * 1024)
    );
    session.assert_heard("ran past 64 KiB");
    server.wait_for_hang_up();
}

#[test]
fn an_endless_line_is_refused() {
    let server = at_first(Script::Status(200, "x".repeat(17 << 20)));
    let session = Session::with(&server, OLLAMA);
    assert_eq!(session.ask().value, None);
    session.assert_heard("sent more than 16 MiB");
}

#[test]
fn cancelling_closes_the_connection_before_or_after_the_first_byte() {
    for said in ["", "I was"] {
        let server = at_first(Script::Hang(said.into()));
        let session = Session::with(&server, OLLAMA);
        let cancel = &session.context.cancel;
        let outcome = thread::scope(|scope| {
            if said.is_empty() {
                scope.spawn(|| {
                    server.wait_for_chat();
                    cancel.cancel();
                });
            }
            session
                .model
                .stream(&session.context, &prompt(), |_| cancel.cancel())
        });
        assert_eq!(outcome.unwrap_err().kind, ErrorKind::Interrupted);
        assert_eq!(session.heard.text(), "");
        server.wait_for_hang_up();

        cancel.reset();
        assert_eq!(session.ask().value, good());
    }
}
