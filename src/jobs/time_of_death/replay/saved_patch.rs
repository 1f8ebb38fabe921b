//! A patch as somebody saved it, turned back into one that git reads.

use std::sync::LazyLock;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use regex::bytes::Regex;

/// The upper halves of code pages 437 and 850. Windows PowerShell reads git's UTF-8 in one of
/// them before it saves the text as UTF-16.
const CONSOLE_CODE_PAGES: [&str; 2] = [
    "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
     └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}",
    "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
     └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}",
];

static COLOURED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?m)^\x1b\[[0-9;]*m@@ -").ok());
static COLOUR: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").ok());

/// Undoes a byte-order mark, UTF-16, colours, bare CRs and a lost final newline. Other bytes stay, since the
/// files that it patches need not be UTF-8.
pub fn decode(saved: &[u8]) -> Vec<u8> {
    let unmarked = match saved {
        [1..=255, 0, 1..=255, 0, ..] => Some((UTF_16LE, 0)),
        [0, 1..=255, 0, 1..=255, ..] => Some((UTF_16BE, 0)),
        _ => None,
    };
    let mut patch = match Encoding::for_bom(saved).or(unmarked) {
        Some((encoding, mark)) if encoding == UTF_8 => saved[mark..].to_vec(),
        Some((encoding, mark)) => {
            let text = encoding.decode_without_bom_handling(&saved[mark..]).0;
            text.as_bytes().to_vec()
        }
        None => saved.to_vec(),
    };
    // Only PowerShell's own encodings: a mark, or none and UTF-16.
    if patch.len() != saved.len() {
        patch = CONSOLE_CODE_PAGES
            .iter()
            .find_map(|page| ungarble(&patch, page))
            .unwrap_or(patch);
    }
    if let (Some(coloured), Some(colour)) = (&*COLOURED, &*COLOUR)
        && coloured.is_match(&patch)
    {
        patch = colour.replace_all(&patch, &b""[..]).into_owned();
    }
    if !patch.contains(&b'\n') {
        patch = patch.replace("\r", "\n");
    }
    if !patch.ends_with(b"\n") {
        patch.push(b'\n');
    }
    // Binary data ends at an empty line, which editors trim from the end of a file.
    let last_file = patch.rsplit_str("\ndiff --git ").next().unwrap_or_default();
    if last_file.contains_str("\nGIT binary patch") {
        patch.push(b'\n');
    }
    patch
}

/// Real accents next to never spell valid UTF-8 in a code page, so success is proof enough.
fn ungarble(text: &[u8], upper_half: &str) -> Option<Vec<u8>> {
    let byte = |character: char| match u8::try_from(character) {
        Ok(byte) if byte.is_ascii() => Some(byte),
        _ => (128..=255)
            .zip(upper_half.chars())
            .find(|pair| pair.1 == character)
            .map(|pair| pair.0),
    };
    let bytes: Vec<u8> = text.chars().map(byte).collect::<Option<_>>()?;
    bytes.is_utf8().then_some(bytes)
}

/// Whether it is a mail whose body a mail program has encoded.
pub fn is_encoded_mail(patch: &[u8]) -> bool {
    let mut headers = patch.lines().take_while(|line| !line.is_empty());
    headers.any(|header| {
        let header = header.to_ascii_lowercase();
        let value = header.strip_prefix(b"content-transfer-encoding:");
        value.is_some_and(|value| matches!(value.trim(), b"quoted-printable" | b"base64"))
    })
}

/// The texts to try, most literal first, each with whether line endings are to be ignored.
pub fn readings(patch: &[u8]) -> Vec<(Vec<u8>, bool)> {
    let exact = (!has_windows_endings(patch)).then(|| (patch.to_vec(), false));
    let unix = with_unix_endings(patch);
    let plain = Some(without_git_headers(&unix)).filter(|plain| *plain != unix);
    let legacy = in_latin_1(&unix);
    let others = [unix].into_iter().chain(plain).chain(legacy);
    let others = others.map(|text| (text, true));
    exact.into_iter().chain(others).collect()
}

/// An editor that opens the patch of a Latin-1 file may save it as Unicode.
fn in_latin_1(patch: &[u8]) -> Option<Vec<u8>> {
    let text = patch.to_str().ok().filter(|text| !text.is_ascii())?;
    let (bytes, _, is_lossy) = WINDOWS_1252.encode(text);
    (!is_lossy).then(|| bytes.into_owned())
}

/// Under `--relative` or `--no-index`, git's paths are no better than those of a plain diff.
/// A header that tells of more than new content stays.
fn without_git_headers(patch: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = patch.lines_with_terminator().collect();
    let is_header = |at: usize| match &lines[at..] {
        [first, second, ..] => first.starts_with(b"diff --git ") && second.starts_with(b"index "),
        _ => false,
    };
    let is_of_text = |at: usize| {
        lines
            .get(at + 2)
            .is_some_and(|line| line.starts_with(b"--- "))
    };
    let kept = (0..lines.len()).filter(|&at| !(is_header(at) && is_of_text(at)));
    bstr::concat(kept.map(|at| lines[at]))
}

/// Whether its own lines end in CRLF, so that those of the files' lines say nothing.
fn has_windows_endings(patch: &[u8]) -> bool {
    let mut lines = patch.lines_with_terminator();
    let header = lines.find(|line| line.starts_with(b"+++ ") || line.starts_with(b"diff --git "));
    header.is_some_and(|header| header.ends_with(b"\r\n"))
}

/// Whether it was made under `diff.noprefix`: a header then names its file twice alike.
pub fn lacks_prefixes(patch: &[u8]) -> bool {
    let mut names = patch
        .lines()
        .filter_map(|line| line.strip_prefix(b"diff --git "));
    names.any(|names| {
        let (first, rest) = names.split_at(names.len() / 2);
        rest.strip_prefix(b" ") == Some(first)
    })
}

pub fn with_unix_endings(text: &[u8]) -> Vec<u8> {
    let lines = text
        .lines_with_terminator()
        .map(|line| match line.strip_suffix(b"\n") {
            Some(line) => [line.trim_end_with(|c| c == '\r'), b"\n"],
            None => [line, b""],
        });
    lines.flatten().flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::jobs::time_of_death::replay::plain_diff::with_repository_paths;
    use crate::testing::seeded;

    #[test]
    fn what_powershell_garbled_is_restored_and_real_accents_are_kept() {
        assert!(
            CONSOLE_CODE_PAGES
                .iter()
                .all(|page| page.chars().count() == 128)
        );
        assert_eq!(
            decode("\u{feff}+caf├⌐ ΓÇö".as_bytes()),
            "+café —\n".as_bytes()
        );
        assert_eq!(decode("\u{feff}+caf├®".as_bytes()), "+café\n".as_bytes());
        assert_eq!(decode("\u{feff}+café\n".as_bytes()), "+café\n".as_bytes());
        assert_eq!(decode(b"+caf\xe9\n"), b"+caf\xe9\n");
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn no_file_makes_it_panic(
            text in r#"((--- |\+\+\+ |@@ -0,0 |diff --git |)(/dev/null|[ab/.\t"\\é]{0,6})\r?\n){0,9}"#,
            bytes in prop::collection::vec(prop::sample::select(&[0, 10, 45, 254, 255][..]), 0..9),
        ) {
            for saved in [text.as_bytes(), &bytes] {
                let patch = decode(saved);
                let placed = with_repository_paths(&patch, b"a", |path| Ok(path.len() == 3)).unwrap();
                prop_assert_eq!(placed.lines().count(), patch.lines().count());
            }
        }
    }
}
