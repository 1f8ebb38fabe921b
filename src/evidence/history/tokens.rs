//! A line of code as the things that survive restyling: word parts, values and operators.
//!
//! `maxRetries` and `MAX_RETRIES` give the same tokens, and so do `100*1024` and `102400L`.

use std::sync::LazyLock;

use regex::Regex;

use crate::evidence::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Word,
    /// A word that is syntax in some common language, and so identifies nothing.
    Keyword,
    Number,
    Operator,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Token {
    pub text: String,
    pub kind: TokenKind,
}

impl Token {
    /// Zero and one are everywhere, and are rarely a choice that somebody made.
    pub fn is_chosen_number(&self) -> bool {
        self.kind == TokenKind::Number && !matches!(self.text.as_str(), "0" | "1")
    }

    pub fn value(&self) -> Option<f64> {
        (self.kind == TokenKind::Number)
            .then(|| self.text.parse().ok())
            .flatten()
    }

    /// Whether the two could be one quantity in different units, as seconds and milliseconds.
    pub fn is_rescaled(&self, other: &Self) -> bool {
        let Some((a, b)) = self.value().zip(other.value()) else {
            return false;
        };
        let ratio = a.max(b) / a.min(b);
        [1e3, 1e6, 1e9, 1024.0, 1_048_576.0]
            .iter()
            .any(|unit| (ratio / unit - 1.0).abs() < 1e-9)
    }
}

/// Minified code has lines of megabytes; their start tells them apart well enough.
const LONGEST_LINE: usize = 2000;

const KEYWORDS: &str = "async auto await bool boolean char class const constexpr def define do double \
    elif else elsif end export extern final float fn for fun func function if impl in inline int \
    internal let local long mut new override private protected pub public return self short signed \
    static struct then this typedef typename unsigned usize val var void";

static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"[0-9](?:[0-9A-Za-z_]|[.'][0-9])*|[A-Za-z_\x{80}-\x{10FFFF}][0-9A-Za-z_\x{80}-\x{10FFFF}]*|->|=>|::|<<|>>|\*\*|[=!]==?|<=|>=|&&|\|\||[-+|&]=|[-+*/%!<>?^~|]";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// As much of a line as is ever compared.
pub fn start_of(line: &str) -> &str {
    &line[..line.floor_char_boundary(LONGEST_LINE)]
}

/// Names, numbers and operators, as they are spelled.
pub fn lexemes(line: &str) -> impl Iterator<Item = &str> {
    LEXEME.find_iter(start_of(line)).map(|found| found.as_str())
}

