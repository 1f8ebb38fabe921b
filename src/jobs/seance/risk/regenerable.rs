//! The evidence that an untracked file or folder is nobody's work. A name alone is none for a
//! folder: `build` and `vendor` can hold anything, unless the manifest that makes them is there.

use std::fs::{self, DirEntry, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use walkdir::WalkDir;

use super::inventory::named;
use crate::evidence::names;

/// <https://bford.info/cachedir/>
const CACHE_SIGNATURE: &[u8; 43] = b"Signature: 8a477f597d28d172789f06886806bc55";

const PYTHON: &str = "pyproject.toml setup.py setup.cfg";
const GRADLE: &str = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";

/// What a tool makes, and the files beside it of which one must be there to make it again.
/// A `*` stands for any part of a name.
#[rustfmt::skip]
const MADE_FROM: &[(&str, &str)] = &[
    ("node_modules .next .nuxt .output .svelte-kit .angular .astro .turbo .parcel-cache \
      .docusaurus .nyc_output .eslintcache .husky/_ .yarn/cache .yarn/unplugged \
      .yarn/install-state.gz coverage/lcov-report coverage/lcov.info coverage/tmp *.tsbuildinfo",
     "package.json"),
    ("bower_components", "bower.json"),
    ("*.egg-info .eggs .tox .nox __pypackages__ build/lib build/lib.* build/temp.* build/bdist.* \
      dist/*.whl dist/*.tar.gz .coverage htmlcov", PYTHON),
    ("vendor", "composer.json go.mod"),
    ("vendor/bundle", "Gemfile"),
    ("_site .jekyll-cache", "_config.yml"),
    ("target", "Cargo.toml pom.xml build.sbt project.clj"),
    ("build .gradle .kotlin", GRADLE),
    ("_build deps", "mix.exs rebar.config"),
    ("_build", "dune-project conf.py"),
    (".build", "Package.swift"),
    ("Pods", "Podfile"),
    ("Carthage", "Cartfile"),
    ("build .dart_tool", "pubspec.yaml"),
    ("obj bin/Debug bin/Release", "*.csproj *.fsproj *.vbproj"),
    (".stack-work dist-newstyle", "stack.yaml *.cabal"),
    ("elm-stuff", "elm.json"),
    (".zig-cache zig-cache zig-out", "build.zig"),
    (".terraform/providers .terraform/modules", "*.tf"),
    ("autom4te.cache", "configure.ac"),
];

/// People give these names to folders of their own too, so git must also be told to ignore them.
const COMMON_NAMES: &str = "build dist vendor deps target obj";

/// The kinds of file that a bundler writes: code, and then what it copies.
const BUNDLED_CODE: &str = "js mjs cjs css html";
const BUNDLED_ASSETS: &str = "map ts mts cts tsbuildinfo json txt xml webmanifest wasm gz br \
    svg png jpg jpeg gif webp avif ico woff woff2 ttf otf eot";

/// Only these parts of a virtual environment are Python's: people keep scripts in one too.
const ENVIRONMENT: &str = "bin lib lib64 include share etc man Scripts Lib Include pyvenv.cfg \
    CACHEDIR.TAG .lock";

/// What people, or the programs that they run, leave in a build folder.
const WORK: &str = ".sqlite .sqlite3 .db .duckdb .csv .tsv .jsonl .parquet .h5 .hdf5 .npy .npz .pt \
    .ckpt .safetensors .ipynb .docx .odt .xlsx .ods .pptx .psd .xcf .blend .patch .jks .keystore \
    /.env /notes.txt /notes.md";
/// Builds write these too, but deeper down.
const WORK_AT_THE_TOP: &str = ".md .pdf .tex .sql .diff";

/// Compiled files, with the sources of which one must lie beside them.
const COMPILED_FROM: [(&str, &str); 4] = [
    ("o lo", "c cc cpp cxx m s S"),
    ("class", "java"),
    ("elc", "el"),
    ("hi", "hs"),
];

pub fn is_regenerable_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let is_compiled = |(made, sources): &(&str, &str)| {
        made.split(' ').any(|it| it == extension)
            && (sources.split(' ')).any(|it| outer_class(path).with_extension(it).is_file())
    };
    extension == "pyc"
        || extension == "pyo"
        || COMPILED_FROM.iter().any(is_compiled)
        || is_linked_from_its_source(path)
        // A file called `build` is a script.
        || is_made_by_a_tool(path) && !has_a_common_name(path)
}

