use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn meet(one: &str, other: &str) -> bool {
    let held = terms(other);
    terms(one).iter().any(|term| held.contains(term))
}

#[test]
fn a_question_meets_the_code_it_is_about() {
    for (question, code) in [
        ("retries", "MAX_RETRY = 3"),
        ("oauth", "handleOAuthCallback"),
        ("callbacks", "oauth_callback()"),
        ("header", "parseHTTPHeader"),
        ("url", "getURLs"),
        ("seven", "0x07"),
        ("added", "add_user"),
        ("SHA-256", "sha256"),
        ("재시도를", "재시도 횟수"),
        ("重试", "增加重试次数"),
        ("caf\u{e9}", "cafe\u{301}"),
    ] {
        assert!(meet(question, code), "{question} / {code}");
    }
}

#[test]
fn two_spellings_of_an_identifier_give_the_same_terms() {
    assert_eq!(terms("MAX_RETRIES"), ["maxretri", "max", "retri"]);
    assert_eq!(terms("maxRetries"), terms("MAX_RETRIES"));
}

#[test]
fn stop_words_give_no_terms() {
    assert!(terms("Why is it that we don't? Warum ist das so?").is_empty());
}

#[test]
fn numbers_compare_by_value() {
    assert_eq!(numbers("0x400 1_024 1024L 1,024 01024 1024.0"), ["1024"; 6]);
    assert_eq!(
        numbers("1e3, 0.50s, 1.2.3. Twelve, 1,2"),
        ["1000", "0.5", "1.2.3", "12", "1", "2"]
    );
    assert!(numbers("one utf8 commit 5d1c0aa").is_empty());
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_text_gives_terms_that_are_not_empty(text in "([0-9a-fxXeE_., -]|\\PC|[가-힣一-龥\u{301}]){0,60}") {
        prop_assert!(terms(&text).iter().all(|term| !term.is_empty()));
    }
}
