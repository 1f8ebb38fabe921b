//! Tells what was recalled about a topic, in the record's own words.

use super::work::todo_sentence;
use crate::evidence::bm25::Query;
use crate::evidence::comments::{self, is_prose_file};
use crate::evidence::sentences::{self, Form, Kind};
use crate::evidence::words::tokens;
use crate::seance::ghost::memory::Recalled;
use crate::seance::ghost::question::{Intent, Question};
use crate::seance::ghost::speech::{Speech, quoted, shortened};
use crate::seance::ghost::{Evidence, EvidenceKind};
use crate::verify::quotes::is_thin;

const MOST_MEMORIES: usize = 4;
/// Against the best memory's score.
const LEAST_SCORE: f64 = 0.35;
/// Words that are scattered over a long text prove nothing: they must meet in what is quoted.
const LEAST_SHARE: f64 = 0.6;
const LONGEST_CODE: usize = 140;

pub(super) fn tell(recalled: &Recalled, query: &Query, question: &Question) -> Speech {
    let liking = |evidence: &Evidence| match (evidence.kind, question.intent) {
        (EvidenceKind::Todo, Some(Intent::Todos)) => 4.0,
        (EvidenceKind::Todo | EvidenceKind::Uncommitted, Some(Intent::Whereabouts)) => 2.0,
        (EvidenceKind::Commit, _) if question.wants_history => 1.5,
        (EvidenceKind::File | EvidenceKind::Readme, None) if !question.wants_history => 1.2,
        _ => 1.0,
    };
    let mut memories: Vec<_> = recalled
        .found
        .iter()
        .map(|(evidence, score)| (evidence, score * liking(evidence)))
        .collect();
    memories.sort_by(|one, other| other.1.total_cmp(&one.1));
    let mut speech = Speech::default();
    let mut told: Vec<(&Evidence, f64)> = Vec::new();
    let mut said = String::new();
    for (evidence, score) in memories {
        let of_kind = || told.iter().filter(|(other, _)| other.kind == evidence.kind);
        let is_repeat = of_kind().count() == 2
            || of_kind().any(|(other, _)| other.path.is_some() && other.path == evidence.path);
        if is_repeat
            || told
                .first()
                .is_some_and(|(_, best)| score < best * LEAST_SCORE)
        {
            continue;
        }
        let telling = Telling::of(evidence, Some(query));
        let is_new = telling
            .words
            .iter()
            .all(|words| !said.contains(words.trim_end_matches('.')));
        if is_new
            && query.share(&format!("{} {}", evidence.file(), telling.words.join(" ")))
                >= LEAST_SHARE
        {
            said.extend(telling.words);
            speech.append(telling.speech);
            told.push((evidence, score));
        }
        if told.len() == MOST_MEMORIES {
            break;
        }
    }
    speech
}

/// For evidence that was asked for by name.
pub(super) fn recite(evidence: &Evidence) -> Speech {
    Telling::of(evidence, None).speech
}

/// Sentences about one piece of evidence, and the words of it that they quote.
#[derive(Default)]
struct Telling {
    speech: Speech,
    words: Vec<String>,
}

