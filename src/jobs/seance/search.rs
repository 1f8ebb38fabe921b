//! `git seance search`: the ghost's retrieval, over every repository under some folders.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::{find, sources};
use crate::base::context::Context;
use crate::base::date::Date;
use crate::base::error::{Error, Result};
use crate::base::outcome::AnswerOutcome;
use crate::base::redact::{MARKER, redact};
use crate::base::text::count;
use crate::evidence::bm25::{Query, Ranking};
use crate::evidence::chunks::{chunks, commit_prior, file_prior};
use crate::evidence::grammar::topic_of;
use crate::evidence::words::shortened;
use crate::outside::git::Repo;

const MOST_COMMITS: usize = 200_000;
const MOST_HITS: usize = 20;
/// While other repositories have something to show.
const MOST_HITS_IN_ONE: usize = 5;
/// "Where did I write it?" is best answered by the code.
const COMMIT_WEIGHT: f64 = 0.85;
const LONGEST_LINE: usize = 200;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GraveyardSearch {
    /// What was searched for, once the rest of the question was taken away.
    pub words: String,
    pub outcome: AnswerOutcome,
    pub repos_searched: usize,
    /// Files and commits that match, though `hits` is cut.
    pub total: usize,
    pub hits: Vec<SearchHit>,
    /// What could not be searched, each with its reason.
    pub unread: Vec<String>,
    pub secrets_hidden: usize,
}

#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SearchHit {
    pub name: String,
    /// The repository's folder.
    pub repo: String,
    pub kind: HitKind,
    pub path: Option<String>,
    pub line: Option<usize>,
    pub commit: Option<String>,
    pub date: Option<Date>,
    /// The line that matches best.
    pub text: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum HitKind {
    #[default]
    Commit,
    File,
}

/// Kept small: a common word matches hundreds of thousands of times.
struct Match {
    repo: usize,
    place: Place,
    weight: f64,
    text: Box<str>,
}

enum Place {
    Commit(crate::outside::git::Oid, Date),
    File(Box<str>, usize),
}

/// What [`search`] looks for, and where.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GraveyardSearchRequest {
    /// Some words, or a question about them.
    pub words: String,
    /// With none, `SEANCE_ROOT` or `seance.root`, else the current folder.
    pub folders: Vec<PathBuf>,
}

impl GraveyardSearchRequest {
    pub fn new(words: impl Into<String>, folders: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self {
            words: words.into(),
            folders: folders.into_iter().map(Into::into).collect(),
        }
    }
}

/// Searches the files and commits of every repository under some folders.
pub fn search(context: &Context, request: &GraveyardSearchRequest) -> Result<GraveyardSearch> {
    let (words, roots) = (&request.words, &super::roots(context, &request.folders));
    let topic = Some(topic_of(words))
        .filter(|topic| !topic.is_empty())
        .unwrap_or_else(|| words.to_owned());
    let query = Query::new(&topic).ok_or_else(|| {
        Error::usage(format!(
            "there is nothing to search for in '{}'",
            redact(words)
        ))
        .hint("use a word from the code or a commit, as in: git seance search \"oauth callback\"")
    })?;
    let found = find::repositories(context, roots)?;
    let rank = |(index, folder): (usize, &PathBuf)| {
        let mut ranking = Ranking::new(&query);
        let problems = rank_repository(context, folder, index, &query, &mut ranking)
            .unwrap_or_else(|error| vec![error.to_string()]);
        let located = |problem| redact(&format!("{}: {problem}", folder.display())).into_string();
        (
            ranking,
            problems.into_iter().map(located).collect::<Vec<_>>(),
        )
    };
    let rankings: Vec<_> = found.repos.par_iter().enumerate().map(rank).collect();
    context.cancel.check()?;
    let (mut all, mut unread) = (Ranking::new(&query), found.unsearched);
    for (ranking, problem) in rankings {
        all.absorb(ranking);
        unread.extend(problem);
    }

    let matches = all.best(|found| found.weight);
    let (total, best) = best_of(&matches, found.repos.len());
    let hits: Vec<SearchHit> = best
        .into_iter()
        .map(|best| best.to_hit(&found.repos[best.repo]))
        .collect();
    Ok(GraveyardSearch {
        words: redact(&topic).into_string(),
        outcome: AnswerOutcome::of(!hits.is_empty(), &unread),
        repos_searched: found.repos.len(),
        total,
        secrets_hidden: hits
            .iter()
            .map(|hit| hit.text.matches(MARKER).count())
            .sum(),
        hits,
        unread,
    })
}

