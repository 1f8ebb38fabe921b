//! One question and its answer, and what is carried from one to the next.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Ghost;
use super::built_in::BuiltInAnswer;
use super::question::{Aspect, BackLink, Intent, Question};
use super::speech::{Attribution, CitedIds, ShownEvidence};
use super::voice::LONGEST_REQUEST;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::outcome::AnswerOutcome;
use crate::base::redact::{Redacted, redact};
use crate::evidence::bm25::Query;
use crate::evidence::verify::citations::{Checked, Checker, Piece};
use crate::outside::model::{Model, Prompt, Reply, Speaker, estimate_tokens};

const LONGEST_QUESTION: usize = 2000;
const MOST_RELATED: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Conversation {
    /// What the model can still see, oldest first.
    turns: Vec<Turn>,
    /// What it was ever shown in a turn.
    shown: ShownEvidence,
    /// For "tell me more" and "that": the last real question, the ids cited in answer to it, the
    /// first commit among them, and whether the answer opened with that.
    last: Option<Question>,
    told: CitedIds,
    commit: Option<usize>,
    led_with_commit: bool,
}

#[derive(Debug, Clone)]
struct Turn {
    request: Redacted,
    reply: Redacted,
}

/// An answer as it comes.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Speech"))]
pub enum SpeechEvent {
    /// The built-in engine's answer, ahead of this model's, if the request asked for it.
    #[serde(skip)]
    Preview {
        answer: Box<GhostAnswer>,
        model: String,
    },
    /// The model failed. Whatever it said does not count, and the built-in answer follows.
    Restart,
    #[serde(untagged)]
    Piece(Piece),
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct GhostAnswer {
    pub question: Redacted,
    pub outcome: AnswerOutcome,
    pub text: String,
    pub pieces: Vec<Piece>,
    #[serde(flatten)]
    pub attribution: Attribution,
    /// What the search for this answer could not read.
    pub unread: Vec<String>,
    /// The size of the prompt and the time spent reading it, if the server said.
    pub prompt_tokens: Option<u64>,
    pub prompt_ms: Option<u64>,
}

impl Ghost {
    pub(super) fn ask_through(
        &self,
        context: &Context,
        model: Option<&Model>,
        conversation: &mut Conversation,
        text: &str,
        on_event: &mut dyn FnMut(SpeechEvent),
    ) -> Result<GhostAnswer> {
        let text = checked_question(text)?;
        let (question, mut told) = conversation.understand(&text, &self.record.grave.name);
        let built_in = self.built_in_answer(context, &question, &told)?;
        let unread = if built_in.searched {
            self.unread()
        } else {
            Vec::new()
        };
        told.extend(
            built_in
                .speech
                .sources()
                .map(|evidence| evidence.id.clone()),
        );
        let mut spoken = None;
        if let Some(model) = model {
            let asked = (&text, &question);
            spoken = self.ask_model(context, model, conversation, asked, &built_in, on_event)?;
            if spoken.is_none() {
                on_event(SpeechEvent::Restart);
            }
        }
        let (checked, attribution, cost) = spoken.unwrap_or_else(|| {
            let mut shown = ShownEvidence::default();
            let checked = shown.check_speech(&built_in.speech, "\n");
            checked
                .pieces
                .iter()
                .cloned()
                .map(SpeechEvent::Piece)
                .for_each(on_event);
            let attribution = shown.attribution([&checked], Speaker::BuiltIn);
            (checked, attribution, Reply::default())
        });
        (conversation.last, conversation.told) = (Some(question), told);
        let commits = Vec::from_iter(built_in.speech.sources().map(|it| it.commit_index()));
        conversation.commit = commits.iter().find_map(|&index| index);
        conversation.led_with_commit = commits.first().is_some_and(Option::is_some);
        let has_spoken = attribution.speaker != Speaker::BuiltIn && attribution.sound_sentences > 0;
        let is_answered = !built_in.is_silent || has_spoken;
        Ok(GhostAnswer {
            question: text,
            outcome: AnswerOutcome::of(is_answered, &unread),
            text: checked.text,
            pieces: checked.pieces,
            attribution,
            unread,
            prompt_tokens: cost.prompt_tokens,
            prompt_ms: cost.prompt_ms,
        })
    }

