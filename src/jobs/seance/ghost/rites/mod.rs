//! The set pieces: the autopsy, the resurrection and the obituary. Each has a built-in form, which
//! also chooses the evidence for a model, and stands when the model fails.

mod autopsy;
mod obituary;
mod resurrection;

pub use autopsy::Autopsy;
pub use obituary::{OBITUARY, Obituary};
pub use resurrection::Resurrection;

use super::speech::Shown;
use super::{Evidence, Ghost};
use crate::outside::model::{Model, Prompt};

const LONGEST_REQUEST: usize = 900;

impl Ghost {
    fn rite_prompt<'a>(
        &self,
        model: &Model,
        request: &'static str,
        evidence: impl Iterator<Item = &'a Evidence>,
    ) -> (Prompt, Shown) {
        let mut voice = self.voice(model);
        let request = voice.request(&request.into(), evidence, None, LONGEST_REQUEST);
        let prompt = Prompt::new(voice.system).user(request);
        (
            prompt.reply_tokens(voice.reply_tokens).temperature(0.3),
            voice.shown,
        )
    }
}
