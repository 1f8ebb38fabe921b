//! The accuracy guard: a synthetic history for each way in which a real reason is missed, or a
//! wrong one ticked.

use super::*;
use crate::evidence::record::Source;
use crate::testing::Sandbox;

const IDLE: &str =
    "The relay drops idle sockets after fifty seconds, so a longer wait lost messages.";

fn filler(lines: usize) -> String {
    (0..lines)
        .map(|at| format!("step_{at} = run({at})\n"))
        .collect()
}

/// A repository whose one large commit wrote these files, and said nothing.
fn imported(files: &[(&str, &str)]) -> TestRepo {
    let repo = Sandbox::new().repo("r");
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.write("steps.py", filler(200)).commit("Import");
    repo
}

#[test]
fn a_subject_that_names_the_fault_is_ticked() {
    let repo = imported(&[("net.py", "def close(sock):\n    sock.close()\n")]);
    let subject = "Fix a hang on shutdown when the peer never answers";
    repo.write(
        "net.py",
        "def close(sock):\n    sock.shutdown(SHUT_RDWR)\n    sock.close()\n",
    )
    .commit(subject);
    assert_eq!(kept(&ask(&repo, "net.py:2", "")), [subject]);
}

#[test]
fn a_subject_that_only_has_a_ticket_is_a_lead_and_the_ticket_a_link() {
    let repo = Sandbox::new().repo("r");
    raise(&repo, "Fix #1965");
    repo.git(&["remote", "add", "origin", "git@example.org:shop/pay.git"]);
    let answer = ask(&repo, "pay.py:1", "");
    assert!(kept(&answer).is_empty() && lead(&answer, "Fix #1965").label.starts_with("Changed in"));
    assert_eq!(
        answer.tickets[0].url.as_deref(),
        Some("https://example.org/shop/pay/issues/1965")
    );
}

#[test]
fn a_ticket_is_linked_beside_a_tick_too() {
    let repo = Sandbox::new().repo("r");
    raise(&repo, &format!("Raise the retry count (#41)\n\n{REASON}"));
    let answer = ask(&repo, "pay.py:1", "");
    assert_eq!(
        (kept(&answer), answer.tickets[0].id.as_str()),
        (vec![REASON], "#41")
    );
}

#[test]
fn the_comment_right_above_is_ticked_however_it_is_asked() {
    let repo = imported(&[("net.py", &format!("import os\n\n# {IDLE}\nPING = 45\n"))]);
    for question in ["", "why 45?", "what is this ping for?"] {
        assert_eq!(
            kept(&ask(&repo, "net.py:4", question)),
            [IDLE],
            "{question}"
        );
    }
}

#[test]
fn the_comment_on_the_enclosing_block_is_shown() {
    let code = "def parse(word):\n    # Stricter than the standard, but every registered method fits.\n    if strict:\n        check(word)\n        if not 3 <= len(word) <= 20:\n            fail()\n";
    let answer = ask(&imported(&[("http.py", code)]), "http.py:5", "why 3 to 20?");
    assert_eq!(
        shown(&answer, "every registered method").source,
        Source::Comment
    );
}

#[test]
fn the_neighbours_comment_is_not_ticked() {
    let code = format!("def start():\n    # {IDLE}\n    ping()\n\n    pool.resize(4)\n");
    assert!(kept(&ask(&imported(&[("net.py", &code)]), "net.py:5", "")).is_empty());
}

#[test]
fn a_long_message_of_a_large_commit_is_shown_for_the_function_that_it_added() {
    let repo = imported(&[("main.py", "import os\n")]);
    let why =
        "A new leader is promoted once the old one has gone, which lets a release be rolled back.";
    repo.write(
        "main.py",
        format!(
            "import os\n\ndef promote_leader():\n    pass\n{}",
            filler(150)
        ),
    )
    .commit(&format!(
        "Rework upgrades\n\nSockets are now shared.\n\n{why}"
    ));
    assert_eq!(
        shown(
            &ask(&repo, "main.py:3", "why does this function exist?"),
            why
        )
        .source,
        Source::Message
    );
}

