//! Where a whole file came from, and which commit took a file or some text away.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::reader::{HistoryReader, stem_and_extension};
use super::{Change, Gap, MOST_STEPS, Rewrite, Step, Trail, Version, tokens};
use crate::base::error::Result;
use crate::base::redact::is_secret_file;
use crate::evidence::comments::is_prose_file;
use crate::evidence::names::{is_borrowed, is_test};
use crate::outside::git::{Commit, FileDiff, Oid};

/// How many commits that added or removed some text are examined, the newest first.
const MOST_COMMITS: usize = 40;
/// How many of one commit's files are read.
const MOST_FILES: usize = 50;

/// A commit took lines away.
pub struct Removal {
    pub commit: Commit,
    /// The parent that still had them, the file there, and the chief line from zero.
    pub parent: Oid,
    pub version: Arc<Version>,
    pub line: usize,
    /// The file that the same commit put them in.
    pub went_to: Option<BString>,
}

/// The renames of a file as it stands at `commit`, and its creation. Each step's line is the
/// file's first line of code.
pub fn trace_file(reader: &mut HistoryReader, commit: Oid, version: &Version) -> Result<Trail> {
    let mut trail = Trail::default();
    let mut next = Some((commit, version.path.clone()));
    while let Some((mut at, path)) = next.take().filter(|_| trail.steps.len() < MOST_STEPS) {
        let mut blob = None;
        while let Some(touch) = reader.last_touch(at, &path)? {
            (at, blob) = (touch.commit, touch.blob);
            let Some(&earlier) = touch.earlier.first() else {
                break;
            };
            at = earlier;
        }
        let commit = reader.repo.commit(at)?;
        let version = reader.version(path.as_ref(), blob)?;
        let mut step = Step::introduction(commit.clone(), &version, version.first_code_line());
        if let Some(&parent) = commit.parents.first()
            && let Some(old) = reader.previous(parent, at, &version)?
            // A small piece of a file that was split up is a new file.
            && old.text.len() <= 2 * version.text.len()
        {
            next = Some((parent, old.path.clone()));
            let line = old.first_code_line();
            (step.change, step.before, step.born) = (Change::Moved, Some((old, line)), Vec::new());
        }
        trail.gap = commit.cut_off.then_some(Gap::Shallow);
        trail.steps.push(step);
    }
    reader.pause_walks(|_| false);
    Ok(trail)
}

/// The deletion of a file that `commit` lacks; `None` if it never had one.
pub fn file_removal(
    reader: &mut HistoryReader,
    commit: Oid,
    path: &BString,
) -> Result<Option<Removal>> {
    let touch = reader.last_touch(commit, path)?;
    reader.pause_walks(|_| false);
    let Some(touch) = touch.filter(|touch| touch.blob.is_none()) else {
        return Ok(None);
    };
    let commit = reader.repo.commit(touch.commit)?;
    for parent in commit.parents.clone() {
        if let Some(version) = reader.version_at(parent, path.as_ref())? {
            return Ok(Some(Removal {
                went_to: renamed_to(reader, parent, commit.id, path)?,
                line: version.first_code_line(),
                commit,
                parent,
                version,
            }));
        }
    }
    Ok(None)
}

fn renamed_to(
    reader: &mut HistoryReader,
    parent: Oid,
    commit: Oid,
    path: &BString,
) -> Result<Option<BString>> {
    let files = reader.changed_files(Some(parent), commit)?;
    let deleted = Vec::from_iter(files.iter().filter(|it| it.path() == path).cloned());
    let mut added = Vec::from_iter(files.iter().filter(|file| file.old.is_none()));
    added.sort_by_key(|file| stem_and_extension(file.path()).0 != stem_and_extension(path).0);
    for file in added.into_iter().take(MOST_FILES) {
        let new = reader.side(file, file.new.as_ref())?;
        if reader.renamed_from(&deleted, &new)?.is_some() {
            return Ok(Some(file.path().into()));
        }
    }
    Ok(None)
}

