//! Answers about work in hand: where it stopped, and what would be lost with the disk.

use super::names;
use crate::base::text::count;
use crate::evidence::names::is_litter;
use crate::evidence::words::{shortened, tokens};
use crate::jobs::seance::ghost::speech::{Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory};
use crate::jobs::seance::report::{FileStatus, OnlyHereKind, SignKind, SignOfLife};

impl Ghost {
    pub(crate) fn where_was_i(&self) -> Speech {
        let (record, dossier) = (&self.record, &self.dossier);
        let mut speech = self.operation();
        speech.append(self.last_words(2));
        if record.latest.is_empty() {
            speech.say("I never had a commit.", &dossier.dates);
        }
        if let (Some(branch), Some(default)) = (&record.branch, &record.default_branch)
            && branch != default
        {
            speech.say(
                format!("My record has me on the branch `{branch}`."),
                &dossier.counts,
            );
        }
        speech.append(self.uncommitted(3));
        speech.append(self.stashes(1));
        speech.append(self.branches(1));
        if dossier.loose_ends().next().is_none() {
            speech.say(
                "My record counts no uncommitted files, stashes or unmerged branches.",
                &dossier.counts,
            );
        }
        speech.append(self.todos(1));
        speech
    }

    pub(crate) fn operation(&self) -> Speech {
        let tell = |it: &Memory| {
            Speech::of(
                format!("I was left with an unfinished operation: {}.", it.text),
                it,
            )
        };
        self.dossier.operation.iter().map(tell).collect()
    }

    pub(crate) fn last_words(&self, most: usize) -> Speech {
        let mut speech = Speech::default();
        for (index, commit) in self.dossier.latest.iter().take(most).enumerate() {
            let (day, subject) = (commit.day(), quoted(commit.first_line()));
            let author = commit.author.as_deref().unwrap_or_default();
            let sentence = match index {
                0 => format!("My last commit, by {author} on {day}, was {subject}."),
                _ => format!("Before that came {subject}."),
            };
            speech.say(sentence, commit);
        }
        speech
    }

    /// Work that came after the last commit.
    pub(super) fn last_edit(&self) -> Speech {
        let signs = self.record.grave.last_sign.iter();
        let tell = |sign: &SignOfLife| {
            let (what, day) = (&sign.text, sign.date.day());
            Speech::of(
                format!("My last sign of life was {what}, on {day}."),
                &self.dossier.dates,
            )
        };
        signs
            .filter(|sign| sign.kind != SignKind::Commit)
            .map(tell)
            .collect()
    }

    pub(crate) fn uncommitted(&self, most: usize) -> Speech {
        let files = self.record.uncommitted.iter().map(|file| {
            let what = match file.change {
                FileStatus::Modified => "uncommitted changes to",
                FileStatus::Added | FileStatus::Untracked => "an uncommitted new file,",
                FileStatus::Deleted => "the uncommitted deletion of",
                FileStatus::Conflicted => "an uncommitted conflict in",
            };
            let line = telling_line(&file.diff).filter(|_| file.change != FileStatus::Conflicted);
            let line = line.map_or(String::new(), |line| format!(", with the line `{line}`"));
            format!("I hold {what} `{}`{line}.", file.path)
        });
        let files = files.zip(&self.dossier.uncommitted);
        let work = Vec::from_iter(files.filter(|(_, file)| !is_litter(file.file())));
        let total = match work.len() > most {
            true => self.record.counts.uncommitted,
            false => 0,
        };
        self.list(work.into_iter().take(most), total, "uncommitted file")
    }

    pub(crate) fn stashes(&self, most: usize) -> Speech {
        let stashes = self.record.stashes.iter().map(|stash| {
            let paths = Vec::from_iter(stash.files.iter().map(|file| &file.path));
            let files = if paths.is_empty() {
                "some".to_owned()
            } else {
                names(&paths, 3)
            };
            let (day, message) = (stash.date.day(), quoted(&stash.message));
            format!("On {day} I stashed work on {files}, as {message}.")
        });
        let told = stashes.zip(&self.dossier.stashes).take(most);
        self.list(told, self.record.counts.stashes, "stash")
    }

