//! Finds the memories that a subject is about, going by those of its words that the record has.

use std::slice::from_ref;

use regex::Regex;

use super::{Memory, MemoryKind};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::bm25::{Query, Ranking};
use crate::evidence::chunks::{commit_prior, file_prior};
use crate::evidence::grammar::{is_a_kind_of_part, other_spellings, with_synonyms};
use crate::evidence::history::sightings::SoughtName;
use crate::evidence::words::{one_line, tokens};
use crate::jobs::seance::ghost::Ghost;
use crate::jobs::seance::ghost::question::{NounPhrase, Question};

/// Of each kind, so that a thousand commits cannot crowd out the one file.
const MOST_OF_A_KIND: usize = 24;
/// Each costs a pass over all the text, and no more than this many are named in an answer.
const MOST_UNKNOWN: usize = 3;

pub struct Recalled {
    /// Best first, with their scores.
    pub found: Vec<(Memory, f64)>,
    /// The nouns that the record has, as words and as a query, and the same with the verbs.
    pub words: String,
    pub nouns: Query,
    pub query: Query,
    /// The phrase that has the rarest of them.
    pub sought: SoughtName,
    pub is_former: bool,
}

/// How the record falls short of a question.
#[derive(Default)]
pub struct Doubts {
    pub unknown: Vec<String>,
    /// One of them is the very thing asked about. The "backend" of "redis backend" is not.
    pub is_fatal: bool,
    /// The unknown words only follow a rare one, which may be the real subject.
    pub has_a_name: bool,
    /// Every word of the name is known, and they never meet.
    pub is_scattered: bool,
}

/// The words of a phrase that the record has, each with how many documents hold it.
type KnownWords = Vec<(usize, String)>;

#[derive(Clone, Copy)]
enum Origin<'a> {
    Dossier(&'a Memory),
    Commit(usize),
    Chunk(usize),
}

