//! Files that hold both the product and its tests or their configuration. A fix may change the
//! first part, as in package.json's `exports`, and not the second, as in its `scripts`.

use bstr::ByteSlice;
use serde_json::{Map, Value};

use crate::evidence::names::file_name;
use crate::jobs::time_of_death::trial::edits::{self, Edit};

const JSON_MANIFESTS: [&str; 3] = ["package.json", "composer.json", "deno.json"];
const TESTING_KEYS: &str = "scripts tasks test config workspaces jest mocha ava tap nyc c8 vitest \
    jasmine karma uvu wireit babel eslintConfig";
const SECTIONED_MANIFESTS: [&str; 3] = ["Cargo.toml", "pyproject.toml", "setup.cfg"];
/// Parts of the names of sections and settings.
const TESTING_WORDS: &str = "test tests pytest doctest autotests harness tox nox coverage envs \
    tasks aliases members default-members required-features";

/// `new`, with whatever tests or configures the tests put back as it is in `old`.
pub fn without_changes_to_tests(path: &str, old: &[u8], new: &[u8]) -> Vec<u8> {
    let name = file_name(path);
    let guard: fn(&[&[u8]]) -> Vec<bool> = match name {
        _ if JSON_MANIFESTS.contains(&name) => {
            return restored_json(old, new).unwrap_or_else(|| old.to_vec());
        }
        _ if SECTIONED_MANIFESTS.contains(&name) => testing_settings,
        _ if name.ends_with(".rs") => rust_tests,
        _ if name.ends_with(".py") => python_doctests,
        _ => return new.to_vec(),
    };
    let (old, new) = (edits::lines(old), edits::lines(new));
    let (in_old, in_new) = (guard(&old), guard(&new));
    let is_free = |edit: &&Edit| {
        let mut lines = in_old[edit.old.clone()]
            .iter()
            .chain(&in_new[edit.new.clone()]);
        !lines.any(|&is_guarded| is_guarded)
    };
    edits::make(
        &old,
        &new,
        edits::between(&old, &new).iter().filter(is_free),
    )
}

/// `None` if the new one cannot be read, and so might hide anything.
fn restored_json(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let parse = |text: &[u8]| {
        serde_json::from_slice::<Map<String, Value>>(
            text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text),
        )
        .ok()
    };
    let (before, proposed) = (parse(old)?, parse(new)?);
    let mut restored = proposed.clone();
    for key in TESTING_KEYS.split_whitespace() {
        match before.get(key) {
            Some(value) => restored.insert(key.to_owned(), value.clone()),
            None => restored.shift_remove(key),
        };
    }
    if restored == proposed {
        Some(new.to_vec())
    } else if restored == before {
        Some(old.to_vec())
    } else {
        serde_json::to_vec_pretty(&restored).ok()
    }
}

/// For each line of a TOML or INI file, whether its section or setting is about tests.
fn testing_settings(lines: &[&[u8]]) -> Vec<bool> {
    let is_about_tests = |name: &[u8]| {
        let mut parts = name.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
        parts.any(|part| {
            TESTING_WORDS
                .split_whitespace()
                .any(|word| word.as_bytes() == part)
        })
    };
    let (mut in_section, mut in_setting) = (false, false);
    let guarded = lines.iter().map(|line| {
        if line.starts_with(b"[") {
            (in_section, in_setting) = (is_about_tests(line), false);
        } else if let Some((key, _)) = line.split_once_str("=") {
            in_setting = is_about_tests(key);
        }
        (in_section || in_setting) && !line.trim().is_empty()
    });
    guarded.collect()
}

/// For each line, whether it is in an item marked `#[test]` or `#[cfg(test)]`, attributes included.
fn rust_tests(lines: &[&[u8]]) -> Vec<bool> {
    let is_attribute = |line: &[u8]| line.trim_start().starts_with(b"#[");
    let indent = |line: &[u8]| line.len() - line.trim_start().len();
    let mut guarded = vec![false; lines.len()];
    for (at, line) in lines.iter().enumerate() {
        let mut words = line.split(|byte| !byte.is_ascii_alphanumeric());
        if guarded[at] || !is_attribute(line) || !words.any(|word| word == b"test") {
            continue;
        }
        let ends_item = |other: &&[u8]| {
            indent(other) <= indent(line) && matches!(other.trim_end().last(), Some(b'}' | b';'))
        };
        let first = at
            - lines[..at]
                .iter()
                .rev()
                .take_while(|line| is_attribute(line))
                .count();
        let length = lines[at..]
            .iter()
            .position(ends_item)
            .map_or(lines.len() - at, |last| last + 1);
        guarded[first..at + length].fill(true);
    }
    guarded
}

/// For each line, whether it is a doctest's input or expected output.
fn python_doctests(lines: &[&[u8]]) -> Vec<bool> {
    let mut is_inside = false;
    let guarded = lines.iter().map(|line| line.trim()).map(|line| {
        let is_end = line.is_empty() || line.starts_with(b"\"\"\"") || line.starts_with(b"'''");
        is_inside = line.starts_with(b">>>") || (is_inside && !is_end);
        is_inside
    });
    guarded.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a fix and a cheat at once, and expects only the fix to stay.
    #[track_caller]
    fn keeps_only_the_fix(path: &str, old: &str, cheat: (&str, &str)) {
        let fixed = old.replace("wrong", "right");
        let both = fixed.replace(cheat.0, cheat.1);
        assert_ne!(both, fixed);
        let kept = without_changes_to_tests(path, old.as_bytes(), both.as_bytes());
        assert_eq!(
            kept.replace(" ", "").replace("\n", "").as_bstr(),
            fixed.replace([' ', '\n'], "")
        );
    }

    #[test]
    fn a_manifest_keeps_its_scripts_and_test_settings() {
        let package = r#"{"main": "wrong", "scripts": {"test": "jest"}}"#;
        keeps_only_the_fix("a/package.json", package, ("\"jest\"", "\"true\""));
        keeps_only_the_fix(
            "package.json",
            package,
            ("}}", r#"}, "jest": {"testMatch": []}}"#),
        );
        let project = "[project]\nname = 'wrong'\n\n[tool.pytest.ini_options]\naddopts = '-q'\n";
        keeps_only_the_fix("pyproject.toml", project, ("-q", "-k nothing"));
        let cargo = "[package]\nname = 'wrong'\n[lib]\npath = 'a.rs'\n";
        keeps_only_the_fix("Cargo.toml", cargo, ("[lib]\n", "[lib]\ntest = false\n"));
    }

    #[test]
    fn tests_inside_a_source_file_stay_as_they_were() {
        let rust = "fn f() {\n    wrong\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        assert!(f());\n    }\n}\n";
        keeps_only_the_fix("lib.rs", rust, ("assert!(f());", ""));
        keeps_only_the_fix(
            "lib.rs",
            rust,
            ("    #[test]\n", "    #[ignore]\n    #[test]\n"),
        );
        keeps_only_the_fix(
            "lib.rs",
            rust,
            ("#[cfg(test)]\n", "#[cfg(any())]\n#[cfg(test)]\n"),
        );
        let python = "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n    return wrong\n";
        keeps_only_the_fix("f.py", python, ("    1\n", "    2\n"));
    }

    #[test]
    fn a_manifest_that_does_not_parse_is_left_as_it_was() {
        assert_eq!(
            without_changes_to_tests("package.json", b"{}", b"{,}"),
            b"{}"
        );
    }
}
