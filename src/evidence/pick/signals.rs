//! What can be measured about an excerpt and its place in a line's record. Nothing here weighs or
//! vetoes: that is the model's work.

use std::collections::HashSet;

use super::cues::{Cue, cues, has_any};
use crate::evidence::history::Change;
use crate::evidence::record::{Authorship, Passage, Placing, Position, Route, Source};
use crate::evidence::sentences::excerpts::Excerpt;
use crate::evidence::sentences::is_thin;
use crate::evidence::topic::{Asks, Topic, Vocabulary, is_generic};
use crate::evidence::words::is_stop_word;

/// A signal that is left out is zero.
pub type Signals = Vec<(&'static str, f64)>;

/// The signals of each excerpt of a passage, with its index. What a commit wrote at other code is
/// left out unless it shares a word with the line or the question.
pub fn of(topic: &Topic, passage: &Passage) -> Vec<(usize, Signals)> {
    let excerpts = passage.words.excerpts();
    let ties = |excerpt: &Excerpt| {
        overlap(&topic.question, &excerpt.terms) + overlap(&topic.line, &excerpt.terms)
    };
    let is_elsewhere = passage.placing.is_none()
        && matches!(
            passage.words.source,
            Source::Comment | Source::Test | Source::Doc
        );
    let tightest = excerpts.iter().map(ties).fold(0.0, f64::max);
    if is_elsewhere && tightest == 0.0 {
        return Vec::new();
    }
    let mut shared = [
        of_question(topic),
        of_source(passage),
        of_passage(topic, excerpts),
    ]
    .concat();
    shared.extend(
        passage
            .authorship
            .iter()
            .flat_map(|it| of_commit(topic, it)),
    );
    shared.push((
        MECHANISM_ONLY,
        flag(explains_only_the_mechanism(topic, passage)),
    ));
    shared.extend(passage.placing.iter().flat_map(of_place));
    let each = excerpts.iter().enumerate().map(|(at, excerpt)| {
        let place = vec![
            ("subject", flag(excerpt.is_subject)),
            ("lateness", log(at)),
            ("looser_than_tightest", tightest - ties(excerpt)),
        ];
        (
            at,
            [
                shared.clone(),
                place,
                of_wording(excerpt),
                of_ties(topic, passage, excerpt),
            ]
            .concat(),
        )
    });
    each.collect()
}

pub const MECHANISM_ONLY: &str = "mechanism_only";

/// A value was asked about, and the message that brought in its line speaks of no value or size.
fn explains_only_the_mechanism(topic: &Topic, passage: &Passage) -> bool {
    let speaks_of_it =
        |it: &Excerpt| topic.has_amount_in(&it.text) || has_any(&it.text, &[Cue::Magnitude]);
    topic.asks == Asks::Value
        && passage.words.source.is_message()
        && passage
            .authorship
            .as_ref()
            .is_some_and(|it| it.change == Change::Introduced)
        && !passage.words.excerpts().iter().any(speaks_of_it)
}

fn flag(is_set: bool) -> f64 {
    f64::from(u8::from(is_set))
}

fn log(count: usize) -> f64 {
    (count as f64).ln_1p()
}

/// How many of a vocabulary's terms are used, each counting for its rarity.
fn overlap(vocabulary: &Vocabulary, terms: &HashSet<String>) -> f64 {
    terms.iter().filter_map(|term| vocabulary.get(term)).sum()
}

/// The share of a vocabulary that is used, up to 1.
fn coverage(vocabulary: &Vocabulary, terms: &HashSet<String>) -> f64 {
    overlap(vocabulary, terms) / vocabulary.values().sum::<f64>().max(0.01)
}

fn of_question(topic: &Topic) -> Signals {
    vec![
        ("bias", 1.0),
        ("bare", flag(topic.is_bare)),
        ("asks_value", flag(topic.asks == Asks::Value)),
        ("asks_setting", flag(topic.asks == Asks::Setting)),
        ("contrasts", flag(!topic.alternative.is_empty())),
        ("focus_breadth", topic.share_in(&topic.focus)),
        ("question_terms", log(topic.question.len())),
    ]
}

fn of_source(passage: &Passage) -> Signals {
    let source = passage.words.source;
    vec![
        ("message", flag(source.is_message())),
        ("merge", flag(source == Source::Merge)),
        ("deleted_comment", flag(source == Source::DeletedComment)),
        (
            "comment_elsewhere",
            flag(source == Source::Comment && passage.placing.is_none()),
        ),
        ("changelog", flag(source == Source::Changelog)),
        ("doc", flag(source == Source::Doc)),
        ("test", flag(source == Source::Test)),
        ("by_twin", flag(passage.route == Route::Twin)),
        (
            "by_definition",
            flag(matches!(passage.route, Route::Definition(_))),
        ),
        ("by_use", flag(matches!(passage.route, Route::Use(_)))),
        ("by_later", flag(passage.route == Route::Later)),
        ("outdated", flag(passage.is_outdated)),
    ]
}

fn of_passage(topic: &Topic, excerpts: &[Excerpt]) -> Signals {
    let all: HashSet<String> = excerpts
        .iter()
        .flat_map(|it| it.terms.iter().cloned())
        .collect();
    vec![
        ("excerpts", log(excerpts.len())),
        (
            "bullets",
            log(excerpts.iter().filter(|it| it.is_bullet).count()),
        ),
        ("passage_question", coverage(&topic.question, &all)),
        (
            "question_unmet",
            log(topic
                .question
                .keys()
                .filter(|term| !all.contains(*term))
                .count()),
        ),
        (
            "focus_unmet",
            flag(!topic.focus_terms.is_empty() && topic.focus_terms.is_disjoint(&all)),
        ),
        ("passage_line", coverage(&topic.line, &all)),
    ]
}

fn of_commit(topic: &Topic, commit: &Authorship) -> Signals {
    let subject = commit
        .message
        .excerpts()
        .first()
        .filter(|first| first.is_subject);
    let mut signals = vec![
        ("by_trail", 1.0),
        ("claim", commit.claim()),
        (
            "introduced",
            flag(matches!(
                commit.change,
                Change::Introduced | Change::Removed
            )),
        ),
        ("moved", flag(commit.change == Change::Moved)),
        ("cosmetic", flag(commit.is_cosmetic)),
        ("sweep", flag(commit.is_sweep)),
        ("share", commit.share),
        ("focus_share", commit.focus_share),
        (
            "left_the_focus_alone",
            flag(
                !topic.focus.is_empty() && commit.focus_share == 0.0 && !commit.took_what_is_missed,
            ),
        ),
        ("likeness", commit.likeness),
        ("took_what_is_missed", flag(commit.took_what_is_missed)),
        ("newer_commits", log(commit.newer)),
        ("commit_size", log(commit.size)),
        (
            "larger_than_smallest",
            log(commit.size) - log(commit.smallest),
        ),
        ("commit_files", log(commit.files)),
        ("hunk_size", log(commit.edit.lines)),
        ("repeats", log(commit.edit.repeats)),
    ];
    if let Some(subject) = subject {
        signals.extend([
            (
                "subject_question",
                coverage(&topic.question, &subject.terms),
            ),
            ("subject_line", overlap(&topic.line, &subject.terms)),
            (
                "subject_hunk",
                log(subject.terms.intersection(&commit.edit.near).count()),
            ),
            (
                "subject_rearranges",
                flag(has_any(&subject.text, &[Cue::Rearranges])),
            ),
            (
                "subject_repairs",
                flag(has_any(&subject.text, &[Cue::Repairs, Cue::Symptom])),
            ),
        ]);
    }
    signals
}

fn of_place(placing: &Placing) -> Signals {
    vec![
        ("over_block", flag(placing.position == Position::OverBlock)),
        ("nearby", flag(placing.position == Position::Nearby)),
        ("attached", flag(placing.is_attached())),
        ("governs", flag(placing.governs())),
        ("distance", log(placing.distance)),
        ("interrupted", flag(placing.is_interrupted)),
        ("documents", flag(placing.is_doc)),
        ("line_was_otherwise", 1.0 - placing.likeness),
    ]
}

fn of_wording(excerpt: &Excerpt) -> Signals {
    let text = excerpt.text.to_lowercase();
    let mut signals = vec![
        ("length", log(excerpt.terms.len())),
        ("thin", flag(is_thin(&text))),
        // Prose that argues has them, and a heading that reports does not.
        (
            "small_words",
            log(text.split(' ').filter(|word| is_stop_word(word)).count()),
        ),
    ];
    signals.extend(cues(&text).into_iter().map(|(_, name)| (name, 1.0)));
    signals
}

/// How the excerpt's own words tie it to the line, or to other code.
fn of_ties(topic: &Topic, passage: &Passage, excerpt: &Excerpt) -> Signals {
    let said = &excerpt.terms;
    let telling = || said.iter().filter(|term| !is_generic(term));
    let is_code = |term: &String| {
        [&topic.line, &topic.around, &topic.scope]
            .iter()
            .any(|it| it.contains_key(term))
    };
    let news = telling().filter(|term| !is_code(term)).count();
    let share = |count: usize| count as f64 / (said.len() + 1) as f64;
    let mut signals = vec![
        ("question", overlap(&topic.question, said)),
        ("question_covered", coverage(&topic.question, said)),
        ("alternative", overlap(&topic.alternative, said)),
        ("line", overlap(&topic.line, said)),
        ("line_covered", coverage(&topic.line, said)),
        ("around", overlap(&topic.around, said)),
        ("scope", overlap(&topic.scope, said)),
        ("value", flag(topic.has_amount_in(&excerpt.text))),
        ("words_not_in_code", log(news)),
        ("share_not_in_code", share(news)),
        ("names_focus", flag(!topic.focus_terms.is_disjoint(said))),
    ];
    if let Some(commit) = &passage.authorship {
        let (near, far): (Vec<_>, Vec<_>) =
            telling().partition(|it| commit.edit.near.contains(*it));
        let far = far.iter().filter(|it| commit.edit.anywhere.contains(**it));
        signals.extend([
            ("hunk", log(near.len())),
            ("share_in_hunk", share(near.len())),
            ("other_hunks", log(far.count())),
        ]);
    }
    signals
}
