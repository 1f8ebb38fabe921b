//! What a project declares to its tools: its description, its dependencies and its tasks.

use regex::{Regex, regex};

use super::names::file_name;

/// Each name is as the file spells it, so that it can be quoted.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ProjectManifest {
    pub description: Option<String>,
    /// Those needed to run come first, where the format tells them apart.
    pub dependencies: Vec<String>,
    /// Each name, with its command if that is one line.
    pub tasks: Vec<(String, Option<String>)>,
    /// The program that builds, runs and tests such a project with no task declared.
    pub tool: Option<&'static str>,
}

const QUOTED: &str = r#"["']([^"'\s]+)["']"#;
const MAKE_TARGET: &str = r"^([A-Za-z][\w-]*) *:(?:[^=\n].*)?$(?:\n[ \t]+@?(\S.*)$)?";

/// For formats that are programs or plain lists: file names (`*` for any start), a pattern whose
/// first group is a dependency, one whose groups are a task and its command, and the tool.
#[rustfmt::skip]
const FORMATS: &[(&str, &str, &str, &str)] = &[
    ("package.json composer.json bower.json deno.json pyproject.toml pipfile", "", "", ""),
    ("cargo.toml", "", "", "cargo"),
    ("gemfile podfile", r"^\s*(?:gem|pod) +QUOTED", "", ""),
    ("*.gemspec", r"add_(?:runtime_)?dependency[ (]+QUOTED", "", ""),
    ("requirements.txt", r"^([A-Za-z][\w.-]*)(?:[\s=<>~!;\[]|$)", "", ""),
    ("setup.py", "", "", ""),
    ("go.mod", r"^(?:require )?\s*([\w.-]+/\S+) v\S+$", "", "go"),
    ("godeps.json gopkg.toml glide.yaml", r#"^\W*(?:ImportPath|name|package)\W+([\w.-]+/[^"\s]+)"#, "", "go"),
    ("build.gradle build.gradle.kts", r#"["']([\w-]+\.[\w.-]+:[\w.-]+)[:"']"#, "", "gradle"),
    ("pom.xml", r"<dependency>(?s:.*?)<artifactId>([^<]+)<", "", "mvn"),
    ("packages.config *.csproj *.fsproj", r#"<(?:package id|PackageReference Include)="([^"]+)""#, "", ""),
    ("mix.exs", r#"\{:(\w+), *(?:"|git)"#, "", "mix"),
    ("package.swift", r#"\.package\(.*url: *"[^"]*/([^"/]+?)(?:\.git)?""#, "", "swift"),
    ("project.clj", r#"\[([\w./-]+) "\d"#, "", "lein"),
    ("pubspec.yaml", r#"^  (\w+): *["']?[\^>\d]"#, "", "dart"),
    ("cmakelists.txt", r"(?i)find_package\( *(\w+)", "", "cmake"),
    (".gitmodules", r"^\s*path *= *(\S+)", "", ""),
    ("makefile gnumakefile", "", MAKE_TARGET, "make"),
    ("justfile", "", MAKE_TARGET, ""),
    ("project.pbxproj", "", "", "Xcode"),
    ("rakefile", "", r#"^\s*(?:task[ (]+[:"']|Rake::)(\w+)"#, ""),
    ("procfile", "", r"^([\w-]+): *(\S.*)$", ""),
    ("tox.ini", "", r"^\[(testenv)\](?s:.*?)^commands *=\s*(\S.*)$", ""),
    (".travis.yml", "", r"^(script):[\s-]*(\S.*)$", ""),
];

fn format_of(path: &str) -> Option<(&'static str, &'static str, &'static str)> {
    let name = file_name(path).to_lowercase();
    let is_it = |known: &str| match known.strip_prefix('*') {
        Some(end) => name.ends_with(end),
        None => known == name,
    };
    let found = FORMATS.iter().find(|it| it.0.split(' ').any(is_it));
    found.map(|&(_, dependency, task, tool)| (dependency, task, tool))
}

pub fn is_manifest(path: &str) -> bool {
    format_of(path).is_some()
}

/// A file that is no manifest, or a broken one, declares nothing.
pub fn read(path: &str, text: &str) -> ProjectManifest {
    let Some((dependency, task, tool)) = format_of(path) else {
        return ProjectManifest::default();
    };
    let text = text.trim_start_matches('\u{feff}').replace('\r', "");
    let pairs = |pattern: &str| {
        let compiled = Regex::new(&format!("(?m){}", pattern.replace("QUOTED", QUOTED)));
        let pattern = (!pattern.is_empty()).then(|| compiled.expect("a constant"));
        let found = pattern.iter().flat_map(|it| it.captures_iter(&text));
        Vec::from_iter(found.map(|it| (it[1].to_owned(), it.get(2).map(|it| it.as_str().into()))))
    };
    let described = regex!(
        r#"(?m)^\s*"?(?:\w+\.)?(?:description|summary)"? *[:=] *["']?([^"'\n]* [^\n]*?)["']?,?$"#
    );
    // What comes before the call in a setup.py describes its helpers.
    let declaration = text.rsplit("\nsetup(").next().unwrap_or_default();
    let mut manifest = ProjectManifest {
        description: described.captures(declaration).map(|it| it[1].to_owned()),
        dependencies: pairs(dependency).into_iter().map(|it| it.0).collect(),
        tasks: pairs(task),
        tool: Some(tool).filter(|tool| !tool.is_empty()),
    };
    if let Ok(json) = serde_json::from_str::<serde_json::Value>(&text) {
        let table = |key: &str| {
            json.get(key)
                .and_then(|it| it.as_object())
                .into_iter()
                .flatten()
        };
        let names = ["dependencies", "require", "devDependencies"].map(table);
        (manifest.dependencies).extend(names.into_iter().flatten().map(|it| it.0.clone()));
        let tasks = table("scripts").chain(table("tasks"));
        (manifest.tasks)
            .extend(tasks.map(|(name, it)| (name.clone(), it.as_str().map(Into::into))));
    } else if let Ok(toml) = text.parse::<toml_edit::DocumentMut>() {
        let tables = "dependencies workspace.dependencies tool.poetry.dependencies packages";
        for place in tables.split(' ') {
            let table = (place.split('.')).try_fold(toml.as_item(), |item, key| item.get(key));
            let entries = table.and_then(|it| it.as_table_like()).into_iter();
            (manifest.dependencies).extend(entries.flat_map(|it| it.iter()).map(|it| it.0.into()));
        }
    }
    let listed =
        regex!(r#"(?m)(?:install_requires|^dependencies) *= *\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]"#);
    for list in listed.captures_iter(&text) {
        let names = regex!(r#"(?m)(?:^|,)\s*["']([A-Za-z][\w.-]*)"#).captures_iter(&list[1]);
        (manifest.dependencies).extend(names.map(|name| name[1].to_owned()));
    }
    manifest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_its_dependencies_however_it_was_saved() {
        for (path, text) in [
            (
                "web/package.json",
                r#"{"devDependencies": {"b": "1"}, "dependencies": {"a": "1"}}"#,
            ),
            (
                "Cargo.toml",
                "[dependencies]\na = \"1\"\n[dependencies.b]\nversion = \"1\"\n",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = [\n \"a[x]>=1\",\n \"b\"]\n",
            ),
            (
                "setup.py",
                "setup(install_requires=['a>=1', 'b'],\n name='c')",
            ),
            ("requirements.txt", "# c\na==1\n-e .\nb\n"),
            ("Gemfile", "source 'c'\ngem 'a', '1'\n  gem \"b\"\n"),
            (
                "x.csproj",
                "<PackageReference Include=\"a\" />\n<PackageReference Include=\"b\" />",
            ),
            (
                "pom.xml",
                "<artifactId>c</artifactId><dependency>\n<artifactId>a</artifactId><dependency><artifactId>b</artifactId>",
            ),
        ] {
            for text in [
                text.to_owned(),
                format!("\u{feff}{}", text.replace('\n', "\r\n")),
            ] {
                assert_eq!(read(path, &text).dependencies, ["a", "b"], "{path}");
            }
        }
    }

    #[test]
    fn tasks_and_descriptions_are_read_and_nonsense_declares_nothing() {
        let make = read(
            "Makefile",
            "CC := cc\nrun: app\n\t@./app\n.PHONY: run\nall:\n",
        );
        let run = ("run".to_owned(), Some("./app".to_owned()));
        assert_eq!(make.tasks, [run, ("all".to_owned(), None)]);
        let gem = read(
            "a.gemspec",
            "  s.summary = \"It's a diary\"\n  s.description = \"A small diary\"\n",
        );
        assert!(gem.description.unwrap().ends_with(" diary"));
        for (names, ..) in FORMATS {
            let found = read(names.split(' ').next().unwrap(), "{[");
            assert_eq!((found.dependencies.len(), found.tasks.len()), (0, 0));
        }
    }
}
