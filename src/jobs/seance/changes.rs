//! What is in uncommitted files and stashes.
//!
//! The diffs are made here and not by git, so that a secret file is never opened, no filter is
//! needed, and each side is redacted whole before any of it is shown.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt::Write;
use std::time::Duration;

use bstr::{BStr, ByteSlice};
use similar::{ChangeTag, TextDiff};

use super::report::{FileChange, Stash};
use super::secrets::Secrets;
use super::sources::{self, FileText};
use super::survey::{Survey, written};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::{is_secret_file, redact};
use crate::base::text;
use crate::evidence::names;
use crate::outside::git::{Commit, FileDiff, FileSide, FileStatus, Repo, Sides};

const MOST_FILES: usize = 200;
const MOST_STASHES: usize = 50;
const MOST_FILES_IN_A_STASH: usize = 50;
const MOST_DIFF_LINES: usize = 400;
const LONGEST_DIFF_LINE: usize = 500;
/// How much text is compared in the work tree, and again in the stashes.
pub(super) const MOST_BYTES: usize = 32 << 20;

/// The most recently edited first, and an editor's litter last.
pub fn uncommitted(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    secrets: &mut Secrets,
) -> Result<Vec<FileChange>> {
    let changes = survey.work.changes.iter();
    let mut changes: Vec<_> = changes
        .map(|(path, &change)| (path, change, written(repo.root(), path)))
        .collect();
    changes.sort_by_cached_key(|&(path, change, date)| {
        (
            names::is_litter(&path.to_str_lossy()),
            change == FileStatus::Untracked,
            Reverse(date),
        )
    });
    let (mut files, mut budget) = (Vec::new(), MOST_BYTES);
    for (path, change, date) in changes.into_iter().take(MOST_FILES) {
        context.cancel.check()?;
        let sides = || {
            let committed = survey
                .past
                .head
                .map(|head| repo.entry_at(head, path))
                .transpose()?
                .flatten();
            if committed
                .as_ref()
                .is_some_and(|entry| !entry.mode.is_file())
            {
                return Ok((FileText::NotAFile, FileText::NotAFile));
            }
            let old = sources::stored(repo, committed.map(|entry| entry.id))?;
            let new = sources::on_disk(repo.root(), path, change != FileStatus::Untracked)?;
            // The change may have been staged, and then undone on disk.
            let staged = survey
                .work
                .entry(path)
                .filter(|_| change != FileStatus::Deleted && is_same(&old, &new));
            Ok((
                old,
                staged.map_or(Ok(new), |entry| sources::stored(repo, Some(entry.id)))?,
            ))
        };
        files.push(FileChange {
            date,
            ..describe(path.as_bstr(), change, sides, &mut budget, secrets)
        });
    }
    Ok(files)
}

fn is_same(one: &FileText, other: &FileText) -> bool {
    match (one, other) {
        (FileText::Bytes(one), FileText::Bytes(other)) => one == other,
        (FileText::Absent, FileText::Absent) => true,
        _ => false,
    }
}

pub fn stashes(
    context: &Context,
    repo: &Repo,
    survey: &Survey,
    secrets: &mut Secrets,
) -> Result<Vec<Stash>> {
    let (mut stashes, mut budget) = (Vec::new(), MOST_BYTES);
    for (number, stash) in survey.stashes.iter().enumerate().take(MOST_STASHES) {
        context.cancel.check()?;
        let changed = stashed_files(repo, stash)?;
        let files = changed
            .iter()
            .take(MOST_FILES_IN_A_STASH)
            .map(|(file, change)| committed(repo, file, *change, &mut budget, secrets));
        stashes.push(Stash {
            files: files.collect(),
            file_count: changed.len(),
            name: format!("stash@{{{number}}}"),
            commit: stash.id.to_string(),
            date: stash.committer.date,
            message: secrets.hide(&stash.subject()),
        });
    }
    Ok(stashes)
}

/// A stash's first parent is where it was made; its third, if any, holds the untracked files.
fn stashed_files(repo: &Repo, stash: &Commit) -> Result<Vec<(FileDiff, FileStatus)>> {
    let tracked = repo.changed_files(Sides::Commits(stash.parents.first().copied(), stash.id))?;
    let mut files = Vec::new();
    for file in tracked {
        let change = status_of(&file);
        files.push((file, change));
    }
    if let Some(&untracked) = stash.parents.get(2) {
        let untracked = repo.changed_files(Sides::Commits(None, untracked))?;
        files.extend(
            untracked
                .into_iter()
                .map(|file| (file, FileStatus::Untracked)),
        );
    }
    Ok(files)
}

