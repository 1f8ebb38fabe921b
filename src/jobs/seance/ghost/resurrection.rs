//! Whether a project wants to rise, and three small steps that would raise it.

use serde::{Deserialize, Serialize};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::{capitalised, count};
use crate::evidence::names::is_litter;
use crate::evidence::verify::citations::Checked;
use crate::evidence::words::{one_line, shortened};
use crate::jobs::seance::ghost::speech::{ShownEvidence, Speech, quoted};
use crate::jobs::seance::ghost::{Attribution, Ghost, Memory};
use crate::jobs::seance::report::{FileStatus, GraveStatus, OnlyHereKind, WhyAbandoned};
use crate::outside::model::{Model, Schema, Speaker};

const STEPS: usize = 3;
const LONGEST_SUBJECT: usize = 68;
const REQUEST: &str = "Your author offers to resurrect you. wants_to_rise: whether you want that. \
reason: why, in one sentence with its id. steps: three small things to do first, each one sentence \
about the memory whose id you give. commit_message: the subject of the first commit of your second life.";

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Resurrection {
    pub name: String,
    pub status: GraveStatus,
    pub wants_to_rise: bool,
    pub reason: Checked,
    /// Always three.
    pub steps: Vec<Checked>,
    pub commit_message: String,
    #[serde(flatten)]
    pub attribution: Attribution,
}

#[derive(Deserialize)]
struct ModelPlan {
    wants_to_rise: bool,
    reason: String,
    steps: Vec<ModelStep>,
    commit_message: String,
}

#[derive(Deserialize)]
struct ModelStep {
    id: String,
    step: String,
}

/// Something to do, and the commit that would come of it.
struct PlannedStep {
    speech: Speech,
    commit: Option<String>,
}

impl Ghost {
    pub(super) fn resurrect_through(
        &self,
        context: &Context,
        model: Option<&Model>,
    ) -> Result<Resurrection> {
        let plan = self.plan();
        let (mut wants_to_rise, wish) = self.wish();
        let first_commit = plan.iter().find_map(|step| step.commit.clone());
        let mut commit_message =
            first_commit.unwrap_or_else(|| format!("Bring {} up to date", self.record.grave.name));
        let (mut shown, mut speaker) = (ShownEvidence::default(), Speaker::BuiltIn);
        let (mut reason, mut steps) = (None, Vec::new());
        if let Some(model) = model {
            let evidence = plan.iter().flat_map(|step| step.speech.sources());
            let (prompt, seen) = self.report_prompt(model, REQUEST, evidence);
            if let Some(reply) = model
                .ask::<ModelPlan>(context, &prompt, &schema(&seen))?
                .value
            {
                (shown, speaker, wants_to_rise) = (seen, model.speaker(), reply.wants_to_rise);
                reason = Some(shown.check(&reply.reason));
                steps = reply
                    .steps
                    .iter()
                    .filter(|step| !step.step.trim().is_empty())
                    .map(|step| step.check(&shown))
                    .collect();
                let subject = reply
                    .commit_message
                    .lines()
                    .map(one_line)
                    .find(|line| !line.is_empty());
                commit_message = subject.unwrap_or(commit_message);
            }
        }
        let reason = reason.unwrap_or_else(|| shown.check_speech(&wish, " "));
        // A model that gave too few steps is helped out, with steps about something else.
        let mut spare: Vec<&PlannedStep> = plan.iter().collect();
        let is_cited = |evidence: &Memory| {
            steps
                .iter()
                .flat_map(Checked::citations)
                .any(|citation| citation.id == evidence.id)
        };
        spare.sort_by_key(|step| step.speech.sources().any(is_cited));
        spare.truncate(STEPS - steps.len());
        steps.extend(
            spare
                .iter()
                .map(|step| shown.check_speech(&step.speech, " ")),
        );
        Ok(Resurrection {
            name: self.record.grave.name.clone(),
            status: self.record.grave.status,
            wants_to_rise,
            attribution: shown.attribution([&reason].into_iter().chain(&steps), speaker),
            reason,
            steps,
            commit_message: shortened(&commit_message, LONGEST_SUBJECT),
        })
    }

    fn wish(&self) -> (bool, Speech) {
        let dossier = &self.dossier;
        let guess = |cause: WhyAbandoned| {
            Speech::of(format!("The coroner's guess is “{cause}”."), &dossier.cause)
        };
        let unfinished = Speech::from_iter([
            self.operation(),
            self.uncommitted(1),
            self.stashes(1),
            self.branches(1),
        ]);
        match self.record.grave.cause {
            None | Some(WhyAbandoned::Stillborn) => (true, self.death().first(1)),
            Some(_) if !unfinished.is_empty() => (true, unfinished.first(1)),
            Some(
                cause @ (WhyAbandoned::FinishedThenForgotten | WhyAbandoned::ReplacedByANewerIdea),
            ) => {
                let mut speech = guess(cause);
                speech.append(self.successor());
                (false, speech)
            }
            Some(cause) => {
                let mut speech = guess(cause);
                speech.append(self.todos(1).first(1));
                (true, speech)
            }
        }
    }

