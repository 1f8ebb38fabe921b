//! How large a commit is, what its edits hold, and the words that it added to files.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use memchr::memmem;
use regex::regex;

use super::passage::{Source, Words};
use crate::base::error::Result;
use crate::evidence::comments::is_prose_file;
use crate::evidence::history::tokens::{identifiers, start_of};
use crate::evidence::history::{Change, HistoryReader, Rewrite, Step};
use crate::evidence::words::terms;
use crate::outside::git::{Commit, FileDiff};

/// A commit that changed more files than this is large, whatever it did to them, and only its
/// changelog is read.
const MOST_FILES: usize = 40;
/// More added lines than this in one document are a manual, not a remark on a change.
const LONGEST_ADDITION: usize = 150;
/// How many lines on each side of a line count as the same edit.
const SAME_EDIT: usize = 6;

#[derive(Default)]
pub struct Footprint {
    pub files: usize,
    /// Changed lines of code outside tests; a removed line counts for little.
    pub code_lines: usize,
    pub test_lines: usize,
    pub prose_lines: usize,
    words: Vec<Arc<Words>>,
    hunks: Vec<Hunk>,
    terms: OnceLock<Arc<HashSet<String>>>,
}

struct Hunk {
    path: BString,
    is_test: bool,
    old: Range<usize>,
    new: Range<usize>,
    removed: String,
    added: String,
}

/// The edit that holds one line, and the rest of its commit.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// How many lines the edit added.
    pub lines: usize,
    /// How often the commit's new code uses the rarest name on the line.
    pub repeats: usize,
    /// The terms of the edit close to the line, removed ones too.
    pub near: HashSet<String>,
    /// The terms of all of the commit's code.
    pub anywhere: Arc<HashSet<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineRole {
    Code,
    Test,
    Doc,
    Changelog,
}

impl LineRole {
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
    pub fn of(reader: &mut HistoryReader, commit: &Commit) -> Result<Self> {
        let files = reader.changed_files(commit.parents.first().copied(), commit.id)?;
        let mut footprint = Self {
            files: files.len(),
            ..Self::default()
        };
        let is_large = files.len() > MOST_FILES;
        let is_read =
            |file: &&FileDiff| !is_large || LineRole::of(file.path()) == LineRole::Changelog;
        let read: Vec<&FileDiff> = files.iter().filter(is_read).take(MOST_FILES).collect();
        let sides = read.iter().flat_map(|file| [&file.old, &file.new]);
        reader
            .repo
            .prefetch(sides.filter_map(|side| side.as_ref()?.id))?;
        for file in read {
            footprint.add(commit, LineRole::of(file.path()), &reader.rewrite(file)?);
        }
        if is_large {
            footprint.code_lines = files.len() * 10;
        }
        Ok(footprint)
    }

    /// The size of the commit as seen from one file: tests count only from a test.
    pub fn size(&self, path: &[u8]) -> usize {
        match LineRole::of(path) {
            LineRole::Code => self.code_lines,
            LineRole::Test => self.code_lines + self.test_lines,
            LineRole::Doc | LineRole::Changelog => self.code_lines + self.prose_lines,
        }
    }

    pub fn surroundings(&self, step: &Step) -> Surroundings {
        let is_removal = step.change == Change::Removed;
        let holds = |hunk: &&Hunk| {
            let lines = if is_removal { &hunk.old } else { &hunk.new };
            hunk.path == step.version.path && lines.contains(&step.line)
        };
        let own = self.hunks.iter().find(holds);
        let mut near = HashSet::new();
        if let Some(hunk) = own {
            let (lines, gone) = if is_removal {
                (&hunk.old, &hunk.added)
            } else {
                (&hunk.new, &hunk.removed)
            };
            let close = lines.start.max(step.line.saturating_sub(SAME_EDIT))
                ..lines.end.min(step.line + SAME_EDIT + 1);
            let close = close.map(|line| step.version.line(line));
            near.extend(
                close
                    .chain(gone.lines().take(2 * SAME_EDIT))
                    .map(start_of)
                    .flat_map(terms),
            );
        }
        let uses = |name: &str| {
            let name = memmem::Finder::new(name);
            let each = self
                .code()
                .map(|hunk| name.find_iter(hunk.added.as_bytes()).count());
            each.sum()
        };
        let on_the_line = identifiers(step.version.code(step.line)).filter(|name| name.len() > 3);
        Surroundings {
            lines: own.map_or(self.code_lines, |hunk| hunk.new.len()),
            repeats: on_the_line.map(uses).min().unwrap_or(1),
            near,
            anywhere: Arc::clone(self.terms.get_or_init(|| Arc::new(self.read_terms()))),
        }
    }

