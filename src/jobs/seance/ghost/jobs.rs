//! What can be asked of a ghost. Each job chooses the model, and has a built-in form that also
//! picks the evidence for a model, and stands when the model fails.

use serde::Serialize;

use super::{Answer, Autopsy, Conversation, Event, Ghost, Obituary, Resurrection};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::jobs::seance::report::RepoRecord;
use crate::outside::model::{self, Model, ModelChoice};

/// Questions that make a recording when nobody has chosen any.
const USUAL_QUESTIONS: [&str; 3] = [
    "What were you meant to be?",
    "Why did you die?",
    "Where was I?",
];

/// Who speaks for a [`Ghost`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GhostRequest {
    pub model: ModelChoice,
}

impl GhostRequest {
    pub fn new(model: ModelChoice) -> Self {
        Self { model }
    }
}

/// If a model is to speak, which on a CPU takes minutes, this is first given the built-in engine's
/// report and the model's name.
pub type Preview<'a, R> = Option<&'a mut dyn FnMut(&R, &str)>;

/// All that `git seance export` puts on its page.
#[derive(Debug, Serialize)]
pub struct RecordedSeance {
    pub record: RepoRecord,
    pub autopsy: Autopsy,
    pub conversation: Vec<Answer>,
    pub resurrection: Resurrection,
    pub obituary: Obituary,
}

impl RecordedSeance {
    pub fn secrets_hidden(&self) -> usize {
        let answers = self.conversation.iter().map(|answer| &answer.testimony);
        let others = [
            &self.autopsy.testimony,
            &self.resurrection.testimony,
            &self.obituary.testimony,
        ];
        let said = answers
            .chain(others)
            .map(|testimony| testimony.secrets_hidden);
        self.record.secrets_hidden + said.sum::<usize>()
    }
}

impl Ghost {
    /// Answers one question, and checks every citation, as `git seance ask` does. The words go to
    /// `on_event` as they are spoken. An interrupted turn leaves the conversation as it was.
    pub fn ask(
        &self,
        context: &Context,
        request: &GhostRequest,
        conversation: &mut Conversation,
        question: &str,
        preview: Preview<'_, Answer>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Answer> {
        let model = choose(context, request, preview, || {
            self.ask_through(
                context,
                None,
                &mut conversation.clone(),
                question,
                &mut drop,
            )
        })?;
        self.ask_through(context, model.as_ref(), conversation, question, on_event)
    }

    /// Gives the cause of death, what the project wanted to be, and an epitaph.
    pub fn autopsy(
        &self,
        context: &Context,
        request: &GhostRequest,
        preview: Preview<'_, Autopsy>,
    ) -> Result<Autopsy> {
        let built_in = || self.autopsy_through(context, None);
        if self.record.grave.cause.is_none() {
            return built_in();
        }
        self.autopsy_through(
            context,
            choose(context, request, preview, built_in)?.as_ref(),
        )
    }

    /// Suggests three small steps toward a second life.
    pub fn resurrect(
        &self,
        context: &Context,
        request: &GhostRequest,
        preview: Preview<'_, Resurrection>,
    ) -> Result<Resurrection> {
        let model = choose(context, request, preview, || {
            self.resurrect_through(context, None)
        })?;
        self.resurrect_through(context, model.as_ref())
    }

    /// Words the obituary. Only [`Self::save_obituary`] writes it to the repository.
    pub fn rest(
        &self,
        context: &Context,
        request: &GhostRequest,
        preview: Preview<'_, Obituary>,
    ) -> Result<Obituary> {
        let model = choose(context, request, preview, || {
            self.rest_through(context, None)
        })?;
        self.rest_through(context, model.as_ref())
    }

    /// Does all of the above, with the questions as one conversation.
    pub(crate) fn record_seance(
        &self,
        context: &Context,
        request: &GhostRequest,
        questions: &[String],
    ) -> Result<RecordedSeance> {
        let model = model::choose(context, &request.model)?;
        let (model, usual) = (model.as_ref(), USUAL_QUESTIONS.map(str::to_owned));
        let mut conversation = Conversation::default();
        let questions = if questions.is_empty() {
            &usual
        } else {
            questions
        };
        let answers = questions.iter().map(|question| {
            context.notices.progress(&format!("asking: {question}"));
            self.ask_through(context, model, &mut conversation, question, &mut drop)
        });
        Ok(RecordedSeance {
            record: self.record.clone(),
            autopsy: self.autopsy_through(context, model)?,
            conversation: answers.collect::<Result<_>>()?,
            resurrection: self.resurrect_through(context, model)?,
            obituary: self.rest_through(context, model)?,
        })
    }
}

fn choose<R>(
    context: &Context,
    request: &GhostRequest,
    preview: Preview<'_, R>,
    built_in: impl FnOnce() -> Result<R>,
) -> Result<Option<Model>> {
    let model = model::choose(context, &request.model)?;
    if let (Some(model), Some(preview)) = (&model, preview) {
        preview(&built_in()?, model.name());
    }
    Ok(model)
}
