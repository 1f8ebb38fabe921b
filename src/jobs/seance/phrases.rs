//! Spans of time in words.

use crate::base::text::count;

pub const DAY: i64 = 86_400;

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
