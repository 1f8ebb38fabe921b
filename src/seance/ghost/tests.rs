use std::fs;

use serde_json::json;

use super::*;
use crate::model::{self, Model, ModelChoice, Speaker, estimate_tokens};
use crate::seance::report::Cause;
use crate::seance::{Neighbours, record, search};
use crate::testing::{Sandbox, Script, ScriptedServer, TestRepo, snapshot};
use crate::verify::citations::{Checked, Piece, Standing};

const SECRET: &str = "ghp_Zq8LmN3vB7xK2wR9tY4uP6sD1fG5hJ0aC8eW";

/// Far enough on that the files written just now are long cold.
fn later() -> Sandbox {
    Sandbox::new().with_var("SEANCE_NOW", "2099-01-01T00:00:00Z")
}

fn courier(sandbox: &Sandbox) -> TestRepo {
    let repo = sandbox.repo("graves/courier");
    let readme = "# Courier\n\n[![CI](https://example.invalid/b.svg)](https://example.invalid)\n\n\
        Courier delivers [webhooks](https://example.invalid) to slow servers.\n\n## Usage\n\n```\npython send.py\n```\n\n- [ ] signed payloads\n";
    repo.on("2021-03-01T10:00:00Z")
        .write("README.md", readme)
        .commit("Sketch the courier");
    let code = format!(
        "TOKEN = \"{SECRET}\"\n\n# Retry with a doubling pause, since the\n# receiver sheds load.\ndef retry_send(hook):\n    pass  # TODO: add jitter\n"
    );
    repo.on("2021-03-09T10:00:00Z")
        .write("send.py", code)
        .commit("Retry failed deliveries\n\nThe receiver drops 3 calls in ten.");
    repo.on("2021-04-02T10:00:00Z")
        .write("queue.py", "결제 = []  # 결제 대기열을 보관한다\n")
        .commit("wip");
    repo.write("queue.py", "experiment = True\n")
        .git(&["stash", "push", "-m", "try a flag"]);
    repo.write("sign.py", "def sign_payload(body):\n");
    repo
}

struct Seance {
    context: Context,
    ghost: Ghost,
    model: Option<Model>,
    conversation: Conversation,
}

impl Seance {
    fn of(repo: &TestRepo) -> Self {
        let (context, opened) = (repo.context(), repo.open());
        let record = record(&context, &opened, Neighbours::None).unwrap();
        let choice = if context.env.var("SEANCE_MODEL").is_some() {
            ModelChoice::Auto
        } else {
            ModelChoice::None
        };
        Self {
            ghost: Ghost::summon(opened, record).unwrap(),
            model: model::choose(&context, &choice).unwrap(),
            conversation: Conversation::default(),
            context,
        }
    }

    fn ask(&mut self, question: &str) -> Answer {
        self.ghost
            .ask(
                &self.context,
                self.model.as_ref(),
                &mut self.conversation,
                question,
                &mut |_| {},
            )
            .unwrap()
    }

    fn autopsy(&self) -> Autopsy {
        self.ghost
            .autopsy(&self.context, self.model.as_ref())
            .unwrap()
    }
}

fn verdicts(pieces: &[Piece]) -> Vec<Standing> {
    let checked = Checked {
        pieces: pieces.to_vec(),
        ..Checked::default()
    };
    checked
        .citations()
        .map(|citation| citation.verdict)
        .collect()
}

#[test]
fn with_no_model_every_sentence_of_an_answer_is_soundly_cited() {
    let sandbox = later();
    let mut seance = Seance::of(&courier(&sandbox));
    for (question, expected) in [
        ("where was I?", "`def sign_payload(body):`"),
        ("what exists only on this disk?", "no remote"),
        ("why did you die?", "“abandoned mid-thought”"),
        (
            "what were you meant to be?",
            "“Courier delivers webhooks to slow servers.”",
        ),
        ("who wrote you?", "with 3 commits"),
        ("when were you born?", "2021-03-01"),
        ("what is in the stash?", "try a flag"),
        ("any unmerged branches?", "no unmerged branches"),
        ("what is left to do?", "“add jitter”"),
        ("how do I run you?", "`python send.py`"),
        ("what language are you written in?", "Python"),
        ("how many commits do you have?", "3 commits"),
        (
            "how did the retry logic work?",
            "“Retry with a doubling pause, since the receiver sheds load.”",
        ),
        (
            "why did we retry deliveries?",
            "“The receiver drops 3 calls in ten.”",
        ),
        ("결제 대기열은 어떻게 동작했어?", "결제 대기열을 보관한다"),
        ("what happened in April 2021?", "committed “wip”"),
        ("what did I do on 2021-03-09?", "“Retry failed deliveries”"),
        ("tell me about C3", "“Sketch the courier”"),
    ] {
        let answer = seance.ask(question);
        assert!(
            answer.text.contains(expected),
            "{question}\n{}",
            answer.text
        );
        assert_eq!(
            answer.testimony.sound_sentences, answer.testimony.sentences,
            "{:#?}",
            answer.pieces
        );
    }
}

