//! Servers and models that keep to the protocol in their own ways, and the way to them.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::super::server::ModelServer;
use super::*;

/// One whole reply, in a form that both protocols read.
fn ending_in(reason: &str, message: &Value) -> Script {
    let choices = json!([{"message": message, "finish_reason": reason}]);
    let reply =
        json!({"choices": choices, "message": message, "done": true, "done_reason": reason});
    Script::Status(200, reply.to_string())
}

fn thoughts() -> [(Connect, &'static str, Value); 4] {
    [
        (OLLAMA, "/options/num_predict", json!({"thinking": "Hm"})),
        (OPENAI, "/max_tokens", json!({"reasoning": "Hm"})),
        (OPENAI, "/max_tokens", json!({"reasoning_content": "Hm"})),
        (OPENAI, "/max_tokens", json!({"content": "<think>Hm"})),
    ]
}

#[test]
fn a_model_that_thinks_until_it_is_cut_off_gets_room_and_then_the_right_hint() {
    for (connect, cap, message) in thoughts() {
        let server = at_first(ending_in("length", &message));
        assert_eq!(Session::with(&server, connect).ask().value, good());
        let cap = |nth: usize| {
            server.chats()[nth]
                .body
                .pointer(cap)
                .unwrap()
                .as_u64()
                .unwrap()
        };
        assert_eq!(cap(1), cap(0) + 4096);

        let endless = ScriptedServer::start(move |_| ending_in("length", &message));
        let session = Session::with(&endless, connect);
        assert_eq!(session.ask().value, None);
        session.assert_heard("spent its whole reply on thinking");
        assert!(!session.heard.text().contains("larger model"));
    }
}

#[test]
fn thought_is_asked_away_in_each_models_own_terms_unless_that_is_refused() {
    let server = at_first(Script::Status(
        400,
        "unknown field 'reasoning_effort'".into(),
    ));
    assert_eq!(Session::with(&server, OPENAI).ask().value, good());
    let chats = server.chats();
    assert_eq!(chats[0].body["reasoning_effort"], "none");
    assert!(chats[1].body.get("reasoning_effort").is_none() && chats[1].schema().is_some());

    let server = ScriptedServer::saying(GOOD);
    Session::new(
        server
            .as_ollama(&Sandbox::new())
            .with_var("SEANCE_MODEL", "gpt-oss:20b"),
    )
    .ask();
    assert_eq!(server.chats()[0].body["think"], "low");
}

#[test]
fn a_normal_end_has_several_names() {
    for (reason, tries) in [
        ("eos", 1),
        ("END_TURN", 1),
        ("safety", 2),
        ("content_filter", 2),
        ("max_tokens", 2),
    ] {
        let server = at_first(ending_in(reason, &json!({"content": GOOD})));
        let answer = Session::with(&server, OPENAI).ask();
        assert_eq!(
            (answer.value, answer.replies.len()),
            (good(), tries),
            "{reason}"
        );
    }
}

#[test]
fn no_quota_is_not_called_busy() {
    let refusal = json!({"error": {"message": "Pay up", "code": "insufficient_quota"}});
    let server = at_first(Script::Status(429, refusal.to_string()));
    let session = Session::with(&server, OPENAI);
    assert_eq!(session.ask().value, None);
    session.assert_heard("no quota left");
}

#[test]
fn a_name_that_ends_in_local_is_the_installed_model() {
    let server = ScriptedServer::saying(GOOD).with_context_length(1024);
    let session = Session::new(
        server
            .as_ollama(&Sandbox::new())
            .with_var("SEANCE_MODEL", "scripted:local"),
    );
    assert_eq!(session.ask().value, good());
    let sent = &server.chats()[0].body;
    assert_eq!(
        (&sent["model"], &sent["options"]["num_ctx"]),
        (&json!("scripted"), &json!(1024))
    );
}

#[test]
fn ollamas_cloud_is_secure_remote_and_alone_in_getting_its_key() {
    let server_at = |host| {
        let sandbox = Sandbox::new()
            .with_var("OLLAMA_HOST", host)
            .with_var("OLLAMA_API_KEY", "key");
        ModelServer::from_settings(&sandbox.context(sandbox.root()).0).unwrap()
    };
    let cloud = server_at("ollama.com");
    assert_eq!(cloud.url("/api/chat"), "https://ollama.com/api/chat");
    assert_eq!(cloud.api_key.as_deref(), Some("key"));
    let place = choice::place_of(&cloud, "gemma4", None);
    assert_eq!(place, client::Locality::Elsewhere("ollama.com".into()));
    for other in [
        "http://ollama.com",
        "https://ollama.com.invalid",
        "127.0.0.1",
    ] {
        assert_eq!(server_at(other).api_key, None, "{other}");
    }
}

/// A SOCKS5 proxy that takes each request for `model.invalid` to `server`.
fn socks_proxy_to(server: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let read = |count| {
                let mut bytes = vec![0; count];
                (&client).read_exact(&mut bytes).unwrap();
                bytes
            };
            let methods = read(2)[1];
            read(methods.into());
            (&client).write_all(&[5, 0]).unwrap();
            assert_eq!(read(20), b"\x05\x01\x00\x03\x0dmodel.invalid\x00\x50");
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            let server = TcpStream::connect(&server).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || {
                    std::io::copy(&mut from, &mut to).ok();
                    to.shutdown(std::net::Shutdown::Write).ok();
                });
            }
        }
    });
    format!("socks5h://{address}")
}

#[test]
fn a_model_is_reached_through_a_socks_proxy_and_a_dead_one_is_named() {
    let server = ScriptedServer::saying(GOOD);
    let sandbox = server
        .as_openai(&Sandbox::new())
        .with_var("SEANCE_LLM_BASE_URL", "http://model.invalid/v1");
    let session = Session::new(sandbox.with_var("ALL_PROXY", socks_proxy_to(server.host())));
    assert_eq!(session.ask().value, good(), "{}", session.heard.text());

    let session = Session::new(sandbox.with_var("ALL_PROXY", "socks5h://127.0.0.1:0"));
    assert_eq!(session.ask().value, None);
    session.assert_heard("the proxy in ALL_PROXY");
}
