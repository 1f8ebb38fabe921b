//! What the project is for, how it is run and what it is built on, from its README and manifests.

use super::life::top_three;
use super::names;
use crate::base::error::Result;
use crate::base::text::count;
use crate::evidence::bm25::Query;
use crate::evidence::chunks::file_prior;
use crate::evidence::manifests::{self, ProjectManifest};
use crate::evidence::readme;
use crate::jobs::seance::ghost::question::Question;
use crate::jobs::seance::ghost::speech::{Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory};

const MOST_MANIFESTS: usize = 12;
const MOST_COMMANDS: usize = 5;

impl Ghost {
    /// The nearest to the top first.
    fn manifests(&self) -> Vec<(ProjectManifest, Memory)> {
        let chunks = self.corpus.chunks().iter().enumerate();
        let openings = chunks.filter(|(_, (_, chunk))| chunk.lines.start == 0);
        let paths = openings.map(|(index, (file, _))| (index, &self.corpus.files[*file].0));
        let mut found = Vec::from_iter(paths.filter(|it| manifests::is_manifest(it.1)));
        found.retain(|(_, path)| file_prior(path) >= 1.0);
        found.sort_by_key(|(_, path)| (path.matches('/').count(), path.starts_with('.')));
        let files = found.iter().filter_map(|it| self.chunk_at(it.0));
        let read = files.map(|it| (manifests::read(it.file(), &it.text), it));
        read.take(MOST_MANIFESTS).collect()
    }

    pub(crate) fn purpose(&self) -> Result<Speech> {
        let dossier = &self.dossier;
        let places = readme::descriptions(&dossier.paragraphs, &self.record.grave.name);
        let tell = |&at: &usize| (dossier.paragraphs[at].opening(), dossier.readme[at].clone());
        let mut found = Vec::from_iter(places.iter().take(2).map(tell));
        if found.len() < 2 {
            let manifests = self.manifests().into_iter();
            let mut declared = manifests.filter_map(|(it, file)| Some((it.description?, file)));
            let is_new = |words: &String| !found.iter().any(|it| it.0.contains(words));
            let declared = declared.next().filter(|it| is_new(&it.0));
            found.extend(declared);
        }
        let mut speech = Speech::default();
        for ((words, memory), says) in found
            .iter()
            .zip(["says what I was meant to be:", "also says"])
        {
            speech.say(
                format!("My `{}` {says} {}.", memory.file(), quoted(words)),
                memory,
            );
        }
        if let Some(&at) = places
            .first()
            .filter(|&&at| dossier.paragraphs[at].has_a_tagline())
        {
            let title = quoted(&dossier.paragraphs[at].heading);
            speech.say(format!("Its title is {title}."), &dossier.readme[at]);
        }
        if found.is_empty() && self.record.readme.is_none() {
            let sentence = "My record has no README to say what I was meant to be.";
            speech.say(sentence, &dossier.counts);
        }
        if found.is_empty() {
            speech.append(self.first_words()?);
        }
        let boxes = dossier.todos.iter().filter(|todo| todo.is_box());
        for (plan, lead) in boxes.zip(["One plan is still unchecked:", "So is"]) {
            speech.say(format!("{lead} {}.", quoted(&plan.text)), plan);
        }
        Ok(speech)
    }

    /// The README's notice that the project is over.
    pub(super) fn end_notice(&self) -> Speech {
        let all = self.dossier.paragraphs.iter().zip(&self.dossier.readme);
        // Further down, it is more often a feature that is deprecated.
        let of_the_project = all
            .enumerate()
            .filter(|(at, it)| *at < 4 || it.0.is_of_the_project());
        let notices = of_the_project.map(|it| it.1);
        let notices = notices.filter(|(it, _)| it.announces_the_end() && !it.opening().is_empty());
        let tell = |(it, memory): (&readme::Paragraph, _)| {
            Speech::of(format!("My README says {}.", quoted(&it.opening())), memory)
        };
        notices.take(2).map(tell).collect()
    }

