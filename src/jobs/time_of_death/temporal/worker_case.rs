//! A client's case as a worker holds it: enough to plan its search and to run its checks.

use std::sync::Arc;

use super::dispatch::{Dispatch, Dispatcher};
use super::messages::{CheckPlace, PlacedJob, Plan, Situation};
use super::packed_case::{PackedCase, Task, TrialRun, for_planning};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::jobs::time_of_death::LocalRunner;
use crate::jobs::time_of_death::case::Header;
use crate::jobs::time_of_death::receipt::{Execution, PlannedRun};
use crate::jobs::time_of_death::search_state::SearchState;
use crate::jobs::time_of_death::workspace::{Scratch, TimeLimit};
use crate::outside::git::Repo;

/// One workflow's.
pub struct WorkerCase {
    pub packed_case: PackedCase,
    clones: Arc<Clones>,
}

/// The clones of one case. Its workflows share them, so that `--setup` and `--keep` pay off.
struct Clones {
    runner: LocalRunner<'static>,
    _snapshots: Scratch,
}

impl WorkerCase {
    pub fn new(
        context: &'static Context,
        repo: &'static Repo,
        packed_case: PackedCase,
        others: &[Arc<Self>],
    ) -> Result<Self> {
        let header = &packed_case.header;
        // GOOD moves while it is looked for.
        let is_same_case =
            |other: &Header| (&other.id, &other.recipe) == (&header.id, &header.recipe);
        if let Some(other) = others.iter().find(|o| is_same_case(&o.packed_case.header)) {
            let clones = Arc::clone(&other.clones);
            return Ok(Self {
                packed_case,
                clones,
            });
        }
        let snapshots = Scratch::new(&context.env)?;
        let folder = snapshots.path().join("snapshots");
        packed_case.write_snapshots(&folder)?;
        let clones = Arc::new(Clones {
            runner: LocalRunner::new(context, repo, packed_case.header.recipe.clone(), folder),
            _snapshots: snapshots,
        });
        Ok(Self {
            packed_case,
            clones,
        })
    }

    pub fn run(&self, repo: &Repo, job: &PlannedRun, limit: &TimeLimit) -> Result<Execution> {
        let (needed, pack) = match &self.packed_case.task {
            Task::Trial(trial) if trial.base != job.commit => (trial.base, Some(&trial.pack.0)),
            Task::Trial(_) | Task::Search { .. } => (job.commit, None),
        };
        if repo.try_resolve(&needed.to_string())?.is_none() {
            // With BAD comes all that leads to it, in one fetch. If that fails, the next says why.
            repo.obtain(self.packed_case.header.bad.commit).ok();
            repo.obtain(needed)?;
        }
        self.clones.runner.with_workspace(|workspace| {
            if let Some(pack) = pack {
                workspace.repository()?.unpack(pack)?;
            }
            workspace.run(job, limit)
        })
    }

    pub fn plan(&self, situation: Situation) -> Result<Plan> {
        let (history, earlier) = match &self.packed_case.task {
            Task::Search { history, receipts } => (history.read()?, receipts),
            Task::Trial(trial) => return Ok(plan_a_trial(trial, &situation)),
        };
        let mut receipts = [&earlier[..], &situation.receipts].concat();
        let mut search_state = SearchState::new(&self.packed_case.header, history, &receipts);
        search_state.search.options = situation.options;
        let judged = situation.unjudged.into_iter();
        let judged = judged.map(|finished| search_state.finish(&finished.job, finished.execution));
        let judged: Vec<_> = judged.map(for_planning).collect();
        receipts.extend(judged.iter().cloned());
        let dispatcher = Dispatcher {
            search_state: &search_state,
            receipts: &receipts,
            in_flight: &situation.in_flight,
            gone: &situation.gone,
        };
        let time_limit = search_state.time_limit();
        Ok(Plan {
            judged,
            placed_jobs: match dispatcher.next() {
                Dispatch::Run(placed_jobs) => placed_jobs,
                Dispatch::Done(_) => Vec::new(),
            },
            time_limit_ms: time_limit.as_millis().try_into().unwrap_or(u64::MAX),
        })
    }
}

fn plan_a_trial(trial: &TrialRun, situation: &Situation) -> Plan {
    let is_wanted = situation.unjudged.is_empty() && situation.in_flight.is_empty();
    let worker = trial.worker.clone().filter(|_| situation.gone.is_empty());
    let placed = PlacedJob {
        job: trial.job,
        place: worker.map_or(CheckPlace::Anywhere, CheckPlace::Only),
    };
    Plan {
        judged: Vec::new(),
        placed_jobs: is_wanted.then_some(placed).into_iter().collect(),
        time_limit_ms: trial.time_limit_ms,
    }
}
