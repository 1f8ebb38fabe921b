//! Which of a repository's files make up a command's check: the scripts that it starts, and
//! the files that the command or those scripts name.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::base::error::Result;
use crate::base::platform;
use crate::jobs::time_of_death::recipe::Recipe;
use crate::jobs::time_of_death::workspace::tidy;

const SHELLS: &str = "sh bash zsh dash ksh fish";
const INTERPRETERS: &str = "node nodejs deno bun tsx ts-node python pypy py ruby perl php lua \
    pwsh powershell rscript java julia bats source .";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
/// Options whose file is loaded before the script proper.
const PRELOADS: &str = "-r --require --import --loader";
/// Options after which an interpreter is given code, and files only as that code's input.
const INLINE_CODE: &str = "-c -e -p --eval --print";
const DEEPEST: usize = 8;

#[derive(Debug, Default)]
pub struct CheckFiles {
    /// From the top of the repository.
    scripts: BTreeSet<String>,
    /// Every command line and script that was followed.
    text: String,
}

impl CheckFiles {
    /// `read` gives a file's text in the revision under test, or `None` if it has no such file.
    pub fn of(recipe: &Recipe, read: &dyn Fn(&str) -> Result<Option<String>>) -> Result<Self> {
        let mut finder = Finder {
            read,
            followed: BTreeSet::new(),
            found: Self::default(),
        };
        finder.command(&recipe.command, &recipe.folder, 0)?;
        finder.shell_line(
            recipe.setup.as_deref().unwrap_or_default(),
            &recipe.folder,
            0,
        )?;
        Ok(finder.found)
    }

    pub fn starts(&self, path: &str) -> bool {
        self.scripts.contains(path)
    }

    /// By its name, or by its stem as an import would.
    pub fn names(&self, path: &str) -> bool {
        let path = Path::new(path);
        let [name, stem] = [path.file_name(), path.file_stem()].map(|part| part?.to_str());
        let is_import = |line: &str| {
            ["import", "require", "from", "use "]
                .iter()
                .any(|word| line.contains(word))
        };
        self.text.lines().any(|line| {
            let mut words = line.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            words.any(|word| {
                Some(word) == name
                    || (is_import(line) && word.split('.').any(|part| Some(part) == stem))
            })
        })
    }
}

struct Finder<'a> {
    read: &'a dyn Fn(&str) -> Result<Option<String>>,
    /// The package scripts seen so far, which may call each other.
    followed: BTreeSet<(String, String)>,
    found: CheckFiles,
}

