//! Counts, times and odds in words. Reports carry these words, so that front ends cannot disagree.

use super::search::{Outcome, Phase, RunCounts};

impl RunCounts {
    /// `fails 1 of 4`: one failure is news, however many runs passed.
    pub(crate) fn in_words(self) -> String {
        match (self.passes, self.failures) {
            (0, 0) if self.untestable == 0 => "untested".to_owned(),
            (0, 0) => "untestable".to_owned(),
            (passes, 0) => format!("passes {passes} of {passes}"),
            (_, failures) => format!("fails {failures} of {}", self.tested()),
        }
    }
}

impl Outcome {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Untestable => "untestable",
        }
    }
}

impl Phase {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Ends => "ends",
            Self::Search => "search",
            Self::Confirm => "confirm",
            Self::Narrow => "narrow",
            Self::Replay => "replay",
        }
    }
}

/// Rounded down, and never to certainty.
pub fn percent(probability: f64) -> String {
    format!("{}%", ((probability * 1000.0).floor() / 10.0).min(99.9))
}

pub fn duration(milliseconds: u128) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds} ms"),
        1..10 => format!("{seconds}.{} s", milliseconds % 1000 / 100),
        10..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}
