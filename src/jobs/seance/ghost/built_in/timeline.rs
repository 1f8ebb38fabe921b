//! When a subject came and went, what a commit changed, and why, as `git pamyo` would find it.

use std::collections::HashMap;

use bstr::ByteSlice;
use regex::regex;

use super::names;
use super::telling::Retelling;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::history::HistoryReader;
use crate::evidence::history::sightings::{self, ChangedFile, NAMES_A_FILE, Sighting, SoughtName};
use crate::evidence::reasons::{reasons_for_hunk, reasons_for_removal};
use crate::evidence::words::{shortened, tokens};
use crate::jobs::seance::ghost::question::{Aspect, Question};
use crate::jobs::seance::ghost::speech::{Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory};

/// A line, from zero, that a commit added or removed.
struct ChangedLine<'a> {
    path: &'a bstr::BStr,
    line: usize,
    is_loss: bool,
}

fn credited(commit: &Memory) -> String {
    let (subject, author) = (quoted(commit.first_line()), commit.author.as_deref());
    format!(
        "{subject}, by {} on {}",
        author.unwrap_or_default(),
        commit.day()
    )
}

impl Ghost {
    /// The commit that took the subject away, or those that brought it, or the last to touch it.
    pub(super) fn timeline(
        &self,
        context: &Context,
        sought: &SoughtName,
        aspect: Aspect,
        is_loss: bool,
    ) -> Result<Speech> {
        let all = self.sightings(context, sought)?;
        let chosen: Vec<&Sighting> = match aspect {
            _ if is_loss => Vec::from_iter(sightings::departure(&all, self.has(sought))),
            Aspect::Latest => Vec::from_iter(all.first()),
            _ => sightings::arrivals(&all),
        };
        let mut speech = Speech::default();
        for sighting in chosen.into_iter().take(2) {
            let Some(mut commit) = self.commit_at(sighting.commit)? else {
                continue;
            };
            let (mut place, mut in_passing) = (None, None);
            if let Some(mark) = sighting.mark(is_loss) {
                let (path, line) = (mark.path.as_bstr(), mark.line);
                let text = self.line_of(
                    context,
                    sighting.commit,
                    &ChangedLine {
                        path,
                        line,
                        is_loss,
                    },
                )?;
                // The match may have been in a secret, which is now hidden.
                if [0, NAMES_A_FILE].contains(&mark.closeness) || sought.closeness("", &text) > 0 {
                    let verb = match (mark.closeness == NAMES_A_FILE, is_loss) {
                        (true, true) => "deleted",
                        (true, false) => "created",
                        (false, true) => "took it out of",
                        _ if aspect == Aspect::Latest => "changed it in",
                        _ => "wrote it into",
                    };
                    commit.changes.push(redact(&format!("{verb} {path}")));
                    place = Some(format!("{verb} {}", names(&[path.to_str_lossy()], 1)));
                    let is_in_passing =
                        sighting.said == 0 && (1..NAMES_A_FILE).contains(&mark.closeness);
                    in_passing = is_in_passing.then(|| line_told(&commit, &text, is_loss));
                }
            }
            if place.is_none() && sought.closeness("", commit.first_line()) == 0 {
                continue;
            }
            let is_named = sighting
                .mark(false)
                .is_some_and(|it| it.closeness == NAMES_A_FILE);
            let is_plain = place.is_some() && (sighting.said > 0 || is_named);
            let lead = match () {
                _ if is_loss => "It went with",
                _ if aspect == Aspect::Latest => "The latest I find of it is",
                _ if !speech.is_empty() => "There is also",
                _ if is_plain && self.has_read_all_changes() => "It came with",
                _ => "The earliest I find of it is",
            };
            let place = place.map_or(String::new(), |place| format!(", which {place}"));
            let is_first = speech.is_empty();
            speech.say(format!("{lead} {}{place}.", credited(&commit)), &commit);
            // Where only a line speaks of it, the reader can judge by that line.
            speech.append(in_passing.filter(|_| is_first).unwrap_or_default());
            if is_first && aspect == Aspect::Why {
                speech.append(self.reasons(context, sighting.commit, Some(sought))?);
            } else if is_first {
                speech.append(Retelling::of(&commit, None, aspect).speech.after_first());
            }
        }
        Ok(speech)
    }

