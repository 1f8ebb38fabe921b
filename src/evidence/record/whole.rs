//! The records of what is not a living line: a whole file, and something that was removed.

use std::sync::Arc;

use super::{Explains, Gatherer, LineRecord, Source};
use crate::base::error::Result;
use crate::evidence::history::tokens::tokens;
use crate::evidence::history::{Removal, Step, Trail, Version};
use crate::evidence::topic::Topic;
use crate::outside::git::Oid;

impl Gatherer<'_> {
    /// Why a file is there: the words of the commit that made it, and the comments at its head.
    pub fn file_record(
        &mut self,
        commit: Oid,
        version: &Arc<Version>,
        trail: Trail,
        question: &str,
    ) -> Result<LineRecord> {
        let line = version.first_code_line();
        let mut record = self.record_along(commit, (version, line), trail, question)?;
        record.passages.retain(|passage| {
            let words = &passage.words;
            // A comment further down, or in another file, is about the code beside it.
            let is_elsewhere = |(file, at): &(Arc<Version>, usize)| {
                let mut names = record.trail.steps.iter().map(|step| &step.version.path);
                *at > file.first_code_line() || !names.any(|name| *name == file.path)
            };
            let is_comment = matches!(words.source, Source::Comment | Source::DeletedComment);
            let is_licence = words.file.is_some() && is_licence(&words.text);
            !is_licence && !(is_comment && words.file.as_ref().is_some_and(is_elsewhere))
        });
        self.add_later(&mut record, commit)?;
        self.add_notes(std::slice::from_mut(&mut record), Explains::File)?;
        Ok(record)
    }

    /// Why some lines or a file are gone: the words of the commit that removed them, and of the
    /// merge that brought it to `tip`.
    pub fn removal_record(
        &mut self,
        tip: Oid,
        removal: &Removal,
        question: &str,
    ) -> Result<LineRecord> {
        let Removal { version, line, .. } = removal;
        let step = Step {
            born: tokens(version.substance(*line)),
            ..Step::removal(removal.commit.clone(), version, *line)
        };
        let trail = Trail {
            steps: vec![step],
            ..Trail::default()
        };
        let mut record = self.record_along(removal.parent, (version, *line), trail, question)?;
        record.passages.retain(|passage| {
            let words = &passage.words;
            let is_old = |(file, _): &(Arc<Version>, usize)| Arc::ptr_eq(file, version);
            words.commit == removal.commit.id && !words.file.as_ref().is_some_and(is_old)
        });
        self.add_later(&mut record, tip)?;
        self.add_notes(std::slice::from_mut(&mut record), Explains::Removal)?;
        Ok(record)
    }

    fn record_along(
        &mut self,
        commit: Oid,
        (version, line): (&Arc<Version>, usize),
        trail: Trail,
        question: &str,
    ) -> Result<LineRecord> {
        let record = LineRecord {
            commit,
            version: Arc::clone(version),
            line,
            topic: Topic::new(version, line, question),
            trail,
            passages: Vec::new(),
        };
        Ok(self.gather(vec![record])?.remove(0))
    }
}

fn is_licence(text: &str) -> bool {
    let text = text.to_lowercase();
    ["copyright", "license", "licence"]
        .iter()
        .any(|word| text.contains(word))
}
