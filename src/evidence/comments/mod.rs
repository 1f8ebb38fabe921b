//! Tells comments and docstrings from code, by language.
//!
//! This is a lexer for strings and comments only, driven by the table in `languages`. It makes
//! one pass, and a construct that never closes cannot make it slow.

mod blocks;
mod languages;
mod lexer;
mod literals;
mod syntax;
#[cfg(test)]
mod tests;

/// A run of comment lines that reads as one text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    /// Counted from 1.
    pub first_line: usize,
    /// Inclusive.
    pub last_line: usize,
    /// Without markers or decoration: one line of text for each line of the file.
    pub text: String,
    /// Whether its first line also holds code, which is then what it speaks of.
    pub trails_code: bool,
    /// A docstring, or a comment in the language's documentation style.
    pub is_doc: bool,
}

impl Block {
    /// The line of the file that holds this byte of `text`.
    pub fn line_at(&self, offset: usize) -> usize {
        let before = self.text.bytes().take(offset);
        self.first_line + before.filter(|&byte| byte == b'\n').count()
    }
}

#[derive(Debug, Clone)]
pub struct Comments {
    /// `None` for an unknown language, in which no comment is found.
    pub language: Option<&'static str>,
    /// In the file's order.
    pub blocks: Vec<Block>,
    code: String,
    line_starts: Vec<usize>,
}

impl Comments {
    /// A line (from 1) without its comments and trailing space; empty past the end.
    pub fn code(&self, line: usize) -> &str {
        let Some(&start) = self.line_starts.get(line.wrapping_sub(1)) else {
            return "";
        };
        let end = self.line_starts.get(line).copied();
        self.code[start..end.unwrap_or(self.code.len())].trim_end()
    }
}

/// Reads a whole file. The language comes from its name, or else from its `#!` line.
pub fn scan(path: &str, text: &str) -> Comments {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    read(text, languages::detect(path, text))
}

fn read(text: &str, language: Option<&languages::Language>) -> Comments {
    let spans = language.map_or_else(Vec::new, |language| lexer::spans(text, &language.syntax));
    let mut code = String::with_capacity(text.len());
    let mut copied = 0;
    for span in &spans {
        code.push_str(&text[copied..span.whole.start]);
        if !code.is_empty() && !code.ends_with(char::is_whitespace) {
            code.push(' ');
        }
        code.extend(text[span.whole.clone()].matches('\n'));
        copied = span.whole.end;
    }
    code.push_str(&text[copied..]);
    let mut comments = Comments {
        language: language.map(|language| language.name),
        blocks: Vec::new(),
        line_starts: line_starts(&code),
        code,
    };
    comments.blocks = blocks::gather(text, &spans, &comments);
    comments
}

/// The name of the language that [`scan`] would read a file in.
pub fn language(path: &str, text: &str) -> Option<&'static str> {
    languages::detect(path, text).map(|language| language.name)
}

/// Whether a file is written for people: a README, a changelog, a manual.
pub fn is_prose_file(path: &str) -> bool {
    let name = languages::file_name(path).to_ascii_lowercase();
    let prose = [
        "md", "markdown", "mdx", "rst", "adoc", "asciidoc", "txt", "rdoc", "org", "pod", "textile",
    ];
    let bare = [
        "readme",
        "changelog",
        "changes",
        "news",
        "history",
        "release-notes",
        "todo",
        "notes",
        "install",
        "faq",
        "contributing",
        "hacking",
    ];
    match name.rsplit_once('.') {
        _ if name == "cmakelists.txt" || name.starts_with("requirements") => false,
        Some((_, extension)) => prose.contains(&extension),
        None => bare.contains(&name.as_str()),
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    std::iter::once(0).chain(after_newlines).collect()
}
