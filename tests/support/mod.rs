//! Hermetic fixtures, shared by the library's tests and the command-line tests.

// Each of the two test crates uses only a part.
#![allow(dead_code, unused_imports)]

mod real_ollama;
mod repo;
mod sandbox;
mod scripted;
mod shapes;

pub use real_ollama::{REAL_MODEL, real_ollama_host};
pub use repo::TestRepo;
pub use sandbox::{NOW, Sandbox, changes_since, snapshot};
pub use scripted::{Request, SCRIPTED_MODEL, Script, ScriptedServer};
pub use shapes::{Shaped, shapes_of};
