//! Which lines differ between two texts, by git's own algorithm but without starting git.

use std::ops::Range;

use git2::{DiffOptions, Patch};

use crate::base::error::{Error, ErrorKind, Result};

/// Lines `old` became lines `new`. Both count from zero, and either may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The edits that turn `old` into `new`, in order. Changes of white space are not edits.
pub fn line_edits(old: &str, new: &str) -> Result<Vec<Edit>> {
    let failed = |cause: git2::Error| {
        let message = format!("cannot compare two versions of a file: {}", cause.message());
        Error::new(ErrorKind::Git, message)
    };
    let mut options = DiffOptions::new();
    options
        .context_lines(0)
        .force_text(true)
        .ignore_whitespace(true)
        .patience(true)
        .indent_heuristic(true);
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options)).map_err(failed)?;
    // An empty side is numbered by the line before it.
    let range = |start: u32, count: u32| {
        let start = start.saturating_sub(u32::from(count > 0)) as usize;
        start..start + count as usize
    };
    (0..patch.num_hunks())
        .map(|index| {
            let (hunk, _) = patch.hunk(index).map_err(failed)?;
            Ok(Edit {
                old: range(hunk.old_start(), hunk.old_lines()),
                new: range(hunk.new_start(), hunk.new_lines()),
            })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn insertions_deletions_and_replacements_are_numbered_from_zero() {
        let edits = line_edits("a\nb\nc\nd\n", "new\na\n  b\nd\n").unwrap();
        let pairs: Vec<_> = edits.into_iter().map(|edit| (edit.old, edit.new)).collect();
        assert_eq!(pairs, [(0..0, 0..1), (2..3, 3..3)]);
    }
}
