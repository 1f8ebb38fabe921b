//! The record as evidence with ids.

use super::evidence::UNCHECKED_BOX;
use super::{Evidence, EvidenceKind, readme};
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::base::text::{count, some_of};
use crate::jobs::seance::report::{
    FileChange, FileStatus, RepoRecord, Risk, Status, Todo, TodoKind, Tombstone,
};
use crate::outside::git::{Oid, Repo};

/// Each list is in the order of the record's list of the same name.
pub struct Dossier {
    pub dates: Evidence,
    pub counts: Evidence,
    pub risk: Evidence,
    pub cause: Evidence,
    pub omens: Vec<Evidence>,
    pub latest: Vec<Evidence>,
    pub todos: Vec<Evidence>,
    pub readme: Vec<Evidence>,
    pub operation: Option<Evidence>,
    pub uncommitted: Vec<Evidence>,
    pub stashes: Vec<Evidence>,
    pub unmerged: Vec<Evidence>,
    pub only_here: Vec<Evidence>,
    pub successor: Option<Evidence>,
}

/// Hands out the ids of one kind, in order.
fn numbering(kind: EvidenceKind) -> impl FnMut(&str, &str) -> Evidence {
    let mut number = 0;
    move |title, text| {
        number += 1;
        Evidence::new(kind, number, title, redact(text.trim_end()))
    }
}

impl Dossier {
    pub fn new(repo: &Repo, record: &RepoRecord) -> Result<Self> {
        let grave = &record.grave;
        let mut fact = numbering(EvidenceKind::Dossier);
        let mut work = numbering(EvidenceKind::Uncommitted);
        let latest = record
            .latest
            .iter()
            .filter_map(|line| Oid::from_hex(line.commit.as_bytes()));
        let latest = (1..)
            .zip(latest)
            .map(|(number, id)| Ok(Evidence::of_commit(number, &repo.commit(id)?)));
        Ok(Self {
            dates: fact("dates", &dates(grave)),
            counts: fact("what the record counts", &counts(record)),
            risk: fact("what exists only on this disk", &risk(grave)),
            cause: fact("the coroner's guess at the cause of death", &cause(grave)),
            omens: record
                .omens
                .iter()
                .map(|omen| fact("omen", &omen.text))
                .collect(),
            latest: latest.collect::<Result<_>>()?,
            todos: (1..)
                .zip(&record.todos)
                .map(|(number, todo)| of_todo(number, todo))
                .collect(),
            readme: record
                .readme
                .as_ref()
                .map(readme::paragraphs)
                .unwrap_or_default(),
            operation: record
                .operation
                .as_ref()
                .map(|operation| work("unfinished operation", &operation.text)),
            uncommitted: (record.uncommitted.iter())
                .map(|file| Evidence {
                    is_diff: true,
                    date: file.date,
                    ..work(&format!("uncommitted {}", heading(file)), body(file))
                        .at(&file.path, None)
                })
                .collect(),
            stashes: (record.stashes.iter())
                .map(|stash| {
                    let title = format!(
                        "{}, {}, {}",
                        stash.name,
                        stash.date.day(),
                        count(stash.file_count, "file")
                    );
                    let files = stash
                        .files
                        .iter()
                        .map(|file| format!("\n\n{}\n{}", heading(file), body(file)));
                    Evidence {
                        is_diff: true,
                        commit: Some(stash.commit.clone()),
                        date: Some(stash.date),
                        ..work(
                            &title,
                            &(stash.message.clone() + &files.collect::<String>()),
                        )
                    }
                })
                .collect(),
            unmerged: (record.unmerged.iter())
                .map(|branch| {
                    let (ahead, day) = (count(branch.ahead, "commit"), branch.date.day());
                    let title = format!("unmerged branch {}, {ahead} ahead, {day}", branch.name);
                    Evidence {
                        commit: Some(branch.commit.clone()),
                        date: Some(branch.date),
                        ..work(&title, &branch.subject)
                    }
                })
                .collect(),
            only_here: (grave.only_here.iter())
                .map(|only| {
                    work(
                        "only on this disk",
                        &format!("{}\n{}", only.text, only.items.join("\n")),
                    )
                })
                .collect(),
            successor: grave.successor.as_ref().map(|next| {
                let title = format!(
                    "successor: {}, begun {}, {} later",
                    next.name,
                    next.born.day(),
                    count(next.days_after.unsigned_abs() as usize, "day")
                );
                Evidence {
                    date: Some(next.born),
                    ..Evidence::new(
                        EvidenceKind::Successor,
                        1,
                        &title,
                        redact(&next.first_words),
                    )
                }
            }),
        })
    }

    pub fn facts(&self) -> impl Iterator<Item = &Evidence> {
        [&self.dates, &self.counts, &self.risk, &self.cause]
            .into_iter()
            .chain(&self.omens)
    }

    pub fn loose_ends(&self) -> impl Iterator<Item = &Evidence> {
        let work = self.operation.iter().chain(&self.uncommitted);
        work.chain(&self.stashes).chain(&self.unmerged)
    }

    pub fn all(&self) -> impl Iterator<Item = &Evidence> {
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
        (grave.status == Status::Alive).then(|| "still alive".to_owned()),
        (grave.status == Status::Stillborn).then(|| "stillborn: never had a commit".to_owned()),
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
    let branch = record
        .branch
        .as_ref()
        .map_or("detached HEAD".to_owned(), |name| {
            format!("on branch {name}")
        });
    let readme = if record.readme.is_none() {
        "\nno README"
    } else {
        ""
    };
    let successor = if record.grave.successor.is_none() {
        "\nno known successor"
    } else {
        ""
    };
    format!("{}\n{branch}{readme}{successor}", counted.join(", "))
}

fn risk(grave: &Tombstone) -> String {
    let only_here: Vec<&str> = grave
        .only_here
        .iter()
        .map(|only| only.text.as_str())
        .collect();
    let verdict = match grave.risk {
        Risk::None => "nothing: a remote holds everything".to_owned(),
        Risk::AtRisk => format!(
            "at risk: {}",
            some_of(&only_here, only_here.len(), only_here.len())
        ),
        Risk::Unknown => "unknown".to_owned(),
    };
    let doubts = grave.doubts.iter().map(|doubt| format!("\ndoubt: {doubt}"));
    let fetch = grave
        .last_fetch
        .map_or(String::new(), |date| format!(", {}", date.day()));
    format!(
        "{verdict}{}\nknowledge of remotes is as old as the last fetch{fetch}",
        doubts.collect::<String>()
    )
}

fn cause(grave: &Tombstone) -> String {
    match grave.cause {
        Some(cause) => format!("{cause}\n{}", grave.cause_evidence.join("\n")),
        None => "none: still alive".to_owned(),
    }
}

fn of_todo(number: usize, todo: &Todo) -> Evidence {
    let kind = match todo.kind {
        TodoKind::Todo => "TODO",
        TodoKind::Fixme => "FIXME",
        TodoKind::Box => UNCHECKED_BOX,
    };
    let title = format!("{kind} in {}:{}", todo.path, todo.line);
    Evidence::new(EvidenceKind::Todo, number, &title, redact(&todo.text))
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
