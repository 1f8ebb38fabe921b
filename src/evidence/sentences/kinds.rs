//! Tells trailers, code and program output from prose.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::evidence::words::{is_cjk, is_stop_word};

/// The patterns are ASCII, which compiles many times faster than Unicode classes.
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    let reference =
        r"(?:<?https?://\S+|[\w./-]*[\#!]\d+|[a-z][a-z0-9]+-\d[\d-]*|[0-9a-f]{7,64}|\d+)";
    pattern(&format!(
        r#"(?xi-u) ^(?:
              [a-z-]+-(?:by|id|to|on|url|with|identifier) \x20?: \s.* | (?:b?cc|author|pr-url): \s.*
            | \(cherry\ picked\ from\ .* | \[\d+\]:?\s+<?https?://\S+ | \[(?:skip\ ci|ci\ skip)\]
            | (?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|references?|see(?:[\ -]also)?|bugs?
                |issues?|links?|pr|ticket|jira|related(?:\ to)?|part\ of|[a-z]+(?:-[a-z]+)+:
                |differential\ revision|pull\ request(?:\ resolved)?)
              :?\s* {reference} (?:[,\s]+(?:and\s+)?(?:(?:fixes|closes)\s+)?{reference})*
              (?:\s+\(".*)? \.?
            )$"#
    ))
});

static MACHINE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u) ^(?:
          (?:\$|>>>)\ \S | diff\ --git\  | @@\ - | (?:\+\+\+|---)\ [ab]/ | ==[0-9]+==
        | \#\ ?(?:include\ ?[<"]|(?:define|ifn?def|undef|pragma)\ [A-Z_]|endif)
        | \#(?:if|elif)\  | \#else$ | \#[0-9]+\ +0x | at\ \S+\ ?\(\S+:[0-9]+ | File\ ".*",\ line\ [0-9] | Traceback\ \(
        | \S+\.[a-z]+[:(][0-9]+[:,)][0-9:)]*\ (?:fatal\ )?(?:error|warning|note)
        | \[?[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T\ ][0-9]{2}:[0-9]{2} | \[\ *[0-9]+\.[0-9]+\]
        | \S+\ +\|\ +[0-9]+\ [+-]+$ | (?:import\ [A-Za-z_.]+|from\ \S+\ import\ \S+);?$
        | (?:def|fn|func|function)\ [A-Za-z_0-9]+\(.*[:{]$
        )"#,
    )
});

pub(super) fn is_trailer(line: &str) -> bool {
    line.len() < 400 && TRAILER.is_match(line.as_bytes())
}

/// Shapes that no wrapped line of prose has, so they may interrupt a paragraph.
pub(super) fn is_surely_code(line: &str) -> bool {
    let statement = line.ends_with(';') && line.contains(['=', '(']);
    MACHINE_TEXT.is_match(line.as_bytes())
        || ((statement || line.ends_with('{') || line.starts_with('}')) && !reads_as_prose(line))
}

/// Whether a line or sentence is only code, a command or output.
pub fn looks_like_code(text: &str) -> bool {
    if is_surely_code(text) {
        return true;
    }
    let tally = Tally::of(text);
    let operators = [" = ", " := ", " == ", " != ", " += ", " && ", " || "];
    let computes = operators.iter().any(|operator| text.contains(operator));
    (tally.plain == 0 && tally.symbolic > 0)
        || (computes && tally.symbolic >= tally.plain - tally.keywords)
}

/// The stricter test, for an indented line, which is code unless it shows otherwise.
pub(super) fn reads_as_prose(text: &str) -> bool {
    let tally = Tally::of(text);
    let has_grammar = tally.grammar > 0 || tally.plain >= 6;
    has_grammar
        && tally.plain + usize::from(text.ends_with(['.', ';'])) >= 4
        && tally.plain > 2 * tally.symbolic
}

#[derive(Default)]
struct Tally {
    plain: usize,
    /// Plain words that programming languages use too.
    keywords: usize,
    /// Articles, pronouns and the like.
    grammar: usize,
    symbolic: usize,
}

impl Tally {
    fn of(text: &str) -> Self {
        const KEYWORDS: [&str; 14] = [
            "if", "for", "in", "while", "return", "let", "var", "const", "int", "new", "not",
            "and", "or", "static",
        ];
        let mut tally = Self::default();
        for chunk in text.split_whitespace() {
            let word = chunk
                .trim_start_matches(['(', '"', '\'', '“', '„', '*'])
                .trim_end_matches([')', '"', '\'', '”', '“', '*', '.', ',', ':', ';', '!', '?']);
            let cjk = word.chars().filter(|&c| is_cjk(c)).count();
            let is_spelling = |c: char| c.is_alphabetic() || "-'’".contains(c);
            if cjk > 0 && !word.contains(['"', '=']) {
                tally.plain += cjk.div_ceil(3);
                tally.grammar += 1;
            } else if word.starts_with(char::is_alphabetic) && word.chars().all(is_spelling) {
                tally.plain += 1;
                if KEYWORDS.contains(&word) {
                    tally.keywords += 1;
                } else if is_stop_word(&word.to_lowercase()) {
                    tally.grammar += 1;
                }
            } else if word.contains(|c| "=(){}[]<>_/\\|&$`+".contains(c)) || word.starts_with("--")
            {
                tally.symbolic += 1;
            }
        }
        tally
    }
}
