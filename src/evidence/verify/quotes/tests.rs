use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::testing::seeded;

const MESSAGE: &str = "Raise the retry count\n\nUnder load the gateway drops up to six calls in a row, so\n\
    three retries lost orders. It waits 1.5 seconds, or 30% longer, when x < -2. Don't remove this hack.\n\n\
    We poll because:\n- inotify misses writes\n- it is simple\n\n    retries = max(1, n);\n\nSigned-off-by: A Person <a@example.invalid>\n";
const REASON: &str =
    "Under load the gateway drops up to six calls in a row, so three retries lost orders.";

fn judge(record: &str, quote: &str) -> Ruling {
    Verifier::new(&[Document {
        id: "C1",
        text: record,
        form: Form::Message,
    }])
    .check(quote, None)
}

#[track_caller]
fn kept(record: &str, quote: &str) -> String {
    match judge(record, quote) {
        Ruling::Kept(found) => found.text,
        other => panic!("{quote}: {other:?}"),
    }
}

#[track_caller]
fn refused(record: &str, quotes: &[&str], reason: &str) {
    for quote in quotes {
        assert_eq!(judge(record, quote).reason(), Some(reason), "{quote}");
    }
}

#[test]
fn a_kept_quote_is_printed_as_the_whole_real_sentence() {
    for quote in [
        REASON,
        "“THE GATEWAY  drops\nup to six calls!”",
        "the gateway drops ... three retries lost orders",
        "…gateway drops […] lost orders…",
        "// the gateway drops up\n// to six calls",
    ] {
        assert_eq!(kept(MESSAGE, quote), REASON);
    }
    assert_eq!(
        kept(MESSAGE, "don’t remove this"),
        "Don't remove this hack."
    );
    assert_eq!(
        kept("网关会丢弃\n请求，所以重试七次。", "网关会丢弃请求"),
        "网关会丢弃 请求，所以重试七次。"
    );
}

#[test]
fn a_list_may_be_quoted_with_or_without_its_marks() {
    for quote in [
        "We poll because: inotify misses writes",
        "We poll because:\n- inotify misses writes",
    ] {
        assert_eq!(
            kept(MESSAGE, quote),
            "We poll because: - inotify misses writes"
        );
    }
}

#[test]
fn changed_reordered_translated_or_invented_words_are_struck() {
    let quotes = [
        "the gateway drops up to ten calls",
        "lost orders ... the gateway drops",
        "ateway drops up to six",
        "when x > -2",
        "게이트웨이가 호출을 끊습니다",
        "",
        "...",
    ];
    refused(MESSAGE, &quotes, "not in the record");
}

#[test]
fn a_hidden_negation_strikes_the_quote() {
    for (record, quote) in [
        ("Don't remove this", "remove this"),
        (
            "The cache is not safe to share",
            "The cache is ... safe to share",
        ),
        ("The cache is not safe to share", "The cache is"),
        ("Use non-blocking sockets here", "blocking sockets here"),
        ("Without the lock the writer starves", "the writer starves"),
        ("Rules\n\nDo not:\n- share the cache", "share the cache"),
        ("Wir teilen den Cache nicht.", "Wir teilen den Cache"),
        (
            "Keine Sperre wird hier gebraucht",
            "Sperre wird hier gebraucht",
        ),
        ("이 코드를 삭제하면 안 됩니다", "이 코드를 삭제하면"),
        ("캐시를 공유하지 않도록 분리했다", "캐시를 ... 분리했다"),
        ("不要删除这个锁", "删除这个锁"),
        ("このロックは削除しないでください", "このロックは削除し"),
    ] {
        refused(record, &[quote], "leaves out a negation");
    }
}

#[test]
fn a_negation_that_is_quoted_or_belongs_elsewhere_does_no_harm() {
    kept("It is not safe. The writer starves.", "The writer starves");
    kept(
        "We lock the table so that rows are not lost",
        "We lock the table",
    );
    kept("网关非常慢所以需要重试七次", "需要重试七次");
}

