//! Reads a number out of a check's output, as tools print them.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

use super::ValueUnit;
use crate::base::error::{Error, Result};

/// Digits, then an exponent.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let digits =
        r"[0-9]{1,3}(?:\.[0-9]{3})+,[0-9]+|[0-9]+(?:[,_'\u{202f}][0-9]+)*(?:\.[0-9]+)?|\.[0-9]+";
    let pattern = format!(r"({digits})([eE][-+]?[0-9]+)?");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// In seconds or bytes, if it had a unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Amount {
    pub value: f64,
    pub unit: Option<ValueUnit>,
}

#[derive(Debug, Clone)]
pub struct NumberReader(Regex);

impl NumberReader {
    pub fn new(pattern: &str) -> Result<Self> {
        let refuse = |why: &str| {
            Error::usage(format!("bad value '{pattern}' for --measure: {why}")).hint(
                r"give time, memory, or a pattern with the number in a group, as in 'size: (\d+)'",
            )
        };
        let regex = RegexBuilder::new(pattern).multi_line(true).build();
        let regex = regex.map_err(|cause| {
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default();
            refuse(cause.trim_start_matches("error: "))
        })?;
        if regex.captures_len() == 1 && !pattern.contains(r"\d") && !pattern.contains("0-9") {
            return Err(refuse("it has no group"));
        }
        Ok(Self(regex))
    }

    /// Adds the amounts that are new. Two are enough to know that the pattern is ambiguous.
    pub fn read(&self, text: &str, found: &mut Vec<Amount>) {
        let matches = self.0.captures_iter(text);
        for amount in matches.flat_map(|captures| amounts_in(text, &captures)) {
            if found.len() > 1 {
                return;
            } else if !found.contains(&amount) {
                found.push(amount);
            }
        }
    }
}

/// A group may hold only part of a number, as `(\d+)` does of `1,234.5 ms`. Unless the pattern
/// itself goes on there, the rest is read too.
fn amounts_in(text: &str, captures: &Captures) -> Vec<Amount> {
    let whole = captures.get_match();
    let group = captures.iter().skip(1).flatten().next().unwrap_or(whole);
    let is_numeric = |c: char| c.is_ascii_digit() || ".,_'".contains(c);
    let start = match group.start() == whole.start() {
        true => text[..group.start()].trim_end_matches(is_numeric).len(),
        false => group.start(),
    };
    let goes_on = text[group.end()..whole.end()].starts_with(is_numeric);
    let text = if goes_on { &text[..group.end()] } else { text };
    let (mut amounts, mut at) = (Vec::new(), start);
    while let Some((amount, place)) = next_amount(text, at).filter(|it| it.1.start < group.end()) {
        amounts.extend((place.end > group.start()).then_some(amount));
        at = place.end;
    }
    amounts
}

/// The first amount from `from` on, and where it stands.
pub fn next_amount(text: &str, from: usize) -> Option<(Amount, std::ops::Range<usize>)> {
    let found = NUMBER.captures_at(text, from)?;
    let place = found.get_match().range();
    let exponent = found.get(2).map_or("", |exponent| exponent.as_str());
    let number: f64 = (plain_digits(&found[1]) + exponent).parse().ok()?;
    let rest = text[place.end..].trim_start_matches([' ', '\u{a0}']);
    let after = rest.trim_start_matches(char::is_alphabetic);
    let (word, mut end) = (&rest[..rest.len() - after.len()], text.len() - after.len());
    // As in `1m2.5s`. Alone, an `m` could be anything.
    let smaller = matches!(word, "h" | "m" | "min")
        .then(|| next_amount(text, end))
        .flatten()
        .filter(|(it, at)| it.unit == Some(ValueUnit::Seconds) && at.start <= end + 1);
    let is_rate = after.starts_with("/s");
    // As in `26498 min.js`.
    let is_a_name = after
        .strip_prefix(['.', '-', '_', '='])
        .is_some_and(|it| it.starts_with(char::is_alphanumeric));
    let word = if is_a_name { "" } else { word };
    let (scale, unit) = match word {
        "m" if smaller.is_some() => (60.0, Some(ValueUnit::Seconds)),
        _ => unit_named(word).unwrap_or_else(|| {
            end = place.end;
            (1.0, None)
        }),
    };
    let mut value = number * scale;
    if let Some((smaller, at)) = smaller {
        (value, end) = (value + smaller.value, at.end);
    }
    // The dash of `run-3` is no minus.
    let before = text[..place.start].strip_suffix(['-', '−']);
    if before.is_some_and(|before| !before.ends_with(|c: char| c.is_alphanumeric() || c == '-')) {
        value = -value;
    }
    let unit = unit.filter(|_| !is_rate);
    (value.is_finite()).then_some((Amount { value, unit }, place.start..end))
}

