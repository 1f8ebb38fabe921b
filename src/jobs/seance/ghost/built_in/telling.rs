//! Tells of one piece of evidence, in its own words.

use regex::regex;

use super::topic::LEAST_SHARE;
use super::work::todo_sentence;
use crate::evidence::bm25::Query;
use crate::evidence::comments::is_prose_file;
use crate::evidence::pick::sounds_like_a_reason;
use crate::evidence::sentences::{self, Form, SentenceKind, is_thin};
use crate::evidence::words::{shortened, tokens};
use crate::jobs::seance::ghost::question::Aspect;
use crate::jobs::seance::ghost::speech::{LONGEST_QUOTE, Speech, quoted};
use crate::jobs::seance::ghost::{Memory, MemoryKind};

const LONGEST_CODE: usize = 140;
/// A sentence shorter than this brings the next one along.
const SHORT_SENTENCE: usize = 70;

pub(super) struct Retelling<'a> {
    pub evidence: &'a Memory,
    pub speech: Speech,
    /// What it quotes.
    pub words: Vec<String>,
    /// How much of that is prose, beyond a subject.
    pub prose_bytes: usize,
    pub defines: bool,
    pub gives_reason: bool,
    /// It has only a name to tell.
    pub is_bare: bool,
    query: Option<&'a Query>,
    aspect: Aspect,
}

impl<'a> Retelling<'a> {
    /// With no query, the evidence was asked for by name.
    pub fn of(evidence: &'a Memory, query: Option<&'a Query>, aspect: Aspect) -> Self {
        let mut telling = Self {
            evidence,
            speech: Speech::default(),
            words: Vec::new(),
            prose_bytes: 0,
            defines: false,
            gives_reason: false,
            is_bare: false,
            query,
            aspect,
        };
        let (path, text) = (evidence.file(), evidence.text.as_str());
        match evidence.kind {
            MemoryKind::Commit => telling.commit(),
            MemoryKind::Todo => telling.say(todo_sentence(evidence), text),
            MemoryKind::File if !is_prose_file(path) => telling.source(),
            MemoryKind::File | MemoryKind::Readme => {
                let is_headed = evidence.kind == MemoryKind::Readme
                    && query.is_some_and(|query| query.share(&evidence.title) > LEAST_SHARE);
                let is_code = evidence.kind == MemoryKind::Readme && text.starts_with("    ");
                let (says, shows) = (format!("My `{path}` says"), format!("My `{path}` shows"));
                let is_told = (!is_code && telling.prose(&says, &paragraphs(text), is_headed))
                    || telling.code(&shows, text.lines()).is_some();
                if !is_told && evidence.kind == MemoryKind::Readme {
                    telling.say(format!("{shows} {}.", quoted(text)), text);
                }
            }
            MemoryKind::Uncommitted if evidence.is_diff => {
                let place = if path.is_empty() {
                    format!("my stash of {}", evidence.day())
                } else {
                    format!("my uncommitted `{path}`")
                };
                let added = text.lines().filter_map(|line| line.strip_prefix('+'));
                if telling.code(&format!("In {place} I have"), added).is_none() && path.is_empty() {
                    telling.say(
                        format!("I called {place} {}.", quoted(evidence.first_line())),
                        evidence.first_line(),
                    );
                }
            }
            _ => telling.say(
                format!("My record has {} ({}).", quoted(text), evidence.title),
                &format!("{} {text}", evidence.title),
            ),
        }
        if telling.speech.is_empty() {
            let name = if path.is_empty() {
                &evidence.title
            } else {
                path
            };
            telling.say(format!("I remember `{name}`."), path);
            telling.is_bare = true;
        }
        telling
    }

    fn say(&mut self, sentence: String, words: &str) {
        self.speech.say(sentence, self.evidence);
        self.words.push(words.to_owned());
    }

    fn overlap(&self, text: &str) -> usize {
        self.query.map_or(1, |query| query.overlap(text))
    }

    fn commit(&mut self) {
        let evidence = self.evidence;
        let (subject, author) = (
            evidence.first_line(),
            evidence.author.as_deref().unwrap_or_default(),
        );
        self.say(
            format!(
                "I remember {}, by {author} on {}.",
                quoted(subject),
                evidence.day()
            ),
            subject,
        );
        // Under a subject that names the topic, the whole message is about it.
        let is_on_topic = self
            .query
            .is_none_or(|query| query.share(subject) >= LEAST_SHARE);
        self.prose(
            "That commit says",
            &paragraphs(&evidence.text[subject.len()..]),
            is_on_topic,
        );
    }

