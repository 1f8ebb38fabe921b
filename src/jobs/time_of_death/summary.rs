//! A finding in words.

use super::case::Case;
use super::finding::Finding;
use super::search::{Effect, RunCounts, WhyInconclusive};
use super::{look_back, measure};
use crate::base::text::count;
use crate::outside::git::Oid;

pub fn summary(case: &Case, finding: &Finding) -> String {
    let header = &case.header;
    let suspects = finding.suspects.len();
    let left = format!("{} left", count(suspects, "suspect"));
    let Some(reason) = finding.reason else {
        return match (finding.culprit, finding.change) {
            (Some(culprit), _) if let Some(shift) = finding.shifts.first() => {
                format!("{} at {}", shift.summary, case.describe(culprit))
            }
            (Some(fix), Some(Effect::Fixed)) => format!("Fixed by {}", case.describe(fix)),
            (Some(culprit), _) => format!("Broken by {}", case.describe(culprit)),
            (None, _) => "The check tells the two ends apart.".to_owned(),
        };
    };
    if let Some(summary) = look_back::summary(case, reason) {
        return summary;
    }
    let noun = header
        .recipe
        .measure
        .as_ref()
        .map_or("result", |it| it.noun());
    let (bad, ends) = (&header.bad.name, finding.ends.as_ref());
    let change = ends.map_or("", |ends| &ends.summary);
    match reason {
        WhyInconclusive::BadPasses => {
            format!("The check passes at '{bad}', so there is no fault to look for.")
        }
        WhyInconclusive::Uncommitted => format!(
            "The fault is in your uncommitted changes: the check passes at '{bad}', and fails with them."
        ),
        WhyInconclusive::NoChange if ends.is_some_and(|ends| ends.noise() == 0.0) => {
            format!("The {noun} is the same at both ends.")
        }
        WhyInconclusive::NoChange => {
            format!("Any change in the {noun} between the ends is lost in noise: {change}.")
        }
        WhyInconclusive::Gradual => {
            format!(
                "The change looks gradual: no one commit was seen to carry much of it. {change}."
            )
        }
        WhyInconclusive::LostInNoise => {
            format!("The ends differ, but where is lost in noise: {change}.")
        }
        WhyInconclusive::BothPass => "The check passes at both ends.".to_owned(),
        WhyInconclusive::BothFail => "The check fails at both ends.".to_owned(),
        WhyInconclusive::UntestableEnd => {
            let excused = [&header.good, &header.bad].into_iter().find_map(|end| {
                Some((
                    &end.name,
                    case.runs_of(end.commit).next_back()?.reason?.phrase(),
                ))
            });
            match excused {
                Some((name, phrase)) => format!("An end is untestable: '{name}' {phrase}."),
                None => "An end is untestable.".to_owned(),
            }
        }
        WhyInconclusive::Untestable if suspects == 1 => {
            "One suspect is left, but the commits that would confirm it are untestable.".to_owned()
        }
        WhyInconclusive::Untestable => {
            format!(
                "It is one of {}, which untestable commits hide from each other.",
                count(suspects, "suspect")
            )
        }
        WhyInconclusive::HistoryEnds => {
            "The change is as old as the oldest commit there is, or older.".to_owned()
        }
        WhyInconclusive::NoCulprit => {
            "No culprit: the check is flaky, and fails about as often everywhere.".to_owned()
        }
        WhyInconclusive::NotReproduced => {
            let runs: RunCounts = case.search_receipts().map(|run| run.outcome).collect();
            let odd = if runs.failures <= runs.passes {
                "failed"
            } else {
                "passed"
            };
            format!(
                "No culprit: the check {odd} once, and never again on fresh runs of the same commit."
            )
        }
        WhyInconclusive::Contradictory => "No single commit explains the results.".to_owned(),
        WhyInconclusive::TooFlaky => format!("The check is too flaky to tell yet, with {left}."),
        WhyInconclusive::MaxChecks => format!("Stopped at --max-checks, with {left}."),
        WhyInconclusive::Unfinished if case.in_use => format!("Still searching, with {left}."),
        WhyInconclusive::Unfinished => format!("Interrupted, with {left}."),
    }
}

pub fn remarks(case: &Case, finding: &Finding) -> Vec<&'static str> {
    let has_changed = |&parent: &Oid| {
        let runs: RunCounts = case.runs_of(parent).map(|run| run.outcome).collect();
        runs.tested() > 0
            && finding
                .change
                .is_some_and(|change| runs.before(change) == 0)
    };
    let of_a_merge = match finding.parents[..] {
        _ if !finding.is_merge => None,
        [_, _, ..] if !finding.shifts.is_empty() => {
            Some("It is a merge, and no one commit of its branch was seen to make the shift.")
        }
        [_] if case.header.first_parent => {
            Some("It is a merge; without --first-parent the search goes into its branch.")
        }
        [_] => Some(
            "It is a merge that imported another history, whose own commits have another layout.",
        ),
        ref parents if parents.iter().any(has_changed) => {
            Some("It is a merge, and takes this behaviour from a parent that already had it.")
        }
        _ => Some("The merge itself made the change: no parent shows it alone."),
    };
    let of_a_fix = (finding.change == Some(Effect::Fixed)).then_some(match finding.shifts[..] {
        [] => "This commit is a fix: the check fails before it, and passes from it on.",
        _ => "This shift goes against the change between the ends.",
    });
    let of_the_rest = finding.rest.map(|why| match why {
        WhyInconclusive::Gradual => "The rest of the change is gradual, or in smaller shifts.",
        WhyInconclusive::Untestable => "More of the change is hidden among untestable commits.",
        _ => "There is more to the change, but where is lost in noise.",
    });
    [of_a_fix, of_a_merge, of_the_rest]
        .into_iter()
        .flatten()
        .collect()
}

/// `fails 3 of 3`, `1.2 s (5 runs)` or `looks bad`
pub fn runs_in_words(case: &Case, commit: Oid, runs: RunCounts) -> String {
    let header = &case.header;
    match (runs.passes, runs.failures, runs.untestable) {
        _ if !header.recipe.manual => {
            measure::report::runs_in_words(case.runs_of(commit)).unwrap_or_else(|| runs.in_words())
        }
        _ if commit == header.good.commit => "given as good".to_owned(),
        _ if commit == header.bad.commit => "given as bad".to_owned(),
        (1.., ..) => "looks good".to_owned(),
        (_, 1.., _) => "looks bad".to_owned(),
        (.., 1..) => "skipped".to_owned(),
        _ => runs.in_words(),
    }
}
