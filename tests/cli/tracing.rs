//! Tracing, as a listener on this machine receives it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::run::Ran;
use crate::support::{Sandbox, ScriptedServer, TestRepo};
use crate::time_of_death::{CHECK, receipts, search, shop};

/// A stand-in for Sentry. Nothing is read or answered until a test asks.
struct Listener(TcpListener);

struct Post {
    head: String,
    body: String,
}

impl Listener {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn dsn(&self) -> String {
        format!("http://publickey@{}/42", self.0.local_addr().unwrap())
    }

    /// Every request that is made while `run` runs.
    fn during(&self, status: u16, run: impl FnOnce() -> Ran) -> (Ran, Vec<Post>) {
        self.0.set_nonblocking(true).unwrap();
        std::thread::scope(|scope| {
            let (running, watch) = mpsc::channel::<()>();
            let listening = scope.spawn(move || {
                let mut posts = Vec::new();
                loop {
                    let waited = watch.recv_timeout(std::time::Duration::from_millis(10));
                    posts.extend(std::iter::from_fn(|| self.answer(status)));
                    if waited == Err(mpsc::RecvTimeoutError::Disconnected) {
                        return posts;
                    }
                }
            });
            let ran = run();
            drop(running);
            (ran, listening.join().unwrap())
        })
    }

    fn answer(&self, status: u16) -> Option<Post> {
        let (mut stream, _) = self.0.accept().ok()?;
        stream.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&stream);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(reader.read_line(&mut head).unwrap(), 0);
        }
        let head = head.to_lowercase();
        let length = head
            .lines()
            .find_map(|l| l.strip_prefix("content-length: "));
        let mut body = String::new();
        let mut reader = reader.take(length.unwrap().parse().unwrap());
        reader.read_to_string(&mut body).unwrap();
        // On a busy machine the sender may have stopped waiting.
        write!(stream, "HTTP/1.1 {status} \r\ncontent-length: 0\r\n\r\n").ok();
        Some(Post { head, body })
    }
}

impl Post {
    /// The envelope's header, its one item's header, and the item.
    fn lines(&self) -> [Value; 3] {
        let lines = self.body.lines().map(|l| serde_json::from_str(l).unwrap());
        lines.collect::<Vec<_>>().try_into().unwrap()
    }

    fn transaction(&self) -> Value {
        let [_, item, transaction] = self.lines();
        assert_eq!(item["type"], "transaction");
        transaction
    }
}

fn spans<'a>(transaction: &'a Value, operation: &str) -> Vec<&'a Value> {
    let spans = transaction["spans"].as_array().unwrap().iter();
    spans.filter(|span| span["op"] == operation).collect()
}

fn seen_from(repo: &TestRepo, sandbox: Sandbox) -> TestRepo {
    TestRepo::at(&sandbox, repo.path.clone())
}

/// Every name and every string in a value, random ids and times aside.
fn words(value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => drop(found.insert(text.clone())),
        Value::Array(items) => items.iter().for_each(|item| words(item, found)),
        Value::Object(fields) => {
            for (name, field) in fields {
                found.insert(name.clone());
                let id = field.as_str().filter(|_| name.ends_with("_id"));
                let is_id = |id: &str| {
                    let digits = id.replace('-', "");
                    [16, 32].contains(&digits.len()) && u128::from_str_radix(&digits, 16).is_ok()
                };
                let is_time = field
                    .as_str()
                    .is_some_and(|t| t.parse::<jiff::Timestamp>().is_ok());
                if !id.is_some_and(is_id) && !is_time {
                    words(field, found);
                }
            }
        }
        _ => {}
    }
}

/// All that a trace of the first test may say. A new word must be added here to be sent.
const VOCABULARY: &str = "
    event_id type length transaction release timestamp start_timestamp tags contexts trace spans
    span_id trace_id parent_span_id op description status data ok investigation spans_left_out
    verdict confirmed check ends search confirm narrow outcome good bad clean remote timed_out
    exit_code autopsy compare collect ask verify exhibits attempts gen_ai.usage.input_tokens
    gen_ai.usage.output_tokens claims claims_contradicted quotes quotes_kept";

