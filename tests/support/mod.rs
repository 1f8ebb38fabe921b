//! Hermetic fixtures, shared by the library's tests and the command-line tests.

// Each of the two test crates uses only a part.
#![allow(dead_code, unused_imports)]

mod repo;
mod sandbox;
mod shapes;

pub use repo::TestRepo;
pub use sandbox::{NOW, Sandbox, snapshot};
pub use shapes::{Shaped, shapes_of};
