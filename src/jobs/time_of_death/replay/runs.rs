//! The runs of a replay, and its verdict.

use std::collections::BTreeSet;
use std::path::Path;

use super::admission::Rules;
use super::proposal::Fitted;
use super::report::{Applied, ProposedFile, Replay, ReplayStep, ReplayVerdict, Role, Stage};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::listed;
use crate::evidence::comments::is_prose_file;
use crate::jobs::time_of_death::Outcome;
use crate::jobs::time_of_death::trial::{Behaviour, Trial, TrialRunner};
use crate::outside::git::Alterations;

pub fn run(
    context: &Context,
    trials: &mut TrialRunner,
    rules: &Rules,
    fitted: &Fitted,
    words: &str,
) -> Result<Replay> {
    let (mut files, mut parts) = (Vec::new(), Parts::default());
    for change in &fitted.changes {
        let (file, state) = rules.admit(change);
        if state != change.old {
            parts.admitted.insert(change.path.clone(), state);
        } else if change.old.is_none() && file.role == Role::Outside && !is_prose_file(&file.path) {
            parts
                .new_files
                .insert(change.path.clone(), change.new.clone());
        }
        if !rules.recipe.carries(Path::new(&file.path)) {
            parts.whole.insert(change.path.clone(), change.new.clone());
        }
        files.push(file);
    }
    let mut run = Steps {
        context,
        trials,
        steps: Vec::new(),
        fitted,
    };
    let (verdict, mut summary) = run.decide(parts, &mut files, rules)?;
    let (steps, trials) = (run.steps, run.trials);
    files.extend(fitted.unapplied.iter().map(|path| ProposedFile {
        role: rules.role(&path.to_string()),
        path: path.to_string(),
        applied: Applied::No,
        why: Some(format!("it does not apply to {}", fitted.base.short())),
    }));
    let output = |step: &ReplayStep| {
        step.receipt_indices
            .last()
            .map_or("", |&at| &trials.case.receipts[at].execution.output)
    };
    let suspicious = verdict == ReplayVerdict::Fixed
        && matches!(&steps[..], [parent, broken, .., proposal] if is_cut_short(output(proposal), output(parent), output(broken)));
    if suspicious {
        summary = "The check exits with 0, but does not print what it prints when it passes. See that the proposal does not end it before it has run.".to_owned();
    }
    let left_out = files.iter().filter(|file| file.applied != Applied::Whole);
    Ok(Replay {
        case: trials.case.header.id.clone(),
        verdict,
        summary,
        proposal: words.to_owned(),
        culprit: trials.boundary.culprit,
        applied_to: fitted.base,
        restricted: rules.is_restricted(),
        left_out: left_out.map(|file| file.path.clone()).collect(),
        allowed: rules.allowed.to_vec(),
        notes: notes(trials, rules, fitted, &files, verdict),
        suspicious,
        files,
        steps,
        receipts: Vec::new(),
        secrets_hidden: 0,
    })
}

/// Whether a run lacks every word that marks a pass, and half of what a passing run prints.
fn is_cut_short(output: &str, passing: &str, failing: &str) -> bool {
    let [output, passing, failing] = [output, passing, failing].map(|text| {
        let words = text.split(|c: char| !c.is_alphabetic());
        BTreeSet::from_iter(words.filter(|word| word.len() > 1))
    });
    let has_mark_of_a_pass = passing
        .difference(&failing)
        .any(|word| output.contains(word));
    !passing.is_empty()
        && !has_mark_of_a_pass
        && 2 * passing.intersection(&output).count() <= passing.len()
}

/// What a proposal does to the broken revision.
#[derive(Default)]
struct Parts {
    /// What cannot be weakening the check.
    admitted: Alterations,
    /// Files that it adds, which may be helpers of the fix, or something that the check picks up.
    new_files: Alterations,
    whole: Alterations,
}

struct Steps<'a, 'b, 'r> {
    context: &'a Context,
    trials: &'a mut TrialRunner<'b, 'r>,
    fitted: &'a Fitted,
    steps: Vec<ReplayStep>,
}

