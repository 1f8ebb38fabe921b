//! Why something is gone. Only the commit that removed it can say: why it was once added, and the
//! comments that stood beside it, answer another question.

use std::collections::HashSet;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::report::About;
use super::site;
use super::subject::Subject;
use super::trail::shown_lines;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::redact::{is_secret_file, redact};
use crate::evidence::history::{self, HistoryReader, Removal, Step, Target, Version};
use crate::evidence::record::{Gatherer, file_topic};
use crate::evidence::topic::Topic;
use crate::outside::git::Oid;

/// The removal of `text` from a file or folder, or with an empty path from anywhere.
pub fn of_text(
    gatherer: &mut Gatherer,
    tip: Option<Oid>,
    path: &BString,
    text: &str,
    question: &str,
) -> Result<Subject> {
    let text = text.trim();
    if text.is_empty() {
        return Err(Error::usage("there is no text to look for")
            .hint("give a name or a few characters of the code that is gone"));
    }
    let reader = &mut gatherer.reader;
    let tip = tip.map_or_else(|| reader.repo.resolve("HEAD"), Ok)?;
    let Some(removal) = search(reader, tip, path, text)? else {
        return Err(never_removed(reader, tip, path, text)?);
    };
    let Removal { version, line, .. } = &removal;
    let mut remarks = vec![format!(
        "removed in {}; numbered as just before",
        removal.commit.id.short()
    )];
    let moved = removal.went_to.as_ref();
    remarks.extend(moved.map(|to| format!("the same commit added this text to {to}")));
    if let Some(today) = reader.version_at(tip, version.path.as_bstr())?
        && let Some(line) = today.lines_holding(text).next()
    {
        let code = shown_lines(&today, line, 1).pop().unwrap_or_default();
        remarks.push(format!("line {} still has it: {}", line + 1, code.trim()));
    }
    let target = [Target {
        line: *line,
        focus: Vec::new(),
    }];
    let mut past = history::trace(reader, removal.parent, version, &target, &HashSet::new())?;
    let past = past.pop().unwrap_or_default().steps;
    let topic = Topic::new(version, *line, question);
    Ok(Subject {
        remarks,
        ..subject(gatherer, tip, &removal, past, topic)?
    })
}

pub fn of_file(
    gatherer: &mut Gatherer,
    tip: Oid,
    removal: Removal,
    question: &str,
) -> Result<Subject> {
    let past = history::trace_file(&mut gatherer.reader, removal.parent, &removal.version)?;
    let (id, topic) = (
        removal.commit.id.short(),
        file_topic(&removal.version, question),
    );
    Ok(Subject {
        about: About::RemovedFile,
        lines: 0..removal.version.line_count(),
        remarks: vec![match &removal.went_to {
            Some(path) => format!("renamed to {path} in {id}"),
            None => format!("deleted in {id}"),
        }],
        ..subject(gatherer, tip, &removal, past.steps, topic)?
    })
}

/// `past` is told in the history, and is no part of the record.
fn subject(
    gatherer: &mut Gatherer,
    tip: Oid,
    removal: &Removal,
    mut past: Vec<Step>,
    topic: Topic,
) -> Result<Subject> {
    let Removal { version, line, .. } = removal;
    past.insert(0, Step::removal(removal.commit.clone(), version, *line));
    Ok(Subject {
        about: About::RemovedLines,
        rev: Some(tip),
        seen: Arc::clone(version),
        lines: *line..line + 1,
        uncommitted: None,
        remarks: Vec::new(),
        records: vec![gatherer.removal_record(tip, removal, topic)?],
        histories: vec![(*line, past)],
    })
}

/// The text may have left a file before the file got its present name.
fn search(
    reader: &mut HistoryReader,
    tip: Oid,
    path: &BString,
    text: &str,
) -> Result<Option<Removal>> {
    let found = history::text_removal(reader, tip, path, text)?;
    let (None, Some(file)) = (&found, reader.version_at(tip, path.as_bstr())?) else {
        return Ok(found);
    };
    for step in history::trace_file(reader, tip, &file)?.steps {
        if let (Some((old, _)), Some(&parent)) = (&step.before, step.commit.parents.first())
            && let Some(found) = history::text_removal(reader, parent, &old.path, text)?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn never_removed(
    reader: &mut HistoryReader,
    tip: Oid,
    path: &BString,
    text: &str,
) -> Result<Error> {
    let (shown, repo) = (redact(text), reader.repo);
    if repo.entry_at(tip, path)?.is_none() && reader.last_touch(tip, path)?.is_none() {
        return Ok(site::no_such_file(repo, Some(tip), path.as_bstr()));
    }
    let message = match path.is_empty() {
        true => format!("no commit removed '{shown}'"),
        false => format!("no commit removed '{shown}' from '{path}'"),
    };
    let mut files = Vec::from_iter(repo.files_at(tip)?.into_iter().map(|file| file.path));
    files.retain(|file| file.starts_with(path) && !is_secret_file(file));
    let holder = repo.files_holding(tip, text, &files)?.into_iter().next();
    let today = holder.map(|file| reader.version_at(tip, file.as_bstr()));
    let place = |file: Arc<Version>| Some((file.lines_holding(text).next()?, file.path.clone()));
    let hint = match today.transpose()?.flatten().and_then(place) {
        Some((line, path)) => format!("it is still committed, at {path}:{}", line + 1),
        None if repo.is_shallow() => {
            "this clone is shallow; 'git fetch --unshallow' gets the rest".to_owned()
        }
        None if !path.is_empty() => "leave out the path to search every file".to_owned(),
        None => "the text must match exactly, in case and spacing; try less of it".to_owned(),
    };
    Ok(Error::new(ErrorKind::NotFound, message).hint(hint))
}
