//! Bytes as people really save them, turned into text; and numbers and lists, put into words.

use std::borrow::Cow;

use bstr::ByteSlice;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use sha2::{Digest, Sha256};

/// git looks this far for a NUL before it calls a file binary.
const BINARY_PROBE: usize = 8000;
/// How a file that git-crypt has encrypted starts in the history.
pub const GIT_CRYPT_HEADER: &[u8] = b"\0GITCRYPT\0";
/// chardetng is slow, and a trace reads a file at every commit that changed it.
const LINES_TO_GUESS_FROM: usize = 200;

/// A file's text, or `None` for a binary file. Line endings stay.
pub fn decode_file(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let has_nul = |bytes: &[u8]| bytes[..bytes.len().min(BINARY_PROBE)].contains(&0);
    // UTF-16 is full of NULs until it is decoded.
    let may_be_text = !has_nul(bytes) || has_byte_order_mark(bytes);
    may_be_text
        .then(|| decode(bytes))
        .filter(|text| !has_nul(text.as_bytes()))
}

pub fn has_byte_order_mark(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some()
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    decode_declared(bytes, None)
}

/// The one place where bytes become text. A byte-order mark decides, and is dropped. Otherwise the
/// whole is UTF-8, or else in the encoding that `label` names, or else in chardetng's guess.
pub fn decode_declared<'a>(bytes: &'a [u8], label: Option<&[u8]>) -> Cow<'a, str> {
    let encoding = match label.and_then(Encoding::for_label) {
        Some(declared) if !declared.is_ascii_compatible() => declared,
        // Many commits declare a legacy encoding and hold UTF-8 all the same.
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        Some(declared) => declared,
        None if mixes_encodings(bytes) => UTF_8,
        None => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            let telling = bytes
                .lines_with_terminator()
                .filter(|line| !line.is_ascii());
            for line in telling.take(LINES_TO_GUESS_FROM) {
                detector.feed(line, false);
            }
            detector.guess(None, Utf8Detection::Deny)
        }
    };
    encoding.decode(bytes).0
}

/// With a byte-order mark, with CRLF, with both, and with both in UTF-16.
pub fn as_windows_saves(text: &str) -> [Vec<u8>; 4] {
    let crlf = text.replace('\n', "\r\n");
    let both = format!("\u{feff}{crlf}");
    let wide = both.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [
        format!("\u{feff}{text}").into(),
        crlf.into(),
        both.into(),
        wide,
    ]
}

/// Whether it is mostly UTF-8, but not wholly. No encoding is right for that, so what is not UTF-8
/// is read as U+FFFD.
pub fn mixes_encodings(bytes: &[u8]) -> bool {
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        stray += usize::from(!chunk.invalid().is_empty());
    }
    let is_utf_16 = Encoding::for_bom(bytes).is_some_and(|(marked, _)| marked != UTF_8);
    (1..=sound).contains(&stray) && !is_utf_16
}

/// A character that moves the cursor, starts an escape sequence or reorders what is shown.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text for one line of a terminal: control characters are shown, not obeyed.
pub fn neutralise(text: &str) -> Cow<'_, str> {
    const CONTROL_PICTURES: u32 = 0x2400;
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\t' => safe.push_str("    "),
            '\n' => safe.push(' '),
            '\0'..='\x1f' => safe.extend(char::from_u32(CONTROL_PICTURES + u32::from(character))),
            _ if is_unsafe(character) => safe.push(char::REPLACEMENT_CHARACTER),
            _ => safe.push(character),
        }
    }
    Cow::Owned(safe)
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

pub fn capitalised(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// `512 B`, `38.20 MB`.
pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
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
    fn escape_sequences_are_shown_and_not_obeyed() {
        assert_eq!(neutralise("a\x1b[2Jb\rc\u{9b}d\u{202e}e"), "a␛[2Jb␍c�d�e");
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
    fn one_latin_1_line_does_not_garble_the_utf_8_around_it() {
        let mixed = b"caf\xe9\nna\xc3\xafve\n";
        assert!(mixes_encodings(mixed));
        assert_eq!(decode(mixed), "caf\u{fffd}\nnaïve\n");
    }

    #[test]
    fn text_wholly_in_a_legacy_encoding_is_read() {
        use encoding_rs::{EUC_KR, GB18030, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
        for (encoding, text) in [
            (WINDOWS_1252, "# Kept high because the café drops calls.\n"),
            (
                WINDOWS_1252,
                "# Größer, weil der Server Anfragen verliert.\n",
            ),
            (WINDOWS_1252, "José Müller (synthetic)"),
            (GB18030, "# 网关会连续丢弃请求，所以重试七次。\n"),
            (EUC_KR, "// 서버가 느려서 재시도 횟수를 늘렸다\n"),
            (SHIFT_JIS, "// サーバーが遅いので回数を増やした\n"),
            (WINDOWS_1251, "// Сервер теряет запросы под нагрузкой\n"),
        ] {
            let bytes = encoding.encode(text).0;
            assert!(!mixes_encodings(&bytes), "{text}");
            assert_eq!(decode(&bytes), text);
        }
    }
}
