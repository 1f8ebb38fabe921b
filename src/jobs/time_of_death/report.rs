//! Everything that a screen shows of a case. It needs only the case, finished or not.

use std::collections::BTreeMap;

use serde::Serialize;

use super::case::{Case, CommitSummary, End, Notice};
use super::finding::{Finding, SearchVerdict};
use super::history::History;
use super::measure::Measure;
use super::measure::report::Plot;
use super::postmortem::Postmortem;
use super::receipt::Receipt;
use super::recipe::Recipe;
use super::replay::{self, UnfinishedReplay};
use super::search::{Outcome, RunCounts, Side};
use super::summary::{remarks, runs_in_words, summary};
use super::{submodule, wording};
use crate::base::date::Date;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::base::text::count;
use crate::outside::git::Oid;

/// All of its text is redacted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "CaseReport")
)]
pub struct Report {
    pub case: String,
    pub state: State,
    /// The verdict as a sentence.
    pub summary: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// What else to know of the culprit, such as that it is a merge.
    pub remarks: Vec<&'static str>,
    /// When it is inconclusive, the ends of the shortest `A..B` that holds every suspect.
    pub range: Option<Range>,
    pub resumable: bool,
    /// Some process is adding to the case.
    #[serde(skip)]
    pub in_use: bool,
    pub repository: String,
    pub created: Date,
    pub good: End,
    pub bad: End,
    /// The command or script, as the user would type it.
    pub check: String,
    pub recipe: Recipe,
    pub options: SearchOptions,
    /// How many commits could have been the culprit at the start.
    pub commits_in_range: usize,
    /// The search's own, without narrowing and replays.
    pub checks: usize,
    pub check_time_ms: u64,
    /// `16 checks in 1.2 s · confidence 99.2%`, narrowing included.
    pub effort: String,
    /// `99.2%`
    pub confidence_in_words: Option<String>,
    /// Every commit that was tested or that the finding names.
    pub commits: BTreeMap<Oid, Tested>,
    /// The range from oldest to newest, with long runs of untested commits as one mark.
    pub strip: Vec<Mark>,
    /// Under `--measure`.
    pub plot: Option<Plot>,
    pub receipts: Vec<Receipt>,
    #[serde(flatten)]
    pub postmortem: Postmortem,
    pub notices: Vec<Notice>,
    pub secrets_hidden: usize,
}

/// How the search was asked to go, so that it can be asked for again.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct SearchOptions {
    pub first_parent: bool,
    pub narrow: bool,
    pub repeat: usize,
    pub jobs: usize,
    pub timeout_ms: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum State {
    Running,
    /// Interrupted or killed before there was a finding.
    Stopped,
    Finished,
}

/// `from..to`, as git reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(
    test,
    derive(ts_rs::TS, schemars::JsonSchema),
    ts(rename = "SuspectRange")
)]
pub struct Range {
    pub from: Oid,
    pub to: Oid,
}

