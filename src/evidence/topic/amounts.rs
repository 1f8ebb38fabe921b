//! Numbers in prose, and whether they mean a number in code: "a day" and 86400, "96m" and its bytes.

use std::sync::LazyLock;

use regex::Regex;

/// What a number may have been multiplied by between the code and the prose.
pub const UNITS: [f64; 17] = [
    1.0,
    7.0,
    24.0,
    60.0,
    168.0,
    3600.0,
    86_400.0,
    604_800.0,
    1e3,
    6e4,
    3.6e6,
    8.64e7,
    1e6,
    1e9,
    1024.0,
    1_048_576.0,
    1_073_741_824.0,
];

/// The numbers in prose, less tickets and addresses, and with "a day" as 1 and "twice" as 2.
pub fn amounts_in(text: &str) -> Vec<f64> {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"#[0-9]+|[a-z]+://[^ ]+|[A-Z]+-[0-9-]+|v?[0-9]+\.[0-9]+\.[0-9.]+|[A-Za-z]+/[0-9.]+",
        )
        .expect("the pattern is fixed")
    });
    let text = NOISE.replace_all(text, " ");
    let numbers = crate::evidence::words::numbers(&text).into_iter();
    let mut amounts: Vec<f64> = numbers.filter_map(|number| number.parse().ok()).collect();
    for (phrase, amount) in [
        ("twice", 2.0),
        ("a minute", 60.0),
        ("an hour", 3600.0),
        ("a day", 86_400.0),
        ("one day", 86_400.0),
        ("1 day", 86_400.0),
        ("a week", 604_800.0),
    ] {
        amounts.extend(text.contains(phrase).then_some(amount));
    }
    amounts
}

pub fn is_same_amount(a: f64, b: f64) -> bool {
    let (small, large) = (a.min(b), a.max(b));
    a == b
        || (small > 1.0
            && UNITS
                .iter()
                .any(|unit| small * unit == large && (*unit > 24.0 || small * unit > 13.0)))
}
