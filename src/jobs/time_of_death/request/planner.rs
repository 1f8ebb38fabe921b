//! Works out the recipe: where the check runs, and which of today's files it needs.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::BString;

use super::{Check, SearchRequest};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::base::text::sha256_hex;
use crate::jobs::time_of_death::recipe::{Carried, Recipe, Script, sha256_of};
use crate::jobs::time_of_death::workspace::{copy_tree, is_script, manifests, tidy};
use crate::outside::git::Repo;

/// Scripts in these languages look for the project's modules beside themselves.
const IMPORTING: [&str; 10] = [
    "js", "mjs", "cjs", "ts", "mts", "cts", "py", "rb", "php", "go",
];

pub struct Planner<'a> {
    context: &'a Context,
    repo: &'a Repo,
    snapshots: &'a Path,
    untracked: Vec<PathBuf>,
    recipe: Recipe,
}

impl<'a> Planner<'a> {
    pub fn new(
        context: &'a Context,
        repo: &'a Repo,
        snapshots: &'a Path,
        untracked: &[BString],
    ) -> Self {
        Self {
            context,
            repo,
            snapshots,
            untracked: untracked
                .iter()
                .map(|p| platform::path_from_git(p))
                .collect(),
            recipe: Recipe::default(),
        }
    }

    pub fn plan(mut self, request: &SearchRequest) -> Result<Recipe> {
        self.recipe.setup.clone_from(&request.setup);
        self.recipe.expect.clone_from(&request.expect);
        self.recipe.measure.clone_from(&request.measure);
        self.recipe.manual = request.onlooker.is_some();
        if request.copy_dependencies && request.setup.is_none() {
            let top = self.repo.root();
            let found = self.untracked.iter();
            let found = found.filter(|path| manifests::is_dependency_folder(&top.join(path)));
            self.recipe.dependencies = found.map(|path| slashed(path)).collect();
        }
        for path in &request.keep {
            let path = self.required_inside(path, "--keep")?;
            self.recipe.keep.push(slashed(&path));
        }
        for path in &request.carry {
            let inside = self.required_inside(path, "--carry")?;
            self.carry(&inside)?;
        }
        match &request.check {
            Check::Script(path) => {
                self.choose_folder(&[]);
                self.recipe.script = Some(self.snapshot_script(path)?);
            }
            Check::Command(command) if command.is_empty() && self.recipe.manual => {}
            Check::Command(command) if command.first().is_none_or(|word| word.is_empty()) => {
                return Err(Error::usage("there is no check to run")
                    .hint("put a command after '--', or pass --check SCRIPT"));
            }
            Check::Command(command) => {
                self.choose_folder(command);
                // A single word may be a whole line for the shell, which reads its own assignments.
                if matches!(&command[..], [first, _, ..] if is_assignment(first)) {
                    self.recipe.command.push("env".to_owned());
                }
                for word in command {
                    let word = self.adopt(word)?;
                    self.recipe.command.push(word);
                }
            }
        }
        Ok(self.recipe)
    }