/// The last commit behind `tip` that removed `text` from a file at or under `path`, which may be
/// empty. A test or a manual often loses it later than the code does, and code moves, so a commit
/// that really took it out of the code is preferred to a newer one that did not.
pub fn text_removal(
    reader: &mut HistoryReader,
    tip: Oid,
    path: &[u8],
    text: &str,
) -> Result<Option<Removal>> {
    let (repo, mut best, mut examined) = (reader.repo, None::<(Worth, Removal)>, 0);
    repo.commits_changing_count(tip, text, path, |id| {
        if let Some((worth, removal)) = removal_in(reader, repo.commit(id)?, path, text)?
            && best.as_ref().is_none_or(|(best, _)| worth > *best)
        {
            best = Some((worth, removal));
        }
        examined += usize::from(best.is_some());
        let is_settled = best.as_ref().is_some_and(|(worth, _)| worth.is_best());
        Ok(match is_settled || examined == MOST_COMMITS {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        })
    })?;
    Ok(best.map(|(_, removal)| removal))
}

/// How much a removal is what was asked about; the first field counts most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Worth {
    is_no_move: bool,
    is_own_code: bool,
}

impl Worth {
    fn is_best(self) -> bool {
        self.is_no_move && self.is_own_code
    }
}

fn removal_in(
    reader: &mut HistoryReader,
    commit: Commit,
    within: &[u8],
    text: &str,
) -> Result<Option<(Worth, Removal)>> {
    let Some(&parent) = commit.parents.first() else {
        return Ok(None);
    };
    let changed = reader.changed_files(Some(parent), commit.id)?;
    let paths = changed.iter().map(|file| BString::from(file.path()));
    let paths = Vec::from_iter(paths.filter(|path| !is_secret_file(path)));
    let first_line = text.lines().find(|line| !line.trim().is_empty());
    let holding = |at| (reader.repo).files_holding(at, first_line.unwrap_or(text), &paths);
    let holders = [holding(parent)?, holding(commit.id)?].concat();
    let is_holder = |file: &&FileDiff| holders.iter().any(|path| path == file.path());
    let is_asked = |path: &[u8]| {
        let rest = path.strip_prefix(within);
        rest.is_some_and(|rest| within.is_empty() || rest.is_empty() || rest.starts_with(b"/"))
    };
    let mut files = Vec::from_iter(changed.iter().filter(is_holder));
    files.sort_by_key(|file| !is_asked(file.path()));

    let (mut losses, mut lost, mut gained, mut went_to) = (Vec::new(), 0, 0, None);
    for file in files.into_iter().take(MOST_FILES) {
        let rewrite = reader.rewrite(file)?;
        let [was, is] = [&rewrite.old, &rewrite.new].map(|it| it.text.matches(text).count());
        if is > was && !is_prose_file(&file.path().to_str_lossy()) {
            gained += is - was;
            went_to.get_or_insert_with(|| rewrite.new.path.clone());
        } else if is < was && is_asked(file.path()) {
            lost += was - is;
            losses.extend(chief_loss(&rewrite, text));
        }
    }
    // Whoever names one file asks about it, whatever kind it is and wherever the text went.
    let worth = |(version, line): &(Arc<Version>, usize)| {
        let (name, is_named) = (version.path.to_str_lossy(), version.path == within);
        let is_doc = name.split('/').any(|part| matches!(part, "doc" | "docs"));
        let is_aside = is_doc || is_prose_file(&name) || is_test(&name) || is_borrowed(&name);
        Worth {
            is_no_move: is_named || lost > gained,
            is_own_code: is_named || (!is_aside && version.is_code(*line)),
        }
    };
    let chief = losses
        .into_iter()
        .min_by_key(|loss| (Reverse(worth(loss)), prominence(&loss.0, loss.1, text)));
    Ok(chief.map(|loss| {
        let (worth, (version, line)) = (worth(&loss), loss);
        let removal = Removal {
            went_to: went_to.filter(|_| gained >= lost),
            commit,
            parent,
            version,
            line,
        };
        (worth, removal)
    }))
}

/// The most prominent of the removed lines that held `text`.
fn chief_loss(rewrite: &Rewrite, text: &str) -> Option<(Arc<Version>, usize)> {
    let old = &rewrite.old;
    let is_removed = |line: &usize| rewrite.edits.iter().any(|edit| edit.old.contains(line));
    let holders = old.lines_holding(text);
    let line = holders.min_by_key(|line| (!is_removed(line), prominence(old, *line, text)))?;
    Some((Arc::clone(old), line))
}

/// Sorts code before a comment, a whole name before a part of one, and a definition before a use.
fn prominence(version: &Version, line: usize, text: &str) -> impl Ord + use<> {
    let code = version.code(line);
    let is_whole_name = tokens::identifiers(code).any(|name| name == text);
    let defines = tokens::definition(code).is_some_and(|(name, _)| name == text);
    (
        !version.is_code(line),
        !is_whole_name,
        !defines,
        version.indent(line),
    )
}