#[test]
fn a_cut_number_strikes_the_quote() {
    refused(
        MESSAGE,
        &[
            "It waits 1",
            "5 seconds, or",
            "seconds, or 30",
            "It waits ... 5 seconds",
        ],
        "cuts a number",
    );
    refused(
        "It holds 10,000 rows at -5 degrees",
        &["It holds 10", "5 degrees"],
        "cuts a number",
    );
    refused(
        "It holds two hundred rows",
        &["It holds two"],
        "cuts a number",
    );
    refused("最多重试三十次", &["最多重试三"], "cuts a number");
    refused("It holds 300 rows", &["It holds 30"], "not in the record");
    kept("It holds 300, or so we think", "It holds 300");
}

#[test]
fn real_words_that_cannot_be_a_reason_are_set_aside() {
    refused(MESSAGE, &["retries = max(1, n);"], "only code");
    refused(MESSAGE, &["Signed-off-by: A Person"], "a trailer");
    refused(MESSAGE, &["gateway", "in a"], "too thin");
    for thin in ["fix", "wip", "ㅇㅇ", "Fix typo", "버그 수정", "修复问题"] {
        refused(thin, &[thin], "too thin");
    }
    for enough in [
        "避免死锁",
        "for IE11",
        "Do not remove this",
        "교착 상태 방지",
    ] {
        kept(enough, enough);
    }
}

#[test]
fn a_wrong_source_is_corrected_and_a_right_one_is_preferred() {
    let source = |id, text| Document {
        id,
        text,
        form: Form::Text,
    };
    let verifier = Verifier::new(&[
        source("A", "Other words."),
        source("B", REASON),
        source("C", REASON),
    ]);
    let credit = |claimed| match verifier.check(REASON, Some(claimed)) {
        Ruling::Kept(found) => (found.source, found.corrected),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        ["A", "C", "Z"].map(credit),
        [(1, true), (2, false), (1, true)]
    );
}

#[test]
fn a_struck_quote_is_diffed_against_the_nearest_sentence() {
    let Ruling::Struck {
        nearest: Some(nearest),
        ..
    } = judge(MESSAGE, &REASON.replace("six", "ten"))
    else {
        panic!("not struck");
    };
    assert_eq!(nearest.text, REASON);
    assert_eq!(
        nearest.diff[1..3],
        [
            WordChange::Offered("ten ".into()),
            WordChange::Real("six ".into())
        ]
    );
    assert!(nearest.similarity > 0.9);
}

const VOCABULARY: &[&str] = &[
    "the",
    "gateway",
    "drops",
    "not",
    "never",
    "calls,",
    "1.5",
    "30%",
    "e.g.",
    "`foo.bar()`",
    "\"quoted\"",
    "it's",
    "(aside)",
    "nicht",
    "Größe",
    "재시도를",
    "않는다",
    "网关",
    "不要",
    "so...",
    "x86-64",
];

fn words() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(select(VOCABULARY), 3..14)
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_real_sentence_is_always_found(body in prop::collection::vec(words(), 1..5), width in 20..80_usize) {
        let body: Vec<String> = body.iter().map(|words| format!("Here {} ends.", words.join(" "))).collect();
        let record = format!("Subject line\n\n{}", textwrap::fill(&body.join(" "), width));
        for sentence in sentences::split(&record, Form::Message) {
            let verdict = judge(&record, &sentence.text);
            prop_assert!(!matches!(verdict, Ruling::Struck { .. }), "{verdict:?}");
        }
    }

    #[test]
    fn a_mutated_sentence_is_never_kept_as_offered(words in words(), at: Index, mutation in 0..4) {
        let real = format!("Here {} ends.", words.join(" "));
        // After dots, a missing word is a fair gap.
        prop_assume!(mutation != 2 || !words.contains(&"so..."));
        let (mut changed, at) = (words.clone(), at.index(words.len()));
        match mutation {
            0 => changed[at] = "invented",
            1 => changed.insert(at, "not"),
            2 => drop(changed.remove(at)),
            _ => changed[at] = "15",
        }
        let verdict = judge(&real, &format!("Here {} ends.", changed.join(" ")));
        prop_assert!(matches!(verdict, Ruling::Struck { .. }), "{verdict:?}");
    }

    #[test]
    fn whatever_is_found_is_the_records_own_text(record in "([ab1 .\n'’!-]|\\PC|\u{301}){0,40}", quote in "([ab1 .'…]|\\PC){0,6}") {
        if let Ruling::Kept(found) | Ruling::SetAside(found, _) = judge(&record, &quote) {
            prop_assert_eq!(found.text, one_line(&record[found.span]));
        }
    }
}
