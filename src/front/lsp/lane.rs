//! A thread that does one piece of work after another, so that the server goes on listening.

use std::sync::mpsc::{self, Sender};

use crate::base::context::{Cancel, Context};
use crate::base::error::{Error, Result};

type Work = Box<dyn FnOnce() + Send>;

pub struct Lane {
    context: Context,
    queue: Sender<Work>,
}

/// Dropping it cancels the work, so work is superseded by storing the next in its place.
pub struct Pending(Cancel);

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Lane {
    pub fn start(context: &Context) -> Result<Self> {
        let (queue, waiting) = mpsc::channel::<Work>();
        std::thread::Builder::new()
            .spawn(move || waiting.into_iter().for_each(|work| work()))
            .map_err(|cause| Error::system("start a thread", &cause))?;
        let context = context.clone();
        Ok(Self { context, queue })
    }

    /// Cancelled work still gets its turn, so that it can say so.
    pub fn add(&self, work: impl FnOnce(&Context) + Send + 'static) -> Pending {
        let context = Context {
            cancel: Cancel::default(),
            ..self.context.clone()
        };
        let pending = Pending(context.cancel.clone());
        // The thread lasts as long as this end of its queue.
        self.queue.send(Box::new(move || work(&context))).ok();
        pending
    }
}