/// Java compiles a class within `Outer` to `Outer$Inner.class`.
fn outer_class(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let outer = name.split_once('$').filter(|_| name.ends_with(".class"));
    outer.map_or_else(|| path.to_owned(), |(it, _)| path.with_file_name(it))
}

/// A program or a library beside its source: `kilo` and `kilo.c`, `fast.abi3.so` and `fast.pyx`.
fn is_linked_from_its_source(path: &Path) -> bool {
    const STARTS: [&[u8]; 4] = [
        b"\x7fELF",
        b"\xcf\xfa\xed\xfe",
        b"\xca\xfe\xba\xbe",
        b"MZ\x90\0",
    ];
    let extension = path.extension().unwrap_or_default();
    let source = |it| {
        path.with_file_name(path.file_prefix().unwrap_or_default())
            .with_extension(it)
    };
    ["", "so", "dylib", "pyd", "exe"]
        .iter()
        .any(|it| *it == extension)
        && ["c", "cc", "cpp", "pyx", "go", "rs"]
            .iter()
            .any(|it| source(it).is_file())
        && STARTS.iter().any(|it| starts_with(path, it))
}

fn has_a_common_name(path: &Path) -> bool {
    COMMON_NAMES.split(' ').any(|it| path.ends_with(it))
}

/// Whether a file in the regenerable folder `made` is of a kind that no build writes. People put
/// nothing in a tool's hidden folders, and packages bring all kinds. `name` is from the top.
pub fn looks_like_work(name: &str, made: &Path, file: &DirEntry) -> bool {
    static ENDS: LazyLock<[Vec<&str>; 2]> =
        LazyLock::new(|| [WORK, WORK_AT_THE_TOP].map(|it| it.split(' ').collect()));
    let is_among = |ends: &[&str]| ends.iter().any(|it| name.ends_with(it));
    let is_at_the_top = || file.path().parent() == Some(made);
    let is_a_tools = |(depth, folder): (usize, &str)| {
        let holds_packages = names::is_dependency_folder(folder) || folder.ends_with("deps");
        folder.starts_with('.') || holds_packages && depth > 0
    };
    (is_among(&ENDS[0]) || is_among(&ENDS[1]) && is_at_the_top())
        && !name.rsplit('/').skip(1).enumerate().any(is_a_tools)
        // Where a tag is the only evidence, somebody has vouched for all that is there.
        && (is_made_by_a_tool(made) || !is_tagged_as_cache(made))
}

/// `inside` is its sorted listing. `is_ignored` says whether git ignores all that is in it.
pub fn is_regenerable_folder(
    path: &Path,
    inside: &[DirEntry],
    is_ignored: impl FnOnce() -> bool,
) -> bool {
    let has = |name| named(inside, name).is_some();
    let is_bytecode = |it: &DirEntry| it.file_name().to_string_lossy().contains(".pyc");
    has("CACHEDIR.TAG") && !has("pyvenv.cfg") && is_tagged_as_cache(path)
        || path.ends_with("__pycache__") && inside.iter().all(is_bytecode)
        // What CMake or Meson configured apart from the sources.
        || has("CMakeCache.txt") && !has("CMakeLists.txt")
        || has("meson-private")
        || (is_made_by_a_tool(path) || is_bundled(path)) && (!has_a_common_name(path) || is_ignored())
}

fn is_made_by_a_tool(path: &Path) -> bool {
    let (Some(name), Some(parent)) = (path.file_name(), path.parent()) else {
        return false;
    };
    let name = name.to_string_lossy();
    has_its_manifest(&name, parent)
        || ENVIRONMENT.split(' ').any(|it| it == name)
            && parent.join("pyvenv.cfg").is_file()
            && !parent.join(".git").exists()
}

fn is_tagged_as_cache(folder: &Path) -> bool {
    starts_with(&folder.join("CACHEDIR.TAG"), CACHE_SIGNATURE)
}

fn starts_with(file: &Path, wanted: &[u8]) -> bool {
    let mut start = vec![0; wanted.len()];
    file.is_file()
        && (File::open(file).and_then(|mut it| it.read_exact(&mut start))).is_ok()
        && start == wanted
}

