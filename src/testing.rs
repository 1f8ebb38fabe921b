//! The shared fixtures, joined to the library's own types.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::sync::{Arc, Mutex};

use proptest::test_runner::{Config, RngSeed};
pub use support::*;

use crate::base::context::{Context, Notices};
use crate::base::env::Env;
use crate::outside::git::Repo;

/// For `#![proptest_config(seeded(200))]`: the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1031),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Fails while a generated file is stale; with `UPDATE_TYPES` set, rewrites it instead.
pub fn assert_generated(file: &str, current: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&path, current).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().replace('\r', "") == current;
    assert!(
        is_current,
        "{file} is stale: run UPDATE_TYPES=1 cargo test --lib generated"
    );
}

/// Keeps what the user would have been told, progress aside.
#[derive(Default)]
pub struct Heard(Mutex<Vec<String>>);

impl Heard {
    pub fn text(&self) -> String {
        self.0.lock().unwrap().join("\n")
    }
}

impl Notices for Heard {
    fn warning(&self, message: &str) {
        self.note(&format!("warning: {message}"));
    }

    fn hint(&self, message: &str) {
        self.note(&format!("hint: {message}"));
    }

    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }
}

impl Sandbox {
    pub fn env(&self, cwd: &Path) -> Env {
        Env::new(self.vars(), cwd.to_owned()).unwrap()
    }

    pub fn context(&self, cwd: &Path) -> (Context, Arc<Heard>) {
        let mut context = Context::new(self.vars(), cwd).unwrap();
        let heard = Arc::new(Heard::default());
        context.notices = heard.clone();
        (context, heard)
    }

    /// The same world with git2 switched off.
    pub fn with_program_reader(&self) -> Self {
        self.with_var("SEANCE_GIT_READER", "program")
    }
}

impl TestRepo {
    pub fn open(&self) -> Repo {
        Repo::current(&self.sandbox.env(&self.path)).unwrap()
    }

    pub fn context(&self) -> Context {
        self.sandbox.context(&self.path).0
    }
}
