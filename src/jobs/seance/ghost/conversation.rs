//! One question and its answer, and what is carried from one to the next.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Ghost;
use super::built_in::BuiltInAnswer;
use super::question::{Angle, Intent, Question};
use super::speech::{Attribution, Shown};
use super::voice::LONGEST_REQUEST;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::outcome::AnswerOutcome;
use crate::base::redact::{Redacted, redact};
use crate::evidence::bm25::Query;
use crate::evidence::verify::citations::{Checked, Checker, Piece};
use crate::evidence::words::tokens;
use crate::outside::model::{Model, Prompt, Reply, Speaker, estimate_tokens};

const LONGEST_QUESTION: usize = 2000;
const MOST_RELATED: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Conversation {
    /// What the model can still see, oldest first.
    turns: Vec<Turn>,
    /// What it was ever shown in a turn.
    shown: Shown,
    /// For "tell me more": the last real question, and the ids cited in answer to it.
    last: Option<Question>,
    told: BTreeSet<String>,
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
        let (question, mut told) = conversation.understand(&text);
        let built_in = self.built_in_answer(context, &text, &question, &told)?;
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
            let mut shown = Shown::default();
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
        let is_answered = !built_in.is_silent || attribution.sound_sentences > 0;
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
        let mut voice = self.voice(model);
        let evidence = built_in
            .speech
            .sources()
            .chain(built_in.related.iter().take(MOST_RELATED));
        let query = Query::new(&question.topic);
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
    if ids.is_empty() {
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
    fn understand(&self, text: &str) -> (Question, BTreeSet<String>) {
        let question = Question::read(text);
        let has_topic = self
            .last
            .as_ref()
            .is_some_and(|last| !last.topic.is_empty());
        let continues = match question.intent {
            None | Some(Intent::More) => question.topic.is_empty(),
            // After a topic, the "it" of "who wrote it?" is that topic.
            Some(Intent::Authors | Intent::Birth | Intent::Purpose) => {
                has_topic && tokens(text).any(|word| word == "it")
            }
            Some(_) => false,
        };
        match self.last.clone().filter(|_| continues) {
            Some(last) if ![Angle::How, last.angle].contains(&question.angle) && has_topic => (
                Question {
                    angle: question.angle,
                    ..last
                },
                BTreeSet::new(),
            ),
            Some(last) => (last, self.told.clone()),
            None => (question, BTreeSet::new()),
        }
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