/// The usual output of a JavaScript package that says how it is built. Nothing says where the
/// build writes, so the folder must also hold code, and nothing that a bundler would not write.
fn is_bundled(folder: &Path) -> bool {
    let has_script = || {
        let manifest = Some(folder.with_file_name("package.json")).filter(|it| it.is_file())?;
        let package: serde_json::Value = serde_json::from_slice(&fs::read(manifest).ok()?).ok()?;
        package.get("scripts")?.get("build").map(drop)
    };
    let holds_a_bundle = || {
        let mut has_code = false;
        for entry in WalkDir::new(folder) {
            let entry = entry.ok()?;
            let extension = entry.path().extension().unwrap_or_default();
            let is_among = |kinds: &str| kinds.split(' ').any(|it| it == extension);
            has_code |= is_among(BUNDLED_CODE);
            let is_expected = entry.file_type().is_dir()
                || is_among(BUNDLED_CODE)
                || is_among(BUNDLED_ASSETS)
                || is_editor_litter(&entry.file_name().to_string_lossy());
            is_expected.then_some(())?;
        }
        has_code.then_some(())
    };
    (folder.ends_with("dist") || folder.ends_with("build"))
        && has_script().and_then(|()| holds_a_bundle()).is_some()
}

/// [`MADE_FROM`], a name at a time: the folder that it must be in, the name, and its manifests.
static MADE: LazyLock<Vec<(Option<&str>, &str, &str)>> = LazyLock::new(|| {
    let rows = MADE_FROM.iter().flat_map(|&(names, manifests)| {
        names
            .split(' ')
            .map(move |made| match made.split_once('/') {
                Some((above, own)) => (Some(above), own, manifests),
                None => (None, made, manifests),
            })
    });
    rows.collect()
});

fn has_its_manifest(name: &str, parent: &Path) -> bool {
    let mut rows = MADE.iter().filter(|(_, own, _)| fits(own, name));
    rows.any(|(above, _, manifests)| {
        let folder = match above {
            Some(above) => parent.parent().filter(|_| parent.ends_with(above)),
            None => Some(parent),
        };
        folder.is_some_and(|folder| manifests.split(' ').any(|it| holds(folder, it)))
    }) || name.ends_with(".egg-info") && is_python_source_folder(parent)
}

fn is_python_source_folder(folder: &Path) -> bool {
    let top = folder.parent().filter(|_| folder.ends_with("src"));
    top.is_some_and(|top| PYTHON.split(' ').any(|it| holds(top, it)))
}

fn fits(pattern: &str, name: &str) -> bool {
    let around = pattern.split_once('*');
    around.map_or(pattern == name, |(start, end)| {
        name.starts_with(start) && name.ends_with(end)
    })
}

fn holds(folder: &Path, pattern: &str) -> bool {
    if !pattern.starts_with('*') {
        return folder.join(pattern).is_file();
    }
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| fits(pattern, &entry.file_name().to_string_lossy()))
}

/// Left by a file manager, an editor or a tool for its own use. It raises no alarm, but nothing
/// would make it again, so an archive keeps it. `path` is as git spells it.
pub fn is_editor_litter(path: &str) -> bool {
    const NAMES: &str = ".DS_Store Thumbs.db ehthumbs.db desktop.ini Desktop.ini .directory \
        .localized *.swp *.swo *.swn *~ *.iml *.xcuserstate *.sublime-workspace";
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in = |wanted: &[&str]| folders.split('/').any(|folder| wanted.contains(&folder));
    // An IDE's folder can also hold work, such as shelved patches or an `.env`.
    let is_setting =
        matches!(name, ".gitignore" | ".name") || name.ends_with(".xml") || name.ends_with(".json");
    NAMES.split(' ').any(|it| fits(it, name))
        || name.starts_with("._")
        || name.starts_with(".#")
        || name.len() > 2 && name.starts_with('#') && name.ends_with('#')
        || is_setting && is_in(&[".idea", ".vscode"])
        || is_in(&[".vs", "xcuserdata"])
}

/// A lock file, which the next install writes again, or the `.gitignore` by which a tool hides
/// its own folder.
pub fn is_harmless_if_ignored(path: &Path) -> bool {
    #[rustfmt::skip]
    const LOCKS: [(&str, &str); 5] = [
        ("package-lock.json yarn.lock pnpm-lock.yaml", "package.json"),
        ("Cargo.lock", "Cargo.toml"), ("Gemfile.lock", "Gemfile"),
        ("composer.lock", "composer.json"), ("uv.lock poetry.lock", "pyproject.toml"),
    ];
    path.ends_with(".gitignore")
        || LOCKS.iter().any(|(locks, manifest)| {
            locks.split(' ').any(|it| path.ends_with(it)) && path.with_file_name(manifest).is_file()
        })
}