    fn source(&mut self) {
        let (path, reading) = (self.evidence.file(), &self.evidence.reading);
        let line = self.code(
            &format!("In `{path}` I have"),
            reading.code.iter().map(String::as_str),
        );
        let own = reading
            .subjects
            .iter()
            .position(|&subject| subject.is_some() && subject == line);
        if !own
            .is_some_and(|own| self.prose("Its comment says", &reading.comments[own..=own], true))
        {
            let place = if line.is_some() {
                "nearby".to_owned()
            } else {
                format!("in `{path}`")
            };
            self.prose(&format!("A comment {place} says"), &reading.comments, false);
        }
    }

    /// Quotes the best sentence, which is the first among equals. Where all of the text `is_on_topic`,
    /// it need not repeat the query's words.
    fn prose(&mut self, lead: &str, paragraphs: &[Vec<String>], is_on_topic: bool) -> bool {
        let passages = paragraphs
            .iter()
            .flat_map(|sentences| (0..sentences.len()).map(|at| passage(&sentences[at..])));
        // A licence has a word on everything.
        let legal = regex!(r"(?i-u)copyright|licen[cs]e|warrant(?:y|ies)|liab(?:le|ility)");
        let is_wanted = |it: &str| !legal.is_match(it) || self.overlap("license licence") > 0;
        let passages = passages.filter(|it| !is_thin(it) && !it.ends_with(':') && is_wanted(it));
        let scored = passages.map(|passage| {
            let gives_reason = self.aspect == Aspect::Why && sounds_like_a_reason(&passage);
            let overlap = self.overlap(&passage);
            let rank = if is_on_topic {
                (usize::from(gives_reason), overlap.min(1))
            } else {
                (overlap, usize::from(gives_reason))
            };
            (rank, gives_reason, passage)
        });
        let best = scored
            .filter(|(rank, ..)| is_on_topic || rank.0 > 0)
            .min_by_key(|(rank, ..)| std::cmp::Reverse(*rank));
        let Some((_, gives_reason, passage)) = best else {
            return false;
        };
        (self.prose_bytes, self.gives_reason) = (passage.len(), gives_reason);
        self.say(format!("{lead} {}.", quoted(&passage)), &passage);
        true
    }

    /// Quotes the line that holds most of the query, and by preference defines something.
    /// Returns its index.
    fn code<'l>(&mut self, lead: &str, lines: impl Iterator<Item = &'l str>) -> Option<usize> {
        const DEFINING: &str = "def fn func function fun class struct interface trait enum const static define export pub public";
        const IMPORTING: &str = "import from use include require package using";
        let lines = lines
            .enumerate()
            .filter(|(_, line)| !line.contains('`') && tokens(line).nth(1).is_some());
        let scored = lines.map(|(index, line)| {
            let line = shortened(line, LONGEST_CODE);
            let opens_with = |words: &str| {
                tokens(&line)
                    .next()
                    .is_some_and(|first| words.split(' ').any(|word| word == first))
            };
            let defines = opens_with(DEFINING) || line.contains("= function");
            let is_import = opens_with(IMPORTING) || line.contains("require(");
            (
                (!is_import, self.overlap(&line), defines && !is_import),
                (index, line),
            )
        });
        let best = scored
            .filter(|(rank, _)| rank.1 > 0)
            .min_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let ((.., defines), (index, line)) = best?;
        self.defines = defines;
        self.say(format!("{lead} `{line}`."), &line);
        Some(index)
    }
}

/// The sentences of each unbroken run of prose.
fn paragraphs(text: &str) -> Vec<Vec<String>> {
    let sentences = sentences::split(text, Form::Text);
    let runs = sentences.chunk_by(|one, next| {
        (one.paragraph, one.kind, one.is_bullet) == (next.paragraph, next.kind, false)
    });
    let prose = runs.filter(|run| run[0].kind == SentenceKind::Prose);
    prose
        .map(|run| run.iter().map(|sentence| sentence.text.clone()).collect())
        .collect()
}

fn passage(sentences: &[String]) -> String {
    match sentences {
        [first, next, ..]
            if first.len() < SHORT_SENTENCE
                && first.ends_with('.')
                && next.ends_with('.')
                && first.len() + next.len() < LONGEST_QUOTE =>
        {
            format!("{first} {next}")
        }
        _ => shortened(sentences.first().map_or("", String::as_str), LONGEST_QUOTE),
    }
}
