//! The records of what is not a living line: a whole file, and something that was removed.

use std::sync::Arc;

use bstr::ByteSlice;

use super::{Explains, Gatherer, LineRecord, Passage, Source, Words};
use crate::base::error::Result;
use crate::evidence::history::{self, Removal, Step, Trail, Version, stem_and_extension};
use crate::evidence::topic::Topic;
use crate::outside::git::Oid;

/// A file is spoken of by its name, and not by what its first line happens to import.
pub fn file_topic(version: &Version, question: &str) -> Topic {
    let name = stem_and_extension(&version.path).0.to_str_lossy();
    Topic::new(&Version::new("".into(), name.into_owned()), 0, question)
}

impl Gatherer<'_> {
    /// Why a file is there: the words of the commit that made it, and the comments at its head.
    pub fn file_record(
        &mut self,
        commit: Oid,
        version: &Arc<Version>,
        trail: Trail,
        question: &str,
    ) -> Result<LineRecord> {
        let (line, topic) = (version.first_code_line(), file_topic(version, question));
        let mut record = self.record_along(commit, (version, line), trail, topic)?;
        // A comment further down, or in another file, is about the code beside it.
        record.passages.retain(|passage| match &passage.words.file {
            Some((file, at)) if is_comment(passage) => Arc::ptr_eq(file, version) && *at <= line,
            _ => true,
        });
        record.passages.iter_mut().for_each(cut_off_licence);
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
        topic: Topic,
    ) -> Result<LineRecord> {
        let Removal { version, line, .. } = removal;
        let trail = Trail {
            steps: vec![Step::removal(removal.commit.clone(), version, *line)],
            ..Trail::default()
        };
        let mut record = self.record_along(removal.parent, (version, *line), trail, topic)?;
        record.passages.retain(|passage| {
            let words = &passage.words;
            // A commit that moves code seems to write all of its comments.
            let only_moved = |(file, _): &(Arc<Version>, usize)| {
                removal.went_to.as_ref() == Some(&file.path) || history::holds(version, &words.text)
            };
            words.commit == removal.commit.id && !words.file.as_ref().is_some_and(only_moved)
        });
        record.passages.iter_mut().for_each(cut_off_licence);
        self.add_later(&mut record, tip)?;
        self.add_notes(std::slice::from_mut(&mut record), Explains::Removal)?;
        Ok(record)
    }

    fn record_along(
        &mut self,
        commit: Oid,
        (version, line): (&Arc<Version>, usize),
        trail: Trail,
        topic: Topic,
    ) -> Result<LineRecord> {
        let record = LineRecord::new(commit, version, line, topic, trail);
        Ok(self.gather(vec![record])?.remove(0))
    }
}

fn is_comment(passage: &Passage) -> bool {
    matches!(
        passage.words.source,
        Source::Comment | Source::DeletedComment
    )
}

/// A file's first comment often says what the file is for, and then gives its licence.
fn cut_off_licence(passage: &mut Passage) {
    let is_legal = |line: &&str| {
        let line = line.to_lowercase();
        ["copyright", "licens", "licenc", "(c)", "©"]
            .iter()
            .any(|word| line.contains(word))
    };
    let Words {
        source,
        commit,
        text,
        file,
        ..
    } = &*passage.words;
    if is_comment(passage) {
        let head = text
            .split_inclusive('\n')
            .take_while(|line| !is_legal(line));
        passage.words = Words::new(*source, *commit, &String::from_iter(head), file.clone());
    }
}
