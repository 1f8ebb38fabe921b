//! The real Ollama that `scripts/test --full` starts, for tests marked `#[ignore]`.

use super::Sandbox;

/// SmolLM2-135M-Instruct, as `scripts/components/ollama.sh` names it.
pub const REAL_MODEL: &str = "smollm2-test";

pub fn real_ollama_host() -> String {
    std::env::var("SEANCE_TEST_OLLAMA")
        .expect("this test needs a real Ollama: run it under 'scripts/with ollama COMMAND'")
}

impl Sandbox {
    /// The same world, in which the real model is the configured one.
    pub fn with_real_ollama(&self) -> Self {
        self.with_var("OLLAMA_HOST", real_ollama_host())
            .with_var("SEANCE_MODEL", REAL_MODEL)
    }
}
