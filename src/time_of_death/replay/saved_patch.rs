//! A patch as somebody saved it, turned back into one that git reads.

use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use regex::bytes::Regex;

use crate::error::Result;
use crate::git::{quoted, unquote};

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

/// Undoes a byte-order mark, UTF-16, colours and a lost final newline. Other bytes stay, since the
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
    if !patch.ends_with(b"\n") {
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

/// Whether its own lines end in CRLF, so that those of the files' lines say nothing.
pub fn has_windows_endings(patch: &[u8]) -> bool {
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

/// Gives each file of a plain `diff -u` its path in the repository, whatever the two copies were
/// called. `folder` is where the user is. Files with git's own header are left alone.
pub fn with_repository_paths(
    patch: &[u8],
    folder: &[u8],
    exists: impl Fn(&[u8]) -> Result<bool>,
) -> Result<Vec<u8>> {
    let mut lines: Vec<BString> = patch.lines_with_terminator().map(BString::from).collect();
    let headers = plain_headers(&lines);
    let mut places = Vec::new();
    for header in &headers {
        places.push(header.place(folder, &exists)?);
    }
    // A new file is named in the same way as the others.
    let usual = places.iter().flatten().next().copied();
    for (header, place) in headers.iter().zip(places) {
        let place = place.or(usual).unwrap_or_else(|| header.guess());
        let path = header.path(place, folder);
        let name = |prefix: &[u8], is_absent| {
            if is_absent {
                "/dev/null".to_owned()
            } else {
                quoted(&[prefix, &path].concat())
            }
        };
        let is_added = header.is_added && !exists(&path)?;
        lines[header.at] = format!("--- {}\n", name(b"a/", is_added)).into();
        lines[header.at + 1] = format!("+++ {}\n", name(b"b/", header.is_deleted)).into();
    }
    Ok(bstr::concat(lines))
}

struct PlainHeader {
    /// The index of its `---` line.
    at: usize,
    /// The new name and the old one, as components.
    names: [Vec<BString>; 2],
    is_added: bool,
    is_deleted: bool,
}

/// How to make a path from a header.
#[derive(Clone, Copy)]
struct Place {
    name: usize,
    strip: usize,
    in_folder: bool,
}

impl PlainHeader {
    fn path(&self, place: Place, folder: &[u8]) -> Vec<u8> {
        let named = Some(&self.names[place.name]).filter(|name| !name.is_empty());
        let name = named.unwrap_or(&self.names[1 - place.name]);
        let strip = place.strip.min(name.len().saturating_sub(1));
        let start = Some(folder).filter(|folder| place.in_folder && !folder.is_empty());
        bstr::join(
            "/",
            start
                .into_iter()
                .chain(name[strip..].iter().map(|part| &part[..])),
        )
    }

    /// The longest tail of either name that is a file.
    fn place(
        &self,
        folder: &[u8],
        exists: impl Fn(&[u8]) -> Result<bool>,
    ) -> Result<Option<Place>> {
        let longest = self.names.iter().map(Vec::len).max().unwrap_or(0);
        for kept in (1..=longest).rev().filter(|_| !self.is_added) {
            for (name, in_folder) in [(0, true), (1, true), (0, false), (1, false)] {
                let Some(strip) = self.names[name].len().checked_sub(kept) else {
                    continue;
                };
                let place = Place {
                    name,
                    strip,
                    in_folder,
                };
                if exists(&self.path(place, folder))? {
                    return Ok(Some(place));
                }
            }
        }
        Ok(None)
    }

    fn guess(&self) -> Place {
        let [new, old] = [&self.names[0], &self.names[1]].map(|name| name.first());
        let is_prefixed = new.is_some_and(|new| new == "b" || old.is_some_and(|old| old != new));
        Place {
            name: 0,
            strip: usize::from(is_prefixed),
            in_folder: !is_prefixed,
        }
    }
}

fn plain_headers(lines: &[BString]) -> Vec<PlainHeader> {
    let mut headers = Vec::new();
    let mut is_gits = false;
    for (at, three) in lines.windows(3).enumerate() {
        is_gits |= three[0].starts_with(b"diff --git ");
        let names = three[0]
            .strip_prefix(b"--- ")
            .zip(three[1].strip_prefix(b"+++ "));
        let Some((old, new)) = names.filter(|_| three[2].starts_with(b"@@ -")) else {
            continue;
        };
        if !std::mem::take(&mut is_gits) {
            // `diff -N` dates a missing file at the epoch.
            let is_epoch = ["\t1970-01-01", "\t1969-12-31"]
                .iter()
                .any(|day| new.contains_str(day));
            let names = [components(new), components(old)];
            headers.push(PlainHeader {
                at,
                is_added: names[1].is_empty() || three[2].starts_with(b"@@ -0,0 "),
                is_deleted: names[0].is_empty() || (is_epoch && three[2].contains_str(" +0,0 ")),
                names,
            });
        }
    }
    headers
}

/// None for `/dev/null`.
fn components(field: &[u8]) -> Vec<BString> {
    let name = unquote(field.split_str("\t").next().unwrap_or_default().trim_end());
    let parts = name.split(|byte| b"/\\".contains(byte));
    let parts = parts.filter(|part| !matches!(*part, b"" | b"." | b"..") && name != "/dev/null");
    parts.map(BString::from).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn header_for(old: &str, new: &str, folder: &str) -> String {
        let patch = format!("--- {old}\n+++ {new}\n@@ -1 +1 @@\n-a\n+b\n");
        let exists = |path: &[u8]| Ok(path == b"src/app.py" || path == b"app.py");
        let patch = with_repository_paths(patch.as_bytes(), folder.as_bytes(), exists).unwrap();
        patch.lines().nth(1).unwrap().to_str().unwrap().to_owned()
    }

    #[test]
    fn a_plain_diff_finds_its_file_whatever_the_copies_were_called() {
        for (old, new, folder) in [
            (
                "src/app.py.orig\t2024-01-01 10:00",
                "src/app.py\t2024-01-02",
                "",
            ),
            ("./src/app.py", "/tmp/fixed.py", ""),
            ("old/src/app.py", "new/src/app.py", ""),
            ("app.py~", "app.py", "src"),
            ("C:\\work\\src\\app.py", "C:\\work\\src\\app.new", ""),
        ] {
            assert_eq!(
                header_for(old, new, folder),
                "+++ \"b/src/app.py\"",
                "{old}"
            );
        }
    }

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
