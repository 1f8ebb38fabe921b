//! A README as paragraphs that read as they would on a page: no badges, tags or link targets.

use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, EvidenceKind};
use crate::base::redact::redact;
use crate::jobs::seance::report::Readme;

/// Each paragraph's title holds its place and the heading above it.
pub(super) fn paragraphs(readme: &Readme) -> Vec<Evidence> {
    let mut paragraphs = Vec::new();
    let mut heading = String::new();
    let mut open: Vec<(usize, String)> = Vec::new();
    let mut fenced = false;
    let text = redact(&readme.text);
    // A last fence closes whatever is open.
    for (number, line) in (1..).zip(without_comments(&text).lines().chain(["```"])) {
        let bare = line.trim();
        let is_fence = bare.starts_with("```") || bare.starts_with("~~~");
        fenced ^= is_fence;
        let is_underline = !fenced
            && open.len() == 1
            && bare.len() > 2
            && bare.chars().all(|c| "=-~^".contains(c))
            && !is_fence;
        let title = bare.trim_start_matches(['#', '=']).strip_prefix(' ');
        let title = title.filter(|_| line.starts_with(['#', '=']));
        let is_tagged = ["<h1", "<h2", "<h3"]
            .iter()
            .any(|tag| bare.starts_with(tag));
        let title = title.or(is_tagged.then_some(bare)).filter(|_| !fenced);
        if is_underline {
            heading = open.remove(0).1;
        } else if fenced && !is_fence {
            open.push((number, format!("    {line}")));
        } else if is_fence || bare.is_empty() || title.is_some() {
            if let Some(&(first, _)) = open.first() {
                let place = format!("{}:{first} {heading}", readme.path);
                let lines: Vec<String> = open.drain(..).map(|(_, line)| line).collect();
                let evidence = Evidence::new(
                    EvidenceKind::Readme,
                    paragraphs.len() + 1,
                    place.trim_end(),
                    redact(&lines.join("\n")),
                );
                paragraphs.push(evidence.at(&readme.path, Some(first)));
            }
            heading = title.map_or(heading, |title| as_read(title).trim().to_owned());
        } else {
            let read = Some(as_read(line)).filter(|read| read.contains(char::is_alphanumeric));
            open.extend(read.map(|read| (number, read)));
        }
    }
    paragraphs
}

/// Line breaks stay, so that line numbers hold.
fn without_comments(text: &str) -> String {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?s)<!--.*?-->|<(?:img|a|source)[ \n][^<>]*>").expect("a constant")
    });
    COMMENT
        .replace_all(text, |found: &regex::Captures| {
            "\n".repeat(found[0].matches('\n').count())
        })
        .into_owned()
}

fn as_read(line: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])|^ *(?:\[[^\]]+\]: |\.\. |:[a-z]+: |image:).*|</?(?:[abip]|br|div|em|h[1-6]|hr|picture|span|strong|su[bp]|details|summary)(?: [^>]*|/)?>|\*\*|^ *> ?|&nbsp;").expect("a constant")
    });
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])").expect("a constant"));
    static EMPHASIS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^| )[*_]([^ *_][^*_]*)[*_]([ .,]|$)").expect("a constant"));
    let line = &["<br>", "<Br>", "<br/>", "<br />"]
        .iter()
        .fold(line.to_owned(), |line, tag| line.replace(tag, " "));
    let line = &EMPHASIS.replace_all(line, "$1$2$3");
    LINK.replace_all(&MARKUP.replace_all(line, ""), "$1")
        .trim_end()
        .to_owned()
}
