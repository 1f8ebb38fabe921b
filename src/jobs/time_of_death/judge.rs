//! Turns the facts of a run into good, bad or untestable, by comparing it with the ends.

use super::case::Header;
use super::measure::{Measure, ValueUnit};
use super::receipt::{Ending, Execution, PlannedRun, Receipt, WhyUntestable};
use super::same_failure::{Baseline, Symptoms};
use super::search::{Outcome, Phase};
use crate::outside::git::Oid;

const UNTESTABLE: i32 = 125;
/// How many distinct outputs of the ends are remembered, of each kind.
const REMEMBERED: usize = 4;

#[derive(Debug, Clone)]
pub struct Judge {
    bad: Oid,
    /// GOOD is only a guess, so a failure there must be like BAD's.
    doubts_good: bool,
    measure: Option<Measure>,
    /// Of the ends' values.
    unit: Option<ValueUnit>,
    /// An end gave a value without exit status 0, as a linter does that counts its complaints.
    tolerates_failure: bool,
    baseline: Baseline,
    passes_seen: usize,
    /// What the ends printed when they failed without timing out.
    failures: Vec<String>,
    /// If there are any, a failure must match one of them exactly.
    exact: Vec<Execution>,
    an_end_hangs: bool,
    bad_passes: bool,
}

impl Judge {
    pub fn new(header: &Header) -> Self {
        Self {
            bad: header.bad.commit,
            doubts_good: header.finds_good,
            measure: header.recipe.measure.clone(),
            unit: None,
            tolerates_failure: false,
            baseline: Baseline::default(),
            passes_seen: 0,
            failures: Vec::new(),
            exact: Vec::new(),
            an_end_hangs: false,
            bad_passes: false,
        }
    }

    /// Only the ends teach it: a failure that was merely similar must not widen what is similar.
    pub fn learn(&mut self, receipt: &Receipt) {
        if receipt.phase != Phase::Ends {
            return;
        }
        let output = &receipt.execution.output;
        if receipt.value().is_some() {
            self.unit = self.unit.or(receipt.execution.unit);
            self.tolerates_failure |= receipt.execution.exit_code.is_some_and(|code| code != 0);
        }
        match receipt.outcome {
            Outcome::Bad if self.doubts_good && receipt.commit != self.bad => {}
            Outcome::Good => {
                self.bad_passes |= receipt.commit == self.bad;
                if self.passes_seen < REMEMBERED {
                    self.passes_seen += 1;
                    self.baseline.add(output);
                }
            }
            Outcome::Bad if receipt.execution.ending == Ending::TimedOut => {
                self.an_end_hangs = true;
            }
            Outcome::Bad if self.failures.len() < REMEMBERED && !self.failures.contains(output) => {
                self.failures.push(output.clone());
            }
            Outcome::Bad | Outcome::Untestable => {}
        }
    }

