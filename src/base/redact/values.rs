//! Tells a secret from what else follows a secret name: code, a type, a placeholder or prose.

use super::MARKER;
use super::names::{self, Suspicion};

/// Keywords, types and options that stand where a value would.
#[rustfmt::skip]
const PLAIN_WORDS: &[&str] = &[
    "any", "bool", "boolean", "bytes", "default", "disabled", "enabled", "false", "include",
    "inherit", "int", "nil", "no", "none", "null", "nullptr", "number", "object", "off", "omit", "on",
    "optional", "read", "required", "same-origin", "str", "string", "text", "true", "undefined",
    "unknown", "write", "yes",
];
const TYPE_ENDINGS: &[&str] = &["Bytes", "Data", "Key", "Str", "String", "Token", "Type"];

/// Whether some stretch between separators is too long, or too mixed, to be a word.
pub fn looks_generated(value: &str) -> bool {
    let is_mixed = |part: &str| {
        let pairs = || part.as_bytes().windows(2);
        let humps = pairs().filter(|p| p[0].is_ascii_lowercase() && p[1].is_ascii_uppercase());
        has_digit(part) || humps.count() >= 3
    };
    let mut parts = value.split(|c: char| !c.is_ascii_alphanumeric());
    parts.any(|part| part.len() >= 16 || part.len() >= 8 && is_mixed(part))
}

/// Something that stands for a secret: `${PASSWORD}`, `<token>`, `%s`, `****`.
pub fn is_placeholder(value: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "${", "$(", "#{", "{{", "{%", "%(", "%{", "<%", "\\(", MARKER,
    ];
    const BRACKETS: &[(char, char)] = &[('<', '>'), ('{', '}'), ('[', ']'), ('%', '%'), ('@', '@')];
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        is_path_of_identifiers(name) && (is_shouted(name) || !has_digit(name)) || name.len() == 1
    });
    is_variable
        || matches!(value, "%s" | "%v" | "%.*s" | "\\0" | "\\n")
        || OPENINGS.iter().any(|opening| value.starts_with(opening))
        || BRACKETS
            .iter()
            .any(|&(open, close)| value.starts_with(open) && value.ends_with(close))
        || !value.contains(|c: char| c.is_alphanumeric() && !matches!(c, 'x' | 'X'))
}

/// Judges the inside of a string literal.
pub fn is_secret_literal(name: &str, suspicion: Suspicion, value: &str) -> bool {
    if is_harmless(name, value) {
        return false;
    }
    let has_space = value.contains(char::is_whitespace);
    match suspicion {
        Suspicion::Strong => !(has_space && is_label(name, value)),
        _ if has_space || is_location(value) || !value.is_ascii() => false,
        Suspicion::Fair => value.len() >= 6,
        Suspicion::Faint => value.len() >= 16 && has_digit(value) && looks_generated(value),
    }
}

/// Judges a value without quotes. `is_setting` says that it is laid out as in a config file or
/// on a command line, where a bare word is a value; in code it would be a variable.
pub fn is_secret_word(name: &str, suspicion: Suspicion, value: &str, is_setting: bool) -> bool {
    // An environment variable's value may look like a field: `DB_PASSWORD=my.own.words`.
    let is_variable = is_setting
        && is_shouted(name)
        && value.starts_with(char::is_alphanumeric)
        && !value.contains(['(', '[']);
    if is_harmless(name, value) || is_location(value) || is_code(value) && !is_variable {
        return false;
    }
    let is_mixed = value.len() >= 6 && has_digit(value) && value.contains(char::is_alphabetic);
    match suspicion {
        Suspicion::Strong if is_setting => value.len() >= 3 && !is_type(value),
        Suspicion::Strong => is_mixed && (!value.contains('_') || looks_generated(value)),
        Suspicion::Fair if is_setting => {
            is_secret_literal(name, suspicion, value) && !is_type(value)
        }
        Suspicion::Fair => is_mixed && looks_generated(value),
        Suspicion::Faint => is_setting && is_secret_literal(name, suspicion, value),
    }
}

pub fn is_shouted(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_harmless(name: &str, value: &str) -> bool {
    // `ACCESS_TOKEN = "access_token"` names a field, and `password=password` passes a variable.
    let repeats_name = !has_digit(value)
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
        && names::words(name).ends_with(&names::words(value));
    repeats_name
        || is_placeholder(value)
        || PLAIN_WORDS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(value))
}

/// Words for people to read, as in `"password": "Enter your password"`; or the code between
/// two string literals, as in `"password=" + password + "&"`.
fn is_label(name: &str, value: &str) -> bool {
    let mentions_name = names::words(name)
        .last()
        .is_some_and(|word| names::words(value).contains(word));
    value.starts_with([' ', ',', ')'])
        || value.ends_with([':', ' ', '.', '?'])
        || value.starts_with(char::is_uppercase) && mentions_name && !has_digit(value)
}

fn is_location(value: &str) -> bool {
    let is_rooted =
        value.starts_with('/') && !(value.len() >= 20 && value.contains(char::is_uppercase));
    is_rooted
        || value.contains("://")
        || ["./", "../", "~/"]
            .iter()
            .any(|start| value.starts_with(start))
}

fn is_type(value: &str) -> bool {
    value.starts_with(char::is_uppercase)
        && TYPE_ENDINGS.iter().any(|ending| value.ends_with(ending))
}

/// A call, an index, a field or a reference.
fn is_code(value: &str) -> bool {
    let operand = value.trim_start_matches(['&', '*', '!', '@', ':', '$', '-', '+']);
    let end = operand.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    let (path, rest) = operand.split_at(end.unwrap_or(operand.len()));
    let goes_on = ["(", "[", "<", "{", "->", "::", "?.", "!("]
        .iter()
        .any(|next| rest.starts_with(next));
    let is_whole = rest.is_empty() && !(has_digit(path) && looks_generated(path));
    let is_qualified = path.trim_end_matches('.').contains('.') || operand.len() < value.len();
    value.starts_with(['(', '[', '{', '`', '\\'])
        || is_path_of_identifiers(path) && (goes_on || is_whole && is_qualified)
}

fn is_path_of_identifiers(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_.".contains(c))
}