    /// With `..` and the links above it resolved, so that it can be compared with the work tree.
    fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        let here = platform::real_path(&self.context.env.absolute("."));
        let path = tidy(&here.join(path));
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.starts_with(self.repo.root()) => {
                platform::real_path(folder).join(name)
            }
            _ => path,
        }
    }

    /// Relative to the top of the work tree, if it is in there.
    fn inside(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = self.absolute(path);
        let inside = path.strip_prefix(self.repo.root()).ok()?;
        (!inside.starts_with(".git")).then(|| inside.to_owned())
    }

    fn required_inside(&self, path: &Path, flag: &str) -> Result<PathBuf> {
        let inside = self.inside(path).filter(|path| path.file_name().is_some());
        inside.ok_or_else(|| {
            Error::usage(format!("'{}' is not inside the repository", path.display()))
                .hint(format!("{flag} takes a file or folder of the work tree"))
        })
    }

    /// The top, as under `git bisect run`, unless the user stands in a project of its own or
    /// names a file from where they stand.
    fn choose_folder(&mut self, command: &[String]) {
        let here = self.inside(".").filter(|_| self.repo.work_tree().is_some());
        let (top, here) = (self.repo.root(), here.unwrap_or_default());
        let names_a_file_only_from = |one: &Path, other: &Path| {
            let mut words = command.iter().flat_map(|word| pieces(word));
            words.any(|word| one.join(word).exists() && !other.join(word).exists())
        };
        let is_project = |folder: &&Path| {
            let files = fs::read_dir(top.join(folder))
                .into_iter()
                .flatten()
                .flatten();
            let mut names = files.map(|file| PathBuf::from(file.file_name()));
            names.any(|name| is_build_file(&name))
        };
        let folder = if names_a_file_only_from(top, &top.join(&here)) {
            None
        } else if names_a_file_only_from(&top.join(&here), top) {
            Some(&*here)
        } else {
            here.ancestors().find(is_project)
        };
        self.recipe.folder = folder.map(slashed).unwrap_or_default();
    }

    /// Makes a word of the command mean in the clone what it means here.
    fn adopt(&mut self, word: &str) -> Result<String> {
        let path = self.absolute(word);
        let is_absolute = Path::new(word).is_absolute();
        let inside = self
            .inside(word)
            .filter(|_| self.repo.work_tree().is_some());
        // Left as it is, this would test the work tree at every revision.
        if let Some(inside) = inside.as_ref().filter(|_| is_absolute)
            && (path.is_dir() || is_build_file(&path))
            && !self.untracked.iter().any(|top| inside.starts_with(top))
        {
            return Ok(self.in_the_clone(inside));
        }
        if word.is_empty() || !path.is_file() {
            // It may be a line for a shell, which is left as it is.
            for piece in pieces(word).filter(|piece| Path::new(piece).is_relative()) {
                self.carry_if_untracked(piece, true)?;
            }
            return Ok(word.to_owned());
        }
        let Some(inside) = inside else {
            let is_elsewhere = !is_absolute && word.contains(['/', '\\']);
            let word = if is_elsewhere {
                path.to_string_lossy()
            } else {
                word.into()
            };
            return Ok(word.into_owned());
        };
        if !is_absolute {
            self.carry_if_untracked(word, false)?;
            return Ok(word.to_owned());
        }
        // Left where it is, a script would load the work tree's code from beside itself.
        if !self.is_dependency(&inside) {
            if !is_script(&path) {
                return Ok(word.to_owned());
            }
            self.carry(&inside)?;
        }
        Ok(self.in_the_clone(&inside))
    }

    /// A path of the work tree, as seen from where the check runs.
    fn in_the_clone(&self, inside: &Path) -> String {
        let depth = Path::new(&self.recipe.folder).components().count();
        format!("./{}{}", "../".repeat(depth), slashed(inside))
    }

    fn is_dependency(&self, inside: &Path) -> bool {
        let mut folders = self.recipe.dependencies.iter();
        folders.any(|folder| inside.starts_with(folder))
    }

    /// No revision has an untracked file, so it can only mean today's. Build output is left out.
    fn carry_if_untracked(&mut self, word: &str, scripts_only: bool) -> Result<()> {
        let Some(inside) = self.inside(word) else {
            return Ok(());
        };
        let path = self.repo.root().join(&inside);
        let found = self.untracked.iter().find(|top| inside.starts_with(top));
        let Some(top) = found.filter(|_| path.is_file()) else {
            return Ok(());
        };
        let is_script = is_script(&path);
        if manifests::is_dependency_folder(&self.repo.root().join(top))
            || (scripts_only && !is_script)
        {
            return Ok(());
        }
        let is_built = ["dist", "build", "out", "target", "lib", "bin"].map(Path::new);
        let is_built = inside
            .iter()
            .any(|part| is_built.contains(&Path::new(part)));
        if (is_script && !is_built) || !self.repo.is_ignored(&slashed(&inside))? {
            self.carry(&inside)?;
        }
        Ok(())
    }

    fn carry(&mut self, inside: &Path) -> Result<()> {
        if self.recipe.carries(inside) {
            return Ok(());
        }
        let from = self.repo.root().join(inside);
        if !from.exists() {
            let message = format!("there is no '{}' to carry", inside.display());
            return Err(Error::new(ErrorKind::NotFound, message).hint("check the path"));
        }
        let mut carried = Carried {
            path: slashed(inside),
            sha256: String::new(),
        };
        let to = carried.snapshot(self.snapshots);
        copy_tree(&from, &to)?;
        carried.sha256 = sha256_of(&to)?;
        self.recipe.carried.push(carried);
        Ok(())
    }

    fn snapshot_script(&self, named: &Path) -> Result<Script> {
        let from = self.absolute(named);
        let content = fs::read(&from).map_err(|cause| {
            Error::io("read", named, &cause)
                .hint("--check takes a script; put a command after '--'")
        })?;
        let extension = from.extension().unwrap_or_default().to_string_lossy();
        let inside = self
            .inside(named)
            .filter(|_| self.repo.work_tree().is_some());
        let beside_the_code = || {
            let name = format!("time_of_death_check.{extension}");
            let imports = IMPORTING.contains(&&*extension);
            imports.then(|| Path::new(&self.recipe.folder).join(name))
        };
        let script = Script {
            name: named.to_string_lossy().into_owned(),
            sha256: sha256_hex(&content),
            path: inside.or_else(beside_the_code).map(|path| slashed(&path)),
        };
        copy_tree(&from, &script.snapshot(self.snapshots))?;
        Ok(script)
    }
}

fn is_build_file(path: &Path) -> bool {
    manifests::is_manifest(path) || path.ends_with("Makefile")
}

/// `NAME=value`, as a shell takes it before a command.
fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// The parts of a shell line that could be paths.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let pieces = word.split(|c: char| c.is_whitespace() || ";&|()<>'\"".contains(c));
    pieces.filter(|piece| !piece.is_empty())
}

fn slashed(path: &Path) -> String {
    platform::path_to_git(path).to_string()
}