    pub(crate) fn branches(&self, most: usize) -> Speech {
        let branches = self.record.unmerged.iter().map(|branch| {
            let (ahead, subject) = (count(branch.ahead, "commit"), quoted(&branch.subject));
            let name = &branch.name;
            format!("My branch `{name}` is unmerged and {ahead} ahead, ending with {subject}.")
        });
        let told = branches.zip(&self.dossier.unmerged).take(most);
        self.list(told, self.record.counts.unmerged, "unmerged branch")
    }

    pub(crate) fn todos(&self, most: usize) -> Speech {
        let todos = self.dossier.todos.iter().filter(|it| !it.text.is_empty());
        let told = todos.map(|todo| (todo_sentence(todo), todo)).take(most);
        self.list(told, self.record.counts.todos, "TODO")
    }

    /// A sentence for each thing told, and one for the total if there are more.
    fn list<'a>(
        &self,
        told: impl Iterator<Item = (String, &'a Memory)>,
        total: usize,
        noun: &str,
    ) -> Speech {
        let mut speech: Speech = told.map(|(words, it)| Speech::of(words, it)).collect();
        if total > speech.sources().count() {
            speech.append(self.total(total, noun));
        }
        speech
    }

    pub(super) fn total(&self, total: usize, noun: &str) -> Speech {
        let sentence = format!("In all, my record counts {}.", count(total, noun));
        Speech::of(sentence, &self.dossier.counts)
    }

    pub(crate) fn only_here(&self) -> Speech {
        let (grave, risk) = (&self.record.grave, &self.dossier.risk);
        let mut speech = Speech::default();
        for (only, evidence) in grave.only_here.iter().zip(&self.dossier.only_here) {
            let items = match only.items.is_empty() {
                true => String::new(),
                false => format!(": {}", names(&only.items, 4)),
            };
            let sentence = match only.kind {
                OnlyHereKind::NoRemote => {
                    "I have no remote, so all of me exists only on this disk.".to_owned()
                }
                OnlyHereKind::RemoteGone | OnlyHereKind::NoBackup => {
                    format!("I may exist only on this disk: {}.", only.text)
                }
                _ => format!("Only on this disk I have {}{items}.", only.text),
            };
            speech.say(sentence, evidence);
        }
        if let Some(reason) = &grave.safe_because {
            let reason = reason.replace("it holds", "I hold");
            speech.say(
                format!("Nothing of mine exists only on this disk: {reason}."),
                risk,
            );
        }
        for doubt in &grave.doubts {
            speech.say(format!("I have a doubt: {doubt}."), risk);
        }
        if let Some(as_of) = &grave.as_of {
            speech.say(format!("I know my remotes {as_of}."), risk);
        }
        speech
    }
}

pub(super) fn todo_sentence(todo: &Memory) -> String {
    let (path, text) = (todo.file(), quoted(&todo.text));
    if todo.is_box() {
        format!("In `{path}` a box is still unchecked: {text}.")
    } else {
        format!("In `{path}` I left a note: {text}.")
    }
}

/// The added line that best shows what somebody was doing: a note to self, else the last one.
fn telling_line(diff: &str) -> Option<String> {
    let added = diff.lines().filter_map(|line| line.strip_prefix('+'));
    let added = added
        .filter(|line| tokens(line).nth(1).is_some() && !line.contains('`') && line.len() < 160);
    let note = added
        .clone()
        .find(|line| tokens(line).any(|word| ["TODO", "FIXME", "WIP", "XXX"].contains(&word)));
    note.or(added.clone().next_back())
        .map(|line| shortened(line, 160))
}
