//! The one error type: what went wrong, and what to do next.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What callers may branch on. The wording lives with the code that fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, setting or file that the user gave makes no sense.
    Usage,
    NotARepository,
    UnknownRevision,
    /// No such file, line or case.
    NotFound,
    /// A shallow or partial clone lacks an object.
    MissingObject,
    /// git is absent, too old, or failed.
    Git,
    Io,
    Model,
    /// The input is past a stated limit.
    Limit,
    /// What the request was made about has changed since.
    Stale,
    /// A file would be replaced, and the request did not allow that.
    AlreadyExists,
    TimedOut,
    Interrupted,
    /// Whoever read our output has gone.
    ClosedPipe,
}

/// Worded as git words its errors: lower case, no full stop, the subject in single quotes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hints: Vec<String>,
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hints: Vec::new(),
        }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// `action` completes "cannot …", as in `Error::io("read", path, &cause)`.
    pub(crate) fn io(action: impl Display, path: &Path, cause: &io::Error) -> Self {
        Self::system(format!("{action} '{}'", path.display()), cause)
    }

    /// The same where there is no path, as in `Error::system("start a thread", &cause)`.
    pub(crate) fn system(action: impl Display, cause: &io::Error) -> Self {
        let message = format!("cannot {action}: {}", describe_io(cause));
        Self::new(ErrorKind::Io, message)
    }

    /// Adds a next step.
    #[must_use]
    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

/// Lets `?` name the action and the path: `fs::read(path).cannot("read", path)?`.
pub trait IoContext<T> {
    fn cannot(self, action: impl Display, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: impl Display, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::io(action, path.as_ref(), &cause))
    }
}

/// The system's message without Rust's "(os error 2)".
pub fn describe_io(cause: &io::Error) -> String {
    let text = cause.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_owned(),
        None => text,
    }
}

/// The hint for a build that lacks an optional feature.
#[cfg(not(all(feature = "sentry", feature = "temporal")))]
pub fn how_to_add_feature(feature: &str) -> String {
    format!("in git-seance's source, run 'cargo install --locked --path . --features {feature}'")
}