    fn code(&self) -> impl Iterator<Item = &Hunk> {
        self.hunks.iter().filter(|hunk| !hunk.is_test)
    }

    fn read_terms(&self) -> HashSet<String> {
        const MOST_DISTINCT_NAMES: usize = 1500;
        let mut names = HashSet::new();
        let lines = (self.code()).flat_map(|hunk| hunk.added.lines().chain(hunk.removed.lines()));
        let distinct = lines
            .take(MOST_DISTINCT_NAMES)
            .flat_map(identifiers)
            .filter(|name| names.insert(*name));
        distinct.take(MOST_DISTINCT_NAMES).flat_map(terms).collect()
    }

    /// The words that it added, but of its comments only `most`, the nearest to the step's line.
    pub fn words_near(&self, step: &Step, most: usize) -> impl Iterator<Item = &Arc<Words>> {
        let distance = |words: &Words| match &words.file {
            _ if matches!(words.source, Source::Changelog | Source::Doc) => 0,
            Some((file, line)) if file.path == step.version.path => line.abs_diff(step.line),
            _ => usize::MAX,
        };
        let mut order = Vec::from_iter(self.words.iter().map(|it| distance(it)).zip(0..));
        if order.len() > most {
            order.select_nth_unstable(most);
            order.truncate(most);
            order.sort_unstable_by_key(|&(_, at)| at);
        }
        order.into_iter().map(|(_, at): (_, usize)| &self.words[at])
    }

    fn add(&mut self, commit: &Commit, role: LineRole, rewrite: &Rewrite) {
        let Rewrite { old, new, edits } = rewrite;
        let mut keep = |source, first: usize, text: &str| {
            self.words.push(Words::new(
                source,
                commit.id,
                text,
                Some((Arc::clone(new), first)),
            ));
        };
        let source = match role {
            LineRole::Code => Source::Comment,
            LineRole::Test => Source::Test,
            LineRole::Doc => Source::Doc,
            LineRole::Changelog => Source::Changelog,
        };
        if let LineRole::Doc | LineRole::Changelog = role {
            let added = rewrite.added_lines().count();
            for edit in edits
                .iter()
                .filter(|edit| !edit.new.is_empty() && added <= LONGEST_ADDITION)
            {
                keep(source, edit.new.start, new.lines(edit.new.clone()));
            }
            self.prose_lines += added;
            return;
        }
        // A file that only lost lines needs no reading for comments.
        if rewrite.added_lines().next().is_some() {
            let is_added = |line: usize| rewrite.source_of(line).is_err();
            for block in &new.comments().blocks {
                if (block.first_line - 1..block.last_line).all(is_added) {
                    keep(source, block.first_line - 1, &block.text);
                }
            }
        }
        let is_test = role == LineRole::Test;
        for line in rewrite.added_lines().filter(|_| is_test) {
            if let Some(title) = test_title(new.line(line)) {
                keep(source, line, title);
            }
        }
        let has_code = |line: &usize| new.code(*line).contains(char::is_alphanumeric);
        let added = rewrite.added_lines().filter(has_code).count();
        let removed: usize = edits.iter().map(|edit| edit.old.len()).sum();
        let size = added + removed.saturating_sub(added).min(200) / 4 + 1;
        *(if is_test {
            &mut self.test_lines
        } else {
            &mut self.code_lines
        }) += size;
        self.hunks.extend(edits.iter().map(|edit| {
            Hunk {
                path: new.path.clone(),
                is_test,
                removed: old.lines(edit.old.clone()).to_owned(),
                added: edit
                    .new
                    .clone()
                    .flat_map(|line| [new.code(line), "\n"])
                    .collect(),
                old: edit.old.clone(),
                new: edit.new.clone(),
            }
        }));
    }
}

/// What a test says that it checks, as in `it("keeps the order")`.
fn test_title(line: &str) -> Option<&str> {
    let title = regex!(
        r#"^[ \t]*(?:it|test|specify|t\.Run|t\.test|TEST_CASE|test_expect_success)[ (]+["'`](.{20,})["'`](?:[ ,)]|$)"#
    );
    Some(title.captures(start_of(line))?.get(1)?.as_str())
}
