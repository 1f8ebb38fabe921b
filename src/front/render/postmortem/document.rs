//! A Markdown document to share. Whatever it is given is redacted, shortened and escaped.

use crate::base::markdown;
use crate::front::render::sharing::Sharing;

pub struct Writeup<'a> {
    sharing: &'a Sharing,
    blocks: Vec<String>,
}

/// Markdown for one line, made only by a [`Document`].
pub struct Inline(String);

impl std::ops::Add for Inline {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(format!("{} {}", self.0, other.0))
    }
}

impl<'a> Writeup<'a> {
    pub fn new(sharing: &'a Sharing) -> Self {
        Self {
            sharing,
            blocks: Vec::new(),
        }
    }

    pub fn text(&self, text: impl AsRef<str>) -> Inline {
        Inline(markdown::text(&self.sharing.text(text.as_ref())))
    }

    pub fn code(&self, code: impl AsRef<str>) -> Inline {
        Inline(markdown::code(&self.sharing.text(code.as_ref())))
    }

    pub fn heading(&mut self, level: usize, text: impl AsRef<str>) {
        self.blocks
            .push(format!("{} {}", "#".repeat(level), self.text(text).0));
    }

    pub fn paragraph(&mut self, text: impl AsRef<str>) {
        self.line(self.text(text));
    }

    pub fn line(&mut self, line: Inline) {
        self.blocks.push(line.0);
    }

    pub fn quotation(&mut self, text: &str) {
        self.blocks.push(format!("> {}", self.text(text).0));
    }

    pub fn list(&mut self, items: Vec<Inline>) {
        let items = Vec::from_iter(items.iter().map(|item| format!("- {}", item.0)));
        self.blocks
            .extend((!items.is_empty()).then(|| items.join("\n")));
    }

    pub fn block(&mut self, language: &'static str, text: &str) {
        self.blocks
            .push(markdown::block(language, &self.sharing.text(text)));
    }

    pub fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) {
        let row =
            |cells: [String; N]| format!("| {} |", cells.map(|cell| self.text(cell).0).join(" | "));
        let head = [
            row(titles.map(str::to_owned)),
            format!("|{}", "---|".repeat(N)),
        ];
        let table = Vec::from_iter(head.into_iter().chain(rows.map(row))).join("\n");
        self.blocks.push(table);
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }
}
