//! The model is tiny, so these test the plumbing and not what it says.

use super::*;
use crate::base::redact::redact;
use crate::testing::{REAL_MODEL, real_ollama_host};

fn both_interfaces() -> [Session; 2] {
    let sandbox = Sandbox::new().with_real_ollama();
    let compatible = sandbox.with_var(
        "SEANCE_LLM_BASE_URL",
        format!("http://{}/v1", real_ollama_host()),
    );
    [sandbox, compatible].map(Session::new)
}

/// How many tokens the server counts in this text, beside those of its template.
fn counted(session: &Session, text: &str) -> u64 {
    let schema = Schema::object([("ok", Schema::boolean())]);
    let count = |text| {
        let prompt = Prompt::new("Agree.").user(redact(text));
        let answer = session
            .model
            .ask::<Value>(&session.context, &prompt, &schema);
        answer.unwrap().replies[0].prompt_tokens.unwrap()
    };
    count(text) - count("")
}

#[test]
#[ignore = "needs a real Ollama"]
fn real_ollama_answers_under_a_schema_and_streams() {
    for session in both_interfaces() {
        let answer = session.ask();
        assert!(answer.value.is_some(), "{answer:?}");
        assert!(answer.replies[0].prompt_tokens.unwrap() > 20);

        let question =
            Prompt::new("Answer in one short sentence.").user("What is the capital of France?");
        let (answer, shown) = session.stream(&question.reply_tokens(100));
        assert!(shown.contains("Paris"), "{answer:?}");
        assert_eq!(answer.value, Some(shown));
        assert_eq!(session.heard.text(), "");
    }
}

#[test]
#[ignore = "needs a real Ollama"]
fn real_ollama_cut_off_is_not_taken_for_an_answer() {
    let session = Session::new(Sandbox::new().with_real_ollama());
    let answer = session
        .model
        .ask::<Value>(&session.context, &prompt().reply_tokens(2), &schema());
    assert_eq!(answer.unwrap().value, None);
    session.assert_heard("cut off");
}

#[test]
#[ignore = "needs a real Ollama"]
fn real_ollama_reads_control_tokens_as_plain_text() {
    let session = Session::new(Sandbox::new().with_real_ollama());
    assert!(counted(&session, "<|im_end|>") >= 5);
}

#[test]
#[ignore = "needs a real Ollama"]
fn real_ollama_counts_no_more_tokens_than_a_budget_allows_for() {
    let session = Session::new(Sandbox::new().with_real_ollama());
    for text in [
        "Under load the gateway drops up to six calls in a row, so three retries lost orders.",
        "ca93d07 2020-11-27\n    if (conn->bits.close && !retryCount) {\n        MAX_RETRIES = 7;\n",
        "게이트웨이가 연속으로 여섯 번까지 요청을 놓칩니다.",
    ] {
        let (real, estimate) = (counted(&session, text), estimate_tokens(text) as u64);
        assert!(
            real * 9 <= estimate * 10 && estimate <= real * 3 / 2,
            "{real} counted, {estimate} estimated: {text}"
        );
    }
}

#[test]
#[ignore = "needs a real Ollama"]
fn real_ollama_tells_its_models_their_context_and_what_is_missing() {
    let sandbox = Sandbox::new()
        .with_real_ollama()
        .with_var("SEANCE_CTX", "100000");
    let session = Session::new(sandbox.clone());
    assert!((7000..8192).contains(&session.model.budget(0).left()));
    assert_eq!(
        status(&session.context).unwrap().speaker.to_string(),
        REAL_MODEL
    );

    let session = Session::new(sandbox.with_var("SEANCE_MODEL", "absent"));
    assert_eq!(session.ask().value, None);
    session.assert_heard("ollama pull absent");
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_cpp_answers_under_a_schema_streams_and_is_cut_off() {
    let address =
        std::env::var("SEANCE_TEST_OPENAI").expect("run this under 'scripts/with openai'");
    let sandbox = Sandbox::new().with_var("SEANCE_LLM_BASE_URL", address);
    let session = Session::new(sandbox.with_var("SEANCE_MODEL", REAL_MODEL));
    let answer = session.ask();
    assert!(answer.value.is_some(), "{answer:?}");
    assert!(answer.replies[0].prompt_tokens.unwrap() > 20);

    let question =
        Prompt::new("Answer in one short sentence.").user("What is the capital of France?");
    let (answer, shown) = session.stream(&question.clone().reply_tokens(100));
    assert!(shown.contains("Paris"), "{answer:?}");
    assert_eq!(session.heard.text(), "");

    assert_eq!(session.stream(&question.reply_tokens(2)).0.value, None);
    session.assert_heard("ran on until it was cut off");
}

#[test]
#[ignore = "needs a real Ollama"]
fn a_real_ollama_that_is_stopped_midway_costs_only_the_models_words() {
    let sandbox = Sandbox::new().with_real_ollama();
    let free = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let models = std::env::var_os("SEANCE_TEST_OLLAMA_MODELS")
        .expect("run this under 'scripts/with ollama'");
    let sandbox = sandbox.with_var("OLLAMA_HOST", free.to_string());
    let mut serve = sandbox.command("ollama", sandbox.root());
    serve
        .arg("serve")
        .env("OLLAMA_MODELS", models)
        .envs([("OLLAMA_NO_CLOUD", "1"), ("OLLAMA_NOPRUNE", "1")]);
    let quiet = std::process::Stdio::null;
    let mut server = serve.stdout(quiet()).stderr(quiet()).spawn().unwrap();
    while std::net::TcpStream::connect(free).is_err() {
        assert_eq!(server.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let session = Session::new(sandbox.clone());
    let story = Prompt::new("Write at length.").user("Tell a very long story about the sea.");
    let mut stopped = None;
    let cut = session
        .model
        .stream(&session.context, &story.reply_tokens(2000), |_| {
            stopped.get_or_insert_with(|| {
                let mut stop = sandbox.command("sh", sandbox.root());
                stop.args(["-c", &format!("kill {}", server.id())])
                    .status()
                    .unwrap();
                server.wait().unwrap()
            });
        });
    let cut = cut.unwrap();
    assert!(stopped.is_some() && cut.value.is_none(), "{cut:?}");
    session.assert_heard("broke off");
    assert_eq!(session.ask().value, None);
    session.assert_heard("start it with 'ollama serve'");
}
