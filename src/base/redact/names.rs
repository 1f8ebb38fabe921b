//! How strongly an identifier says that its value is a secret.

/// Every secret name holds one of these.
pub const STEMS: &[&str] = &[
    "auth",
    "credential",
    "key",
    "pass",
    "pwd",
    "secret",
    "token",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    /// `token_v2`, `app_key`, `auth`: only a long, generated value is a secret.
    Faint,
    /// `token`, `credentials`: parsers and HTTP options have these too.
    Fair,
    /// `password`, `api_key`, `GITHUB_TOKEN`: any literal is a secret.
    Strong,
}

const STRONG_ENDINGS: &[&str] = &["passphrase", "passwd", "password", "secret"];
const FAIR_WORDS: &[&str] = &["authorization", "credential", "credentials", "pass", "pwd"];

#[rustfmt::skip]
const KINDS_OF_KEY: &[&str] = &[
    "access", "account", "api", "auth", "encryption", "license", "master", "private", "secret",
    "signing",
];
#[rustfmt::skip]
const KINDS_OF_TOKEN: &[&str] = &[
    "access", "api", "auth", "bearer", "bot", "github", "gitlab", "oauth", "private", "refresh",
    "secret", "session", "slack",
];
/// Keys that are no secret, however random they look.
#[rustfmt::skip]
const OPEN_KEYS: &[&str] = &[
    "cache", "foreign", "host", "idempotency", "partition", "primary", "pub", "public", "sort",
];

pub fn suspicion(name: &str) -> Option<Suspicion> {
    let words = words(name);
    let last = words.last()?.as_str();
    let joined = words.concat();
    let ends_in = |kinds: &[&str], noun: &str| {
        let front = joined.strip_suffix(noun);
        front.is_some_and(|front| kinds.iter().any(|kind| front.ends_with(kind)))
    };
    if STRONG_ENDINGS.iter().any(|ending| joined.ends_with(ending))
        || ends_in(KINDS_OF_KEY, "key")
        || ends_in(KINDS_OF_TOKEN, "token")
    {
        return Some(Suspicion::Strong);
    }
    if last.ends_with("token") || FAIR_WORDS.contains(&last) {
        return Some(Suspicion::Fair);
    }
    let is_open = words.iter().any(|word| OPEN_KEYS.contains(&word.as_str()));
    let is_suspect = |word: &String| {
        STRONG_ENDINGS.contains(&word.as_str())
            || matches!(word.as_str(), "apikey" | "auth" | "secrets" | "token")
            || word == "key" && words.len() > 1
    };
    (!is_open && words.iter().any(is_suspect)).then_some(Suspicion::Faint)
}

/// The lower-case words of an identifier in any style, without its digits.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for c in name.chars() {
        if c.is_ascii_alphabetic() {
            let begins_word =
                !previous.is_ascii_alphabetic() || previous.is_lowercase() && c.is_uppercase();
            match words.last_mut() {
                Some(word) if !begins_word => word.push(c.to_ascii_lowercase()),
                _ => words.push(c.to_ascii_lowercase().into()),
            }
        }
        previous = c;
    }
    words
}