    /// Tells of one commit, with its reasons or its changes if they are what is asked for.
    pub(super) fn about_commit(
        &self,
        context: &Context,
        index: usize,
        aspect: Aspect,
        sought: Option<&SoughtName>,
    ) -> Result<Speech> {
        let Some(commit) = self.commit_at(index)? else {
            return Ok(Speech::default());
        };
        let mut speech = Speech::of(format!("That was {}.", credited(&commit)), &commit);
        match aspect {
            Aspect::When => {}
            Aspect::Why => speech.append(self.reasons(context, index, sought)?),
            _ => {
                speech.append(Retelling::of(&commit, None, aspect).speech.after_first());
                speech.append(self.changes_told(context, index)?);
            }
        }
        Ok(speech)
    }

    /// Each tag's name and the place of its commit, newest first.
    fn tags(&self) -> Result<Vec<(usize, String)>> {
        let (refs, mut tags) = (self.repo.refs()?, HashMap::new());
        for (name, tag) in refs.under("refs/tags/") {
            // The record already names a broken tag among its doubts.
            let commit = self.repo.tagged_commit(tag.id).ok().flatten();
            tags.extend(commit.map(|it| (it.id, name)));
        }
        let commits = self.corpus.commits.iter().enumerate();
        let tagged = commits.filter_map(|(at, it)| Some((at, (*tags.get(&it.id)?).to_owned())));
        Ok(tagged.collect())
    }

    fn tag_told(&self, lead: &str, (index, name): &(usize, String)) -> Result<Speech> {
        let tell = |mut commit: Memory| {
            commit.changes.push(redact(&format!("tagged {name}")));
            let sentence = format!(
                "{lead}, {}, is on {}.",
                names(&[name], 1),
                credited(&commit)
            );
            Speech::of(sentence, &commit)
        };
        Ok(self.commit_at(*index)?.map(tell).unwrap_or_default())
    }

    /// For "when was 1.2 released?" and "what changed in version 1.2?".
    pub(super) fn about_version(&self, question: &Question) -> Result<Speech> {
        const MOST_COMMITS: usize = 6;
        let version =
            regex!(r"(?i-u)^(?:(?:version|release|tag) )?v?([0-9]+\.[0-9.]+)(?: release)?$");
        let topic = question.topic();
        let Some(version) = version.captures(&topic).map(|it| it[1].to_owned()) else {
            return Ok(Speech::default());
        };
        let is_it = |name: &str| {
            let number = name.trim_start_matches(|c: char| !c.is_ascii_digit());
            number == version || number.strip_suffix(".0") == Some(&*version)
        };
        let tags = self.tags()?;
        let Some(at) = tags.iter().position(|it| is_it(&it.1)) else {
            return Ok(Speech::default());
        };
        let mut speech = self.tag_told("That tag", &tags[at])?;
        let end = tags
            .get(at + 1)
            .map_or(self.corpus.commits.len(), |it| it.0);
        let since = (tags[at].0 + 1..end).filter(|&it| !self.corpus.commits[it].is_merge);
        for index in since.take(if question.aspect == Aspect::When {
            0
        } else {
            MOST_COMMITS
        }) {
            if let Some(commit) = self.commit_at(index)? {
                speech.say(
                    format!("Before that came {}.", quoted(commit.first_line())),
                    &commit,
                );
            }
        }
        Ok(speech)
    }

    pub(super) fn release(&self, context: &Context) -> Result<Speech> {
        if let Some(newest) = self.tags()?.first() {
            return self.tag_told("My newest tag", newest);
        }
        let untagged = Speech::remarking("None of my commits has a tag.".to_owned());
        let sought = SoughtName::new("release", "release", false);
        let said = sought.map(|it| self.timeline(context, &it, Aspect::Latest, false));
        Ok([untagged].into_iter().chain(said.transpose()?).collect())
    }

    pub(super) fn changes_told(&self, context: &Context, index: usize) -> Result<Speech> {
        let Some(mut commit) = self.commit_at(index)? else {
            return Ok(Speech::default());
        };
        let (files, mut parts) = (self.changes(context, index)?, Vec::new());
        for (verb, kind) in [
            ("added", (true, false)),
            ("deleted", (false, true)),
            ("changed", (false, false)),
        ] {
            let mut files =
                Vec::from_iter(files.iter().filter(|it| (it.is_new, it.is_deleted) == kind));
            files.sort_by_key(|file| std::cmp::Reverse(size(file)));
            let paths = Vec::from_iter(files.iter().map(|file| file.path.to_str_lossy()));
            let told = paths
                .iter()
                .take(5)
                .map(|path| redact(&format!("{verb} {path}")));
            commit.changes.extend(told);
            parts.extend((!paths.is_empty()).then(|| format!("{verb} {}", names(&paths, 5))));
        }
        let id = self.corpus.commits[index].id.short();
        if parts.is_empty() {
            return Ok(Speech::remarking(format!("Commit {id} changed no file.")));
        }
        let mut speech = Speech::of(format!("Commit {id} {}.", parts.join("; it ")), &commit);
        // A small change is best told by its own line.
        if let Some(place) =
            chief_line(files).filter(|_| files.iter().map(size).sum::<usize>() <= 6)
        {
            let text = self.line_of(context, index, &place)?;
            speech.append(line_told(&commit, &text, place.is_loss));
        }
        Ok(speech)
    }

