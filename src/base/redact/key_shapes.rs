//! Keys that their issuer marks with a prefix. Lengths are generous, since issuers change them.

use std::ops::Range;

use super::run_length;
use super::values::looks_generated;

/// Prefixes that nothing else has: whatever follows is taken for a key.
#[rustfmt::skip]
const DISTINCTIVE: &[&str] = &[
    "AGE-SECRET-KEY-", "GOCSPX-", "dckr_pat_", "doo_v1_", "dop_v1_", "gho_", "ghp_", "ghr_", "ghs_",
    "ghu_", "github_pat_", "gldt-", "glpat-", "glptt-", "glrt-", "glsa_", "lin_api_", "pypi-Ag",
    "rk_live_", "rk_test_", "shpat_", "shpca_", "shpss_", "sk-ant-", "sk-proj-", "sk_live_",
    "sk_test_", "sntrys_", "sntryu_", "sq0atp-", "sq0csp-", "whsec_", "xapp-1-", "xoxa-", "xoxb-",
    "xoxe-", "xoxp-", "xoxr-", "xoxs-",
];
const SHORTEST_DISTINCTIVE: usize = 8;

/// Prefixes that identifiers have too (`hf_hub_download`), with the shortest key that follows.
/// What follows must also look generated.
#[rustfmt::skip]
const AMBIGUOUS: &[(&str, usize)] = &[
    ("AIza", 20), ("AKIA", 12), ("ASIA", 16), ("ATATT", 30), ("PMAK-", 20), ("SG.", 30),
    ("eyJ", 30), ("gsk_", 20), ("hf_", 10), ("hvs.", 20), ("npm_", 30), ("ntn_", 30),
    ("nvapi-", 20), ("pplx-", 20), ("r8_", 20), ("rubygems_", 40), ("sbp_", 30), ("sk-", 10),
    ("sk_", 30), ("tskey-", 16), ("xai-", 20), ("ya29.", 20),
];

/// Keys made of several parts with full stops between them.
const DOTTED: &[&str] = &["SG.", "eyJ", "ya29."];

/// The bytes that can begin a prefix, so that most words cost one look-up.
const OPENERS: [bool; 256] = {
    let mut openers = [false; 256];
    let mut index = 0;
    while index < DISTINCTIVE.len() + AMBIGUOUS.len() {
        let prefix = match index.checked_sub(DISTINCTIVE.len()) {
            None => DISTINCTIVE[index],
            Some(index) => AMBIGUOUS[index].0,
        };
        openers[prefix.as_bytes()[0] as usize] = true;
        index += 1;
    }
    openers
};

/// How much of a candidate is judged, which bounds the cost of one that is turned down.
const JUDGED_BYTES: usize = 64;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if OPENERS[usize::from(byte)]
            && begins_word(&bytes[..at])
            && let Some(length) = key_length(&text[at..])
        {
            spans.push(at..at + length);
            at += length;
        } else {
            at += 1;
        }
    }
    spans
}

/// An escape such as `\n`, `%3D` or a colour code ends in a letter, but is no part of a word.
fn begins_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., b'[' | b'0'..=b'9', b'm'] => before.iter().rev().take(24).any(|&byte| byte == 0x1b),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn key_length(text: &str) -> Option<usize> {
    let distinctive = DISTINCTIVE.iter().find(|prefix| text.starts_with(**prefix));
    let (prefix, shortest) = match distinctive {
        Some(prefix) => (*prefix, SHORTEST_DISTINCTIVE),
        None => *AMBIGUOUS
            .iter()
            .find(|(prefix, _)| text.starts_with(prefix))?,
    };
    let dotted = DOTTED.contains(&prefix);
    let in_key =
        |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte) || dotted && byte == b'.';

    let rest = &text[prefix.len()..];
    let judged = &rest[..rest.floor_char_boundary(JUDGED_BYTES)];
    let judged = &judged[..run_length(judged, in_key)];
    let is_numbered = judged.bytes().filter(u8::is_ascii_digit).count() >= 5;
    let is_key = judged.len() >= shortest
        && (distinctive.is_some() || prefix == "AKIA" || is_numbered || looks_generated(judged));
    is_key.then(|| prefix.len() + rest[..run_length(rest, in_key)].trim_end_matches('.').len())
}
