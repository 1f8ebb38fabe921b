//! A thread that does one piece of work after another, so that the server goes on listening.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};

use crate::base::context::{Cancel, CancelOnDrop, Context};
use crate::base::error::{Error, Result};

type Work = Box<dyn FnOnce() + Send>;

pub struct Lane {
    context: Context,
    queue: Sender<Work>,
}

impl Lane {
    pub fn start(context: &Context) -> Result<Self> {
        let (queue, waiting) = mpsc::channel::<Work>();
        // A bug in one piece of work is printed, and must not leave the editor without the rest.
        let survive = |work: Work| drop(catch_unwind(AssertUnwindSafe(work)));
        std::thread::Builder::new()
            .spawn(move || waiting.into_iter().for_each(survive))
            .map_err(|cause| Error::system("start a thread", &cause))?;
        let context = context.clone();
        Ok(Self { context, queue })
    }

    /// Cancelled work still gets its turn, so that it can say so. Work is superseded by storing
    /// the next one's guard in the place of its own.
    pub fn add(&self, work: impl FnOnce(&Context) + Send + 'static) -> CancelOnDrop {
        let context = Context {
            cancel: Cancel::default(),
            ..self.context.clone()
        };
        let pending = context.cancel.on_drop();
        // The thread lasts as long as this end of its queue.
        self.queue.send(Box::new(move || work(&context))).ok();
        pending
    }
}
