//! `--manual`: a person looks at each revision, and says whether it is good or bad.

use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::search::Outcome;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

/// Whoever judges a manual search. The command, if there is one, shares this process's terminal.
pub trait Onlooker: Debug + Send + Sync {
    /// A revision is ready in `folder`, and its command is about to start.
    fn show(&self, heading: &str, folder: &Path);

    /// Waits for an answer, or gives `None` as soon as `is_overtaken` says so.
    fn ask(
        &self,
        question: OnlookerQuestion,
        is_overtaken: &mut dyn FnMut() -> bool,
    ) -> Result<Option<OnlookerReply>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnlookerQuestion<'a> {
    /// Is the revision that was shown good or bad?
    Verdict,
    /// This is the finding. Should the search go on to the hunk?
    Narrow(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnlookerReply {
    /// To [`OnlookerQuestion::Verdict`]. A skip is untestable.
    Is(Outcome),
    /// To [`OnlookerQuestion::Narrow`].
    GoOn,
    /// Take back the last answer.
    Undo,
    /// Stop for now. The case can be resumed.
    Quit,
}

/// One run's dealings with the onlooker, shared by the steps that ask.
#[derive(Debug)]
pub struct Sitting {
    onlooker: Arc<dyn Onlooker>,
    heading: Mutex<String>,
    /// An undo or a quit, which has stopped the step that asked.
    interruption: Mutex<Option<OnlookerReply>>,
}

impl Sitting {
    pub fn new(onlooker: Arc<dyn Onlooker>) -> Self {
        Self {
            onlooker,
            heading: Mutex::default(),
            interruption: Mutex::default(),
        }
    }

    /// Says what the next revision is.
    pub fn introduce(&self, heading: String) {
        *lock(&self.heading) = heading;
    }

    pub fn show(&self, folder: &Path) {
        self.onlooker.show(&lock(&self.heading), folder);
    }

    /// An undo or a quit is an error, which [`Self::take_interruption`] then explains.
    pub fn ask(
        &self,
        question: OnlookerQuestion,
        is_overtaken: &mut dyn FnMut() -> bool,
    ) -> Result<Option<OnlookerReply>> {
        match self.onlooker.ask(question, is_overtaken)? {
            stop @ Some(OnlookerReply::Undo | OnlookerReply::Quit) => {
                *lock(&self.interruption) = stop;
                Err(Error::new(ErrorKind::Interrupted, "stopped"))
            }
            response => Ok(response),
        }
    }

    pub fn take_interruption(&self, which: OnlookerReply) -> bool {
        lock(&self.interruption)
            .take_if(|it| *it == which)
            .is_some()
    }
}
