//! The table of languages, and which one a file is in.

use super::syntax::Quirk::*;
use super::syntax::{StringSyntax, Syntax};

pub(super) struct Language {
    pub name: &'static str,
    /// `.ext` for an extension, `!name` for an interpreter, and otherwise a file's name.
    files: &'static str,
    pub syntax: Syntax,
}

const DOUBLE: StringSyntax = StringSyntax::new("\"");
const SINGLE: StringSyntax = StringSyntax::new("'");
const LONG_DOUBLE: StringSyntax = DOUBLE.multiline();
const TRIPLE: StringSyntax = StringSyntax::new("\"\"\"").multiline();
const TRIPLE_SINGLE: StringSyntax = StringSyntax::new("'''").multiline();
const BACKTICK: StringSyntax = StringSyntax::new("`").multiline();
const BOTH: &[StringSyntax] = &[DOUBLE, SINGLE];
const STARS: &[(&str, &str)] = &[("/*", "*/")];
const ARROWS: &[(&str, &str)] = &[("<!--", "-->")];

const fn syntax(
    line: &'static [&'static str],
    block: &'static [(&'static str, &'static str)],
    strings: &'static [StringSyntax],
) -> Syntax {
    Syntax {
        line,
        block,
        strings,
        quirks: &[],
    }
}

const fn slashes(strings: &'static [StringSyntax]) -> Syntax {
    syntax(&["//"], STARS, strings)
}

const fn hash(strings: &'static [StringSyntax]) -> Syntax {
    syntax(&["#"], &[], strings)
}

const fn language(name: &'static str, files: &'static str, syntax: Syntax) -> Language {
    Language {
        name,
        files,
        syntax,
    }
}

pub(super) const JAVASCRIPT: Syntax =
    slashes(&[DOUBLE, SINGLE, BACKTICK.interpolating("${")]).with(&[Regex]);
pub(super) const CSS: Syntax = syntax(&[], STARS, BOTH).with(&[CssUrls]);
const PYTHON: Syntax = hash(&[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE]).with(&[Docstrings]);
const C: Syntax = slashes(&[DOUBLE]).with(&[Chars, CppRaw]);

