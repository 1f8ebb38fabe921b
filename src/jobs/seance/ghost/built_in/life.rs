//! Answers about the project itself: its birth, purpose, authors and death.

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::{capitalised, count, some_of};
use crate::evidence::sentences::{self, Form, SentenceKind};
use crate::evidence::words::{is_cjk, shortened, tokens};
use crate::jobs::seance::ghost::speech::{Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory};
use crate::jobs::seance::report::{GraveStatus, OmenKind};

const MANIFESTS: [&str; 6] = [
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "composer.json",
    "pubspec.yaml",
];

impl Ghost {
    pub(crate) fn death(&self) -> Speech {
        let (grave, dossier) = (&self.record.grave, &self.dossier);
        let mut speech = Speech::default();
        if grave.status == GraveStatus::Stillborn {
            speech.say("I was stillborn: I never had a commit.", &dossier.dates);
            speech.append(self.uncommitted(2));
            return speech;
        }
        let sign = grave.last_sign.as_ref();
        let Some((died, cause)) = grave.died.zip(grave.cause) else {
            let sign = sign.map_or(String::new(), |sign| {
                format!(
                    ": my last sign of life was {}, on {}",
                    sign.text,
                    sign.date.day()
                )
            });
            speech.say(format!("I am still alive{sign}."), &dossier.dates);
            speech.append(self.last_words(1));
            return speech;
        };
        let lived = grave.lived.as_ref().filter(|_| !grave.shallow);
        let lived = lived.map_or(String::new(), |lived| format!(", having lived {lived}"));
        speech.say(format!("I died on {}{lived}.", died.day()), &dossier.dates);
        speech.say(
            format!("The coroner's guess at the cause is “{cause}”."),
            &dossier.cause,
        );
        // What the coroner went by comes first.
        let mut omens: Vec<_> = self.record.omens.iter().zip(&dossier.omens).collect();
        omens.retain(|(omen, _)| omen.kind != OmenKind::Successor);
        omens.sort_by_key(|(omen, _)| !grave.cause_evidence.contains(&omen.text));
        omens.truncate(3);
        for (omen, evidence) in &omens {
            speech.say(first_person(&omen.text), evidence);
        }
        if omens.is_empty() && dossier.successor.is_none() {
            for reason in &grave.cause_evidence {
                speech.say(first_person(reason), &dossier.cause);
            }
        }
        if !omens.iter().any(|(omen, _)| {
            grave
                .last_words
                .as_ref()
                .is_some_and(|words| omen.text.contains(words))
        }) {
            speech.append(self.last_words(1));
        }
        speech.append(self.successor());
        speech
    }

    pub(crate) fn successor(&self) -> Speech {
        let (Some(next), Some(evidence)) = (&self.record.grave.successor, &self.dossier.successor)
        else {
            return Speech::default();
        };
        let (day, name, words) = (next.born.day(), &next.name, quoted(&next.first_words));
        Speech::of(
            format!("On {day} my author began `{name}`, with {words}."),
            evidence,
        )
    }

    pub(crate) fn birth(&self, context: &Context) -> Result<Speech> {
        let (grave, dates) = (&self.record.grave, &self.dossier.dates);
        let Some(born) = grave
            .born
            .filter(|_| grave.status != GraveStatus::Stillborn)
        else {
            return Ok(self.death());
        };
        let sentence = match (&grave.lived, grave.status) {
            _ if grave.shallow => format!(
                "The oldest commit in this shallow clone is from {}.",
                born.day()
            ),
            (Some(lived), GraveStatus::Alive) => {
                format!("I was born on {}, and have lived {lived}.", born.day())
            }
            (Some(lived), _) => format!("I was born on {}, and lived {lived}.", born.day()),
            (None, _) => format!("I was born on {}.", born.day()),
        };
        let mut speech = Speech::of(sentence, dates);
        speech.append(self.first_words(context)?);
        Ok(speech)
    }

