//! Numbers and lists in words.

use crate::text;

pub const DAY: i64 = 86_400;

/// "1 stash", "2,048 stashes".
pub fn count(number: usize, noun: &str) -> String {
    let counted = text::count(number, noun);
    match (counted.strip_suffix("rys"), counted.strip_suffix('s')) {
        _ if number == 1 => counted,
        (Some(stem), _) => format!("{stem}ries"),
        (_, Some(stem)) if stem.ends_with("sh") || stem.ends_with("ch") => format!("{stem}es"),
        _ => counted,
    }
}

/// "a, b and 3 more", of `total` things of which `items` are the first.
pub fn some_of(items: &[impl AsRef<str>], total: usize, most: usize) -> String {
    let mut names: Vec<_> = items
        .iter()
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect();
    if total > names.len() {
        names.push(format!("{} more", total - names.len()));
    }
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// In the largest unit that says it fairly: "40 minutes", "31 hours", "5 months".
pub fn span(seconds: i64) -> String {
    let (unit, noun) = match seconds {
        ..60 => return "a moment".to_owned(),
        60..7200 => (60, "minute"),
        _ if seconds < 2 * DAY && seconds != DAY => (3600, "hour"),
        _ if seconds < 61 * DAY => (DAY, "day"),
        _ if seconds < 731 * DAY => (2_629_800, "month"),
        _ => (31_557_600, "year"),
    };
    count(usize::try_from(seconds / unit).unwrap_or(usize::MAX), noun)
}

/// "today", "yesterday", "3 years ago".
pub fn days_ago(days: i64) -> String {
    match days {
        ..=0 => "today".to_owned(),
        1 => "yesterday".to_owned(),
        _ => format!("{} ago", span(days.saturating_mul(DAY))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nouns_agree_with_their_numbers() {
        assert_eq!(count(1, "stash"), "1 stash");
        assert_eq!(count(0, "branch"), "0 branches");
        assert_eq!(count(100, "month"), "100 months");
        assert_eq!(count(1_234_567, "repository"), "1,234,567 repositories");
    }

    #[test]
    fn a_cut_list_says_how_many_it_left_out() {
        assert_eq!(some_of(&["a"], 1, 2), "a");
        assert_eq!(some_of(&["a", "b"], 2, 2), "a and b");
        assert_eq!(some_of(&["a", "b", "c"], 9, 2), "a, b and 7 more");
    }

    #[test]
    fn spans_take_the_unit_that_a_person_would() {
        let spans = [5, 2400, 31 * 3600, DAY, 60 * DAY, 400 * DAY, 1100 * DAY].map(span);
        let words = [
            "a moment",
            "40 minutes",
            "31 hours",
            "1 day",
            "60 days",
            "13 months",
            "3 years",
        ];
        assert_eq!(spans, words);
    }
}
