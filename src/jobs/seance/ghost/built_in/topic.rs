//! Answers about a subject: what is in doubt, its place in the history, and the best that is said.

use super::BuiltInAnswer;
use super::telling::Telling;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::text::some_of;
use crate::evidence::comments::is_prose_file;
use crate::evidence::words::negation::has_negation;
use crate::jobs::seance::ghost::memory::Recalled;
use crate::jobs::seance::ghost::question::{Angle, Intent, Question};
use crate::jobs::seance::ghost::speech::{Speech, Told, quoted};
use crate::jobs::seance::ghost::{Ghost, MemoryKind};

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
        told: &Told,
    ) -> Result<BuiltInAnswer> {
        let (doubts, recalled) = self.recall(context, question)?;
        let mut answer = BuiltInAnswer {
            is_silent: doubts.is_fatal,
            searched: true,
            ..BuiltInAnswer::default()
        };
        let list = |words: &[String]| {
            let words = Vec::from_iter(words.iter().map(|word| quoted(word)));
            some_of(&words, words.len(), 3).replace("” and “", "” or “")
        };
        let doubt = match &doubts.unknown[..] {
            [] => String::new(),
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
        let is_a_guess =
            doubts.is_fatal && recalled.words.split(' ').count() <= doubts.unknown.len();
        let (mut events, mut is_still_there) = (Speech::default(), false);
        if told.is_empty() && !is_a_guess && !question.subject.iter().any(|it| it.is_verb) {
            (events, is_still_there) = self.comings_and_goings(context, &recalled, question)?;
        }
        let mut known = told.clone();
        known.extend(events.sources().map(|memory| memory.id.clone()));
        let (mut said, meets) = best_tellings(&recalled, question, &known);
        if question.angle == Angle::Why && !events.is_empty() {
            said.retain(|it| it.prose_bytes > 0);
        }
        said.truncate(match () {
            _ if is_a_guess => 1,
            _ if events.is_empty() => MOST_MEMORIES,
            _ => 1 + usize::from(question.angle != Angle::When),
        });
        // Words that give a reason for all of the subject come before the commit that began it.
        let is_plain =
            |it: &Telling| it.gives_reason && recalled.nouns.share(&it.words.join(" ")) > 0.9;
        let leads = question.asks_of_going.is_none() && said.first().is_some_and(is_plain);
        let caveat = match () {
            _ if !doubts.unknown.is_empty() => {
                format!("Going by {} alone:", quoted(&recalled.words))
            }
            _ if meets || !events.is_empty() || !told.is_empty() => String::new(),
            _ => "No one place speaks of all that. The closest:".to_owned(),
        };
        let said = Speech::from_iter(said.into_iter().map(|it| it.speech));
        let found = Speech::from_iter(if leads {
            [said, events]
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

    /// Also says whether the question took the subject for gone, and nothing bears that out.
    fn comings_and_goings(
        &self,
        context: &Context,
        recalled: &Recalled,
        question: &Question,
    ) -> Result<(Speech, bool)> {
        let (sought, angle) = (&recalled.sought, question.angle);
        let asks_of_going = question
            .asks_of_going
            .or(recalled.is_former.then_some(true));
        // What is no longer there has gone, whichever verb was used to ask.
        let went = match asks_of_going == Some(true) || !self.has(context, sought)? {
            true => self.timeline(context, sought, angle, true)?,
            false => Speech::default(),
        };
        let is_denied = went.is_empty() && question.asks_of_going == Some(true);
        let is_dated = !matches!(angle, Angle::How | Angle::Where);
        let came = || self.timeline(context, sought, angle, false);
        let parts = match asks_of_going.unwrap_or(angle != Angle::When) && !went.is_empty() {
            true if is_dated => vec![went],
            true => vec![went, came()?.first(1)],
            false if is_dated || asks_of_going.is_some() || recalled.found.is_empty() => {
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
    known: &Told,
) -> (Vec<Telling<'a>>, bool) {
    let mut tellings = Vec::new();
    for (memory, score) in recalled.found.iter().filter(|it| !known.contains(&it.0.id)) {
        let telling = Telling::of(memory, Some(&recalled.query), question.angle);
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

    let mut told: Vec<Telling> = Vec::new();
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
        let has_room = of_kind.len() < MOST_OF_A_KIND || question.angle == Angle::Where;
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
fn worth(telling: &Telling, recalled: &Recalled, question: &Question) -> f64 {
    let (memory, file) = (telling.evidence, telling.evidence.file());
    let liking = match (memory.kind, question.intent, question.angle) {
        (MemoryKind::Todo, Some(Intent::Todos), _) => 4.0,
        (MemoryKind::Todo | MemoryKind::Uncommitted, Some(Intent::Whereabouts), _) => 2.5,
        (MemoryKind::Commit, _, Angle::When | Angle::Latest) => 2.0,
        (MemoryKind::Commit, ..) if question.is_yes_or_no => 1.5,
        (MemoryKind::Commit | MemoryKind::Readme, _, Angle::Why) => 1.3,
        (MemoryKind::File, _, Angle::Where) if !is_prose_file(file) => 3.0,
        (MemoryKind::File | MemoryKind::Readme, _, Angle::How) => {
            1.15 + 0.8 * recalled.nouns.share(file)
        }
        _ => 1.0,
    };
    let explains = 0.7 + 0.5 * telling.prose_bytes.min(160) as f64 / 160.0;
    let bonus = |applies: bool, factor: f64| if applies { factor } else { 1.0 };
    // "Why doesn't it build?" is best met by "it doesn't build".
    let agrees = has_negation(&question.text) && has_negation(&telling.words.join(" "));
    let liking = liking * bonus(agrees, 2.0) * bonus(telling.is_bare, 0.4);
    match question.angle {
        Angle::How | Angle::Where => liking * explains * bonus(telling.defines, 1.25),
        Angle::Why => liking * explains * bonus(telling.gives_reason, 1.5),
        Angle::When | Angle::Latest => liking,
    }
}
