//! A point in time with the offset of whoever was there, and spans of time in words.

use jiff::Timestamp;
use jiff::tz::Offset;
use serde::{Serialize, Serializer};

pub const DAY: i64 = 86_400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub seconds: i64,
    pub offset_seconds: i32,
}

impl Moment {
    /// `2021-03-04`
    pub fn day(self) -> String {
        self.format("%Y-%m-%d")
    }

    /// `2021-03-04 23:41 +0100`
    pub fn minute(self) -> String {
        self.format("%Y-%m-%d %H:%M %z")
    }

    fn format(self, pattern: &str) -> String {
        let instant = Timestamp::from_second(self.seconds).unwrap_or_default();
        let offset = Offset::from_seconds(self.offset_seconds).unwrap_or(Offset::UTC);
        let zoned = instant.to_zoned_datetime(offset.to_time_zone());
        zoned.strftime(pattern).to_string()
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&self.format("%Y-%m-%dT%H:%M:%S%:z"))
    }
}
