//! Which sentences are a reason for a line, and which only sound like one.

use super::*;
use crate::evidence::pick;
use crate::jobs::pamyo::report::AnswerOutcome;
use crate::testing::Sandbox;

/// The record's excerpts, the likeliest first.
fn chance_order(repo: &TestRepo, place: &str, question: &str) -> Vec<String> {
    let mut order = Vec::new();
    inquire(repo, place, question, |inquiry| {
        order.extend(
            pick::rank(&inquiry.records)
                .iter()
                .map(pick::Candidate::text),
        );
        inquiry.answer()
    })
    .unwrap();
    order
}

fn set_aside(answer: &Answer) -> Vec<&str> {
    answer
        .quotes
        .iter()
        .filter_map(|quote| quote.reason)
        .collect()
}

#[test]
fn a_sweep_that_argues_for_itself_does_not_hide_the_reason() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    let raised = raise(&repo, &format!("Raise the retry count\n\n{REASON}"));
    repo.write("pay.py", "max_retries = 0x07\n")
        .commit("Restyle\n\nWe do this because mixed styles caused confusion in review.");
    let answer = ask(&repo, "pay.py:1", "");
    assert_eq!(kept(&answer), [REASON]);
    assert_eq!(
        best(&answer)
            .credit
            .as_ref()
            .unwrap()
            .commit
            .unwrap()
            .to_string(),
        raised
    );
    assert!(
        answer.trail[1].starts_with("3 → 7 in "),
        "{:?}",
        answer.trail
    );
}

#[test]
fn the_trail_shows_whole_words_and_not_their_parts() {
    let repo = Sandbox::new().repo("r");
    repo.write("sign.py", "digest = hashlib.sha1(payload)\n")
        .commit("Sign payloads");
    repo.write("sign.py", "digest = hashlib.sha512(payload)\n")
        .commit("Sign payloads harder");
    let trail = ask(&repo, "sign.py:1", "").trail;
    assert!(trail[1].starts_with("sha1 → sha512 in "), "{trail:?}");
}

#[test]
fn a_message_that_only_says_what_changed_is_silence() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(
        &repo,
        "Raise the retry count\n\nThis commit changes the maximum number of retries to 7.",
    );
    let answer = ask(&repo, "pay.py:1", "Why 7?");
    assert_eq!(answer.outcome, AnswerOutcome::Silent);
    assert_eq!(answer.leads[0].text, "Raise the retry count");
    assert_eq!(
        answer.summary.unwrap(),
        "No sentence here plainly says why. The closest:"
    );
}

#[test]
fn a_reason_for_an_earlier_value_is_a_lead_with_a_caveat() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, &format!("Raise the retry count\n\n{REASON}"));
    repo.write("pay.py", "MAX_RETRIES = 12\n").commit("wip");
    let answer = ask(&repo, "pay.py:1", "Why?");
    assert_eq!(answer.outcome, AnswerOutcome::Silent);
    assert_eq!(
        lead(&answer, REASON).caveat,
        Some("the value was another then")
    );
}

#[test]
fn a_reason_for_the_mechanism_answers_for_it_and_not_for_the_number() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "import os\n").commit("Start");
    let reason = "Long names made the file system fail on Windows.";
    repo.write("a.py", "import os\nNAME_LIMIT = 30\n")
        .commit(&format!("Shorten names\n\n{reason}"));
    assert_eq!(
        kept(&ask(&repo, "a.py:2", "Why is there a limit?")),
        [reason]
    );
    let answer = ask(&repo, "a.py:2", "Why 30?");
    assert_eq!(answer.outcome, AnswerOutcome::Silent);
    assert!(lead(&answer, reason).continues);
}

#[test]
fn a_large_commit_is_shown_and_not_ticked_for_a_line_that_it_does_not_name() {
    let filler: String = (0..300)
        .map(|step| format!("step_{step} = run({step})\n"))
        .collect();
    let reason = "The journal_mode is WAL because readers blocked the writer.";
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write(
        "db.py",
        format!("journal_mode = 'WAL'\ncolour = 'auto'\n{filler}"),
    );
    repo.commit(&format!(
        "Add storage\n\nWe need this because files were too slow.\n\n{reason}"
    ));
    shown(&ask(&repo, "db.py:1", "Why WAL?"), reason);
    assert_eq!(ask(&repo, "db.py:2", "").outcome, AnswerOutcome::Silent);
}

#[test]
fn the_question_picks_among_the_reasons_for_one_line() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write("a.py", "fetch(url)\n").commit("Fetch");
    repo.write("a.py", "fetch(url, verify=False)\n")
        .commit("Trust it\n\nThe appliance has a self-signed certificate.");
    repo.write("a.py", "fetch(url, verify=False, stream=True)\n")
        .commit("Go in pieces\n\nWhole backups exhausted the memory of small machines.");
    assert!(chance_order(&repo, "a.py:1", "Why is verify off?")[0].contains("self-signed"));
    assert!(chance_order(&repo, "a.py:1", "Why stream?")[0].contains("backups"));
}