    fn ask_model(
        &self,
        context: &Context,
        model: &Model,
        conversation: &mut Conversation,
        (text, question): (&Redacted, &Question),
        built_in: &BuiltInAnswer,
        on_event: &mut dyn FnMut(SpeechEvent),
    ) -> Result<Option<(Checked, Attribution, Reply)>> {
        let mut voice = self.prompt_base(model);
        let evidence = built_in
            .speech
            .sources()
            .chain(built_in.related.iter().take(MOST_RELATED));
        let query = Query::new(&question.topic());
        let request = Redacted::format("{}\n\n{}", &[text, &reminder(built_in)]);
        let request = voice.request(&request, evidence, query.as_ref(), LONGEST_REQUEST);
        voice.budget.take(&request);
        let mut turns = conversation.turns_within(voice.budget.left()).to_vec();
        let mut prompt = Prompt::new(voice.system)
            .reply_tokens(voice.reply_tokens)
            .temperature(0.4);
        for turn in &turns {
            prompt = prompt
                .user(turn.request.clone())
                .assistant(turn.reply.clone());
        }

        let mut shown = voice.shown;
        shown.absorb(&conversation.shown);
        let mut checker = Checker::new(|id| shown.words(id));
        let answer = model.stream(context, &prompt.user(request.clone()), |chunk| {
            checker
                .push(chunk)
                .into_iter()
                .map(SpeechEvent::Piece)
                .for_each(&mut *on_event);
        })?;
        let Some(reply) = answer.value else {
            return Ok(None);
        };
        let (rest, checked) = checker.finish();
        rest.into_iter().map(SpeechEvent::Piece).for_each(on_event);
        let mut attribution = shown.attribution([&checked], model.speaker());
        attribution.secrets_hidden += text.hidden();
        turns.push(Turn {
            request,
            reply: redact(&reply),
        });
        (conversation.turns, conversation.shown) = (turns, shown);
        let cost = answer.replies.last().cloned().unwrap_or_default();
        Ok(Some((checked, attribution, cost)))
    }
}

/// A small model has forgotten its rules by the end of the dossier, and finds little in it alone.
fn reminder(built_in: &BuiltInAnswer) -> Redacted {
    let ids: BTreeSet<String> = built_in
        .speech
        .sources()
        .map(|evidence| format!("[{}]", evidence.id))
        .collect();
    if ids.is_empty() || built_in.is_silent {
        return "(A search found nothing. Unless a memory answers this, say that you do not remember.)".into();
    }
    let ids = Redacted::join(ids.iter().map(|id| redact(id)), " ");
    Redacted::format(
        "(See {}. Answer in at most five sentences, each ending with its id.)",
        &[&ids],
    )
}

impl Conversation {
    /// The question, and the ids that its answer should not repeat. One with nothing of its own
    /// to go on, such as "and why was that?", continues the last.
    fn understand(&self, text: &str, own_name: &str) -> (Question, CitedIds) {
        let mut new = Question::read(text, own_name);
        let Some(last) = self.last.clone() else {
            return (new, CitedIds::new());
        };
        let has_subject = !last.subject.is_empty();
        let may_lean = new.is_vague
            || (has_subject && new.asks_of_removal.is_some())
            || matches!(
                new.intent,
                Some(Intent::Changes | Intent::Purpose | Intent::LastWords)
            );
        let leans = match new.link {
            Some(BackLink::That) => may_lean,
            Some(BackLink::It) => may_lean && (has_subject || last.commit.is_some()),
            Some(BackLink::Likewise) if has_subject && new.aspect == Aspect::How => {
                (new.aspect, new.asks_of_removal) = (last.aspect, last.asks_of_removal);
                false
            }
            _ => false,
        };
        if !leans && new.intent != Some(Intent::More) {
            return (new, CitedIds::new());
        }
        let is_same_way =
            new.asks_of_removal.is_none() || new.asks_of_removal == last.asks_of_removal;
        let means_commit = match new.aspect {
            _ if new.intent == Some(Intent::Changes) => true,
            Aspect::How | Aspect::Latest => false,
            aspect => {
                is_same_way && (self.led_with_commit || (!has_subject && aspect == Aspect::When))
            }
        };
        let commit = self.commit.filter(|_| means_commit);
        let is_new_aspect = !is_same_way || ![Aspect::How, last.aspect].contains(&new.aspect);
        if commit.is_none() && !has_subject && new.aspect == Aspect::When {
            return (new, CitedIds::new());
        } else if commit.is_none() && !(has_subject && is_new_aspect) {
            return (last, self.told.clone());
        }
        let question = Question {
            aspect: new.aspect,
            asks_of_removal: new.asks_of_removal.or(last.asks_of_removal),
            commit,
            ..last
        };
        (question, CitedIds::new())
    }

    /// Dropping a turn makes the server read all later ones again, so half go at once.
    fn turns_within(&self, tokens: usize) -> &[Turn] {
        const FRAMING: usize = 12;
        let size = |turns: &[Turn]| -> usize {
            turns
                .iter()
                .map(|turn| estimate_tokens(&turn.request) + estimate_tokens(&turn.reply) + FRAMING)
                .sum()
        };
        let mut turns = &self.turns[..];
        if size(turns) > tokens {
            while size(turns) > tokens / 2 {
                turns = &turns[1..];
            }
        }
        turns
    }
}

fn checked_question(text: &str) -> Result<Redacted> {
    let text = text.trim();
    if text.is_empty() {
        return Err(
            Error::usage("the question is empty").hint("try: git seance ask \"where was I?\"")
        );
    }
    if text.chars().count() > LONGEST_QUESTION {
        let message = format!("the question is longer than {LONGEST_QUESTION} characters");
        return Err(Error::new(ErrorKind::Limit, message).hint("ask one thing at a time"));
    }
    Ok(redact(text))
}
