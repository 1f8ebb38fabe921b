//! A moment with the offset of whoever recorded it, as git keeps dates.

use std::str::FromStr;

use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::Error;

/// Ordered by the moment; serialised as RFC 3339.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "Moment", type = "string"),
    schemars(with = "String", inline)
)]
pub struct Date {
    seconds: i64,
    offset_minutes: i32,
}

impl Date {
    /// Real histories hold absurd dates, so values are clamped to what RFC 3339 can write.
    pub(crate) fn new(seconds: i64, offset_minutes: i32) -> Self {
        const YEAR_1: i64 = -62_135_510_400;
        const YEAR_9999: i64 = 253_370_764_800;
        let is_real = (-1439..=1439).contains(&offset_minutes);
        Self {
            seconds: seconds.clamp(YEAR_1, YEAR_9999),
            offset_minutes: if is_real { offset_minutes } else { 0 },
        }
    }

    /// Reads git's raw form, `1700000000 -0700`.
    pub(crate) fn from_raw(text: &str) -> Option<Self> {
        let mut fields = text.split_whitespace();
        let seconds = fields.next()?.parse().ok()?;
        let offset = fields.next().and_then(|zone| zone.parse::<i32>().ok());
        let offset = offset.unwrap_or(0);
        Some(Self::new(seconds, offset / 100 * 60 + offset % 100))
    }

    /// A moment with no recorded offset, such as a file's, on this machine's clock.
    pub(crate) fn local(moment: Timestamp) -> Self {
        let offset = TimeZone::system().to_offset(moment);
        Self::new(moment.as_second(), offset.seconds() / 60)
    }

    /// Since the Unix epoch.
    pub fn seconds(self) -> i64 {
        self.seconds
    }

    pub(crate) fn zoned(self) -> ZonedDateTime {
        let offset = Offset::from_seconds(self.offset_minutes * 60).unwrap_or(Offset::UTC);
        let moment = Timestamp::from_second(self.seconds).unwrap_or(Timestamp::UNIX_EPOCH);
        moment.to_zoned_datetime(TimeZone::fixed(offset))
    }

    /// `2023-07-15`
    pub fn day(self) -> String {
        self.zoned().strftime("%Y-%m-%d").to_string()
    }

    /// `2023-07-15 14:02 -0700`
    pub fn minute(self) -> String {
        self.zoned().strftime("%Y-%m-%d %H:%M %z").to_string()
    }

    pub fn rfc3339(self) -> String {
        self.zoned().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wrong = |cause: jiff::Error| Error::usage(cause.to_string());
        let moment: Timestamp = text.parse().map_err(wrong)?;
        let offset = Pieces::parse(text).map_err(wrong)?.to_numeric_offset();
        let minutes = offset.map_or(0, |offset| offset.seconds() / 60);
        Ok(Self::new(moment.as_second(), minutes))
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.rfc3339())
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_keeps_its_authors_offset() {
        let date = Date::from_raw("1689454920 -0730").unwrap();
        assert_eq!(date.minute(), "2023-07-15 13:32 -0730");
        assert_eq!(date.rfc3339(), "2023-07-15T13:32:00-07:30");
        assert_eq!(date.rfc3339().parse::<Date>().unwrap(), date);
    }

    #[test]
    fn absurd_dates_still_round_trip() {
        for raw in [
            "99999999999999999 +0000",
            "-99999999999999 -2359",
            "5 +051800",
        ] {
            let date = Date::from_raw(raw).unwrap();
            assert_eq!(date.rfc3339().parse::<Date>().unwrap(), date, "{raw}");
        }
    }
}
