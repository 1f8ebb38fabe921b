//! Runs the checks that the search asks for, and saves each result as it comes.

use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use super::case::{LogEntry, Notice, OpenCase};
use super::event::{Event, Progress, Testing};
use super::finding::Finding;
use super::receipt::{Execution, PlannedRun, Receipt};
use super::remote::{self, RemoteSearch};
use super::request::MOST_JOBS;
use super::runner::LocalRunner;
use super::search::{Conclusion, Phase, WhyInconclusive};
use super::search_state::{Next, SearchState};
use super::workspace::TimeLimit;
use super::{advice, diagnosis, look_back};
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::count;
use crate::outside::git::{Oid, Repo};

/// How far this run may go. None of it is saved, so a later `resume` goes further.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Limits {
    /// Stop once the ends are known to differ.
    pub ready_only: bool,
    /// New checks, on top of the saved ones.
    pub max_checks: Option<usize>,
    /// In place of the case's own.
    pub jobs: Option<usize>,
}

/// Searches until there is a finding, which it saves in the case. It starts where the receipts
/// end, so it also resumes. After an error, every finished check is in the case.
pub fn find_the_commit(
    context: &Context,
    repo: &Repo,
    case: &mut OpenCase,
    runner: &LocalRunner,
    limits: Limits,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    if case
        .finding
        .as_ref()
        .is_some_and(|found| !found.is_resumable())
    {
        return Ok(());
    }
    let resume = case.resume_hint();
    let saved = case.receipts.len();
    let mut search = || loop {
        // With no GOOD, the first run is BAD's, after which the work tree may be to blame.
        let header = &case.header;
        let is_first =
            header.finds_good && header.recipe.measure.is_none() && case.receipts.is_empty();
        let left = (limits.max_checks).map(|most| most.saturating_sub(case.receipts.len() - saved));
        let max_checks = if is_first { Some(1) } else { left };
        let mut session = SearchInProgress::new(
            context,
            repo,
            case,
            Limits {
                max_checks,
                ..limits
            },
        )?;
        let conclusion = match RemoteSearch::of(session.case)? {
            Some(remote) => remote::drive(&mut session, remote, on_event)?,
            None => session.drive(runner, on_event)?,
        };
        if is_first {
            if look_back::fails_only_uncommitted(context, repo, session.case, runner)? {
                return session.conclude(&Conclusion::NotReady(WhyInconclusive::Uncommitted));
            }
        } else if !matches!(conclusion, Conclusion::NotReady(_))
            || !look_back::step_back(repo, session.case)?
        {
            return session.conclude(&conclusion);
        }
    };
    search().map_err(|error| {
        // Ctrl-C also reaches the git that we were waiting for, whose complaint is beside the point.
        context.cancel.check().err().unwrap_or(error).hint(resume)
    })
}

/// The side of a search that saves and tells. A loop elsewhere uses [`Self::record`] and
/// [`Self::conclude`].
pub struct SearchInProgress<'a> {
    pub context: &'a Context,
    repo: &'a Repo,
    pub case: &'a mut OpenCase,
    pub search_state: SearchState,
    /// What was said when the ends first agreed.
    diagnosis: Option<Vec<Notice>>,
}

impl<'a> SearchInProgress<'a> {
    pub fn new(
        context: &'a Context,
        repo: &'a Repo,
        case: &'a mut OpenCase,
        limits: Limits,
    ) -> Result<Self> {
        case.start_trace(context);
        let mut search_state = case.search_state()?;
        let done = search_state.search.runs();
        let reruns = search_state.search.reruns();
        let options = &mut search_state.search.options;
        options.ready_only = limits.ready_only;
        options.max_checks = limits.max_checks.map(|more| done.saturating_add(more));
        options.max_reruns += reruns;
        options.jobs = limits.jobs.unwrap_or(options.jobs).clamp(1, MOST_JOBS);
        if case.finding.is_some() {
            case.append_unsynced(LogEntry::Resumed)?;
        }
        Ok(Self {
            context,
            repo,
            case,
            search_state,
            diagnosis: None,
        })
    }

