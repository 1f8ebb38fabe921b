//! Hunks as people see them: numbered, redacted and bounded.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::split::{ChangePart, Split, SplitFile};
use crate::base::error::Result;
use crate::base::redact::{MARKER, is_secret_file, redact};
use crate::base::text::{GIT_CRYPT_HEADER, decode_file};
use crate::jobs::time_of_death::trial::edits::Edit;
use crate::outside::git::{FileMode, Repo, TreeEntry};

const CONTEXT: usize = 3;
/// Of each side of a hunk.
const MOST_LINES: usize = 100;
const LONGEST_LINE: usize = 500;
const LARGEST_FILE: u64 = 8 << 20;

/// Saved cases keep these, so a field may be added but never renamed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Hunk {
    /// Among the culprit's hunks, from 1.
    pub number: usize,
    /// As named in the culprit, or a deleted file's last name.
    pub path: String,
    /// Set if the file was renamed.
    pub old_path: Option<String>,
    pub change: HunkChange,
    /// Where it is in the culprit's file, for a change of lines.
    pub line: Option<usize>,
    pub fatal: bool,
    pub lines: Vec<HunkLine>,
    pub lines_omitted: usize,
    /// Why its lines are not shown.
    pub withheld: Option<Withheld>,
    pub secrets_hidden: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum HunkChange {
    Lines,
    Added,
    Deleted,
    Renamed,
    Mode,
    /// A binary file, a symlink or a submodule changed.
    Replaced,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum Withheld {
    Binary,
    Secret,
    Large,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct HunkLine {
    pub kind: LineKind,
    pub text: String,
    pub old_line: Option<usize>,
    pub new_line: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl HunkLine {
    /// As in a diff.
    pub(crate) fn marked(&self) -> String {
        let mark = match self.kind {
            LineKind::Context => ' ',
            LineKind::Added => '+',
            LineKind::Removed => '-',
        };
        format!("{mark}{}", self.text)
    }
}

impl Hunk {
    /// `package.json:9`, or the path alone.
    pub(crate) fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }

    /// What its lines do not say, such as "added, binary".
    pub(crate) fn remark(&self) -> Option<String> {
        let change = match self.change {
            HunkChange::Lines => None,
            HunkChange::Added => Some("added".to_owned()),
            HunkChange::Deleted => Some("deleted".to_owned()),
            HunkChange::Renamed => self
                .old_path
                .as_ref()
                .map(|old| format!("renamed from {old}")),
            HunkChange::Mode => Some("executable bit changed".to_owned()),
            HunkChange::Replaced => Some("replaced".to_owned()),
        };
        let withheld = self.withheld.map(|withheld| match withheld {
            Withheld::Binary => "binary",
            Withheld::Secret => "not shown, as it may hold secrets",
            Withheld::Large => "too large to show",
        });
        let words = Vec::from_iter(change.as_deref().into_iter().chain(withheld));
        (!words.is_empty()).then(|| words.join(", "))
    }
}

/// `wanted` and `fatal` hold indices, ascending.
pub fn hunks(repo: &Repo, split: &Split, wanted: &[usize], fatal: &[usize]) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    for file in split.files_of(wanted) {
        hunks.extend(hunks_of(repo, file, fatal)?);
    }
    hunks.retain(|hunk| wanted.binary_search(&(hunk.number - 1)).is_ok());
    Ok(hunks)
}

fn hunks_of(repo: &Repo, file: &SplitFile, fatal: &[usize]) -> Result<Vec<Hunk>> {
    let sides = match (
        read(repo, file.old.as_ref())?,
        read(repo, file.new.as_ref())?,
    ) {
        (Ok(old), Ok(new)) => Ok((old, new)),
        (Err(why), _) | (_, Err(why)) => Err(why),
    };
    let path = file.path();
    let old_path = file.old.as_ref().filter(|old| old.path != path);
    let mut hunks = Vec::new();
    for (at, part) in file.parts.iter().enumerate() {
        let neighbour = |at: Option<usize>| file.parts.get(at?)?.edit();
        let has_content = matches!(part, ChangePart::Lines(_) | ChangePart::Whole);
        let (lines, lines_omitted) = match (&sides, part) {
            (Ok((old, new)), ChangePart::Lines(edit)) => {
                // Context stops at the neighbouring hunks, and no line is shown twice.
                let free_from =
                    neighbour(at.checked_sub(1)).map_or(0, |last| last.old.end + CONTEXT);
                let free_to = neighbour(Some(at + 1)).map_or(old.len(), |next| next.old.start);
                lines_of(old, new, edit, free_from..free_to)
            }
            (Ok((old, new)), ChangePart::Whole) => {
                lines_of(old, new, &differing(old, new), 0..old.len())
            }
            _ => (Vec::new(), 0),
        };
        hunks.push(Hunk {
            number: file.first + at + 1,
            path: path.to_string(),
            old_path: old_path.map(|old| old.path.to_string()),
            change: change_of(file, part),
            line: part
                .edit()
                .map(|edit| (edit.new.start + 1).min(edit.new.end).max(1)),
            fatal: fatal.binary_search(&(file.first + at)).is_ok(),
            secrets_hidden: lines
                .iter()
                .map(|line| line.text.matches(MARKER).count())
                .sum(),
            withheld: sides.as_ref().err().copied().filter(|_| has_content),
            lines,
            lines_omitted,
        });
    }
    Ok(hunks)
}

/// Text that git calls binary, such as UTF-16, is swapped whole, though little of it may change.
fn differing(old: &[String], new: &[String]) -> Edit {
    let is_same = |(one, other): &(&String, &String)| one == other;
    let head = old.iter().zip(new).take_while(is_same).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(is_same).count();
    Edit {
        old: head..old.len() - tail,
        new: head..new.len() - tail,
    }
}

fn change_of(file: &SplitFile, part: &ChangePart) -> HunkChange {
    match part {
        ChangePart::Lines(_) => HunkChange::Lines,
        ChangePart::Rename => HunkChange::Renamed,
        ChangePart::Mode => HunkChange::Mode,
        ChangePart::Whole if file.old.is_none() => HunkChange::Added,
        ChangePart::Whole if file.new.is_none() => HunkChange::Deleted,
        ChangePart::Whole => HunkChange::Replaced,
    }
}

/// One side's lines. The whole file is redacted, since a hunk may hold only part of a secret.
fn read(repo: &Repo, side: Option<&TreeEntry>) -> Result<Result<Vec<String>, Withheld>> {
    let Some(side) = side else {
        return Ok(Ok(Vec::new()));
    };
    if side.mode == FileMode::Submodule {
        return Ok(Ok(vec![format!("Subproject commit {}", side.id)]));
    } else if is_secret_file(&side.path) {
        return Ok(Err(Withheld::Secret));
    } else if repo.blob_size(side.id)? > LARGEST_FILE {
        return Ok(Err(Withheld::Large));
    }
    let bytes = repo.blob(side.id)?;
    if bytes.starts_with(GIT_CRYPT_HEADER) {
        return Ok(Err(Withheld::Secret));
    }
    let text = decode_file(&bytes).map(|text| redact(&text));
    let bounded = |line: &str| match line.floor_char_boundary(LONGEST_LINE) {
        cut if cut < line.len() => format!("{}…", &line[..cut]),
        _ => line.to_owned(),
    };
    Ok(text
        .map(|text| text.lines().map(bounded).collect())
        .ok_or(Withheld::Binary))
}

/// The lines to show, with context from the `free` old lines, and how many were left out.
fn lines_of(
    old: &[String],
    new: &[String],
    edit: &Edit,
    free: Range<usize>,
) -> (Vec<HunkLine>, usize) {
    let line = |kind, old_at: Option<usize>, new_at: Option<usize>| {
        let text = new_at.map_or_else(|| old.get(old_at?), |at| new.get(at))?;
        Some(HunkLine {
            kind,
            text: text.clone(),
            old_line: old_at.map(|at| at + 1),
            new_line: new_at.map(|at| at + 1),
        })
    };
    let above = edit.old.start.saturating_sub(free.start).min(CONTEXT);
    let below = free.end.saturating_sub(edit.old.end).min(CONTEXT);
    let before = (1..=above).rev().map(|back| {
        line(
            LineKind::Context,
            Some(edit.old.start - back),
            edit.new.start.checked_sub(back),
        )
    });
    let removed = edit
        .old
        .clone()
        .take(MOST_LINES)
        .map(|at| line(LineKind::Removed, Some(at), None));
    let added = edit
        .new
        .clone()
        .take(MOST_LINES)
        .map(|at| line(LineKind::Added, None, Some(at)));
    let after = (0..below).map(|on| {
        line(
            LineKind::Context,
            Some(edit.old.end + on),
            Some(edit.new.end + on),
        )
    });
    let omitted =
        edit.old.len().saturating_sub(MOST_LINES) + edit.new.len().saturating_sub(MOST_LINES);
    (
        before
            .chain(removed)
            .chain(added)
            .chain(after)
            .flatten()
            .collect(),
        omitted,
    )
}