    /// The commands that a paragraph of the README leads up to.
    pub(super) fn example_after(&self, memory: &Memory) -> Speech {
        let (paragraphs, readme) = (&self.dossier.paragraphs, &self.dossier.readme);
        let at = readme.iter().position(|it| it.id == memory.id);
        match at.and_then(|at| Some((at, paragraphs.get(at..at + 2)?))) {
            Some((at, [lead, next])) if !lead.is_code() && lead.heading == next.heading => {
                match &next.commands()[..] {
                    [] => Speech::default(),
                    all => Speech::of(
                        format!("It goes on with {}.", names(all, MOST_COMMANDS)),
                        &readme[at + 1],
                    ),
                }
            }
            _ => Speech::default(),
        }
    }

    pub(super) fn usage(&self, question: &Question) -> Speech {
        let mut speech = Speech::default();
        let Some(chore) = Query::new(&readme::chore_words(&question.text)) else {
            return speech;
        };
        let (paragraphs, subject) = (&self.dossier.paragraphs, Query::new(&question.topic()));
        let places = readme::instructions(paragraphs, &chore, subject.as_ref());
        let has_commands = places.iter().any(|&at| paragraphs[at].is_code());
        for at in places {
            let paragraph = &paragraphs[at];
            let place = match paragraph.heading.as_str() {
                "" => "My README".to_owned(),
                heading => format!("Under {} my README", quoted(heading)),
            };
            let sentence = match &paragraph.commands()[..] {
                [] => format!("{place} says {}.", quoted(&paragraph.text)),
                commands => format!("{place} gives {}.", names(commands, MOST_COMMANDS)),
            };
            speech.say(sentence, &self.dossier.readme[at]);
        }
        let (manifests, mut tasks) = (self.manifests(), Speech::default());
        for (manifest, file) in &manifests {
            for (name, command) in manifest.tasks.iter().filter(|it| chore.overlap(&it.0) > 0) {
                let command = command
                    .iter()
                    .filter(|it| file.text.contains(*it) && !it.contains('`'));
                let runs = String::from_iter(
                    command.map(|it| format!(", which runs {}", names(&[it], 1))),
                );
                tasks.say(
                    format!("My `{}` has the task `{name}`{runs}.", file.file()),
                    file,
                );
            }
        }
        let tool = manifests
            .iter()
            .find_map(|(it, file)| Some((it.tool?, file)));
        if let Some((tool, file)) = tool.filter(|_| tasks.is_empty() && !has_commands) {
            if speech.is_empty() {
                speech.remark("I wrote down no instructions for that.".to_owned());
            }
            speech.say(format!("Going by `{}`, try {tool}.", file.title), file);
        }
        speech.append(tasks.first(3));
        speech
    }

    pub(super) fn built_on(&self, question: &Question) -> Speech {
        let (tally, languages) = self.languages();
        let share = |name: &str, lines| format!("{name} ({})", count(lines, "line"));
        let mut speech = top_three("I am written in", &languages, share, &tally);
        let paragraphs = self.dossier.paragraphs.iter().zip(&self.dossier.readme);
        for (words, memory) in paragraphs
            .filter_map(|(it, memory)| Some((it.built_on()?, memory)))
            .take(2)
        {
            speech.say(format!("My README says {}.", quoted(&words)), memory);
        }
        let (mut told, mut lists) = (Vec::new(), Speech::default());
        for (mut manifest, file) in self.manifests() {
            manifest.dependencies.retain(|name| !told.contains(name));
            if !manifest.dependencies.is_empty() {
                let needs = names(&manifest.dependencies, 20);
                lists.say(format!("My `{}` asks for {needs}.", file.file()), &file);
                told.extend(manifest.dependencies);
            }
        }
        if lists.is_empty() && !question.text.contains("language") {
            speech.remark("I find no list of my dependencies.".to_owned());
        }
        speech.append(lists.first(3));
        speech
    }
}
