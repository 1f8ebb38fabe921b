//! What can be asked of a ghost. Each job chooses the model, and has a built-in form that also
//! picks the evidence for a model, and stands when the model fails.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::{
    Attribution, Conversation, Ghost, GhostAnswer, GhostAutopsy, MemoryKind, Obituary,
    Resurrection, SpeechEvent,
};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::jobs::seance::commit_diff::{CommitDiff, CommitDiffRequest, commit_diff};
use crate::jobs::seance::report::RepoRecord;
use crate::outside::model::{self, Model, ModelChoice};

/// Questions that make a recording when nobody has chosen any.
const USUAL_QUESTIONS: [&str; 3] = [
    "What were you meant to be?",
    "Why did you die?",
    "Where was I?",
];

/// Of each cited commit. A recording is one page, which must stay small.
const MOST_FILES_RECORDED: usize = 5;

/// Who speaks for a [`Ghost`]. The model is looked for once, however often the request or a
/// clone of it is used.
#[derive(Debug, Clone, Default)]
pub struct GhostRequest {
    choice: ModelChoice,
    chosen: Arc<OnceLock<Option<Model>>>,
}

impl GhostRequest {
    pub fn new(choice: ModelChoice) -> Self {
        Self {
            choice,
            ..Self::default()
        }
    }

    fn model<R>(
        &self,
        context: &Context,
        preview: Preview<'_, R>,
        built_in: impl FnOnce() -> Result<R>,
    ) -> Result<Option<&Model>> {
        let show = |name: &str| match preview {
            Some(preview) => built_in().map(|report| preview(&report, name)),
            None => Ok(()),
        };
        if let Some(model) = self.chosen.get() {
            model.as_ref().map(|it| show(it.name())).transpose()?;
            return Ok(model.as_ref());
        }
        let model = model::choose_after_preview(context, &self.choice, show)?;
        let model = self.chosen.get_or_init(|| model);
        Ok(model.as_ref())
    }
}

/// One question for [`Ghost::ask`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AskRequest {
    pub question: String,
    pub speaker: GhostRequest,
    /// Whether a model's answer is preceded by a [`SpeechEvent::Preview`].
    pub preview: bool,
}

impl AskRequest {
    pub fn new(question: impl Into<String>, speaker: GhostRequest) -> Self {
        Self {
            question: question.into(),
            speaker,
            preview: false,
        }
    }
}

/// If a model is to speak, which on a CPU takes minutes, this is first given the built-in engine's
/// report and the model's name.
pub type Preview<'a, R> = Option<&'a mut dyn FnMut(&R, &str)>;

/// All that `git seance export` puts on its page.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordedSeance {
    pub record: RepoRecord,
    pub autopsy: GhostAutopsy,
    pub conversation: Vec<GhostAnswer>,
    pub resurrection: Resurrection,
    pub obituary: Obituary,
    /// Those that are cited, by their ids.
    pub commits: BTreeMap<String, CommitDiff>,
}

impl RecordedSeance {
    fn attributions(&self) -> impl Iterator<Item = &Attribution> {
        let answers = self.conversation.iter().map(|answer| &answer.attribution);
        let others = [
            &self.autopsy.attribution,
            &self.resurrection.attribution,
            &self.obituary.attribution,
        ];
        answers.chain(others)
    }

    pub fn secrets_hidden(&self) -> usize {
        let said = self.attributions().map(|it| it.secrets_hidden);
        let in_diffs = self.commits.values().map(|it| it.secrets_hidden);
        self.record.secrets_hidden + said.chain(in_diffs).sum::<usize>()
    }
}

impl Ghost {
    /// Answers one question, and checks every citation, as `git seance ask` does. The words go to
    /// `on_event` as they are spoken. An interrupted turn leaves the conversation as it was.
    pub fn ask(
        &self,
        context: &Context,
        request: &AskRequest,
        conversation: &mut Conversation,
        on_event: &mut dyn FnMut(SpeechEvent),
    ) -> Result<GhostAnswer> {
        let question = &request.question;
        let mut was_previewed = false;
        let mut show = |answer: &GhostAnswer, model: &str| {
            was_previewed = true;
            let (answer, model) = (Box::new(answer.clone()), model.to_owned());
            on_event(SpeechEvent::Preview { answer, model });
        };
        let built_in = || {
            self.ask_through(
                context,
                None,
                &mut conversation.clone(),
                question,
                &mut drop,
            )
        };
        let preview: Preview<'_, GhostAnswer> = request.preview.then_some(&mut show);
        let model = request.speaker.model(context, preview, built_in)?;
        if was_previewed && model.is_none() {
            on_event(SpeechEvent::Restart);
        }
        self.ask_through(context, model, conversation, question, on_event)
    }

    /// Gives the cause of death, what the project wanted to be, and an epitaph.
    pub fn autopsy(
        &self,
        context: &Context,
        request: &GhostRequest,
        preview: Preview<'_, GhostAutopsy>,
    ) -> Result<GhostAutopsy> {
        let built_in = || self.autopsy_through(context, None);
        if self.record.grave.cause.is_none() {
            return built_in();
        }
        self.autopsy_through(context, request.model(context, preview, built_in)?)
    }

    /// Suggests three small steps toward a second life.
    pub fn resurrect(
        &self,
        context: &Context,
        request: &GhostRequest,
        preview: Preview<'_, Resurrection>,
    ) -> Result<Resurrection> {
        let model = request.model(context, preview, || self.resurrect_through(context, None))?;
        self.resurrect_through(context, model)
    }

    /// Words the obituary. Only [`Self::save_obituary`] writes it to the repository.
    pub fn rest(
        &self,
        context: &Context,
        request: &GhostRequest,
        preview: Preview<'_, Obituary>,
    ) -> Result<Obituary> {
        let model = request.model(context, preview, || self.obituary_through(context, None))?;
        self.obituary_through(context, model)
    }

    /// Does all of the above, with the questions as one conversation.
    pub(crate) fn record_seance(
        &self,
        context: &Context,
        request: &GhostRequest,
        questions: &[String],
    ) -> Result<RecordedSeance> {
        let usual = USUAL_QUESTIONS.map(str::to_owned);
        let mut conversation = Conversation::default();
        let questions = if questions.is_empty() {
            &usual
        } else {
            questions
        };
        let answers = questions.iter().map(|question| {
            context.notices.progress(&format!("asking: {question}"));
            let request = AskRequest::new(question, request.clone());
            self.ask(context, &request, &mut conversation, &mut drop)
        });
        let mut seance = RecordedSeance {
            record: self.record.clone(),
            autopsy: self.autopsy(context, request, None)?,
            conversation: answers.collect::<Result<_>>()?,
            resurrection: self.resurrect(context, request, None)?,
            obituary: self.rest(context, request, None)?,
            commits: BTreeMap::new(),
        };
        let cited = seance.attributions().flat_map(|it| &it.evidence);
        let cited = cited.filter(|evidence| evidence.kind == MemoryKind::Commit);
        for commit in BTreeSet::from_iter(cited.filter_map(|it| it.commit.clone())) {
            let request = CommitDiffRequest {
                most_files: MOST_FILES_RECORDED,
                ..CommitDiffRequest::new(&commit)
            };
            let diff = self.commit_diff(context, &request)?;
            seance.commits.insert(commit, diff);
        }
        Ok(seance)
    }

    pub(crate) fn commit_diff(
        &self,
        context: &Context,
        request: &CommitDiffRequest,
    ) -> Result<CommitDiff> {
        commit_diff(context, &self.repo, request)
    }
}
