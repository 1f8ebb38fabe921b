//! Joins the page's modules into one script, since a page opened from disk may import nothing.
//!
//! It knows only the forms that eslint allows in them: `import { a, b } from "./c.js";` and
//! `export` before a function, a class or a constant, with no cycles.

use regex::{Captures, regex};

use super::assets;

/// The module at `entry` and all that it imports, each after what it needs.
pub fn link(entry: &str) -> String {
    let mut script = String::from("const modules = {};\n");
    append(entry, &mut Vec::new(), &mut script);
    script
}

fn append(path: &str, linked: &mut Vec<String>, script: &mut String) {
    if linked.iter().any(|other| other == path) {
        return;
    }
    linked.push(path.to_owned());
    // A browser reads CRLF before it checks the script's digest.
    let source = assets::module(path).unwrap_or_default().replace('\r', "");
    let imports = regex!(r#"(?m)^import (\{[^}]*\}) from "([^"]+)";"#);
    let source = imports.replace_all(&source, |import: &Captures| {
        let needed = resolve(path, &import[2]);
        append(&needed, linked, script);
        format!("const {} = modules[\"{needed}\"];", &import[1])
    });
    let mut names = Vec::new();
    let exports = regex!(r"(?m)^export ((?:async function|function|class|const) (\w+))");
    let source = exports.replace_all(&source, |export: &Captures| {
        names.push(export[2].to_owned());
        export[1].to_owned()
    });
    let names = names.join(", ");
    script.push_str(&format!(
        "modules[\"{path}\"] = (() => {{\n{source}return {{ {names} }};\n}})();\n"
    ));
}

fn resolve(importer: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_import_is_embedded_and_defined_before_it_is_used() {
        for entry in ["console.js", "recording.js"] {
            let script = link(entry);
            for used in regex!(r#"= (modules\["([^"]+)"\]);"#).captures_iter(&script) {
                assert!(
                    assets::module(&used[2]).is_some(),
                    "{} is not embedded",
                    &used[2]
                );
                let defined = script.find(&format!("{} = ", &used[1])).unwrap();
                assert!(
                    defined < used.get(0).unwrap().start(),
                    "a cycle at {}",
                    &used[2]
                );
            }
            assert_eq!(regex!(r"(?m)^(import|export)\b").find(&script), None);
            assert_eq!(regex!(r"(?i)</script|<!--").find(&script), None);
        }
    }
}
