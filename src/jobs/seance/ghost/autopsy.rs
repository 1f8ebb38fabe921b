//! A second opinion on the cause of death, with what the project wanted to be and its last moment.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::context::Context;
use crate::base::error::{IoContext, Result};
use crate::base::files::{Readers, write_whole};
use crate::base::text::sha256_hex;
use crate::evidence::verify::citations::{Checked, check};
use crate::jobs::seance::ghost::speech::{ShownEvidence, Speech};
use crate::jobs::seance::ghost::{Attribution, Ghost};
use crate::jobs::seance::report::{GraveStatus, WhyAbandoned};
use crate::outside::model::{Model, Schema, Speaker};

const CACHE_VERSION: u32 = 1;
const REQUEST: &str = "Give your own autopsy. cause: the likeliest cause of your death; disagree with \
the coroner only if your memories do. wanted_to_be: one sentence, with its id. last_moment: one \
sentence, with its id. epitaph: under twelve words, for your tombstone.";

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Autopsy"))]
pub struct GhostAutopsy {
    pub name: String,
    pub status: GraveStatus,
    /// A guess, whoever made it. The living have none.
    pub cause: Option<WhyAbandoned>,
    pub coroner_cause: Option<WhyAbandoned>,
    /// What the coroner went by.
    pub cause_evidence: Vec<String>,
    /// The model chose another cause than the coroner's.
    pub overruled: bool,
    pub wanted_to_be: Checked,
    pub last_moment: Checked,
    /// An ornament: it is not among the sentences counted.
    pub epitaph: Checked,
    pub cached: bool,
    #[serde(flatten)]
    pub attribution: Attribution,
}

/// As the model gave them. They are checked anew each time that they are used.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Findings {
    cause: WhyAbandoned,
    wanted_to_be: String,
    last_moment: String,
    epitaph: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct Cached {
    version: u32,
    state: String,
    findings: Findings,
}

impl Ghost {
    pub(super) fn autopsy_through(
        &self,
        context: &Context,
        model: Option<&Model>,
    ) -> Result<GhostAutopsy> {
        let grave = &self.record.grave;
        let (purpose, moment) = (self.purpose()?.first(2), self.last_moment());
        let mut shown = ShownEvidence::default();
        let (wanted_to_be, last_moment) = (
            shown.check_speech(&purpose, " "),
            shown.check_speech(&moment, " "),
        );
        let built_in = GhostAutopsy {
            name: grave.name.clone(),
            status: grave.status,
            cause: grave.cause,
            coroner_cause: grave.cause,
            cause_evidence: grave.cause_evidence.clone(),
            overruled: false,
            attribution: shown.attribution([&wanted_to_be, &last_moment], Speaker::BuiltIn),
            wanted_to_be,
            last_moment,
            epitaph: check(epitaph(grave.cause), |_| None),
            cached: false,
        };
        let Some(model) = model.filter(|_| grave.cause.is_some()) else {
            return Ok(built_in);
        };

        let (prompt, shown) =
            self.report_prompt(model, REQUEST, purpose.sources().chain(moment.sources()));
        let state = sha256_hex(format!("{}\n{prompt:?}", self.record.fingerprint).as_bytes());
        let path = self.cache_path(context, model);
        let remembered = path.as_deref().and_then(|path| read_cache(path, &state));
        let cached = remembered.is_some();
        let findings = match remembered {
            Some(findings) => Some(findings),
            None => model.ask(context, &prompt, &self.schema())?.value,
        };
        let Some(findings) = findings else {
            return Ok(built_in);
        };
        if let Some(path) = path.filter(|_| !cached) {
            let entry = Cached {
                version: CACHE_VERSION,
                state,
                findings: findings.clone(),
            };
            if let Err(error) = write_cache(&path, &entry) {
                context
                    .notices
                    .warning(&format!("{error}; the autopsy is not cached"));
            }
        }
        let (wanted_to_be, last_moment) = (
            shown.check(&findings.wanted_to_be),
            shown.check(&findings.last_moment),
        );
        Ok(GhostAutopsy {
            cause: Some(findings.cause),
            overruled: Some(findings.cause) != grave.cause,
            attribution: shown.attribution([&wanted_to_be, &last_moment], model.speaker()),
            wanted_to_be,
            last_moment,
            epitaph: shown.check(&findings.epitaph),
            cached,
            ..built_in
        })
    }