#[test]
fn the_comment_where_a_name_is_defined_is_shown_from_far_off_and_from_another_file() {
    let definition = format!("# {IDLE}\ndef keep_warm(sock):\n    pass\n");
    let near = format!("{definition}{}keep_warm(relay)\n", filler(300));
    let answer = ask(&imported(&[("a.py", &near)]), "a.py:304", "");
    assert_eq!(shown(&answer, IDLE).path.as_deref(), Some("a.py"));
    let answer = ask(
        &imported(&[("a.py", "keep_warm(relay)\n"), ("b.py", &definition)]),
        "a.py:1",
        "",
    );
    assert_eq!(shown(&answer, IDLE).path.as_deref(), Some("b.py"));
}

#[test]
fn a_namesake_in_another_file_is_not_read() {
    let theirs = format!("# {IDLE}\nMAX_WAIT = 7\n");
    let repo = imported(&[
        ("mail/own.py", "MAX_WAIT = 7\nsleep(MAX_WAIT)\n"),
        (
            "mail/user.py",
            "from mail.own import MAX_WAIT\nsleep(MAX_WAIT)\n",
        ),
        ("relay/net.py", &theirs),
    ]);
    for place in ["mail/own.py:1", "mail/own.py:2", "mail/user.py:2"] {
        let answer = ask(&repo, place, "why 7?");
        assert!(
            !serde_json::to_string(&answer)
                .unwrap()
                .contains("idle sockets"),
            "{place}: {answer:#?}"
        );
    }
}

#[test]
fn the_history_of_a_twin_is_shown() {
    let send = |name: &str, guard: &str| {
        format!("def {name}(sock):\n    start(sock)\n{guard}    finish(sock)\n\n")
    };
    let guard = "    sock.set_keepalive_interval(45, probes=3)\n";
    let repo = imported(&[("net.py", &send("send", ""))]);
    let first = repo
        .write("net.py", send("send", guard))
        .commit(&format!("Keep sockets alive\n\n{IDLE}"));
    repo.write("net.py", send("send", guard) + &send("stream", guard))
        .commit("Add streaming");
    assert_eq!(
        shown(&ask(&repo, "net.py:8", ""), IDLE)
            .commit
            .unwrap()
            .to_string(),
        first
    );
}

#[test]
fn a_later_test_that_explains_the_line_is_shown() {
    let repo = Sandbox::new().repo("r");
    raise(&repo, "wip");
    let test = repo
        .write("tests/pay.py", "assert pay(drops=6)\n")
        .commit(&format!("Test MAX_RETRIES\n\n{REASON}"));
    assert_eq!(
        shown(&ask(&repo, "pay.py:1", ""), REASON)
            .commit
            .unwrap()
            .to_string(),
        test
    );
}

#[test]
fn a_sentence_that_leans_is_ticked_with_the_one_before() {
    let repo = Sandbox::new().repo("r");
    let both = "The gateway restarts at night. Moreover, three retries lost orders because it drops six calls in a row.";
    raise(&repo, &format!("Raise the retry count\n\n{both}"));
    assert_eq!(kept(&ask(&repo, "pay.py:1", "")), [both]);
}

#[test]
fn a_comment_that_was_rewrapped_or_has_moved_away_is_not_called_deleted() {
    let repo = imported(&[("net.py", "PING = 45\n")]);
    let written = repo
        .write("net.py", format!("# {IDLE}\nPING = 45\n"))
        .commit("Explain");
    let wrapped = IDLE.replace(", so", ",\n# so");
    repo.write(
        "net.py",
        format!("# {wrapped}\n{}\nPING = 45\n", filler(30)),
    )
    .commit("Grow");
    for question in ["", "why 45?"] {
        let answer = ask(&repo, "net.py:34", question);
        let credit = shown(&answer, IDLE);
        assert_eq!(
            (credit.source, credit.commit.unwrap().to_string()),
            (Source::Comment, written.clone())
        );
    }
}

#[test]
fn the_reason_for_an_option_is_not_ticked_for_the_order_that_it_reverses() {
    let repo = imported(&[(
        "tls.js",
        "connect({\n  protocols: ['plain', 'muxed'],\n})\n",
    )]);
    repo.write("tls.js", format!("connect({{\n  protocols: eager ? ['muxed', 'plain'] : ['plain', 'muxed'],\n}})\n{}", filler(60)))
        .commit("Add an eager option\n\nSome balancers take the first that is offered, so muxed was never chosen.");
    let answer = ask(&repo, "tls.js:2", "why plain before muxed?");
    assert!(kept(&answer).is_empty(), "{answer:#?}");
    lead(&answer, "Some balancers");
}