    fn first_words(&self, context: &Context) -> Result<Speech> {
        let Some(first) = self.first_commit(context)? else {
            return Ok(Speech::default());
        };
        let (author, day) = (first.author.clone().unwrap_or_default(), first.day());
        let subject = quoted(first.first_line());
        let sentence = format!("{author} wrote my first commit, {subject}, on {day}.");
        Ok(Speech::of(sentence, &first))
    }

    pub(crate) fn size(&self) -> Speech {
        let commits = count(self.record.counts.commits, "commit");
        let authors = count(self.record.counts.authors, "author");
        let files = count(self.record.counts.files, "file");
        let sentence = format!("My record counts {commits} by {authors}, and {files}.");
        Speech::of(sentence, &self.dossier.counts)
    }

    pub(crate) fn authorship(&self, context: &Context) -> Result<Speech> {
        let (evidence, authors) = self.authors(context)?;
        let mostly = if authors.len() > 3 { "mostly " } else { "" };
        let share = |name: &str, commits| format!("{name} with {}", count(commits, "commit"));
        let mut speech = top_three(
            &format!("I was written {mostly}by"),
            &authors,
            share,
            &evidence,
        );
        if self.record.counts.authors > 3 {
            speech.append(self.total(self.record.counts.authors, "author"));
        }
        speech.append(self.first_words(context)?);
        Ok(speech)
    }

    pub(crate) fn made_of(&self, context: &Context) -> Result<Speech> {
        let (evidence, languages) = self.languages(context)?;
        let share = |name: &str, lines| format!("{name} ({})", count(lines, "line"));
        Ok(top_three("I am written in", &languages, share, &evidence))
    }

    pub(crate) fn purpose(&self, context: &Context) -> Result<Speech> {
        let mut speech = Speech::default();
        if let Some((words, evidence)) = self.description(context)? {
            speech.say(
                format!(
                    "My `{}` says what I was meant to be: {}.",
                    evidence.file(),
                    quoted(&words)
                ),
                &evidence,
            );
        } else if self.record.readme.is_none() {
            speech.say(
                "My record has no README to say what I was meant to be.",
                &self.dossier.counts,
            );
        }
        if speech.sources().all(|evidence| evidence.path.is_none()) {
            speech.append(self.first_words(context)?);
        }
        let boxes = self.dossier.todos.iter().filter(|todo| todo.is_box());
        for (plan, lead) in boxes.zip(["One plan is still unchecked:", "So is"]) {
            speech.say(format!("{lead} {}.", quoted(&plan.text)), plan);
        }
        Ok(speech)
    }

    /// The project in its own words: from the top of its README, else from its manifest.
    pub(crate) fn description(&self, context: &Context) -> Result<Option<(String, Memory)>> {
        let mut candidates = self
            .dossier
            .readme
            .iter()
            .take(10)
            .filter_map(|paragraph| Some((opening(paragraph)?, paragraph)));
        let name = self.record.grave.name.to_lowercase();
        let defines = |words: &str| {
            let words = words.to_lowercase();
            words
                .split_once(" is ")
                .is_some_and(|(subject, _)| subject.trim_matches(['`', '*', '{', '}']) == name)
        };
        let definition = candidates.clone().find(|(words, _)| defines(words));
        if let Some((words, paragraph)) = definition.or_else(|| candidates.next()) {
            return Ok(Some((words, paragraph.clone())));
        }
        let source = self.source(context)?;
        let index = source.chunks.iter().position(|(file, chunk)| {
            let (path, text) = &source.files[*file];
            MANIFESTS.contains(&path.as_str()) && described(&text[chunk.bytes.clone()]).is_some()
        });
        let manifest = index
            .map(|index| self.chunk_at(context, index))
            .transpose()?
            .flatten();
        Ok(manifest.and_then(|manifest| Some((described(&manifest.text)?.to_owned(), manifest))))
    }

