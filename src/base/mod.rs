//! What every layer shares. It knows nothing of git, models or the commands.

pub mod context;
pub mod date;
pub mod env;
pub mod error;
pub mod files;
pub mod markdown;
pub mod outcome;
pub mod platform;
pub mod redact;
pub mod settings;
pub mod sync;
pub mod text;
