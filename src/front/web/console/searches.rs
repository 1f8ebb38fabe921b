//! What this server is running on its cases, so that any tab can watch it or stop it.
//!
//! A search runs in the background: it outlives a closed tab, but not the server.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};

use serde::Serialize;

use crate::base::context::{Cancel, Context, Notices};
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::redact::{Redacted, redact};
use crate::base::sync::lock;
use crate::front::web::refusal::{ErrorReply, Refusal};
use crate::jobs::time_of_death::{Event, Progress, Report};

/// By the case's id.
#[derive(Default)]
pub struct Searches {
    background: Mutex<HashMap<String, Search>>,
    /// Replays and autopsies, which last only as long as their request.
    attended: Mutex<HashMap<String, Cancel>>,
}

struct Search {
    cancel: Cancel,
    watch: Arc<Watch>,
    thread: JoinHandle<()>,
}

/// What a saved case cannot tell about a search that this server started.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Activity {
    pub running: bool,
    pub progress: Option<Progress>,
    /// The latest step in words, such as copying dependencies or narrowing.
    pub doing: Option<Redacted>,
    /// Why it ended early, unless it was cancelled.
    pub error: Option<ErrorReply>,
}

struct Watch(Mutex<Activity>);

impl Searches {
    /// Starts `search` or `resume`, and returns the case's id as soon as the job has opened it.
    pub fn start(
        &self,
        context: &Context,
        job: impl FnOnce(&Context, &mut dyn FnMut(Event)) -> Result<Report> + Send + 'static,
    ) -> Result<String> {
        let watch = Arc::new(Watch(Mutex::default()));
        let asker = context.cancel.clone();
        let context = Context {
            cancel: Cancel::default(),
            notices: watch.clone(),
            ..context.clone()
        };
        let (cancel, shared) = (context.cancel.clone(), watch.clone());
        let (opened, opening) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let ended = job(&context, &mut |event| {
                let mut activity = lock(&shared.0);
                match event {
                    Event::Opened(id) => drop(opened.send(Ok(id.to_owned()))),
                    Event::Progress(progress) => {
                        (activity.progress, activity.doing) = (Some(progress), None)
                    }
                    Event::Concluded => activity.progress = None,
                    _ => {}
                }
            });
            if let Some(error) = ended.err().filter(|_| !context.cancel.is_cancelled()) {
                // Once the case is open, nobody waits at the other end.
                opened.send(Err(error.clone())).ok();
                lock(&shared.0).error = Some(Refusal::from(error).reply());
            }
        });
        let cannot_start =
            |cause| Error::new(ErrorKind::Io, format!("cannot start the search: {cause}"));
        let thread = thread.map_err(|cause| cannot_start(describe_io(&cause)))?;
        let id = opening
            .recv()
            .map_err(|_| cannot_start("it crashed".to_owned()))??;
        lock(&self.background).insert(
            id.clone(),
            Search {
                cancel,
                watch,
                thread,
            },
        );
        // Whoever has stopped waiting never learns the id, and could not stop the search.
        if asker.is_cancelled() {
            self.stop(&id);
        }
        Ok(id)
    }

    /// Does `work` on this thread, as the case's activity.
    pub fn attend<R>(&self, context: &Context, id: &str, work: impl FnOnce() -> R) -> R {
        let is_first = match lock(&self.attended).entry(id.to_owned()) {
            Entry::Vacant(place) => {
                place.insert(context.cancel.clone());
                true
            }
            // The case's own lock refuses a second job.
            Entry::Occupied(_) => false,
        };
        let outcome = work();
        if is_first {
            lock(&self.attended).remove(id);
        }
        outcome
    }

    pub fn activity(&self, id: &str) -> Option<Activity> {
        if lock(&self.attended).contains_key(id) {
            return Some(Activity {
                running: true,
                ..Activity::default()
            });
        }
        lock(&self.background).get(id).map(|search| Activity {
            running: !search.thread.is_finished(),
            ..lock(&search.watch.0).clone()
        })
    }

    /// Returns once a search's checks have ended. False if this server never ran the case.
    pub fn stop(&self, id: &str) -> bool {
        let was_attended = lock(&self.attended).get(id).map(Cancel::cancel).is_some();
        let search = lock(&self.background).remove(id);
        search.map(Search::stop).is_some() || was_attended
    }

    pub fn stop_all(&self) {
        let searches = std::mem::take(&mut *lock(&self.background));
        searches.values().for_each(|search| search.cancel.cancel());
        searches.into_values().for_each(Search::stop);
    }
}

impl Search {
    fn stop(self) {
        self.cancel.cancel();
        // A panic has already been printed, and the case holds every finished check.
        self.thread.join().ok();
    }
}

/// What is worth keeping is also saved in the case, from which the page reads it.
impl Notices for Watch {
    fn warning(&self, message: &str) {
        self.progress(message);
    }

    fn hint(&self, _: &str) {}

    fn note(&self, message: &str) {
        self.progress(message);
    }

    fn progress(&self, message: &str) {
        lock(&self.0).doing = Some(redact(message));
    }
}
