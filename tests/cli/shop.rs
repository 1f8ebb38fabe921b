//! Eighteen questions about the demo's shop, in English and Korean.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Request, Sandbox, Script, ScriptedServer};

struct Question {
    path: &'static str,
    /// Part of the line that is asked about.
    code: &'static str,
    asked: &'static str,
    /// Part of the right quote, or `None` where nobody wrote down why.
    reason: Option<&'static str>,
}

const fn question(
    path: &'static str,
    code: &'static str,
    asked: &'static str,
    reason: Option<&'static str>,
) -> Question {
    Question {
        path,
        code,
        asked,
        reason,
    }
}

#[rustfmt::skip]
const QUESTIONS: [Question; 18] = [
    // Moved, and then reformatted.
    question("orders/payment.py", "MAX_RETRIES = 7", "Why seven?", Some("drops up to six calls")),
    question("orders/payment.py", "Idempotency-Key", "Why this header?", Some("charged two customers twice")),
    question("orders/payment.py", "int(order.total)", "왜 정수로 바꾸나요?", Some("원화에는 소수점이 없어서")),
    // Buried under renames and reformats.
    question("orders/shipping.py", "SAME_DAY_CUTOFF = 14", "왜 14시인가요?", Some("수거가 오후 3시")),
    question("orders/stock.py", "sorted(items", "Why sort them?", Some("deadlocked the database")),
    question("reports.py", "utf-8-sig", "Why this encoding?", Some("Excel reads the file as Latin-1")),
    question("catalog.py", "normalize(", "Why normalise?", Some("자모가 분리되어")),
    // In a plain message, a revert, a merge and two comments.
    question("orders/cart.py", "MAX_QUANTITY = 20", "왜 20개까지인가요?", Some("more than 20 of anything")),
    question("orders/stock.py", "CACHE_STOCK", "Why is this off?", Some("forty kettles")),
    question("reservations.py", "HOLD_MINUTES = 15", "Why?", Some("bank transfer")),
    question("orders/shipping.py", "startswith(", "왜?", Some("제주는 배편으로")),
    question("mailer.py", "time.sleep", "Why wait?", Some("one message a second")),
    // Silent: the first commit, "wip", "ㅇㅇ" and "fix".
    question("orders/payment.py", "TIMEOUT_SECONDS = 30", "Why 30?", None),
    question("catalog.py", "PAGE_SIZE = 24", "Why 24 to a page?", None),
    question("orders/shipping.py", "FREE_FROM = 50000", "왜 5만 원인가요?", None),
    question("billing.py", "SX-", "Why this prefix?", None),
    // Traps: a reason for the neighbour, and one for the mechanism but not the number.
    question("coupons.py", "CODE_LENGTH = 9", "Why nine?", None),
    question("orders/stock.py", "LOW_STOCK = 5", "왜 5개인가요?", None),
];

struct Shop {
    sandbox: Sandbox,
    path: PathBuf,
}

impl Shop {
    fn open(sandbox: Sandbox) -> Self {
        sandbox
            .run(sandbox.root(), &["seance", "demo", "demo"])
            .exits(0);
        let path = sandbox.path("demo/shop");
        Self { sandbox, path }
    }

    fn ask(&self, question: &Question) -> Value {
        let source = std::fs::read_to_string(self.path.join(question.path)).unwrap();
        let line = source
            .lines()
            .position(|line| line.contains(question.code))
            .unwrap();
        let place = format!("{}:{}", question.path, line + 1);
        self.sandbox
            .run(&self.path, &["pamyo", &place, question.asked, "--json"])
            .json()
    }

    fn wrong_answers(&self) -> Vec<String> {
        let wrong = QUESTIONS.iter().filter_map(|question| {
            let answer = self.ask(question);
            let kept = quotes(&answer, "kept");
            let is_right = match question.reason {
                Some(reason) => kept.iter().take(2).any(|quote| quote.contains(reason)),
                None => kept.is_empty() && answer["outcome"] == "silent",
            };
            (!is_right).then(|| format!("{}: {kept:?}", question.code))
        });
        wrong.collect()
    }
}

