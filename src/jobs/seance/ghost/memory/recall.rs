//! Finds the evidence that a topic is about.

use super::{Memory, MemoryKind};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::evidence::bm25::{Query, Ranking};
use crate::evidence::words::{is_hash, tokens};
use crate::jobs::seance::ghost::Ghost;

/// Of each kind, so that a thousand commits cannot crowd out the one file.
const MOST_OF_A_KIND: usize = 24;

pub struct Recalled {
    /// Best first, with their scores.
    pub found: Vec<(Memory, f64)>,
    /// The words of the topic that occur nowhere.
    pub unknown: Vec<String>,
}

#[derive(Clone, Copy)]
enum Whence<'a> {
    Dossier(&'a Memory),
    Commit(usize),
    Chunk(usize),
}

/// How likely a file is to be what somebody is looking for, other things being equal.
pub fn prior(path: &str) -> f64 {
    let path = path.to_lowercase();
    let has = |names: &[&str]| {
        path.split(['/', '.', '_', '-'])
            .any(|part| names.contains(&part))
    };
    if has(&[
        "po", "pot", "locale", "locales", "fixtures", "testdata", "snap", "svg", "csv",
    ]) {
        0.4
    } else if has(&["changelog", "changes", "history", "news", "relnotes"])
        || has(&[
            "t", "test", "tests", "spec", "example", "examples", "contrib",
        ])
        || path.contains("test/")
    {
        0.65
    } else {
        1.0
    }
}

/// The same for a commit: a chore mentions a thing without saying anything of it.
pub fn commit_prior(subject: &str, is_merge: bool) -> f64 {
    const CHORES: &str =
        "typo typos rename renamed bump lint whitespace test tests spelling changelog formatting";
    let is_chore = |word: &str| {
        CHORES
            .split(' ')
            .any(|chore| chore.eq_ignore_ascii_case(word))
    };
    if is_merge || subject.contains("->") || tokens(subject).any(is_chore) {
        0.55
    } else {
        1.0
    }
}

impl Ghost {
    pub(crate) fn recall(&self, context: &Context, topic: &str, query: &Query) -> Result<Recalled> {
        let (history, source) = rayon::join(|| self.history(context), || self.source(context));
        let (history, source) = (history?, source?);
        let rank_commits = || {
            let mut ranking = Ranking::new(query);
            for (index, entry) in history.commits.iter().enumerate() {
                let (subject, body) = entry
                    .message
                    .split_once('\n')
                    .unwrap_or((&entry.message, ""));
                ranking.add(subject, body, || {
                    (Whence::Commit(index), commit_prior(subject, entry.is_merge))
                });
            }
            ranking
        };
        let rank_chunks = || {
            let mut ranking = Ranking::new(query);
            for (index, (file, chunk)) in source.chunks.iter().enumerate() {
                let (path, text) = &source.files[*file];
                ranking.add(path, &text[chunk.bytes.clone()], || {
                    (Whence::Chunk(index), prior(path))
                });
            }
            ranking
        };
        let (mut ranking, chunks) = rayon::join(rank_commits, rank_chunks);
        ranking.absorb(chunks);
        let dossier = &self.dossier;
        for evidence in dossier
            .todos
            .iter()
            .chain(&dossier.readme)
            .chain(dossier.loose_ends())
            .chain(&dossier.successor)
        {
            // The words that a title opens with, such as "unmerged branch", are ours.
            let title = evidence
                .path
                .as_deref()
                .filter(|_| evidence.kind != MemoryKind::Readme);
            ranking.add(title.unwrap_or(&evidence.title), &evidence.text, || {
                (Whence::Dossier(evidence), prior(evidence.file()))
            });
        }
        context.cancel.check()?;

        let unknown = tokens(topic)
            .filter(|word| !ranking.has_seen(word))
            .map(str::to_owned)
            .collect();
        let mut found: Vec<(Memory, f64)> = Vec::new();
        let mut taken = Vec::new();
        for ((place, _), score) in ranking.best(|&(_, prior)| prior) {
            let kind = match place {
                Whence::Dossier(evidence) => evidence.kind,
                Whence::Commit(_) => MemoryKind::Commit,
                Whence::Chunk(_) => MemoryKind::File,
            };
            if taken.iter().filter(|&&other| other == kind).count() == MOST_OF_A_KIND {
                continue;
            }
            taken.push(kind);
            let evidence = match place {
                Whence::Dossier(evidence) => Some(evidence.clone()),
                Whence::Commit(index) => self.commit_at(context, index)?,
                Whence::Chunk(index) => self.chunk_at(context, index)?,
            };
            // The match may have been in a secret, which is now hidden.
            let still_matches = |evidence: &Memory| {
                query.overlap(&evidence.text) + query.overlap(&evidence.title) > 0
            };
            found.extend(
                evidence
                    .filter(still_matches)
                    .map(|evidence| (evidence, score)),
            );
        }
        Ok(Recalled { found, unknown })
    }

    /// What a question names outright, by an id such as `C3` or by a commit's hash.
    pub(crate) fn named_in(&self, context: &Context, question: &str) -> Result<Vec<Memory>> {
        let mut named = Vec::new();
        for word in tokens(question) {
            if is_hash(word) {
                let mut commits = self.history(context)?.commits.iter();
                let index = commits.position(|entry| entry.id.to_string().starts_with(word));
                if let Some(index) = index {
                    named.extend(self.commit_at(context, index)?);
                }
            } else if question.contains(&format!("[{word}"))
                || !["C89", "C99", "C11", "C17", "C23"].contains(&word)
            {
                named.extend(self.evidence_with_id(context, word)?);
            }
        }
        Ok(named)
    }
}
