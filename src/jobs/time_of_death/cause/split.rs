//! A commit taken apart into hunks, any subset of which can be put on its parent.
//!
//! A hunk is one run of changed lines, as `git add -p` splits them. A rename and a change of mode
//! are hunks of their own. An added, deleted or binary file, a symlink or a submodule is one hunk.

use std::ops::Range;

use bstr::BString;

use super::reduce::Set;
use crate::base::error::Result;
use crate::jobs::time_of_death::trial::edits::{self, Edit};
use crate::outside::git::{
    Alterations, Content, FileDiff, FileSide, FileState, Oid, Repo, TreeEntry,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ChangePart {
    Lines(Edit),
    Rename,
    Mode,
    /// All of the file's content, or its very existence.
    Whole,
}

#[derive(Debug)]
pub struct SplitFile {
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
    /// The index of its first hunk among the commit's.
    pub first: usize,
    pub parts: Vec<ChangePart>,
}

#[derive(Debug)]
pub struct Split {
    pub files: Vec<SplitFile>,
}

impl Split {
    pub fn of(repo: &Repo, parent: Oid, commit: Oid) -> Result<Self> {
        let mut files: Vec<SplitFile> = Vec::new();
        for diff in repo.diff(Some(parent), commit)? {
            let entry = |commit, side: &Option<FileSide>| match side {
                Some(side) => repo.entry_at(commit, &side.path),
                None => Ok(None),
            };
            let (old, new) = (entry(parent, &diff.old)?, entry(commit, &diff.new)?);
            match files.last_mut() {
                // A change of type comes as a deletion and an addition.
                Some(last) if last.new.is_none() && old.is_none() && last.path() == diff.path() => {
                    last.new = new;
                }
                _ => files.push(SplitFile {
                    first: files.last().map_or(0, |last| last.hunks().end),
                    parts: parts(&diff, old.as_ref(), new.as_ref()),
                    old,
                    new,
                }),
            }
        }
        Ok(Self { files })
    }

    pub fn total(&self) -> usize {
        self.files.last().map_or(0, |last| last.hunks().end)
    }

    pub fn hunks_by_file(&self) -> Vec<Set> {
        self.files
            .iter()
            .map(|file| file.hunks().collect())
            .collect()
    }

    /// The files that hold any of these hunks.
    pub fn files_of<'a>(&'a self, hunks: &'a [usize]) -> impl Iterator<Item = &'a SplitFile> {
        let files = self.files.iter();
        files.filter(|file| file.hunks().any(|hunk| hunks.binary_search(&hunk).is_ok()))
    }

    /// What these hunks do to the parent.
    pub fn alterations(&self, repo: &Repo, hunks: &[usize]) -> Result<Alterations> {
        let mut alterations = Alterations::new();
        for file in self.files_of(hunks) {
            if let Some(old) = &file.old {
                alterations.entry(old.path.clone()).or_default();
            }
            let state = file.with(repo, |hunk| hunks.binary_search(&hunk).is_ok())?;
            alterations.extend(state.map(|(path, state)| (path, Some(state))));
        }
        Ok(alterations)
    }
}

impl SplitFile {
    pub fn hunks(&self) -> Range<usize> {
        self.first..self.first + self.parts.len()
    }

    /// The new path, or a deleted file's old one.
    pub fn path(&self) -> BString {
        let side = self.new.as_ref().or(self.old.as_ref());
        side.map(|side| side.path.clone()).unwrap_or_default()
    }

    /// Where the file is and what it holds, with only the chosen hunks.
    pub fn with(
        &self,
        repo: &Repo,
        is_chosen: impl Fn(usize) -> bool,
    ) -> Result<Option<(BString, FileState)>> {
        let chosen = self
            .hunks()
            .zip(&self.parts)
            .filter(|(hunk, _)| is_chosen(*hunk));
        let chosen: Vec<&ChangePart> = chosen.map(|(_, part)| part).collect();
        let (Some(old), Some(new)) = (&self.old, &self.new) else {
            let side = if chosen.is_empty() {
                &self.old
            } else {
                &self.new
            };
            return Ok(side.as_ref().map(|side| {
                let content = Content::Stored(side.id);
                (
                    side.path.clone(),
                    FileState {
                        mode: side.mode,
                        content,
                    },
                )
            }));
        };
        let side = |part: ChangePart| if chosen.contains(&&part) { new } else { old };
        let edits = Vec::from_iter(chosen.iter().filter_map(|part| part.edit()));
        let content = if edits.is_empty() {
            Content::Stored(side(ChangePart::Whole).id)
        } else if edits.len() == self.parts.iter().filter_map(ChangePart::edit).count() {
            Content::Stored(new.id)
        } else {
            let (old, new) = (repo.blob(old.id)?, repo.blob(new.id)?);
            Content::Bytes(edits::make(&edits::lines(&old), &edits::lines(&new), edits))
        };
        let decides_mode = if self.parts.contains(&ChangePart::Mode) {
            ChangePart::Mode
        } else {
            ChangePart::Whole
        };
        let mode = side(decides_mode).mode;
        Ok(Some((
            side(ChangePart::Rename).path.clone(),
            FileState { mode, content },
        )))
    }
}

impl ChangePart {
    pub fn edit(&self) -> Option<&Edit> {
        match self {
            Self::Lines(edit) => Some(edit),
            _ => None,
        }
    }
}

fn parts(diff: &FileDiff, old: Option<&TreeEntry>, new: Option<&TreeEntry>) -> Vec<ChangePart> {
    let (Some(old), Some(new)) = (old, new) else {
        return vec![ChangePart::Whole];
    };
    let are_files = old.mode.is_file() && new.mode.is_file();
    let mut parts = Vec::new();
    parts.extend((old.path != new.path).then_some(ChangePart::Rename));
    parts.extend((are_files && old.mode != new.mode).then_some(ChangePart::Mode));
    if are_files && !diff.binary {
        // A side with no lines names the line before the change.
        let range = |start: usize, count: usize| {
            let start = start.saturating_sub(usize::from(count > 0));
            start..start + count
        };
        parts.extend(diff.hunks.iter().map(|hunk| {
            ChangePart::Lines(Edit {
                old: range(hunk.old_start, hunk.old_count),
                new: range(hunk.new_start, hunk.new_count),
            })
        }));
    } else if old.id != new.id {
        parts.push(ChangePart::Whole);
    }
    parts
}
