//! A client's case as a worker holds it: enough to plan its search and to run its checks.

use std::sync::Arc;

use super::dispatch::{Dispatch, Dispatcher};
use super::messages::{Errand, Place, Plan, Situation};
use super::parcel::{Parcel, Task, Trial, for_planning};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::jobs::time_of_death::LocalRunner;
use crate::jobs::time_of_death::investigation::Investigation;
use crate::jobs::time_of_death::receipt::{Execution, Job};
use crate::jobs::time_of_death::workspace::{Scratch, TimeLimit};
use crate::outside::git::Repo;

/// One workflow's.
pub struct Guest {
    pub parcel: Parcel,
    room: Arc<Room>,
}

/// The clones of one case. Its workflows share them, so that `--setup` and `--keep` pay off.
struct Room {
    runner: LocalRunner<'static>,
    _snapshots: Scratch,
}

impl Guest {
    pub fn new(
        context: &'static Context,
        repo: &'static Repo,
        parcel: Parcel,
        others: &[Arc<Self>],
    ) -> Result<Self> {
        if let Some(other) = others.iter().find(|o| o.parcel.header == parcel.header) {
            let room = Arc::clone(&other.room);
            return Ok(Self { parcel, room });
        }
        let snapshots = Scratch::new(&context.env)?;
        let folder = snapshots.path().join("snapshots");
        parcel.write_snapshots(&folder)?;
        let room = Arc::new(Room {
            runner: LocalRunner::new(context, repo, parcel.header.recipe.clone(), folder),
            _snapshots: snapshots,
        });
        Ok(Self { parcel, room })
    }

    pub fn run(&self, repo: &Repo, job: &Job, limit: &TimeLimit) -> Result<Execution> {
        let (needed, pack) = match &self.parcel.task {
            Task::Trial(trial) if trial.base != job.commit => (trial.base, Some(&trial.pack.0)),
            Task::Trial(_) | Task::Search { .. } => (job.commit, None),
        };
        if repo.try_resolve(&needed.to_string())?.is_none() {
            // With BAD comes all that leads to it, in one fetch. If that fails, the next says why.
            repo.obtain(self.parcel.header.bad.commit).ok();
            repo.obtain(needed)?;
        }
        self.room.runner.with_workspace(|workspace| {
            if let Some(pack) = pack {
                workspace.repository().unpack(pack)?;
            }
            workspace.run(job, limit)
        })
    }

    pub fn plan(&self, situation: Situation) -> Result<Plan> {
        let (history, earlier) = match &self.parcel.task {
            Task::Search { history, receipts } => (history.read()?, receipts),
            Task::Trial(trial) => return Ok(plan_a_trial(trial, &situation)),
        };
        let mut receipts = [&earlier[..], &situation.receipts].concat();
        let mut investigation = Investigation::new(&self.parcel.header, history, &receipts);
        investigation.search.options = situation.options;
        let judged = situation.unjudged.into_iter();
        let judged = judged.map(|finished| investigation.finish(&finished.job, finished.execution));
        let judged: Vec<_> = judged.map(for_planning).collect();
        receipts.extend(judged.iter().cloned());
        let dispatcher = Dispatcher {
            investigation: &investigation,
            receipts: &receipts,
            in_flight: &situation.in_flight,
            gone: &situation.gone,
        };
        let time_limit = investigation.time_limit();
        Ok(Plan {
            judged,
            errands: match dispatcher.next() {
                Dispatch::Run(errands) => errands,
                Dispatch::Done(_) => Vec::new(),
            },
            time_limit_ms: time_limit.as_millis().try_into().unwrap_or(u64::MAX),
        })
    }
}

fn plan_a_trial(trial: &Trial, situation: &Situation) -> Plan {
    let is_wanted = situation.unjudged.is_empty() && situation.in_flight.is_empty();
    let worker = trial.worker.clone().filter(|_| situation.gone.is_empty());
    let errand = Errand {
        job: trial.job,
        place: worker.map_or(Place::Anywhere, Place::Only),
    };
    Plan {
        judged: Vec::new(),
        errands: is_wanted.then_some(errand).into_iter().collect(),
        time_limit_ms: trial.time_limit_ms,
    }
}
