//! All the commits and source of a repository, read when a question first needs them.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::{Memory, MemoryKind};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::base::sync::once;
use crate::base::text::count;
use crate::evidence::chunks::{Chunk, CodeAndComments, chunks};
use crate::evidence::history::sightings::ChangedFile;
use crate::evidence::names::is_vendored;
use crate::evidence::{comments, manifests};
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::sources;
use crate::outside::git::Oid;

const MOST_COMMITS: usize = 200_000;
/// For commit messages, and again for source.
const MOST_BYTES: usize = 64 << 20;
/// A manifest is read whole, so up to this size it is one chunk.
const LONGEST_MANIFEST: usize = 16 << 10;

#[derive(Default)]
pub struct Corpus {
    history: OnceLock<CommitLog>,
    source: OnceLock<SourceFiles>,
    /// Of how many commits the changes were not searched, once any were wanted.
    pub(super) changes_unread: OnceLock<usize>,
}

#[derive(Default)]
pub struct CommitLog {
    /// Newest first: `C1` is the first.
    pub commits: Vec<LoggedCommit>,
    pub is_cut: bool,
}

pub struct LoggedCommit {
    pub id: Oid,
    pub is_merge: bool,
    pub date: Date,
    pub author: Box<str>,
    /// Only searched, never shown: it is not redacted.
    pub message: Box<str>,
    pub(super) changes: OnceLock<Vec<ChangedFile>>,
}

