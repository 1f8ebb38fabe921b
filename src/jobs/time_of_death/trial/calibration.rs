//! How many runs it takes to believe that a tree behaves like the culprit, or like its parent.
//!
//! A steady check is believed at once, and repeated only to confirm. A flaky one is run until the
//! odds are clear (a sequential probability ratio test), at the rates that the search saw.

/// What one run, or a number of them, says about the culprit's behaviour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Behaviour {
    LikeCulprit,
    LikeParent,
    /// It does not build, or fails in some other way.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// Enough to choose the next step.
    Quick,
    /// Enough to report.
    Sure,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CalibrationRuns {
    pub shows: usize,
    pub lacks: usize,
    pub unknown: usize,
}

impl CalibrationRuns {
    pub fn tested(self) -> usize {
        self.shows + self.lacks
    }

    pub fn runs(self) -> usize {
        self.tested() + self.unknown
    }

    pub fn is_mixed(self) -> bool {
        self.shows > 0 && self.lacks > 0
    }

    /// Never quite 0 or 1, so that no single run is proof.
    fn rate(self) -> f64 {
        (self.shows as f64 + 0.5) / (self.tested() as f64 + 1.0)
    }

    /// How likely these runs are at a rate that was measured over `sample` runs (beta-binomial).
    fn log_chance(self, rate: f64, sample: usize) -> f64 {
        let weight = sample as f64 + 1.0;
        let rising = |from: f64, steps: usize| {
            (0..steps)
                .map(|step| (from + step as f64).ln())
                .sum::<f64>()
        };
        rising(rate * weight, self.shows) + rising((1.0 - rate) * weight, self.lacks)
            - rising(weight, self.tested())
    }
}

impl FromIterator<Behaviour> for CalibrationRuns {
    fn from_iter<I: IntoIterator<Item = Behaviour>>(signs: I) -> Self {
        let mut tally = Self::default();
        for sign in signs {
            match sign {
                Behaviour::LikeCulprit => tally.shows += 1,
                Behaviour::LikeParent => tally.lacks += 1,
                Behaviour::Unknown => tally.unknown += 1,
            }
        }
        tally
    }
}

const QUICK_ODDS: f64 = 20.0;
const SURE_ODDS: f64 = 100.0;
/// A tree that is still undecided after this many runs behaves like neither side.
const MOST_RUNS: usize = 100;

/// What is known of the check.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calibration {
    /// The search's runs before the culprit.
    pub before: CalibrationRuns,
    /// Those of the culprit and after it.
    pub after: CalibrationRuns,
    pub flaky: bool,
    /// A person answers, and is not asked twice.
    pub by_eye: bool,
    /// `--repeat`
    pub least_runs: usize,
}

impl Calibration {
    /// `None` asks for another run.
    pub fn verdict(&self, tally: CalibrationRuns, proof: Proof) -> Option<Behaviour> {
        let proof = if self.by_eye { Proof::Quick } else { proof };
        let flaky = self.flaky || tally.is_mixed();
        if tally.unknown > 2 * tally.tested() + usize::from(flaky) {
            return Some(Behaviour::Unknown);
        }
        if tally.tested() < self.least_runs.max(1) {
            return None;
        }
        if flaky {
            return self.by_odds(tally, proof);
        }
        match (proof, tally.shows, tally.lacks) {
            (Proof::Quick, 1.., _) | (Proof::Sure, 3.., _) => Some(Behaviour::LikeCulprit),
            (Proof::Quick, _, 1..) | (Proof::Sure, _, 2..) => Some(Behaviour::LikeParent),
            _ => None,
        }
    }

    fn by_odds(&self, tally: CalibrationRuns, proof: Proof) -> Option<Behaviour> {
        // The search confirmed that the rate rises, even where these few runs do not show it.
        let before = self.before.rate().min(0.85);
        let after = self.after.rate().max(before + 0.1);
        let odds = |runs_before, runs_after| {
            tally.log_chance(after, runs_after) - tally.log_chance(before, runs_before)
        };
        let (log_odds, needed) = match proof {
            Proof::Quick => (odds(usize::MAX, usize::MAX), QUICK_ODDS.ln()),
            // The rates are themselves measured from few runs, which a claim must allow for.
            Proof::Sure => (
                odds(self.before.tested(), self.after.tested()),
                SURE_ODDS.ln(),
            ),
        };
        // However long the odds, one or two stray runs are no proof.
        if log_odds >= needed && (proof == Proof::Quick || tally.shows >= 3) {
            Some(Behaviour::LikeCulprit)
        } else if log_odds <= -needed {
            Some(Behaviour::LikeParent)
        } else {
            (tally.runs() >= MOST_RUNS.max(self.least_runs)).then_some(Behaviour::Unknown)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(shows: usize, lacks: usize) -> CalibrationRuns {
        CalibrationRuns {
            shows,
            lacks,
            unknown: 0,
        }
    }

    #[test]
    fn a_steady_check_is_believed_at_once_and_confirmed_by_repeats() {
        let calibration = Calibration::default();
        assert_eq!(
            calibration.verdict(tally(1, 0), Proof::Quick),
            Some(Behaviour::LikeCulprit)
        );
        assert_eq!(calibration.verdict(tally(2, 0), Proof::Sure), None);
        assert_eq!(
            calibration.verdict(tally(3, 0), Proof::Sure),
            Some(Behaviour::LikeCulprit)
        );
    }

    #[test]
    fn a_few_passes_prove_nothing_about_an_occasional_failure() {
        let (before, after) = (tally(0, 20), tally(6, 14));
        let calibration = Calibration {
            before,
            after,
            flaky: true,
            by_eye: false,
            least_runs: 1,
        };
        assert_eq!(calibration.verdict(tally(0, 10), Proof::Sure), None);
        assert_eq!(
            calibration.verdict(tally(0, 30), Proof::Sure),
            Some(Behaviour::LikeParent)
        );
    }

    #[test]
    fn repeat_sets_the_least_number_of_runs() {
        let calibration = Calibration {
            least_runs: 4,
            ..Calibration::default()
        };
        assert_eq!(calibration.verdict(tally(0, 3), Proof::Quick), None);
    }
}
