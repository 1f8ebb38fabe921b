//! From a request to the records that can answer it: those of some lines, of a file, or of the
//! commit that removed either.

use std::sync::{Arc, LazyLock};

use bstr::{BString, ByteSlice};
use regex::Regex;

use super::report::{About, Uncommitted};
use super::site::{self, AskedFile, Committed, Seen};
use super::{Part, Request, removal};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::platform;
use crate::base::text::{count, some_of};
use crate::evidence::history::tokens::{Token, identifiers, tokens};
use crate::evidence::history::{self, Change, Step, Version};
use crate::evidence::reasons;
use crate::evidence::record::named;
use crate::evidence::record::{Gatherer, LineRecord};
use crate::evidence::topic::Topic;
use crate::evidence::words::identifier_parts;
use crate::outside::git::Oid;

pub struct Subject {
    pub about: About,
    /// The commit whose history was read.
    pub rev: Option<Oid>,
    /// The file as the user sees it, and the lines meant, from zero.
    pub seen: Arc<Version>,
    pub lines: std::ops::Range<usize>,
    pub uncommitted: Option<Uncommitted>,
    /// What the user should know about where this was found.
    pub remarks: Vec<String>,
    pub records: Vec<LineRecord>,
    /// Each traced line, as the user numbers it from zero, and its steps.
    pub histories: Vec<(usize, Vec<Step>)>,
}

pub fn find(gatherer: &mut Gatherer, request: &Request) -> Result<Subject> {
    let Request { question, rev, .. } = request;
    let (path, part) = (&request.location.path, &request.location.part);
    let (repo, path) = (gatherer.reader.repo, platform::path_to_git(path));
    let head = repo.head()?;
    let commit = rev.as_deref().map(|rev| repo.resolve(rev)).transpose()?;
    let copy = match (commit, &request.unsaved) {
        (Some(_), _) => Seen::InTheCommit,
        (None, Some(text)) => Seen::Unsaved(text),
        (None, None) => Seen::OnDisk,
    };
    let commit = commit.or(head);
    if let Some(tip) = commit {
        repo.expect_descendants_to(tip);
    }
    if let Some(text) = &request.gone {
        return removal::of_text(gatherer, commit, &path, text, question);
    }
    let file = site::open(&gatherer.reader, commit, copy, path.as_bstr())?;
    if request.seen_digest.is_some() && request.seen_digest != file.as_ref().map(AskedFile::digest)
    {
        let message = format!("'{path}' has changed since it was opened");
        return Err(Error::new(ErrorKind::Stale, message).hint("open it again"));
    }
    let Some(file) = file else {
        return in_deleted_file(gatherer, commit, &path, request);
    };
    if asks_about_removal(question)
        && let Some(subject) = removed_since(gatherer, head, &file, request)?
    {
        return Ok(subject);
    }
    match part {
        Part::Whole => whole(gatherer, file, question),
        _ => lines(gatherer, file, part, question),
    }
}

/// A deleted file is asked about for its removal, unless the question is plainly about its life.
fn in_deleted_file(
    gatherer: &mut Gatherer,
    commit: Option<Oid>,
    path: &BString,
    request: &Request,
) -> Result<Subject> {
    let (question, part) = (&request.question, &request.location.part);
    let found = commit.map(|commit| history::file_removal(&mut gatherer.reader, commit, path));
    let Some((tip, removal)) = commit.zip(found.transpose()?.flatten()) else {
        let repo = gatherer.reader.repo;
        return Err(site::no_such_file(repo, commit, path.as_bstr()));
    };
    let is_about_its_life = !asks_about_removal(question)
        && match part {
            Part::Whole => asks_about_origin(question),
            _ => !Topic::new(&removal.version, removal.line, question).is_bare,
        };
    if !is_about_its_life {
        return removal::of_file(gatherer, tip, removal, question);
    }
    let file = AskedFile::pinned(removal.parent, &removal.version);
    let mut subject = match part {
        Part::Whole => whole(gatherer, file, question),
        _ => lines(gatherer, file, part, question),
    }?;
    let id = removal.commit.id.short();
    let remark = format!("deleted in {id}; this is about the file as it last stood");
    subject.remarks.push(remark);
    Ok(subject)
}

