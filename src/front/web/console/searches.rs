//! Investigations that run in the background. They outlive a closed tab, but not the server.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};

use serde::Serialize;
use serde_json::Value;

use crate::base::context::{Cancel, Context, Notices};
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::redact::{Redacted, redact};
use crate::base::sync::lock;
use crate::front::web::refusal::Refusal;
use crate::jobs::time_of_death::{Event, Progress, Report};

/// By the case's id.
#[derive(Default)]
pub struct Searches(Mutex<HashMap<String, Search>>);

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
    #[cfg_attr(test, ts(type = "Problem | null"))]
    pub error: Option<Value>,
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
                lock(&shared.0).error = Some(Refusal::from(error).to_value());
            }
        });
        let cannot_start =
            |cause| Error::new(ErrorKind::Io, format!("cannot start the search: {cause}"));
        let thread = thread.map_err(|cause| cannot_start(describe_io(&cause)))?;
        let id = opening
            .recv()
            .map_err(|_| cannot_start("it crashed".to_owned()))??;
        lock(&self.0).insert(
            id.clone(),
            Search {
                cancel,
                watch,
                thread,
            },
        );
        Ok(id)
    }

    pub fn activity(&self, id: &str) -> Option<Activity> {
        lock(&self.0).get(id).map(|search| Activity {
            running: !search.thread.is_finished(),
            ..lock(&search.watch.0).clone()
        })
    }

    /// Returns once its checks have ended. False if this server never ran it.
    pub fn stop(&self, id: &str) -> bool {
        let search = lock(&self.0).remove(id);
        search.map(Search::stop).is_some()
    }

    pub fn stop_all(&self) {
        let searches = std::mem::take(&mut *lock(&self.0));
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