    /// For narrowing, where the commits are so alike that a failure has no reason to drift. A check
    /// whose own failures at one commit do not match each other cannot be held to that.
    pub fn insist_on<'a>(
        &mut self,
        at_the_culprit: impl Iterator<Item = &'a Execution>,
        at_bad: Option<&'a Execution>,
    ) {
        let runs = Vec::from_iter(at_the_culprit.take(REMEMBERED));
        if let [first, others @ ..] = &runs[..]
            && others.iter().all(|other| self.are_the_same(first, other))
        {
            self.exact = [*first].into_iter().chain(at_bad).cloned().collect();
        }
    }

    fn are_the_same(&self, one: &Execution, other: &Execution) -> bool {
        let symptoms = |run: &Execution| Symptoms::of(&run.output, &self.baseline);
        one.signal == other.signal && symptoms(one).match_exactly(&symptoms(other))
    }

    /// "Bad" means the same failure as at the failing end. Any value is "good" until a shift is known.
    pub fn judge(&self, planned: &PlannedRun, mut execution: Execution) -> Receipt {
        let reason = match (execution.answer, &self.measure) {
            (Some(answer), _) => {
                (answer == Outcome::Untestable).then_some(WhyUntestable::SkippedByEye)
            }
            (None, Some(measure)) => self.weigh(measure, planned, &mut execution),
            (None, None) => self.excuse(planned, &execution),
        };
        let outcome = match (reason, execution.ending, execution.exit_code) {
            (Some(_), ..) => Outcome::Untestable,
            _ if let Some(answer) = execution.answer => answer,
            _ if self.measure.is_some() => Outcome::Good,
            (None, Ending::Exited, Some(0)) => Outcome::Good,
            _ => Outcome::Bad,
        };
        Receipt {
            commit: planned.commit,
            phase: planned.phase,
            outcome,
            reason,
            altered: None,
            tree: None,
            suspects_left: None,
            execution,
        }
    }

    /// The line of a failing run that best says what went wrong.
    pub fn headline(&self, execution: &Execution) -> String {
        let ending = match (execution.ending, execution.exit_code, execution.signal) {
            (Ending::TimedOut, ..) => return "timed out".to_owned(),
            (_, Some(code), _) => format!("exit status {code}"),
            (_, None, Some(signal)) => format!("killed by signal {signal}"),
            (_, None, None) => "did not start".to_owned(),
        };
        let Some(headline) = self.baseline.headline(&execution.output) else {
            return ending;
        };
        // A line that ends in a colon only announces the next.
        let lines = execution
            .output
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let next = lines
            .skip_while(|line| *line != headline)
            .nth(1)
            .filter(|_| headline.ends_with(':'));
        let whole = next.map_or_else(|| headline.to_owned(), |next| format!("{headline} {next}"));
        whole.chars().take(300).collect()
    }

    /// Why a run's value does not count. A timeout's value is the time that it was given.
    fn weigh(
        &self,
        measure: &Measure,
        planned: &PlannedRun,
        run: &mut Execution,
    ) -> Option<WhyUntestable> {
        let is_time = *measure == Measure::Time || self.unit == Some(ValueUnit::Seconds);
        let may_fail = matches!(measure, Measure::Pattern(_))
            && (self.tolerates_failure || self.is_at_an_end(planned));
        let has_other_unit = run
            .unit
            .zip(self.unit)
            .is_some_and(|(its, usual)| its != usual);
        match (run.ending, run.exit_code) {
            (Ending::TimedOut, _) if is_time => {
                (run.value, run.unit) =
                    (Some(run.duration().as_secs_f64()), Some(ValueUnit::Seconds));
                None
            }
            (Ending::TimedOut, _) => Some(WhyUntestable::TimedOut),
            (Ending::NotStarted | Ending::SetupFailed, _) | (_, Some(UNTESTABLE)) => {
                self.excuse(planned, run)
            }
            _ if run.is_ambiguous => Some(WhyUntestable::SeveralNumbers),
            (_, code)
                if code != Some(0) && !(may_fail && code.is_some() && run.value.is_some()) =>
            {
                Some(WhyUntestable::Failed)
            }
            _ => (run.value.is_none() || has_other_unit).then_some(WhyUntestable::NoNumber),
        }
    }

    fn is_at_an_end(&self, planned: &PlannedRun) -> bool {
        planned.phase == Phase::Ends && (planned.commit == self.bad || !self.doubts_good)
    }

    fn excuse(&self, planned: &PlannedRun, execution: &Execution) -> Option<WhyUntestable> {
        let at_an_end = self.is_at_an_end(planned);
        match (execution.ending, execution.exit_code) {
            (Ending::NotStarted, _) => Some(WhyUntestable::NotStarted),
            (Ending::SetupFailed, _) => Some(WhyUntestable::SetupFailed),
            (Ending::TimedOut, _) => {
                let is_failing_end = at_an_end && (planned.commit == self.bad || self.bad_passes);
                (!is_failing_end && !self.an_end_hangs).then_some(WhyUntestable::TimedOut)
            }
            (Ending::Exited, Some(0)) => None,
            (Ending::Exited, Some(UNTESTABLE)) => Some(WhyUntestable::Skipped),
            (Ending::Exited, _) => match execution.expected {
                Some(matched) => (!matched).then_some(WhyUntestable::Unexpected),
                None if at_an_end || self.is_familiar(execution) => None,
                None => Some(WhyUntestable::DifferentFault),
            },
        }
    }

    fn is_familiar(&self, run: &Execution) -> bool {
        let symptoms = Symptoms::of(&run.output, &self.baseline);
        let resembles = |known: &String| {
            *known == run.output || Symptoms::of(known, &self.baseline).resemble(&symptoms)
        };
        self.failures.iter().any(resembles)
            && (self.exact.is_empty()
                || self.exact.iter().any(|known| self.are_the_same(known, run)))
    }
}