/// The removal of what is asked about, if HEAD no longer has it.
fn removed_since(
    gatherer: &mut Gatherer,
    head: Option<Oid>,
    AskedFile {
        seen, is_pinned, ..
    }: &AskedFile,
    request: &Request,
) -> Result<Option<Subject>> {
    let (Some(tip), question) = (head, &request.question) else {
        return Ok(None);
    };
    let Some(today) = gatherer.reader.version_at(tip, seen.path.as_bstr())? else {
        let found = history::file_removal(&mut gatherer.reader, tip, &seen.path)?;
        let subject = found.map(|found| removal::of_file(gatherer, tip, found, question));
        return subject.transpose();
    };
    let is_gone = |text: &&str| !today.text.contains(text);
    let text = match &request.location.part {
        Part::Name(name) => name.rsplit(['.', ':', '#']).next().filter(is_gone),
        &Part::Lines { first, last } if *is_pinned => {
            let texts = (first - 1..last).map(|line| seen.substance(line).trim());
            texts.filter(is_gone).max_by_key(|text| text.len())
        }
        _ => None,
    };
    let subject = text.map(|text| removal::of_text(gatherer, head, &seen.path, text, question));
    subject.transpose()
}

fn whole(gatherer: &mut Gatherer, file: AskedFile, question: &str) -> Result<Subject> {
    let mut subject = Subject::unread(About::File, &file, 0..file.seen.line_count());
    let Some((commit, version)) = site::origin(&mut gatherer.reader, &file)? else {
        subject.uncommitted = Some(Uncommitted::New);
        return Ok(subject);
    };
    let trail = history::trace_file(&mut gatherer.reader, commit, &version)?;
    subject.histories = vec![(0, trail.steps.clone())];
    subject.records = vec![gatherer.file_record(commit, &version, trail, question)?];
    Ok(subject)
}

fn lines(gatherer: &mut Gatherer, file: AskedFile, part: &Part, question: &str) -> Result<Subject> {
    let (seen, mut remarks) = (&file.seen, Vec::new());
    let asked = match part {
        &Part::Lines { first, last } => file.checked(first - 1..last)?,
        Part::Name(name) => {
            let found = named::definitions(seen, name);
            let (&line, others) = found.split_first().ok_or_else(|| undefined(seen, name))?;
            let others = Vec::from_iter(others.iter().map(|line| (line + 1).to_string()));
            if !others.is_empty() {
                let places = count(others.len(), "more place");
                let numbers = some_of(&others, others.len(), 6);
                remarks.push(format!("{name} is defined in {places}: line {numbers}"));
            }
            let line = line_meant(seen, line, question);
            line..line + 1
        }
        Part::Whole => 0..0,
    };
    let site = site::locate(&mut gatherer.reader, &file, asked.clone())?;
    let mut subject = Subject::unread(About::Lines, &file, asked);
    subject.uncommitted = site.uncommitted;
    subject.remarks = [remarks, site.remarks].concat();
    subject.rev = site.committed.first().map(|it| it.commit).or(subject.rev);
    for committed in &site.committed {
        for record in records_of(gatherer, committed, question)? {
            let line = committed.as_seen(record.line);
            subject.histories.push((line, record.trail.steps.clone()));
            subject.records.push(record);
        }
    }
    Ok(subject)
}

impl Subject {
    fn unread(about: About, file: &AskedFile, lines: std::ops::Range<usize>) -> Self {
        Self {
            about,
            rev: file.commit,
            seen: Arc::clone(&file.seen),
            lines,
            uncommitted: None,
            remarks: Vec::new(),
            records: Vec::new(),
            histories: Vec::new(),
        }
    }
}

