//! The ghost's answers with no model: plain first-person sentences, each with its evidence.

mod commits;
mod life;
mod telling;
mod topic;
mod work;

use std::collections::BTreeSet;

use super::question::{Angle, Intent, Question};
use super::speech::{Speech, quoted};
use super::{Ghost, Memory, SUGGESTIONS};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::evidence::bm25::Query;
use telling::Telling;

const MORE_AT_ONCE: usize = 6;

#[derive(Default)]
pub(super) struct BuiltInAnswer {
    pub speech: Speech,
    /// It found nothing, and says so.
    pub is_silent: bool,
    /// Whether the corpus was searched, so that what it lacks matters.
    pub searched: bool,
    /// More that a model might use.
    pub related: Vec<Memory>,
}

impl Ghost {
    /// `told` holds the ids that need not be told again.
    pub(super) fn built_in_answer(
        &self,
        context: &Context,
        text: &str,
        question: &Question,
        told: &BTreeSet<String>,
    ) -> Result<BuiltInAnswer> {
        let mut answer = BuiltInAnswer::default();
        for evidence in self.named_in(context, text)?.iter().take(3) {
            answer
                .speech
                .append(Telling::of(evidence, None, question.angle).speech);
        }
        if answer.speech.is_empty() && question.intent.is_none() {
            let commits = self.commits_of(context, &question.text, &question.topic)?;
            answer.speech = commits.without(told).first(MORE_AT_ONCE);
        }
        let mut unknown = Vec::new();
        for wording in super::question::wordings(&question.topic) {
            let Some(query) = Query::new(&wording).filter(|_| answer.speech.is_empty()) else {
                break;
            };
            let mut recalled = self.recall(context, &wording, &query)?;
            recalled
                .found
                .retain(|(evidence, _)| !told.contains(&evidence.id));
            answer.speech = topic::tell(&recalled, &query, question);
            // Other words for it count only if they bring something to tell.
            if !answer.searched || !answer.speech.is_empty() {
                let found = recalled.found.into_iter();
                answer.related = found.map(|(evidence, _)| evidence).collect();
                answer.searched = true;
                unknown = recalled.unknown;
            }
        }
        if let Some(intent) = question.intent.filter(|_| answer.speech.is_empty()) {
            answer.speech = match told.is_empty() {
                true => self.answer_intent(context, intent)?,
                false => self.all_about(intent).without(told).first(MORE_AT_ONCE),
            };
        }
        if answer.speech.is_empty() {
            answer.is_silent = true;
            let sentence = if !told.is_empty() {
                "That is all that comes back to me.".to_owned()
            } else if (1..=3).contains(&unknown.len()) {
                let words: Vec<String> = unknown.iter().map(|word| quoted(word)).collect();
                format!("I do not remember anything about {}.", words.join(" or "))
            } else {
                "I do not remember anything about that.".to_owned()
            };
            answer.speech.remark(sentence);
        }
        Ok(answer)
    }

    /// What "tell me more" draws on.
    fn all_about(&self, intent: Intent) -> Speech {
        let all = usize::MAX;
        let parts = match intent {
            Intent::Whereabouts | Intent::OnlyHere | Intent::Death => vec![
                self.uncommitted(all),
                self.stashes(all),
                self.branches(all),
                self.todos(all),
            ],
            Intent::Uncommitted => vec![self.uncommitted(all)],
            Intent::Stashes => vec![self.stashes(all)],
            Intent::Branches => vec![self.branches(all)],
            Intent::Todos => vec![self.todos(all)],
            Intent::LastWords => vec![self.last_words(all)],
            Intent::Purpose | Intent::Usage => {
                let paragraphs = self.dossier.readme.iter();
                paragraphs
                    .map(|paragraph| Telling::of(paragraph, None, Angle::How).speech)
                    .collect()
            }
            _ => Vec::new(),
        };
        parts.into_iter().collect()
    }

    fn answer_intent(&self, context: &Context, intent: Intent) -> Result<Speech> {
        let or_none = |speech: Speech, things: &str| match speech.is_empty() {
            true => Speech::of(
                format!("My record counts no {things}."),
                &self.dossier.counts,
            ),
            false => speech,
        };
        Ok(match intent {
            Intent::Whereabouts => self.whereabouts(),
            Intent::OnlyHere => self.only_here(),
            Intent::Uncommitted => or_none(self.uncommitted(6), "uncommitted work"),
            Intent::Stashes => or_none(self.stashes(5), "stashes"),
            Intent::Branches => or_none(self.branches(5), "unmerged branches"),
            Intent::Todos => or_none(self.todos(5), "TODOs"),
            Intent::LastWords => or_none(self.last_words(3), "commits"),
            Intent::Successor => or_none(self.successor(), "known successor"),
            Intent::Death => self.death(),
            Intent::Birth => self.birth(context)?,
            Intent::Size => self.size(),
            Intent::Purpose => self.purpose(context)?,
            Intent::Usage => self.usage(),
            Intent::Authors => or_none(self.authorship(context)?, "authors"),
            Intent::Languages => self.made_of(context)?,
            Intent::Greeting | Intent::More => {
                let mut speech = self.purpose(context)?.first(1);
                let questions = SUGGESTIONS.map(quoted)[..3].join(", ");
                speech.remark(format!("Ask me {questions}, or about anything in my code."));
                speech
            }
        })
    }
}
