use proptest::prelude::*;

use super::Standing::{Loose, Phantom, Real};
use super::*;
use crate::testing::seeded;

fn shown(id: &str) -> Option<&'static str> {
    Some(match id {
        "C1" => "5d1c0aa 2023-05-03 14:02 Ada\n\nwip",
        "C2" => {
            "41f9c2b 2023-04-01 09:00 Ada\n\nRetry the payment gateway 7 times\n\nDon't remove the lock. Refunds are not finished."
        }
        "C3" => "77b20e1 2023-03-09 10:00 민수\n\n결제 게이트웨이 재시도를 추가",
        "F1" => {
            "src/pay.js:1\n\n// The gateway drops calls\n// under load.\nfunction chargeCard(order) {}"
        }
        "41f9c2b" => return shown("C2"),
        _ => return None,
    })
}

fn verdicts(text: &str) -> Vec<Standing> {
    check(text, shown)
        .citations()
        .map(|citation| citation.verdict)
        .collect()
}

#[track_caller]
fn all(verdict: Standing, texts: &[&str]) {
    for text in texts {
        assert_eq!(verdicts(text), [verdict], "{text}");
    }
}

#[test]
fn a_citation_that_supports_its_sentence_is_real() {
    all(
        Real,
        &[
            "I retried the payment gateway seven times [C2].",
            "I retried payments. [C2]",
            "In [C2], I learned to retry the gateway.",
            "My last words were \"wip\" [C1].",
            "I died on May 3rd, 2023 at 14:02 [C1].",
            "In April 2023 I retried the gateway (C2).",
            "I noted “The gateway drops calls under load.” [F1]",
            "I called `chargeCard()` for each order [F1].",
            "2023년 3월 9일에 결제 재시도를 넣었어요 [C3].",
        ],
    );
}

#[test]
fn an_id_that_was_never_shown_is_a_phantom() {
    all(
        Phantom,
        &["I retried the payment gateway [C99].", "So it goes [Z1]"],
    );
}

#[test]
fn a_made_up_citation_is_struck_however_it_is_spelled() {
    let spellings = "(C77)|[c88]|(c77)|(C99)|[^C77]|[#C77]|[[C77]]|{C77}|<C77>|（C77）|[C 77]|[C-77]|\
        (see C77)|[Source: C77]|(memory t9)|[**C77**]|[C77†]|[deadbee]|(deadbee)|[DEADBEE]|\
        (commit abc1234)|[1234567]|[41f9c2b, C77]";
    for spelling in spellings.split('|') {
        all(Phantom, &[&format!("I retried the gateway {spelling}.")]);
    }
    assert_eq!(check("I flew [deadbee].", shown).text, "I flew [deadbee].");
    assert_eq!(verdicts("I retried payments (c2, c77)."), [Real, Phantom]);
}

#[test]
fn one_shared_word_or_year_is_no_support() {
    all(
        Loose,
        &[
            "I dreamed of a gateway to the stars [C2].",
            "In 2023 I won a prize [C2].",
            "In 2023 I had a gateway [C2].",
            "On 2023-04-01 I cured the common cold [C2].",
            "I loved my \"gateway\" [C2].",
            "[C2]",
        ],
    );
}

#[test]
fn numbers_dates_ids_and_quoted_text_must_match() {
    all(
        Loose,
        &[
            "I retried the payment gateway 9 times [C2].",
            "I retried the payment gateway 4 times [C2].",
            "I retried the payment gateway [C2] nine times.",
            "I retried the payment gateway on 2023-01-04 [C2].",
            "I retried the payment gateway in June [C2].",
            "I retried the payment gateway in abc1234 [C2].",
            "I said 'retry the payment gateway forever' [C2].",
            "I said \"remove the lock\" [C2].",
            "My refunds were finished [C2].",
        ],
    );
    let checked = check("I retried the gateway 9 times [C2].", shown);
    assert_eq!(
        checked.citations().next().unwrap().reason.as_deref(),
        Some("it does not say 9")
    );
}

#[test]
fn each_citation_answers_for_its_own_clause() {
    let right = "I retried the gateway 7 times [C2] and then said \"wip\" [C1].";
    assert_eq!(verdicts(right), [Real, Real]);
    assert_eq!(
        verdicts("I retried the gateway 7 times [C1] and then said \"wip\" [C2]."),
        [Loose, Loose]
    );
    assert_eq!(
        verdicts("I retried the payment gateway [C1-C2, C7]."),
        [Loose, Real, Phantom]
    );
}

#[test]
fn other_brackets_are_left_as_text() {
    let text = "I use a[0], [x], [AB-12], [REDACTED], buf[c1x], buf[f7], Vec<T7>, `f (c7)`, \
        S3 (S3), (x86), (2000000), [41f9c2b] and C (C99) [C2";
    assert_eq!(
        check(text, shown).pieces,
        [Piece::Text { text: text.into() }]
    );
}

#[test]
fn sound_sentences_are_counted() {
    let text = "Boo. I retried the gateway, e.g. for payments. [C2] I flew [C9].\n1. I said \"wip. \" then [C1]\n";
    let checked = check(text, shown);
    assert_eq!((checked.sound_sentences, checked.sentences), (2, 4));
    assert_eq!(checked.text, text);
}

#[test]
fn text_streams_at_once_and_a_split_citation_arrives_whole() {
    let mut checker = Checker::new(shown);
    assert_eq!(
        checker.push("I retried payments [C"),
        [Piece::Text {
            text: "I retried payments ".into()
        }]
    );
    assert_eq!(checker.push("2]. "), []);
    assert!(
        matches!(&checker.push("Then")[0], Piece::Citation(citation) if citation.verdict == Real)
    );
}

#[test]
fn a_built_in_sentence_may_quote_something_that_looks_like_a_citation() {
    let mut checker = Checker::new(shown);
    checker.push_sentence("I retried the gateway [C9].", &["C2".into()]);
    let checked = checker.finish().1;
    assert_eq!(checked.text, "I retried the gateway [C9] [C2].");
    assert_eq!(checked.citations().count(), 1);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn chunking_never_changes_the_result(
        chunks in prop::collection::vec(r#"(\[C2\]|\[C|9\]|[\[\]().,"“”' \n-]|retry |gateway |Then |7|May |语。|\PC){0,5}"#, 0..12)
    ) {
        let mut checker = Checker::new(shown);
        let mut streamed: Vec<Piece> = chunks.iter().flat_map(|chunk| checker.push(chunk)).collect();
        let (rest, checked) = checker.finish();
        streamed.extend(rest);
        let spell = |piece: Piece| match piece {
            Piece::Text { text } => text,
            Piece::Citation(citation) => format!("[{}]", citation.id),
        };
        prop_assert_eq!(&streamed.into_iter().map(spell).collect::<String>(), &checked.text);
        prop_assert_eq!(checked, check(&chunks.concat(), shown));
    }
}
