//! What one commit did to one file, line by line.

use std::sync::Arc;

use super::version::Version;
use crate::base::error::Result;
use crate::outside::git::{Edit, line_edits};

pub struct Rewrite {
    pub old: Arc<Version>,
    /// Empty if the file was deleted.
    pub new: Arc<Version>,
    pub edits: Vec<Edit>,
}

impl Rewrite {
    pub fn between(old: Arc<Version>, new: Arc<Version>) -> Result<Self> {
        let edits = line_edits(&old.text, &new.text)?;
        Ok(Self { old, new, edits })
    }

    /// The old number of a line that was kept, or else the edit that added it.
    pub fn source_of(&self, line: usize) -> Result<usize, &Edit> {
        let passed = self.edits.partition_point(|edit| edit.new.start <= line);
        match passed.checked_sub(1).and_then(|at| self.edits.get(at)) {
            None => Ok(line),
            Some(edit) if edit.new.contains(&line) => Err(edit),
            Some(edit) => Ok(edit.old.end + (line - edit.new.end)),
        }
    }

    /// The new number of an old line, or where the edit that removed it starts.
    pub fn place_of(&self, line: usize) -> usize {
        let passed = self.edits.partition_point(|edit| edit.old.start <= line);
        match passed.checked_sub(1).and_then(|at| self.edits.get(at)) {
            None => line,
            Some(edit) if edit.old.contains(&line) => edit.new.start,
            Some(edit) => edit.new.end + (line - edit.old.end),
        }
    }

    pub fn added_lines(&self) -> impl Iterator<Item = usize> + '_ {
        self.edits.iter().flat_map(|edit| edit.new.clone())
    }

    pub fn removed_lines(&self) -> impl Iterator<Item = usize> + '_ {
        self.edits.iter().flat_map(|edit| edit.old.clone())
    }
}
