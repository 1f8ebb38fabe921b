//! Reports as JSON, for `--json` and the console.

use serde::Serialize;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::is_unsafe;

const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    schema: u32,
    #[serde(flatten)]
    report: &'a T,
}

/// One object that opens with `"schema"`.
pub fn to_value(report: &impl Serialize) -> Result<serde_json::Value> {
    serde_json::to_value(versioned(report)).map_err(unwritable)
}

fn versioned<T>(report: &T) -> Versioned<'_, T> {
    Versioned {
        schema: SCHEMA,
        report,
    }
}

fn unwritable(cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write JSON: {cause}"))
}

/// The same as text that is safe to print on a terminal.
pub fn to_json(report: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(&versioned(report)).map_err(unwritable)?;
    let mut safe = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        // JSON itself escapes only the ASCII controls.
        if character >= '\x7f' && is_unsafe(character) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    safe.push('\n');
    Ok(safe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_versioned_and_holds_no_raw_control_character() {
        let json = to_json(&serde_json::json!({ "text": "\x1b\u{9b}\u{202e}파" })).unwrap();
        assert_eq!(
            json,
            "{\n  \"schema\": 1,\n  \"text\": \"\\u001b\\u009b\\u202e파\"\n}\n"
        );
    }
}