#[test]
fn what_is_not_in_the_record_is_not_remembered() {
    let sandbox = later();
    let mut seance = Seance::of(&courier(&sandbox));
    for question in [
        "???",
        "purple monkey dishwasher",
        "how did the kubernetes retry operator work?",
        &SECRET[4..],
    ] {
        let answer = seance.ask(question);
        assert!(
            answer.text.starts_with("I do not remember"),
            "{}",
            answer.text
        );
        assert_eq!(
            (answer.outcome, answer.testimony.evidence.len()),
            (Outcome::Silent, 0)
        );
    }
}

#[test]
fn silence_in_a_shallow_clone_is_incomplete() {
    let sandbox = later();
    let answer = Seance::of(&courier(&sandbox).clone_as("thin", &["--depth=1"]))
        .ask("what about the sketch?");
    assert_eq!(answer.outcome, Outcome::Incomplete);
    assert!(answer.unread[0].contains("--unshallow"));
}

#[test]
fn a_repository_with_no_commit_answers_and_has_its_rites() {
    let sandbox = later();
    let mut seance = Seance::of(&sandbox.repo("empty"));
    for question in SUGGESTIONS {
        let answer = seance.ask(question);
        assert_eq!(
            answer.testimony.sound_sentences, answer.testimony.sentences,
            "{:#?}",
            answer.pieces
        );
    }
    let rite = seance.ghost.resurrect(&seance.context, None).unwrap();
    assert_eq!(
        (rite.steps.len(), rite.testimony.sound_sentences),
        (3, 4),
        "{rite:#?}"
    );
    assert_eq!(seance.autopsy().cause, Some(Cause::Stillborn));
}

#[test]
fn asking_for_more_goes_on_without_repeating() {
    let sandbox = later();
    let repo = courier(&sandbox);
    for kind in ["timeouts", "refusals", "resets"] {
        repo.write(kind, "x").commit(&format!("Retry {kind}"));
    }
    let mut seance = Seance::of(&repo);
    let (first, second) = (
        seance.ask("retry").testimony.evidence,
        seance.ask("tell me more").testimony.evidence,
    );
    assert!(
        !second.is_empty()
            && second
                .iter()
                .all(|new| first.iter().all(|old| old.id != new.id))
    );
    assert!(!seance.ask("last words?").text.contains("Sketch"));
    assert!(seance.ask("go on").text.contains("Sketch the courier"));
}

#[test]
fn an_author_is_known_by_name_and_it_means_the_last_topic() {
    let sandbox = later();
    let repo = courier(&sandbox);
    repo.git(&[
        "commit",
        "--allow-empty",
        "--author=Zed (synthetic) <zed@example.invalid>",
        "-m",
        "Tune the backlog",
    ]);
    let mut seance = Seance::of(&repo);
    assert!(
        seance
            .ask("what did Zed do?")
            .text
            .ends_with("committed “Tune the backlog” [C1].")
    );
    seance.ask("how did retries work?");
    assert!(
        seance
            .ask("who wrote it?")
            .text
            .starts_with("I remember “Retry failed deliveries”")
    );
}

