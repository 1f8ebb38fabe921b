//! Values that come as a flag or from git config, written the same in both.

use std::time::Duration;

use super::MOST_JOBS;
use crate::base::error::{Error, Result};
use crate::base::settings::Settings;

pub fn configured<T>(
    settings: &Settings,
    key: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>> {
    let parse = |text| {
        parse(text).map_err(|cause| {
            Error::usage(format!("bad value '{text}' for {key}: {cause}"))
                .hint(format!("correct or unset {key}"))
        })
    };
    settings.config(key).map(parse).transpose()
}

pub fn parse_jobs(text: &str) -> Result<usize, String> {
    let jobs = text
        .parse()
        .ok()
        .filter(|jobs| (1..=MOST_JOBS).contains(jobs));
    jobs.ok_or_else(|| format!("give a number from 1 to {MOST_JOBS}"))
}

/// A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[digits.len()..] {
        "ms" => Some(0.001),
        "" | "s" => Some(1.0),
        "m" | "min" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    };
    let seconds = unit
        .zip(digits.trim().parse::<f64>().ok())
        .map(|(unit, number)| unit * number);
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| time.as_millis() > 0)
        .ok_or_else(|| "write a time such as 90s, 5m or 1.5h".to_owned())
}
