//! A project's obituary, and the one file that these commands ever write into a repository.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::autopsy::epitaph;
use crate::base::context::Context;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::files::{Readers, write_whole};
use crate::evidence::names::OBITUARY;
use crate::evidence::verify::citations::Checked;
use crate::jobs::seance::ghost::speech::{ShownEvidence, Speech};
use crate::jobs::seance::ghost::{Attribution, Ghost};
use crate::outside::model::{Model, Speaker};

const REQUEST: &str = "Write your own obituary in two short paragraphs of plain text: what you were, \
who made you, how you ended, and what you leave behind. End each sentence with its id.";

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Obituary {
    pub name: String,
    /// "2023-01-04 to 2023-05-03".
    pub dates: String,
    pub epitaph: String,
    pub paragraphs: Vec<Checked>,
    /// The file, with the citations as footnotes.
    pub markdown: String,
    pub saved_to: Option<String>,
    #[serde(flatten)]
    pub attribution: Attribution,
}

impl Ghost {
    pub(super) fn obituary_through(
        &self,
        context: &Context,
        model: Option<&Model>,
    ) -> Result<Obituary> {
        let grave = &self.record.grave;
        let built_in = self.life_story()?;
        let (mut shown, mut speaker, mut paragraphs) =
            (ShownEvidence::default(), Speaker::BuiltIn, Vec::new());
        if let Some(model) = model {
            let (prompt, seen) =
                self.report_prompt(model, REQUEST, built_in.iter().flat_map(Speech::sources));
            let progress = |_: &str| {
                context
                    .notices
                    .progress(&format!("{} is writing the obituary", model.name()))
            };
            if let Some(text) = model.stream(context, &prompt, progress)?.value {
                (shown, speaker) = (seen, model.speaker());
                paragraphs = text
                    .split("\n\n")
                    .filter(|text| !text.trim().is_empty())
                    .map(|text| shown.check(text))
                    .collect();
            }
        }
        if speaker == Speaker::BuiltIn {
            paragraphs = built_in
                .iter()
                .map(|speech| shown.check_speech(speech, " "))
                .collect();
        }
        let mut days: Vec<String> = grave
            .born
            .filter(|_| !grave.shallow)
            .into_iter()
            .chain(grave.died)
            .map(|date| date.day())
            .collect();
        days.dedup();
        let mut obituary = Obituary {
            name: grave.name.clone(),
            dates: days.join(" to "),
            epitaph: epitaph(grave.cause).to_owned(),
            attribution: shown.attribution(&paragraphs, speaker),
            paragraphs,
            markdown: String::new(),
            saved_to: None,
        };
        obituary.markdown = super::obituary_file::markdown(&obituary);
        Ok(obituary)
    }

    fn life_story(&self) -> Result<Vec<Speech>> {
        let mut life = self.purpose()?.first(1);
        let mut legacy = Speech::default();
        if self.record.counts.commits > 0 {
            life.append(self.authorship()?);
            let left = [
                self.uncommitted(1),
                self.stashes(1),
                self.branches(1),
                self.todos(1),
            ];
            legacy = left.into_iter().map(|speech| speech.first(1)).collect();
        }
        Ok([life, self.death(), legacy]
            .into_iter()
            .filter(|speech| !speech.is_empty())
            .collect())
    }

    /// Whether anything at all has that name, a dangling link included.
    pub fn has_obituary(&self) -> bool {
        self.obituary_path()
            .is_ok_and(|path| path.symlink_metadata().is_ok())
    }

    /// Only a plain file is ever replaced, and only with `replace`: without it, the error is
    /// [`ErrorKind::AlreadyExists`].
    pub fn save_obituary(&self, obituary: &mut Obituary, replace: bool) -> Result<()> {
        let path = self.check_obituary_path(replace)?;
        let markdown = obituary.markdown.as_bytes();
        if replace && self.has_obituary() {
            write_whole(&path, markdown, Readers::AsBefore)?;
        } else {
            // `create_new` follows no link, even one that appears in between.
            let written = fs::File::create_new(&path).and_then(|mut file| file.write_all(markdown));
            written.cannot("write", &path)?;
        }
        obituary.saved_to = Some(path.display().to_string());
        Ok(())
    }

    /// Refuses what [`Self::save_obituary`] would, before a model has spent minutes on the words.
    pub fn check_obituary_path(&self, replace: bool) -> Result<PathBuf> {
        let path = self.obituary_path()?;
        let refuse = |what: &str, hint: &str| {
            Err(Error::usage(format!("'{}' {what}", path.display())).hint(hint))
        };
        match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => refuse(
                "is a symbolic link, and nothing is written through one",
                "remove it first",
            ),
            Ok(found) if !found.is_file() => refuse("is not a file", "move it away first"),
            Ok(_) if !replace => {
                let message = format!("'{}' already exists", path.display());
                let error = Error::new(ErrorKind::AlreadyExists, message);
                Err(error.hint("to replace it, use 'git seance rest --write --force'"))
            }
            _ => Ok(path),
        }
    }

    fn obituary_path(&self) -> Result<PathBuf> {
        let top = self.repo.work_tree().ok_or_else(|| {
            Error::usage(format!("a bare repository has no place for {OBITUARY}"))
                .hint("'git seance rest --json' gives the text as 'markdown'")
        })?;
        Ok(top.join(OBITUARY))
    }
}
