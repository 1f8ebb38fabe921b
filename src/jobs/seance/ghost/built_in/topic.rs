//! Answers about a subject: what is in doubt, its place in the history, and the best that is said.

use super::BuiltInAnswer;
use super::telling::Retelling;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::some_of;
use crate::evidence::bm25::Query;
use crate::evidence::comments::is_prose_file;
use crate::evidence::grammar::{tells_of_removal, with_synonyms};
use crate::evidence::words::negation::has_negation;
use crate::jobs::seance::ghost::memory::Recalled;
use crate::jobs::seance::ghost::question::{Aspect, Intent, Question};
use crate::jobs::seance::ghost::speech::{CitedIds, Speech, quoted};
use crate::jobs::seance::ghost::{Ghost, Memory, MemoryKind};

const MOST_MEMORIES: usize = 3;
const MOST_OF_A_KIND: usize = 2;
/// Against the best memory's score.
const LEAST_SCORE: f64 = 0.35;
/// Words that are scattered over a long text prove nothing: they must meet in what is quoted.
pub(super) const LEAST_SHARE: f64 = 0.6;

impl Ghost {
    pub(super) fn about_subject(
        &self,
        context: &Context,
        question: &Question,
        told: &CitedIds,
    ) -> Result<BuiltInAnswer> {
        let (doubts, recalled) = self.recall(context, question)?;
        let mut answer = BuiltInAnswer {
            is_silent: doubts.is_fatal || doubts.is_scattered,
            searched: true,
            ..BuiltInAnswer::default()
        };
        let list = |words: &[String]| {
            let words = Vec::from_iter(words.iter().map(|word| quoted(word)));
            some_of(&words, words.len(), 3).replace("” and “", "” or “")
        };
        let doubt = match &doubts.unknown[..] {
            [] => String::new(),
            _ if !told.is_empty() && !doubts.is_fatal => String::new(),
            words if doubts.is_fatal => {
                format!("I do not remember anything about {}.", list(words))
            }
            words => format!("Nothing in my record says {}.", list(words)),
        };
        answer.speech.remark(doubt);
        let Some(recalled) = recalled else {
            return Ok(answer);
        };

        // With half of the subject unknown, the rest is only worth a mention.
        let is_a_guess = doubts.is_fatal
            && !doubts.has_a_name
            && recalled.words.split(' ').count() <= doubts.unknown.len();
        let (mut events, mut is_still_there) = (Speech::default(), false);
        if told.is_empty() && !is_a_guess && !question.subject.iter().any(|it| it.is_verb) {
            events = self.what_was_done(context, &recalled, question)?;
            if events.is_empty() {
                (events, is_still_there) = self.comings_and_goings(context, &recalled, question)?;
            }
        }
        let mut known = told.clone();
        known.extend(events.sources().map(|memory| memory.id.clone()));
        let (mut said, meets) = best_tellings(&recalled, question, &known);
        // Some words may tell of its going, where no change shows it.
        let tells_of_it = |it: &Retelling| {
            let is_of_it = |words: &&String| recalled.nouns.share(words) > 0.9;
            it.evidence.kind == MemoryKind::Commit
                && it
                    .words
                    .iter()
                    .filter(is_of_it)
                    .any(|words| tells_of_removal(words))
        };
        if is_still_there && said.iter().any(tells_of_it) {
            said.retain(tells_of_it);
            (events, is_still_there) = (Speech::default(), false);
        }
        if question.aspect == Aspect::Why && !events.is_empty() {
            said.retain(|it| it.prose_bytes > 0);
        }
        said.truncate(match () {
            _ if is_a_guess => 1,
            _ if events.is_empty() => MOST_MEMORIES,
            _ => 1 + usize::from(question.aspect != Aspect::When),
        });
        // Words that give a reason for all of the subject come before the commit that began it.
        let is_plain =
            |it: &Retelling| it.gives_reason && recalled.nouns.share(&it.words.join(" ")) > 0.9;
        let leads = question.asks_of_removal.is_none()
            && !question.is_past
            && said.first().is_some_and(is_plain);
        let caveat = match () {
            _ if !told.is_empty() => String::new(),
            _ if !doubts.unknown.is_empty() => {
                format!("Going by {} alone:", quoted(&recalled.words))
            }
            _ if !doubts.is_scattered && (meets || !events.is_empty()) => String::new(),
            _ => "No one place speaks of all that. The closest:".to_owned(),
        };
        let with_example = |it: Retelling| match question.aspect {
            Aspect::How => {
                Speech::from_iter([it.speech, self.example_after(it.evidence).without(&known)])
            }
            _ => it.speech,
        };
        let said = Speech::from_iter(said.into_iter().map(with_example));
        let found = Speech::from_iter(if leads {
            [said, events.first(1)]
        } else {
            [events, said]
        });
        if !found.is_empty() {
            answer.speech.remark(caveat);
            if is_still_there {
                answer
                    .speech
                    .remark("I find no commit that took it away.".to_owned());
            }
            answer.speech.append(found);
        }
        answer.is_silent |= is_still_there;
        answer.related = recalled.found.into_iter().map(|it| it.0).collect();
        Ok(answer)
    }