    pub(crate) fn usage(&self) -> Speech {
        const HEADINGS: [&str; 8] = [
            "install", "usage", "start", "run", "build", "setup", "실행", "설치",
        ];
        let relevant = self.dossier.readme.iter().filter(|paragraph| {
            let title = paragraph.title.to_lowercase();
            HEADINGS.iter().any(|heading| title.contains(heading))
        });
        let mut speech = Speech::default();
        let commands = relevant.clone().filter_map(|paragraph| {
            let command = paragraph
                .text
                .strip_prefix("    ")?
                .lines()
                .find(|line| !line.trim().starts_with('#'))?;
            (!command.contains('`')).then(|| (shortened(command, 160), paragraph))
        });
        for (command, paragraph) in commands.take(3) {
            let (_, heading) = paragraph.title.split_once(' ').unwrap_or_default();
            speech.say(
                format!("Under {} my README gives `{command}`.", quoted(heading)),
                paragraph,
            );
        }
        if let Some(paragraph) = relevant.clone().next().filter(|_| speech.is_empty()) {
            speech.say(
                format!("My README says {}.", quoted(&paragraph.text)),
                paragraph,
            );
        }
        speech
    }
}

fn top_three(
    lead: &str,
    totals: &[(String, usize)],
    share: fn(&str, usize) -> String,
    evidence: &Memory,
) -> Speech {
    let shares = Vec::from_iter(totals.iter().take(3).map(|(name, it)| share(name, *it)));
    match shares.len() {
        0 => Speech::default(),
        told => Speech::of(format!("{lead} {}.", some_of(&shares, told, 3)), evidence),
    }
}

/// The first sentences of a paragraph, if they could describe a project.
fn opening(paragraph: &Memory) -> Option<String> {
    const BESIDE_THE_POINT: [&str; 12] = [
        "bootstrapped with",
        "this template",
        "generated with",
        "table of contents",
        "licen",
        "sponsor",
        "install",
        "getting started",
        "contributing",
        "available scripts",
        "learn more",
        "deploy on",
    ];
    let sentences = sentences::split(&paragraph.text, Form::Text);
    let prose = sentences
        .iter()
        .take_while(|sentence| sentence.kind == SentenceKind::Prose && !sentence.is_bullet);
    let mut words = String::new();
    for sentence in prose.take(2) {
        if words.len() < 60 {
            words.extend([&sentence.text, " "]);
        }
    }
    let about = format!("{} {words}", paragraph.title).to_lowercase();
    let is_enough =
        tokens(&words).count() >= 3 || words.chars().filter(|&c| is_cjk(c)).count() >= 5;
    let is_menu = words.matches(['|', '·', '•']).count() > 1;
    let is_relevant = !BESIDE_THE_POINT.iter().any(|phrase| about.contains(phrase));
    (is_enough && is_relevant && !is_menu && !paragraph.text.starts_with("    ")).then_some(words)
}

fn described(manifest: &str) -> Option<&str> {
    manifest.lines().find_map(|line| {
        let value = line
            .trim_start_matches([' ', '\t', '"'])
            .strip_prefix("description")?;
        let value = value.trim_matches([' ', '"', '\'', ':', '=', ',', '\r']);
        (tokens(value).count() > 1).then_some(value)
    })
}

/// The coroner speaks of "it". Quoted words are left alone.
fn first_person(omen: &str) -> String {
    let (ours, quote) = omen.split_at(omen.find('"').unwrap_or(omen.len()));
    let swaps = [
        (" it holds ", " I hold "),
        (" it has ", " I have "),
        (" it is ", " I am "),
        (" its ", " my "),
        (" it ", " I "),
    ];
    let ours = swaps.iter().fold(format!(" {ours}"), |text, (from, to)| {
        text.replace(from, to)
    });
    format!("{}{quote}.", capitalised(&ours[1..]))
}