impl Finder<'_> {
    fn shell_line(&mut self, line: &str, folder: &str, depth: usize) -> Result<()> {
        let mut folder = folder.to_owned();
        for command in line
            .split(['&', '|', ';', '\n', '(', ')'])
            .filter(|_| depth < DEEPEST)
        {
            let plainly = |_| command.split_whitespace().map(str::to_owned).collect();
            let words: Vec<String> = shell_words::split(command).unwrap_or_else(plainly);
            match &words[..] {
                [cd, into] if cd == "cd" => folder = joined(&folder, into),
                _ => self.command(&words, &folder, depth + 1)?,
            }
        }
        Ok(())
    }

    fn command(&mut self, words: &[String], folder: &str, depth: usize) -> Result<()> {
        self.found.text += &(words.join(" ") + "\n");
        // Wrappers such as `env`, `timeout 5` and `uv run` come before the program that matters.
        for (at, word) in words.iter().enumerate() {
            let (program, arguments) = (program_name(word), &words[at + 1..]);
            let is_program = words[..at].iter().all(|word| is_wrapping(word));
            if is_program && word.contains('/') && self.script(word, folder)? {
                break;
            }
            if is_one_of(PACKAGE_MANAGERS, &program) {
                for name in arguments {
                    self.package_script(if name == "t" { "test" } else { name }, folder, depth)?;
                }
            }
            if is_one_of("make gmake", &program) {
                let named = arguments.iter().skip_while(|word| *word != "-f").nth(1);
                self.script(named.map_or("Makefile", String::as_str), folder)?;
            } else if is_one_of(SHELLS, &program) || is_one_of(INTERPRETERS, &program) {
                return self.interpreted(&program, arguments, folder, depth);
            }
        }
        Ok(())
    }

    fn interpreted(
        &mut self,
        program: &str,
        arguments: &[String],
        folder: &str,
        depth: usize,
    ) -> Result<()> {
        let is_shell = is_one_of(SHELLS, program);
        let mut option = "";
        for word in arguments {
            if is_shell && option.ends_with('c') && !option.starts_with("--") {
                return self.shell_line(word, folder, depth);
            } else if !is_shell && is_one_of(INLINE_CODE, option) {
                break;
            } else if option == "-m" {
                let module = word.replace('.', "/");
                self.script(&format!("{module}.py"), folder)?;
                self.script(&format!("{module}/__main__.py"), folder)?;
                break;
            }
            let is_script =
                self.script(word, folder)? || self.script(&format!("{word}.js"), folder)?;
            if is_script && !is_one_of(PRELOADS, option) {
                break;
            }
            option = if word.starts_with('-') { word } else { "" };
        }
        Ok(())
    }

    fn package_script(&mut self, name: &str, folder: &str, depth: usize) -> Result<()> {
        let manifest = (self.read)(&joined(folder, "package.json"))?.unwrap_or_default();
        // The package manager cannot run one that does not parse, either.
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        for name in ["pre", "", "post"].map(|hook| format!("{hook}{name}")) {
            if let Some(line) = manifest["scripts"][&name].as_str()
                && self.followed.insert((folder.to_owned(), name))
            {
                self.shell_line(line, folder, depth)?;
            }
        }
        Ok(())
    }

    /// Whether the word names a file, which then counts as started.
    fn script(&mut self, word: &str, folder: &str) -> Result<bool> {
        let path = joined(folder, word);
        let Some(text) = (self.read)(&path)? else {
            return Ok(false);
        };
        if self.found.scripts.insert(path) {
            self.found.text += &(text + "\n");
        }
        Ok(true)
    }
}

fn is_one_of(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

fn is_wrapping(word: &str) -> bool {
    word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        || is_one_of(
            "env exec time timeout nice xvfb-run cross-env npx nyc c8 uv poetry bundle run",
            word,
        )
}

/// `python` for `/usr/bin/python3.12`.
fn program_name(word: &str) -> String {
    let name = word
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(word)
        .to_lowercase();
    let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
    match name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()) {
        "" => name.to_owned(),
        bare => bare.to_owned(),
    }
}

fn joined(folder: &str, path: &str) -> String {
    platform::path_to_git(&tidy(&Path::new(folder).join(path))).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(command: &str) -> CheckFiles {
        let read = |path: &str| {
            Ok(match path {
                "package.json" => Some(r#"{"scripts": {"pretest": "sh sub/run.sh", "test": "npm run go", "go": "CI=1 node -r ./hook verify.js && npm test"}}"#),
                "verify.js" => Some("const same = require('./lib/compare')\n// the app"),
                "hook.js" | "sub/run.sh" | "value.txt" | "smoke/__main__.py" | "Makefile" => Some(""),
                _ => None,
            }
            .map(str::to_owned))
        };
        let command = shell_words::split(command).unwrap();
        CheckFiles::of(
            &Recipe {
                command,
                ..Recipe::default()
            },
            &read,
        )
        .unwrap()
    }

    #[test]
    fn the_scripts_that_a_command_starts_are_found_and_its_input_is_not() {
        for (command, scripts) in [
            ("sh -e sub/run.sh value.txt", &["sub/run.sh"][..]),
            ("timeout 5 ./sub/run.sh", &["sub/run.sh"]),
            ("bash -ec 'cd sub && ./run.sh'", &["sub/run.sh"]),
            ("npm test", &["hook.js", "sub/run.sh", "verify.js"]),
            ("uv run python3.12 -m smoke", &["smoke/__main__.py"]),
            ("make check", &["Makefile"]),
            ("grep -q good ./value.txt", &[]),
            ("python3 -c 'print(1)' value.txt", &[]),
        ] {
            assert_eq!(Vec::from_iter(found(command).scripts), scripts, "{command}");
        }
    }

    #[test]
    fn a_file_is_named_by_an_import_but_not_by_prose() {
        let files = found("npm test");
        assert!(files.names("lib/compare.js"));
        assert!(!files.names("app.js"));
    }
}