    fn last_moment(&self) -> Speech {
        let mut speech = self.last_words(1);
        speech.append(self.operation());
        speech.append(self.uncommitted(1).first(1));
        speech.append(self.stashes(1).first(1));
        if speech.is_empty() {
            self.death()
        } else {
            speech.first(2)
        }
    }

    /// Whether it ever had a commit is a fact, and no matter of opinion.
    fn schema(&self) -> Schema {
        let is_stillborn = self.record.grave.status == GraveStatus::Stillborn;
        let causes = WhyAbandoned::ALL
            .into_iter()
            .filter(|&cause| (cause == WhyAbandoned::Stillborn) == is_stillborn);
        Schema::object([
            ("cause", Schema::one_of(causes.map(WhyAbandoned::phrase))),
            ("wanted_to_be", Schema::text()),
            ("last_moment", Schema::text()),
            ("epitaph", Schema::text()),
        ])
    }

    /// One file for each repository and model, so the cache does not grow as the work goes on.
    fn cache_path(&self, context: &Context, model: &Model) -> Option<PathBuf> {
        let folder = context.env.cache_dir().ok().filter(|_| context.use_cache)?;
        let name = format!(
            "{}-{}.json",
            self.repo.storage_key(),
            &sha256_hex(model.name().as_bytes())[..12]
        );
        Some(folder.join("autopsies").join(name))
    }
}

/// A file that is absent, damaged or stale only means that the model is asked again.
fn read_cache(path: &Path, state: &str) -> Option<Findings> {
    let entry: Cached = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (entry.version == CACHE_VERSION && entry.state == state).then_some(entry.findings)
}

fn write_cache(path: &Path, entry: &Cached) -> Result<()> {
    let json = serde_json::to_vec(entry).map_err(io::Error::from);
    write_whole(path, &json.cannot("write", path)?, Readers::OnlyTheUser)
}

pub(super) fn epitaph(cause: Option<WhyAbandoned>) -> &'static str {
    match cause {
        None => "Not dead yet.",
        Some(WhyAbandoned::Stillborn) => "It had a name, and that was all.",
        Some(WhyAbandoned::AbandonedMidThought) => "It was just about to",
        Some(WhyAbandoned::FinishedThenForgotten) => "It did what it came to do.",
        Some(WhyAbandoned::BlockedByABug) => "It was one fix away.",
        Some(WhyAbandoned::HackathonEnded) => "It burned bright, and then it was Monday.",
        Some(WhyAbandoned::SwallowedByScope) => "It wanted to be everything.",
        Some(WhyAbandoned::NeverGotPastSetup) => "Everything was ready.",
        Some(WhyAbandoned::ReplacedByANewerIdea) => "It was loved until the next idea.",
        Some(WhyAbandoned::SlowFade) => "It will get to it next weekend.",
        Some(WhyAbandoned::QuietlyForgotten) => "Nobody noticed the last commit was the last.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_file_of_version_1_is_still_read() {
        let sample = r#"{"version":1,"state":"ab12","findings":{"cause":"slow fade",
            "wanted_to_be":"A diary [R1].","last_moment":"I said \"wip\" [C1].","epitaph":"Later."}}"#;
        let sandbox = crate::testing::Sandbox::new();
        let path = sandbox.write("sample.json", sample);
        assert_eq!(
            read_cache(&path, "ab12").unwrap().cause,
            WhyAbandoned::SlowFade
        );
        assert!(read_cache(&path, "other").is_none());
    }
}
