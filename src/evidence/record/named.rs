//! Finds where a file defines a function, a class or a constant, in any language.

use crate::evidence::history::Version;
use crate::evidence::history::tokens::{definition, lexemes, start_of};

/// Words that stand right before the name that they declare.
const DECLARERS: &str = "class def define defmacro defmodule defn defp defun enum fn fun func \
    function interface macro macro_rules message mod module namespace object proc protocol record \
    struct sub trait type union";
/// Words that start a statement in which `name(` is a call.
const CALLERS: &str = "assert await case catch defer elif else elsif for go if match new raise \
    return switch throw unless until when while with yield";

/// How surely a line defines a name, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Body,
    Value,
    /// A prototype, a field or a member of an enum.
    Mention,
}

/// The lines from zero that define `name` in the surest way found, the outermost first.
pub fn definitions(version: &Version, name: &str) -> Vec<usize> {
    let mut parts = name.split(['.', ':', '#']).filter(|part| !part.is_empty());
    let Some(own) = parts.next_back() else {
        return Vec::new();
    };
    let owner = parts.next_back();
    let is_owned = |line: &usize| {
        let mut around = std::iter::once(*line).chain(version.enclosing_within(*line, usize::MAX));
        owner.is_none_or(|owner| around.any(|at| lexemes(version.code(at)).any(|it| it == owner)))
    };
    let holders = version.lines_holding(own).filter(is_owned);
    let found = holders.filter_map(|line| Some((form(version, line, own)?, line)));
    let mut found: Vec<(Form, usize)> = found.collect();
    found.sort_by_key(|&(form, line)| (form, version.indent(line), line));
    let surest = found.first().map(|(form, _)| *form);
    let alike = found.into_iter().filter(|(form, _)| Some(*form) == surest);
    alike.map(|(_, line)| line).collect()
}

/// The lines of the block that a line opens, going by indentation.
pub fn body(version: &Version, line: usize) -> impl Iterator<Item = usize> + '_ {
    (line + 1..version.line_count()).take_while(move |&at| {
        let code = version.code(at).trim();
        code.is_empty()
            || code.starts_with(['{', ')', '#'])
            || version.indent(at) > version.indent(line)
    })
}

fn form(version: &Version, line: usize, name: &str) -> Option<Form> {
    let code = start_of(version.code(line)).trim();
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let (before, after) = code
        .match_indices(name)
        .map(|(at, _)| (&code[..at], &code[at + name.len()..]))
        .find(|(before, after)| !before.ends_with(is_in_name) && !after.starts_with(is_in_name))?;
    let after = after.trim_start();
    let is_among = |list: &str, word: Option<&str>| list.split(' ').any(|it| Some(it) == word);
    let words = || lexemes(before).filter(|it| it.starts_with(is_in_name) && *it != "self");
    // `struct pool *p` and `struct pool;` only use the name.
    let is_use = after.starts_with(['*', ';', ')', ',']) && !code.starts_with("mod ");
    let is_argument = before.matches('(').count() > before.matches(')').count();
    if is_argument {
        return None;
    }
    if is_among(DECLARERS, words().last()) && !is_use && !before.contains(['"', '\'', '(']) {
        return Some(Form::Body);
    }
    // Go puts the type between the name and its value.
    let is_typed_value = matches!(before.trim(), "" | "const" | "var")
        && matches!(after.split_whitespace().nth(1), Some("="));
    if is_typed_value || definition(code).is_some_and(|(defined, _)| defined == name) {
        return Some(Form::Value);
    }
    let is_call = is_among(CALLERS, words().next())
        || before.contains(['=', '"', '\'', '!', '|'])
        || before.ends_with('.');
    if is_call {
        return None;
    }
    if after.starts_with(['(', '<']) && opens_a_body(version, line) {
        return Some(Form::Body);
    }
    let is_typed = words().next().is_some() && !before.trim_end().ends_with(['.', '>', ':']);
    let is_member = before.is_empty() && matches!(after, "" | ",");
    let is_declared = is_typed && after.starts_with(['(', ';', ':', '[', ',']);
    (is_member || is_declared || before.trim() == "}").then_some(Form::Mention)
}

/// Whether a brace follows the brackets that a line opens, before the statement ends.
fn opens_a_body(version: &Version, line: usize) -> bool {
    const MOST_LINES: usize = 16;
    let (mut depth, mut lines_after) = (0_usize, 0);
    for at in line..line + MOST_LINES {
        let code = start_of(version.code(at));
        if lines_after > 0 && !code.trim_start().starts_with(['{', ':']) && !code.contains("throws")
        {
            return false;
        }
        for letter in code.chars() {
            match (letter, depth) {
                ('(', _) => depth += 1,
                (')', _) => depth = depth.saturating_sub(1),
                ('{', 0) => return true,
                (';', 0) => return false,
                _ => {}
            }
        }
        lines_after += usize::from(depth == 0);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_told_from_calls_prototypes_and_comments() {
        for (path, text, name, expected) in [
            ("a.py", "# flush first\nflush()\ndef flush():\n", "flush", 2),
            ("a.py", "print(LIMIT)\nLIMIT = 5\n", "LIMIT", 1),
            (
                "a.c",
                "int run(void);\nif (run()) {\nint\nrun(void)\n{\n",
                "run",
                3,
            ),
            ("a.c", "struct pool *p;\nstruct pool {\n", "pool", 1),
            ("a.c", "f(LIMIT);\n#define LIMIT 5\n", "LIMIT", 1),
            ("a.c", "enum {\n  IDLE,\n};\nuse(IDLE);\n", "IDLE", 1),
            (
                "a.go",
                "p.Get()\nfunc (p *Pool) Get() error {\n",
                "Pool.Get",
                1,
            ),
            (
                "a.js",
                "close(a)\nclass A {\n  close (done) {\n",
                "close",
                2,
            ),
            (
                "a.js",
                "wait(() => {\n})\nconst wait = (f) => {\n",
                "wait",
                2,
            ),
            ("a.go", "f(Size)\nconst Size int = 5\n", "Size", 1),
            ("a.rb", "x.idle?\ndef self.idle?\n", "idle?", 1),
            (
                "a.rs",
                "use a::Pool;\nimpl Pool {\npub struct Pool {\n",
                "Pool",
                2,
            ),
            (
                "A.java",
                "  int size(int a,\n    int b) throws E {\n",
                "size",
                0,
            ),
            (
                "a.py",
                "class A:\n  def get(s): 1\nclass B:\n  def get(s): 2\n",
                "B.get",
                3,
            ),
        ] {
            let version = Version::new(path.into(), text.to_owned());
            assert_eq!(definitions(&version, name), [expected], "{text}");
        }
        let calls = Version::new("a.py".into(), "flush(a)\nx = flush\n".to_owned());
        assert!(definitions(&calls, "flush").is_empty());
    }
}
