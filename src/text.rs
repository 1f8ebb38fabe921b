//! Bytes as people really save them, turned into text.

use std::borrow::Cow;

use bstr::ByteSlice;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1252};
use sha2::{Digest, Sha256};

/// git looks this far for a NUL before it calls a file binary.
const BINARY_PROBE: usize = 8000;

/// A file's text without its byte-order mark, or `None` for a binary file. Line endings stay.
pub fn decode_file(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, bom)) => encoding.decode_without_bom_handling(&bytes[bom..]).0,
        None if memchr::memchr(0, &bytes[..bytes.len().min(BINARY_PROBE)]).is_some() => {
            return None;
        }
        None => return Some(decode(bytes)),
    };
    let has_nul = text.bytes().take(BINARY_PROBE).any(|byte| byte == 0);
    (!has_nul).then_some(text)
}

/// UTF-8 where it is valid. Other lines are read in the likeliest legacy encoding, so that one
/// old line does not garble the rest.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let legacy = guess_legacy_encoding(bytes);
    let lines = bytes.lines_with_terminator().map(|line| {
        std::str::from_utf8(line).map_or_else(
            |_| legacy.decode_without_bom_handling(line).0,
            Cow::Borrowed,
        )
    });
    Cow::Owned(lines.collect())
}

fn guess_legacy_encoding(bytes: &[u8]) -> &'static Encoding {
    const SAMPLE_LINES: usize = 200;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut has_foreign_word = false;
    let legacy_lines = bytes.lines_with_terminator().filter(|line| !line.is_utf8());
    for line in legacy_lines.take(SAMPLE_LINES) {
        detector.feed(line, false);
        has_foreign_word |= line
            .windows(4)
            .any(|run| run.iter().all(|byte| !byte.is_ascii()));
    }
    // Lone accents are too little to guess from, and Latin-1 is by far their commonest source.
    if has_foreign_word {
        detector.guess(None, Utf8Detection::Deny)
    } else {
        WINDOWS_1252
    }
}

/// `1 commit`, `1,204 commits`. For nouns that take a plain "s".
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", indicatif::HumanCount(number as u64))
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding_and_vanish() {
        assert_eq!(decode_file(b"\xef\xbb\xbfa\r\n").unwrap(), "a\r\n");
        assert_eq!(decode_file(b"\xff\xfea\0\n\0").unwrap(), "a\n");
        assert_eq!(decode_file(b"\xfe\xff\0a\0\n").unwrap(), "a\n");
    }

    #[test]
    fn a_nul_means_binary() {
        assert_eq!(decode_file(b"\x89PNG\0\0"), None);
        assert_eq!(decode_file(b"\xff\xfe\0\0\0\0"), None);
    }

    #[test]
    fn one_latin_1_line_leaves_the_utf_8_lines_alone() {
        assert_eq!(decode(b"caf\xe9\nna\xc3\xafve\n"), "café\nnaïve\n");
    }

    #[test]
    fn legacy_korean_is_recognised() {
        let text = "// 서버가 느려서 재시도 횟수를 늘렸다\n";
        assert_eq!(decode(&encoding_rs::EUC_KR.encode(text).0), text);
    }
}
