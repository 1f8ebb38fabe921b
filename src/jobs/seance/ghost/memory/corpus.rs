//! All the commits and source of a repository, each with its id.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Memory, MemoryKind};
use crate::base::error::Result;
use crate::base::redact::{Redacted, redact};
use crate::base::text::count;
use crate::evidence::chunks::{Chunk, CodeAndComments, chunks};
use crate::evidence::comments::{self, Comments};
use crate::evidence::history::sightings::ChangedFile;
use crate::evidence::manifests;
use crate::evidence::names::is_vendored;
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::texts::{LoggedCommit, Texts};

/// A manifest is read whole, so up to this size it is one chunk.
const LONGEST_MANIFEST: usize = 16 << 10;

/// Only searched, never shown: it is not redacted.
pub struct Corpus {
    /// Newest first: `C1` is the first.
    pub commits: Vec<LoggedCommit>,
    /// Whether older commits were left out.
    is_cut: bool,
    /// Each path and text.
    pub files: Vec<(String, Box<str>)>,
    files_unread: Vec<String>,
    chunks: OnceLock<Vec<(usize, Chunk)>>,
    /// For each file that was ever quoted.
    redacted: Vec<OnceLock<Box<(Redacted, Comments)>>>,
    /// For each commit that was ever opened.
    pub(super) changes: Vec<OnceLock<Vec<ChangedFile>>>,
    /// Of how many commits the changes were not searched, once any were wanted.
    pub(super) changes_unread: OnceLock<usize>,
}

impl Corpus {
    /// The README is left to the dossier.
    pub fn new(Texts { history, source }: Texts, readme: Option<&str>) -> Self {
        let (files_unread, mut files) = (Vec::from_iter(source.unread()), source.files);
        files.retain(|(path, _)| Some(path.as_str()) != readme);
        files.sort();
        Self {
            redacted: files.iter().map(|_| OnceLock::new()).collect(),
            changes: history.commits.iter().map(|_| OnceLock::new()).collect(),
            commits: history.commits,
            is_cut: history.is_cut,
            files,
            files_unread,
            chunks: OnceLock::new(),
            changes_unread: OnceLock::new(),
        }
    }

    /// Each with the index of its file: `F1` is the first.
    pub fn chunks(&self) -> &[(usize, Chunk)] {
        self.chunks.get_or_init(|| {
            let mut all = Vec::new();
            for (file, (path, text)) in self.files.iter().enumerate() {
                let chunks = match manifests::is_manifest(path) && text.len() < LONGEST_MANIFEST {
                    true => vec![Chunk::whole(text)],
                    false => chunks(text),
                };
                all.extend(chunks.into_iter().map(|it| (file, it)));
            }
            all
        })
    }
}

impl Ghost {
    /// What a search of the corpus cannot have seen.
    pub(crate) fn unread(&self) -> Vec<String> {
        let (corpus, commits) = (&self.corpus, |number| count(number, "commit"));
        let unopened = corpus.changes_unread.get().filter(|&&number| number > 0);
        let shallow =
            "this clone is shallow: 'git fetch --unshallow' brings the rest of its history";
        let notes = [
            (corpus.is_cut).then(|| {
                format!(
                    "only the newest {} were read",
                    commits(corpus.commits.len())
                )
            }),
            unopened.map(|&number| format!("the changes made by {}", commits(number))),
            self.repo.is_shallow().then(|| shallow.to_owned()),
        ];
        let files = corpus
            .files_unread
            .iter()
            .map(|it| redact(it).into_string());
        notes.into_iter().flatten().chain(files).collect()
    }

    /// The evidence with an id, if there is any.
    pub(crate) fn evidence_with_id(&self, id: &str) -> Result<Option<Memory>> {
        if let Some(evidence) = self.dossier.all().find(|evidence| evidence.id == id) {
            return Ok(Some(evidence.clone()));
        }
        let index = id
            .get(1..)
            .and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        match (id.get(..1), index) {
            (Some("C"), Some(index)) => self.commit_at(index),
            (Some("F"), Some(index)) => Ok(self.chunk_at(index)),
            (Some("D"), Some(index)) if index == self.dossier.facts().count() => {
                Ok(Some(self.authors().0))
            }
            (Some("D"), Some(index)) if index == self.dossier.facts().count() + 1 => {
                Ok(Some(self.languages().0))
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn commit_at(&self, index: usize) -> Result<Option<Memory>> {
        let entry = self.corpus.commits.get(index);
        entry
            .map(|entry| Ok(Memory::of_commit(index + 1, &self.repo.commit(entry.id)?)))
            .transpose()
    }

    /// The place of the first commit, if the history reaches back that far.
    pub(crate) fn first_commit(&self) -> Option<usize> {
        let is_whole = !self.corpus.is_cut && !self.repo.is_shallow();
        self.corpus
            .commits
            .len()
            .checked_sub(1)
            .filter(|_| is_whole)
    }

    pub(crate) fn chunk_at(&self, index: usize) -> Option<Memory> {
        let (file, Chunk { lines, .. }) = self.corpus.chunks().get(index)?;
        let (path, text) = &self.corpus.files[*file];
        // Half a secret may not look like one, so the whole file is redacted and then cut.
        let (text, scanned) = &**self.corpus.redacted[*file].get_or_init(|| {
            let text = redact(text);
            let scanned = comments::scan(path, &text);
            Box::new((text, scanned))
        });
        let offset = |line: usize| text.split_inclusive('\n').take(line).map(str::len).sum();
        let title = format!("{path}:{}-{}", lines.start + 1, lines.end);
        let text = text.slice(offset(lines.start)..offset(lines.end));
        let memory = Memory::new(MemoryKind::File, index + 1, &title, text);
        Some(Memory {
            reading: CodeAndComments::new(scanned, lines.start + 1..=lines.end),
            ..memory.at(path, Some(lines.start + 1))
        })
    }

    /// Who wrote the most commits, as evidence and as a list.
    pub(crate) fn authors(&self) -> (Memory, Vec<(String, usize)>) {
        let names = self.corpus.commits.iter().map(|entry| (&*entry.author, 1));
        self.tally(1, "authors, by commits written", names, "commit")
    }

    pub(crate) fn languages(&self) -> (Memory, Vec<(String, usize)>) {
        const NOT_PROGRAMS: [&str; 7] =
            ["Markdown", "JSON", "YAML", "TOML", "XML", "INI", "Config"];
        let sizes = self
            .corpus
            .files
            .iter()
            .filter(|(path, _)| !is_vendored(path))
            .filter_map(|(path, text)| {
                let language =
                    comments::language(path, text).filter(|name| !NOT_PROGRAMS.contains(name))?;
                Some((language, text.lines().count()))
            });
        self.tally(2, "languages, by lines written", sizes, "line")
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
