//! Talks to a language model, which may choose and phrase but never decides.
//!
//! [`choose`] turns flags and settings into a [`Model`], or into nothing when the built-in engine
//! is to speak. A model takes only [`Prompt`]s, which hold only redacted text. When it fails, the
//! user gets a warning with the remedy, and the caller gets an answer without a value.

mod budget;
mod catalogue;
mod choice;
mod client;
mod control_tokens;
mod http;
mod ollama;
mod openai;
mod prompt;
mod protocol;
mod reply;
mod schema;
mod server;
mod status;

#[cfg(test)]
mod tests;

pub use budget::{Budget, estimate_tokens};
pub use choice::{ModelChoice, Speaker, choose, choose_after_preview};
pub use client::Model;
pub use control_tokens::{defuse, restore};
pub use prompt::Prompt;
pub use reply::Reply;
pub use schema::Schema;
pub use status::{ModelStatus, status};

use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Model, message)
}

/// The one place where a model's failure becomes a warning. Any other error, such as Ctrl-C,
/// still ends the command.
fn fall_back(context: &Context, error: &Error) -> Result<()> {
    if error.kind != ErrorKind::Model {
        return Err(error.clone());
    }
    let notices = &context.notices;
    notices.warning(&format!("{error}; using the built-in engine"));
    error.hints.iter().for_each(|hint| notices.hint(hint));
    Ok(())
}