#[test]
fn an_investigation_is_one_transaction_of_timings_outcomes_and_counts_and_nothing_else() {
    let (repo, _) = shop();
    let model = ScriptedServer::saying(json!({
        "summary": "The total became 41 [H1].",
        "hypotheses": [{"claim": "It is rounded.", "evidence": "M1", "quote": "Round the total down"}],
        "next_checks": [],
    }));
    let sentry = Listener::new();
    let sandbox = model
        .as_ollama(&repo.sandbox)
        .with_var("SEANCE_SENTRY_DSN", sentry.dsn())
        .with_var("SENTRY_ENVIRONMENT", "the-users-own")
        .with_var("SENTRY_RELEASE", "the-users-own");
    let repo = seen_from(&repo, sandbox);
    let mut args = search(&["--json", "--model", "scripted"], CHECK);
    args.retain(|arg| *arg != "--no-narrow");
    let (ran, posts) = sentry.during(200, || repo.run(&args).exits(0));

    let [post] = &posts[..] else {
        panic!("{} requests", posts.len());
    };
    assert!(post.head.starts_with("post /api/42/envelope/ "));
    assert!(post.head.contains("sentry_key=publickey"));
    let (report, transaction) = (ran.json(), post.transaction());
    assert_eq!(transaction["tags"]["verdict"], "confirmed");
    let checks = spans(&transaction, "check");
    assert_eq!(checks.len(), receipts(&report).len());
    for (span, receipt) in checks.iter().zip(receipts(&report)) {
        assert_eq!(span["description"], receipt["phase"]);
        assert_eq!(span["data"]["outcome"], receipt["outcome"]);
        assert_eq!(span["data"]["exit_code"], receipt["exit_code"]);
        let start = span["start_timestamp"].as_f64().unwrap();
        let end: jiff::Timestamp = span["timestamp"].as_str().unwrap().parse().unwrap();
        let end = end.as_duration().as_secs_f64();
        assert_eq!(
            ((end - start) * 1000.0).round(),
            receipt["duration_ms"].as_f64().unwrap()
        );
    }
    let steps = spans(&transaction, "autopsy");
    let names: Vec<_> = steps.iter().map(|step| &step["description"]).collect();
    assert_eq!(names, ["compare", "collect", "ask", "verify"]);
    let reply = &report["autopsy"]["replies"][0];
    assert!(reply["prompt_tokens"].is_u64());
    assert_eq!(
        steps[2]["data"]["gen_ai.usage.input_tokens"],
        reply["prompt_tokens"]
    );
    assert_eq!(
        steps[2]["data"]["gen_ai.usage.output_tokens"],
        reply["reply_tokens"]
    );
    assert_eq!(steps[3]["data"]["quotes_kept"], 1);

    let mut sent = BTreeSet::new();
    post.lines().iter().for_each(|line| words(line, &mut sent));
    let own = [
        "git time-of-death",
        concat!("git-seance@", env!("CARGO_PKG_VERSION")),
    ];
    for word in VOCABULARY.split_whitespace().chain(own) {
        sent.remove(word);
    }
    assert_eq!(sent, BTreeSet::new());
}

#[test]
fn the_dsn_of_the_users_own_application_is_never_used() {
    let (repo, _) = shop();
    let sentry = Listener::new();
    let repo = seen_from(&repo, repo.sandbox.with_var("SENTRY_DSN", sentry.dsn()));
    let (_, posts) = sentry.during(200, || repo.run(&search(&[], CHECK)).exits(0));
    assert_eq!(posts.len(), 0);
}

#[test]
fn a_resumed_search_sends_only_its_new_checks_under_the_same_trace_id() {
    let (repo, _) = shop();
    let sentry = Listener::new();
    repo.git(&["config", "seance.sentryDsn", &sentry.dsn()]);
    let (ran, posts) = sentry.during(200, || {
        repo.run(&search(&["--max-checks", "3"], CHECK)).exits(1);
        repo.run(&["time-of-death", "resume"]).exits(0);
        repo.run(&["time-of-death", "show", "--json"])
    });
    let sent: Vec<Value> = posts.iter().map(Post::transaction).collect();
    let counts: Vec<usize> = sent.iter().map(|t| spans(t, "check").len()).collect();
    assert_eq!(counts, [3, receipts(&ran.json()).len() - 3]);
    let id = |index: usize| {
        sent[index]["contexts"]["trace"]["trace_id"]
            .as_str()
            .unwrap()
    };
    assert_eq!(id(0), id(1));
}

#[test]
fn an_endpoint_that_is_silent_absent_refusing_or_misspelt_costs_only_a_warning() {
    let (repo, culprit) = shop();
    let run = |dsn: &str, warning| {
        let repo = seen_from(&repo, repo.sandbox.with_var("SEANCE_SENTRY_DSN", dsn));
        let ran = repo.run(&search(&[], CHECK)).exits(0);
        assert!(!ran.stderr.contains("publickey"), "{}", ran.stderr);
        ran.prints(&culprit[..7]).complains(warning)
    };
    // It never answers, so a run that waited for it would never end.
    let sentry = Listener::new();
    run(&sentry.dsn(), "the trace was not delivered");
    run(
        "http://publickey@127.0.0.1:0/42",
        "the trace was not delivered",
    );
    run("publickey", "SEANCE_SENTRY_DSN is ignored");
    let sentry = Listener::new();
    sentry.during(429, || run(&sentry.dsn(), "the trace was not delivered"));
}