impl Range {
    /// `suspects` has the oldest first. No range holds those on two branches that never meet.
    fn around(suspects: &[Oid], history: &History) -> Option<Self> {
        let History { graph, ids } = history;
        let nodes = Vec::from_iter(suspects.iter().filter_map(|&id| ids.node(id)));
        let holds_all = |&tip: &usize| {
            let held = graph.ancestors(tip);
            nodes.iter().all(|&node| held.contains(node))
        };
        let to = [*nodes.last()?, graph.bad, graph.good]
            .into_iter()
            .find(holds_all)?;
        let from = *graph.parents(nodes[0]).first()?;
        Some(Self {
            from: ids.of(from),
            to: ids.of(to),
        })
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}..{}", self.from.short(), self.to.short())
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Tested {
    #[serde(flatten)]
    pub summary: CommitSummary,
    #[serde(flatten)]
    pub runs: RunCounts,
    /// `fails 3 of 3`
    pub runs_in_words: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Mark {
    pub state: MarkState,
    /// `None` for a run of untested commits whose subjects were not saved.
    pub commit: Option<Oid>,
    /// More than 1 only for such a run.
    pub count: usize,
    pub suspect: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum MarkState {
    Untested,
    Good,
    Bad,
    /// It both passed and failed.
    Mixed,
    Untestable,
    Culprit,
}

impl From<Outcome> for MarkState {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Good => Self::Good,
            Outcome::Bad => Self::Bad,
            Outcome::Untestable => Self::Untestable,
        }
    }
}

impl Report {
    pub(super) fn of(case: &Case) -> Result<Self> {
        let header = &case.header;
        let history = case.history()?;
        let finding = finding_of(case)?;
        let runs = runs_by_commit(case, &finding);
        let commits = case.commits.iter().map(|(&commit, summary)| {
            let runs = runs.get(&commit).copied().unwrap_or_default();
            let summary = summary.clone();
            (
                commit,
                Tested {
                    summary,
                    runs,
                    runs_in_words: runs_in_words(case, commit, runs),
                },
            )
        });
        let (recipe, hidden_in_recipe) = redacted(&header.recipe);
        let in_receipts = case.receipts.iter().map(|r| r.execution.secrets_hidden);
        let in_commits = case.commits.values().map(|commit| commit.secrets_hidden);
        let mut notices = case.notices.clone();
        if case.damaged_lines > 0 {
            let lines = count(case.damaged_lines, "damaged line");
            notices.push(Notice::warning(format!(
                "skipped {lines} of the saved case"
            )));
        }
        let postmortem = Postmortem::of(case)?;
        let graph = &history.graph;
        Ok(Self {
            case: header.id.clone(),
            state: state_of(case),
            summary: summary(case, &finding),
            remarks: remarks(case, &finding),
            range: Range::around(&finding.suspects, &history),
            resumable: finding.is_resumable() || postmortem.is_unfinished,
            in_use: case.in_use,
            repository: header.repository.clone(),
            created: header.created,
            good: header.good.clone(),
            bad: header.bad.clone(),
            check: recipe.check_in_words(),
            recipe,
            options: SearchOptions {
                first_parent: header.first_parent,
                narrow: header.narrow,
                repeat: header.repeat,
                jobs: header.jobs,
                timeout_ms: header.timeout_ms,
            },
            commits_in_range: graph
                .nodes()
                .filter(|&n| graph.side(n) != Side::Shared)
                .count(),
            checks: case.search_receipts().count(),
            check_time_ms: case
                .search_receipts()
                .map(|r| r.execution.duration_ms)
                .fold(0, u64::saturating_add),
            effort: effort(case, &finding)?,
            confidence_in_words: finding.confidence.map(wording::percent),
            commits: commits.collect(),
            strip: strip(case, &history, &runs, &finding),
            plot: Plot::of(case, &history, &finding),
            receipts: case.receipts.clone(),
            notices,
            secrets_hidden: in_receipts
                .chain(in_commits)
                .chain([postmortem.secrets_hidden()])
                .fold(hidden_in_recipe, usize::saturating_add),
            postmortem,
            finding,
        })
    }

    /// Whether the exit status is 0.
    pub(crate) fn is_answered(&self) -> bool {
        matches!(
            self.finding.verdict,
            SearchVerdict::Confirmed | SearchVerdict::Ready
        )
    }