    /// What is most easily lost comes first, then what was planned, then what always applies.
    fn plan(&self) -> Vec<PlannedStep> {
        let (record, dossier) = (&self.record, &self.dossier);
        let mut plan = Vec::new();
        let mut add = |sentence: String, evidence: &Memory, commit: Option<String>| {
            plan.push(PlannedStep {
                speech: Speech::of(sentence, evidence),
                commit,
            });
        };
        if let Some(operation) = &dossier.operation {
            let what = &operation.text;
            let step = format!("Continue or abort the unfinished operation: {what}.");
            add(step, operation, None);
        }
        let files = record.uncommitted.iter().zip(&dossier.uncommitted);
        let files = files.filter(|(file, _)| !is_litter(&file.path));
        if let Some((file, evidence)) = files.min_by_key(|(file, _)| file.diff.is_empty()) {
            let (what, path) = match file.change {
                FileStatus::Added | FileStatus::Untracked => ("new file", &file.path),
                _ => ("work in", &file.path),
            };
            let commit = format!("Finish the work left in {path}");
            let step = format!("Review the uncommitted {what} `{path}`, and commit or drop it.");
            add(step, evidence, Some(commit));
        }
        if let Some((stash, evidence)) = record.stashes.first().zip(dossier.stashes.first()) {
            let (name, words) = (&stash.name, quoted(&stash.message));
            let step = format!("Look into `{name}`, {words}, and apply or drop it.");
            add(step, evidence, Some("Take up the stashed work".to_owned()));
        }
        if let Some((branch, evidence)) = record.unmerged.first().zip(dossier.unmerged.first()) {
            let (name, words) = (&branch.name, quoted(&branch.subject));
            let step = format!("Merge or delete the branch `{name}`, which ends with {words}.");
            add(step, evidence, Some(format!("Finish {name}")));
        }
        let todos = dossier.todos.iter().filter(|todo| !todo.text.is_empty());
        for todo in todos.take(STEPS) {
            let (words, path) = (quoted(&todo.text), todo.file());
            let step = match todo.is_box() {
                true => format!("Earn the tick for {words} in `{path}`."),
                false => format!("Deal with the note {words} in `{path}`."),
            };
            add(step, todo, Some(subject_for(todo)));
        }
        for (only, evidence) in record.grave.only_here.iter().zip(&dossier.only_here) {
            match only.kind {
                OnlyHereKind::NoRemote => {
                    add(
                        "Push me to a remote: I am only on this disk.".to_owned(),
                        evidence,
                        None,
                    );
                    break;
                }
                OnlyHereKind::Commits => add(format!("Push my {}.", only.text), evidence, None),
                _ => {}
            }
        }
        if let Some(last) = dossier.latest.first() {
            let subject = quoted(last.first_line());
            let step = format!("Check that I still build and run after {subject}.");
            add(step, last, None);
        } else {
            let step = "I was stillborn, so give me a commit.".to_owned();
            add(step, &dossier.dates, Some("Initial commit".to_owned()));
        }
        if let Some(top) = dossier.readme.first() {
            let words = quoted(&shortened(&top.text, 80));
            let step = format!("Reread my README ({words}), and cut what no longer holds.");
            add(step, top, None);
        } else {
            let step = "My record has no README: write down what I am for.".to_owned();
            add(step, &dossier.counts, Some("Add a README".to_owned()));
        }
        let todos = count(record.counts.todos, "TODO");
        let step = format!("My record counts {todos}: write down my next goal.");
        add(step, &dossier.counts, None);
        plan
    }
}

/// A note that is already an order makes a subject as it stands.
fn subject_for(todo: &Memory) -> String {
    const VERBS: &str = "add allow avoid check clean delete document drop finish fix handle implement make \
        move refactor remove rename replace send show support test update use validate write";
    let (first, rest) = todo.text.split_once(' ').unwrap_or((&todo.text, ""));
    let rest = rest.trim_end_matches('.');
    match VERBS
        .split(' ')
        .find(|verb| verb.eq_ignore_ascii_case(first))
    {
        Some(verb) => format!("{} {rest}", capitalised(verb)),
        None if todo.is_box() => format!("Start on: {}", todo.text),
        None => format!("Resolve the note in {}", todo.file()),
    }
}

impl ModelStep {
    fn check(&self, shown: &ShownEvidence) -> Checked {
        let step = one_line(&self.step);
        match shown.check(&step) {
            checked if checked.citations().next().is_some() => checked,
            _ => shown.check(&format!("{} [{}].", step.trim_end_matches('.'), self.id)),
        }
    }
}

fn schema(shown: &ShownEvidence) -> Schema {
    let step = Schema::object([
        ("id", Schema::one_of(shown.ids())),
        ("step", Schema::text()),
    ]);
    Schema::object([
        ("wants_to_rise", Schema::boolean()),
        ("reason", Schema::text()),
        ("steps", Schema::list(step, STEPS)),
        ("commit_message", Schema::text()),
    ])
}
