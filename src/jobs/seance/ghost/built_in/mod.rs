//! The ghost's answers with no model: plain first-person sentences, each with its evidence.

mod commits;
mod life;
mod project;
mod telling;
mod timeline;
mod topic;
mod work;

use super::question::{Aspect, Intent, Question};
use super::speech::{CitedIds, Speech, quoted};
use super::{Ghost, Memory, SUGGESTIONS};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::base::text::some_of;
use crate::evidence::grammar::topic_of;
use crate::evidence::history::sightings::SoughtName;
use crate::evidence::words::shortened;
use telling::Retelling;

const MORE_AT_ONCE: usize = 6;

#[derive(Default)]
pub(super) struct BuiltInAnswer {
    pub speech: Speech,
    /// It did not find what was asked for, and says so. It may still offer the closest.
    pub is_silent: bool,
    /// Whether the corpus was searched, so that what it lacks matters.
    pub searched: bool,
    /// More that a model might use.
    pub related: Vec<Memory>,
}

impl BuiltInAnswer {
    /// Joins what holds for the whole project to what was found of the subject.
    fn widen(&mut self, general: Speech, question: &Question) {
        if general.is_empty() {
            return;
        }
        let found = std::mem::take(&mut self.speech);
        let length = if self.is_silent {
            1
        } else {
            found.opening_remarks() + 2
        };
        let cited = CitedIds::from_iter(general.sources().map(|it| it.id.clone()));
        let found = found.first(length);
        self.speech = Speech::from_iter(match question.is_how_to && !self.is_silent {
            true => [general, found.without(&cited)],
            false => [found, general],
        });
    }
}

impl Ghost {
    /// `told` holds the ids that need not be told again.
    pub(super) fn built_in_answer(
        &self,
        context: &Context,
        question: &Question,
        told: &CitedIds,
    ) -> Result<BuiltInAnswer> {
        let mut answer = BuiltInAnswer {
            speech: self.about_what_is_named(context, question)?.without(told),
            ..BuiltInAnswer::default()
        };
        if answer.speech.is_empty() {
            answer.speech = self.about_version(question)?.without(told);
        }
        if answer.speech.is_empty() {
            let commits = self.commits_of(&question.text, &question.topic())?;
            answer.speech = commits.without(told).first(MORE_AT_ONCE);
        }
        let has_subject = answer.speech.is_empty() && !question.subject.is_empty();
        if has_subject {
            answer = self.about_subject(context, question, told)?;
        }
        let second_guess = question.second_guess.filter(|_| answer.is_silent);
        match question.intent.or(second_guess) {
            // What holds for the whole project still helps, after any doubt of the subject.
            Some(intent) if has_subject && told.is_empty() => {
                let is_wider = [Intent::Usage, Intent::BuiltOn].contains(&intent);
                if is_wider || question.intent.is_none() {
                    let general = self.answer_intent(context, intent, question)?;
                    answer.widen(general, question);
                }
            }
            Some(intent) if answer.speech.is_empty() && !has_subject => {
                answer.speech = match told.is_empty() {
                    true => self.answer_intent(context, intent, question)?,
                    false => self.all_about(intent).without(told).first(MORE_AT_ONCE),
                };
            }
            _ => {}
        }
        if answer.speech.is_empty() && told.is_empty() && question.intent == Some(Intent::Usage) {
            // No instructions were written, but the chore may have left other traces.
            let chore = Question::of_last_word(&topic_of(&question.text));
            let traces = self.about_subject(context, &chore, told)?;
            if !traces.is_silent && !traces.speech.is_empty() {
                answer
                    .speech
                    .remark("I wrote down no instructions for that. The closest:".to_owned());
                answer.speech.append(traces.speech);
            }
        }
        answer.is_silent |= answer.speech.sources().next().is_none();
        if answer.speech.is_empty() {
            answer.speech.remark(match question.intent {
                _ if !told.is_empty() => "That is all that comes back to me.".to_owned(),
                Some(Intent::Usage) => "I do not remember writing down how to do that.".to_owned(),
                _ => "I do not remember anything about that.".to_owned(),
            });
        }
        Ok(answer)
    }

