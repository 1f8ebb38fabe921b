//! Dates and times of day, however they are written.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];
const MONTH: &str = "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?\
    |Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?";
const PARTS: [&str; 5] = ["year", "month", "day", "hour", "minute"];

/// Whichever parts were stated, in the order of `PARTS`.
#[derive(Debug)]
pub(super) struct WrittenDate {
    pub written: String,
    parts: [Option<usize>; 5],
}

impl WrittenDate {
    /// Whether `other` states all that this does.
    pub fn is_borne_out_by(&self, other: &Self) -> bool {
        self.parts
            .iter()
            .zip(other.parts)
            .all(|(&mine, theirs)| mine.is_none() || mine == theirs)
    }

    pub fn year(&self) -> Option<usize> {
        self.parts[0]
    }

    pub fn names_a_day(&self) -> bool {
        self.parts[2].is_some()
    }
}

/// The dates in a text, and the text without them.
pub(super) fn extract(text: &str) -> (Vec<WrittenDate>, String) {
    static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let (year, month) = ("(?<year>[12][0-9]{3})", format!("(?<month>{MONTH})"));
        let day = "(?<day>[0-9]{1,2})(?:st|nd|rd|th)?";
        let edge = r"(?-u:\b)";
        let forms = [
            format!("{edge}{year}[-/](?<month>[0-9]{{1,2}})[-/]{day}T?"),
            format!("(?:{year}[년年] ?)?(?<month>[0-9]{{1,2}})[월月](?: ?{day}[일日])?"),
            format!(r"{edge}{day}\.(?<month>[0-9]{{1,2}})\.{year}"),
            format!("{edge}{day}(?: of)? {month}(?:,? {year})?{edge}"),
            format!(r"{edge}{month}\.? {day}(?:,? {year})?{edge}"),
            format!("{edge}{month}(?: of|,)? {year}{edge}"),
            format!("{edge}[Ii]n {month}{edge}"),
            format!(
                "{edge}(?<hour>[0-9]{{1,2}}):(?<minute>[0-9]{{2}})(?::[0-9]{{2}})?(?: ?[+-][0-9]{{2}}:?[0-9]{{2}})?{edge}"
            ),
        ];
        forms
            .iter()
            .map(|form| Regex::new(form).expect("a constant"))
            .collect()
    });
    let mut dates = Vec::new();
    let mut rest = text.to_owned();
    for form in FORMS.iter() {
        let take_date = |found: &Captures| {
            let part = |name| {
                let written = found.name(name)?.as_str();
                let by_name = MONTHS.iter().position(|month| written.starts_with(month));
                by_name
                    .map(|index| index + 1)
                    .or_else(|| written.parse().ok())
            };
            dates.push(WrittenDate {
                written: found[0].to_owned(),
                parts: PARTS.map(part),
            });
            " "
        };
        rest = form.replace_all(&rest, take_date).into_owned();
    }
    (dates, rest)
}
