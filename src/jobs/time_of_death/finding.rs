//! How a search ended, in terms of commits. It is saved, so that a case reads the same for ever.

use serde::{Deserialize, Serialize};

use super::case::{Case, Notice};
use super::measure::report::Shift;
use super::receipt::Receipt;
use super::search::{Conclusion, Effect, WhyInconclusive};
use super::search_state::SearchState;
use crate::outside::git::Oid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum SearchVerdict {
    Confirmed,
    Inconclusive,
    Ready,
    NotReady,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Finding {
    pub verdict: SearchVerdict,
    pub reason: Option<WhyInconclusive>,
    /// Set only when confirmed.
    pub culprit: Option<Oid>,
    /// `fixed` when the check fails before the culprit and passes from it on.
    pub change: Option<Effect>,
    /// The culprit's parents, the first one first. Under `--first-parent`, only that one.
    pub parents: Vec<Oid>,
    /// The merge that brought the culprit onto its end's first-parent line.
    pub landed_in: Option<Oid>,
    pub is_merge: bool,
    /// Oldest first.
    pub suspects: Vec<Oid>,
    /// The model's probability of what the verdict says.
    pub confidence: Option<f64>,
    /// Some commit both passed and failed.
    pub flaky: bool,
    /// Runs beside old build output were thrown out, and count for nothing.
    #[serde(default)]
    pub warm_runs_discarded: bool,
    /// Under `--measure`, each confirmed change of the number, largest first.
    #[serde(default)]
    pub shifts: Vec<Shift>,
    /// Under `--measure`, from GOOD to BAD.
    #[serde(default)]
    pub ends: Option<Shift>,
    /// Why some of the change between the ends is in no shift.
    #[serde(default)]
    pub rest: Option<WhyInconclusive>,
    /// The line that best says how the check fails.
    pub failure: Option<String>,
    /// What to know or try next. Unlike the case's notices, it lapses when the search goes on.
    pub advice: Vec<Notice>,
}

impl Finding {
    pub(crate) fn new(conclusion: &Conclusion, search_state: &SearchState, case: &Case) -> Self {
        let SearchState { ids, search, .. } = search_state;
        let mut finding = Self::unfinished(search_state, case);
        (finding.reason, finding.suspects) = (None, Vec::new());
        match *conclusion {
            Conclusion::Ready => finding.verdict = SearchVerdict::Ready,
            Conclusion::NotReady(fault) => {
                (finding.verdict, finding.reason) = (SearchVerdict::NotReady, Some(fault));
            }
            Conclusion::Inconclusive {
                doubt,
                ref suspects,
                confidence,
            } => {
                finding.reason = Some(doubt);
                (finding.suspects, finding.confidence) = (ids.of_all(suspects), confidence);
            }
            Conclusion::Confirmed {
                commit,
                change,
                confidence,
            } => {
                let graph = search.graph();
                let landed_in = graph.landing_merge(commit, search.end_containing(commit));
                finding.verdict = SearchVerdict::Confirmed;
                finding.culprit = Some(ids.of(commit));
                finding.parents = ids.of_all(graph.parents(commit));
                finding.is_merge = finding.parents.len() > 1;
                finding.landed_in = landed_in.map(|merge| ids.of(merge));
                (finding.change, finding.confidence) = (Some(change), confidence);
                if let Some(appraisal) = search.appraisal() {
                    let shifts = appraisal.shifts.iter();
                    finding.shifts = shifts.map(|shift| Shift::of(shift, ids, case)).collect();
                    finding.rest = appraisal.rest;
                }
                let failing = match change {
                    Effect::Broke => finding.culprit,
                    Effect::Fixed => finding.parents.first().copied(),
                };
                finding.failure = headline(search_state, case, failing).or(finding.failure);
            }
        }
        finding
    }

    /// Where things stand in a search that has not ended.
    pub(crate) fn unfinished(search_state: &SearchState, case: &Case) -> Self {
        let ends = [case.header.bad.commit, case.header.good.commit];
        let mut failures = ends
            .into_iter()
            .map(|end| headline(search_state, case, Some(end)));
        Self {
            verdict: SearchVerdict::Inconclusive,
            reason: Some(WhyInconclusive::Unfinished),
            culprit: None,
            change: None,
            parents: Vec::new(),
            landed_in: None,
            is_merge: false,
            suspects: search_state.suspects(),
            confidence: None,
            flaky: search_state.search.is_flaky(),
            warm_runs_discarded: search_state.search.distrusts_warm_runs(),
            shifts: Vec::new(),
            ends: (search_state.search.appraisal())
                .and_then(|it| Some(Shift::of(&it.ends?, &search_state.ids, case))),
            rest: None,
            failure: failures.find_map(|failure| failure),
            advice: Vec::new(),
        }
    }

    /// Once the largest shift is known, a value on BAD's side of it is bad.
    pub(crate) fn sort_values(&self, receipts: &mut [Receipt]) {
        let Some(shift) = self.shifts.first() else {
            return;
        };
        for run in receipts.iter_mut().filter(|run| run.is_of_search()) {
            let is_bad = |it| shift.is_nearer_after(it) == (self.change == Some(Effect::Broke));
            if run.value().is_some_and(is_bad) {
                run.outcome = super::Outcome::Bad;
            }
        }
    }

    /// Whether a run is evidence about its commit.
    pub(crate) fn admits(&self, run: &Receipt) -> bool {
        run.is_of_search() && (run.execution.clean || !self.warm_runs_discarded)
    }

    /// Whether more checks could change it.
    pub(crate) fn is_resumable(&self) -> bool {
        let ran_out = [
            WhyInconclusive::MaxChecks,
            WhyInconclusive::TooFlaky,
            WhyInconclusive::Unfinished,
        ];
        self.verdict == SearchVerdict::Ready
            || self.reason.is_some_and(|why| ran_out.contains(&why))
    }
}

fn headline(search_state: &SearchState, case: &Case, commit: Option<Oid>) -> Option<String> {
    let failure = case.last_run(commit?, super::Outcome::Bad)?;
    let is_by_eye = failure.execution.answer.is_some();
    (!is_by_eye).then(|| search_state.judge.headline(&failure.execution))
}