/// Returns what was left out, if anything. Text is redacted before it is ranked, so that a search
/// cannot confirm a guess at a secret; text with no word of the query needs no redacting.
fn rank_repository(
    context: &Context,
    folder: &Path,
    index: usize,
    query: &Query,
    ranking: &mut Ranking<Match>,
) -> Result<Vec<String>> {
    let repo = Repo::open(&context.env, folder)?;
    context
        .notices
        .progress(&format!("searching {}", repo.name()));
    let matched = |place, weight, text| Match {
        repo: index,
        place,
        weight,
        text,
    };
    let mut unread = sources::for_each(context, &repo, |path, text| {
        let hidden = query.may_match(text).then(|| redact(text));
        let text = hidden.as_deref().unwrap_or(text);
        for chunk in chunks(text) {
            let body = &text[chunk.bytes];
            ranking.add(path, body, || {
                let (line, words) = best_line(query, body, hidden.is_some());
                matched(
                    Place::File(path.into(), chunk.lines.start + line + 1),
                    file_prior(path),
                    words,
                )
            });
        }
    })?;
    let mut commits = repo.ancestry(&repo.local_tips()?);
    for commit in commits.by_ref().take(MOST_COMMITS) {
        context.cancel.check()?;
        let commit = commit?;
        let hidden = query
            .may_match(&commit.message)
            .then(|| redact(&commit.message));
        let message = hidden.as_deref().unwrap_or(&commit.message);
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        let weight = COMMIT_WEIGHT * commit_prior(subject, commit.parents.len() > 1);
        ranking.add(subject, body, || {
            matched(
                Place::Commit(commit.id, commit.author.date),
                weight,
                best_line(query, message, true).1,
            )
        });
    }
    if !commits.is_spent() {
        unread.push(format!(
            "only the newest {} were read",
            count(MOST_COMMITS, "commit")
        ));
    } else if repo.is_shallow() {
        unread.push("a shallow clone, which lacks its older commits".to_owned());
    }
    Ok(unread)
}

/// When only the file's name matched, its text was never redacted, and none of it is shown.
fn best_line(query: &Query, text: &str, is_redacted: bool) -> (usize, Box<str>) {
    let lines = text
        .lines()
        .enumerate()
        .filter(|(_, line)| is_redacted && !line.trim().is_empty());
    let best = lines.min_by_key(|(_, line)| std::cmp::Reverse(query.overlap(line)));
    let (number, line) = best.unwrap_or_default();
    (number, shortened(line, LONGEST_LINE).into())
}

/// How many files and commits match, and the best: one for each file, from many repositories.
fn best_of(matches: &[(Match, f64)], repos: usize) -> (usize, Vec<&Match>) {
    let mut seen = std::collections::HashSet::new();
    let mut taken = vec![0; repos];
    let mut distinct = Vec::new();
    for (rank, (found, _)) in matches.iter().enumerate() {
        if !matches!(&found.place, Place::File(path, _) if !seen.insert((found.repo, path))) {
            taken[found.repo] += 1;
            distinct.push((taken[found.repo] > MOST_HITS_IN_ONE, rank, found));
        }
    }
    let total = distinct.len();
    distinct.sort_by_key(|&(is_surplus, ..)| is_surplus);
    distinct.truncate(MOST_HITS);
    distinct.sort_by_key(|&(_, rank, _)| rank);
    (
        total,
        distinct.into_iter().map(|(.., found)| found).collect(),
    )
}

impl Match {
    fn to_hit(&self, folder: &Path) -> SearchHit {
        let name = folder.file_name().unwrap_or_default();
        let mut hit = SearchHit {
            name: name.to_string_lossy().into_owned(),
            repo: folder.display().to_string(),
            text: self.text.to_string(),
            ..SearchHit::default()
        };
        match &self.place {
            Place::Commit(id, date) => (hit.commit, hit.date) = (Some(id.to_string()), Some(*date)),
            Place::File(path, line) => {
                (hit.kind, hit.line) = (HitKind::File, Some(*line));
                hit.path = Some(redact(path).into_string());
            }
        }
        hit
    }
}
