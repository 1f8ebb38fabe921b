//! When a subject came and went, what a commit changed, and why, as `git pamyo` would find it.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::names;
use super::telling::Telling;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::redact::redact;
use crate::evidence::history::HistoryReader;
use crate::evidence::history::sightings::{self, ChangedFile, NAMES_A_FILE, Sighting, Sought};
use crate::evidence::reasons::{reasons_for_hunk, reasons_for_removal};
use crate::evidence::words::{shortened, tokens};
use crate::jobs::seance::ghost::question::Angle;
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
        sought: &Sought,
        angle: Angle,
        is_loss: bool,
    ) -> Result<Speech> {
        let all = self.sightings(context, sought)?;
        let chosen: Vec<&Sighting> = match angle {
            _ if is_loss => Vec::from_iter(sightings::departure(&all, self.has(context, sought)?)),
            Angle::Latest => Vec::from_iter(all.first()),
            _ => sightings::arrivals(&all),
        };
        let mut speech = Speech::default();
        for sighting in chosen.into_iter().take(2) {
            let Some(mut commit) = self.commit_at(context, sighting.commit)? else {
                continue;
            };
            let mut place = None;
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
                        _ if angle == Angle::Latest => "changed it in",
                        _ => "wrote it into",
                    };
                    commit.changes.push(redact(&format!("{verb} {path}")));
                    place = Some(format!("{verb} {}", names(&[path.to_str_lossy()], 1)));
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
                _ if angle == Angle::Latest => "The latest I find of it is",
                _ if !speech.is_empty() => "There is also",
                _ if is_plain && self.has_read_all_changes() => "It came with",
                _ => "The earliest I find of it is",
            };
            let place = place.map_or(String::new(), |place| format!(", which {place}"));
            let is_first = speech.is_empty();
            speech.say(format!("{lead} {}{place}.", credited(&commit)), &commit);
            if is_first && angle == Angle::Why {
                speech.append(self.reasons(context, sighting.commit, Some(sought))?);
            } else if is_first {
                speech.append(Telling::of(&commit, None, angle).speech.after_first());
            }
        }
        Ok(speech)
    }

    /// Tells of one commit, with its reasons or its changes if they are what is asked for.
    pub(super) fn about_commit(
        &self,
        context: &Context,
        index: usize,
        angle: Angle,
        sought: Option<&Sought>,
    ) -> Result<Speech> {
        let Some(commit) = self.commit_at(context, index)? else {
            return Ok(Speech::default());
        };
        let mut speech = Speech::of(format!("That was {}.", credited(&commit)), &commit);
        match angle {
            Angle::When => {}
            Angle::Why => speech.append(self.reasons(context, index, sought)?),
            _ => {
                speech.append(Telling::of(&commit, None, angle).speech.after_first());
                speech.append(self.changes_told(context, index)?);
            }
        }
        Ok(speech)
    }

    /// The tag on the newest commit that has one.
    pub(super) fn release(&self, context: &Context) -> Result<Speech> {
        let (refs, mut tags) = (self.repo.refs()?, HashMap::new());
        for (name, tag) in refs.under("refs/tags/") {
            // The record already names a broken tag among its doubts.
            tags.extend(
                self.repo
                    .tagged_commit(tag.id)
                    .ok()
                    .flatten()
                    .map(|it| (it.id, name)),
            );
        }
        let mut commits = self.history(context)?.commits.iter().enumerate();
        if let Some((index, name)) = commits.find_map(|(at, it)| Some((at, tags.get(&it.id)?)))
            && let Some(mut commit) = self.commit_at(context, index)?
        {
            commit.changes.push(redact(&format!("tagged {name}")));
            let sentence = format!(
                "My newest tag, {}, is on {}.",
                names(&[name], 1),
                credited(&commit)
            );
            return Ok(Speech::of(sentence, &commit));
        }
        let untagged = Speech::remarking("None of my commits has a tag.".to_owned());
        let sought = Sought::new("release", "release", false);
        let said = sought.map(|it| self.timeline(context, &it, Angle::Latest, false));
        Ok([untagged].into_iter().chain(said.transpose()?).collect())
    }

    pub(super) fn changes_told(&self, context: &Context, index: usize) -> Result<Speech> {
        let Some(mut commit) = self.commit_at(context, index)? else {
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
        let id = self.history(context)?.commits[index].id.short();
        if parts.is_empty() {
            return Ok(Speech::remarking(format!("Commit {id} changed no file.")));
        }
        let mut speech = Speech::of(format!("Commit {id} {}.", parts.join("; it ")), &commit);
        // A small change is best told by its own line.
        if let Some(place) =
            chief_line(files).filter(|_| files.iter().map(size).sum::<usize>() <= 6)
        {
            let text = shortened(&self.line_of(context, index, &place)?, 160);
            if tokens(&text).nth(1).is_some() && !text.contains('`') {
                let verb = if place.is_loss { "removed" } else { "wrote" };
                commit.changes = vec![redact(&format!("{verb} {text}"))];
                speech.say(format!("It {verb} `{text}`."), &commit);
            }
        }
        Ok(speech)
    }

    /// Why a commit added or removed the subject's line, or else its largest change.
    fn reasons(&self, context: &Context, index: usize, sought: Option<&Sought>) -> Result<Speech> {
        let (commits, files) = (
            &self.history(context)?.commits,
            self.changes(context, index)?,
        );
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
            let Some(mut commit) = self.commit_at(context, writer.unwrap_or(index))? else {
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
            && let Some(commit) = self.commit_at(context, index)?
        {
            speech = Telling::of(&commit, None, Angle::Why).speech.after_first();
            if speech.is_empty() {
                speech.remark("That commit gives no more of a reason.".to_owned());
            }
        }
        Ok(speech)
    }

    /// Half a secret may not look like one, so the whole file is redacted first.
    fn line_of(&self, context: &Context, index: usize, place: &ChangedLine) -> Result<String> {
        let commit = self.repo.commit(self.history(context)?.commits[index].id)?;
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