    /// Why a commit added or removed the subject's line, or else its largest change.
    fn reasons(
        &self,
        context: &Context,
        index: usize,
        sought: Option<&SoughtName>,
    ) -> Result<Speech> {
        let (commits, files) = (&self.corpus.commits, self.changes(context, index)?);
        let sighting = sought.and_then(|sought| sought.sighting(index, "", files));
        let is_loss = sighting.as_ref().is_some_and(Sighting::is_loss);
        let mark = sighting.as_ref().and_then(|it| it.mark(is_loss));
        let place = mark.map(|it| ChangedLine {
            path: it.path.as_bstr(),
            line: it.line,
            is_loss,
        });
        let (id, repo) = (commits[index].id, &self.repo);
        let mut reasons = match place
            .or_else(|| chief_line(files))
            .filter(|_| !repo.is_partial())
        {
            Some(it) if it.is_loss => reasons_for_removal(context, repo, id, it.path, it.line)?,
            Some(it) => reasons_for_hunk(context, repo, id, it.path, it.line + 1..it.line + 2)?,
            None => Vec::new(),
        };
        // A comment that came with the change may be about anything else in it.
        reasons.retain(|it| {
            it.credit.source.is_message()
                || sought.is_none_or(|sought| sought.closeness("", &it.text) > 0)
        });
        let mut speech = Speech::default();
        for reason in &reasons {
            let writer = commits
                .iter()
                .position(|it| Some(it.id) == reason.credit.commit);
            let Some(mut commit) = self.commit_at(writer.unwrap_or(index))? else {
                continue;
            };
            let source = reason.credit.source.label();
            if !commit.text.contains(&reason.text) {
                commit.changes.push(redact(&reason.text));
            }
            if writer != Some(index) || reason.text != commit.first_line() {
                let sentence = format!("As to why, the {source} says {}.", quoted(&reason.text));
                speech.say(sentence, &commit);
            }
        }
        if reasons.is_empty()
            && let Some(commit) = self.commit_at(index)?
        {
            speech = Retelling::of(&commit, None, Aspect::Why)
                .speech
                .after_first();
            if speech.is_empty() {
                speech.remark("That commit gives no more of a reason.".to_owned());
            }
        }
        Ok(speech)
    }

    /// Half a secret may not look like one, so the whole file is redacted first.
    fn line_of(&self, context: &Context, index: usize, place: &ChangedLine) -> Result<String> {
        let commit = self.repo.commit(self.corpus.commits[index].id)?;
        let holder = commit
            .parents
            .first()
            .filter(|_| place.is_loss)
            .unwrap_or(&commit.id);
        if self.repo.is_partial() {
            return Ok(String::new());
        }
        let file = HistoryReader::new(&self.repo, context.cancel.clone())
            .version_at(*holder, place.path)?;
        let text = file.map(|file| redact(&file.text)).unwrap_or_default();
        Ok(text.lines().nth(place.line).unwrap_or_default().to_owned())
    }
}

fn line_told(commit: &Memory, line: &str, is_loss: bool) -> Speech {
    let (line, mut commit) = (shortened(line, 160), commit.clone());
    if tokens(&line).nth(1).is_none() || line.contains('`') {
        return Speech::default();
    }
    let verb = if is_loss { "removed" } else { "wrote" };
    commit.changes = vec![redact(&format!("{verb} {line}"))];
    Speech::of(format!("It {verb} `{line}`."), &commit)
}

fn size(file: &ChangedFile) -> usize {
    file.added.numbers.len() + file.removed.numbers.len()
}

/// The first line of the largest change.
fn chief_line(files: &[ChangedFile]) -> Option<ChangedLine<'_>> {
    let file = files.iter().max_by_key(|file| size(file))?;
    let line = *file
        .added
        .numbers
        .first()
        .or(file.removed.numbers.first())?;
    let (path, is_loss) = (file.path.as_bstr(), file.added.numbers.is_empty());
    Some(ChangedLine {
        path,
        line,
        is_loss,
    })
}
