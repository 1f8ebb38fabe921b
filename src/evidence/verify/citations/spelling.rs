//! The ways in which a model writes a citation: `[C3]`, `(c3)`, `[^C3]`, `[source: C3]`, `[5d1c0aa]`.

use regex::regex;

pub const OPENERS: &str = "[({<【（［";
pub const CLOSERS: &str = "])}>】）］";
/// What may stand between the brackets, beside letters and digits.
pub const MARKS: &str = " ,;-–:#^*&†?";
const LABELS: &str = "AND SEE CF ID IDS REF SOURCE SOURCES EVIDENCE MEMORY MEMORIES COMMIT COMMITS";
/// The letters of the ids that our prompts number freely. "(S3)" and "(x86)" are only words.
const LETTERS: &str = "CDFHRTU";
const LONGEST_RANGE: u32 = 20;

/// The ids that `bracket` cites, if it is a citation. It holds its opener, and follows `before`.
pub fn ids<'a>(
    before: &str,
    bracket: &str,
    shown: impl Fn(&str) -> Option<&'a str>,
) -> Option<Vec<String>> {
    let inside = bracket.trim_start_matches(|c| OPENERS.contains(c));
    let upper = inside.to_ascii_uppercase();
    let joined = regex!(r"(?-u:\b)([A-Z])[ -]([0-9])").replace_all(&upper, "$1$2");
    let entries = joined
        .split(|c| MARKS.contains(c) && !"-–".contains(c))
        .filter(|entry| !entry.is_empty() && !LABELS.split(' ').any(|label| label == *entry));
    let is_square = bracket.starts_with(['[', '【', '［']);
    let mut ids = Vec::new();
    for entry in entries {
        let is_hash = regex!("^[0-9A-F]{7,64}$").is_match(entry)
            && (is_square || entry.contains(char::is_alphabetic));
        match is_hash.then(|| entry.to_lowercase()) {
            // A real hash stays a word of the claim, and is checked as one.
            Some(hash) => ids.extend(shown(&hash).is_none().then_some(hash)),
            None => ids.extend(expand(entry)?),
        }
    }
    let is_plain = is_square && joined == upper && regex!("[A-Z][0-9]").is_match(inside);
    let is_like_ours = |id: &String| {
        id.starts_with(|c: char| !c.is_ascii_uppercase())
            || (LETTERS.contains(&id[..1]) && id[1..].parse::<u32>().is_ok())
    };
    let is_cited = |id: &String| shown(id).is_some() || (is_like_ours(id) && !is_literal(before));
    (!ids.is_empty() && (is_plain || ids.iter().all(is_cited))).then_some(ids)
}

/// Whether a bracket here is part of some code, of a quote, or of "C (C99)".
fn is_literal(before: &str) -> bool {
    let count = |mark: char| before.matches(mark).count();
    regex!(r"(?:[A-Za-z0-9_]|(?-u:\b)C )$").is_match(before)
        || count('`') % 2 == 1
        || count('"') % 2 == 1
        || count('“') > count('”')
}

/// `C3` alone, or each id of `C3-C5`.
fn expand(entry: &str) -> Option<Vec<String>> {
    let (first, last) = entry.split_once(['-', '–']).unwrap_or((entry, entry));
    let letters = first.trim_end_matches(|c: char| c.is_ascii_digit());
    if !(1..=2).contains(&letters.len()) || !letters.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return None;
    }
    let number = |id: &str| id.strip_prefix(letters).unwrap_or(id).parse::<u32>().ok();
    let (from, to) = (number(first)?, number(last)?);
    // `[AB-12]` has no number before its dash, so a ticket never gets here.
    let numbers: Vec<u32> = if to.checked_sub(from)? <= LONGEST_RANGE {
        (from..=to).collect()
    } else {
        vec![from, to]
    };
    Some(
        numbers
            .iter()
            .map(|number| format!("{letters}{number}"))
            .collect(),
    )
}
