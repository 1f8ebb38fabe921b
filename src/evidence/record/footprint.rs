//! How large a commit is, and the words that it added to files.

use std::sync::Arc;

use bstr::ByteSlice;

use super::passage::{Source, Words};
use crate::base::error::Result;
use crate::evidence::comments::is_prose_file;
use crate::evidence::history::tokens::{Token, identifiers, tokens};
use crate::evidence::history::{Archive, Rewrite, Step};
use crate::outside::git::{Commit, FileDiff};

/// A commit that changed more files than this is large, whatever it did to them, and only its
/// changelog is read.
const MOST_FILES: usize = 40;
/// More added lines than this in one document are a manual, not a remark on a change.
const LONGEST_ADDITION: usize = 150;

#[derive(Default)]
pub struct Footprint {
    /// Changed lines of code outside tests; a further file counts as a few lines.
    pub code_lines: usize,
    pub test_lines: usize,
    pub prose_lines: usize,
    pub words: Vec<Arc<Words>>,
    added_code: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Code,
    Test,
    Doc,
    Changelog,
}

impl Role {
    pub fn of(path: &[u8]) -> Self {
        let path = path.to_str_lossy();
        let parts = || path.split(['/', '.', '_', '-']);
        let has = |names: &[&str]| {
            parts().any(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
        };
        let is_log = has(&[
            "changelog",
            "changes",
            "changeset",
            "news",
            "history",
            "relnotes",
            "release",
            "releasenotes",
            "newsfragments",
        ]);
        let is_prose = is_prose_file(&path)
            || parts()
                .next_back()
                .is_some_and(|last| matches!(last, "1" | "3" | "d"));
        if is_prose {
            if is_log { Self::Changelog } else { Self::Doc }
        } else if has(&[
            "test", "tests", "t", "spec", "specs", "testing", "testdata", "fixtures",
        ]) || parts().any(|part| part.ends_with("Test") || part.ends_with("Tests"))
        {
            Self::Test
        } else {
            Self::Code
        }
    }
}

impl Footprint {
    pub fn of(archive: &mut Archive, commit: &Commit) -> Result<Self> {
        let files = archive.changed_files(commit.parents.first().copied(), commit.id)?;
        let mut footprint = Self::default();
        let is_large = files.len() > MOST_FILES;
        let is_read = |file: &&FileDiff| !is_large || Role::of(file.path()) == Role::Changelog;
        let read: Vec<&FileDiff> = files.iter().filter(is_read).take(MOST_FILES).collect();
        let sides = read.iter().flat_map(|file| [&file.old, &file.new]);
        archive
            .repo
            .prefetch(sides.filter_map(|side| side.as_ref()?.id))?;
        for file in read {
            footprint.add(commit, Role::of(file.path()), &archive.rewrite(file)?);
        }
        if is_large {
            footprint.code_lines = files.len() * 10;
        }
        Ok(footprint)
    }

    /// The size of the commit as seen from one line: tests count only from a test, and lines
    /// that do the same thing elsewhere count for little. `work` is what it wrote on the line.
    pub fn size(&self, step: &Step, work: &[Token]) -> usize {
        let size = match Role::of(&step.version.path) {
            Role::Code => self.code_lines,
            Role::Test => self.code_lines + self.test_lines,
            Role::Doc | Role::Changelog => self.code_lines + self.prose_lines,
        };
        let is_work =
            |name: &&str| name.len() > 3 && tokens(name).iter().any(|token| work.contains(token));
        let names = identifiers(step.version.code(step.line)).filter(is_work);
        let kin = names
            .map(|name| self.added_code.matches(name).count())
            .min();
        (size as f64 / (kin.unwrap_or(1).clamp(1, 8) as f64).sqrt()).ceil() as usize
    }

    fn add(&mut self, commit: &Commit, role: Role, rewrite: &Rewrite) {
        let new = &rewrite.new;
        let mut keep = |source, first: usize, text: &str| {
            self.words.push(Words::new(
                source,
                commit.id,
                text,
                Some((Arc::clone(new), first)),
            ));
        };
        if let Role::Doc | Role::Changelog = role {
            let source = if role == Role::Doc {
                Source::Doc
            } else {
                Source::Changelog
            };
            let added = rewrite.added_lines().count();
            for edit in rewrite
                .edits
                .iter()
                .filter(|edit| !edit.new.is_empty() && added <= LONGEST_ADDITION)
            {
                keep(source, edit.new.start, new.lines(edit.new.clone()));
            }
            self.prose_lines += added;
            return;
        }
        if rewrite.added_lines().next().is_none() {
            // Deleting is quickly explained, and needs no reading for comments.
            let removed: usize = rewrite.edits.iter().map(|edit| edit.old.len()).sum();
            *(if role == Role::Test {
                &mut self.test_lines
            } else {
                &mut self.code_lines
            }) += removed.min(200) / 4;
            return;
        }
        let source = if role == Role::Test {
            Source::Test
        } else {
            Source::Comment
        };
        let is_added = |line: usize| rewrite.source_of(line).is_err();
        for block in &new.comments().blocks {
            if (block.first_line - 1..block.last_line).all(is_added) {
                keep(source, block.first_line - 1, &block.text);
            }
        }
        let has_code = |line: &usize| new.code(*line).contains(char::is_alphanumeric);
        let added = rewrite.added_lines().filter(has_code).count();
        let removed: usize = rewrite.edits.iter().map(|edit| edit.old.len()).sum();
        let size = added + removed.saturating_sub(added) / 4 + usize::from(added > 0);
        match role {
            Role::Test => self.test_lines += size,
            _ => {
                self.code_lines += size;
                self.added_code.extend(
                    rewrite
                        .added_lines()
                        .flat_map(|line| [new.code(line), "\n"]),
                );
            }
        }
    }
}
