//! The record as evidence with ids.

use std::cell::Cell;

use super::fact::UNCHECKED_BOX;
use super::{Memory, MemoryKind};
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::base::text::{count, some_of};
use crate::evidence::readme::{self, Paragraph};
use crate::jobs::seance::report::{
    Branch, FileChange, FileStatus, GraveStatus, RepoRecord, Risk, Stash, Successor, Todo,
    TodoKind, Tombstone,
};
use crate::outside::git::{Oid, Repo};

/// Each list is in the order of the record's list of the same name.
pub struct Dossier {
    pub dates: Memory,
    pub counts: Memory,
    pub risk: Memory,
    pub cause: Memory,
    pub omens: Vec<Memory>,
    pub latest: Vec<Memory>,
    pub todos: Vec<Memory>,
    pub readme: Vec<Memory>,
    /// The same paragraphs, as they were read.
    pub paragraphs: Vec<Paragraph>,
    pub operation: Option<Memory>,
    pub uncommitted: Vec<Memory>,
    pub stashes: Vec<Memory>,
    pub unmerged: Vec<Memory>,
    pub only_here: Vec<Memory>,
    pub successor: Option<Memory>,
}

/// Hands out the ids of one kind, in order.
fn numbering(kind: MemoryKind) -> impl Fn(&str, &str) -> Memory {
    let number = Cell::new(0);
    move |title, text| {
        number.set(number.get() + 1);
        Memory::new(kind, number.get(), title, redact(text.trim_end()))
    }
}

impl Dossier {
    pub fn new(repo: &Repo, record: &RepoRecord) -> Result<Self> {
        let grave = &record.grave;
        let fact = numbering(MemoryKind::Dossier);
        let work = numbering(MemoryKind::Uncommitted);
        let latest = record
            .latest
            .iter()
            .filter_map(|line| Oid::from_hex(line.commit.as_bytes()));
        let latest = (1..)
            .zip(latest)
            .map(|(number, id)| Ok(Memory::of_commit(number, &repo.commit(id)?)));
        let of_file = |file: &FileChange| {
            let title = format!("uncommitted {}", heading(file));
            let evidence = work(&title, body(file)).at(&file.path, None);
            Memory {
                is_diff: true,
                date: file.date,
                ..evidence
            }
        };
        let of_stash = |stash: &Stash| {
            let (day, size) = (stash.date.day(), count(stash.file_count, "file"));
            let mut text = stash.message.clone();
            for file in &stash.files {
                text.extend(["\n\n", &heading(file), "\n", body(file)]);
            }
            let evidence = work(&format!("{}, {day}, {size}", stash.name), &text);
            Memory {
                is_diff: true,
                ..evidence.in_commit(&stash.commit, stash.date)
            }
        };
        let of_branch = |branch: &Branch| {
            let (ahead, day) = (count(branch.ahead, "commit"), branch.date.day());
            let title = format!("unmerged branch {}, {ahead} ahead, {day}", branch.name);
            work(&title, &branch.subject).in_commit(&branch.commit, branch.date)
        };
        let of_successor = |next: &Successor| {
            let later = count(next.days_after.unsigned_abs() as usize, "day");
            let title = format!(
                "successor: {}, begun {}, {later} later",
                next.name,
                next.born.day()
            );
            let mut evidence = numbering(MemoryKind::Successor)(&title, &next.first_words);
            evidence.date = Some(next.born);
            evidence
        };
        let (path, text) = record
            .readme
            .as_ref()
            .map_or(("", ""), |it| (&it.path, &it.text));
        let paragraphs = readme::paragraphs(&redact(text));
        let of_paragraph = |(number, it): (usize, &Paragraph)| {
            let title = format!("{path}:{} {}", it.line, it.heading);
            Memory::new(
                MemoryKind::Readme,
                number,
                title.trim_end(),
                redact(&it.text),
            )
            .at(path, Some(it.line))
        };
        let (omens, operation) = (record.omens.iter(), record.operation.as_ref());
        Ok(Self {
            dates: fact("dates", &dates(grave)),
            counts: fact("what the record counts", &counts(record)),
            risk: fact("what exists only on this disk", &risk(grave)),
            cause: fact("the coroner's guess at the cause of death", &cause(grave)),
            omens: omens.map(|omen| fact("omen", &omen.text)).collect(),
            latest: latest.collect::<Result<_>>()?,
            todos: (1..).zip(&record.todos).map(of_todo).collect(),
            readme: (1..).zip(&paragraphs).map(of_paragraph).collect(),
            paragraphs,
            operation: operation.map(|operation| work("unfinished operation", &operation.text)),
            uncommitted: record.uncommitted.iter().map(of_file).collect(),
            stashes: record.stashes.iter().map(of_stash).collect(),
            unmerged: record.unmerged.iter().map(of_branch).collect(),
            only_here: (grave.only_here.iter())
                .map(|only| {
                    work(
                        "only on this disk",
                        &format!("{}\n{}", only.text, only.items.join("\n")),
                    )
                })
                .collect(),
            successor: grave.successor.as_ref().map(of_successor),
        })
    }

