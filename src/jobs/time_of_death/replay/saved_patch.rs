//! A patch as somebody saved it, turned back into one that git reads.

use bstr::ByteSlice;

use crate::base::text::{decode_file, has_byte_order_mark};
use crate::jobs::time_of_death::workspace::without_colour;

/// Undoes a byte-order mark, colours, bare CRs and a lost final newline; `None` if it is no text.
/// Without a mark its bytes stay, since they must match files that need not be UTF-8.
pub fn restore(saved: &[u8]) -> Option<Vec<u8>> {
    let text = decode_file(saved)?;
    let is_marked = has_byte_order_mark(saved);
    let mut patch = if is_marked { text.as_bytes() } else { saved }.to_vec();
    if patch
        .lines()
        .any(|line| line.starts_with(b"\x1b[") && line.contains_str("m@@ -"))
    {
        patch = without_colour(&patch);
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
    Some(patch)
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

/// What a comparison of lines overlooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlooked {
    Nothing,
    CarriageReturns,
    /// A terminal pads a patch to its width, an editor trims it, and either may turn it into
    /// Unicode. So it and its files are compared as text, without trailing white space.
    AllButTheText,
}

impl Overlooked {
    pub fn trimmed(self, text: &[u8]) -> Vec<u8> {
        let decoded = (self == Self::AllButTheText)
            .then(|| decode_file(text))
            .flatten();
        let text = decoded.as_deref().map_or(text, str::as_bytes);
        let is_overlooked = |c| match self {
            Self::Nothing => false,
            Self::CarriageReturns => c == '\r',
            Self::AllButTheText => matches!(c, '\r' | ' ' | '\t'),
        };
        let lines = text
            .lines_with_terminator()
            .map(|line| match line.strip_suffix(b"\n") {
                Some(line) => [line.trim_end_with(is_overlooked), b"\n"],
                None => [line, b""],
            });
        lines.flatten().flatten().copied().collect()
    }
}

/// The texts to try, most literal first. The patch's own header shows what happened to its lines.
pub fn readings(patch: &[u8]) -> Vec<(Vec<u8>, Overlooked)> {
    let mut lines = patch.lines_with_terminator();
    let header = lines.find(|line| line.starts_with(b"+++ ") || line.starts_with(b"diff --git "));
    let ways = match header.unwrap_or_default() {
        [.., b' ', b'\n'] | [.., b' ', b'\r', b'\n'] => &[Overlooked::AllButTheText][..],
        [.., b'\r', b'\n'] => &[Overlooked::CarriageReturns, Overlooked::AllButTheText],
        _ => &[
            Overlooked::Nothing,
            Overlooked::CarriageReturns,
            Overlooked::AllButTheText,
        ],
    };
    let mut readings = Vec::new();
    for &way in ways {
        let text = way.trimmed(patch);
        let plain = Some(without_git_headers(&text)).filter(|plain| *plain != text);
        readings.extend([text].into_iter().chain(plain).map(|text| (text, way)));
    }
    readings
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::jobs::time_of_death::replay::plain_diff::with_repository_paths;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn no_file_makes_it_panic(
            text in r#"((--- |\+\+\+ |@@ -0,0 |diff --git |)(/dev/null|[ab/.\t"\\é]{0,6})\r?\n){0,9}"#,
            bytes in prop::collection::vec(prop::sample::select(&[0, 10, 45, 254, 255][..]), 0..9),
        ) {
            for saved in [text.as_bytes(), &bytes] {
                let patch = restore(saved).unwrap_or_default();
                let placed = with_repository_paths(&patch, b"a", |path| Ok(path.len() == 3)).unwrap();
                prop_assert_eq!(placed.lines().count(), patch.lines().count());
            }
        }
    }
}