fn quotes<'a>(answer: &'a Value, verdict: &str) -> Vec<&'a str> {
    let quotes = answer["quotes"].as_array().unwrap().iter();
    let chosen = quotes.filter(|quote| quote["verdict"] == verdict);
    chosen
        .map(|quote| quote["text"].as_str().unwrap())
        .collect()
}

#[test]
fn the_built_in_engine_shows_every_reason_ticks_most_and_nothing_else() {
    let shop = Shop::open(Sandbox::new());
    let mut ticked = 0;
    for question in &QUESTIONS {
        let answer = shop.ask(question);
        let is_reason = |text: &str| question.reason.is_some_and(|reason| text.contains(reason));
        let kept = quotes(&answer, "kept");
        if kept.is_empty() {
            let mut leads = answer["leads"].as_array().unwrap().iter();
            let is_shown = leads.any(|lead| is_reason(lead["text"].as_str().unwrap()));
            assert_eq!(is_shown, question.reason.is_some(), "{answer}");
        } else {
            assert!(kept.into_iter().any(is_reason), "{answer}");
            ticked += 1;
        }
    }
    assert!(ticked >= 10, "{ticked} of 12");
}

/// The sentences that a model was shown, each with its source's id.
fn shown(request: &Request) -> Vec<(String, String)> {
    let heading = regex::Regex::new(r"^(S\d+) \(.*\):$").unwrap();
    let (prompt, mut sentences) = (request.prompt(), Vec::new());
    for paragraph in prompt.split("\n\n") {
        let mut lines = paragraph.lines();
        if let Some(source) = lines.next().and_then(|line| heading.captures(line)) {
            sentences.extend(lines.map(|line| (source[1].to_owned(), line.to_owned())));
        }
    }
    sentences
}

fn offering(quotes: impl Iterator<Item = (String, String)>) -> Script {
    let quotes: Vec<Value> = quotes
        .map(|(source, text)| json!({ "source": source, "text": text }))
        .collect();
    Script::say(json!({ "silent": quotes.is_empty(), "quotes": quotes }))
}

#[test]
fn a_perfect_model_scores_eighteen() {
    let server = ScriptedServer::start(|request| {
        let prompt = request.prompt();
        let line = prompt
            .lines()
            .find(|line| line.starts_with("Line ("))
            .unwrap();
        let question = QUESTIONS
            .iter()
            .find(|question| line.contains(question.code))
            .unwrap();
        let is_reason = |text: &str| question.reason.is_some_and(|reason| text.contains(reason));
        offering(
            shown(request)
                .into_iter()
                .filter(|(_, text)| is_reason(text)),
        )
    });
    let shop = Shop::open(server.as_ollama(&Sandbox::new()));
    assert_eq!(shop.wrong_answers(), [] as [String; 0]);
    assert!(server.chats().len() >= 12, "the model was not asked");
}

#[test]
fn a_lying_model_has_every_quote_struck() {
    let server = ScriptedServer::start(|request| {
        let (source, real) = shown(request).remove(0);
        let lies = [
            "Legal asked for this in writing.".to_owned(),
            format!("The vendor denies that {real}"),
        ];
        offering(lies.into_iter().map(|lie| (source.clone(), lie)))
    });
    let shop = Shop::open(server.as_ollama(&Sandbox::new()));
    for question in &QUESTIONS {
        let asked_before = server.chats().len();
        let answer = shop.ask(question);
        let lies = 2 * (server.chats().len() - asked_before);
        assert!(lies > 0 || question.reason.is_none(), "{}", question.code);
        assert_eq!(quotes(&answer, "struck").len(), lies, "{answer}");
        assert_eq!(quotes(&answer, "kept"), [] as [&str; 0], "{answer}");
    }
}
