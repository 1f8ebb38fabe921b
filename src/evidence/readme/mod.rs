//! A README as paragraphs that read as they would on a page: no badges, tags or link targets.

mod finding;

use std::borrow::Cow;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::regex;

pub use finding::{chore_words, descriptions, instructions};

pub struct Paragraph {
    /// From 1.
    pub line: usize,
    /// The last one above it, if any.
    pub heading: String,
    /// Code is indented by four spaces.
    pub text: String,
}

/// Drops what a page would not show. Other words in angle brackets, such as `<file>`, are the author's.
fn without_html(text: &str) -> Cow<'_, str> {
    regex!(r"(?is)<!--.*?-->|&nbsp;|</?(?:[abip]|br|div|em|h[1-6r]|img|picture|source|span|strong|su[bp]|details|summary)(?:\s[^>]*|/)?>").replace_all(text, "")
}

/// How the directives of reStructuredText and AsciiDoc begin. Their prose reads well as Markdown.
const DIRECTIVES: [&str; 3] = [".. ", ":", "image:"];

pub fn paragraphs(source: &str) -> Vec<Paragraph> {
    let breaks: Vec<usize> = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
    let (mut paragraphs, mut heading) = (Vec::new(), String::new());
    // The words since the last paragraph, and where the first of them is.
    let (mut words, mut start) = (String::new(), None);
    let mut in_image = false;
    for (event, span) in Parser::new(source).into_offset_iter() {
        let written = &source[span.clone()];
        match &event {
            Event::Start(Tag::Image { .. }) => in_image = true,
            Event::End(TagEnd::Image) => in_image = false,
            _ if in_image => {}
            Event::Start(Tag::Item) => {
                words.extend([written.split_whitespace().next().unwrap_or_default(), " "]);
            }
            Event::Text(text) => words.push_str(text),
            Event::Code(_) => words.push_str(written),
            Event::InlineHtml(tag) if tag.to_lowercase().starts_with("<br") => words.push(' '),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                words.push_str(&without_html(written));
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Item) => words.push('\n'),
            Event::Start(Tag::List(_)) => words.push('\n'),
            _ => {}
        }
        start = start.or((!words.trim().is_empty()).then_some(span.start));
        let (is_code, is_heading) = match event {
            Event::End(TagEnd::CodeBlock) => (true, false),
            // One that is as long as a sentence is only a paragraph in large type.
            Event::End(TagEnd::Heading(_)) => (false, words.split_whitespace().count() < 10),
            Event::End(TagEnd::HtmlBlock) => (
                false,
                ["<h1", "<h2", "<h3"]
                    .iter()
                    .any(|tag| written.starts_with(tag)),
            ),
            Event::End(TagEnd::Paragraph) => (false, written.starts_with('=')),
            Event::End(TagEnd::List(_)) => (false, false),
            _ => continue,
        };
        let text = if is_code {
            as_code(&words)
        } else {
            as_prose(&words)
        };
        let line = start
            .take()
            .map(|start| breaks.partition_point(|&at| at < start) + 1);
        words.clear();
        if is_heading {
            heading = text.trim_start_matches(['=', ' ']).replace('\n', " ");
        } else if let Some(line) = line.filter(|_| !text.is_empty()) {
            let heading = heading.clone();
            paragraphs.push(Paragraph {
                line,
                heading,
                text,
            });
        }
    }
    paragraphs
}

fn as_code(words: &str) -> String {
    Vec::from_iter(words.lines().map(|line| format!("    {line}"))).join("\n")
}

fn as_prose(words: &str) -> String {
    let is_read = |line: &&str| {
        line.contains(char::is_alphanumeric) && !DIRECTIVES.iter().any(|it| line.starts_with(it))
    };
    Vec::from_iter(words.lines().map(str::trim).filter(is_read)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let show = |it: Paragraph| format!("README:{} {}|{}", it.line, it.heading, it.text);
        paragraphs(text).into_iter().map(show).collect()
    }

    #[test]
    fn markup_goes_and_each_paragraph_keeps_its_line_and_heading() {
        let text = "<h1 align=\"center\">Tool</h1>\n\n<!-- a\n\nb -->\n[![CI](b.svg)](ci)\n\n\
            A **small** [tool][home] for `<p>` and <file>.\n\nUse\n---\n\n```sh\nrun it\n```\n\n\
            - one\n  - two\n\n[home]: https://example.invalid\n";
        let expected = [
            "README:8 Tool|A small tool for `<p>` and <file>.",
            "README:14 Use|    run it",
            "README:17 Use|- one\n- two",
        ];
        assert_eq!(read(text), expected);
        assert_eq!(read(&text.replace('\n', "\r\n")), expected);
    }

    #[test]
    fn other_plain_formats_read_as_well() {
        let rst = "====\nTool\n====\n\n.. image:: b.svg\n   :target: ci\n\nIt helps.\n";
        assert_eq!(read(rst), ["README:8 Tool|It helps."]);
        assert_eq!(
            read("= Tool\n:toc:\n\nIt helps.\n"),
            ["README:4 Tool|It helps."]
        );
    }
}
