//! One pass over a project's files, for its TODOs, its README and the coroner.

use std::collections::HashMap;

use bstr::{BString, ByteSlice};

use super::coroner::Contents;
use super::report::{Readme, Todo, TodoKind};
use super::sources::FileText;
use super::texts::SourceFiles;
use super::{sources, todos};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::evidence::names;
use crate::outside::git::{Repo, Work};

/// The coroner weighs the source of a project only up to this size, so that a scan stays quick.
const SMALL_PROJECT: usize = 300;
/// Past this many, TODOs are counted and not kept.
const MOST_TODOS: usize = 10_000;

/// Not yet redacted.
#[derive(Default)]
pub struct FileFindings {
    pub contents: Contents,
    pub todos: Vec<Todo>,
    pub todo_count: usize,
    pub readme: Option<Readme>,
    pub unread: Vec<String>,
}

pub enum Depth<'a> {
    /// Only what the coroner weighs.
    Coroner,
    /// With a place to keep the files, if they are wanted.
    Everything(Option<&'a mut SourceFiles>),
}

pub fn read(context: &Context, repo: &Repo, work: &Work, depth: Depth<'_>) -> Result<FileFindings> {
    let is_small = work.tracked.len() + work.changes.len() <= SMALL_PROJECT;
    let (reads_all, mut kept) = match depth {
        Depth::Coroner => (is_small, None),
        Depth::Everything(kept) => (true, kept),
    };
    let is_wanted = |path: &str| reads_all || names::is_plan(path);
    let mut reading = FileFindings::default();
    let declared = declared_vendored(repo, work)?;
    let (mut weighed, mut work_bytes, mut boxes) = (0, 0, 0);
    reading.unread = sources::visit_some(context, repo, work, is_wanted, |path, text| {
        if let Some(kept) = &mut kept {
            kept.add(path, text);
        }
        if !names::is_scaffolding(path) {
            weighed += 1;
            work_bytes += text.len();
        }
        let found = match declared.get(path.as_bytes()).copied() {
            Some(true) => Vec::new(),
            None if names::is_vendored(path) => Vec::new(),
            _ => todos::in_file(path, text),
        };
        boxes += found
            .iter()
            .filter(|todo| todo.kind == TodoKind::Box)
            .count();
        reading.todo_count += found.len();
        let room = MOST_TODOS.saturating_sub(reading.todos.len());
        reading.todos.extend(found.into_iter().take(room));
        let best = reading
            .readme
            .as_ref()
            .and_then(|readme| readme_rank(&readme.path));
        if readme_rank(path).is_some_and(|rank| best.is_none_or(|best| rank < best)) {
            reading.readme = Some(Readme {
                path: path.to_owned(),
                text: text.to_owned(),
            });
        }
    })?;
    if let Some(kept) = kept {
        kept.unreadable.clone_from(&reading.unread);
    }
    // Pictures, sounds and the like are work too, though they have no text to weigh.
    let own_files = work
        .tracked
        .iter()
        .filter(|entry| !names::is_scaffolding(&entry.path.to_string()));
    let is_weighed = is_small && reading.unread.is_empty() && own_files.count() <= weighed + 2;
    reading.contents = Contents {
        files: work.tracked.len(),
        work_bytes: is_weighed.then_some(work_bytes),
        open_boxes: boxes,
        todos: if is_small {
            reading.todo_count - boxes
        } else {
            0
        },
    };
    Ok(reading)
}

/// The files that `.gitattributes` says are, or are not, vendored.
fn declared_vendored(repo: &Repo, work: &Work) -> Result<HashMap<BString, bool>> {
    const ATTRIBUTE: &str = "linguist-vendored";
    let paths = || work.tracked.iter().map(|entry| &entry.path);
    let declares = |path: &BString| {
        path.ends_with(b".gitattributes")
            && matches!(sources::on_disk(repo.root(), path, true), Ok(FileText::Bytes(text)) if text.contains_str(ATTRIBUTE))
    };
    match work.is_checked_out && paths().any(declares) {
        true => repo.attribute(ATTRIBUTE, paths()),
        false => Ok(HashMap::new()),
    }
}

/// Lower is better: the one at the top, and `README.md` before `README.ko.md`.
fn readme_rank(path: &str) -> Option<(bool, usize)> {
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    let is_front_page = matches!(folder, None | Some(".github" | "docs")) && names::is_readme(path);
    is_front_page.then_some((folder.is_some(), path.matches('.').count()))
}
