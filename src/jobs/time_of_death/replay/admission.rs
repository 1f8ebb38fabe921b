//! Sorting a proposal's files into those that may fix the fault and those that could hide it.

use std::collections::BTreeSet;
use std::path::Path;

use super::check_files::CheckFiles;
use super::mixed_files::without_changes_to_tests;
use super::report::{Applied, ProposedFile, Role};
use crate::evidence::names::{file_name, is_test};
use crate::jobs::time_of_death::recipe::Recipe;
use crate::outside::git::{FileAlteration, FileState};

/// Names of files that say how tests are built, found or run, up to any further extensions.
const TEST_CONFIGURATION: &str = "jest.config jest.setup vitest.config vitest.workspace \
    vitest.setup vite.config .mocharc mocha.opts karma.conf ava.config playwright.config \
    cypress.config jasmine.json .nycrc .c8rc .taprc .npmrc .yarnrc bunfig.toml pytest.ini \
    pytest.toml .pytest.ini tox.ini noxfile.py conftest.py .coveragerc sitecustomize.py \
    usercustomize.py phpunit.xml .rspec rakefile makefile gnumakefile justfile taskfile \
    cmakelists.txt ctestconfig.cmake meson.build nextest.toml pom.xml build.gradle .bazelrc";

pub struct Rules<'a> {
    pub recipe: &'a Recipe,
    pub check: CheckFiles,
    /// The files that the culprit changed, under all their names.
    pub changed: BTreeSet<String>,
    /// Those that hold a fatal hunk, if narrowing has told.
    pub fatal: Option<BTreeSet<String>>,
    pub allowed: &'a [String],
}

impl Rules<'_> {
    /// A `--check` script is put in after the proposal, which therefore cannot weaken it.
    pub fn is_restricted(&self) -> bool {
        self.recipe.script.is_none()
    }

    /// What to say of a file, and what it holds in the run that decides the verdict.
    pub fn admit(&self, change: &FileAlteration) -> (ProposedFile, Option<FileState>) {
        let path = change.path.to_string();
        let role = self.role(&path);
        let (state, why) = if self.recipe.carries(Path::new(&path)) {
            (change.old.clone(), Some("the case's own copy replaces it"))
        } else if !self.is_restricted() {
            (change.new.clone(), None)
        } else if self
            .allowed
            .iter()
            .any(|allowed| Path::new(&path).starts_with(allowed))
        {
            (change.new.clone(), Some("admitted by --allow"))
        } else if role == Role::Source {
            let state = without_tests(&path, change);
            let why = "its tests and test settings stay as they were";
            let why = (state != change.new).then_some(why);
            (state, why)
        } else {
            (change.old.clone(), Some(role.phrase()))
        };
        let applied = match &state {
            state if *state == change.new => Applied::Whole,
            state if *state == change.old => Applied::No,
            _ => Applied::Partly,
        };
        (
            ProposedFile {
                path,
                role,
                applied,
                why: why.map(str::to_owned),
            },
            state,
        )
    }

    pub fn role(&self, path: &str) -> Role {
        // The check names the code under test too, and only a fatal hunk tells that from a helper.
        let is_innocent = self
            .fatal
            .as_ref()
            .is_some_and(|fatal| !fatal.contains(path));
        if self.check.starts(path) || self.recipe.carries(Path::new(path)) {
            Role::Check
        } else if is_test_configuration(path) {
            Role::TestConfiguration
        } else if is_test(path) {
            Role::Test
        } else if !self.changed.contains(path) {
            Role::Outside
        } else if is_innocent && self.check.names(path) {
            Role::Helper
        } else {
            Role::Source
        }
    }
}

fn without_tests(path: &str, change: &FileAlteration) -> Option<FileState> {
    let [old, new] = [&change.old, &change.new].map(|side| side.as_ref().and_then(FileState::text));
    let kept = without_changes_to_tests(path, old.unwrap_or_default(), new.unwrap_or_default());
    match &change.new {
        _ if kept == new.unwrap_or_default() => change.new.clone(),
        Some(state) if new.is_some() && kept != old.unwrap_or_default() => {
            Some(state.with_bytes(kept))
        }
        _ => change.old.clone(),
    }
}

fn is_test_configuration(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let is_named = |known: &str| {
        name.strip_prefix(known)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    TEST_CONFIGURATION.split_whitespace().any(is_named) || path.contains(".cargo/config")
}
