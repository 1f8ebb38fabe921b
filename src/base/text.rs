//! Bytes as people really save them, turned into text; and numbers and lists, put into words.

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

/// `1 commit`, `1,204 commits`, `2 stashes`, `2 repositories`.
pub fn count(number: usize, noun: &str) -> String {
    let (stem, ending) = match noun.strip_suffix("ry") {
        _ if number == 1 => (noun, ""),
        Some(stem) => (stem, "ries"),
        None if noun.ends_with("sh") || noun.ends_with("ch") => (noun, "es"),
        None => (noun, "s"),
    };
    format!("{} {stem}{ending}", indicatif::HumanCount(number as u64))
}

/// "a, b and 3 more", of `total` things of which `items` are the first.
pub fn some_of(items: &[impl AsRef<str>], total: usize, most: usize) -> String {
    let mut names: Vec<_> = items
        .iter()
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect();
    if total > names.len() {
        names.push(format!("{} more", total - names.len()));
    }
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// "a, b, c and 4 more". A fourth name is no longer than "1 more", so it is given.
pub fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.collect();
    some_of(&names, names.len(), if names.len() == 4 { 4 } else { 3 })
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
    fn nouns_agree_with_their_numbers() {
        assert_eq!(count(1, "stash"), "1 stash");
        assert_eq!(count(0, "branch"), "0 branches");
        assert_eq!(count(100, "month"), "100 months");
        assert_eq!(count(1_234_567, "repository"), "1,234,567 repositories");
    }

    #[test]
    fn a_cut_list_says_how_many_it_left_out() {
        assert_eq!(some_of(&["a"], 1, 2), "a");
        assert_eq!(some_of(&["a", "b"], 2, 2), "a and b");
        assert_eq!(some_of(&["a", "b", "c"], 9, 2), "a, b and 7 more");
        assert_eq!(listed("a b c d".split(' ')), "a, b, c and d");
        assert_eq!(listed("a b c d e".split(' ')), "a, b, c and 2 more");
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
