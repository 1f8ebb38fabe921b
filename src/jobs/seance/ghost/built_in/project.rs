//! What the project is for, how it is run and what it is built on, from its README and manifests.

use super::life::top_three;
use super::names;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::count;
use crate::evidence::bm25::Query;
use crate::evidence::manifests::{self, ProjectManifest};
use crate::evidence::readme;
use crate::jobs::seance::ghost::question::Question;
use crate::jobs::seance::ghost::speech::{Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory};

const MOST_MANIFESTS: usize = 12;

impl Ghost {
    /// The nearest to the top first.
    fn manifests(&self, context: &Context) -> Result<Vec<(ProjectManifest, Memory)>> {
        let source = self.source(context)?;
        let paths = source.chunks.iter().map(|(file, _)| &source.files[*file].0);
        let mut found = Vec::from_iter(paths.enumerate().filter(|it| manifests::is_manifest(it.1)));
        found.retain(|(_, path)| crate::evidence::chunks::prior(path) >= 1.0);
        found.sort_by_key(|(_, path)| (path.matches('/').count(), path.starts_with('.')));
        let mut read = Vec::new();
        for (index, _) in found.into_iter().take(MOST_MANIFESTS) {
            let memory = self.chunk_at(context, index)?;
            read.extend(memory.map(|it| (manifests::read(it.file(), &it.text), it)));
        }
        Ok(read)
    }

    pub(crate) fn purpose(&self, context: &Context) -> Result<Speech> {
        let dossier = &self.dossier;
        let places = readme::descriptions(&dossier.paragraphs, &self.record.grave.name);
        let tell = |&at: &usize| (dossier.paragraphs[at].opening(), dossier.readme[at].clone());
        let mut found = Vec::from_iter(places.iter().take(2).map(tell));
        if found.is_empty() {
            let manifests = self.manifests(context)?.into_iter();
            found.extend(
                manifests
                    .filter_map(|(it, file)| Some((it.description?, file)))
                    .take(1),
            );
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
        if found.is_empty() && self.record.readme.is_none() {
            let sentence = "My record has no README to say what I was meant to be.";
            speech.say(sentence, &dossier.counts);
        }
        if found.is_empty() {
            speech.append(self.first_words(context)?);
        }
        let boxes = dossier.todos.iter().filter(|todo| todo.is_box());
        for (plan, lead) in boxes.zip(["One plan is still unchecked:", "So is"]) {
            speech.say(format!("{lead} {}.", quoted(&plan.text)), plan);
        }
        Ok(speech)
    }

    /// The README's notice that the project is over.
    pub(super) fn farewell(&self) -> Speech {
        let top = self
            .dossier
            .paragraphs
            .iter()
            .zip(&self.dossier.readme)
            .take(4);
        let notices = top.filter(|(it, _)| it.is_farewell() && !it.opening().is_empty());
        let tell = |(it, memory): (&readme::Paragraph, _)| {
            Speech::of(format!("My README says {}.", quoted(&it.opening())), memory)
        };
        notices.take(1).map(tell).collect()
    }

    pub(super) fn usage(&self, context: &Context, question: &Question) -> Result<Speech> {
        let mut speech = Speech::default();
        let Some(chore) = Query::new(&readme::chore_words(&question.text)) else {
            return Ok(speech);
        };
        let (paragraphs, subject) = (&self.dossier.paragraphs, Query::new(&question.topic()));
        for at in readme::instructions(paragraphs, &chore, subject.as_ref()) {
            let paragraph = &paragraphs[at];
            let place = match paragraph.heading.as_str() {
                "" => "My README".to_owned(),
                heading => format!("Under {} my README", quoted(heading)),
            };
            let sentence = match &paragraph.commands()[..] {
                [] => format!("{place} says {}.", quoted(&paragraph.text)),
                commands => format!("{place} gives {}.", names(commands, 3)),
            };
            speech.say(sentence, &self.dossier.readme[at]);
        }
        let (manifests, mut tasks) = (self.manifests(context)?, Speech::default());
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
        if let Some((tool, file)) = tool.filter(|_| tasks.is_empty() && speech.is_empty()) {
            speech.remark("I wrote down no instructions for that.".to_owned());
            speech.say(format!("Going by my `{}`, try {tool}.", file.file()), file);
        }
        speech.append(tasks.first(3));
        Ok(speech)
    }

    pub(super) fn built_on(&self, context: &Context) -> Result<Speech> {
        let (tally, languages) = self.languages(context)?;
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
        for (mut manifest, file) in self.manifests(context)? {
            manifest.dependencies.retain(|name| !told.contains(name));
            if !manifest.dependencies.is_empty() {
                let needs = names(&manifest.dependencies, 14);
                lists.say(format!("My `{}` asks for {needs}.", file.file()), &file);
                told.extend(manifest.dependencies);
            }
        }
        speech.append(lists.first(3));
        Ok(speech)
    }
}
