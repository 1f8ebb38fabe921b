//! The packages that a change to a lockfile, a manifest or vendored code updates.
//!
//! Formats differ, but in each a version stands beside its package's name or a few lines below it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::split::{Split, SplitFile};
use crate::base::error::Result;
use crate::base::platform::path_from_git;
use crate::base::redact::redact;
use crate::base::text::decode_file;
use crate::jobs::time_of_death::workspace::manifests::is_manifest;
use crate::outside::git::{Content, Repo};

const VENDOR_FOLDERS: &str =
    "vendor vendored _vendor node_modules third_party third-party 3rdparty";
const MOST_PACKAGES: usize = 200;

/// The first that matches a line reads it. A version with no name belongs to the last name seen.
const LINES: [&str; 8] = [
    r#"^\s*"?version"?\s*[:=]?\s*"?(?:==)?(?P<version>v?\d[^"\s,]*)"#,
    // Cargo, Poetry, uv and Composer.
    r#"^\s*"?name"?\s*[:=]\s*"(?P<name>[^"]+)""#,
    // npm and Pipenv.
    r#"^\s*"(?:[^"]*node_modules/)?(?P<name>[^"]+)": \{"#,
    // Yarn.
    r#"^"?(?P<name>@?[^@\s"]+)@.*:\s*$"#,
    // pnpm.
    r#"^  ['"]?/?(?P<name>@?[\w./-]+)@(?P<version>\d[^:('"]*)"#,
    // Go.
    r"^\s*(?:require |# )?(?P<name>[\w-]+\.[\w./-]+) (?P<version>v[^\s/]+)",
    // pip.
    r#"^\s*"?(?P<name>[\w.-]+)(?:\[.*\])?\s*[=~>]=\s*(?P<version>\d[^\s;,"\\]*)"#,
    // Bundler.
    r"^    (?P<name>[\w.-]+) \((?P<version>\d[^)]*)\)",
];
/// In a manifest. In a lockfile such a line is some other package's wish.
const WISH: &str = r#"^\s*"?(?P<name>[@\w./-]+)"?\s*[:=]\s*"(?P<version>[~^=]?\d+\.[^"]*)""#;

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    LINES
        .into_iter()
        .chain([WISH])
        .flat_map(Regex::new)
        .collect()
});

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Package {
    pub name: String,
    /// `None` if it is new, or its version is not recorded.
    pub from: Option<String>,
    pub to: Option<String>,
    /// `left-pad 1.2.0 → 1.3.0`
    pub summary: String,
}

type Versions = BTreeMap<String, BTreeSet<String>>;

/// Those that the `fatal` hunks touch.
pub fn changed_by(repo: &Repo, split: &Split, fatal: &[usize]) -> Result<Vec<Package>> {
    let (mut packages, mut vendored) = (Vec::new(), BTreeSet::new());
    for file in split.files_of(fatal) {
        let own = changes_in(repo, file, |hunk| fatal.contains(&hunk))?;
        // The hunk may hold a package's address or checksum, and not its version.
        packages.extend(if own.is_empty() {
            changes_in(repo, file, |_| true)?
        } else {
            own
        });
        vendored.extend(vendored_path(&file.path().to_string()).filter(|_| !lists_packages(file)));
    }
    let mut recorded = Vec::new();
    for file in split.files.iter().filter(|_| !vendored.is_empty()) {
        recorded.extend(changes_in(repo, file, |_| true)?);
    }
    for path in vendored {
        let holding = recorded
            .iter()
            .filter(|known| path.starts_with(&format!("{}/", known.name)));
        let known = holding.max_by_key(|known| known.name.len()).cloned();
        packages.push(known.unwrap_or_else(|| Package::new(&name_by_folders(&path), None, None)));
    }
    packages.sort_by(|one, other| one.summary.cmp(&other.summary));
    packages.dedup();
    packages.truncate(MOST_PACKAGES);
    Ok(packages)
}

impl Package {
    fn new(name: &str, from: Option<String>, to: Option<String>) -> Self {
        let safe = |text: &str| redact(text).into_string();
        let (name, from, to) = (
            safe(name),
            from.as_deref().map(safe),
            to.as_deref().map(safe),
        );
        let summary = match (&from, &to) {
            (Some(from), Some(to)) => format!("{name} {from} → {to}"),
            (None, Some(to)) => format!("{name} {to} (new)"),
            (Some(from), None) => format!("{name} {from} (removed)"),
            (None, None) => name.clone(),
        };
        Self {
            name,
            from,
            to,
            summary,
        }
    }
}

fn lists_packages(file: &SplitFile) -> bool {
    let path = path_from_git(&file.path());
    is_manifest(&path) || path.ends_with("vendor/modules.txt")
}

