//! What a file or folder is, going by its name alone.

use std::path::Path;

use crate::base::redact::is_secret_file;
use crate::evidence::comments;

/// Other people's code, and caches. Never entered, wherever they are.
const DEPENDENCIES: &[&str] = &[
    "node_modules",
    "bower_components",
    "jspm_packages",
    "vendor",
    "venv",
    ".venv",
    "site-packages",
    "__pycache__",
    "__pypackages__",
    "Pods",
    "Carthage",
    "elm-stuff",
    ".bundle",
    ".cache",
    ".cargo",
    ".dart_tool",
    ".direnv",
    ".eggs",
    ".gradle",
    ".m2",
    ".mypy_cache",
    ".npm",
    ".nox",
    ".nvm",
    ".pnpm-store",
    ".pub-cache",
    ".pyenv",
    ".pytest_cache",
    ".rbenv",
    ".ruff_cache",
    ".rustup",
    ".stack-work",
    ".terraform",
    ".tox",
    ".yarn",
    ".Trash",
];

/// Build output inside a project. Anywhere else these are ordinary names.
const BUILD_OUTPUT: &[&str] = &[
    "target",
    "build",
    "_build",
    ".build",
    "dist",
    "out",
    "obj",
    "_deps",
    "coverage",
    "DerivedData",
    "_site",
    ".next",
    ".nuxt",
    ".parcel-cache",
    ".svelte-kit",
    ".turbo",
    "zig-cache",
    ".zig-cache",
    "dist-newstyle",
    "htmlcov",
];

/// What `git seance rest --write` saves, at the top of a work tree.
pub const OBITUARY: &str = "OBITUARY.md";

const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "pnpm-lock.yaml",
    "go.sum",
    "npm-shrinkwrap.json",
];

pub fn is_dependency_folder(name: &str) -> bool {
    DEPENDENCIES.contains(&name)
}

/// Inside a project: a folder that a tool can make again.
pub fn is_replaceable_folder(name: &str) -> bool {
    is_dependency_folder(name)
        || BUILD_OUTPUT.contains(&name)
        || name.starts_with("cmake-build-")
        || name.ends_with(".egg-info")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}

fn stem_and_extension(path: &str) -> (String, String) {
    let name = file_name(path).to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => (stem.to_owned(), extension.to_owned()),
        _ => (name, String::new()),
    }
}

/// Left by an editor, a file manager or a tool: neither work nor a sign of life.
pub fn is_litter(path: &str) -> bool {
    let name = file_name(path);
    matches!(
        name,
        ".DS_Store" | "Thumbs.db" | "desktop.ini" | ".directory"
    ) || path == OBITUARY
        || name.starts_with("._")
        || [".swp", ".swo", ".pyc", "~"]
            .iter()
            .any(|end| name.ends_with(end))
        || folders(path).any(|folder| {
            is_dependency_folder(folder) || matches!(folder, ".idea" | ".vscode" | ".vs")
        })
}

/// Vendored or generated: its TODOs and its reasons are somebody else's.
pub fn is_borrowed(path: &str) -> bool {
    let name = file_name(path);
    LOCK_FILES.contains(&name)
        || [".lock", ".min.js", ".min.css", ".map", ".pb.go", "_pb2.py"]
            .iter()
            .any(|end| name.ends_with(end))
        || folders(path).any(|folder| {
            is_dependency_folder(folder) || matches!(folder, "third_party" | "third-party" | "dist")
        })
}

/// Other people's code that was copied in. Unlike what [`is_borrowed`] finds, its owner may have
/// patched it. Deeper down, `deps` and `external` are as often the project's own modules.
pub fn is_vendored(path: &str) -> bool {
    const ANYWHERE: &str =
        "vendors vendored _vendor thirdparty 3rdparty 3rd_party 3rd-party godeps";
    const AT_THE_TOP: &str = "deps dependencies extern external externals";
    let is_among = |names: &str, it| names.split(' ').any(|name| name.eq_ignore_ascii_case(it));
    is_borrowed(path)
        || folders(path).any(|folder| is_among(ANYWHERE, folder))
        || folders(path)
            .last()
            .is_some_and(|top| is_among(AT_THE_TOP, top))
}

/// A file that is often ignored, and that no build can make again.
pub fn is_precious(path: &str) -> bool {
    let (stem, extension) = stem_and_extension(path);
    let is_data = matches!(
        extension.as_str(),
        "sqlite" | "sqlite3" | "db" | "duckdb" | "tfstate" | "tfvars" | "ipynb" | "local"
    );
    let is_own = matches!(
        stem.as_str(),
        "notes" | "todo" | "local_settings" | ".envrc"
    );
    !is_litter(path) && (is_data || is_own || stem.ends_with(".local") || is_secret_file(path))
}

/// Whether a path is that of a test or a fixture, by the usual conventions.
pub fn is_test(path: &str) -> bool {
    const FOLDERS: &str = "test tests testing t spec specs e2e fixtures testdata __tests__ \
        __snapshots__ __mocks__ __fixtures__";
    let path = Path::new(path);
    let mut folders = path.parent().into_iter().flat_map(Path::iter);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words: Vec<&str> = stem.split(['.', '_', '-']).collect();
    let is_test_word = |word: &&str| ["test", "tests", "spec", "conftest"].contains(word);
    folders.any(|folder| {
        FOLDERS
            .split(' ')
            .any(|name| folder.eq_ignore_ascii_case(name))
    }) || words.first().is_some_and(is_test_word)
        || words.last().is_some_and(is_test_word)
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}

pub fn is_readme(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let (stem, rest) = name.split_once('.').unwrap_or((&name, ""));
    stem == "readme" && is_prose_extension(rest.rsplit('.').next().unwrap_or(rest))
}

/// A file whose unchecked boxes are plans, unlike those of a pull request template.
pub fn is_plan(path: &str) -> bool {
    let (stem, extension) = stem_and_extension(path);
    is_readme(path)
        || matches!(
            stem.as_str(),
            "todo" | "todos" | "roadmap" | "plan" | "tasks" | "notes"
        ) && is_prose_extension(&extension)
}

/// Written in a language whose comments we know, unlike a log or a download.
pub fn is_source(path: &str) -> bool {
    let (_, extension) = stem_and_extension(path);
    !comments::is_prose_file(path)
        && !matches!(extension.as_str(), "json" | "xml" | "svg")
        && comments::scan(path, "").language.is_some()
}

fn is_prose_extension(extension: &str) -> bool {
    matches!(
        extension,
        "" | "md" | "markdown" | "mdx" | "txt" | "rst" | "adoc" | "org"
    )
}

/// What any new project has before its first line of real work.
pub fn is_scaffolding(path: &str) -> bool {
    let (stem, extension) = stem_and_extension(path);
    path.starts_with('.')
        || is_borrowed(path)
        || is_readme(path)
        || stem.ends_with(".config")
        || stem.starts_with("tsconfig")
        || matches!(
            extension.as_str(),
            "toml" | "cfg" | "ini" | "mod" | "gradle"
        )
        || matches!(
            stem.as_str(),
            "license"
                | "licence"
                | "copying"
                | "package"
                | "requirements"
                | "makefile"
                | "dockerfile"
                | "docker-compose"
                | "gemfile"
                | "pom"
                | "setup"
        )
}