    /// For "when did I upgrade the router?", the commits that say so.
    fn what_was_done(
        &self,
        context: &Context,
        recalled: &Recalled,
        question: &Question,
    ) -> Result<Speech> {
        let is_dated = !matches!(question.aspect, Aspect::How | Aspect::Where);
        let verbs = Query::new(&with_synonyms(&question.verbs));
        let Some(verbs) = verbs.filter(|_| is_dated && question.asks_of_removal.is_none()) else {
            return Ok(Speech::default());
        };
        let says_so = |it: &&Memory| {
            verbs.overlap(it.first_line()) > 0
                && recalled.nouns.share(it.first_line()) >= LEAST_SHARE
        };
        let memories = recalled.found.iter().map(|it| &it.0).filter(says_so);
        let commits = memories.filter_map(Memory::commit_index);
        let chosen = match question.aspect {
            Aspect::Latest => commits.min(),
            _ => commits.into_iter().next(),
        };
        let tell =
            |index| self.about_commit(context, index, question.aspect, Some(&recalled.sought));
        Ok(chosen.map(tell).transpose()?.unwrap_or_default())
    }

    /// Also says whether the question took the subject for gone, and nothing bears that out.
    fn comings_and_goings(
        &self,
        context: &Context,
        recalled: &Recalled,
        question: &Question,
    ) -> Result<(Speech, bool)> {
        let (sought, aspect) = (&recalled.sought, question.aspect);
        let asks_of_removal = question
            .asks_of_removal
            .or(recalled.is_former.then_some(true));
        // What is no longer there has gone, whichever verb was used to ask.
        let went = match asks_of_removal == Some(true) || !self.has(sought) {
            true => self.timeline(context, sought, aspect, true)?,
            false => Speech::default(),
        };
        let is_denied = went.is_empty() && question.asks_of_removal == Some(true);
        let is_dated = !matches!(aspect, Aspect::How | Aspect::Where);
        let came = || self.timeline(context, sought, aspect, false);
        let parts = match asks_of_removal.unwrap_or(aspect != Aspect::When) && !went.is_empty() {
            true if is_dated => vec![went],
            true => vec![went, came()?.first(1)],
            false if is_dated || asks_of_removal.is_some() || recalled.found.is_empty() => {
                vec![came()?, went.first(1)]
            }
            false => Vec::new(),
        };
        Ok((Speech::from_iter(parts), is_denied))
    }
}