    pub fn facts(&self) -> impl Iterator<Item = &Memory> {
        [&self.dates, &self.counts, &self.risk, &self.cause]
            .into_iter()
            .chain(&self.omens)
    }

    pub fn loose_ends(&self) -> impl Iterator<Item = &Memory> {
        let work = self.operation.iter().chain(&self.uncommitted);
        work.chain(&self.stashes).chain(&self.unmerged)
    }

    pub fn all(&self) -> impl Iterator<Item = &Memory> {
        let written = self.latest.iter().chain(&self.todos).chain(&self.readme);
        let rest = self
            .loose_ends()
            .chain(&self.only_here)
            .chain(&self.successor);
        self.facts().chain(written).chain(rest)
    }
}

// Nothing here depends on today's date: the dossier keys the autopsy's cache.
fn dates(grave: &Tombstone) -> String {
    let birth = if grave.shallow {
        "oldest commit in this shallow clone"
    } else {
        "born"
    };
    let lines = [
        (grave.status == GraveStatus::Alive).then(|| "still alive".to_owned()),
        (grave.status == GraveStatus::Stillborn)
            .then(|| "stillborn: never had a commit".to_owned()),
        grave.born.map(|born| format!("{birth}: {}", born.day())),
        grave
            .lived
            .as_ref()
            .filter(|_| !grave.shallow)
            .map(|lived| format!("lived: {lived}")),
        grave.died.map(|died| format!("died: {}", died.minute())),
        grave
            .last_sign
            .as_ref()
            .map(|sign| format!("last sign of life: {}, {}", sign.text, sign.date.day())),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn counts(record: &RepoRecord) -> String {
    let counts = record.counts;
    let counted = [
        count(counts.commits, "commit"),
        count(counts.authors, "author"),
        count(counts.files, "file"),
        count(counts.uncommitted, "uncommitted file"),
        count(counts.stashes, "stash"),
        count(counts.unmerged, "unmerged branch"),
        count(counts.todos, "TODO"),
    ];
    let branch = record.branch.as_ref();
    let branch = branch.map_or("detached HEAD".into(), |name| format!("on branch {name}"));
    let mut lines = vec![counted.join(", "), branch];
    lines.extend(record.readme.is_none().then(|| "no README".into()));
    lines.extend(
        record
            .grave
            .successor
            .is_none()
            .then(|| "no known successor".into()),
    );
    lines.join("\n")
}

fn risk(grave: &Tombstone) -> String {
    let only_here: Vec<&str> = grave
        .only_here
        .iter()
        .map(|only| only.text.as_str())
        .collect();
    let verdict = match grave.risk {
        Risk::None => format!(
            "nothing: {}",
            grave.safe_because.as_deref().unwrap_or_default()
        ),
        Risk::AtRisk => format!(
            "at risk: {}",
            some_of(&only_here, only_here.len(), only_here.len())
        ),
        Risk::Unknown => "unknown".to_owned(),
    };
    let doubts = grave.doubts.iter().map(|doubt| format!("\ndoubt: {doubt}"));
    let as_of = grave
        .as_of
        .iter()
        .map(|as_of| format!("\nremotes are known {as_of}"));
    verdict + &doubts.chain(as_of).collect::<String>()
}

fn cause(grave: &Tombstone) -> String {
    match grave.cause {
        Some(cause) => format!("{cause}\n{}", grave.cause_evidence.join("\n")),
        None => "none: still alive".to_owned(),
    }
}

fn of_todo((number, todo): (usize, &Todo)) -> Memory {
    let kind = match todo.kind {
        TodoKind::Todo => "TODO",
        TodoKind::Fixme => "FIXME",
        TodoKind::Box => UNCHECKED_BOX,
    };
    let title = format!("{kind} in {}:{}", todo.path, todo.line);
    Memory::new(MemoryKind::Todo, number, &title, redact(&todo.text))
        .at(&todo.path, Some(todo.line))
}

fn heading(file: &FileChange) -> String {
    let change = match file.change {
        FileStatus::Modified => "changes to",
        FileStatus::Added | FileStatus::Untracked => "new file",
        FileStatus::Deleted => "deletion of",
        FileStatus::Conflicted => "conflict in",
    };
    format!("{change} {}", file.path)
}

fn body(file: &FileChange) -> &str {
    file.note
        .as_deref()
        .filter(|_| file.diff.is_empty())
        .unwrap_or(&file.diff)
}
