//! The terms in which the table describes a language.

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    /// Markers of comments that run to the end of the line.
    pub line: &'static [&'static str],
    /// Opening and closing markers. They are tried before `line`.
    pub block: &'static [(&'static str, &'static str)],
    /// Longest opener first.
    pub strings: &'static [StringSyntax],
    pub quirks: &'static [Quirk],
}

impl Syntax {
    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    pub const fn with(mut self, quirks: &'static [Quirk]) -> Self {
        self.quirks = quirks;
        self
    }
}

#[derive(Clone, Copy)]
pub(super) struct StringSyntax {
    pub open: &'static str,
    pub close: &'static str,
    pub escapes: bool,
    pub multiline: bool,
    /// What opens code inside the string. Its last character is the bracket.
    pub interpolation: Option<&'static str>,
}

impl StringSyntax {
    /// On one line, with backslash escapes.
    pub const fn new(mark: &'static str) -> Self {
        Self {
            open: mark,
            close: mark,
            escapes: true,
            multiline: false,
            interpolation: None,
        }
    }

    pub const fn until(mut self, close: &'static str) -> Self {
        self.close = close;
        self
    }

    pub const fn raw(mut self) -> Self {
        self.escapes = false;
        self
    }

    pub const fn multiline(mut self) -> Self {
        self.multiline = true;
        self
    }

    pub const fn interpolating(mut self, opener: &'static str) -> Self {
        self.interpolation = Some(opener);
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quirk {
    /// Block comments nest.
    Nested,
    /// `'"'` is a character, while any other `'` is a lifetime, a prime or a digit separator.
    Chars,
    /// `r#"…"#`, and Swift's `#"…"#`.
    HashRaw,
    /// `R"tag(…)tag"`.
    CppRaw,
    /// `[==[…]==]`, as a string or after a comment marker.
    LongBrackets,
    /// `/…/` where a value is expected.
    Regex,
    /// `%w(…)`, `qw(…)`, `s/…/…/` and `~r/…/`.
    QuoteOperators,
    /// `<<END`, `<<~END`, `<<<END`.
    Heredoc,
    /// `<< END`, which outside a shell is a shift.
    SpacedHeredoc,
    /// A triple-quoted string that stands as a statement, or follows `@doc`.
    Docstrings,
    /// `=begin … =end` and `=pod … =cut`.
    Pod,
    /// `$#`, `$'` and `$"` are variables.
    DollarVariables,
    /// A line comment starts only at the start of a word.
    AfterSpace,
    /// A line comment starts only at the start of a line.
    WholeLine,
    /// A quote mark inside a word is an apostrophe.
    BareWords,
    /// What is indented under `key: |` is text.
    BlockScalars,
    /// `url(//host)` holds no comment.
    CssUrls,
    /// `<script>` and `<style>` hold other languages.
    Embeds,
    /// Only what is inside `<?php … ?>` is code, and `#[` opens an attribute.
    Php,
    /// `-->` and `|--` are operators.
    DashOperators,
}
