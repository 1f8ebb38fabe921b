//! Object ids, SHA-1 or SHA-256.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::error::{Error, ErrorKind};

/// Displayed and serialised in full.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(type = "string"),
    schemars(with = "String", inline)
)]
pub struct Oid {
    bytes: [u8; 32],
    len: u8,
}

impl Oid {
    pub(crate) fn from_bytes(raw: &[u8]) -> Option<Self> {
        if !matches!(raw.len(), 20 | 32) {
            return None;
        }
        let mut bytes = [0; 32];
        bytes[..raw.len()].copy_from_slice(raw);
        let len = raw.len() as u8;
        Some(Self { bytes, len })
    }

    pub(crate) fn from_hex(hex: &[u8]) -> Option<Self> {
        if !matches!(hex.len(), 40 | 64) {
            return None;
        }
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
        let mut bytes = [0; 32];
        for (byte, pair) in bytes.iter_mut().zip(hex.chunks_exact(2)) {
            *byte = digit(pair[0])? << 4 | digit(pair[1])?;
        }
        let len = (hex.len() / 2) as u8;
        Some(Self { bytes, len })
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    /// The seven digits that people read.
    pub fn short(&self) -> String {
        let mut hex = self.to_string();
        hex.truncate(7);
        hex
    }

    /// git's placeholder for "no object".
    pub(crate) fn is_zero(&self) -> bool {
        self.bytes == [0; 32]
    }

    /// Reads an id that git printed.
    pub(super) fn from_output(output: &[u8]) -> Result<Self, Error> {
        Self::from_hex(output.trim_ascii()).ok_or_else(|| {
            let output = String::from_utf8_lossy(output);
            Error::new(ErrorKind::Git, format!("'{output}' is not an object id"))
        })
    }

    pub(super) fn to_git2(self) -> Result<git2::Oid, git2::Error> {
        git2::Oid::from_bytes(self.as_bytes())
    }
}

/// For this module's readers, and not promised.
#[doc(hidden)]
impl From<git2::Oid> for Oid {
    fn from(id: git2::Oid) -> Self {
        let mut bytes = [0; 32];
        let raw = id.as_bytes();
        bytes[..raw.len()].copy_from_slice(raw);
        let len = raw.len() as u8;
        Self { bytes, len }
    }
}

impl FromStr for Oid {
    type Err = Error;

    fn from_str(hex: &str) -> Result<Self, Error> {
        Self::from_output(hex.as_bytes())
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.as_bytes().iter();
        bytes.try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

impl fmt::Debug for Oid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Serialize for Oid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Oid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let hex = String::deserialize(deserializer)?;
        hex.parse().map_err(serde::de::Error::custom)
    }
}