/// A comma parts thousands if three digits follow it, and is otherwise a decimal point.
fn plain_digits(digits: &str) -> String {
    let is_decimal = digits.rsplit_once(',').is_some_and(|(whole, last)| {
        !last.contains('.') && (last.len() != 3 || whole.contains('.') || whole == "0")
    });
    match digits.rsplit_once(',').filter(|_| is_decimal) {
        Some((whole, last)) => format!(
            "{}.{last}",
            whole.replace(|c: char| !c.is_ascii_digit(), "")
        ),
        None => digits.replace(|c: char| !c.is_ascii_digit() && c != '.', ""),
    }
}

fn unit_named(word: &str) -> Option<(f64, Option<ValueUnit>)> {
    let seconds = |scale| Some((scale, Some(ValueUnit::Seconds)));
    let lower = word.to_lowercase();
    match lower
        .strip_suffix('s')
        .filter(|it| it.len() > 2)
        .unwrap_or(&lower)
    {
        _ if word == "m" || word == "b" => None,
        "ns" | "nsec" | "nanosecond" => seconds(1e-9),
        "us" | "µs" | "μs" | "usec" | "microsecond" => seconds(1e-6),
        "ms" | "msec" | "millisecond" => seconds(1e-3),
        "s" | "sec" | "second" => seconds(1.0),
        "min" | "minute" => seconds(60.0),
        "h" | "hour" => seconds(3600.0),
        "b" | "byte" => Some((1.0, Some(ValueUnit::Bytes))),
        name => {
            let power = "kmgt".find(name.chars().next()?)? as i32 + 1;
            let (base, unit) = match &name[1..] {
                "" => (1000_f64, None),
                "b" | "byte" => (1000.0, Some(ValueUnit::Bytes)),
                "i" | "ib" => (1024.0, Some(ValueUnit::Bytes)),
                _ => return None,
            };
            Some((base.powi(power), unit))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::value_in_words;
    use super::*;
    use crate::testing::seeded;

    fn read(pattern: &str, text: &str) -> Vec<Amount> {
        let mut found = Vec::new();
        NumberReader::new(pattern).unwrap().read(text, &mut found);
        found
    }

    #[test]
    fn numbers_are_read_as_tools_print_them() {
        for (pattern, text, words) in [
            (r"(\d+)", "total 1,234.5", "1,234"),
            (r"took (\S+)", "took 1.2e3", "1,200"),
            (r"took (.*)", "took 980 ms", "980 ms"),
            (r"took ([\d.]+)", "took 1.2 s", "1.2 s"),
            (r"took (\d+)", "took 12µs", "12 µs"),
            (r"(\d+) ms", "in 1,234 ms", "1.23 s"),
            (r"real\s+(.*)", "real\t1m2.5s", "62.5 s"),
            (r"size (.*)", "size 1.5 MiB", "1.57 MB"),
            (r"size (.*)", "size 980 kB.", "980 kB"),
            (r"^(\S+)", "1.2M\tdist", "1,200,000"),
            (r"(\d+) tests", "ran 12 tests", "12"),
            (r"Dauer (.*)", "Dauer 1,5 s", "1.5 s"),
            (r"Summe (.*)", "Summe 1.234,75", "1,235"),
            (r"^(\d+),\d+$", "12,345", "12"),
            (r"score: (\S+)", "score: -0.25", "-0.25"),
            (r"run-(\d+)", "run-3", "3"),
            (r"([\d.]+) .B/s", "2.5 MB/s", "2,500,000"),
            (r"=(\d+)", "a=7 b=7", "7"),
            (r"(\d+)", "26498 min.js", "26,498"),
        ] {
            let found = read(pattern, text).into_iter();
            let found = Vec::from_iter(found.map(|it| value_in_words(it.value, it.unit)));
            assert_eq!(found, [words], "{pattern} in {text}");
        }
    }

    #[test]
    fn no_number_and_several_numbers_are_told_apart() {
        assert_eq!(read(r"size (\S+)", "size unknown\n7"), []);
        assert_eq!(read(r"(\d+) ms", "3 ms\n4 ms\n5 ms").len(), 2);
        assert_eq!(read(r"took (.*)", "took 3 to 4").len(), 2);
        assert!(NumberReader::new("cpu").is_err() && NumberReader::new("(").is_err());
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn what_is_written_is_read_back(value in 1e-6..1e12_f64, kind in 0..3_usize) {
            let unit = [None, Some(ValueUnit::Seconds), Some(ValueUnit::Bytes)][kind];
            let found = read("is (.*)", &format!("it is {}", value_in_words(value, unit)));
            prop_assert!(found[0].unit == unit && (found[0].value / value - 1.0).abs() < 0.006);
        }

        #[test]
        fn no_text_panics(text in "[0-9,.eE_ mhsµİk−-]{0,24}") {
            prop_assert!(read("(.)", &text).iter().all(|it| it.value.is_finite()));
        }
    }
}