    /// For "that", an id or a hash.
    fn about_what_is_named(&self, context: &Context, question: &Question) -> Result<Speech> {
        if let Some(index) = question.commit {
            let key = question.nouns().next().unwrap_or_default();
            let sought = SoughtName::new(&question.topic(), key, false);
            return self.about_commit(context, index, question.aspect, sought.as_ref());
        }
        let tell = |memory: &Memory| match memory.commit_index() {
            Some(index) => self.about_commit(context, index, question.aspect, None),
            None => Ok(Retelling::of(memory, None, question.aspect).speech),
        };
        self.named_in(&question.text)?
            .iter()
            .take(3)
            .map(tell)
            .collect()
    }

    fn unfinished(&self, most: usize) -> Speech {
        let work = [
            self.uncommitted(most),
            self.stashes(most),
            self.branches(most),
        ];
        Speech::from_iter([self.operation()].into_iter().chain(work))
    }

    /// What "tell me more" draws on.
    fn all_about(&self, intent: Intent) -> Speech {
        let all = usize::MAX;
        match intent {
            Intent::WhereWasI | Intent::OnlyHere | Intent::Death | Intent::Todos => {
                Speech::from_iter([self.unfinished(all), self.todos(all)])
            }
            Intent::Uncommitted => self.uncommitted(all),
            Intent::Stashes => self.stashes(all),
            Intent::Branches => self.branches(all),
            Intent::LastWords | Intent::Changes => self.last_words(all),
            Intent::Purpose | Intent::Usage => {
                let tell = |paragraph| Retelling::of(paragraph, None, Aspect::How).speech;
                self.dossier.readme.iter().map(tell).collect()
            }
            _ => Speech::default(),
        }
    }

    fn answer_intent(
        &self,
        context: &Context,
        intent: Intent,
        question: &Question,
    ) -> Result<Speech> {
        let or_none = |speech: Speech, things: &str| match speech.is_empty() {
            true => Speech::of(
                format!("My record counts no {things}."),
                &self.dossier.counts,
            ),
            false => speech,
        };
        Ok(match intent {
            Intent::WhereWasI => self.where_was_i(),
            Intent::OnlyHere => self.only_here(),
            Intent::Uncommitted => or_none(self.uncommitted(6), "uncommitted work"),
            Intent::Stashes => or_none(self.stashes(5), "stashes"),
            Intent::Branches => or_none(self.branches(5), "unmerged branches"),
            Intent::Todos => {
                let all = Speech::from_iter([self.unfinished(2), self.todos(5)]);
                or_none(all, "TODOs, uncommitted work, stashes or unmerged branches")
            }
            Intent::LastWords | Intent::Changes if self.dossier.latest.is_empty() => self.death(),
            Intent::LastWords | Intent::Changes => Speech::from_iter([
                self.last_words(1),
                self.changes_told(context, 0)?.first(1),
                self.last_words(3).after_first(),
                self.last_edit(),
            ]),
            Intent::Successor => or_none(
                Speech::from_iter([self.end_notice(), self.successor()]),
                "known successor",
            ),
            Intent::Release => self.release(context)?,
            Intent::Death => self.death(),
            Intent::Birth => {
                let first = self
                    .first_commit()
                    .filter(|_| question.aspect == Aspect::How);
                let first = first.filter(|_| question.text.contains("commit"));
                let changes = first.map(|index| self.changes_told(context, index));
                [self.birth()?]
                    .into_iter()
                    .chain(changes.transpose()?)
                    .collect()
            }
            Intent::Size => self.size(),
            Intent::Purpose => self.purpose()?,
            Intent::Usage => self.usage(question),
            Intent::Authors => or_none(self.authorship()?, "authors"),
            Intent::BuiltOn => self.built_on(question),
            Intent::Greeting | Intent::More => {
                let mut speech = self.purpose()?.first(1);
                let questions = SUGGESTIONS.map(quoted)[..3].join(", ");
                speech.remark(format!("Ask me {questions}, or about anything in my code."));
                speech
            }
        })
    }
}

/// "`a`, `b` and `c`, among others". A count of the rest would be a number that no evidence has.
fn names(all: &[impl AsRef<str>], most: usize) -> String {
    let code = |name: &str| format!("`{}`", shortened(&redact(name), 160).replace('`', "'"));
    let told = Vec::from_iter(all.iter().take(most).map(|name| code(name.as_ref())));
    let rest = if all.len() > most {
        ", among others"
    } else {
        ""
    };
    some_of(&told, told.len(), most) + rest
}
