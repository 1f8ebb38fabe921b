use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn texts(text: &str, form: Form) -> Vec<String> {
    let mark = |sentence: Sentence| match sentence.kind {
        SentenceKind::Prose => sentence.text,
        SentenceKind::Code => format!("code: {}", sentence.text),
        SentenceKind::Trailer => format!("trailer: {}", sentence.text),
    };
    split(text, form).into_iter().map(mark).collect()
}

/// `|` marks each sentence end that is expected.
#[track_caller]
fn splits_at_bars(marked: &str) {
    let expected: Vec<String> = marked.split('|').map(one_line).collect();
    assert_eq!(texts(&marked.replace('|', ""), Form::Text), expected);
}

#[test]
fn a_message_has_a_subject_a_wrapped_body_and_trailers() {
    let message = "net: raise the retry count\r\n\r\nUnder load the gateway drops up to six calls in a row, so\r\n\
        three retries lost orders. curl sees it too.\r\n\r\nFixes #12\r\nSigned-off-by: A <a@example.invalid>\r\n";
    assert_eq!(
        texts(message, Form::Message),
        [
            "net: raise the retry count",
            "Under load the gateway drops up to six calls in a row, so three retries lost orders.",
            "curl sees it too.",
            "trailer: Fixes #12",
            "trailer: Signed-off-by: A <a@example.invalid>",
        ]
    );
    let sentences = split(message, Form::Message);
    assert!(sentences[0].is_subject && !sentences[1].is_subject);
    assert_eq!(&message[sentences[2].span.clone()], "curl sees it too.");
    assert_eq!(
        [
            sentences[0].paragraph,
            sentences[2].paragraph,
            sentences[4].paragraph
        ],
        [0, 1, 2]
    );
}

#[test]
fn a_subject_ends_at_its_line_unless_it_was_wrapped() {
    assert_eq!(
        texts("Fix login\nsessions expired early", Form::Message).len(),
        2
    );
    assert_eq!(
        texts("Fix login when the\nsession has expired", Form::Message).len(),
        1
    );
}

#[test]
fn full_stops_that_end_nothing() {
    splits_at_bars(
        "Some hosts, e.g. AIX, lack it (cf. Sec. 3).| Use foo.bar() from v1.2.3 on.| Done.",
    );
    splits_at_bars("See https://example.invalid/a.html?b=1. |Thanks to J. R. Doe, etc. for it.");
    splits_at_bars("It waits 30 ms.| It is written in C.| This is `a. B` and a ? b : c.");
    splits_at_bars("He said \"Stop. Now.\"| Then it hung... and hung (why? Nobody knew) for good.");
}

#[test]
fn other_languages() {
    splits_at_bars("게이트웨이가 호출을 끊습니다.| 그래서 7번 재시도한다|\n줄이면 주문이 사라짐");
    splits_at_bars("网关会丢弃请求。|所以重试七次！|不要删除");
    splits_at_bars("「失敗する。」と言われた。|再試行します。");
    splits_at_bars(
        "Seit dem 3. Mai bricht z. B. der Server ab, d.h. Aufrufe fehlen.| Wir warten bzw. Testen.",
    );
}

#[test]
fn short_unpunctuated_lines_are_separate_unless_they_dangle() {
    splits_at_bars("Set the timeout|\nNeeded on slow links");
    splits_at_bars("Thanks to Ada\nLovelace.");
    splits_at_bars("This breaks on\nWindows, so do not\n- ever - remove it");
    splits_at_bars("The hang was first seen on the build farm and is described in\nissue #12.");
}

#[test]
fn bullets_know_their_lead_in() {
    let sentences = split(
        "Subject\n\nWe poll because:\n\n- inotify misses\n  NFS writes\n2) it is simple. Very.\n\nAfter.\n\n* alone",
        Form::Message,
    );
    let seen: Vec<_> = sentences
        .iter()
        .map(|one| (one.text.as_str(), one.lead_in))
        .collect();
    assert_eq!(
        seen[2..],
        [
            ("inotify misses NFS writes", Some(1)),
            ("it is simple.", Some(1)),
            ("Very.", Some(1)),
            ("After.", None),
            ("alone", None)
        ]
    );
}

#[test]
fn code_and_output_are_not_prose_but_an_indented_quotation_is() {
    let text = "It fails with:\n    make all test\n\n$ git gc\nfoo.c:3:1: error: no such thing\n\n```\nplain words here\n```\n\n\
        \x20   The server must close the socket.\n\nif (x) return y;\n\nMAX_RETRIES = 7";
    let kinds: Vec<bool> = split(text, Form::Text)
        .iter()
        .map(|one| one.kind == SentenceKind::Prose)
        .collect();
    assert_eq!(
        kinds,
        [true, false, false, false, false, true, false, false]
    );
}

#[test]
fn prose_that_names_code_or_a_ticket_is_prose() {
    for text in [
        "Fixes #12 by waiting for the lock.",
        "Note: close() may block;",
        "Call free(ptr) only when len == 0, or it leaks",
        "Fixes: a crash on empty input",
    ] {
        assert_eq!(texts(text, Form::Text), [text]);
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn sentences_are_in_order_and_lose_no_word(
        text in "(word|Word|e\\.g\\.|[ \n\t.!?:\"`()“”「」。#*=;{-]|\r\n|가|语|\u{a0}){0,80}",
        form in prop::sample::select(vec![Form::Message, Form::Text, Form::Code]),
    ) {
        let sentences = split(&text, form);
        let mut end = 0;
        for sentence in &sentences {
            prop_assert!(end <= sentence.span.start && !sentence.text.is_empty());
            prop_assert_eq!(&sentence.text, &one_line(&text[sentence.span.clone()]));
            end = sentence.span.end;
        }
        let kept: usize = sentences.iter().map(|one| one.text.matches("ord").count()).sum();
        prop_assert!(text.contains("```") || kept == text.matches("ord").count());
    }
}