fn starts_word(lexeme: &str) -> bool {
    lexeme.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

pub fn is_keyword(word: &str) -> bool {
    static SET: LazyLock<std::collections::HashSet<&str>> =
        LazyLock::new(|| KEYWORDS.split_whitespace().collect());
    SET.contains(word)
}

/// The whole names on a line, as they are spelled.
pub fn identifiers(line: &str) -> impl Iterator<Item = &str> {
    lexemes(line).filter(|lexeme| starts_word(lexeme) && !is_keyword(lexeme))
}

/// The distinct tokens of a line, in order.
pub fn tokens(line: &str) -> Vec<Token> {
    let mut distinct: Vec<Token> = Vec::new();
    for token in with_repeats(line) {
        if !distinct.contains(&token) {
            distinct.push(token);
        }
    }
    distinct
}

pub fn with_repeats(line: &str) -> Vec<Token> {
    let mut found: Vec<Token> = Vec::new();
    let mut add = |text: String, kind| found.push(Token { text, kind });
    let lexemes: Vec<&str> = lexemes(line).collect();
    let mut rest = lexemes.as_slice();
    while let [lexeme, after @ ..] = rest {
        rest = after;
        if let Some(first) = number(lexeme) {
            let (value, after) = fold(first, rest);
            rest = after;
            add(value.to_string(), TokenKind::Number);
        } else if lexeme.starts_with(|first: char| first.is_alphanumeric() || first == '_') {
            for part in words::identifier_parts(lexeme) {
                let part = part.to_lowercase();
                let kind = if is_keyword(&part) {
                    TokenKind::Keyword
                } else {
                    TokenKind::Word
                };
                add(part, kind);
            }
        } else if !matches!(*lexeme, "->" | "=>" | "::" | "*") {
            let operator = lexeme.replace("===", "==").replace("!==", "!=");
            add(operator, TokenKind::Operator);
        }
    }
    found
}

/// What the strings on a line hold, less the escapes that a formatter may change.
pub fn strings(line: &str) -> Vec<String> {
    let string = regex::regex!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#);
    let found = string.find_iter(start_of(line)).map(|found| found.as_str());
    found
        .map(|quoted| quoted[1..quoted.len() - 1].replace('\\', ""))
        .collect()
}

/// Every number on a line as it is written, before products are worked out.
pub fn factors(line: &str) -> Vec<f64> {
    lexemes(line).filter_map(number).collect()
}

fn number(lexeme: &str) -> Option<f64> {
    if !lexeme.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    words::number_value(lexeme)?.parse().ok()
}

/// Works out `24 * 3600`, `1 << 20` and `2**28`, and returns the lexemes that are left.
fn fold<'a, 'b>(mut value: f64, mut rest: &'a [&'b str]) -> (f64, &'a [&'b str]) {
    while let [operator, operand, after @ ..] = rest {
        value = match (*operator, number(operand)) {
            ("*", Some(operand)) => value * operand,
            ("<<", Some(operand)) if operand < 64.0 => value * operand.exp2(),
            ("**", Some(operand)) if operand < 64.0 => value.powf(operand),
            _ => break,
        };
        rest = after;
    }
    (value, rest)
}

/// The name that a line gives a value to, and the text of that value.
pub fn definition(line: &str) -> Option<(&str, &str)> {
    static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^\s*#\s*define\s+([A-Za-z_][0-9A-Za-z_]*)\s+(\S.*)",
            r"^[^=(]*?([A-Za-z_][0-9A-Za-z_]*)(?:\[[^\]]*\])?(?::\s[^=(]+?)?\s*(?::|\|\||\?)?=\s*([^=>~\s].*)",
            r#"^\s*["':]?([A-Za-z_][-0-9A-Za-z_.]*)["']?\s*(?::|=>)\s+(\S.*)"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are fixed"))
    });
    let (_, [name, value]) = FORMS
        .iter()
        .find_map(|form| form.captures(start_of(line)))?
        .extract();
    Some((name, value))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(line: &str) -> Vec<String> {
        tokens(line).into_iter().map(|token| token.text).collect()
    }

    #[test]
    fn respelled_names_and_values_give_the_same_tokens() {
        assert_eq!(texts("bufferSize = 100*1024"), ["buffer", "size", "102400"]);
        assert_eq!(texts("BUFFER_SIZE 102400L"), ["buffer", "size", "102400"]);
        assert_eq!(texts("1 << 20"), texts("0x100000"));
        assert_eq!(texts("2**10"), texts("1_024"));
    }

    #[test]
    fn definitions_are_found_in_several_syntaxes() {
        for line in [
            "#define LIMIT 5",
            "static const int LIMIT = 5",
            "const LIMIT: usize = 5",
            "self.LIMIT ||= 5",
            "LIMIT := 5",
            "  \"LIMIT\": 5",
        ] {
            assert_eq!(definition(line), Some(("LIMIT", "5")), "{line}");
        }
        assert_eq!(definition("if limit == 5:"), None);
        assert_eq!(definition("call(limit=5)"), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn any_line_can_be_read(line in "\\PC{0,80}") {
            prop_assert!(tokens(&line).len() <= line.len());
            if let Some((name, _)) = definition(&line) {
                prop_assert!(line.contains(name));
            }
        }
    }
}
