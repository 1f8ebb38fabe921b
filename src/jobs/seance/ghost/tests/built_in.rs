use std::fs;

use super::*;
use crate::base::outcome::AnswerOutcome;
use crate::jobs::seance::GraveyardSearchRequest;
use crate::jobs::seance::report::WhyAbandoned;
use crate::jobs::seance::search;
use crate::testing::snapshot;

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
        ("when was the jitter added?", "add jitter"),
        ("tell me about C3", "“Sketch the courier”"),
    ] {
        let answer = seance.ask(question);
        assert!(
            answer.text.contains(expected),
            "{question}\n{}",
            answer.text
        );
        assert_eq!(
            answer.attribution.sound_sentences, answer.attribution.sentences,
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
        assert_eq!(answer.outcome, AnswerOutcome::Silent);
        assert!(!answer.text.contains("TOKEN") && !answer.text.contains(" came "));
    }
}

#[test]
fn silence_in_a_shallow_clone_is_incomplete() {
    let sandbox = later();
    let answer = Seance::of(&courier(&sandbox).clone_as("thin", &["--depth=1"]))
        .ask("what about the sketch?");
    assert_eq!(answer.outcome, AnswerOutcome::Incomplete);
    assert!(answer.unread[0].contains("--unshallow"));
}

#[test]
fn a_repository_with_no_commit_answers_and_can_be_resurrected() {
    let sandbox = later();
    let mut seance = Seance::of(&sandbox.repo("empty"));
    for question in SUGGESTIONS {
        let answer = seance.ask(question);
        assert_eq!(
            answer.attribution.sound_sentences, answer.attribution.sentences,
            "{:#?}",
            answer.pieces
        );
    }
    let plan = seance
        .ghost
        .resurrect_through(&seance.context, None)
        .unwrap();
    assert_eq!(
        (plan.steps.len(), plan.attribution.sound_sentences),
        (3, 4),
        "{plan:#?}"
    );
    assert_eq!(seance.autopsy().cause, Some(WhyAbandoned::Stillborn));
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
        seance.ask("retry").attribution.evidence,
        seance.ask("tell me more").attribution.evidence,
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
            .contains("“Retry failed deliveries”, by Test Author")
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
    assert_eq!(answer.attribution.secrets_hidden, 1);
    let receipt = seance
        .ghost
        .evidence(
            &seance.context,
            &format!("[{}]", answer.attribution.evidence[0].id.to_lowercase()),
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
fn an_obituary_has_footnotes_holds_no_markup_and_changes_nothing_until_saved() {
    let sandbox = later();
    let repo = courier(&sandbox);
    repo.commit("Add <script>alert(1)</script> [x](https://example.invalid)");
    let before = snapshot(&repo.path);
    let seance = Seance::of(&repo);
    let mut obituary = seance
        .ghost
        .obituary_through(&seance.context, None)
        .unwrap();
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
    let refusal = seance.ghost.save_obituary(&mut obituary, false);
    assert_eq!(refusal.unwrap_err().kind, ErrorKind::AlreadyExists);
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
    let find = |words| {
        search(
            &repo.context(),
            &GraveyardSearchRequest::new(words, [sandbox.path("graves")]),
        )
        .unwrap()
    };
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
    assert_eq!(find(&SECRET[4..]).outcome, AnswerOutcome::Silent);
    assert!(
        find("deliveries")
            .hits
            .iter()
            .any(|hit| hit.commit.is_some())
    );
}

#[test]
fn saving_the_obituary_changes_neither_the_death_nor_the_next_obituary() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("old");
    repo.on("2021-03-01T10:00:00Z")
        .write("a.py", "# TODO: add jitter\n")
        .commit("Start");
    let rest = || {
        let seance = Seance::of(&repo);
        let mut obituary = seance
            .ghost
            .obituary_through(&seance.context, None)
            .unwrap();
        seance.ghost.save_obituary(&mut obituary, true).unwrap();
        let (grave, todos) = (&seance.ghost.record.grave, seance.ghost.record.counts.todos);
        assert!(grave.died.is_some());
        (
            grave.status,
            grave.died,
            grave.cause,
            todos,
            obituary.paragraphs,
        )
    };
    assert_eq!(rest(), rest());
}

#[test]
fn the_notes_of_vendored_code_are_not_ours() {
    let sandbox = later();
    let repo = sandbox.repo("server");
    let ours = ["external/ours.c", "src/a.c", "src/deps/b.c"];
    let theirs = ["deps/lua/c.c", "lib/3rdparty/d.c", "lib/zlib/e.c"];
    for path in ours.iter().chain(&theirs) {
        repo.write(path, "// TODO: finish\n");
    }
    let declared = "lib/zlib/** linguist-vendored\r\nexternal/** -linguist-vendored\r\n";
    repo.write(".gitattributes", declared).commit("Start");
    let record = Seance::of(&repo).ghost.record;
    let paths = Vec::from_iter(record.todos.iter().map(|todo| todo.path.as_str()));
    assert_eq!((paths, record.counts.todos), (ours.to_vec(), 3));
}
