//! Finds the memories that a subject is about, going by those of its words that the record has.

use regex::RegexBuilder;

use super::{Memory, MemoryKind};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::bm25::{Query, Ranking};
use crate::evidence::chunks::{commit_prior, prior};
use crate::evidence::history::sightings::Sought;
use crate::evidence::words::tokens;
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::ghost::question::Question;

/// Of each kind, so that a thousand commits cannot crowd out the one file.
const MOST_OF_A_KIND: usize = 24;

pub struct Recalled {
    /// Best first, with their scores.
    pub found: Vec<(Memory, f64)>,
    /// The nouns that the record has, as words and as a query, and the same with the verbs.
    pub words: String,
    pub nouns: Query,
    pub query: Query,
    /// The phrase that has the rarest of them.
    pub sought: Sought,
    pub is_former: bool,
}

#[derive(Default)]
pub struct UnknownWords {
    pub unknown: Vec<String>,
    /// One of them is the very thing asked about. The "backend" of "redis backend" is not.
    pub is_fatal: bool,
}

#[derive(Clone, Copy)]
enum Whence<'a> {
    Dossier(&'a Memory),
    Commit(usize),
    Chunk(usize),
}

impl Ghost {
    fn rank<'q>(
        &self,
        context: &Context,
        query: &'q Query,
    ) -> Result<Ranking<'q, (Whence<'_>, f64)>> {
        let (history, source) = rayon::join(|| self.history(context), || self.source(context));
        let (history, source) = (history?, source?);
        let rank_commits = || {
            let mut ranking = Ranking::new(query);
            for (index, entry) in history.commits.iter().enumerate() {
                let (subject, body) = entry.message.split_at(entry.subject().len());
                let item = || (Whence::Commit(index), commit_prior(subject, entry.is_merge));
                ranking.add(subject, body, item);
            }
            ranking
        };
        let rank_chunks = || {
            let mut ranking = Ranking::new(query);
            for (index, (file, chunk)) in source.chunks.iter().enumerate() {
                let (path, text) = &source.files[*file];
                let item = || (Whence::Chunk(index), prior(path));
                ranking.add(path, &text[chunk.bytes.clone()], item);
            }
            ranking
        };
        let (mut ranking, chunks) = rayon::join(rank_commits, rank_chunks);
        ranking.absorb(chunks);
        let dossier = &self.dossier;
        let written = dossier.todos.iter().chain(&dossier.readme);
        for memory in written
            .chain(dossier.loose_ends())
            .chain(&dossier.successor)
        {
            // The words that a title opens with, such as "unmerged branch", are ours.
            let title = memory
                .path
                .as_deref()
                .filter(|_| memory.kind != MemoryKind::Readme);
            let item = || (Whence::Dossier(memory), prior(memory.file()));
            ranking.add(title.unwrap_or(&memory.title), &memory.text, item);
        }
        context.cancel.check()?;
        Ok(ranking)
    }

    /// Nothing is recalled if the record has none of the subject's nouns.
    pub(in super::super) fn recall(
        &self,
        context: &Context,
        question: &Question,
    ) -> Result<(UnknownWords, Option<Recalled>)> {
        let (mut doubts, verbs) = (UnknownWords::default(), question.verbs.join(" "));
        let Some(asked) = Query::new(&format!("{} {verbs}", question.topic())) else {
            return Ok((doubts, None));
        };
        let ranking = self.rank(context, &asked)?;
        let (mut phrases, mut is_reworded) = (Vec::new(), false);
        // A word that is all over the project does not say which thing is meant.
        let rare = (ranking.documents() / 33).max(8);
        for phrase in &question.subject {
            let mut known = Vec::new();
            for word in &phrase.words {
                let holders = ranking.holders(word);
                if holders > 0 || self.once_had(context, word)? {
                    known.push((holders, word.clone()));
                    continue;
                }
                let longer = self.completion(context, word)?;
                let is_named = known.iter().any(|it| it.0 <= rare);
                doubts.is_fatal |= longer.is_none() && !is_named;
                is_reworded |= longer.is_some();
                known.extend(longer.map(|longer| (1, longer)));
                doubts.unknown.push(word.clone());
            }
            phrases.push((known, phrase));
        }
        let unknown_verbs = question
            .verbs
            .iter()
            .filter(|verb| ranking.holders(verb) == 0);
        doubts.unknown.extend(
            unknown_verbs
                .filter(|_| !doubts.is_fatal)
                .cloned()
                .collect::<Vec<_>>(),
        );
        doubts.is_fatal |=
            question.is_yes_or_no && question.verbs.iter().any(|it| doubts.unknown.contains(it));

        let spell =
            |known: &[(usize, String)]| Vec::from_iter(known.iter().map(|it| &*it.1)).join(" ");
        let words = Vec::from_iter(phrases.iter().map(|it| spell(&it.0))).join(" ");
        let rarest = phrases
            .iter()
            .filter_map(|it| Some((it.0.iter().min_by_key(|it| it.0)?, it)));
        let sought = rarest
            .min_by_key(|it| it.0.0)
            .and_then(|((_, key), (known, phrase))| {
                let name = format!(
                    "{} {}",
                    spell(known),
                    phrase.particle.as_deref().unwrap_or_default()
                );
                let is_spelled =
                    phrase.particle.is_some() || (known.len() == 1 && tokens(key).count() > 1);
                Some((Sought::new(&name, key, is_spelled)?, phrase.is_former))
            });
        let queries = Query::new(&words).zip(Query::new(&format!("{words} {verbs}")));
        let (Some((sought, is_former)), Some((nouns, query))) = (sought, queries) else {
            return Ok((doubts, None));
        };
        let hits = match is_reworded {
            true => self.rank(context, &query)?.hits(),
            false => ranking.hits(),
        };
        let mut hits = Vec::from_iter(hits.iter().map(|hit| (hit.item.0, hit.score * hit.item.1)));
        hits.sort_by(|one, other| other.1.total_cmp(&one.1));
        let (mut found, mut taken) = (Vec::new(), [0; 3]);
        for (place, score) in hits {
            let kind = match place {
                Whence::Dossier(_) => 0,
                Whence::Commit(_) => 1,
                Whence::Chunk(_) => 2,
            };
            taken[kind] += 1;
            let memory = match place {
                _ if taken[kind] > MOST_OF_A_KIND => None,
                Whence::Dossier(memory) => Some(memory.clone()),
                Whence::Commit(index) => self.commit_at(context, index)?,
                Whence::Chunk(index) => self.chunk_at(context, index)?,
            };
            // The match may have been in a secret, which is now hidden.
            let still_matches =
                |it: &Memory| nouns.overlap(&it.text) + nouns.overlap(&it.title) > 0;
            found.extend(memory.filter(still_matches).map(|memory| (memory, score)));
        }
        let words = crate::evidence::words::one_line(&words);
        Ok((
            doubts,
            Some(Recalled {
                found,
                words,
                nouns,
                query,
                sought,
                is_former,
            }),
        ))
    }

    /// The record's longer form of a word: "postgresql" for "postgres".
    fn completion(&self, context: &Context, word: &str) -> Result<Option<String>> {
        const MOST_READ: usize = 20;
        let longer = RegexBuilder::new(&format!(r"\b{}[a-z]{{1,10}}\b", regex::escape(word)))
            .case_insensitive(true)
            .unicode(false)
            .build();
        let Some(longer) = longer.ok().filter(|_| word.len() >= 4) else {
            return Ok(None);
        };
        let messages = self.history(context)?.commits.iter().map(|it| &*it.message);
        let readme = self.dossier.readme.iter().map(|it| it.text.as_str());
        let files = self.source(context)?.files.iter().map(|it| &*it.1);
        let holders = messages
            .chain(readme)
            .chain(files)
            .filter(|text| longer.is_match(text));
        let mut found = holders.take(MOST_READ).map(redact);
        Ok(found.find_map(|text| Some(longer.find(&text)?.as_str().to_lowercase())))
    }

    /// What a question names outright, by an id such as `C3` or by a commit's hash.
    pub(crate) fn named_in(&self, context: &Context, question: &str) -> Result<Vec<Memory>> {
        let mut named = Vec::new();
        for word in tokens(question) {
            if word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                let (mut commits, hash) =
                    (self.history(context)?.commits.iter(), word.to_lowercase());
                if let Some(index) = commits.position(|it| it.id.to_string().starts_with(&hash)) {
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