pub(super) fn status_of(file: &FileDiff) -> FileStatus {
    match (&file.old, &file.new) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Deleted,
        _ => FileStatus::Modified,
    }
}

/// A change between two commits.
pub(super) fn committed(
    repo: &Repo,
    file: &FileDiff,
    change: FileStatus,
    budget: &mut usize,
    secrets: &mut Secrets,
) -> FileChange {
    let content = |side: &Option<FileSide>| match side {
        Some(side) if side.mode.is_some_and(|mode| !mode.is_file()) => Ok(FileText::NotAFile),
        side => sources::stored(repo, side.as_ref().and_then(|side| side.id)),
    };
    let sides = || Ok((content(&file.old)?, content(&file.new)?));
    describe(file.path(), change, sides, budget, secrets)
}

fn describe(
    path: &BStr,
    change: FileStatus,
    sides: impl FnOnce() -> Result<(FileText, FileText)>,
    budget: &mut usize,
    secrets: &mut Secrets,
) -> FileChange {
    let name = path.to_str_lossy();
    let mut file = FileChange {
        path: secrets.hide(&name),
        change,
        date: None,
        added: 0,
        removed: 0,
        diff: String::new(),
        note: None,
    };
    let texts = if is_secret_file(path) {
        Err("a secret file, never opened".to_owned())
    } else if names::is_litter(&name) {
        Err("left by a tool".to_owned())
    } else if *budget == 0 {
        Err("not read, after 32 MB of others".to_owned())
    } else {
        sides()
            .map_err(|error| error.message)
            .and_then(|(old, new)| Ok((text_of(old)?, text_of(new)?)))
    };
    match texts {
        Ok((old, new)) => {
            *budget = budget.saturating_sub(old.len() + new.len());
            compare(&mut file, &old, &new, secrets);
        }
        Err(reason) => file.note = Some(reason),
    }
    file
}

/// With plain line endings, or the reason why there is no text.
fn text_of(content: FileText) -> Result<String, String> {
    let reason = match content {
        FileText::Bytes(bytes) => match text::decode_file(&bytes) {
            Some(text) => return Ok(text.replace("\r\n", "\n")),
            None => "binary",
        },
        FileText::Binary => "binary",
        FileText::Absent => return Ok(String::new()),
        FileText::NotAFile => "not a regular file",
        FileText::TooLarge => "over 8 MB",
        FileText::NotFetched => "this partial clone lacks one side; --fetch gets it",
    };
    Err(reason.to_owned())
}

fn compare(file: &mut FileChange, old: &str, new: &str, secrets: &mut Secrets) {
    let texts = [old, new];
    let [old_lines, new_lines] = texts.map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    // Past the timeout the diff is still right, only longer than it need be.
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_slices(&old_lines, &new_lines);
    let redacted = texts.map(redact);
    let safe_lines = redacted
        .each_ref()
        .map(|text| text.split('\n').collect::<Vec<_>>());
    let mut shown = [HashSet::new(), HashSet::new()];
    let mut lines = 0;
    for hunk in diff.unified_diff().context_radius(3).iter_hunks() {
        if lines < MOST_DIFF_LINES {
            writeln!(file.diff, "{}", hunk.header()).ok();
        }
        for change in hunk.iter_changes() {
            let (mark, side, index) = match change.tag() {
                ChangeTag::Delete => ('-', 0, change.old_index()),
                ChangeTag::Insert => ('+', 1, change.new_index()),
                ChangeTag::Equal => (' ', 1, change.new_index()),
            };
            file.added += usize::from(mark == '+');
            file.removed += usize::from(mark == '-');
            lines += 1;
            if let Some(index) = index.filter(|_| lines <= MOST_DIFF_LINES) {
                let line = safe_lines[side].get(index).copied().unwrap_or_default();
                let kept = &line[..line.floor_char_boundary(LONGEST_DIFF_LINE)];
                let ending = if kept.len() < line.len() { "…" } else { "" };
                writeln!(file.diff, "{mark}{kept}{ending}").ok();
                shown[side].insert(index);
            }
        }
    }
    for (text, shown) in texts.into_iter().zip(shown) {
        secrets.note(text, |line| shown.contains(&line));
    }
    file.note = match lines {
        0 if old.is_empty() && new.is_empty() => Some("empty".to_owned()),
        0 => Some("only its mode, encoding or line endings".to_owned()),
        1..=MOST_DIFF_LINES => None,
        _ => Some(format!("the diff is cut after {MOST_DIFF_LINES} lines")),
    };
}