    fn drive(
        &mut self,
        runner: &LocalRunner,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Conclusion> {
        let limit = TimeLimit::new(self.search_state.time_limit());
        let (finished, results) = mpsc::channel::<(PlannedRun, Result<Execution>)>();
        let mut in_flight: Vec<PlannedRun> = Vec::new();
        let ended = thread::scope(|scope| {
            let mut round = || {
                self.context.cancel.check()?;
                let runs = match self.search_state.next(&in_flight) {
                    Next::Done(conclusion) => return Ok(Some(conclusion)),
                    Next::Run(runs) => runs,
                };
                for planned in runs {
                    if let Some(sitting) = &runner.sitting {
                        sitting.introduce(self.heading(planned.commit)?);
                    }
                    let (finished, limit) = (finished.clone(), &limit);
                    in_flight.push(planned);
                    scope.spawn(move || {
                        finished
                            .send((planned, run_guarded(runner, &planned, limit)))
                            .ok()
                    });
                }
                // The checks are under way, so the disk and the user cost them nothing.
                if runner.sitting.is_none() {
                    on_event(Event::Progress(self.progress(&in_flight)?));
                }
                self.diagnose_early(&in_flight)?;
                self.case.sync()?;

                let mut result = results.recv().ok();
                let mut wait_until = None;
                while let Some((planned, execution)) = result {
                    let execution = execution?;
                    // Checks that began together end together, and choose better together.
                    let until =
                        *wait_until.get_or_insert(Instant::now() + execution.duration() / 4);
                    if let Some(index) = in_flight.iter().position(|other| *other == planned) {
                        in_flight.remove(index);
                    }
                    on_event(Event::Receipt(&self.record(&planned, execution)?));
                    limit.set(self.search_state.time_limit());
                    let wait = until.saturating_duration_since(Instant::now());
                    result = in_flight
                        .first()
                        .and_then(|_| results.recv_timeout(wait).ok());
                }
                Ok(None)
            };
            loop {
                if let Some(ended) = round().transpose() {
                    limit.call_off();
                    return ended;
                }
            }
        });
        // Checks that finished while another was failing need not be run again.
        for (planned, execution) in results.try_iter() {
            if let Ok(execution) = execution {
                self.record(&planned, execution)?;
            }
        }
        self.case.sync()?;
        ended
    }

    /// Judges a finished run, saves its receipt, and tells the user what it calls for.
    pub fn record(&mut self, planned: &PlannedRun, execution: Execution) -> Result<Receipt> {
        let receipt = self.search_state.finish(planned, execution);
        self.case
            .append_unsynced(LogEntry::Receipt(receipt.clone()))?;
        self.case.remember(self.repo, planned.commit)?;
        for notice in advice::after_a_check(self.case, &self.search_state, &receipt) {
            self.case.tell(self.context, notice)?;
        }
        if planned.phase == Phase::Ends
            && self.case.header.finds_good
            && self.search_state.search.ends_differ()
        {
            look_back::announce(self.context, self.repo, self.case)?;
        }
        Ok(receipt)
    }

    /// What a person is told of the commit that they are to look at.
    fn heading(&mut self, commit: Oid) -> Result<String> {
        self.case.remember(self.repo, commit)?;
        let search = &self.search_state.search;
        let suspects = search.suspects_left();
        Ok(format!(
            "{}, about {} left: {}",
            count(suspects, "suspect"),
            count(search.checks_left(suspects), "step"),
            self.case.describe(commit)
        ))
    }

    pub fn progress(&mut self, in_flight: &[PlannedRun]) -> Result<Progress> {
        let mut testing = Vec::new();
        for &PlannedRun { commit, phase, .. } in in_flight {
            self.case.remember(self.repo, commit)?;
            let subject = self.case.commits.get(&commit).map(|c| c.subject.clone());
            let subject = subject.unwrap_or_default();
            testing.push(Testing {
                commit,
                subject,
                phase,
            });
        }
        let suspects = self.search_state.search.suspects_left();
        let time_left = self.search_state.time_left(suspects);
        Ok(Progress::new(
            testing,
            self.case.receipts.len(),
            suspects,
            time_left,
        ))
    }

    /// When the ends agree, says why at once: the retries that follow may take minutes.
    pub fn diagnose_early(&mut self, in_flight: &[PlannedRun]) -> Result<()> {
        let header = &self.case.header;
        let (what, end) = match self.search_state.search.ends_fault() {
            _ if self.diagnosis.is_some() || in_flight.is_empty() || header.finds_good => {
                return Ok(());
            }
            Some(WhyInconclusive::BothPass) => ("passes", &header.bad),
            Some(WhyInconclusive::BothFail) => ("fails", &header.good),
            _ => return Ok(()),
        };
        let (context, notices) = (self.context, &self.context.notices);
        notices.warning(&format!("the check {what} at both ends"));
        let run = self.case.runs_of(end.commit).next_back();
        for line in run.iter().flat_map(|run| run.execution.last_lines(6)) {
            notices.note(&format!(
                "  | {}",
                line.chars().take(300).collect::<String>()
            ));
        }
        let found = diagnosis::of_the_ends(context, self.repo, self.case, &self.search_state)?;
        for notice in &found {
            notice.send(context);
        }
        Notice::note(format!(
            "trying '{}' again, in case the failure is only occasional",
            end.name
        ))
        .send(context);
        self.diagnosis = Some(found);
        Ok(())
    }

    /// Saves the finding, and tells the user its advice.
    pub fn conclude(&mut self, conclusion: &Conclusion) -> Result<()> {
        let (context, repo) = (self.context, self.repo);
        let mut finding = Finding::new(conclusion, &self.search_state, self.case);
        let ran_out = matches!(
            finding.reason,
            Some(WhyInconclusive::MaxChecks | WhyInconclusive::TooFlaky)
        );
        let suspects = finding
            .suspects
            .iter()
            .take(if ran_out { 20 } else { usize::MAX });
        for &commit in finding
            .landed_in
            .iter()
            .chain(&finding.parents)
            .chain(suspects)
        {
            self.case.remember(repo, commit)?;
        }
        if let Some(culprit) = finding.culprit {
            // Under --first-parent the graph does not know.
            finding.is_merge = repo.commit(culprit)?.parents.len() > 1;
        }
        finding.advice =
            advice::after_the_search(context, repo, self.case, &self.search_state, &finding)?;
        let said = self.diagnosis.take().unwrap_or_default();
        for notice in finding
            .advice
            .iter()
            .filter(|notice| !said.contains(notice))
        {
            notice.send(context);
        }
        self.case.append(LogEntry::Finding(finding))
    }
}

/// A run that never reported back would leave the loop waiting for ever.
fn run_guarded(runner: &LocalRunner, planned: &PlannedRun, limit: &TimeLimit) -> Result<Execution> {
    let run = std::panic::AssertUnwindSafe(|| runner.run(planned, limit));
    std::panic::catch_unwind(run).unwrap_or_else(|_| {
        let message = format!("the run at {} crashed", planned.commit.short());
        Err(Error::new(ErrorKind::Io, message))
    })
}
