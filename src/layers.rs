//! Keeps the architecture: imports point down the layers, and never round in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

const LAYERS: [&str; 5] = ["base", "outside", "evidence", "jobs", "front"];
/// Each of these crates is named only under the paths beside it.
const CONFINED: [(&str, &[&str]); 10] = [
    ("git2", &["outside/git"]),
    ("ureq", &["outside"]),
    ("chardetng", &["base/text"]),
    ("encoding_rs", &["base/text"]),
    ("axum", &["front/web"]),
    ("clap", &["front"]),
    ("tokio", &["front/web", "front/mcp", "jobs/time_of_death"]),
    ("rmcp", &["front/mcp"]),
    ("lsp_server", &["front/lsp"]),
    ("lsp_types", &["front/lsp"]),
];

/// Each module's path, such as `outside/git/repo`, with its code and without its comments.
fn sources() -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&top).into_iter().map(Result::unwrap);
    let sources = files.filter_map(|file| {
        let path = file
            .path()
            .strip_prefix(&top)
            .unwrap()
            .to_str()?
            .replace('\\', "/");
        let path = path.strip_suffix(".rs").filter(|path| path.contains('/'))?;
        let text = std::fs::read_to_string(file.path()).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        // In a file's own test module, `super` is one step nearer than it seems.
        let code = code.filter(|line| !line.starts_with("    use super::"));
        Some((
            path.trim_end_matches("/mod").to_owned(),
            code.collect::<Vec<_>>().join("\n"),
        ))
    });
    sources.collect()
}

/// What each part of a layer, such as `outside/git`, takes from other parts.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let path = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*)").unwrap();
    let list_item = Regex::new(r"[{,]\s*(\w+)").unwrap();
    let part_of = |steps: &[&str]| steps[..steps.len().min(2)].join("/");
    let sources = sources();
    let parts = sources
        .iter()
        .map(|(module, _)| part_of(&Vec::from_iter(module.split('/'))));
    let parts: BTreeSet<String> = parts.collect();
    let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (module, code) in &sources {
        let own: Vec<&str> = module.split('/').collect();
        for found in path.captures_iter(code) {
            let (_, [start, middle, end]) = found.extract();
            let kept = match start.matches("super").count() {
                0 => 0,
                ups => own.len().saturating_sub(ups),
            };
            let listed = list_item
                .captures_iter(end)
                .map(|item| item.extract::<1>().1[0]);
            for last in listed.chain([end]) {
                let steps = own[..kept]
                    .iter()
                    .copied()
                    .chain(middle.split_terminator("::"));
                let target = part_of(&Vec::from_iter(steps.chain([last])));
                if parts.contains(&target) && target != part_of(&own) {
                    imports.entry(part_of(&own)).or_default().insert(target);
                }
            }
        }
    }
    imports
}

#[test]
fn imports_point_down_and_no_job_knows_another() {
    let layer = |part: &str| {
        LAYERS
            .iter()
            .position(|layer| part.starts_with(layer))
            .unwrap()
    };
    let imports = imports();
    assert!(
        imports["jobs/seance"].contains("outside/git"),
        "{imports:?}"
    );
    for (part, targets) in &imports {
        for target in targets {
            let are_jobs = part.starts_with("jobs/") && target.starts_with("jobs/");
            assert!(
                layer(target) <= layer(part) && !are_jobs,
                "{part} imports {target}"
            );
        }
    }
}

#[test]
fn imports_form_no_circle() {
    let mut left = imports();
    // What imports nothing that is left can be in no circle.
    while let Some(part) = (left.iter())
        .find(|(_, targets)| !targets.iter().any(|target| left.contains_key(target)))
        .map(|(part, _)| part.clone())
    {
        left.remove(&part);
    }
    assert!(left.is_empty(), "there is a circle among {left:#?}");
}

#[test]
fn each_door_to_the_outside_has_one_keeper() {
    let sources = sources();
    for (name, homes) in CONFINED {
        let named = Regex::new(&format!(r"\b{name}::")).unwrap();
        for (module, code) in &sources {
            let is_home = homes.iter().any(|home| module.starts_with(home));
            assert!(is_home || !named.is_match(code), "{module} uses {name}");
        }
    }
}
