//! The files that say what a project depends on, and the folders that hold what was installed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{IoContext, Result};
use crate::base::text::sha256_hex;

const MANIFESTS: &str = "package.json npm-shrinkwrap.json pnpm-workspace.yaml bun.lockb .npmrc \
    bower.json deno.json pyproject.toml setup.py setup.cfg Pipfile environment.yml tox.ini \
    Cargo.toml go.mod go.sum go.work Gemfile composer.json mix.exs pom.xml build.gradle \
    build.gradle.kts libs.versions.toml Podfile Package.swift Package.resolved pubspec.yaml \
    conanfile.txt conanfile.py vcpkg.json cpanfile packages.config build.sbt deps.edn";
const ENDINGS: &str = ".lock -lock.json -lock.yaml .lock.json .lockfile .gemspec .csproj .cabal";

const DEPENDENCY_FOLDERS: &str = "node_modules bower_components jspm_packages .yarn .yarn/cache \
    .yarn/unplugged .pnp.cjs .pnp.loader.mjs __pypackages__ vendor vendor/bundle .bundle Pods";

pub fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let in_requirements = path.parent().is_some_and(|p| p.ends_with("requirements"));
    let is_pinned =
        in_requirements || name.contains("requirements") || name.contains("constraints");
    MANIFESTS.split(' ').any(|manifest| manifest == name)
        || ENDINGS.split(' ').any(|ending| name.ends_with(ending))
        || (is_pinned && (name.ends_with(".txt") || name.ends_with(".in")))
}

/// `path` is untracked, and exists.
pub fn is_dependency_folder(path: &Path) -> bool {
    DEPENDENCY_FOLDERS
        .split(' ')
        .any(|name| path.ends_with(name))
        || path.join("pyvenv.cfg").is_file()
        || (path.ends_with("deps") && path.with_file_name("mix.exs").is_file())
}

/// The usual way to install what a lockfile or manifest lists, the most exact first.
pub const INSTALLERS: [(&str, &str); 12] = [
    ("package-lock.json", "npm ci"),
    ("npm-shrinkwrap.json", "npm ci"),
    ("yarn.lock", "yarn install"),
    ("pnpm-lock.yaml", "pnpm install"),
    ("package.json", "npm install"),
    ("uv.lock", "uv sync"),
    (
        "requirements.txt",
        "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
    ),
    (
        "pyproject.toml",
        "python3 -m venv .venv && .venv/bin/pip install -e .",
    ),
    (
        "setup.py",
        "python3 -m venv .venv && .venv/bin/pip install -e .",
    ),
    ("Gemfile", "bundle install"),
    ("composer.json", "composer install"),
    ("mix.exs", "mix deps.get"),
];

/// Changes whenever a manifest among these files does.
pub(super) fn fingerprint(root: &Path, listing: &BTreeSet<PathBuf>) -> Result<String> {
    let mut hashes = String::new();
    for path in listing.iter().filter(|path| is_manifest(path)) {
        let file = root.join(path);
        if file.is_file() {
            let hash = sha256_hex(&fs::read(&file).cannot("read", &file)?);
            hashes += &format!("{hash} {}\n", path.display());
        }
    }
    Ok(sha256_hex(hashes.as_bytes()))
}