impl Telling {
    fn of(evidence: &Evidence, query: Option<&Query>) -> Self {
        let mut telling = Self::default();
        let mut say = |sentence: String, words: &str| {
            telling.speech.say(sentence, [evidence]);
            telling.words.push(words.to_owned());
        };
        let (path, text) = (evidence.file(), evidence.text.as_str());
        match evidence.kind {
            EvidenceKind::Commit => {
                let (subject, author) = (
                    evidence.first_line(),
                    evidence.author.as_deref().unwrap_or_default(),
                );
                say(
                    format!(
                        "I remember {}, by {author} on {}.",
                        quoted(subject),
                        evidence.day()
                    ),
                    subject,
                );
                let body = text.split_once('\n').map_or("", |(_, body)| body);
                let subject_says_it = query.is_none_or(|query| query.share(subject) >= LEAST_SHARE);
                if let Some(sentence) = best_sentence(body, query, subject_says_it) {
                    say(
                        format!("That commit says {}.", quoted(&sentence)),
                        &sentence,
                    );
                }
            }
            EvidenceKind::Todo => say(
                todo_sentence(evidence.title.starts_with("unchecked"), evidence),
                text,
            ),
            EvidenceKind::File if !is_prose_file(path) => {
                let scanned = comments::scan(path, text);
                let remarks: Vec<&str> = scanned
                    .blocks
                    .iter()
                    .map(|block| block.text.as_str())
                    .collect();
                let lines = (1..=text.lines().count()).map(|line| scanned.code(line));
                let code = best_line(lines, query);
                if let Some(code) = &code {
                    say(format!("In `{path}` I have `{code}`."), code);
                }
                if let Some(remark) = best_sentence(&remarks.join("\n\n"), query, false) {
                    let place = if code.is_some() {
                        "there".to_owned()
                    } else {
                        format!("in `{path}`")
                    };
                    say(
                        format!("A comment {place} says {}.", quoted(&remark)),
                        &remark,
                    );
                }
            }
            EvidenceKind::File | EvidenceKind::Readme => {
                if let Some(sentence) = best_sentence(text, query, false) {
                    say(
                        format!("My `{path}` says {}.", quoted(&sentence)),
                        &sentence,
                    );
                } else if let Some(code) = best_line(text.lines(), query) {
                    say(format!("My `{path}` shows `{code}`."), &code);
                }
            }
            EvidenceKind::Uncommitted if evidence.is_diff => {
                let added = text.lines().filter_map(|line| line.strip_prefix('+'));
                let place = if path.is_empty() {
                    format!("my stash of {}", evidence.day())
                } else {
                    format!("my uncommitted `{path}`")
                };
                if let Some(code) = best_line(added, query) {
                    say(format!("In {place} I have `{code}`."), &code);
                } else if path.is_empty() {
                    say(
                        format!("I called {place} {}.", quoted(evidence.first_line())),
                        evidence.first_line(),
                    );
                }
            }
            _ => say(
                format!("My record has {} ({}).", quoted(text), evidence.title),
                &format!("{} {text}", evidence.title),
            ),
        }
        if telling.speech.is_empty() {
            telling
                .speech
                .say(format!("I remember `{}`.", evidence.title), [evidence]);
            telling.words.push(path.to_owned());
        }
        telling
    }
}

/// The sentence that holds most of the query; the first among equals. With `any`, one that
/// holds none of it will do.
fn best_sentence(text: &str, query: Option<&Query>, any: bool) -> Option<String> {
    let sentences = sentences::split(text, Form::Text).into_iter();
    let prose = sentences.filter(|sentence| {
        sentence.kind == Kind::Prose && !is_thin(&sentence.text) && !sentence.text.ends_with(':')
    });
    let scored = prose.map(|sentence| {
        let overlap = query.map_or(1, |query| query.overlap(&shortened(&sentence.text, 240)));
        let is_full = tokens(&sentence.text).count() > 4;
        (overlap, is_full, sentence.text)
    });
    let best = scored
        .filter(|&(overlap, ..)| any || overlap > 0)
        .rev()
        .max_by_key(|&(overlap, is_full, _)| (overlap, is_full));
    best.map(|(.., text)| text)
}

/// The line that holds most of the query, and by preference defines something.
fn best_line<'a>(lines: impl Iterator<Item = &'a str>, query: Option<&Query>) -> Option<String> {
    const DEFINING: &str = "def fn func function fun class struct interface type enum const static define export pub public";
    const IMPORTING: &str = "import from use include require package using";
    let lines = lines.filter(|line| !line.contains('`') && tokens(line).nth(1).is_some());
    let scored = lines.map(|line| {
        let line = shortened(line, LONGEST_CODE);
        let opens_with = |words: &str| {
            tokens(&line)
                .next()
                .is_some_and(|first| words.split(' ').any(|word| word == first))
        };
        let overlap = query.map_or(1, |query| query.overlap(&line));
        (
            (
                overlap > 0,
                !opens_with(IMPORTING),
                overlap,
                opens_with(DEFINING),
            ),
            line,
        )
    });
    let scored: Vec<_> = scored.filter(|((matches, ..), _)| *matches).collect();
    scored
        .into_iter()
        .rev()
        .max_by_key(|(score, _)| *score)
        .map(|(_, line)| line)
}