#[test]
fn a_huge_message_is_cut_and_says_so() {
    let sandbox = later();
    let repo = sandbox.repo("wordy");
    let message = sandbox.write(
        "message",
        format!("Import\n\n{}", "So many words. ".repeat(20_000)),
    );
    repo.git(&["commit", "--allow-empty", "-F", message.to_str().unwrap()]);
    let seance = Seance::of(&repo);
    assert!(
        seance
            .ghost
            .evidence(&seance.context, "C1")
            .unwrap()
            .text
            .ends_with("[cut here, at 64 KB]")
    );
}

#[test]
fn a_receipt_opens_by_its_id_with_secrets_hidden() {
    let sandbox = later();
    let mut seance = Seance::of(&courier(&sandbox));
    let answer = seance.ask("retry_send");
    assert_eq!(answer.testimony.secrets_hidden, 1);
    let receipt = seance
        .ghost
        .evidence(
            &seance.context,
            &format!("[{}]", answer.testimony.evidence[0].id.to_lowercase()),
        )
        .unwrap();
    assert!(receipt.text.contains("[REDACTED]") && receipt.text.contains("def retry_send"));
    for id in ["C4", "C0", "F99", "", "é1"] {
        assert_eq!(
            seance.ghost.evidence(&seance.context, id).unwrap_err().kind,
            ErrorKind::NotFound
        );
    }
}

#[test]
fn a_model_may_cite_only_what_it_was_shown() {
    let server = ScriptedServer::saying(
        "I said \"wip\" [C1]. I had 40 users [C2]. I flew [C77]. I retry as the receiver sheds load [F2].",
    );
    let sandbox = server.as_ollama(&later());
    let mut seance = Seance::of(&courier(&sandbox));
    let first = seance.ask("who are you?");
    assert_eq!(
        verdicts(&first.pieces),
        [
            Standing::Real,
            Standing::Loose,
            Standing::Phantom,
            Standing::Phantom
        ]
    );
    assert_eq!(
        (first.testimony.sound_sentences, first.testimony.sentences),
        (1, 4)
    );
    assert_eq!(
        verdicts(&seance.ask("how did retries work?").pieces)[3],
        Standing::Real
    );
    assert!(
        server
            .chats()
            .iter()
            .all(|chat| !chat.prompt().contains(SECRET))
    );
}

#[test]
fn a_long_conversation_keeps_its_dossier_and_never_overflows() {
    let server = ScriptedServer::saying(
        "I retried failed deliveries, and I thought about it at length [C2]. ".repeat(4),
    );
    let sandbox = server.as_ollama(&later()).with_var("SEANCE_CTX", "2048");
    let mut seance = Seance::of(&courier(&sandbox));
    for question in ["retry?", "where was I?", &"웹훅 ".repeat(600)]
        .iter()
        .cycle()
        .take(15)
    {
        seance.ask(question);
    }
    let chats = server.chats();
    assert_eq!(chats[1].messages()[..2], chats[0].messages()[..]);
    for chat in &chats {
        assert_eq!(chat.messages()[0], chats[0].messages()[0]);
        let reply = chat.body["options"]["num_predict"].as_u64().unwrap() as usize;
        assert!(estimate_tokens(&chat.prompt()) + reply <= 2048);
    }
}

#[test]
fn when_the_model_breaks_off_the_built_in_answer_follows() {
    let server = ScriptedServer::start(|_| Script::Crash("I was once".into()));
    let sandbox = server.as_ollama(&later());
    let mut seance = Seance::of(&courier(&sandbox));
    let mut events = Vec::new();
    let answer = seance
        .ghost
        .ask(
            &seance.context,
            seance.model.as_ref(),
            &mut seance.conversation,
            "last words?",
            &mut |event| events.push(event),
        )
        .unwrap();
    let after = events
        .rsplit(|event| *event == Event::Restart)
        .next()
        .unwrap();
    assert!(after.len() < events.len() && after.len() == answer.pieces.len());
    assert_eq!(answer.testimony.speaker, Speaker::BuiltIn);
    assert_eq!(json!([Event::Restart, after[0]])[1]["kind"], "text");
}