impl Ghost {
    fn rank<'q>(
        &self,
        context: &Context,
        query: &'q Query,
    ) -> Result<Ranking<'q, (Origin<'_>, f64)>> {
        let rank_commits = || {
            let mut ranking = Ranking::new(query);
            for (index, entry) in self.corpus.commits.iter().enumerate() {
                let (subject, body) = entry.message.split_at(entry.subject().len());
                let item = || (Origin::Commit(index), commit_prior(subject, entry.is_merge));
                ranking.add(subject, body, item);
            }
            ranking
        };
        let rank_chunks = || {
            let mut ranking = Ranking::new(query);
            for (index, (file, chunk)) in self.corpus.chunks().iter().enumerate() {
                let (path, text) = &self.corpus.files[*file];
                let item = || (Origin::Chunk(index), file_prior(path));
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
            let item = || (Origin::Dossier(memory), file_prior(memory.file()));
            ranking.add(title.unwrap_or(&memory.title), &memory.text, item);
        }
        context.cancel.check()?;
        Ok(ranking)
    }

    fn known_words<T>(
        &self,
        context: &Context,
        ranking: &Ranking<'_, T>,
        phrase: &NounPhrase,
        doubts: &mut Doubts,
    ) -> Result<KnownWords> {
        // A word that is all over the project does not say which thing is meant.
        let rare = (ranking.documents() / 33).max(8);
        let mut known = KnownWords::new();
        for word in &phrase.words {
            let holders = ranking.holders(word);
            if holders == 0 && doubts.unknown.len() >= MOST_UNKNOWN {
                doubts.is_fatal = true;
            } else if holders > 0 || self.once_had(context, word)? {
                known.push((holders, word.clone()));
            } else {
                let other = self.other_spelling(context, word)?;
                if other.is_none() {
                    let is_spare =
                        phrase.is_rival || (!known.is_empty() && is_a_kind_of_part(word));
                    doubts.is_fatal |= !is_spare;
                    doubts.has_a_name |= known.iter().any(|it| it.0 <= rare);
                }
                known.extend(other.map(|other| (1, other)));
                doubts.unknown.push(word.clone());
            }
        }
        let names = Vec::from_iter(
            known
                .iter()
                .map(|it| &*it.1)
                .filter(|it| !is_a_kind_of_part(it)),
        );
        if names.len() > 1 && doubts.unknown.is_empty() && !phrase.is_verb {
            let name = names.join(" ");
            doubts.is_scattered |= ranking.holders(&name) == 0 && !self.once_had(context, &name)?;
        }
        Ok(known)
    }

    /// Nothing is recalled if the record has none of the subject's nouns.
    pub(in super::super) fn recall(
        &self,
        context: &Context,
        question: &Question,
    ) -> Result<(Doubts, Option<Recalled>)> {
        let (mut doubts, verbs) = (Doubts::default(), question.verbs.join(" "));
        let Some(asked) = Query::new(&format!("{} {verbs}", question.topic())) else {
            return Ok((doubts, None));
        };
        let ranking = self.rank(context, &asked)?;
        let mut phrases = Vec::new();
        for phrase in &question.subject {
            let known = self.known_words(context, &ranking, phrase, &mut doubts)?;
            phrases.push((known, phrase));
        }
        let known = || phrases.iter().flat_map(|it| &it.0).map(|it| it.1.as_str());
        if doubts.is_fatal && known().all(is_a_kind_of_part) {
            return Ok((doubts, None));
        }
        let is_reworded = known().any(|word| !question.nouns().any(|it| it == word));
        let unknown_verbs = question
            .verbs
            .iter()
            .filter(|&verb| ranking.holders(verb) == 0 && with_synonyms(from_ref(verb)) == *verb);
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
                Some((SoughtName::new(&name, key, is_spelled)?, phrase.is_former))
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
                Origin::Dossier(_) => 0,
                Origin::Commit(_) => 1,
                Origin::Chunk(_) => 2,
            };
            taken[kind] += 1;
            let memory = match place {
                _ if taken[kind] > MOST_OF_A_KIND => None,
                Origin::Dossier(memory) => Some(memory.clone()),
                Origin::Commit(index) => self.commit_at(index)?,
                Origin::Chunk(index) => self.chunk_at(index),
            };
            // The match may have been in a secret, which is now hidden.
            let still_matches =
                |it: &Memory| nouns.overlap(&it.text) + nouns.overlap(&it.title) > 0;
            found.extend(memory.filter(still_matches).map(|memory| (memory, score)));
        }
        let words = one_line(&words);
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

    /// The record's own form of a word: "postgresql" for "postgres".
    fn other_spelling(&self, context: &Context, word: &str) -> Result<Option<String>> {
        const MOST_READ: usize = 20;
        let Some(Ok(other)) = other_spellings(word).as_deref().map(Regex::new) else {
            return Ok(None);
        };
        let messages = self.corpus.commits.iter().map(|it| &*it.message);
        let readme = self.dossier.readme.iter().map(|it| it.text.as_str());
        let files = self.corpus.files.iter().map(|it| &*it.1);
        let past = self.recent_changes(context)?.into_iter().flatten();
        let texts = messages
            .chain(readme)
            .chain(files)
            .chain(past.map(|it| &*it.added.text));
        let mut found = texts
            .filter(|text| other.is_match(text))
            .take(MOST_READ)
            .map(redact);
        Ok(found.find_map(|text| Some(other.find(&text)?.as_str().to_lowercase())))
    }

    /// What a question names outright, by an id such as `C3` or by a commit's hash.
    pub(crate) fn named_in(&self, question: &str) -> Result<Vec<Memory>> {
        let mut named = Vec::new();
        for word in tokens(question) {
            if word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                let (mut commits, hash) = (self.corpus.commits.iter(), word.to_lowercase());
                if let Some(index) = commits.position(|it| it.id.to_string().starts_with(&hash)) {
                    named.extend(self.commit_at(index)?);
                }
            } else if question.contains(&format!("[{word}"))
                || !["C89", "C99", "C11", "C17", "C23"].contains(&word)
            {
                named.extend(self.evidence_with_id(word)?);
            }
        }
        Ok(named)
    }
}