#[rustfmt::skip]
pub(super) static LANGUAGES: &[Language] = &[
    language("Assembly", ".asm .nasm", syntax(&[";"], &[], BOTH)),
    language("Batch", ".bat .cmd", syntax(&["::", "REM ", "rem ", "Rem ", "@REM ", "@rem "], &[], &[]).with(&[WholeLine])),
    language("C", ".c .h .s", C),
    language("C#", ".cs .csx", slashes(&[TRIPLE.raw(), StringSyntax::new("@\"").until("\"").raw().multiline(), DOUBLE]).with(&[Chars])),
    language("C++", ".cc .cpp .cxx .hh .hpp .hxx .ipp .inl .cu .ino .glsl .hlsl", C),
    language("Clojure", ".clj .cljs .cljc .edn", syntax(&[";"], &[], &[LONG_DOUBLE])),
    language("CMake", ".cmake cmakelists.txt", hash(&[LONG_DOUBLE]).with(&[LongBrackets])),
    language("CoffeeScript", ".coffee", hash(&[TRIPLE, DOUBLE, SINGLE]).with(&[Regex])),
    language("Config", ".conf .env .service .desktop .gitignore .gitattributes .dockerignore .mailmap codeowners caddyfile procfile requirements.txt", hash(BOTH).with(&[AfterSpace, BareWords])),
    language("CSS", ".css", CSS),
    language("Dart", ".dart", slashes(&[TRIPLE, TRIPLE_SINGLE, DOUBLE.interpolating("${"), SINGLE.interpolating("${")]).with(&[Nested])),
    language("Dockerfile", ".dockerfile dockerfile containerfile", hash(&[]).with(&[WholeLine])),
    language("Elixir", ".ex .exs !elixir", hash(&[TRIPLE, LONG_DOUBLE.interpolating("#{"), SINGLE]).with(&[Docstrings, QuoteOperators])),
    language("Erlang", ".erl .hrl !escript", syntax(&["%"], &[], &[LONG_DOUBLE, SINGLE]).with(&[DollarVariables])),
    language("F#", ".fs .fsi .fsx", syntax(&["//"], &[("(*", "*)")], &[TRIPLE.raw(), LONG_DOUBLE]).with(&[Nested, Chars])),
    language("Fortran", ".f90 .f95 .f03 .f08", syntax(&["!"], &[], &[DOUBLE.raw(), SINGLE.raw()])),
    language("Go", ".go go.mod go.work", slashes(&[DOUBLE, BACKTICK.raw()]).with(&[Chars])),
    language("GraphQL", ".graphql .gql", hash(&[TRIPLE, DOUBLE]).with(&[Docstrings])),
    language("Groovy", ".groovy .gradle jenkinsfile !groovy", slashes(&[TRIPLE, TRIPLE_SINGLE, DOUBLE.interpolating("${"), SINGLE]).with(&[Regex])),
    language("Haskell", ".hs .elm .purs !runghc", syntax(&["--"], &[("{-", "-}")], &[DOUBLE]).with(&[Nested, Chars, DashOperators])),
    language("HCL", ".tf .tfvars .hcl", syntax(&["#", "//"], STARS, &[DOUBLE.interpolating("${")]).with(&[Heredoc])),
    language("HTML", ".html .htm .vue .svelte .astro .erb .ejs", syntax(&[], ARROWS, &[]).with(&[Embeds])),
    language("INI", ".ini .cfg .editorconfig .gitconfig .gitmodules .npmrc", syntax(&["#", ";"], &[], &[DOUBLE]).with(&[AfterSpace])),
    language("Java", ".java", slashes(&[TRIPLE, DOUBLE]).with(&[Chars])),
    language("JavaScript", ".js .mjs .cjs .jsx !node", JAVASCRIPT),
    language("JSON", ".json .jsonc .json5 .eslintrc .babelrc", slashes(BOTH)),
    language("Julia", ".jl !julia", syntax(&["#"], &[("#=", "=#")], &[TRIPLE, LONG_DOUBLE]).with(&[Nested, Chars, Docstrings])),
    language("Kotlin", ".kt .kts", slashes(&[TRIPLE.raw(), DOUBLE.interpolating("${"), StringSyntax::new("`")]).with(&[Nested, Chars])),
    language("Lisp", ".lisp .el .scm .rkt", syntax(&[";"], &[("#|", "|#")], &[LONG_DOUBLE]).with(&[Nested])),
    language("Lua", ".lua .rockspec !lua !luajit", syntax(&["--"], &[], BOTH).with(&[LongBrackets])),
    language("M4", ".m4 .ac", syntax(&["dnl ", "#"], &[], &[]).with(&[AfterSpace])),
    language("Make", ".mk .mak .am makefile gnumakefile justfile !make", hash(BOTH).with(&[BareWords, DollarVariables])),
    language("Markdown", ".md .markdown .mdx", syntax(&[], ARROWS, &[StringSyntax::new("```").raw().multiline(), StringSyntax::new("`").raw()])),
    language("Nim", ".nim .nims", syntax(&["#"], &[("#[", "]#")], &[TRIPLE.raw(), DOUBLE]).with(&[Nested, Chars])),
    language("Nix", ".nix", syntax(&["#"], STARS, &[StringSyntax::new("''").raw().multiline(), LONG_DOUBLE.interpolating("${")])),
    language("Objective-C", ".m .mm", C),
    language("OCaml", ".ml .mli", syntax(&[], &[("(*", "*)")], &[LONG_DOUBLE, StringSyntax::new("{|").until("|}").raw().multiline()]).with(&[Nested, Chars])),
    language("Perl", ".pl .pm .perl .t !perl", hash(&[LONG_DOUBLE, SINGLE]).with(&[Regex, QuoteOperators, Heredoc, Pod, DollarVariables])),
    language("PHP", ".php .phtml !php", syntax(&["//", "#"], STARS, &[LONG_DOUBLE, SINGLE.multiline()]).with(&[Php, Heredoc])),
    language("PowerShell", ".ps1 .psm1 .psd1 !pwsh", syntax(&["#"], &[("<#", "#>")], &[StringSyntax::new("@\"").until("\n\"@").raw().multiline(), StringSyntax::new("@'").until("\n'@").raw().multiline(), DOUBLE.raw(), SINGLE.raw()]).with(&[AfterSpace])),
    language("Properties", ".properties", syntax(&["#", "!"], &[], &[]).with(&[WholeLine])),
    language("Protocol Buffers", ".proto .thrift", slashes(BOTH)),
    language("Python", ".py .pyi .pyw .pyx sconstruct !python !pypy", PYTHON),
    language("R", ".r !rscript", hash(&[LONG_DOUBLE, SINGLE.multiline()])),
    language("Ruby", ".rb .rake .gemspec .ru .cr gemfile rakefile vagrantfile podfile !ruby", hash(&[LONG_DOUBLE.interpolating("#{"), SINGLE, StringSyntax::new("`")]).with(&[Regex, QuoteOperators, Heredoc, Pod, DollarVariables])),
    language("Rust", ".rs", slashes(&[LONG_DOUBLE]).with(&[Nested, Chars, HashRaw])),
    language("Sass", ".scss .sass .less", slashes(BOTH).with(&[CssUrls])),
    language("Scala", ".scala .sbt .sc", slashes(&[TRIPLE.raw(), DOUBLE]).with(&[Nested, Chars])),
    // Single quotes stay on one line: the long ones hold scripts, whose comments are worth reading.
    language("Shell", ".sh .bash .zsh .ksh .fish .bats .bashrc .zshrc .profile pkgbuild !sh !bash !zsh !dash !ksh !fish", hash(&[LONG_DOUBLE.interpolating("$("), StringSyntax::new("$'").until("'"), SINGLE.raw()]).with(&[AfterSpace, Heredoc, SpacedHeredoc])),
    language("Solidity", ".sol", slashes(BOTH)),
    language("SQL", ".sql .psql", syntax(&["--"], STARS, &[SINGLE.raw().multiline(), DOUBLE.raw()])),
    language("Starlark", ".bzl .bazel .star meson.build", PYTHON),
    language("Swift", ".swift", slashes(&[TRIPLE, DOUBLE.interpolating("\\(")]).with(&[Nested, HashRaw])),
    language("Tcl", ".tcl !tclsh !wish", syntax(&["# ", "##"], &[], &[DOUBLE]).with(&[AfterSpace])),
    language("TeX", ".tex .sty .cls", syntax(&["%"], &[], &[])),
    language("TOML", ".toml cargo.lock pipfile", hash(&[TRIPLE, TRIPLE_SINGLE.raw(), DOUBLE, SINGLE.raw()])),
    language("TypeScript", ".ts .tsx .mts .cts !deno !bun", JAVASCRIPT),
    language("Verilog", ".v .sv .svh", slashes(&[DOUBLE])),
    language("Vim script", ".vim .vimrc", syntax(&["\""], &[], &[]).with(&[WholeLine])),
    language("Visual Basic", ".vb .vbs .bas", syntax(&["'"], &[], &[DOUBLE.raw()])),
    language("XML", ".xml .svg .xsd .xsl .plist .csproj .props .xaml", syntax(&[], ARROWS, &[StringSyntax::new("<![CDATA[").until("]]>").raw().multiline()])),
    language("YAML", ".yml .yaml .clang-format", hash(&[DOUBLE, SINGLE.raw()]).with(&[AfterSpace, BareWords, BlockScalars])),
    language("Zig", ".zig .zon", syntax(&["//"], &[], &[StringSyntax::new("\\\\").until("\n").raw(), DOUBLE]).with(&[Chars])),
];

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(super) fn detect(path: &str, text: &str) -> Option<&'static Language> {
    let name = file_name(path).to_ascii_lowercase();
    // A template is in the language of the file that it becomes.
    let templates = [".in", ".tmpl", ".example", ".sample", ".dist"];
    let name = templates
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(&name);
    let claiming = |key: &str| {
        let mut all = LANGUAGES.iter();
        all.find(|language| language.files.split(' ').any(|entry| entry == key))
    };
    claiming(name)
        .or_else(|| claiming(&name[name.rfind('.')?..]))
        .or_else(|| claiming(&format!("!{}", interpreter(text)?)))
        // Dockerfile.dev, Makefile.inc
        .or_else(|| claiming(name.split_once('.')?.0))
}

fn interpreter(text: &str) -> Option<String> {
    let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
    let mut programs = words
        .filter(|word| !word.starts_with('-') && !word.contains('='))
        .map(file_name);
    let program = programs.find(|&program| program != "env")?;
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    Some(unversioned.to_ascii_lowercase())
}