/// The best of what was recalled, and whether the question's words meet in any of it.
fn best_tellings<'a>(
    recalled: &'a Recalled,
    question: &Question,
    known: &CitedIds,
) -> (Vec<Retelling<'a>>, bool) {
    let mut tellings = Vec::new();
    for (memory, score) in recalled.found.iter().filter(|it| !known.contains(&it.0.id)) {
        let telling = Retelling::of(memory, Some(&recalled.query), question.aspect);
        let place = if memory.kind == MemoryKind::Readme {
            &memory.title
        } else {
            memory.file()
        };
        let words = format!("{place} {}", telling.words.join(" "));
        let (share, closeness) = (
            recalled.nouns.share(&words),
            recalled.sought.closeness("", &words),
        );
        if share >= LEAST_SHARE || closeness > 0 {
            let fit = share * (1.0 + f64::from(closeness));
            let met = if question.is_yes_or_no {
                recalled.query.share(&words)
            } else {
                share
            };
            tellings.push((
                score * fit * worth(&telling, recalled, question),
                met,
                telling,
            ));
        }
    }
    tellings.sort_by(|one, other| other.0.total_cmp(&one.0));
    let best = tellings.first().map_or(0.0, |it| it.0);
    tellings.retain(|it| it.0 >= best * LEAST_SCORE);
    let meets = tellings.iter().any(|it| it.1 >= LEAST_SHARE);

    let mut told: Vec<Retelling> = Vec::new();
    for (.., telling) in tellings {
        let memory = telling.evidence;
        let others = told.iter().map(|other| other.evidence);
        let of_kind = Vec::from_iter(others.filter(|other| other.kind == memory.kind));
        let is_same_file =
            memory.kind == MemoryKind::File && of_kind.iter().any(|it| it.path == memory.path);
        let was_said = |words: &String| {
            let mut said = told.iter().flat_map(|other| &other.words);
            said.any(|said| said.contains(words) || words.contains(said))
        };
        let has_room = of_kind.len() < MOST_OF_A_KIND || question.aspect == Aspect::Where;
        if told.len() < MOST_MEMORIES
            && has_room
            && !is_same_file
            && !telling.words.iter().any(was_said)
        {
            told.push(telling);
        }
    }
    (told, meets)
}

/// BM25 says how much a memory is about the subject. This says how much it would tell.
fn worth(telling: &Retelling, recalled: &Recalled, question: &Question) -> f64 {
    let (memory, file) = (telling.evidence, telling.evidence.file());
    let liking = match (memory.kind, question.intent, question.aspect) {
        (MemoryKind::Todo, Some(Intent::Todos), _) => 4.0,
        (MemoryKind::Todo | MemoryKind::Uncommitted, Some(Intent::WhereWasI), _) => 2.5,
        (MemoryKind::Readme, ..) if question.is_how_to => 4.0,
        (MemoryKind::Commit, _, Aspect::When | Aspect::Latest) => 2.0,
        (MemoryKind::Commit, ..) if question.is_yes_or_no => 1.5,
        (MemoryKind::Commit | MemoryKind::Readme, _, Aspect::Why) => 1.3,
        (MemoryKind::File, _, Aspect::Where) if !is_prose_file(file) => 3.0,
        (MemoryKind::File | MemoryKind::Readme, _, Aspect::How) => {
            1.15 + 0.8 * recalled.nouns.share(file)
        }
        _ => 1.0,
    };
    let explains = 0.7 + 0.5 * telling.prose_bytes.min(160) as f64 / 160.0;
    let bonus = |applies: bool, factor: f64| if applies { factor } else { 1.0 };
    // "Why doesn't it build?" is best met by "it doesn't build".
    let agrees = has_negation(&question.text) && has_negation(&telling.words.join(" "));
    let says_the_verb = memory.kind == MemoryKind::Commit
        && recalled.query.overlap(memory.first_line())
            > recalled.nouns.overlap(memory.first_line());
    let liking =
        liking * bonus(says_the_verb, 2.0) * bonus(agrees, 2.0) * bonus(telling.is_bare, 0.4);
    match question.aspect {
        Aspect::How | Aspect::Where => liking * explains * bonus(telling.defines, 1.25),
        Aspect::Why => liking * explains * bonus(telling.gives_reason, 1.5),
        Aspect::When | Aspect::Latest => liking,
    }
}
