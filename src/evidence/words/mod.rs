//! The one tokeniser: text in, comparable terms out.
//!
//! A question, a commit message and a line of code must agree on what a word is, so that
//! "retries" meets `MAX_RETRY`, "seven" meets `0x07`, and 재시도를 meets 재시도.

pub mod negation;
mod numbers;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use numbers::{number_value, numbers};

/// Longer runs are hashes, base64 or minified code.
const LONGEST_TOKEN: usize = 80;

// German "die" and "mit" are missing on purpose: they are a function and a licence.
const STOP_WORDS: &str = "a about after again all also am an and any are aren as at be because \
    been before being both but by can cannot could couldn did didn do does doesn doing don each \
    for from had hadn has hasn have haven having he her here him his how i if in into is isn it \
    its itself just ll may me might more most must my no nor not now of on once one only or other \
    our own re same shall she should shouldn since so some such than that the their them then \
    there these they this those through to too until upon us ve very via was wasn we were weren \
    what when where whether which while who whom whose why will with won would wouldn you your \
    aber als auch auf aus bei da damit das dass dem den der des diese dieser dieses du ein eine \
    einem einen einer es für hier ich im ist nicht noch nur oder sich sie sind und vom von warum \
    weil wenn werden wie wieso wir wird wurde zu zum zur \
    왜 이 그 이유 무엇 어떻게 的 了 是 在 吗 呢 为什 什么 の は を に が なぜ";

/// The terms of a text, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_term(text, |term| terms.push(term.to_owned()));
    terms
}

pub fn for_each_term(text: &str, mut emit: impl FnMut(&str)) {
    for token in tokens(text) {
        if token.is_ascii() {
            terms_of_token(token, &mut emit);
        } else {
            terms_of_token(&token.nfkc().collect::<String>(), &mut emit);
        }
    }
}

/// The terms of each distinct word, for counting words rather than their parts. The first term
/// stands for the word. In Chinese and Japanese every pair of characters counts as one.
pub fn terms_by_word(text: &str) -> Vec<Vec<String>> {
    let mut seen = HashSet::new();
    let words = tokens(text).flat_map(|token| match terms(token) {
        pairs if token.starts_with(is_unspaced) => {
            pairs.into_iter().map(|pair| vec![pair]).collect()
        }
        terms => vec![terms],
    });
    words
        .filter(|terms| {
            terms
                .first()
                .is_some_and(|first| seen.insert(first.clone()))
        })
        .collect()
}

/// Words, identifiers, numbers and runs of CJK, as they are written.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(is_word_char)?..];
        let (token, after) = rest.split_at(token_length(rest));
        rest = after;
        Some(token)
    })
}

fn token_length(text: &str) -> usize {
    let cjk = text.starts_with(is_cjk);
    let numeric = text.starts_with(|c: char| c.is_ascii_digit());
    let continues = |(at, c): (usize, char)| match c {
        '.' => numeric && leading_digits(&text[at + 1..]) > 0,
        ',' => numeric && leading_digits(&text[at + 1..]) == 3,
        _ if c.is_ascii() => !cjk && (c.is_ascii_alphanumeric() || c == '_'),
        _ => is_combining_mark(c) || (c.is_alphanumeric() && is_cjk(c) == cjk),
    };
    let end = text.char_indices().skip(1).find(|&next| !continues(next));
    end.map_or(text.len(), |(at, _)| at)
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn terms_of_token(token: &str, emit: &mut impl FnMut(&str)) {
    if token.starts_with(is_cjk) {
        return bigrams(token, emit);
    }
    if token.len() > LONGEST_TOKEN {
        return;
    }
    if is_hash(token) {
        return emit(&token.to_ascii_lowercase());
    }
    if let Some((value, unit)) = numbers::value_and_unit(token) {
        emit(&value);
        return word(unit, emit);
    }
    let parts = identifier_parts(token);
    // Joined, so that MAX_RETRIES and maxRetries are the same rare term.
    word(&parts.concat(), emit);
    if parts.len() < 2 {
        return;
    }
    for part in &parts {
        word(part, emit);
    }
    // The O of OAuthCallback belongs to the next part.
    for pair in parts.windows(2).filter(|_| parts.len() > 2) {
        if pair[0].len() == 1 && pair[0].starts_with(char::is_uppercase) {
            word(&pair.concat(), emit);
        }
    }
}

fn word(word: &str, emit: &mut impl FnMut(&str)) {
    let word = word.to_lowercase();
    // The stemmer makes "ad" of these, and they are among the commonest words of a history.
    if word == "added" || word == "adding" {
        emit("add");
    } else if word.chars().nth(1).is_some() && !is_stop_word(&word) {
        emit(&Stemmer::create(Algorithm::English).stem(&word));
    }
}

fn bigrams(run: &str, emit: &mut impl FnMut(&str)) {
    let edges = run.char_indices().map(|(at, _)| at).chain([run.len()]);
    let edges: Vec<usize> = edges.collect();
    for window in edges.windows(edges.len().min(3)) {
        let gram = &run[window[0]..window[window.len() - 1]];
        if !is_stop_word(gram) {
            emit(gram);
        }
    }
}

/// `parseHTTPHeader_v2` is `parse`, `HTTP`, `Header`, `v`, `2`.
pub fn identifier_parts(identifier: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in identifier.split(['_', '-']) {
        let mut start = 0;
        let mut previous: Option<char> = None;
        for (at, c) in piece.char_indices() {
            let after = &piece[at + c.len_utf8()..];
            // The s of URLs is a plural, and starts no word.
            let opens_word = after.starts_with(char::is_lowercase) && after != "s";
            if previous.is_some_and(|previous| {
                previous.is_ascii_digit() != c.is_ascii_digit()
                    || (c.is_uppercase() && (previous.is_lowercase() || opens_word))
            }) {
                parts.push(&piece[start..at]);
                start = at;
            }
            previous = Some(c);
        }
        parts.extend(Some(&piece[start..]).filter(|part| !part.is_empty()));
    }
    parts
}

/// Takes a word in lower case.
pub fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

/// Whether a token reads as an abbreviated or full commit id.
pub fn is_hash(token: &str) -> bool {
    token.len() >= 7
        && token.bytes().all(|byte| byte.is_ascii_hexdigit())
        && token.bytes().any(|byte| byte.is_ascii_digit())
        && token.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn is_cjk(c: char) -> bool {
    is_unspaced(c) || is_hangul(c)
}

/// Chinese and Japanese, which are written with no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '々' | '\u{3041}'..='\u{30FA}' | 'ー' | '\u{3400}'..='\u{9FFF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..='\u{323AF}')
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11FF}' | '\u{3131}'..='\u{318E}' | '\u{AC00}'..='\u{D7FF}')
}

/// The text on one line, with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// On one line, and cut between words if it is longer than `limit` bytes.
pub fn shortened(text: &str, limit: usize) -> String {
    let text = one_line(text);
    if text.len() <= limit {
        return text;
    }
    let head = &text[..text.floor_char_boundary(limit - '…'.len_utf8())];
    format!(
        "{}…",
        head.rsplit_once(' ').map_or(head, |(words, _)| words)
    )
}
