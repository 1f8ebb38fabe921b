//! Values given to a secret name, in code, config files, headers and command lines.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::names::{self, STEMS, Suspicion};
use super::values::{has_digit, is_placeholder, is_secret_literal, is_secret_word, is_shouted};
use super::{line_after, line_before, run_length};

/// How far a name reaches on each side of its stem, and how much of a value is judged.
const NAME_REACH: usize = 48;
const JUDGED_BYTES: usize = 160;

/// What stands between a name and its value. It is compiled when the first secret name is met.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u) ^ (?:
          (?P<pair> "? ,? \s+ [-+]? [\ \t]* "? value "? (?: :[\ \t]* | = ) )
        | (?: \[\d*\] )? (?: [\ \t]*:[\ \t]* | [\ \t]+ ) [&\w] [\w\ .&'<>\[\]|?]*? \ = [\ \t]* (?P<typed> ["'] )
        | (?: \\?["'] )? (?: \] | \[\d*\] )? [\ \t]* (?: => | [?!=]==? | :?= | : ) [\ \t]*
          (?: \r?\n [-+]? [\ \t]+ (?P<wrapped> ["'] ) [^\s"']+ (?: $ | ["'] [,;\r\n] | ["'] $ ) )?
        | (?P<argument> ["'] , [\ \t]* | \( | [\ \t]+ (?: (?: is | was | to ) \  )? )
        | (?P<tag> > )
    )"#;
    Regex::new(pattern).expect("the pattern is a constant, and tested")
});

/// A secret name, and where it stands.
struct Name<'a> {
    text: &'a str,
    suspicion: Suspicion,
    /// The line up to the name.
    before: &'a str,
    end: usize,
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let starts_of = |stem: &'static str| memmem::find_iter(lower.as_bytes(), stem);
    let mut stems: Vec<usize> = STEMS.iter().copied().flat_map(starts_of).collect();
    stems.sort_unstable();

    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut done = 0;
    for stem in stems {
        if stem < done {
            continue;
        }
        let front = line_before(text, stem, NAME_REACH).bytes().rev();
        let start = stem - front.take_while(|&byte| in_name(byte)).count();
        let end = stem + run_length(line_after(text, stem, NAME_REACH), in_name);
        done = end;
        let Some(suspicion) = names::suspicion(&text[start..end]) else {
            continue;
        };
        let name = Name {
            text: &text[start..end],
            suspicion,
            before: line_before(text, start, JUDGED_BYTES),
            end,
        };
        if let Some(span) = value_of(text, &name) {
            done = span.end;
            spans.push(span);
        }
    }
    // A bearer token needs no name.
    let bearers = starts_of("bearer ").filter_map(|word| after_scheme(text, word));
    spans.extend(bearers.filter(|span| span.len() >= 16));
    spans
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

fn value_of(text: &str, name: &Name) -> Option<Range<usize>> {
    let window = &text[name.end..text.floor_char_boundary(name.end + JUDGED_BYTES)];
    let link = LINK.captures(window.as_bytes())?;
    let quote = link.name("typed").or(link.name("wrapped"));
    let start = name.end + quote.map_or(link.get(0)?.end(), |quote| quote.start());
    let sign = &text[name.end..start];

    if link.name("tag").is_some() {
        let (value, _) = line_after(text, start, JUDGED_BYTES).split_once("</")?;
        let is_secret =
            name.before.ends_with('<') && is_secret_literal(name.text, name.suspicion, value);
        return is_secret.then_some(start..start + value.len());
    }
    if link.name("argument").is_some() {
        return argument(text, start, name, sign);
    }
    if name.text.to_ascii_lowercase().ends_with("authorization") {
        let quotes = run_length(line_after(text, start, 2), |byte| b"\\\"'".contains(&byte));
        if let Some(span) = after_scheme(text, start + quotes) {
            return Some(span);
        }
    }
    if matches!(
        line_after(text, start, 4).trim_end(),
        "|" | "|-" | ">" | ">-"
    ) {
        return indented_block(text, start, name);
    }
    if opening_quote(line_after(text, start, 8)).is_some() {
        // In prose, as in "credential: `fill` now asks twice", backticks mark a name.
        let is_prose = sign.trim() == ":" && text[start..].starts_with('`');
        // A parser compares its tokens with words.
        let is_parsing = sign.contains("==") && name.suspicion < Suspicion::Strong;
        return quoted(text, start, name)
            .filter(|span| !(is_prose || is_parsing) || has_digit(&text[span.clone()]));
    }
    let is_setting = link.name("pair").is_some() || is_laid_out_as_setting(text, start, name, sign);
    bare(text, start, name, is_setting).or_else(|| fallback(text, start, name))
}

/// `define("DB_PASSWORD", "…")`, `setPassword("…")`, `--password …` and "the password is …".
/// Lists and other prose look the same, so the value has to speak for itself.
fn argument(text: &str, start: usize, name: &Name, sign: &str) -> Option<Range<usize>> {
    if name.before.trim_end().ends_with("#define") {
        return quoted(text, start, name);
    }
    let is_spaced = sign.starts_with([' ', '\t']) && name.text.ends_with(char::is_alphabetic);
    let is_word = |span: &Range<usize>| is_spaced && !text[span.clone()].contains(['=', '.']);
    let span =
        quoted(text, start, name).or_else(|| bare(text, start, name, false).filter(is_word))?;
    let value = &text[span.clone()];
    let is_telling = value.len() >= 6 && has_digit(value) && !value.contains(' ');
    (is_telling && name.suspicion == Suspicion::Strong).then_some(span)
}

/// The literal in `secret: process.env.SECRET || "…"`.
fn fallback(text: &str, start: usize, name: &Name) -> Option<Range<usize>> {
    let (first, rest) = line_after(text, start, JUDGED_BYTES).split_once(' ')?;
    let operator = ["|| ", "?? ", "?: ", "or "]
        .into_iter()
        .find(|operator| rest.starts_with(operator))?;
    quoted(text, start + first.len() + 1 + operator.len(), name)
}

/// The credentials in `Bearer …` or `Basic …`.
fn after_scheme(text: &str, start: usize) -> Option<Range<usize>> {
    let (scheme, rest) = line_after(text, start, JUDGED_BYTES).split_once(' ')?;
    let in_token = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+/=.~".contains(&byte);
    let token = rest[..run_length(rest, in_token)].trim_end_matches('.');
    let is_word = !has_digit(token) && !token.chars().skip(1).any(char::is_uppercase);
    let is_known = ["basic", "bearer", "token"].contains(&scheme.to_ascii_lowercase().as_str());
    if !is_known || token.len() < 6 || is_word && token.len() < 16 || is_placeholder(token) {
        return None;
    }
    let start = start + scheme.len() + 1;
    let whole = &text[start..start + run_length(&text[start..], in_token)];
    Some(start..start + whole.trim_end_matches('.').len())
}

/// The length of a literal's opening, with any prefix such as `b`, and the quote that closes it.
fn opening_quote(line: &str) -> Option<(usize, &'static str)> {
    const QUOTES: [&str; 6] = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"];
    let prefix = run_length(line, |byte| b"bfruL@".contains(&byte)).min(2);
    let quote = QUOTES
        .into_iter()
        .find(|quote| line[prefix..].starts_with(quote))?;
    Some((prefix + quote.len(), quote))
}

fn quoted(text: &str, start: usize, name: &Name) -> Option<Range<usize>> {
    let (opening, quote) = opening_quote(line_after(text, start, 8))?;
    let start = start + opening;
    let judged = line_after(text, start, JUDGED_BYTES);
    let length = literal_length(judged, quote);
    // In `input("Password: ")` the quote closes the literal that holds the name.
    let is_inside_literal =
        !text[name.end..].starts_with(quote) && name.before.matches(quote).count() % 2 == 1;
    if is_inside_literal && !judged.starts_with(char::is_alphanumeric) {
        return None;
    }
    is_secret_literal(name.text, name.suspicion, &judged[..length])
        .then(|| start..start + literal_length(&text[start..], quote))
}

/// Up to the closing quote, or the end of a line that was cut off.
fn literal_length(rest: &str, quote: &str) -> usize {
    let bytes = rest.as_bytes();
    let mut at = 0;
    while let [byte, after @ ..] = &bytes[at..] {
        // YAML and SQL escape a single quote by doubling it.
        let is_escape = matches!(
            (byte, after),
            (b'\\', [b'\\' | b'"' | b'\'', ..]) | (b'\'', [b'\'', ..])
        );
        let closes =
            bytes[at..].starts_with(quote.as_bytes()) && !(is_escape && quote == "'" && at > 0);
        if closes || b"\r\n".contains(byte) {
            break;
        }

        at += if is_escape { 2 } else { 1 };
    }
    at
}

fn bare(text: &str, start: usize, name: &Name, is_setting: bool) -> Option<Range<usize>> {
    let in_list = name.before.ends_with(['?', '&', ';']);
    let word = |rest: &str| {
        let ends =
            |c: char| c.is_whitespace() || "\"'`".contains(c) || in_list && "&;#".contains(c);
        let word = &rest[..rest.find(ends).unwrap_or(rest.len())];
        word.trim_end_matches([',', ';', ')', '}', '.', ':', '\\'])
            .len()
    };
    let judged = line_after(text, start, JUDGED_BYTES);
    is_secret_word(
        name.text,
        name.suspicion,
        &judged[..word(judged)],
        is_setting,
    )
    .then(|| start..start + word(&text[start..]))
}

/// `NAME=word`, `--name=word` and `?name=word` anywhere; `name: word` alone on its line; and
/// `name = word` alone on its line and not indented, as in an INI file.
fn is_laid_out_as_setting(text: &str, start: usize, name: &Name, sign: &str) -> bool {
    let line = line_after(text, start, JUDGED_BYTES);
    let value = line.split(" #").next().unwrap_or(line).trim_end();
    let margin = name
        .before
        .trim_end_matches(|c: char| c.is_alphanumeric() || "._".contains(c));
    let is_alone = margin
        .trim_start_matches([' ', '\t', '+', '-', '#', '\u{feff}'])
        .is_empty()
        && !value.contains(' ')
        && !value.ends_with([',', ';', ')', '{', '.']);

    match sign {
        "=" => {
            // As in a log line; a keyword argument would end in a comma or a bracket.
            let word = line.split(' ').next().unwrap_or(line);
            let is_field = name.before.ends_with(' ') && word.ends_with(char::is_alphanumeric);
            is_alone
                || is_field
                || is_shouted(name.text)
                || name.text.starts_with("--")
                || name.before.ends_with(['?', '&', ';'])
        }
        _ if sign.trim() == "=" => {
            is_alone && margin.len() <= 1 && name.before == margin && !value.contains('_')
        }
        _ => is_alone && sign.trim() == ":",
    }
}

/// The lines of a YAML block under `name: |`.
fn indented_block(text: &str, sign: usize, name: &Name) -> Option<Range<usize>> {
    let indent = |line: &str| run_length(line, |byte| b" \t+-".contains(&byte));
    let first = sign + text[sign..].find('\n')? + 1;
    let lines = text[first..].split_inclusive('\n');
    let block = lines.take_while(|line| indent(line) > name.before.len() + indent(name.text));
    let opening = line_after(text, first, JUDGED_BYTES);
    let value = opening[indent(opening)..].trim_end();
    if value.starts_with("BEGIN ") || !is_secret_literal(name.text, name.suspicion, value) {
        return None;
    }
    let end = first + block.map(str::len).sum::<usize>();
    let start = first + indent(opening);
    (start < end).then(|| start..start + text[start..end].trim_end().len())
}
