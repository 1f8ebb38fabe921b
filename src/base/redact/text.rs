//! [`Redacted`]. Its fields are private to this file, so that it can only be made by redaction,
//! from the program's own words, or from other redacted text.

use std::fmt;
use std::ops::{Deref, Range};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{MARKER, margin, secret_spans};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(type = "string"),
    schemars(with = "String", inline)
)]
pub struct Redacted {
    text: String,
    hidden: usize,
}

pub fn redact(text: &str) -> Redacted {
    let spans = secret_spans(text);
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for span in &spans {
        clean.push_str(&text[copied..span.start]);
        mask_lines(&text[span.clone()], &mut clean);
        copied = span.end;
    }
    clean.push_str(&text[copied..]);
    Redacted {
        text: clean,
        hidden: spans.len(),
    }
}

/// One marker for each line of a secret, so that line numbers hold and a diff stays a diff.
fn mask_lines(secret: &str, clean: &mut String) {
    for (index, line) in secret.split_inclusive('\n').enumerate() {
        let content = line.trim_end_matches(['\r', '\n']);
        let margin = if index == 0 { 0 } else { margin(content) };
        clean.push_str(&content[..margin]);
        if margin < content.len() {
            clean.push_str(MARKER);
        }
        clean.push_str(&line[content.len()..]);
    }
}

impl Redacted {
    /// How many secrets were hidden.
    pub fn hidden(&self) -> usize {
        self.hidden
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn into_string(self) -> String {
        self.text
    }

    pub(crate) fn push(&mut self, part: impl SafeText) {
        part.append_to(self);
    }

    /// Puts one part in place of each `{}`. Other braces are plain text.
    pub(crate) fn format(template: &'static str, parts: &[&dyn SafeText]) -> Self {
        debug_assert_eq!(template.matches("{}").count(), parts.len(), "{template}");
        let mut whole = Self::default();
        let mut parts = parts.iter();
        for words in template.split("{}") {
            whole.push(words);
            if let Some(part) = parts.next() {
                part.append_to(&mut whole);
            }
        }
        whole
    }

    pub(crate) fn join(
        parts: impl IntoIterator<Item = impl SafeText>,
        separator: &'static str,
    ) -> Self {
        let mut whole = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                whole.push(separator);
            }
            whole.push(part);
        }
        whole
    }

    /// The bytes in `range`, narrowed to whole characters that exist.
    #[must_use]
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let end = self.text.floor_char_boundary(range.end);
        let start = self.text.ceil_char_boundary(range.start.min(end));
        let text = &self.text[start..end];
        Self {
            text: text.to_owned(),
            hidden: text.matches(MARKER).take(self.hidden).count(),
        }
    }

    #[must_use]
    pub(crate) fn head(&self, max_bytes: usize) -> Self {
        self.slice(0..max_bytes)
    }
}

/// What may be added to redacted text: more of it, a string literal, or a number.
pub trait SafeText {
    fn append_to(&self, whole: &mut Redacted);
}

impl SafeText for Redacted {
    fn append_to(&self, whole: &mut Redacted) {
        whole.text.push_str(&self.text);
        whole.hidden += self.hidden;
    }
}

impl SafeText for &Redacted {
    fn append_to(&self, whole: &mut Redacted) {
        Redacted::append_to(self, whole);
    }
}

impl SafeText for &'static str {
    fn append_to(&self, whole: &mut Redacted) {
        whole.text.push_str(self);
    }
}

macro_rules! numbers_are_parts {
    ($($number:ty),*) => {$(
        impl SafeText for $number {
            fn append_to(&self, whole: &mut Redacted) {
                whole.text.push_str(&self.to_string());
            }
        }
    )*};
}
numbers_are_parts!(usize, u32, u64, i32, i64);

impl From<&'static str> for Redacted {
    fn from(words: &'static str) -> Self {
        Self::join([words], "")
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl Serialize for Redacted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

/// A stored file may have been edited, so what is read back is redacted again.
impl<'de> Deserialize<'de> for Redacted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| redact(&text))
    }
}
