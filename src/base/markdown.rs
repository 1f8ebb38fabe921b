//! Text that stays text in a Markdown file, whatever backticks, HTML or links it holds.

use super::text::neutralise;

/// Prose on one line, safe in a paragraph, a heading, a list item or a table's cell.
pub fn text(raw: &str) -> String {
    let line = neutralise(raw);
    let characters: Vec<char> = line.trim().chars().collect();
    let digits = characters.iter().take_while(|c| c.is_ascii_digit()).count();
    let is_word_at = |at: Option<usize>| {
        let neighbour = at.and_then(|at| characters.get(at));
        neighbour.is_some_and(|c| c.is_alphanumeric())
    };
    let is_ascii_word_at =
        |at: Option<usize>| at.is_some_and(|at| characters[at].is_ascii_alphanumeric());
    let mut safe = String::with_capacity(line.len());
    let mut letters = characters.iter().copied().enumerate().peekable();
    while let Some((at, character)) = letters.next() {
        // A forge notifies whoever is named, unless the name is in a code span.
        let opens_name = || is_word_at(Some(at + 1)) || characters.get(at + 1) == Some(&'_');
        if character == '@' && opens_name() && !is_ascii_word_at(at.checked_sub(1)) {
            let is_name = |(_, it): &(usize, char)| it.is_alphanumeric() || "@_-/.".contains(*it);
            let name = std::iter::from_fn(|| Some(letters.next_if(is_name)?.1));
            safe.push_str(&format!("`@{}`", String::from_iter(name)));
            continue;
        }
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' => true,
            '_' => !is_word_at(at.checked_sub(1)) || !is_word_at(Some(at + 1)),
            '-' | '+' | '=' => at == 0,
            '.' | ')' => at > 0 && at == digits && !is_word_at(Some(at + 1)),
            _ => false,
        };
        match character {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            _ if is_markup => safe.extend(['\\', character]),
            _ => safe.push(character),
        }
    }
    safe
}

/// A link, if the address is a web page's; else only the label.
pub fn link(label: &str, address: Option<&str>) -> String {
    let page = address.and_then(|address| url::Url::parse(address).ok());
    match page.filter(|page| matches!(page.scheme(), "http" | "https")) {
        // Parsing has escaped spaces and angle brackets.
        Some(page) => format!(
            "[{}](<{}>)",
            text(label),
            page.as_str().replace('\\', "%5C")
        ),
        None => text(label),
    }
}

/// A code span. Not for a table's cell, where a bar would still end the cell.
pub fn code(raw: &str) -> String {
    let line = neutralise(raw);
    let fence = "`".repeat(longest_backticks(&line) + 1);
    let is_padded = line.is_empty() || line.starts_with(['`', ' ']) || line.ends_with(['`', ' ']);
    let padding = if is_padded { " " } else { "" };
    format!("{fence}{padding}{line}{padding}{fence}")
}

/// A fenced block that nothing inside it can close. It must start a line.
pub fn block(language: &'static str, raw: &str) -> String {
    let fence = "`".repeat(longest_backticks(raw).max(2) + 1);
    let mut block = format!("{fence}{language}\n");
    for line in raw.lines() {
        let between_tabs: Vec<_> = line.split('\t').map(neutralise).collect();
        block.push_str(&between_tabs.join("\t"));
        block.push('\n');
    }
    block + &fence
}

fn longest_backticks(text: &str) -> usize {
    let runs = text.split(|character| character != '`');
    runs.map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn html_links_and_emphasis_become_text() {
        assert_eq!(
            text("<img src=x> ![a](b) *c* `d` e|f &amp;"),
            r"&lt;img src=x&gt; !\[a\](b) \*c\* \`d\` e\|f &amp;amp;"
        );
    }

    #[test]
    fn a_name_mentions_nobody() {
        assert_eq!(
            text("@ann and (@org/team), 파@bo @_cy a@b.example"),
            "`@ann` and (`@org/team`), 파`@bo` `@_cy` a@b.example"
        );
    }

    #[test]
    fn text_cannot_open_a_block() {
        assert_eq!(text("    # one\n\n- two"), r"\# one  - two");
        assert_eq!(text("- a"), r"\- a");
        assert_eq!(text("12. a"), r"12\. a");
    }

    #[test]
    fn ordinary_prose_is_left_readable() {
        let prose = "1.2 s in max_retries (see a-b.py)!";
        assert_eq!(text(prose), prose);
        assert_eq!(text("__init__"), r"\_\_init\_\_");
    }

    #[test]
    fn an_address_cannot_leave_its_link() {
        let hostile = Some("https://example.org/a>) ![b](c)?\\");
        assert_eq!(
            link("#1", hostile),
            r"[\#1](<https://example.org/a%3E)%20![b](c)?%5C>)"
        );
        assert_eq!(link("a", Some("command:run")), "a");
    }

    #[test]
    fn a_span_outlasts_its_own_backticks() {
        assert_eq!(code("a"), "`a`");
        assert_eq!(code("`a``"), "``` `a`` ```");
    }

    #[test]
    fn a_block_keeps_tabs_and_shows_escape_sequences() {
        assert_eq!(block("", "\ta\x1b[2J\r\n"), "```\n\ta␛[2J\n```");
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_markdown_parser_reads_back_only_the_text(raw in r"[a1@ _*`~#<>&!\[\]()|.=+\\-]{0,30}") {
            use pulldown_cmark::{Event, Options, Parser, Tag};
            let mut read = String::new();
            for event in Parser::new_ext(&text(&raw), Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Text(words) => {
                        prop_assert!(!regex::regex!(r"(^|[^a1])@[a1]").is_match(&words), "{words}");
                        read.push_str(&words);
                    }
                    Event::Code(name) if name.starts_with('@') => read.push_str(&name),
                    Event::Start(Tag::Paragraph) | Event::End(_) => {}
                    markup => prop_assert!(false, "{markup:?}"),
                }
            }
            prop_assert_eq!(read, raw.trim());
        }

        #[test]
        fn nothing_closes_a_block_early(raw in "[`~ a<\\n\\r]{0,60}") {
            let block = block("text", &raw);
            let fence = block.lines().last().unwrap();
            prop_assert_eq!(block.matches(fence).count(), 2);
            prop_assert!(!block.contains('\r'));
        }
    }
}
