//! Numbers by value, so that `0x400`, `1_024`, `1024L` and `1,024` are one number.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{is_hash, tokens};

/// The value of each number in a text, in order. A version such as `1.2.3` is one number.
pub fn numbers(text: &str) -> Vec<String> {
    tokens(text).filter_map(number_value).collect()
}

/// The value of a token that is a number, in digits or as an English word, less any unit or
/// type suffix. "one" is left out, since it is more often a pronoun.
pub fn number_value(token: &str) -> Option<String> {
    let (value, _) = value_and_unit(token).filter(|_| !is_hash(token))?;
    Some(value)
}

pub(super) fn value_and_unit(token: &str) -> Option<(String, &str)> {
    if !token.starts_with(|c: char| c.is_ascii_digit()) {
        return spelled(token).map(|value| (value.to_string(), ""));
    }
    if let Some(value) = with_radix(token) {
        return Some((value.to_string(), ""));
    }
    let end = token.find(|c: char| !c.is_ascii_digit() && !".,_".contains(c));
    let (digits, unit) = token.split_at(end.unwrap_or(token.len()));
    let digits = digits.replace([',', '_'], "");
    if digits.matches('.').count() > 1 {
        return Some((digits, unit));
    }
    if let Some(exponent) = unit.strip_prefix(['e', 'E'])
        && let (Ok(mantissa), Ok(exponent @ 0..=18)) = (digits.parse::<f64>(), exponent.parse())
    {
        return Some(((mantissa * 10_f64.powi(exponent)).to_string(), ""));
    }
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty());
    let value = match (whole.unwrap_or("0"), fraction.trim_end_matches('0')) {
        (whole, "") => whole.to_owned(),
        (whole, fraction) => format!("{whole}.{fraction}"),
    };
    Some((value, unit))
}

fn with_radix(token: &str) -> Option<u128> {
    let radix = match token.get(..2)? {
        "0x" | "0X" => 16,
        "0o" => 8,
        "0b" => 2,
        _ => return None,
    };
    let digits = token[2..].chars().filter(|&c| c != '_');
    let digits: String = digits.take_while(|c| c.is_digit(radix)).collect();
    u128::from_str_radix(&digits, radix).ok()
}

fn spelled(word: &str) -> Option<usize> {
    const NAMES: &str = "zero one two three four five six seven eight nine ten eleven twelve \
        thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty \
        sixty seventy eighty ninety hundred thousand million";
    static VALUES: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        let values = (0..20)
            .chain((20..=100).step_by(10))
            .chain([1000, 1_000_000]);
        NAMES.split_ascii_whitespace().zip(values).collect()
    });
    let value = VALUES.get(&*word.to_ascii_lowercase());
    value.copied().filter(|&value| value != 1)
}
