//! Files that hold both the product and its tests or their configuration. A fix may change the
//! first part, as in package.json's `exports`, and not the second, as in its `scripts`.

use bstr::ByteSlice;
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::base::text::decode;
use crate::evidence::names::file_name;
use crate::jobs::time_of_death::trial::edits::{self, Edit};

const JSON_MANIFESTS: [&str; 3] = ["package.json", "composer.json", "deno.json"];
const TESTING_KEYS: &str = "scripts tasks test config workspaces jest mocha ava tap nyc c8 vitest \
    jasmine karma uvu wireit babel eslintConfig";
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
        "Cargo.toml" | "pyproject.toml" => {
            return restored_toml(old, new).unwrap_or_else(|| old.to_vec());
        }
        "setup.cfg" => ini_test_settings,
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
    let parse = |text| serde_json::from_str::<Map<String, Value>>(&decode(text)).ok();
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

/// As [`restored_json`].
fn restored_toml(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let parse = |text| decode(text).parse::<DocumentMut>().ok();
    let (before, proposed) = (parse(old)?, parse(new)?);
    let mut restored = proposed.clone();
    restore_test_settings(before.as_table(), restored.as_table_mut());
    Some(match restored.to_string() {
        text if text == proposed.to_string() => new.to_vec(),
        text if text == before.to_string() => old.to_vec(),
        text => text.into_bytes(),
    })
}

fn restore_test_settings(old: &dyn TableLike, new: &mut dyn TableLike) {
    let written = |item: Option<&Item>| {
        Some(
            item?
                .clone()
                .into_value()
                .ok()?
                .decorated("", "")
                .to_string(),
        )
    };
    let mut empty = Table::new();
    empty.set_implicit(true);
    let keys = Vec::from_iter(old.iter().chain(new.iter()).map(|(key, _)| key.to_owned()));
    for key in &keys {
        let was = old.get(key);
        let was_table = was.and_then(Item::as_table_like);
        if is_about_tests(key.as_bytes()) {
            match was {
                _ if written(was) == written(new.get(key)) => None,
                Some(item) => new.insert(key, item.clone()),
                None => new.remove(key),
            };
        } else if let Some(tables) = new.get_mut(key).and_then(Item::as_array_of_tables_mut) {
            for (index, table) in tables.iter_mut().enumerate() {
                let was = was.and_then(|was| was.get(index)?.as_table_like());
                restore_test_settings(was.unwrap_or(&empty), table);
            }
        } else if let Some(table) = new.get_mut(key).and_then(Item::as_table_like_mut) {
            restore_test_settings(was_table.unwrap_or(&empty), table);
        } else if let Some(was) = was_table {
            let mut table = empty.clone();
            restore_test_settings(was, &mut table);
            if !table.is_empty() {
                new.insert(key, table.into());
            }
        }
    }
}

fn is_about_tests(name: &[u8]) -> bool {
    let mut parts = name.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
    parts.any(|part| {
        TESTING_WORDS
            .split_whitespace()
            .any(|word| word.as_bytes() == part)
    })
}

/// For each line, whether its section or setting is about tests.
fn ini_test_settings(lines: &[&[u8]]) -> Vec<bool> {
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
    fn a_toml_setting_is_known_however_it_is_spelled() {
        let cargo = "lib = { path = 'wrong' }\n[[bin]]\nname = 'a'\n";
        keeps_only_the_fix("Cargo.toml", cargo, (" }", ", test = false }"));
        keeps_only_the_fix("Cargo.toml", cargo, ("'a'\n", "'a'\nharness = false\n"));
        let project = "name = 'wrong'\n[tool.pytest]\naddopts = '-q'\nstrict = true\n";
        keeps_only_the_fix(
            "pyproject.toml",
            project,
            ("[tool.pytest]\naddopts = '-q'\nstrict = true\n", ""),
        );
        keeps_only_the_fix("setup.cfg", project, ("-q", "-k nothing"));
        let fixed = format!(
            "\u{feff}{}",
            project.replace("wrong", "right").replace('\n', "\r\n")
        );
        let kept = without_changes_to_tests("pyproject.toml", project.as_bytes(), fixed.as_bytes());
        assert_eq!(kept.as_bstr(), fixed);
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
