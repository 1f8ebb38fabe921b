//! The recorded reasons for some lines: gathered, ranked and credited to their authors.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BStr, ByteSlice};
use serde::{Deserialize, Serialize};

use super::history::{self, Step, Trail, Version};
use super::pick::{self, Candidate};
use super::record::{Byline, Gatherer, LineRecord, Source, Words};
use super::topic::Topic;
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::Result;
use crate::base::redact::{Redacted, redact};
use crate::evidence::sentences::is_thin;
use crate::outside::git::{Oid, Repo};

/// Who wrote some words, when and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Credit {
    pub source: Source,
    /// Words from a forge have a `url` instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Oid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub author: String,
    pub date: Date,
    /// The commit's subject, or the ticket's title.
    pub subject: Redacted,
    /// The file that holds the words, as named in that commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Credit {
    /// Where to look the words up: a short commit id, or an address.
    pub(crate) fn reference(&self) -> String {
        let commit = self.commit.map(|commit| commit.short());
        commit.or_else(|| self.url.clone()).unwrap_or_default()
    }
}

/// Git's own words, redacted. Saved cases keep these, so a field may be added but never renamed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Reason {
    pub text: String,
    #[serde(flatten)]
    pub credit: Credit,
}

/// The lines among some that are worth asking about: code, else anything with words, else all.
pub fn telling_lines(version: &Version, lines: Vec<usize>) -> Vec<usize> {
    let tests: [&dyn Fn(usize) -> bool; 2] = [
        &|line| version.code(line).contains(char::is_alphanumeric),
        &|line| version.line(line).contains(char::is_alphanumeric),
    ];
    let passing =
        tests.map(|test| Vec::from_iter(lines.iter().copied().filter(|&line| test(line))));
    passing
        .into_iter()
        .find(|lines| !lines.is_empty())
        .unwrap_or(lines)
}

/// The few lines that finish a statement which a line leaves open.
pub fn continuation(version: &Version, line: usize) -> Vec<usize> {
    const MOST: usize = 4;
    let is_deeper = |at: &usize| version.indent(*at) > version.indent(line);
    let rest: Vec<usize> = (line + 1..version.line_count())
        .take_while(is_deeper)
        .take(MOST + 1)
        .collect();
    let is_open = version.code(line).ends_with(['(', '[', '=']);
    if is_open && rest.len() <= MOST {
        rest
    } else {
        Vec::new()
    }
}

impl Gatherer<'_> {
    /// The candidates' words, each credited to whoever wrote it.
    pub fn reasons(&mut self, records: &[LineRecord], chosen: &[Candidate]) -> Result<Vec<Reason>> {
        let reason = |candidate: &Candidate| {
            let text = candidate.text();
            let credit = self.credit(records, &candidate.passage.words, &text)?;
            Ok(Reason { text, credit })
        };
        chosen.iter().map(reason).collect()
    }

    /// Credits `text`, which is part of `words`, which are part of `records`.
    pub fn credit(
        &mut self,
        records: &[LineRecord],
        words: &Arc<Words>,
        text: &str,
    ) -> Result<Credit> {
        if let Some(Byline { author, date, page }) = &words.byline {
            return Ok(Credit {
                source: words.source,
                commit: page.is_none().then_some(words.commit),
                url: page.as_ref().map(|page| page.url.clone()),
                author: author.clone(),
                date: *date,
                subject: match page {
                    Some(page) => page.title.clone(),
                    None => redact(&self.reader.repo.commit(words.commit)?.subject()),
                },
                path: None,
            });
        }
        let (commit, path) = match &words.file {
            None => (words.commit, None),
            Some((version, _)) => {
                let holds = |record: &&LineRecord| {
                    record
                        .passages
                        .iter()
                        .any(|passage| Arc::ptr_eq(&passage.words, words))
                };
                let steps = records
                    .iter()
                    .filter(holds)
                    .take(1)
                    .flat_map(|record| &record.trail.steps);
                let older = steps.map(|step| (step.commit.id, &step.version));
                let (commit, path) =
                    history::credit(&mut self.reader, text, (words.commit, version), older)?;
                (commit, Some(path.to_str_lossy().into_owned()))
            }
        };
        let commit = self.reader.repo.commit(commit)?;
        // Part of a comment may outlive the rest.
        let is_alive = || {
            records
                .iter()
                .any(|record| history::holds(&record.version, text))
        };
        Ok(Credit {
            source: match words.source {
                Source::DeletedComment if is_alive() => Source::Comment,
                source => source,
            },
            commit: Some(commit.id),
            url: None,
            subject: redact(&commit.subject()),
            author: commit.author.name,
            date: commit.author.date,
            path,
        })
    }
}

