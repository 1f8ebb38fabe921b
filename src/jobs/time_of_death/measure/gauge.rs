//! Judges the value of an altered commit, in narrowing and in a replay: does it have the shift?

use super::report::Shift;
use crate::jobs::time_of_death::case::Case;
use crate::jobs::time_of_death::search::{Phase, median};
use crate::outside::git::Oid;

/// The machine's pace is taken from this many of the latest runs of the reference.
const REFERENCES: usize = 3;
/// In standard deviations: a shift this large is hardly ever misread.
const PLAIN: f64 = 8.0;

#[derive(Debug, Clone)]
pub struct Gauge {
    shift: Shift,
    /// How much of the shift may be left in a tree that counts as cured.
    leeway: f64,
    /// The runs of unaltered commits that were made between the trials.
    references: Vec<(Oid, f64)>,
}

impl Gauge {
    /// `None` unless a number was searched.
    pub fn of(case: &Case, phase: Phase) -> Option<Self> {
        let shift = case.finding.as_ref()?.shifts.first()?.clone();
        let size = (shift.after - shift.before).abs();
        // A hunk need only carry most of it. A fix must win back all that noise lets one see.
        let leeway = match phase {
            Phase::Replay => (4.0 * shift.noise() / size).clamp(0.1, 0.5),
            _ => 0.5,
        };
        Some(Self {
            shift,
            leeway,
            references: Vec::new(),
        })
    }

    /// Then the machine's pace matters too, so each trial follows a run of its reference.
    pub fn is_noisy(&self) -> bool {
        self.shift.noise() > 0.0
    }

    pub fn may_mislead(&self) -> bool {
        (self.shift.after - self.shift.before).abs() < PLAIN * self.shift.noise()
    }

    pub fn note(&mut self, reference: Oid, value: Option<f64>) {
        self.references
            .extend(value.map(|value| (reference, value)));
    }

    /// `reference` is the parent, or a commit that has the shift.
    pub fn shows_in(&self, case: &Case, reference: Oid, value: f64) -> bool {
        let Shift { before, after, .. } = self.shift;
        let then = Vec::from_iter(case.runs_of(reference).filter_map(|run| run.value()));
        let then = median(&then).unwrap_or(after);
        let now = self
            .references
            .iter()
            .rev()
            .filter(|run| run.0 == reference);
        let now = Vec::from_iter(now.take(REFERENCES).map(|run| run.1));
        let now = median(&now).unwrap_or(then);
        let pace = if now * then > 0.0 { now / then } else { 1.0 };
        let gained = (value - now) / ((after - before) * pace);
        match reference == self.shift.parent {
            true => gained > 0.5,
            false => 1.0 + gained > self.leeway,
        }
    }
}