impl LoggedCommit {
    pub fn subject(&self) -> &str {
        self.message.split('\n').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct SourceFiles {
    /// Each path and text, not redacted.
    pub files: Vec<(String, Box<str>)>,
    /// With the index of its file: `F1` is the first.
    pub chunks: Vec<(usize, Chunk)>,
    unread: Vec<String>,
}

impl Ghost {
    pub(crate) fn history(&self, context: &Context) -> Result<&CommitLog> {
        once(&self.corpus.history, || {
            context.notices.progress("remembering commits");
            let latest = self
                .record
                .latest
                .iter()
                .filter_map(|line| Oid::from_hex(line.commit.as_bytes()));
            let known: HashSet<Oid> = latest.clone().collect();
            let older = self.repo.ancestry(&self.repo.local_tips()?);
            let older = older.filter(|commit| {
                !commit
                    .as_ref()
                    .is_ok_and(|commit| known.contains(&commit.id))
            });
            let (mut history, mut bytes) = (CommitLog::default(), 0);
            for commit in latest.map(|id| self.repo.commit(id)).chain(older) {
                context.cancel.check()?;
                if bytes > MOST_BYTES || history.commits.len() == MOST_COMMITS {
                    history.is_cut = true;
                    break;
                }
                let commit = commit?;
                bytes += commit.message.len();
                history.commits.push(LoggedCommit {
                    id: commit.id,
                    is_merge: commit.parents.len() > 1,
                    date: commit.author.date,
                    author: commit.author.name.into(),
                    message: commit.message.into(),
                    changes: OnceLock::new(),
                });
            }
            Ok(history)
        })
    }

    pub(crate) fn source(&self, context: &Context) -> Result<&SourceFiles> {
        once(&self.corpus.source, || {
            context.notices.progress("remembering files");
            let (mut source, mut bytes, mut left_out) = (SourceFiles::default(), 0, 0);
            let readme = self
                .record
                .readme
                .as_ref()
                .map(|readme| readme.path.as_str());
            source.unread = sources::for_each(context, &self.repo, |path, text| {
                if bytes + text.len() > MOST_BYTES {
                    left_out += 1;
                } else if Some(path) != readme {
                    bytes += text.len();
                    source.files.push((path.to_owned(), text.into()));
                }
            })?;
            if left_out > 0 {
                let (files, limit) = (count(left_out, "file"), MOST_BYTES >> 20);
                source.unread.push(format!(
                    "{files} past the first {limit} MB of source went unread"
                ));
            }
            source.files.sort();
            for (file, (path, text)) in source.files.iter().enumerate() {
                let chunks = match manifests::is_manifest(path) && text.len() < LONGEST_MANIFEST {
                    true => vec![Chunk::whole(text)],
                    false => chunks(text),
                };
                source
                    .chunks
                    .extend(chunks.into_iter().map(|it| (file, it)));
            }
            Ok(source)
        })
    }

    /// What a search of the corpus cannot have seen.
    pub(crate) fn unread(&self) -> Vec<String> {
        let history = self.corpus.history.get();
        let files = self
            .corpus
            .source
            .get()
            .into_iter()
            .flat_map(|source| &source.unread);
        let notes = [
            history.filter(|history| history.is_cut).map(|history| {
                format!(
                    "only the newest {} were read",
                    count(history.commits.len(), "commit")
                )
            }),
            (self
                .corpus
                .changes_unread
                .get()
                .filter(|&&commits| commits > 0))
            .map(|&commits| format!("the changes made by {}", count(commits, "commit"))),
            self.repo.is_shallow().then(|| {
                "this clone is shallow: 'git fetch --unshallow' brings the rest of its history"
                    .to_owned()
            }),
        ];
        notes
            .into_iter()
            .flatten()
            .chain(files.map(|note| redact(note).into_string()))
            .collect()
    }

    /// The evidence with an id, if there is any.
    pub(crate) fn evidence_with_id(&self, context: &Context, id: &str) -> Result<Option<Memory>> {
        if let Some(evidence) = self.dossier.all().find(|evidence| evidence.id == id) {
            return Ok(Some(evidence.clone()));
        }
        let index = id
            .get(1..)
            .and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        match (id.get(..1), index) {
            (Some("C"), Some(index)) => self.commit_at(context, index),
            (Some("F"), Some(index)) => self.chunk_at(context, index),
            (Some("D"), Some(index)) if index == self.dossier.facts().count() => {
                Ok(Some(self.authors(context)?.0))
            }
            (Some("D"), Some(index)) if index == self.dossier.facts().count() + 1 => {
                Ok(Some(self.languages(context)?.0))
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn commit_at(&self, context: &Context, index: usize) -> Result<Option<Memory>> {
        let entry = self.history(context)?.commits.get(index);
        entry
            .map(|entry| Ok(Memory::of_commit(index + 1, &self.repo.commit(entry.id)?)))
            .transpose()
    }

    /// `None` where the history does not reach back that far.
    pub(crate) fn first_commit(&self, context: &Context) -> Result<Option<Memory>> {
        let history = self.history(context)?;
        match history.commits.len().checked_sub(1) {
            Some(last) if !history.is_cut && !self.repo.is_shallow() => {
                self.commit_at(context, last)
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn chunk_at(&self, context: &Context, index: usize) -> Result<Option<Memory>> {
        let source = self.source(context)?;
        Ok(source.chunks.get(index).map(|(file, chunk)| {
            let (path, text) = &source.files[*file];
            // Half a secret may not look like one, so the whole file is redacted and then cut.
            let text = redact(text);
            let offset = |line: usize| text.split_inclusive('\n').take(line).map(str::len).sum();
            let title = format!("{path}:{}-{}", chunk.lines.start + 1, chunk.lines.end);
            let reading =
                CodeAndComments::new(path, &text, chunk.lines.start + 1..=chunk.lines.end);
            let text = text.slice(offset(chunk.lines.start)..offset(chunk.lines.end));
            let evidence = Memory::new(MemoryKind::File, index + 1, &title, text);
            Memory {
                reading,
                ..evidence.at(path, Some(chunk.lines.start + 1))
            }
        }))
    }

    /// Who wrote the most commits, as evidence and as a list.
    pub(crate) fn authors(&self, context: &Context) -> Result<(Memory, Vec<(String, usize)>)> {
        let names = self
            .history(context)?
            .commits
            .iter()
            .map(|entry| (&*entry.author, 1));
        Ok(self.tally(1, "authors, by commits written", names, "commit"))
    }

    pub(crate) fn languages(&self, context: &Context) -> Result<(Memory, Vec<(String, usize)>)> {
        const NOT_PROGRAMS: [&str; 7] =
            ["Markdown", "JSON", "YAML", "TOML", "XML", "INI", "Config"];
        let sizes = self
            .source(context)?
            .files
            .iter()
            .filter(|(path, _)| !is_vendored(path))
            .filter_map(|(path, text)| {
                let language =
                    comments::language(path, text).filter(|name| !NOT_PROGRAMS.contains(name))?;
                Some((language, text.lines().count()))
            });
        Ok(self.tally(2, "languages, by lines written", sizes, "line"))
    }

    /// These facts take the ids that follow the dossier's own.
    fn tally<'a>(
        &self,
        place: usize,
        title: &str,
        amounts: impl Iterator<Item = (&'a str, usize)>,
        noun: &str,
    ) -> (Memory, Vec<(String, usize)>) {
        let mut totals: HashMap<&str, usize> = HashMap::new();
        for (name, amount) in amounts {
            *totals.entry(name).or_default() += amount;
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by_key(|&(name, total)| (std::cmp::Reverse(total), name));
        let top: Vec<_> = totals
            .iter()
            .take(10)
            .map(|&(name, total)| (redact(name).into_string(), total))
            .collect();
        let lines: Vec<_> = top
            .iter()
            .map(|(name, total)| format!("{name}: {}", count(*total, noun)))
            .collect();
        let number = self.dossier.facts().count() + place;
        (
            Memory::new(
                MemoryKind::Dossier,
                number,
                title,
                redact(&lines.join("\n")),
            ),
            top,
        )
    }
}