/// What the author of `commit` recorded as the reason for one of its hunks; at most two quotes.
/// `added` are the hunk's lines, from 1, in the file as the commit left it; for a deletion, an
/// empty range at the place.
pub fn reasons_for_hunk(
    context: &Context,
    repo: &Repo,
    commit: Oid,
    path: &BStr,
    added: Range<usize>,
) -> Result<Vec<Reason>> {
    const MOST_LINES: usize = 40;
    let mut gatherer = Gatherer::new(context, repo);
    let version = gatherer.reader.version_at(commit, path)?;
    let version = version.map_or_else(|| gatherer.reader.version(path, None), Ok)?;
    let first = added.start.saturating_sub(1);
    let lines = (first..added.end.saturating_sub(1).max(first + 1)).take(MOST_LINES);
    let culprit = repo.commit(commit)?;
    let record = |line| {
        let trail = Trail {
            steps: vec![Step::introduction(culprit.clone(), &version, line)],
            ..Trail::default()
        };
        LineRecord::new(
            commit,
            &version,
            line,
            Topic::new(&version, line, ""),
            trail,
        )
    };
    let mut records = gatherer.gather(
        telling_lines(&version, lines.collect())
            .into_iter()
            .map(record)
            .collect(),
    )?;
    if let Some(record) = records.first_mut() {
        gatherer.add_later(record, repo.head()?.unwrap_or(commit))?;
    }
    reasons_for_change(&mut gatherer, &records)
}

/// The same for a line, from zero, that `commit` took out of a file as its first parent had it.
pub fn reasons_for_removal(
    context: &Context,
    repo: &Repo,
    commit: Oid,
    path: &BStr,
    line: usize,
) -> Result<Vec<Reason>> {
    let (mut gatherer, commit) = (Gatherer::new(context, repo), repo.commit(commit)?);
    let Some(&parent) = commit.parents.first() else {
        return Ok(Vec::new());
    };
    let Some(version) = gatherer.reader.version_at(parent, path)? else {
        return Ok(Vec::new());
    };
    let (tip, topic) = (
        repo.head()?.unwrap_or(commit.id),
        Topic::new(&version, line, ""),
    );
    let removal = history::Removal {
        commit,
        parent,
        version,
        line,
        went_to: None,
    };
    let records = [gatherer.removal_record(tip, &removal, topic)?];
    reasons_for_change(&mut gatherer, &records)
}

fn reasons_for_change(gatherer: &mut Gatherer, records: &[LineRecord]) -> Result<Vec<Reason>> {
    // An older comment beside the hunk explains the code, and not this change to it.
    let mut ranked = pick::rank(records);
    ranked.retain(|candidate| candidate.passage.authorship.is_some());
    let mut picks = pick::ticks(&ranked);
    if picks.is_empty() {
        picks.extend(ranked.into_iter().find(explains_its_commit));
    }
    gatherer.reasons(records, &picks)
}

/// A message need not mention a hunk's lines to say why its commit was made.
fn explains_its_commit(candidate: &Candidate) -> bool {
    let excerpt = candidate.excerpt();
    candidate.passage.words.source == Source::Message
        && !is_thin(&excerpt.text)
        && pick::sounds_like_a_reason(&excerpt.text)
}
