//! Investigations that run in the background. They outlive a closed tab, but not the server.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use serde::Serialize;
use serde_json::Value;

use crate::base::context::{Cancel, Context, Notices};
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::redact::{Redacted, redact};
use crate::base::sync::lock;
use crate::front::web::refusal::Refusal;
use crate::jobs::time_of_death::cause::{self, Budget};
use crate::jobs::time_of_death::driver::Progress;
use crate::jobs::time_of_death::{self, Event, Limits, LocalRunner, OpenCase, replay};
use crate::outside::git::Repo;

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
pub struct Activity {
    pub running: bool,
    pub progress: Option<Progress>,
    /// The latest step in words, such as copying dependencies or narrowing.
    pub doing: Option<Redacted>,
    /// Why it ended early, unless it was cancelled.
    pub error: Option<Value>,
}

struct Watch(Mutex<Activity>);

impl Searches {
    pub fn start(
        &self,
        context: &Context,
        repo: Repo,
        case: OpenCase,
        limits: Limits,
    ) -> Result<()> {
        let (id, watch) = (case.header.id.clone(), Arc::new(Watch(Mutex::default())));
        let context = Context {
            cancel: Cancel::default(),
            notices: watch.clone(),
            ..context.clone()
        };
        let (cancel, shared) = (context.cancel.clone(), watch.clone());
        let thread = thread::Builder::new().spawn(move || {
            let ended = search(&context, &repo, case, limits, &shared);
            let error = ended.err().filter(|_| !context.cancel.is_cancelled());
            lock(&shared.0).error = error.map(|error| Refusal::from(error).to_value());
        });
        let thread = thread.map_err(|cause| {
            Error::new(
                ErrorKind::Io,
                format!("cannot start the search: {}", describe_io(&cause)),
            )
        })?;
        lock(&self.0).insert(
            id,
            Search {
                cancel,
                watch,
                thread,
            },
        );
        Ok(())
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

fn search(
    context: &Context,
    repo: &Repo,
    mut case: OpenCase,
    limits: Limits,
    watch: &Watch,
) -> Result<()> {
    let began = Instant::now();
    let runner = LocalRunner::for_case(context, repo, &case);
    time_of_death::investigate(context, repo, &mut case, &runner, limits, &mut |event| {
        if let Event::Progress(progress) = event {
            let mut activity = lock(&watch.0);
            (activity.progress, activity.doing) = (Some(progress), None);
        }
    })?;
    lock(&watch.0).progress = None;
    let budget = Budget {
        search_took: began.elapsed(),
        ..Budget::default()
    };
    cause::narrow(context, repo, &mut case, &runner, budget)?;
    drop(runner);
    replay::resume(context, repo, &mut case).map(drop)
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