    pub(crate) fn runs_in_words(&self, commit: Oid) -> &str {
        self.commits
            .get(&commit)
            .map_or("untested", |c| &c.runs_in_words)
    }
}

fn effort(case: &Case, finding: &Finding) -> Result<String> {
    let checks = count(checks_at_every_depth(case)?, "check");
    let mut effort = format!(
        "{checks} in {}",
        wording::duration(case.time_taken()?.as_millis())
    );
    effort.extend(
        finding
            .confidence
            .map(|odds| format!(" · confidence {}", wording::percent(odds))),
    );
    effort.extend(finding.flaky.then_some(" · the check is flaky"));
    Ok(effort)
}

fn checks_at_every_depth(case: &Case) -> Result<usize> {
    let inside = submodule::load(case)?.map_or(Ok(0), |inner| checks_at_every_depth(&inner))?;
    Ok(case.finding_receipts().count() + inside)
}

fn finding_of(case: &Case) -> Result<Finding> {
    match &case.finding {
        Some(finding) => Ok(finding.clone()),
        None => Ok(Finding::unfinished(&case.search_state()?, case)),
    }
}

fn state_of(case: &Case) -> State {
    match (&case.finding, case.in_use) {
        (Some(_), _) => State::Finished,
        (None, true) => State::Running,
        (None, false) => State::Stopped,
    }
}

fn runs_by_commit(case: &Case, finding: &Finding) -> BTreeMap<Oid, RunCounts> {
    let mut by_commit = BTreeMap::<Oid, RunCounts>::new();
    let header = &case.header;
    // The user's word for the ends stands in for a look at them.
    if header.recipe.manual {
        by_commit.insert(header.good.commit, RunCounts::from_iter([Outcome::Good]));
        by_commit.insert(header.bad.commit, RunCounts::from_iter([Outcome::Bad]));
    }
    for receipt in case.receipts.iter().filter(|run| finding.admits(run)) {
        by_commit
            .entry(receipt.commit)
            .or_default()
            .record(receipt.outcome);
    }
    by_commit
}

/// A command line may hold a token.
fn redacted(recipe: &Recipe) -> (Recipe, usize) {
    let mut recipe = recipe.clone();
    // As one line, since a flag may name the secret in the word after it.
    let line = redact(&shell_words::join(&recipe.command));
    let mut hidden = line.hidden();
    if hidden > 0 {
        recipe.command = shell_words::split(&line).unwrap_or_else(|_| vec![line.into_string()]);
    }
    let pattern = match &mut recipe.measure {
        Some(Measure::Pattern(pattern)) => Some(pattern),
        _ => None,
    };
    for text in recipe
        .setup
        .iter_mut()
        .chain(&mut recipe.expect)
        .chain(pattern)
    {
        let safe = redact(text);
        hidden += safe.hidden();
        *text = safe.into_string();
    }
    (recipe, hidden)
}

fn strip(
    case: &Case,
    history: &History,
    runs: &BTreeMap<Oid, RunCounts>,
    finding: &Finding,
) -> Vec<Mark> {
    let graph = &history.graph;
    let mut suspects = graph.empty_set();
    suspects.extend(
        finding
            .suspects
            .iter()
            .filter_map(|&id| history.ids.node(id)),
    );
    // GOOD is listed when its first child is, which need not be first.
    let first = Some(graph.good).filter(|&good| graph.side(good) == Side::Shared);
    let nodes = first
        .into_iter()
        .chain(graph.nodes().filter(|&n| Some(n) != first));
    let mut marks: Vec<Mark> = Vec::new();
    for node in nodes {
        let (commit, suspect) = (history.ids.of(node), suspects.contains(node));
        let state = match runs.get(&commit) {
            None if graph.side(node) == Side::Shared => continue,
            None => MarkState::Untested,
            Some(_) if finding.culprit == Some(commit) => MarkState::Culprit,
            Some(RunCounts {
                passes: 0,
                failures: 0,
                ..
            }) => MarkState::Untestable,
            Some(RunCounts { passes: 0, .. }) => MarkState::Bad,
            Some(RunCounts { failures: 0, .. }) => MarkState::Good,
            Some(_) => MarkState::Mixed,
        };
        let is_named = state != MarkState::Untested || case.commits.contains_key(&commit);
        let commit = Some(commit).filter(|_| is_named);
        match marks.last_mut() {
            Some(last) if commit.or(last.commit).is_none() && last.suspect == suspect => {
                last.count += 1
            }
            _ => marks.push(Mark {
                state,
                commit,
                count: 1,
                suspect,
            }),
        }
    }
    marks
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct CaseList {
    /// Newest first.
    pub cases: Vec<CaseSummary>,
    /// The ids of cases that cannot be read.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct CaseSummary {
    pub case: String,
    pub state: State,
    pub verdict: SearchVerdict,
    pub summary: String,
    pub culprit: Option<Oid>,
    pub repository: String,
    pub created: Date,
    pub good: End,
    pub bad: End,
    pub check: String,
    pub checks: usize,
    pub unfinished_replay: Option<UnfinishedReplay>,
}

pub(super) fn summarise(case: &Case) -> Result<CaseSummary> {
    let (header, finding) = (case.header.clone(), finding_of(case)?);
    Ok(CaseSummary {
        case: header.id,
        state: state_of(case),
        verdict: finding.verdict,
        summary: summary(case, &finding),
        culprit: finding.culprit,
        repository: header.repository,
        created: header.created,
        good: header.good,
        bad: header.bad,
        check: redacted(&header.recipe).0.check_in_words(),
        checks: case.search_receipts().count(),
        unfinished_replay: replay::pending(case)?,
    })
}