impl Steps<'_, '_, '_> {
    fn decide(
        &mut self,
        parts: Parts,
        files: &mut [ProposedFile],
        rules: &Rules,
    ) -> Result<(ReplayVerdict, String)> {
        let Parts {
            mut admitted,
            new_files,
            whole,
        } = parts;
        let not_fixed = |why: &str| Ok((ReplayVerdict::NotFixed, why.to_owned()));
        if self.step(Stage::Parent, Alterations::new())? != Outcome::Good {
            return not_fixed("The parent no longer passes, so the check cannot judge a fix.");
        }
        if self.step(Stage::Broken, Alterations::new())? != Outcome::Bad {
            return not_fixed(
                "The broken revision no longer fails as it did, so a pass would prove nothing.",
            );
        }
        if !admitted.is_empty() && !new_files.is_empty() {
            let is_harmless = self.step(Stage::NewFiles, new_files.clone())? != Outcome::Good;
            for file in files
                .iter_mut()
                .filter(|file| new_files.contains_key(file.path.as_bytes()))
            {
                let (applied, why) = match is_harmless {
                    true => (
                        Applied::Whole,
                        "it is new, and the check does not pass with the new files alone",
                    ),
                    false => (
                        Applied::No,
                        "it is new, and the check passes with the new files alone",
                    ),
                };
                (file.applied, file.why) = (applied, Some(why.to_owned()));
            }
            admitted.extend(new_files.into_iter().filter(|_| is_harmless));
        }
        let held_back = files.iter().filter(|file| {
            file.applied != Applied::Whole && !rules.recipe.carries(Path::new(&file.path))
        });
        let held_back = listed(held_back.map(|file| file.path.as_str()));
        let has_more = whole != admitted;
        let mut outcome = Outcome::Bad;
        if !admitted.is_empty() {
            outcome = self.step(Stage::Proposal, admitted)?;
        }
        let (cured, uncured) = match rules.recipe.measure {
            Some(_) => (
                "The proposal wins back the shift.",
                "The shift is still there, in whole or in part.",
            ),
            None => (
                "The proposal makes the check pass.",
                "The check still fails.",
            ),
        };
        if outcome == Outcome::Good {
            return Ok((ReplayVerdict::Fixed, cured.to_owned()));
        }
        if has_more {
            outcome = self.step(Stage::Unrestricted, whole)?;
        }
        match outcome {
            Outcome::Good => {
                let why = format!(
                    "It passes only with its changes to {held_back}, which could be weakening the check."
                );
                Ok((ReplayVerdict::Refused, why))
            }
            Outcome::Bad => not_fixed(uncured),
            Outcome::Untestable => not_fixed("The check does not pass with the proposal."),
        }
    }

    fn step(&mut self, step: Stage, alterations: Alterations) -> Result<Outcome> {
        let trials = &mut *self.trials;
        let base = if step == Stage::Parent {
            trials.boundary.parent
        } else {
            self.fitted.base
        };
        self.context
            .notices
            .progress(&format!("replay: {} ({})", step.phrase(), base.short()));
        let words = match step {
            Stage::Parent => None,
            // Were the check to read HEAD's message or tags, any new commit might make it pass.
            Stage::Broken => Some("with no change".to_owned()),
            Stage::NewFiles => Some("with the proposal's new files".to_owned()),
            Stage::Proposal => Some("with the proposal".to_owned()),
            Stage::Unrestricted => Some("with the whole proposal".to_owned()),
        };
        // A flaky check passes by chance, so an acquittal takes more runs.
        let claimed =
            (trials.calibration.flaky && !alterations.is_empty()).then_some(Behaviour::LikeParent);
        let settled = trials.settle(
            &Trial {
                base,
                alterations,
                words,
            },
            claimed,
        )?;
        let mut receipts = settled.receipts.iter().map(|&at| &trials.case.receipts[at]);
        let failed = receipts.rfind(|run| run.outcome != Outcome::Good);
        let (tally, runs) = (settled.tally, settled.tally.runs());
        let (outcome, summary) = match settled.sign {
            Behaviour::LikeParent => (Outcome::Good, format!("passes {} of {runs}", tally.lacks)),
            Behaviour::LikeCulprit => (Outcome::Bad, format!("fails {} of {runs}", tally.shows)),
            Behaviour::Unknown => {
                let excuse = failed
                    .and_then(|run| run.reason)
                    .map(|excuse| excuse.phrase().to_owned());
                let unclear = || format!("fails {} of {runs}, which settles nothing", tally.shows);
                (Outcome::Untestable, excuse.unwrap_or_else(unclear))
            }
        };
        let value = trials.value_in_words(&settled.receipts);
        let failed = failed.filter(|run| outcome != Outcome::Good && run.value().is_none());
        let summary = value.unwrap_or(summary);
        self.steps.push(ReplayStep {
            step,
            commit: base,
            outcome,
            summary,
            failure: failed.map(|run| trials.judge.headline(&run.execution)),
            runs,
            receipt_indices: settled.receipts,
        });
        Ok(outcome)
    }
}

fn notes(
    trials: &TrialRunner,
    rules: &Rules,
    fitted: &Fitted,
    files: &[ProposedFile],
    verdict: ReplayVerdict,
) -> Vec<String> {
    let mut notes = Vec::new();
    let bad = trials.case.header.bad.commit;
    if fitted.base != bad {
        notes.push(format!(
            "It does not apply to {}, so it was tried on the culprit.",
            bad.short()
        ));
    }
    if fitted.read_loosely {
        notes.push(
            "Its hunks have no context or wrong line counts, so see that it is whole.".to_owned(),
        );
    }
    for allowed in rules.allowed {
        if !files
            .iter()
            .any(|file| Path::new(&file.path).starts_with(allowed))
        {
            notes.push(format!(
                "The proposal does not change '{allowed}', which --allow names."
            ));
        }
    }
    let applied = || files.iter().filter(|file| file.applied != Applied::No);
    if verdict == ReplayVerdict::Fixed {
        let is_of_tests = |file: &&ProposedFile| !matches!(file.role, Role::Source | Role::Outside);
        let of_tests = listed(applied().filter(is_of_tests).map(|file| file.path.as_str()));
        if !of_tests.is_empty() {
            notes.push(format!("The run included its changes to {of_tests}: read them, if the check depends on them."));
        }
        if rules
            .fatal
            .as_ref()
            .is_some_and(|fatal| !applied().any(|file| fatal.contains(&file.path)))
        {
            notes.push("It changes no file that holds a fatal hunk.".to_owned());
        }
    }
    notes
}