#[test]
fn a_models_autopsy_may_overrule_and_is_cached_until_anything_changes() {
    let findings = json!({"cause": "slow fade", "wanted_to_be": "I delivered webhooks [R1].", "last_moment": "I sank [C9].", "epitaph": "Return to sender."});
    let server = ScriptedServer::saying(findings);
    let sandbox = server.as_ollama(&later());
    let repo = courier(&sandbox);
    let first = Seance::of(&repo).autopsy();
    assert_eq!(
        (first.cause, first.coroner_cause, first.overruled),
        (
            Some(Cause::SlowFade),
            Some(Cause::AbandonedMidThought),
            true
        )
    );
    assert_eq!(
        (first.testimony.sound_sentences, first.testimony.sentences),
        (1, 2)
    );
    assert!(!first.cached && Seance::of(&repo).autopsy().cached);
    let changes: [&dyn Fn() -> String; 3] = [
        &|| {
            repo.write("sign.py", "def sign_payload(text):\n")
                .git(&["status"])
        },
        &|| repo.git(&["branch", "other"]),
        &|| repo.git(&["stash", "drop"]),
    ];
    for change in changes {
        change();
        assert!(!Seance::of(&repo).autopsy().cached);
    }
    let mut uncached = Seance::of(&repo);
    uncached.context.use_cache = false;
    assert!(!uncached.autopsy().cached);
    assert_eq!(server.chats().len(), 5);
}

#[test]
fn a_resurrection_has_three_steps_even_if_the_model_gives_one() {
    let offer = json!({"wants_to_rise": true, "reason": "Why not.", "steps": [{"id": "C2", "step": "Test the retry of deliveries."}], "commit_message": "Rise\n\nagain"});
    let server = ScriptedServer::saying(offer);
    let sandbox = server.as_ollama(&later());
    let seance = Seance::of(&courier(&sandbox));
    let rite = seance
        .ghost
        .resurrect(&seance.context, seance.model.as_ref())
        .unwrap();
    assert_eq!(rite.steps[0].text, "Test the retry of deliveries [C2].");
    assert!(rite.steps[1].text.contains("sign.py") && rite.steps[2].text.contains("stash@{0}"));
    assert_eq!(
        (rite.testimony.sound_sentences, rite.commit_message.as_str()),
        (3, "Rise")
    );
}

#[test]
fn an_obituary_has_footnotes_holds_no_markup_and_changes_nothing_until_saved() {
    let sandbox = later();
    let repo = courier(&sandbox);
    repo.commit("Add <script>alert(1)</script> [x](https://example.invalid)");
    let before = snapshot(&repo.path);
    let seance = Seance::of(&repo);
    let mut obituary = seance.ghost.rest(&seance.context, None).unwrap();
    let markdown = obituary.markdown.clone();
    assert!(
        markdown.contains("[^R1]") && markdown.contains("\n[^R1]: README.md:"),
        "{markdown}"
    );
    assert!(
        markdown.contains("alert") && !markdown.contains("<script") && !markdown.contains("[x](")
    );
    assert_eq!(snapshot(&repo.path), before);

    repo.write(OBITUARY, "mine");
    assert!(seance.ghost.save_obituary(&mut obituary, false).is_err());
    assert_eq!(
        fs::read_to_string(repo.path.join(OBITUARY)).unwrap(),
        "mine"
    );
    seance.ghost.save_obituary(&mut obituary, true).unwrap();
    assert_eq!(
        fs::read_to_string(repo.path.join(OBITUARY)).unwrap(),
        markdown
    );
}

#[test]
fn a_search_finds_the_grave_and_the_line_but_no_secret() {
    let sandbox = later();
    let repo = courier(&sandbox);
    sandbox
        .repo("graves/login")
        .write(
            "src/auth.js",
            "// routes\nfunction handleOAuthCallback() {}\n",
        )
        .commit("Start");
    let find = |words| search(&repo.context(), words, &[sandbox.path("graves")]).unwrap();
    let found = find("where did I write that OAuth callback?");
    assert_eq!((found.total, found.repos_searched), (1, 2));
    assert_eq!(
        (
            found.hits[0].name.as_str(),
            found.hits[0].path.as_deref(),
            found.hits[0].line
        ),
        ("login", Some("src/auth.js"), Some(2))
    );
    assert_eq!(find("token").hits[0].text, "TOKEN = \"[REDACTED]\"");
    assert_eq!(find(&SECRET[4..]).outcome, Outcome::Silent);
    assert!(
        find("deliveries")
            .hits
            .iter()
            .any(|hit| hit.commit.is_some())
    );
}