fn changes_in(
    repo: &Repo,
    file: &SplitFile,
    is_chosen: impl Fn(usize) -> bool,
) -> Result<Vec<Package>> {
    if !lists_packages(file) {
        return Ok(Vec::new());
    }
    let is_lockfile = file.path().to_string().contains("lock");
    let versions = |is_chosen: &dyn Fn(usize) -> bool| -> Result<Versions> {
        let state = file
            .with(repo, is_chosen)?
            .filter(|(_, state)| state.mode.is_file());
        let bytes = match state.map(|(_, state)| state.content) {
            Some(Content::Bytes(bytes)) => bytes,
            Some(Content::Stored(id)) => repo.blob(id)?,
            None => Vec::new(),
        };
        Ok(versions_in(
            &decode_file(&bytes).unwrap_or_default(),
            is_lockfile,
        ))
    };
    Ok(differences(&versions(&|_| false)?, &versions(&is_chosen)?))
}

fn versions_in(text: &str, is_lockfile: bool) -> Versions {
    let patterns = PATTERNS
        .iter()
        .take(LINES.len() + usize::from(!is_lockfile));
    let (mut versions, mut last_name) = (Versions::new(), None);
    for found in text
        .lines()
        .filter_map(|line| patterns.clone().find_map(|pattern| pattern.captures(line)))
    {
        let name = found
            .name("name")
            .map(|name| name.as_str())
            .or(last_name.take());
        match (name, found.name("version")) {
            (Some(name), Some(version)) => drop(
                versions
                    .entry(name.to_owned())
                    .or_default()
                    .insert(version.as_str().to_owned()),
            ),
            _ => last_name = name,
        }
    }
    versions
}

fn differences(old: &Versions, new: &Versions) -> Vec<Package> {
    let names = BTreeSet::from_iter(old.keys().chain(new.keys()));
    let changed = names
        .into_iter()
        .filter(|&name| old.get(name) != new.get(name));
    let only_in = |one: &Versions, other: &Versions, name: &str| {
        let is_own = |version: &&String| {
            !other
                .get(name)
                .is_some_and(|known| known.contains(*version))
        };
        let own = Vec::from_iter(one.get(name)?.iter().filter(is_own).map(String::as_str));
        (!own.is_empty()).then(|| own.join(", "))
    };
    changed
        .map(|name| Package::new(name, only_in(old, new, name), only_in(new, old, name)))
        .collect()
}

/// What follows the innermost folder of vendored code.
fn vendored_path(path: &str) -> Option<String> {
    let parts = Vec::from_iter(path.split('/'));
    let folders = &parts[..parts.len() - 1];
    let at = folders
        .iter()
        .rposition(|part| VENDOR_FOLDERS.split(' ').any(|name| name == *part))?;
    Some(parts[at + 1..].join("/"))
}

/// `left-pad`, `@babel/core` or `github.com/pkg/errors`.
fn name_by_folders(path: &str) -> String {
    let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
    let depth = match folder.split('/').next().unwrap_or_default() {
        scope if scope.starts_with('@') => 2,
        host if [".com", ".org", ".io", ".in"]
            .iter()
            .any(|ending| host.ends_with(ending)) =>
        {
            3
        }
        _ => 1,
    };
    Vec::from_iter(folder.split('/').take(depth)).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_lockfile_names_the_package_that_changed_and_no_other() {
        for (entry, name) in [
            (
                "    \"node_modules/NAME\": {\n      \"version\": \"V\",\n      \"dependencies\": {\n        \"x\": \"^V\"\n",
                "pad",
            ),
            ("[[package]]\nname = \"NAME\"\nversion = \"V\"\n", "pad"),
            ("\"@a/NAME@^1.0.0\":\r\n  version \"V\"\r\n", "@a/pad"),
            ("  /NAME@V:\n    resolution: {}\n", "pad"),
            (
                "example.com/NAME vV h1:abc=\nexample.com/NAME vV/go.mod h1:abc=\n",
                "example.com/pad",
            ),
            ("NAME[fast]==V ; python_version > '3'\n", "pad"),
            ("    NAME (V)\n      other (>= V)\n", "pad"),
        ] {
            let entry = |name, version| entry.replace("NAME", name).replace('V', version);
            let file =
                |version| versions_in(&(entry("same", "3.0.0") + &entry("pad", version)), true);
            let changed = differences(&file("1.2.0"), &file("1.3.0"));
            let summaries = Vec::from_iter(
                changed
                    .iter()
                    .map(|package| package.summary.replace(" v", " ")),
            );
            assert_eq!(summaries, [format!("{name} 1.2.0 → 1.3.0")]);
        }
    }
}