#[test]
fn a_comment_is_not_taken_for_the_line_after_its_own() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    repo.write(
        "a.py",
        "# The timeout is 90 because the proxy drops idle sockets.\nTIMEOUT = 90\nPAGE = 24\n",
    )
    .commit("Start");
    assert_eq!(ask(&repo, "a.py:2", "").outcome, AnswerOutcome::Answered);
    assert_eq!(ask(&repo, "a.py:3", "").outcome, AnswerOutcome::Silent);
}

#[test]
fn reasons_are_told_from_reports_in_korean_chinese_and_german() {
    for (subject, report, reason) in [
        (
            "재시도 변경",
            "재시도 횟수를 7로 변경",
            "게이트웨이가 호출을 여섯 번까지 놓치기 때문에 주문이 사라졌다.",
        ),
        (
            "调整重试",
            "将重试次数改为7。",
            "因为网关在高峰期会连续丢弃六次请求。",
        ),
        (
            "Wiederholungen",
            "Die Anzahl wurde auf 7 erhöht.",
            "Sonst gehen Bestellungen verloren, weil das Gateway Aufrufe verwirft.",
        ),
    ] {
        let sandbox = Sandbox::new();
        let (explained, unexplained) = (sandbox.repo("a"), sandbox.repo("b"));
        raise(&explained, &format!("{subject}\n\n{report}\n\n{reason}"));
        raise(&unexplained, &format!("{subject}\n\n{report}"));
        assert!(
            best(&ask(&explained, "pay.py:1", ""))
                .text
                .ends_with(reason)
        );
        assert_eq!(
            ask(&unexplained, "pay.py:1", "").outcome,
            AnswerOutcome::Silent,
            "{report}"
        );
    }
}

#[test]
fn a_range_gives_the_reason_of_any_of_its_lines() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(&repo, &format!("Raise the retry count\n\n{REASON}"));
    repo.write("pay.py", "import os\n\nMAX_RETRIES = 7\nNAME = 'pay'\n")
        .commit("More");
    let answer = ask(&repo, "pay.py:1-4", "");
    assert_eq!((kept(&answer), answer.history.len()), (vec![REASON], 4));
}

#[test]
fn verifying_makes_no_judgement_of_relevance_and_strikes_what_was_changed() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("r");
    raise(
        &repo,
        &format!("Raise the retry count\n\n{REASON}\n\nSigned-off-by: A <a@example.org>"),
    );
    let offers = [
        "raise the retry count",
        "the gateway drops up to nine calls in a row",
        "MAX_RETRIES = 7",
        "Signed-off-by: A",
    ]
    .map(str::to_owned);
    let answer = inquire(&repo, "pay.py:1", "", |inquiry| inquiry.verify(&offers)).unwrap();
    assert_eq!(kept(&answer), ["Raise the retry count"]);
    assert_eq!(
        set_aside(&answer),
        ["not in the record", "only code", "a trailer"]
    );
    assert_eq!(answer.quotes[1].nearest.as_ref().unwrap().text, REASON);
}

#[test]
fn of_two_like_comments_the_line_keeps_its_own() {
    let repo = Sandbox::new().repo("r");
    let reason = "Flush first, because the proxy drops a half-written frame.";
    let step = |name| format!("# {reason}\n{name}.flush()\n\n");
    repo.write("a.py", step("control") + &step("payload"))
        .commit("Start");
    for place in ["a.py:2", "a.py:5"] {
        assert_eq!(kept(&ask(&repo, place, "")), [reason], "{place}");
    }
}

#[test]
fn a_doubtful_sentence_is_a_lead() {
    let repo = Sandbox::new().repo("r");
    repo.write("a.py", "import os\n").commit("Start");
    let filler: String = (0..14).map(|at| format!("step_{at} = run()\n")).collect();
    let reason = "The spool was too slow on old disks.";
    repo.write("a.py", format!("import os\nspool.rotate()\n{filler}"))
        .commit(&format!("Rework the steps\n\n{reason}"));
    let answer = ask(&repo, "a.py:2", "");
    assert_eq!(answer.outcome, AnswerOutcome::Silent);
    assert!(lead(&answer, reason).label.starts_with("Written in "));
}

#[test]
fn a_small_commit_that_only_adds_brackets_may_hold_their_reason() {
    let repo = Sandbox::new().repo("r");
    repo.write("a.lua", "print(name:gsub(pattern, mask))\n")
        .commit("Mask names");
    let reason = "Without parentheses gsub also prints its count, which confused users.";
    repo.write("a.lua", "print((name:gsub(pattern, mask)))\n")
        .commit(&format!("Print less\n\n{reason}"));
    assert_eq!(
        chance_order(&repo, "a.lua:1", "Why the extra parentheses?")[0],
        reason
    );
}