/// The line of a definition that a question is about: its first, unless the question spells out a
/// number or a name that only its body has.
fn line_meant(version: &Version, first: usize, question: &str) -> usize {
    let is_code = |name: &&str| identifier_parts(name).len() > 1;
    let names = Vec::from_iter(identifiers(question).filter(is_code));
    let numbers = Vec::from_iter(tokens(question).into_iter().filter(Token::is_chosen_number));
    let is_named = |line: &usize| {
        let code = version.code(*line);
        identifiers(code).any(|name| names.contains(&name))
            || tokens(code).iter().any(|token| numbers.contains(token))
    };
    let mut all = std::iter::once(first).chain(named::body(version, first));
    all.find(is_named).unwrap_or(first)
}

fn undefined(version: &Version, name: &str) -> Error {
    let path = &version.path;
    let error = Error::new(
        ErrorKind::NotFound,
        format!("found no definition of '{name}' in '{path}'"),
    );
    let own = name.rsplit(['.', ':', '#']).next().unwrap_or(name);
    let is_use = |line: &usize| identifiers(version.line(*line)).any(|used| used == own);
    match version.lines_holding(own).find(is_use) {
        Some(line) => error.hint(format!(
            "ask by line: it first appears at {path}:{}",
            line + 1
        )),
        None => error.hint(format!("if it was removed, ask with '--gone {own}'")),
    }
}

/// The records of those of the lines that the question is about.
fn records_of(
    gatherer: &mut Gatherer,
    committed: &Committed,
    question: &str,
) -> Result<Vec<LineRecord>> {
    let (commit, version) = (committed.commit, &committed.version);
    let lines = committed.lines.iter().map(|line| line.committed).collect();
    let mut lines = reasons::telling_lines(version, lines);
    let topic = |line: usize| Topic::new(version, line, question);
    let is_named = |line: &usize| {
        let topic = topic(*line);
        !topic.is_bare && !topic.focus.is_empty()
    };
    if lines.iter().any(is_named) {
        lines.retain(is_named);
    } else if let [line] = lines[..]
        && !topic(line).is_bare
    {
        // A line that only opens a list or a call is asked about for what follows it.
        lines.extend(reasons::continuation(version, line));
        let mut records = gatherer.records(commit, version, &lines, question)?;
        let origin = records
            .first()
            .and_then(|own| own.trail.steps.last())
            .map(|step| step.commit.id);
        let steps = records
            .iter_mut()
            .flat_map(|record| &mut record.trail.steps);
        for step in
            steps.filter(|step| step.change == Change::Introduced && Some(step.commit.id) != origin)
        {
            step.change = Change::Changed;
        }
        return Ok(records);
    }
    gatherer.records(commit, version, &lines, question)
}

/// "Why was this removed?", but not "why is the header removed?", which code may do every day.
fn asks_about_removal(question: &str) -> bool {
    static CUE: LazyLock<Regex> = LazyLock::new(|| {
        let cues = [
            r"(was|were|got|been) (\S+ ){0,3}(removed|deleted|dropped|taken out)",
            r"^(why )?(removed|deleted)|(remove|delete|drop) (this|it|that)( file)?\W*$",
            r"(this|it|that|file) (is )?(removed|deleted|gone)|where did .* go",
            "wurde.*(entfernt|gelöscht)|(삭제|제거)(됐|되었|했)|被(删除|移除)|削除され",
        ];
        Regex::new(&cues.join("|")).expect("the pattern is fixed")
    });
    CUE.is_match(&question.to_lowercase())
}

fn asks_about_origin(question: &str) -> bool {
    const CUES: [&str; 7] = [
        "add", "creat", "writ", "introduc", "exist", "purpose", "for?",
    ];
    let question = question.to_lowercase();
    let mut words = question.split_whitespace();
    words.any(|word| CUES.iter().any(|cue| word.starts_with(cue)))
}
